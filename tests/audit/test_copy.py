"""Moving from SQLite to PostgreSQL. At no moment may both ledgers spend."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Event

import pytest
from support import postgres
from support.paying import paying
from support.shop import Shop, request
from support.spending import figures, refused, reserved
from support.sql import sql

import earmark

pytestmark = pytest.mark.backends("sqlite")

# The real command, in a process that dies just before or just after one of its steps.
DYING = """
import os, sys
from earmark.cli import main
from earmark.store import transfer
when, step, *arguments = sys.argv[1:]
real = getattr(transfer, step)
def dying(*values):
    if when == "after":
        real(*values)
    os._exit(9)
setattr(transfer, step, dying)
main(arguments)
"""


@pytest.fixture
def target(postgres_server):
    with postgres.schema(postgres_server) as url:
        yield url


@pytest.fixture
def pay(receiver):
    action = paying(receiver)

    def pay(ledger, order, amount):
        with ledger.acting_as("alice").task("task"):
            return action(order, amount)

    return pay


def spends(url, pay, order):
    with suppress(earmark.EarmarkError), earmark.connect(url) as ledger:
        return bool(pay(ledger, order, 1))
    return False


def contents(url, tables):
    return {t: sorted(sql(url, f"SELECT {tables[t]} FROM {t}"), key=repr) for t in tables}


def test_everything_moves_and_the_work_goes_on(
    ledger, alice, database, target, cli, pay, receiver, clock
):
    receipt = pay(ledger, "é\\'\n", 10)
    ledger.credit(ledger.operations()[0].id, "1 SYN", key="back")
    receiver.lose_reply()
    with refused("outcome_unknown") as unknown:
        pay(ledger, "lost", 20)
    reserved(alice, "held", "5 SYN")
    ledger.set_workflow("w", actor="alice", budget="task", sources=["s"])
    ledger.set_schedule("nightly", cron="0 1 * * *", workflow="w")
    ledger.create_token("alice")
    job_id = ledger.deliver("s", earmark.Event(id="E", workflow="w"), position=7).job_id
    head = ledger.verify().head
    # A migration may leave a table's columns in another order in each database.
    columns = """SELECT t.name, group_concat('"' || c.name || '"') FROM sqlite_schema t,
        pragma_table_info(t.name) c WHERE t.type = 'table' AND t.name <> 'earmark' GROUP BY 1"""
    tables = dict(sql(database, columns))

    assert cli("copy", target).lines[0].startswith("Copied and verified 3 operations and ")

    assert contents(target, tables) == contents(database, tables)
    with earmark.connect(target, clock=clock) as moved:
        assert moved.verify(head=head).head == head
        assert pay(moved, "é\\'\n", 10) == receipt
        moved.reconcile(unknown.value.operation.id, receiver)
        moved.acting_as("alice").dispatch("held", receiver)
        assert moved.claim_job(job_id).outcome == "claimed"
        assert figures(moved) == (0, 34, 0, 66)
        assert cli("copy", target).lines[0].endswith("Nothing was changed.")
        assert moved.verify().problems == ()
    assert receiver.calls == 3


def test_the_original_never_spends_again(ledger, alice, database, target, cli, pay, receiver):
    reserved(alice, "held", "5 SYN")

    assert cli("copy", target).code == 0

    moved = f"is retired: it moved to postgresql://.*{target.partition('schema=')[2]}. Connect"
    with refused("unavailable", moved):
        pay(ledger, "new", 1)
    with refused("unavailable", moved):
        alice.dispatch("held", receiver)
    with refused("invalid_input", moved) as caught:
        earmark.connect(database)
    assert str(caught.value).count("retired") == 1
    again = cli("copy", f"{target}_again")
    assert (again.code, "is retired" in again.err) == (2, True)
    assert receiver.calls == 0


def test_every_effect_of_a_busy_original_is_in_the_copy(ledger, alice, target, cli, pay, receiver):
    ledger.set_budget("task", limits="100000 SYN")
    started = Event()

    def work():
        for order in range(5000):
            pay(ledger, str(order), 1)
            started.set()

    with ThreadPoolExecutor() as threads:
        working = threads.submit(work)
        assert started.wait(60)
        assert cli("copy", target).code == 0

    assert working.exception().code == "unavailable"
    with earmark.connect(target) as moved:
        held, committed, _, _ = figures(moved)
    assert held + committed == receiver.effects
    assert held <= 1


@pytest.mark.parametrize(
    ("when", "step", "original_spends"),
    [("after", "_claim", True), ("before", "_retire", True), ("after", "_retire", False)],
)
def test_a_killed_copy_is_run_again(
    ledger, alice, database, target, cli, pay, when, step, original_spends
):
    pay(ledger, "first", 10)

    died = subprocess.run([sys.executable, "-c", DYING, when, step, "copy", target], check=False)

    assert died.returncode == 9
    with refused("invalid_input", "unfinished copy"):
        earmark.connect(target)
    assert spends(database, pay, "meanwhile") == original_spends
    assert cli("copy", target).code == 0
    assert (spends(database, pay, "old"), spends(target, pay, "new")) == (False, True)
    with earmark.connect(target) as moved:
        assert figures(moved)[1] == 11 + original_spends
        assert moved.verify().problems == ()


def test_a_ledger_that_does_not_verify_stays_where_it_is(ledger, alice, database, target, cli, pay):
    pay(ledger, "first", 10)
    sql(database, "UPDATE counters SET committed = 0")

    ran = cli("copy", target)

    assert (ran.code, "The counter of task has 0 SYN committed" in ran.err) == (1, True)
    assert (spends(database, pay, "old"), spends(target, pay, "new")) == (True, False)


def test_only_an_empty_postgresql_is_filled(alice, database, target, cli, pay):
    with earmark.connect(target) as other:
        other.set_budget("theirs", limits="1 USD")
        before = other.verify()

        for words, cause in [
            ([target], "already holds a ledger"),
            (["new.db"], "earmark backup"),
            ([target, "--db", target], "copies a SQLite ledger"),
        ]:
            ran = cli("copy", *words)
            assert (ran.code, cause in ran.err) == (2, True), ran.err

        assert other.verify() == before
    assert spends(database, pay, "old")


def test_a_backup_cannot_become_a_second_copy_in_the_same_place(ledger, alice, target, cli, pay):
    assert cli("backup", "backup.db").code == 0
    pay(ledger, "first", 10)
    subprocess.run([sys.executable, "-c", DYING, "after", "_retire", "copy", target], check=False)

    assert cli("copy", target, "--db", "backup.db").code == 2

    assert cli("copy", target).code == 0
    with earmark.connect(target) as moved:
        assert figures(moved)[1] == 10


def test_rules_grants_and_rejections_hold_in_the_copy(ledger, target, cli, receiver, clock):
    shop = Shop(receiver)
    ledger.set_budget("acme", spenders="agent", approvers="dana")
    ledger.set_rule("acme", "cap", limit="150 USD/30 days", per="customer")
    ledger.set_rule("acme", "lead", limit="50 USD", per="order", ask=True)
    with ledger.acting_as("agent").task("acme"):
        ledger.reject(request(shop.refund, "A", 120).quote.id)
        ledger.acting_as("dana").grant("acme", "200 USD", expires_in=3600)
        shop.refund("B", 80)
    rules, [grant] = ledger.rules("acme"), ledger.grants("acme")
    assert cli("copy", target).code == 0
    with earmark.connect(target, clock=clock) as moved, moved.acting_as("agent").task("acme"):
        assert (moved.rules("acme"), moved.grants("acme")) == (rules, [grant])
        request(shop.refund, "A", 10, line=2)
        shop.refund("C", 70)
        with refused("over_budget"):
            shop.refund("D", 1)
        assert str(moved.grants("acme")[0].left) == "50 USD"
        assert moved.verify().ok
    assert shop.paid == [("B", 80), ("C", 70)]
