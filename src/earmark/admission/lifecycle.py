"""Moving a job from state to state, and letting the next one in its overlap group start.

A pending job with no `due_at` is waiting for an earlier job in its group to end.
"""

from __future__ import annotations

from datetime import timedelta
from typing import Any

from earmark.admission import overlap, rules
from earmark.admission.records import Job, JobState, Overlap, Workflow
from earmark.admission.rules import FAILED, FINAL, PENDING, RUNNING, SUPERSEDED, UNKNOWN
from earmark.admission.tables import EVENTS, JOBS, WORKFLOWS
from earmark.spending import approvals
from earmark.spending.access import load_quote, resource_lock
from earmark.spending.tables import OPERATIONS
from earmark.store.paging import subtree
from earmark.store.tx import Tx, Wanted, root_lock
from earmark.values.clock import back_off
from earmark.values.errors import Corrupt, NotFound
from earmark.values.records import replace

FIRST_RETRY = timedelta(seconds=2)
MAX_ERRORS = 100
LEASE_LAPSED = "its lease lapsed"


def load_job(tx: Tx, id: str) -> Job:
    if (job := tx.get(JOBS, id)) is None:
        raise NotFound(f"There is no job {id}. `earmark jobs` lists them.")
    return job


def lock_job(tx: Tx, id: str, *wanted: Wanted) -> Job:
    job = load_job(tx, id)
    tx.about(job.budget, "job", id)
    group = [resource_lock(job.overlap_group)] if job.overlap_group else []
    tx.lock(root_lock(job.budget), *group, wanted=[Wanted(WORKFLOWS, (job.workflow,)), *wanted])
    return job


def workflow_of(tx: Tx, job: Job) -> Workflow:
    if (workflow := tx.get(WORKFLOWS, job.workflow)) is None:
        raise Corrupt(f"The workflow of {job.id} is missing. Run `earmark verify`.")
    return workflow


def event_of(job: Job) -> Wanted:
    return Wanted(EVENTS, (job.event_id, job.source, ""))


def with_event(tx: Tx, job: Job) -> Job:
    if (delivery := tx.get(EVENTS, *event_of(job).key)) is None:
        raise Corrupt(f"The event of {job.id} is missing. Run `earmark verify`.")
    return replace(job, event=delivery.event)


def move(tx: Tx, job: Job, state: JobState, reason: str | None = None, **changes: Any) -> Job:
    """The only way that a stored job changes state."""
    if state not in rules.TRANSITIONS[job.state]:
        raise RuntimeError(f"No transition leads from {job.state} to {state}.")
    changes.setdefault("waiting_for", None)
    if state is not RUNNING:
        changes.setdefault("put_off", 0)
    if state in FINAL:
        changes = {"due_at": None, "finished_at": tx.now, "verdict": None, **changes}
    moved = tx.put(JOBS, replace(job, state=state, reason=reason, **changes))
    attempt = moved.attempts if state is RUNNING else None
    tx.record(
        job.budget, f"job.{state}", job.id, reason=reason, attempt=attempt, quote=moved.waiting_for
    )
    if state in FINAL:
        if job.waiting_for is not None:
            with tx.unplanned():
                approvals.withdraw(tx, load_quote(tx, job.waiting_for), f"its job is {state}")
        if job.overlap_group is not None:
            _let_next_go(tx, job.overlap_group, job.workflow)
    return moved


def _let_next_go(tx: Tx, group: str, workflow: str) -> None:
    first = overlap.first_pending(tx, group, workflow)
    if first and first.due_at is None and not overlap.is_busy(tx, group, workflow):
        tx.put(JOBS, replace(first, due_at=tx.now, reason=None))


def take_turn(tx: Tx, job: Job, workflow: Workflow) -> dict[str, Any]:
    """Make room for a job that is about to be pending, and say when it may start."""
    behind = False
    if job.overlap_group is not None and workflow.overlap in (Overlap.REPLACE, Overlap.COALESCE):
        for older in reversed(overlap.active(tx, job.overlap_group, job.workflow)):
            if workflow.overlap is Overlap.REPLACE or not older.started:
                abandon(tx, load_job(tx, older.id), SUPERSEDED, f"{job.id} took its place")
    if job.overlap_group is not None and workflow.overlap in rules.ONE_AT_A_TIME:
        behind = overlap.is_busy(tx, job.overlap_group, job.workflow, or_pending=True)
    reason = "it waits its turn behind an earlier job" if behind else None
    return {"due_at": None if behind else tx.now, "reason": reason, "turn": tx.sequence(job.budget)}


def abandon(tx: Tx, job: Job, state: JobState, reason: str) -> Job:
    """End a job early. While any of its money is unknown, it is unknown first."""
    if not job.unknown:
        return move(tx, job, state, reason)
    if job.state is UNKNOWN:
        tx.record(job.budget, "job.unknown", job.id, reason=reason, then=state)
        return tx.put(JOBS, replace(job, verdict=state, reason=reason))
    return move(tx, job, UNKNOWN, reason, verdict=state, due_at=None)


def end_attempt(tx: Tx, job: Job, error: str | None, lapsed: bool = False) -> Job:
    """A running job's handler has returned, raised or gone silent."""
    if error is not None:
        job = replace(job, errors=(*job.errors, error)[-MAX_ERRORS:])
    verdict = rules.SUCCEEDED if error is None else None
    if job.unknown:
        reason = "one of its operations is unknown"
        return move(tx, job, UNKNOWN, reason, verdict=verdict, due_at=None)
    if verdict:
        return move(tx, job, verdict)
    if lapsed:
        return retry(tx, job, f"the lease of attempt {job.attempts} lapsed")
    # An error's text may quote the payload, so it stays out of the journal.
    wait = back_off(job.attempts - job.attempts_before_retry - 1, FIRST_RETRY)
    return retry(tx, job, f"attempt {job.attempts} failed", wait)


def lapse(tx: Tx, job: Job) -> Job:
    """End the attempt of a running job whose lease has run out."""
    if job.unknown:
        # Its worker is gone, so nothing is gained by waiting for the calls' deadlines.
        where, values = subtree(job.task)
        for operation in tx.find(OPERATIONS, f"settled_at IS NULL AND {where}", *values):
            if operation.dispatched_at and operation.due_at and operation.due_at > tx.now:
                tx.put(OPERATIONS, replace(operation, due_at=tx.now))
    return end_attempt(tx, replace(job, lease=None), LEASE_LAPSED, lapsed=True)


def later(tx: Tx, job: Job) -> dict[str, Any]:
    """When to look again at a job that could not start: later each time."""
    return {"due_at": tx.now + back_off(job.put_off, FIRST_RETRY), "put_off": job.put_off + 1}


def retry(tx: Tx, job: Job, reason: str, wait: timedelta = timedelta(0)) -> Job:
    if rules.has_attempts_left(job, workflow_of(tx, job)):
        return move(tx, job, PENDING, reason, due_at=tx.now + wait, verdict=None)
    return move(tx, job, FAILED, f"{reason}, and it has no attempts left")
