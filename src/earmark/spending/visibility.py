"""Which rows of a list the caller may see."""

from __future__ import annotations

from earmark.spending import checks
from earmark.spending.access import budgets_on, check_reader
from earmark.spending.tables import BUDGETS
from earmark.store.paging import Condition, joined, subtree
from earmark.store.tx import Tx
from earmark.values.names import ADMIN, is_under


def readable(tx: Tx, under: str | None = None) -> list[str] | None:
    """The tops of the subtrees that the caller may read. None means everything."""
    if under is not None:
        check_reader(tx, budgets_on(tx, under))
        return [under]
    if tx.actor == ADMIN:
        return None
    tops: list[str] = []
    for budget in tx.scan(BUDGETS, ["path"], "declared = 1"):
        if checks.may_read([budget], tx.actor) and not any(is_under(budget.path, t) for t in tops):
            tops.append(budget.path)
    return tops


def visible(tx: Tx, under: str | None = None, column: str = "budget") -> Condition:
    """The rows that the caller may read, by the budget in `column`."""
    tops = readable(tx, under)
    return joined([]) if tops is None else joined([subtree(top, column) for top in tops], "OR")


def reconcilable(tx: Tx) -> Condition:
    """The operations that the caller may look up."""
    if tx.actor == ADMIN:
        return joined([])
    mine: list[Condition] = []
    for budget in tx.scan(BUDGETS, ["path"], "declared = 1"):
        if checks.has_role([budget], tx.actor, "reconcilers"):
            mine.append(subtree(budget.path))
        elif checks.has_role([budget], tx.actor, "spenders"):
            mine.append(joined([subtree(budget.path), ("actor = ?", (tx.actor,))]))
    return joined(mine, "OR")
