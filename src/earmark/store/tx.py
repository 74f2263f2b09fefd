"""The transaction that a command sees: rows read once, decided on in memory, written together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeVar

from earmark.store.driver import Connection, Mode
from earmark.store.journal import HEADS, JOURNAL, Entry, Head, facts_text, link
from earmark.store.table import Row, Statement, Table
from earmark.values.clock import Clock, instant, to_micros
from earmark.values.errors import Denied
from earmark.values.names import ADMIN, root_of

R = TypeVar("R")
_Place = tuple[Table[Any], Row]
_ROOT = "1/"


def root_lock(path: str) -> str:
    """Guards all under a root budget: counters, quotes, operations, jobs and its journal."""
    return _ROOT + root_of(path)


def named_lock(kind: str, name: str) -> str:
    """Guards one ledger-wide object. These sort after the roots."""
    return f"2/{kind}/{name}"


class Wanted(NamedTuple):
    """A row worth fetching with the locks, to save a round trip.

    If `current`, the key is only its first column, and means each row whose second is a time to come.
    """

    table: Table[Any]
    key: Row
    current: bool = False


class Plan:
    """The locks that a command is known to need, and the rows that it will probably read.

    `replay` has the rows that a replay reads. While the first is absent, there can be none.
    """

    __slots__ = ("locks", "replay", "wanted")

    def __init__(self, locks: Iterable[str] = (), wanted: Iterable[Wanted] = ()) -> None:
        self.locks = set(locks)
        self.wanted = set(wanted)
        self.replay: Sequence[Wanted] = ()

    def add(self, other: Plan) -> None:
        self.locks |= other.locks
        self.wanted |= other.wanted


class NeedsLocks(Exception):
    """Locks are only taken at the start, in order, so the command starts again with these."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan


