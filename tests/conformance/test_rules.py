"""A business's own rules, each shown by what its provider was asked to pay."""

import asyncio
import subprocess
import sys
from contextvars import copy_context
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from support.races import race
from support.shop import Shop, approve, request
from support.spending import approved, refused, reserved
from support.sql import sql

import earmark
from earmark.cli.common import run
from earmark.spending.calls import begin_call

CAP = {"limit": "150 USD/30 days", "per": "customer"}
LEAD = {"actions": "refund", "limit": "50 USD", "per": "order", "ask": True}


@pytest.fixture(autouse=True)
def the_counters_agree_afterwards(ledger):
    yield
    assert ledger.verify().problems == ()


def at_once(*calls):
    return race(*(partial(copy_context().run, *call) for call in calls))


def left(ledger, rule, **labels):
    [balance] = ledger.balances("acme", rule=rule, labels=labels)
    return balance.available.value


PROCESS = """
import sys, earmark
from earmark.testing import SimulatedReceiver
database, till, n = sys.argv[1:]
@earmark.action(cost="40 USD", key="{order}")
def refund(order: str):
    return SimulatedReceiver(till).apply(earmark.current_call())
with earmark.connect(database).acting_as("agent").task(f"acme/{n}", labels={"customer": "new"}):
    print(flush=True)
    input()
    try:
        refund(n)
    except earmark.OverBudget as refusal:
        print(refusal.rule)
"""


