"""A person's answers, taken only if the record still stands as it was shown."""

from __future__ import annotations

import glob
from typing import NamedTuple

from earmark.console import cards, glossary
from earmark.console.display import listed, moment, money, sentence
from earmark.console.glossary import worded
from earmark.console.viewer import zone_of
from earmark.spending import answers, approvals, checks, grants, settlement, transitions, votes
from earmark.spending.access import budgets_on, load_quote, lock_operation, lock_path
from earmark.spending.evidence import Applied, NoEffect
from earmark.spending.records import Operation, Quote
from earmark.spending.transitions import GRANTED, RESERVED, SUCCEEDED
from earmark.store.command import command
from earmark.store.tx import Tx
from earmark.values.amount import Amount, AmountLike
from earmark.values.clock import Duration
from earmark.values.errors import Conflict, Expired, InvalidInput, OutcomeUnknown
from earmark.values.labels import LabelName
from earmark.values.names import Id, Text

UNCHANGED = "Your answer changed nothing."


class Approved(NamedTuple):
    quote: Quote
    missing: int
    obstacle: cards.Obstacle | None


def _lock(tx: Tx, quote_id: str) -> cards.Request:
    quote = load_quote(tx, quote_id)
    lock_path(tx, quote.budget)
    tx.about(quote.budget, "quote", quote.id)
    budgets = budgets_on(tx, quote.budget)
    votes.check_may_answer(budgets, approvals.outlook(tx, budgets, quote, ())[0].quote, tx.actor)
    return cards.request_of(tx, quote)


def _too_late(tx: Tx, request: cards.Request) -> Exception:
    """The ledger answers a repeat quietly, but a person must hear that they came late."""
    status, approval, given = request.status, request.approval, answers.to(tx, request.quote.id)
    if status is glossary.EXPIRED:
        return worded(Expired, f"{UNCHANGED} This request has expired.")
    why = glossary.of_reason(approval.reason if approval else None, zone_of(tx))
    if status is glossary.WITHDRAWN:
        return worded(Conflict, f"{UNCHANGED} This request is no longer needed. {why}")
    refused = status in (glossary.REJECTED, glossary.TAKEN_BACK)
    people = listed(one.actor for one in given if (one.answer != "approved") == refused)
    what = {glossary.REJECTED: "rejected", glossary.TAKEN_BACK: "taken back"}.get(
        status, "approved"
    )
    by = f" by {people}" if people else ""
    return worded(Conflict, f"{UNCHANGED} This request was already {what}{by}. {why}".strip())


@command()
def approve(tx: Tx, quote_id: Id, digest: Id) -> Approved:
    request = _lock(tx, quote_id)
    granted = request.approval is not None and request.approval.state is not transitions.PENDING
    if request.status is not glossary.WAITING and (granted or request.status is glossary.EXPIRED):
        raise _too_late(tx, request)
    quote, approval = request.quote, approvals.approve(tx, quote_id, digest)
    standing, _ = approvals.outlook(tx, budgets_on(tx, quote.budget), quote, approval.votes)
    return Approved(quote, standing.missing, cards.obstacle(tx, quote))


@command()
def approve_and_grant(
    tx: Tx,
    quote_id: Id,
    digest: Id,
    limit: AmountLike,
    lasts: Duration,
    label: LabelName | None,
    note: Text | None,
) -> Approved:
    """Approve a request, and later ones of its action: all of them, or those that share a `label`."""
    request = _lock(tx, quote_id)
    quote = request.quote
    if request.approval is not None and tx.actor in request.approval.votes:
        raise worded(Conflict, f"{UNCHANGED} You have already approved this request.")
    if label is not None and label not in quote.labels:
        raise worded(InvalidInput, "Choose which payments the standing approval is for.")
    approved = approve(tx, quote_id, digest)
    # A task ends with its ticket, so the grant goes on the budget that it was opened under.
    budget = next(b.path for b in reversed(budgets_on(tx, quote.budget)) if b.declared)
    where = {label: (glob.escape(quote.labels[label]),)} if label else None
    actions = (glob.escape(quote.action),)
    grants.grant(tx, budget, limit, expires_in=lasts, actions=actions, where=where, note=note)
    return approved


@command()
def reject(tx: Tx, quote_id: Id, reason: Text) -> Quote:
    request = _lock(tx, quote_id)
    approval, quote = request.approval, request.quote
    by_people = approval is not None and bool({*approval.votes} - {quote.proposer})
    if approval and (not votes.is_open(approval) or (approval.state is GRANTED and by_people)):
        raise _too_late(tx, request)
    approvals.reject(tx, quote_id, reason=reason)
    return quote


@command()
def revoke(tx: Tx, quote_id: Id, approval_id: Id, reason: Text) -> Quote:
    request = _lock(tx, quote_id)
    if (operation := request.operation) is not None and operation.state is not RESERVED:
        how = "paid" if operation.state is SUCCEEDED else "sent to the provider"
        raise worded(Conflict, f"It is too late to take this approval back. It was already {how}.")
    if not request.can_revoke or request.approval is None or request.approval.id != approval_id:
        raise _too_late(tx, request)
    approvals.revoke(tx, approval_id, reason=reason)
    return request.quote


def standing(operation: Operation) -> str:
    """All that a person's resolution depends on. Its form carries this back."""
    o = operation
    return f"{o.state}:{o.held.micros}:{o.committed.micros}:{o.disputed:d}{o.contradicted:d}"


def expected(operation: Operation) -> Amount:
    """What it cost, unless a person says otherwise."""
    if operation.state is SUCCEEDED:
        return operation.committed
    was = operation.was_committed if operation.reversed else None
    return was or max(operation.amount, operation.held)


def is_unlikely(operation: Operation, cost: Amount) -> bool:
    """Whether it is under half or over twice both what was asked and what is now expected."""
    known = operation.amount.micros, expected(operation).micros
    return not any(micros <= 2 * cost.micros and cost.micros <= 2 * micros for micros in known)


@command()
def resolve(tx: Tx, id: Id, seen: Id, paid: bool, cost: AmountLike | None, note: Text) -> Operation:
    """Resolve or correct a payment, unless it has changed since it was shown."""
    operation, path = lock_operation(tx, id)
    checks.check_approver(path, tx.actor, "" if operation.outside else operation.actor)
    if standing(operation) != seen:
        raise worded(
            Conflict, f"{UNCHANGED} This payment changed after it was shown to you. Read it again."
        )
    amend = operation.state is SUCCEEDED and operation.by_person
    if not paid:
        if tx.now < (safe := transitions.too_late_to_arrive(operation)):
            until = sentence(moment(safe, zone_of(tx)))
            raise worded(
                OutcomeUnknown, f"{UNCHANGED} It may still reach the provider until {until}"
            )
        return settlement.resolve(tx, id, NoEffect(note), note=note, amend=amend)
    amount = Amount.parse(cost or expected(operation))
    if operation.state is SUCCEEDED and not amend and amount < operation.committed:
        reported = money(operation.committed)
        raise worded(
            Conflict, f"{UNCHANGED} The provider reports {reported}, so it cannot be less."
        )
    return settlement.resolve(tx, id, Applied(amount=amount), note=note, amend=amend)
