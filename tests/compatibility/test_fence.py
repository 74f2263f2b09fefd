"""Release 1's own code, connected since before the migration, moves no money and sends nothing."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.spending import figures, refused
from support.sql import sql

import earmark
from earmark.ledger.session import complete
from earmark.spending import calls, settlement
from earmark.store import schema

FENCED = "format 1 is retired.*Upgrade Earmark and restart"
SET_UP = """
from datetime import UTC, datetime
from earmark.ledger.session import complete
from earmark.spending import calls, due, operations, settlement
from earmark.testing import ManualClock, SimulatedReceiver
from support.spending import approved, reserved, spent

clock = ManualClock(datetime(2026, 3, 2, 12, tzinfo=UTC))
ledger = opened.enter_context(earmark.connect(database, clock=clock))
ledger.set_budget("task", limits=["1000 USD"], spenders=["alice"])
alice, receiver, ran = ledger.acting_as("alice"), SimulatedReceiver(receiver_file), []

@earmark.action(cost="1 USD", key="{order}")
def pay(order):
    ran.append(order)

def call(order):
    with alice.task("task"):
        pay(order)

def run(command, *arguments):
    return complete(alice._session.run(command, *arguments))
"""
WORK = """
spent(alice, receiver, "paid", "2 USD")
receiver.lose_reply()
spent(alice, receiver, "lost", "4 USD")
reserved(alice, "held", "8 USD")
reserved(alice, "claimed", "16 USD")
quote, approval = approved(alice, "32 USD")
claim = lambda: run(operations.claim_dispatch, "claimed", "t" * 16).call
begin = lambda: run(calls.begin_call, "task", "pay", {}, "64 USD", "u" * 16).call
# Before the migration, each can be asked for again.
assert claim() and claim() and begin()
begun = begin().operation_id
clock.advance(6)
"""
WRITES = [
    "call('A-1')",
    "claim()",
    "begin()",
    "alice.reserve('new', quote.id, approval.id)",
    "alice.dispatch('held', receiver)",
    "alice.cancel('held')",
    "run(settlement.settle, 'claimed', 't' * 16, earmark.Applied())",
    "run(settlement.end_call, 'task', begun, 'u' * 16, earmark.NoEffect('declined'))",
    "ledger.resolve('lost', earmark.NoEffect('not on the statement'))",
    "ledger.reconcile('lost', receiver)",
    "run(due.take_lookups, 'buy')",
    "ledger.credit('paid', '1 USD', key='back')",
    "ledger.set_budget('task', limits=['5000 USD/day'])",
    "clock.advance(86400); run(due.release_expired)",
]


@pytest.fixture
def old(database, released, tmp_path):
    released(SET_UP, database=database, receiver_file=str(tmp_path / "receiver.db"))
    return released


def test_every_write_fails_and_says_what_to_do(old, database, clock, receiver):
    old(WORK)
    with earmark.connect(database, clock=clock) as ledger:
        tables = "journal", "operations", "counters"
        before = [sql(database, f"SELECT * FROM {table} ORDER BY 1, 2") for table in tables]
        for write in WRITES:
            with refused("unavailable", FENCED):
                old(f"{write}; None")
        assert [sql(database, f"SELECT * FROM {t} ORDER BY 1, 2") for t in tables] == before
        assert (old("ran"), receiver.calls) == ([], 2)
        assert figures(ledger)[:2] == (4 + 8 + 16 + 64, 2)
        assert ledger.verify().problems == ()
        ledger.set_budget("task", limits=["1000 USD/30 days"])
        with refused("corrupt"):
            old("call('A-1')")
    with refused("invalid_input", "has format 2.*Upgrade"):
        old("earmark.connect(database)")


def test_a_call_in_flight_stays_held_and_is_looked_up(old, database, clock, receiver):
    """The money has gone when the migration comes, and the old process cannot record it."""
    old("reserved(alice, 'one', '8 USD'); sent = run(operations.claim_dispatch, 'one', 't' * 16)")
    with earmark.connect(database, clock=clock) as ledger:
        with refused("unavailable", FENCED):
            old("run(settlement.settle, 'one', 't' * 16, receiver.apply(sent.call))")
        assert figures(ledger)[:2] == (8, 0)
        assert ledger.reconcile("one", receiver).state == "succeeded"
        assert (figures(ledger)[:2], receiver.calls) == ((0, 8), 1)
        assert ledger.verify().problems == ()


def test_a_call_in_flight_may_still_be_sent_only_on_postgresql(old, database, backend, clock):
    """Its caller lost the answer, and asks the new release. On SQLite its quote has lapsed."""
    asked = "task", "pay", {}, "64 USD", "u" * 16
    id = old(f"run(calls.begin_call, *{asked}).operation.id")
    with earmark.connect(database, clock=clock) as ledger:
        session = ledger.acting_as("alice")._session
        again = complete(session.run(calls.begin_call, *asked))
        assert (again.call is not None) == (backend == "postgres")
        assert (again.operation.state, figures(ledger)[:2]) == ("unknown", (64, 0))
        complete(session.run(settlement.end_call, "task", id, "u" * 16, earmark.Applied()))
        assert figures(ledger)[:2] == (0, 64)
        assert ledger.verify().problems == ()


def until_a_lock_is_awaited(database):
    mine = "SELECT pid FROM pg_locks WHERE relation = 'heads'::regclass"
    waiting = f"SELECT 1 FROM pg_stat_activity WHERE pg_blocking_pids(pid) && ARRAY({mine})"
    give_up = time.monotonic() + 30
    while not sql(database, waiting):
        assert time.monotonic() < give_up
        time.sleep(0.01)


def test_a_write_that_waits_for_the_migration_fails(old, database, backend, clock, monkeypatch):
    upgrade = schema.upgrade

    def with_a_writer_waiting(*arguments):
        old.start("reserved(alice, 'late', '8 USD'); None")
        if backend == "postgres":
            until_a_lock_is_awaited(database)
        else:
            time.sleep(0.2)  # SQLite does not show who waits.
        upgrade(*arguments)

    monkeypatch.setattr(schema, "upgrade", with_a_writer_waiting)
    with earmark.connect(database, clock=clock) as ledger:
        with refused("unavailable", FENCED):
            old.answer()
        assert figures(ledger)[:2] == (0, 0)
    assert sql(database, "SELECT id FROM quotes") == []


@pytest.mark.backends("postgres")
def test_the_migration_waits_for_a_write_that_has_begun(old, database, clock):
    old("""
