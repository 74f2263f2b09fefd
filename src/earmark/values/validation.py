"""Turning pydantic's findings into Earmark's errors."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import field
from difflib import get_close_matches
from enum import StrEnum
from typing import Annotated, Any, TypeVar

from pydantic import Field, GetCoreSchemaHandler, ValidationError
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import core_schema

from earmark.values.errors import InvalidInput, escaped, shown

_MAX_READ = 10_000

T = TypeVar("T")
Hidden = Annotated[SkipJsonSchema[T], Field(exclude=True)]
"""A record's field that is Earmark's own business: it is left out of JSON."""


def hidden(default: Any = None) -> Any:
    """The default of a `Hidden` field."""
    return field(default=default, repr=False, compare=False)


class OneOrMany:
    """Marks an argument that becomes a tuple of at most `most` items, given one or several."""

    def __init__(self, item: Any, most: int) -> None:
        self._item, self._most = item, most

    def __get_pydantic_core_schema__(
        self, _: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        item = handler.generate_schema(self._item)
        items = core_schema.tuple_schema([item], variadic_item_index=0, max_length=self._most)
        return core_schema.no_info_before_validator_function(self._several, items)

    def _several(self, given: Any) -> Any:
        if not isinstance(given, list | tuple | set | frozenset):
            return (given,)
        if len(given) > self._most:  # Before pydantic makes room for them all.
            raise InvalidInput(f"Give at most {self._most} items, not {len(given)}.")
        return given


class Named:
    """Marks an argument that becomes a member of a StrEnum, given its value in any letter case."""

    def __init__(self, kind: type[StrEnum]) -> None:
        self._kind = kind

    def __get_pydantic_core_schema__(
        self, _: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        return core_schema.no_info_before_validator_function(
            # An enum writes out any value that it refuses, however deep or long.
            lambda name: name.strip()[:100].lower() if isinstance(name, str) else None,
            handler.generate_schema(self._kind),
        )


def unknown_key(key: object, known: Iterable[str], what: str = "a known key") -> str:
    """What to say of a misspelt key."""
    names = list(known)
    nearest = get_close_matches(str(key)[:100].lower(), names, n=1, cutoff=0.5)
    hint = f"Did you mean '{nearest[0]}'?" if nearest else f"Use one of: {', '.join(names)}."
    return f"{shown(key)} is not {what}. {hint if names else 'Remove it.'}"


def invalid(error: ValidationError, where: str, known: Iterable[str] = ()) -> InvalidInput:
    """Name each bad field and its cause. Values are not repeated, as they may be secret."""
    if (count := error.error_count()) > _MAX_READ:
        # Listing them would take many times the memory of the input.
        return InvalidInput(f"{where}: {count:,} fields are wrong or unknown. Check its shape.")
    problems: dict[str, str] = {}
    for found in error.errors(include_url=False, include_input=False)[:10]:
        # A union reports once for each member, under a name like "list[str]".
        steps = [str(step)[:80] for step in found["loc"] if "[" not in str(step)]
        place = escaped(".".join(steps))
        if found["type"] == "extra_forbidden" and len(steps) == 1:
            problem = unknown_key(found["loc"][-1], known)
        elif found["type"] == "missing":
            problem = f"'{place}' is required."
        else:
            # A few of pydantic's messages quote the value.
            cause = escaped(found["msg"].removeprefix("Value error, ")[:400]).rstrip(".")
            problem = f"{place}: {cause}." if place else f"{cause}."
        problems.setdefault(place, problem)
    return InvalidInput(f"{where}: {' '.join(problems.values())}")
