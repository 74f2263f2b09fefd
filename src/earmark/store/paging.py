"""Lists, newest first, a page at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from pydantic import Field

from earmark.store.table import Table
from earmark.store.tx import Tx, Wanted
from earmark.values.errors import InvalidInput
from earmark.values.names import MAX_INTEGER

R = TypeVar("R")
PageSize = Annotated[int, Field(ge=1, le=1000)]
Cursor = Annotated[str, Field(max_length=8000)]
Condition = tuple[str, Sequence[Any]]
MAX_PAGE_BYTES = 8 * 2**20
"""A page ends early, once its records' payloads come to this."""


@dataclass(frozen=True)
class Page(Generic[R]):
    """Some records. Pass `next` as `after=` for the following ones; it is None on the last page."""

    items: tuple[R, ...]
    next: str | None = None

    def __iter__(self) -> Iterator[R]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> R:
        return self.items[index]


def subtree(path: str, column: str = "budget") -> Condition:
    """A budget and all under it, as one range of an index. '0' is the character after '/'."""
    sql = f"{column} >= ? AND {column} < ? AND ({column} = ? OR {column} > ?)"
    return sql, (path, path + "0", path, path + "/")


def marks(values: Sized) -> str:
    """A placeholder for each value, to go in an IN."""
    return ", ".join("?" * len(values))


def unindexed(column: str) -> str:
    """A text column's value, in a form for which neither database can use an index on that column.

    This is how a query says which index it must not use: the two share no other planner hint. For
    a number, adding 0 does the same.
    """
    return f"({column} || '')"


def equal(**columns: Any) -> list[Condition]:
    """A condition for each filter that was given."""
    return [(f"{name} = ?", (str(value),)) for name, value in columns.items() if value is not None]


def joined(conditions: Sequence[Condition], word: str = "AND") -> Condition:
    nothing = "1 = 1" if word == "AND" else "1 = 0"
    sql = f" {word} ".join(f"({sql})" for sql, _ in conditions) or nothing
    return sql, [value for _, values in conditions for value in values]


def page(
    tx: Tx,
    table: Table[R],
    order: Sequence[str],
    conditions: Sequence[Condition],
    after: str | None,
    limit: int,
    size: str | None = None,
) -> Page[R]:
    """`order` is a time column, then the text columns that break its ties.

    `size` is SQL for the bytes of a row's payload, in a table where they can be many. The text
    columns must then be the table's key.
    """
    columns = ", ".join(order)
    where, values = joined([*conditions, older_than(order, after)])
    select = table.select.replace("SELECT ", f"SELECT {columns}, ", 1)
    if size is not None:
        select = f"SELECT {columns}, {size} FROM {table.name}"
    newest = ", ".join(f"{name} DESC" for name in order)
    rows = tx.rows(f"{select} WHERE {where} ORDER BY {newest} LIMIT {limit + 1}", *values)
    if size is None:
        items = [table.decode(row[len(order) :]) for row in rows[:limit]]
    else:
        keys = [row[1:-1] for row in rows[: how_many_fit(row[-1] for row in rows[:limit])]]
        tx.load(Wanted(table, key) for key in keys)
        items = [record for key in keys if (record := tx.get(table, *key))]
    if len(items) == len(rows):
        return Page(tuple(items))
    last = rows[len(items) - 1][: len(order)]
    return Page(tuple(items), "\n".join(map(str, last)).encode().hex())


def bytes_of(*columns: str) -> str:
    """SQL for the size of some text columns. Both databases know it without reading the text."""
    return " + ".join(f"coalesce(octet_length({column}), 0)" for column in columns)


def how_many_fit(sizes: Iterable[int]) -> int:
    """How many records make a page: the one that fills it is the last, so there is always one."""
    count = total = 0
    for size in sizes:
        if total >= MAX_PAGE_BYTES:
            break
        count, total = count + 1, total + size
    return count


def older_than(order: Sequence[str], cursor: str | None) -> Condition:
    """The rows that come after a page's `next`."""
    if cursor is None:
        return joined([])
    return f"({', '.join(order)}) < ({marks(order)})", _position(cursor, len(order))


def _position(cursor: str, width: int) -> list[Any]:
    try:
        time, *ties = bytes.fromhex(cursor).decode().split("\n")
        if len(ties) + 1 == width and 0 <= int(time) <= MAX_INTEGER and "".join(ties).isprintable():
            return [int(time), *ties]
    except ValueError:
        pass
    raise InvalidInput("That is not a cursor of this list. Pass a page's `next` as it was given.")