class Tx:
    """A command may run more than once, so it touches nothing but its `Tx`.

    An `EarmarkError` that it raises is journalled and committed with what it wrote before its last
    `keep`. If it wrote anything after that, the whole transaction is rolled back.
    """

    now: datetime
    actor: str = ADMIN
    lease: str | None = None
    command_id: str = "00"

    def __init__(
        self, connection: Connection, mode: Mode, remote: bool, ledger_id: str, jobs: Any
    ) -> None:
        self.ledger_id = ledger_id
        self.jobs = jobs
        self.wrote = self.unkept = False
        self.topic: tuple[str, str, str, dict[str, Any]] | None = None
        self.last_entry: Entry | None = None
        self._connection = connection
        self._mode = mode
        self._remote = remote
        self._locks: set[str] = set()
        self._stored: dict[_Place, Any] = {}
        self._changed: dict[_Place, Any] = {}
        self._read: list[_Place] = []
        self._current: set[_Place] = set()
        self._since = 0

    def begin(self, plan: Plan, clock: Clock | None = None) -> None:
        groups: dict[tuple[Table[Any], bool], list[Row]] = {}
        if self._remote:
            wanted = list(plan.wanted)
            if self._mode is Mode.WRITE:
                self._locks = set(plan.locks)
                wanted += [Wanted(HEADS, (n[2:],)) for n in plan.locks if n.startswith(_ROOT)]
            self._since = to_micros(clock.now() if clock else datetime.now(UTC))
            for table, key, current in wanted:
                groups.setdefault((table, current), []).append(key)
                if current:
                    self._current.add((table, key))
                else:
                    self._stored[table, key] = None
        reads = [
            (table, read)
            for (table, current), keys in groups.items()
            for read in table.select_many(keys, self._since if current else None)
        ]
        locks = sorted(self._locks)
        now, results = self._connection.begin(self._mode, locks, [read for _, read in reads])
        self.now = instant(clock.now()) if clock else now
        for (table, _), rows in zip(reads, results, strict=True):
            self._remember(table, rows)

    def start(self, actor: str, lease: str | None, command_id: str) -> None:
        """Turn to the next command of a batch."""
        self.actor, self.lease, self.command_id = actor, lease, command_id
        self.wrote = self.unkept = False
        self.topic, self._read = None, []

    def holds(self, *names: str) -> bool:
        return self._mode is Mode.WRITE and (not self._remote or self._locks.issuperset(names))

    def lock(self, *names: str, wanted: Iterable[Wanted] = ()) -> None:
        """Go on only with these locks held since before the clock and any row were read."""
        if not self.holds(*names):
            raise NeedsLocks(Plan(names, [*wanted, *(Wanted(*place) for place in self._read)]))

    def require_admin(self, to: str) -> None:
        if self.actor != ADMIN:
            raise Denied(f"Only an admin may {to}, and this is {self.actor}.")

    def get(self, table: Table[R], *key: str | int) -> R | None:
        place = (table, key)
        self._read.append(place)
        record: R | None
        if place in self._changed:
            record = self._changed[place]
        elif place in self._stored:
            record = self._stored[place]
        elif self._current and (table, key[:1]) in self._current and int(key[1]) > self._since:
            record = None
        else:
            rows = self._connection.exchange([(table.select_one, key)])
            record = self._stored[place] = table.decode(rows[0]) if rows else None
        return record

    def put(self, table: Table[R], record: R) -> R:
        """Update the row if this transaction has read it, and insert it otherwise."""
        self._write(table, table.key_of(record), record)
        return record

    def delete(self, table: Table[R], record: R) -> None:
        self._write(table, table.key_of(record), None)

    def find(self, table: Table[R], where: str, *parameters: Any) -> list[R]:
        """Records that may then be changed. Unlike `get`, this always asks the database."""
        return self._remember(table, self.rows(f"{table.select} WHERE {where}", *parameters))

    def scan(
        self, table: Table[R], order: Sequence[str], where: str = "1 = 1", *parameters: Any
    ) -> Iterator[R]:
        """Any number of records, read-only, in pages. `order` is unique, and never NULL."""
        columns = ", ".join(f'"{name}"' for name in order)
        select = table.select.replace("SELECT ", f"SELECT {columns}, ", 1)
        after, last = "", ()
        while True:
            sql = f"{select} WHERE {after}({where}) ORDER BY {columns} LIMIT 1000"
            rows = self.rows(sql, *last, *parameters)
            for row in rows:
                yield table.decode(row[len(order) :])
            if len(rows) < 1000:
                return
            after = f"({columns}) > ({', '.join('?' * len(order))}) AND "
            last = rows[-1][: len(order)]

    def rows(self, sql: str, *parameters: Any) -> list[Row]:
        """Ask anything, in the SQL that both databases share. It sees this transaction's writes."""
        return self._connection.exchange([*self.statements(), (sql, parameters)])

    def execute(self, sql: str, *parameters: Any) -> list[Row]:
        """Change many rows at once. Records read earlier must be read again before a `put`."""
        self.lock()
        self.wrote = self.unkept = True
        rows = self.rows(sql, *parameters)
        self._stored.clear()
        self._current.clear()
        return rows

    def record(self, path: str, kind: str, subject: str, /, **facts: Any) -> Entry:
        """Journal a decision in the chain of `path`'s root. Facts are never payloads."""
        self.lock(root_lock(path))
        chain = root_of(path)
        head = self.get(HEADS, chain) or Head(chain)
        text = facts_text({name: fact for name, fact in facts.items() if fact is not None})
        entry = link(head, self.now, self.command_id, self.actor, kind, subject, text)
        self.put(HEADS, Head(chain, entry.seq, entry.hash))
        self.last_entry = self.put(JOURNAL, entry)
        return entry

    def sequence(self, path: str) -> int:
        """A number that grows with each decision under a root, whatever any clock says."""
        return (self.get(HEADS, root_of(path)) or Head("")).seq

    def about(self, path: str, noun: str, subject: str, /, **facts: Any) -> None:
        """Say where a refusal of this command belongs in the journal. The root must exist."""
        self.topic = (path, noun, subject, facts)

    def keep(self) -> None:
        """Commit what is written so far even if the command then refuses."""
        self.unkept = False

    def statements(self) -> list[Statement]:
        """Hand over the writes that the database has not seen yet."""
        changes = [
            place[0].change(place[1], self._stored.get(place), record)
            for place, record in self._changed.items()
        ]
        self._stored.update(self._changed)
        self._changed.clear()
        return [change for change in changes if change]

    def _write(self, table: Table[R], key: Row, record: R | None) -> None:
        if self._mode is not Mode.WRITE:
            self.lock()
        self.wrote = self.unkept = True
        self._changed[table, key] = record

    def _remember(self, table: Table[R], rows: list[Row]) -> list[R]:
        records = [table.decode(row) for row in rows]
        for record in records:
            self._stored[table, table.key_of(record)] = record
        return records
