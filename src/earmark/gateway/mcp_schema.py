"""Holding a paid call's arguments to its tool's JSON Schema, as the server itself would read it."""

from __future__ import annotations

from collections.abc import Iterator
from contextvars import ContextVar
from fractions import Fraction
from functools import cache, lru_cache
from time import thread_time
from typing import Any

import regex  # type: ignore[import-untyped]
from jsonschema import ValidationError, exceptions, validators  # type: ignore[import-untyped]
from mcp.types import Tool
from referencing import Registry

from earmark.values.data import MAX_ARGUMENTS, plain
from earmark.values.errors import Denied, InvalidInput, shown
from earmark.values.names import clip

PATTERN_SECONDS = 1
"""How long all of a call's texts may take to match their patterns. Every other request waits."""
_seconds_left: ContextVar[float] = ContextVar("seconds_left")


def checked_arguments(tool: Tool, given: dict[str, Any]) -> dict[str, Any]:
    """The arguments as they are priced, approved and sent.

    A server that takes "7" for 7 would pay under two keys, and one that refuses a call's form
    would leave its money unknown. So they are held to the tool's schema first.
    """
    arguments: dict[str, Any] = plain(given, MAX_ARGUMENTS, "The call")
    schema = tool.input_schema
    if (fault := fault_in(arguments, schema, tool.name)) is not None:
        raise InvalidInput(clip(fault))
    fields = [(n, f) for n, f in schema.get("properties", {}).items() if isinstance(f, dict)]
    arguments = {n: f["default"] for n, f in fields if f.get("default") is not None} | arguments
    _check_spelling(arguments)
    return arguments


def fault_in(data: Any, schema: dict[str, Any], tool: str) -> str | None:
    """How `data` breaks a schema of the tool's, if it does."""
    _seconds_left.set(PATTERN_SECONDS)
    try:
        kind = _exact(validators.validator_for(schema))
        # With "$schema" left in, a reference to the top would bring the library's own checks back.
        schema = {key: value for key, value in schema.items() if key != "$schema"}
        # An empty registry, so that a reference in the schema is never fetched.
        fault = exceptions.best_match(kind(schema, registry=Registry()).iter_errors(data))
    except TimeoutError:
        return f"{tool}: its texts took over {PATTERN_SECONDS} s to match their patterns."
    except Exception as error:
        raise Denied(f"The schema of {tool} cannot be used ({type(error).__name__}).") from None
    if fault is None:
        return None
    return f"{'.'.join(map(str, fault.absolute_path)) or tool}: {fault.message}."


@cache
def _exact(kind: Any) -> Any:
    """A validator without the library's faults.

    It divides in binary, reads patterns with `re`, which lacks `\\p{L}`, and looks for repeats among
    objects by comparing every pair.
    """
    stock = kind.VALIDATORS

    def pattern_properties(validator: Any, patterns: Any, data: Any, _: Any) -> Iterator[Any]:
        for name in data if validator.is_type(data, "object") else ():
            for pattern, inner in patterns.items():
                if _matches(pattern, name):
                    yield from validator.descend(data[name], inner, path=name)

    def additional_properties(validator: Any, allowed: Any, data: Any, schema: Any) -> Any:
        if validator.is_type(data, "object"):
            patterns = schema.get("patternProperties", ())
            data = {n: v for n, v in data.items() if all(_matches(p, n) is False for p in patterns)}
        named = {"properties": schema.get("properties", {})}
        return stock["additionalProperties"](validator, allowed, data, named)

    return validators.extend(
        kind,
        {
            "multipleOf": _multiple_of,
            "pattern": _pattern,
            "uniqueItems": _unique_items,
            "patternProperties": pattern_properties,
            "additionalProperties": additional_properties,
        },
    )


def _multiple_of(validator: Any, step: Any, data: Any, _: Any) -> Iterator[ValidationError]:
    if validator.is_type(data, "number") and Fraction(str(data)) % Fraction(str(step)):
        yield ValidationError(f"{data} is not a multiple of {step}")


def _unique_items(validator: Any, unique: Any, data: Any, _: Any) -> Iterator[ValidationError]:
    if unique and validator.is_type(data, "array") and len({*map(_hashable, data)}) < len(data):
        yield ValidationError("it has the same item twice")


def _hashable(data: Any) -> Any:
    """Equal where JSON values are: 1 is 1.0, and is not true."""
    if isinstance(data, dict):
        return frozenset((name, _hashable(inner)) for name, inner in data.items())
    if isinstance(data, list):
        return tuple(map(_hashable, data))
    return (bool, data) if isinstance(data, bool) else data


def _pattern(validator: Any, pattern: str, data: Any, _: Any) -> Iterator[ValidationError]:
    if validator.is_type(data, "string") and _matches(pattern, data) is False:
        yield ValidationError(f"{shown(data)} does not match {pattern!r}")


def _matches(pattern: str, text: str) -> bool | None:
    """None for a pattern in a dialect that cannot be read here. The server is left to judge."""
    if (compiled := _compiled(pattern)) is None:
        return None
    if (left := _seconds_left.get()) <= 0:
        raise TimeoutError
    started = thread_time()
    found = compiled.search(text, timeout=left)
    _seconds_left.set(left - (thread_time() - started))
    return found is not None


@lru_cache(1024)
def _compiled(pattern: str) -> Any:
    try:
        return regex.compile(pattern)
    except regex.error:
        return None


def _check_spelling(data: Any) -> None:
    """Some servers, Go's among them, ignore a name's case: `Price` would replace a priced `price`."""
    if isinstance(data, dict):
        seen: dict[str, str] = {}
        for name in data:
            if (first := seen.setdefault(name.casefold(), name)) != name:
                raise InvalidInput(
                    f"{shown(first)} and {shown(name)} differ only in letter case. Give just one, "
                    "spelt as in the tool's schema."
                )
        data = list(data.values())
    for inner in data if isinstance(data, list) else ():
        _check_spelling(inner)
