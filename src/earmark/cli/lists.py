"""Lists, newest first: `operations`, `events` and `jobs`."""

from __future__ import annotations

from collections.abc import Callable
from datetime import UTC
from typing import Annotated, Any, TypeVar
from zoneinfo import ZoneInfo

import typer

from earmark.admission.records import JobState, Outcome
from earmark.cli import dates
from earmark.cli.common import (
    DEFAULT_DB,
    As,
    Db,
    Json,
    emit,
    naming_budget,
    opened,
    say,
    table,
    warn,
)
from earmark.cli.options import Label, labels_in
from earmark.spending.records import Operation, OperationState
from earmark.store.paging import Page
from earmark.values.names import lineage

R = TypeVar("R")
PAGE = 50
Most = Annotated[int, typer.Option("--limit", "-n", min=1, max=1000, help="How many to show.")]
After = Annotated[
    str | None, typer.Option(metavar="CURSOR", help="Go on from where the last page ended.")
]
First = Annotated[
    str | None, typer.Option("--from", metavar="DATE", help="The first day or month.")
]
Last = Annotated[
    str | None, typer.Option("--to", metavar="DATE", help="The last day or month, included.")
]


def operations(
    budget: Annotated[
        str | None, typer.Argument(metavar="BUDGET", help="Only those under this budget.")
    ] = None,
    state: Annotated[
        OperationState | None, typer.Option(case_sensitive=False, help="Only those in this state.")
    ] = None,
    action: Annotated[str | None, typer.Option(help="Only those of this action.")] = None,
    label: Label = None,
    first: First = None,
    last: Last = None,
    limit: Most = PAGE,
    after: After = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """List operations, newest first. The amount is what each has committed or holds.

    Dates are read in the budget's time zone, or else in UTC.
    """
    labels = labels_in(label) or None
    with opened(db, actor) as ledger, naming_budget(ledger, budget):
        zone = ZoneInfo(ledger.budget(budget).timezone) if budget and (first or last) else UTC
        since, until = dates.bounds(first, last, zone)
        chosen: dict[str, Any] = {"labels": labels, "since": since, "until": until}
        page = ledger.operations(
            budget, state=state, action=action, after=after, limit=limit, **chosen
        )
    show_page(
        page,
        as_json,
        ["operation", "state", ">amount", "action", "actor", "created", "budget", "note"],
        lambda o: [o.id, o.state, _amount(o), o.action, o.actor, o.created_at, o.budget, _note(o)],
    )


def _amount(operation: Operation) -> object:
    if operation.state is OperationState.SUCCEEDED:
        return operation.committed
    return operation.amount if operation.state is OperationState.RELEASED else operation.held


def _note(operation: Operation) -> str:
    notes = [flag for flag in ("disputed", "contradicted", "estimated") if getattr(operation, flag)]
    if operation.credited.micros:
        notes.append(f"{operation.credited} came back")
    return "; ".join(filter(None, [*notes, operation.reason]))


def events(
    source: Annotated[
        str | None, typer.Argument(metavar="SOURCE", help="Only those from this source.")
    ] = None,
    outcome: Annotated[
        Outcome | None, typer.Option(case_sensitive=False, help="Only those with this outcome.")
    ] = None,
    id: Annotated[str | None, typer.Option("--id", help="Only those with this id.")] = None,
    limit: Most = PAGE,
    after: After = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """List events with their decisions, newest first. A duplicate is not listed again."""
    with opened(db, actor) as ledger:
        page = ledger.events(source, id=id, outcome=outcome, after=after, limit=limit)
    show_page(
        page,
        as_json,
        ["event", "source", "outcome", "workflow", "received", "resource", "job", "reason"],
        lambda e: [
            e.id,
            e.source,
            e.outcome,
            e.workflow,
            e.received_at,
            at_version(e.resource, e.version),
            e.job_id,
            e.reason,
        ],
    )


def jobs(
    workflow: Annotated[
        str | None, typer.Argument(metavar="WORKFLOW", help="Only those of this workflow.")
    ] = None,
    state: Annotated[
        JobState | None, typer.Option(case_sensitive=False, help="Only those in this state.")
    ] = None,
    limit: Most = PAGE,
    after: After = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """List jobs, newest first."""
    with opened(db, actor) as ledger:
        page = ledger.jobs(workflow, state=state, after=after, limit=limit)
        due = {step for j in page if j.state is JobState.PENDING for step in lineage(j.budget)}
        budgets = ledger.budgets() if due and not as_json else []
    show_page(
        page,
        as_json,
        ["job", "state", "workflow", ">attempts", "created", "event", "resource", "reason"],
        lambda j: [
            j.id,
            j.state,
            j.workflow,
            j.attempts,
            j.created_at,
            j.event_id,
            at_version(j.resource, j.version),
            j.reason,
        ],
    )
    for budget in budgets:
        if budget.frozen is not None and budget.path in due:
            warn(f"{budget.path} is frozen, so its pending jobs do not start: {budget.frozen}")


def at_version(resource: str | None, version: int | str | None) -> str | None:
    return resource if version is None else f"{resource} at version {version}"


def show_page(
    page: Page[R], as_json: bool, headings: list[str], row: Callable[[R], list[object]]
) -> None:
    if as_json:
        emit(page)
    elif not page.items:
        say(f"No {headings[0]}s were found.")
    else:
        table(headings, map(row, page))
        if page.next:
            say(f"For older ones, add: --after {page.next}", err=True)
