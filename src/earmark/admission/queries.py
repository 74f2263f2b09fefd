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
from earmark.spending.visibility import few_subtrees, visible, visible_page
from earmark.store.command import query
from earmark.store.paging import Condition, Cursor, Page, PageSize, bytes_of, equal, page, unindexed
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
    """The job with this `id`, with its event."""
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
    conditions = _filters(tx, "workflow", workflow, "state", state, JobState.SUCCEEDED)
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
    if id is not None:
        mine = visible(tx, column=unindexed("budget"))
        conditions = [mine, *equal(source=source, id=id, outcome=outcome)]
        return page(tx, EVENTS, order, conditions, after, limit, size)
    conditions = _filters(tx, "source", source, "outcome", outcome, Outcome.ADMITTED)
    return visible_page(tx, EVENTS, order, conditions, after, limit, size=size)


def _filters(
    tx: Tx, name_column: str, name: str | None, end_column: str, end: str | None, usual_end: str
) -> list[Condition]:
    """A list's two filters, worded for the index that is likely to have the fewest rows to read."""
    conditions = equal(**{name_column: name, end_column: end})
    if end not in (None, usual_end):
        # The condition of jobs_by_outcome and events_by_outcome, which leave the usual end out.
        conditions.append((f"{end_column} <> '{usual_end}'", ()))
    elif name is not None and few_subtrees(tx) is None:
        # The expression of jobs_by_workflow and events_by_source. One tenant's reader is better
        # served by its budgets, since a workflow or a source may be every tenant's.
        conditions.append((f"('' || {name_column}) = ?", (name,)))
    return conditions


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
