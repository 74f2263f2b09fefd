"""A call reads nothing row by row while it holds its root's lock on PostgreSQL."""

import asyncio
import threading

import pytest
from support.trips import round_trips

import earmark
from earmark.store import tx
from earmark.store.command import Request, command
from earmark.store.postgres import PostgresConnection

pytestmark = pytest.mark.backends("postgres")


@earmark.action(cost="{amount} USD", key="{order}")
def keyed(order: int, amount: int = 1) -> None:
    pass


@earmark.action(cost="1 USD")
def keyless(order: int) -> None:
    pass


@earmark.action(cost="1 USD", key="{order}", resource="item")
def with_resource(order: int) -> None:
    pass


@earmark.action(cost="1 USD")
async def keyless_async(order: int) -> None:
    pass


@pytest.fixture
def agent(ledger):
    for root in ("acme", "other"):
        ledger.set_budget(root, limits="9000 USD/day", spenders="agent", approve_above="50 USD")
        ledger.set_workflow(root, actor="agent", budget=root, sources="shop", limit="100 USD")
    ledger.set_resource("item", version=1)
    return ledger.acting_as("agent")


def running(ledger, workflow, **fields):
    event = earmark.Event(id=f"for-{workflow}", workflow=workflow, **fields)
    return ledger.claim_job(ledger.deliver("shop", event).job_id)


@pytest.mark.parametrize("action", [keyed, keyless, with_resource])
def test_a_call(agent, action):
    with agent.task("acme/ticket", "100 USD"):
        assert round_trips(lambda: action(1)) == (5, 2)


@pytest.mark.parametrize("action", [keyed, keyless, with_resource])
@pytest.mark.parametrize("event", [{}, {"resource": "item", "version": 1}])
def test_a_call_in_a_job(ledger, agent, action, event):
    claim = running(ledger, "acme", **event)
    with agent.task(claim.job.task, lease=claim.lease):
        assert round_trips(lambda: action(1)) == (5, 2)


def test_an_approved_call(ledger, agent):
    with agent.task("acme/ticket"):
        with pytest.raises(earmark.ApprovalRequired) as asked:
            keyed(1, 60)
        ledger.approve(asked.value.quote.id, asked.value.quote.digest)
        assert round_trips(lambda: keyed(1, 60)) == (5, 2)


def test_many_async_callers_with_no_key(ledger, agent):
    async def together():
        async with agent.task("acme/ticket"):
            await asyncio.gather(*map(keyless_async, range(64)))

    with agent.task("acme/ticket"):
        assert round_trips(lambda: asyncio.run(together()))[1] == 2
    assert ledger.balances("acme")[0].committed.value == 64


def test_an_undeclared_read_is_noticed(ledger, agent, monkeypatch):
    @command(plan=lambda *_: tx.Plan([tx.root_lock("acme")]), planned=True)
    def careless(transaction) -> None:
        transaction.rows("SELECT 1")

    monkeypatch.setattr(tx, "unplanned_read", (noticed := []).append)
    ledger._session.backend.run(Request(careless, {}))
    assert noticed == ["SELECT 1"]


def test_one_roots_slow_commit_does_not_hold_up_anothers_renewal(ledger, agent, monkeypatch):
    slow, other = running(ledger, "acme"), running(ledger, "other")
    commit, written, let_go = PostgresConnection.commit, threading.Event(), threading.Event()

    def delayed(connection, statements=()):
        if not written.is_set():
            connection.exchange(statements)
            statements = ()
            written.set()
            let_go.wait()
        commit(connection, statements)

    monkeypatch.setattr(PostgresConnection, "commit", delayed)
    first = threading.Thread(target=agent.renew_job, args=(slow.job.id, slow.lease))
    first.start()
    try:
        assert written.wait(60)
        assert agent.renew_job(other.job.id, other.lease).state == "running"
    finally:
        let_go.set()
        first.join()


def test_a_call_with_three_labels_under_five_rules(ledger, agent):
    ledger.set_rule("acme", "cap", limit="150 USD/30 days", per="customer")
    ledger.set_rule("acme", "lead", limit="50 USD", per="order", ask=True)
    ledger.set_rule("acme", "finance", limit="500 USD/call", ask="fin")
    ledger.set_rule("acme", "new", first=True, per="payee", ask=True, observe=True)
    ledger.set_rule("acme", "known", unless={"payee": "b*"})
    with agent.task("acme/ticket", labels={"customer": "c1", "order": "A-1", "payee": "bo"}):
        assert round_trips(lambda: keyed(1)) == (5, 2)
