"""Date the credits and the raised amounts of format 1's operations."""

from __future__ import annotations

import json
from collections.abc import Iterator
from decimal import Decimal

from earmark.store.driver import Connection

_RAISES = "'operation.contradicted', 'operation.noted'"
_CHANGED = (
    "SELECT operation_id FROM credits WHERE amount > 0 UNION "
    f"SELECT subject FROM journal WHERE kind IN ({_RAISES}) AND facts LIKE ?"
)
_OPERATION = (
    "SELECT settled_at, committed, unit FROM operations WHERE id = ? AND state = 'succeeded'"
)
_ENTRIES = (
    "SELECT at, kind, facts FROM journal "
    f"WHERE subject = ? AND kind IN ('operation.succeeded', {_RAISES}) ORDER BY seq"
)
_CREDITS = "SELECT created_at, 'credit', -amount FROM credits WHERE operation_id = ? AND amount > 0"
_INSERT = "INSERT INTO bookings VALUES (?, ?, ?, ?, ?)"


def fill(connection: Connection) -> None:
    for (id,) in connection.exchange([(_CHANGED, ('%"amount"%',))]):
        for settled_at, committed, unit in connection.exchange([(_OPERATION, (id,))]):
            raises = list(_raises(connection, id, committed, unit))
            first = settled_at, "payment", committed - sum(change for _, _, change in raises)
            if later := sorted([*raises, *connection.exchange([(_CREDITS, (id,))])]):
                rows = [(id, seq, *row) for seq, row in enumerate([first, *later])]
                connection.exchange([(_INSERT, row) for row in rows])


def _raises(
    connection: Connection, id: str, committed: int, unit: str
) -> Iterator[tuple[int, str, int]]:
    """Evidence after a success can only raise what is committed, to an amount that it reported."""
    paid = None
    for at, kind, facts in connection.exchange([(_ENTRIES, (id,))]):
        try:
            number, reported_unit = json.loads(facts)["amount"].split()
            reported = int(Decimal(number).scaleb(6))
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
            continue  # It reported no amount, or it is damaged, which is for `verify` to say.
        if kind == "operation.succeeded":
            paid = reported
        elif paid is not None and reported_unit == unit and paid < reported <= committed:
            yield at, "correction", reported - paid
            paid = reported