@pytest.mark.backends("sqlite", "postgres")
def test_eight_processes_share_one_customers_cap(ledger, shop, database, receiver, tmp_path):
    ledger.set_rule("acme", "cap", **CAP)
    command = [sys.executable, "-c", PROCESS, database, tmp_path / "receiver.db"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    agents = [subprocess.Popen([*command, str(n)], **pipes) for n in range(8)]
    for one in agents:
        one.stdout.readline()
    for one in agents:
        print(file=one.stdin, flush=True)
    assert sorted(one.communicate()[0] for one in agents) == [""] * 3 + ["cap\n"] * 5
    assert receiver.calls == 3
    shop.refund("B-1", 150, "another")
    assert receiver.calls == 4


def test_a_rolling_window_does_not_reset_with_the_month(ledger, shop, clock):
    ledger.set_rule("acme", "cap", **CAP)
    clock.set(datetime(2027, 1, 31, 23, tzinfo=UTC))
    shop.refund("A-1", 150)
    clock.set(datetime(2027, 2, 1, 1, tzinfo=UTC))
    with refused("over_budget", "rule cap of acme .* for this customer") as caught:
        shop.refund("A-2", 1)
    # Steps of 12 hours: it was paid in the one that ends on 1 February, and leaves 30 days after that.
    leaves = datetime(2027, 3, 3, tzinfo=UTC)
    assert (caught.value.rule, caught.value.balance.resets_at) == ("cap", leaves)
    assert "is committed. Wait until 2027-03-03 00:00:00 UTC" in str(caught.value)
    clock.set(leaves - timedelta(microseconds=1))
    assert left(ledger, "cap", customer="c1") == 0
    clock.set(datetime(2027, 3, 4, tzinfo=UTC))
    shop.refund("A-3", 150)
    assert shop.paid == [("A-1", 150), ("A-3", 150)]


def test_held_money_never_ages_and_only_its_customer_hears_of_it(ledger, shop, clock, receiver):
    ledger.set_rule("acme", "cap", **CAP)
    held = {}
    for customer in ("c1", "c11"):
        receiver.lose_reply()
        with refused("outcome_unknown") as caught:
            shop.refund(f"of {customer}", 100, customer)
        held[customer] = caught.value.operation.id
    clock.advance(timedelta(days=40))
    with refused("over_budget", held["c1"]) as caught:
        shop.refund("A-2", 60)
    assert [hold.operation_id for hold in caught.value.holds] == [held["c1"]]
    assert receiver.calls == 2


def test_a_count_of_one_action(ledger, shop):
    ledger.set_rule("acme", "often", actions="refund", limit="3 calls/7 days", per="customer")
    for order in "ABC":
        shop.refund(order, 1)
    shop.store_credit("D", 1)
    with refused("over_budget"):
        shop.refund("E", 1)
    assert [order for order, _ in shop.paid] == list("ABCD")


def test_splitting_is_no_way_round_a_limit(ledger, shop):
    ledger.set_rule("acme", "lead", **LEAD)
    answers = at_once(*((shop.refund, "A-1", 40, "c1", line) for line in range(3)))
    asked = [one for one in answers if isinstance(one, earmark.ApprovalRequired)]
    assert (shop.paid, len(asked)) == ([("A-1", 40)], 2)
    text = "order A-1 would reach 80 USD; the limit without approval is 50 USD"
    assert asked[0].reasons == (earmark.Reason("lead", "acme", text, ("dana", "erin"), 1),)
    assert [item.reasons for item in ledger.acting_as("dana").inbox()] == [asked[0].reasons] * 2


def test_a_rejection_makes_its_order_ask_at_any_amount(ledger, shop, clock):
    ledger.set_rule("acme", "lead", **LEAD)
    ledger.acting_as("dana").reject(request(shop.refund, "A-1", 120).quote.id, reason="80 at most")
    with refused("approval_rejected", "80 at most.*ask people again with other arguments"):
        shop.refund("A-1", 120)
    asked = request(shop.refund, "A-1", 40, line=2)
    shown = "dana rejected 120 USD for order A-1 at 2026-03-02 12:00:00 UTC: 80 at most"
    assert ledger.review(asked.quote.id).reasons[0].text == shown
    shop.refund("A-2", 40)
    # Approving less than was rejected ends nothing.
    approve(ledger, "dana", asked)
    shop.refund("A-1", 40, line=2)
    clock.advance(timedelta(days=31, microseconds=-1))
    request(shop.refund, "A-1", 1, line=3)
    clock.advance(timedelta(microseconds=1))
    shop.refund("A-1", 1, line=4)
    assert shop.paid == [("A-2", 40), ("A-1", 40), ("A-1", 1)]


def test_approving_the_rejected_amount_ends_a_rejection(ledger, shop):
    ledger.set_rule("acme", "lead", **LEAD | {"limit": "50 USD/call"})
    ledger.reject(request(shop.refund, "A-1", 120).quote.id)
    approve(ledger, "dana", request(shop.refund, "A-1", 120, line=2))
    shop.refund("A-1", 10, line=3)
    assert shop.paid == [("A-1", 10)]


@pytest.mark.parametrize(("first", "second"), [("dana", "fin"), ("fin", "dana")])
def test_a_lead_and_finance_must_both_approve(ledger, shop, first, second):
    ledger.set_rule("acme", "lead", **LEAD)
    ledger.set_rule("acme", "finance", limit="500 USD/call", ask=["fin"])
    small, large = request(shop.refund, "A-1", 60), request(shop.refund, "A-2", 600)
    assert "needs 2 approvals. The rule finance of acme asks fin." in str(large)
    fin = ledger.acting_as("fin")
    assert [item.id for item in fin.inbox()] == [large.quote.id]
    assert fin.review(large.quote.id).balances == ()
    for attempt in (fin.review, fin.reject, partial(fin.approve, digest=small.quote.digest)):
        with refused("denied"):
            attempt(small.quote.id)
    assert approve(ledger, first, large).state == "pending"
    again = request(shop.refund, "A-2", 600)
    [missing] = [reason for reason in again.reasons if reason.missing]
    assert second in missing.people and first not in missing.people
    assert shop.paid == []
    approve(ledger, second, large)
    shop.refund("A-2", 600)
    assert shop.paid == [("A-2", 600)]


def test_one_vote_counts_for_each_rule_that_asks_that_person(ledger, shop):
    ledger.set_budget("acme", approve_above="10 USD")
    ledger.set_rule("acme", "lead", **LEAD)
    ledger.set_rule("acme", "named", ask=["dana", "agent"])
    asked = request(shop.refund, "A-1", 60)
    assert [(r.rule, r.people) for r in asked.reasons][::2] == [
        (None, ("dana", "erin")),
        ("named", ("dana",)),
    ]
    assert approve(ledger, "admin", asked).state == "pending"
    assert approve(ledger, "dana", asked).state == "granted"


def test_actions_share_a_limit(ledger, shop):
    ledger.set_rule("acme", "order", actions=["refund", "store_*"], limit="100 USD", per="order")
    shop.refund("A-1", 70)
    with refused("over_budget"):
        shop.store_credit("A-1", 40)
    shop.payout("A-1", "anybody", 500)
    assert shop.paid == [("A-1", 70), ("A-1", 500)]


def test_a_new_payee_asks_until_one_payment_has_succeeded(ledger, shop):
    ledger.set_rule("acme", "new", actions="payout", first=True, per="payee", ask=True)
    one, two = at_once((shop.payout, "i1", "bo"), (shop.payout, "i2", "bo"))
    assert [asked.reasons[0].text for asked in (one, two)] == [
        "payee bo has not been paid before"
    ] * 2
    approve(ledger, "dana", one)
    shop.payout("i1", "bo")
    shop.payout("i3", "bo")
    # A rule that has asked goes on asking.
    assert request(shop.payout, "i2", "bo").quote.id == two.quote.id
    request(shop.payout, "i4", "cy")
    assert shop.paid == [("i1", 10), ("i3", 10)]


def test_an_allow_list_and_a_block_list(ledger, shop):
    ledger.set_rule("acme", "known", actions="payout", unless={"payee": ["bo", "supplier-*"]})
    ledger.set_rule("acme", "barred", actions="refund", where={"customer": "fraud-?"})
    for payee in ("Bo", None):
        with refused("denied", "The rule known of acme does not allow") as caught:
            shop.payout("i1", payee)
        assert caught.value.rule == "known"
    with refused("denied"):
        shop.refund("A-1", 1, "fraud-1")
    with refused("invalid_input", "rule barred of acme needs the label 'customer'"):
        shop.refund("A-1", 1, None)
    shop.payout("i1", "supplier-7")
    shop.refund("A-1", 1, "fraud-11")
    assert shop.paid == [("i1", 10), ("A-1", 1)]


def test_a_missing_label_or_another_unit_never_means_no_limit(ledger, agent, shop):
    ledger.set_rule("acme", "cap", **CAP)
    with refused("invalid_input", "rule cap of acme needs the label 'customer'"):
        shop.refund("A-1", 1, None)
    with refused("over_budget", "1 EUR cannot be counted by the rule cap"):
        approved(agent, "1 EUR", "acme", labels={"customer": "c1"})
    ledger.set_rate("EUR", "USD", 2)
    reserved(agent, "op", "70 EUR", "acme", labels={"customer": "c1"})
    assert (left(ledger, "cap", customer="c1"), shop.paid) == (10, [])


def test_a_task_about_one_customer_cannot_pay_another(ledger, agent, shop):
    with agent.task("acme/ticket", labels={"customer": "c1", "ticket": 7}):
        with refused("denied", "another customer"):
            shop.refund("A-1", 5, "c2")
        with refused("denied"), agent.task("acme/ticket/step", labels={"customer": "c2"}):
            pass
        with refused("denied"):
            agent.quote("acme/ticket", "1 USD", action="buy", labels={"customer": "c2"})
        with agent.task("acme/ticket/step"):
            shop.refund(" A-1 ", 5, None)
    [operation] = ledger.operations()
    assert operation.labels == {"customer": "c1", "order": "A-1", "ticket": "7"}
    assert (operation.key, shop.paid) == (("A-1", "1"), [(" A-1 ", 5)])
    with agent.task("acme/ticket"):
        shop.refund("A-2", 5, "c2")


def test_a_jobs_labels_reach_its_calls(ledger, agent, receiver):
    shop = Shop(receiver)
    ledger.set_workflow("desk", actor="agent", budget="acme", sources="mail")
    ledger.set_rule("acme", "cap", **CAP)
    event = earmark.Event(id="e1", workflow="desk", labels={"customer": "c7"})
    claim = ledger.claim_job(ledger.deliver("mail", event).job_id)
    with agent.task(claim.job.task, lease=claim.lease):
        shop.refund("A-1", 100, None)
        with refused("denied"):
            shop.refund("A-2", 1, "c1")
    assert (left(ledger, "cap", customer="c7"), shop.paid) == (50, [("A-1", 100)])


@pytest.mark.parametrize("before_it_waits", [False, True])
def test_a_job_stops_waiting_once_no_rule_asks(ledger, agent, receiver, before_it_waits):
    ledger.set_workflow("desk", actor="agent", budget="acme", sources="mail")
    for name in ("lead", "finance"):
        ledger.set_rule("acme", name, ask=[name])
    claim = ledger.claim_job(ledger.deliver("mail", earmark.Event(id="e", workflow="desk")).job_id)
    with agent.task(claim.job.task, lease=claim.lease):
        asked = request(Shop(receiver).refund, "A", 10)
    wait = partial(agent.finish_job, claim.job.id, claim.lease, waiting_for=asked.quote.id)
    if not before_it_waits:
        wait()
    ledger.remove_rule("acme", "lead")
    assert ledger.job(claim.job.id).state != "pending"
    ledger.set_rule("acme", "finance", observe=True)
    if before_it_waits:
        wait()
    assert ledger.job(claim.job.id).state == "pending"


def test_a_stranger_cannot_test_a_guess_at_a_jobs_label(ledger, agent):
    ledger.set_workflow("desk", actor="agent", budget="acme", sources="mail")
    event = earmark.Event(id="e1", workflow="desk", labels={"customer": "c7"})
    task = ledger.claim_job(ledger.deliver("mail", event).job_id).job.task
    stranger = ledger.acting_as("mallory")
    for guess in ("c7", "c8"):
        with refused("denied", "mallory may not spend"):
            run(stranger, begin_call, task, "a", {}, "1 USD", "t" * 16, labels={"customer": guess})


def test_a_waiting_call_that_comes_back_changed_still_needs_the_rules_people(ledger, agent, shop):
    ledger.set_rule("acme", "finance", where={"tier": "new"}, ask=["fin"])
    with agent.task("acme", labels={"tier": "new"}):
        first = request(shop.refund, "A-1", 5)
    with agent.task("acme", labels={"tier": "old"}):
        second = request(shop.refund, "A-1", 5)
        assert second.quote.id != first.quote.id
        assert [reason.people for reason in second.reasons] == [("fin",)]
        approve(ledger, "fin", second)
        shop.refund("A-1", 5)
    with agent.task("acme", labels={"tier": "new"}):
        shop.refund("A-1", 5)
    assert (ledger.operations()[0].labels["tier"], shop.paid) == ("old", [("A-1", 5)])


def test_nobody_is_asked_about_a_call_that_a_rule_refuses(ledger, agent, shop):
    ledger.set_rule("acme", "cap", **CAP)
    ledger.set_rule("acme", "lead", **LEAD)
    with refused("over_budget"):
        shop.refund("A-1", 151)
    with refused("over_budget"):
        approved(agent, "151 USD", "acme", action="refund", labels={"customer": "c1", "order": 1})
    assert ledger.inbox() == []


def test_an_approved_call_is_tested_again_and_counts_like_any_other(ledger, shop):
    ledger.set_rule("acme", "cap", **CAP)
    ledger.set_rule("acme", "lead", **LEAD)
    for order in "AB":
        approve(ledger, "dana", request(shop.refund, order, 100))
    shop.refund("A", 100)
    with refused("over_budget"):
        shop.refund("B", 100)
    ledger.set_rule("acme", "cap", limit="200 USD/30 days")
    ledger.set_rule("acme", "finance", limit="99 USD/call", ask="fin")
    assert [r.missing for r in request(shop.refund, "B", 100).reasons] == [1, 0]
    assert len(ledger.acting_as("fin").inbox()) == 1
    ledger.remove_rule("acme", "finance")
    shop.refund("B", 100)
    assert shop.paid == [("A", 100), ("B", 100)]


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ({"where": {"payee": "bo"}}, "denied"),
        ({"limit": "9 USD/call"}, "over_budget"),
        ({"ask": True}, "approval_required"),
        ({"limit": "1 USD"}, None),
    ],
)
def test_at_dispatch_the_rules_that_need_no_total_are_checked_again(
    ledger, agent, receiver, rule, code
):
    reserved(agent, "op", "10 USD", "acme", labels={"payee": "bo"})
    ledger.set_rule("acme", "late", **rule)
    assert (agent.dispatch("op", receiver).code, receiver.calls) == (code, int(code is None))


