"""How a frozen record is kept in a row."""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import lru_cache
from itertools import compress
from operator import attrgetter, is_not
from typing import Any, Generic, NamedTuple, TypeVar

from earmark.values.amount import from_micros
from earmark.values.clock import from_epoch, to_micros
from earmark.values.data import dumps, loads
from earmark.values.errors import Corrupt

R = TypeVar("R")
Row = tuple[Any, ...]
Statement = tuple[str, Sequence[Any]]
_MOST_KEYS = 128


class Codec(NamedTuple):
    """How one field is written and read. None is always NULL."""

    write: Callable[[Any], Any]
    read: Callable[[Any], Any]


class Escapable(str):
    """JSON, or words for people. A database that is not UTF-8 is given it `in_ascii`."""

    __slots__ = ()


def in_ascii(text: str) -> str:
    """With JSON's escapes for other characters. If it was JSON, it means the same."""
    return re.sub(r"[^\x00-\x7f]+", lambda found: json.dumps(found[0])[1:-1], text)


TIME = Codec(to_micros, from_epoch)
SECONDS = Codec(lambda span: span // timedelta(microseconds=1), lambda n: timedelta(microseconds=n))
FLAG = Codec(int, bool)
HEX = Codec(bytes.fromhex, bytes.hex)
JSON = Codec(dumps, loads)
ANY_JSON = Codec(lambda data: Escapable(dumps(data)), loads)
ANY_WORDS = Codec(Escapable, str)
"""These two are for evidence, which must be stored whatever the database's encoding."""
TUPLE = Codec(dumps, lambda text: tuple(loads(text)))
MICROS = Codec(attrgetter("micros"), int)
"""An Amount. All of a record's amounts share one extra column, `unit`."""


def choice(kind: Callable[[str], Any]) -> Codec:
    """A StrEnum."""
    return Codec(str, kind)


def texts(parse: Callable[[str], Any]) -> Codec:
    """A tuple of values that are written as text."""
    read = lru_cache(256)(lambda text: tuple(map(parse, loads(text))))
    return Codec(lambda values: dumps([str(value) for value in values]), read)


class Table(Generic[R]):
    """A table whose columns are a dataclass's fields, less the trailing `unstored` ones.

    A released column cannot be renamed, so `renamed` gives the column of a field that has been.
    """

    def __init__(
        self,
        table: str,
        record: type[R],
        /,
        *key: str,
        unstored: int = 0,
        memo: bool = False,
        renamed: dict[str, str] | None = None,
        **codecs: Codec,
    ) -> None:
        fields = [field.name for field in dataclasses.fields(record)]  # type: ignore[arg-type]
        self.name = table
        self._record = record
        self._renamed = renamed or {}
        self._fields = fields[: len(fields) - unstored]
        self._unstored = {name: getattr(record, name) for name in fields[len(self._fields) :]}
        self._values = attrgetter(*self._fields)
        self._codecs = [(i, codecs[name]) for i, name in enumerate(self._fields) if name in codecs]
        self._writers = {name: codec.write for name, codec in codecs.items()}
        self._amounts = [i for i, codec in self._codecs if codec is MICROS]
        self._key = key_columns = [*map(self.column, key)]
        self._key_values = attrgetter(*key)
        # Setting a key, even to what it is, makes a database move the row and check its references.
        self._changeable = [i for i, name in enumerate(self._fields) if name not in key]
        # Two more are asked for, so that one field or none still comes as a tuple.
        changeable = [self._fields[i] for i in self._changeable]
        self._changeable_values = attrgetter(*changeable, *self._fields[:1] * 2)
        columns = [*map(self.column, self._fields)] + ["unit"] * bool(self._amounts)
        listed = ", ".join(f'"{name}"' for name in columns)
        self._by_key = " AND ".join(f'"{name}" = ?' for name in key_columns)
        self.select = f"SELECT {listed} FROM {table}"
        self.select_one = f"{self.select} WHERE {self._by_key}"
        self._insert = f"INSERT INTO {table} ({listed}) VALUES ({', '.join('?' * len(columns))})"
        others = [f'"{columns[i]}"' for i in self._changeable]
        sums = ", ".join(f"{name} = {name} + ?" for name in others)
        self._add = f"UPDATE {table} SET {sums} WHERE {self._by_key}"
        sums = ", ".join(f"{name} = {table}.{name} + excluded.{name}" for name in others)
        self._add_or_insert = (
            f"{self._insert} ON CONFLICT ({', '.join(key_columns)}) DO UPDATE SET {sums}"
        )
        self.queries: list[Query[R]] = []
        self._updates: dict[tuple[int, ...], str] = {}
        # Policy rows are read by every command and seldom change.
        self.decode: Callable[[Row], R] = lru_cache(1024)(self._decode) if memo else self._decode

    def column(self, field: str) -> str:
        return self._renamed.get(field, field)

    def key_of(self, record: R) -> Row:
        """Key fields are plain text or integers."""
        key: Any = self._key_values(record)
        return key if len(self._key) > 1 else (key,)

    def select_many(self, keys: list[Row], since: int = 0) -> list[Statement]:
        return _by_keys(self.select, self._key, keys)

    def written(self, record: R, field: str) -> Any:
        """One field as its column has it."""
        value, write = getattr(record, field), self._writers.get(field)
        return value if write is None or value is None else write(value)

    def added(self, record: R | None, amounts: R) -> R:
        """The sum of two rows with one key, in a table whose other columns are all integers."""
        if record is None:
            return amounts
        more = self._values(amounts)
        values = list(self._values(record))
        for i in self._changeable:
            values[i] += more[i]
        return self._record(*values)

    def addition(self, amounts: R) -> Statement:
        """The statement that does what `added` does."""
        values = self._values(amounts)
        numbers = [values[i] for i in self._changeable]
        if min(numbers) >= 0:
            return self._add_or_insert, values
        # Constraints would refuse to insert a negative number, and its row must exist already.
        return self._add, [*numbers, *self.key_of(amounts)]

    def _decode(self, row: Row) -> R:
        values = list(row)
        try:
            for i, codec in self._codecs:
                if values[i] is not None:
                    values[i] = codec.read(values[i])
        except (ValueError, TypeError, ArithmeticError) as error:
            raise Corrupt(
                f"A row of {self.name} cannot be read. Run `earmark verify`, and restore a backup."
            ) from error
        if self._amounts:
            unit = values.pop()
            for i in self._amounts:
                if values[i] is not None:
                    values[i] = from_micros(values[i], unit)
        # A frozen record's own __init__ takes several times as long.
        record = object.__new__(self._record)
        fields = dict(zip(self._fields, values, strict=False))
        object.__setattr__(
            record, "__dict__", fields | self._unstored if self._unstored else fields
        )
        return record

    def insertion(self, record: R) -> Statement:
        values = list(self._values(record))
        if self._amounts:
            values.append(values[self._amounts[0]].unit)
        for i, codec in self._codecs:
            if values[i] is not None:
                values[i] = codec.write(values[i])
        return self._insert, values

    def change(self, key: Row, stored: R | None, record: R | None) -> Statement | None:
        """The statement that takes the row from `stored` to `record`, if they differ."""
        if record is None:
            if stored is None:
                return None
            return f"DELETE FROM {self.name} WHERE {self._by_key}", key
        if stored is None:
            return self.insertion(record)
        old, values = self._changeable_values(stored), self._changeable_values(record)
        changed = tuple(compress(self._changeable, map(is_not, old, values)))
        if not changed:
            return None
        if (sql := self._updates.get(changed)) is None:
            assignments = ", ".join(f'"{self.column(self._fields[i])}" = ?' for i in changed)
            sql = self._updates[changed] = (
                f"UPDATE {self.name} SET {assignments} WHERE {self._by_key}"
            )
        return sql, [*[self.written(record, self._fields[i]) for i in changed], *key]


class Query(Generic[R]):
    """The rows of a table whose columns `by` have given values. A plan can hold one.

    `where` narrows them in SQL, and `matches` must say the same of a record, so that the answer can
    follow the transaction's own writes. With `after`, only rows whose time in that column is still to
    come are fetched. `tail` is an ORDER BY and a LIMIT: the rows past it are never seen. The
    `unindexed` columns are compared as `paging.unindexed` writes them, in a query with a `tail`.
    """

    def __init__(
        self,
        table: Table[R],
        *by: str,
        where: str = "",
        matches: Callable[[R], bool] = lambda _: True,
        after: str | None = None,
        tail: str = "",
        unindexed: Sequence[str] = (),
    ) -> None:
        self.table, self.matches = table, matches
        self._by, self._after, self._tail = [*map(table.column, by)], after, tail
        self._values = attrgetter(*by)
        conditions = [f"({where})"] * bool(where) + [f'"{after}" > ?'] * bool(after)
        self._rest = "".join(f" AND {condition}" for condition in conditions) + f" {tail}".rstrip()
        self._one = _by_keys(table.select, self._by, [by], together=False)[0][0] + self._rest
        for name in unindexed:
            self._one = self._one.replace(f'"{name}" = ?', f"{name} || '' = ?")
        table.queries.append(self)

    def key_of(self, record: R) -> Row:
        key: Any = self._values(record)
        return key if len(self._by) > 1 else (key,)

    def is_after(self, record: R, since: int) -> bool:
        return self._after is None or self.table.written(record, self._after) > since

    def select_one(self, key: Row, since: int) -> Statement:
        return self._one, (*key, since) if self._after else key

    def select_many(self, keys: list[Row], since: int) -> list[Statement]:
        if self._tail or len(self._by) > 1:
            return [self.select_one(key, since) for key in keys]
        reads = _by_keys(self.table.select, self._by, keys)
        return [(sql + self._rest, [*key, since] if self._after else key) for sql, key in reads]


def _by_keys(
    select: str, columns: Sequence[str], keys: Sequence[Row], together: bool = True
) -> list[Statement]:
    if len(columns) > 1 or not together:
        sql = f"{select} WHERE " + " AND ".join(f'"{name}" = ?' for name in columns)
        return [(sql, key) for key in keys]
    statements: list[Statement] = []
    for start in range(0, len(keys), _MOST_KEYS):
        values = [value for (value,) in keys[start : start + _MOST_KEYS]]
        if len(values) > 4:
            # A few lengths serve for all, since each is a statement to prepare.
            values += values[:1] * ((1 << (len(values) - 1).bit_length()) - len(values))
        sql = f'{select} WHERE "{columns[0]}" IN (?{", ?" * (len(values) - 1)})'
        statements.append((sql, values))
    return statements
