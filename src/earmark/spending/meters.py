"""Meters: which counters an operation adds to, and whether a limit can bear it. No I/O.

A meter has a name, some limits and a few counters. For each unit there is one lifetime counter,
which alone has the held money. Settled money is also added to a counter for each window, whose `ends`
is when that money stops counting. So the counters that matter now are those that end later.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from earmark.spending import labelled
from earmark.spending.checks import Budgets, share
from earmark.spending.labelled import Labelled
from earmark.spending.records import Balance, Budget, Counter, Grant, Operation, Rule
from earmark.values.amount import CALLS, from_micros
from earmark.values.clock import from_epoch, to_micros
from earmark.values.digest import fingerprint
from earmark.values.errors import OverBudget
from earmark.values.limit import Limit, Window, span_of, window_end
from earmark.values.names import MAX_INTEGER
from earmark.values.records import replace

CounterKey = tuple[str, int, str, str]
Totals = dict[CounterKey, list[int]]
"""Held, committed and released, by counter."""
Counters = Mapping[str, Sequence[Counter]]
"""The counters that were loaded, by the name of their meter."""

STEPS = 60
"""A rolling window has this many counters, so money leaves it at most one step late."""
_LIFETIME = Window.LIFETIME.value
_PAYMENTS = (Limit(from_micros(0, CALLS)),)
_BEARING: dict[tuple[object, ...], tuple[Budget, Sequence[tuple[Rule, Meter | str]]]] = {}
_MOST_KEPT = 256
_MINUTE = 60 * 10**6
_MICROSECOND = timedelta(microseconds=1)


class Meter(NamedTuple):
    """The counters of a budget's own limits, of a rule for one value of its labels, or of a grant."""

    name: str
    budget: Budget
    limits: Sequence[Limit]
    rule: Rule | None = None
    is_grant: bool = False


class Exceeded(NamedTuple):
    """A limit that cannot bear an operation."""

    meter: Meter
    limit: Limit
    operation: Operation


class Use(NamedTuple):
    """What counts against a limit, in millionths."""

    held: int
    committed: int
    released: int


_UNUSED = Use(0, 0, 0)


def meter_of(budget: Budget) -> Meter:
    return Meter(budget.meter or budget.path, budget, budget.limits)


def limits_of(rule: Rule) -> tuple[Limit, ...]:
    """A rule with `first` counts payments, to know whether there has been one."""
    return (rule.limit,) if rule.limit else _PAYMENTS if rule.first else ()


def needs_total(rule: Rule) -> bool:
    return rule.first or (rule.limit is not None and rule.limit.window is not Window.CALL)


def rule_meter(budget: Budget, rule: Rule, call: Labelled) -> Meter:
    name = rule.meter
    if len(rule.per) == 1:
        name += "/" + labelled.value_digest(call, rule.per[0])
    elif rule.per:
        name += "/" + fingerprint(*[labelled.value_digest(call, label) for label in rule.per])
    return Meter(name, budget, limits_of(rule), rule)


def grant_name(grant: Grant) -> str:
    """It has the unit, so that settling a call need not read the grants that voted for it."""
    return f"/{grant.id}/{grant.limit.unit}"


def grant_id(name: str) -> str:
    return name.split("/")[1]


def grant_meter(root: Budget, name: str) -> Meter:
    return Meter(name, root, (Limit(from_micros(0, name.rpartition("/")[2])),), is_grant=True)


def bearing_on(budget: Budget, call: Labelled) -> Sequence[tuple[Rule, Meter | str]]:
    """A budget's rules that cover a call, each with its meter or else the label that the call lacks.

    One call asks this several times, so the latest answers are kept. A budget never changes in place.
    """
    key = id(budget), call.action, *call.labels.items()
    if not call.erased and (kept := _BEARING.get(key)) is not None:
        return kept[1]
    found: list[tuple[Rule, Meter | str]] = []
    for rule in budget.rules:
        if (lacking := labelled.lacks(rule, call)) is not None:
            found.append((rule, lacking))
        elif labelled.covers(rule, call):
            found.append((rule, rule_meter(budget, rule, call)))
    if not call.erased:
        if len(_BEARING) >= _MOST_KEPT:
            _BEARING.clear()
        _BEARING[key] = budget, found  # While the budget is held here, no other can have its id.
    return found


def of_budget(budget: Budget, call: Labelled) -> list[Meter]:
    """A budget's own meter, and those of its rules with a limit or `first` that cover this call."""
    found = [meter_of(budget)] if budget.limits else []
    if budget.rules:
        found += [m for _, m in bearing_on(budget, call) if type(m) is Meter and m.limits]
    return found


def meters_for(budgets: Budgets, call: Labelled) -> list[Meter]:
    """The meters that decide on a call, from the root down."""
    return [meter for budget in budgets for meter in of_budget(budget, call)]


def counting(budgets: Budgets, operation: Operation) -> list[Meter]:
    """Every meter that an operation is counted in."""
    found = meters_for(budgets, operation)
    if operation.grants and budgets:
        found += [grant_meter(budgets[0], name) for name in operation.grants]
    for budget in budgets:
        if (recount := budget.recount) is not None and (
            recount.done or (recount.cursor is not None and position(operation) <= recount.cursor)
        ):
            found += of_budget(recount.budget, operation)
    return found


def position(operation: Operation) -> tuple[str, int, str]:
    """Where an operation comes in a recount."""
    return operation.budget, to_micros(operation.created_at), operation.id


