"""Reading events and jobs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from earmark.admission import lifecycle, queues
from earmark.admission.records import Delivery, Job, JobState, Outcome, WorkflowVersion
from earmark.admission.tables import EVENTS, JOB_BYTES, JOBS
from earmark.spending.access import budgets_on, check_reader
from earmark.spending.visibility import visible, visible_page
from earmark.store.command import query
from earmark.store.paging import Cursor, Page, PageSize, bytes_of, equal, page, unindexed
from earmark.store.tx import Tx
from earmark.values.names import ADMIN, Id
from earmark.values.validation import Named

MAX_HANDLERS = 1000
_Versions = Annotated[list[WorkflowVersion], Field(max_length=MAX_HANDLERS)]


@dataclass(frozen=True)
class DueJob:
    """A job worth claiming: it is pending, its lease has lapsed, or its wait needs a look.

    With `alone`, workers were lost while they ran it, so run no other job beside it.
    """

    id: str
    workflow: str
    workflow_version: int
    resource: str | None
    actor: str
    alone: bool = False


@query
def job(tx: Tx, id: Id) -> Job:
    """One job, with its event."""
    found = lifecycle.load_job(tx, id)
    if tx.actor != lifecycle.workflow_of(tx, found).actor:
        check_reader(tx, budgets_on(tx, found.budget))
    return lifecycle.with_event(tx, found)


@query
def jobs(
    tx: Tx,
    workflow: Id | None = None,
    *,
    state: Annotated[JobState | str, Named(JobState)] | None = None,
    after: Cursor | None = None,
    limit: PageSize = 100,
) -> Page[Job]:
    """The jobs that the caller may read, newest first.

    Give `workflow` or `state` for only those that have it. A page has at most `limit`, and fewer if
    their events or saved states are large. Pass its `next` as `after`.
    """
    conditions = equal(workflow=workflow, state=state)
    if state not in (None, JobState.SUCCEEDED):
        conditions.append(("state <> 'succeeded'", ()))  # As the index jobs_by_outcome says.
    found = visible_page(tx, JOBS, ["created_at", "id"], conditions, after, limit, size=JOB_BYTES)
    tx.load(map(lifecycle.event_of, found))
    return Page(tuple(lifecycle.with_event(tx, one) for one in found), found.next)


@query
def events(
    tx: Tx,
    source: Id | None = None,
    *,
    id: Id | None = None,
    outcome: Annotated[Outcome | str, Named(Outcome)] | None = None,
    after: Cursor | None = None,
    limit: PageSize = 100,
) -> Page[Delivery]:
    """The events that the caller may read, newest first. A conflict is listed beside the first.

    Give `source`, `id` or `outcome` for only those that have it. A page has at most `limit`, and
    fewer if their data is large. Pass its `next` as `after`.
    """
    order, size = ["received_at", "id", "source", "variant"], bytes_of("data")
    conditions = equal(source=source, id=id, outcome=outcome)
    if id is not None:
        conditions.append(visible(tx, column=unindexed("budget")))
        return page(tx, EVENTS, order, conditions, after, limit, size)
    if outcome not in (None, Outcome.ADMITTED):
        conditions.append(("outcome <> 'admitted'", ()))  # As the index events_by_outcome says.
    return visible_page(tx, EVENTS, order, conditions, after, limit, size=size)


@query
def due_jobs(
    tx: Tx,
    handlers: Annotated[Mapping[Id, _Versions], Field(max_length=MAX_HANDLERS)],
    *,
    limit: PageSize = 100,
) -> list[DueJob]:
    """Up to `limit` jobs to claim for each workflow. A frozen budget's jobs wait.

    `handlers` maps each workflow's name to the versions that the caller can run. A budget's jobs are
    listed oldest first, and budgets take turns, starting with the one that was served longest ago.
    """
    return [
        DueJob(
            job.id,
            workflow.name,
            job.workflow_version,
            job.resource,
            workflow.actor,
            job.runs_alone(workflow),
        )
        for workflow in queues.workflows_with_work(tx, handlers)
        if tx.actor in (ADMIN, workflow.actor)
        for job in queues.next_jobs(tx, workflow.name, handlers[workflow.name], limit)
    ]
