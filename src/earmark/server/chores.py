"""What the server does in the background."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from starlette.types import ASGIApp, Receive, Scope, Send

from earmark.store.engine import Store

WAIT_FOR_START = 1.0
"""Seconds that an app waits to be told that it has started, before it takes itself for mounted."""
_LOOK_EVERY = 0.2


class Chores:
    """Loops that run for as long as the app does.

    An app that is mounted in another is told of no start or stop. Its loops run in a thread
    instead, until its ledger is closed or the process ends.
    """

    def __init__(self, store: Store, *loops: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self._store, self._loops = store, loops
        self._has_lifespan = threading.Event()
        self._start_thread()

    @asynccontextmanager
    async def lifespan(self, _: object) -> AsyncIterator[None]:
        self._has_lifespan.set()
        async with self._running():
            yield

    def middleware(self, app: ASGIApp) -> ASGIApp:
        async def started(scope: Scope, receive: Receive, send: Send) -> None:
            # A thread does not survive a fork, and some servers fork after importing the app.
            if self._needs_thread() and not self._thread.is_alive():
                self._start_thread()
            await app(scope, receive, send)

        return started

    @asynccontextmanager
    async def _running(self) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(loop()) for loop in self._loops]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def _needs_thread(self) -> bool:
        ended = self._store.pool._closed or not threading.main_thread().is_alive()
        return not ended and not self._has_lifespan.is_set()

    def _start_thread(self) -> None:
        async def run_loops() -> None:
            async with self._running():
                while self._needs_thread():
                    await asyncio.sleep(_LOOK_EVERY)

        def work() -> None:
            self._has_lifespan.wait(WAIT_FOR_START)
            if self._needs_thread():
                asyncio.run(run_loops())

        self._thread = threading.Thread(target=work, name="earmark-chores", daemon=True)
        self._thread.start()
