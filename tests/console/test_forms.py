"""What each button does to the ledger, and what an out-of-date or mistaken form does not."""

from datetime import timedelta

import pytest
from support.console import CLAIM, asked, download, paid, sent
from support.shop import approve, request
from support.spending import figures, refused, reserved

import earmark

on_sqlite = pytest.mark.backends("sqlite")
LATER = timedelta(minutes=5)


def test_an_approval_shows_all_that_is_decided_on(ledger, agent, person):
    ledger.set_resource("order-7", version=3)
    ledger.set_rate("EUR", "USD", "1.1")
    quote = asked(agent, "100 EUR", args={"to": "Ann", "n": [7, True]}, resource="order-7")
    inbox = person("dana").get("")
    for fact in (
        "Buy 100.00 EUR Asked by agent on 2 Mar 2026, 12:00 UTC",
        "To Ann N 1 7 N 2 Yes",
        "Budget shop",
        "About order-7, version 3",
        "1.10 USD for each EUR",
        "Would leave 890.00 USD of 1,000.00 USD in all, in shop",
        "Payments above 50.00 USD from shop need approval. Needs 1 approval, from dana or luis.",
        "Expires 3 Mar 2026, 12:00 UTC",
    ):
        assert fact in inbox.text
    assert quote.digest in inbox.details
    assert inbox.form("approve")["digest"] == quote.digest


@on_sqlite
def test_another_digest_approves_nothing(ledger, agent, person):
    quote, dana = asked(agent), person("dana")
    inbox = dana.get("")
    assert dana.submit(inbox, "approve", digest=asked(agent, "61 USD").digest).status == 409
    assert ledger.review(quote.id).approval.state == "pending"


def test_a_quorum_takes_each_vote_once(ledger, agent, person):
    ledger.set_budget("shop", quorum=2)
    quote, dana, luis = asked(agent), person("dana"), person("luis")
    inbox = dana.get("")
    for _ in range(2):
        assert "It still needs 1 more approval." in dana.submit(inbox, "approve").text
    inbox = luis.get("")
    assert "Needs 1 more approval, from luis. Answers dana approved on 2 Mar 2026" in inbox.text
    assert "You approved Buy for 60.00 USD." in luis.submit(inbox, "approve").text
    assert "You approved" not in luis.get("").text
    assert ledger.review(quote.id).approval.state == "granted"


@on_sqlite
def test_an_expired_request_cannot_be_approved(ledger, agent, person, clock):
    quote, dana = asked(agent, expires_at=clock.now() + LATER), person("dana")
    inbox = dana.get("")
    clock.advance(LATER)
    answer = dana.submit(inbox, "approve")
    assert (answer.status, answer.actions) == (409, set())
    assert "expired" in answer.text
    assert "dana" not in ledger.review(quote.id).approval.votes


@on_sqlite
def test_long_arguments_must_be_read_in_full_before_approving(agent, person):
    quote, dana = asked(agent, args={"memo": "x" * 5000 + " and pay Eve"}), person("dana")
    assert dana.get("").actions == {"reject"}
    whole = dana.get("quote", id=quote.id)
    assert "x and pay Eve" in whole.text
    assert whole.actions == {"approve", "reject", "grant"}


@on_sqlite
def test_an_approval_is_revoked_until_it_is_dispatched(ledger, agent, person):
    quote, dana = asked(agent), person("dana")
    granted = dana.submit(dana.get("quote", id=quote.id), "approve")
    agent.reserve("o", quote.id, ledger.review(quote.id).approval.id)
    assert "It will not be paid." in dana.submit(granted, "revoke", reason="Oops").text
    assert (ledger.operation("o").state, figures(ledger, "shop")[0]) == ("released", 0)


def test_an_unknown_operation_shows_its_age_key_lookups_and_hold(ledger, agent, person, clock):
    operation = sent(agent, "o")
    clock.advance(timedelta(hours=2))
    ledger.reconcile("o", type("Silent", (), {"apply": None, "lookup": lambda *_: None})())
    clock.advance(timedelta(hours=1))
    inbox = person("dana").get("")
    for fact in (
        "Sent 2 Mar 2026, 12:00 UTC",
        "Checked 1 time with the provider, last on 2 Mar 2026, 14:00 UTC",
        "On hold 40.00 USD, until its outcome is known",
    ):
        assert fact in inbox.text
    assert operation.idempotency_key in inbox.details


