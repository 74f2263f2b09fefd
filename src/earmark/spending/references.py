"""Finding an operation by its receiver's own id."""

from __future__ import annotations

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from earmark.spending.access import budgets_on, check_reader
from earmark.spending.evidence import MAX_REFERENCE, reference_text
from earmark.spending.records import Operation
from earmark.spending.tables import OPERATIONS
from earmark.store.command import query
from earmark.store.paging import subtree, unindexed
from earmark.store.table import ANY_WORDS
from earmark.store.tx import Tx
from earmark.values.errors import InvalidInput
from earmark.values.names import Path, Text

IDEMPOTENCY_KEY = re.compile("[0-9a-f]{32}")


def is_idempotency_key(name: object) -> bool:
    """Whether it has the form of one that a ledger makes."""
    return isinstance(name, str) and IDEMPOTENCY_KEY.fullmatch(name) is not None


def _checked(reference: str) -> str:
    if (text := reference_text(reference)) is None:
        raise InvalidInput("The reference is empty. Give the receiver's own id for the payment.")
    return text


Reference = Annotated[str, Field(max_length=MAX_REFERENCE), AfterValidator(_checked)]


def stored_form(reference: str) -> str | None:
    """A reference as its column has it."""
    return (text := reference_text(reference)) and ANY_WORDS.write(text)


def with_reference(tx: Tx, path: str, reference: str) -> Operation | None:
    """The newest operation under `path` that has this reference."""
    where, values = subtree(path, unindexed("budget"))
    newest = f"reference = ? AND {where} ORDER BY created_at DESC, id DESC LIMIT 1"
    found = tx.find(OPERATIONS, newest, stored_form(reference), *values)
    return found[0] if found else None


@query
def referenced(tx: Tx, under: Path, reference: Text) -> Operation | None:
    """The newest operation under a budget that has this reference."""
    check_reader(tx, budgets_on(tx, under))
    return with_reference(tx, under, reference)
