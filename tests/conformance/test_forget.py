"""Erasing one customer: nothing of theirs can be read afterwards, and all else holds."""

from contextlib import suppress
from datetime import timedelta

import pytest
from support.refunds import Shop
from support.spending import refused, reserved
from support.sql import sql

import earmark
from earmark import Applied, Found, NoEffect

ZOE = "Zoë-private"


@pytest.fixture
def shop(ledger):
    return Shop(ledger)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("earmark.audit.erasing.BATCH", 2)


def tables_with(database, text):
    names = "SELECT name FROM sqlite_schema WHERE type = 'table'"
    if database.startswith("postgres"):
        names = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
    rows = {name: sql(database, f"SELECT * FROM {name}") for (name,) in sql(database, names)}
    return {name for name in rows if text in repr(rows[name])}


def kinds(found):
    return sorted(one.kind for one in found)


def run_job(ledger, job_id, function):
    earmark.Worker(ledger, [earmark.handler("support")(function)]).drain()
    return ledger.job(job_id)


def test_nothing_of_a_customer_can_be_read_from_any_table(ledger, shop, database, clock, backend):
    dana = ledger.acting_as("dana")
    ledger.set_notification("all", url_env="UNSET", secret_env="UNSET", on=["approval", "reversal"])
    ledger.set_rule("acme", "lead", limit="50 USD", per=["customer", "order"], ask=True)
    for n in range(3):
        shop.refund(ZOE, f"private-{n}", note="private words")
    approved = shop.ask(ZOE, "private-approved", 60, note="private words")
    dana.approve(approved.id, approved.digest)
    shop.refund(ZOE, "private-approved", 60, note="private words")
    dana.reject(shop.ask(ZOE, "private-rejected", 70).id, reason="too much")
    shop.ask(ZOE, "private-unanswered", 80)
    shop.refuse(ZOE, "private-refused")
    labels = {"customer": ZOE, "order": "private-outside"}
    outside = ledger.record(
        "acme", "5 USD", action="refund", reference="x", key="private", labels=labels
    )
    ledger.reverse(outside.id, reason="it bounced")
    dana.grant("acme", "1 USD", expires_in=60, where={"customer": ZOE})
    ledger.create_token("agent", task="acme", labels={"customer": ZOE}, expires_in=60)

    def handle(job):
        job.save({"step": "private state"})
        shop.action("private-in-job", 1)
        if job.attempts == 1:
            raise RuntimeError("private error")

    job_id = shop.deliver("t1", ZOE, {"body": "private payload"}).job_id
    shop.deliver("t1", ZOE, {"body": "another private payload"})
    shop.deliver("t2", ZOE, {"body": "private payload"}, workflow="nowhere")
    run_job(ledger, job_id, handle)
    clock.advance(timedelta(days=2))
    assert run_job(ledger, job_id, handle).state == "succeeded"
    everywhere = {"quotes", "operations", "refusals", "events", "jobs", "grants", "tokens"}
    assert tables_with(database, "private") - {"replies"} == everywhere
    balances = ledger.balances("acme")

    done = ledger.forget("acme", "customer", ZOE)

    assert tables_with(database, "private") == set()
    assert sql(database, "SELECT count(*) FROM terms") == [(0,)]
    assert done.left == ()
    assert kinds(done.erased) == [
        *["event"] * 2, "grant", "job", *["operation"] * 6, *["quote"] * 3, "refusal", "token"
    ]  # fmt: skip
    assert ledger.balances("acme") == balances
    assert ledger.verify().problems == ()
    assert "were erased" in ledger.why(approved.id).summary
    assert ledger.forget("acme", "customer", ZOE) == earmark.Forgotten((), ())
    assert shop.deliver("t1", ZOE, {"body": "private payload"}).outcome == "duplicate"
    assert tables_with(database, "private") == set()


def test_other_customers_and_other_tenants_are_whole(ledger, shop):
    mine = shop.refund("c1", "A-1")
    others = [
        shop.refund("c2", "c1"),
        shop.refund("c10", "A-2"),
        shop.refund("c1", "A-1", path="acme-eu"),
    ]
    quotes = [ledger.review(one.quote_id).quote for one in others]
    assert ledger.forget("acme", "customer", "c1").erased == (Found("operation", mine.id),)
    assert [ledger.operation(one.id) for one in others] == others
    assert [ledger.review(one.quote_id).quote for one in others] == quotes
    assert {found.id for found in ledger.find("c1")} == {others[0].id, others[2].id}
    erased = ledger.operation(mine.id)
    assert (erased.labels, erased.key, erased.result, erased.result_gone) == ({}, None, None, True)
    assert ledger.verify().problems == ()


