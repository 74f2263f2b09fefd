"""The transaction that a command sees: rows read once, decided on in memory, written together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, TypeVar

from earmark.store.driver import Connection, Mode
from earmark.store.journal import HEADS, JOURNAL, Entry, Head, facts_text, link
from earmark.store.plan import NeedsLocks, Plan, Wanted, named_lock, root_lock
from earmark.store.table import Query, Row, Statement, Table, in_ascii
from earmark.values.clock import Clock, instant, to_micros
from earmark.values.errors import Denied
from earmark.values.names import ADMIN, root_of

if TYPE_CHECKING:
    from earmark.spending.port import Ports
    from earmark.store.refusals import Refusals

__all__ = ["NeedsLocks", "Plan", "Tx", "Wanted", "named_lock", "root_lock"]

R = TypeVar("R")
_Place = tuple[Any, Row]
"""A table or a query, and a key."""
_Reads = list[tuple[Any, Statement]]
Topic = tuple[str, str, str, dict[str, Any]]
"""Where a refusal is journalled: a path, a noun, that noun's id, and facts."""
_CLOCK_MARGIN = 60 * 10**6
"""Rows are asked for before the database's time is known, and this machine's may be ahead of it."""


def unplanned_read(what: str) -> None:
    """A command that declares its reads has made another, under a lock. Tests make this fail."""


