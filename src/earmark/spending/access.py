"""Loading a record together with the budgets that say who may touch it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache

from earmark.spending import checks
from earmark.spending.records import Budget, Operation, Quote, Resource
from earmark.spending.tables import (
    APPROVALS,
    BUDGETS,
    OPERATIONS,
    QUOTES,
    RESOURCES,
)
from earmark.store.tx import Plan, Tx, Wanted, named_lock, root_lock
from earmark.values.digest import digest
from earmark.values.errors import Corrupt, Denied, NotFound
from earmark.values.names import lineage


def resource_lock(id: str) -> str:
    return named_lock("resource", id)


@lru_cache(1024)
def budget_rows(path: str) -> tuple[Wanted, ...]:
    return tuple(Wanted(BUDGETS, (step,)) for step in lineage(path))


def plan_for(path: str, resource: str | None = None, wanted: Iterable[Wanted] = ()) -> Plan:
    """The locks and rows that spending under `path` needs."""
    plan = Plan([root_lock(path)], [*budget_rows(path), *wanted])
    if resource is not None:
        plan.add(Plan([resource_lock(resource)], [Wanted(RESOURCES, (resource,))]))
    return plan


def lock_path(tx: Tx, path: str, resource: str | None = None, *wanted: Wanted) -> None:
    if not tx.holds(root_lock(path), *([resource_lock(resource)] if resource else [])):
        plan = plan_for(path, resource, wanted)
        tx.lock(*plan.locks, wanted=plan.wanted)


def existing(tx: Tx, path: str) -> list[Budget]:
    """The budgets from the root down, as far as they exist."""
    budgets = []
    for step in lineage(path):
        if (budget := tx.get(BUDGETS, step)) is None:
            break
        budgets.append(budget)
    return budgets


def budgets_on(tx: Tx, path: str) -> list[Budget]:
    budgets = existing(tx, path)
    if not budgets or budgets[-1].path != path:
        if budgets:
            check_reader(tx, budgets)
        raise NotFound(
            f"There is no budget {lineage(path)[len(budgets)]}. Check the path, or have an admin "
            "create it with set_budget or `earmark apply`. A task opens directly under a budget."
        )
    return budgets


def check_reader(tx: Tx, budgets: checks.Budgets) -> None:
    if not checks.may_read(budgets, tx.actor):
        raise Denied(f"{tx.actor} has no role on that budget. Ask an admin for one.")


def load_quote(tx: Tx, id: str) -> Quote:
    if (quote := tx.get(QUOTES, id)) is None:
        raise NotFound(
            f"There is no quote {id}. Check the id; `earmark inbox` lists those waiting."
        )
    return intact(quote)


def note_lapse(tx: Tx, quote: Quote) -> None:
    if lapsed := checks.newly_lapsed(quote, tx.now):
        tx.put(QUOTES, lapsed)


def intact(quote: Quote) -> Quote:
    same_args = quote.args is None or digest("args", quote.args) == quote.args_digest
    if not same_args or checks.quote_digest(quote) != quote.digest:
        raise Corrupt(f"The quote {quote.id} no longer matches its digest. Run `earmark verify`.")
    return quote


def load_operation(tx: Tx, id: str, with_quote: bool = False) -> tuple[Operation, list[Budget]]:
    if (operation := tx.get(OPERATIONS, id)) is None:
        raise NotFound(
            f"There is no operation {id}. `earmark find` gives the id for a reference, a key or a "
            "label, and `earmark operations` lists them all."
        )
    tx.about(operation.budget, "operation", id)
    tx.load(_related(tx, operation, with_quote))
    return operation, budgets_on(tx, operation.budget)


def lock_operation(tx: Tx, id: str) -> tuple[Operation, list[Budget]]:
    if (found := tx.get(OPERATIONS, id)) is not None and not tx.holds(root_lock(found.budget)):
        tx.lock(root_lock(found.budget), wanted=_related(tx, found, with_quote=True))
    return load_operation(tx, id)


def _related(tx: Tx, operation: Operation, with_quote: bool) -> Iterator[Wanted]:
    yield from budget_rows(operation.budget)
    if operation.job_id is not None:
        yield tx.ports.jobs.row(operation.job_id)
    if with_quote:
        yield Wanted(QUOTES, (operation.quote_id,))
        yield Wanted(APPROVALS, (operation.approval_id,))


def load_resource(tx: Tx, id: str | None) -> Resource | None:
    resource = None if id is None else tx.get(RESOURCES, id)
    checks.check_recorded(id, resource)
    return resource
