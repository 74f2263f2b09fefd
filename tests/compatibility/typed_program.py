"""A user's program, for type checkers. A line that is marked `wrong` must be reported."""

from decimal import Decimal
from typing import assert_type

import earmark
from earmark.testing import ManualClock, SimulatedReceiver


@earmark.action(cost="{amount} USD", key="{order_id}", no_effect=[KeyError])
def refund(order_id: str, amount: Decimal) -> dict[str, str]:
    return {order_id: str(amount)}


@refund.lookup
def find(call: earmark.Call) -> earmark.Applied | None:
    return earmark.Applied(call.args, amount=call.amount)


@earmark.action(cost="1 USD")
async def search(query: str, *, pages: int = 1) -> list[str]:
    return [query] * pages


class Shop:
    @earmark.action(cost=lambda price: earmark.Amount(price, "USD"))
    def buy(self, price: int) -> int:
        return price


@earmark.handler("restock")
def restock(job: earmark.Job) -> None:
    assert_type(job.event.id, str)


def plain() -> None:
    with earmark.connect("earmark.db", clock=ManualClock()) as ledger:
        ledger.set_budget("support", limits=["5 USD/day"], approve_above="1 USD", quorum=None)
        with ledger.acting_as("agent").task("support/1", limit="1 USD"):
            assert_type(refund("A-1", Decimal(5)), dict[str, str])
            assert_type(Shop().buy(3), int)
            refund("A-1", "five")  # wrong
        assert_type(ledger.balances("support")[0].available.value, Decimal)
        assert_type(ledger.reconcile("op", refund), earmark.Operation)
        assert_type(ledger.dispatch("op", SimulatedReceiver("r.db")), earmark.Operation)
        ledger.set_budget("support", limit=["5 USD"])  # wrong
        assert_type(earmark.Worker(ledger, [restock, refund]).drain(), None)


async def awaited() -> None:
    async with await earmark.connect_async("earmark.db") as ledger:
        agent = ledger.acting_as("agent")
        async with agent.task("support"):
            assert_type(await search("parcel", pages=2), list[str])
            await search("parcel", 2)  # wrong
        quote = await agent.quote("support", "5 USD", action="buy")
        assert_type(await agent.approve(quote.id, quote.digest), earmark.Approval)
        assert_type([one.id for one in await ledger.operations(state="unknown")], list[str])
        print(ledger.operation("op").state)  # wrong
        await ledger.deliver("feed", earmark.Event(id="E1", workflow="restock"))
        await earmark.Worker(ledger, [restock]).drain()
        try:
            await search("more")
        except earmark.OutcomeUnknown as lost:
            assert_type(lost.operation.held, earmark.Amount)
