"""Changing what a budget counts, without stopping it from spending while its history is counted.

New meters are filled in short steps, beside those in force. A cursor says how far they have got, and
a live change reaches them only if the cursor has passed its operation. The change of policy is made
when they are full, in one transaction.
"""

from __future__ import annotations

from collections.abc import Iterable
from datetime import timedelta

from earmark.spending import counters, meters
from earmark.spending.access import lock_path
from earmark.spending.records import Budget, Recount, Rule
from earmark.spending.tables import BUDGETS, COUNTERS, OPERATIONS
from earmark.store.command import NeedsFirst, Request, command
from earmark.store.paging import subtree
from earmark.store.tx import Tx
from earmark.values.digest import digest
from earmark.values.errors import Conflict
from earmark.values.limit import Limit, Window, span_of
from earmark.values.records import replace

STEP = 1000
"""Operations that are counted under one lock."""
_REMOVED_AT_ONCE = 10_000
_ABANDONED_AFTER = timedelta(seconds=30)
_WITHOUT_RESULTS = OPERATIONS.select.replace('"result"', "NULL").replace('"key"', "NULL")


def put_budget(tx: Tx, before: Budget | None, after: Budget) -> Budget:
    """Store a budget, with its history counted in every meter that it did not have before."""
    after = _with_meter_names(before, after)
    if before is None or tx.is_dry_run:
        return tx.put(BUDGETS, after)
    stored = before
    if new := _only(after, _names(after) - _names(before)):
        if not _is_counted(before, new) and (tx.effort >= 2 * STEP or not count_step(tx, new)):
            raise NeedsFirst(Request(count_step, {"wanted": new}))
        stored = _stored(tx, after.path)
    # A count that this change did not need may be for another change that is still to come.
    recount = None if new or _is_abandoned(tx, stored.recount) else stored.recount
    spare = _names(stored.recount.budget) if stored.recount and not recount else set()
    dropped = _remove(tx, {*(stored.dropped or ()), *((_names(before) | spare) - _names(after))})
    return tx.put(BUDGETS, replace(after, recount=recount, dropped=dropped))


@command()
def count_step(tx: Tx, wanted: Budget) -> bool:
    """Count some more history in the meters of `wanted`. True once it is all counted."""
    lock_path(tx, wanted.path)
    budget = _stored(tx, wanted.path)
    new = _only(wanted, _names(wanted) - _names(budget))
    if new is None or _is_counted(budget, new):
        return True
    recount, dropped = budget.recount, set(budget.dropped or ())
    if recount is None or not _names(new) <= _names(recount.budget):
        if recount and not recount.done and not _is_abandoned(tx, recount):
            # Not Unavailable, which would fail every other command that shares this commit.
            raise Conflict(
                f"{budget.path} is counting its history for another change. Try again when that ends."
            )
        dropped |= _names(recount.budget) if recount else set()
        recount = Recount(new, tx.now)
    # A meter may get the name of one that was dropped, so those go first.
    if (left := _remove(tx, dropped)) is None:
        recount = _count_more(tx, recount)
    tx.put(BUDGETS, replace(budget, recount=replace(recount, at=tx.now), dropped=left))
    return bool(recount.done)


def _count_more(tx: Tx, recount: Recount) -> Recount:
    path, cursor = recount.budget.path, recount.cursor
    where, values = subtree(path)
    if cursor is not None:
        where = "(budget, created_at, id) > (?, ?, ?) AND budget < ? AND (budget = ? OR budget > ?)"
        values = (*cursor, *values[1:])
    sql = f"{_WITHOUT_RESULTS} WHERE {where} ORDER BY budget, created_at, id LIMIT {STEP}"
    found = [OPERATIONS.decode(row) for row in tx.rows(sql, *values)]
    totals: meters.Totals = {}
    for operation in found:
        meters.tally(totals, meters.of_budget(recount.budget, operation), operation)
    counters.add_counted(tx, path, totals)
    tx.effort += len(found)
    return replace(
        recount, cursor=meters.position(found[-1]) if found else cursor, done=len(found) < STEP
    )


def _remove(tx: Tx, names: Iterable[str]) -> tuple[str, ...] | None:
    """Remove the counters of dropped meters, and name those that had too many to remove at once."""
    key, left = "budget, ends, unit, span", []
    for name in sorted(names):
        # A rule has counters under its name for each value. A budget's first meter is its path.
        where, values = subtree(name) if "//" in name else ("budget = ?", (name,))
        some = f"SELECT {key} FROM counters WHERE {where} LIMIT {_REMOVED_AT_ONCE}"
        removed = tx.execute(
            f"DELETE FROM counters WHERE ({key}) IN ({some}) RETURNING 1", *values, only=COUNTERS
        )
        left += [name] * (len(removed) == _REMOVED_AT_ONCE)
    return tuple(left) or None


def _stored(tx: Tx, path: str) -> Budget:
    budget = tx.get(BUDGETS, path)
    assert budget is not None
    return budget


def _is_counted(budget: Budget, new: Budget) -> bool:
    recount = budget.recount
    return recount is not None and recount.done and _names(new) <= _names(recount.budget)


def _is_abandoned(tx: Tx, recount: Recount | None) -> bool:
    return recount is not None and tx.now >= recount.at + _ABANDONED_AFTER


def _names(budget: Budget) -> set[str]:
    own = {meters.meter_of(budget).name} if _windows(budget.limits) else set()
    return own | {rule.meter for rule in budget.rules if meters.needs_total(rule)}


def _only(budget: Budget, names: set[str]) -> Budget | None:
    """A budget with no more than it takes to fill these meters."""
    limits = budget.limits if meters.meter_of(budget).name in names else ()
    rules = tuple(rule for rule in budget.rules if rule.meter in names)
    part = Budget(budget.path, limits, timezone=budget.timezone, meter=budget.meter, rules=rules)
    return part if names else None


def _windows(limits: Iterable[Limit], timezone: str = "") -> list[list[str]]:
    """What decides which counters some limits have. Their amounts do not."""
    return sorted(
        [x.amount.unit, span_of(x), "" if x.length or x.window is Window.LIFETIME else timezone]
        for x in limits
        if x.window is not Window.CALL
    )


def _with_meter_names(before: Budget | None, after: Budget) -> Budget:
    """A meter is named for what it counts, so a change that keeps its name keeps its counters."""

    def name(*what: object) -> str:
        return f"{after.path}//{digest('meter', what)[:16]}"

    def named(rule: Rule) -> Rule:
        windows = _windows(meters.limits_of(rule), after.timezone)
        counted = rule.name, rule.actions, rule.where, rule.unless, rule.per, windows
        return replace(rule, meter=name(*counted))

    windows = _windows(after.limits, after.timezone)
    same = before is None or windows == _windows(before.limits, before.timezone)
    own = after.meter if same else name(windows)
    return replace(after, meter=own, rules=tuple(map(named, after.rules)))
