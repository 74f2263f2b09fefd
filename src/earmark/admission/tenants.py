"""One workflow for many tenants: which budget an event's job may run in."""

from __future__ import annotations

from typing import Annotated

from pydantic import AfterValidator

from earmark.admission.records import Event, Workflow
from earmark.admission.rules import check_may_run_in
from earmark.spending.tables import BUDGETS
from earmark.store.tx import Tx
from earmark.values.errors import Denied, InvalidInput, shown
from earmark.values.names import check_path, new_id, root_of


def check_room_for_jobs(path: str) -> str:
    """A job spends in a task under its budget, so the budget's path must leave room for one."""
    check_path(f"{path}/{new_id('job')}")
    return path


def _check_glob(glob: str) -> str:
    if "**" in glob:
        raise InvalidInput(f"{shown(glob)} has '**'. Write one '*' for each level, as in '*/*'.")
    return check_path(glob)


BudgetGlob = Annotated[str, AfterValidator(_check_glob)]


def pick_budget(tx: Tx, workflow: Workflow, event: Event) -> str:
    """The budget that this event's job would run in. It raises `Denied` if there is none."""
    if (path := event.spend_from or workflow.budget) is None:
        raise Denied(f"{workflow.name} has no default budget. Give the event a spend_from.")
    if path == workflow.budget:
        return path
    check_may_run_in(workflow, path)
    budget = tx.get(BUDGETS, path)
    # A task does not count, or whoever may open one could make a tenant.
    if budget is None or not budget.declared or budget.job_id is not None:
        raise Denied(f"No admin has set a budget {path}. Set it, and then readmit the event.")
    try:
        return check_room_for_jobs(path)
    except InvalidInput:
        raise Denied(f"The path {path} is too long to have a job's task under it.") from None


def budget_of(tx: Tx, workflow: Workflow | None, event: Event) -> str | None:
    """The budget whose readers may see this event. With None, only an admin may."""
    try:
        return pick_budget(tx, workflow, event) if workflow else None
    except Denied:
        return None


def check_resource(workflow: Workflow, budget: str, resource: str | None) -> None:
    """Resources are shared by the whole ledger, so each tenant's must have names of their own."""
    prefix = root_of(budget) + "/"
    if workflow.budgets and resource is not None and not resource.startswith(prefix):
        raise Denied(
            f"{workflow.name} serves many budgets, so this event's resource must start with "
            f"{prefix}, and it is {resource}."
        )
