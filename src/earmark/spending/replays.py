"""A call's identity, and what a call gets when that identity is taken. No I/O."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from earmark.spending import transitions
from earmark.spending.known import Attempt, Known
from earmark.spending.records import DispatchClaim, Operation
from earmark.spending.transitions import KEPT, SUCCEEDED
from earmark.spending.verdict import Change, Verdict, decision, journal, refuse, replay
from earmark.values import keys
from earmark.values.data import literal
from earmark.values.digest import digest, fingerprint
from earmark.values.errors import Conflict, Expired
from earmark.values.records import replace

_GUESSES = 50


def key_of(key: str | None, fields: list[Any] | None) -> str | None:
    """The digest of the fields' values, so that ("a", "bc") is not ("ab", "c")."""
    return key if key is not None or fields is None else digest("key", fields)


def key_texts(fields: list[Any] | None) -> tuple[str, ...] | None:
    if fields is None:
        return None
    return tuple([field.strip() if type(field) is str else literal(field) for field in fields])


def fields_of(key: str, args: dict[str, Any]) -> list[Any] | None:
    """The fields of a key that came as a digest, as release 1 sends it, if they are arguments."""
    guesses = (keys.fields_at(args, places) for places in keys.guesses(args, _GUESSES))
    return next((fields for fields in guesses if digest("key", fields) == key), None)


def first_id(identity: str, token: str = "", repeatable: bool = False) -> str:
    # Ids follow from the identity, so a ledger restored from a backup makes the same keys again.
    return "op_" + (fingerprint(identity, token) if repeatable else identity)[:24]


def next_id(attempt: Attempt, released: Operation | None) -> tuple[str, int]:
    """The id and the ordinal of a new operation, which may follow one that was released."""
    if released is None:
        return attempt.first_id, 0
    return f"{attempt.first_id}-{released.ordinal + 1:09d}", released.ordinal + 1


def as_try(operation: Operation, attempt: Attempt, released: Operation | None) -> Operation:
    """A new operation, with what its repeats will need to know of it."""
    operation = replace(operation, origin=attempt.origin, process=attempt.process)
    if released is None:
        return operation
    key = (released if released.unseen_key == KEPT else operation).idempotency_key
    return replace(operation, retry_of=attempt.first_id, idempotency_key=key)


def check_may_know(budget: str, known: Known) -> None:
    """Of a key that was used on a budget where it has no role, a caller learns nothing more."""
    if budget in known.unreadable:
        raise Conflict("That key is already in use. Use another.")


def repeat_of(earlier: Operation, attempt: Attempt, known: Known) -> Verdict:
    check_may_know(earlier.budget, known)
    verdict = _repeat_of(earlier, attempt, known)
    facts = {"args_digest": attempt.proposal.args_digest}
    verdict.about = earlier.budget, "operation", earlier.id, facts
    return verdict


def _for_job(earlier: Operation, known: Known) -> list[Change]:
    """A replay writes nothing, unless a job would be left with no sign of why it paid nothing."""
    task = known.budgets[-1]
    if task.job_id in (None, earlier.job_id):
        return []
    return [journal(task.path, "job.replayed", str(task.job_id), operation=earlier.id)]


@decision
def _repeat_of(earlier: Operation, attempt: Attempt, known: Known) -> Verdict:
    if earlier.outside:
        raise Conflict(
            f"{earlier.action} with this key was already paid outside the gate ({earlier.id}, "
            f"{earlier.amount}). Do not pay it again.",
            operation=earlier,
        )
    _check_same_function(earlier, attempt)
    if earlier.args_digest != attempt.proposal.args_digest:
        raise Conflict(
            f"{earlier.action} was already called with this key and other arguments ({earlier.id}, "
            f"{earlier.state}, {earlier.amount}). Repeat that call exactly, or use another key.",
            operation=earlier,
        )
    if earlier.state is SUCCEEDED and earlier.result_gone:
        raise Expired(
            f"{earlier.action} has already succeeded ({earlier.id}) and was not run again, but its "
            "result is no longer kept. Read it from the receiver.",
            operation=earlier,
        )
    if earlier.state is SUCCEEDED:
        return replay(DispatchClaim(earlier), *_for_job(earlier, known))
    if attempt.may_wait and transitions.is_running(earlier, known.now):
        return replay(DispatchClaim(earlier, running=True))
    raise transitions.outcome_unknown(earlier)


def _check_same_function(earlier: Operation, attempt: Attempt) -> None:
    """An action is named after its function, so two functions can share a name by accident."""
    first, this = earlier.origin, attempt.origin
    if first is None or this is None or first == this:
        return
    if first in attempt.namesakes or _class_of(first) != _class_of(this):
        raise Conflict(
            f"{this} was not run: {first} made the same call ({earlier.id}), and both are the "
            f"action {earlier.action}. If they make different payments, give this one a name= of "
            f"its own. If they make the same one, declare it with name='{earlier.action}'.",
            operation=earlier,
        )


def _class_of(origin: str) -> str:
    return origin.partition(":")[2].rpartition("<locals>.")[2].rpartition(".")[0]


def in_doubt(attempt: Attempt, known: Known) -> Verdict | None:
    """Without a key, a reworded retry looks like a new call, so none follows an unanswered one."""
    for operation in known.unknown:
        if not transitions.is_running(operation, known.now):
            return refuse(transitions.outcome_unknown(operation))
    for operation in known.unknown:
        if _may_have_died(operation, attempt, known.now):
            if attempt.may_wait:
                return replay(DispatchClaim(operation, running=True))
            return refuse(transitions.outcome_unknown(operation))
    return None


def _may_have_died(running: Operation, attempt: Attempt, now: datetime) -> bool:
    """Whether the caller may be a process that was started in place of the one that made this call."""
    if attempt.connected_for is None or running.process == attempt.process:
        return False
    return (now - (running.dispatched_at or now)).total_seconds() >= attempt.connected_for
