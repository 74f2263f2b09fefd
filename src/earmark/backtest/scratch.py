"""A mapping that may outgrow memory."""

from __future__ import annotations

import pickle
from typing import Any, Generic, TypeVar

import apsw

V = TypeVar("V")
IN_MEMORY = 100_000
"""How many values, or parts of values, are kept before they move to a temporary file."""


class Scratch(Generic[V]):
    """A value may be changed in place, until the next `trim`."""

    def __init__(self) -> None:
        self._values: dict[str, V | None] = {}
        self._file: apsw.Connection | None = None
        self.size = 0
        """Whoever grows a value in place adds to this."""

    def __bool__(self) -> bool:
        return bool(self._values) or self._file is not None

    def get(self, key: str, default: Any = None) -> V | Any:
        if self._file is not None and key not in self._values:
            found: list[Any] = self._file.execute(
                "SELECT value FROM spilled WHERE key = ?", (key,)
            ).fetchall()
            self.put(key, value := pickle.loads(found[0][0]) if found else None)
            self.size += len(value) if isinstance(value, list) else 0
        return default if (value := self._values.get(key)) is None else value

    def put(self, key: str, value: V | None) -> None:
        self._values[key] = value
        self.size += 1

    def trim(self) -> None:
        if self.size <= IN_MEMORY:
            return
        if self._file is None:
            self._file = apsw.Connection("")
            self._file.execute(
                "PRAGMA journal_mode = OFF; PRAGMA cache_size = -8000;"
                "CREATE TABLE spilled (key PRIMARY KEY, value) WITHOUT ROWID; BEGIN"
            ).fetchall()
        rows = ((key, pickle.dumps(self._values[key])) for key in sorted(self._values))
        self._file.executemany("INSERT OR REPLACE INTO spilled VALUES (?, ?)", rows)
        self._values, self.size = {}, 0

    def close(self) -> None:
        if self._file is not None:
            self._file.close(force=True)
