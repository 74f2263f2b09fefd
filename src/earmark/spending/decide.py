"""Whether money may be held and a call sent. No I/O: each function returns a verdict."""

from __future__ import annotations

import re
from datetime import datetime, timedelta

from earmark.spending import (
    checks,
    fitting,
    meters,
    people,
    replays,
    requests,
    rules,
    transitions,
    votes,
)
from earmark.spending.known import Attempt, Known, Proposal
from earmark.spending.labelled import labels_digest
from earmark.spending.records import Approval, Call, DispatchClaim, Operation, Quote
from earmark.spending.transitions import GRANTED, PENDING, RELEASED, RESERVED
from earmark.spending.verdict import (
    Change,
    MoveApproval,
    MoveOperation,
    Put,
    Remove,
    Verdict,
    WakeJob,
    decision,
    journal,
    proceed,
    refuse,
    replay,
)
from earmark.values.amount import from_micros
from earmark.values.digest import fingerprint
from earmark.values.errors import Code, Conflict, EarmarkError, InvalidInput
from earmark.values.records import replace

QUOTE_LIFE = timedelta(hours=24)
_ACTIONS_OWN = re.compile(r"op_[0-9a-f]{24}(-.*)?")


@decision
def call(attempt: Attempt, known: Known) -> Verdict:
    """An action's call: replay it, refuse it, put it to people, or hold its money and send it."""
    checks.check_spender(known.budgets, known.actor)
    if known.earlier is not None and known.earlier.state is not RELEASED:
        return replays.repeat_of(known.earlier, attempt, known)
    if known.job_refusal is not None:
        return known.job_refusal
    checks.check_not_frozen(known.budgets)
    checks.check_resource(attempt.proposal.resource, known.resource, known.actor)
    if doubt := replays.in_doubt(attempt, known):
        return doubt
    request = requests.choose(draft(fitting.fitted(attempt, known), known), known)
    verdict = _run_or_ask(attempt, known, request)
    if request.is_stored or (verdict.refusal and verdict.changes):
        verdict.about = request.quote.budget, "quote", request.quote.id, {}
    return verdict


@decision
def _run_or_ask(attempt: Attempt, known: Known, request: requests.Chosen) -> Verdict:
    quote, approval = request.quote, request.approval
    votes.check_usable(quote, approval)
    id, ordinal = replays.next_id(attempt, known.earlier)
    reserved = reservation(id, ordinal, quote, approval.id, known)
    standing = people.standing(quote, approval.votes, reserved, known)
    if standing.ruling.refusal is None and standing.missing:
        return requests.ask(attempt, known, request, standing)
    if attempt.ask_only:
        return proceed(None)
    if refusal := standing.ruling.refusal or exceeded(reserved, known):
        return (
            replay(None) if fitting.is_worth_waiting(attempt, refusal, known) else refuse(refusal)
        )
    reserved = as_ruled(reserved, standing)
    operation = transitions.claimed(reserved, attempt.claim, known.now, attempt.deadline_after)
    operation = replays.as_try(operation, attempt, known.earlier)
    if (quote.amount, quote.also) != (attempt.proposal.amount, attempt.proposal.also):
        operation = replace(operation, lowered=True)
    if attempt.calls_back:
        operation = replace(operation, callback_tries=0)
    facts = {"amount": quote.amount, "digest": quote.digest, "tool_call_id": attempt.tool_call_id}
    return proceed(
        DispatchClaim(operation, call_for(operation, quote)),
        *([] if request.is_stored and standing.quote is quote else [Put(standing.quote)]),
        journal(quote.budget, "operation.started", id, **facts, labels=labels_digest(quote)),
        *_hold(operation, standing, approval, request.is_stored, known),
        *requests.close(attempt, known, quote),
    )


@decision
def reserve(
    id: str, quote: Quote, approval_id: str, approval: Approval | None, known: Known
) -> Verdict:
    """The stepwise way to hold money, for a quote that was made and approved earlier."""
    checks.check_owner(known.actor, quote.proposer)
    _check_permitted(quote, known)
    if (earlier := known.earlier) is not None:
        if earlier.budget in known.unreadable:
            raise Conflict(f"The id {id} is taken. Use a new id.")
        if (earlier.quote_id, earlier.approval_id) != (quote.id, approval_id):
            raise Conflict(
                f"The operation {id} was reserved with another quote or approval. Use a new id.",
                operation=earlier,
            )
        return replay(earlier)
    if _ACTIONS_OWN.fullmatch(id):
        raise InvalidInput(f"Ids of the form {id} are made by actions. Choose another.")
    if outdated := _outdated(quote, known):
        return outdated
    approval = votes.check_exists(approval_id, approval)
    votes.check_usable(quote, approval)
    operation = reservation(id, 0, quote, approval.id, known)
    standing = people.standing(quote, approval.votes, operation, known)
    if standing.ruling.refusal is None and standing.missing:
        return requests.ask_again(quote, approval, standing, known)
    if refusal := standing.ruling.refusal or exceeded(operation, known):
        return refuse(refusal)
    operation = as_ruled(operation, standing)
    facts = {"quote": quote.id, "approval": approval.id, "amount": quote.amount}
    return proceed(
        operation,
        *([] if standing.quote is quote else [Put(standing.quote)]),
        journal(quote.budget, "operation.reserved", id, **facts, labels=labels_digest(quote)),
        *_hold(operation, standing, approval, True, known),
    )


