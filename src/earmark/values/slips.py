"""Settings that are valid, but probably do not say what their author meant."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from itertools import islice
from typing import Any

from earmark.values.amount import ATTEMPTS, CALLS
from earmark.values.errors import InvalidInput, shown
from earmark.values.limit import Limit

_AMOUNTS = ("limits", "limit", "approve_above")
_NAMES = ("spenders", "approvers", "reconcilers", "ask")
_MOST = 100
_COUNTS = (CALLS, ATTEMPTS, "tokens")
_CURRENCIES = ("USD", "EUR", "GBP", "JPY", "CAD", "AUD", "CHF")
_WORDS = {
    word: unit
    for unit, words in {
        CALLS: "request requests req reqs times",
        ATTEMPTS: "try tries retries",
        "USD": "dollar dollars us",
        "EUR": "euro euros",
        "GBP": "pound pounds",
        "JPY": "yen",
    }.items()
    for word in words.split()
}
_THREE_DECIMALS = ("BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND")
_DOTTED_THOUSANDS = re.compile(r"(?<![\w.,])([1-9][0-9]{0,2})\.([0-9]{3})(?![0-9.,])")


def slips(settings: Mapping[str, Any]) -> Iterator[str]:
    """What to say of the arguments of a `set_*` call, as written. Invalid ones are passed over."""
    for name in _AMOUNTS:
        for written in _each(settings.get(name)):
            yield from _in_amount(written)
    for name in _NAMES:
        for actor in _each(settings.get(name)):
            if isinstance(actor, str) and "*" in actor:
                yield f"{shown(actor)} in {name} is one actor's name, not a pattern. List each by name."
    rules = settings.get("rules")
    for rule in rules.values() if isinstance(rules, Mapping) else ():
        yield from slips(rule) if isinstance(rule, Mapping) else ()


def warn_of_slips(settings: Mapping[str, Any], stacklevel: int) -> None:
    """`stacklevel` counts from this function's caller."""
    for slip in slips(settings):
        warnings.warn(slip, stacklevel=stacklevel + 1)


def _each(given: Any) -> list[Any]:
    if isinstance(given, list | tuple | set | frozenset):
        return list(islice(given, _MOST))
    return [] if given is None else [given]


def _in_amount(written: Any) -> Iterator[str]:
    try:
        amount = Limit.parse(written).amount
    except InvalidInput:
        return
    if (meant := _meant(amount.unit)) is not None:
        yield (
            f"{shown(str(written))} counts only calls that are priced in the unit {amount.unit}. "
            f"Did you mean '{meant}'?"
        )
    found = _DOTTED_THOUSANDS.search(written) if isinstance(written, str) else None
    if found and amount.unit not in _THREE_DECIMALS:
        yield (
            f"{shown(written)} is read as {amount}, since the dot is a decimal point. For "
            f"{found[1]}{found[2]} {amount.unit}, leave the dot out."
        )


def _meant(unit: str) -> str | None:
    if unit in _COUNTS or unit in _CURRENCIES:
        return None
    if near := get_close_matches(unit.lower(), _COUNTS, n=1, cutoff=0.82):
        return near[0]
    shuffled = (code for code in _CURRENCIES if sorted(code) == sorted(unit))
    return _WORDS.get(unit.lower()) or next(shuffled, None)
