"""Standing approvals."""

from contextvars import copy_context
from datetime import timedelta
from functools import partial

import pytest
from support.races import race
from support.shop import Shop, approve, request
from support.spending import approved, refused, reserved

import earmark


@pytest.fixture
def dana(ledger, agent):
    ledger.set_rule("acme", "lead", limit="50 USD", per="order", actions="refund", ask=True)
    yield ledger.acting_as("dana")
    assert ledger.verify().problems == ()


def left(ledger):
    return [grant.left.value for grant in ledger.grants("acme")]


def test_a_grant_pays_up_to_its_limit_until_it_expires(ledger, dana, shop, clock):
    grant = dana.grant("acme", "500 USD", expires_in=3600, note="the outage")
    assert (grant.by, grant.left, grant.expires_at) == (
        "dana",
        grant.limit,
        clock.now() + timedelta(hours=1),
    )
    shop.refund("small", 50)
    answers = race(*(partial(copy_context().run, shop.refund, order, 100) for order in "ABCDEF"))
    assert sum(isinstance(one, earmark.ApprovalRequired) for one in answers) == 1
    assert (len(shop.paid), left(ledger)) == (6, [0])
    paid = next(o for o in ledger.operations() if o.amount.value == 100)
    assert f"The vote of dana for {paid.id} came from the grant {grant.id}" in str(
        ledger.why(paid.id)
    )
    assert len({operation.approval_id for operation in ledger.operations()}) == 6
    dana.grant("acme", "500 USD", expires_in=3600)
    clock.advance(3600)
    request(shop.refund, "G", 100)
    assert (len(shop.paid), left(ledger)) == (6, [])


def test_a_release_refills_a_grant_and_a_credit_does_not(ledger, dana, shop, receiver):
    dana.grant("acme", "150 USD", expires_in=60)
    receiver.reject()
    shop.refund("A", 100)
    assert left(ledger) == [150]
    shop.refund("A", 100)
    ledger.credit(ledger.operations(state="succeeded")[0].id, "100 USD", key="back")
    assert left(ledger) == [50]
    request(shop.refund, "B", 100)


def test_the_grant_that_expires_first_pays(ledger, dana, shop):
    dana.grant("acme", "300 USD", expires_in=200)
    ledger.acting_as("erin").grant("acme", "150 USD", expires_in=100)
    shop.refund("A", 100)
    assert left(ledger) == [50, 300]
    shop.refund("B", 100)
    assert left(ledger) == [50, 200]


def test_a_grant_covers_only_its_calls_and_votes_only_where_its_maker_would(ledger, dana, shop):
    ledger.set_rule("acme", "finance", limit="500 USD/call", ask=["fin"])
    dana.grant("acme", "9000 USD", expires_in=60, actions="ref*", where={"customer": "c1"})
    request(shop.refund, "A", 100, "c2")
    request(shop.refund, "B", 100, None)
    large = request(shop.refund, "C", 600)
    assert [(r.rule, r.missing) for r in large.reasons] == [("finance", 1), ("lead", 0)]
    assert left(ledger) == [9000]
    assert approve(ledger, "fin", large).state == "granted"
    shop.refund("C", 600)
    fin = ledger.acting_as("fin")
    own = fin.grant("acme", "700 USD", expires_in=120)
    shop.refund("D", 700)
    assert (left(ledger), shop.paid) == ([7700, 0], [("C", 600), ("D", 700)])
    assert [grant.id for grant in fin.grants("acme")] == [own.id]


def test_a_grant_never_overrides_a_rejection(ledger, dana, shop, clock):
    ledger.set_budget("acme", approve_above="90 USD")
    dana.reject(request(shop.refund, "A", 80).quote.id)
    dana.reject(request(shop.store_credit, "B", 100).quote.id)
    dana.grant("acme", "9000 USD", expires_in=timedelta(days=31))
    request(shop.refund, "A", 10, line=2)
    request(shop.store_credit, "B", 99)
    for _ in range(2):  # Past the life of the rejected quote, and of the one after it.
        clock.advance(timedelta(days=2))
        request(shop.store_credit, "B", 100)
    assert (shop.paid, left(ledger)) == ([], [9000])


