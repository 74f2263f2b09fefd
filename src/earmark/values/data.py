"""Arguments, results and payloads: JSON data whose numbers stay exact."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal, InvalidOperation
from enum import Enum
from json.encoder import encode_basestring as _quoted
from pathlib import PurePath
from typing import Any
from uuid import UUID

from pydantic import AnyUrl, BaseModel, RootModel

from earmark.values.amount import Amount
from earmark.values.errors import InvalidInput, shown
from earmark.values.limit import Limit

MAX_DEPTH = 64
MAX_DIGITS = 400
MAX_ARGUMENTS = 1_000_000
MAX_RESULT = 1_000_000
MAX_PAYLOAD = 25 * 2**20
_TOO_LONG = 10**MAX_DIGITS
_LONGEST_NUMBER = 2 * MAX_DIGITS


def plain(value: Any, limit: int, what: str = "The value", *, depth: int = MAX_DEPTH) -> Any:
    """A copy made of dicts, lists, text, numbers, booleans and None.

    `limit` is in bytes of compact JSON. They are counted while copying, so a huge or self-repeating
    value is refused early.
    """
    room = limit

    def copy(item: Any, levels: int) -> Any:
        nonlocal room
        kind = type(item)
        if kind is str:
            if (size := len(item)) <= room:
                size = len(_quoted(item) if item.isascii() else _encoded(_quoted(item), what))
        elif kind is dict or kind is list:
            size = 1 if item else 2
        elif kind is int or kind is float or kind is Decimal:
            size = len(number_text(item))
        elif item is None or kind is bool:
            size = 5 if item is False else 4
        elif isinstance(item, set | frozenset):
            return sorted(copy(list(item), levels), key=lambda inner: canonical(tagged(inner)))
        else:
            return copy(_simpler(item, what), levels)
        if size > room:
            raise InvalidInput(
                f"{what} cannot be larger than {limit:,} bytes. Pass a reference instead."
            )
        room -= size + 1  # And the comma, colon or bracket that follows.
        if kind is not dict and kind is not list:
            return item
        if levels == 0:
            raise InvalidInput(
                f"{what} cannot be nested more than {depth} levels deep. Flatten it."
            )
        if kind is list:
            return [copy(inner, levels - 1) for inner in item]
        fields = {_key(copy(k, 1), what): copy(inner, levels - 1) for k, inner in item.items()}
        if len(fields) < len(item):
            raise InvalidInput(
                f"{what} cannot have two keys that are the same as text. Rename one."
            )
        return fields

    return copy(value, depth)


def _encoded(text: str, what: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise InvalidInput(
            f"{what} cannot hold a lone surrogate, which is not text. Remove it."
        ) from None


def _key(key: Any, what: str) -> str:
    if type(key) not in (str, int):
        raise InvalidInput(
            f"{what} cannot have a key of type {type(key).__name__}. Use text for keys."
        )
    return str(key)


def _simpler(item: Any, what: str) -> Any:
    match item:
        case Enum():
            return item.value
        case str():
            return str.__str__(item)
        case int():
            return int(item)
        case float():
            return float(item)
        case Decimal():
            return Decimal(item)
        case Amount() | Limit() | UUID() | PurePath() | AnyUrl():
            return str(item)
        case datetime() if item.utcoffset() is not None:
            try:
                return item.astimezone(UTC).isoformat().replace("+00:00", "Z")
            except OverflowError:  # The first or last hours of the calendar.
                return item.isoformat()
        case date() | time():
            return item.isoformat()
        case timedelta():
            # total_seconds() would round the microseconds of a long one.
            return _fraction(f"{item // timedelta.resolution}e-6")
        case bytes():
            try:
                return item.decode()
            except UnicodeDecodeError:
                raise InvalidInput(
                    f"{what} cannot hold bytes that are not UTF-8. Pass them as base64 text."
                ) from None
        case Mapping():
            return dict(item)
        case RootModel():
            return item.root
        case BaseModel():
            return dict(iter(item))  # Or a field named `keys` would be taken for a mapping's.
        case list() | tuple():
            return list(item)
        case _ if dataclasses.is_dataclass(item) and not isinstance(item, type):
            return {field.name: getattr(item, field.name) for field in dataclasses.fields(item)}
    raise InvalidInput(
        f"{what} cannot hold a {type(item).__name__}, which is not data. Use JSON values, Decimal, "
        "dates, dataclasses or pydantic models; name a client or a context in ignore=."
    )


def tagged(data: Any) -> Any:
    """Plain data in the form that is digested, where equal values have one spelling."""
    # RFC 8785 numbers are doubles, which would merge large integers and long decimals. So numbers
    # travel as text, and a tag keeps 30 apart from "30".
    kind = type(data)
    if kind is str:
        return "s:" + data
    if data is None or kind is bool:
        return data
    if kind is dict:
        # RFC 8785 orders keys by their UTF-16 code units, which differs only outside ASCII.
        keys = sorted(data, key=None if "".join(data).isascii() else _utf16)
        return {key: tagged(data[key]) for key in keys}
    if kind is list or kind is tuple:
        return [tagged(inner) for inner in data]
    return "n:" + number_text(data)


def _utf16(key: str) -> bytes:
    return key.encode("utf-16-be")


_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def canonical(document: Any) -> bytes:
    """RFC 8785 for what `tagged` makes, which has its keys in order and no numbers."""
    return _compact(document).encode()


def number_text(number: int | float | Decimal) -> str:
    """A number as a plain decimal, with no exponent and no spare zero. It is never rounded."""
    if isinstance(number, int):
        if abs(number) < _TOO_LONG:
            return str(number)
    else:
        exact = Decimal(repr(number)) if isinstance(number, float) else number
        if not exact.is_finite():
            raise InvalidInput(f"{shown(number)} is not a finite number, so it cannot be recorded.")
        if abs(exact.adjusted()) < MAX_DIGITS:
            text = f"{exact:f}"
            dotted = "." in text
            if len(text) - dotted - exact.is_signed() <= MAX_DIGITS:
                return "0" if not exact else text.rstrip("0").rstrip(".") if dotted else text
    raise _too_many_digits()


def _too_many_digits() -> InvalidInput:
    return InvalidInput(f"A number has more than {MAX_DIGITS} digits. Pass it as text.")


def dumps(data: Any) -> str:
    """Plain data as JSON. A Decimal is a number with a capital E, which `loads` reads back."""
    kind = type(data)
    if kind is str:
        return _quoted(data)
    if kind is dict:
        return "{" + ",".join([f"{_quoted(k)}:{dumps(v)}" for k, v in data.items()]) + "}"
    if kind is list or kind is tuple:
        return "[" + ",".join([dumps(inner) for inner in data]) + "]"
    if kind is Decimal:
        return f"{data:f}E0"
    if kind is int:
        return str(data)
    return "null" if data is None else json.dumps(data)


def literal(value: Any) -> str:
    """Data for a person to read. Text is in quotes, and its backslash is told from an escape."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{dumps(k)}: {literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(literal, value)) + "]"
    return dumps(value) if isinstance(value, str | bool | None) else number_text(value)