def test_caps_still_count_and_a_repeat_does_not_pay(ledger, shop):
    cap = {"limit": "100 USD", "per": "customer", "where": {"order": "A-*"}}
    ledger.set_rule("acme", "cap", **cap)
    shop.refund("c1", "A-1", 70)
    ledger.forget("acme", "customer", "c1")
    with refused("expired", "already succeeded"):
        shop.refund("c1", "A-1", 70)
    with refused("over_budget"):
        shop.refund("c1", "A-2", 31)
    # Both of these count the history afresh.
    ledger.set_rule("acme", "cap", **cap | {"limit": "100 USD/30 days"})
    ledger.set_rule("acme", "new", limit="500 USD", per="customer")
    for rule in ("cap", "new"):
        [balance] = ledger.balances("acme", rule=rule, labels={"customer": "c1"})
        assert balance.committed.value == 70
    assert len(shop.sent) == 1
    assert ledger.verify().problems == ()


def test_a_rejection_still_stands(ledger, shop):
    ledger.set_rule("acme", "lead", limit="50 USD", per="order", ask=True)
    ledger.acting_as("dana").reject(shop.ask("c1", "A-1", 60).id, reason="not owed")
    ledger.forget("acme", "customer", "c1")
    with refused("approval_rejected"):
        shop.refund("c1", "A-1", 60)
    shop.ask("c1", "A-1", 5, line=2)
    assert shop.sent == []


def test_unfinished_work_is_left_until_it_has_finished(ledger, shop):
    agent, labels, token = ledger.acting_as("agent"), {"customer": "c1"}, "a-token-long-enough"
    asked = shop.ask("c1", "A-1")
    unknown = reserved(agent, "unknown", "5 USD", "acme", labels=labels)
    agent.claim_dispatch("unknown", token)
    job_id = shop.deliver("t1", "c1", "a payload").job_id
    grant = ledger.acting_as("dana").grant("acme", "1 USD", expires_in=60, where=labels)
    unfinished = {
        *(Found("quote", asked.id), Found("quote", unknown.quote_id), Found("job", job_id)),
        *(Found("operation", "unknown"), Found("event", "desk/t1"), Found("grant", grant.id)),
    }
    done = ledger.forget("acme", "customer", "c1")
    assert (done.erased, set(done.left)) == ((), unfinished)
    assert ledger.job(job_id).event.data == "a payload"
    ledger.acting_as("dana").reject(asked.id)
    agent.settle("unknown", token, NoEffect("declined"))
    ledger.cancel_job(job_id)
    ledger.revoke_grant(grant.id)
    done = ledger.forget("acme", "customer", "c1")
    assert (set(done.erased), done.left) == (unfinished, ())
    # A receipt that comes late is booked, but not kept.
    agent.settle("unknown", token, Applied({"name": "Zoë"}))
    late = ledger.operation("unknown")
    assert (late.committed.value, late.result, late.result_gone) == (5, None, True)
    assert ledger.verify().problems == ()


def test_an_operation_whose_settled_function_is_due_is_left(ledger, shop):
    @shop.action.settled
    def tell_the_shop(operation, call):
        raise ConnectionError

    with suppress(ConnectionError):
        shop.refund("c1", "A-1")
    done = ledger.forget("acme", "customer", "c1")
    assert (done.erased, kinds(done.left)) == ((), ["operation"])


def test_a_call_that_is_refused_again_can_be_erased_again(ledger, shop, database, clock):
    for _ in range(2):
        shop.refuse("private", "private-order")
        assert kinds(ledger.find("private-order")) == ["refusal"]
        assert ledger.verify().problems == ()
        assert kinds(ledger.forget("acme", "customer", "private").erased) == ["refusal"]
        assert tables_with(database, "private") == set()
        clock.advance(1)


def test_only_an_admin_erases_and_only_what_is_named(ledger, shop):
    shop.refund("7", "A-1")
    with refused("denied"):
        ledger.acting_as("dana").forget("acme", "customer", "7")
    with refused("not_found"):
        ledger.forget("acne", "customer", "7")
    for label, value in ("Customer", "7"), ("customer", " "), ("customer", None):
        with refused("invalid_input"):
            ledger.forget("acme", label, value)
    assert ledger.forget("acme", "customer", "*").erased == ()
    assert kinds(ledger.forget("acme", "customer", 7).erased) == ["operation"]


def test_prune_removes_keys_and_leaves_labels(ledger, shop, database, clock):
    paid = shop.refund("c1", "A-1", line=770077007700770)
    shop.ask("c1", "A-2", line=770077007700770)
    shop.refuse("c1", "A-3", line=770077007700770)
    clock.advance(timedelta(days=2))
    assert kinds(ledger.find(770077007700770)) == ["operation", "quote", "refusal"]
    pruned = ledger.prune(0)
    assert (pruned.operations, pruned.quotes, pruned.refusals) == (1, 2, 1)
    assert tables_with(database, "770077007700770") <= {"replies"}
    assert kinds(ledger.find(770077007700770)) == []
    assert kinds(ledger.find("c1")) == ["operation", "quote", "refusal"]
    assert ledger.operation(paid.id).labels == paid.labels
    assert ledger.verify().problems == ()
