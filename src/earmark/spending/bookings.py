"""When each operation's money was paid and returned, which is what reports add up.

Most operations succeed once and never change. Their own row says what they paid and when, so they
have no bookings. Once one changes, its bookings tell its whole story, from that first payment on.
A booking is never altered, so a period that has ended keeps its totals.
"""

from __future__ import annotations

from earmark.spending.records import Operation
from earmark.spending.transitions import RELEASED, SUCCEEDED
from earmark.store.tx import Tx
from earmark.values.clock import to_micros

PAYMENT = "payment"
UNCHANGED = "(SELECT 1 FROM bookings WHERE operation_id = operations.id AND seq = 0) IS NULL"
"""SQL for an operation that has no bookings."""

_FIRST = f"INSERT INTO bookings VALUES (?, 0, ?, '{PAYMENT}', ?) ON CONFLICT DO NOTHING"
_NEXT = (
    "INSERT INTO bookings VALUES "
    "(?, (SELECT count(*) FROM bookings WHERE operation_id = ?), ?, ?, ?)"
)


def standing(operation: Operation) -> int:
    """The millionths that it has paid and that have not come back."""
    paid = operation.committed.micros - operation.credited.micros
    return paid if operation.state is SUCCEEDED else 0


def note(tx: Tx, before: Operation, after: Operation) -> None:
    """Date a change to an operation that had already been settled."""
    change = standing(after) - standing(before)
    if before.state is SUCCEEDED and before.settled_at is not None:
        if not change and (after.state, after.settled_at) == (SUCCEEDED, before.settled_at):
            return
        tx.defer((_FIRST, (before.id, to_micros(before.settled_at), before.committed.micros)))
    elif after.state is not SUCCEEDED:
        return
    tx.defer((_NEXT, (after.id, after.id, to_micros(tx.now), _kind(before, after), change)))


def _kind(before: Operation, after: Operation) -> str:
    if before.state is not SUCCEEDED:
        return PAYMENT
    if after.state is RELEASED and after.reversed:
        return "reversal"
    return "credit" if after.credited.micros > before.credited.micros else "correction"
