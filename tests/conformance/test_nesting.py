"""Generators that spend, and actions that call actions."""

import asyncio

import pytest
from support.spending import figures, refused

import earmark


@earmark.action(cost="1 SYN", repeatable=True)
def tick():
    return "tick"


@earmark.action(cost="1 SYN", repeatable=True)
async def tick_async():
    return "tick"


@pytest.fixture
def tenants(ledger):
    for tenant in ("acme", "bolt"):
        ledger.set_budget(tenant, limits="10 SYN", spenders="bot")
    return ledger.acting_as("bot")


def spent(ledger):
    return [figures(ledger, tenant)[1] for tenant in ("acme", "bolt")]


def test_streams_of_two_tenants_interleave_and_their_reader_stays_outside(ledger, tenants):
    def answer(tenant):
        try:
            with tenants.task(f"{tenant}/inner"):
                while True:
                    yield tick()
        finally:
            tick()

    acme, bolt = (tenants.task(name).stream(answer(name)) for name in ("acme", "bolt"))
    for stream in (acme, bolt, acme):
        assert next(stream) == "tick"
        with refused("denied", "outside a task"):
            tick()
    assert spent(ledger) == [2, 1]
    acme.close()
    bolt.close()
    assert spent(ledger) == [3, 2]


def test_an_async_stream_leaves_its_reader_in_its_own_task(ledger, tenants):
    async def answer():
        for _ in range(2):
            yield await tick_async()

    async def main():
        stream = tenants.task("acme").stream(answer())
        async with tenants.task("bolt"):
            async for _ in stream:
                await tick_async()
            await tick_async()

    asyncio.run(main())
    assert spent(ledger) == [2, 3]


def test_a_task_that_a_generator_left_open_names_the_way_to_stream(tenants):
    def answer(tenant):
        with tenants.task(tenant):
            yield

    next(first := answer("acme"))
    with refused("denied", r"ledger.task\(PATH\).stream\(generator\)"):
        next(answer("bolt"))
    first.close()


@pytest.fixture
def refund(ledger, alice, receiver):
    ledger.set_budget("task", approve_above="20 SYN")

    @earmark.action(cost="50 SYN", key="{order}")
    def refund(order: str):
        return receiver.apply(earmark.current_call()).result

    return refund


def test_an_inner_request_leaves_the_outer_unknown_and_names_the_cure(alice, refund, receiver):
    @earmark.action(cost="1 SYN", key="{order}")
    def close_ticket(order: str):
        return refund(order)

    advice = r"plain function.*no_effect=\[earmark.ApprovalRequired\]"
    with alice.task("task"), refused("outcome_unknown", advice) as caught:
        close_ticket("A")
    assert (caught.value.operation.action, receiver.calls) == ("close_ticket", 0)


def test_an_outer_action_that_declares_it_can_wait_for_the_inner(ledger, alice, refund, receiver):
    @earmark.action(cost="1 SYN", key="{order}", no_effect=[earmark.ApprovalRequired])
    def close_ticket(order: str):
        return refund(order)

    with alice.task("task"):
        with refused("approval_required") as caught:
            close_ticket("A")
        assert (figures(ledger), receiver.calls) == ((0, 0, 1, 100), 0)
        ledger.acting_as("dana").approve(caught.value.quote.id, caught.value.quote.digest)
        assert close_ticket("A") == close_ticket("A") == {"receipt": 1}
    assert (figures(ledger), receiver.calls) == ((0, 51, 1, 49), 1)
