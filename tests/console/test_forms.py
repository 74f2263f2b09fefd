"""What each button does to the ledger, and what an out-of-date or mistaken form does not."""

from datetime import timedelta

import pytest
from support.console import CLAIM, asked, sent
from support.spending import figures, refused, reserved

import earmark

on_sqlite = pytest.mark.backends("sqlite")
LATER = timedelta(minutes=5)


def test_an_approval_shows_all_that_is_decided_on(ledger, agent, person):
    ledger.set_resource("order-7", version=3)
    ledger.set_rate("EUR", "USD", "1.1")
    quote = asked(agent, "100 EUR", args={"to": "Ann", "n": [7, "7"]}, resource="order-7")
    inbox = person("dana").get("")
    for fact in (
        "buy 100 EUR by agent",
        'to "Ann" n[0] 7 n[1] "7"',
        "Task shop",
        "order-7 at version 3",
        "1.1 USD for 1 EUR",
        "Would leave 890 USD of 1000 USD in shop",
        "none so far, 1 more needed",
        "2026-03-03 12:00:00 UTC",
        f"Digest {quote.digest}",
    ):
        assert fact in inbox.text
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
        assert "still needs another approver" in dana.submit(inbox, "approve").text
    assert "dana so far, 1 more needed" in (inbox := luis.get("")).text
    assert "Approved buy for 60 USD." in luis.submit(inbox, "approve").text
    assert "Approved" not in luis.get("").text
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
    assert whole.actions == {"approve", "reject"}


@on_sqlite
def test_an_approval_is_revoked_until_it_is_dispatched(ledger, agent, person):
    quote, dana = asked(agent), person("dana")
    granted = dana.submit(dana.get("quote", id=quote.id), "approve")
    agent.reserve("o", quote.id, ledger.review(quote.id).approval.id)
    assert "The approval is revoked." in dana.submit(granted, "revoke", reason="Oops").text
    assert (ledger.operation("o").state, figures(ledger, "shop")[0]) == ("released", 0)


def test_an_unknown_operation_shows_its_age_key_lookups_and_hold(ledger, agent, person, clock):
    operation = sent(agent, "o")
    clock.advance(timedelta(hours=2))
    ledger.reconcile("o", type("Silent", (), {"apply": None, "lookup": lambda *_: None})())
    clock.advance(timedelta(hours=1))
    inbox = person("dana").get("")
    for fact in (
        "Sent 3 h ago",
        f"Idempotency key {operation.idempotency_key}",
        "Lookups 1 so far; the last, 1 h ago, found nothing",
        "Blocks 40 USD stays held, which leaves 960 USD of 1000 USD in shop",
    ):
        assert fact in inbox.text


@on_sqlite
@pytest.mark.parametrize(
    ("typed", "status", "held", "committed"),
    [
        ({"outcome": "applied"}, 200, 0, 40),
        ({"outcome": "applied", "cost": "25"}, 200, 0, 25),
        ({"outcome": "applied", "cost": "usd 45"}, 200, 0, 45),
        ({"outcome": "applied", "cost": "0"}, 200, 0, 0),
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
    assert "until 2026-03-02 12:02:00 UTC" in page.text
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
    assert (
        "90 USD is committed" in dana.submit(answer, "resolve", outcome="applied", note="Ok").text
    )


@on_sqlite
def test_confirming_a_contradiction_keeps_what_the_evidence_committed(ledger, agent, person):
    sent(agent, "o")
    agent.settle("o", CLAIM, earmark.NoEffect("declined"))
    agent.settle("o", CLAIM, earmark.Applied(amount="30 USD"))
    dana = person("dana")
    assert "Contradictions" in (inbox := dana.get("")).text
    assert "Nothing needs you" in dana.submit(inbox, "resolve", note="It is on the card").text
    assert figures(ledger, "shop")[:2] == (0, 30)


def test_a_freeze_stops_spending_until_it_is_lifted(ledger, agent, person):
    admin = person("admin")
    frozen = admin.submit(admin.get("budget", path="shop"), "freeze", reason="A runaway agent")
    assert "Frozen A runaway agent" in frozen.text
    assert "shop frozen" in admin.get("budgets").text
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
    assert "decided again: admitted" in admin.submit(admin.get("find", id="e"), "readmit").text
    [job] = ledger.jobs()
    ledger.finish_job(job.id, ledger.claim_job(job.id).lease, error="broken")
    page = admin.submit(admin.get("job", id=job.id), "retry-job")
    assert ledger.job(job.id).state == "pending"
    admin.submit(page, "cancel-job", reason="No longer wanted")
    assert ledger.job(job.id).state == "cancelled"
