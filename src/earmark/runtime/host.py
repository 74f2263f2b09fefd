"""Running users' code away from the worker's own loop, so that none of it can stall the worker."""

from __future__ import annotations

import asyncio
import inspect
import threading
import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextvars import copy_context
from queue import SimpleQueue
from typing import Any

PATIENCE = 20.0
"""Seconds that a worker waits for a refresh or a lookup."""


class Host:
    """Plain functions run in threads, and async ones on `loop`, each in its caller's context.

    The threads are daemons, unlike an executor's, so one that hangs cannot keep a process alive.
    """

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._calls: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._idle = threading.Semaphore(0)
        self._threads = 0

    async def call(self, function: Callable[[Any], Any], argument: Any) -> Any:
        if inspect.iscoroutinefunction(function):
            return await self._on_loop(lambda: function(argument))
        context, answered = copy_context(), Future[Any]()
        self._calls.put((answered, lambda: context.run(function, argument)))
        if not self._idle.acquire(blocking=False):
            self._threads += 1
            threading.Thread(target=self._serve, name="earmark-handler", daemon=True).start()
        answer = _result_of(await asyncio.wrap_future(answered))
        return await self._on_loop(lambda: answer) if inspect.isawaitable(answer) else answer

    def close(self) -> None:
        for _ in range(self._threads):
            self._calls.put(None)

    async def _on_loop(self, start: Callable[[], Awaitable[Any]]) -> Any:
        async def caught() -> tuple[Any, BaseException | None]:
            try:
                return await start(), None
            except BaseException as error:
                return None, error

        running = asyncio.run_coroutine_threadsafe(caught(), self._loop)
        return _result_of(await asyncio.wrap_future(running))

    def _serve(self) -> None:
        while (call := self._calls.get()) is not None:
            self._perform(*call)

    def _perform(self, answered: Future[Any], function: Callable[[], Any]) -> None:
        wanted = answered.set_running_or_notify_cancel()
        outcome: tuple[Any, BaseException | None]
        try:
            outcome = function() if wanted else None, None
        except BaseException as error:
            outcome = None, error
        self._idle.release()
        if wanted:
            answered.set_result(outcome)


def _result_of(outcome: tuple[Any, BaseException | None]) -> Any:
    answer, error = outcome
    if error is None:
        return answer
    if isinstance(error, Exception):
        raise error
    # A handler's sys.exit() or stray cancellation fails its own job, and not the worker.
    raise RuntimeError(f"it raised {error!r}") from error


def trace(error: BaseException) -> str:
    """An error's kind and place, for a log. Its message is left out, as it may quote a payload."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [i for i, frame in enumerate(frames) if frame.filename == __file__]
    theirs = frames[ours[-1] + 1 :] if ours else []
    return f"{type(error).__name__}\n{''.join(traceback.format_list(theirs))}".rstrip()
