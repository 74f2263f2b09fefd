"""A call's identity, and the spellings of a key that stand for one payment.

Ids follow from a key exactly as it was given, so 1001, "1001" and "1001 " make three different ids.
Before a key is used, the ledger looks under its other spellings too.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice, permutations, product
from typing import Any, NamedTuple

from earmark.values.data import MAX_DIGITS, number_text
from earmark.values.digest import digest, fingerprint
from earmark.values.names import root_of

MOST_NUMBERS = 4
"""Each of this many of a key's numbers is tried as a number and as text."""
_NUMBER = re.compile(r"0|-?([1-9][0-9]*(\.[0-9]*[1-9])?|0\.[0-9]*[1-9])")
_LONGEST_FIELD = 1000

Place = tuple[str | int, ...]
"""The way to one value among a call's arguments."""


def identity(task: str, action: str, args_digest: str, key: str | None) -> str:
    """What a call shares with its repeats. `key` is its key's digest."""
    if key is not None:
        return fingerprint("key", root_of(task), action, key)
    return fingerprint("args", task, action, args_digest)


def keyed(task: str, action: str, fields: list[Any]) -> str:
    return identity(task, action, "", digest("key", fields))


class Spelled(NamedTuple):
    """The identities of one key's spellings."""

    plain: str
    """With every field as text, and no white space at either end. All spellings agree on it."""
    usual: list[str]
    """Those that can be worked out from any other, since they differ only in number or text."""


def spelled(task: str, action: str, fields: list[Any], own: str) -> Spelled:
    """`own` is the identity of `fields` as they are."""
    texts = [_text(value) for value in _values(fields)]
    numbers = [i for i, text in enumerate(texts) if _is_number(text)][:MOST_NUMBERS]
    usual = []
    for chosen in product((False, True), repeat=len(numbers)):
        values = list(texts)
        for i, as_number in zip(numbers, chosen, strict=True):
            if as_number:
                values[i] = Decimal(texts[i]) if "." in texts[i] else int(texts[i])
        form = _filled(fields, iter(values))
        usual.append(own if form == fields else keyed(task, action, form))
    return Spelled(usual[0], usual)


def differ_only_in_key(one: Any, other: Any, fields: list[Any]) -> bool:
    """Whether two calls' arguments are the same, but for how they spell the key's values."""
    texts = {_text(value) for value in _values(fields)}

    def respelled(data: Any) -> str:
        values = (text if (text := _text(v)) in texts else v for v in _values(data))
        return digest("args", _filled(data, values))

    return respelled(one) == respelled(other)


def _values(data: Any) -> Iterator[Any]:
    if type(data) not in (list, dict):
        yield data
        return
    for inner in data if type(data) is list else map(data.get, sorted(data)):
        yield from _values(inner)


def _filled(data: Any, values: Iterator[Any]) -> Any:
    if type(data) is list:
        return [_filled(inner, values) for inner in data]
    if type(data) is dict:
        return {name: _filled(data[name], values) for name in sorted(data)}
    return next(values)


def _text(value: Any) -> Any:
    if type(value) is str:
        return value.strip()
    return number_text(value) if type(value) in (int, float, Decimal) else value


def _is_number(text: Any) -> bool:
    return type(text) is str and len(text) <= MAX_DIGITS and bool(_NUMBER.fullmatch(text))


def guesses(args: dict[str, Any], most: int) -> Iterator[Sequence[Place]]:
    """Where among its arguments a call's key fields may be, likeliest first.

    Release 1 sent and stored only a key's digest, against which a guess can be checked.
    """
    places = list(islice(_places(args), most))
    return islice(chain.from_iterable(permutations(places, n) for n in range(1, 6)), most)


def _places(args: dict[str, Any]) -> Iterator[Place]:
    level: list[tuple[Place, Any]] = [((name,), value) for name, value in args.items()]
    while level:
        below: list[tuple[Place, Any]] = []
        for place, value in level:
            if type(value) in (list, dict):
                items = enumerate(value) if type(value) is list else value.items()
                below += [((*place, step), inner) for step, inner in items]
            elif value is not None and (type(value) is not str or len(value) <= _LONGEST_FIELD):
                yield place
        level = below


def fields_at(args: dict[str, Any], places: Sequence[Place]) -> list[Any]:
    """The values at these places, with None for one that is not there."""
    fields = []
    for place in places:
        value: Any = args
        try:
            for step in place:
                value = value[step]
        except (LookupError, TypeError):
            value = None
        fields.append(value)
    return fields
