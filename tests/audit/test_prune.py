from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from support.paying import paying
from support.spending import figures, refused, spent
from support.sql import sql

import earmark


def test_pruning_goes_in_batches_beside_live_calls(
    ledger, alice, reopen, receiver, clock, database, monkeypatch
):
    monkeypatch.setattr("earmark.audit.retention.MAX_ROWS", 2)
    pay = paying(receiver)

    def work(orders):
        with alice.task("task"):
            return [pay(order, 1) for order in orders]

    old, new = ([f"{age}-{n}" for n in range(20)] for age in ("old", "new"))
    work(old)
    clock.advance(timedelta(days=91))
    with ThreadPoolExecutor() as threads:
        live = threads.submit(work, new)
        pruned = [threads.submit(reopen().prune) for _ in range(2)]
        assert ledger.verify().problems == ()

    assert sum(one.result().operations for one in pruned) == 20
    assert sum(one.result().quotes for one in pruned) == 20
    batches = sql(database, "SELECT facts FROM journal WHERE kind = 'ledger.pruned'")
    assert len(batches) == 20
    assert work(new) == live.result()
    for order in old:
        with refused("expired"):
            work([order])
    assert (receiver.calls, figures(ledger)) == (40, (0, 40, 0, 60))
    assert ledger.verify().problems == ()


def test_the_command_keeps_what_is_younger_than_it_is_told(alice, receiver, cli):
    spent(alice, receiver, "one", "1 SYN")

    assert cli("prune", "--before", "2024-03-02", "--json").json["operations"] == 0
    assert cli("prune", "--older-than", "520 weeks").code == 0
    assert cli("prune", "--before", "3 March 2024").lines == [
        "Pruned the work that had finished by 2024-03-03 00:00:00 UTC:",
        "the payloads of 0 events",
        "the saved states and errors of 0 jobs",
        "the arguments of 1 quote",
        "the results of 1 operation",
    ]


@pytest.mark.backends("sqlite")
def test_an_age_needs_a_clear_unit(ledger, alice, receiver, cli):
    spent(alice, receiver, "one", "1 SYN")

    for age in ("30", "3m", "3 months", "-1d", ""):
        ran = cli("prune", "--older-than", age)
        assert (ran.code, "not an age" in ran.err) == (2, True)
    assert ledger.operation("one").result == {"receipt": 1}


def test_what_a_person_released_is_pruned_though_no_worker_looks_it_up(
    ledger, alice, receiver, clock
):
    receiver.lose_reply()
    spent(alice, receiver, "one", "1 SYN")
    clock.advance(timedelta(hours=1))
    ledger.resolve("one", earmark.NoEffect("not on the statement"))

    clock.advance(timedelta(hours=23))
    assert ledger.prune(0).quotes == 0
    clock.advance(timedelta(hours=1))
    assert ledger.prune(0).quotes == 1
    assert "sku" not in str(ledger.why("one"))
