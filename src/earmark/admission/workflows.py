"""Declaring workflows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from earmark.admission.records import Overlap, Recheck, Workflow, WorkflowVersion
from earmark.admission.tables import WORKFLOWS
from earmark.spending.access import budgets_on
from earmark.spending.visibility import readable
from earmark.store.command import command, query
from earmark.store.tx import Tx, named_lock, root_lock
from earmark.values.clock import Duration
from earmark.values.errors import InvalidInput
from earmark.values.limit import LimitLike
from earmark.values.names import (
    ADMIN,
    KEEP,
    Id,
    Path,
    SourceName,
    check_path,
    given,
    is_under,
    new_id,
)
from earmark.values.validation import Named, OneOrMany


@command()
def set_workflow(
    tx: Tx,
    name: Id,
    *,
    actor: Id = KEEP,
    budget: Path = KEEP,
    limit: LimitLike | None = KEEP,
    sources: Annotated[Sequence[str], OneOrMany(SourceName, 100)] | None = KEEP,
    versions: Annotated[Sequence[int], OneOrMany(WorkflowVersion, 100)] | None = KEEP,
    overlap: Annotated[Overlap | str, Named(Overlap)] | None = KEEP,
    lease: Duration | None = KEEP,
    max_attempts: Annotated[int, Field(ge=1, le=100, strict=True)] | None = KEEP,
    max_wait: Duration | None = KEEP,
    recheck: Annotated[Recheck | str, Named(Recheck)] | None = KEEP,
) -> Workflow:
    """Create or change a workflow. An omitted field stays as it is, and None clears it."""
    tx.require_admin("set a workflow")
    before, blank = tx.get(WORKFLOWS, name), Workflow(name, "", "")
    fields = given(
        blank,
        actor=actor,
        budget=budget,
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
    if not workflow.actor or not workflow.budget:
        raise InvalidInput(f"The workflow {name} needs an actor and a budget. Give both.")
    if workflow.actor == ADMIN:
        raise InvalidInput(f"The workflow {name} may not act as admin. Give its agent a name.")
    check_path(f"{workflow.budget}/{new_id('job')}")
    roots = {root_lock(one.budget) for one in (workflow, before or workflow)}
    tx.lock(*roots, named_lock("workflow", name))
    budgets_on(tx, workflow.budget)
    if workflow != before:
        tx.put(WORKFLOWS, workflow)
        tx.record(workflow.budget, "workflow.set", name, **fields)
    return workflow


@query
def workflows(tx: Tx) -> list[Workflow]:
    """The workflows that the caller runs, or whose budgets it may read."""
    tops = readable(tx)
    return [
        workflow
        for workflow in tx.scan(WORKFLOWS, ["name"])
        if tops is None
        or workflow.actor == tx.actor
        or any(is_under(workflow.budget, top) for top in tops)
    ]
