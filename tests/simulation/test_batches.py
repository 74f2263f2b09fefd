"""Group commit changes no answer: a history's requests, sent again in batches, fare the same."""

from contextlib import closing
from itertools import groupby

import pytest

from earmark.ledger.connect import open_store
from earmark.store import engine
from earmark.store.tx import named_lock, root_lock
from earmark.testing import ManualClock
from simulation import databases
from simulation.books import CHAINS, Books
from simulation.history import live
from simulation.seeding import seeded
from simulation.world import CUTS, START, code_of

LOCKS = {
    *map(root_lock, CHAINS),
    *(named_lock("resource", id) for id in ("item", "repo", "unseen", " schedule:often")),
    *(named_lock("resource", f"{root}/item") for root in CHAINS[1:]),
    *(named_lock("workflow", name) for name in ("restock", "review", "serve")),
    named_lock("schedule", "often"),
}
"""A command that lacked a lock would rightly wait for the next batch, and so change the order."""


@pytest.fixture
def fresh(backend, request):
    if backend == "sqlite":
        source = databases.sqlite()
    else:
        source = databases.postgresql(request.getfixturevalue("postgres_server"))
    with source as database:
        yield database


@pytest.fixture(autouse=True)
def ids_follow_the_request(monkeypatch):
    """A command then draws the same ids however often it is tried."""
    perform = engine._perform

    def repeatable(tx, request):
        number = int(request.id, 16)
        with seeded(number, first_id=number << 8):
            return perform(tx, request)

    monkeypatch.setattr(engine, "_perform", repeatable)


def in_batches(writes, url):
    """Commit together all the requests of one instant, and give each one's answer."""
    clock = ManualClock(START)
    with seeded(0), closing(open_store(url, clock)) as store:
        for now, together in groupby(writes, key=lambda write: write[0]):
            clock.set(now)
            tickets = [store._ticket(request) for _, request, _ in together]
            tickets[0].plan.locks |= LOCKS
            store._write(tickets)
            yield from (code_of(one.error) or one.result for one in tickets)


@pytest.mark.parametrize("seed", range(4))
def test_a_batch_decides_as_its_commands_would_alone(fresh, seed):
    world = live(seed, fresh, without=CUTS)
    with fresh() as (url, sql):
        answers = list(in_batches(world.writes, url))
        books = Books().next(sql)
    assert answers == [answer for *_, answer in world.writes]
    assert (books.rows, books.heads) == (world.books.rows, world.books.heads)
