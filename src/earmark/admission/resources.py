"""Recording a resource's state, and waking the jobs that wait on it."""

from __future__ import annotations

from typing import Any

from earmark.admission import lifecycle, overlap, rules
from earmark.admission.authority import leased_job
from earmark.admission.records import Job, Recheck
from earmark.admission.rules import EXPIRED, PENDING, SUPERSEDED, Age
from earmark.admission.tables import JOBS
from earmark.spending.access import load_resource, resource_lock
from earmark.spending.records import ReplacedVersion, Resource
from earmark.spending.tables import REPLACED_VERSIONS, RESOURCES
from earmark.store.command import command, query
from earmark.store.journal import LEDGER_WIDE
from earmark.store.tx import Tx, Wanted, root_lock
from earmark.values.errors import Denied
from earmark.values.names import ADMIN, KEEP, Id, Names, Version, given
from earmark.values.records import replace


def age_of(tx: Tx, id: str, version: int | str | None) -> Age:
    replaced = isinstance(version, str) and tx.get(REPLACED_VERSIONS, id, version) is not None
    return rules.age(tx.get(RESOURCES, id), version, replaced)


def record_state(tx: Tx, path: str, before: Resource | None, after: Resource) -> Resource:
    """Store a resource, journalled in the chain of `path`."""
    if before is not None and (after, after.barred) == (before, before.barred):
        return after
    tx.put(RESOURCES, after)
    facts = {"version": after.version, "allowed": after.allowed, "actors": after.actors}
    tx.record(path, "resource.set", after.id, **facts)
    if before is None or before.version != after.version:
        old = before.version if before else None
        if isinstance(old, str) and tx.get(REPLACED_VERSIONS, after.id, old) is None:
            tx.put(REPLACED_VERSIONS, ReplacedVersion(after.id, old))
        for job in overlap.woken_by(tx, after):
            # Waking one job may have ended another.
            if (job := lifecycle.load_job(tx, job.id)).finished_at is None:
                _reconsider(tx, job, after)
    return after


def _reconsider(tx: Tx, job: Job, resource: Resource) -> None:
    with tx.unplanned():  # It may be another workflow's.
        workflow = lifecycle.workflow_of(tx, job)
    moved_on = f"{resource.id} has moved on to version {resource.version}"
    if reason := rules.waited_out(job, workflow, tx.now):
        lifecycle.move(tx, job, EXPIRED, reason)
    elif not rules.awaits_version(job):
        if rules.is_outdated(job, resource) and workflow.recheck is Recheck.DISPATCH:
            lifecycle.move(tx, job, SUPERSEDED, moved_on)
    elif (age := rules.age(resource, job.version, was_replaced=False)) is Age.STALE:
        lifecycle.move(tx, job, SUPERSEDED, moved_on)
    elif age is Age.CURRENT:
        lifecycle.move(tx, job, PENDING, **lifecycle.take_turn(tx, job, workflow))


def _own_job(tx: Tx, id: str) -> Job:
    """An unfinished job on this resource that the caller runs: its right to record a reading."""
    if job := overlap.run_by(tx, id, tx.actor):
        return job
    raise Denied(
        f"Only an admin, or the actor of a workflow with an unfinished job on it, may set {id}."
    )


@command()
def set_resource(
    tx: Tx,
    id: Id,
    *,
    version: Version | None = KEEP,
    allowed: bool | None = KEEP,
    actors: Names | None = KEEP,
    force: bool = False,
) -> Resource:
    """Record a resource's true state. An older integer version is ignored.

    `id` names the resource. `version` is its present version, and `allowed` says whether work on it
    may go on. `actors`, if set, are the only ones who may work on it. An admin may `force` a
    version back. An omitted field stays as it is, and None clears it.
    """
    if force or actors is not KEEP or version is None:
        tx.require_admin("force or clear a resource's version, or set its actors")
    path = LEDGER_WIDE if tx.actor == ADMIN else _own_job(tx, id).budget
    wanted = Wanted(RESOURCES, (id,)), overlap.unfinished(id)
    tx.lock(root_lock(path), resource_lock(id), wanted=wanted)
    before, blank = tx.get(RESOURCES, id), Resource(id)
    after = replace(
        before or blank, **given(blank, version=version, allowed=allowed, actors=actors)
    )
    if allowed is not KEEP:
        # A workflow may lift a ban that it recorded itself, but never an admin's.
        barred = not after.allowed if tx.actor == ADMIN else after.barred
        after = replace(after, barred=barred, allowed=after.allowed and not barred)
    if before is not None and not force and rules.age(before, after.version, False) is Age.STALE:
        # Its permission is as old as its version, but a withdrawal is always safe to obey.
        tx.record(path, "resource.ignored", id, version=after.version, current=before.version)
        after = replace(after, version=before.version)
        if after.allowed and not before.allowed:
            after = replace(after, allowed=False, barred=before.barred)
    job = leased_job(tx)
    if (
        job
        and job.resource == id
        and job.version is not None
        and not rules.is_outdated(job, before)
    ):
        tx.put(JOBS, replace(lifecycle.lock_job(tx, job.id), version=after.version))
    return record_state(tx, path, before, after)


@command(try_without_lock=True)
def record_reading(
    tx: Tx, id: Id, version: Version | None, allowed: bool | None = None, confirmed: bool = False
) -> bool:
    """Record what a refresh read. None leaves a field as it is.

    A text version that was replaced may be a slow reader's old news, or a true return to it. The
    answer is then False: read it again, and send that reading as `confirmed`.
    """
    if tx.actor != ADMIN:
        _own_job(tx, id)
    known = tx.get(RESOURCES, id)
    if known and version in (None, known.version) and allowed in (None, known.allowed):
        return True
    if isinstance(version, str) and not confirmed and age_of(tx, id, version) is Age.STALE:
        return False
    fields: dict[str, Any] = {"version": version, "allowed": allowed}
    set_resource(tx, id, **{name: read for name, read in fields.items() if read is not None})
    return True


@query
def resource(tx: Tx, id: Id) -> Resource:
    """The recorded state of the resource with this `id`."""
    tx.require_admin("read a resource")
    return load_resource(tx, id) or Resource(id)
