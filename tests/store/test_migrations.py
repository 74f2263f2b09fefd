"""The migration runner, given one more step than the product has, on a ledger with work in it."""

import multiprocessing
import os
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import pytest
from support.spending import figures, refused, reserved, spent
from support.sql import sql

import earmark
from earmark.store import schema
from earmark.store.driver import Collision, Mode
from earmark.store.postgres import Postgres, PostgresConnection
from earmark.store.sqlite import SQLiteConnection

FORK = multiprocessing.get_context("fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")

NOW = schema.newest_format()
STEP = """
CREATE TABLE notes (operation_id TEXT NOT NULL, amount INTEGER NOT NULL) STRICT;
INSERT INTO notes SELECT id, amount FROM operations;
ALTER TABLE operations ADD COLUMN noted INTEGER NOT NULL DEFAULT 0;
UPDATE operations SET noted = noted + 1;
CREATE INDEX notes_by_operation ON notes (operation_id);
"""
OWN_STEP = "INSERT INTO notes VALUES ('{}', 0);"


@pytest.fixture
def steps(tmp_path, monkeypatch, database, receiver, clock):
    """The folder of a later release's migrations. The ledger was made before it."""
    with earmark.connect(database, clock=clock) as ledger:
        ledger.set_budget("task", limits=["100 SYN"], spenders=["alice"])
        spent(ledger.acting_as("alice"), receiver, "one", "30 SYN")
        reserved(ledger.acting_as("alice"), "two", "20 SYN")
    folder = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    (folder / f"{NOW + 1:04}_notes.sql").write_text(STEP)
    for dialect in ("sqlite", "postgres"):
        (folder / f"{NOW + 1:04}_notes.{dialect}.sql").write_text(OWN_STEP.format(dialect))
    monkeypatch.setattr(schema, "MIGRATIONS", folder)
    return folder


@pytest.fixture
def check_migrated_once(database, backend, clock, receiver):
    def check():
        with earmark.connect(database, clock=clock) as ledger:
            assert sql(database, "SELECT format FROM earmark") == [(NOW + 1,)]
            notes = {"one": 30_000_000, "two": 20_000_000, backend: 0}
            assert sorted(sql(database, "SELECT * FROM notes")) == sorted(notes.items())
            assert sql(database, "SELECT noted FROM operations") == [(1,), (1,)]
            assert ledger.acting_as("alice").dispatch("two", receiver).state == "succeeded"
            assert (figures(ledger), receiver.calls) == ((0, 50, 0, 50), 2)
            assert ledger.verify().problems == ()

    return check


def check_untouched(database):
    assert sql(database, "SELECT format FROM earmark") == [(NOW,)]
    for query in ("SELECT * FROM notes", "SELECT noted FROM operations"):
        with pytest.raises(Exception, match=r"no such|does not exist"):
            sql(database, query)


@contextmanager
def opening(database, before=None, after=None, method="script"):
    """A process that opens the ledger, and does something around each call of one method."""

    def watch(real):
        def watched(*arguments):
            if before:
                before(*arguments)
            answer = real(*arguments)
            if after:
                after(*arguments)
            return answer

        return watched

    def run():
        for kind in (SQLiteConnection, PostgresConnection):
            setattr(kind, method, watch(getattr(kind, method)))
        earmark.connect(database).close()

    process = FORK.Process(target=run)
    process.start()
    try:
        yield process
        process.join(120)
    finally:
        process.kill()


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_second_step_keeps_the_ledger_and_its_work(steps, database, check_migrated_once):
    identity = sql(database, "SELECT id FROM earmark")
    earmark.connect(database).close()
    check_migrated_once()
    assert sql(database, "SELECT id FROM earmark") == identity


def test_the_earlier_release_refuses_a_migrated_ledger(steps, database, monkeypatch):
    earmark.connect(database).close()
    monkeypatch.undo()
    with refused("invalid_input", f"format {NOW + 1}.*Upgrade"):
        earmark.connect(database)


@pytest.mark.parametrize("moment", ["between two files", "before the commit"])
def test_a_kill_in_the_middle_leaves_the_old_format(steps, database, check_migrated_once, moment):
    def write_and_die(connection, statements):
        die(connection.exchange(statements))

    plan = {"after": die} if "files" in moment else {"before": write_and_die, "method": "commit"}
    with opening(database, **plan) as process:
        pass
    assert process.exitcode == -signal.SIGKILL
    check_untouched(database)
    check_migrated_once()


def test_a_kill_during_the_first_step_leaves_a_place_that_opens(database):
    with opening(database, after=die) as process:
        pass
    assert process.exitcode == -signal.SIGKILL
    with earmark.connect(database) as ledger:
        assert ledger.set_budget("task").path == "task"


def test_a_step_in_python_follows_all_the_sql_of_its_format(steps, database):
    fill = "def fill(connection): connection.exchange([('UPDATE notes SET amount = ?', (7,))])"
    (steps / f"{NOW + 1:04}_a_fill.py").write_text(fill)
    earmark.connect(database).close()
    assert sql(database, "SELECT amount FROM notes") == [(7,)] * 3


@pytest.mark.backends("postgres")
def test_a_step_may_take_longer_than_a_command(steps, database, check_migrated_once):
    (steps / f"{NOW + 1:04}_slow.py").write_text("""
from unittest.mock import patch

def fill(connection):
    with patch("earmark.store.postgres._SILENCE", 0.01):
        connection.exchange([("SELECT 1 FROM pg_sleep(0.1)", ())])
""")
    check_migrated_once()


@contextmanager
def reading(database):
    """A transaction that has read the table which a migration locks last."""
    driver = Postgres(database)
    with closing(driver.connect()) as connection:
        connection.begin(Mode.READ, reads=[(f"SELECT 1 FROM {driver.tables(connection)[-1]}", ())])
        yield connection


@pytest.mark.backends("postgres")
def test_a_long_reader_stops_a_migration_and_nothing_changes(steps, database):
    with reading(database), pytest.MonkeyPatch.context() as patch:
        patch.setattr("earmark.store.postgres.PATIENCE", 0.5)
        with refused("unavailable", "could not be migrated.*a dump or an export"):
            earmark.connect(database)
    check_untouched(database)


@pytest.mark.backends("postgres")
def test_a_migration_outlasts_a_deadlock_with_a_reader(steps, database, check_migrated_once):
    locked = "SELECT 1 FROM pg_locks WHERE relation = 'approvals'::regclass"
    with ThreadPoolExecutor() as threads:
        with reading(database) as reader:
            migrating = threads.submit(check_migrated_once)
            while not (sql(database, locked) or migrating.done()):
                time.sleep(0.01)
            # The migration has waited longer, so it is nearly always the one that is stopped.
            with suppress(Collision):
                reader.exchange([("SELECT 1 FROM approvals", ())])
        migrating.result()


def test_a_step_that_fails_leaves_the_old_format(steps, database):
    (steps / f"{NOW + 2:04}_bad.sql").write_text("UPDATE budgets SET quorum = 0;")
    with refused("corrupt"):
        earmark.connect(database)
    check_untouched(database)


def test_two_processes_that_both_saw_the_old_format_migrate_once(
    steps, database, check_migrated_once
):
    both = FORK.Barrier(2)

    def meet(connection, mode, locks=()):
        if locks:
            both.wait(60)

    with (
        opening(database, meet, method="begin") as one,
        opening(database, meet, method="begin") as other,
    ):
        pass
    assert (one.exitcode, other.exitcode) == (0, 0)
    check_migrated_once()
