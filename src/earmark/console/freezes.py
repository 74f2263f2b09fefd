"""Who froze a budget and when, and changing that only as it was last seen."""

from __future__ import annotations

from datetime import datetime
from typing import NamedTuple

from earmark.console.glossary import worded
from earmark.spending import budgets
from earmark.spending.access import budgets_on, lock_path
from earmark.spending.checks import Budgets
from earmark.spending.records import Budget
from earmark.store.command import command
from earmark.store.tx import Tx
from earmark.values.clock import from_epoch
from earmark.values.errors import Conflict
from earmark.values.names import ADMIN, Id, Path, Text


class Freeze(NamedTuple):
    """`mark` tells it from every other freeze of that budget."""

    path: str
    reason: str
    by: str
    at: datetime
    mark: str


def freeze_of(tx: Tx, budget: Budget) -> Freeze | None:
    if budget.frozen is None:
        return None
    sql = "SELECT actor, at, seq FROM journal WHERE subject = ? AND kind = 'budget.frozen'"
    found = tx.rows(f"{sql} ORDER BY at DESC, seq DESC LIMIT 1", budget.path)
    by, at, seq = found[0] if found else (ADMIN, 0, 0)
    return Freeze(budget.path, budget.frozen, by, from_epoch(at), str(seq))


def freezes_on(tx: Tx, path: Budgets) -> list[Freeze]:
    return [freeze for budget in path if (freeze := freeze_of(tx, budget))]


def _lock(tx: Tx, path: str) -> Freeze | None:
    tx.require_admin("freeze or unfreeze a budget")
    lock_path(tx, path)
    return freeze_of(tx, budgets_on(tx, path)[-1])


@command()
def freeze(tx: Tx, path: Path, reason: Text) -> None:
    if standing := _lock(tx, path):
        raise worded(Conflict, f"Nothing was changed. {standing.by} has already frozen it.")
    budgets.freeze(tx, path, reason=reason)


@command()
def unfreeze(tx: Tx, path: Path, seen: Id) -> list[Freeze]:
    """Lift the freeze whose mark was `seen`, and give those that still stand above it."""
    if (standing := _lock(tx, path)) is None:
        raise worded(Conflict, "Nothing was changed. This budget has no freeze of its own to lift.")
    if standing.mark != seen:
        raise worded(
            Conflict,
            "Nothing was changed, because your page was out of date. The budget was frozen again "
            "after you opened it. Read the new reason first.",
        )
    above = freezes_on(tx, budgets_on(tx, path)[:-1])
    budgets.unfreeze(tx, path)
    return above
