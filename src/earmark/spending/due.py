"""Handing operations to reconcilers, so that many can work without asking twice."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Annotated, Any

from pydantic import Field

from earmark.spending import holds
from earmark.spending.access import load_quote
from earmark.spending.records import Lookup
from earmark.spending.settlement import lookup_for
from earmark.spending.tables import OPERATIONS, QUOTES
from earmark.spending.transitions import RELEASED, REMEMBERS_FOR
from earmark.spending.visibility import reconcilable
from earmark.store.command import command, query
from earmark.store.paging import Condition, joined, subtree
from earmark.store.plan import Wanted
from earmark.store.tx import Tx, root_lock
from earmark.values.clock import Instant, back_off, to_micros
from earmark.values.names import Id, Path
from earmark.values.records import replace

FIRST_WAIT = timedelta(seconds=5)
Count = Annotated[int, Field(ge=1, le=100)]
MAX_BUDGETS = 100
"""Paths that one worker's lookups can be limited to."""
Budgets = Annotated[list[Path], Field(max_length=MAX_BUDGETS)]
Ids = Annotated[list[Id], Field(min_length=1, max_length=100)]


@dataclass(frozen=True)
class DueLookup:
    """An operation that is due a lookup. `args` is None once they are pruned."""

    id: str
    due_at: datetime
    args: dict[str, Any] | None = field(repr=False)


def _due(tx: Tx, action: str, *others: Condition) -> Condition:
    due = "action = ? AND due_at <= ? AND state <> 'reserved'", (action, to_micros(tx.now))
    return joined([due, reconcilable(tx), *others])


@query
def due_lookups(
    tx: Tx,
    action: Id,
    *,
    budgets: Budgets | None = None,
    after: tuple[Instant, Id] | None = None,
    limit: Count = 10,
) -> list[DueLookup]:
    """An action's operations that are due a lookup, oldest first, for a worker to pick its own."""
    return due_page(tx, _due(tx, action), "due_at", budgets, after, limit)


def due_page(
    tx: Tx,
    due: Condition,
    time: str,
    budgets: list[str] | None,
    after: tuple[datetime, str] | None,
    limit: int,
) -> list[DueLookup]:
    """The operations that are `due`, in the order of their column `time`."""
    conditions = [] if budgets is None else [joined([subtree(path) for path in budgets], "OR")]
    if after is not None:
        conditions.append((f"({time}, id) > (?, ?)", (to_micros(after[0]), after[1])))
    where, values = joined([due, *conditions])
    found = tx.find(OPERATIONS, f"{where} ORDER BY {time}, id LIMIT {limit}", *values)
    tx.load([Wanted(QUOTES, (one.quote_id,)) for one in found])
    return [
        DueLookup(one.id, getattr(one, time), load_quote(tx, one.quote_id).args) for one in found
    ]


def among(ids: list[str] | None) -> list[Condition]:
    return [(f"id IN ({', '.join('?' * len(ids))})", ids)] if ids else []


@command(try_without_lock=True)
def take_lookups(
    tx: Tx,
    action: Id,
    *,
    ids: Ids | None = None,
    limit: Count = 10,
) -> list[Lookup]:
    """Take an action's operations that are due a lookup, of `ids` if they are given.

    Each is put off until its next turn.
    """
    where, values = _due(tx, action, *among(ids))
    found = tx.find(OPERATIONS, f"{where} ORDER BY due_at LIMIT {limit}", *values)
    if found:
        tx.lock(*{root_lock(operation.budget) for operation in found})
    for operation in found:
        settled_at = operation.settled_at or tx.now
        expected_by = max(settled_at, operation.pending_until or settled_at)
        given_up = operation.state is RELEASED and tx.now >= expected_by + REMEMBERS_FOR
        next_turn = None if given_up else tx.now + back_off(operation.lookups, FIRST_WAIT)
        tx.put(OPERATIONS, replace(operation, due_at=next_turn))
    return [lookup_for(tx, operation) for operation in found]


@command(try_without_lock=True)
def release_expired(tx: Tx, *, limit: Count = 100) -> int:
    """Release reservations whose quotes have expired, and say how many."""
    return holds.expire(tx, reconcilable(tx), limit)
