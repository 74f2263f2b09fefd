"""What becomes of the requests that a call has put to people, when it is made again. No I/O."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from earmark.spending import checks, replays, rules, votes
from earmark.spending.known import Attempt, Known, Request
from earmark.spending.labelled import labels_digest
from earmark.spending.people import Standing
from earmark.spending.records import Approval, Asked, Quote, Requests
from earmark.spending.transitions import PENDING, REJECTED, REVOKED
from earmark.spending.verdict import (
    Change,
    Index,
    MoveApproval,
    Outcome,
    Put,
    Remove,
    Verdict,
    WakeJob,
    journal,
)
from earmark.values.errors import InvalidInput
from earmark.values.records import replace

MAX_REQUESTS = 100
_WITHDRAWN = "withdrawn, since"


class Chosen(NamedTuple):
    """The quote that a call goes on under: an earlier request's, or its own new draft."""

    quote: Quote
    approval: Approval
    is_stored: bool
    kept: Sequence[str] = ()
    """The quotes of earlier requests that stay as they are, beside a new one."""
    outdated: Sequence[tuple[Request, str]] = ()
    """The earlier requests that a new one replaces, each with the reason."""


def choose(draft: Quote, known: Known) -> Chosen:
    kept, outdated, changed = [], [], []
    content = known.requests and (draft.args_digest, labels_digest(draft))
    for request in known.requests:
        quote, approval = request.quote, request.approvals[-1]
        refused = approval.state in (REJECTED, REVOKED)
        reworded = (quote.args_digest, labels_digest(quote)) != content
        live = not checks.has_lapsed(quote, known.now)
        if live and (refused or reworded):
            replays.check_may_know(quote.budget, known)
        if refused or reworded or _was_changed(quote):
            changed.append(request)
        if reworded and live and approval.state is REJECTED:
            kept.append(quote.id)  # It stays rejected, should the call come back to it.
        elif reworded:
            outdated.append((request, "the call was made again with other arguments"))
        elif (quote.resource, quote.version) != (draft.resource, draft.version):
            outdated.append((request, "its resource has changed"))
        elif not live:
            outdated.append((request, "it has expired"))
        elif (quote.budget, quote.proposer) != (draft.budget, draft.proposer):
            if approval.state is REJECTED:
                votes.check_not_refused(quote, approval)
            kept.append(quote.id)
        elif quote.amount != draft.amount:
            changed.append(request)
            outdated.append((request, "its cost has changed"))
        else:
            return Chosen(_with_rejection(quote, known), approval, is_stored=True)
    if len(kept) >= MAX_REQUESTS:
        raise InvalidInput(
            f"This call has {MAX_REQUESTS} requests. Answer one, or let them expire."
        )
    quote = _after(changed, draft, known)
    own_vote = votes.blank(quote, known.new_approval_id, votes=(known.actor,))
    return Chosen(quote, own_vote, False, kept, outdated)


def _was_changed(quote: Quote) -> bool:
    inherited = any(asked.text == votes.CHANGED for asked in quote.asked or ())
    return quote.escalated or inherited or quote.rejected is not None


def was_withdrawn(approval: Approval) -> bool:
    """The ledger revokes a request that it withdraws."""
    return approval.state is REVOKED and str(approval.reason).startswith(_WITHDRAWN)


def _was_turned_down(approval: Approval) -> bool:
    """Whether a person rejected or revoked it."""
    return approval.state in (REJECTED, REVOKED) and not was_withdrawn(approval)


def _with_rejection(quote: Quote, known: Known) -> Quote:
    """A waiting quote, marked if a person has since turned the same call down in another task."""
    for other, approvals in known.requests if quote.rejected is None else ():
        if _was_turned_down(approvals[-1]):
            return replace(quote, rejected=other.id)
    return quote


def _after(earlier: list[Request], draft: Quote, known: Known) -> Quote:
    """A call that has once needed people cannot be reworded to slip past them."""
    for request in earlier:
        quote = request.quote
        if _was_turned_down(request.approvals[-1]):
            draft = replace(draft, rejected=quote.id)
        elif draft.rejected is None:
            draft = replace(draft, rejected=quote.rejected)
        again = [
            Asked(r.budget, r.name, votes.CHANGED) for _, r, _ in rules.asking(known.budgets, quote)
        ]
        # If only rules asked, their people are enough.
        escalated = draft.escalated or not again or bool(votes.deciders(known.budgets, quote))
        draft = replace(draft, asked=rules.joined(draft.asked, again), escalated=escalated)
    return draft


def ask(attempt: Attempt, known: Known, chosen: Chosen, standing: Standing) -> Verdict:
    """Put a call to people, or tell it that they have still to answer."""
    quote, approval = standing.quote, chosen.approval
    if chosen.is_stored:
        stored = next(r.quote for r in known.requests if r.quote.id == quote.id)
        return ask_again(stored, approval, standing, known)
    changes = [
        *(change for old, why in chosen.outdated for change in withdraw(old, why)),
        *store(quote, chosen.quote.asked or ()),
        MoveApproval(quote, None, approval),
        Put(Requests(attempt.identity, (*chosen.kept, quote.id))),
    ]
    required = votes.required(known.budgets, quote, approval, standing.voters)
    return Verdict(Outcome.ASK, changes, refusal=required)


def ask_again(stored: Quote, approval: Approval, standing: Standing, known: Known) -> Verdict:
    """A stored approval lacks votes. If it was granted, the policy or a total has since moved."""
    quote, pending = standing.quote, replace(approval, state=PENDING)
    changes: list[Change] = [] if quote is stored else [Put(quote)]
    if changes or approval.state is not PENDING:
        changes.append(MoveApproval(quote, approval, pending))
    required = votes.required(known.budgets, quote, pending, standing.voters)
    return Verdict(Outcome.ASK, changes, refusal=required)


def close(attempt: Attempt, known: Known, used: Quote) -> Iterator[Change]:
    """Once a call runs, nobody need answer its other requests."""
    for request in known.requests:
        if request.quote.id != used.id:
            yield from withdraw(request, "the call has run")
            yield WakeJob(request.quote)
    if known.requests:
        yield Remove(Requests(attempt.identity, ()))


def store(quote: Quote, inherited: Sequence[Asked] = ()) -> list[Change]:
    """`inherited` rules ask because they asked about an earlier form of the call."""
    facts: dict[str, Any] = {"action": quote.action, "amount": quote.amount, "digest": quote.digest}
    facts["labels"] = labels_digest(quote)
    facts["inherits"] = [(asked.budget, asked.rule) for asked in inherited] or None
    made = journal(quote.budget, "quote.made", quote.id, budget=quote.budget, **facts)
    return [made, Put(quote), Index(quote)]


def withdraw(request: Request, why: str) -> Iterator[Change]:
    """Take a request that nobody needs any more out of the inbox."""
    quote = request.quote
    for approval in filter(votes.is_open, request.approvals):
        revoked = replace(approval, state=REVOKED, reason=f"{_WITHDRAWN} {why}")
        yield MoveApproval(quote, approval, revoked)
        yield journal(quote.budget, "quote.withdrawn", quote.id, approval=approval.id, reason=why)
