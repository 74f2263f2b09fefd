"""The tree of budgets, and all about one budget."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from earmark.audit.report import PaidLately, ReportRow, paid_lately
from earmark.console import reports, viewer
from earmark.console.freezes import Freeze, freeze_of
from earmark.console.lists import grants_in_force
from earmark.spending import counters, queries
from earmark.spending.access import budgets_on
from earmark.spending.records import Balance, Budget, Operation
from earmark.spending.tables import OPERATIONS
from earmark.spending.unused import never_counted
from earmark.spending.visibility import visible
from earmark.store.command import query
from earmark.store.paging import joined, marks, subtree
from earmark.store.tx import Tx
from earmark.values.amount import Amount, from_micros
from earmark.values.limit import Window
from earmark.values.names import ADMIN, Path, is_under, lineage

RECENT = 8
LARGEST = 8
DAYS_DRAWN = 30


class Bar(NamedTuple):
    """One limit. `above` is a tighter one, and `hidden` stands for one that the reader may not see."""

    balance: Balance
    above: Balance | None
    hidden: bool
    never_counted: bool

    @property
    def spans(self) -> list[tuple[str, float, float]]:
        """The start and width of what is paid and on hold, in percent. Too much fills the bar."""
        paid, held = self.balance.committed.micros, self.balance.held.micros
        whole = max(self.balance.capacity.micros, paid + held, 1)
        paid_width = round(100 * paid / whole, 2)
        return [("paid", 0, paid_width), ("held", paid_width, round(100 * held / whole, 2))]


class Overview(NamedTuple):
    """A budget as the tree shows it. `name` is its path below the budget that it is drawn under."""

    budget: Budget
    name: str
    depth: int
    bars: list[Bar]
    paid: PaidLately
    held: list[Amount]
    freezes: list[Freeze]


class _Reader:
    """Reads each budget's balances and freeze once, however many budgets are under it."""

    def __init__(self, tx: Tx) -> None:
        self.tx = tx
        self._balances: dict[str, list[Balance]] = {}
        self._freezes: dict[str, Freeze | None] = {}

    def balances(self, budget: Budget) -> list[Balance]:
        if budget.path not in self._balances:
            totalled = [limit for limit in budget.limits if limit.window is not Window.CALL]
            self._balances[budget.path] = [counters.balance(self.tx, budget, x) for x in totalled]
        return self._balances[budget.path]

    def freezes(self, path: Sequence[Budget]) -> list[Freeze]:
        for budget in path:
            if budget.path not in self._freezes:
                self._freezes[budget.path] = freeze_of(self.tx, budget)
        return [freeze for budget in path if (freeze := self._freezes[budget.path])]

    def bars(self, path: Sequence[Budget]) -> list[Bar]:
        seen = {budget.path for budget in viewer.readable(self.tx, path)}
        above = [balance for budget in path[:-1] for balance in self.balances(budget)]
        bars = []
        for own in self.balances(path[-1]):
            unit = own.available.unit
            less = [b for b in above if b.available.unit == unit and b.available < own.available]
            least = min(less, key=lambda balance: balance.available, default=None)
            hidden = least is not None and least.budget not in seen
            idle = not (own.held.micros or own.committed.micros or own.released.micros)
            unused = idle and own.limit in never_counted(self.tx, path[-1])
            bars.append(Bar(own, None if hidden else least, hidden, unused))
        return bars


def _held(tx: Tx, under: str | None) -> dict[str, Counter[str]]:
    where, values = visible(tx, under)
    sql = f"SELECT budget, unit, held FROM operations WHERE settled_at IS NULL AND ({where})"
    held: dict[str, Counter[str]] = {}
    for budget, unit, micros in tx.rows(sql, *values):
        for path in lineage(budget):
            held.setdefault(path, Counter())[unit] += micros
    return held


def _tree(reader: _Reader, budgets: Sequence[Budget], under: str | None) -> dict[str, Any]:
    # Past the limit the deepest go first, so that every one left out is under one that is shown.
    by_depth = sorted(budgets, key=lambda budget: budget.path.count("/"))
    kept = {budget.path for budget in by_depth[: viewer.MAX_BUDGETS]}
    shown, tx = [budget for budget in budgets if budget.path in kept], reader.tx
    paid, held, tree, above = paid_lately(tx, shown), _held(tx, under), [], list[str]()
    for budget in shown:
        above = [path for path in above if is_under(budget.path, path)]
        name = budget.path[len(above[-1]) + 1 :] if above else budget.path
        path = budgets_on(tx, budget.path)
        holds = [from_micros(m, unit) for unit, m in sorted(held.get(budget.path, {}).items())]
        figures = reader.bars(path), paid[budget.path], holds, reader.freezes(path)
        tree.append(Overview(budget, name, len(above), *figures))
        above.append(budget.path)
    return {"tree": tree, "left_out": len(budgets) - len(shown)}


def _largest_holds(tx: Tx, path: str) -> list[Operation]:
    under, bounds = subtree(path)
    largest = f"settled_at IS NULL AND {under} ORDER BY held DESC, id LIMIT {LARGEST}"
    return tx.find(OPERATIONS, largest, *bounds)


@query
def budgets_page(tx: Tx) -> dict[str, Any]:
    return viewer.setting(tx) | _tree(_Reader(tx), queries.budgets(tx), None)


@query
def budget_page(tx: Tx, path: Path) -> dict[str, Any]:
    budget, page, reader = queries.budget(tx, path), viewer.setting(tx, path), _Reader(tx)
    below = [one for one in queries.budgets(tx, path) if one.path != path]
    page |= _tree(reader, [budget, *below], path)
    on_path = budgets_on(tx, path)
    seen = viewer.readable(tx, on_path)
    today = tx.now.astimezone(page["zone"]).date()
    since = today - timedelta(days=DAYS_DRAWN - 1)
    daily = reports.by_unit(reports.rows_for(tx, path, since, today, ["day"]))
    rules = [rule for one in reversed(seen) for rule in one.rules]
    observed: dict[tuple[Any, ...], list[ReportRow]] = {}
    if any(rule.observe for rule in rules):
        for row in reports.rows_for(tx, path, since, today, [], observed=True):
            observed.setdefault((row.group["rule_budget"], row.group["rule"]), []).append(row)
    paths = [one.path for one in seen]
    return page | {
        "own": page["tree"][0],
        "tree": page["tree"][1:],
        "above": [(one, reader.bars(on_path[: one.path.count("/") + 1])) for one in seen[:-1]],
        "limited_above": any(one.limits for one in on_path[: -len(seen)]),
        "seen": seen,
        "charts": [reports.chart_of(rows, since, today) for rows in daily.values()],
        "rules": rules,
        "observed": observed,
        "grants": grants_in_force(
            tx, joined([subtree(path), (f"budget IN ({marks(paths)})", paths)], "OR")
        ),
        "holds": _largest_holds(tx, path),
        "recent": queries.operations(tx, path, limit=RECENT),
        "is_admin": tx.actor == ADMIN,
    }
