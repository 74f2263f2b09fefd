"""One attempt at one job: refresh, claim, run under a renewed lease, and finish."""

from __future__ import annotations

import asyncio
import inspect
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from earmark.admission import jobs, resources
from earmark.admission.queries import DueJob
from earmark.admission.records import Job, JobClaim, JobState
from earmark.ledger.session import Scope, Session, in_event_loop
from earmark.ledger.task import enter
from earmark.runtime import host
from earmark.runtime.handler import Handler
from earmark.runtime.job_claims import Claims
from earmark.spending.records import Quote, Resource
from earmark.values.errors import (
    ApprovalRequired,
    EarmarkError,
    InvalidInput,
    LeaseLost,
    OutcomeUnknown,
    Unavailable,
)
from earmark.values.records import replace

log = logging.getLogger("earmark.worker")

RETRY = 0.5
"""Seconds between tries while the ledger is unavailable."""


class Attempt:
    """It lives on the worker's own loop. `session` is as the worker's user opened it."""

    def __init__(
        self, session: Session, runs_on: host.Host, handler: Handler[Any], due: DueJob
    ) -> None:
        self._handlers_session = replace(session, actor=due.actor)
        self._session = replace(self._handlers_session, blocking=False)
        self._host, self._handler, self._due = runs_on, handler, due
        self._reader = handler._reader if due.resource else None
        self._loop = asyncio.get_running_loop()
        self._refresh_error: str | None = None
        self._leased_at = 0.0

    async def refresh(self) -> bool:
        """Re-read the job's resource. If that fails, the job is put off."""
        if self._reader is None or await self._refresh():
            return True
        await self._session.run(jobs.put_off_job, self._due.id, self._refresh_error or "")
        return False

    async def claim(self, claims: Claims) -> JobClaim:
        claim = await claims.claim(self._due)
        self._leased_at = time.monotonic()
        if (
            claim.lease is None
            and claim.job.finished_at
            and claim.job.state is not JobState.SUCCEEDED
        ):
            _log_state(claim.job)
        return claim

    async def run(
        self, claim: JobClaim, hand_back: asyncio.Future[None], returned: Callable[[], None]
    ) -> Job | None:
        """Run a claimed job, or hand it back at `hand_back`. None if its end could not be recorded."""
        job, lease = claim.job, claim.lease or ""
        span = claim.lease_for.total_seconds() if claim.lease_for else 0
        if job.workflow_version != self._handler.version:
            # Since it was listed, it has coalesced with an event for another handler.
            return await self._session.run(jobs.finish_job, job.id, lease, retry_after=0)
        log.debug("%s of %s starts attempt %d.", job.id, job.workflow, job.attempts)
        handling = asyncio.create_task(self._handle(job, lease))
        pause: float | None = span / 3
        try:
            either: list[asyncio.Future[Any]] = [handling, hand_back]
            while not (await asyncio.wait(either, timeout=pause, return_when="FIRST_COMPLETED"))[0]:
                pause = await self._renew(lease, span)
        finally:
            handling.cancel()
            returned()
        # The next job's claim takes two turns of the loop to send. It can then share a commit with
        # this finish.
        for _ in range(2):
            await asyncio.sleep(0)
        while True:
            try:
                return _log_state(await self._finish(job.task, lease, handling))
            except Unavailable as error:
                if hand_back.done() or time.monotonic() > self._leased_at + span:
                    log.warning(
                        "%s could not be finished, and its lease will lapse: %s", job.id, error
                    )
                    return None
                await asyncio.sleep(RETRY)
            except LeaseLost:
                log.warning(
                    "%s ran past its lease, so this attempt does not count as done.", job.id
                )
                return None

    async def _handle(self, job: Job, lease: str) -> Exception | None:
        function = self._handler._function
        session = self._handlers_session
        if not inspect.iscoroutinefunction(function):
            session = replace(session, blocking=True)
        refresh = self._before_dispatch if self._reader else None
        enter(Scope(session, job.task, lease, refresh, labels=job.labels))
        try:
            await self._host.call(function, job)
        except Exception as error:
            return error
        return None

    async def _renew(self, lease: str, span: float) -> float | None:
        """Renew the lease, and say when to do so next."""
        try:
            await self._session.run(jobs.renew_job, self._due.id, lease)
        except Unavailable:
            return min(RETRY, span / 3)
        except EarmarkError:
            # The handler is not interrupted: it cannot spend, and may yet bring evidence.
            log.warning("%s is no longer this worker's, so its run cannot spend.", self._due.id)
            return None
        self._leased_at = time.monotonic()
        return span / 3

    async def _finish(self, task: str, lease: str, handling: asyncio.Task[Exception | None]) -> Job:
        run, id = self._session.run, self._due.id
        if not handling.done() or handling.cancelled():
            return await run(jobs.finish_job, id, lease, retry_after=0)
        if self._refresh_error:
            # Even if it returned: a framework may have told the model, and carried on.
            return await run(jobs.put_off_job, id, self._refresh_error, lease=lease)
        if (error := handling.result()) is None:
            return await run(jobs.finish_job, id, lease)
        if (quote := _approval_request(error)) is not None:
            with suppress(InvalidInput):
                return await run(jobs.finish_job, id, lease, waiting_for=quote.id)
            # The request's own advice, to approve and call again, would not help.
            cause = _asked_outside(quote, task)
            log.warning("The handler of %s failed. %s", id, cause)
            return await run(jobs.finish_job, id, lease, error=cause)
        job = await run(jobs.finish_job, id, lease, error=_described(error))
        _log_error(id, error)
        return job

    async def _before_dispatch(self, session: Session) -> None:
        """Called from the handler's own thread or loop."""
        if session.blocking and in_event_loop() and inspect.iscoroutinefunction(self._reader):
            raise InvalidInput(
                "A plain action would block the loop that this job's async refresh needs. Make "
                "the action `async def`, or call it through asyncio.to_thread."
            )
        reading = asyncio.run_coroutine_threadsafe(self._refresh(), self._loop)
        if not (reading.result() if session.blocking else await asyncio.wrap_future(reading)):
            raise Unavailable(
                f"{self._due.resource} could not be refreshed, so nothing was dispatched. Stop; "
                "the job will run again."
            )

    async def _refresh(self) -> bool:
        # Recorded under the lease, a new version would move the job's pin instead of stopping it.
        enter(None)
        try:
            if not await self._read(confirmed=False):
                await self._read(confirmed=True)
        except Exception as error:
            self._refresh_error = type(error).__name__
            cause = str(error) if isinstance(error, EarmarkError) else host.trace(error)
            log.warning("%s waits, since its refresh failed: %s", self._due.id, cause)
            return False
        self._refresh_error = None
        return True

    async def _read(self, confirmed: bool) -> bool:
        assert self._reader and self._due.resource
        id = self._due.resource
        async with asyncio.timeout(host.PATIENCE):
            reading = await self._host.call(self._reader, id)
        version, allowed = reading, None
        if isinstance(reading, Resource) and (reading.id, reading.actors) == (id, None):
            version, allowed = reading.version, reading.allowed
        elif not isinstance(reading, int | str):
            raise InvalidInput(
                f"The refresh returned a {type(reading).__name__}. Return the version of {id}, or "
                "an earmark.Resource with that id and no actors."
            )
        return await self._session.run(resources.record_reading, id, version, allowed, confirmed)


