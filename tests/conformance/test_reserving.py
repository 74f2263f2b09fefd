from datetime import timedelta
from decimal import Decimal

import pytest
from support.races import race
from support.spending import approved, figures, refused, reserved, spent
from support.sql import sql

import earmark

HOUR = timedelta(hours=1)


def test_approval_holds_no_money(ledger, alice):
    _, approval = approved(alice, "70 SYN")
    assert approval.state == "granted"
    assert figures(ledger) == (0, 0, 0, 100)


def test_a_lost_reply_stays_held_until_it_is_reconciled(ledger, alice, receiver, reopen):
    receiver.lose_reply()
    assert spent(alice, receiver, "one", "70 SYN").state == "unknown"
    assert figures(ledger) == (70, 0, 0, 30)
    with refused("over_budget", r"one \(unknown, 70 SYN\)") as caught:
        reserved(alice, "two", "40 SYN")
    assert [hold.operation_id for hold in caught.value.holds] == ["one"]
    assert caught.value.balance.available == earmark.Amount(30, "SYN")
    assert alice.dispatch("one", receiver).state == "unknown"

    ledger.close()
    again = reopen()
    assert again.reconcile("one", receiver).state == "succeeded"
    assert figures(again) == (0, 70, 0, 30)
    assert (receiver.calls, receiver.effects) == (1, 1)


def test_a_death_between_claim_and_call_frees_nothing(ledger, alice, receiver, clock):
    reserved(alice, "one", "70 SYN")
    assert alice.claim_dispatch("one", "t" * 32).call
    for _ in range(2):
        assert ledger.reconcile("one", receiver).state == "unknown"
        assert alice.dispatch("one", receiver).state == "unknown"
        with refused("over_budget"):
            reserved(alice, "two", "40 SYN")
        with refused("outcome_unknown"):
            alice.cancel("one")
        assert figures(ledger) == (70, 0, 0, 30)
        clock.advance(timedelta(days=400))
    assert receiver.calls == 0


def test_a_rejection_releases(ledger, alice, receiver):
    receiver.reject("out of stock")
    operation = spent(alice, receiver, "one", "70 SYN")
    assert (operation.state, operation.reason) == ("released", "out of stock")
    assert figures(ledger) == (0, 0, 70, 100)


def test_reserving_again_is_a_replay_even_after_expiry(ledger, alice, receiver, clock):
    quote, approval = approved(alice, "70 SYN")
    first = alice.reserve("one", quote.id, approval.id)
    assert alice.reserve("one", quote.id, approval.id) == first
    alice.dispatch("one", receiver)
    clock.advance(48 * HOUR)
    assert alice.reserve("one", quote.id, approval.id).state == "succeeded"
    assert figures(ledger) == (0, 70, 0, 30)
    ledger.set_budget("task", spenders=["bob"])
    with refused("denied"):
        alice.reserve("one", quote.id, approval.id)


def test_an_id_an_approval_and_a_quote_each_serve_once(ledger, alice, receiver):
    quote, approval = approved(alice, "10 SYN")
    other, its_approval = approved(alice, "10 SYN")
    alice.reserve("one", quote.id, approval.id)
    with refused("conflict"):
        alice.reserve("one", other.id, its_approval.id)
    with refused("approval_used"):
        alice.reserve("two", quote.id, approval.id)
    bob = ledger.acting_as("bob")
    for attempt in (
        lambda: bob.reserve("one", quote.id, approval.id),
        lambda: bob.reserve("two", other.id, its_approval.id),
        lambda: bob.dispatch("one", receiver),
        lambda: bob.cancel("one"),
        lambda: bob.approve(other.id, other.digest),
    ):
        with refused("denied"):
            attempt()
    assert figures(ledger) == (10, 0, 0, 90)
    assert receiver.calls == 0


@pytest.mark.parametrize("change", ["amount", "unit", "args", "version"])
def test_an_approval_does_not_cover_other_content(ledger, alice, change):
    ledger.set_budget("task", limits=["100 SYN", "100 USD"])
    ledger.set_resource("item", version=1)
    quote, approval = approved(alice, "10 SYN", resource="item")
    if change == "version":
        ledger.set_resource("item", version=2)
    amount = {"amount": "11 SYN", "unit": "10 USD"}.get(change, "10 SYN")
    args = {"sku": 8 if change == "args" else 7}
    other = alice.quote("task", amount, action="buy", args=args, resource="item")
    assert other.digest != quote.digest
    with refused("approval_mismatch"):
        alice.approve(other.id, quote.digest)
    with refused("approval_mismatch"):
        alice.reserve("one", other.id, approval.id)
    assert figures(ledger) == (0, 0, 0, 100)


@pytest.mark.parametrize("change", ["amount = 1", "args = '{}'", "proposer = 'bob'"])
def test_the_database_rejects_an_update_of_a_quote(alice, database, change):
    quote, _ = approved(alice, "10 SYN")
    with pytest.raises(Exception, match="a quote cannot be changed"):
        sql(database, f"UPDATE quotes SET {change}")
    assert alice.review(quote.id).quote == quote


@pytest.mark.parametrize("change", ["amount = 1", "args = '{}'"])
def test_a_quote_changed_by_force_is_corrupt(alice, database, backend, receiver, change):
    reserved(alice, "one", "10 SYN")
    for trigger in ("quotes_are_fixed", "arguments_are_fixed"):
        sql(database, f"DROP TRIGGER {trigger}" + " ON quotes" * (backend == "postgres"))
    sql(database, f"UPDATE quotes SET {change}")
    with refused("corrupt"):
        alice.dispatch("one", receiver)
    assert receiver.calls == 0


