"""When a cron line ticks. No I/O."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from zoneinfo import ZoneInfo

from earmark.values.errors import InvalidInput, missing_extra, shown

MAX_CRON = 500
_SHORTHAND = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_HOW = "Give minute, hour, day of month, month and day of week, as in '30 1 * * MON-FRI'."


def check_cron(line: str) -> str:
    """Five fields, evenly spaced."""
    fields = _SHORTHAND.get(line.strip().lower(), line).split() if len(line) <= MAX_CRON else []
    if len(fields) != 5:
        raise InvalidInput(
            f"{shown(line)} is not a cron line of 5 fields and at most {MAX_CRON} characters. {_HOW}"
        )
    if not next_ticks(" ".join(fields), "UTC", datetime(2000, 1, 1, tzinfo=UTC), 1):
        raise InvalidInput(f"{shown(line)} names a day that never comes. {_HOW}")
    return " ".join(fields)


def ticks(cron: str, timezone: str, after: datetime) -> Iterator[datetime]:
    """Each later tick, once, in UTC."""
    try:
        from cronsim import CronSim, CronSimError
    except ImportError as error:
        raise missing_extra("A schedule", "schedules") from error
    try:
        moments = CronSim(cron, after.astimezone(ZoneInfo(timezone)))
    except CronSimError as error:
        raise InvalidInput(f"{shown(cron)} has a {str(error).lower()}. {_HOW}") from None
    for moment in moments:
        # Started in an hour that the clocks repeat, cronsim can answer with the first of the two.
        if (tick := moment.astimezone(UTC)) > after:
            yield (after := tick)


def next_ticks(cron: str, timezone: str, after: datetime, count: int = 3) -> list[datetime]:
    """The next few ticks, in the schedule's own zone."""
    zone = ZoneInfo(timezone)
    return [tick.astimezone(zone) for tick in islice(ticks(cron, timezone, after), count)]


def next_tick(cron: str, timezone: str, after: datetime) -> datetime | None:
    return next(ticks(cron, timezone, after), None)


def last_tick(cron: str, timezone: str, known: datetime, until: datetime) -> datetime:
    """The newest tick up to `until`, given a `known` one. It halves the gap, however long."""
    bound = until
    while (following := next_tick(cron, timezone, known)) and following <= until:
        middle = following + (bound - following) / 2
        later = next_tick(cron, timezone, middle)
        known, bound = (later, bound) if later and later <= until else (following, middle)
    return known
