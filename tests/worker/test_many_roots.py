"""Lists cost what their answers cost, however many roles the caller has and whatever others own."""

import random
from itertools import count

import pytest
from support.effort import effort_of, grown
from support.jobs import send, shop
from support.spending import approved, reserved
from support.sql import sql

import earmark
from earmark.admission.policy import apply_policy
from earmark.spending import visibility
from earmark.store import paging
from earmark.store.command import Request


def add_roots(ledger, numbers):
    roles = {"spenders": "agent", "approvers": "dana", "reconcilers": "rae"}
    policy = {"budgets": {f"t{n}": roles for n in numbers}}
    ledger._session.backend.run(Request(apply_policy, {"policy": policy}))


def everything(list_, **filters):
    pages = [list_(**filters)]
    while pages[-1].next:
        pages.append(list_(**filters, after=pages[-1].next))
    return [[one.id for one in page] for page in pages]


def test_a_role_on_many_roots_costs_at_most_twice_what_ten_do(ledger, backend, receiver):
    add_roots(ledger, range(10))
    ledger.set_workflow("support", actor="agent", budgets="*", sources="desk")
    agent, dana, rae = map(ledger.acting_as, ("agent", "dana", "rae"))
    handlers = [earmark.handler("support")(print)]
    uses = {
        "operations": agent.operations,
        "jobs": agent.jobs,
        "events": dana.events,
        "workflows": dana.workflows,
        "inbox": dana.inbox,
        "worker": earmark.Worker(agent, handlers, receivers={"pay": receiver}).drain,
        "reconciler": earmark.Worker(rae, [], receivers={"pay": receiver}).drain,
    }

    def costs():
        return {name: effort_of(backend, use).total() for name, use in uses.items()}

    few = costs()
    add_roots(ledger, range(10, 1100))
    many = costs()
    assert {name: cost for name, cost in many.items() if cost > 2 * few[name]} == {}
    assert len(agent.budgets()) == 1100
    reserved(agent, "mine", "1 USD", "t1099")
    ledger.set_budget("t1099-other", spenders="rival")
    reserved(ledger.acting_as("rival"), "theirs", "1 USD", "t1099-other")
    assert [one.id for one in dana.operations()] == ["mine"]
    assert ledger.verify().ok


@pytest.mark.parametrize("few", [0, 16])
def test_lists_follow_roles_as_they_are_given_and_taken(ledger, monkeypatch, few):
    monkeypatch.setattr(visibility, "FEW", few)
    # Names that sort between a path and its children, or just after them.
    paths = ["a", "a b", "a-b", "a0", "a/b", "a/b-c", "a/b/c", "a/c", "a-b/c", "é"]
    choose, holders = random.Random(1), {}
    for path in paths + choose.choices(paths, k=30):
        role = choose.choice(["spenders", "approvers", "reconcilers"])
        holders[path, role] = choose.sample(["ann", "bob"], choose.choice([0, 0, 1, 2]))
        ledger.set_budget(path, **{role: holders[path, role]})
        for actor in ("ann", "bob"):
            tops = [top + "/" for (top, _), actors in holders.items() if actor in actors]
            expected = {p for p, _ in holders if (p + "/").startswith(tuple(tops))}
            assert {one.path for one in ledger.acting_as(actor).budgets()} == expected
    assert ledger.verify().ok


def test_verify_finds_a_role_that_no_budget_gives(ledger, database):
    ledger.set_budget("acme", approvers="dana")
    sql(database, "UPDATE roles SET actor = 'eve'")
    assert ledger.verify().problems == (
        "The index of roles does not match what dana may do in acme.",
        "The index of roles does not match what eve may do in acme.",
    )


def test_a_page_reads_neither_a_large_tenants_history_nor_its_neighbours(
    ledger, backend, database, clock
):
    for name in ("large", "small"):
        ledger.set_budget(name, spenders=["agent", name])
    ledger.set_workflow("support", actor="agent", budgets="*", sources="desk")
    ids = count()

    def deliver(tenant, many):
        for _ in range(many // 10):
            clock.advance(1)
            events = [
                earmark.Event(id=next(ids), workflow="support", spend_from=tenant)
                for _ in range(10)
            ]
            ledger.deliver_many("desk", events)

    def lists():
        if backend == "postgres":
            sql(database, "ANALYZE jobs, events, budgets")  # As autovacuum would.
        for reader in map(ledger.acting_as, ("large", "small")):
            for list_ in (reader.jobs, reader.events):
                assert len(list_(limit=5, after=list_(limit=5).next)) == 5
            assert len(reader.events(id="0")) < 2
            assert not reader.jobs(state="failed") and not ledger.events(outcome="stale")
        assert len(ledger.acting_as("small").budgets()) == 1
        assert len(ledger.acting_as("small").jobs("support")) == 10
        assert not ledger.jobs("unused") and not ledger.events("unused")
        assert len(ledger.jobs("support", limit=5)) == len(ledger.events("desk", limit=5)) == 5

    deliver("small", 10)
    deliver("large", 500)
    before = effort_of(backend, lists)
    deliver("large", 1500)
    add_roots(ledger, range(500))
    assert grown(before, effort_of(backend, lists), by=100) == {}


def test_a_page_of_large_payloads_ends_early_and_the_next_goes_on(ledger, monkeypatch, clock):
    monkeypatch.setattr(paging, "MAX_PAGE_BYTES", 2500)
    shop(ledger)
    jobs = []
    for id, size in enumerate([1, 1000, 1000, 1000, 9000]):
        clock.advance(1)
        jobs.append(send(ledger, id, data="x" * size).job_id)
    assert everything(ledger.events) == [["4"], ["3", "2", "1"], ["0"]]
    assert everything(ledger.jobs) == [jobs[4:], jobs[3:0:-1], jobs[:1]]
    assert everything(ledger.events, limit=2) == [["4"], ["3", "2"], ["1", "0"]]
    buyer = ledger.acting_as("buyer")
    for id in "abc":
        quote, approval = approved(buyer, "1 USD", "purchasing")
        buyer.reserve(id, quote.id, approval.id)
        buyer.claim_dispatch(id, claim := "claim-0123456789abcdef")
        buyer.settle(id, claim, earmark.Applied(result="x" * 2000))
    assert everything(buyer.operations) == [["c", "b"], ["a"]]
