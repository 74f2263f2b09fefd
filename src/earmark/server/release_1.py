"""Answers for release 1's Python client, which fails on any limit, kind or state that is new to it.

release_1.json is the JSON Schema of all that this client reads, and never changes. An answer is cut
down to it. A new field is dropped. A value that cannot be read becomes null where that is allowed;
otherwise the record that holds it cannot be read either, and is left out of its list.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

from earmark.ledger import wire
from earmark.values.data import dumps, loads
from earmark.values.errors import InvalidInput

_Schema = dict[str, Any]
_TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "integer": (int,),
    "number": (int, float, Decimal),
    "boolean": (bool,),
    "null": (type(None),),
}
_UPGRADE = "Upgrade Earmark where this client runs."


class _Unreadable(Exception):
    pass


def is_caller(headers: Mapping[str, str]) -> bool:
    """That client names no version, so it is known by its HTTP library and the form of its keys."""
    if (version := headers.get(wire.VERSION)) is not None:
        return version == "1"
    return headers.get("user-agent", "").startswith("python-httpx2/") and bool(
        re.fullmatch("[0-9a-f]{16}", headers.get(wire.KEY, ""))
    )


def answer(command: str, body: bytes) -> bytes:
    """What that client can read of a command's answer."""
    whole = loads(body)
    if command == "source":
        _check_routes(whole)
    try:
        return dumps(_readable(whole, _schemas().get(command, {}))).encode()
    except _Unreadable:
        raise InvalidInput(
            f"{command} was carried out, but its answer is too new for this client. {_UPGRADE}"
        ) from None


def problem(body: bytes) -> bytes:
    """What that client can read of an error. It takes a fact that it does not know as plain data."""
    whole = loads(body)
    facts, whole["facts"] = whole["facts"], {}
    for name, fact in facts.items():
        with suppress(_Unreadable):
            whole["facts"][name] = _readable(fact, _schemas().get(f"{whole['code']}.{name}", {}))
    return dumps(whole).encode()


@cache
def _schemas() -> dict[str, _Schema]:
    return dict(loads(Path(__file__).with_suffix(".json").read_bytes()))


def _readable(value: Any, schema: _Schema) -> Any:
    if name := schema.get("$ref"):
        whole = _with_readable_balances(value) if name == "InboxItem" else value
        return _readable(whole, _schemas()[name])
    if options := schema.get("anyOf"):
        for option in options:
            with suppress(_Unreadable):
                return _readable(value, option)
        if {"type": "null"} in options:
            return None
        raise _Unreadable
    if (
        ("type" in schema and type(value) not in _TYPES[schema["type"]])
        or ("enum" in schema and value not in schema["enum"])
        or ("pattern" in schema and not re.fullmatch(schema["pattern"], value))
    ):
        raise _Unreadable
    if fields := schema.get("properties"):
        return {name: _readable(value[name], fields[name]) for name in fields if name in value}
    if "items" in schema:
        return [kept for item in value for kept in _if_readable(item, schema["items"])]
    return value


def _if_readable(value: Any, schema: _Schema) -> list[Any]:
    try:
        return [_readable(value, schema)]
    except _Unreadable:
        return []


def _with_readable_balances(item: dict[str, Any]) -> dict[str, Any]:
    """`left` has an amount for each balance, and must lose those of the ones that are left out."""
    pairs = zip(item["balances"], item["left"], strict=False)
    return item | {"left": [left for one, left in pairs if _if_readable(one, {"$ref": "Balance"})]}


def _check_routes(source: dict[str, Any]) -> None:
    """A consumer applies the routes itself. With part of one, it could charge the wrong budget."""
    known = _schemas()["Route"]["properties"]
    for route in source["routes"]:
        if new := [name for name, value in route.items() if value and name not in known]:
            raise InvalidInput(
                f"A route of {source['name']} has {new[0]}, which this client would ignore. {_UPGRADE}"
            )