@pytest.mark.parametrize(("charged", "state"), [(50, "succeeded"), (51, "unknown")])
def test_a_cost_above_the_quote_needs_the_rules_leave(ledger, agent, receiver, charged, state):
    ledger.set_rule("acme", "lead", **LEAD)
    reserved(agent, "op", "10 USD", "acme", action="refund", labels={"order": "A-1"})
    receiver.charge(f"{charged} USD")
    assert agent.dispatch("op", receiver).state == state
    assert left(ledger, "lead", order="A-1") == 50 - charged


def test_an_observed_rule_only_records(ledger, shop):
    ledger.set_rule("acme", "cap", **CAP, observe=True)
    ledger.set_rule("acme", "lead", **LEAD, observe=True)
    shop.refund("A-1", 200)
    shop.refund("A-2", 1, None)
    shop.refund("A-3", 1, "c2")
    seen = {o.key[0]: [(x.rule, x.outcome) for x in o.observed] for o in ledger.operations()}
    assert seen == {
        "A-1": [("cap", "refused"), ("lead", "asked")],
        "A-2": [("cap", "refused")],
        "A-3": [],
    }
    with refused("conflict"):
        shop.refund("A-1", 201)
    ledger.freeze("acme")
    with refused("denied"):
        shop.refund("A-4", 200)
    ledger.unfreeze("acme")
    ledger.set_rule("acme", "cap", observe=False)
    with refused("over_budget"):
        shop.refund("A-4", 1)
    assert len(shop.paid) == 3


