"""Keeping track of an action's `settled` function, until it has run for each outcome.

The commit that changes an outcome sets the operation's `callback_at`. Only a run that saw the present
outcome clears it.
"""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

from earmark.spending import decide
from earmark.spending.access import load_quote, lock_operation, plan_for
from earmark.spending.due import FIRST_WAIT, Budgets, Count, DueLookup, Ids, among, due_page
from earmark.spending.records import Lookup, OperationState
from earmark.spending.settlement import check_may_look_up
from earmark.spending.settling import CALLERS_TURN
from earmark.spending.tables import OPERATIONS
from earmark.spending.visibility import reconcilable
from earmark.store.command import command, query
from earmark.store.paging import Condition, joined
from earmark.store.tx import Tx, Wanted, root_lock
from earmark.values.amount import Amount, AmountLike
from earmark.values.clock import Instant, back_off, to_micros
from earmark.values.names import Id, Path
from earmark.values.records import replace

Early = Annotated[bool, Field(description="Do not wait for the caller that settled it.")]


def _due(tx: Tx, action: str, early: bool) -> Condition:
    now = to_micros(tx.now)
    due = "action = ? AND callback_at <= ? AND (callback_at <= ? OR callback_tries = 0)"
    latest = to_micros(tx.now + CALLERS_TURN) if early else now
    return joined([(due, (action, latest, now)), reconcilable(tx)])


@query
def due_callbacks(
    tx: Tx,
    action: Id,
    *,
    budgets: Budgets | None = None,
    after: tuple[Instant, Id] | None = None,
    limit: Count = 10,
    early: Early = False,
) -> list[DueLookup]:
    """An action's operations whose `settled` is due, oldest first, for a worker to pick its own."""
    return due_page(tx, _due(tx, action, early), "callback_at", budgets, after, limit)


@command(try_without_lock=True)
def take_callbacks(
    tx: Tx, action: Id, *, ids: Ids | None = None, limit: Count = 10, early: Early = False
) -> list[Lookup]:
    """Take an action's operations whose `settled` is due. Each is put off until its next turn."""
    where, values = joined([_due(tx, action, early), *among(ids)])
    found = tx.find(OPERATIONS, f"{where} ORDER BY callback_at LIMIT {limit}", *values)
    if found:
        tx.lock(*{root_lock(operation.budget) for operation in found})
    for operation in found:
        tries = (operation.callback_tries or 0) + 1
        next_turn = tx.now + back_off(tries, FIRST_WAIT)
        tx.put(OPERATIONS, replace(operation, callback_tries=tries, callback_at=next_turn))
    calls = [decide.call_for(one, load_quote(tx, one.quote_id)) for one in found]
    return [Lookup(one, call, tx.now, False) for one, call in zip(found, calls, strict=True)]


@command(
    plan=lambda a, _: plan_for(a["task"], None, [Wanted(OPERATIONS, (a["id"],))]), planned=True
)
def end_callback(tx: Tx, task: Path, id: Id, state: OperationState, committed: AmountLike) -> bool:
    """Say that `settled` has run and saw this outcome. The answer is whether that still stands."""
    operation, budgets = lock_operation(tx, id)
    check_may_look_up(tx, budgets, operation)
    stands = (operation.state, operation.committed) == (state, Amount.parse(committed))
    if operation.callback_tries is None:
        return stands
    # A run that saw an older outcome may have overwritten the work of one that saw this one.
    due_at = None if stands else operation.callback_at or tx.now
    if due_at != operation.callback_at:
        tx.put(OPERATIONS, replace(operation, callback_at=due_at))
    return stands
