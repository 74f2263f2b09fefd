"""A long history is counted in steps, and its root spends in between."""

import asyncio
from contextlib import suppress
from types import SimpleNamespace

import pytest
from support.shop import Shop
from support.spending import refused, reserved
from support.sql import sql

import earmark
from earmark.spending import recounts
from earmark.store import engine

pytestmark = pytest.mark.backends("sqlite", "postgres")


@pytest.fixture
def history(ledger, agent, receiver, monkeypatch):
    """Nine refunds of 10 USD to c1, in the tasks b to j, counted two at a time."""
    monkeypatch.setattr(recounts, "STEP", 2)
    shop = Shop(receiver)
    for task in "bcdefghij":
        with agent.task(f"acme/{task}"):
            shop.refund(task, 10)
    return shop


def between_steps(monkeypatch, *work):
    waiting = list(work)
    pause = SimpleNamespace(
        monotonic=engine.time.monotonic, sleep=lambda _: waiting and waiting.pop(0)()
    )
    monkeypatch.setattr(engine, "time", pause)
    return waiting


@pytest.mark.parametrize("change", ["rule", "window"])
def test_what_changes_on_either_side_of_the_cursor_counts_once(
    ledger, agent, history, receiver, monkeypatch, change
):
    for task in "az":
        with agent.task(f"acme/{task}"):
            reserved(agent, task, "7 USD", f"acme/{task}", labels={"customer": "c1"})
    first, last = (ledger.operations(f"acme/{task}")[0].id for task in "bj")

    def spend():
        for task in "az":
            with agent.task(f"acme/{task}"):
                history.refund(task, 100)
        assert (ledger.rules("acme"), ledger.budget("acme").limits) == ([], ())
        assert ledger.verify().problems == ()

    def settle():
        agent.dispatch("a", receiver)
        agent.cancel("z")
        ledger.credit(first, "1 USD", key="k")
        ledger.credit(last, "2 USD", key="k")

    waiting = between_steps(monkeypatch, spend, settle)
    if change == "rule":
        ledger.set_rule("acme", "cap", limit="300 USD/30 days", per="customer")
        [balance] = ledger.balances("acme", rule="cap", labels={"customer": "c1"})
    else:
        ledger.set_budget("acme", limits="300 USD/month")
        [balance] = ledger.balances("acme")
    assert waiting == []
    # 90 + 200 + 7 - 1 - 2
    assert (balance.held.value, balance.committed.value, balance.released.value) == (0, 294, 7)
    assert ledger.verify().problems == ()


def test_the_old_rule_holds_until_the_new_one_is_counted(ledger, agent, history, monkeypatch):
    ledger.set_rule("acme", "cap", limit="95 USD", per="customer")

    def spend():
        with refused("over_budget"), agent.task("acme/a"):
            history.refund("a", 6)

    waiting = between_steps(monkeypatch, spend)
    ledger.set_rule("acme", "cap", limit="999 USD/day")
    assert (waiting, len(history.paid)) == ([], 9)


def test_a_count_that_is_cut_short_changes_nothing_and_blocks_nothing_for_long(
    ledger, agent, history, monkeypatch, clock, database
):
    def die():
        raise KeyboardInterrupt

    between_steps(monkeypatch, die)
    with suppress(KeyboardInterrupt):
        ledger.set_rule("acme", "cap", limit="1 USD", per="order")
    with agent.task("acme/a"):
        history.refund("a", 10)
    with pytest.raises(earmark.Conflict, match="another change"):
        ledger.set_rule("acme", "all", limit="500 USD")
    clock.advance(30)
    ledger.set_rule("acme", "all", limit="500 USD")
    assert ledger.balances("acme", rule="all")[0].committed.value == 100
    assert sql(database, "SELECT count(*) FROM counters") == [(1,)]


def test_a_removed_rules_counters_do_not_come_back_with_it(ledger, agent, history, monkeypatch):
    monkeypatch.setattr(recounts, "_REMOVED_AT_ONCE", 2)
    ledger.set_rule("acme", "cap", limit="50 USD", per="order")
    ledger.remove_rule("acme", "cap")
    assert ledger.verify().problems == ()
    ledger.set_rule("acme", "cap", limit="50 USD", per="order")
    assert ledger.verify().problems == ()
    assert ledger.balances("acme", rule="cap", labels={"order": "j"})[0].committed.value == 10


@pytest.mark.backends("http")
def test_a_server_counts_in_steps_too(ledger, history):
    ledger.set_rule("acme", "all", limit="500 USD")
    assert ledger.balances("acme", rule="all")[0].committed.value == 90


def test_a_change_that_must_wait_fails_no_payment_in_the_same_commit(
    ledger, history, monkeypatch, address
):
    async def together():
        async with await earmark.connect_async(**address) as admin:
            agent = admin.acting_as("agent")
            quotes = [agent.quote("acme", "1 USD", action="buy") for _ in range(8)]
            change = admin.set_rule("acme", "all", limit="500 USD")
            work = *quotes[:4], change, *quotes[4:]
            return await asyncio.gather(*work, return_exceptions=True)

    answers = []
    between_steps(monkeypatch, lambda: answers.extend(asyncio.run(together())))
    ledger.set_rule("acme", "cap", limit="1 USD", per="order")
    kinds = [type(answer).__name__ for answer in answers]
    assert kinds == ["Quote"] * 4 + ["Conflict"] + ["Quote"] * 4