CHANGES = {
    "expiry": ("expired", lambda ledger, clock: clock.advance(HOUR)),
    "version": ("resource_changed", lambda ledger, _: ledger.set_resource("item", version=2)),
    "role": ("denied", lambda ledger, _: ledger.set_budget("task", spenders=["bob"])),
    "ban": ("denied", lambda ledger, _: ledger.set_resource("item", allowed=False)),
    "actors": ("denied", lambda ledger, _: ledger.set_resource("item", actors=["bob"])),
    "freeze": ("denied", lambda ledger, _: ledger.freeze("task", reason="incident")),
    "policy": (
        "approval_required",
        lambda ledger, _: ledger.set_budget("task", approve_above="5 SYN"),
    ),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_refuses_a_reservation_and_releases_one_made_before(
    ledger, alice, clock, receiver, name
):
    code, change = CHANGES[name]
    ledger.set_resource("item", version=1)
    terms = {"resource": "item", "expires_at": clock.now() + HOUR}
    reserved(alice, "early", "10 SYN", **terms)
    quote, approval = approved(alice, "10 SYN", **terms)
    change(ledger, clock)
    with refused(code):
        alice.reserve("late", quote.id, approval.id)
    operation = alice.dispatch("early", receiver)
    assert (operation.state, operation.code) == ("released", code)
    assert receiver.calls == 0
    assert figures(ledger) == (0, 0, 10, 100)


def test_a_quote_is_good_until_its_last_microsecond(alice, clock, receiver):
    reserved(alice, "one", "10 SYN")
    clock.advance(24 * HOUR - timedelta(microseconds=1))
    assert alice.dispatch("one", receiver).state == "succeeded"


def test_refusals_come_in_order(ledger, alice, clock):
    ledger.set_resource("item", version=1)
    ledger.set_budget("task", approve_above="150 SYN")
    reserved(alice, "taken", "1 SYN")
    quote, approval = approved(alice, "200 SYN", resource="item")

    def expect(code, id="new"):
        with refused(code):
            alice.reserve(id, quote.id, approval.id)

    expect("approval_required")
    ledger.set_resource("item", version=2)
    expect("resource_changed")
    clock.advance(24 * HOUR)
    expect("expired")
    expect("conflict", "taken")
    ledger.set_budget("task", spenders=None)
    expect("denied", "taken")


def test_a_refusal_leaves_the_approval_usable(alice):
    reserved(alice, "one", "60 SYN")
    quote, approval = approved(alice, "60 SYN")
    with refused("over_budget"):
        alice.reserve("two", quote.id, approval.id)
    assert alice.cancel("one").state == alice.cancel("one").state == "released"
    assert alice.reserve("two", quote.id, approval.id).state == "reserved"


def test_expired_reservations_make_room(ledger, alice, clock):
    reserved(alice, "old", "60 SYN", expires_at=clock.now() + HOUR)
    clock.advance(HOUR)
    reserved(alice, "new", "100 SYN")
    assert ledger.operation("old").code == "expired"
    with refused("over_budget"):
        reserved(alice, "more", "0.000001 SYN")


def test_two_dispatchers_make_one_call(alice, receiver, reopen):
    twin = reopen().acting_as("alice")
    for round in range(15):
        id = f"op-{round}"
        reserved(alice, id, "1 SYN")
        race(*(lambda who=who, id=id: who.dispatch(id, receiver) for who in (alice, twin)))
        assert receiver.calls == round + 1


def test_only_the_claim_token_wins_again_or_settles(ledger, alice, clock):
    reserved(alice, "one", "10 SYN")
    call = alice.claim_dispatch("one", "a" * 32).call
    assert alice.claim_dispatch("one", "a" * 32).call == call
    assert alice.claim_dispatch("one", "b" * 32).call is None
    ledger.freeze("task")
    assert alice.claim_dispatch("one", "a" * 32).call is None
    ledger.unfreeze("task")
    clock.advance(60)
    assert alice.claim_dispatch("one", "a" * 32).call is None
    with refused("denied"):
        alice.settle("one", "b" * 32, earmark.NoEffect("no"))
    assert figures(ledger) == (10, 0, 0, 90)
    ledger.set_budget("task", spenders=None)
    assert alice.settle("one", "a" * 32, earmark.Applied()).state == "succeeded"


def test_a_receiver_gets_exactly_what_was_quoted(ledger, alice):
    class Receiver:
        def apply(self, call):
            self.call, self.state = call, ledger.operation("one").state
            return earmark.Applied({"price": Decimal("0.10")})

    args = {"big": 2**63 + 1, "price": Decimal("19.99"), "ratio": 0.1, "text": "a\0é"}
    operation = spent(alice, receiver := Receiver(), "one", "10 SYN", args=args)
    assert (receiver.call.args, receiver.state) == (args, "unknown")
    assert receiver.call.idempotency_key == operation.idempotency_key
    assert ledger.operation("one").result == {"price": Decimal("0.10")}


def test_a_quote_with_an_id_replays_or_conflicts(alice):
    quote = alice.quote("task", "1 SYN", action="buy", id="mine")
    assert alice.quote("task", "1.0 syn", action="buy", id="mine") == quote
    with refused("conflict"):
        alice.quote("task", "2 SYN", action="buy", id="mine")


def test_operations_are_listed_newest_first_in_pages(ledger, alice, clock, receiver):
    for id in "abcde":
        reserved(alice, id, "1 SYN")
        clock.advance(id != "b")
    alice.dispatch("b", receiver)
    first = ledger.operations(limit=3)
    rest = ledger.operations(limit=3, after=first.next)
    assert ([o.id for o in (*first, *rest)], rest.next) == (list("edcba"), None)
    assert [o.id for o in alice.operations("task", state="succeeded")] == ["b"]
    assert not ledger.acting_as("stranger").operations()
    with refused("invalid_input", "cursor"):
        ledger.operations(after="zz")
