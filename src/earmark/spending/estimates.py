"""How much of what a budget has committed is an estimate."""

from __future__ import annotations

from datetime import timedelta

from earmark.spending import meters
from earmark.spending.queries import budget
from earmark.spending.records import Counter
from earmark.spending.tables import OPERATIONS
from earmark.store.command import query
from earmark.store.paging import subtree
from earmark.store.tx import Tx
from earmark.values.amount import CALLS, Figure, from_micros
from earmark.values.clock import to_micros
from earmark.values.limit import Limit, Window
from earmark.values.names import Path

_LONGEST_CALENDAR_WINDOW = timedelta(days=32)


@query
def estimated(tx: Tx, path: Path) -> list[Figure]:
    """For each of a budget's balances, the part of `committed` that is an estimate."""
    meter = meters.meter_of(budget(tx, path))
    where, values = subtree(path)
    if meter.limits and all(limit.window is not Window.LIFETIME for limit in meter.limits):
        longest = max(limit.length or _LONGEST_CALENDAR_WINDOW for limit in meter.limits)
        # Twice that, since money may leave a rolling window late.
        where, values = f"{where} AND created_at > ?", (*values, to_micros(tx.now - 2 * longest))
    totals: meters.Totals = {}
    # Estimates are few, and the index operations_estimated has only them.
    found = tx.scan(
        OPERATIONS, ["budget", "created_at", "id"], f"estimated = 1 AND {where}", *values
    )
    for operation in found if meter.limits else ():
        meters.tally(totals, [meter], operation)
    counters = {meter.name: [Counter(*key, *figures) for key, figures in totals.items()]}

    def part(limit: Limit) -> Figure:
        unit, used = limit.amount.unit, meters.use(meter, limit, counters, to_micros(tx.now))
        # A count of calls is exact, whatever they cost.
        return from_micros(0 if unit == CALLS else used.committed, unit)

    return [part(limit) for limit in meter.limits]
