"""From format 1: choosing when, keeping every row, and what comes before and after."""

import asyncio
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from compatibility.stored import restore
from support import postgres
from support.programs import ROOT
from support.spending import figures, refused
from support.sql import sql

import earmark
from earmark.store.schema import newest_format

KEPT = {
    "earmark": "id",
    "journal": "chain, seq, at, actor, kind, subject, facts, hash",
    "operations": "id, state, idempotency_key, held, committed, deadline, claim, args_digest",
    "quotes": "id, digest, args, expires_at",
    "approvals": "id, state, votes",
    "requests": "identity, quote_ids",
    "jobs": "id, state, attempts, saved, lease, due_at",
    "events": "id, variant, digest, outcome",
}


@pytest.fixture(autouse=True)
def format_1(backend, database):
    restore(1, backend, database)


def kept(database):
    return {table: set(sql(database, f"SELECT {KEPT[table]} FROM {table}")) for table in KEPT}


def format_of(database):
    return sql(database, "SELECT format FROM earmark")[0][0]


def command(*words, **variables):
    run = [sys.executable, "-m", "earmark.cli", *words]
    return subprocess.run(run, env=os.environ | variables, capture_output=True, text=True)


def test_a_kill_leaves_format_1_and_the_next_try_keeps_every_row(database):
    before = kept(database)
    dies_before_the_commit = f"""
import os, earmark
from earmark.store import schema
upgrade = schema.upgrade
schema.upgrade = lambda *given: (upgrade(*given), os.kill(os.getpid(), {signal.SIGKILL:d}))
earmark.connect({database!r})
"""
    killed = subprocess.run([sys.executable, "-c", dies_before_the_commit])
    assert (killed.returncode, format_of(database)) == (-signal.SIGKILL, 1)
    with pytest.raises(Exception, match=r"no such|does not exist"):
        sql(database, "SELECT journal.format FROM journal")
    earmark.connect(database).close()
    assert (format_of(database), kept(database)) == (newest_format(), before)


def test_a_connection_can_be_told_not_to_migrate(database, monkeypatch):
    async def connect_async():
        await earmark.connect_async(database, migrate=False)

    with refused("invalid_input", "has format 1.*earmark migrate"):
        earmark.connect(database, migrate=False)
    with refused("invalid_input", "has format 1"):
        asyncio.run(connect_async())
    for off, words in (("0", "has format 1"), (" False ", "has format 1"), ("never", "0 or 1")):
        monkeypatch.setenv("EARMARK_MIGRATE", off)
        with refused("invalid_input", words):
            earmark.connect(database)
    assert format_of(database) == 1
    earmark.connect(database, migrate=True).close()
    with earmark.connect(database, migrate=False) as ledger:
        assert ledger.budget("task").path == "task"


@pytest.mark.backends("sqlite")
def test_no_ledger_is_created_without_leave_to_migrate(tmp_path, postgres_server):
    with postgres.schema(postgres_server) as url:
        for place in (url, tmp_path / "new.db"):
            with refused("invalid_input", "holds no ledger"):
                earmark.connect(place, migrate=False)
        assert sql(url, "SELECT current_schema()") == [(None,)]
    assert not (tmp_path / "new.db").exists()


@pytest.mark.backends("sqlite")
def test_the_manuals_steps_for_sqlite(database, tmp_path):
    steps = re.search("```bash\n(.*?)```", (ROOT / "docs/upgrading.md").read_text("utf-8"), re.S)[1]
    assert "has format 1" in command("budgets", "--db", database, EARMARK_MIGRATE="0").stderr
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"PATH": path, "EARMARK_DB": database, "EARMARK_MIGRATE": "0"}
    subprocess.run(["bash", "-ec", steps], cwd=tmp_path, env=variables, check=True)
    backup = str(tmp_path / "before-upgrade.db")
    assert (format_of(backup), format_of(database)) == (1, newest_format())
    assert kept(backup) == kept(database)


@pytest.mark.backends("sqlite")
def test_format_1s_entries_can_be_copied_to_postgresql(database, postgres_server):
    with postgres.schema(postgres_server) as url:
        assert "has format 1" in command("copy", url, "--db", database, EARMARK_MIGRATE="0").stderr
        copied = command("copy", url, "--db", database)
        assert copied.returncode == 0, copied.stderr
        with earmark.connect(url) as ledger:
            assert (figures(ledger)[0], ledger.verify().problems) == (98, ())
