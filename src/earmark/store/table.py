"""How a frozen record is kept in a row."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import lru_cache
from operator import attrgetter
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


TIME = Codec(to_micros, from_epoch)
SECONDS = Codec(lambda span: span // timedelta(microseconds=1), lambda n: timedelta(microseconds=n))
FLAG = Codec(int, bool)
HEX = Codec(bytes.fromhex, bytes.hex)
JSON = Codec(dumps, loads)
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
    """A table whose columns are a dataclass's fields, less the trailing `unstored` ones."""

    def __init__(
        self,
        table: str,
        record: type[R],
        /,
        *key: str,
        unstored: int = 0,
        memo: bool = False,
        **codecs: Codec,
    ) -> None:
        fields = [field.name for field in dataclasses.fields(record)]  # type: ignore[arg-type]
        self.name = table
        self._record = record
        self._fields = fields[: len(fields) - unstored]
        self._unstored = {name: getattr(record, name) for name in fields[len(self._fields) :]}
        self._values = attrgetter(*self._fields)
        self._codecs = [(i, codecs[name]) for i, name in enumerate(self._fields) if name in codecs]
        self._writers = {i: codec.write for i, codec in self._codecs}
        self._amounts = [i for i, codec in self._codecs if codec is MICROS]
        self._key = key
        self._key_values = attrgetter(*key)
        # Setting a key, even to what it is, makes a database move the row and check its references.
        self._changeable = [i for i, name in enumerate(self._fields) if name not in key]
        columns = self._fields + ["unit"] * bool(self._amounts)
        listed = ", ".join(f'"{name}"' for name in columns)
        self._by_key = " AND ".join(f'"{name}" = ?' for name in key)
        self.select = f"SELECT {listed} FROM {table}"
        self.select_one = f"{self.select} WHERE {self._by_key}"
        self._insert = f"INSERT INTO {table} ({listed}) VALUES ({', '.join('?' * len(columns))})"
        self._updates: dict[tuple[int, ...], str] = {}
        # Policy rows are read by every command and seldom change.
        self.decode: Callable[[Row], R] = lru_cache(1024)(self._decode) if memo else self._decode

    def key_of(self, record: R) -> Row:
        """Key fields are plain text or integers."""
        key: Any = self._key_values(record)
        return key if len(self._key) > 1 else (key,)

    def select_many(self, keys: list[Row], after: int | None = None) -> list[Statement]:
        """Ask for rows by key. With `after`, by its first column, where the second is larger."""
        if len(keys[0]) > 1:
            return [(self.select_one, key) for key in keys]
        statements: list[Statement] = []
        for start in range(0, len(keys), _MOST_KEYS):
            values = [value for (value,) in keys[start : start + _MOST_KEYS]]
            if len(values) > 4:
                # A few lengths serve for all, since each is a statement to prepare.
                values += values[:1] * ((1 << (len(values) - 1).bit_length()) - len(values))
            sql = f'{self.select} WHERE "{self._key[0]}" IN (?{", ?" * (len(values) - 1)})'
            if after is not None:
                sql, values = f'{sql} AND "{self._key[1]}" > ?', [*values, after]
            statements.append((sql, values))
        return statements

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
        vars(record).update(zip(self._fields, values, strict=False), **self._unstored)
        return record

    def change(self, key: Row, stored: R | None, record: R | None) -> Statement | None:
        """The statement that takes the row from `stored` to `record`, if they differ."""
        if record is None:
            if stored is None:
                return None
            return f"DELETE FROM {self.name} WHERE {self._by_key}", key
        values = list(self._values(record))
        if stored is None:
            if self._amounts:
                values.append(values[self._amounts[0]].unit)
            for i, codec in self._codecs:
                if values[i] is not None:
                    values[i] = codec.write(values[i])
            return self._insert, values
        old = self._values(stored)
        changed = tuple([i for i in self._changeable if old[i] is not values[i]])
        if not changed:
            return None
        if (sql := self._updates.get(changed)) is None:
            assignments = ", ".join(f'"{self._fields[i]}" = ?' for i in changed)
            sql = self._updates[changed] = (
                f"UPDATE {self.name} SET {assignments} WHERE {self._by_key}"
            )
        write = self._writers
        new = [
            write[i](values[i]) if i in write and values[i] is not None else values[i]
            for i in changed
        ]
        return sql, [*new, *key]
