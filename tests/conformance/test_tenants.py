"""One workflow for many tenants."""

import pytest
from support.effort import effort_of, grown
from support.jobs import buying, running, until
from support.sql import sql

import earmark


def add_tenant(ledger, name):
    ledger.set_budget(name, limits="100 USD", spenders="agent", approvers=f"{name}-lead")
    ledger.set_budget(f"{name}/support")


@pytest.fixture
def desk(ledger):
    """Delivers events to a workflow that serves acme and globex."""
    for name in ("acme", "globex"):
        add_tenant(ledger, name)
    ledger.set_workflow("support", actor="agent", budgets=["*/support"], sources="desk")

    def deliver(id, tenant=None, **fields):
        fields = {"spend_from": tenant and f"{tenant}/support", **fields}
        return ledger.deliver("desk", earmark.Event(id=id, workflow="support", **fields))

    return deliver


def backlog(ledger, tenant, ids):
    events = [
        earmark.Event(id=f"{tenant}-{n}", workflow="support", spend_from=f"{tenant}/support")
        for n in ids
    ]
    ledger.deliver_many("desk", events)


def drained(ledger):
    ran = []
    handler = earmark.handler("support")(lambda job: ran.append(job.event.id))
    earmark.Worker(ledger, [handler]).drain()
    return ran


def due(ledger, limit=100):
    return [ledger.job(one.id).event.id for one in ledger.due_jobs({"support": [1]}, limit=limit)]


def test_each_event_spends_from_the_budget_that_it_picks(ledger, desk, receiver):
    buy = buying(receiver)
    desk("E1", "acme", data=10)
    desk("E2", "globex", data=25)
    handler = earmark.handler("support")(lambda job: buy(job.event.id, job.event.data))
    earmark.Worker(ledger.acting_as("agent"), [handler]).drain()
    spent = [str(ledger.balances(name)[0].committed) for name in ("acme", "globex")]
    assert spent == ["10 USD", "25 USD"]
    lead = ledger.acting_as("acme-lead")
    assert [event.id for event in lead.events()] == [job.event.id for job in lead.jobs()] == ["E1"]
    assert desk("E1", "globex", data=10).outcome == "conflict"
    assert ledger.verify().ok


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "has no default budget"),
        ({"spend_from": "acme"}, "not one of the budgets"),
        ({"spend_from": "acme/eu/support"}, "not one of the budgets"),
        ({"spend_from": "acme/Support"}, "not one of the budgets"),
        ({"spend_from": "nobody/support"}, "No admin has set"),
        ({"spend_from": "initech/support"}, "No admin has set"),
        ({"spend_from": "acme/support", "resource": "order-1"}, "must start with acme/"),
        ({"spend_from": "acme/support", "resource": "globex/order-1"}, "must start with acme/"),
        ({"spend_from": "acme/support", "resource": "acme2/order-1"}, "must start with acme/"),
    ],
)
def test_an_event_that_picks_wrongly_is_denied_and_changes_nothing(ledger, desk, fields, cause):
    ledger.set_source("desk", authoritative=True)
    ledger.set_budget("acme/eu")
    ledger.set_budget("acme/eu/support")
    ledger.set_budget("initech", spenders="agent")
    with ledger.acting_as("agent").task("initech/support"):
        pass
    decision = desk("E1", **fields, **({"version": 5} if "resource" in fields else {}))
    assert decision.outcome == "denied" and cause in decision.reason
    assert not ledger.jobs() and not ledger.acting_as("globex-lead").events()
    with pytest.raises(earmark.NotFound):
        ledger.resource(fields.get("resource", "none"))


def test_an_event_for_a_tenant_that_came_later_can_be_readmitted(ledger, desk):
    assert desk("E1", "initech").outcome == "denied"
    add_tenant(ledger, "initech")
    assert ledger.job(ledger.readmit("desk", "E1").job_id).budget == "initech/support"
    assert [event.id for event in ledger.acting_as("initech-lead").events()] == ["E1"]


def test_the_default_budget_serves_events_that_pick_none_and_sees_no_others(ledger, desk):
    ledger.set_workflow("support", budget="globex")
    assert ledger.job(desk("E1").job_id).budget == "globex"
    assert desk("E2", resource="order-1").outcome == "denied"
    assert desk("E3", "initech").outcome == "denied"
    assert {event.id for event in ledger.acting_as("globex-lead").events()} == {"E1", "E2"}
    ledger.set_workflow("support", budgets=None)
    assert desk("E4", "acme").outcome == "denied"
    assert desk("E5", spend_from="globex").outcome == "admitted"
    with pytest.raises(earmark.InvalidInput, match="needs an actor and a budget"):
        ledger.set_workflow("support", budget=None)
    with pytest.raises(earmark.InvalidInput, match="one '\\*' for each level"):
        ledger.set_workflow("support", budgets="**/support")


