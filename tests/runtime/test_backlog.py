"""A call costs no more after an outage, or after many declines, than before."""

import asyncio
from contextlib import suppress
from itertools import count

import pytest
from support.effort import effort_of, grown
from support.sql import sql

import earmark
from earmark.store.tx import Tx

FEW, MANY = 100, 700


@pytest.fixture
def agent(ledger):
    ledger.set_budget("acme", limits="100000 USD", spenders="agent")
    return ledger.acting_as("agent")


@earmark.action(cost="{amount} USD", repeatable=True, name="ask")
async def lose(number, amount=1):
    raise TimeoutError


@earmark.action(cost="{amount} USD", repeatable=True, name="ask")
def repeatable(number, amount=1):
    pass


@earmark.action(cost="1 USD", name="ask")
def keyless(number):
    pass


@pytest.fixture(autouse=True)
def reads_one_by_one(every_read_is_planned, monkeypatch):
    """Effort is measured for each query that is sent alone, so none is fetched in advance."""
    monkeypatch.setattr(Tx, "_reads", lambda *_: [])
    monkeypatch.setattr(Tx, "load", lambda *_: None)
    monkeypatch.setattr("earmark.store.tx.unplanned_read", lambda _: None)


def pile_up(agent, calls):
    async def together():
        async with agent.task("acme"):
            await asyncio.gather(*calls, return_exceptions=True)

    asyncio.run(together())


def test_unknown_operations_do_not_slow_a_call(agent, backend, database):
    numbers, largest = count(), 1

    def refusal():
        with pytest.raises(earmark.OverBudget) as refused:
            repeatable(next(numbers), 99_999)
        assert refused.value.holds[0].amount.value == largest

    def in_doubt():
        with pytest.raises(earmark.OutcomeUnknown):
            keyless(next(numbers))

    def efforts():
        with agent.task("acme"):
            works = (lambda: repeatable(next(numbers)), in_doubt, refusal)
            return [effort_of(backend, work) for work in works]

    pile_up(agent, [lose(next(numbers)) for _ in range(FEW)])
    small = efforts()
    pile_up(agent, [lose(next(numbers)) for _ in range(MANY)])
    pile_up(agent, [lose(next(numbers), largest := 9)])
    for _ in range(2):
        for before, after in zip(small, efforts(), strict=True):
            assert after.total() <= 2 * before.total(), grown(before, after, by=0)
        sql(database, "ANALYZE operations")


def test_a_stalled_call_is_found_behind_many_that_are_running(agent, clock):
    async def together():
        running, go = asyncio.Semaphore(0), asyncio.Event()

        @earmark.action(cost="1 USD", name="ask")
        async def slow(number):
            running.release()
            await go.wait()

        async with agent.task("acme"):
            calls = [asyncio.create_task(slow(number)) for number in range(20)]
            for _ in calls:
                await running.acquire()
            with suppress(earmark.OutcomeUnknown):
                await lose("lost")
            with pytest.raises(earmark.OutcomeUnknown):
                await asyncio.wait_for(slow("new"), 30)
            go.set()
            await asyncio.gather(*calls)

    asyncio.run(together())


def test_each_retry_costs_the_same(agent, backend):
    @earmark.action(cost="1 USD", key="{order}")
    def declined(order):
        return earmark.NoEffect("declined")

    def after(tries):
        for _ in range(tries):
            declined(7)
        return sum(effort_of(backend, lambda: declined(7)).values())

    with agent.task("acme"):
        assert after(3) + 10 >= after(60)
