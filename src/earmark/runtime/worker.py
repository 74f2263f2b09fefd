"""`earmark.Worker`: runs jobs, fires schedules and settles unknown operations."""

from __future__ import annotations

import asyncio
import math
import threading
import time
from collections.abc import Callable, Coroutine, Iterable, Mapping
from concurrent.futures import Future, wait
from contextvars import copy_context
from datetime import timedelta
from itertools import islice
from typing import Any, Generic, TypeVar, overload

from earmark.admission.queries import MAX_HANDLERS
from earmark.ledger.flows import ReceiverLike, can_be_asked, receiver_of, settled_of
from earmark.ledger.front import AsyncLedger, Ledger
from earmark.runtime.handler import Handler
from earmark.runtime.host import Host
from earmark.runtime.main_loop import MainLoop
from earmark.runtime.run import Run, Settings
from earmark.spending.due import MAX_BUDGETS
from earmark.values.clock import duration
from earmark.values.errors import InvalidInput, shown
from earmark.values.names import check_id, check_path

L = TypeVar("L", bound=Ledger | AsyncLedger)

MAX_CONCURRENCY = 500
GRACE = 25
"""Seconds that running jobs get after `stop`: inside the 30 that supervisors commonly allow."""
SILENCE = 30
"""Seconds without an answer from the ledger after which a worker is not healthy."""


class Worker(Generic[L]):
    """Runs jobs, fires schedules, and looks unknown operations up in `ledger`.

    `work` lists handlers, whose jobs it runs, and actions, whose operations it looks up.
    `receivers` adds plain receivers to look operations up with, by action name. With `budgets`, it
    looks up only the operations under those paths, which keeps apart services whose actions share
    a name. It runs up to `concurrency` jobs at once: plain handlers in threads, async ones on an
    event loop. With `brokers`, it also consumes the policy's NATS and Kafka sources.

    On an `AsyncLedger`, `drain` and `run` are awaited, and async handlers run on the loop that
    awaits them.
    """

    def __init__(
        self,
        ledger: L,
        work: Iterable[Callable[..., Any]] = (),
        *,
        receivers: Mapping[str, ReceiverLike] | None = None,
        concurrency: int = 1,
        brokers: bool = False,
        budgets: str | Iterable[str] | None = None,
    ) -> None:
        if not isinstance(ledger, Ledger | AsyncLedger):
            raise InvalidInput("A worker needs a ledger, from earmark.connect or connect_async.")
        if type(concurrency) is not int or not 1 <= concurrency <= MAX_CONCURRENCY:
            raise InvalidInput(f"A worker's concurrency is a number from 1 to {MAX_CONCURRENCY}.")
        handlers, askable = _handlers_and_receivers(
            [work] if callable(work) else work, receivers or {}
        )
        paths = None if budgets is None else _paths(budgets)
        self._settings = Settings(ledger._session, handlers, askable, concurrency, brokers, paths)
        self._working = threading.Lock()

    @overload
    def drain(self: Worker[Ledger]) -> None: ...
    @overload
    def drain(self: Worker[AsyncLedger]) -> Coroutine[Any, Any, None]: ...
    def drain(self) -> Coroutine[Any, Any, None] | None:
        """Do all that is due, until nothing is. A retry that is due later is left for later."""
        return self._work(drain=True)

    @overload
    def run(self: Worker[Ledger]) -> None: ...
    @overload
    def run(self: Worker[AsyncLedger]) -> Coroutine[Any, Any, None]: ...
    def run(self) -> Coroutine[Any, Any, None] | None:
        """Work until `stop`. An interruption or a cancellation hands the running jobs back."""
        return self._work(drain=False)

    def stop(self, grace: float | timedelta = GRACE) -> None:
        """Claim no more, and hand back any job that still runs after `grace`.

        It returns at once, and may be called from any thread or from a signal handler.
        """
        seconds = duration(grace).total_seconds() if grace else 0
        self._settings.stop_by = min(self._settings.stop_by, time.monotonic() + seconds)

    @property
    def healthy(self) -> bool:
        """Whether it is running, and its ledger has answered it in the last 30 seconds."""
        return self._working.locked() and time.monotonic() < self._settings.answered_at + SILENCE

    def _work(self, drain: bool) -> Coroutine[Any, Any, None] | None:
        if not self._settings.session.blocking:
            return self._await(drain)
        # Async handlers get a loop of their own, which nobody waits for if one of them blocks it.
        runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        loop = runner.get_loop()

        def serve_handlers() -> None:
            with runner:
                loop.run_forever()

        handlers = _thread("earmark-handlers", serve_handlers)
        try:
            ended = self._start(loop, drain)
            try:
                wait([ended])
            except BaseException:
                self.stop(0)
                wait([ended])
                raise
        finally:
            loop.call_soon_threadsafe(loop.stop)
            handlers.join(2)
        return ended.result()

    async def _await(self, drain: bool) -> None:
        ended = asyncio.wrap_future(self._start(asyncio.get_running_loop(), drain))
        try:
            await asyncio.shield(ended)
        except asyncio.CancelledError:
            self.stop(0)
            await asyncio.wait([ended])
            raise

    def _start(self, loop: asyncio.AbstractEventLoop, drain: bool) -> Future[None]:
        if not self._working.acquire(blocking=False):
            raise InvalidInput(
                "This worker is already running. Make another, or raise concurrency."
            )
        host, ended = Host(loop), Future[None]()
        ended.set_running_or_notify_cancel()

        async def main() -> None:
            await MainLoop(Run(self._settings, host, drain)).work()

        def work() -> None:
            try:
                try:
                    asyncio.run(main())
                finally:
                    host.close()
                    self._settings.stop_by = math.inf
                    self._working.release()
            except BaseException as error:
                ended.set_exception(error)
            else:
                ended.set_result(None)

        _thread("earmark-worker", work)
        return ended


