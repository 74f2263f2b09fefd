"""The connection to PostgreSQL is cut, or falls silent, around a commit."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from failures.till import shorten_patience
from failures.wiretap import SYNC, wiretap
from support.jobs import until
from support.postgres import schema
from support.races import race
from support.server import served
from support.spending import refused, reserved
from support.sql import sql

import earmark
from earmark.spending.budgets import set_budget
from earmark.store.command import command

WAITING = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"


@pytest.fixture
def database(cluster):
    with schema(cluster.url) as url:
        yield url


@pytest.fixture
def tap(cluster):
    with wiretap(cluster.port) as tap:
        yield tap


@pytest.fixture
def ledger(till, tap, database):
    with till.open(tap.through(database)) as ledger:
        yield ledger


def kinds(database):
    entries = sql(database, "SELECT kind FROM journal WHERE chain = 'shop' ORDER BY seq")
    return [kind for (kind,) in entries[1:]]


@pytest.mark.parametrize("fault", ["request", "reply"])
def test_each_commit_of_a_payment_is_cut_and_happens_once(till, tap, ledger, database, fault):
    buyer = ledger.acting_as("buyer")

    def cut(step, *arguments, **named):
        tap.faults.append(fault)
        answer = step(*arguments, **named)
        assert not tap.faults
        return answer

    quote = cut(buyer.quote, "shop", "5 USD", action="buy", args={"order": "a"})
    approval = cut(buyer.approve, quote.id, quote.digest)
    cut(buyer.reserve, "one", quote.id, approval.id)
    assert cut(buyer.dispatch, "one", till.payee).state == "succeeded"
    with refused("conflict"):
        cut(buyer.cancel, "one")
    till.meanwhile = lambda: tap.faults.append(fault)
    id = cut(till.pay, ledger, "b")
    assert (ledger.operation(id).state, till.paid()) == ("succeeded", ["a", "b"])
    assert [kind.partition(".")[2] for kind in kinds(database)] == [
        *("made", "approved", "reserved", "claimed", "succeeded", "refused"),
        *("started", "succeeded"),
    ]
    till.check(ledger, database)


@pytest.mark.parametrize("fault", ["request", "reply"])
def test_a_shared_commit_is_cut_and_each_command_happens_once(tap, ledger, database, fault):
    async def many():
        buyer = earmark.AsyncLedger(ledger._session.backend).acting_as("buyer")
        asks = [buyer.quote("shop", "1 USD", action="buy", args={"n": n}) for n in range(40)]
        # In two lots, since all forty could share one commit, and the second fault needs another.
        return [*await asyncio.gather(*asks[:20]), *await asyncio.gather(*asks[20:])]

    tap.faults.extend([fault, None, fault])
    quotes = asyncio.run(many())
    assert not tap.faults
    assert sorted(sql(database, "SELECT id FROM quotes")) == sorted((q.id,) for q in quotes)


def test_a_commit_still_on_its_way_is_waited_for(tap, ledger, database):
    tap.faults.append("late")
    with ThreadPoolExecutor(1) as thread:
        asked = thread.submit(ledger.acting_as("buyer").quote, "shop", "1 USD", action="x", args={})
        until(lambda: sql(database, WAITING))
        tap.release.set()
        assert [(asked.result().id,)] == sql(database, "SELECT id FROM quotes")


def test_a_claim_whose_reply_was_lost_is_checked_again(till, tap, ledger, database):
    buyer = ledger.acting_as("buyer")
    reserved(buyer, "one", "5 USD", "shop", args={"order": "a"})
    tap.faults.append("late")
    with ThreadPoolExecutor(1) as thread:
        dispatched = thread.submit(buyer.dispatch, "one", till.payee)
        until(lambda: sql(database, WAITING))
        till.clock.advance(61)
        tap.release.set()
        assert (dispatched.result().state, till.payee.requests.read()) == ("unknown", [])
    till.check(ledger, database)


@pytest.mark.parametrize("fault", ["request", "reply", "silence"])
def test_a_link_that_loses_every_commit_dispatches_nothing(
    till, tap, ledger, database, monkeypatch, fault
):
    with monkeypatch.context() as patch:
        shorten_patience(patch, 0.3)
        patch.setattr("earmark.store.postgres._SILENCE", 0.6)
        tap.faults.extend([fault] * 1000)
        with refused("unavailable", "did not confirm a commit|connection to .* failed"):
            till.pay(ledger, "a")
        tap.faults.clear()
    assert till.paid() == []
    till.pay_when_back(ledger, "b")
    till.check(ledger, database)


def test_a_server_that_falls_silent_is_given_up_on(till, tap, ledger, database, monkeypatch):
    with monkeypatch.context() as patch:
        shorten_patience(patch, 0.1)
        patch.setattr("earmark.store.postgres._SILENCE", 0.2)
        tap.marks = [SYNC]
        tap.faults.extend(["silence"] * 1000)
        answers = race(ledger.budgets, *(lambda n=n: till.pay(ledger, f"{n}") for n in range(20)))
        assert {type(answer) for answer in answers} == {earmark.Unavailable}
        tap.faults.clear()
    till.pay(ledger, "a")
    assert till.paid() == ["a"]


@pytest.mark.parametrize("fault", ["request", "reply"])
def test_a_served_ledger_hides_a_cut_from_its_client(till, tap, ledger, database, fault):
    with (
        served(tap.through(database), till.clock) as (url, token),
        earmark.connect(url, token=token) as remote,
    ):
        till.pay(remote, "a")
        tap.faults.extend([fault] * 3)
        till.meanwhile = lambda: tap.faults.append(fault)
        assert (remote.operation(till.pay(remote, "b")).state, list(tap.faults)) == (
            "succeeded",
            [],
        )
    assert kinds(database) == ["operation.started", "operation.succeeded"] * 2
    till.check(ledger, database)


def test_a_late_answer_is_never_taken_for_the_next(ledger, monkeypatch):
    with ledger._session.backend.connection() as connection:
        with monkeypatch.context() as patch, pytest.raises(Exception, match="no answer"):
            patch.setattr("earmark.store.postgres._SILENCE", 0.01)
            connection.exchange([("SELECT 'first' FROM pg_sleep(30)", ())])
        with pytest.raises(Exception, match="earlier request"):
            connection.exchange([("SELECT 'second'", ())])
    assert ledger.budget("shop").path == "shop"


def test_kept_connections_that_died_unused_cost_no_call(till, ledger, database):
    backend = ledger._session.backend
    with backend.connection(), backend.connection(), backend.connection():
        pass
    ours = "FROM pg_stat_activity WHERE application_name = 'earmark'"
    assert len(sql(database, f"SELECT pg_terminate_backend(pid, 30000) {ours}")) >= 3
    till.pay(ledger, "a")
    till.check(ledger, database)


def test_a_command_that_swallows_an_error_is_not_acknowledged(ledger):
    @command()
    def careless(tx) -> None:
        set_budget(tx, "shop/lost")
        with suppress(earmark.Corrupt):
            tx.execute("UPDATE budgets SET quorum = 0")

    with refused("unavailable", "rolled the request back"):
        ledger._session.backend.run(ledger._session.request(careless))
