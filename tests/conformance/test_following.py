"""Stripe's events about refunds, in every order and more than once."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime
from itertools import permutations

import pytest
from support.spending import figures, refused

import earmark
from earmark import Applied, NoEffect, Pending
from earmark.receivers.stripe import Refunds
from earmark.values.digest import fingerprint

FEBRUARY = datetime(2026, 2, 20, tzinfo=UTC)


def event(status, id="re_1", call=None, **more):
    refund = {"object": "refund", "id": id, "status": status, "amount": 400, "currency": "usd"}
    refund |= {"created": int(FEBRUARY.timestamp()), "metadata": {}}
    if call is not None:
        refund["metadata"] = {"earmark_key": call[1], "earmark_operation": call[0]}
    return {"type": "refund.updated", "data": {"object": refund | more}}


@pytest.fixture(autouse=True)
def shop(ledger):
    ledger.set_budget("task", limits="100 USD", spenders="agent", reconcilers="hooks")
    yield
    assert not ledger.verify().problems


@pytest.fixture
def follow(ledger):
    hooks = ledger.acting_as("hooks")
    return lambda event, **more: Refunds.follow(hooks, event, budget="task", **more)


@pytest.fixture
def send(ledger):
    """Make a call that ends with `answer`, after `meanwhile`. The result is its id and its key."""

    def send(answer, order="A", meanwhile=lambda call: None):
        @earmark.action(cost="4 USD", key="{order}")
        def refund(order: str):
            call = earmark.current_call()
            calls.append((call.operation_id, call.idempotency_key))
            meanwhile(calls[-1])
            if isinstance(answer, Exception):
                raise answer
            return answer

        calls = []
        with ledger.acting_as("agent").task("task"), suppress(earmark.OutcomeUnknown):
            refund(order)
        return calls[0]

    return send


@pytest.mark.parametrize("answer", ["pending", "lost", "paid", "elsewhere"])
@pytest.mark.parametrize("last", ["succeeded", "failed"])
def test_every_order_ends_alike(ledger, send, follow, answer, last):
    statuses = ["pending", "succeeded", "failed"][: 2 + (last == "failed")]
    orders = list(permutations(statuses))
    for number, order in enumerate(orders):
        id = f"re_{number}"
        said = {"pending": Pending(id), "lost": TimeoutError(), "paid": Applied(reference=id)}
        call = send(said[answer], id) if answer in said else None
        for status in order * 2:
            operation = follow(event(status, id, call))
        assert (operation.state == "succeeded") == (last == "succeeded"), order
        assert (operation.reference, operation.outside) == (id, call is None)
    paid = 4 * len(orders) * (last == "succeeded")
    assert figures(ledger)[:2] == (0, paid)
    assert (len(ledger.operations()), ledger.inbox()) == (len(orders), [])


@pytest.mark.parametrize(
    ("status", "answer", "state", "paid"),
    [
        ("succeeded", Applied(reference="re_1"), "succeeded", 4),
        ("succeeded", Pending("re_1"), "succeeded", 4),
        ("pending", Applied(reference="re_1"), "succeeded", 4),
        ("failed", Applied(reference="re_1"), "released", 0),
        ("failed", Pending("re_1"), "released", 0),
    ],
)
def test_an_event_can_come_before_its_call_returns(
    ledger, send, follow, status, answer, state, paid
):
    send(answer, meanwhile=lambda call: follow(event(status, call=call)))
    [operation] = ledger.operations()
    assert (operation.state, operation.outside, ledger.inbox()) == (state, False, [])
    assert figures(ledger)[:2] == (0, paid)


def test_a_refund_with_no_metadata_is_known_by_its_requests_key(ledger, send, follow):
    def created(call):
        follow(
            event("succeeded") | {"type": "refund.created", "request": {"idempotency_key": call[1]}}
        )

    send({"mine": 1}, meanwhile=created)
    [operation] = ledger.operations()
    assert (operation.reference, operation.result) == ("re_1", {"mine": 1})


def test_the_first_trys_events_leave_the_second_alone(ledger, send, follow):
    first = send(Applied(reference="re_1"))
    follow(event("failed", call=first, failure_reason="expired_or_canceled_card"))
    send(Applied(reference="re_2"))
    for status in ("succeeded", "failed"):
        assert "expired_or_canceled_card" in follow(event(status, call=first)).reason
    assert figures(ledger)[:2] == (0, 4)


def test_a_refund_made_elsewhere_is_recorded_at_its_own_time(ledger, follow):
    another_ledgers = "op_" + "1" * 24, "2" * 32
    assert follow(event("pending", call=another_ledgers)) is None
    options = {"action": "goodwill", "labels": {"customer": "c1"}}
    booked = follow(event("succeeded", call=another_ledgers, amount=50_000), **options)
    assert (booked.action, booked.labels, booked.settled_at) == (*options.values(), FEBRUARY)
    assert figures(ledger)[1] == 500


@pytest.mark.backends("sqlite", "postgres")
def test_a_key_of_this_ledgers_that_a_restore_lost_is_no_outside_spend(ledger, follow):
    @earmark.store.command.query
    def ledger_id(tx) -> str:
        return tx.ledger_id

    id = "op_" + "1" * 24
    key = fingerprint(asyncio.run(ledger._session.run(ledger_id)), id)
    for tried in (id, f"{id}-000000002"):
        assert follow(event("succeeded", call=(tried, key))) is None
    assert list(ledger.operations()) == []


def test_what_only_a_person_can_sort_out(ledger, send, follow, clock):
    twice, undone = send(Applied(reference="re_1")), send(Applied(reference="re_3"), "B")
    assert not follow(event("failed", "re_2", twice)).contradicted
    assert "second payment" in follow(event("succeeded", "re_2", twice)).reason
    follow(event("failed", "re_3", undone))
    ledger.resolve(undone[0], Applied())
    follow(event("failed", "re_3", undone))
    assert ([item.kind for item in ledger.inbox()], figures(ledger)[1]) == (
        ["contradiction"] * 2,
        8,
    )


def test_a_success_after_a_persons_release_is_late_evidence(ledger, send, follow, clock):
    call = send(TimeoutError())
    clock.advance(300)
    ledger.resolve(call[0], NoEffect("not in the dashboard"))
    assert follow(event("succeeded", call=call)).contradicted


def test_a_spender_can_neither_reverse_nor_record_by_an_event(ledger, send):
    call = send(Applied(reference="re_1"))
    for sent in (event("failed", call=call), event("succeeded", "re_2"), event("failed", "re_2")):
        with refused("denied"):
            Refunds.follow(ledger.acting_as("agent"), sent, budget="task")
    ledger.set_budget("rival", reconcilers="rob")
    with refused("denied"):
        Refunds.follow(ledger.acting_as("rob"), event("failed", call=call), budget="rival")
    assert figures(ledger)[1] == 4


def test_other_events_are_passed_over_and_broken_ones_refused(ledger, follow):
    assert follow({"type": "charge.refunded", "data": {"object": {"object": "charge"}}}) is None
    for broken in (b"{}", {}, event("succeeded", amount="4"), event("succeeded", amount=-1)):
        with refused("invalid_input"):
            follow(broken)
    assert list(ledger.operations()) == []


def test_it_can_be_awaited(address):
    async def main():
        async with await earmark.connect_async(**address) as ledger:
            return await Refunds.follow(ledger, event("succeeded"), budget="task")

    assert asyncio.run(main()).outside
