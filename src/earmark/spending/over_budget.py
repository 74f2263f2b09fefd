"""Wording a refusal for want of money, with only the figures and holds that the caller may read."""

from __future__ import annotations

from earmark.spending import checks, counters, meters
from earmark.spending.access import existing
from earmark.spending.meters import Exceeded
from earmark.spending.records import Hold
from earmark.spending.tables import OPERATIONS
from earmark.store.paging import subtree
from earmark.store.tx import Tx
from earmark.values.clock import stamp, to_micros
from earmark.values.errors import OverBudget
from earmark.values.limit import Window
from earmark.values.names import is_under

HOLDS_SHOWN = 5
HOLDS_READ = 128
_STALLED = (
    f"{OPERATIONS.select} WHERE unit = ? AND held > 0 "
    "AND (raised = 1 OR disputed = 1 OR dispatched_at IS NULL) ORDER BY held DESC LIMIT 20"
)


def over_budget(tx: Tx, exceeded: Exceeded) -> OverBudget:
    meter, limit, operation = exceeded
    if limit.window is Window.CALL or checks.share(operation, limit.amount.unit) is None:
        return meters.over_call_limit(exceeded)
    path, budgets = meter.budget.path, existing(tx, operation.budget)
    top = next(
        budget.path
        for depth, budget in enumerate(budgets)
        if is_under(budget.path, path) and checks.may_read(budgets[: depth + 1], tx.actor)
    )
    loaded = counters.load(tx, [meter])
    figures = meters.balance(meter, limit, loaded, tx.now) if top == path else None
    per = f" for this {' and '.join(meter.rule.per)}" if meter.rule and meter.rule.per else ""
    verb = "allows" if meter.rule else "can bear"
    words = f"{operation.amount} is more than {meters.owner(meter)} {verb}{per}."
    held = meters.use(meter, limit, loaded, to_micros(tx.now)).held
    holds = largest_holds(tx, top, exceeded) if held else ()
    if figures:
        words += (
            f" Of its {limit}, {figures.available} is available: {figures.held} is held and "
            f"{figures.committed} is committed."
        )
    ways = []
    if holds:
        listed = "; ".join(f"{h.operation_id} ({h.state}, {h.amount})" for h in holds)
        words += f" The largest holds: {listed}."
        ways.append("settle those")
    if not (meter.rule and figures and figures.available.micros <= 0):
        ways.append("ask for less")
    needed = (checks.share(operation, limit.amount.unit) or (0,))[0]
    # Holds count in the next window too.
    if figures and figures.held.micros + needed <= limit.amount.micros:
        lacking = needed - figures.available.micros
        if room_at := meters.frees_at(meter, limit, loaded, tx.now, lacking):
            ways.append(f"wait until {stamp(room_at)}")
    advice = ", ".join([*ways, "or " * bool(ways) + "have an admin raise the limit."])
    return OverBudget(
        f"{words} {advice[0].upper()}{advice[1:]}",
        budget=path,
        requested=operation.amount,
        balance=figures,
        holds=holds,
        **({"rule": meter.rule.name} if meter.rule else {}),
    )


def largest_holds(tx: Tx, path: str, exceeded: Exceeded) -> tuple[Hold, ...]:
    """Those in the same meter, so that a rule for each customer shows no other customer's.

    The root's lock is held, so only some of a long list are read, along with the largest of those
    that are not running.
    """
    meter, unit = exceeded.meter, exceeded.limit.amount.unit
    where, values = subtree(path)
    with tx.unplanned():
        some = f"settled_at IS NULL AND {where} ORDER BY budget LIMIT {HOLDS_READ}"
        found = tx.find(OPERATIONS, some, *values)
        if len(found) == HOLDS_READ:
            stalled = map(OPERATIONS.decode, tx.rows(_STALLED, exceeded.operation.amount.unit))
            found += [o for o in stalled if is_under(o.budget, path) and o not in found]
    found = [o for o in found if meter in meters.of_budget(meter.budget, o)]
    sized = [(figures[0], o) for o in found if (figures := checks.share(o, unit)) and figures[0]]
    sized.sort(key=lambda pair: (-pair[0], -pair[1].held.micros, pair[1].created_at))
    return tuple(
        Hold(o.id, o.budget, o.action, o.state, o.held, o.created_at)
        for _, o in sized[:HOLDS_SHOWN]
    )