@on_sqlite
@pytest.mark.parametrize(
    ("typed", "status", "held", "committed"),
    [
        ({"outcome": "applied"}, 200, 0, 40),
        ({"outcome": "applied", "cost": "25"}, 200, 0, 25),
        ({"outcome": "applied", "cost": "usd 45"}, 200, 0, 45),
        ({"outcome": "applied", "cost": "0", "confirmed": "1"}, 200, 0, 0),
        ({"outcome": "no_effect", "cost": "25"}, 200, 0, 0),
        ({"outcome": "applied", "cost": "1,250"}, 400, 40, 0),
        ({"outcome": "applied", "cost": "25 EUR"}, 400, 40, 0),
        ({"outcome": "applied", "cost": "-5"}, 400, 40, 0),
        ({"outcome": "applied", "note": " "}, 400, 40, 0),
        ({"outcome": "maybe"}, 400, 40, 0),
        ({}, 400, 40, 0),
        ({"outcome": "applied", "note": "x" * 40_000}, 413, 40, 0),
    ],
)
def test_resolving(ledger, agent, person, clock, typed, status, held, committed):
    sent(agent, "o")
    clock.advance(LATER)
    dana, typed = person("dana"), {"note": "Bank statement 12"} | typed
    answer = dana.submit(dana.get(""), "resolve", **typed)
    assert answer.status == status
    assert figures(ledger, "shop")[:2] == (held, committed)
    if status == 200:
        assert "Bank statement 12" in str(ledger.why("o"))
    elif status == 400:
        assert f'value="{typed["note"].strip()}" required' in answer.html


@on_sqlite
def test_a_request_that_may_still_arrive_is_not_released(ledger, agent, person):
    sent(agent, "o")
    dana = person("dana")
    page = dana.get("operation", id="o")
    assert "until 2 Mar 2026, 12:02 UTC" in page.text
    assert dana.submit(page, "resolve", outcome="no_effect", note="Not there").status == 409
    assert ledger.operation("o").state == "unknown"


def test_evidence_that_came_since_the_page_was_shown_stops_a_resolution(
    ledger, agent, person, clock
):
    sent(agent, "o")
    clock.advance(LATER)
    dana = person("dana")
    inbox = dana.get("")
    agent.settle("o", CLAIM, earmark.Applied(amount="90 USD"))
    answer = dana.submit(inbox, "resolve", outcome="no_effect", note="Not there")
    assert answer.status == 409
    assert "changed after it was shown to you" in answer.text
    assert figures(ledger, "shop")[:2] == (90, 0)
    assert "as paid: 90.00 USD" in dana.submit(answer, "resolve", outcome="applied", note="Ok").text


@on_sqlite
def test_confirming_a_contradiction_keeps_what_the_evidence_committed(ledger, agent, person):
    sent(agent, "o")
    agent.settle("o", CLAIM, earmark.NoEffect("declined"))
    agent.settle("o", CLAIM, earmark.Applied(amount="30 USD"))
    dana = person("dana")
    assert "Needs a check" in (inbox := dana.get("")).text
    assert "Nothing needs you" in dana.submit(inbox, "resolve", note="It is on the card").text
    assert figures(ledger, "shop")[:2] == (0, 30)


def test_a_freeze_stops_spending_until_it_is_lifted(ledger, agent, person):
    admin = person("admin")
    frozen = admin.submit(admin.get("budget", path="shop"), "freeze", reason="A runaway agent")
    assert "admin froze it on 2 Mar 2026, 12:00 UTC. A runaway agent." in frozen.text
    assert "shop Frozen" in admin.get("budgets").text
    with refused("denied"):
        reserved(agent, "o", "1 USD", "shop")
    admin.submit(frozen, "unfreeze")
    assert reserved(agent, "o", "1 USD", "shop").state == "reserved"
    admin.submit(admin.get("operation", id="o"), "cancel")
    assert ledger.operation("o").state == "released"


