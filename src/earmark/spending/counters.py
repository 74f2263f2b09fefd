"""The running totals that decide, kept in step with every change to an operation."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache

from earmark.spending import checks, news
from earmark.spending.access import existing
from earmark.spending.records import Balance, Budget, Counter, Hold, Operation
from earmark.spending.tables import COUNTERS, OPERATIONS
from earmark.store.paging import subtree
from earmark.store.tx import Tx
from earmark.values.amount import from_micros
from earmark.values.clock import from_epoch, stamp, to_micros
from earmark.values.errors import InvalidInput, OverBudget
from earmark.values.limit import Limit, Window, window_end
from earmark.values.names import MAX_INTEGER

CounterKey = tuple[str, int, str, str]
Totals = dict[CounterKey, list[int]]
HOLDS_SHOWN = 5
_LIFETIME = Window.LIFETIME.value
_MINUTE = 60 * 10**6


def _key(budget: Budget, unit: str, window: Window, at: datetime) -> CounterKey:
    minute = to_micros(at) // _MINUTE
    return budget.path, _ends(window, budget.timezone, minute), unit, window.value


@lru_cache(256)
def _ends(window: Window, timezone: str, minute: int) -> int:
    """Every window ends on a whole minute, so one answer serves for all of that minute."""
    ends = window_end(window, timezone, from_epoch(minute * _MINUTE))
    return to_micros(ends) if ends else MAX_INTEGER


def _counter(tx: Tx, key: CounterKey) -> Counter:
    return tx.get(COUNTERS, *key) or Counter(*key)


def tally(totals: Totals, budgets: Iterable[Budget], operation: Operation, sign: int = 1) -> None:
    """Add what an operation counts for in each of these budgets."""
    for budget in budgets:
        for key, figures in _shares(budget, operation):
            total = totals.setdefault(key, [0, 0, 0])
            total[0] += sign * figures[0]
            total[1] += sign * figures[1]
            total[2] += sign * figures[2]


def _shares(budget: Budget, operation: Operation) -> Iterator[tuple[CounterKey, tuple[int, ...]]]:
    counted = set()
    for limit in budget.limits:
        unit = limit.amount.unit
        if (figures := checks.share(operation, unit)) is None:
            continue
        if unit not in counted:
            counted.add(unit)
            yield (budget.path, MAX_INTEGER, unit, _LIFETIME), figures
        if operation.settled_at and limit.window is not Window.LIFETIME:
            at = operation.dispatched_at or operation.created_at
            yield _key(budget, unit, limit.window, at), (0, *figures[1:])


def _apply(tx: Tx, totals: Totals) -> None:
    counters = []
    for key, (held, committed, released) in totals.items():
        if held or committed or released:
            was = _counter(tx, key)
            figures = was.held + held, was.committed + committed, was.released + released
            if sum(figures) > MAX_INTEGER:
                raise InvalidInput(
                    f"That would overflow a counter of {was.budget}, which holds about 9 x 10^12 "
                    f"{was.unit}. Use a larger unit."
                )
            counters.append(Counter(*key, *figures))
    for counter in counters:
        tx.put(COUNTERS, counter)


def save(tx: Tx, budgets: checks.Budgets, before: Operation | None, after: Operation) -> Operation:
    """The only way that an operation is written."""
    totals: Totals = {}
    tally(totals, budgets, after)
    if before is not None:
        tally(totals, budgets, before, -1)
    _apply(tx, totals)
    tx.put(OPERATIONS, after)
    _announce_use(tx, budgets, totals)
    if after.job_id is not None:
        tx.ports.jobs.operation_moved(tx, before, after)
    return after


def _announce_use(tx: Tx, budgets: checks.Budgets, totals: Totals) -> None:
    """Listeners are looked for only when use passes a whole percent, so most calls pay nothing."""
    for budget in budgets:
        for limit in budget.limits if budget.declared else ():
            capacity = limit.amount.micros
            change = totals.get((budget.path, MAX_INTEGER, limit.amount.unit, _LIFETIME))
            if capacity and change and (more := change[0] + change[1]) > 0:
                held, counter = _figures(tx, budget, limit, tx.now)
                used = held + counter.committed
                if (percent := 100 * used // capacity) > 100 * (used - more) // capacity:
                    tx.ports.post(tx, news.budget_filled(balance(tx, budget, limit), percent))


def recount(tx: Tx, budget: Budget) -> None:
    """Count a budget's history afresh, for limits or a zone that it did not have before."""
    totals: Totals = {}
    where, values = subtree(budget.path)
    for operation in tx.scan(OPERATIONS, ["budget", "created_at", "id"], where, *values):
        tally(totals, [budget], operation)
    tx.execute("DELETE FROM counters WHERE budget = ?", budget.path)
    _apply(tx, totals)


