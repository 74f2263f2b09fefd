"""The second half of every paid call: make it, and record what came of it."""

from __future__ import annotations

import logging
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple

from earmark.ledger import redelivery
from earmark.ledger.session import Session
from earmark.spending.evidence import Accepted, Applied, NoEffect, Pending, as_report
from earmark.spending.records import Call, Operation
from earmark.spending.settlement import end_call
from earmark.values.amount import Amount
from earmark.values.errors import EarmarkError, Unavailable
from earmark.values.interruptions import is_interruption

log = logging.getLogger("earmark")

running_call: ContextVar[Call | None] = ContextVar("earmark.call", default=None)

WAIT_WHEN_INTERRUPTED = 2.0
"""Seconds that an interruption is held back for the settle, since the process may be about to end."""


class Ended(NamedTuple):
    """A call that was made. `error` is what it raised, if that left its outcome unknown."""

    operation: Operation
    result: Any = None
    error: Exception | None = None


@dataclass(frozen=True, slots=True)
class Guard:
    """A claimed call. With a `call`, it must be made and then ended; without, it is a replay."""

    session: Session
    operation: Operation
    call: Call | None
    token: str

    async def run(
        self,
        function: Callable[[], Awaitable[Any]],
        evidence_of: Callable[[Any], Applied | NoEffect | None],
        no_effect: tuple[type[BaseException], ...] = (),
    ) -> Ended:
        """Make the call and settle it. An interruption or a `no_effect` error is then raised."""
        outer = running_call.set(self.call)
        try:
            result = await function()
            if isinstance(result, Pending):
                raise result  # Returned by mistake, it must not pass for a success.
        except Pending as pending:
            return Ended(await self.end(as_report(pending)), error=pending)
        except BaseException as error:
            # Its message may quote the arguments, so only its name is recorded.
            cause = type(error).__name__
            if isinstance(error, no_effect):
                await self.end(NoEffect(f"the action raised {cause}"))
                raise
            operation = await self.end(None, cause)
            if not isinstance(error, Exception):
                raise
            return Ended(operation, error=error)
        finally:
            running_call.reset(outer)
        try:
            evidence = evidence_of(result)
        except BaseException as error:
            # It did return, and left unknown it could be cancelled and then paid again.
            evidence = result if isinstance(result, Applied | NoEffect) else Applied(result)
            words = (
                "%s commits its quote, since its true cost could not be read (%s). Check actual=."
            )
            log.error(words, self.operation.id, type(error).__name__)
            if is_interruption(error):
                await self.end(evidence)
                raise
        return Ended(await self.end(evidence), result)

    async def end(
        self,
        evidence: Applied | NoEffect | Accepted | None,
        error: str | None = None,
        estimate: bool = False,
        also: Sequence[Amount] = (),
    ) -> Operation:
        """Settle. Only an interruption is raised, and the evidence still reaches the ledger.

        If the ledger is away, the operation is returned as it was claimed: unknown.
        """
        claimed, session, request = self.operation, self.session, None
        settling = (claimed.budget, claimed.id, self.token, evidence)
        try:
            request = session.request(
                end_call, *settling, error=error, estimate=estimate, also=also
            )
            return await session.send(request)
        except BaseException as failure:
            request = request or session.request(
                end_call, *settling, error=error, estimate=estimate, also=also
            )
            from_ledger = isinstance(failure, EarmarkError) and not is_interruption(failure)
            is_down = from_ledger and isinstance(failure, Unavailable)
            again = redelivery.keep_sending(session.backend, request, at_once=not is_down)
            if is_down:
                log.warning("%s is unknown until the ledger can be told: %s", claimed.id, failure)
            if from_ledger:
                return claimed
            if session.blocking or isinstance(failure, Exception):
                await session.call(again.done.wait, WAIT_WHEN_INTERRUPTED)
            # A fault of the ledger's happens again. A caller's time limit does not.
            if type(again.error) is type(failure):
                return again.operation or claimed
            raise
