"""Reading the meters' counters, and keeping them in step with every change to an operation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from earmark.spending import bookings, checks, meters, news, terms
from earmark.spending.access import existing
from earmark.spending.meters import Counters, Meter, Totals
from earmark.spending.records import Balance, Budget, Counter, Operation
from earmark.spending.tables import COUNTERS, CURRENT_COUNTERS, OPERATIONS
from earmark.store.tx import Tx, Wanted
from earmark.values.clock import to_micros
from earmark.values.errors import InvalidInput
from earmark.values.limit import Limit, Window
from earmark.values.names import MAX_INTEGER
from earmark.values.records import replace

_Growth = dict[tuple[str, str], int]
"""How much more is used, by meter and unit."""


def rows(some: Iterable[Meter]) -> Iterator[Wanted]:
    return (Wanted(CURRENT_COUNTERS, (meter.name,)) for meter in some)


def load(tx: Tx, some: Sequence[Meter], at: datetime | None = None) -> Counters:
    """The counters of the windows that are open now, or were open `at` an earlier time."""
    if at is None:
        tx.load(rows(some))
        return {meter.name: tx.select(CURRENT_COUNTERS, meter.name) for meter in some}
    with tx.unplanned():
        return {m.name: tx.select(CURRENT_COUNTERS, m.name, after=to_micros(at)) for m in some}


def save(tx: Tx, budgets: checks.Budgets, before: Operation | None, after: Operation) -> Operation:
    """The only way that an operation's state or money is written."""
    counting = meters.counting(budgets, after)
    totals: Totals = {}
    meters.tally(totals, counting, after)
    if before is not None:
        meters.tally(totals, counting, before, -1)
    # Claiming and settling seldom add to what is used, and then no counter has to be read.
    more = {
        (name, unit): held + committed
        for (name, ends, unit, _), (held, committed, _) in totals.items()
        if ends == MAX_INTEGER and held + committed > 0
    }
    if not more:
        add(tx, totals)
    else:
        counters = load(tx, counting)
        _check_room(counters, counting, more)
        add(tx, totals)
        _announce(tx, budgets, counters, more)
    if after.erased and after.result is not None:
        # Late evidence must not bring back what no label now leads to.
        after = replace(after, result=None, result_gone=True)
    tx.put(OPERATIONS, after)
    if before is None:
        terms.add(tx, terms.of_operation(after))
    elif before.settled_at is not None:
        bookings.note(tx, before, after)
    if after.job_id is not None:
        tx.ports.jobs.operation_moved(tx, before, after)
    return after


def add(tx: Tx, totals: Totals) -> None:
    for key, figures in totals.items():
        if any(figures):
            tx.add(COUNTERS, Counter(*key, *figures))


def _check_room(counters: Counters, counting: list[Meter], more: _Growth) -> None:
    for meter in counting:
        totals = {
            c.unit: c.held + c.committed + c.released
            for c in counters[meter.name]
            if c.ends == MAX_INTEGER
        }
        for limit in meter.limits:
            unit = limit.amount.unit
            _check_fits(
                meter.budget.path, unit, totals.get(unit, 0) + more.get((meter.name, unit), 0)
            )


def _announce(tx: Tx, budgets: checks.Budgets, before: Counters, more: _Growth) -> None:
    """Tell of each budget whose use has passed a whole percent. Most calls pass none."""
    now = to_micros(tx.now)
    for budget in budgets:
        for limit in budget.limits if budget.declared else ():
            meter, capacity = meters.meter_of(budget), limit.amount.micros
            added = more.get((meter.name, limit.amount.unit))
            if not added or not capacity or limit.window is Window.CALL:
                continue
            used = sum(meters.use(meter, limit, before, now)[:2])
            if 100 * (used + added) // capacity > 100 * used // capacity:
                filled = meters.balance(meter, limit, load(tx, [meter]), tx.now)
                percent = 100 * (filled.held.micros + filled.committed.micros) // capacity
                tx.ports.post(tx, news.budget_filled(filled, percent))


def _check_fits(path: str, unit: str, total: int) -> None:
    if total > MAX_INTEGER:
        raise InvalidInput(
            f"That would overflow a counter of {path}, which holds about 9 x 10^12 "
            f"{unit}. Use a larger unit."
        )


def add_counted(tx: Tx, path: str, totals: Totals) -> None:
    """Add a part of a budget's history to meters that are being filled."""
    lifetimes = [key for key in totals if key[1] == MAX_INTEGER]
    tx.load(Wanted(COUNTERS, key) for key in lifetimes)
    for key in lifetimes:
        was = tx.get(COUNTERS, *key) or Counter(*key)
        _check_fits(path, key[2], was.held + was.committed + was.released + sum(totals[key]))
    add(tx, totals)


def balance(tx: Tx, budget: Budget, limit: Limit) -> Balance:
    meter = meters.meter_of(budget)
    return meters.balance(meter, limit, load(tx, [meter]), tx.now)


def balances_on(tx: Tx, path: str) -> list[Balance]:
    """Every limit on a path that the caller may read, from the root down."""
    budgets = existing(tx, path)
    return [
        balance(tx, budget, limit)
        for depth, budget in enumerate(budgets)
        if checks.may_read(budgets[: depth + 1], tx.actor)
        for limit in budget.limits
    ]
