"""The index by which a label's value or a key's field leads to the records that have it.

A row of `terms` has 64 bits of the text's digest, the label's name (empty for a key's field), and
the record's kind, time and id. `part` tells apart the events that share an id. A record's rows
follow from the record, so they are removed by their key, and the table needs no second index.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cache
from hashlib import blake2b
from itertools import chain
from typing import Literal

from earmark.spending.records import Operation, Quote
from earmark.store.paging import Condition
from earmark.store.table import Row
from earmark.store.tx import Tx
from earmark.values.clock import to_micros

Kind = Literal["operation", "quote", "refusal", "event", "job"]
KEY_FIELD = ""
MAX_KEY_FIELDS = 16
"""A key's later fields are not indexed."""
BY_KEY = "term = ? AND name = ? AND kind = ? AND at = ? AND record = ? AND part = ?"


def term_of(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


def rows_for(
    kind: Kind,
    at: datetime,
    id: str,
    labels: Mapping[str, str],
    key: Sequence[str] | None = None,
    part: str = "",
) -> list[Row]:
    micros = to_micros(at)
    rows = [(term_of(text), name, kind, micros, id, part) for name, text in labels.items()]
    for text in dict.fromkeys(key[:MAX_KEY_FIELDS]) if key else ():
        rows.append((term_of(text), KEY_FIELD, kind, micros, id, part))
    return rows


def of_operation(operation: Operation) -> list[Row]:
    return rows_for(
        "operation", operation.created_at, operation.id, operation.labels, operation.key
    )


def of_quote(quote: Quote) -> list[Row]:
    """Only a quote that is stored before it is used is indexed. Its operation leads to any other."""
    return rows_for("quote", quote.created_at, quote.id, quote.labels, quote.key)


def add(tx: Tx, rows: Sequence[Row]) -> None:
    """One statement, sent with the commit."""
    if rows:
        tx.defer((_insertion(len(rows)), [*chain(*rows)]))


@cache
def _insertion(count: int) -> str:
    return "INSERT INTO terms VALUES " + ", ".join(["(?, ?, ?, ?, ?, ?)"] * count)


def remove(tx: Tx, rows: Sequence[Row]) -> None:
    for row in rows:
        tx.defer((f"DELETE FROM terms WHERE {BY_KEY}", row))


def of_label(kind: Kind, name: str, text: str) -> Condition:
    """The rows of `terms` for the records that have this label: one range, in order of time."""
    return "term = ? AND name = ? AND kind = ?", (term_of(text), name, kind)


def has_label(kind: Kind, table: str, name: str, text: str) -> Condition:
    """The rows of `table` that have this label, at one look-up each."""
    where, values = of_label(kind, name, text)
    same = f"at = {table}.created_at AND record = {table}.id AND part = ''"
    return f"(SELECT 1 FROM terms WHERE {where} AND {same}) = 1", values
