"""What the server does in the background."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from starlette.types import ASGIApp, Receive, Scope, Send


class Chores:
    """Loops that run from the app's start. A mounted app is told of none, so a request serves."""

    def __init__(self, *loops: Callable[[], Coroutine[Any, Any, None]]) -> None:
        self._loops = loops
        self._tasks: list[asyncio.Task[None]] = []

    def _start(self) -> None:
        if not self._tasks or self._tasks[0].get_loop().is_closed():
            self._tasks = [asyncio.create_task(loop()) for loop in self._loops]

    @asynccontextmanager
    async def lifespan(self, _: object) -> AsyncIterator[None]:
        self._start()
        try:
            yield
        finally:
            tasks, self._tasks = self._tasks, []
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def middleware(self, app: ASGIApp) -> ASGIApp:
        async def started(scope: Scope, receive: Receive, send: Send) -> None:
            self._start()
            await app(scope, receive, send)

        return started
