"""The tree of budgets, and one budget's spending over time."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from earmark.console import lists
from earmark.console.listing import REACH
from earmark.spending import checks, counters, queries
from earmark.spending.access import budgets_on
from earmark.spending.meters import meter_of
from earmark.spending.records import Balance, Budget, Operation
from earmark.spending.tables import COUNTERS, OPERATIONS
from earmark.spending.unused import never_counted
from earmark.spending.visibility import visible
from earmark.store.command import query
from earmark.store.paging import joined, subtree
from earmark.store.tx import Tx
from earmark.values.amount import CALLS, ONE, Amount, from_micros
from earmark.values.clock import from_epoch, to_micros
from earmark.values.data import loads
from earmark.values.limit import Limit, Window, window_end
from earmark.values.names import ADMIN, Path, is_under, lineage

MAX_BUDGETS = 200
RECENT = 10
LARGEST = 10
_CHARTS = {
    Window.DAY: (30, timedelta(days=1), "%d %b"),
    Window.WEEK: (26, timedelta(weeks=1), "%d %b"),
    Window.MONTH: (12, timedelta(days=31), "%b %Y"),
    Window.HOUR: (48, timedelta(hours=1), "%d %b %H:%M"),
    Window.MINUTE: (60, timedelta(minutes=1), "%H:%M"),
}
"""For each window, in order of preference: how many are drawn, how long one is, and its label."""


@dataclass(frozen=True)
class Bar:
    """One limit. `parts` is what is committed, reserved and unknown, in that order."""

    balance: Balance
    parts: dict[str, Amount]
    never_counted: bool = False

    @property
    def spans(self) -> list[tuple[str, float, float]]:
        """Each part's start and width, in percent. An overdrawn limit fills the bar."""
        whole = max(self.balance.capacity.micros, sum(p.micros for p in self.parts.values()), 1)
        spans, start = [], 0.0
        for name, part in self.parts.items():
            spans.append((name, round(start, 2), round(width := 100 * part.micros / whole, 2)))
            start += width
        return spans


class Chart(NamedTuple):
    """Committed money, net of credits, oldest window first."""

    window: Window
    columns: list[tuple[str, Amount]]
    limit: Amount | None
    whole: bool = True

    @property
    def total(self) -> Amount:
        return from_micros(sum(a.micros for _, a in self.columns), self.columns[0][1].unit)

    @property
    def top(self) -> Amount:
        """The top of the scale. A limit far above all spending would flatten it, so is left off."""
        peak = max(amount for _, amount in self.columns)
        near = self.limit is not None and self.limit.micros <= 4 * peak.micros
        return max(peak, self.limit) if self.limit and near else peak


def _reservations(tx: Tx, under: str | None) -> list[Operation] | None:
    """The counters do not tell reserved from unknown, so these do, unless there are too many."""
    where, values = visible(tx, under, "(budget || '')")
    found = tx.find(OPERATIONS, f"state = 'reserved' AND ({where}) LIMIT {REACH + 1}", *values)
    return found if len(found) <= REACH else None


def _bars(tx: Tx, budgets: list[Budget], under: str | None) -> dict[str, list[Bar]]:
    reservations = _reservations(tx, under)
    units = {b.path: {limit.amount.unit for limit in b.limits} for b in budgets}
    reserved: Counter[tuple[str, str]] = Counter()
    for operation in reservations or ():
        for path in lineage(operation.budget):
            for unit in units.get(path, ()):
                reserved[path, unit] += (checks.share(operation, unit) or (0,))[0]

    def bar(budget: Budget, limit: Limit) -> Bar:
        balance, unit = counters.balance(tx, budget, limit), limit.amount.unit
        held = {"held": balance.held}
        if reservations is not None:
            part = reserved[budget.path, unit]
            held = {
                "reserved": from_micros(part, unit),
                "unknown": from_micros(balance.held.micros - part, unit),
            }
        idle = not (balance.held.micros or balance.committed.micros or balance.released.micros)
        unused = idle and limit in never_counted(tx, budget)
        return Bar(balance, {"committed": balance.committed, **held}, unused)

    return {b.path: [bar(b, limit) for limit in b.limits] for b in budgets}


def _tree(tx: Tx, under: str | None) -> dict[str, Any]:
    budgets = queries.budgets(tx, under)
    # Past the limit the deepest go first, so that every one left out is under one that is shown.
    kept = {b.path for b in sorted(budgets, key=lambda b: b.path.count("/"))[:MAX_BUDGETS]}
    shown = [budget for budget in budgets if budget.path in kept]
    tree, above = [], list[str]()
    for budget in shown:
        above = [path for path in above if is_under(budget.path, path)]
        name = budget.path[len(above[-1]) + 1 :] if above else budget.path
        tree.append((budget, name, len(above)))
        above.append(budget.path)
    return {"now": tx.now, "tree": tree, "left_out": len(budgets) - len(shown)}


