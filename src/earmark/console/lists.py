"""The lists of operations, events and jobs. Their rows leave out payloads, which can be huge."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Annotated, Any

from pydantic import Field

from earmark.admission.records import JobState, Outcome
from earmark.console.listing import Index, Listing
from earmark.spending.records import OperationState
from earmark.spending.visibility import has_any_role
from earmark.store.command import query
from earmark.store.paging import Cursor
from earmark.store.table import FLAG, MICROS, TIME, Table
from earmark.store.tx import Tx
from earmark.values.amount import Amount
from earmark.values.clock import to_micros
from earmark.values.names import MAX_INTEGER, Id, Path

Micros = Annotated[int, Field(ge=0, le=MAX_INTEGER)]


@dataclass(frozen=True)
class OperationRow:
    id: str
    state: str
    budget: str
    actor: str
    action: str
    amount: Amount
    held: Amount
    committed: Amount
    created_at: datetime
    disputed: bool
    contradicted: bool


@dataclass(frozen=True)
class EventRow:
    id: str
    source: str
    variant: str
    workflow: str
    budget: str | None
    received_at: datetime
    outcome: str
    reason: str | None


@dataclass(frozen=True)
class JobRow:
    id: str
    state: str
    workflow: str
    budget: str
    event_id: str
    resource: str | None
    created_at: datetime
    attempts: int
    reason: str | None


def _apart_from(usual: str, column: str, outcomes: Sequence[str]) -> dict[str, Index]:
    """The usual outcome is read by time alone, and the others from an index that leaves it out."""
    rare = f"{column} <> '{usual}' AND {column} = '{{}}'"
    return {o: Index() if o == usual else Index(rare.format(o)) for o in outcomes}


_OPEN = Index("settled_at IS NULL", by_time=False)
OPERATIONS = Listing(
    Table(
        "operations",
        OperationRow,
        "id",
        amount=MICROS,
        held=MICROS,
        committed=MICROS,
        created_at=TIME,
        disputed=FLAG,
        contradicted=FLAG,
    ),
    "created_at",
    ["id"],
    "state",
    {
        "reserved": _OPEN,
        "unknown": _OPEN,
        "succeeded": Index(),
        "released": Index("state = 'released'"),
    },
)
EVENTS = Listing(
    Table("events", EventRow, "id", "source", "variant", received_at=TIME),
    "received_at",
    ["id", "source", "variant"],
    "outcome",
    # A duplicate makes no row of its own: it is in its event's timeline.
    _apart_from("admitted", "outcome", [o for o in Outcome if o is not Outcome.DUPLICATE][::-1]),
)
JOBS = Listing(
    Table("jobs", JobRow, "id", created_at=TIME),
    "created_at",
    ["id"],
    "state",
    _apart_from("succeeded", "state", list(JobState)),
)


def _list(
    tx: Tx,
    listing: Listing[Any],
    outcome: str | None,
    budget: str | None,
    until: date | None,
    before: int | None,
    after: str | None,
    **equal: str | None,
) -> dict[str, Any]:
    paged = before is not None
    if not paged and until is not None:
        before = to_micros(datetime.combine(until, time.max, UTC)) + 1
    selection = listing.within(tx, budget, **equal)
    listed = selection.page(outcome, before, after)
    return {
        "now": tx.now,
        "listed": listed,
        "has_role": bool(listed.items or budget) or has_any_role(tx),
        "counts": selection.counts(),
        "paged": paged,
        "by": listing.outcome,
        "chosen": outcome,
        "filters": {"budget": budget, **equal, "until": until},
    }


@query
def operations_page(
    tx: Tx,
    state: OperationState | None = None,
    budget: Path | None = None,
    action: Id | None = None,
    actor: Id | None = None,
    until: date | None = None,
    before: Micros | None = None,
    after: Cursor | None = None,
) -> dict[str, Any]:
    return _list(tx, OPERATIONS, state, budget, until, before, after, action=action, actor=actor)


@query
def events_page(
    tx: Tx,
    outcome: Outcome | None = None,
    budget: Path | None = None,
    source: Id | None = None,
    workflow: Id | None = None,
    until: date | None = None,
    before: Micros | None = None,
    after: Cursor | None = None,
) -> dict[str, Any]:
    return _list(
        tx, EVENTS, outcome, budget, until, before, after, source=source, workflow=workflow
    )


@query
def jobs_page(
    tx: Tx,
    state: JobState | None = None,
    budget: Path | None = None,
    workflow: Id | None = None,
    resource: Id | None = None,
    until: date | None = None,
    before: Micros | None = None,
    after: Cursor | None = None,
) -> dict[str, Any]:
    return _list(
        tx, JOBS, state, budget, until, before, after, workflow=workflow, resource=resource
    )
