"""Claiming, renewing and finishing jobs, and what an admin may do to one."""

from __future__ import annotations

import secrets
from datetime import timedelta
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from earmark.admission import authority, lifecycle, overlap, rules
from earmark.admission.records import ClaimOutcome, Job, JobClaim, Overlap, Workflow
from earmark.admission.rules import CANCELLED, EXPIRED, FAILED, PENDING, RUNNING, WAITING
from earmark.admission.tables import EVENTS, JOB_SIZES, JOBS, WORKFLOWS
from earmark.spending import approvals
from earmark.spending.access import (
    budget_rows,
    budgets_on,
    existing,
    load_quote,
    note_lapse,
    resource_lock,
)
from earmark.spending.budgets import new_task
from earmark.spending.checks import has_lapsed, is_expired
from earmark.spending.recounts import put_budget
from earmark.spending.tables import BUDGETS, QUOTES, RESOURCES
from earmark.store.command import command
from earmark.store.journal import HEADS
from earmark.store.paging import how_many_fit, marks
from earmark.store.plan import BULK, Plan, Wanted, bulk_lock, root_lock
from earmark.store.tx import Tx
from earmark.values.clock import Duration, duration, to_micros
from earmark.values.data import MAX_PAYLOAD, plain
from earmark.values.digest import fingerprint
from earmark.values.errors import Conflict, Denied, InvalidInput
from earmark.values.limit import Limit
from earmark.values.names import ADMIN, Id, Text, Token, root_of
from earmark.values.records import replace

MAX_CLAIMS = 100
State = Annotated[Any, AfterValidator(lambda state: plain(state, MAX_PAYLOAD, "The state"))]


def _plan(arguments: dict[str, Any], lease: str | None) -> Plan:
    return Plan(wanted=[Wanted(JOBS, (arguments["id"],))])


def _check_actor(tx: Tx, job: Job, lease: str | None = None) -> Workflow:
    workflow = lifecycle.workflow_of(tx, job)
    if tx.actor in (ADMIN, workflow.actor):
        return workflow
    # A run may still report its end after its workflow was given to another actor.
    if authority.was_leased_to(job, lease) and existing(tx, job.task)[-1].owner == tx.actor:
        return workflow
    raise Denied(f"{tx.actor} is not the actor of that job's workflow. An admin can change it.")


def _lock_own(tx: Tx, id: str, lease: str | None = None, *more: Wanted) -> tuple[Job, Workflow]:
    job = lifecycle.load_job(tx, id)
    wanted = [lifecycle.event_of(job), *more]
    if lease is None:
        wanted += _start_plan(job).wanted
    lifecycle.lock_job(tx, id, *wanted)
    return job, _check_actor(tx, job, lease)


def _start_plan(job: Job) -> Plan:
    """What a claim locks and reads."""
    wanted = [lifecycle.event_of(job), Wanted(WORKFLOWS, (job.workflow,)), *budget_rows(job.task)]
    wanted += [Wanted(JOBS, (job.id,)), Wanted(HEADS, (root_of(job.budget),))]
    plan = Plan([root_lock(job.budget)], wanted)
    if job.overlap_group is not None:
        plan.add(
            Plan([resource_lock(job.overlap_group)], [Wanted(RESOURCES, (job.overlap_group,))])
        )
    return plan


def catch_up(tx: Tx, job: Job) -> Job:
    """Apply whatever time alone has done to a job: a lapsed lease, or a wait that is over."""
    if job.state not in (RUNNING, WAITING) or not is_expired(job.due_at, tx.now):
        return job
    if job.state is RUNNING:
        return lifecycle.lapse(tx, job)
    workflow = lifecycle.workflow_of(tx, job)
    if reason := rules.waited_out(job, workflow, tx.now):
        return lifecycle.move(tx, job, EXPIRED, reason)
    if job.waiting_for is not None:
        note_lapse(tx, load_quote(tx, job.waiting_for))
        return lifecycle.move(tx, job, PENDING, "its request expired", due_at=tx.now)
    later, give_up = lifecycle.later(tx, job), rules.wait_ends(job, workflow)
    later["due_at"] = min(filter(None, [later["due_at"], give_up, job.expires_at]))
    return tx.put(JOBS, replace(job, **later))


