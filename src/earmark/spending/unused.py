"""Limits that have counted nothing although calls have been made, which is often a mistake."""

from __future__ import annotations

from earmark.spending import counters, meters
from earmark.spending.queries import budget
from earmark.spending.records import Budget
from earmark.store.command import query
from earmark.store.paging import subtree
from earmark.store.tx import Tx
from earmark.values.limit import Limit, Window
from earmark.values.names import Path


@query
def unused_limits(tx: Tx, path: Path) -> list[Limit]:
    """The limits of the budget at `path` that none of its calls has ever counted against."""
    return never_counted(tx, budget(tx, path))


def never_counted(tx: Tx, budget: Budget) -> list[Limit]:
    meter = meters.meter_of(budget)
    loaded = counters.load(tx, [meter])[meter.name]
    used = {c.unit for c in loaded if c.held or c.committed or c.released}
    # A limit on each call has no counter.
    unused = [x for x in meter.limits if x.amount.unit not in used and x.window is not Window.CALL]
    where, values = subtree(budget.path)
    if unused and tx.rows(f"SELECT 1 FROM operations WHERE {where} LIMIT 1", *values):
        return unused
    return []
