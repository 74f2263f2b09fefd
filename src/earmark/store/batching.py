"""Group commit: callers who arrive while a commit is under way share the next one."""

from __future__ import annotations

import asyncio
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from earmark.store.command import Request
from earmark.store.driver import PATIENCE
from earmark.store.pool import MAX_CONNECTIONS
from earmark.store.tx import Plan
from earmark.values.errors import Unavailable

MAX_BATCH = 128


class Ticket:
    """A request on its way through the store. It is `done` once it has a result or an error."""

    __slots__ = ("done", "error", "plan", "request", "result", "since", "waiter")

    def __init__(self, request: Request[Any], plan: Plan) -> None:
        self.request = request
        self.plan = plan
        self.since = time.monotonic()
        self.done = False
        self.result: Any = None
        self.error: BaseException | None = None
        self.waiter: threading.Event | asyncio.Future[None] | None = None

    def finish(self, result: Any = None, error: BaseException | None = None) -> None:
        self.done, self.result, self.error = True, result, error

    def answer(self) -> Any:
        if self.error is not None:
            raise self.error
        return self.result


class Lanes:
    """Queues of tickets, each served by one thread at a time, with no timer."""

    def __init__(self, serve: Callable[[list[Ticket]], None]) -> None:
        self._serve = serve
        self._reset()

    def _reset(self) -> None:
        self._pid = os.getpid()
        self._lock = threading.Lock()
        self._busy: dict[str, deque[Ticket]] = {}
        self._threads = ThreadPoolExecutor(MAX_CONNECTIONS, "earmark")

    def run(self, lane: str, ticket: Ticket) -> None:
        """Serve a ticket. A lone caller does the work in its own thread."""
        if self._pid != os.getpid():
            self._reset()
        with self._lock:
            if (queue := self._busy.get(lane)) is None:
                self._busy[lane] = deque()
            else:
                ticket.waiter = served = threading.Event()
                queue.append(ticket)
        if queue is not None:
            served.wait()
            return
        try:
            self._serve([ticket])
        finally:
            if self._still_busy(lane):
                self._hand_over(lane)

    def submit(self, lane: str, ticket: Ticket) -> asyncio.Future[None]:
        """Serve a ticket off the event loop. Cancelling the future does not withdraw it."""
        if self._pid != os.getpid():
            self._reset()
        ticket.waiter = served = asyncio.get_running_loop().create_future()
        with self._lock:
            idle = lane not in self._busy
            self._busy.setdefault(lane, deque()).append(ticket)
        if idle:
            self._hand_over(lane)
        return served

    def close(self) -> None:
        """Wait for the tickets already taken."""
        if self._pid == os.getpid():
            self._threads.shutdown()

    def _still_busy(self, lane: str) -> bool:
        with self._lock:
            if self._busy[lane]:
                return True
            del self._busy[lane]
            return False

    def _hand_over(self, lane: str) -> None:
        try:
            self._threads.submit(self._drain, lane)
        except RuntimeError:  # The ledger or the interpreter is closing, and they need an answer.
            self._drain(lane)

    def _drain(self, lane: str) -> None:
        while self._still_busy(lane):
            queue = self._busy[lane]
            batch = [queue.popleft() for _ in range(min(len(queue), MAX_BATCH))]
            too_old = time.monotonic() - 2 * PATIENCE
            for ticket in batch:
                if ticket.since < too_old:
                    ticket.finish(error=Unavailable("The ledger is too far behind. Try again."))
            try:
                if waiting := [ticket for ticket in batch if not ticket.done]:
                    self._serve(waiting)
            except BaseException as error:
                for ticket in batch:
                    if not ticket.done:
                        ticket.finish(error=error)
            _wake(batch)


def _wake(batch: list[Ticket]) -> None:
    futures: dict[asyncio.AbstractEventLoop, list[asyncio.Future[None]]] = {}
    for ticket in batch:
        if isinstance(ticket.waiter, threading.Event):
            ticket.waiter.set()
        elif ticket.waiter is not None:
            futures.setdefault(ticket.waiter.get_loop(), []).append(ticket.waiter)
    for loop, waiting in futures.items():
        with suppress(RuntimeError):  # Its loop has closed, so nobody is listening.
            loop.call_soon_threadsafe(_resolve, waiting)


def _resolve(futures: list[asyncio.Future[None]]) -> None:
    for future in futures:
        if not future.done():
            future.set_result(None)