@command(plan=_plan, try_without_lock=True, planned=True)
def claim_job(tx: Tx, id: Id) -> JobClaim:
    """Recheck a pending job and lease it. Only `claimed` counts an attempt, or may run anything.

    `id` is the job's, as `due_jobs` lists it.
    """
    return _claim_all(tx, [lifecycle.load_job(tx, id)])[0]


@command(
    plan=lambda a, _: Plan(wanted=[Wanted(t, (id,)) for id in a["ids"] for t in (JOBS, JOB_SIZES)]),
    try_without_lock=True,
    planned=True,
)
def claim_jobs(tx: Tx, ids: Annotated[list[Id], Field(max_length=MAX_CLAIMS)]) -> list[JobClaim]:
    """`claim_job` for each id, in one commit.

    Like a page, the answer ends early if their events are large. The jobs left out are untouched.
    """
    fit = how_many_fit(found.size if (found := tx.get(JOB_SIZES, id)) else 0 for id in ids)
    return _claim_all(tx, [lifecycle.load_job(tx, id) for id in ids[:fit]])


def _claim_all(tx: Tx, jobs: list[Job]) -> list[JobClaim]:
    plan = Plan()
    for job in jobs:
        plan.add(_start_plan(job))
    if len(jobs) > BULK:
        plan.locks.add(bulk_lock(plan.locks))
    # A worker that has lost the race for every job learns it without waiting for a lock.
    if any(is_expired(job.due_at, tx.now) for job in jobs):
        tx.lock(*plan.locks, wanted=plan.wanted)
    tx.load(plan.wanted)
    for job in jobs:
        tx.about(job.budget, "job", job.id)
        _check_actor(tx, job)
    return [_claim(tx, job) for job in jobs]


def _read_again(tx: Tx, job: Job) -> Job:
    """The job as it now stands. This fetches nothing, unless a recount has dropped what was read."""
    tx.load(_start_plan(job).wanted)
    return lifecycle.load_job(tx, job.id)


def _claim(tx: Tx, job: Job) -> JobClaim:
    job = _read_again(tx, job)  # Ending one job can change another.
    workflow, was_waiting = lifecycle.workflow_of(tx, job), job.state is WAITING
    with tx.unplanned():
        job = catch_up(tx, job)
    if job.state is not PENDING or not is_expired(job.due_at, tx.now):
        ran_out = was_waiting and job.state is EXPIRED
        outcome = ClaimOutcome.EXPIRED if ran_out else ClaimOutcome.NOT_PENDING
        return JobClaim(outcome, lifecycle.with_event(tx, job))
    if (ending := authority.obsolete(tx, job, workflow, version=True)) is not None:
        job = lifecycle.move(tx, job, *ending)
        return JobClaim(ClaimOutcome(job.state.value), lifecycle.with_event(tx, job))
    job = _open_task(tx, job, workflow)
    lease = f"{job.id}.{secrets.token_hex(16)}"
    job = lifecycle.move(
        tx,
        job,
        RUNNING,
        attempts=job.attempts + 1,
        started=True,
        lease=fingerprint(lease),
        due_at=tx.now + workflow.lease,
    )
    claimed = lifecycle.with_event(tx, job)
    return JobClaim(ClaimOutcome.CLAIMED, claimed, lease, workflow.actor, workflow.lease)


