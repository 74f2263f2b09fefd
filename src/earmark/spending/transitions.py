"""The lives of operations and approvals, and what each piece of evidence does. No I/O."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any

from earmark.spending.evidence import Applied, NoEffect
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
    (RESERVED, UNKNOWN): "dispatch is claimed",
    (RESERVED, RELEASED): "recheck fails, cancel or expiry",
    (UNKNOWN, SUCCEEDED): "evidence of the effect",
    (UNKNOWN, RELEASED): "evidence that none can happen",
    (RELEASED, SUCCEEDED): "late evidence",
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
    return replace(operation, state=state, **changes)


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


def _succeeded(operation: Operation, now: datetime, cost: Amount, evidence: Applied) -> Operation:
    late = operation.state is RELEASED
    kept = operation.disputed and evidence.result is None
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
        reason="it was released, and then evidence showed that it took effect" if late else None,
    )


def is_running(operation: Operation, now: datetime) -> bool:
    """Whether the caller that claimed it may still bring the answer."""
    waiting = operation.state is UNKNOWN and not operation.raised and not operation.disputed
    return waiting and operation.deadline is not None and now < operation.deadline


def needs_person(operation: Operation, now: datetime) -> bool:
    """Whether it belongs in the inbox: nothing else is going to settle or explain it."""
    if operation.state is not UNKNOWN:
        return operation.contradicted
    if is_running(operation, now):
        return False
    overdue = now >= (operation.dispatched_at or now) + ATTENTION_AFTER
    return operation.disputed or overdue or not operation.lookups


def too_late_to_arrive(operation: Operation) -> datetime:
    return (operation.deadline or operation.created_at) + MARGIN


def absence_is_proof(
    operation: Operation, started_at: datetime, now: datetime, remembers_for: timedelta
) -> bool:
    """Whether finding nothing, at a receiver that enforces deadlines, shows there was no effect."""
    # Either reading of the clock may be the wrong one, so both must be inside the span.
    forgotten_at = (operation.dispatched_at or operation.created_at) + remembers_for
    return all(too_late_to_arrive(operation) < at < forgotten_at for at in (started_at, now))


def outcome_unknown(operation: Operation) -> OutcomeUnknown:
    return OutcomeUnknown(
        f"The outcome of {operation.action} ({operation.id}) is unknown, so {operation.held} stays "
        "held. Do not send it again: reconcile it, or have a person resolve it in the inbox.",
        operation=operation,
    )


def after_evidence(
    operation: Operation,
    evidence: Applied | NoEffect,
    now: datetime,
    digest_matches: bool,
    allowed_unasked: Callable[[Amount], bool],
) -> Operation:
    """A dispatched operation, once its receiver has spoken."""
    if isinstance(evidence, NoEffect):
        if operation.state is SUCCEEDED:
            return _contradicted(operation, "it succeeded, but its receiver now reports no effect")
        if operation.state is UNKNOWN and not operation.disputed:
            return released(operation, now, evidence.reason)
        return operation if operation.disputed else replace(operation, due_at=None)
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
        if matches and (evidence.amount is None or cost == operation.committed):
            return operation
        operation = _contradicted(
            operation, f"it was settled at {operation.committed}, but {other}"
        )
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
            return operation
        if now < (safe := too_late_to_arrive(operation)):
            raise OutcomeUnknown(
                f"The request of {operation.id} may still arrive. Look again after {stamp(safe)}.",
                operation=operation,
            )
        # People can be wrong, so the reconciler goes on looking.
        return replace(released(operation, now, evidence.reason), due_at=now + MARGIN)
    cost = Amount.parse(evidence.amount or max(operation.amount, operation.held))
    if cost.unit != operation.amount.unit:
        raise InvalidInput(f"{operation.id} is in {operation.amount.unit}. Give its cost in that.")
    if operation.state is not SUCCEEDED:
        return _succeeded(operation, now, cost, evidence)
    if evidence.amount is None:
        cost = operation.committed
    if cost < operation.committed:
        raise Conflict(
            f"{operation.id} has committed {operation.committed}. Credit the difference.",
            operation=operation,
        )
    return replace(operation, committed=cost, contradicted=False)


def _contradicted(operation: Operation, reason: str) -> Operation:
    return replace(operation, contradicted=True, reason=reason)
