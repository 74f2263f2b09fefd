"""Lists, newest first, a page at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from pydantic import Field

from earmark.store.table import Table
from earmark.store.tx import Tx
from earmark.values.errors import InvalidInput
from earmark.values.names import MAX_INTEGER

R = TypeVar("R")
PageSize = Annotated[int, Field(ge=1, le=1000)]
Cursor = Annotated[str, Field(max_length=8000)]
Condition = tuple[str, Sequence[Any]]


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
) -> Page[R]:
    """`order` is a time column, then the text columns that break its ties."""
    columns = ", ".join(order)
    if after is not None:
        marks = ", ".join("?" * len(order))
        conditions = [*conditions, (f"({columns}) < ({marks})", _position(after, len(order)))]
    where, values = joined(conditions)
    select = table.select.replace("SELECT ", f"SELECT {columns}, ", 1)
    newest = ", ".join(f"{name} DESC" for name in order)
    rows = tx.rows(f"{select} WHERE {where} ORDER BY {newest} LIMIT {limit + 1}", *values)
    last = "\n".join(map(str, rows[limit - 1][: len(order)])) if len(rows) > limit else None
    items = tuple(table.decode(row[len(order) :]) for row in rows[:limit])
    return Page(items, last and last.encode().hex())


def _position(cursor: str, width: int) -> list[Any]:
    try:
        time, *ties = bytes.fromhex(cursor).decode().split("\n")
        if len(ties) + 1 == width and 0 <= int(time) <= MAX_INTEGER and "".join(ties).isprintable():
            return [int(time), *ties]
    except ValueError:
        pass
    raise InvalidInput("That is not a cursor of this list. Pass a page's `next` as it was given.")
