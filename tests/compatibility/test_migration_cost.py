"""Nothing can spend during a migration, so its work must grow no faster than the ledger."""

import pytest
from support.effort import effort_of
from support.sql import sql

import earmark
from earmark.store import schema

HISTORY = """
import asyncio

@earmark.action(cost="1 USD", key="{order}")
async def pay(order): ...

async def fill():
    async with await earmark.connect_async(url) as ledger:
        await ledger.set_budget("shop", spenders="agent")
        async with ledger.acting_as("agent").task("shop"):
            for start in range(0, 2000, 100):
                await asyncio.gather(*map(pay, range(start, start + 100)))

asyncio.run(fill())
"""


@pytest.mark.backends("postgres")
def test_a_page_of_operations_does_not_read_the_rest(released, database, backend, monkeypatch):
    released(HISTORY, url=database)
    sql(database, "ANALYZE operations, quotes")
    upgrade, efforts = schema.upgrade, {}

    def measured(driver, connection, found):
        # So that PostgreSQL does not scan the table merely because it is small.
        connection.exchange([("SET LOCAL random_page_cost = 1", ())])
        efforts.update(effort_of(backend, lambda: upgrade(driver, connection, found)))

    monkeypatch.setattr(schema, "upgrade", measured)
    earmark.connect(database).close()
    [page] = [
        rows for text, rows in efforts.items() if "FROM operations" in text and "LIMIT" in text
    ]
    assert 400 <= page < 1000  # 200 operations and their quotes
