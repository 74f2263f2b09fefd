"""A primary dies, and its standby takes over."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from failures.till import shorten_patience
from support.jobs import until
from support.postgres import own_cluster
from support.spending import refused, reserved
from support.sql import sql

import earmark

HELD = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep'"


@pytest.fixture
def pair():
    """A primary, its synchronous standby, and a URL that names the standby first."""
    with (
        own_cluster("synchronous_standby_names=standby") as primary,
        own_cluster(standby_of=primary) as standby,
    ):
        until(
            lambda: sql(primary.url, "SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'")
        )
        hosts = f"127.0.0.1:{standby.port},127.0.0.1:{primary.port}"
        yield primary, standby, f"postgresql://earmark@{hosts}/postgres"


def test_a_promotion_under_load_loses_nothing(till, pair):
    primary, standby, url = pair
    receipts, promoted = [], []

    def pay(caller):
        for number in range(45):
            if number == 40:
                until(lambda: promoted)
            with suppress(earmark.OutcomeUnknown):
                receipts.append(till.pay_when_back(ledger, f"{caller}-{number}"))

    with till.open(url) as ledger, ThreadPoolExecutor(4) as threads:
        # A synchronous standby has every commit on its disk, but may not have applied it yet.
        [(written,)] = sql(primary.url, "SELECT pg_current_wal_flush_lsn()")
        until(lambda: sql(standby.url, f"SELECT 1 WHERE pg_last_wal_replay_lsn() >= '{written}'"))
        with earmark.connect(standby.url) as reader, refused("unavailable", "is read-only"):
            till.pay(reader, "at the standby")
        callers = [threads.submit(pay, caller) for caller in range(4)]
        until(lambda: len(receipts) >= 10)
        primary.stop()
        standby.promote()
        promoted.append(True)
        for caller in callers:
            caller.result()
        till.check(ledger, standby.url)
        assert {ledger.operation(id).state for id in receipts} == {"succeeded"}
        # Each caller had one call at most in doubt.
        assert len(receipts) >= 176


def test_a_claim_that_the_standby_lacks_permits_nothing(till, pair, monkeypatch):
    """A commit whose wait is cancelled, or cut short by a restart, shows on the primary alone."""
    primary, standby, url = pair
    with till.open(url) as ledger, ThreadPoolExecutor(1) as thread:
        buyer = ledger.acting_as("buyer")
        reserved(buyer, "one", "5 USD", "shop", args={"order": "by hand"})
        standby.stop()
        shorten_patience(monkeypatch, 60)

        # A caller asks again for a claim that it got no answer to.
        with monkeypatch.context() as patch:
            shorten_patience(patch, 0.2)
            patch.setattr("earmark.store.postgres._SILENCE", 1)
            for _ in range(2):
                with refused("unavailable"):
                    buyer.claim_dispatch("one", "a token of some length")
                while sql(primary.url, f"SELECT pg_terminate_backend(pid, 30000) FROM ({HELD}) w"):
                    pass
                assert sql(primary.url, "SELECT state FROM operations") == [("unknown",)]

        paying = thread.submit(till.pay, ledger, "a")
        try:
            for _ in range(2):
                [(pid,)] = until(lambda: paying.done() or sql(primary.url, HELD))
                sql(primary.url, f"SELECT pg_cancel_backend({pid})")
                until(lambda: (pid,) not in sql(primary.url, HELD))  # noqa: B023
            until(lambda: paying.done() or sql(primary.url, HELD))
            assert till.paid() == []
        finally:
            primary.stop()
            standby.start()
            standby.promote()
        assert (ledger.operation(paying.result()).state, till.paid()) == ("succeeded", ["a"])
        assert buyer.dispatch("one", till.payee).state == "succeeded"
        till.check(ledger, standby.url)


def test_an_asynchronous_replica_forgets_a_payment_but_not_its_key(cluster, clock, receiver):
    """What is not promised: only a receiver that deduplicates stops this second payment."""

    @earmark.action(cost="5 USD", key="{order}")
    def buy(order: str):
        return receiver.apply(earmark.current_call()).result

    def pay(url):
        with earmark.connect(url) as ledger, ledger.acting_as("buyer").task("shop"):
            assert ledger.balances("shop")[0].committed.value == 0
            buy("a")

    with earmark.connect(cluster.url) as ledger:
        ledger.set_budget("shop", limits=["5 USD"], spenders=["buyer"])
    with own_cluster(standby_of=cluster) as replica:
        replica.promote()
        pay(cluster.url)
        pay(replica.url)
    assert (receiver.calls, receiver.effects) == (2, 1)
