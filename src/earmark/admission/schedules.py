"""Schedules. A tick is an ordinary event, from the source `schedule:NAME`."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice, takewhile
from typing import Annotated

from pydantic import AfterValidator

from earmark.admission import events
from earmark.admission.cron import check_cron, last_tick, next_tick, next_ticks, ticks
from earmark.admission.records import Decision, Event, Schedule, WorkflowVersion
from earmark.admission.rules import SCHEDULE
from earmark.admission.tables import SCHEDULES, WORKFLOWS
from earmark.admission.workflows import workflows
from earmark.store.command import command, query
from earmark.store.journal import LEDGER_WIDE
from earmark.store.tx import Tx, named_lock, root_lock
from earmark.values.clock import Duration, stamp, to_micros
from earmark.values.errors import InvalidInput, NotFound
from earmark.values.limit import Zone
from earmark.values.names import ADMIN, KEEP, Id, SourceName, given
from earmark.values.records import replace

__all__ = ["fire_schedules", "next_ticks", "schedules", "set_schedule"]

MAX_COUNTED = 1000
"""Missed ticks are counted this far. The record's first and last instants cover them all."""


@dataclass(frozen=True)
class Firing:
    """What became of a schedule's due ticks. `missed` describes those that will never run."""

    schedule: str
    decision: Decision | None
    missed: str | None


def _lock(tx: Tx, name: str, workflow: str) -> str:
    """Lock a schedule, and return its workflow's budget."""
    if (found := tx.get(WORKFLOWS, workflow)) is None:
        raise NotFound(f"There is no workflow {workflow} for the schedule {name}. Set it first.")
    budget = found.budget or LEDGER_WIDE
    tx.lock(root_lock(budget), named_lock("schedule", name))
    return budget


@command()
def set_schedule(
    tx: Tx,
    name: SourceName,
    *,
    cron: Annotated[str, AfterValidator(check_cron)] = KEEP,
    workflow: Id = KEEP,
    workflow_version: WorkflowVersion | None = KEEP,
    timezone: Zone | None = KEEP,
    catch_up: Duration | None = KEEP,
    paused: bool | None = KEEP,
) -> Schedule:
    """Create or change a schedule. An omitted field stays as it is, and None clears it.

    Its events come from the source "schedule:" followed by its `name`. At each time that the `cron`
    line gives, in `timezone`, it sends an event to `workflow` at `workflow_version`. After an
    outage its newest tick runs, if that is younger than `catch_up`. While it is `paused` it has no
    ticks.
    """
    tx.require_admin("set a schedule")
    before, blank = tx.get(SCHEDULES, name), Schedule(name, "", "")
    fields = given(
        blank,
        cron=cron,
        workflow=workflow,
        workflow_version=workflow_version,
        timezone=timezone,
        catch_up=catch_up,
        paused=paused,
    )
    after = replace(before or blank, **fields)
    if not after.cron or not after.workflow:
        raise InvalidInput(f"The schedule {name} needs a cron line and a workflow. Give both.")
    budget = _lock(tx, name, after.workflow)
    if after == before:
        return after
    if before is None or _timing(after) != _timing(before):
        next_at = None if after.paused else next_tick(after.cron, after.timezone, tx.now)
        after = replace(after, next_at=next_at)
    tx.record(budget, "schedule.set", SCHEDULE + name, **fields)
    return tx.put(SCHEDULES, after)


def _timing(schedule: Schedule) -> tuple[str, str, bool]:
    return schedule.cron, schedule.timezone, schedule.paused


@query
def schedules(tx: Tx) -> list[Schedule]:
    """The schedules of the workflows that the caller may see."""
    names = {workflow.name for workflow in workflows(tx)}
    return [schedule for schedule in tx.scan(SCHEDULES, ["name"]) if schedule.workflow in names]


@command(try_without_lock=True)
def fire_schedules(tx: Tx) -> list[Firing]:
    """Fire the most overdue schedule, if any, among those whose workflows the caller runs."""
    own = "EXISTS (SELECT 1 FROM workflows w WHERE w.name = schedules.workflow AND w.actor = ?)"
    where, actor = ("", ()) if tx.actor == ADMIN else (f"AND {own}", (tx.actor,))
    due = f"next_at <= ? {where} ORDER BY next_at LIMIT 1"
    return [_fire(tx, one) for one in tx.find(SCHEDULES, due, to_micros(tx.now), *actor)]


def _fire(tx: Tx, schedule: Schedule) -> Firing:
    assert schedule.next_at is not None
    cron, zone, source = schedule.cron, schedule.timezone, SCHEDULE + schedule.name
    first, newest = schedule.next_at, last_tick(cron, zone, schedule.next_at, tx.now)
    id = f"{newest:%Y-%m-%dT%H:%M:%SZ}"
    event = Event(
        id=id,
        workflow=schedule.workflow,
        workflow_version=schedule.workflow_version,
        data={"schedule": schedule.name, "at": id},
    )
    budget = _lock(tx, schedule.name, schedule.workflow)
    events.lock_events(tx, source, [event])
    runs = tx.now - newest < schedule.catch_up
    missed = None
    if not runs or first < newest:
        last = last_tick(cron, zone, first, newest - timedelta(seconds=1)) if runs else newest
        missed = _record_missed(tx, budget, schedule, first, last)
        schedule = replace(schedule, missed_at=last)
    tx.put(SCHEDULES, replace(schedule, next_at=next_tick(cron, zone, newest)))
    return Firing(schedule.name, events.admit(tx, source, event) if runs else None, missed)


def _record_missed(tx: Tx, budget: str, schedule: Schedule, first: datetime, last: datetime) -> str:
    later = takewhile(lambda tick: tick <= last, ticks(schedule.cron, schedule.timezone, first))
    count = 1 + sum(1 for _ in islice(later, MAX_COUNTED))
    many = f"more than {MAX_COUNTED}" if count > MAX_COUNTED else count
    words = (
        f"{many}, from {stamp(first)} to {stamp(last)}" if count > 1 else f"1, at {stamp(first)}"
    )
    exact = count if count <= MAX_COUNTED else None
    facts = {"first": first, "last": last, "count": exact, "reason": f"ticks missed: {words}"}
    tx.record(budget, "schedule.missed", SCHEDULE + schedule.name, **facts)
    return words