def loads(text: str | bytes) -> Any:
    """Read JSON exactly. A repeated key or NaN is refused. Sizes are for `plain` to check."""
    try:
        return _DECODER.decode(text if isinstance(text, str) else text.decode("utf-8-sig"))
    except InvalidInput:
        raise
    except RecursionError:
        raise InvalidInput(f"The JSON is nested more than {MAX_DEPTH} levels deep.") from None
    except json.JSONDecodeError as error:
        raise InvalidInput(f"Not valid JSON: {error.msg}, at character {error.pos + 1}.") from None
    except UnicodeDecodeError as error:
        raise InvalidInput(f"Byte {error.start + 1} is not UTF-8. Save it as UTF-8.") from None
    except (ValueError, InvalidOperation):
        raise _too_many_digits() from None


def _fraction(text: str) -> float | Decimal:
    # Whoever turned 1e999999999 into an integer, or into digits, would never be done.
    if len(text) > _LONGEST_NUMBER or abs((exact := Decimal(text)).adjusted()) >= MAX_DIGITS:
        raise _too_many_digits()
    return exact if "E" in text or Decimal(repr(near := float(text))) != exact else near


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise InvalidInput(f"The JSON has the key {shown(key)} twice. Keep one.")
        fields[key] = value
    return fields


def _constant(name: str) -> None:
    raise InvalidInput(f"{name} is not JSON. Use a finite number or null.")


_DECODER = json.JSONDecoder(
    parse_float=_fraction, parse_constant=_constant, object_pairs_hook=_fields
)
