"""Deciding what a delivered event starts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from earmark.admission import lifecycle, resources, rules, tenants, versions
from earmark.admission.records import (
    Decision,
    Delivery,
    Event,
    Job,
    Outcome,
    Overlap,
    Position,
    Workflow,
)
from earmark.admission.rules import EXPIRED, PENDING, SCHEDULE, SUPERSEDED, WAITING, Age
from earmark.admission.sources import SOURCES, check_publisher, load_source
from earmark.admission.tables import EVENTS, JOBS, POSITIONS, WORKFLOWS
from earmark.spending.access import resource_lock
from earmark.spending.checks import is_expired
from earmark.spending.records import Resource
from earmark.spending.tables import RESOURCES
from earmark.store.command import command, query
from earmark.store.journal import LEDGER_WIDE
from earmark.store.tx import Plan, Tx, Wanted, named_lock, root_lock
from earmark.values.clock import stamp, to_micros
from earmark.values.data import dumps
from earmark.values.digest import digest
from earmark.values.errors import Conflict, Denied, NotFound
from earmark.values.names import Id, SourceName, Version, new_id

MAX_EVENTS = 250
_REFUSED = (Outcome.DENIED, Outcome.UNSUPPORTED, Outcome.EXPIRED, Outcome.STALE)


def subject_of(source: str, event_id: str) -> str:
    """An event's name in the journal."""
    return f"{source}/{event_id}"


def event_digest(event: Event) -> str:
    content = {**vars(event), "expires_at": event.expires_at and to_micros(event.expires_at)}
    # These came after the first release. An event without them keeps the digest that it had then.
    for name in ("labels", "spend_from"):
        if not content[name]:
            del content[name]
    return digest("event", content)


def _lane(source: str, event: Event) -> str | None:
    # No id starts with a space, so a payload cannot name a schedule's lane as its resource.
    return event.resource or (f" {source}" if source.startswith(SCHEDULE) else None)


def _budget_of(tx: Tx, event: Event) -> str | None:
    return tenants.budget_of(tx, tx.get(WORKFLOWS, event.workflow), event)


def lock_events(tx: Tx, source: str, events: Sequence[Event], positioned: bool = False) -> None:
    """Take at once all that admitting these events needs."""
    plan = Plan([named_lock("source", source)] if positioned else [], [Wanted(SOURCES, (source,))])
    for event in events:
        plan.locks.add(root_lock(_budget_of(tx, event) or LEDGER_WIDE))
        plan.wanted.add(Wanted(EVENTS, (event.id, source, "")))
        if lane := _lane(source, event):
            plan.add(Plan([resource_lock(lane)], [Wanted(RESOURCES, (lane,))]))
    tx.lock(*plan.locks, wanted=plan.wanted)


def admit(tx: Tx, source: str, event: Event, content: str | None = None) -> Decision:
    """Record one decision. `content` replaces the digest where copies of an event may differ."""
    content = content or event_digest(event)
    first = tx.get(EVENTS, event.id, source, "")
    if first is None:
        decision = _decide(tx, source, event, tx.get(WORKFLOWS, event.workflow))
    elif first.digest == content:
        decision = Decision(Outcome.DUPLICATE, first.job_id, first.original)
    else:
        decision = Decision(Outcome.CONFLICT, reason="an event with this id had other content")
    variant = content if decision.outcome is Outcome.CONFLICT else ""
    return record(tx, source, event, decision, content, variant)


def record(
    tx: Tx, source: str, event: Event, decision: Decision, content: str, variant: str
) -> Decision:
    """Keep each variant of an event once, and journal every decision on it."""
    budget = _budget_of(tx, event)
    if tx.get(EVENTS, event.id, source, variant) is None:
        received = Delivery(
            **vars(event),
            source=source,
            variant=variant,
            digest=content,
            received_at=tx.now,
            budget=budget,
            outcome=decision.outcome,
            original=decision.outcome,
            reason=decision.reason,
            job_id=decision.job_id,
        )
        tx.put(EVENTS, received)
    _journal(tx, budget, source, event, decision, digest=content)
    return decision