def test_an_admin_readmits_an_event_and_retries_and_cancels_its_job(ledger, agent, person):
    admin = person("admin")
    ledger.deliver("feed", earmark.Event(id="e", workflow="pack"))
    ledger.set_workflow("pack", actor="agent", budget="shop", sources="feed", max_attempts=1)
    assert "was accepted this time" in admin.submit(admin.get("find", id="e"), "readmit").text
    [job] = ledger.jobs()
    ledger.finish_job(job.id, ledger.claim_job(job.id).lease, error="broken")
    page = admin.submit(admin.get("job", id=job.id), "retry-job")
    assert ledger.job(job.id).state == "pending"
    admin.submit(page, "cancel-job", reason="No longer wanted")
    assert ledger.job(job.id).state == "cancelled"


def test_a_card_says_what_this_customer_and_order_have_had(ledger, refunds, person):
    ledger.set_rule("shop", "lead", limit="45 USD", per="order", ask=["luis"])
    refunds.refund("A-1", 30)
    ledger.credit(ledger.operations()[0].id, "5 USD", key="postage")
    refunds.refund("A-2", 12)
    refunds.refund("B-1", 9, customer="c2")
    quote = request(refunds.refund, "A-1", 40, line=2).quote
    inbox = person("luis").get("")
    for fact in (
        "customer c1 order A-1 key A-1, 2",
        "Order A-1 would reach 65.00 USD; the limit without approval is 45.00 USD. "
        "Needs 1 approval, from luis.",
        "Customer c1 has had 37.00 USD in 2 payments",
        "Order A-1 has had 25.00 USD in 1 payment, the last on 2 Mar 2026.",
    ):
        assert fact in inbox.text
    assert "approve" not in person("dana").get("quote", id=quote.id).actions


def test_a_person_whom_a_rule_names_answers_that_request_and_sees_nothing_else(
    ledger, refunds, person
):
    ledger.set_budget("shop", approve_above=None)
    ledger.set_rule("shop", "finance", limit="100 USD/call", ask=["fin"])
    refunds.refund("A-0", 33)
    quote, fin = request(refunds.refund, "A-1", 200).quote, person("fin")
    card = fin.get("find", id=quote.id)
    assert "It is for 200.00 USD; the limit without approval is 100.00 USD." in card.text
    assert not any(figure in card.text for figure in ("33.00", "1,000", "767"))
    assert fin.submit(card, "approve").banner[0] == "good"
    assert fin.get("answered").ids("quote") == [quote.id]
    assert [fin.get(page).status for page in ("budget?path=shop", "find?id=A-0")] == [404, 404]
    refunds.refund("A-1", 200)
    assert refunds.paid == [("A-0", 33), ("A-1", 200)]


@pytest.mark.parametrize("how", ["reworded", "after it expires", "for another line"])
def test_a_request_that_comes_back_says_who_rejected_it(ledger, refunds, person, clock, how):
    first = request(refunds.refund, "A-1", 80).quote
    ledger.acting_as("luis").reject(first.id, reason="The photo shows no damage")
    clock.advance(timedelta(days=2) if how == "after it expires" else LATER)
    line = 2 if how == "for another line" else 1
    request(refunds.refund, "A-1", 79 if how == "reworded" else 80, line=line)
    inbox = person("dana").get("")
    which = "a related request" if line == 2 else "an earlier form of this request"
    assert (
        f"luis rejected {which}, for 80.00 USD, on 2 Mar 2026, 12:00 UTC. The photo shows no damage."
    ) in inbox.text
    assert first.id in inbox.ids("quote")


@on_sqlite
def test_rejecting_takes_a_reason_or_a_second_answer(ledger, agent, person):
    quote, dana = asked(agent), person("dana")
    question = dana.submit(dana.get(""), "reject")
    assert "without giving a reason?" in question.text
    assert ledger.review(quote.id).approval.state == "pending"
    done = dana.submit(question, "reject")
    assert (done.path, done.banner) == ("/", ("good", "You rejected Buy for 60.00 USD."))
    assert f"./quote?id={quote.id}" in done.links
    assert ledger.review(quote.id).approval.state == "rejected"


