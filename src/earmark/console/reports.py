"""A period's totals, by day, action, budget or label, and the charts that draw them."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any, NamedTuple

from earmark.audit.report import ReportRow, report, total_of
from earmark.console import viewer
from earmark.console.display import day, link, named
from earmark.console.viewer import Day
from earmark.store.command import query
from earmark.store.tx import Tx
from earmark.values.amount import Amount, from_micros
from earmark.values.labels import RESERVED, check_label_name
from earmark.values.names import Id, Path

MAX_LINES = 400
MAX_DAYS = 92
"""A longer period is drawn by month."""
GROUPINGS = {
    "day": "Day",
    "month": "Month",
    "action": "Kind of payment",
    "budget": "Budget",
    "actor": "Agent",
}


class Chart(NamedTuple):
    """What was paid in each day or month, less what came back, oldest first."""

    columns: list[tuple[str, Amount]]

    @property
    def top(self) -> Amount:
        return max(amount for _, amount in self.columns)

    @property
    def total(self) -> Amount:
        return from_micros(sum(a.micros for _, a in self.columns), self.top.unit)


class Line(NamedTuple):
    """A row of a report. `address` lists its payments."""

    name: str
    address: str | None
    row: ReportRow


class Section(NamedTuple):
    """A report's rows in one unit."""

    total: ReportRow
    lines: list[Line]
    left_out: int
    chart: Chart | None


def rows_for(
    tx: Tx, budget: str, since: date, until: date, by: Sequence[str], observed: bool = False
) -> list[ReportRow]:
    start, end = viewer.bounds(since, until, viewer.zone_of(tx, budget))
    assert start and end
    return report(tx, budget, since=start, until=end, by=by, observed=observed)


def by_unit(rows: Sequence[ReportRow]) -> dict[str, list[ReportRow]]:
    units: dict[str, list[ReportRow]] = {}
    for row in sorted(rows, key=lambda row: row.unit):
        units.setdefault(row.unit, []).append(row)
    # The currency of most payments comes first.
    return dict(sorted(units.items(), key=lambda pair: -sum(row.count for row in pair[1])))


def chart_of(rows: Sequence[ReportRow], since: date, until: date) -> Chart:
    """Rows in one unit, by day or by month, with a column for each that had no payment too."""
    if (until - since).days >= MAX_DAYS:
        since, until = _start(rows[0]), _start(rows[-1])
    monthly = "month" in rows[0].group or (until - since).days >= MAX_DAYS

    def name(when: date) -> str:
        return f"{when:%b %Y}" if monthly else day(when)

    sums = {name(since + timedelta(days=n)): 0 for n in range((until - since).days + 1)}
    for row in rows:
        sums[name(_start(row))] += row.net.micros
    return Chart([(label, from_micros(m, rows[0].unit)) for label, m in sums.items()])


def _start(row: ReportRow) -> date:
    """The first day of a row that is by day or by month."""
    return date.fromisoformat(row.group.get("day") or f"{row.group['month']}-01")


def _line(row: ReportRow, by: str, budget: str, since: date, until: date) -> Line:
    value, chosen = row.group[by], dict[str, Any](budget=budget, since=since, until=until)
    if value is None:
        return Line(f"No {named(by).lower()}", None, row)
    if by == "day":
        name, chosen = day(_start(row)), chosen | {"since": value, "until": value}
    elif by == "month":
        last = (_start(row) + timedelta(days=31)).replace(day=1) - timedelta(days=1)
        name = f"{_start(row):%B %Y}"
        chosen |= {"since": max(since, _start(row)), "until": min(until, last)}
    else:
        name = named(value) if by == "action" else value
        chosen |= {by: value} if by in RESERVED else {"label": by, "value": value}
    return Line(name, link("operations", **chosen), row)


@query
def report_page(
    tx: Tx,
    budget: Path | None = None,
    since: Day | None = None,
    until: Day | None = None,
    by: Id = "day",
    rows_only: bool = False,
) -> dict[str, Any]:
    names = viewer.budget_names(tx)
    if (budget := budget or next(iter(names), None)) is None:
        return viewer.setting(tx) | {"budget": None, "sections": [], "by": by}
    page, over_time = viewer.setting(tx, budget), by in ("day", "month")
    today = tx.now.astimezone(page["zone"]).date()
    until = until or max(today, since or today)
    since = since or until.replace(day=1)
    label = None if by in GROUPINGS else check_label_name(by)
    sections = []
    for rows in by_unit(rows_for(tx, budget, since, until, [by])).values():
        chart = chart_of(rows, since, until) if over_time else None
        ranked = rows[::-1] if over_time else sorted(rows, key=lambda row: -row.net.micros)
        shown = rows if rows_only else ranked[:MAX_LINES]
        lines = [_line(row, by, budget, since, until) for row in shown]
        sections.append(Section(total_of(rows), lines, len(rows) - len(lines), chart))
    return page | {
        "budget": budget,
        "since": since,
        "until": until,
        "by": by,
        "sections": sections,
        "budgets": sorted({*names, budget}),
        "groupings": GROUPINGS | {n: named(n) for n in viewer.label_names(tx, budget, [label])},
        "periods": viewer.periods(today),
    }
