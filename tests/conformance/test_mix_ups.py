"""One call, action, actor or approval is never taken for another."""

from datetime import timedelta
from decimal import Decimal

import pytest
from support.spending import refused, reserved

import earmark


@pytest.fixture
def pay(ledger, receiver):
    """An action under `co`, where hr and ops each have a role on their own budget alone."""
    ledger.set_budget("co", limits="500 SYN", approve_above="50 SYN", approvers="dana")
    for team in ("hr", "ops"):
        ledger.set_budget(f"co/{team}", spenders=team)

    @earmark.action(cost="{amount} SYN", key="{order}")
    def pay(order: str, amount: Decimal):
        return receiver.apply(earmark.current_call())

    return pay


def request(ledger, team, pay, amount):
    with ledger.acting_as(team).task(f"co/{team}/case"), refused("approval_required") as asked:
        pay("o1", amount)
    return asked.value.quote


def test_a_rejection_tells_a_stranger_nothing(ledger, pay, receiver):
    ledger.reject(request(ledger, "hr", pay, 100).id, reason="under investigation")
    with ledger.acting_as("ops").task("co/ops"), refused("conflict") as refusal:
        pay("o1", 100)
    assert (str(refusal.value), refusal.value.facts) == (
        "That key is already in use. Use another.",
        {},
    )
    assert receiver.calls == 0


def test_a_stranger_cannot_withdraw_an_approval(ledger, pay, receiver):
    quote = request(ledger, "hr", pay, 100)
    ledger.approve(quote.id, quote.digest)
    with ledger.acting_as("ops").task("co/ops"), refused("conflict"):
        pay("o1", 1)
    with ledger.acting_as("hr").task("co/hr/case"):
        pay("o1", 100)
    assert str(receiver.total("SYN")) == "100 SYN"


def test_a_rejection_stands_after_the_call_was_reworded(ledger, pay, receiver):
    ledger.reject(request(ledger, "hr", pay, 100).id)
    request(ledger, "hr", pay, 99)
    with ledger.acting_as("hr").task("co/hr/case"), refused("approval_rejected"):
        pay("o1", 100)
    assert receiver.calls == 0


def test_rejecting_a_quote_releases_what_an_earlier_approval_reserved(ledger, alice, receiver):
    quote = ledger.review(reserved(alice, "op", "5 SYN").quote_id).quote
    alice.approve(quote.id, quote.digest, id="second")
    ledger.reject(quote.id)
    assert alice.dispatch("op", receiver).code == "approval_rejected"
    assert receiver.calls == 0


def test_another_actions_lookup_releases_nothing(ledger, pay, receiver, clock):
    @earmark.action(cost="5 SYN", enforces_deadline=True)
    def refund(): ...

    refund.lookup(lambda call: None)
    receiver.lose_reply()
    with ledger.acting_as("hr").task("co/hr"):
        with refused("outcome_unknown") as lost:
            pay("o1", 5)
        clock.advance(timedelta(minutes=5))
        with refused("invalid_input", "a call of pay"):
            ledger.reconcile(lost.value.operation.id, refund)
        with refused("outcome_unknown"):
            pay("o1", 5)
    assert receiver.calls == 1


def test_an_action_is_not_dispatched_under_a_quote_that_it_did_not_make(alice, pay, receiver):
    reserved(alice, "op", "1 SYN", action="pay", args={"order": "o1", "amount": 9000})
    with refused("invalid_input", "inside a task"):
        alice.dispatch("op", pay)
    assert (alice.operation("op").state, receiver.calls) == ("reserved", 0)


@pytest.mark.parametrize(("remembers_for", "state"), [(0, "unknown"), (None, "released")])
def test_a_receiver_that_remembers_nothing_proves_nothing(
    alice, receiver, clock, remembers_for, state
):
    receiver.enforces_deadline, receiver.remembers_for = True, remembers_for
    reserved(alice, "op", "5 SYN")
    receiver.lose_request()
    alice.dispatch("op", receiver)
    clock.advance(timedelta(hours=5))
    assert alice.reconcile("op", receiver).state == state


def test_an_admin_can_give_a_tasks_path_to_others(ledger, alice):
    with alice.task("task/eu"):
        ledger.set_budget("task/eu", spenders="eve")
    assert reserved(ledger.acting_as("eve"), "op", "1 SYN", "task/eu").state == "reserved"


def test_a_reservation_that_no_limit_can_count_any_more_is_not_dispatched(ledger, alice, receiver):
    reserved(alice, "op", "40 SYN")
    ledger.set_budget("task", limits="100 USD")
    assert (alice.dispatch("op", receiver).state, receiver.calls) == ("released", 0)


def test_a_call_that_needs_people_at_any_amount_cannot_overrun_unasked(ledger, pay, receiver):
    request(ledger, "hr", pay, 100)
    quote = request(ledger, "hr", pay, 1)
    ledger.approve(quote.id, quote.digest)
    receiver.charge("49 SYN")
    with ledger.acting_as("hr").task("co/hr/case"):
        pay("o1", 1)
    assert [(one.disputed, str(one.held)) for one in ledger.operations()] == [(True, "49 SYN")]


def test_a_call_that_gives_up_on_its_twin_is_journalled(alice, monkeypatch):
    monkeypatch.setattr("earmark.runtime.guard.WAIT_FOR_TWIN", 0)

    @earmark.action(cost="1 SYN")
    def twin():
        with refused("outcome_unknown"):
            twin()

    with alice.task("task"):
        twin()
    story = alice.why(alice.operations()[0].id)
    assert [step.kind for step in story.steps].count("operation.refused") == 1
