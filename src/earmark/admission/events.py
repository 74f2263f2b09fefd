"""Deciding what a delivered event starts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from pydantic import Field

from earmark.admission import lifecycle, overlap, resources, rules, tenants, terms, versions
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
from earmark.admission.rules import EXPIRED, PENDING, SUPERSEDED, WAITING, Age
from earmark.admission.sources import SOURCES, check_publisher, load_source
from earmark.admission.tables import EVENTS, JOBS, POSITIONS, WORKFLOWS
from earmark.spending.access import resource_lock
from earmark.spending.checks import is_expired
from earmark.spending.records import Resource
from earmark.spending.tables import BUDGETS, REPLACED_VERSIONS, RESOURCES
from earmark.store.command import command, query
from earmark.store.journal import LEDGER_WIDE
from earmark.store.plan import BULK, Plan, Wanted, bulk_lock, named_lock, root_lock
from earmark.store.tx import Tx
from earmark.values.clock import stamp, to_micros
from earmark.values.digest import digest
from earmark.values.errors import Conflict, Denied, NotFound
from earmark.values.names import Id, SourceName, Version, new_id
from earmark.values.records import replace

MAX_EVENTS = 250
READMISSIBLE = (Outcome.DENIED, Outcome.UNSUPPORTED, Outcome.EXPIRED, Outcome.STALE)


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


def _budget_of(tx: Tx, event: Event) -> str | None:
    return tenants.budget_of(tx, tx.get(WORKFLOWS, event.workflow), event)


def policy_rows(source: str, events: Iterable[Event]) -> set[Wanted]:
    """What must be read to know which locks these events need."""
    wanted = {Wanted(SOURCES, (source,))}
    for event in events:
        wanted.add(Wanted(WORKFLOWS, (event.workflow,)))
        if event.spend_from is not None:
            wanted.add(Wanted(BUDGETS, (event.spend_from,)))
    return wanted


def lock_events(tx: Tx, source: str, events: Sequence[Event], positioned: bool = False) -> None:
    """Take at once all the locks that admitting these events needs, and fetch what it reads."""
    tx.load(policy_rows(source, events))
    plan = Plan([named_lock("source", source)] if positioned else [])
    for event in events:
        plan.add(_plan_for(tx, source, event))
    if len(events) > BULK:
        plan.locks.add(bulk_lock(plan.locks))
    tx.lock(*plan.locks, wanted=plan.wanted)
    # A job that an event wakes or displaces may be under another root. Finding them all now means
    # starting again once, and not once for each.
    roots = set()
    for event in events:
        if group := overlap.group_of(source, event):
            jobs, _ = overlap.in_memory(tx, group)
            affected = (j for j in jobs if j.workflow == event.workflow or j.state is WAITING)
            roots |= {root_lock(job.budget) for job in affected}
    tx.lock(*roots)


def _plan_for(tx: Tx, source: str, event: Event) -> Plan:
    root = root_lock(_budget_of(tx, event) or LEDGER_WIDE)
    plan = Plan([root], [Wanted(EVENTS, (event.id, source, ""))])
    if (group := overlap.group_of(source, event)) is None:
        return plan
    plan.locks.add(resource_lock(group))
    plan.wanted |= {Wanted(RESOURCES, (group,)), overlap.unfinished(group)}
    if isinstance(event.version, str):
        plan.wanted.add(Wanted(REPLACED_VERSIONS, (group, event.version)))
    if (workflow := tx.get(WORKFLOWS, event.workflow)) and workflow.overlap is Overlap.ONCE:
        plan.wanted.add(overlap.ran(group, event))
    return plan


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
    tx.load([Wanted(EVENTS, (event.id, source, variant))])  # Only a conflict's is still to fetch.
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
        terms.index_event(tx, tx.put(EVENTS, received))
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
    if job_id := _represented_by(tx, source, event, workflow, budget, age):
        return Decision(Outcome.OVERLAP, job_id, reason=f"{job_id} already stands for this work")
    return _start(tx, source, event, workflow, budget, age)


def _represented_by(
    tx: Tx, source: str, event: Event, workflow: Workflow, budget: str, age: Age
) -> str | None:
    """The id of a job that already stands for this event's work, under the overlap policy."""
    group, policy = overlap.group_of(source, event), workflow.overlap
    if group is None or policy in (Overlap.ALLOW, Overlap.QUEUE, Overlap.REPLACE):
        return None
    if policy is Overlap.COALESCE:
        if age is Age.AHEAD:
            return None  # Each waits as a job of its own, and the newest stands when they wake.
        # A job that has started has a history under its own event, so it is never given another.
        for pending in overlap.not_started(tx, group, workflow.name):
            if pending.budget == budget or not (workflow.budgets or pending.for_tenant):
                return _take_over(tx, pending, source, event).id
        return None
    # Every tick has the same version, so `once` would stop a schedule for good.
    if policy is Overlap.ONCE and event.resource and (id := overlap.has_run(tx, group, event)):
        return id
    while job := overlap.doing(tx, group, event):
        too_late = rules.waited_out(job, workflow, tx.now)
        if not (too_late or rules.is_disowned(job, workflow)):
            return job.id
        # That job will never run, and then this event's work would not be done. It ends here, so
        # that the two can never both run.
        displaced = f"{workflow.name} dropped its source, version or budget, and a later event came"
        lifecycle.move(tx, job, EXPIRED if too_late else SUPERSEDED, too_late or displaced)
    return None


