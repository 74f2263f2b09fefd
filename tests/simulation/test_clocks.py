"""A clock that jumps revives nothing recorded as expired, and by itself frees no unknown money."""

from datetime import timedelta

import pytest
from support.jobs import buying, send, shop, standing, work

import earmark

HOUR, YEAR = timedelta(hours=1), timedelta(days=366)


class Silent:
    """A receiver that never answers, and finds nothing."""

    def __init__(self):
        self.calls = []

    def apply(self, call):
        self.calls.append(call)
        raise TimeoutError

    def lookup(self, call):
        return None


@pytest.fixture
def buyer(ledger):
    shop(ledger, approve_above="50 USD")
    return ledger.acting_as("buyer")


def approved(buyer, **terms):
    quote = buyer.quote("purchasing", "40 USD", action="buy", **terms)
    return quote, buyer.approve(quote.id, quote.digest)


def unknown(buyer, receiver):
    quote, approval = approved(buyer)
    buyer.reserve("op", quote.id, approval.id)
    assert buyer.dispatch("op", receiver).state == "unknown"


def held(ledger):
    return [str(balance.held) for balance in ledger.balances("purchasing")]


@pytest.mark.parametrize("noticed_by", ["approve", "reserve", "dispatch", "worker"])
def test_an_expired_quote_stays_expired(ledger, buyer, clock, noticed_by):
    quote, approval = approved(buyer, expires_at=clock.now() + HOUR)
    spare, receiver = buyer.approve(quote.id, quote.digest, id="spare"), Silent()
    buyer.reserve("op", quote.id, approval.id)
    clock.advance(HOUR)
    if noticed_by == "dispatch":
        assert buyer.dispatch("op", receiver).code == "expired"
    elif noticed_by == "worker":
        earmark.Worker(ledger).drain()
    elif noticed_by == "approve":
        with pytest.raises(earmark.Expired):
            buyer.approve(quote.id, quote.digest)
    else:
        with pytest.raises(earmark.Expired):
            buyer.reserve("other", quote.id, spare.id)
    clock.advance(-HOUR)
    with pytest.raises(earmark.Expired):
        buyer.reserve("other", quote.id, spare.id)
    with pytest.raises(earmark.Expired):
        buyer.approve(quote.id, quote.digest, id="third")
    operation = buyer.dispatch("op", receiver)
    assert (operation.state, operation.code, receiver.calls) == ("released", "expired", [])


def test_an_expired_event_or_job_stays_expired(ledger, buyer, clock):
    soon = clock.now() + HOUR
    pending, waiting = (send(ledger, f"E{v}", v, expires_at=soon).job_id for v in (1, 2))
    clock.advance(HOUR)
    assert send(ledger, "late", expires_at=soon).outcome == "expired"
    assert [buyer.claim_job(id).outcome for id in (pending, waiting)] == ["expired"] * 2
    clock.advance(-HOUR)
    again = send(ledger, "late", expires_at=soon)
    assert (again.outcome, again.original, again.job_id) == ("duplicate", "expired", None)
    ledger.set_resource("item", version=2)
    work(ledger, lambda job: None)
    assert [standing(ledger, id) for id in (pending, waiting)] == [("expired", 0)] * 2


@pytest.mark.parametrize("noticed_by", ["task", "action", "renewal", "finish"])
def test_a_lapsed_lease_stays_lapsed(ledger, buyer, clock, noticed_by):
    claim, receiver = buyer.claim_job(send(ledger, "E1", 1).job_id), Silent()
    id, lease = claim.job.id, claim.lease
    tries = {
        "task": lambda: buyer.task(claim.job.task, lease=lease).__enter__(),
        "action": lambda: buying(receiver)("order-1"),
        "renewal": lambda: buyer.renew_job(id, lease),
        "finish": lambda: buyer.finish_job(id, lease),
    }
    with buyer.task(claim.job.task, lease=lease):
        clock.advance(60)
        with pytest.raises(earmark.LeaseLost):
            tries[noticed_by]()
        clock.advance(-30)
        for attempt in tries.values():
            with pytest.raises(earmark.LeaseLost):
                attempt()
    assert (standing(ledger, id), receiver.calls) == (("pending", 1), [])


def test_a_request_that_expired_while_its_job_waited_stays_expired(ledger, buyer, clock):
    id, buy = send(ledger, "E1", 1).job_id, buying(Silent())
    work(ledger, lambda job: buy("order-1", 60))
    quote = ledger.review(ledger.job(id).waiting_for).quote
    clock.set(quote.expires_at)
    assert buyer.claim_job(id).outcome == "claimed"
    clock.advance(-HOUR)
    with pytest.raises(earmark.Expired):
        ledger.acting_as("dana").approve(quote.id, quote.digest)


def test_no_jump_frees_unknown_money_or_sends_it_again(ledger, buyer, clock):
    ledger.set_budget("purchasing", limits=["50 USD/day", "50 USD/month"])
    unknown(buyer, receiver := Silent())
    for jump in (YEAR, -2 * YEAR, YEAR, 20 * YEAR):
        clock.advance(jump)
        earmark.Worker(ledger, receivers={"buy": receiver}).drain()
        ledger.prune(0)
        quote, approval = approved(buyer)
        with pytest.raises(earmark.OverBudget):
            buyer.reserve("other", quote.id, approval.id)
        with pytest.raises(earmark.OutcomeUnknown):
            buyer.cancel("op")
        assert buyer.dispatch("op", receiver).state == "unknown"
        assert (held(ledger), len(receiver.calls)) == (["40 USD"] * 2, 1)
    assert ledger.verify()


def test_a_jump_in_the_middle_of_a_lookup_proves_nothing(ledger, buyer, clock):
    class Strict(Silent):
        enforces_deadline = True

        jump = 0

        def lookup(self, call):
            clock.advance(self.jump)

    start, receiver = clock.now(), Strict()
    unknown(buyer, receiver)
    # It began too early, ended too early, ended after the receiver forgot, or began after that.
    for begun, jump in [(0, 3600), (3600, -3600), (3600, 86_400), (90_000, -86_400)]:
        receiver.jump = jump
        clock.set(start + timedelta(seconds=begun))
        assert ledger.reconcile("op", receiver).state == "unknown"
    receiver.jump = 0
    assert ledger.reconcile("op", receiver).state == "released"


def test_a_window_that_comes_round_again_is_still_spent(ledger, buyer, clock, receiver):
    ledger.set_budget("purchasing", limits=["50 USD/day"])
    buy = buying(receiver)
    with buyer.task("purchasing"):
        buy("today", 40)
        clock.advance(YEAR)
        buy("next year", 40)
        for jump in (-YEAR, YEAR):
            clock.advance(jump)
            with pytest.raises(earmark.OverBudget):
                buy("more", 11)


def test_a_tick_is_not_fired_again_and_a_schedule_can_be_reset(ledger, buyer, clock):
    def ticks_after(jump):
        clock.advance(jump)
        work(ledger, lambda job: None)
        return sorted(job.event.id for job in ledger.jobs())

    ledger.set_schedule("hourly", cron="0 * * * *", workflow="restock")
    first, far = "2026-03-02T13:00:00Z", "2027-03-03T13:00:00Z"
    assert ticks_after(HOUR) == ticks_after(-HOUR) == ticks_after(HOUR) == [first]
    assert ticks_after(YEAR) == ticks_after(-YEAR) == ticks_after(HOUR) == [first, far]
    ledger.set_schedule("hourly", paused=True)
    ledger.set_schedule("hourly", paused=False)
    assert ticks_after(HOUR) == [first, "2026-03-02T15:00:00Z", far]
