"""Reading a whole table in order, a page at a time, and the progress of doing so."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from earmark.store.paging import Condition, joined
from earmark.store.table import Row, Table
from earmark.store.tx import Tx

PAGE = 500
Progress = Callable[[int], object]
"""It is told how many more rows are done."""


def columns(table: Table[Any], **instead: str) -> str:
    """A table's columns as `decode` takes them. A large one can be replaced, as by NULL."""
    listed = table.select.removeprefix("SELECT ").removesuffix(f" FROM {table.name}")
    for name, expression in instead.items():
        listed = listed.replace(f'"{name}"', expression)
    return listed


def rows_after(
    tx: Tx,
    table: str,
    key: Sequence[str],
    select: str,
    last: Sequence[Any] | None,
    *conditions: Condition,
) -> list[Row]:
    """The next page by a unique `key`, which leads each row."""
    order = ", ".join(key)
    if last:
        conditions = ((f"({order}) > ({', '.join('?' * len(key))})", last), *conditions)
    where, values = joined(conditions)
    sql = f"SELECT {order}, {select} FROM {table} WHERE {where} ORDER BY {order} LIMIT {PAGE}"
    return tx.rows(sql, *values)


def pages(
    tx: Tx, table: str, key: Sequence[str], select: str, progress: Progress
) -> Iterator[list[Row]]:
    last = None
    while rows := rows_after(tx, table, key, select, last):
        yield rows
        progress(len(rows))
        last = rows[-1][: len(key)]


def rows_among(tx: Tx, sql: str, values: Sequence[str]) -> Iterator[Row]:
    """Run `sql`, whose `{}` is a list for IN. Lists are padded, so that one statement serves all."""
    statement = sql.format(", ".join("?" * PAGE))
    for start in range(0, len(values), PAGE):
        some = values[start : start + PAGE]
        yield from tx.rows(statement, *some, *[some[0]] * (PAGE - len(some)))
