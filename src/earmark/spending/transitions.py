"""The lives of operations and approvals, and what each piece of evidence does. No I/O."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from earmark.spending.evidence import Accepted, Applied, NoEffect
from earmark.spending.records import Approval, ApprovalState, Operation, OperationState
from earmark.values.amount import Amount, from_micros
from earmark.values.clock import stamp
from earmark.values.errors import Code, Conflict, InvalidInput, OutcomeUnknown
from earmark.values.records import replace

RESERVED = OperationState.RESERVED
UNKNOWN = OperationState.UNKNOWN
SUCCEEDED = OperationState.SUCCEEDED
RELEASED = OperationState.RELEASED

TRANSITIONS: dict[tuple[OperationState | None, OperationState], str] = {
    (None, RESERVED): "checks pass",
    (None, SUCCEEDED): "recorded from outside",
    (RESERVED, UNKNOWN): "dispatch is claimed",
    (RESERVED, RELEASED): "recheck fails, cancel or expiry",
    (UNKNOWN, SUCCEEDED): "evidence of the effect",
    (UNKNOWN, RELEASED): "evidence that none can happen",
    (RELEASED, SUCCEEDED): "late evidence",
    (SUCCEEDED, RELEASED): "reversed or amended",
}

PENDING = ApprovalState.PENDING
GRANTED = ApprovalState.GRANTED
USED = ApprovalState.USED
REJECTED = ApprovalState.REJECTED
REVOKED = ApprovalState.REVOKED

APPROVAL_TRANSITIONS: dict[tuple[ApprovalState | None, ApprovalState], str] = {
    (None, PENDING): "people must answer",
    (None, GRANTED): "the first vote is enough",
    (None, USED): "a call needs nobody",
    (None, REJECTED): "rejected before any vote",
    (PENDING, GRANTED): "the last vote arrives",
    (PENDING, USED): "the policy has loosened",
    (PENDING, REJECTED): "rejected",
    (PENDING, REVOKED): "revoked or withdrawn",
    (GRANTED, PENDING): "the policy has tightened",
    (GRANTED, USED): "money is held",
    (GRANTED, REJECTED): "its quote is rejected",
    (GRANTED, REVOKED): "revoked or withdrawn",
    (USED, REVOKED): "revoked before dispatch",
    (REVOKED, REJECTED): "its quote is rejected",
}

KEPT, PASSED = "kept", "passed"
"""What became of an idempotency key that its receiver never saw."""

MARGIN = timedelta(seconds=60)
"""How long after its deadline a request might still be on its way."""
REMEMBERS_FOR = timedelta(hours=24)
ATTENTION_AFTER = timedelta(minutes=15)
"""How long the reconciler has before an unknown operation is put to a person."""


def check_approval_move(before: Approval | None, after: Approval) -> None:
    start = before.state if before else None
    if start is not after.state and (start, after.state) not in APPROVAL_TRANSITIONS:
        raise RuntimeError(f"No transition leads from {start} to {after.state}.")


def _move(operation: Operation, state: OperationState, **changes: Any) -> Operation:
    if (operation.state, state) not in TRANSITIONS:
        raise RuntimeError(f"No transition leads from {operation.state} to {state}.")
    return replace(operation, state=state, pending=False, **changes)


def claimed(operation: Operation, claim: str, now: datetime, after: timedelta) -> Operation:
    deadline = now + after
    return _move(
        operation, UNKNOWN, claim=claim, dispatched_at=now, deadline=deadline, due_at=deadline
    )


def released(
    operation: Operation, now: datetime, reason: str, code: Code | None = None
) -> Operation:
    nothing = from_micros(0, operation.amount.unit)
    return _move(
        operation,
        RELEASED,
        held=nothing,
        settled_at=now,
        due_at=None,
        disputed=False,
        reason=reason,
        code=code,
    )


def _keeping_key(released: Operation, evidence: NoEffect) -> Operation:
    return replace(released, unseen_key=KEPT) if evidence.keep_key else released


def _succeeded(operation: Operation, now: datetime, cost: Amount, evidence: Applied) -> Operation:
    late = operation.state is RELEASED
    kept = (operation.disputed or operation.reversed) and evidence.result is None
    return _move(
        operation,
        SUCCEEDED,
        held=from_micros(0, cost.unit),
        committed=cost,
        result=operation.result if kept else evidence.result,
        result_gone=operation.result_gone if kept else evidence.result_gone,
        reference=evidence.reference or operation.reference,
        settled_at=now,
        due_at=None,
        disputed=False,
        contradicted=late,
        unseen_key=None,
        reason="it was released, and then evidence showed that it took effect" if late else None,
    )


def reversal(operation: Operation, now: datetime, reason: str) -> Operation:
    """A payment that succeeded has failed. Its figures are kept, in case a person undoes this."""
    return replace(
        _unpaid(operation, now, reason),
        reversed=True,
        failed=True,
        was_committed=operation.committed,
        was_credited=operation.credited,
    )


def _unpaid(operation: Operation, now: datetime, reason: str) -> Operation:
    nothing = from_micros(0, operation.amount.unit)
    after = released(operation, now, reason)
    return replace(after, committed=nothing, credited=nothing, contradicted=False, estimated=False)


def is_expected(operation: Operation, now: datetime) -> bool:
    """Whether it is pending, and has not yet taken longer than its receiver said."""
    return operation.pending and now < (operation.pending_until or now)


def is_running(operation: Operation, now: datetime) -> bool:
    """Whether the caller that claimed it may still bring the answer."""
    waiting = operation.state is UNKNOWN and not operation.raised and not operation.disputed
    return waiting and operation.deadline is not None and now < operation.deadline


def needs_person(operation: Operation, now: datetime) -> bool:
    """Whether it belongs in the inbox: nothing else is going to settle or explain it."""
    if operation.state is not UNKNOWN:
        return operation.contradicted
    if is_running(operation, now) or is_expected(operation, now):
        return False
    if operation.pending:
        return True
    overdue = now >= (operation.dispatched_at or now) + ATTENTION_AFTER
    return operation.disputed or overdue or not operation.lookups


def too_late_to_arrive(operation: Operation) -> datetime:
    return (operation.deadline or operation.created_at) + MARGIN


def absence_is_proof(
    operation: Operation, started_at: datetime, now: datetime, remembers_for: timedelta
) -> bool:
    """Whether finding nothing, at a receiver that enforces deadlines, shows there was no effect."""
    if operation.pending_until is not None:
        return False
    # Either reading of the clock may be the wrong one, so both must be inside the span.
    forgotten_at = (operation.dispatched_at or operation.created_at) + remembers_for
    return all(too_late_to_arrive(operation) < at < forgotten_at for at in (started_at, now))


def outcome_unknown(operation: Operation) -> OutcomeUnknown:
    if operation.pending:
        return OutcomeUnknown(
            f"{operation.action} ({operation.id}) is pending: its receiver has accepted it and has "
            f"not finished, so {operation.held} stays held. Do not send it again.",
            operation=operation,
        )
    return OutcomeUnknown(
        f"The outcome of {operation.action} ({operation.id}) is unknown, so {operation.held} stays "
        "held. Do not send it again: reconcile it, or have a person resolve it in the inbox.",
        operation=operation,
    )


def after_acceptance(operation: Operation, accepted: Accepted, now: datetime) -> Operation:
    """A dispatched operation, once its receiver has said that it is pending."""
    if operation.reference is None and accepted.reference is not None:
        operation = replace(operation, reference=accepted.reference)
    if operation.pending_until is not None or operation.disputed:
        return operation
    until = now + accepted.within
    if operation.state is UNKNOWN:
        reason = "its receiver has accepted it, and has not finished"
        return replace(operation, pending=True, pending_until=until, reason=reason)
    if operation.state is RELEASED and operation.by_person:
        # The person may not have known. After a receiver's own last word, this is only older news.
        reason = "a person released it, but its receiver has accepted it and may yet pay"
        return replace(contradicted(operation, reason), pending_until=until, due_at=now + MARGIN)
    return operation


def after_evidence(
    operation: Operation,
    evidence: Applied | NoEffect,
    now: datetime,
    digest_matches: bool,
    allowed_unasked: Callable[[Amount], bool],
) -> Operation:
    """A dispatched operation, once its receiver has spoken."""
    if operation.failed:
        return operation
    if operation.unseen_key == PASSED:
        return operation  # Whatever is found under its key is the next try's.
    if isinstance(evidence, NoEffect):
        if operation.state is SUCCEEDED:
            return contradicted(operation, "it succeeded, but its receiver now reports no effect")
        if operation.state is UNKNOWN and not operation.disputed:
            return _keeping_key(released(operation, now, evidence.reason), evidence)
        if operation.disputed:
            return operation
        return replace(operation, due_at=None, by_person=False, contradicted=False)
    reported = Amount.parse(evidence.amount or operation.amount)
    matches = digest_matches and reported.unit == operation.amount.unit
    cost = reported if matches else operation.amount
    other = (
        f"the receiver reports {reported}" if digest_matches else "the receiver ran other content"
    )
    if operation.state is RELEASED:
        return _succeeded(operation, now, cost, evidence)
    if operation.state is SUCCEEDED:
        if operation.result is None and not operation.result_gone:
            operation = replace(operation, result=evidence.result)
        operation = replace(operation, reference=operation.reference or evidence.reference)
        # A receipt with no amount means the quote, which a person's figure may contradict.
        repeated = evidence.amount is None and not operation.by_person
        if operation.by_person and matches and cost >= operation.committed:
            operation = replace(operation, by_person=False)
        if matches and (repeated or cost == operation.committed):
            return operation
        operation = contradicted(operation, f"it was settled at {operation.committed}, but {other}")
        return replace(
            operation, committed=max(operation.committed, cost if matches else operation.committed)
        )
    if matches and not operation.disputed and (cost <= operation.amount or allowed_unasked(cost)):
        return _succeeded(operation, now, cost, evidence)
    if operation.disputed and cost <= operation.held:
        return operation
    return replace(
        operation,
        held=max(operation.held, cost),
        disputed=True,
        pending=False,
        due_at=None,
        result=evidence.result,
        result_gone=evidence.result_gone,
        reference=evidence.reference or operation.reference,
        reason=f"it was quoted at {operation.amount}, but {other}",
    )


def after_resolution(
    operation: Operation, evidence: Applied | NoEffect, now: datetime
) -> Operation:
    """A dispatched operation, once a person has spoken. Agreeing closes a contradiction."""
    if isinstance(evidence, NoEffect):
        if operation.state is SUCCEEDED:
            raise Conflict(
                f"{operation.id} has succeeded. If the money came back, credit it.",
                operation=operation,
            )
        if operation.state is RELEASED:
            return replace(operation, contradicted=False)
        return _keeping_key(_released_by_person(operation, now, evidence.reason), evidence)
    if operation.reversed:
        return _undo_reversal(operation, evidence, now)
    cost = _cost(operation, evidence, max(operation.amount, operation.held))
    if operation.state is not SUCCEEDED:
        # The person is the one who would be told of a contradiction, so there is none.
        return replace(_succeeded(operation, now, cost, evidence), contradicted=False, failed=False)
    if evidence.amount is None:
        cost = operation.committed
    if cost < operation.committed:
        raise Conflict(
            f"{operation.id} has committed {operation.committed}. Credit the difference.",
            operation=operation,
        )
    reference = operation.reference or evidence.reference
    return replace(operation, committed=cost, reference=reference, contradicted=False)


def after_amendment(operation: Operation, evidence: Applied | NoEffect, now: datetime) -> Operation:
    """An operation that a person settled, once a person has corrected that."""
    if not operation.by_person:
        advice = "Credit or reverse it instead." if operation.state is SUCCEEDED else "Resolve it."
        raise Conflict(
            f"{operation.id} was not settled on a person's word alone, so it cannot be amended. "
            + advice,
            operation=operation,
        )
    if operation.state is not SUCCEEDED:
        return after_resolution(operation, evidence, now)
    if isinstance(evidence, NoEffect):
        _check_covers(operation, from_micros(0, operation.amount.unit), operation.credited)
        return _released_by_person(operation, now, evidence.reason)
    cost = _cost(operation, evidence, operation.amount)
    _check_covers(operation, cost, operation.credited)
    if evidence.result is not None:
        operation = replace(operation, result=evidence.result, result_gone=False)
    reference = evidence.reference or operation.reference
    return replace(operation, committed=cost, reference=reference, contradicted=False, reason=None)


def _released_by_person(operation: Operation, now: datetime, reason: str) -> Operation:
    if now < (safe := too_late_to_arrive(operation)):
        raise OutcomeUnknown(
            f"The request of {operation.id} may still arrive. Look again after {stamp(safe)}.",
            operation=operation,
        )
    # People can be wrong, so the reconciler goes on looking.
    return replace(_unpaid(operation, now, reason), due_at=now + MARGIN)


def _undo_reversal(operation: Operation, evidence: Applied, now: datetime) -> Operation:
    cost = _cost(operation, evidence, operation.was_committed or operation.amount)
    credited = operation.was_credited or operation.credited
    _check_covers(operation, cost, credited)
    return replace(
        _succeeded(operation, now, cost, evidence),
        credited=credited,
        reversed=False,
        failed=False,
        contradicted=False,
        reason="it was reversed, and a person undid that",
    )


def _cost(operation: Operation, evidence: Applied, otherwise: Amount) -> Amount:
    cost = Amount.parse(evidence.amount or otherwise)
    if cost.unit != operation.amount.unit:
        raise InvalidInput(f"{operation.id} is in {operation.amount.unit}. Give its cost in that.")
    return cost


def _check_covers(operation: Operation, cost: Amount, credited: Amount) -> None:
    if cost < credited:
        raise Conflict(
            f"{operation.id} has had {credited} credited, so it cannot have cost {cost}.",
            operation=operation,
        )


def contradicted(operation: Operation, reason: str) -> Operation:
    return replace(operation, contradicted=True, reason=reason)
