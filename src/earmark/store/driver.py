"""What the store needs from a database."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from enum import Enum, auto
from typing import Protocol

from earmark.store.table import Row, Statement

PATIENCE = 10.0
"""Seconds that a command waits for a lock or a connection before it is `unavailable`."""


class Mode(Enum):
    WRITE = auto()
    READ = auto()
    """One consistent view, with no lock."""
    PEEK = auto()
    """A look before writing, to find a replay or the locks to take."""


class Collision(Exception):
    """Another transaction took a key or a lock first. Running again will see its work."""


class Disconnected(Exception):
    """The connection broke. If that was during a commit, the commit may have landed."""


class Connection(Protocol):
    broken: bool
    utf8: bool
    """Whether the database can store every character."""

    def begin(
        self, mode: Mode, locks: Sequence[str] = (), reads: Sequence[Statement] = ()
    ) -> tuple[datetime, list[list[Row]]]:
        """Take the locks in the order given, and only then read the clock and the rows."""

    def exchange(self, statements: Sequence[Statement]) -> list[Row]:
        """Run the statements in one round trip, and return the last one's rows."""

    def exchange_all(self, statements: Sequence[Statement]) -> list[list[Row]]:
        """Run the statements in one round trip, and return each one's rows."""

    def exchange_in_order(self, statements: Sequence[Statement]) -> list[Row]:
        """Like `exchange`, where the last statement must take its order from an index."""

    def commit(self, statements: Sequence[Statement] = ()) -> None: ...

    def rollback(self) -> None: ...

    def script(self, sql: str) -> None:
        """Run a migration written in the shared dialect."""

    def close(self) -> None: ...


class Driver(Protocol):
    dialect: str
    location: str
    """Where the ledger is, with no password."""
    remote: bool
    """Whether statements cost a round trip and locks are by name. If not, one lock covers all."""

    def connect(self) -> Connection: ...

    def holds_ledger(self, connection: Connection) -> bool:
        """False if the place is empty. Something other than a ledger is refused."""

    def lock_everything(self, connection: Connection) -> None:
        """Wait for the transactions in progress, and keep others out until this one ends."""

    def prepare(self, connection: Connection) -> None:
        """Ready an empty place or a ledger for use, outside any transaction."""
