"""Declaring workflows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from earmark.admission import tenants
from earmark.admission.records import Overlap, Recheck, Workflow, WorkflowVersion
from earmark.admission.tables import WORKFLOWS
from earmark.spending.access import budgets_on
from earmark.spending.visibility import with_role
from earmark.store.command import command, query
from earmark.store.journal import LEDGER_WIDE
from earmark.store.paging import joined
from earmark.store.tx import Tx, named_lock, root_lock
from earmark.values.clock import Duration
from earmark.values.errors import InvalidInput
from earmark.values.limit import LimitLike
from earmark.values.names import ADMIN, KEEP, Id, Path, SourceName, given
from earmark.values.records import replace
from earmark.values.validation import Named, OneOrMany


@command()
def set_workflow(
    tx: Tx,
    name: Id,
    *,
    actor: Id = KEEP,
    budget: Path | None = KEEP,
    budgets: Annotated[Sequence[str], OneOrMany(tenants.BudgetGlob, 100)] | None = KEEP,
    limit: LimitLike | None = KEEP,
    sources: Annotated[Sequence[str], OneOrMany(SourceName, 100)] | None = KEEP,
    versions: Annotated[Sequence[int], OneOrMany(WorkflowVersion, 100)] | None = KEEP,
    overlap: Annotated[Overlap | str, Named(Overlap)] | None = KEEP,
    lease: Duration | None = KEEP,
    max_attempts: Annotated[int, Field(ge=1, le=100, strict=True)] | None = KEEP,
    max_wait: Duration | None = KEEP,
    recheck: Annotated[Recheck | str, Named(Recheck)] | None = KEEP,
) -> Workflow:
    """Create or change a workflow. An omitted field stays as it is, and None clears it.

    `name` is what its events and its handler call it. Its jobs run as `actor`, each in a task under
    `budget` that may spend `limit`. `budgets` are globs, such as "*/support", over the budgets that
    an event's `spend_from` may pick instead. It takes events from `sources`, at the workflow
    versions in `versions`. `overlap` says what an event does when its resource has a job already. A
    worker holds a job for `lease` at a time. A job has `max_attempts` attempts, and waits at most
    `max_wait` for a version or an approval. `recheck` says until when its version must still be the
    resource's.
    """
    tx.require_admin("set a workflow")
    before, blank = tx.get(WORKFLOWS, name), Workflow(name, "", None)
    fields = given(
        blank,
        actor=actor,
        budget=budget,
        budgets=budgets,
        limit=limit,
        sources=sources,
        versions=versions,
        overlap=overlap,
        lease=lease,
        max_attempts=max_attempts,
        max_wait=max_wait,
        recheck=recheck,
    )
    workflow = replace(before or blank, **fields)
    if not workflow.actor or not (workflow.budget or workflow.budgets):
        raise InvalidInput(
            f"The workflow {name} needs an actor and a budget. Give both, or an actor and `budgets`."
        )
    if workflow.actor == ADMIN:
        raise InvalidInput(f"The workflow {name} may not act as admin. Give its agent a name.")
    roots = {root_lock(one.budget or LEDGER_WIDE) for one in (workflow, before or workflow)}
    tx.lock(*roots, named_lock("workflow", name))
    if workflow.budget is not None:
        budgets_on(tx, tenants.check_room_for_jobs(workflow.budget))
    if workflow != before:
        tx.put(WORKFLOWS, workflow)
        tx.record(workflow.budget or LEDGER_WIDE, "workflow.set", name, **fields)
    return workflow


@query
def workflows(tx: Tx) -> list[Workflow]:
    """The workflows that the caller runs, or whose budgets it may read."""
    where, values = joined([("actor = ?", (tx.actor,)), with_role(tx, "any")], "OR")
    return list(tx.scan(WORKFLOWS, ["name"], where, *values))
