"""Versions as senders write them: reading a time, and explaining one that cannot be compared."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from email.utils import parsedate_to_datetime
from typing import Any

from earmark.values.clock import instant, to_micros
from earmark.values.data import number_text
from earmark.values.errors import InvalidInput

_EXACT = 2**53
_NUMBER = re.compile(r"[0-9]{1,20}(\.[0-9]{1,20})?")
_SLASHED_DATE = re.compile(r"^(\d{4})/(\d\d)/(\d\d)")
# "Z", "+01:00", "UTC" or Go's "+0100 CET", with or without a space before it.
_ZONE = re.compile(r" ?(?:([+-]\d\d:?\d\d)(?: [A-Z]{3,5})?|UTC|GMT|Z)$")
# Times from 1973 to 2286 have other magnitudes in each unit, so a number tells its own unit.
_EPOCH_UNITS = (
    (0, 10**10, 6),  # From, below, and the power of ten that gives microseconds.
    (10**11, 10**13, 3),
    (10**14, 10**16, 0),
    (10**17, 10**19, -3),
)


def whole(number: Any) -> Any:
    """2.0 as 2, and anything else as it is. A float past 2**53 may have lost its last digits."""
    if isinstance(number, float | Decimal) and -_EXACT < number < _EXACT and number % 1 == 0:
        return int(number)
    return number


def timestamp(text: str, what: str = "what it finds") -> datetime:
    """A time with its zone, as in ISO 8601 or in a mail or HTTP header."""
    text = text[:100].strip().upper()
    iso = _ZONE.sub(lambda zone: zone[1] or "Z", _SLASHED_DATE.sub(r"\1-\2-\3", text))
    for parse, spelling in (
        (datetime.fromisoformat, iso),
        (parsedate_to_datetime, text.replace(" -0000", " +0000")),
    ):
        with suppress(ValueError, OverflowError):
            moment = parse(spelling)
            break
    else:
        raise InvalidInput(f"{what} is not a time like 2027-01-31T09:00:00Z.")
    return instant(moment)


def time_as_version(found: Any) -> int:
    """A time in any usual spelling, as microseconds since 1970."""
    if type(found) in (int, float, Decimal):
        found = number_text(found)
    if not isinstance(found, str):
        raise InvalidInput(f"it finds a {type(found).__name__}, not a time.")
    if not _NUMBER.fullmatch(found := found.strip()):
        return to_micros(timestamp(found))
    for start, end, power in _EPOCH_UNITS:
        if start <= Decimal(found) < end:
            return int(Decimal(f"{found}E{power}"))
    raise InvalidInput(
        "what it finds is not a time in seconds, milliseconds, microseconds or nanoseconds."
    )


def mismatch(version: int | str | None, current: int | str | None) -> str:
    """What to add to a reason when an event's version and its resource's seem to differ in kind."""
    if isinstance(current, str) and not _NUMBER.fullmatch(current):
        return ""  # Among commit hashes, one of digits alone is no mistake.
    if isinstance(version, str) and _NUMBER.fullmatch(version):
        fix = (
            "If it is a time, give its route version_is_time = true"
            if "." in version
            else "Write it without the quotes"
        )
        return f'. The version "{version}" is in quotes, so it is text and has no order. {fix}'
    if not isinstance(version, int):
        return ""
    if isinstance(current, str):
        return (
            f'. The resource\'s version "{current}" was set in quotes, so it is text and has no '
            "order. Set it without the quotes"
        )
    # The units of time are a thousand apart, and no counter of a billion grows a hundredfold.
    if isinstance(current, int) and max(version, current) > max(10**9, 100 * min(version, current)):
        return (
            f". That is implausibly far {'behind' if version < current else 'ahead'}, as if one "
            "were in other units. If they are times, give the route version_is_time = true"
        )
    return ""
