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
from earmark.store.command import Request
from earmark.values.amount import Amount
from earmark.values.errors import EarmarkError, Unavailable
from earmark.values.interruptions import is_interruption

log = logging.getLogger("earmark")

running_call: ContextVar[Call | None] = ContextVar("earmark.call", default=None)

WAIT_WHEN_INTERRUPTED = 2.0
"""Seconds that an interruption is held back for the settle, since the process may be about to end."""
_NOT_YET: Any = object()
_EvidenceOf = Callable[[Any], Applied | NoEffect | None]


class Ended(NamedTuple):
    """A call that was made. `error` is what it raised, if that left its outcome unknown."""

    operation: Operation
    result: Any = None
    error: Exception | None = None


@dataclass(frozen=True)
class Guard:
    """A claimed call. With a `call`, it must be made and then ended; without, it is a replay."""

    session: Session
    operation: Operation
    call: Call | None
    token: str

    async def run(
        self,
        function: Callable[[], Awaitable[Any]],
        evidence_of: _EvidenceOf,
        no_effect: tuple[type[BaseException], ...] = (),
    ) -> Ended:
        """Make the call and settle it. An interruption or a `no_effect` error is then raised."""
        result, evidence, request = _NOT_YET, _NOT_YET, None
        outer = running_call.set(self.call)
        # One `try` covers it all, so no moment is left at which an interruption drops the result.
        try:
            result = await function()
            if isinstance(result, Pending):
                raise result  # Returned by mistake, it must not pass for a success.
            evidence = self._evidence(result, evidence_of)
            request = self._request(evidence)
            return Ended(await self.session.send(request), result)
        except BaseException as error:
            if result is _NOT_YET or isinstance(result, Pending):
                return await self._raised(error, no_effect)
            if evidence is _NOT_YET:
                evidence = self._evidence(result, evidence_of, interrupted=True)
            return Ended(await self._send_again(request or self._request(evidence), error), result)
        finally:
            running_call.reset(outer)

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
        request = None
        try:
            request = self._request(evidence, error=error, estimate=estimate, also=also)
            return await self.session.send(request)
        except BaseException as failure:
            request = request or self._request(evidence, error=error, estimate=estimate, also=also)
            return await self._send_again(request, failure)

    def _request(
        self, evidence: Applied | NoEffect | Accepted | None, **more: Any
    ) -> Request[Operation]:
        claimed = self.operation
        return self.session.request(
            end_call, claimed.budget, claimed.id, self.token, evidence, **more
        )

    async def _raised(
        self, error: BaseException, no_effect: tuple[type[BaseException], ...]
    ) -> Ended:
        if isinstance(error, Pending):
            return Ended(await self.end(as_report(error)), error=error)
        # Its message may quote the arguments, so only its name is recorded.
        cause = type(error).__name__
        if isinstance(error, no_effect):
            await self.end(NoEffect(f"the action raised {cause}"))
            raise error
        operation = await self.end(None, cause)
        if not isinstance(error, Exception):
            raise error
        return Ended(operation, error=error)

    def _evidence(
        self, result: Any, evidence_of: _EvidenceOf, interrupted: bool = False
    ) -> Applied | NoEffect | None:
        try:
            return evidence_of(result)
        except BaseException as error:
            if is_interruption(error) and not interrupted:
                raise
            # It did return, and left unknown it could be cancelled and then paid again.
            words = (
                "%s commits its quote, since its true cost could not be read (%s). Check actual=."
            )
            log.error(words, self.operation.id, type(error).__name__)
            return result if isinstance(result, Applied | NoEffect) else Applied(result)

    async def _send_again(self, request: Request[Operation], failure: BaseException) -> Operation:
        """Leave a settle that failed to be sent again, and pass an interruption on."""
        claimed, session = self.operation, self.session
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
        raise failure