def _journal(
    tx: Tx, budget: str | None, source: str, event: Event, decision: Decision, **facts: Any
) -> None:
    tx.record(
        budget or LEDGER_WIDE,
        f"event.{decision.outcome}",
        subject_of(source, event.id),
        workflow=event.workflow,
        job=decision.job_id,
        reason=decision.reason,
        **facts,
    )


def _decide(tx: Tx, source: str, event: Event, workflow: Workflow | None) -> Decision:
    if workflow is None:
        return Decision(Outcome.DENIED, reason=f"there is no workflow {event.workflow}")
    resource = tx.get(RESOURCES, event.resource) if event.resource else None
    try:
        budget = tenants.pick_budget(tx, workflow, event)
        tenants.check_resource(workflow, budget, event.resource)
        rules.check_admissible(workflow, source, resource)
    except Denied as refusal:
        return Decision(Outcome.DENIED, reason=str(refusal))
    if event.workflow_version not in workflow.versions:
        reason = f"{workflow.name} has no version {event.workflow_version}"
        return Decision(Outcome.UNSUPPORTED, reason=reason)
    if event.expires_at is not None and is_expired(event.expires_at, tx.now):
        return Decision(Outcome.EXPIRED, reason=f"it expired at {stamp(event.expires_at)}")
    age = resources.age_of(tx, event.resource, event.version) if event.resource else Age.CURRENT
    if age is Age.STALE and resource is not None:
        reason = f"it is for version {event.version}, and {resource.id} is at {resource.version}"
        reason += versions.mismatch(event.version, resource.version)
        return Decision(Outcome.STALE, reason=reason)
    ordered = isinstance(event.version, int) and not isinstance(resource and resource.version, str)
    if age is Age.AHEAD and event.resource and ordered and load_source(tx, source).authoritative:
        advanced = replace(resource or Resource(event.resource), version=event.version)
        resources.record_state(tx, budget, resource, advanced)
        age = Age.CURRENT
    if (job := _represented_by(tx, source, event, workflow, budget, age)) is not None:
        return Decision(Outcome.OVERLAP, job.id, reason=f"{job.id} already stands for this work")
    return _start(tx, source, event, workflow, budget, age)


def _represented_by(
    tx: Tx, source: str, event: Event, workflow: Workflow, budget: str, age: Age
) -> Job | None:
    lane, policy = _lane(source, event), workflow.overlap
    if lane is None or policy in (Overlap.ALLOW, Overlap.QUEUE, Overlap.REPLACE):
        return None
    if policy is Overlap.COALESCE:
        if age is Age.AHEAD:
            return None  # Each waits as a job of its own, and the newest stands when they wake.
        # A job that has started has a history under its own event, so it is never given another.
        for job in lifecycle.in_lane(tx, lane, workflow.name, "state = 'pending' AND started = 0"):
            if job.budget != budget and (workflow.budgets or job.for_tenant):
                continue
            names = "workflow_version", "version", "expires_at", "labels"
            fields = {name: getattr(event, name) for name in names}
            tx.record(job.budget, "job.coalesced", job.id, event=subject_of(source, event.id))
            return tx.put(JOBS, replace(job, source=source, event_id=event.id, **fields))
        return None
    version, values = ("IS NULL", ()) if event.version is None else ("= ?", (dumps(event.version),))
    # Every tick has the same version, so `once` would stop a schedule for good.
    once = policy is Overlap.ONCE and event.resource is not None
    # A job whose event has expired will never start again, though no claim has ended it yet.
    live = "(expires_at IS NULL OR expires_at > ? OR state IN ('running', 'unknown'))"
    counts = (
        f"(finished_at IS NULL OR started = 1) AND (started = 1 OR {live})"
        if once
        else f"finished_at IS NULL AND {live}"
    )
    where = f"lane = ? AND workflow = ? AND version {version} AND {counts} LIMIT 1"
    while found := tx.find(JOBS, where, lane, workflow.name, *values, to_micros(tx.now)):
        [job] = found
        too_late = rules.waited_out(job, workflow, tx.now)
        if (once and job.started) or not (too_late or rules.is_disowned(job, workflow)):
            return job
        # It would take this event down with it. It ends here, so that the two can never both run.
        tx.lock(root_lock(job.budget))
        displaced = f"{workflow.name} dropped its source or version, and a later event came"
        lifecycle.move(tx, job, EXPIRED if too_late else SUPERSEDED, too_late or displaced)
    return None


