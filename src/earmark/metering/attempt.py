"""Watching a model's answer go by, and settling its request once, however the answer ends."""

from __future__ import annotations

import sys
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import nullcontext, suppress
from time import monotonic

import anyio
import httpx2

from earmark.ledger.session import complete
from earmark.metering.api import Report, json_in
from earmark.metering.bill import Bill, Charge
from earmark.metering.options import Options
from earmark.runtime import guard
from earmark.spending.evidence import Applied, NoEffect
from earmark.values.records import replace

NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)


class Attempt:
    """One request to a provider, from its claim to its one settlement."""

    def __init__(self, begun: guard.Guard, bill: Bill, options: Options) -> None:
        self._bill, self._options, self._blocking = bill, options, begun.session.blocking
        self._open = [begun]
        """Emptied by whoever settles. A list, since `pop` is safe among threads."""
        self._report, self._unread = Report(), bytearray()
        self._streams, self._sent_at = False, monotonic()

    async def watch(self, response: httpx2.Response) -> httpx2.Response:
        """The response to pass on, whose body settles the call as it is read."""
        status = response.status_code
        if status == 400:
            return await self._rejected(response)
        if not response.is_success:
            free = self._options.is_free(status)
            await (self._release(status) if free else self._unseen(f"status {status}"))
            return response
        self._streams = "event-stream" in response.headers.get("Content-Type", "")
        return _decoded(response, (_Body if self._blocking else _AsyncBody)(self, response))

    async def passed(self, piece: bytes) -> bytes:
        """What to pass on. A stream is settled before its last event, where a reader may stop."""
        self._unread += piece
        if not self._streams:
            return piece
        if b"\n" not in piece:
            return b""
        whole, newline, self._unread = self._unread.rpartition(b"\n")
        kept = b"".join(line for line in (whole + newline).splitlines(True) if self._noted(line))
        if self._report.failed and not (self._report.final and self._report.answer.get("usage")):
            await self._failed_in_stream()
        elif self._report.final:
            await self._reported()
        return kept

    async def finish(self) -> bytes:
        """Settle at the end of the body, and return what is left of it."""
        if self._streams:
            rest = await self.passed(b"\n") if self._unread else b""
            await self._cut_short("a stream that broke off")
            return rest
        if isinstance(answer := json_in(self._unread), dict):
            self._report = Report(answer)
        await self._reported()
        return b""

    async def fail(self, error: BaseException) -> None:
        cause, is_cancelled = type(error).__name__, not isinstance(error, Exception)
        if isinstance(error, NEVER_SENT):
            await self._end(NoEffect("no connection was made"), cause)
        elif (self._streams and not isinstance(error, httpx2.TimeoutException)) or (
            is_cancelled and self._bill.worst.ask.streams
        ):
            await self._cut_short(cause)
        else:
            await self._unseen(cause)

    async def leave(self) -> None:
        await (self._cut_short if self._streams else self._unseen)("an abandoned answer")

    def leave_from_anywhere(self, wait: float) -> None:
        """The garbage collector can close a stream while this very thread is inside the ledger."""
        if not self._open or sys.is_finalizing():
            return
        begun = self._open[0]
        self._open[0] = replace(begun, session=replace(begun.session, blocking=True))
        thread = threading.Thread(target=lambda: complete(self.leave()), name="earmark-meter")
        with suppress(RuntimeError):
            thread.start()
            thread.join(wait)

    def _noted(self, line: bytearray) -> bool:
        """Note a line of a stream, and say whether the caller gets it."""
        if not line.startswith(b"data:"):
            return True
        if isinstance(event := json_in(line[5:]), dict):
            self._bill.api.note(self._report, event)
            only_usage = event.get("usage") and not event.get("choices")
            return not (only_usage and self._bill.worst.ask.hides_usage)
        if line[5:].strip() == b"[DONE]":
            self._bill.api.note(self._report, None)
        return True

    async def _rejected(self, response: httpx2.Response) -> httpx2.Response:
        """Only its body says whether a 400 is billed."""
        content = response.read() if self._blocking else await response.aread()
        if isinstance(error := json_in(content), dict) and self._bill.api.charges_for(error):
            await self._end(self._bill.filtered(), "a content filter's refusal")
        else:
            await self._release(400)
        return _decoded(response, httpx2.ByteStream(content))

    async def _failed_in_stream(self) -> None:
        """A stream has sent its 200 already, so this is how it says what a 500 would."""
        if self._report.writing or not self._options.is_free(500):
            await self._cut_short("an error in its stream")
        else:
            await self._end(NoEffect("the provider's stream held only an error"), "an error")

    async def _release(self, status: int) -> None:
        await self._end(NoEffect(f"the provider answered {status}"), f"status {status}")

    async def _reported(self) -> None:
        if self._open:
            await self._end(self._bill.reported(self._report), "usage that could not all be priced")

    async def _cut_short(self, cause: str) -> None:
        if self._open:
            await self._end(self._bill.cut_short(self._report, monotonic() - self._sent_at), cause)

    async def _unseen(self, cause: str) -> None:
        await self._end(self._bill.unseen(self._report), cause)

    async def _end(self, outcome: Charge | NoEffect, cause: str) -> None:
        try:
            begun = self._open.pop()
        except IndexError:
            return
        # A cancelled scope would stop every await. A blocking caller has none, and no event loop.
        with nullcontext() if begun.session.blocking else anyio.CancelScope(shield=True):
            if isinstance(outcome, NoEffect):
                await begun.end(outcome)
            elif outcome.estimate and not self._options.estimate:
                await begun.end(None, cause)
            else:
                cost, *also = outcome.amounts()
                evidence = Applied(outcome.result or None, cost, reference=outcome.reference)
                await begun.end(
                    evidence, cause if outcome.estimate else None, outcome.estimate, also
                )


def _decoded(
    response: httpx2.Response, body: httpx2.SyncByteStream | httpx2.AsyncByteStream
) -> httpx2.Response:
    headers = response.headers.copy()
    for name in ("Content-Encoding", "Content-Length"):
        headers.pop(name, None)
    return httpx2.Response(
        response.status_code, headers=headers, stream=body, extensions=response.extensions
    )


class _Watched:
    def __init__(self, attempt: Attempt, response: httpx2.Response) -> None:
        self._attempt, self._response = attempt, response

    def __del__(self) -> None:
        self._attempt.leave_from_anywhere(wait=0)


class _Body(_Watched, httpx2.SyncByteStream):
    def __iter__(self) -> Iterator[bytes]:
        try:
            for piece in self._response.iter_bytes():
                yield complete(self._attempt.passed(piece))
        except Exception as error:
            complete(self._attempt.fail(error))
            raise
        yield complete(self._attempt.finish())

    def close(self) -> None:
        # The provider is stopped first, since the estimate counts its time up to now.
        try:
            self._response.close()
        finally:
            self._attempt.leave_from_anywhere(wait=5)


class _AsyncBody(_Watched, httpx2.AsyncByteStream):
    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            async for piece in self._response.aiter_bytes():
                yield await self._attempt.passed(piece)
        except Exception as error:
            await self._attempt.fail(error)
            raise
        yield await self._attempt.finish()

    async def aclose(self) -> None:
        try:
            await self._response.aclose()
        finally:
            await self._attempt.leave()