def _ends(limit: Limit, timezone: str, at: int) -> int:
    """When money that was dispatched `at` stops counting against a limit."""
    if limit.length is not None:
        step = limit.length // _MICROSECOND // STEPS
        return (at // step + 1 + STEPS) * step
    return _calendar_end(limit.window, timezone, at // _MINUTE)


@lru_cache(256)
def _calendar_end(window: Window, timezone: str, minute: int) -> int:
    """Every calendar window ends on a whole minute, so one answer serves for all of that minute."""
    ends = window_end(window, timezone, from_epoch(minute * _MINUTE))
    return to_micros(ends) if ends else MAX_INTEGER


def tally(totals: Totals, meters: Iterable[Meter], operation: Operation, sign: int = 1) -> None:
    """Add what an operation counts for in each of these meters."""
    shares: dict[str, tuple[int, int, int] | None] = {}
    at = (
        to_micros(operation.dispatched_at or operation.created_at) if operation.settled_at else None
    )
    for meter in meters:
        counted = set()
        for limit in meter.limits:
            unit = limit.amount.unit
            if unit not in shares:
                shares[unit] = share(operation, unit)
            if (figures := shares[unit]) is None or limit.window is Window.CALL:
                continue
            if meter.is_grant:  # Credits do not refill one.
                whole = replace(operation, credited=from_micros(0, operation.amount.unit))
                figures = share(whole, unit) or figures
            held, committed, released = figures
            if unit not in counted:
                counted.add(unit)
                total = totals.setdefault((meter.name, MAX_INTEGER, unit, _LIFETIME), [0, 0, 0])
                total[0] += sign * held
                total[1] += sign * committed
                total[2] += sign * released
            if at is not None and limit.window is not Window.LIFETIME:
                key = meter.name, _ends(limit, meter.budget.timezone, at), unit, span_of(limit)
                total = totals.setdefault(key, [0, 0, 0])
                total[1] += sign * committed
                total[2] += sign * released


def _in_window(meter: Meter, limit: Limit, counters: Counters, at: int) -> list[Counter]:
    unit, span, own = limit.amount.unit, span_of(limit), counters.get(meter.name, ())
    if limit.length is not None:
        return [c for c in own if c.ends > at and c.span == span and c.unit == unit]
    ends = _ends(limit, meter.budget.timezone, at)
    return [c for c in own if c.ends == ends and c.span == span and c.unit == unit]


def use(meter: Meter, limit: Limit, counters: Counters, at: int) -> Use:
    if not (own := counters.get(meter.name)) or limit.window is Window.CALL:
        return _UNUSED
    held = committed = released = 0
    for counter in own:
        if counter.ends == MAX_INTEGER and counter.unit == limit.amount.unit:
            if limit.window is Window.LIFETIME:
                return Use(counter.held, counter.committed, counter.released)
            held = counter.held
    for counter in _in_window(meter, limit, counters, at):
        committed += counter.committed
        released += counter.released
    return Use(held, committed, released)


def reached(
    meter: Meter, limit: Limit, counters: Counters, before: Operation | None, after: Operation
) -> int | None:
    """What would count against a limit with this hold, or None if the limit cannot count it."""
    if (figures := share(after, limit.amount.unit)) is None:
        return None
    earlier = None if limit.window is Window.CALL else before and share(before, limit.amount.unit)
    used = use(meter, limit, counters, to_micros(after.dispatched_at or after.created_at))
    return used.held + used.committed + figures[0] - (earlier[0] if earlier else 0)


def first_exceeded(
    meters: Iterable[Meter], counters: Counters, before: Operation | None, after: Operation
) -> Exceeded | None:
    """The first limit that cannot bear a new hold, or one that has grown since `before`."""
    for meter in meters:
        for limit in meter.limits:
            if (reached(meter, limit, counters, before, after) or 0) > limit.amount.micros:
                return Exceeded(meter, limit, after)
    return None


def owner(meter: Meter) -> str:
    path = meter.budget.path
    return f"the rule {meter.rule.name} of {path}" if meter.rule else path


def over_call_limit(exceeded: Exceeded) -> OverBudget:
    """The refusal by a limit that tests a call alone, or that cannot count it. No total is needed."""
    meter, limit, operation = exceeded
    unit = limit.amount.unit
    if share(operation, unit) is None:
        words = (
            f"{operation.amount} cannot be counted by {owner(meter)}, which is in {unit}. Ask in "
            f"{unit}, or have an admin call set_rate."
        )
    else:
        words = (
            f"{operation.amount} is more than {owner(meter)} allows in one call, which is "
            f"{limit.amount}. Ask for less, or have an admin raise the limit."
        )
    whole, none = limit.amount, from_micros(0, unit)
    return OverBudget(
        words,
        budget=meter.budget.path,
        requested=operation.amount,
        balance=Balance(meter.budget.path, limit, whole, none, none, none, whole, None),
        rule=meter.rule and meter.rule.name,
    )


def balance(meter: Meter, limit: Limit, counters: Counters, now: datetime) -> Balance:
    used = use(meter, limit, counters, to_micros(now))
    figures = *used, limit.amount.micros - used.held - used.committed
    held, committed, released, left = (from_micros(f, limit.amount.unit) for f in figures)
    resets_at = frees_at(meter, limit, counters, now, 1)
    return Balance(
        meter.budget.path, limit, limit.amount, held, committed, released, left, resets_at
    )


def frees_at(
    meter: Meter, limit: Limit, counters: Counters, now: datetime, micros: int
) -> datetime | None:
    """When a calendar window ends, or when this much will have left a rolling one."""
    if limit.window is not Window.ROLLING:
        return window_end(limit.window, meter.budget.timezone, now)
    for counter in sorted(_in_window(meter, limit, counters, to_micros(now)), key=lambda c: c.ends):
        if (micros := micros - counter.committed) <= 0:
            return from_epoch(counter.ends)
    return None