def test_a_new_or_changed_rule_counts_the_history_that_it_covers(ledger, shop, clock):
    shop.refund("old", 100)
    clock.advance(timedelta(days=31))
    shop.refund("A-1", 60)
    shop.store_credit("A-1", 30)
    shop.refund("B-1", 7, "c2")
    shop.refund("nobody's", 500, None)
    ledger.set_rule("acme", "cap", **CAP)
    assert (left(ledger, "cap", customer="c1"), left(ledger, "cap", customer="c2")) == (60, 143)
    ledger.set_rule("acme", "cap", actions="refund", limit="200 USD")
    assert left(ledger, "cap", customer="c1") == 40
    ledger.set_rule("acme", "cap", per=["customer", "order"])
    assert left(ledger, "cap", customer="c1", order="A-1") == 140
    ledger.credit(ledger.operations(action="refund")[-1].id, "25 USD", key="back")
    ledger.set_rule("acme", "cap", per="customer")
    assert left(ledger, "cap", customer="c1") == 65


def test_budgets_and_tasks_take_the_new_limits(ledger, agent, shop, clock):
    ledger.set_budget("acme", limits=["100 USD/2 hours", "60 USD/call"])
    with refused("over_budget", "allows in one call, which is 60 USD"):
        shop.refund("A", 61)
    shop.refund("A", 60)
    clock.advance(3600)
    with agent.task("acme/t", "30 USD/call"):
        with refused("over_budget"):
            shop.refund("B", 31)
        shop.refund("B", 30)
    rolling, each = ledger.balances("acme")
    assert (rolling.available.value, each.available.value) == (10, 60)
    # Paid at 12:00, in the step that ends at 12:02.
    assert rolling.resets_at == datetime(2026, 3, 2, 14, 2, tzinfo=UTC)
    assert (rolling.limit.window, rolling.limit.length) == ("rolling", timedelta(hours=2))
    clock.set(rolling.resets_at)
    assert ledger.balances("acme")[0].available.value == 70


