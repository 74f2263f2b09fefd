"""Letting go of reservations whose quotes have expired."""

from __future__ import annotations

from collections.abc import Callable

from earmark.spending import decide
from earmark.spending.access import budgets_on, load_quote, note_lapse
from earmark.spending.apply import apply
from earmark.spending.meters import Exceeded
from earmark.spending.tables import OPERATIONS
from earmark.spending.verdict import Verdict
from earmark.store.paging import Condition, subtree, unindexed
from earmark.store.tx import Tx, root_lock
from earmark.values.clock import to_micros
from earmark.values.errors import Code
from earmark.values.names import MAX_INTEGER, root_of


def decide_with_room(tx: Tx, load_and_decide: Callable[[], Verdict]) -> Verdict:
    """Decide whether to hold money. If there is no room, free what has expired and decide again."""
    verdict = load_and_decide()
    if isinstance(verdict.refusal, Exceeded):
        root = root_of(verdict.refusal.operation.budget)
        with tx.unplanned():
            if expire(tx, subtree(root, unindexed("budget"))):
                verdict = load_and_decide()
    return verdict


def expire(tx: Tx, among: Condition, limit: int = MAX_INTEGER) -> int:
    where, values = among
    overdue = f"state = 'reserved' AND due_at <= ? AND ({where}) LIMIT {limit}"
    found = tx.find(OPERATIONS, overdue, to_micros(tx.now), *values)
    if found:
        tx.lock(*{root_lock(operation.budget) for operation in found})
    for operation in found:
        note_lapse(tx, load_quote(tx, operation.quote_id))
        budgets, why = (
            budgets_on(tx, operation.budget),
            "its quote expired before it was dispatched",
        )
        apply(tx, decide.release(budgets, operation, tx.now, why, Code.EXPIRED))
    return len(found)
