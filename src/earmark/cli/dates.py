"""Dates and ages, as people type them."""

# ruff: noqa: DTZ001, DTZ007
# Days are worked out on the calendar alone, and only then placed in a zone.
from __future__ import annotations

import re
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, tzinfo

from earmark.values.clock import duration, instant
from earmark.values.errors import InvalidInput, shown

_DAYS = ("%Y %m %d", "%Y%m%d", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%Y %b %d")
_MONTHS = ("%Y %m", "%m %Y", "%B %Y", "%b %Y")
_TIME = re.compile(r"(.*?)(?:,? +|(?<=\d)T)(\d\d?:\d\d.*)")
_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400, "weeks": 7 * 86400}
_DAY = timedelta(days=1)
END_OF_TIME = datetime(8999, 1, 1, tzinfo=UTC)


def period(text: str, zone: tzinfo) -> tuple[datetime, datetime]:
    """When the year, month or day named begins and ends. A time of day is both at once."""
    typed = " ".join(text[:100].upper().split())
    timed = _TIME.fullmatch(typed)
    try:
        start, end = _days(timed[1] if timed else typed, zone)
        if timed:
            if end - start != _DAY:
                raise ValueError
            start = end = datetime.combine(start, _time_of_day(timed[2]))
        return instant(_placed(start, zone)), instant(_placed(end, zone))
    except InvalidInput:
        raise
    except (ValueError, OverflowError):
        raise InvalidInput(
            f"{shown(text)} is not a date. Write it as 2026-03-02, '2 March 2026', 2026-03, "
            "yesterday or 2026-03-02T14:30Z."
        ) from None


def bounds(
    first: str | None, last: str | None, zone: tzinfo
) -> tuple[datetime | None, datetime | None]:
    """The times that --from and --to mean. The day or month of `last` is included."""
    start = None if first is None else period(first, zone)[0]
    end = None if last is None else period(last, zone)[1]
    if start and end and start >= end:
        raise InvalidInput("No time lies between those dates. Give the earlier one to --from.")
    return start, end


def _placed(moment: datetime, zone: tzinfo) -> datetime:
    return moment.replace(tzinfo=moment.tzinfo or zone)


def _time_of_day(text: str) -> time:
    text = re.sub(r"(UTC|GMT)$", "Z", text.replace(" ", ""))
    if text.endswith(("AM", "PM")):
        return datetime.strptime(text, "%I:%M%p").time()
    return time.fromisoformat(text if text[2] == ":" else f"0{text}")


def _days(text: str, zone: tzinfo) -> tuple[datetime, datetime]:
    if text in ("TODAY", "YESTERDAY"):
        today = datetime.combine(datetime.now(zone), time())
        return (today, today + _DAY) if text == "TODAY" else (today - _DAY, today)
    if re.fullmatch(r"\d{4}", text):
        return datetime(int(text), 1, 1), datetime(int(text) + 1, 1, 1)
    words = " ".join(re.findall(r"[^-/., ]+", re.sub(r"(?<=\d)(ST|ND|RD|TH)\b", "", text)))
    words = re.sub(r"\bSEPT\b", "SEP", words)
    for month in _readings(words, _MONTHS):
        return month, (month + 31 * _DAY).replace(day=1)
    # strptime would read 202632 as a day.
    days = [] if words.isdecimal() and len(words) != 8 else _readings(words, _DAYS)
    days = days or _readings(words, ("%d %m %Y", "%m %d %Y"))
    if len(days) > 1:
        raise InvalidInput(
            f"{shown(text)} is ambiguous: the day may come first or the month. "
            f"Write {days[0]:%Y-%m-%d} or {days[1]:%Y-%m-%d}."
        )
    [day] = days
    return day, day + _DAY


def _readings(words: str, formats: tuple[str, ...]) -> list[datetime]:
    found = set()
    for format in formats:
        with suppress(ValueError):
            found.add(datetime.strptime(words, format))
    return sorted(found)


def age(text: str) -> timedelta:
    """A length of time with its unit, such as 90d or '12 hours'."""
    typed = re.fullmatch(r"(\d{1,9}(?:\.\d{1,6})?) *([a-z]*)", text.strip().lower())
    if typed and not float(typed[1]):
        return timedelta(0)
    # A lone m could be minutes or months, and the difference cannot be undone.
    if typed and typed[2] not in ("", "m"):
        for unit, seconds in _SECONDS.items():
            if unit.startswith(typed[2]):
                return duration(float(typed[1]) * seconds)
    raise InvalidInput(
        f"{shown(text)} is not an age. Give a number of seconds, minutes, hours, days or weeks, "
        "with its unit, as in 90d or '12 hours'."
    )
