"""Where admission's records are kept."""

from __future__ import annotations

from dataclasses import dataclass

from earmark.admission import records as r
from earmark.store.paging import bytes_of
from earmark.store.table import FLAG, HEX, JSON, SECONDS, TIME, TUPLE, Table, choice
from earmark.values.limit import Limit

WORKFLOWS = Table(
    "workflows",
    r.Workflow,
    "name",
    memo=True,
    limit=choice(Limit.parse),
    sources=TUPLE,
    versions=TUPLE,
    overlap=choice(r.Overlap),
    lease=SECONDS,
    max_wait=SECONDS,
    recheck=choice(r.Recheck),
    budgets=TUPLE,
)
SCHEDULES = Table(
    "schedules", r.Schedule, "name", catch_up=SECONDS, paused=FLAG, next_at=TIME, missed_at=TIME
)
POSITIONS = Table("positions", r.Position, "source", "part", position=JSON)
EVENTS = Table(
    "events",
    r.Delivery,
    "id",
    "source",
    "variant",
    version=JSON,
    expires_at=TIME,
    data=JSON,
    digest=HEX,
    received_at=TIME,
    outcome=choice(r.Outcome),
    original=choice(r.Outcome),
    pruned=FLAG,
    labels=JSON,
)
JOBS = Table(
    "jobs",
    r.Job,
    "id",
    unstored=1,
    renamed={"overlap_group": "lane", "attempts_before_retry": "forgiven"},
    state=choice(r.JobState),
    version=JSON,
    expires_at=TIME,
    created_at=TIME,
    errors=TUPLE,
    saved=JSON,
    due_at=TIME,
    finished_at=TIME,
    lease=HEX,
    started=FLAG,
    waited_since=TIME,
    verdict=choice(r.JobState),
    for_tenant=FLAG,
    labels=JSON,
)
JOB_BYTES = (
    f"{bytes_of('saved', 'errors')} + coalesce((SELECT octet_length(data) FROM events "
    "WHERE events.id = jobs.event_id AND events.source = jobs.source AND variant = ''), 0)"
)
"""SQL for the size of a job with its event."""


@dataclass(frozen=True)
class JobSize:
    id: str
    size: int


JOB_SIZES = Table(f"(SELECT id, {JOB_BYTES} AS size FROM jobs) AS sizes", JobSize, "id")
