"""What makes a guarded call fast, counted and never timed."""

import asyncio
from collections import Counter
from contextlib import suppress
from itertools import count

import pytest
from support.effort import effort_of, grown
from support.spending import approved
from support.sql import sql

import earmark
from earmark.store.postgres import PostgresConnection
from earmark.store.sqlite import SQLiteConnection

PATH = "acme/support/team"
MANY = 300


@earmark.action(cost="{amount} USD", key="{order}")
def buy(order: int, amount: int = 1) -> None:
    pass


@earmark.action(cost="1 USD")
def keyless(order: int) -> None:
    pass


@earmark.action(cost="1 USD", key="{order}")
async def buy_async(order: int) -> None:
    pass


@pytest.fixture
def agent(ledger):
    ledger.set_budget("acme", limits="1000000 USD", spenders="agent", approvers="dana")
    ledger.set_budget("acme/support", limits="1000000 USD/day", approve_above="5000 USD")
    ledger.set_budget(PATH, limits="1000000 USD")
    return ledger.acting_as("agent")


def trips_of(backend, work):
    """The first word of each statement that reaches the database, grouped as they were sent."""
    kind, name = (SQLiteConnection, "exchange")
    if backend == "postgres":
        kind, name = (PostgresConnection, "_send")
    send, trips = getattr(kind, name), []

    def noted(connection, statements, **options):
        trips.append([text.split()[0] for text, _ in statements])
        return send(connection, statements, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kind, name, noted)
        work()
    return trips


def test_a_call_is_two_commits_and_a_replay_writes_nothing(agent, backend):
    with agent.task(PATH):
        buy(1)
        call, replay = (trips_of(backend, lambda: buy(2)) for _ in range(2))
    words = Counter(word for trip in call for word in trip)
    assert words["COMMIT"] == 2
    # A quote, an approval, an operation, its key in the index for `find`, two journal entries, and
    # the day's counter, which may be new.
    assert words["INSERT"] == 7
    # Three counters and the journal's head, twice; then the operation.
    assert words["UPDATE"] == 9
    # Two look for the key in other spellings. A key with no number in it needs only one.
    assert words["SELECT"] <= 18
    assert {word for trip in replay for word in trip} <= {"BEGIN", "SELECT", "ROLLBACK"}
    if backend == "postgres":
        # One look for a replay, then one to lock and read and one to write, for each commit.
        assert (len(call), len(replay)) == (5, 1)


def test_no_query_of_a_call_reads_the_history(ledger, agent, backend, database, receiver):
    numbers = count()

    def hot_paths():
        with agent.task(f"{PATH}/{next(numbers)}", limit="9000 USD"):
            for action in (buy, keyless):
                action(order := next(numbers))
                action(order)
            with pytest.raises(earmark.ApprovalRequired) as asked:
                buy(order := next(numbers), 9500)
            ledger.inbox()
            ledger.approve(asked.value.quote.id, asked.value.quote.digest)
            with pytest.raises(earmark.OverBudget):
                buy(order, 9500)
        quote, approval = approved(agent, "1 USD", budget=PATH)
        agent.reserve(id := f"op{next(numbers)}", quote.id, approval.id)
        receiver.lose_reply()
        agent.dispatch(id, receiver)
        earmark.Worker(ledger, [], receivers={quote.action: receiver}).drain()
        assert ledger.operation(id).state == "succeeded"
        ledger.balances("acme")

    async def one_task():
        async with agent.task(f"{PATH}/{next(numbers)}", limit="1 USD"):
            await buy_async(next(numbers))
            with suppress(earmark.OverBudget):
                await buy_async(next(numbers))

    async def pile_up():
        await asyncio.gather(*(one_task() for _ in range(MANY)))

    # PostgreSQL keeps the plans that it makes now, while the tables are small.
    small = effort_of(backend, hot_paths)
    asyncio.run(pile_up())
    large = effort_of(backend, hot_paths)
    sql(database, "ANALYZE operations")
    large |= effort_of(backend, hot_paths)
    assert any("FROM operations" in text and effort for text, effort in large.items())
    assert grown(small, large, by=MANY // 3) == {}