class Tx:
    """A command may run more than once, so it touches nothing but its `Tx`.

    An `EarmarkError` that it raises is journalled and committed with what it wrote before its last
    `keep`. If it wrote anything after that, the whole transaction is rolled back.
    """

    now: datetime
    ports: Ports
    refusals: Refusals
    actor: str = ADMIN
    lease: str | None = None
    command_id: str = "00"

    def __init__(self, connection: Connection, mode: Mode, remote: bool, ledger_id: str) -> None:
        self.ledger_id = ledger_id
        self.wrote = self.unkept = False
        self.topic: Topic | None = None
        self.last_entry: Entry | None = None
        self._connection = connection
        self._mode = mode
        self._remote = remote
        self._locks: set[str] = set()
        self._planned = False
        self.is_dry_run = False
        """What the command writes is going to be undone, so it may skip long work."""
        self.effort = 0
        """How many rows of history it has worked through while others wait for its locks."""
        # Rows as the database has them, and as they are to be. None is a row that is absent.
        self._stored: dict[_Place, Any] = {}
        self._changed: dict[_Place, Any] = {}
        self._deferred: list[Statement] = []
        # For each query that was run, the time that it was run for and the keys of its rows.
        self._asked: dict[_Place, int] = {}
        self._members: dict[_Place, dict[Row, None]] = defaultdict(dict)
        self._fetched: dict[_Place, dict[Row, None]] = defaultdict(dict)
        self._read: list[_Place] = []
        self._since = 0

    def begin(self, plan: Plan, clock: Clock | None = None) -> None:
        reads: _Reads = []
        if self._remote:
            wanted = list(plan.wanted)
            if self._mode is Mode.WRITE:
                self._locks = set(plan.locks)
                wanted += [Wanted(HEADS, (root,)) for root in plan.roots]
            self._since = to_micros(clock.now() if clock else datetime.now(UTC)) - _CLOCK_MARGIN
            reads = self._reads(wanted, self._since)
        now, results = self._connection.begin(
            self._mode, sorted(self._locks), [read for _, read in reads]
        )
        self.now = instant(clock.now()) if clock else now
        self._since = to_micros(self.now)
        for (source, _), rows in zip(reads, results, strict=True):
            self._remember(source, rows)

    def start(self, actor: str, lease: str | None, command_id: str, planned: bool = False) -> None:
        """Turn to the next command of a batch."""
        self.actor, self.lease, self.command_id = actor, lease, command_id
        self.wrote = self.unkept = False
        self.topic, self._read, self.is_dry_run = None, [], False
        self._planned = planned and self._remote and self._mode is Mode.WRITE

    def holds(self, *names: str) -> bool:
        return self._mode is Mode.WRITE and (not self._remote or self._locks.issuperset(names))

    def lock(self, *names: str, wanted: Iterable[Wanted] = ()) -> None:
        """Go on only with these locks held since before the clock and any row were read.

        What the command has read so far, and what is `wanted` next, come with the locks.
        """
        if not self.holds(*names):
            raise NeedsLocks(Plan(names, [*wanted, *(Wanted(*place) for place in self._read)]))
        self.load(wanted)

    def load(self, wanted: Iterable[Wanted]) -> None:
        """Declare rows that are about to be read, and fetch the missing ones in one round trip.

        SQLite has no round trips to save, so there a row is fetched only when it is read.
        """
        if not self._remote:
            return
        self._read += (wanted := list(wanted))
        if missing := [place for place in wanted if not self._has(place)]:
            reads = self._reads(missing, self._since)
            statements = [*self.statements(), *(read for _, read in reads)]
            results = self._connection.exchange_all(statements)[-len(reads) :]
            for (source, _), rows in zip(reads, results, strict=True):
                self._remember(source, rows)

    @contextmanager
    def unplanned(self) -> Iterator[None]:
        """Allow undeclared reads on a rare branch, such as wording a refusal."""
        planned, self._planned = self._planned, False
        try:
            yield
        finally:
            self._planned = planned

    def require_admin(self, to: str) -> None:
        if self.actor != ADMIN:
            raise Denied(f"Only an admin may {to}, and this is {self.actor}.")

    def get(self, table: Table[R], *key: str | int | bytes) -> R | None:
        place = (table, key)
        self._read.append(place)
        record: R | None
        if place in self._changed:
            record = self._changed[place]
        elif place in self._stored:
            record = self._stored[place]
        else:
            rows = self._fetch((table.select_one, key))
            record = self._stored[place] = table.decode(rows[0]) if rows else None
        return record

    def get_many(self, table: Table[R], ids: Sequence[str]) -> list[R | None]:
        """`get`, for each of some one-column keys, in few statements."""
        missing = [place for id in ids if not self._has(place := Wanted(table, (id,)))]
        for _, read in self._reads(missing, self._since):
            self._remember(table, self._fetch(read))
        return [self.get(table, id) for id in ids]

    def select(self, query: Query[R], *key: str | int, after: int | None = None) -> list[R]:
        """A query's rows, as this transaction has left them, in no order.

        `after` is for a query that has a time. It is now unless given, and older rows may come too.
        """
        place = self._ask(query, key, self._since if after is None else after)
        table, changed, stored = query.table, self._changed, self._stored
        found = [
            changed[row] if (row := (table, member)) in changed else stored[row]
            for member in self._members[place]
        ]
        return [r for r in found if r is not None and query.key_of(r) == key and query.matches(r)]

    def fetched(self, query: Query[R], *key: str | int) -> list[R | None]:
        """Only the rows that the database gave, as they now stand, to tell if a LIMIT cut them."""
        rows = [(query.table, row) for row in self._fetched[self._ask(query, key, self._since)]]
        return [self._changed[row] if row in self._changed else self._stored[row] for row in rows]

    def put(self, table: Table[R], record: R) -> R:
        """Update the row if this transaction has read it, and insert it otherwise."""
        key = table.key_of(record)
        self._write(table, key, record)
        for query in table.queries:
            self._members[query, query.key_of(record)][key] = None
        return record

    def delete(self, table: Table[R], record: R) -> None:
        self._write(table, table.key_of(record), None)

    def add(self, table: Table[R], amounts: R) -> None:
        """Add a record's numbers to those of the row with its key, without having to read the row."""
        place = (table, table.key_of(amounts))
        if place in self._changed or place in self._stored:
            self.put(table, table.added(self.get(table, *place[1]), amounts))
        elif any(self._would_have_found(query, amounts) for query in table.queries):
            self.put(table, amounts)
        else:
            self.defer(table.addition(amounts))

    def defer(self, statement: Statement) -> None:
        """Run a write with the commit. It must change no row that this transaction has read."""
        self._writing()
        self._deferred.append(statement)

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
        if self._planned:
            unplanned_read(sql)
        return self._connection.exchange([*self.statements(), (sql, parameters)])

    def batch(self, sql: str, *parameters: Any) -> list[Row]:
        """Like `rows`, for one step of a long walk along an index, which must not read past its LIMIT."""
        return self._connection.exchange_in_order([*self.statements(), (sql, parameters)])

    def execute(self, sql: str, *parameters: Any, only: Table[Any] | None = None) -> list[Row]:
        """Change many rows at once, in any table or `only` in one.

        Its records that were read earlier must be read again before a `put`.
        """
        self._writing()
        rows = self.rows(sql, *parameters)
        changed = None if only is None else (only, *only.queries)
        for remembered in (self._stored, self._asked, self._members, self._fetched):
            for place in [p for p in remembered if changed is None or p[0] in changed]:
                del remembered[place]
        return rows

    def record(self, path: str, kind: str, subject: str, /, **facts: Any) -> Entry:
        """Journal a decision in the chain of `path`'s root. Facts are never payloads."""
        chain = root_of(path)
        if not self.holds(lock := root_lock(chain)):
            self.lock(lock)
        head = self.get(HEADS, chain) or Head(chain)
        text = facts_text({name: fact for name, fact in facts.items() if fact is not None})
        if not self._connection.utf8:
            text = in_ascii(text)
        entry = link(head, self.now, self.command_id, self.actor, kind, subject, text)
        self._write(HEADS, (chain,), Head(chain, entry.seq, entry.hash))
        self._write(JOURNAL, (chain, entry.seq), entry)
        self.last_entry = entry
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
        stored = self._stored
        changes = [
            change
            for place, record in self._changed.items()
            if (change := place[0].change(place[1], stored.get(place), record))
        ]
        changes += self._deferred
        stored.update(self._changed)
        self._changed, self._deferred = {}, []
        return changes

    def _writing(self) -> None:
        if self._mode is not Mode.WRITE:
            self.lock()
        self.wrote = self.unkept = True

    def _write(self, table: Table[R], key: Row, record: R | None) -> None:
        if not self.unkept:
            self._writing()
        self._changed[table, key] = record

    def _ask(self, query: Query[R], key: Row, since: int) -> _Place:
        self._read.append(place := (query, key))
        if self._asked.get(place, since + 1) > since:
            self._asked[place] = since
            self._remember(query, self._fetch(query.select_one(key, since)))
        return place

    def _has(self, place: _Place) -> bool:
        return place in self._stored or place in self._changed or place in self._asked

    def _would_have_found(self, query: Query[R], record: R) -> bool:
        since = self._asked.get((query, query.key_of(record)))
        return since is not None and query.matches(record) and query.is_after(record, since)

    def _fetch(self, read: Statement) -> list[Row]:
        if self._planned:
            unplanned_read(read[0])
        # A deferred write is the only kind that memory does not show.
        return self._connection.exchange([*self.statements(), read] if self._deferred else [read])

    def _reads(self, wanted: Iterable[Wanted], since: int) -> _Reads:
        """The statements that fetch these rows. Until they are run, the rows count as absent."""
        keys: dict[Any, dict[Row, None]] = defaultdict(dict)
        for source, key in wanted:
            keys[source][key] = None
            if isinstance(source, Query):
                self._asked[source, key] = since
            else:
                self._stored[source, key] = None
        return [(s, read) for s, some in keys.items() for read in s.select_many(list(some), since)]

    def _remember(self, source: Table[R] | Query[R], rows: list[Row]) -> list[R]:
        table = source.table if isinstance(source, Query) else source
        records = [table.decode(row) for row in rows]
        for record in records:
            key = table.key_of(record)
            self._stored[table, key] = record
            if source is not table:
                place = source, source.key_of(record)
                self._members[place][key] = self._fetched[place][key] = None
        return records
