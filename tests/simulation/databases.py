"""A fresh ledger for each history, and the auditor's own way into it."""

import os
import shutil
import tempfile
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path

import apsw
from support import postgres

import earmark
from simulation.seeding import seeded

_MADE_WITH_ROWS = ["earmark"]


class SQLiteReader:
    def __init__(self, path):
        self.connection = apsw.Connection(path)

    def read(self, selects, last, values):
        run = self.connection.execute
        with self.connection:
            return [*(run(select).fetchall() for select in selects), run(last, values).fetchall()]

    def execute(self, statement):
        self.connection.execute(statement)


class PostgresReader:
    def __init__(self, connection):
        self.connection = connection

    def read(self, selects, last, values):
        cursor = self.connection.execute("; ".join([*selects, last.replace("?", "%s")]), values)
        results = [cursor.fetchall()]
        while cursor.nextset():
            results.append(cursor.fetchall())
        return results

    def execute(self, statement):
        self.connection.execute(statement)


@contextmanager
def sqlite():
    """Copies of one empty ledger. They are kept in memory if possible, as no power is cut here."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else None) as at:
        empty = Path(at, "empty.db")
        with seeded(0):
            earmark.connect(empty).close()
        yield partial(_copy, empty)


@contextmanager
def _copy(ledger, empty=False):
    with tempfile.TemporaryDirectory(dir=ledger.parent) as folder:
        path = os.path.join(folder, "empty.db") if empty else shutil.copy(ledger, folder)
        reader = SQLiteReader(path)
        with closing(reader.connection):
            yield path, reader


@contextmanager
def postgresql(server):
    """One ledger that is emptied before each use, since making its tables takes as long as a history."""
    import psycopg

    with (
        psycopg.connect(server, autocommit=True, cursor_factory=psycopg.ClientCursor) as reading,
        postgres.schema(server) as url,
    ):
        with seeded(0):
            earmark.connect(url).close()
        _look_at(url, reading)
        listed = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
        tables = [name for (name,) in reading.execute(listed) if name not in _MADE_WITH_ROWS]
        # One statement removes every row, so no foreign key is broken on the way.
        removals = ", ".join(f"no_{name} AS (DELETE FROM {name})" for name in tables)
        off, on = (
            "".join(f"ALTER TABLE {name} {how} TRIGGER USER; " for name in tables)
            for how in ("DISABLE", "ENABLE")
        )
        yield partial(_schema, server, reading, url, f"{off} WITH {removals} SELECT 1; {on}")


@contextmanager
def _schema(server, reading, used_url, emptying, empty=False):
    with postgres.schema(server) if empty else nullcontext(used_url) as url:
        _look_at(url, reading)
        if not empty:
            reading.execute(emptying)
        yield url, PostgresReader(reading)


def _look_at(url, reading):
    reading.execute(f"SET search_path = {url.rpartition('=')[2]}")
