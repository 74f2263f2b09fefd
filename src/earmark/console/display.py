"""How amounts, dates and names read on a page."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, tzinfo
from decimal import Decimal
from typing import Any
from urllib.parse import urlencode

from markupsafe import Markup

from earmark.spending.records import Operation, Quote
from earmark.values.amount import CALLS, ONE, Amount
from earmark.values.limit import Limit, Window, span_of

_WHOLE_CURRENCIES = {"CLP", "ISK", "JPY", "KRW", "PYG", "UGX", "VND", "XAF", "XOF"}
_AMOUNT = re.compile(r"(?<![\w.,:-])([0-9]{1,12}(?:\.[0-9]{1,6})?) ([A-Z]{3}|calls|tokens)\b")
_STAMP = re.compile(r"(\bat )?\b(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) UTC")
_JOBS_TASK = re.compile(r"/job_[0-9a-f]{20,}(/.*)?$")
_SPANS = (("day", 86400), ("hour", 3600), ("minute", 60))


def as_text(value: Any) -> Any:
    """Every value that a template prints passes here, so none can hide or reorder text."""
    if value is None:
        return ""
    if isinstance(value, Markup) or (text := str(value)).isprintable():
        return value
    text = text.replace("\r\n", "\n")
    return "".join(c if c.isprintable() or c in "\n\t\xa0" else f"[U+{ord(c):04X}]" for c in text)


def link(page: str, /, **parameters: Any) -> str:
    given = {name: value for name, value in parameters.items() if value}
    return f"{page}?{urlencode(given)}" if given else page


def money(amount: Amount) -> str:
    """The exact amount, as in "1,250.00 USD" or "1 call"."""
    whole, _, fraction = f"{amount.value:,f}".partition(".")
    unit = amount.unit
    if len(unit) == 3 and unit not in _WHOLE_CURRENCIES:
        fraction = fraction.ljust(2, "0")
    elif amount.micros == ONE and unit in (CALLS, "tokens"):
        unit = unit.removesuffix("s")
    return f"{whole}{'.' * bool(fraction)}{fraction} {unit}"


def rate(number: Decimal) -> str:
    whole, _, fraction = f"{number:,f}".partition(".")
    return f"{whole}.{fraction:0<2}"


def allowance(limit: Limit) -> str:
    when = {
        Window.LIFETIME: "in all",
        Window.CALL: "a payment",
        Window.HOUR: "an hour",
        Window.ROLLING: f"in any {span_of(limit)}",
    }
    return f"{money(limit.amount)} {when.get(limit.window, f'a {limit.window}')}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(names: Any, last: str = "and") -> str:
    *others, final = [*names] or [""]
    return f"{', '.join(others)} {last} {final}" if others else str(final)


def day(when: date) -> str:
    return f"{when.day} {when:%b} {when.year}"


def moment(at: datetime, zone: tzinfo) -> str:
    local = at.astimezone(zone)
    name = local.tzname() or ""
    # Some zones have no name but their offset.
    return f"{day(local)}, {local:%H:%M} {name if name.isalpha() else f'UTC{name}'}"


def age(at: datetime, now: datetime) -> str:
    seconds = int(abs((now - at).total_seconds()))
    for unit, size in _SPANS:
        if seconds >= size * (2 if unit == "day" else 1):
            span = counted(seconds // size, unit)
            return f"in {span}" if at > now else f"{span} ago"
    return "in a moment" if at > now else "just now"


def restyled(text: str, zone: tzinfo) -> str:
    """The ledger's own text, with its amounts and times as a page writes them."""

    def dated(found: re.Match[str]) -> str:
        try:
            at = moment(datetime.fromisoformat(found[2]).replace(tzinfo=UTC), zone)
        except (ValueError, OverflowError):
            return found[0]
        return f"on {at}" if found[1] else at

    text = _AMOUNT.sub(lambda found: money(Amount(found[1], found[2])), text)
    return _STAMP.sub(dated, text)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."


def spaced(name: str) -> str:
    """A name from code, such as buy_stock, as words."""
    return re.sub(r"(?<=[^\W_])[_-](?=[^\W_])", " ", name)


def named(name: str) -> str:
    return capital(spaced(name))


def titled(call: Quote | Operation) -> str:
    return f"{named(call.action)} for {money(call.amount)}"


def place(path: str) -> str:
    """The budget to name for a path. A job's own task has only an id for a name."""
    return _JOBS_TASK.sub("", path)
