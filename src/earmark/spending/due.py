"""Handing operations to reconcilers, so that many can work without asking twice."""

from __future__ import annotations

from datetime import timedelta
from typing import Annotated

from pydantic import Field

from earmark.spending import holds
from earmark.spending.records import Lookup
from earmark.spending.settlement import lookup_for
from earmark.spending.tables import OPERATIONS
from earmark.spending.transitions import RELEASED, REMEMBERS_FOR
from earmark.spending.visibility import reconcilable
from earmark.store.command import command
from earmark.store.tx import Tx, root_lock
from earmark.values.clock import back_off, to_micros
from earmark.values.names import Id
from earmark.values.records import replace

FIRST_WAIT = timedelta(seconds=5)
Count = Annotated[int, Field(ge=1, le=100)]


@command(try_without_lock=True)
def take_lookups(tx: Tx, action: Id, *, limit: Count = 10) -> list[Lookup]:
    """Take an action's operations that are due a lookup. Each is put off until its next turn."""
    where, values = reconcilable(tx)
    due = f"action = ? AND due_at <= ? AND state <> 'reserved' AND ({where}) ORDER BY due_at"
    found = tx.find(OPERATIONS, f"{due} LIMIT {limit}", action, to_micros(tx.now), *values)
    if found:
        tx.lock(*{root_lock(operation.budget) for operation in found})
    for operation in found:
        settled_at = operation.settled_at or tx.now
        given_up = operation.state is RELEASED and tx.now >= settled_at + REMEMBERS_FOR
        next_turn = None if given_up else tx.now + back_off(operation.lookups, FIRST_WAIT)
        tx.put(OPERATIONS, replace(operation, due_at=next_turn))
    return [lookup_for(tx, operation) for operation in found]


@command(try_without_lock=True)
def release_expired(tx: Tx, *, limit: Count = 100) -> int:
    """Release reservations whose quotes have expired, and say how many."""
    return holds.expire(tx, reconcilable(tx), limit)
