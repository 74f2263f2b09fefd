"""One run of a worker, from start to stop: finding what is due, and sharing out the places."""

from __future__ import annotations

import asyncio
import itertools
import logging
import math
import time
from collections import Counter, deque
from collections.abc import Coroutine, Mapping
from dataclasses import dataclass, replace
from typing import Any

from earmark.admission.jobs import resume_jobs
from earmark.admission.queries import DueJob, due_jobs
from earmark.admission.records import ClaimOutcome, JobState
from earmark.admission.schedules import fire_schedules
from earmark.admission.workflows import workflows
from earmark.ledger.flows import ReceiverLike
from earmark.ledger.session import Session
from earmark.ledger.task import enter
from earmark.runtime.attempt import RETRY, Attempt
from earmark.runtime.handler import Handler
from earmark.runtime.host import Host
from earmark.runtime.reconciler import Reconciler
from earmark.spending.due import release_expired
from earmark.values.errors import Corrupt, EarmarkError, InvalidInput, Unavailable
from earmark.values.names import ADMIN

log = logging.getLogger("earmark.worker")

POLL = 0.1
"""Seconds between looks for a job."""
CHORES = 1.0
"""Seconds between looks for a tick, an unknown operation or an expired reservation."""
REST = 60.0
"""Seconds that a job or a chore is left alone after an error that retrying will not mend."""
DRAIN_OUTAGE = 30.0
"""Seconds that `drain` waits for the ledger to come back. `run` waits for ever."""
LOOK_AHEAD = 32


@dataclass
class Duties:
    """What a worker was given. `leave_by` is set, from any thread, when it is told to stop."""

    session: Session
    handlers: Mapping[tuple[str, int], Handler[Any]]
    receivers: Mapping[str, ReceiverLike]
    concurrency: int
    brokers: bool
    leave_by: float = math.inf
    answered_at: float = -math.inf
    """When the worker last got through a look at its ledger, for the health probe."""


