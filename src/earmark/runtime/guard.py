"""A guarded call: one commit to claim it, the call itself, and one commit to settle."""

from __future__ import annotations

import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from earmark.ledger.flows import new_token, report, running_call
from earmark.ledger.session import Scope, Session
from earmark.spending.calls import begin_call
from earmark.spending.evidence import Applied, NoEffect
from earmark.spending.records import Call, Operation, OperationState
from earmark.spending.settlement import end_call
from earmark.spending.transitions import outcome_unknown
from earmark.values.amount import Amount

log = logging.getLogger("earmark")

WAIT_FOR_TWIN = 5.0
"""Seconds that a call waits for an identical one that is still running."""


@dataclass(frozen=True, slots=True)
class Guard:
    """A begun call. With a `call`, it must be made and then ended; without, it is a replay."""

    session: Session
    operation: Operation
    call: Call | None
    token: str

    async def end(
        self, evidence: Applied | NoEffect | None, error: str | None = None, estimate: bool = False
    ) -> Operation:
        """Settle. It never raises for the ledger's sake: the operation then stays unknown."""
        claimed = self.operation
        settling = self.session.run(
            end_call,
            claimed.budget,
            claimed.id,
            self.token,
            evidence,
            error=error,
            estimate=estimate,
        )
        return await report(claimed, settling)

    async def run(
        self,
        function: Callable[[], Awaitable[Any]],
        evidence_of: Callable[[Any], Applied | NoEffect],
        no_effect: tuple[type[BaseException], ...] = (),
    ) -> Any:
        """Make the call, record what came of it, and return its result."""
        outer = running_call.set(self.call)
        try:
            result = await function()
        except BaseException as error:
            # Its message may quote the arguments, so only its name is recorded.
            cause = type(error).__name__
            if not isinstance(error, Exception):
                await self.end(None, cause)
                raise
            if isinstance(error, no_effect):
                await self.end(NoEffect(f"the action raised {cause}"))
                raise
            raise outcome_unknown(await self.end(None, cause)) from error
        finally:
            running_call.reset(outer)
        try:
            evidence = evidence_of(result)
        except Exception as error:
            # It did return, and left unknown it could be cancelled and then paid again.
            evidence = result if isinstance(result, Applied) else Applied(result)
            words = (
                "%s commits its quote, since its true cost could not be read (%s). Check actual=."
            )
            log.error(words, self.operation.id, type(error).__name__)
        await self.end(evidence)
        return result


async def begin(
    inside: Scope, session: Session, action: str, args: dict[str, Any], cost: Amount, **options: Any
) -> Guard:
    """Claim a call in the enclosing task, or find that it has succeeded. Refusals are raised.

    `options` are those of `begin_call`.
    """
    if inside.refresh is not None:
        await inside.refresh(session)
    if inside.tool_call_id is not None:
        options["tool_call_id"] = inside.tool_call_id
    token, pause = new_token(), 0.005
    give_up = time.monotonic() + WAIT_FOR_TWIN
    while True:
        claim = await session.run(begin_call, inside.path, action, args, cost, token, **options)
        assert claim is not None
        if claim.call is not None or claim.operation.state is OperationState.SUCCEEDED:
            return Guard(session, claim.operation, claim.call, token)
        if not claim.running:
            raise outcome_unknown(claim.operation)
        options["may_wait"] = time.monotonic() < give_up
        await session.sleep(pause)
        pause = min(pause * 2, 0.1)
