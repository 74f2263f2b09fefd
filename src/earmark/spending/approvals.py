"""Votes, rejection, revocation and withdrawal."""

from __future__ import annotations

from collections.abc import Iterator

from earmark.spending import answers, checks, decide, people, requests, rules, votes
from earmark.spending.access import budgets_on, load_quote, lock_path
from earmark.spending.apply import apply, write
from earmark.spending.earlier import successors
from earmark.spending.known import Known
from earmark.spending.loading import load_policy, load_request
from earmark.spending.records import Approval, Budget, Operation, Quote
from earmark.spending.refusals import Refusable
from earmark.spending.tables import APPROVALS, OPERATIONS
from earmark.spending.transitions import GRANTED, PENDING, REJECTED, RESERVED, REVOKED
from earmark.spending.verdict import MoveApproval, Put, WakeJob
from earmark.store.command import command
from earmark.store.paging import subtree
from earmark.store.tx import Tx
from earmark.values.clock import to_micros
from earmark.values.errors import ApprovalMismatch, Code, Conflict
from earmark.values.names import Id, Text, new_id
from earmark.values.records import replace

NO_REASON = "no reason was given"


def latest(tx: Tx, quote_id: str) -> Approval | None:
    found = tx.find(APPROVALS, "quote_id = ? ORDER BY ordinal DESC LIMIT 1", quote_id)
    return found[0] if found else None


def _lock_quote(tx: Tx, id: str) -> tuple[Quote, list[Budget]]:
    quote = load_quote(tx, id)
    lock_path(tx, quote.budget)
    tx.about(quote.budget, "quote", id)
    return quote, budgets_on(tx, quote.budget)


def outlook(
    tx: Tx, budgets: checks.Budgets, quote: Quote, voters: tuple[str, ...]
) -> tuple[people.Standing, Known]:
    """What the rules and grants would say of a quote, if it were reserved now."""
    known = load_policy(tx, budgets, quote)
    return people.standing(quote, voters, decide.reservation("", 0, quote, "", known), known), known


def is_waiting(tx: Tx, quote: Quote) -> bool:
    """Whether a request still needs an answer. Since it was made, a grant may have come or a rule gone."""
    if (approval := latest(tx, quote.id)) is None or approval.state is not PENDING:
        return approval is None
    standing, _ = outlook(tx, budgets_on(tx, quote.budget), quote, approval.votes)
    return bool(standing.missing) or not (standing.grants or quote.asked)


def requests_of_jobs(tx: Tx, path: str) -> Iterator[tuple[Quote, Approval]]:
    """The requests under a budget that jobs have made, and that people have still to answer."""
    where, values = subtree(path)
    of_a_job = "(SELECT job_id FROM quotes WHERE quotes.id = quote_id) IS NOT NULL"
    pending = f"{where} AND state <> 'used' AND state = 'pending' AND expires_at > ? AND {of_a_job}"
    for approval in tx.find(APPROVALS, pending, *values, to_micros(tx.now)):
        yield load_quote(tx, approval.quote_id), approval


def _undispatched(tx: Tx, approval: Approval) -> Operation | None:
    operation = tx.get(OPERATIONS, approval.operation_id) if approval.operation_id else None
    return operation if operation and operation.state is RESERVED else None


@command()
def approve(tx: Tx, quote_id: Id, digest: Id, *, id: Id | None = None) -> Approval:
    """Vote for the quote `quote_id`, whose `digest` you saw.

    `id` names the approval. Only a new one starts a second approval of the same quote.
    """
    quote, budgets = _lock_quote(tx, quote_id)
    standing, known = outlook(tx, budgets, quote, ())
    if tx.actor == quote.proposer:
        checks.check_spender(budgets, tx.actor)
    else:
        votes.check_may_answer(budgets, standing.quote, tx.actor)
    if digest != quote.digest:
        raise ApprovalMismatch(f"That is not the digest of {quote.id}. Read the quote again.")
    last = latest(tx, quote.id)
    if last is not None and last.state is REJECTED:
        votes.check_not_refused(quote, last)
    stored = tx.get(APPROVALS, id) if id else last
    approval = stored or votes.blank(quote, id or new_id("ap"), last.ordinal + 1 if last else 0)
    if approval.quote_id != quote.id:
        raise Conflict(f"The id {id} belongs to an approval of another quote. Use a new id.")
    if not votes.is_open(approval):
        return approval
    verdict = votes.expired(quote, tx.now) or decide.vote(quote, stored, approval, known)
    voted: Approval = apply(tx, verdict, Refusable(budgets, quote.id, quote))
    if tx.actor not in approval.votes:
        answers.note(tx, quote, "approved")
    return voted