def test_an_unlikely_amount_is_confirmed_first_and_can_be_mended(ledger, agent, person, clock):
    sent(agent, "o")
    clock.advance(LATER)
    dana = person("dana")
    question = dana.submit(dana.get(""), "resolve", outcome="applied", cost="4000", note="Bank")
    assert "was for 40.00 USD, and you typed 4,000.00 USD" in question.text
    assert figures(ledger, "shop")[:2] == (40, 0)
    dana.submit(question, "resolve")
    assert figures(ledger, "shop")[:2] == (0, 4000)
    page = dana.get("operation", id="o")
    assert "Correct this" in page.text
    page = dana.submit(page, "resolve", outcome="applied", cost="40", note="I slipped")
    assert figures(ledger, "shop")[:2] == (0, 40)
    assert "dana corrected what was paid to 40.00 USD. Note: I slipped." in page.text
    page = dana.submit(page, "resolve", outcome="no_effect", note="Wrong statement")
    assert figures(ledger, "shop")[:2] == (0, 0)
    assert "as not paid" in page.banner[1]


@on_sqlite
def test_it_was_paid_after_all_takes_one_answer(ledger, agent, person):
    sent(agent, "o")
    agent.settle("o", CLAIM, earmark.NoEffect("declined"))
    dana = person("dana")
    dana.submit(dana.get("operation", id="o"), "resolve", note="It is on the card")
    assert figures(ledger, "shop")[:2] == (0, 40)
    assert "Nothing needs you" in dana.get("").text


@on_sqlite
def test_a_running_call_that_returns_another_amount_needs_a_check(ledger, agent, person):
    sent(agent, "o", "10 USD")
    dana = person("dana")
    page = dana.get("operation", id="o")
    assert "Buy 10.00 USD In progress" in page.text
    dana.submit(page, "resolve", outcome="applied", cost="10", note="Seen")
    agent.settle("o", CLAIM, earmark.Applied(amount="30 USD"))
    assert "recorded as 10.00 USD, but the provider reports 30.00 USD" in dana.get("").text


@pytest.mark.parametrize("trouble", ["frozen", "full"])
def test_a_card_warns_of_a_parent_that_would_refuse_and_hides_its_figures(
    ledger, agent, person, trouble
):
    ledger.set_budget("shop", limits="777 USD")
    ledger.set_budget("shop/toys", limits="889 USD", approvers="tom", approve_above="50 USD")
    ledger.set_budget("shop", approve_above=None)
    quote = agent.quote("shop/toys", "60 USD", action="buy", args={})
    agent.approve(quote.id, quote.digest)
    tom = person("tom")
    assert (
        "829.00 USD of 889.00 USD in all, in shop/toys A budget above allows less"
        in tom.get("").text
    )
    if trouble == "frozen":
        ledger.freeze("shop", reason="An audit")
        words = "Its budget is frozen."
    else:
        paid(agent, "big", "740 USD")
        words = "A budget above it does not have enough left."
    inbox = tom.get("")
    assert f"This cannot be paid now, even if it is approved. {words}" in inbox.text
    assert not any(figure in inbox.text for figure in ("777", "740", "37.00", "829"))
    assert tom.submit(inbox, "approve").banner == (
        "warn",
        f"You approved Buy for 60.00 USD. It cannot be paid now. {words}",
    )


@on_sqlite
def test_missing_votes_follow_a_change_of_policy(ledger, agent, person):
    quote, luis = asked(agent), person("luis")
    ledger.acting_as("dana").approve(quote.id, quote.digest)
    assert "Approved and not yet paid" in luis.get("quote", id=quote.id).text
    ledger.set_budget("shop", quorum=2)
    page = luis.get("quote", id=quote.id)
    assert "Waiting for approval" in page.text and "Needs 1 more approval, from luis." in page.text
    ledger.set_budget("shop", approvers=["luis", "mia"])
    page = luis.get("quote", id=quote.id)
    assert "Needs 2 more approvals, from luis and mia." in page.text
    assert "It still needs 1 more approval." in luis.submit(page, "approve").text


def test_answers_are_listed_and_an_approval_is_taken_back_until_it_is_paid(
    ledger, refunds, person, clock
):
    dana = person("dana")
    approve(ledger, "dana", request(refunds.refund, "A-1", 60))
    stale = dana.get("answered")
    refunds.refund("A-1", 60)
    late = dana.submit(stale, "revoke", reason="Oops")
    assert late.banner == ("bad", "It is too late to take this approval back. It was already paid.")
    clock.advance(LATER)
    approve(ledger, "luis", request(refunds.refund, "A-2", 70))
    listed = dana.get("answered")
    assert "All 2 Approved 2" in listed.text
    assert "Approved and not yet paid 70.00 USD" in listed.rows[0]
    assert "Paid 60.00 USD" in listed.rows[1]
    assert dana.submit(listed, "revoke", reason="A duplicate").path == "/answered"
    with refused("approval_rejected"):
        refunds.refund("A-2", 70)
    assert refunds.paid == [("A-1", 60)]
    rows = download(dana, "answered.csv?label=order&value=A-2")
    assert {(row["By"], row["Answer"]) for row in rows} == {
        ("luis", "Approved"),
        ("dana", "Taken back"),
    }
    assert person("nobody").get("answered").rows == []