from earmark.store.driver import Mode
from earmark.store.tx import Plan, root_lock
connection, tx = ledger._session.backend._begin(Mode.WRITE, Plan([root_lock("task")]))
tx.actor = "alice"
calls.begin_call(tx, "task", "pay", {}, earmark.Amount(8, "USD"), "u" * 16); None
""")
    with ThreadPoolExecutor() as threads:
        opening = threads.submit(earmark.connect, database, clock=clock)
        until_a_lock_is_awaited(database)
        old("connection.commit(tx.statements()); ledger._session.backend.pool.give(connection)")
        with opening.result() as ledger:
            assert figures(ledger)[:2] == (8, 0)
            assert ledger.verify().problems == ()


def test_a_busy_ledger_migrates_with_every_payment_counted(old, database, clock):
    old("""
from concurrent.futures import ThreadPoolExecutor
import time
for root in "ab":
    ledger.set_budget(root, limits=["100000 USD"], spenders=["alice"])

def spend(root, name):
    try:
        with alice.task(root):
            for number in range(5000):
                pay(f"{name}-{number}")
    except earmark.EarmarkError as error:
        return str(error)

threads = opened.enter_context(ThreadPoolExecutor(4))
spending = [threads.submit(spend, root, name) for name, root in enumerate("aabb")]
while len(ran) < 20:
    time.sleep(0.01)
""")
    with earmark.connect(database, clock=clock) as ledger:
        assert all("format 1 is retired" in why for why in old("[s.result() for s in spending]"))
        # A call that was in flight is held, and every other is committed.
        assert sum(sum(figures(ledger, root)[:2]) for root in "ab") == old("len(ran)")
        assert ledger.verify().problems == ()


def test_a_server_left_running_does_not_take_a_run_token_for_a_spenders(old, database, clock):
    with earmark.connect(database, clock=clock) as ledger:
        tokens = [ledger.create_token("alice"), ledger.create_token("alice", task="task")]
    old("from earmark.spending.tokens import hash_of, token_holder")
    assert old("[run(token_holder, hash_of(one)) for one in tokens]", tokens=tokens) == [
        "alice",
        None,
    ]
