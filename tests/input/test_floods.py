"""A flood of refusals is journalled in entries of bounded size, and is announced."""

import asyncio

from support.spending import refused
from support.sql import sql

import earmark


def test_the_thousandth_refusal_in_an_hour_raises_the_alarm(address, database, clock, caplog):
    def alarms():
        return sql(database, "SELECT subject, facts FROM journal WHERE kind = 'actor.flooded'")

    async def main(ledger):
        async def flood(actor, times):
            caller = ledger.acting_as(actor)
            for start in range(0, times, 100):
                asks = [
                    caller.quote("task", "1 USD", action="buy")
                    for _ in range(min(100, times - start))
                ]
                answers = await asyncio.gather(*asks, return_exceptions=True)
                assert {answer.code for answer in answers} == {"denied"}

        await ledger.set_budget("task", limits="1 USD", spenders="alice")
        await flood("mallory", 5)
        clock.advance(3600)
        await flood("mallory", 500)
        clock.advance(3599)
        await flood("mallory", 499)
        await flood("bob", 5)
        assert (alarms(), caplog.messages) == ([], [])
        await flood("mallory", 2)

    async def connected():
        async with await earmark.connect_async(**address) as ledger:
            await main(ledger)

    asyncio.run(connected())
    assert alarms() == [("mallory", '{"refusals":1000}')]
    assert [message[:40] for message in caplog.messages] == [
        "mallory was refused 1000 times this hour"
    ]
    assert sql(database, "SELECT count(*) FROM journal WHERE kind = 'budget.refused'") == [(1011,)]


def test_the_largest_refusal_is_one_entry_of_under_8_kib(ledger, database):
    path, name = '"' * 250 + "/" + '"' * 249, "😀" * 200
    ledger.set_budget(path[:250], limits="1 USD", spenders=name)
    ledger.set_budget(path)
    ledger.freeze(path[:250], reason="\x01" * 10_000)
    pay = earmark.action(cost="1 USD", name=name)(lambda note: None)
    with ledger.acting_as(name).task(path):
        ((before,),) = sql(database, "SELECT count(*) FROM journal")
        with refused("denied", "frozen"):
            pay("x" * 900_000)
    (entry,) = sql(database, f"SELECT * FROM journal WHERE seq > {before}")
    assert 3000 < sum(len(str(field).encode()) for field in entry) < 8192
    assert sql(database, "SELECT count(*) FROM quotes") == [(0,)]
