"""What the client and the server agree on: headers, and how answers and errors look as JSON."""

from __future__ import annotations

import dataclasses
import json
import sys
from decimal import Decimal
from functools import cache
from typing import Any, get_type_hints

from pydantic import BaseModel, TypeAdapter

from earmark.spending import records
from earmark.store.command import Arguments, Command
from earmark.values import errors
from earmark.values.amount import Amount, Figure
from earmark.values.data import MAX_DEPTH, dumps, loads, plain
from earmark.values.errors import BY_CODE, Code, EarmarkError, InvalidInput
from earmark.values.limit import Limit

ACTOR = "earmark-actor"
LEASE = "earmark-lease"
KEY = "idempotency-key"
VERSION = "earmark-version"
THIS_VERSION = "2"
"""What this client can read. Release 1 is 1, and sends no such header."""
JSON = "application/json"
PROBLEM = "application/problem+json"

MAX_BODY = 32 * 2**20
_WRAPPING = 16
"""Levels that records add around a user's data, whose own depth was checked when it came in."""

STATUS = dict.fromkeys(Code, 409) | {
    Code.INVALID_INPUT: 400,
    Code.OVER_BUDGET: 402,
    Code.DENIED: 403,
    Code.NOT_FOUND: 404,
    Code.EXPIRED: 410,
    Code.CORRUPT: 500,
    Code.UNAVAILABLE: 503,
}


def encode(data: Any) -> bytes:
    return dumps(plain(data, sys.maxsize, depth=MAX_DEPTH + _WRAPPING)).encode()


def write_arguments(command: Command[..., Any], arguments: Arguments) -> bytes:
    """Arguments and fields that are at their defaults are not sent: an older server may lack them."""
    sent = {}
    for name, value in arguments.items():
        default = command.parameters[name].default
        # Validation turns a mapping that was given as None into an empty one.
        if not _same(value, default) and not (default is None and _same(value, {})):
            sent[name] = _without_defaults(value)
    return encode(sent)


def _same(value: Any, default: Any) -> bool:
    return type(value) is type(default) and bool(value == default)


def _without_defaults(value: Any) -> Any:
    """Users' own data is plain by now, so any record here is one of Earmark's."""
    kind: type = type(value)
    if kind in (list, tuple):
        return [_without_defaults(item) for item in value]
    if (defaults := _defaults(kind)) is None:
        return value
    fields = {name: getattr(value, name) for name in defaults}
    return {
        name: _without_defaults(field)
        for name, field in fields.items()
        # Nothing but its `kind` tells one sort of evidence from another.
        if name == "kind" or not _same(field, defaults[name])
    }


@cache
def _defaults(kind: type) -> dict[str, Any] | None:
    """Each field's default, for a type that is sent as an object."""
    if issubclass(kind, BaseModel):
        return {n: f.get_default(call_default_factory=True) for n, f in kind.model_fields.items()}
    if not dataclasses.is_dataclass(kind) or issubclass(kind, Amount | Limit):
        return None
    return {
        f.name: f.default if f.default_factory is dataclasses.MISSING else f.default_factory()
        for f in dataclasses.fields(kind)
    }


def too_large() -> InvalidInput:
    return InvalidInput(
        f"The request is larger than {MAX_BODY // 2**20} MiB. Send fewer events at once, or pass "
        "a reference in place of the data."
    )


def _inexact(item: Any) -> Any:
    if type(item) is Amount:
        return str(item)
    if isinstance(item, Decimal):
        raise ValueError("only `encode` keeps it exact")
    return plain(item, sys.maxsize)


_ENCODER = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_inexact
)


def write_answer(command: Command[..., Any], answer: Any) -> bytes:
    data = command.returns.dump_python(answer)
    try:
        # An answer was checked on its way in, and checking it again is much of a request's cost.
        return _ENCODER.encode(data).encode()
    except ValueError:
        return encode(data)


def read_answer(command: Command[..., Any], body: bytes) -> Any:
    return command.returns.validate_python(loads(body))


@cache
def fact_types(code: Code) -> dict[str, TypeAdapter[Any]]:
    """The facts that an error declares."""
    names = vars(records) | {"Amount": Figure}
    hints = get_type_hints(BY_CODE[code], vars(errors), names, include_extras=True)
    return {name: TypeAdapter(hint) for name, hint in hints.items() if name != "code"}


def write_problem(error: EarmarkError, status: int) -> bytes:
    """An error as an RFC 9457 problem."""
    types = fact_types(error.code)
    facts = {
        name: types[name].dump_python(fact) if name in types else fact
        for name, fact in error.facts.items()
    }
    return encode(
        {
            "type": f"urn:earmark:error:{error.code}",
            "title": error.code.replace("_", " ").capitalize(),
            "status": status,
            "code": error.code,
            "detail": str(error).encode(errors="backslashreplace").decode(),
            "facts": facts,
        }
    )


def read_problem(body: bytes) -> EarmarkError:
    problem = loads(body)
    kind = BY_CODE[problem["code"]]
    types = fact_types(kind.code)
    facts = {
        name: types[name].validate_python(fact) if name in types else fact
        for name, fact in problem["facts"].items()
    }
    return kind(problem["detail"], **facts)