def test_a_grant_does_not_pay_what_was_rejected_in_another_task(ledger, agent, dana, receiver):
    ledger.set_budget("acme", approve_above="90 USD")
    shop = Shop(receiver)

    def ask_in(task):
        with agent.task(task):
            return request(shop.store_credit, "B", 100)

    first = ask_in("acme/first")
    dana.reject(ask_in("acme/second").quote.id)
    dana.grant("acme", "9000 USD", expires_in=60)
    assert ask_in("acme/first").quote.id == first.quote.id
    assert (dana.review(first.quote.id).votes_missing, shop.paid) == (1, [])


@pytest.mark.parametrize("key", ["{order}", None])
def test_a_late_rejection_holds_for_the_request_that_took_its_place(ledger, agent, dana, key):
    ledger.set_budget("acme", approve_above="90 USD")
    paid = []

    @earmark.action(cost="100 USD", key=key)
    def pay(order):
        paid.append(order)

    def ask_about(customer):
        with agent.task("acme/ticket", labels={"customer": customer}):
            return request(pay, 1001).quote

    withdrawn, waiting = ask_about("ann"), ask_about("bob")
    dana.reject(withdrawn.id)
    dana.grant("acme", "9000 USD", expires_in=60)
    assert (ask_about("bob").id, paid, left(ledger)) == (waiting.id, [], [9000])
    dana.approve(waiting.id, waiting.digest)
    with agent.task("acme/ticket", labels={"customer": "bob"}):
        pay(1001)
    assert (paid, left(ledger)) == ([1001], [9000])


def test_a_grant_does_not_vote_again_once_a_person_has_revoked_the_approval(agent, dana):
    dana.grant("acme", "9000 USD", expires_in=60)
    quote, approval = approved(agent, "100 USD", "acme", action="refund", labels={"order": "A"})
    agent.reserve("first", quote.id, approval.id)
    dana.revoke(approval.id)
    agent.approve(quote.id, quote.digest, id="again")
    with refused("approval_required"):
        agent.reserve("second", quote.id, "again")
    dana.approve(quote.id, quote.digest)
    assert agent.reserve("second", quote.id, "again").state == "reserved"


@pytest.mark.parametrize("end", ["revoked", "expired", "no longer an approver", None])
def test_a_grant_is_checked_again_at_dispatch(ledger, agent, dana, receiver, clock, end):
    grant = dana.grant("acme", "100 USD", expires_in=60)
    reserved(agent, "op", "100 USD", "acme", action="refund", labels={"order": "A"})
    if end == "revoked":
        ledger.acting_as("erin").revoke_grant(grant.id)
    elif end == "expired":
        clock.advance(60)
    elif end:
        ledger.set_budget("acme", approvers="erin")
    expected = ("released", 0) if end else ("succeeded", 1)
    assert (agent.dispatch("op", receiver).state, receiver.calls) == expected


@pytest.mark.parametrize("before_it_waits", [False, True])
def test_making_a_grant_wakes_the_jobs_that_it_covers(
    ledger, agent, dana, receiver, before_it_waits
):
    shop, jobs = Shop(receiver), []
    ledger.set_workflow("desk", actor="agent", budget="acme", sources="mail")
    grant = partial(dana.grant, "acme", "100 USD", expires_in=60, where={"customer": "c1"})
    for customer in ("c2", "c1"):
        claim = ledger.claim_job(
            ledger.deliver("mail", earmark.Event(id=customer, workflow="desk")).job_id
        )
        with agent.task(claim.job.task, lease=claim.lease):
            asked = request(shop.refund, customer, 100, customer)
        if customer == "c1" and before_it_waits:
            grant()
        jobs.append(agent.finish_job(claim.job.id, claim.lease, waiting_for=asked.quote.id).id)
    if not before_it_waits:
        grant()
    assert [ledger.job(id).state for id in jobs] == ["waiting", "pending"]


def test_who_may_grant_and_revoke(ledger, agent, dana):
    ledger.set_rule("acme", "finance", ask=["fin"])
    for actor in ("agent", "rae", "stranger"):
        with refused("denied"):
            ledger.acting_as(actor).grant("acme", "1 USD", expires_in=60)
    with refused("invalid_input", "at most 31 days"):
        dana.grant("acme", "1 USD", expires_in=timedelta(days=31, seconds=1))
    with refused("invalid_input"):
        dana.grant("acme", "1 USD/day", expires_in=60)
    grant = dana.grant("acme", "1 USD", expires_in=60)
    for actor in ("agent", "fin"):
        with refused("denied"):
            ledger.acting_as(actor).revoke_grant(grant.id)
    assert left(ledger) == [1]
    assert dana.revoke_grant(grant.id) == ledger.revoke_grant(grant.id)
    assert left(ledger) == []