def test_a_childs_spender_does_not_see_a_parents_totals(ledger, agent, receiver):
    ledger.set_budget("acme/team", spenders="junior")
    ledger.set_rule("acme", "cap", **CAP)
    ledger.set_rule("acme", "lead", **LEAD)
    shop = Shop(receiver)
    with agent.task("acme"):
        shop.refund("A-1", 47)
    with ledger.acting_as("junior").task("acme/team"):
        asked = request(shop.refund, "A-1", 10, line=2)
        with refused("over_budget") as caught:
            shop.refund("A-2", 120)
    assert asked.reasons[0].text == "the rule lead of acme asks about it"
    assert caught.value.balance is None and "47" not in str(caught.value)


def test_an_async_action_is_ruled_too(ledger, agent):
    ledger.set_rule("acme", "cap", **CAP)
    paid = []

    @earmark.action(cost="40 USD", key="{order}", labels={"customer": "c1"})
    async def refund(order: int):
        paid.append(order)

    async def many():
        async with agent.task("acme/ticket"):
            await asyncio.gather(*map(refund, range(20)), return_exceptions=True)

    asyncio.run(many())
    assert len(paid) == 3


@pytest.mark.parametrize(
    ("rule", "fix"),
    [
        ({"first": True}, "needs `per`"),
        ({"first": True, "per": "payee", "limit": "1 USD"}, "two rules"),
        ({"ask": ["fin"], "quorum": 2}, "Lower the quorum"),
        ({"ask": True, "quorum": 4}, "the 3 that are approvers"),
        ({"quorum": 2}, "asks nobody"),
        ({"ask": "true"}, "with no quotes"),
        ({"ask": []}, "at least one person"),
        ({"limits": "1 USD"}, "Did you mean 'limit'"),
        ({"per": "Customer"}, "lower-case"),
        ({"per": "action"}, "reserved"),
        ({"where": {"payee": []}}, "covers nothing"),
        ({"limit": "1 USD/0 days"}, "from 1 minute"),
    ],
)
@pytest.mark.backends("sqlite")
def test_a_rules_mistake_is_refused_with_its_fix(ledger, agent, rule, fix):
    with refused("invalid_input", fix):
        ledger.set_rule("acme", "wrong", **rule)
    assert ledger.rules("acme") == []


