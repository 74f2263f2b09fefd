"""Limits, and the calendar windows that they count in."""

from __future__ import annotations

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


@dataclass(frozen=True, slots=True)
class Limit:
    """How much may be spent, for good or in each window: "100 USD", "100 USD/day"."""

    amount: Amount
    window: Window = Window.LIFETIME

    @classmethod
    def parse(cls, limit: Limit | Amount | str) -> Limit:
        """Read text such as "100 USD/day" or "20 calls/minute"."""
        if isinstance(limit, Limit | Amount):
            limit = str(limit)
        quantity = limit
        window = Window.LIFETIME
        if isinstance(limit, str) and "/" in limit:
            quantity, _, name = limit.partition("/")
            try:
                window = Window(name.strip().lower())
            except ValueError:
                raise InvalidInput(
                    f"{shown(name)} is not a window. Use minute, hour, day, week or month, "
                    "as in '100 USD/day'."
                ) from None
        amount = read_amount(quantity, "'100 USD/day', or as '100 USD' for a lifetime")
        if amount.unit == CALLS and amount.micros % ONE:
            raise InvalidInput(f"{amount} is not a whole number of calls.")
        return cls(amount, window)

    def __str__(self) -> str:
        lifetime = self.window is Window.LIFETIME
        return str(self.amount) if lifetime else f"{self.amount}/{self.window}"

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        return text_schema(cls.parse)


class _AsLimit:
    def __get_pydantic_core_schema__(self, *_: Any) -> core_schema.CoreSchema:
        return text_schema(Limit.parse)


LimitLike = Annotated[Limit | Amount | str, _AsLimit()]


def window_end(window: Window, timezone: str, instant: datetime) -> datetime | None:
    """When the window that holds `instant` ends. A lifetime has no end."""
    if window is Window.LIFETIME:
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
