"""Calling a receiver between two commits. No transaction is open while it runs."""

from __future__ import annotations

import inspect
import logging
import secrets
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

from earmark.ledger.claimed import Guard, running_call
from earmark.ledger.session import Session, scope
from earmark.ledger.settled import run_settled
from earmark.spending import operations, settlement
from earmark.spending.evidence import Accepted, Applied, NoEffect, Pending, Receiver
from earmark.spending.records import Call, Lookup, Operation
from earmark.spending.transitions import REMEMBERS_FOR
from earmark.values.clock import Duration
from earmark.values.errors import Denied, InvalidInput

log = logging.getLogger("earmark")


class _Finder(Protocol):
    def lookup(self, call: Call, /) -> Any: ...


ReceiverLike = Receiver | _Finder | Callable[..., Any]
"""What can be reconciled with: a receiver, a lookup alone, or an action, which is its own."""


def current_call() -> Call:
    """The call that the running action or receiver is making, with its idempotency key."""
    if (call := running_call.get()) is None:
        raise Denied("current_call() works only inside a running action. Call it from there.")
    return call


def new_token() -> str:
    return secrets.token_hex(16)


def receiver_of(receiver: ReceiverLike) -> Any:
    return getattr(receiver, "_earmark_receiver", receiver)


async def ask(
    session: Session, method: Callable[..., Any], call: Call
) -> Applied | NoEffect | None:
    outer = running_call.set(call)
    try:
        evidence = await session.call(method, call)
    finally:
        running_call.reset(outer)
    if isinstance(evidence, Pending):
        raise evidence
    if evidence is not None and not isinstance(evidence, Applied | NoEffect):
        log.error(
            "The receiver of %s returned a %s. Return earmark.Applied or earmark.NoEffect.",
            call.operation_id,
            type(evidence).__name__,
        )
        raise TypeError("not evidence")
    return evidence


async def dispatch(
    session: Session,
    id: str,
    receiver: Receiver,
    deadline_after: Duration = operations.DEADLINE_AFTER,
) -> Operation:
    """Claim a reservation, call the receiver once, and settle. Returns the state that it reached.

    `id` is the reserved operation's, and `receiver.apply` makes the call. The receiver is told that
    the call's deadline is `deadline_after` from now.
    """
    if receiver_of(receiver) is not receiver:
        raise InvalidInput(
            "An action makes its own quote, so that its cost and key hold. Call it inside a task. "
            "Nothing was dispatched."
        )
    apply = getattr(receiver, "apply", None)
    if not callable(apply):
        raise InvalidInput("A receiver needs a method apply(call). Nothing was dispatched.")
    session.check_can_call(apply)
    if (inside := scope.get()) is not None and inside.refresh is not None:
        await inside.refresh(session)
    token = new_token()
    claim = await session.run(operations.claim_dispatch, id, token, deadline_after=deadline_after)
    if (call := claim.call) is None:
        return claim.operation
    guard = Guard(session, claim.operation, call, token)
    ended = await guard.run(lambda: ask(session, apply, call), lambda evidence: evidence)
    if ended.error is not None and not isinstance(ended.error, Pending):
        log.warning("%s is unknown: its receiver raised %s.", id, type(ended.error).__name__)
    return ended.operation


async def reconcile(session: Session, id: str, receiver: ReceiverLike) -> Operation:
    """Look a dispatched operation up, and record what is found. It is never sent again.

    `id` is the operation's, and `receiver` is its action, or any object with a `lookup`. If nothing
    is found, the call is no longer running and the receiver can cancel, it is asked to.
    """
    lookup, target = await session.run(settlement.begin_lookup, id), receiver_of(receiver)
    if target is not receiver and target.name != lookup.operation.action:
        # That another action finds nothing says nothing of this one.
        raise InvalidInput(
            f"{id} is a call of {lookup.operation.action}, so {target.name} cannot look it up. "
            "Give its own action."
        )
    if lookup.call is not None and not could_have_made(receiver, lookup.call.args):
        raise InvalidInput(
            f"{id} has arguments that this {target.name} does not take, so it may be another "
            "service's call. Give the action that made it."
        )
    after = await look_up(session, lookup, receiver)
    if lookup.call and after.state is not lookup.operation.state and settled_of(receiver):
        await run_settled(session, settled_of(receiver), lookup.call, after)
    return after


def settled_of(receiver: ReceiverLike) -> Any:
    """An action's `settled` function, or None."""
    return getattr(receiver_of(receiver), "_earmark_settled", None)


def could_have_made(receiver: ReceiverLike, args: dict[str, Any]) -> bool:
    """False if `receiver` is an action that does not take `args`, as when two share a name."""
    could_take = getattr(receiver_of(receiver), "_could_take", None)
    return could_take is None or could_take(args)


def finder_of(target: Any) -> Any:
    """A receiver's lookup. A ready-made one has a fuller form, which can raise `Pending`."""
    lookup: Any = getattr(target, "lookup", None)
    find: Any = getattr(lookup, "_earmark_find", None)
    # A wrapper of someone's own copies the attribute, and must not be passed over.
    if find is None or find != getattr(lookup, "__wrapped__", None):
        return lookup
    return partial(find, lookup.__self__) if inspect.ismethod(lookup) else find


def can_be_asked(receiver: ReceiverLike) -> bool:
    return any(getattr(receiver_of(receiver), name, None) for name in ("lookup", "cancel"))


async def _report(
    session: Session, method: Callable[..., Any], call: Call
) -> Applied | NoEffect | Accepted | None:
    try:
        return await ask(session, method, call)
    except Pending as pending:
        return Accepted(pending.reference, pending.within)


async def look_up(session: Session, lookup: Lookup, receiver: ReceiverLike) -> Operation:
    target = receiver_of(receiver)
    find, cancel = finder_of(target), getattr(target, "cancel", None)
    if not lookup.may_cancel:
        cancel = None
    if lookup.call is None or not (find or cancel):
        return lookup.operation
    session.check_can_call(find or cancel)  # type: ignore[arg-type]
    evidence, error, cancelled = None, None, False
    try:
        if find:
            evidence = await _report(session, find, lookup.call)
        # A pending operation may be cancelled only once it has taken longer than was said.
        overdue = isinstance(evidence, Accepted) and lookup.operation.pending
        if cancel and (evidence is None or overdue):
            evidence, cancelled = await _report(session, cancel, lookup.call) or evidence, True
    except Exception as failure:
        error = type(failure).__name__
        log.warning("The lookup of %s raised %s.", lookup.operation.id, error)
    remembers_for = getattr(target, "remembers_for", None)
    enforces = getattr(target, "enforces_deadline", False) is True
    forgets_at_once = remembers_for is not None and not remembers_for
    return await session.run(
        settlement.end_lookup,
        lookup.operation.id,
        lookup.started_at,
        evidence,
        cancelled=cancelled,
        error=error,
        enforces_deadline=bool(find) and enforces and not forgets_at_once,
        remembers_for=remembers_for or REMEMBERS_FOR,
    )
