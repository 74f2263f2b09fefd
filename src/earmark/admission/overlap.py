"""Finding the jobs that a job or an event overlaps.

Jobs overlap if they are in one group: those on one resource, or those from one schedule. Most groups
have few unfinished jobs. One query, which a plan can hold, fetches them all, and each question is
then answered in memory. For a long group, each is put to the database, which reads only its answer.
So every question is written twice here: as a test of a job, and in SQL.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from earmark.admission import rules
from earmark.admission.records import Event, Job
from earmark.admission.rules import PENDING, RUNNING, SCHEDULE, UNKNOWN, WAITING
from earmark.admission.tables import JOBS
from earmark.spending.access import resource_lock
from earmark.spending.checks import is_expired
from earmark.spending.records import Resource
from earmark.store.paging import unindexed
from earmark.store.plan import Wanted, root_lock
from earmark.store.table import Query, Table
from earmark.store.tx import Tx
from earmark.values.clock import to_micros
from earmark.values.data import dumps

LONG = 16
"""A group with this many unfinished jobs is not held in memory."""

# Spelt so that jobs_by_outcome cannot be used: it has every group's jobs in a state, and PostgreSQL
# may choose it while the table is small and keep that plan.
_STATE = unindexed("state")
# A partial index is used only by a query that repeats its condition. These are the conditions of
# jobs_in_group, jobs_by_version and jobs_waiting. A job's group is in the column `lane`.
_UNFINISHED = (
    f"lane IS NOT NULL AND {_STATE} "
    "NOT IN ('succeeded', 'failed', 'expired', 'denied', 'superseded', 'cancelled')"
)
_BY_VERSION = "lane IS NOT NULL AND (finished_at IS NULL OR started = 1)"
_WAITING = f"{_STATE} = 'waiting'"
_NUMBER = """CASE WHEN substr(version, 1, 1) <> '"' THEN CAST(version AS BIGINT) END"""

_IN_GROUP = f"lane = ? AND workflow = ? AND {_UNFINISHED}"
# The state comes before the workflow in the index, so naming its values lets each be sought.
_ANY_STATE = f"{_STATE} IN ('pending', 'running', 'unknown', 'waiting')"
_FEW = Query(JOBS, "overlap_group", where=_UNFINISHED, tail=f"LIMIT {LONG}")


@dataclass(frozen=True)
class _Started:
    id: str
    lane: str
    workflow: str
    version: str | None  # As JSON.


_STARTED = Table("jobs", _Started, "id")
_RAN = f"{_BY_VERSION} AND started = 1"
_RAN_AT = Query(_STARTED, "lane", "workflow", "version", where=_RAN, tail="LIMIT 1")
_RAN_AT_NONE = Query(
    _STARTED, "lane", "workflow", where=f"version IS NULL AND {_RAN}", tail="LIMIT 1"
)


def group_of(source: str, event: Event) -> str | None:
    # No id starts with a space, so a payload cannot name a schedule's group as its resource.
    return event.resource or (f" {source}" if source.startswith(SCHEDULE) else None)


def unfinished(group: str) -> Wanted:
    """For a plan: what the questions about a group that is not long will read."""
    return Wanted(_FEW, (group,))


def ran(group: str, event: Event) -> Wanted:
    """For a plan: what `has_run` will read."""
    if event.version is None:
        return Wanted(_RAN_AT_NONE, (group, event.workflow))
    return Wanted(_RAN_AT, (group, event.workflow, dumps(event.version)))


def in_memory(tx: Tx, group: str) -> tuple[list[Job], bool]:
    """The group's jobs as they now stand, and whether those include all that are unfinished."""
    with tx.unplanned():
        fetched = tx.fetched(_FEW, group)
    if len(fetched) < LONG:
        return tx.select(_FEW, group), True
    return [job for job in fetched if job is not None], False


def _find(
    tx: Tx, group: str, test: Callable[[Job], bool], where: str, *values: Any, any_one: bool = False
) -> list[Job]:
    """The unfinished jobs that pass a test, oldest first, locked. With `any_one`, one will do."""
    jobs, whole = in_memory(tx, group)
    found = [job for job in jobs if job.finished_at is None and test(job)]
    if not whole and not (any_one and found):
        with tx.unplanned():
            found = tx.find(JOBS, where, *values)
    found = sorted(found, key=attrgetter("turn"))[: 1 if any_one else None]
    tx.lock(resource_lock(group), *{root_lock(job.budget) for job in found})
    return found


def first_pending(tx: Tx, group: str, workflow: str) -> Job | None:
    def test(job: Job) -> bool:
        return job.workflow == workflow and job.state is PENDING

    where = f"{_IN_GROUP} AND {_STATE} = 'pending' ORDER BY turn LIMIT 1"
    return next(iter(_find(tx, group, test, where, group, workflow)), None)