def vote(quote: Quote, stored: Approval | None, approval: Approval, known: Known) -> Verdict:
    """The caller votes for a quote. The proposer's vote is how a stepwise call asks."""
    voters = tuple(dict.fromkeys([*approval.votes, known.actor]))
    standing = people.standing(quote, voters, reservation("", 0, quote, "", known), known)
    if known.actor == quote.proposer and standing.ruling.refusal is not None:
        return refuse(standing.ruling.refusal)
    changes: list[Change] = [] if standing.quote is quote else [Put(standing.quote)]
    quote, missing = standing.quote, standing.missing
    # A grant's vote is cast only when money is held, since only then is it counted against the grant.
    voted = replace(approval, votes=voters, state=PENDING if missing else GRANTED)
    if voted == approval and not changes:
        return replay(voted)
    changes.append(MoveApproval(quote, stored, voted))
    changes.append(
        journal(quote.budget, "quote.approved", quote.id, approval=voted.id, missing=missing)
    )
    changes += map(Remove, people.overruled(quote, voters, known))
    return proceed(voted, *changes, *([] if missing else [WakeJob(quote)]))


def is_claimable(operation: Operation, claim: str, now: datetime) -> bool:
    """Whether it is reserved, or this caller has claimed it and is asking again for a lost answer."""
    asked_again = operation.claim == claim and transitions.is_running(operation, now)
    return operation.state is RESERVED or asked_again


@decision
def dispatch(
    operation: Operation,
    quote: Quote,
    approval: Approval,
    claim: str,
    deadline_after: timedelta,
    known: Known,
) -> Verdict:
    """Whether a reservation may be sent. One that may not is released."""
    checks.check_owner(known.actor, operation.actor)
    if not is_claimable(operation, claim, known.now):
        checks.check_own_spending(known.budgets, known.actor, operation.actor)
        return replay(
            DispatchClaim(operation, running=transitions.is_running(operation, known.now))
        )
    rechecked = recheck(operation, quote, approval, known)
    if isinstance(refusal := rechecked.refusal, EarmarkError):
        if operation.state is RESERVED:
            released = release(known.budgets, operation, known.now, str(refusal), refusal.code)
            return proceed(DispatchClaim(released.answer), *rechecked.changes, *released.changes)
        # The ledger cannot know that the first answer went unused, so the money stays held.
        why = {"command": "claim_dispatch", "code": refusal.code, "reason": str(refusal)}
        refused = journal(quote.budget, "operation.refused", operation.id, **why)
        return proceed(DispatchClaim(operation), *rechecked.changes, refused)
    if operation.state is not RESERVED:
        return replay(DispatchClaim(operation, call_for(operation, quote)))
    claimed = transitions.claimed(operation, claim, known.now, deadline_after)
    return proceed(
        DispatchClaim(claimed, call_for(claimed, quote)),
        MoveOperation(known.budgets, operation, claimed),
        journal(quote.budget, "operation.claimed", operation.id, amount=operation.amount),
    )


@decision
def recheck(operation: Operation, quote: Quote, approval: Approval, known: Known) -> Verdict:
    """All that allowed a reservation, but for the totals, must still be true at its dispatch."""
    _check_permitted(quote, known)
    if outdated := _outdated(quote, known):
        return outdated
    checks.check_units(known.budgets, quote.amount.unit, quote.rates, quote.also)
    votes.check_not_refused(quote, approval)
    ruling = rules.judge(operation, known, totals=False)
    if isinstance(ruling.refusal, meters.Exceeded):
        return refuse(meters.over_call_limit(ruling.refusal))
    if ruling.refusal is not None:
        return refuse(ruling.refusal)
    quote = people.with_asked(quote, ruling)
    voters = people.still_voting(quote, approval.votes, operation, ruling, known)
    if votes.missing(known.budgets, quote, voters):
        return refuse(votes.required(known.budgets, quote, approval, voters))
    return proceed(None)