class Shift:
    """It has an event loop to itself, where no user's code runs."""

    def __init__(self, duties: Duties, users: Host, drain: bool) -> None:
        self._duties, self._host, self._drain = duties, users, drain
        self._session = replace(duties.session, blocking=False)
        self._versions: dict[str, list[int]] = {}
        for workflow, version in duties.handlers:
            self._versions.setdefault(workflow, []).append(version)
        self._reconcilers = {
            action: Reconciler(self._session, users, action, receiver)
            for action, receiver in duties.receivers.items()
        }
        self._jobs: dict[str, asyncio.Task[None]] = {}
        self._lookups: dict[str, asyncio.Task[None]] = {}
        self._consumers: dict[str, asyncio.Task[None]] = {}
        self._places: dict[str, str] = {}
        self._due: dict[str, deque[DueJob]] = {}
        self._served = dict.fromkeys(self._versions, 0)
        self._turns = itertools.count(1)
        self._resting: dict[str, float] = {}
        self._listed_at = self._chores_at = -math.inf
        self._failure: BaseException | None = None
        self._changed, self._stopping = asyncio.Event(), asyncio.Event()
        self._leave = asyncio.get_running_loop().create_future()

    async def work(self) -> None:
        enter(None)
        try:
            await self._serve()
        except Exception as error:
            self._failure = error
        await self._wind_down()
        if self._failure is not None:
            raise self._failure

    async def _serve(self) -> None:
        down_since: float | None = None
        begun = False
        while self._on_duty():
            self._changed.clear()
            settling = self._drain and not (self._jobs or self._lookups or self._consumers)
            try:
                if not begun:
                    await self._begin()
                    begun, settling = True, False
                if settling:
                    self._listed_at = self._chores_at = -math.inf
                found = await self._do_chores() | await self._start_jobs()
            except Unavailable as error:
                if down_since is None:
                    down_since = time.monotonic()
                    log.warning("The worker waits for its ledger: %s", error)
                if self._drain and time.monotonic() > down_since + DRAIN_OUTAGE:
                    raise
                await asyncio.sleep(RETRY)
                continue
            if down_since is not None:
                down_since = None
                log.info("The ledger is back.")
            if settling and not found:
                return
            if not self._drain or self._jobs or self._lookups or self._consumers:
                await self._pause()

    def _on_duty(self) -> bool:
        return self._duties.leave_by == math.inf and self._failure is None

    async def _pause(self) -> None:
        timer = asyncio.get_running_loop().call_later(POLL, self._changed.set)
        await self._changed.wait()
        timer.cancel()

    async def _begin(self) -> None:
        seen = await self._session.run(workflows)
        names = ", ".join(sorted(self._versions)) or "no workflow"
        log.info("The worker has started, for %s.", names)
        runs = {one.name for one in seen if self._session.actor in (None, ADMIN, one.actor)}
        for name in self._versions.keys() - runs:
            log.warning("There is no workflow %s for this worker's actor. Check the policy.", name)
        # Whatever made a refresh fail may be the very thing that this start has mended.
        for workflow in {h.workflow for h in self._duties.handlers.values() if h._reader}:
            await self._session.run(resume_jobs, workflow)
        if self._duties.brokers:
            from earmark.sources import consume

            self._spawn(self._consumers, "", consume(self._session, self._stopping, self._drain))

    async def _wind_down(self) -> None:
        self._stopping.set()
        if self._places:
            log.info("The worker is stopping. Jobs still running: %d.", len(self._places))
        for task in self._lookups.values():
            task.cancel()
        while self._jobs or self._lookups or self._consumers:
            self._changed.clear()
            if time.monotonic() >= self._duties.leave_by and not self._leave.done():
                self._leave.set_result(None)
                for task in self._consumers.values():
                    task.cancel()
                # An attempt that is still refreshing holds nothing, and is not worth waiting for.
                asyncio.get_running_loop().call_later(5, self._cancel_jobs)
            await self._pause()

    def _cancel_jobs(self) -> None:
        for task in self._jobs.values():
            task.cancel()

    def _spawn(
        self, among: dict[str, asyncio.Task[None]], name: str, work: Coroutine[Any, Any, None]
    ) -> None:
        def ended(task: asyncio.Task[None]) -> None:
            del among[name]
            self._changed.set()
            if not task.cancelled():
                self._failure = self._failure or task.exception()

        among[name] = asyncio.create_task(work)
        among[name].add_done_callback(ended)

    async def _do_chores(self) -> bool:
        if (now := time.monotonic()) < self._chores_at + CHORES:
            return False
        self._chores_at = now
        self._resting = {name: until for name, until in self._resting.items() if until > now}
        chores = {"fire schedules": self._fire, "release expired reservations": self._release}
        asks = {f"look up {action}": action for action in self._reconcilers}
        started = [self._chore(name, chore()) for name, chore in chores.items()]
        started += [self._chore(name, self._reconcile(action)) for name, action in asks.items()]
        found = any(await asyncio.gather(*started))
        self._duties.answered_at = time.monotonic()
        if found:
            self._listed_at = self._chores_at = -math.inf
            self._changed.set()
        return found

    async def _chore(self, name: str, work: Coroutine[Any, Any, bool]) -> bool:
        if name in self._resting:
            work.close()
            return False
        try:
            return await work
        except (Corrupt, InvalidInput) as error:
            self._rest(name, f"The worker cannot {name}", error)
            return False

    def _rest(self, name: str, words: str, error: EarmarkError) -> None:
        log.error("%s: %s", words, error)
        self._resting[name] = time.monotonic() + REST

    async def _fire(self) -> bool:
        firings = await self._session.run(fire_schedules)
        for firing in firings:
            if firing.missed:
                log.warning("The schedule %s missed ticks: %s.", firing.schedule, firing.missed)
            if firing.decision:
                log.info("The schedule %s ticked: %s.", firing.schedule, firing.decision.outcome)
        return bool(firings)

    async def _release(self) -> bool:
        if released := await self._session.run(release_expired):
            log.info("Expired reservations released: %d.", released)
        return bool(released)

    async def _reconcile(self, action: str) -> bool:
        reconciler = self._reconcilers[action]
        if action in self._lookups or (self._drain and reconciler.hangs):
            return False
        if not (lookups := await reconciler.take()) or not self._on_duty():
            return False

        async def look_up() -> None:
            await reconciler.look_up(lookups)
            self._listed_at = self._chores_at = -math.inf

        self._spawn(self._lookups, action, look_up())
        return True

    async def _start_jobs(self) -> bool:
        if len(self._places) >= self._duties.concurrency or not self._versions:
            return False
        if not self._list_is_fresh():
            await self._list_due()
        found = bool(self._due)
        self._fill_places()
        return found

    def _list_is_fresh(self) -> bool:
        return bool(self._due) and time.monotonic() < self._listed_at + POLL

    def _fill_places(self) -> None:
        while self._due and len(self._places) < self._duties.concurrency and self._on_duty():
            # The workflow with the fewest places goes next, so a busy one starves no other.
            held = Counter(self._places.values())
            workflow = min(self._due, key=lambda name: (held[name], self._served[name]))
            self._served[workflow] = next(self._turns)
            due = self._due[workflow].popleft()
            if not self._due[workflow]:
                del self._due[workflow]
            self._places[due.id] = workflow
            self._spawn(self._jobs, due.id, self._attempt(due))

    async def _list_due(self) -> None:
        self._listed_at = time.monotonic()
        taken = {*self._jobs, *self._resting}
        limit = min(self._duties.concurrency + len(taken) + LOOK_AHEAD, 1000)
        listed = await self._session.run(due_jobs, self._versions, limit=limit)
        self._due = {}
        for due in listed:
            if due.id not in taken and due.id not in self._jobs:
                self._due.setdefault(due.workflow, deque()).append(due)

    async def _attempt(self, due: DueJob) -> None:
        def make_room() -> None:
            self._places.pop(due.id, None)
            if self._list_is_fresh():
                self._fill_places()
            self._changed.set()

        handler = self._duties.handlers[due.workflow, due.workflow_version]
        attempt = Attempt(self._duties.session, self._host, handler, due)
        try:
            if not await attempt.refresh() or not self._on_duty():
                return
            claim = await attempt.claim()
            if claim.outcome is ClaimOutcome.CLAIMED:
                job = await attempt.run(claim, self._leave, make_room)
                if job is not None and job.state is JobState.UNKNOWN:
                    self._chores_at = -math.inf
            elif claim.job.state in (JobState.RUNNING, JobState.SUCCEEDED):
                # Another worker is ahead of this one in the same list.
                self._listed_at = -math.inf
        except Unavailable as error:
            log.debug("%s could not be claimed: %s", due.id, error)
            await asyncio.sleep(RETRY)
        except EarmarkError as error:
            self._rest(due.id, f"{due.id} is left alone for now", error)
        finally:
            make_room()