def not_started(tx: Tx, group: str, workflow: str) -> list[Job]:
    """The pending jobs that have never been claimed."""

    def test(job: Job) -> bool:
        return job.workflow == workflow and job.state is PENDING and not job.started

    where = f"{_IN_GROUP} AND {_STATE} = 'pending' AND started = 0"
    return _find(tx, group, test, where, group, workflow)


def active(tx: Tx, group: str, workflow: str) -> list[Job]:
    """The jobs that have run or may: all but those that wait for a version."""

    def test(job: Job) -> bool:
        return job.workflow == workflow and not rules.awaits_version(job)

    where = f"{_IN_GROUP} AND {_ANY_STATE} AND ({_STATE} <> 'waiting' OR waiting_for IS NOT NULL)"
    return _find(tx, group, test, where, group, workflow)


def is_busy(tx: Tx, group: str, workflow: str, *, or_pending: bool = False) -> bool:
    """Whether a job is under way: it is running or unknown, or it waits for an approval."""
    tx.lock(resource_lock(group))
    states = [RUNNING, UNKNOWN, *[PENDING] * or_pending]
    jobs, whole = in_memory(tx, group)
    if any(job.workflow == workflow and (job.state in states or job.waiting_for) for job in jobs):
        return True
    if whole:
        return False
    # Each state is sought alone, so that a long line of pending jobs is not read.
    tests = [f"{_STATE} = '{s}'" for s in states] + [f"{_WAITING} AND waiting_for IS NOT NULL"]
    sought = " OR ".join(f"EXISTS (SELECT 1 FROM jobs WHERE {_IN_GROUP} AND {t})" for t in tests)
    with tx.unplanned():
        return bool(tx.rows(f"SELECT 1 WHERE {sought}", *(group, workflow) * len(tests)))


def _same_work(job: Job, event: Event) -> bool:
    return (job.workflow, job.version) == (event.workflow, event.version)


def doing(tx: Tx, group: str, event: Event) -> Job | None:
    """An unfinished job for the event's version.

    One whose own event has expired will never start again, so it counts only while it is under way.
    """

    def test(job: Job) -> bool:
        live = job.state in (RUNNING, UNKNOWN) or not is_expired(job.expires_at, tx.now)
        return live and _same_work(job, event)

    version = [] if event.version is None else [dumps(event.version)]
    where = (
        f"lane = ? AND workflow = ? AND version {'= ?' if version else 'IS NULL'} "
        "AND finished_at IS NULL "
        "AND (expires_at IS NULL OR expires_at > ? OR state IN ('running', 'unknown')) LIMIT 1"
    )
    values = group, event.workflow, *version, to_micros(tx.now)
    return next(iter(_find(tx, group, test, where, *values, any_one=True)), None)


def has_run(tx: Tx, group: str, event: Event) -> str | None:
    """The id of a job for the event's version that was claimed, whether or not it has finished."""
    in_memory(tx, group)
    # An earlier command of this transaction may have claimed one.
    claimed = [job.id for job in tx.select(_FEW, group) if job.started and _same_work(job, event)]
    query, key = ran(group, event)
    assert isinstance(query, Query)
    return next(iter(claimed or [job.id for job in tx.select(query, *key)]), None)


def woken_by(tx: Tx, resource: Resource) -> list[Job]:
    """The waiting jobs, of any workflow, for which the resource's new version is news."""
    id, version = resource.id, resource.version

    def test(job: Job) -> bool:
        if job.state is not WAITING or job.resource != id:
            return False
        if job.waiting_for is not None:
            return rules.is_outdated(job, resource)
        return rules.age(resource, job.version, was_replaced=False) is not rules.Age.AHEAD

    reached = (
        f"{_NUMBER} <= ?" if isinstance(version, int) else f"{_NUMBER} IS NULL AND version = ?"
    )
    each = [
        f"waiting_for IS NULL AND {_NUMBER} IS NULL AND version IS NULL",
        f"waiting_for IS NULL AND {reached}",
        "waiting_for > '' AND version <> ?",
    ]
    where = f" UNION ALL {JOBS.select} WHERE ".join(
        f"resource = ? AND {_WAITING} AND {one}" for one in each
    )
    bound = version if isinstance(version, int) else dumps(version)
    return _find(tx, id, test, where, id, id, bound, id, dumps(version))


def run_by(tx: Tx, resource: str, actor: str) -> Job | None:
    """An unfinished job on a resource, in any of an actor's workflows."""
    its_actor = "SELECT actor FROM workflows WHERE name = jobs.workflow"
    where = f"lane = ? AND {_UNFINISHED} AND resource IS NOT NULL AND ({its_actor}) = ? LIMIT 1"
    return next(iter(tx.find(JOBS, where, resource, actor)), None)