def test_a_job_is_denied_once_its_budget_is_taken_off_the_list(ledger, desk):
    acme, globex = desk("E1", "acme").job_id, desk("E2", "globex").job_id
    ledger.set_workflow("support", budgets="globex/*")
    assert [ledger.claim_job(id).outcome for id in (acme, globex)] == ["denied", "claimed"]


def test_a_job_whose_budget_was_dropped_does_not_stand_for_a_later_event(ledger, desk):
    ledger.set_budget("acme/sales")
    ledger.set_resource("acme/order-1")
    first = desk("E1", "acme", resource="acme/order-1").job_id
    ledger.set_workflow("support", budgets="*/sales")
    assert desk("E2", spend_from="acme/sales", resource="acme/order-1").outcome == "admitted"
    assert ledger.job(first).state == "superseded"


def test_an_event_does_not_coalesce_into_a_job_of_another_budget(ledger, desk):
    ledger.set_budget("acme/sales")
    ledger.set_workflow("support", budgets="*/*", overlap="coalesce")
    ledger.set_resource("acme/order-1")
    first = desk("E1", "acme", resource="acme/order-1").job_id
    second = desk("E2", spend_from="acme/sales", resource="acme/order-1").job_id
    assert (ledger.job(first).state, ledger.job(second).budget) == ("superseded", "acme/sales")


def test_a_running_worker_serves_a_new_tenant(ledger, desk):
    worker = earmark.Worker(ledger.acting_as("agent"), [earmark.handler("support")(lambda _: None)])
    with running(worker):
        first = desk("E1", "acme").job_id
        until(lambda: ledger.job(first).state == "succeeded")
        add_tenant(ledger, "initech")
        second = desk("E2", "initech").job_id
        until(lambda: ledger.job(second).state == "succeeded")


def test_budgets_take_turns_however_few_jobs_are_asked_for(ledger, desk, clock):
    add_tenant(ledger, "initech")
    for tenant, many in (("acme", 5), ("globex", 1), ("initech", 2)):
        backlog(ledger, tenant, range(many))
        clock.advance(1)
    in_turn = [
        "acme-0",
        "globex-0",
        "initech-0",
        "acme-1",
        "initech-1",
        "acme-2",
        "acme-3",
        "acme-4",
    ]
    assert (due(ledger), due(ledger, 7), due(ledger, 2)) == (in_turn, in_turn[:7], in_turn[:2])
    claimed = []
    while found := ledger.due_jobs({"support": [1]}, limit=1):
        claimed.append(ledger.claim_job(found[0].id).job.event.id)
    assert claimed == in_turn


def test_a_backlog_does_not_starve_a_later_tenant(ledger, desk, clock):
    backlog(ledger, "acme", range(60))
    clock.advance(1)
    backlog(ledger, "globex", range(2))
    assert {"globex-0", "globex-1"} <= set(drained(ledger)[:4])


def test_a_frozen_tenant_waits_and_holds_up_nobody(ledger, desk):
    ledger.freeze("acme")
    backlog(ledger, "acme", range(3))
    ledger.freeze("acme/support")
    ledger.freeze("acme/support", reason="another reason")
    backlog(ledger, "globex", range(1))
    assert due(ledger, 1) == drained(ledger) == ["globex-0"]
    ledger.unfreeze("acme")
    assert due(ledger) == [] and ledger.verify().ok
    ledger.unfreeze("acme/support")
    assert drained(ledger) == ["acme-0", "acme-1", "acme-2"]


@pytest.mark.backends("sqlite", "postgres")
def test_finding_work_reads_no_backlog_and_no_frozen_or_surplus_tenant(ledger, desk, backend):
    def add_tenants(numbers):
        for n in numbers:
            add_tenant(ledger, f"t{n}")
            backlog(ledger, f"t{n}", range(2))
            if n % 2:
                ledger.freeze(f"t{n}")

    def find():
        assert len(ledger.due_jobs({"support": [1]}, limit=4)) == 4

    add_tenants(range(10))
    small = effort_of(backend, find)
    backlog(ledger, "t0", range(2, 250))
    backlog(ledger, "t1", range(2, 250))
    add_tenants(range(10, 70))
    assert grown(small, effort_of(backend, find), by=10) == {}


@pytest.mark.backends("sqlite", "postgres")
def test_verify_finds_a_queue_that_would_hide_its_jobs(ledger, desk, database):
    desk("E1", "acme")
    sql(database, "UPDATE job_queues SET due_at = NULL")
    assert ledger.verify().problems == (
        "The queue of support in acme/support does not match its jobs and freezes.",
    )


def test_the_most_handlers_and_versions_can_be_asked_about(ledger, desk):
    job_id = desk("E1", "acme").job_id
    handlers = {f"w{n}": list(range(70 * n + 1, 70 * n + 71)) for n in range(999)}
    found = ledger.due_jobs(handlers | {"support": list(range(1, 1001))}, limit=1000)
    assert [one.id for one in found] == [job_id]
    assert ledger.due_jobs({}) == ledger.due_jobs({"support": []}) == []
