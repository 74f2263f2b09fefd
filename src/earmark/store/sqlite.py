"""SQLite through apsw: WAL, a full sync at each commit, and one writer at a time."""

from __future__ import annotations

import os
import random
import re
import time
from collections.abc import Sequence
from datetime import UTC, datetime

import apsw

from earmark.store.driver import PATIENCE, Connection, Mode
from earmark.store.table import Row, Statement
from earmark.values.errors import Corrupt, EarmarkError, InvalidInput, Unavailable

KEPT_LOG = 6 * 2**20
"""The log grows while any reader is open, and is then cut back to this. It normally needs 4 MB."""
_LONG_LOG = 2 * KEPT_LOG
_CATCH_UP_WAIT = 0.05
"""Seconds to wait for others while catching up. If that is too short, the next write tries again."""
_SAFE_WAL = (3, 51, 3)
_OTHER_SCHEMA = re.compile("no such (table|column)|has no column|foreign key mismatch|file format")
_jitter = random.SystemRandom()


class SQLite:
    dialect = "sqlite"
    remote = False

    def __init__(self, path: str) -> None:
        if path in ("", ":memory:"):
            raise InvalidInput("A ledger must outlive a crash. Give a file, such as 'earmark.db'.")
        if tuple(map(int, apsw.sqlite_lib_version().split("."))) < _SAFE_WAL:
            raise Unavailable(
                f"SQLite {apsw.sqlite_lib_version()} can corrupt a file that has two writers. "
                "Run: pip install --upgrade apsw"
            )
        self.location = os.path.abspath(os.path.expanduser(path))
        if os.path.isdir(self.location) or not os.path.isdir(os.path.dirname(self.location)):
            raise InvalidInput(
                f"{self.location} is not a file in a folder that exists. Check the path."
            )
        self._flags = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE

    def connect(self) -> SQLiteConnection:
        return SQLiteConnection(self.location, self._flags)

    def holds_ledger(self, connection: Connection) -> bool:
        size = os.path.getsize(self.location)
        sql = (
            "SELECT count(*), count(*) FILTER (WHERE name = 'earmark'), "
            "(SELECT * FROM pragma_page_count) FROM sqlite_schema"
        )
        [(objects, ours, pages)] = connection.exchange([(sql, ())])
        # SQLite takes a file of one byte for an empty database.
        if not ours and (objects or (size and not pages)):
            raise InvalidInput(
                f"{self.location} is not an Earmark ledger, and was left as it is. "
                "Choose another path."
            )
        return bool(ours)

    def lock_everything(self, connection: Connection) -> None:
        """A write transaction already has the only lock."""

    def prepare(self, connection: Connection) -> None:
        # A ledger that is deleted while open must not come back as an empty file.
        self._flags = apsw.SQLITE_OPEN_READWRITE
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                [(mode,)] = connection.exchange([("PRAGMA journal_mode = WAL", ())])
                break
            except Unavailable as error:
                # Entering WAL does not call the busy handler.
                if not isinstance(error.__cause__, apsw.BusyError) or time.monotonic() > deadline:
                    raise
                time.sleep(_jitter.uniform(0.001, 0.01))
        if mode != "wal":
            raise Unavailable(f"{self.location} cannot use a write-ahead log. Use a local disk.")


class _Wait:
    """SQLite's own busy handler backs off so far that it starves some processes."""

    deadline = 0.0

    def __init__(self, seconds: float | None = None) -> None:
        self.seconds = seconds

    def __call__(self, tries: int) -> bool:
        if tries == 0:
            self.deadline = time.monotonic() + (self.seconds or PATIENCE)
        time.sleep(_jitter.uniform(0.0001, 0.001))
        return time.monotonic() < self.deadline