def test_a_standing_approval_is_given_from_a_card_and_ended_from_the_budget(
    ledger, refunds, person
):
    request(refunds.refund, "A-1", 60, customer="c*")
    dana = person("dana")
    inbox, typed = dana.get(""), {"limit": "150", "lasts": "1 hour", "label": "customer"}
    assert dana.submit(inbox, "grant", **typed | {"limit": "a lot"}).status == 400
    assert "covers 150.00 USD more, for 1 hour" in dana.submit(inbox, "grant", **typed).text
    assert dana.submit(inbox, "grant", **typed).status == 409
    refunds.refund("A-1", 60, customer="c*")
    refunds.refund("A-2", 70, customer="c*")
    request(refunds.refund, "A-3", 70, customer="c2")
    request(refunds.store_credit, "A-4", 70, customer="c*")
    page = dana.get("budget", path="shop")
    assert "80.00 USD left, until 2 Mar 2026, 13:00 UTC" in page.text
    assert dana.submit(page, "revoke-grant").path == "/budget?path=shop"
    request(refunds.refund, "A-5", 70, customer="c*")
    assert refunds.paid == [("A-1", 60), ("A-2", 70)]


def test_an_unfreeze_from_a_page_that_is_out_of_date_is_refused(ledger, agent, admin):
    unfrozen = admin.get("budget", path="shop")
    ledger.freeze("shop", reason="An audit")
    stale = admin.get("budget", path="shop")
    ledger.unfreeze("shop")
    ledger.freeze("shop", reason="An audit")
    answer = admin.submit(stale, "unfreeze")
    assert (answer.status, "out of date" in answer.banner[1]) == (409, True)
    assert admin.submit(unfrozen, "freeze", reason="Another").status == 409
    assert ledger.budget("shop").frozen == "An audit"
    admin.submit(answer, "unfreeze")
    assert ledger.budget("shop").frozen is None


@on_sqlite
def test_the_children_of_a_frozen_budget_say_who_froze_them(ledger, agent, admin, person):
    ledger.set_budget("shop/toys", limits="100 USD", approvers="tom")
    ledger.freeze("shop/toys", reason="Its own")
    ledger.freeze("shop", reason="An audit")
    lifted = admin.submit(page := admin.get("budget", path="shop/toys"), "unfreeze")
    assert lifted.banner[0] == "warn" and "because shop is frozen" in lifted.banner[1]
    assert "unfreeze" not in lifted.actions and admin.submit(page, "unfreeze").status == 409
    for address in ("budgets", "budget?path=shop/toys"):
        text = person("tom").get(address).text
        assert "admin froze shop on 2 Mar 2026, 12:00 UTC. An audit." in text
        assert "Nothing can be paid" in text and "USD left" not in text


@on_sqlite
def test_a_readmit_that_is_refused_is_not_green(ledger, admin):
    ledger.deliver("feed", earmark.Event(id="e", workflow="unheard"))
    answer = admin.submit(admin.get("find", id="e"), "readmit")
    assert answer.banner == ("bad", "The event e still started nothing: not allowed.")


@on_sqlite
def test_a_cancelled_job_that_waits_on_unknown_money_says_so(ledger, admin, deliver):
    @earmark.action(cost="5 USD")
    def ship():
        raise TimeoutError

    job = deliver("e").job_id
    earmark.Worker(ledger, [earmark.handler("pack")(lambda job: ship())]).drain()
    answer = admin.submit(admin.get("job", id=job), "cancel-job", reason="Not wanted")
    assert answer.banner[0] == "warn" and "cancel-job" not in answer.actions
    for page in (answer, admin.get("jobs")):
        assert "It will end as cancelled, but first it waits for a payment whose" in page.text
