import os
import re
import secrets
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg
import pytest
from support import postgres
from support.cli import in_process
from support.paying import paying
from support.programs import ROOT
from support.spending import figures, refused
from support.sql import sql

import earmark

on_sqlite = pytest.mark.backends("sqlite")


def pay_in(ledger, pay, order, amount):
    with ledger.acting_as("alice").task("task"):
        return pay(order, amount)


@on_sqlite
def test_a_backup_of_a_busy_ledger_is_one_moment_of_it(ledger, alice, receiver, cli):
    ledger.set_budget("task", limits="100000 SYN")
    pay, stop, paid = paying(receiver), threading.Event(), threading.Semaphore(0)

    def work():
        for order in range(2000):
            if not stop.is_set():
                pay_in(ledger, pay, str(order), 1)
                paid.release()

    with ThreadPoolExecutor() as threads:
        working = threads.submit(work)
        try:
            for number in range(3):
                assert paid.acquire(timeout=60)
                assert cli("backup", f"{number}.db").code == 0
        finally:
            stop.set()
    working.result()

    for number in range(3):
        with earmark.connect(f"{number}.db") as restored:
            found = restored.verify()
        assert found.problems == ()
        assert found.operations > number
        assert ledger.verify(head=found.head)


@on_sqlite
def test_a_restored_ledger_sends_the_same_key_again(ledger, alice, receiver, cli, clock):
    pay = paying(receiver)
    receiver.lose_reply()
    with refused("outcome_unknown") as caught:
        pay_in(ledger, pay, "before", 10)
    assert cli("backup", "backup.db").code == 0
    receipt = pay_in(ledger, pay, "after", 20)
    head = ledger.verify().head

    with earmark.connect("backup.db", clock=clock) as restored:
        assert "has lost entries" in restored.verify(head=head).problems[0]
        restored.freeze("task", reason="restored")
        with refused("denied"):
            pay_in(restored, pay, "after", 20)
        restored.reconcile(caught.value.operation.id, pay)
        assert figures(restored) == (0, 10, 0, 90)
        restored.unfreeze("task")

        assert pay_in(restored, pay, "after", 20) == receipt
        assert figures(restored) == (0, 30, 0, 70)
    assert (receiver.calls, receiver.effects) == (3, 2)


@on_sqlite
@pytest.mark.parametrize(("key", "effects"), [("{order}", 1), (None, 2)])
def test_only_a_key_saves_a_forgotten_event_from_paying_again(
    ledger, alice, receiver, cli, key, effects
):
    ledger.set_workflow("w", actor="alice", budget="task", sources=["s"])
    pay = paying(receiver, key=key)

    @earmark.handler("w")
    def handle(job):
        pay(job.event.id, 1)

    assert cli("backup", "backup.db").code == 0
    with earmark.connect("backup.db") as restored:
        for one in (ledger, restored):
            one.deliver("s", earmark.Event(id="E", workflow="w"))
            earmark.Worker(one, [handle, pay]).drain()

    assert (receiver.calls, receiver.effects) == (2, effects)


@on_sqlite
def test_a_backup_replaces_nothing_and_is_as_private_as_its_ledger(alice, cli, database, tmp_path):
    os.chmod(database, 0o600)
    (tmp_path / "stale.db-wal").touch()

    for name in (database, "stale.db", "absent/new.db"):
        assert cli("backup", name).code == 2
    assert cli("backup", "new.db", "--db", "mistyped.db").code == 1
    assert cli("backup", "new.db").code == 0

    assert (tmp_path / "new.db").stat().st_mode & 0o777 == 0o600
    assert {f.name for f in tmp_path.iterdir() if not f.name.startswith("earmark.db")} == {
        "stale.db-wal",
        "new.db",
    }


@contextmanager
def empty_database(server):
    name = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server)._replace(path=f"/{name}").geturl()
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def test_the_manuals_pg_dump_restores(postgres_server, receiver):
    manual = (ROOT / "docs" / "audit.md").read_text(encoding="utf-8")
    [script] = re.findall(r"```bash\n(pg_dump .*?)```", manual, re.S)
    pay = paying(receiver)
    with empty_database(postgres_server) as live, empty_database(postgres_server) as spare:
        with earmark.connect(live) as ledger:
            ledger.set_budget("task", limits="100 SYN", spenders="alice")
            first, head = pay_in(ledger, pay, "before", 10), ledger.verify().head
            path = f"{postgres.binaries()}{os.pathsep}{os.environ['PATH']}"
            environment = os.environ | {"PATH": path, "LIVE": live, "EMPTY": spare}
            subprocess.run(["bash", "-euc", script], env=environment, check=True)
            second = pay_in(ledger, pay, "after", 20)
        advice = in_process("backup", "new.db", "--db", live).err
        assert script.splitlines()[0].removesuffix('"$LIVE"') in advice

        with earmark.connect(spare) as restored:
            assert restored.verify(head=head).problems == ()
            assert pay_in(restored, pay, "before", 10) == first
            assert pay_in(restored, pay, "after", 20) == second
        assert (receiver.calls, receiver.effects) == (3, 2)
        with pytest.raises(psycopg.Error, match="append-only"):
            sql(spare, "DELETE FROM journal")
