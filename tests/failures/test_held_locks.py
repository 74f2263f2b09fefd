"""Another process keeps the lock that a call needs."""

import asyncio
import os
import signal
from contextlib import contextmanager

import pytest
from failures.till import FORK, FORKS, shorten_patience
from support.jobs import running, until
from support.races import race
from support.spending import refused

import earmark
from earmark.store.driver import Mode
from earmark.store.tx import root_lock


@contextmanager
def held(ledger):
    with ledger._session.backend.connection() as connection:
        connection.begin(Mode.WRITE, [root_lock("shop")])
        yield


@pytest.fixture
def impatient(till, database, monkeypatch):
    """A ledger that soon gives up, and a holder that never does."""
    with till.open(database) as holder:
        till.pay(holder, "first")
        shorten_patience(monkeypatch, 0.3)
        with earmark.connect(database, clock=till.clock) as ledger:
            yield ledger, holder


def test_callers_give_up_and_readers_go_on(till, impatient, database, monkeypatch):
    ledger, holder = impatient

    async def many():
        front = earmark.AsyncLedger(ledger._session.backend)
        asks = [front.set_budget(f"shop/{n}") for n in range(1000)]
        return await asyncio.gather(*asks, return_exceptions=True)

    with held(holder):
        answers = race(*(lambda n=n: till.pay(ledger, f"{n}") for n in range(20)))
        assert {type(answer) for answer in answers + asyncio.run(many())} == {earmark.Unavailable}
        assert ledger.balances("shop")[0].committed.value == 5
        till.pay(ledger, "first")
    assert till.paid() == ["first"]
    monkeypatch.undo()
    till.pay_when_back(ledger, "0")
    till.check(holder, database)


def test_a_lock_after_the_payment_hides_no_success(till, impatient, database, monkeypatch):
    ledger, holder = impatient
    lock = held(holder)
    till.meanwhile = lock.__enter__
    id = till.pay(ledger, "a")
    assert ledger.operation(id).state == "unknown"
    lock.__exit__(None, None, None)
    until(lambda: ledger.operation(id).state == "succeeded")
    monkeypatch.undo()
    till.check(holder, database)
    assert (till.pay(ledger, "a"), till.paid()) == (id, ["first", "a"])


def test_a_worker_waits_and_goes_on(till, impatient, database, caplog):
    ledger, holder = impatient
    holder.set_workflow("restock", actor="buyer", budget="shop", sources=["orders"])
    job = holder.deliver("orders", earmark.Event(id="e", workflow="restock")).job_id
    handler = earmark.handler("restock")(lambda job: till.buy("job"))
    caplog.set_level("DEBUG", "earmark.worker")
    lock = held(holder)
    lock.__enter__()
    with running(earmark.Worker(ledger, [handler])):
        until(lambda: "Try again" in caplog.text)
        assert till.paid() == ["first"]
        lock.__exit__(None, None, None)
        until(lambda: ledger.job(job).state == "succeeded")
    assert till.paid() == ["first", "job"]


@FORKS
@pytest.mark.backends("postgres")
def test_a_stopped_process_loses_its_lock_and_then_pays_nothing_twice(till, database, monkeypatch):
    def stop_before_the_claim_commits():
        shorten_patience(monkeypatch, 0.4)
        ledger = earmark.connect(database, clock=till.clock)
        with ledger._session.backend.connection() as connection:
            kind, commit = type(connection), type(connection).commit

        def stopped(*arguments):
            kind.commit = commit
            os.kill(os.getpid(), signal.SIGSTOP)
            commit(*arguments)

        kind.commit = stopped
        till.pay_when_back(ledger, "a")

    with till.open(database) as ledger:
        process = FORK.Process(target=stop_before_the_claim_commits)
        process.start()
        try:
            os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            till.pay(ledger, "a")
            os.kill(process.pid, signal.SIGCONT)
            process.join(60)
            assert (process.exitcode, till.paid()) == (0, ["a"])
        finally:
            process.kill()
        till.check(ledger, database)


def test_a_ledger_opens_while_its_lock_is_held(impatient, database):
    with held(impatient[1]), earmark.connect(database) as ledger, refused("unavailable"):
        assert ledger.budget("shop").path == "shop"
        ledger.freeze("shop")