def _edges(window: Window, timezone: str, now: datetime) -> list[datetime]:
    """Where the windows that are drawn begin, and where the last one ends."""
    count, length, _ = _CHARTS[window]
    edges = [now - length * (count + 1)]
    while edges[-1] <= now:
        edges.append(window_end(window, timezone, edges[-1]) or now + length)
    return edges[-count - 1 :]


def _chart(
    budget: Budget, unit: str, window: Window, edges: list[datetime], sums: list[int]
) -> Chart:
    zone, label = ZoneInfo(budget.timezone), _CHARTS[window][2]
    columns = [
        (start.astimezone(zone).strftime(label), from_micros(micros, unit))
        for start, micros in zip(edges, sums, strict=False)
    ]
    limits = (x.amount for x in budget.limits if (x.amount.unit, x.window) == (unit, window))
    return Chart(window, columns, next(limits, None))


def _counted(tx: Tx, budget: Budget, unit: str, window: Window) -> Chart:
    edges = _edges(window, budget.timezone, tx.now)
    ends = [to_micros(edge) for edge in edges[1:]]
    where = f"budget = ? AND ends IN ({', '.join('?' * len(ends))}) AND unit = ? AND span = ?"
    found = tx.find(COUNTERS, where, meter_of(budget).name, *ends, unit, window.value)
    committed = {counter.ends: counter.committed for counter in found}
    return _chart(budget, unit, window, edges, [committed.get(end, 0) for end in ends])


def _summed(tx: Tx, budget: Budget, unit: str | None) -> Chart | None:
    """By day, from the newest operations. If those are all very recent, by hour or minute."""
    conditions, floor = lists.OPERATIONS.within(tx, budget.path).reach("succeeded")
    where, values = joined(conditions)
    sql = f"SELECT dispatched_at, committed - credited, unit, rates FROM operations WHERE {where}"
    rows = tx.rows(sql, *values)
    if (unit := unit or (rows[0][2] if rows else None)) is None:
        return None
    for window in (Window.MINUTE, Window.HOUR, Window.DAY)[0 if floor else -1 :]:
        edges = _edges(window, budget.timezone, tx.now)
        if first := bisect_right(edges, from_epoch(floor or 0), hi=len(edges) - 1):
            edges = edges[first - 1 :]
            break
    starts = [to_micros(edge) for edge in edges[:-1]]
    sums = [0] * len(starts)
    for at, net, own, rates in rows:
        if at >= starts[0]:
            worth = ONE if unit == CALLS else checks.worth(net, own, rates and loads(rates), unit)
            sums[bisect_right(starts, at) - 1] += worth or 0
    return _chart(budget, unit, window, edges, sums)._replace(whole=not first)


def _history(tx: Tx, budget: Budget, unit: str | None) -> Chart | None:
    windows = {limit.window for limit in budget.limits if limit.amount.unit == unit}
    counted = next((window for window in _CHARTS if window in windows), None)
    if unit and counted is Window.DAY:
        return _counted(tx, budget, unit, counted)
    summed = _summed(tx, budget, unit)
    if unit and counted and summed and not summed.whole:
        return _counted(tx, budget, unit, counted)
    return summed


def _holds(tx: Tx, path: str) -> list[lists.OperationRow]:
    table, (under, bounds) = lists.OPERATIONS.table, subtree(path)
    largest = f"settled_at IS NULL AND {under} ORDER BY held DESC, id LIMIT {LARGEST}"
    return [table.decode(row) for row in tx.rows(f"{table.select} WHERE {largest}", *bounds)]


@query
def budgets_page(tx: Tx) -> dict[str, Any]:
    page = _tree(tx, None)
    return page | {"bars": _bars(tx, [budget for budget, _, _ in page["tree"]], None)}


@query
def budget_page(tx: Tx, path: Path) -> dict[str, Any]:
    budget, page = queries.budget(tx, path), _tree(tx, path)
    on_path = budgets_on(tx, path)
    readable = [b for i, b in enumerate(on_path) if checks.may_read(on_path[: i + 1], tx.actor)]
    below = [branch for branch in page["tree"] if branch[0].path != path]
    units = list(dict.fromkeys(limit.amount.unit for limit in budget.limits))
    drawn: list[str | None] = [unit for unit in units if unit != CALLS] or [*units] or [None]
    return page | {
        "budget": budget,
        "tree": below,
        "above": readable[:-1],
        "frozen_above": any(b.frozen is not None for b in on_path[:-1]),
        "bars": _bars(tx, [*readable, *(b for b, _, _ in below)], readable[0].path),
        "charts": [chart for unit in drawn if (chart := _history(tx, budget, unit))],
        "holds": _holds(tx, path),
        "recent": lists.OPERATIONS.within(tx, path).page(size=RECENT),
        "is_admin": tx.actor == ADMIN,
    }
