"""A guarded call: one commit to claim it, the call itself, and one commit to settle."""

from __future__ import annotations

import logging
import os
import secrets
import time
from typing import Any

from earmark.ledger.claimed import Ended, Guard
from earmark.ledger.flows import new_token
from earmark.ledger.session import Scope, Session
from earmark.spending.calls import begin_call
from earmark.spending.records import OperationState
from earmark.spending.transitions import outcome_unknown
from earmark.values.amount import Amount
from earmark.values.errors import ApprovalRejected, ApprovalRequired, OutcomeUnknown, OverBudget

__all__ = ["Guard", "NoRoomYet", "begin", "result_of"]

log = logging.getLogger("earmark")

WAIT_FOR_TWIN = 5.0
"""Seconds that a call waits for one that it may be a repeat of, and that is still running."""


class _Process:
    """This process. A fork is another, and has been connected only since it began."""

    def __init__(self) -> None:
        self.id, self.began_at = secrets.token_hex(8), time.monotonic()


_process = _Process()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: vars(_process).update(vars(_Process())))


class NoRoomYet(OverBudget):
    """A call that gave `least` would fit once others settle. Nothing is recorded: ask again."""


async def begin(
    inside: Scope,
    session: Session,
    action: str,
    args: dict[str, Any],
    cost: Amount,
    *,
    may_be_retry: bool | None = None,
    **options: Any,
) -> Guard:
    """Claim a call in the enclosing task, or find that it has succeeded. Refusals are raised.

    `options` are those of `begin_call`.

    A call that `may_be_retry` waits for those that were in flight when this process connected, since
    their process may be dead. By default, that is a call with no key that is not repeatable.
    """
    if inside.refresh is not None:
        await inside.refresh(session)
    if inside.tool_call_id is not None:
        options["tool_call_id"] = inside.tool_call_id
    if inside.labels:
        options["task_labels"] = inside.labels
    token, pause = new_token(), 0.005
    give_up = time.monotonic() + WAIT_FOR_TWIN
    if may_be_retry is None:
        may_be_retry = not any(map(options.get, ("key", "key_fields", "repeatable")))
    while True:
        if may_be_retry:
            since = max(session.backend.connected_at, _process.began_at)
            options |= {"process": _process.id, "connected_for": time.monotonic() - since}
        claim = await session.run(begin_call, inside.path, action, args, cost, token, **options)
        if claim is None:
            raise NoRoomYet("Other calls hold the money.", budget=inside.path, requested=cost)
        if claim.call is not None or claim.operation.state is OperationState.SUCCEEDED:
            return Guard(session, claim.operation, claim.call, token)
        if not claim.running:
            raise outcome_unknown(claim.operation)
        options["may_wait"] = time.monotonic() < give_up
        await session.sleep(pause)
        pause = min(pause * 2, 0.1)


def result_of(ended: Ended) -> Any:
    """What an action's function returned. If it raised, its outcome is unknown."""
    if (cause := ended.error) is None:
        return ended.result
    unknown = outcome_unknown(ended.operation)
    if isinstance(cause, ApprovalRequired | ApprovalRejected | OverBudget):
        outer, refusal = ended.operation.action, type(cause).__name__
        advice = (
            f"{outer} called another action, which raised {refusal}, and {outer} may have had an "
            f"effect of its own by then. Call the two in turn from a plain function. Or, if {outer} "
            f"does nothing before that call, declare it with no_effect=[earmark.{refusal}]."
        )
        log.error("%s", advice)  # Under an adapter, only the model sees the error.
        unknown = OutcomeUnknown(f"{unknown} {advice}", **unknown.facts)
    raise unknown from cause
