"""A SQLite ledger as a whole: backing it up, and copying it into PostgreSQL.

A copy commits three times, and after each at most one of the two ledgers can spend:

1. the destination gets empty tables, and a mark that keeps everyone out;
2. with the original locked, and its rows in the destination and verified, the original is retired;
3. the rows are committed, and the mark is removed.

Running it again takes up from wherever it was stopped.
"""

from __future__ import annotations

import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from graphlib import TopologicalSorter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from earmark.store.driver import Connection, Disconnected, Mode
from earmark.store.schema import identify, migrate, newest_format, upgrade
from earmark.store.sqlite import SQLite, SQLiteConnection
from earmark.store.table import Row
from earmark.store.tx import Plan, Tx
from earmark.values.digest import fingerprint
from earmark.values.errors import Conflict, Corrupt, InvalidInput, Unavailable

if TYPE_CHECKING:
    from earmark.store.postgres import Postgres

_BATCH_ROWS = 1000
_BATCH_BYTES = 4 * 2**20
_UNFINISHED = "is an unfinished copy, and cannot be used yet. Run the same `earmark copy` again."


@contextmanager
def new_file(path: Path) -> Iterator[str]:
    """A temporary file, which takes the name `path` only once it is whole and on the disk."""
    if os.path.lexists(path):
        raise InvalidInput(f"{path} exists, and was left as it is. Name a new file.")
    if not path.parent.is_dir():
        raise InvalidInput(f"There is no folder {path.parent}. Create it, or name another.")
    with tempfile.TemporaryDirectory(".partial", ".earmark-", path.parent) as folder:
        draft = Path(folder, "draft")
        yield str(draft)
        _sync(draft, os.O_RDWR)
        draft.rename(path)
    if os.name == "posix":
        _sync(path.parent, os.O_RDONLY)


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def back_up(source: SQLite, path: Path) -> None:
    """Write one snapshot of the ledger to a new file. Writers do not wait for it."""
    if os.path.lexists(f"{path}-wal"):
        raise InvalidInput(
            f"{path}-wal belongs to another database, and SQLite would mix it into the backup. "
            "Name a new file."
        )
    with new_file(path) as draft, closing(source.connect()) as connection:
        # An older format is left as it is: this may be the backup from before an upgrade.
        identify(source, connection)
        connection.exchange([("VACUUM INTO ?", (draft,))])
        shutil.copymode(source.location, draft)


class _Mark(NamedTuple):
    id: str
    format: int
    retired: str | None
    copy_id: str | None


def _mark(connection: Connection) -> _Mark:
    [row] = connection.exchange([(f"SELECT {', '.join(_Mark._fields)} FROM earmark", ())])
    return _Mark(*row)


def address(target: Postgres) -> str:
    return target.location + ("" if target.schema == "earmark" else f"?schema={target.schema}")


def copy(
    source: SQLite,
    target: Postgres,
    check: Callable[[Tx], object],
    progress: Callable[[int, int], object],
    may_migrate: bool = True,
) -> bool:
    """Copy, let `check` refuse the result, and retire the original. False if that was done before.

    `progress` is told how many more rows are copied, and how many there are in all.
    """
    try:
        with closing(source.connect()) as old, closing(target.connect()) as new:
            if not source.holds_ledger(old):
                raise InvalidInput(
                    f"{source.location} is empty, so there is nothing to copy. Check --db."
                )
            if old.exchange([("SELECT 1 FROM earmark WHERE retired IS NULL", ())]):
                migrate(source, old, may_migrate)
            return _copy(source, old, target, new, check, progress)
    except Disconnected as error:
        raise Unavailable(
            f"The connection to {target.location} failed ({error}). Run the same command again."
        ) from error


def _copy(
    source: SQLite,
    old: SQLiteConnection,
    target: Postgres,
    new: Connection,
    check: Callable[[Tx], object],
    progress: Callable[[int, int], object],
) -> bool:
    target.prepare(new)
    # This lock is kept until the original is retired, so that it cannot spend what the copy lacks.
    old.begin(Mode.WRITE)
    original = _mark(old)
    if (awaited := _claim(source, original, target, new)).retired is None:
        return False
    tx = Tx(new, Mode.WRITE, target.remote, original.id)
    tx.begin(Plan(["migrations"]))
    if _mark(new) != awaited:
        raise Conflict(f"Another copy has just filled {address(target)}. Name an empty one.")
    tx.rows("SET LOCAL idle_in_transaction_session_timeout = 0")
    tables = _tables(old, target, new)
    _fill(old, new, tables, progress)
    check(tx)
    if original.retired is None:
        _retire(old, tables, address(target), awaited.copy_id)
    new.commit([("UPDATE earmark SET retired = NULL", ())])
    return True


