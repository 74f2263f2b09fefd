"""What waits for a person, with what they need to decide."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from itertools import islice

from earmark.spending import approvals, checks, counters, votes, waiting
from earmark.spending.access import budgets_on, check_reader, load_quote
from earmark.spending.records import Approval, Balance, Operation, Quote, Reason
from earmark.store.command import query
from earmark.store.paging import PageSize
from earmark.store.tx import Tx
from earmark.values.amount import CALLS, ONE, Figure, from_micros
from earmark.values.names import Id


class InboxKind(StrEnum):
    APPROVAL = "approval"
    UNKNOWN = "unknown"
    DISPUTE = "dispute"
    CONTRADICTION = "contradiction"


@dataclass(frozen=True)
class InboxItem:
    """One question. `id` is the quote's for an approval, and the operation's otherwise.

    `balances` has each limit on the path that the caller may read and that this money counts in.
    For an approval, `left` says what each would have available afterwards, and `reasons` says why
    it needs people.
    """

    kind: InboxKind
    id: str
    since: datetime
    quote: Quote
    balances: tuple[Balance, ...]
    left: tuple[Figure, ...] = ()
    approval: Approval | None = None
    votes_missing: int = 0
    operation: Operation | None = None
    reasons: tuple[Reason, ...] = ()


def _touched(tx: Tx, quote: Quote) -> list[tuple[Balance, int]]:
    touched = []
    for balance in counters.balances_on(tx, quote.budget):
        unit = balance.capacity.unit
        cost = checks.worth(quote.amount.micros, quote.amount.unit, quote.rates, unit)
        if unit == CALLS or cost is not None:
            touched.append((balance, ONE if cost is None else cost))
    return touched


def _approval_item(tx: Tx, quote: Quote, approval: Approval | None) -> InboxItem:
    touched = _touched(tx, quote)
    budgets, voters = budgets_on(tx, quote.budget), approval.votes if approval else ()
    asked = quote
    if approval is None or votes.is_open(approval):
        standing, _ = approvals.outlook(tx, budgets, quote, voters)
        asked, voters = standing.quote, standing.voters
    return InboxItem(
        InboxKind.APPROVAL,
        quote.id,
        quote.created_at,
        asked,
        tuple(balance for balance, _ in touched),
        tuple(from_micros(b.available.micros - cost, b.capacity.unit) for b, cost in touched),
        approval,
        votes.missing(budgets, asked, voters),
        reasons=votes.reasons(budgets, asked, voters, tx.actor),
    )


def operation_item(tx: Tx, operation: Operation) -> InboxItem:
    kind = InboxKind.DISPUTE if operation.disputed else InboxKind.UNKNOWN
    quote = load_quote(tx, operation.quote_id)
    return InboxItem(
        InboxKind.CONTRADICTION if operation.contradicted else kind,
        operation.id,
        operation.dispatched_at or operation.created_at,
        quote,
        tuple(balance for balance, _ in _touched(tx, quote)),
        operation=operation,
    )


@query
def review(tx: Tx, quote_id: Id) -> InboxItem:
    """A quote as an approver should see it, with its latest approval in whatever state.

    `quote_id` is the quote's id, as in an inbox item or an `ApprovalRequired`.
    """
    quote = load_quote(tx, quote_id)
    item = _approval_item(tx, quote, approvals.latest(tx, quote.id))
    if not votes.is_named(budgets := budgets_on(tx, quote.budget), item.quote, tx.actor):
        check_reader(tx, budgets)
    return item


@query
def inbox(tx: Tx, *, limit: PageSize = 100) -> list[InboxItem]:
    """What the caller can answer, oldest first: at most `limit` approvals and as many operations."""
    items = [
        _approval_item(tx, load_quote(tx, approval.quote_id), approval)
        for approval in islice(waiting.requests(tx), limit)
    ]
    items += [operation_item(tx, one) for one in islice(waiting.operations(tx), limit)]
    return sorted(items, key=lambda item: item.since)