def test_setting_keeps_what_is_omitted_and_is_for_admin(ledger, agent):
    ledger.set_rule("acme", "lead", **LEAD, unless={"tier": 1})
    changed = ledger.set_rule("acme", "lead", actions=None, quorum=2)
    limit = earmark.Limit.parse("50 USD")
    expected = earmark.Rule(
        "acme", "lead", (), {}, {"tier": ("1",)}, limit, ("order",), False, True, 2
    )
    assert [changed] == agent.rules("acme") == [expected]
    with refused("denied"):
        agent.set_rule("acme", "lead", observe=True)
    with refused("denied"):
        agent.remove_rule("acme", "lead")
    with refused("not_found", "Did you mean 'lead'"):
        ledger.remove_rule("acme", "laed")


def test_enforcing_a_misspelt_rule_makes_no_rule(ledger, agent):
    ledger.set_rule("acme", "lead", **LEAD, observe=True)
    with refused("not_found", "Did you mean 'lead'"):
        ledger.set_rule("acme", "laed", observe=False)
    ledger.set_rule("acme", "lead", observe=False)
    assert [(rule.name, rule.observe) for rule in ledger.rules("acme")] == [("lead", False)]


def test_the_journal_has_no_labels_text(ledger, agent, shop, database):
    ledger.set_rule("acme", "cap", **CAP)
    ledger.set_rule("acme", "lead", **LEAD)
    ledger.set_rule("acme", "barred", where={"customer": "secret-2"})
    ledger.grant("acme", "1 USD", expires_in=60, where={"customer": "secret-1"})
    shop.refund("secret-a", 10, "secret-1")
    ledger.reject(request(shop.refund, "secret-a", 60, "secret-1", 2).quote.id)
    request(shop.refund, "secret-a", 1, "secret-1", 3)
    for call in [("secret-b", 150, "secret-1"), ("secret-c", 1, "secret-2")] * 2:
        with pytest.raises(earmark.EarmarkError):
            shop.refund(*call)
    assert "secret" not in str(sql(database, "SELECT subject, facts FROM journal"))
    kept = sql(database, "SELECT rule, times FROM refusals ORDER BY rule")
    assert kept == [("barred", 2), ("cap", 2)]
