"""What the parts of a worker share during one run, from its start to its stop."""

from __future__ import annotations

import asyncio
import logging
import math
import time
from collections.abc import Coroutine, Mapping
from dataclasses import dataclass
from typing import Any

from earmark.ledger.flows import ReceiverLike
from earmark.ledger.session import Session
from earmark.runtime.handler import Handler
from earmark.runtime.host import Host
from earmark.values.errors import EarmarkError
from earmark.values.records import replace

log = logging.getLogger("earmark.worker")

POLL = 0.1
"""Seconds between looks for a job."""
SET_ASIDE_FOR = 60.0
"""Seconds that a job or a chore is left alone after an error that retrying will not mend."""

Tasks = dict[str, asyncio.Task[None]]


@dataclass
class Settings:
    """A worker's arguments, and the two times that other threads share with its runs."""

    session: Session
    handlers: Mapping[tuple[str, int], Handler[Any]]
    receivers: Mapping[str, ReceiverLike]
    concurrency: int
    brokers: bool
    budgets: list[str] | None
    stop_by: float = math.inf
    """When running jobs are handed back. `Worker.stop` sets it."""
    answered_at: float = -math.inf
    """When the ledger last answered a round of chores, for the health probe."""


class Run:
    """One run. It lives on the worker's own event loop, where no user's code runs."""

    def __init__(self, settings: Settings, host: Host, drain: bool) -> None:
        self.settings, self.host, self.drain = settings, host, drain
        self.session = replace(settings.session, blocking=False)
        self.failure: BaseException | None = None
        self.changed = asyncio.Event()
        """Set to end the main loop's pause early."""
        self.jobs_listed_at = self.chores_done_at = -math.inf

    @property
    def takes_work(self) -> bool:
        return self.settings.stop_by == math.inf and self.failure is None

    def look_again(self) -> None:
        """Make the next pass ask the ledger for both jobs and chores."""
        self.jobs_listed_at = self.chores_done_at = -math.inf

    def spawn(self, tasks: Tasks, name: str, work: Coroutine[Any, Any, None]) -> None:
        """Start `work`, and keep it in `tasks` until it ends. If it raises, the run fails."""

        def ended(task: asyncio.Task[None]) -> None:
            del tasks[name]
            self.changed.set()
            if not task.cancelled():
                self.failure = self.failure or task.exception()

        tasks[name] = asyncio.create_task(work)
        tasks[name].add_done_callback(ended)


class SetAside:
    """The names of the jobs or chores that are left alone for now."""

    def __init__(self) -> None:
        self._until: dict[str, float] = {}

    def add(self, name: str, words: str, error: EarmarkError) -> None:
        log.error("%s: %s", words, error)
        self._until[name] = time.monotonic() + SET_ASIDE_FOR

    def names(self) -> set[str]:
        now = time.monotonic()
        self._until = {name: until for name, until in self._until.items() if until > now}
        return set(self._until)
