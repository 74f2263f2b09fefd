"""What the client and the server agree on: headers, and how answers and errors look as JSON."""

from __future__ import annotations

import json
import sys
from decimal import Decimal
from functools import cache
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from earmark.spending import records
from earmark.store.command import Command
from earmark.values import errors
from earmark.values.amount import Figure
from earmark.values.data import MAX_DEPTH, dumps, loads, plain
from earmark.values.errors import BY_CODE, Code, EarmarkError, InvalidInput

ACTOR = "earmark-actor"
LEASE = "earmark-lease"
KEY = "idempotency-key"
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


def too_large() -> InvalidInput:
    return InvalidInput(
        f"The request is larger than {MAX_BODY // 2**20} MiB. Send fewer events at once, or pass "
        "a reference in place of the data."
    )


def _inexact(item: Any) -> Any:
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