def _approval_request(error: BaseException) -> Quote | None:
    """The quote that needs approval, however a framework wrapped the refusal."""
    errors = [error]
    for one in errors:
        if isinstance(one, ApprovalRequired) and "quote" in one.facts:
            return one.quote
        inner = [*one.exceptions] if isinstance(one, BaseExceptionGroup) else []
        errors += [e for e in (*inner, one.__cause__) if e is not None and e not in errors]
    return None


def _asked_outside(quote: Quote, task: str) -> str:
    return (
        f"{quote.action} needs approval ({quote.id}), but it was called in {quote.budget}, outside "
        f"the job's own task, {task}, so the job cannot wait for the answer. Call it without "
        "opening another task, and start any thread with contextvars.copy_context().run."
    )


def _log_error(job_id: str, error: Exception) -> None:
    match error:
        case OutcomeUnknown(facts={"operation": operation}):
            named = f"{operation.id} of {operation.action}"
            if operation.pending:
                log.info("%s waits for %s, which is pending at its receiver.", job_id, named)
                return
            cause = f" ended with {type(error.__cause__).__name__} and" if error.__cause__ else ""
            words = f"OutcomeUnknown: {named}{cause} holds {operation.held}."
        case EarmarkError(facts={"rule": str()}):
            # A rule's refusal is written for the journal, so it quotes no label or argument.
            words = f"{type(error).__name__}: {error}"
        case _:
            words = host.trace(error)
    log.warning("The handler of %s raised %s", job_id, words)


def _described(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    with suppress(Exception):  # Its __str__ is the user's code too.
        return f"{type(error).__name__}: {error}".removesuffix(": ")
    return type(error).__name__


def _log_state(job: Job) -> Job:
    level = logging.ERROR if job.state is JobState.FAILED else logging.INFO
    why = f": {job.reason.rstrip('.')}" if job.reason else ""
    quote = f" ({job.waiting_for})" if job.waiting_for else ""
    state = job.state if job.state in (JobState.SUCCEEDED, JobState.FAILED) else f"is {job.state}"
    log.log(level, "%s of %s %s%s%s.", job.id, job.workflow, state, why, quote)
    return job
