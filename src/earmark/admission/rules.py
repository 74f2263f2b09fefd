"""Whether an event may start work, and whether a job still may run. No I/O."""

from __future__ import annotations

from datetime import datetime
from enum import Enum, auto
from fnmatch import fnmatchcase

from earmark.admission.records import Job, JobState, Overlap, Workflow
from earmark.spending.checks import check_allowed, is_expired
from earmark.spending.records import Resource
from earmark.values.errors import Denied

WAITING = JobState.WAITING
PENDING = JobState.PENDING
RUNNING = JobState.RUNNING
UNKNOWN = JobState.UNKNOWN
SUCCEEDED = JobState.SUCCEEDED
FAILED = JobState.FAILED
EXPIRED = JobState.EXPIRED
DENIED = JobState.DENIED
SUPERSEDED = JobState.SUPERSEDED
CANCELLED = JobState.CANCELLED
FINAL = frozenset({SUCCEEDED, FAILED, EXPIRED, DENIED, SUPERSEDED, CANCELLED})
_ABANDONED = {EXPIRED, DENIED, SUPERSEDED, CANCELLED}

TRANSITIONS: dict[JobState | None, set[JobState]] = {
    None: {WAITING, PENDING},
    WAITING: {PENDING, EXPIRED, SUPERSEDED, CANCELLED},
    PENDING: {RUNNING, *_ABANDONED},
    RUNNING: {WAITING, PENDING, UNKNOWN, *FINAL},
    UNKNOWN: {PENDING, *FINAL},
    FAILED: {PENDING},
}

SCHEDULE = "schedule:"
"""Starts the source of a schedule's ticks. No other source's name has a colon."""
ONE_AT_A_TIME = (Overlap.COALESCE, Overlap.QUEUE)


class Age(Enum):
    """How an event's version stands to its resource's."""

    STALE = auto()
    CURRENT = auto()
    AHEAD = auto()


def age(resource: Resource | None, version: int | str | None, was_replaced: bool) -> Age:
    if resource is None:
        return Age.AHEAD
    if version is None or version == resource.version:
        return Age.CURRENT
    if isinstance(version, int) and isinstance(resource.version, int):
        return Age.STALE if version < resource.version else Age.AHEAD
    return Age.STALE if was_replaced else Age.AHEAD


def listens_to(workflow: Workflow, source: str) -> bool:
    return source in workflow.sources or source.startswith(SCHEDULE)


def check_admissible(workflow: Workflow, source: str, resource: Resource | None) -> None:
    if not listens_to(workflow, source):
        raise Denied(f"{source} is not one of the sources of {workflow.name}. An admin can add it.")
    check_allowed(resource, workflow.actor)


def may_run_in(workflow: Workflow, path: str) -> bool:
    """Whether a path is the workflow's default or matches its globs. A `*` stops at a slash."""
    segments = path.split("/")
    return path == workflow.budget or any(
        len(parts := glob.split("/")) == len(segments) and all(map(fnmatchcase, segments, parts))
        for glob in workflow.budgets
    )


def check_may_run_in(workflow: Workflow, path: str) -> None:
    if not may_run_in(workflow, path):
        raise Denied(f"{path} is not one of the budgets of {workflow.name}. An admin can add it.")


def awaits_version(job: Job) -> bool:
    return job.state is WAITING and job.waiting_for is None


def wait_ends(job: Job, workflow: Workflow) -> datetime:
    return (job.waited_since or job.created_at) + workflow.max_wait


def waited_out(job: Job, workflow: Workflow, now: datetime) -> str | None:
    """Why a waiting job has expired. That holds whether or not a worker has noticed yet."""
    if job.state is not WAITING:
        return None
    if is_expired(job.expires_at, now):
        return "its event expired while it waited"
    return "it waited longer than max_wait" if is_expired(wait_ends(job, workflow), now) else None


def is_disowned(job: Job, workflow: Workflow) -> bool:
    """Whether a job that is not under way has a source, version or budget that its workflow dropped."""
    accepted = listens_to(workflow, job.source) and job.workflow_version in workflow.versions
    in_budget = not job.for_tenant or may_run_in(workflow, job.budget)
    return job.state in (WAITING, PENDING) and not (accepted and in_budget)


def is_outdated(job: Job, resource: Resource | None) -> bool:
    return resource is not None and job.version is not None and job.version != resource.version


def has_attempts_left(job: Job, workflow: Workflow) -> bool:
    return job.attempts - job.attempts_before_retry < workflow.max_attempts