def _open_task(tx: Tx, job: Job, workflow: Workflow) -> Job:
    """Open the job's task, or bring it up to date with its workflow's actor and limit."""
    if (before := tx.get(BUDGETS, job.task)) is None:
        parent = budgets_on(tx, job.budget)[-1]
        tx.put(BUDGETS, new_task(parent, job.task, workflow.actor, workflow.limit, job.id))
        return job
    limits: tuple[Limit, ...] = (workflow.limit,) if workflow.limit else ()
    # If an admin has set this job's own task, its limits stand. If somebody else opened the path
    # first, theirs do not.
    if before.job_id is not None and before.declared:
        limits = before.limits
    task = replace(before, limits=limits, owner=workflow.actor, job_id=job.id)
    if task == before:
        return job
    if task.limits != before.limits:
        tx.record(job.budget, "budget.set", job.task, limits=task.limits)
    with tx.unplanned():
        put_budget(tx, before, task)
    return _read_again(tx, job)


def _lock_leased(tx: Tx, id: str, lease: str) -> tuple[Job, Workflow]:
    job, workflow = _lock_own(tx, id, lease)
    authority.check_lease(tx, job, lease)
    return job, workflow


@command(plan=_plan, rechecks=True)
def renew_job(tx: Tx, id: Id, lease: Token) -> Job:
    """Extend a job's lease by its workflow's length, from now.

    `id` is the job's, and `lease` came with its claim.
    """
    job, workflow = _lock_leased(tx, id, lease)
    return lifecycle.with_event(tx, tx.put(JOBS, replace(job, due_at=tx.now + workflow.lease)))


@command(plan=_plan)
def save_job(tx: Tx, id: Id, lease: Token, state: State) -> None:
    """Keep `state`, which is JSON data, for the job's later attempts. `lease` is from its claim."""
    job, _ = _lock_leased(tx, id, lease)
    tx.put(JOBS, replace(job, saved=state))


@command(plan=_plan)
def finish_job(
    tx: Tx,
    id: Id,
    lease: Token,
    *,
    error: Text | None = None,
    waiting_for: Id | None = None,
    retry_after: Duration | Literal[0] | None = None,
) -> Job:
    """End an attempt: done, failed with `error`, or `waiting_for` a quote's approval.

    `id` is the job's, and `lease` came with its claim. `retry_after` hands the job back instead, to
    be claimed after that long. Like a wait, that costs no attempt.
    """
    if sum(given is not None for given in (error, waiting_for, retry_after)) > 1:
        raise InvalidInput("finish_job takes at most one of error, waiting_for and retry_after.")
    group = lifecycle.load_job(tx, id).overlap_group
    job, workflow = _lock_own(tx, id, lease, *[overlap.unfinished(group)] if group else [])
    if job.state is not RUNNING and authority.was_leased_to(job, lease):
        # It was ended under this run, or this is a repeat.
        return lifecycle.with_event(tx, job)
    job, workflow = _lock_leased(tx, id, lease)
    if waiting_for is None and retry_after is None:
        job = lifecycle.end_attempt(tx, replace(job, waited_since=None), error)
    else:
        job = _pause(
            tx, replace(job, attempts=job.attempts - 1), workflow, waiting_for, retry_after
        )
    return lifecycle.with_event(tx, job)


def _pause(
    tx: Tx, job: Job, workflow: Workflow, quote_id: str | None, wait: float | timedelta | None
) -> Job:
    quote = tx.get(QUOTES, quote_id) if quote_id else None
    if quote_id is not None and (quote is None or quote.job_id != job.id):
        raise InvalidInput(f"{quote_id} is not a quote of this job, so it cannot wait for it.")
    if job.unknown:
        return lifecycle.move(
            tx, job, rules.UNKNOWN, "one of its operations is unknown", due_at=None
        )
    if quote is None:
        due_at = tx.now + duration(wait) if wait else tx.now
        return lifecycle.move(tx, job, PENDING, "it was handed back", due_at=due_at)
    if not approvals.is_waiting(tx, quote) or has_lapsed(quote, tx.now):
        # Once is a race with the approver. A handler that keeps doing it must not spin.
        when = lifecycle.later(tx, job) if job.put_off else {"due_at": tx.now, "put_off": 1}
        return lifecycle.move(tx, job, PENDING, "its request is no longer open", **when)
    since = job.waited_since or tx.now
    until = min(filter(None, [quote.expires_at, job.expires_at, since + workflow.max_wait]))
    return lifecycle.move(
        tx,
        job,
        WAITING,
        "it needs approval",
        waiting_for=quote.id,
        waited_since=since,
        due_at=until,
    )


