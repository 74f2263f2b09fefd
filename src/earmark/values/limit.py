"""Limits, and the windows that they count in."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from enum import StrEnum
from functools import cache
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator
from pydantic_core import core_schema

from earmark.values.amount import CALLS, ONE, Amount, read_amount, text_schema
from earmark.values.errors import InvalidInput, shown


class Window(StrEnum):
    """The span of a limit. Weeks start on Monday."""

    LIFETIME = "lifetime"
    MINUTE = "minute"
    HOUR = "hour"
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    CALL = "call"
    ROLLING = "rolling"


MAX_LENGTH = timedelta(days=3650)
_LONGEST = 1000
"""Longer text is no limit, and is refused without being copied."""
_MINUTE = timedelta(minutes=1)
_LENGTH = re.compile(r"([0-9]{1,7})\s*(minute|hour|day|week)s?")


@dataclass(frozen=True, slots=True)
class Limit:
    """How much may be spent, for good or in each window: "100 USD", "100 USD/day".

    "500 USD/call" tests each call alone. "150 USD/30 days" is a rolling window, of that `length`.
    """

    amount: Amount
    window: Window = Window.LIFETIME
    length: timedelta | None = None

    @classmethod
    def parse(cls, limit: Limit | Amount | str) -> Limit:
        """Read text such as "100 USD/day" or "20 calls/minute".

        `limit` is that text, a `Limit`, or an `Amount`, which is a limit with no window.
        """
        if isinstance(limit, Limit):
            _check_length(limit)
        if isinstance(limit, Limit | Amount):
            limit = str(limit)
        quantity = limit
        window, length = Window.LIFETIME, None
        if isinstance(limit, str) and len(limit) <= _LONGEST and "/" in limit:
            quantity, _, name = limit.partition("/")
            window, length = _read_window(name)
        amount = read_amount(quantity, "'100 USD/day', or as '100 USD' for a lifetime")
        if amount.unit == CALLS and amount.micros % ONE:
            raise InvalidInput(f"{amount} is not a whole number of calls.")
        return cls(amount, window, length)

    def __str__(self) -> str:
        lifetime = self.window is Window.LIFETIME
        return str(self.amount) if lifetime else f"{self.amount}/{span_of(self)}"

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        return text_schema(cls.parse)


def _check_length(limit: Limit) -> None:
    """As text, a limit that was made by hand could lose some of its length, and nobody be told."""
    if (length := limit.length) is None:
        return
    if limit.window != Window.ROLLING or length < _MINUTE or length % _MINUTE:
        raise InvalidInput(
            "Only a rolling window has a length, and it is in whole minutes. Write the limit as "
            "text, such as '150 USD/90 minutes'."
        )


def _read_window(name: str) -> tuple[Window, timedelta | None]:
    text = name.strip().lower()
    if found := _LENGTH.fullmatch(text):
        length = timedelta(**{f"{found[2]}s": int(found[1])})
        if not timedelta(0) < length <= MAX_LENGTH:
            raise InvalidInput(f"{shown(name)} is not a window. Use from 1 minute to 3650 days.")
        return Window.ROLLING, length
    if text == Window.ROLLING or text not in list(Window):
        raise InvalidInput(
            f"{shown(name)} is not a window. Use minute, hour, day, week or month, "
            "as in '100 USD/day'. For a rolling window, give its length, as in '150 USD/30 days'."
        )
    return Window(text), None


def span_of(limit: Limit) -> str:
    """A limit's window in its one spelling, such as "day" or "30 days"."""
    if limit.length is None:
        return str(limit.window)
    minutes = limit.length // _MINUTE
    # One day is written "24 hours", so that nobody takes it for a calendar day.
    for name, size in (("days", 24 * 60), ("hours", 60), ("minutes", 1)):
        if minutes > size and minutes % size == 0:
            return f"{minutes // size} {name}"
    return "1 minute"


class _AsLimit:
    def __get_pydantic_core_schema__(self, *_: Any) -> core_schema.CoreSchema:
        return text_schema(Limit.parse)


LimitLike = Annotated[Limit | Amount | str, _AsLimit()]


def window_end(window: Window, timezone: str, instant: datetime) -> datetime | None:
    """When the window that holds `instant` ends. Only calendar windows have an end."""
    if window in (Window.LIFETIME, Window.CALL, Window.ROLLING):
        return None
    zone = ZoneInfo(timezone)
    local = instant.astimezone(zone)
    if window in (Window.MINUTE, Window.HOUR):
        # Elapsed time, not wall time: an hour that the clocks repeat is two windows.
        minutes = 60 - local.minute if window is Window.HOUR else 1
        left = timedelta(minutes=minutes, seconds=-local.second, microseconds=-local.microsecond)
        return instant.astimezone(UTC) + left
    day = local.date()
    if window is Window.DAY:
        day += timedelta(days=1)
    elif window is Window.WEEK:
        day += timedelta(days=7 - day.weekday())
    else:
        day = (day.replace(day=1) + timedelta(days=31)).replace(day=1)
    return datetime.combine(day, time(), zone).astimezone(UTC)


def zone_name(name: str) -> str:
    """The IANA spelling of a time zone, whatever its letter case."""
    if name == "UTC":
        return name
    if found := _zones().get(name.strip()[:100].lower()):
        return found
    raise InvalidInput(
        f"{shown(name)} is not a time zone. Use an IANA name such as 'America/New_York'."
    )


@cache
def _zones() -> dict[str, str]:
    # Listing them opens every zone's file.
    return {zone.lower(): zone for zone in available_timezones() - {"localtime"}}


Zone = Annotated[str, AfterValidator(zone_name)]
