"""Totals of a period, with each payment and each return on the day when it was booked."""

from datetime import UTC, datetime, timedelta

import pytest
from support.refunds import Shop
from support.spending import refused, reserved

from earmark import Applied, NoEffect

NOV, DEC, JAN = (datetime(*month, 1, tzinfo=UTC) for month in [(2026, 11), (2026, 12), (2027, 1)])


@pytest.fixture
def shop(ledger, clock):
    clock.set(datetime(2026, 11, 30, 12, tzinfo=UTC))
    return Shop(ledger)


def totals(ledger, since=NOV, until=JAN, by=(), budget="acme"):
    """Each row as its group's values, then paid, returned, net and count."""
    return [
        (*row.group.values(), row.paid.value, row.returned.value, row.net.value, row.count)
        for row in ledger.report(budget, since=since, until=until, by=by)
    ]


def test_a_credit_is_reported_in_its_own_month(ledger, shop, clock):
    paid = shop.refund("c1", "A-1", 100)
    assert totals(ledger, NOV, DEC) == [(100, 0, 100, 1)]
    clock.advance(timedelta(days=2))
    for key, amount in ("a", "30 USD"), ("b", "10 USD"), ("b", "10 USD"), ("c", "0 USD"):
        ledger.credit(paid.id, amount, key=key)
    assert totals(ledger, NOV, DEC) == [(100, 0, 100, 1)]
    assert totals(ledger, DEC, JAN) == [(0, 40, -40, 0)]
    assert totals(ledger) == [(100, 40, 60, 1)]
    assert totals(ledger, by=["month", "customer"]) == [
        ("2026-11", "c1", 100, 0, 100, 1),
        ("2026-12", "c1", 0, 40, -40, 0),
    ]
    assert ledger.verify()


def test_a_raised_amount_and_a_late_success_are_dated_when_they_are_learnt(ledger, shop, clock):
    agent = ledger.acting_as("agent")
    raised = shop.refund("c1", "A-1", 100)
    for id in ("late", "slow", "never"):
        reserved(agent, id, "7 USD", "acme")
        agent.claim_dispatch(id, "a-token-of-" + id * 4)
    for id in ("late", "never"):
        agent.settle(id, "a-token-of-" + id * 4, NoEffect("declined"))
    clock.advance(timedelta(days=2))
    ledger.resolve(raised.id, Applied(amount="125 USD"))
    ledger.resolve("late", Applied())
    ledger.resolve("slow", Applied())
    assert totals(ledger, NOV, DEC) == [(100, 0, 100, 1)]
    assert totals(ledger, DEC, JAN, "action") == [("buy", 14, 0, 14, 2), ("refund", 25, 0, 25, 0)]
    assert ledger.verify()


def test_groups_are_by_the_nearest_declared_budget_and_a_missing_label_is_none(ledger, shop):
    ledger.set_budget("acme/support")
    shop.refund("c2", "A", 1, "acme/support/t1")
    shop.refund("c2", "B", 2, "acme/support/t2")
    shop.refund("c1", "C", 4, "acme/t3")
    shop.refund(None, "D", 8, "acme")
    shop.refund("c1", "E", 16, "acme-eu")
    assert totals(ledger, by="budget") == [("acme", 12, 0, 12, 2), ("acme/support", 3, 0, 3, 2)]
    assert totals(ledger, by=("actor", "customer")) == [
        ("agent", "c1", 4, 0, 4, 1),
        ("agent", "c2", 3, 0, 3, 2),
        ("agent", None, 8, 0, 8, 1),
    ]
    assert totals(ledger, by="budget", budget="acme/support/t2") == [("acme/support", 2, 0, 2, 1)]
    [row] = ledger.report("acme-eu", since=NOV, until=JAN, by="order")
    assert (row.group, row.unit, row.estimated) == ({"order": "E"}, "USD", None)


def test_days_are_in_the_budgets_zone_and_the_period_leaves_out_its_end(ledger, shop, clock):
    ledger.set_budget("acme", timezone="Asia/Kolkata")
    midnight = datetime(2026, 11, 30, 18, 30, tzinfo=UTC)
    for at, amount in (midnight - timedelta(microseconds=1), 1), (midnight, 2):
        clock.set(at)
        shop.refund("c1", str(amount), amount)
    assert totals(ledger, by="day") == [("2026-11-30", 1, 0, 1, 1), ("2026-12-01", 2, 0, 2, 1)]
    assert totals(ledger, NOV, midnight) == [(1, 0, 1, 1)]
    assert totals(ledger, midnight, JAN) == [(2, 0, 2, 1)]
    assert totals(ledger, midnight, midnight) == []


def test_each_unit_has_its_own_row(ledger, clock):
    clock.set(NOV)
    ledger.set_budget("acme", spenders="agent")
    agent = ledger.acting_as("agent")
    for id, amount in ("a", "5 USD"), ("b", "0.000001 EUR"):
        reserved(agent, id, amount, "acme")
        agent.claim_dispatch(id, "a-token-long-enough")
        agent.settle(id, "a-token-long-enough", Applied())
    rows = agent.report("acme", since=NOV, until=DEC)
    assert [(row.unit, str(row.net)) for row in rows] == [("EUR", "0.000001 EUR"), ("USD", "5 USD")]


def test_a_report_is_refused_with_its_cause(ledger, shop):
    with refused("denied"):
        totals(ledger.acting_as("other"))
    with refused("not_found"):
        totals(ledger, budget="nobody")
    with refused("invalid_input", "before it starts"):
        totals(ledger, JAN, NOV)
    with refused("invalid_input", "not a label's name"):
        totals(ledger, by="Customer Id")
    with refused("invalid_input", "no time zone"):
        totals(ledger, NOV.replace(tzinfo=None))


def test_a_reversal_its_undoing_and_an_amendment_each_have_their_own_day(ledger, shop, clock):
    paid = shop.refund("c1", "A-1", 100)
    for step in (
        lambda: ledger.credit(paid.id, "30 USD", key="back"),
        lambda: ledger.reverse(paid.id, reason="the card was closed"),
        lambda: ledger.resolve(paid.id, Applied()),
        lambda: ledger.resolve(paid.id, Applied(amount="90 USD"), amend=True),
    ):
        clock.advance(timedelta(days=1))
        step()
        assert ledger.verify().problems == ()
    assert totals(ledger, by="day") == [
        ("2026-11-30", 100, 0, 100, 1),
        ("2026-12-01", 0, 30, -30, 0),
        ("2026-12-02", 0, 70, -70, 0),
        ("2026-12-03", 70, 0, 70, 1),
        ("2026-12-04", 0, 10, -10, 0),
    ]


def test_outside_spending_is_reported_at_the_time_that_it_is_recorded_for(ledger, shop, clock):
    clock.advance(timedelta(days=5))
    labels = {"customer": "c1"}
    paid = ledger.record("acme", "300 USD", action="refund", reference="x", at=NOV, labels=labels)
    ledger.credit(paid.id, "1 USD", key="back")
    assert totals(ledger, by=["month", "customer"]) == [
        ("2026-11", "c1", 300, 0, 300, 1),
        ("2026-12", "c1", 0, 1, -1, 0),
    ]
    assert ledger.verify().problems == ()