@command(plan=_plan)
def put_off_job(tx: Tx, id: Id, cause: Text, *, lease: Token | None = None) -> Job:
    """Make a job wait, at no cost in attempts, because its resource could not be refreshed."""
    job, workflow = _lock_own(tx, id, lease)
    reason, later = f"its refresh failed ({cause})", lifecycle.later(tx, job)
    if lease is not None:
        finish_job(tx, id, lease, retry_after=lifecycle.FIRST_RETRY)
        job = lifecycle.load_job(tx, id)
    elif not is_expired(job.due_at, tx.now):
        return lifecycle.with_event(tx, job)
    else:
        job = catch_up(tx, job)
    if job.state is PENDING:
        if ending := authority.obsolete(tx, job, workflow, version=False):
            job = lifecycle.move(tx, job, *ending)
        else:
            if job.reason != reason:
                tx.record(job.budget, "job.put_off", id, reason=reason)
            job = tx.put(JOBS, replace(job, reason=reason, **later))
    return lifecycle.with_event(tx, job)


@command(try_without_lock=True)
def resume_jobs(tx: Tx, workflow: Id) -> int:
    """Make up to 1,000 jobs that await a refresh due now, and say how many."""
    found = tx.get(WORKFLOWS, workflow)
    if found is None or tx.actor not in (ADMIN, found.actor):
        return 0
    where = "workflow = ? AND put_off > 0 AND due_at > ? AND state <> 'running' LIMIT 1000"
    now = to_micros(tx.now)
    waiting: dict[str, str] = dict(
        tx.rows(f"SELECT id, budget FROM jobs WHERE {where}", workflow, now)
    )
    if roots := set(map(root_lock, waiting.values())):
        tx.lock(*roots, *[bulk_lock(roots)] * (len(roots) > BULK))
        tx.execute(f"UPDATE jobs SET due_at = ? WHERE id IN ({marks(waiting)})", now, *waiting)
    return len(waiting)


@command(plan=_plan)
def cancel_job(tx: Tx, id: Id, *, reason: Text = approvals.NO_REASON) -> Job:
    """End the job with this `id`, for `reason`.

    A run that is under way can spend no more. If one of the job's operations is unknown, the job
    ends once that is settled.
    """
    tx.require_admin("cancel a job")
    job = lifecycle.lock_job(tx, id)
    if job.finished_at is None:
        job = lifecycle.abandon(tx, job, CANCELLED, reason)
    elif job.state is not CANCELLED:
        raise Conflict(f"The job {id} has already ended: it is {job.state}.")
    return lifecycle.with_event(tx, job)


@command(plan=_plan)
def retry_job(tx: Tx, id: Id) -> Job:
    """Give a failed job a fresh set of attempts, under its workflow's present limit.

    `id` is the job's. Its finished actions replay, and what they spent counts against that limit.
    """
    tx.require_admin("retry a job")
    job = lifecycle.lock_job(tx, id)
    if job.state is not FAILED:
        raise Conflict(f"The job {id} is {job.state}, and only a failed job can be retried.")
    if (delivery := tx.get(EVENTS, *lifecycle.event_of(job).key)) and delivery.pruned:
        raise Conflict(f"The event of {id} was pruned. Deliver it again under a new id.")
    workflow = lifecycle.workflow_of(tx, job)
    # It is older than the other jobs on its resource, so it supersedes none and waits behind them.
    serial = workflow.overlap in (*rules.ONE_AT_A_TIME, Overlap.REPLACE)
    turn = lifecycle.take_turn(
        tx, job, replace(workflow, overlap=Overlap.QUEUE if serial else Overlap.ALLOW)
    )
    job = lifecycle.move(
        tx, job, PENDING, finished_at=None, attempts_before_retry=job.attempts, lease=None, **turn
    )
    return lifecycle.with_event(tx, job)
