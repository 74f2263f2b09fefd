"""Finding the jobs that are due, and sharing a worker's slots among them."""

from __future__ import annotations

import asyncio
import itertools
import math
import time
from collections import Counter, deque

from earmark.admission.queries import DueJob, due_jobs
from earmark.admission.records import ClaimOutcome, JobState
from earmark.runtime.attempt import RETRY, Attempt
from earmark.runtime.job_claims import Claims
from earmark.runtime.run import POLL, Run, SetAside, Tasks, log
from earmark.values.errors import EarmarkError, Unavailable

LOOK_AHEAD = 32
"""Jobs that are listed beyond the free slots, so that one listing serves for several claims."""
HOLD_BACK = 60.0
"""Seconds that other jobs are held back for one that runs alone: before it, and again during it."""


class JobRunner:
    """A job has a slot while its handler runs, and a task until its end is recorded."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.versions: dict[str, list[int]] = {}
        for workflow, version in run.settings.handlers:
            self.versions.setdefault(workflow, []).append(version)
        self.tasks: Tasks = {}
        self.slots: dict[str, str] = {}
        """The workflow of each job that has a slot."""
        self.hand_back = asyncio.get_running_loop().create_future()
        """Resolved when the running jobs must be handed back."""
        self._due: dict[str, deque[DueJob]] = {}
        self._last_turn = dict.fromkeys(self.versions, 0)
        self._turns = itertools.count(1)
        self._claims = Claims(run.session)
        self._set_aside = SetAside()
        self._due_alone: DueJob | None = None
        self._running_alone: str | None = None
        self._holding_since: float | None = None

    async def start_due(self) -> bool:
        """Start as many jobs as there are free slots, and say whether any was due."""
        if len(self.slots) >= self._run.settings.concurrency or not self.versions:
            return False
        if not self._list_is_fresh():
            await self._list_due()
        found = bool(self._due or self._due_alone)
        self._fill_slots()
        return found

    def _list_is_fresh(self) -> bool:
        return bool(self._due) and time.monotonic() < self._run.jobs_listed_at + POLL

    async def _list_due(self) -> None:
        self._run.jobs_listed_at = time.monotonic()
        taken = {*self.tasks, *self._set_aside.names()}
        limit = min(self._run.settings.concurrency + len(taken) + LOOK_AHEAD, 1000)
        listed = await self._run.session.run(due_jobs, self.versions, limit=limit)
        self._due, self._due_alone = {}, None
        for due in listed:
            if due.id in taken or due.id in self.tasks:
                continue
            if due.alone:
                self._due_alone = self._due_alone or due
            else:
                self._due.setdefault(due.workflow, deque()).append(due)

    def _has_free_slot(self) -> bool:
        return len(self.slots) < self._run.settings.concurrency and self._run.takes_work

    def _fill_slots(self) -> None:
        if self._holds_back_for_a_lone_job():
            return
        while self._due and self._has_free_slot():
            # The workflow with the fewest slots goes next, so a busy one starves no other.
            held = Counter(self.slots.values())
            workflow = min(self._due, key=lambda name: (held[name], self._last_turn[name]))
            self._last_turn[workflow] = next(self._turns)
            self._start(self._due[workflow].popleft())
            if not self._due[workflow]:
                del self._due[workflow]

    def _holds_back_for_a_lone_job(self) -> bool:
        """Start a job that should run alone once the others have ended, and hold new ones back.

        When workers keep dying, this tells the job that kills them from those that ran beside it.
        """
        now = time.monotonic()
        if self._running_alone is not None and self._running_alone not in self.tasks:
            self._running_alone = self._holding_since = None
        if self._running_alone is None and self._due_alone is None:
            self._holding_since = None
            return False
        self._holding_since = self._holding_since or now
        in_time = now < self._holding_since + HOLD_BACK
        may_start = self._running_alone is None and not (self.tasks and in_time)
        if may_start and (due := self._due_alone) and self._has_free_slot():
            log.warning("%s runs alone, since a worker was lost while running it.", due.id)
            self._due_alone, self._running_alone, self._holding_since = None, due.id, now
            self._start(due)
            return True
        return in_time

    def _start(self, due: DueJob) -> None:
        self.slots[due.id] = due.workflow
        self._run.spawn(self.tasks, due.id, self._attempt(due))

    async def _attempt(self, due: DueJob) -> None:
        run = self._run

        def free_slot() -> None:
            self.slots.pop(due.id, None)
            if self._list_is_fresh():
                self._fill_slots()
            run.changed.set()

        handler = run.settings.handlers[due.workflow, due.workflow_version]
        attempt = Attempt(run.settings.session, run.host, handler, due)
        try:
            if not await attempt.refresh() or not run.takes_work:
                return
            claim = await attempt.claim(self._claims)
            if claim.outcome is ClaimOutcome.CLAIMED:
                job = await attempt.run(claim, self.hand_back, free_slot)
                if job is not None and job.state is JobState.UNKNOWN:
                    run.chores_done_at = -math.inf
            elif claim.job.state in (JobState.RUNNING, JobState.SUCCEEDED):
                # Another worker is ahead of this one in the same list.
                run.jobs_listed_at = -math.inf
        except Unavailable as error:
            log.debug("%s could not be claimed: %s", due.id, error)
            await asyncio.sleep(RETRY)
        except EarmarkError as error:
            self._set_aside.add(due.id, f"{due.id} is left alone for now", error)
        finally:
            free_slot()
