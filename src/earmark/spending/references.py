"""Finding an operation by its receiver's own id."""

from __future__ import annotations

from earmark.spending.access import budgets_on, check_reader
from earmark.spending.evidence import reference_text
from earmark.spending.records import Operation
from earmark.spending.tables import OPERATIONS
from earmark.store.command import query
from earmark.store.paging import subtree, unindexed
from earmark.store.tx import Tx
from earmark.values.names import Path, Text


def with_reference(tx: Tx, path: str, reference: str) -> Operation | None:
    """The newest operation under `path` that has this reference."""
    where, values = subtree(path, unindexed("budget"))
    newest = f"reference = ? AND {where} ORDER BY created_at DESC LIMIT 1"
    found = tx.find(OPERATIONS, newest, reference_text(reference), *values)
    return found[0] if found else None


@query
def referenced(tx: Tx, under: Path, reference: Text) -> Operation | None:
    """The newest operation under a budget that has this reference."""
    check_reader(tx, budgets_on(tx, under))
    return with_reference(tx, under, reference)