def release(
    budgets: checks.Budgets,
    operation: Operation,
    now: datetime,
    reason: str,
    code: Code | None = None,
) -> Verdict:
    """Free a reservation. Unknown money is freed by evidence alone, in `settling`."""
    if operation.state is not RESERVED:
        raise RuntimeError(f"{operation.id} is {operation.state}, not reserved.")
    released = transitions.released(operation, now, reason, code)
    return proceed(
        released,
        journal(operation.budget, "operation.released", operation.id, code=code, reason=reason),
        MoveOperation(budgets, operation, released),
    )


def draft(proposal: Proposal, known: Known, expires_at: datetime | None = None) -> Quote:
    """The caller's quote at today's rates and version, not yet stored."""
    task, resource = known.budgets[-1], known.resource
    checks.check_units(known.budgets, proposal.amount.unit, known.rates, proposal.also)
    quote = Quote(
        id=known.new_quote_id,
        budget=task.path,
        proposer=known.actor,
        action=proposal.action,
        args=proposal.args,
        args_digest=proposal.args_digest,
        resource=resource.id if resource else None,
        version=resource.version if resource else None,
        amount=proposal.amount,
        rates=dict(known.rates),
        expires_at=expires_at or known.now + QUOTE_LIFE,
        digest="",
        created_at=known.now,
        job_id=task.job_id,
        labels=dict(proposal.labels),
        key=proposal.key,
        also=proposal.also,
    )
    return replace(quote, digest=checks.quote_digest(quote))


def call_for(operation: Operation, quote: Quote) -> Call:
    return Call(
        operation.id,
        operation.idempotency_key,
        quote.digest,
        quote.action,
        quote.args or {},
        quote.amount,
        quote.resource,
        quote.version,
        operation.deadline or operation.created_at,
        operation.labels,
        operation.also or (),
    )


def _check_permitted(quote: Quote, known: Known) -> None:
    checks.check_spender(known.budgets, quote.proposer)
    checks.check_resource(quote.resource, known.resource, quote.proposer)


def _outdated(quote: Quote, known: Known) -> Verdict | None:
    """The refusal, if the world has moved on since a quote was made."""
    checks.check_not_frozen(known.budgets)
    if stopped := known.job_refusal or votes.expired(quote, known.now):
        return stopped
    checks.check_version(known.resource, quote.version)
    return None


def reservation(id: str, ordinal: int, quote: Quote, approval_id: str, known: Known) -> Operation:
    """The hold that a quote would be, to test against limits and rules."""
    nothing = from_micros(0, quote.amount.unit)
    return Operation(
        id=id,
        state=RESERVED,
        budget=quote.budget,
        actor=quote.proposer,
        action=quote.action,
        amount=quote.amount,
        held=quote.amount,
        committed=nothing,
        credited=nothing,
        quote_id=quote.id,
        approval_id=approval_id,
        idempotency_key=fingerprint(known.ledger_id, id),
        created_at=known.now,
        job_id=quote.job_id,
        due_at=quote.expires_at,
        rates=quote.rates or None,
        args_digest=quote.args_digest,
        ordinal=ordinal,
        labels=quote.labels,
        key=quote.key,
        erased=quote.erased,
        also=quote.also,
    )


def exceeded(operation: Operation, known: Known) -> meters.Exceeded | None:
    # Limits may have changed their units since the quote was made.
    checks.check_units(known.budgets, operation.amount.unit, operation.rates, operation.also)
    return meters.first_exceeded(
        map(meters.meter_of, known.budgets), known.counters, None, operation
    )


def as_ruled(operation: Operation, standing: people.Standing) -> Operation:
    if not standing.ruling.observed and not standing.grants:
        return operation
    grants = tuple(map(meters.grant_name, standing.grants)) or None
    return replace(operation, observed=standing.ruling.observed, grants=grants)


def _hold(
    operation: Operation,
    standing: people.Standing,
    approval: Approval,
    is_stored: bool,
    known: Known,
) -> list[Change]:
    used = replace(
        approval, state=transitions.USED, operation_id=operation.id, votes=standing.voters
    )
    changes: list[Change] = [
        MoveApproval(standing.quote, approval if is_stored else None, used),
        MoveOperation(known.budgets, None, operation),
    ]
    for grant in standing.grants:
        facts = {"grant": grant.id, "voter": grant.by, "approval": approval.id}
        changes.append(journal(operation.budget, "operation.granted", operation.id, **facts))
    for seen in operation.observed:
        changes.append(journal(operation.budget, "operation.observed", operation.id, **vars(seen)))
    return changes
