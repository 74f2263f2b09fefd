"""The ledger's side of `earmark match`: operations by their names at a provider, and by period."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from pydantic import Field

from earmark.audit.export import Cursor
from earmark.audit.reading import PAGE, columns, rows_after
from earmark.spending.access import budgets_on, check_reader
from earmark.spending.records import Operation, OperationState
from earmark.spending.references import Reference, is_idempotency_key, stored_form
from earmark.spending.tables import OPERATIONS
from earmark.spending.visibility import visible
from earmark.store.command import query
from earmark.store.paging import equal, joined, marks, subtree, unindexed
from earmark.store.tx import Tx
from earmark.values.amount import Figure
from earmark.values.clock import Instant, to_micros
from earmark.values.names import Id, Path, root_of

MAX_NAMES = 512
_SELECT = columns(OPERATIONS, result="NULL")


@dataclass(frozen=True, slots=True)
class Payment:
    """As much of an operation as a statement can be compared with.

    `amount` is what it paid, holds, or had paid before a reversal. `failed_at` is when a payment that
    its receiver had accepted was found to have failed.
    """

    id: str
    budget: str
    action: str
    state: OperationState
    amount: Figure
    credited: Figure
    reference: str | None
    idempotency_key: str
    at: datetime
    settled_at: datetime | None
    failed_at: datetime | None


@dataclass(frozen=True)
class Payments:
    """Pass `next` as `after`, until it is None."""

    items: list[Payment]
    next: tuple[int, str] | None


def _payment(o: Operation) -> Payment:
    amount = o.committed if o.state is OperationState.SUCCEEDED else max(o.held, o.amount)
    was_accepted = o.failed or (o.pending_until is not None and not o.by_person)
    return Payment(
        o.id,
        o.budget,
        o.action,
        o.state,
        (o.reversed and o.was_committed) or amount,
        o.credited,
        o.reference,
        o.idempotency_key,
        o.dispatched_at or o.created_at,
        o.settled_at,
        o.settled_at if was_accepted and o.state is OperationState.RELEASED else None,
    )


@query
def payments_named(
    tx: Tx, budget: Path, names: Annotated[list[Reference], Field(max_length=MAX_NAMES)]
) -> list[Payment]:
    """What the caller may read that has one of these idempotency keys, or references in that root."""
    check_reader(tx, budgets_on(tx, budget))
    column = unindexed("budget")
    references = [stored_form(name) for name in names]
    keys = [bytes.fromhex(name) for name in names if is_idempotency_key(name)]
    found = []
    for field, values, within in (
        ("reference", references, [subtree(root_of(budget), column)]),
        ("idempotency_key", keys, []),
    ):
        if values:
            named = f"{field} IN ({marks(values)})", values
            where, given = joined([named, *within, visible(tx, None, column)])
            found += tx.rows(f"SELECT {_SELECT} FROM operations WHERE {where}", *given)
    return [_payment(OPERATIONS.decode(row)) for row in found]


@query
def payments_between(
    tx: Tx,
    budget: Path,
    since: Instant,
    until: Instant,
    *,
    action: Id | None = None,
    after: Cursor | None = None,
) -> Payments:
    """A page of the operations that were dispatched in a period, and have paid or may have."""
    rows = rows_after(
        tx,
        "operations",
        ["created_at", "id"],
        _SELECT,
        after,
        visible(tx, budget, unindexed("budget")),
        ("created_at < ? AND state <> 'released'", (to_micros(until),)),
        ("dispatched_at >= ? AND dispatched_at < ?", (to_micros(since), to_micros(until))),
        *equal(action=action),
    )
    items = [_payment(OPERATIONS.decode(row[2:])) for row in rows]
    return Payments(items, rows[-1][:2] if len(rows) == PAGE else None)
