"""A worker's run: start, then chores and jobs in turn until it is told to stop, then shut down."""

from __future__ import annotations

import asyncio
import time

from earmark.admission.jobs import resume_jobs
from earmark.admission.workflows import workflows
from earmark.ledger.task import enter
from earmark.runtime.attempt import RETRY
from earmark.runtime.chores import Chores
from earmark.runtime.job_runner import JobRunner
from earmark.runtime.run import POLL, Run, Tasks, log
from earmark.spending.queries import budget
from earmark.values.errors import Denied, NotFound, Unavailable
from earmark.values.names import ADMIN

DRAIN_OUTAGE = 30.0
"""Seconds that `drain` waits for the ledger to come back. `run` waits for ever."""


class MainLoop:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._jobs, self._chores = JobRunner(run), Chores(run)
        self._consumers: Tasks = {}
        self._stopping = asyncio.Event()

    async def work(self) -> None:
        enter(None)
        try:
            await self._repeat()
        except Exception as error:
            self._run.failure = error
        await self._shut_down()
        if self._run.failure is not None:
            raise self._run.failure

    def _is_busy(self) -> bool:
        return bool(self._jobs.tasks or self._chores.tasks or self._consumers)

    async def _repeat(self) -> None:
        run = self._run
        down_since: float | None = None
        started = False
        while run.takes_work:
            run.changed.clear()
            # A drain ends after a pass that began with nothing under way, and found nothing.
            may_be_last = run.drain and started and not self._is_busy()
            try:
                if not started:
                    await self._start()
                    started = True
                if may_be_last:
                    run.look_again()
                found = await self._chores.do_if_due() | await self._jobs.start_due()
            except Unavailable as error:
                if down_since is None:
                    down_since = time.monotonic()
                    log.warning("The worker waits for its ledger: %s", error)
                if run.drain and time.monotonic() > down_since + DRAIN_OUTAGE:
                    raise
                await asyncio.sleep(RETRY)
                continue
            if down_since is not None:
                down_since = None
                log.info("The ledger is back.")
            if may_be_last and not found:
                return
            if not run.drain or self._is_busy():
                await self._pause()

    async def _pause(self) -> None:
        timer = asyncio.get_running_loop().call_later(POLL, self._run.changed.set)
        await self._run.changed.wait()
        timer.cancel()

    async def _start(self) -> None:
        run, session, handled = self._run, self._run.session, self._jobs.versions.keys()
        seen = await session.run(workflows)
        log.info("The worker has started, for %s.", ", ".join(sorted(handled)) or "no workflow")
        runnable = {one.name for one in seen if session.actor in (None, ADMIN, one.actor)}
        for name in handled - runnable:
            log.warning("There is no workflow %s for this worker's actor. Check the policy.", name)
        for path in run.settings.budgets or ():
            try:
                await session.run(budget, path)
            except (NotFound, Denied):
                log.warning("There is no budget %s for this worker's actor. Check the path.", path)
        # Whatever made a refresh fail may be the very thing that this start has mended.
        for workflow in {h.workflow for h in run.settings.handlers.values() if h._reader}:
            await session.run(resume_jobs, workflow)
        if run.settings.brokers:
            from earmark.sources import consume

            run.spawn(self._consumers, "", consume(session, self._stopping, run.drain))

    async def _shut_down(self) -> None:
        self._stopping.set()
        if self._jobs.slots:
            log.info("The worker is stopping. Jobs still running: %d.", len(self._jobs.slots))
        _cancel(self._chores.tasks)
        while self._is_busy():
            self._run.changed.clear()
            if time.monotonic() >= self._run.settings.stop_by and not self._jobs.hand_back.done():
                self._jobs.hand_back.set_result(None)
                _cancel(self._consumers)
                # An attempt that is still refreshing holds nothing, and is not worth waiting for.
                asyncio.get_running_loop().call_later(5, _cancel, self._jobs.tasks)
            await self._pause()


def _cancel(tasks: Tasks) -> None:
    for task in tasks.values():
        task.cancel()
