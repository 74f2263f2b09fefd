"""All that a worker does on a timer, besides running jobs."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

from earmark.ledger.flows import can_be_asked, settled_of
from earmark.runtime import expiry, scheduler
from earmark.runtime.callbacks import Callbacks
from earmark.runtime.reconciler import Reconciler
from earmark.runtime.run import Run, SetAside, Tasks
from earmark.values.errors import Corrupt, InvalidInput

INTERVAL = 1.0
"""Seconds between looks for a tick, an unknown operation or an expired reservation."""


class Chores:
    """Each chore says whether it found work. One that calls users' code does so in `tasks`."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._set_aside = SetAside()
        self.tasks: Tasks = {}
        self._chores: dict[str, Callable[[], Awaitable[bool]]] = {
            "fire schedules": partial(scheduler.fire, run),
            "release expired reservations": partial(expiry.release, run),
        }
        for action, receiver in run.settings.receivers.items():
            duty = run, self.tasks, action, receiver
            if can_be_asked(receiver):
                self._chores[f"look up {action}"] = Reconciler(*duty).start
            if settled_of(receiver):
                self._chores[f"run the settled function of {action}"] = Callbacks(*duty).start

    async def do_if_due(self) -> bool:
        run = self._run
        if (now := time.monotonic()) < run.chores_done_at + INTERVAL:
            return False
        run.chores_done_at = now
        skipped = self._set_aside.names()
        doing = [self._do(name) for name in self._chores if name not in skipped]
        found = any(await asyncio.gather(*doing))
        run.settings.answered_at = time.monotonic()
        if found:
            run.look_again()
            run.changed.set()
        return found

    async def _do(self, name: str) -> bool:
        try:
            return await self._chores[name]()
        except (Corrupt, InvalidInput) as error:
            self._set_aside.add(name, f"The worker cannot {name}", error)
            return False