def _paths(budgets: str | Iterable[str]) -> list[str]:
    paths = [budgets] if isinstance(budgets, str) else list(islice(budgets, MAX_BUDGETS + 1))
    if not 1 <= len(paths) <= MAX_BUDGETS or not all(isinstance(one, str) for one in paths):
        raise InvalidInput(f"A worker's budgets are 1 to {MAX_BUDGETS} paths, or None for all.")
    return [check_path(path) for path in paths]


def _thread(name: str, work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=copy_context().run, args=[work], name=name, daemon=True)
    thread.start()
    return thread


def _handlers_and_receivers(
    work: Iterable[Callable[..., Any]], receivers: Mapping[str, ReceiverLike]
) -> tuple[dict[tuple[str, int], Handler[Any]], dict[str, ReceiverLike]]:
    """The handlers by workflow and version, and by action the receivers that give a worker work."""
    handlers: dict[tuple[str, int], Handler[Any]] = {}
    named = {check_id(name): receiver_of(receiver) for name, receiver in receivers.items()}
    for name, receiver in named.items():
        if not can_be_asked(receiver) and not hasattr(receiver, "apply"):
            raise InvalidInput(f"The receiver of {name} has no apply, lookup or cancel. Add one.")
    for one in work:
        if isinstance(one, Handler):
            if handlers.setdefault((one.workflow, one.version), one) is not one:
                raise InvalidInput(
                    f"There are two handlers for version {one.version} of {one.workflow}. Keep one."
                )
        elif (action := receiver_of(one)) is one:
            raise InvalidInput(
                f"{shown(getattr(one, '__name__', one))} is neither a handler nor an action. "
                "Decorate it, or pass a plain receiver as receivers={ACTION: receiver}."
            )
        elif named.setdefault(action.name, action) is not action:
            raise InvalidInput(f"Two actions are named {action.name}. Give one of them a name=.")
    if len(handlers) > MAX_HANDLERS:
        raise InvalidInput(f"A worker takes {MAX_HANDLERS} handlers. Share them among several.")
    return handlers, {
        name: one for name, one in named.items() if can_be_asked(one) or settled_of(one)
    }
