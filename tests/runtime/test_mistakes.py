"""The usual first mistakes. Each is named, with its fix, as early as it can be known."""

import asyncio
import traceback

import pytest
from support.spending import refused, reserved, spent

import earmark


def book(trip: str, fare: float, client: object = None) -> str:
    return trip


@pytest.fixture
def bot(earmark_ledger):
    earmark_ledger.set_budget("travel", limits="100 USD", approve_above="50 USD", spenders="bot")
    return earmark_ledger.acting_as("bot")


@pytest.mark.parametrize(
    ("declare", "words"),
    [
        (lambda: earmark.action(book), "its cost by name"),
        (lambda: earmark.action("1 USD"), "its cost by name"),
        (lambda: earmark.action(costs="1 USD"), "Did you mean 'cost'"),
        (lambda: earmark.action(cost="{fare}")(book), "cost of book: .* a number and a unit"),
        (lambda: earmark.action(cost="${fare}")(book), "cost of book: .* symbol is ambiguous"),
        (lambda: earmark.connect(None), "is a NoneType. Give a path or a URL"),
    ],
)
def test_a_declaration_is_refused_at_once(declare, words):
    with refused("invalid_input", words):
        declare()


def test_a_bad_call_names_the_action(bot):
    guarded = earmark.action(cost="{fare} USD")(book)
    with bot.task("travel"):
        with refused("invalid_input", "^The cost of book: .* six decimals"):
            guarded("a", 0.1 + 0.2)
        with refused("invalid_input", "^book: .* ignore="):
            guarded("a", 1, object())
        with refused("approval_required", "needs 1 approval. Its budget lists no approvers"):
            guarded("a", 60)
    with refused("invalid_input", "^task: limit"):
        bot.task("travel/1", limit=5.0)
    assert bot.operations().items == ()


def test_waiting_is_advised_only_if_it_would_help(earmark_ledger, bot, earmark_receiver):
    earmark_ledger.set_budget("travel", limits="100 USD/day", approve_above=None)
    spent(bot, earmark_receiver, "spent", "30 USD", "travel")
    reserved(bot, "held", "60 USD", "travel")
    for amount, advised in (("40 USD", True), ("41 USD", False)):
        with refused("over_budget") as refusal:
            reserved(bot, "more", amount, "travel")
        assert ("wait until" in str(refusal.value)) is advised
    assert bot.cancel("held", reason="left over").reason == "it was cancelled by bot: left over"


def test_a_refusal_does_not_look_like_a_crash(bot):
    with bot.task("travel/1", limit="1 USD"), pytest.raises(earmark.OverBudget) as refusal:
        earmark.action(cost="{fare} USD")(book)("a", 2)
    assert len(traceback.extract_tb(refusal.tb)) == 3


def test_a_plain_action_warns_that_it_blocks_an_event_loop(bot):
    async def notebook():
        with bot.task("travel"), pytest.warns(RuntimeWarning, match="async def") as warned:
            assert earmark.action(cost="1 USD")(book)("a", 1) == "a"
        assert warned[0].filename == __file__

    asyncio.run(notebook())


def test_connect_async_is_awaited_or_entered(tmp_path):
    async def enter():
        async with earmark.connect_async(tmp_path / "a.db") as ledger:
            await ledger.set_budget("travel")
        with refused("unavailable", "closed"):
            await ledger.budgets()

    asyncio.run(enter())
    ledger = asyncio.run(earmark.connect_async(tmp_path / "a.db"))
    assert [budget.path for budget in asyncio.run(ledger.budgets())] == ["travel"]
    asyncio.run(ledger.close())


@pytest.mark.backends("postgres")
def test_a_sqlalchemy_url_is_read(database):
    with earmark.connect(database.replace("://", "+psycopg://", 1)) as ledger:
        assert ledger.budgets() == []
