"""Watching a model's answer go by, and settling its request once, however the answer ends."""

from __future__ import annotations

import logging
import sys
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import httpx2
from pydantic_core import from_json

from earmark.ledger.session import complete
from earmark.runtime import claims, guard
from earmark.spending.evidence import Applied, NoEffect

log = logging.getLogger("earmark")

Json = dict[str, Any]
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)


@dataclass(slots=True)
class Report:
    """What an answer says of its cost. `answer` has the shape of an unstreamed one."""

    answer: Json = field(default_factory=dict)
    final: bool = False


class Meter:
    """One attempt, from its claim to its one settlement."""

    def __init__(
        self,
        begun: guard.Guard,
        request: httpx2.Request,
        note: Callable[[Report, Json | None], None],
        priced: Callable[[Json], Applied],
        hides_usage: bool,
        estimate: bool,
    ) -> None:
        self.request = request
        self._note, self._priced, self._estimate = note, priced, estimate
        self._hides_usage, self._streams = hides_usage, False
        self._open = [begun]
        self._report, self._unread = Report(), bytearray()

    async def watch(self, response: httpx2.Response, body: Any) -> httpx2.Response:
        status = response.status_code
        if not response.is_success:
            # 408 and 499 are timeouts, and any other 5xx may have come after the model ran.
            refused = status in (307, 308, 529) or (status // 100 == 4 and status not in (408, 499))
            evidence = NoEffect(f"the provider answered {status}") if refused else None
            await self._end(evidence, f"status {status}")
            return response
        headers = response.headers.copy()
        self._streams = "event-stream" in headers.get("Content-Type", "")
        # The body is passed on decoded.
        for name in ("Content-Encoding", "Content-Length"):
            headers.pop(name, None)
        return httpx2.Response(
            status, headers=headers, stream=body(self, response), extensions=response.extensions
        )

    async def passed(self, piece: bytes) -> bytes:
        """What to pass on. A stream is settled before its last event, where a reader may stop."""
        self._unread += piece
        if not self._streams:
            return piece
        if b"\n" not in piece:
            return b""
        whole, newline, self._unread = self._unread.rpartition(b"\n")
        kept = b"".join(line for line in (whole + newline).splitlines(True) if self._noted(line))
        if self._report.final and self._open:
            await self._end_as_reported()
        return kept

    async def finish(self) -> bytes:
        """Settle at the end of the body, and return what is left of it."""
        rest = b""
        if self._streams:
            rest = await self.passed(b"\n") if self._unread else b""
        elif isinstance(answer := json_in(self._unread), dict):
            self._report = Report(answer, final=True)
        if self._open:
            await self._end_as_reported()
        return rest

    async def fail(self, error: BaseException) -> None:
        unsent = NoEffect("no connection was made") if isinstance(error, _NEVER_SENT) else None
        await self._end(unsent, type(error).__name__)

    async def leave(self) -> None:
        await self._end(None, "an abandoned answer")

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
            self._note(self._report, event)
            return not (self._hides_usage and event.get("usage") and not event.get("choices"))
        if line[5:].strip() == b"[DONE]":
            self._note(self._report, None)
        return True

    async def _end_as_reported(self) -> None:
        evidence = None
        try:
            if self._report.final:
                evidence = self._priced(self._report.answer)
        except Exception as error:
            log.warning("A model's usage could not be priced (%s).", type(error).__name__)
        await self._end(evidence, "no usage that could be priced")

    async def _end(self, evidence: Applied | NoEffect | None, cause: str) -> None:
        try:
            begun = self._open.pop()
        except IndexError:
            return
        ending = (evidence, cause if evidence is None else None, self._estimate)
        await (begun.end(*ending) if begun.session.blocking else claims.settle(begun, *ending))


class _Watched:
    def __init__(self, meter: Meter, response: httpx2.Response) -> None:
        self._meter, self._response = meter, response

    def __del__(self) -> None:
        self._meter.leave_from_anywhere(wait=0)


class Body(_Watched, httpx2.SyncByteStream):
    def __iter__(self) -> Iterator[bytes]:
        try:
            for piece in self._response.iter_bytes():
                yield complete(self._meter.passed(piece))
        except Exception as error:
            complete(self._meter.fail(error))
            raise
        yield complete(self._meter.finish())

    def close(self) -> None:
        self._meter.leave_from_anywhere(wait=5)
        self._response.close()


class AsyncBody(_Watched, httpx2.AsyncByteStream):
    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            async for piece in self._response.aiter_bytes():
                yield await self._meter.passed(piece)
        except Exception as error:
            await self._meter.fail(error)
            raise
        yield await self._meter.finish()

    async def aclose(self) -> None:
        await self._meter.leave()
        await self._response.aclose()


def json_in(content: bytes | bytearray) -> Any:
    try:
        return from_json(content)
    except ValueError:
        return None
