"""Reading budgets, quotes and operations."""

from __future__ import annotations

from typing import Annotated

from earmark.spending import counters, rule_commands
from earmark.spending.access import budgets_on, check_reader, load_operation
from earmark.spending.records import Balance, Budget, Operation, OperationState
from earmark.spending.tables import OPERATIONS
from earmark.spending.visibility import DECLARED_PATH, declared_budgets, visible, visible_page
from earmark.store.command import query
from earmark.store.paging import Cursor, Page, PageSize, bytes_of, equal, page
from earmark.store.tx import Tx
from earmark.values.errors import InvalidInput
from earmark.values.labels import Labels
from earmark.values.names import Id, Path
from earmark.values.validation import Named


@query
def balances(
    tx: Tx, path: Path, *, rule: Id | None = None, labels: Labels | None = None
) -> list[Balance]:
    """One balance for each of a budget's limits, in the order given. These are what decide.

    With `rule`, it is instead the balance of that rule of the budget `path`, for these `labels`.
    """
    found = budget(tx, path)
    if rule is not None:
        return rule_commands.balance(tx, found, rule, labels or {})
    if labels:
        raise InvalidInput("Only a rule counts by labels. Name it with rule=.")
    return [counters.balance(tx, found, limit) for limit in found.limits]


@query
def budget(tx: Tx, path: Path) -> Budget:
    """One budget or task."""
    path_budgets = budgets_on(tx, path)
    check_reader(tx, path_budgets)
    return path_budgets[-1]


@query
def budgets(tx: Tx, under: Path | None = None) -> list[Budget]:
    """The budgets that an admin has set and the caller may read, parents first. No tasks."""
    found = declared_budgets(tx, visible(tx, under, DECLARED_PATH))
    return sorted(found, key=lambda one: one.path.split("/"))


@query
def operation(tx: Tx, id: Id) -> Operation:
    """One operation, as it stands now."""
    found, path_budgets = load_operation(tx, id)
    check_reader(tx, path_budgets)
    return found


@query
def operations(
    tx: Tx,
    budget: Path | None = None,
    *,
    state: Annotated[OperationState | str, Named(OperationState)] | None = None,
    action: Id | None = None,
    after: Cursor | None = None,
    limit: PageSize = 100,
) -> Page[Operation]:
    """The operations that the caller may read, newest first.

    Give `budget` for only those in its subtree, and `state` or `action` for only those that have it.
    A page has at most `limit`, and fewer if their results are large. Pass its `next` as `after`.
    """
    order, size = ["created_at", "id"], bytes_of("result")
    conditions = equal(state=state, action=action)
    if state in (OperationState.RESERVED, OperationState.UNKNOWN):
        # In the words of the index operations_open, which has only these.
        conditions += [visible(tx, budget), ("settled_at IS NULL", ())]
        return page(tx, OPERATIONS, order, conditions, after, limit)
    return visible_page(tx, OPERATIONS, order, conditions, after, limit, under=budget, size=size)
