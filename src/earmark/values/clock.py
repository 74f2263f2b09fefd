"""Instants and durations."""

from __future__ import annotations

import random
from datetime import UTC, datetime, timedelta
from typing import Annotated, Protocol

from pydantic import AfterValidator, PlainSerializer, PlainValidator

from earmark.values.errors import InvalidInput, shown

MAX_DURATION = timedelta(days=3650)
LONGEST_WAIT = timedelta(hours=1)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST = datetime(9000, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


class Clock(Protocol):
    """A source of time that replaces the database's, in tests."""

    def now(self) -> datetime: ...


def instant(moment: datetime) -> datetime:
    """An aware datetime, in UTC."""
    if moment.utcoffset() is None:
        raise InvalidInput(
            f"{moment.isoformat()} has no time zone. Add one, as in '{moment.isoformat()}Z' or "
            "datetime.now(UTC)."
        )
    if not _EPOCH <= moment < _LAST:
        raise InvalidInput(f"{moment.isoformat()} is out of range. Use the years 1970 to 8999.")
    return moment.astimezone(UTC)


def duration(span: float | timedelta) -> timedelta:
    """Seconds or a timedelta, above zero and at most ten years."""
    seconds = span.total_seconds() if isinstance(span, timedelta) else span
    if isinstance(seconds, bool) or not isinstance(seconds, int | float):
        raise InvalidInput(f"{shown(span)} is not a duration. Give a number of seconds.")
    if not 1e-6 <= seconds <= MAX_DURATION.total_seconds():
        raise InvalidInput(f"A duration of {shown(seconds)} s must be above 0, up to ten years.")
    return timedelta(seconds=seconds)


def back_off(tries: int, first: timedelta) -> timedelta:
    """Doubling up to an hour, less a random part so that failures do not return together."""
    longest = min(first * (1 << min(tries, 20)), LONGEST_WAIT)
    return longest * random.uniform(0.5, 1)


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def from_epoch(micros: int) -> datetime:
    return _EPOCH + _MICROSECOND * micros


def stamp(moment: datetime) -> str:
    """An instant as messages show it."""
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


Instant = Annotated[datetime, AfterValidator(instant)]
_IN_SECONDS = (
    PlainValidator(duration, json_schema_input_type=float),
    PlainSerializer(lambda span: duration(span).total_seconds(), return_type=float),
)
Duration = Annotated[float | timedelta, *_IN_SECONDS]
Span = Annotated[timedelta, *_IN_SECONDS]
"""A duration in a record."""
