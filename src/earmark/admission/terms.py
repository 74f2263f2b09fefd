"""The rows by which an event or a job is found from its labels. See `spending.terms`."""

from __future__ import annotations

from earmark.admission.records import Delivery, Job
from earmark.spending.terms import add, remove, rows_for
from earmark.store.table import Row
from earmark.store.tx import Tx

SAME_EVENT = "id = record AND source || '/' || variant = part"
"""SQL that joins `events` to `terms`."""


def of_event(event: Delivery) -> list[Row]:
    part = f"{event.source}/{event.variant}"
    return rows_for("event", event.received_at, event.id, event.labels, part=part)


def of_job(job: Job) -> list[Row]:
    return rows_for("job", job.created_at, job.id, job.labels)


def index_event(tx: Tx, event: Delivery) -> None:
    add(tx, of_event(event))


def index_job(tx: Tx, before: Job | None, after: Job) -> Job:
    """Index a new job, or one that has been given another event."""
    if before is None or before.labels != after.labels:
        remove(tx, of_job(before) if before else [])
        add(tx, of_job(after))
    return after
