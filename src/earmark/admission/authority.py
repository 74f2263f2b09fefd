"""Whether a job still has the right to run and to spend. This is spending's port to jobs."""

from __future__ import annotations

from dataclasses import replace

from earmark.admission import lifecycle, rules
from earmark.admission.records import Job, JobState, Recheck, Workflow
from earmark.admission.rules import (
    DENIED,
    EXPIRED,
    PENDING,
    RUNNING,
    SUCCEEDED,
    SUPERSEDED,
    UNKNOWN,
)
from earmark.admission.tables import JOBS
from earmark.spending import checks as spending
from earmark.spending.access import existing, load_resource
from earmark.spending.records import Operation, OperationState
from earmark.store.tx import Tx
from earmark.values.clock import stamp
from earmark.values.digest import fingerprint
from earmark.values.errors import Denied, EarmarkError, Expired, LeaseLost, ResourceChanged


def holds_lease(tx: Tx, job: Job, lease: str | None) -> bool:
    live = job.state is RUNNING and not spending.is_expired(job.due_at, tx.now)
    return live and was_leased_to(job, lease)


def was_leased_to(job: Job, lease: str | None) -> bool:
    return lease is not None and job.lease == fingerprint(lease)


def lease_lost(job: Job) -> LeaseLost:
    return LeaseLost(
        f"This run does not hold the job {job.id}, so it may neither spend nor finish. Stop; the "
        "job's current state decides what runs next.",
        job_id=job.id,
    )


def shut_out(tx: Tx, job: Job, lease: str | None) -> LeaseLost:
    """Refuse a run. If its lease has run out, that is recorded, so no clock can give it back."""
    if job.state is RUNNING and was_leased_to(job, lease):
        lifecycle.lapse(tx, _lock_quietly(tx, job.id))
        tx.keep()
    return lease_lost(job)


def _lock_quietly(tx: Tx, job_id: str) -> Job:
    """Lock a job, and leave a refusal to be journalled under what the command is about."""
    topic = tx.topic
    job = lifecycle.lock_job(tx, job_id)
    tx.topic = topic
    return job


def _named_by_lease(tx: Tx) -> Job | None:
    """A lease starts with its job's id. One from another ledger names nothing here."""
    return tx.get(JOBS, tx.lease.partition(".")[0]) if tx.lease else None


def leased_job(tx: Tx) -> Job | None:
    """The job that the caller is running, if any."""
    job = _named_by_lease(tx)
    if job is None or not holds_lease(tx, job, tx.lease):
        return None
    # An admin's ledger speaks for the outside world, even when it is used inside a handler.
    return job if tx.actor == lifecycle.workflow_of(tx, job).actor else None


def obsolete(tx: Tx, job: Job, workflow: Workflow, version: bool) -> tuple[JobState, str] | None:
    """The first reason that a job may not go on, with the state that it ends in."""
    if job.expires_at is not None and spending.is_expired(job.expires_at, tx.now):
        return EXPIRED, f"its event expired at {stamp(job.expires_at)}"
    resource = load_resource(tx, job.resource)
    try:
        rules.check_admissible(workflow, job.source, resource)
        spending.check_spender(existing(tx, job.budget), workflow.actor)
    except Denied as refusal:
        return DENIED, str(refusal)
    if job.workflow_version not in workflow.versions:
        return DENIED, f"{workflow.name} no longer supports version {job.workflow_version}"
    if version and resource is not None and rules.is_outdated(job, resource):
        return (
            SUPERSEDED,
            f"{resource.id} has moved from version {job.version} to {resource.version}",
        )
    return None


def _ended(tx: Tx, job: Job) -> EarmarkError:
    """What a run is told once its job has been ended under it."""
    state = job.verdict or job.state
    words = f"The job {job.id} is {state}: {str(job.reason).rstrip('.')}. Stop; it may not spend."
    resource = load_resource(tx, job.resource)
    if state is SUPERSEDED and resource is not None and rules.is_outdated(job, resource):
        return ResourceChanged(words, resource=resource.id, version=resource.version, job_id=job.id)
    if state in (EXPIRED, DENIED):
        return (Expired if state is EXPIRED else Denied)(words, job_id=job.id)
    return lease_lost(job)


class Jobs:
    def caller_job(self, tx: Tx) -> str | None:
        return job.id if (job := _named_by_lease(tx)) else None

    def check_lease(self, tx: Tx, job_id: str) -> None:
        job = lifecycle.load_job(tx, job_id)
        if not holds_lease(tx, job, tx.lease):
            ended = job.state is not RUNNING and was_leased_to(job, tx.lease)
            raise _ended(tx, job) if ended else shut_out(tx, job, tx.lease)

    def check_authority(self, tx: Tx, job_id: str) -> None:
        job = _lock_quietly(tx, job_id)
        self.check_lease(tx, job_id)
        workflow = lifecycle.workflow_of(tx, job)
        ending = obsolete(tx, job, workflow, version=workflow.recheck is Recheck.DISPATCH)
        if ending is None and existing(tx, job.task)[-1].owner != workflow.actor:
            ending = DENIED, f"{workflow.name} now has another actor"
        if ending is not None:
            job = lifecycle.abandon(tx, job, *ending)
            tx.keep()
            raise _ended(tx, job)

    def operation_moved(self, tx: Tx, before: Operation | None, after: Operation) -> None:
        was_unknown = before is not None and before.state is OperationState.UNKNOWN
        change = (after.state is OperationState.UNKNOWN) - was_unknown
        if not change or after.job_id is None:
            return
        job = lifecycle.load_job(tx, after.job_id)
        job = replace(job, unknown=job.unknown + change)
        if job.verdict is SUCCEEDED and after.state is OperationState.RELEASED:
            job = replace(job, verdict=None)
        tx.put(JOBS, job)
        if job.state is not UNKNOWN or job.unknown:
            return
        if job.verdict is None:
            lifecycle.retry(tx, job, "its unknown operations were settled")
        else:
            lifecycle.move(tx, job, job.verdict, None if job.verdict is SUCCEEDED else job.reason)

    def quote_answered(self, tx: Tx, job_id: str, quote_id: str) -> None:
        job = lifecycle.load_job(tx, job_id)
        if job.waiting_for != quote_id:
            return
        if rules.waited_out(job, lifecycle.workflow_of(tx, job), tx.now):
            # The answer came too late. Its next claim ends the job, and withdraws the request.
            tx.put(JOBS, replace(job, due_at=tx.now))
        else:
            lifecycle.move(tx, job, PENDING, "its request was answered", due_at=tx.now)