def _start(
    tx: Tx, source: str, event: Event, workflow: Workflow, budget: str, age: Age
) -> Decision:
    job = Job(
        id=new_id("job"),
        state=PENDING if age is Age.CURRENT else WAITING,
        workflow=workflow.name,
        workflow_version=event.workflow_version,
        budget=budget,
        source=source,
        event_id=event.id,
        resource=event.resource,
        version=event.version,
        expires_at=event.expires_at,
        created_at=tx.now,
        lane=_lane(source, event),
        for_tenant=budget != workflow.budget,
        labels=dict(event.labels),
    )
    if age is Age.CURRENT:
        tx.put(JOBS, replace(job, **lifecycle.take_turn(tx, job, workflow)))
        return Decision(Outcome.ADMITTED, job.id)
    seen = (
        event.resource if event.version is None else f"version {event.version} of {event.resource}"
    )
    reason = f"the ledger has not seen {seen} yet"
    known = tx.get(RESOURCES, event.resource) if event.resource else None
    reason += versions.mismatch(event.version, known.version if known else None)
    # It is due at once, so that a worker refreshes its resource.
    tx.put(JOBS, replace(job, reason=reason, due_at=tx.now, turn=tx.sequence(job.budget)))
    return Decision(Outcome.AHEAD, job.id, reason=reason)


def advance(tx: Tx, source: str, partition: str | int, position: int | str | None) -> None:
    """Note transport progress. An integer never moves back; text is opaque, so the last stands."""
    if position is None:
        return
    tx.lock(named_lock("source", source))
    before = tx.get(POSITIONS, source, str(partition))
    reached = before.position if before else None
    if not (isinstance(reached, int) and isinstance(position, int) and position <= reached):
        tx.put(POSITIONS, Position(source, str(partition), position))


@command(plan=lambda a, _: Plan(wanted=[Wanted(WORKFLOWS, (a["event"].workflow,))]))
def deliver(
    tx: Tx,
    source: SourceName,
    event: Event,
    *,
    position: Version | None = None,
    partition: Version = 0,
) -> Decision:
    """Decide whether an event starts work. Every outcome is recorded and returned, not raised."""
    return deliver_many(tx, source, [event], position=position, partition=partition)[0]


@command()
def deliver_many(
    tx: Tx,
    source: SourceName,
    events: Annotated[list[Event], Field(max_length=MAX_EVENTS)],
    *,
    position: Version | None = None,
    partition: Version = 0,
) -> list[Decision]:
    """Deliver up to 250 events, in order, in one commit."""
    check_publisher(tx, source)
    lock_events(tx, source, events, positioned=position is not None)
    decisions = [admit(tx, source, event) for event in events]
    advance(tx, source, partition, position)
    return decisions


@query
def position(tx: Tx, source: SourceName, partition: Version = 0) -> int | str | None:
    """How far a source has been read. It decides nothing."""
    check_publisher(tx, source)
    found = tx.get(POSITIONS, source, str(partition))
    return found.position if found else None


@command()
def readmit(tx: Tx, source: Id, event_id: Id) -> Decision:
    """Decide a refused event again, under today's policy."""
    tx.require_admin("readmit an event")
    if (delivery := tx.get(EVENTS, event_id, source, "")) is None:
        raise NotFound(f"{source} has delivered no event {event_id}. `earmark events` lists them.")
    event = delivery.event
    lock_events(tx, source, [event])
    workflow, budget = tx.get(WORKFLOWS, event.workflow), _budget_of(tx, event)
    tx.about(budget or LEDGER_WIDE, "event", subject_of(source, event_id))
    if delivery.outcome not in _REFUSED:
        raise Conflict(f"The event {event_id} was not refused: it has the job {delivery.job_id}.")
    if delivery.pruned:
        raise Conflict(f"The content of {event_id} was pruned. Deliver it under a new id.")
    decision = _decide(tx, source, event, workflow)
    outcome, reason, job_id = decision.outcome, decision.reason, decision.job_id
    tx.put(EVENTS, replace(delivery, budget=budget, outcome=outcome, reason=reason, job_id=job_id))
    _journal(tx, budget, source, event, decision, readmitted=True)
    return decision
