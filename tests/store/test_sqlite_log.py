"""SQLite's log stays short when its own checkpoints never finish, as among busy processes."""

import os
from contextlib import closing

import pytest

import earmark
from earmark.store import sqlite
from earmark.store.driver import Mode

MB = 2**20


@pytest.fixture
def driver(tmp_path):
    return sqlite.SQLite(str(tmp_path / "log.db"))


@pytest.fixture
def writer(driver):
    with closing(driver.connect()) as connection:
        driver.prepare(connection)
        connection.script("PRAGMA wal_autocheckpoint = 0; CREATE TABLE filler (bytes)")
        yield connection


def write_a_megabyte(writer):
    """Returns the size of the log afterwards."""
    writer.begin(Mode.WRITE)
    writer.commit([("INSERT INTO filler VALUES (zeroblob(?))", (MB,))])
    return os.path.getsize(writer.db.filename_wal)


def count(connection):
    return connection.exchange([("SELECT count(*) FROM filler", ())])[0][0]


def test_the_log_starts_again_though_another_writer_gets_in_after_each_checkpoint(
    driver, writer, monkeypatch
):
    exchange, got_in = writer.exchange, []

    def overtaken(statements):
        if "PASSIVE" not in statements[0][0]:
            return exchange(statements)
        other.script("BEGIN IMMEDIATE; INSERT INTO filler VALUES (0)")
        rows = exchange(statements)
        other.commit()
        got_in.append(True)
        return rows

    with closing(driver.connect()) as other:
        other.script("PRAGMA wal_autocheckpoint = 0")
        monkeypatch.setattr(writer, "exchange", overtaken)
        sizes = [write_a_megabyte(writer) for _ in range(40)]
        # It is caught up once past 12 MB, which one write may overshoot.
        assert 12 * MB < max(sizes) < 14 * MB
        assert count(other) == 40 + len(got_in)


def test_a_writer_does_not_wait_for_a_long_reader(driver, writer, monkeypatch):
    waits = []
    with closing(driver.connect()) as reader:
        write_a_megabyte(writer)
        reader.begin(Mode.READ)
        assert count(reader) == 1
        monkeypatch.setattr(sqlite._Wait, "__call__", lambda _, tries: waits.append(tries))
        sizes = [write_a_megabyte(writer) for _ in range(20)]
        assert (count(reader), waits) == (1, [])
        assert sizes[-1] > 20 * MB
        reader.rollback()
        assert write_a_megabyte(writer) <= 6 * MB
        assert count(reader) == 22


def test_a_write_on_a_closed_connection_is_unavailable(writer):
    writer.close()
    with pytest.raises(earmark.Unavailable):
        writer.begin(Mode.WRITE)
