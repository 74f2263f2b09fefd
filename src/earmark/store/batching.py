"""Group commit: callers who arrive while a commit is under way share the next one.

A caller can be interrupted between any two lines. So its side uses only locks and queues that are
written in C, not `Event` or `ThreadPoolExecutor`, and its way out is safe to run a second time.
"""

from __future__ import annotations

import asyncio
import os
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, Literal
from weakref import WeakSet

from earmark.store.command import Request
from earmark.store.driver import PATIENCE
from earmark.store.plan import MAX_LOCKS, Plan, is_bulk
from earmark.store.pool import MAX_CONNECTIONS
from earmark.values.errors import Unavailable

MAX_BATCH = 128
_THREAD_IDLES_FOR = 5.0
_batchers: WeakSet[Batcher] = WeakSet()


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
        self.waiter: threading.Lock | asyncio.Future[None] | None = None

    def finish(self, result: Any = None, error: BaseException | None = None) -> None:
        self.done, self.result, self.error = True, result, error

    def answer(self) -> Any:
        if self.error is not None:
            raise self.error
        return self.result


class _Queue:
    """Tickets that share commits. The queue exists only while it has work."""

    __slots__ = ("name", "server", "waiting")

    def __init__(self, name: str, server: Ticket | None) -> None:
        self.name = name
        self.waiting: deque[Ticket] = deque()
        self.server: Ticket | Literal["next thread"] | threading.Thread | None = server
        """Who commits for it. A ticket means that ticket's caller."""


class Batcher:
    """Named queues of tickets, each served by one thread at a time, with no timer."""

    def __init__(self, serve: Callable[[list[Ticket]], None]) -> None:
        self._serve = serve
        self._closed = False
        self._reset()
        _batchers.add(self)

    def _reset(self) -> None:
        self._lock = threading.RLock()
        self._queues: dict[str, _Queue] = {}
        self._callers: set[int] = set()
        self._ready: deque[_Queue] = deque()
        self._threads: set[threading.Thread] = set()
        self._idle: set[threading.Thread] = set()
        self._wake_up: SimpleQueue[bool] = SimpleQueue()

    def run(self, name: str, ticket: Ticket) -> None:
        """Serve a ticket. A lone caller does the work in its own thread."""
        served = threading.Lock()
        served.acquire()
        ticket.waiter = served
        if not self._enter(name, ticket, may_serve=True):
            served.acquire()

    def submit(self, name: str, ticket: Ticket) -> asyncio.Future[None]:
        """Serve a ticket off the event loop. Cancelling the future does not withdraw it."""
        ticket.waiter = served = asyncio.get_running_loop().create_future()
        self._enter(name, ticket, may_serve=False)
        return served

    def close(self) -> None:
        """Wait for the tickets already taken."""
        self._closed = True
        threads = self._threads.copy()
        for _ in threads:
            self._wake_up.put(True)
        # A signal's handler cannot wait for threads that wait for the call which it interrupted.
        if threading.get_ident() not in self._callers:
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join()

    def _enter(self, name: str, ticket: Ticket, may_serve: bool) -> bool:
        """Serve the ticket here and return True, or leave it in its queue."""
        if (caller := threading.get_ident()) in self._callers:
            raise Unavailable(
                "This call interrupted another that its thread was making, as a signal's handler "
                "does, and would wait for it for ever. Nothing was changed. Make it from a new "
                "thread, as in threading.Thread(target=ledger.freeze, args=[PATH]).start()."
            )
        try:
            try:
                self._callers.add(caller)
                with self._lock:
                    if (queue := self._queues.get(name)) is None:
                        queue = self._queues[name] = _Queue(name, ticket if may_serve else None)
                    if not (serves := queue.server is ticket):
                        queue.waiting.append(ticket)
                if serves:
                    self._serve([ticket])
            finally:
                self._leave(name, ticket)
                self._callers.discard(caller)
        except BaseException:
            with suppress(RuntimeError):
                self._lock.release()  # If it was interrupted just as its block ended.
            self._leave(name, ticket, retry=True)
            self._callers.discard(caller)
            raise
        return serves

    def _leave(self, name: str, ticket: Ticket, retry: bool = False) -> None:
        """See that the queue is served by somebody else, or gone."""
        with self._lock:
            if (queue := self._queues.get(name)) is None:
                return
            if queue.server not in (ticket, None) and not (retry and queue.server == "next thread"):
                return
            if not queue.waiting:
                del self._queues[name]
                return
            queue.server = "next thread"
            self._ready.append(queue)
            if len(self._ready) <= len(self._idle):
                self._wake_up.put(True)
                return
            if self._start_thread():
                return
        self._work(until_idle=True)

    def _start_thread(self) -> bool:
        """Start a thread, unless there are enough. False if none can be, so that nobody would come."""
        self._threads = set(filter(threading.Thread.is_alive, self._threads))
        if len(self._threads) < MAX_CONNECTIONS:
            thread = threading.Thread(target=self._work, name="earmark", daemon=True)
            self._threads.add(thread)
            try:
                thread.start()
            except RuntimeError:  # The interpreter is closing.
                return False
        return True

    def _work(self, until_idle: bool = False) -> None:
        thread = threading.current_thread()
        while True:
            with self._lock:
                self._idle.discard(thread)
                queue = self._ready.popleft() if self._ready else None
                if queue is None and (until_idle or self._closed):
                    self._threads.discard(thread)
                    return
                if queue is None:
                    self._idle.add(thread)
                elif queue.server == "next thread":
                    queue.server = thread
                else:
                    continue  # An interrupted caller handed it over twice.
            if queue is not None:
                self._drain(queue)
                continue
            try:
                self._wake_up.get(timeout=_THREAD_IDLES_FOR)
            except Empty:
                until_idle = True

    def _next_batch(self, queue: _Queue) -> list[Ticket]:
        with self._lock:
            if not queue.waiting:
                del self._queues[queue.name]
            batch: list[Ticket] = []
            locks: set[str] = set()
            while queue.waiting and len(batch) < (1 if is_bulk(queue.name) else MAX_BATCH):
                locks |= queue.waiting[0].plan.locks
                if batch and len(locks) > MAX_LOCKS:
                    break
                batch.append(queue.waiting.popleft())
            return batch

    def _drain(self, queue: _Queue) -> None:
        while batch := self._next_batch(queue):
            too_old = time.monotonic() - 2 * PATIENCE
            for ticket in batch:
                if ticket.since < too_old and not is_bulk(queue.name):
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
        if isinstance(ticket.waiter, asyncio.Future):
            futures.setdefault(ticket.waiter.get_loop(), []).append(ticket.waiter)
        elif ticket.waiter is not None:
            ticket.waiter.release()
    for loop, waiting in futures.items():
        with suppress(RuntimeError):  # Its loop has closed, so nobody is listening.
            loop.call_soon_threadsafe(_resolve, waiting)


def _resolve(futures: list[asyncio.Future[None]]) -> None:
    for future in futures:
        if not future.done():
            future.set_result(None)


def _after_fork_in_child() -> None:
    for batcher in _batchers:
        batcher._reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork_in_child)
