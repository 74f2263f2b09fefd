"""A call's identity, and what a call gets when that identity is taken. No I/O."""

from __future__ import annotations

from typing import Any

from earmark.spending import transitions
from earmark.spending.known import Attempt, Known
from earmark.spending.records import DispatchClaim, Operation
from earmark.spending.transitions import SUCCEEDED
from earmark.spending.verdict import Verdict, decision, replay
from earmark.values.data import literal
from earmark.values.digest import digest, fingerprint
from earmark.values.errors import Conflict, Expired
from earmark.values.names import root_of


def key_of(key: str | None, fields: list[Any] | None) -> str | None:
    """The digest of the fields' values, so that ("a", "bc") is not ("ab", "c")."""
    return key if key is not None or fields is None else digest("key", fields)


def key_texts(fields: list[Any] | None) -> tuple[str, ...] | None:
    if fields is None:
        return None
    return tuple([field.strip() if type(field) is str else literal(field) for field in fields])


def identity(task: str, action: str, args_digest: str, key: str | None) -> str:
    if key is not None:
        return fingerprint("key", root_of(task), action, key)
    return fingerprint("args", task, action, args_digest)


def first_id(identity: str, token: str, repeatable: bool) -> str:
    # Ids follow from the identity, so a ledger restored from a backup makes the same keys again.
    return "op_" + (fingerprint(identity, token) if repeatable else identity)[:24]


def next_id(attempt: Attempt, released: Operation | None) -> tuple[str, int]:
    """The id and the ordinal of a new operation, which may follow one that was released."""
    if released is None:
        return attempt.first_id, 0
    return f"{attempt.first_id}-{released.ordinal + 1:09d}", released.ordinal + 1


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


@decision
def _repeat_of(earlier: Operation, attempt: Attempt, known: Known) -> Verdict:
    if earlier.outside:
        raise Conflict(
            f"{earlier.action} with this key was already paid outside the gate ({earlier.id}, "
            f"{earlier.amount}). Do not pay it again.",
            operation=earlier,
        )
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
        return replay(DispatchClaim(earlier))
    if attempt.may_wait and transitions.is_running(earlier, known.now):
        return replay(DispatchClaim(earlier, running=True))
    raise transitions.outcome_unknown(earlier)


def check_nothing_in_doubt(attempt: Attempt, known: Known) -> None:
    """Without a key, a reworded retry looks like a new call, so none is allowed."""
    for operation in known.unknown:
        alike = not attempt.repeatable or operation.args_digest == attempt.proposal.args_digest
        if alike and not transitions.is_running(operation, known.now):
            raise transitions.outcome_unknown(operation)
