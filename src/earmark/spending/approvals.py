"""Votes, rejection, revocation and withdrawal."""

from __future__ import annotations

from earmark.spending import checks, news
from earmark.spending.access import budgets_on, load_quote, lock_path, note_lapse
from earmark.spending.holds import release
from earmark.spending.records import (
    Approval,
    ApprovalState,
    Budget,
    Operation,
    OperationState,
    Quote,
)
from earmark.spending.tables import APPROVALS, OPERATIONS
from earmark.store.command import command
from earmark.store.tx import Tx
from earmark.values.errors import (
    ApprovalMismatch,
    ApprovalRejected,
    ApprovalRequired,
    ApprovalUsed,
    Code,
    Conflict,
    NotFound,
)
from earmark.values.names import Id, Text, new_id
from earmark.values.records import replace

PENDING, GRANTED, USED, REJECTED, REVOKED = ApprovalState
NO_REASON = "no reason was given"


def latest(tx: Tx, quote_id: str) -> Approval | None:
    found = tx.find(APPROVALS, "quote_id = ? ORDER BY ordinal DESC LIMIT 1", quote_id)
    return found[0] if found else None


def blank(quote: Quote, id: str | None = None, ordinal: int = 0) -> Approval:
    id = id or new_id("ap")
    return Approval(id, quote.id, quote.budget, PENDING, (), quote.expires_at, ordinal=ordinal)


def load_approval(tx: Tx, id: str) -> Approval:
    if (approval := tx.get(APPROVALS, id)) is None:
        raise NotFound(f"There is no approval {id}. Use the id that approve returned.")
    return approval


def check_not_refused(quote: Quote, approval: Approval) -> None:
    if approval.state in (REJECTED, REVOKED):
        raise ApprovalRejected(
            f"The request to {quote.action} for {quote.amount} ({quote.id}) was {approval.state}: "
            f"{approval.reason}. Do not retry it.",
            quote=quote,
            reason=approval.reason,
        )


def check_votes(budgets: checks.Budgets, quote: Quote, approval: Approval) -> None:
    if missing := checks.votes_missing(budgets, quote, approval.votes):
        more = " more" * any(voter != quote.proposer for voter in approval.votes)
        listed = any(budget.approvers for budget in budgets)
        who = "An approver" if listed else "Its budget lists no approvers, but an admin"
        raise ApprovalRequired(
            f"{quote.action} for {quote.amount} needs {missing}{more} approval{'s' * (missing > 1)}. "
            f"{who} can run `earmark approve {quote.id}`; then make the same call again.",
            quote=quote,
            approval=approval,
        )


def check_usable(tx: Tx, budgets: checks.Budgets, quote: Quote, approval: Approval) -> None:
    """Refuse unless this approval can pay for a new operation under today's policy."""
    if approval.quote_id != quote.id:
        raise ApprovalMismatch(f"{approval.id} approves another quote. Approve {quote.id} itself.")
    check_not_refused(quote, approval)
    if approval.state is USED:
        raise _used(approval)
    if approval.state is GRANTED and checks.votes_missing(budgets, quote, approval.votes):
        # The policy has tightened, so the request goes back to the inbox.
        approval = tx.put(APPROVALS, replace(approval, state=PENDING))
        tx.ports.post(tx, news.approval_requested(quote, approval))
        tx.keep()
    check_votes(budgets, quote, approval)


def _used(approval: Approval) -> ApprovalUsed:
    return ApprovalUsed(
        f"The approval {approval.id} was used by the operation {approval.operation_id}. "
        "Paying again takes a new approval.",
        operation_id=approval.operation_id,
    )


def _lock_quote(tx: Tx, id: str) -> tuple[Quote, list[Budget]]:
    quote = load_quote(tx, id)
    lock_path(tx, quote.budget)
    tx.about(quote.budget, "quote", id)
    return quote, budgets_on(tx, quote.budget)


def _undispatched(tx: Tx, approval: Approval) -> Operation | None:
    operation = tx.get(OPERATIONS, approval.operation_id) if approval.operation_id else None
    return operation if operation and operation.state is OperationState.RESERVED else None


def wake(tx: Tx, quote: Quote) -> None:
    if quote.job_id is not None:
        tx.ports.jobs.quote_answered(tx, quote.job_id, quote.id)


