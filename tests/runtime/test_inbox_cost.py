"""After an outage, an inbox costs what its answer does."""

from datetime import timedelta
from itertools import count

import pytest
from support.effort import total_effort
from support.shop import Shop, request
from support.spending import refused
from support.sql import sql

import earmark

pytestmark = pytest.mark.backends("sqlite", "postgres")


@pytest.fixture
def pile_up(ledger, receiver, clock):
    """Adds waiting requests and unknown operations to a tenant. dana answers for acme, oli for other."""
    for root, approver in [("acme", "dana"), ("other", "oli")]:
        ledger.set_budget(root, spenders="agent", approvers=approver)
        ledger.set_rule(root, "lead", limit="50 USD/call", ask=True)
        ledger.set_rule(root, "finance", limit="500 USD/call", ask="fin")
    shop, numbers = Shop(receiver), count()

    def add(root, how_many):
        for _ in range(how_many):
            clock.advance(1)
            with ledger.acting_as("agent").task(f"{root}/{(order := next(numbers))}"):
                request(shop.refund, str(order), 60)
                receiver.lose_request()
                with refused("outcome_unknown"):
                    shop.refund(str(order), 1, line=2)

    return add


def test_an_inbox_does_not_read_what_waits_for_others(ledger, pile_up, backend, database):
    def efforts():
        sql(database, "ANALYZE")
        readers = {
            name: ledger.acting_as(name) for name in ("agent", "oli", "fin", "dana", "admin")
        }
        assert [len(one.inbox(limit=5)) for one in readers.values()] == [0, 0, 0, 10, 10]
        return [total_effort(backend, lambda: one.inbox(limit=5)) for one in readers.values()]  # noqa: B023

    pile_up("acme", 210)
    small = efforts()
    pile_up("acme", 420)
    grown = [(a, b) for a, b in zip(small, efforts(), strict=True) if b > 1.3 * int(a) + 5]
    assert grown == []


def test_the_oldest_unknown_comes_first_whatever_its_task_is_called(ledger, pile_up, clock):
    pile_up("other", 1)
    clock.advance(timedelta(days=30))
    pile_up("acme", 4)
    items = [item for item in ledger.inbox(limit=3) if item.operation]
    assert [item.operation.budget for item in items] == ["other/0", "acme/1", "acme/2"]


def test_an_inbox_does_not_read_what_needs_nobody_yet(ledger, clock, backend, database):
    ledger.set_budget("acme", spenders="agent", approvers="dana")
    dana, orders = ledger.acting_as("dana"), count()

    @earmark.action(cost="1 USD", key="{order}")
    def refund(order: int) -> None:
        raise earmark.Pending(within=timedelta(hours=1)) if order % 2 else TimeoutError

    refund.lookup(lambda call: None)

    def effort_after(how_many):
        with ledger.acting_as("agent").task("acme"):
            for _ in range(how_many):
                clock.advance(1)
                with refused("outcome_unknown") as caught:
                    refund(next(orders))
                if not caught.value.operation.pending:
                    ledger.reconcile(caught.value.operation.id, refund)
        sql(database, "ANALYZE operations")
        assert dana.inbox() == ledger.inbox() == []
        return int(total_effort(backend, lambda: (dana.inbox(), ledger.inbox())))

    small = effort_after(210)
    assert effort_after(210) <= 1.2 * small + 5

    def waiting():
        return [int(item.operation.key[0]) for item in dana.inbox(limit=5)]

    # Order n was sent at second n + 1, and it is now second 420.
    clock.advance(15 * 60 - 420 + 5)
    assert waiting() == [0, 2, 4]


def test_a_pending_operation_takes_its_place_once_it_is_overdue(ledger, clock):
    ledger.set_budget("acme", spenders="agent", approvers="dana")

    @earmark.action(cost="1 USD", key="{hours}")
    def refund(hours: int) -> None:
        raise earmark.Pending(within=timedelta(hours=hours)) if hours else TimeoutError

    with ledger.acting_as("agent").task("acme"):
        for hours in 9, 1, 0:
            with refused("outcome_unknown"):
                refund(hours)
            clock.advance(timedelta(hours=2))
    for reader in ledger, ledger.acting_as("dana"):
        assert [item.operation.key for item in reader.inbox()] == [("1",), ("0",)]
        assert [item.operation.key for item in reader.inbox(limit=1)] == [("1",)]