def _claim(source: SQLite, original: _Mark, target: Postgres, new: Connection) -> _Mark:
    """Mark an empty destination as this ledger's, or find that it already is."""
    # A backup has the ledger's id too, so the mark names the file as well.
    file = fingerprint(ascii(os.path.realpath(source.location)))
    new.begin(Mode.WRITE, ["migrations"])
    found = _mark(new) if target.holds_ledger(new) else None
    if original.retired is not None:
        if found is None or (found.id, found.copy_id) != (original.id, original.copy_id):
            raise InvalidInput(f"{source.location} {original.retired}")
    elif found is None:
        found = _Mark(original.id, newest_format(), _UNFINISHED, file + secrets.token_hex(16))
        upgrade(target, new, 0)
        new.exchange([("UPDATE earmark SET id = ?, format = ?, retired = ?, copy_id = ?", found)])
    elif found.id != original.id or found.retired is None:
        raise InvalidInput(
            f"{address(target)} already holds a ledger, and was left as it is. Name an empty "
            "database, or add ?schema=NAME with a new name. Do not run `earmark migrate` on it."
        )
    elif not str(found.copy_id).startswith(file):
        raise InvalidInput(
            f"{address(target)} waits for another file of this ledger. Give --db the one that the "
            "copy began with, or name an empty database."
        )
    if found.retired is not None and {found.format, original.format} != {newest_format()}:
        raise InvalidInput("Another version of Earmark began this copy. Finish it with that one.")
    new.commit()
    return found


def _tables(old: Connection, target: Postgres, new: Connection) -> list[str]:
    """The tables that the migrations made, each after those that it refers to."""
    order = TopologicalSorter[str]()
    for table in set(target.tables(new)) - {"earmark"}:
        parents = old.exchange([('SELECT "table" FROM pragma_foreign_key_list(?)', (table,))])
        order.add(table, *(parent for (parent,) in parents if parent != table))
    return list(order.static_order())


def _fill(
    old: SQLiteConnection,
    new: Connection,
    tables: list[str],
    progress: Callable[[int, int], object],
) -> None:
    counts = {table: _count(old, table) for table in tables}
    total = sum(counts.values())
    for table in tables:
        names = old.exchange([("SELECT name FROM pragma_table_info(?)", (table,))])
        listed = ", ".join(f'"{name}"' for (name,) in names)
        insert = f'INSERT INTO "{table}" ({listed}) VALUES ({", ".join("?" * len(names))})'
        # What a trigger keeps in another table is copied with that table.
        new.exchange([(f'ALTER TABLE "{table}" DISABLE TRIGGER USER', ())])
        for rows in _batches(old.db.execute(f'SELECT {listed} FROM "{table}"')):
            new.exchange([(insert, row) for row in rows])
            progress(len(rows), total)
        new.exchange([(f'ALTER TABLE "{table}" ENABLE TRIGGER USER', ())])
        if (copied := _count(new, table)) != counts[table]:
            raise Corrupt(
                f"The copy has {copied} of the {counts[table]} rows in {table}, so it was "
                "abandoned. Run `earmark verify`."
            )
        # The planner knows nothing of these rows, and autovacuum cannot see them yet.
        new.exchange([(f'ANALYZE "{table}"', ())])


def _count(connection: Connection, table: str) -> int:
    return int(connection.exchange([(f'SELECT count(*) FROM "{table}"', ())])[0][0])


def _batches(rows: Iterator[Row]) -> Iterator[list[Row]]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += sum([len(value) for value in row if type(value) in (str, bytes)])
        if len(batch) == _BATCH_ROWS or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _retire(old: Connection, tables: list[str], destination: str, copy_id: str | None) -> None:
    """New connections read the mark. The triggers stop the processes that are already open."""
    words = f"is retired: it moved to {destination}. Connect there."
    old.exchange([("UPDATE earmark SET retired = ?, copy_id = ?", (words, copy_id))])
    quoted = f"this ledger {words}".replace("'", "''")
    for table in tables:
        for change in ("insert", "update", "delete"):
            old.script(
                f'CREATE TRIGGER "retired_{table}_{change}" BEFORE {change} ON "{table}" '
                f"BEGIN SELECT RAISE(ABORT, '{quoted}'); END"
            )
    old.commit()
