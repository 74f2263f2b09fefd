import multiprocessing
import os
import secrets
import threading
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from support.spending import approved, figures, refused, reserved
from support.sql import sql

import earmark

FORK = multiprocessing.get_context("fork")


def together(count, work):
    """Run work(number, barrier) in that many forked processes, and collect the answers."""
    barrier, answers = FORK.Barrier(count), FORK.Queue()

    def run(number):
        try:
            answers.put(work(number, barrier))
        except Exception as error:
            answers.put(repr(error))

    processes = [FORK.Process(target=run, args=(number,)) for number in range(count)]
    for process in processes:
        process.start()
    collected = [answers.get(timeout=120) for _ in processes]
    for process in processes:
        process.join()
    return collected


pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")


def test_eight_processes_open_a_new_database_at_once(database):
    def open_it(number, barrier):
        barrier.wait(60)
        with earmark.connect(database) as ledger:
            return ledger.set_budget(f"b{number}").path

    assert sorted(together(8, open_it)) == [f"b{number}" for number in range(8)]
    assert sql(database, "SELECT count(*) FROM earmark") == [(1,)]


def test_forked_processes_race_for_one_hold(ledger):
    rounds = range(15)
    alice = ledger.acting_as("alice")
    for n in rounds:
        ledger.set_budget(f"b{n}", limits=["100 SYN"], spenders=["alice"])

    def ask(number, barrier):
        answers = []
        for n in rounds:
            quote, approval = approved(alice, "60 SYN", f"b{n}")
            barrier.wait(60)
            try:
                answers.append(alice.reserve(f"{n}-{number}", quote.id, approval.id).state)
            except earmark.EarmarkError as refusal:
                answers.append(refusal.code)
        return answers

    for n, answers in enumerate(zip(*together(2, ask), strict=True)):
        assert sorted(answers) == ["over_budget", "reserved"]
        assert figures(ledger, f"b{n}") == (60, 0, 0, 40)


@pytest.mark.backends("sqlite")
def test_a_fork_inside_a_transaction_says_why_it_cannot_go_on(ledger):
    with ledger._session.backend.snapshot():
        [answer] = together(1, lambda *_: ledger.budgets())
    assert "forked in the middle of a transaction" in answer
    assert ledger.budgets() == []


def test_threads_share_one_ledger(ledger):
    ledger.set_budget("task", limits=["100 SYN"], spenders=["alice"])
    alice, answers = ledger.acting_as("alice"), []

    def ask(number):
        for n in range(10):
            try:
                answers.append(reserved(alice, f"{number}-{n}", "1 SYN").state)
            except earmark.EarmarkError as refusal:
                answers.append(refusal.code)

    threads = [threading.Thread(target=ask, args=(number,)) for number in range(16)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (answers.count("reserved"), answers.count("over_budget")) == (100, 60)


def test_a_newer_format_is_refused_and_left_alone(database, backend):
    earmark.connect(database).close()
    sql(database, "UPDATE earmark SET format = 999")
    before = backend == "sqlite" and Path(database).read_bytes()
    with refused("invalid_input", "format 999.*Upgrade"):
        earmark.connect(database)
    assert sql(database, "SELECT format FROM earmark") == [(999,)]
    assert before == (backend == "sqlite" and Path(database).read_bytes())


@pytest.mark.parametrize("content", [b"\n", b"notes\n", b"x" * 9000, None])
def test_a_file_that_is_not_a_ledger_is_left_alone(tmp_path, content):
    path = tmp_path / "mine"
    if content is None:
        sql(str(path), "CREATE TABLE customers (name)")
    else:
        path.write_bytes(content)
    before = path.read_bytes()
    with pytest.raises(earmark.EarmarkError, match="not an Earmark ledger"):
        earmark.connect(path)
    assert (path.read_bytes(), os.listdir(tmp_path)) == (before, ["mine"])


@pytest.mark.backends("postgres")
def test_postgres_keeps_to_a_schema_of_its_own(database):
    schema = database.rpartition("=")[2]
    sql(database, f"CREATE SCHEMA {schema}; CREATE TABLE {schema}.budgets (mine int)")
    with refused("invalid_input", "not an Earmark ledger"):
        earmark.connect(database)
    sql(database, "DROP TABLE budgets")
    earmark.connect(database).close()
    found = sql(database, "SELECT schemaname FROM pg_tables WHERE tablename = 'quotes'")
    assert (schema,) in found and ("public",) not in found


@pytest.mark.parametrize(
    "url",
    [
        ":memory:",
        "",
        "mysql://u:hunter2@db/x",
        "postgres:/x",
        "localhost:5432/x",
        "no/such/folder.db",
        "u:hunter2@db/x",
        "postgresql://u:hunter2@[/x",
    ],
)
def test_a_wrong_address_makes_no_ledger_and_shows_no_password(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with refused("invalid_input") as caught:
        earmark.connect(url)
    assert "hunter2" not in str(caught.value)
    assert os.listdir() == []


@pytest.fixture
def latin_1(postgres_server):
    name = f"test_{secrets.token_hex(6)}"
    sql(postgres_server, f"CREATE DATABASE {name} ENCODING LATIN1 LOCALE 'C' TEMPLATE template0")
    yield urlsplit(postgres_server)._replace(path=f"/{name}").geturl()
    sql(postgres_server, f"DROP DATABASE {name} WITH (FORCE)")


def test_a_database_that_is_not_utf8_is_named_and_still_records_outcomes(latin_1, caplog):
    ran, result = [], {"日本": "é 😀 \\u65e5"}

    @earmark.action(cost="10 USD", key="{order}")
    def pay(order):
        ran.append(order)
        return result

    with earmark.connect(latin_1) as ledger:
        assert "is not a UTF-8 database" in caplog.text
        ledger.set_budget("task", limits="100 USD", spenders="alice")
        with (alice := ledger.acting_as("alice")).task("task"):
            assert [pay("café"), pay("café")] == [result, result]
            with refused("invalid_input", "encoding lacks.*UTF8"):
                pay("日本")
        reserved(alice, "declined", "20 USD")
        declining = SimpleNamespace(apply=lambda call: earmark.NoEffect("日本"))
        assert alice.dispatch("declined", declining).state == "released"
        assert ledger.operation("declined").reason == r"\u65e5\u672c"
        assert (ran, figures(ledger)) == (["café"], (0, 10, 20, 90))
        assert ledger.verify().problems == ()