def _inode(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None


def _size(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0


class SQLiteConnection:
    utf8 = True

    def __init__(self, path: str, flags: int) -> None:
        self._path = path
        self.broken = False
        try:
            self.db = apsw.Connection(path, flags=flags, statementcachesize=256)
            if self.db.readonly("main"):
                # Even a read would leave read-only side files, which outlast the file's mending.
                self.db.close()
                raise apsw.ReadOnlyError("it is read-only")
            self.db.set_busy_handler(_Wait())
            # The triggers that stop format 1's code look for this name.
            self.db.create_scalar_function("earmark_format_2", lambda *_: 1)
            self.db.execute(
                "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON; "
                f"PRAGMA secure_delete = ON; PRAGMA journal_size_limit = {KEPT_LOG}"
            ).fetchall()
        except apsw.Error as error:
            raise self._explain(error) from error
        self._log = self.db.filename_wal
        self._files = {name: _inode(name) for name in (self.db.filename, self._log)}

    def begin(
        self, mode: Mode, locks: Sequence[str] = (), reads: Sequence[Statement] = ()
    ) -> tuple[datetime, list[list[Row]]]:
        if mode is Mode.WRITE and _size(self._log) > _LONG_LOG:
            self._catch_up()
        if mode is not Mode.PEEK:
            self.exchange([("BEGIN IMMEDIATE" if mode is Mode.WRITE else "BEGIN", ())])
        return datetime.now(UTC), [self.exchange([read]) for read in reads]

    def exchange(self, statements: Sequence[Statement]) -> list[Row]:
        if self.broken:
            # SQLite has ended the transaction, and would commit each later statement by itself.
            raise Unavailable(f"{self._path} failed during this request. Try again.")
        rows: list[Row] = []
        try:
            for sql, parameters in statements:
                rows = self.db.execute(sql, parameters).fetchall()
        except (apsw.SQLError, apsw.BindingsError) as error:
            if not _OTHER_SCHEMA.search(str(error)):
                raise
            raise self._explain(apsw.CorruptError(str(error))) from error
        except apsw.Error as error:
            raise self._explain(error) from error
        except UnicodeDecodeError as error:
            raise self._explain(apsw.CorruptError("unreadable text")) from error
        return rows

    def exchange_all(self, statements: Sequence[Statement]) -> list[list[Row]]:
        return [self.exchange([statement]) for statement in statements]

    def exchange_in_order(self, statements: Sequence[Statement]) -> list[Row]:
        return self.exchange(statements)

    def commit(self, statements: Sequence[Statement] = ()) -> None:
        # SQLite goes on writing to a file that has lost its name, where no restart would look.
        for name, opened in self._files.items():
            if opened is None:
                self._files[name] = _inode(name)
            elif _inode(name) != opened:
                self.broken = True
                raise Unavailable(
                    f"{name} was moved, removed or replaced while in use. Put it back."
                )
        self.exchange([*statements, ("COMMIT", ())])

    def rollback(self) -> None:
        if not self.broken and self.db.in_transaction:
            self.exchange([("ROLLBACK", ())])

    def script(self, sql: str) -> None:
        self.exchange([(sql, ())])

    def close(self) -> None:
        self.db.close(force=True)

    def _catch_up(self) -> None:
        """Copy the whole log into the database, so that the next write starts the log again.

        SQLite's own checkpoint lets other processes write meanwhile, so busy ones outrun it for
        ever. This one holds them off, but only for the last few pages, and not for a long reader.
        """
        [(busy, pages, copied)] = self.exchange([("PRAGMA wal_checkpoint(PASSIVE)", ())])
        if busy or copied < pages:
            return
        try:
            self.db.set_busy_handler(_Wait(_CATCH_UP_WAIT))
            self.exchange([("PRAGMA wal_checkpoint(FULL)", ())])
        finally:
            self.db.set_busy_handler(_Wait())

    def _explain(self, error: apsw.Error) -> EarmarkError:
        if isinstance(error, apsw.BusyError):
            return Unavailable(
                f"Another process kept {self._path} locked for {PATIENCE:g} s. Try again."
            )
        if isinstance(error, apsw.ConstraintError):
            if "retired" in str(error):
                return Unavailable(f"{self._path}: {error}")
            return Corrupt(f"{self._path} refused a write ({error}). Run `earmark verify`.")
        self.broken = True
        if isinstance(error, apsw.NotADBError | apsw.CorruptError):
            return Corrupt(
                f"{self._path} is damaged, or is not an Earmark ledger ({error}). It was left as "
                "it is. Check the path, or restore a backup."
            )
        return Unavailable(
            f"{self._path} cannot be used ({error}). Check its permissions and the free space."
        )