@command()
def approve(tx: Tx, quote_id: Id, digest: Id, *, id: Id | None = None) -> Approval:
    """Vote for the quote whose digest you saw. Only a new `id` starts a second approval of it."""
    quote, budgets = _lock_quote(tx, quote_id)
    if tx.actor == quote.proposer:
        checks.check_spender(budgets, tx.actor)
    else:
        checks.check_approver(budgets, tx.actor, quote.proposer)
    if digest != quote.digest:
        raise ApprovalMismatch(f"That is not the digest of {quote.id}. Read the quote again.")
    last = latest(tx, quote.id)
    if last is not None and last.state is REJECTED:
        check_not_refused(quote, last)
    approval = tx.get(APPROVALS, id) if id else last
    if approval is None:
        approval = blank(quote, id, last.ordinal + 1 if last else 0)
    elif approval.quote_id != quote.id:
        raise Conflict(f"The id {id} belongs to an approval of another quote. Use a new id.")
    if approval.state not in (PENDING, GRANTED):
        return approval
    note_lapse(tx, quote)
    checks.check_fresh(quote, tx.now)
    votes = tuple(dict.fromkeys([*approval.votes, tx.actor]))
    missing = checks.votes_missing(budgets, quote, votes)
    voted = replace(approval, votes=votes, state=PENDING if missing else GRANTED)
    if voted != approval:
        tx.put(APPROVALS, voted)
        tx.record(quote.budget, "quote.approved", quote.id, approval=voted.id, missing=missing)
        if missing:
            tx.ports.post(tx, news.approval_requested(quote, voted))
        else:
            wake(tx, quote)
    return voted


@command()
def reject(tx: Tx, quote_id: Id, *, reason: Text = NO_REASON) -> Approval:
    """Refuse a quote for good. If people have already granted it, revoke their approval instead."""
    quote, budgets = _lock_quote(tx, quote_id)
    checks.check_approver(budgets, tx.actor, quote.proposer)
    last = latest(tx, quote.id) or blank(quote)
    if last.state is REJECTED:
        return last
    if last.state is USED:
        raise _used(last)
    if last.state is GRANTED and (people := [v for v in last.votes if v != quote.proposer]):
        raise Conflict(
            f"{quote.id} was already approved by {', '.join(people)}. To stop it before it is "
            f"dispatched, revoke the approval {last.id}."
        )
    for earlier in tx.find(APPROVALS, "quote_id = ?", quote.id):
        if earlier.state in (PENDING, GRANTED):
            tx.put(APPROVALS, replace(earlier, state=REJECTED, reason=reason))
        elif operation := _undispatched(tx, earlier):
            why = f"its quote was rejected: {reason}"
            release(tx, budgets, operation, why, Code.APPROVAL_REJECTED)
    rejected = tx.put(APPROVALS, replace(last, state=REJECTED, reason=reason))
    tx.record(quote.budget, "quote.rejected", quote.id, approval=last.id, reason=reason)
    wake(tx, quote)
    return rejected


@command()
def revoke(tx: Tx, approval_id: Id, *, reason: Text = NO_REASON) -> Approval:
    """Take an approval back, at any time before dispatch. A reservation made with it is released."""
    approval = load_approval(tx, approval_id)
    quote, budgets = _lock_quote(tx, approval.quote_id)
    checks.check_approver(budgets, tx.actor, quote.proposer)
    if approval.state in (REJECTED, REVOKED):
        return approval
    operation = _undispatched(tx, approval)
    if operation is None and approval.state is USED:
        raise _used(approval)
    tx.record(quote.budget, "quote.revoked", quote.id, approval=approval.id, reason=reason)
    if operation is not None:
        release(
            tx, budgets, operation, f"its approval was revoked: {reason}", Code.APPROVAL_REJECTED
        )
    wake(tx, quote)
    return tx.put(APPROVALS, replace(approval, state=REVOKED, reason=reason))


def withdraw(tx: Tx, quote: Quote, why: str) -> None:
    """Take a request that nobody needs any more out of the inbox."""
    for approval in tx.find(
        APPROVALS, "quote_id = ? AND state IN ('pending', 'granted')", quote.id
    ):
        tx.put(APPROVALS, replace(approval, state=REVOKED, reason=f"withdrawn, since {why}"))
        tx.record(quote.budget, "quote.withdrawn", quote.id, approval=approval.id, reason=why)