def _take_over(tx: Tx, job: Job, source: str, event: Event) -> Job:
    fields = {
        name: getattr(event, name)
        for name in ("workflow_version", "version", "expires_at", "labels")
    }
    tx.record(job.budget, "job.coalesced", job.id, event=subject_of(source, event.id))
    taken = tx.put(JOBS, replace(job, source=source, event_id=event.id, **fields))
    return terms.index_job(tx, job, taken)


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
        overlap_group=overlap.group_of(source, event),
        for_tenant=budget != workflow.budget,
        labels=dict(event.labels),
    )
    terms.index_job(tx, None, job)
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
    tx.lock(named_lock("source", source), wanted=[Wanted(POSITIONS, (source, str(partition)))])
    before = tx.get(POSITIONS, source, str(partition))
    reached = before.position if before else None
    if not (isinstance(reached, int) and isinstance(position, int) and position <= reached):
        tx.put(POSITIONS, Position(source, str(partition), position))


@command(plan=lambda a, _: Plan(wanted=policy_rows(a["source"], [a["event"]])), planned=True)
def deliver(
    tx: Tx,
    source: SourceName,
    event: Event,
    *,
    position: Version | None = None,
    partition: Version = 0,
) -> Decision:
    """Decide whether an event starts work. Every outcome is recorded and returned, not raised.

    `source` names who sent `event`. `position` notes how far its `partition` has been read.
    """
    return deliver_many(tx, source, [event], position=position, partition=partition)[0]


@command(plan=lambda a, _: Plan(wanted=policy_rows(a["source"], a["events"])), planned=True)
def deliver_many(
    tx: Tx,
    source: SourceName,
    events: Annotated[list[Event], Field(max_length=MAX_EVENTS)],
    *,
    position: Version | None = None,
    partition: Version = 0,
) -> list[Decision]:
    """Deliver up to 250 events, in order, in one commit.

    `source` names who sent `events`. `position` notes how far its `partition` has been read.
    """
    check_publisher(tx, source)
    lock_events(tx, source, events, positioned=position is not None)
    decisions = [admit(tx, source, event) for event in events]
    advance(tx, source, partition, position)
    return decisions


@query
def position(tx: Tx, source: SourceName, partition: Version = 0) -> int | str | None:
    """How far one `partition` of a `source` has been read. It decides nothing."""
    check_publisher(tx, source)
    found = tx.get(POSITIONS, source, str(partition))
    return found.position if found else None


@command()
def readmit(tx: Tx, source: Id, event_id: Id) -> Decision:
    """Decide again, under today's policy, the refused event that `source` sent as `event_id`."""
    tx.require_admin("readmit an event")
    if (delivery := tx.get(EVENTS, event_id, source, "")) is None:
        raise NotFound(f"{source} has delivered no event {event_id}. `earmark events` lists them.")
    event = delivery.event
    lock_events(tx, source, [event])
    workflow, budget = tx.get(WORKFLOWS, event.workflow), _budget_of(tx, event)
    # Pruning holds this lock while it takes an event's data away.
    tx.lock(root_lock(delivery.budget or LEDGER_WIDE))
    tx.about(budget or LEDGER_WIDE, "event", subject_of(source, event_id))
    if delivery.outcome not in READMISSIBLE:
        raise Conflict(f"The event {event_id} was not refused: it has the job {delivery.job_id}.")
    if delivery.pruned:
        raise Conflict(f"The content of {event_id} was pruned. Deliver it under a new id.")
    decision = _decide(tx, source, event, workflow)
    outcome, reason, job_id = decision.outcome, decision.reason, decision.job_id
    tx.put(EVENTS, replace(delivery, budget=budget, outcome=outcome, reason=reason, job_id=job_id))
    _journal(tx, budget, source, event, decision, readmitted=True)
    return decision