def _figures(tx: Tx, budget: Budget, limit: Limit, at: datetime) -> tuple[int, Counter]:
    unit = limit.amount.unit
    counter = _counter(tx, (budget.path, MAX_INTEGER, unit, _LIFETIME))
    if limit.window is Window.LIFETIME:
        return counter.held, counter
    return counter.held, _counter(tx, _key(budget, unit, limit.window, at))


def balance(tx: Tx, budget: Budget, limit: Limit) -> Balance:
    held, counter = _figures(tx, budget, limit, tx.now)
    available = limit.amount.micros - held - counter.committed
    figures = held, counter.committed, counter.released, available
    held_, committed, released, left = (from_micros(f, limit.amount.unit) for f in figures)
    resets_at = window_end(limit.window, budget.timezone, tx.now)
    return Balance(budget.path, limit, limit.amount, held_, committed, released, left, resets_at)


def blocker(
    tx: Tx, budgets: checks.Budgets, before: Operation | None, after: Operation
) -> tuple[int, Limit] | None:
    """The first limit on the path that cannot bear a larger hold, with its budget's depth."""
    at = after.dispatched_at or tx.now
    for depth, budget in enumerate(budgets):
        for limit in budget.limits:
            if (figures := checks.share(after, limit.amount.unit)) is None:
                continue
            earlier = before and checks.share(before, limit.amount.unit)
            held, counter = _figures(tx, budget, limit, at)
            more = figures[0] - (earlier[0] if earlier else 0)
            if held + counter.committed + more > limit.amount.micros:
                return depth, limit
    return None


def over_budget(
    tx: Tx, budgets: checks.Budgets, depth: int, limit: Limit, operation: Operation
) -> OverBudget:
    """The refusal, with only the figures and holds that the caller may read."""
    budget, requested = budgets[depth], operation.amount
    top = next(
        b
        for i, b in enumerate(budgets)
        if i >= depth and checks.may_read(budgets[: i + 1], tx.actor)
    )
    holds = largest_holds(tx, top.path, limit.amount.unit)
    figures = balance(tx, budget, limit) if top is budget else None
    words = f"{requested} is more than {budget.path} can bear."
    if figures:
        words += (
            f" Of its {limit}, {figures.available} is available: {figures.held} is held and "
            f"{figures.committed} is committed."
        )
    if holds:
        listed = "; ".join(f"{h.operation_id} ({h.state}, {h.amount})" for h in holds)
        words += f" The largest holds: {listed}. Settle those, ask for less,"
    else:
        words += " Ask for less,"
    needed = (checks.share(operation, limit.amount.unit) or (0,))[0]
    # Holds count in the next window too.
    if figures and figures.resets_at and figures.held.micros + needed <= limit.amount.micros:
        words += f" wait until {stamp(figures.resets_at)},"
    return OverBudget(
        f"{words} or have an admin raise the limit.",
        budget=budget.path,
        requested=requested,
        balance=figures,
        holds=holds,
    )


def largest_holds(tx: Tx, path: str, unit: str) -> tuple[Hold, ...]:
    where, values = subtree(path)
    order = "ORDER BY unit = ? DESC, held DESC, created_at LIMIT 50"
    found = tx.find(OPERATIONS, f"settled_at IS NULL AND {where} {order}", *values, unit)
    sized = [(figures[0], o) for o in found if (figures := checks.share(o, unit)) and figures[0]]
    sized.sort(key=lambda pair: -pair[0])
    return tuple(
        Hold(o.id, o.budget, o.action, o.state, o.held, o.created_at)
        for _, o in sized[:HOLDS_SHOWN]
    )


def balances_on(tx: Tx, path: str) -> list[Balance]:
    """Every limit on a path that the caller may read, from the root down."""
    budgets = existing(tx, path)
    return [
        balance(tx, budget, limit)
        for depth, budget in enumerate(budgets)
        if checks.may_read(budgets[: depth + 1], tx.actor)
        for limit in budget.limits
    ]
