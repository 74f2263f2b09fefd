"""What a command declares before it runs: the locks that it needs and the rows that it reads."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple
from zlib import crc32

from earmark.store.table import Query, Row, Table
from earmark.values.names import root_of

_BULK, _ROOT = "0/", "1/"
MAX_LOCKS = 64
"""PostgreSQL has room for this many locks for each connection, unless it is set otherwise."""
BULK = 32
"""A command that works on more events, jobs or roots than this takes a `bulk_lock`."""
_BULK_AT_ONCE = 4


def root_lock(path: str) -> str:
    """Guards all under a root budget: counters, quotes, operations, jobs and its journal."""
    return _ROOT + root_of(path)


def named_lock(kind: str, name: str) -> str:
    """Guards one ledger-wide object. These sort after the roots."""
    return f"2/{kind}/{name}"


def bulk_lock(locks: Iterable[str]) -> str:
    """To be taken as well, by a command that takes many locks or holds them long. It sorts first.

    Only a few such commands then run at once, so PostgreSQL's table of locks never fills. The rest
    wait here, holding nothing, and not in the queue for a root where payments wait.
    """
    return f"{_BULK}{crc32(min(locks).encode()) % _BULK_AT_ONCE}"


def is_bulk(lock: str) -> bool:
    return lock.startswith(_BULK)


class Wanted(NamedTuple):
    """A table's row, or a query's rows, by key."""

    table: Table[Any] | Query[Any]
    key: Row


class Plan:
    """Locks to take, and rows to fetch in the same round trip.

    `replay` is a row that every replay reads. While it is absent, there can be no replay.
    """

    __slots__ = ("locks", "replay", "wanted")

    def __init__(
        self, locks: Iterable[str] = (), wanted: Iterable[Wanted] = (), replay: Wanted | None = None
    ) -> None:
        self.locks = set(locks)
        self.wanted = set(wanted)
        self.replay = replay

    def add(self, other: Plan) -> None:
        self.locks |= other.locks
        self.wanted |= other.wanted

    @property
    def roots(self) -> list[str]:
        return [name.removeprefix(_ROOT) for name in self.locks if name.startswith(_ROOT)]


class NeedsLocks(Exception):
    """Locks are only taken at the start, in order, so the command starts again with these."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
