"""Whether an event may start work, and whether a job still may run. No I/O."""

from __future__ import annotations

from enum import Enum, auto

from earmark.admission.records import Job, JobState, Overlap, Workflow
from earmark.spending.records import Resource
from earmark.spending.rules import check_allowed
from earmark.values.errors import Denied

WAITING, PENDING, RUNNING, UNKNOWN, SUCCEEDED, FAILED, EXPIRED, DENIED, SUPERSEDED, CANCELLED = (
    JobState
)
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


def check_admissible(workflow: Workflow, source: str, resource: Resource | None) -> None:
    if source not in workflow.sources and not source.startswith(SCHEDULE):
        raise Denied(f"{source} is not one of the sources of {workflow.name}. An admin can add it.")
    check_allowed(resource, workflow.actor)


def awaits_version(job: Job) -> bool:
    return job.state is WAITING and job.waiting_for is None


def is_outdated(job: Job, resource: Resource | None) -> bool:
    return resource is not None and job.version is not None and job.version != resource.version


def has_attempts_left(job: Job, workflow: Workflow) -> bool:
    return job.attempts - job.forgiven < workflow.max_attempts