@command()
def reject(tx: Tx, quote_id: Id, *, reason: Text = NO_REASON) -> Approval:
    """Refuse the quote `quote_id` for good. The agent is told the `reason`.

    If people have already granted it, revoke their approval instead.
    """
    quote, budgets = _lock_quote(tx, quote_id)
    standing, known = outlook(tx, budgets, quote, ())
    votes.check_may_answer(budgets, standing.quote, tx.actor)
    stored = load_request(tx, quote.id).approvals
    last = stored[-1] if stored else votes.blank(quote, new_id("ap"))
    if last.state is REJECTED:
        return last
    votes.check_unused(last)
    if last.state is GRANTED and (voters := [v for v in last.votes if v != quote.proposer]):
        raise Conflict(
            f"{quote.id} was already approved by {', '.join(voters)}. To stop it before it is "
            f"dispatched, revoke the approval {last.id}."
        )
    for earlier in stored[:-1]:
        if votes.is_open(earlier):
            write(
                tx, [MoveApproval(quote, earlier, replace(earlier, state=REJECTED, reason=reason))]
            )
        elif operation := _undispatched(tx, earlier):
            why = f"its quote was rejected: {reason}"
            apply(tx, decide.release(budgets, operation, tx.now, why, Code.APPROVAL_REJECTED))
    rejected = replace(last, state=REJECTED, reason=reason)
    tx.record(quote.budget, "quote.rejected", quote.id, approval=last.id, reason=reason)
    answers.note(tx, quote, "rejected")
    write(tx, [MoveApproval(quote, last if stored else None, rejected), WakeJob(quote)])
    write(tx, map(Put, [standing.quote, *rules.rejections_of(standing.quote, reason, known)]))
    if requests.was_withdrawn(last):
        # The answer came after the call was reworded, and it holds for the new wording too.
        unmarked = [later for later in successors(tx, quote) if later.rejected is None]
        write(tx, [Put(replace(later, rejected=quote.id)) for later in unmarked])
    return rejected


@command()
def revoke(tx: Tx, approval_id: Id, *, reason: Text = NO_REASON) -> Approval:
    """Take the approval `approval_id` back, at any time before dispatch, and say the `reason`.

    A reservation that was made with it is released.
    """
    approval = votes.check_exists(approval_id, tx.get(APPROVALS, approval_id))
    quote, budgets = _lock_quote(tx, approval.quote_id)
    votes.check_may_answer(budgets, quote, tx.actor)
    if approval.state in (REJECTED, REVOKED):
        return approval
    if (operation := _undispatched(tx, approval)) is None:
        votes.check_unused(approval)
    tx.record(quote.budget, "quote.revoked", quote.id, approval=approval.id, reason=reason)
    answers.note(tx, quote, "revoked")
    if operation is not None:
        why = f"its approval was revoked: {reason}"
        apply(tx, decide.release(budgets, operation, tx.now, why, Code.APPROVAL_REJECTED))
    revoked = replace(approval, state=REVOKED, reason=reason)
    write(tx, [WakeJob(quote), MoveApproval(quote, approval, revoked)])
    if quote.rejected is None and votes.asks(budgets, quote):
        # The proposer may start another approval of the quote, and no grant must vote in that.
        write(tx, [Put(replace(quote, rejected=quote.id))])
    return revoked


def withdraw(tx: Tx, quote: Quote, why: str) -> None:
    write(tx, requests.withdraw(load_request(tx, quote.id), why))
