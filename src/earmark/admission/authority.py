"""Whether a job still has the right to run and to spend. This is spending's port to jobs."""

from __future__ import annotations

from collections.abc import Mapping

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
from earmark.admission.tables import JOBS, WORKFLOWS
from earmark.spending import checks
from earmark.spending.access import existing, load_resource, plan_for, resource_lock
from earmark.spending.apply import apply
from earmark.spending.records import Operation, OperationState
from earmark.spending.verdict import EndJob, Verdict, refuse
from earmark.store.tx import Plan, Tx, Wanted
from earmark.values.clock import stamp
from earmark.values.digest import fingerprint
from earmark.values.errors import Denied, EarmarkError, Expired, LeaseLost, ResourceChanged
from earmark.values.records import replace


def holds_lease(tx: Tx, job: Job, lease: str | None) -> bool:
    live = job.state is RUNNING and not checks.is_expired(job.due_at, tx.now)
    return live and was_leased_to(job, lease)


def was_leased_to(job: Job, lease: str | None) -> bool:
    return lease is not None and job.lease == fingerprint(lease)


def lease_lost(job: Job) -> LeaseLost:
    return LeaseLost(
        f"This run does not hold the job {job.id}, so it may neither spend nor finish. Stop; the "
        "job's current state decides what runs next.",
        job_id=job.id,
    )


def _without_lease(job: Job, lease: str | None) -> Verdict:
    """If the run's lease has run out, that is recorded, so that no clock can give it back."""
    ran_out = job.state is RUNNING and was_leased_to(job, lease)
    return refuse(lease_lost(job), EndJob(job.id)) if ran_out else refuse(lease_lost(job))


def check_lease(tx: Tx, job: Job, lease: str | None) -> None:
    if not holds_lease(tx, job, lease):
        apply(tx, _without_lease(job, lease))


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
    if job.expires_at is not None and checks.is_expired(job.expires_at, tx.now):
        return EXPIRED, f"its event expired at {stamp(job.expires_at)}"
    resource = load_resource(tx, job.resource)
    try:
        rules.check_admissible(workflow, job.source, resource)
        if job.for_tenant:
            rules.check_may_run_in(workflow, job.budget)
        checks.check_spender(existing(tx, job.budget), workflow.actor)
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


def _ended(tx: Tx, job: Job, state: JobState, reason: str) -> EarmarkError:
    """What a run is told once its job has been ended under it."""
    words = f"The job {job.id} is {state}: {reason.rstrip('.')}. Stop; it may not spend."
    resource = load_resource(tx, job.resource)
    if state is SUPERSEDED and resource is not None and rules.is_outdated(job, resource):
        return ResourceChanged(words, resource=resource.id, version=resource.version, job_id=job.id)
    if state in (EXPIRED, DENIED):
        return (Expired if state is EXPIRED else Denied)(words, job_id=job.id)
    return lease_lost(job)


class Jobs:
    def row(self, job_id: str) -> Wanted:
        return Wanted(JOBS, (job_id,))

    def leased_row(self, lease: str) -> Wanted:
        return self.row(lease.partition(".")[0])

    def plan(self, tx: Tx, job_id: str) -> Plan:
        tx.load([self.row(job_id)])
        job = lifecycle.load_job(tx, job_id)
        plan = plan_for(job.task, job.resource, [Wanted(WORKFLOWS, (job.workflow,))])
        plan.locks |= {resource_lock(job.overlap_group)} if job.overlap_group else set()
        return plan

    def labels(self, tx: Tx, job_id: str) -> Mapping[str, str]:
        tx.load([self.row(job_id)])
        return lifecycle.load_job(tx, job_id).labels

    def caller_job(self, tx: Tx) -> str | None:
        return job.id if (job := _named_by_lease(tx)) else None

    def lease_refusal(self, tx: Tx, job_id: str) -> Verdict | None:
        job = lifecycle.load_job(tx, job_id)
        if holds_lease(tx, job, tx.lease):
            return None
        if job.state is not RUNNING and was_leased_to(job, tx.lease):
            return refuse(_ended(tx, job, job.verdict or job.state, str(job.reason)))
        return _without_lease(job, tx.lease)

    def authority_refusal(self, tx: Tx, job_id: str) -> Verdict | None:
        if lost := self.lease_refusal(tx, job_id):
            return lost
        job = lifecycle.load_job(tx, job_id)
        workflow = lifecycle.workflow_of(tx, job)
        ending = obsolete(tx, job, workflow, version=workflow.recheck is Recheck.DISPATCH)
        if ending is None and existing(tx, job.task)[-1].owner != workflow.actor:
            ending = DENIED, f"{workflow.name} now has another actor"
        return refuse(_ended(tx, job, *ending), EndJob(job.id, *ending)) if ending else None

    def end(self, tx: Tx, ending: EndJob) -> None:
        topic = tx.topic  # A refusal is journalled under what the command is about.
        with tx.unplanned():
            job = lifecycle.lock_job(tx, ending.job_id)
            if ending.state is None:
                lifecycle.lapse(tx, job)
            else:
                lifecycle.abandon(tx, job, JobState(ending.state), ending.reason)
        tx.topic = topic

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
        with tx.unplanned():
            if (ending := job.verdict) is None:
                lifecycle.retry(tx, job, "its unknown operations were settled")
            else:
                lifecycle.move(tx, job, ending, None if ending is SUCCEEDED else job.reason)

    def quote_answered(self, tx: Tx, job_id: str, quote_id: str) -> None:
        with tx.unplanned():
            job = lifecycle.load_job(tx, job_id)
            if job.waiting_for != quote_id:
                return
            if rules.waited_out(job, lifecycle.workflow_of(tx, job), tx.now):
                # The answer came too late. Its next claim ends the job, and withdraws the request.
                tx.put(JOBS, replace(job, due_at=tx.now))
            else:
                lifecycle.move(tx, job, PENDING, "its request was answered", due_at=tx.now)
