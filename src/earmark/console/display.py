"""How values read on a page."""

from __future__ import annotations

import re
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from markupsafe import Markup

from earmark.spending.records import Operation
from earmark.values.amount import Amount
from earmark.values.clock import stamp
from earmark.values.data import literal
from earmark.values.errors import escaped
from earmark.values.limit import Limit

_SPANS = (("d", 86400), ("h", 3600), ("min", 60))
_MADE_ID = re.compile(r"\b(job|op|q|ap)_[0-9a-f]{14,}([0-9a-f]{6})\b")


def as_text(value: Any) -> Any:
    """Every value that a template prints passes here, so none can hide or reorder text."""
    if value is None:
        return ""
    return value if isinstance(value, Markup) else escaped(str(value))


def link(page: str, /, **parameters: Any) -> str:
    given = {name: value for name, value in parameters.items() if value}
    return f"{page}?{urlencode(given)}" if given else page


def money(amount: Amount) -> str:
    """The exact amount. A fraction has at least two places, so that 12.5 reads as a price."""
    number = f"{amount.value:f}"
    return f"{number}{'0' * (number[-2:-1] == '.')} {amount.unit}"


def figure(value: Amount | Limit) -> Markup:
    """Long numbers stand in groups of three. A gap parts them, since 1,250 reads two ways."""
    amount = value.amount if isinstance(value, Limit) else value
    text = money(amount) + str(value).removeprefix(str(amount))
    long = re.match(r"(-?\d{1,3})((?:\d{3})+)(?!\d)", text) if abs(amount.value) >= 10_000 else None
    if long is None:
        return Markup('<span class="sum">{}</span>').format(text)
    groups = Markup().join(Markup("<i>{}</i>").format(g) for g in re.findall("...", long[2]))
    return Markup('<span class="sum">{}{}{}</span>').format(long[1], groups, text[long.end() :])


def brief(text: str) -> str:
    """Text with the ids that Earmark made cut to their ends, which is where they differ."""
    return _MADE_ID.sub(r"\1_…\2", text)


def age(moment: datetime, now: datetime) -> str:
    seconds = int(abs((now - moment).total_seconds()))
    unit, size = next((span for span in _SPANS if seconds >= span[1]), ("s", 1))
    if unit == "d" and seconds < 2 * size:
        unit, size = _SPANS[1]
    return f"{seconds // size} {unit}"


def around(text: str, word: str) -> tuple[str, str, str]:
    """`str.partition`, at the first place where `word` stands alone."""
    found = re.search(rf"(?<!\S){re.escape(word)}(?![\w/-])", text)
    return (text[: found.start()], word, text[found.end() :]) if found else (text, "", "")


def standing(operation: Operation) -> str:
    """All that a person's resolution depends on. Its form carries this back."""
    o = operation
    return f"{o.state}:{o.held.micros}:{o.committed.micros}:{o.disputed:d}{o.contradicted:d}"


FILTERS = {f.__name__: f for f in (money, figure, brief, age, stamp, literal, around, standing)}
GLOBALS = {"link": link}
