from datetime import timedelta
from types import SimpleNamespace

import pytest
from support.spending import figures, refused, reserved, spent

from earmark import Amount, Applied, NoEffect


def answering(evidence=None, **more):
    return SimpleNamespace(apply=lambda call: evidence, lookup=lambda call: evidence, **more)


def inbox(ledger):
    return [(item.kind, item.id) for item in ledger.acting_as("dana").inbox()]


@pytest.mark.parametrize(
    ("reported", "expected"),
    [
        ("32 SYN", (0, 32, 18, 68)),
        ("0 SYN", (0, 0, 50, 100)),
        (None, (0, 50, 0, 50)),
        ("100 SYN", (0, 100, 0, 0)),
    ],
)
def test_the_true_cost_is_committed(ledger, alice, reported, expected):
    operation = spent(alice, answering(Applied(amount=reported)), "one", "50 SYN")
    assert (operation.state, figures(ledger)) == ("succeeded", expected)


def test_more_than_the_limit_is_disputed(ledger, alice, receiver, clock):
    ledger.set_budget("task", limits=["60 SYN"])
    receiver.charge("80 SYN")
    operation = spent(alice, receiver, "one", "50 SYN")
    assert (operation.state, operation.disputed) == ("unknown", True)
    assert (figures(ledger), inbox(ledger)) == ((80, 0, 0, -20), [("dispute", "one")])
    with refused("over_budget"):
        reserved(alice, "two", "0 SYN")
    clock.advance(3600)
    for other in (
        answering(NoEffect("no")),
        answering(Applied(amount="1 SYN")),
        answering(enforces_deadline=True),
    ):
        assert ledger.reconcile("one", other).held == Amount(80, "SYN")
    assert ledger.acting_as("dana").resolve("one", Applied(), note="agreed").result == {
        "receipt": 1
    }
    assert (figures(ledger), inbox(ledger)) == ((0, 80, 0, -20), [])


@pytest.mark.parametrize(
    ("evidence", "held"),
    [(Applied(amount="56 SYN"), 56), (Applied(amount="1 USD"), 50), (Applied(digest="0" * 64), 50)],
)
def test_a_threshold_another_unit_or_another_digest_is_disputed(ledger, alice, evidence, held):
    ledger.set_budget("task", approve_above="55 SYN")
    assert spent(alice, answering(evidence), "one", "50 SYN").disputed
    assert figures(ledger)[:2] == (held, 0)


@pytest.mark.parametrize("answer", [None, True, {"status": "ok"}])
def test_anything_but_evidence_leaves_it_unknown(ledger, alice, answer):
    assert spent(alice, answering(answer), "one", "50 SYN").state == "unknown"
    assert inbox(ledger) == [("unknown", "one")]
    assert ledger.reconcile("one", answering(answer)).state == "unknown"


def test_an_operation_being_looked_up_reaches_the_inbox_in_time(ledger, alice, receiver, clock):
    reserved(alice, "one", "50 SYN")
    alice.claim_dispatch("one", "t" * 32)
    assert inbox(ledger) == []
    clock.advance(60)
    assert inbox(ledger) == [("unknown", "one")]
    ledger.reconcile("one", receiver)
    assert inbox(ledger) == []
    clock.advance(14 * 60)
    assert inbox(ledger) == [("unknown", "one")]


def test_an_acknowledged_cancel_releases_but_not_a_running_call(ledger, alice, clock):
    asked = []
    closing = answering(cancel=lambda call: asked.append(call) or NoEffect("closed"))
    reserved(alice, "one", "50 SYN")
    alice.claim_dispatch("one", "t" * 32)
    assert (alice.reconcile("one", closing).state, asked) == ("unknown", [])
    clock.advance(60)
    assert alice.reconcile("one", answering(cancel=lambda call: None)).state == "unknown"
    assert alice.reconcile("one", closing).state == "released"


@pytest.mark.parametrize(
    ("seconds", "declares", "state"),
    [
        (120, {"enforces_deadline": True}, "unknown"),
        (121, {"enforces_deadline": True}, "released"),
        (121, {}, "unknown"),
        (86_399, {"enforces_deadline": True}, "released"),
        (86_400, {"enforces_deadline": True}, "unknown"),
        (300, {"enforces_deadline": True, "remembers_for": 300}, "unknown"),
    ],
)
def test_finding_nothing_is_proof_only_within_the_receivers_terms(
    alice, clock, seconds, declares, state
):
    spent(alice, answering(), "one", "50 SYN")
    clock.advance(seconds)
    assert alice.reconcile("one", answering(**declares)).state == state


def test_a_lookup_that_began_early_or_failed_is_no_proof(alice, clock):
    spent(alice, answering(), "one", "50 SYN")
    slow = SimpleNamespace(lookup=lambda call: clock.advance(500), enforces_deadline=True)
    broken = SimpleNamespace(lookup=lambda call: 1 / 0, enforces_deadline=True)
    blind = SimpleNamespace(cancel=lambda call: None, enforces_deadline=True)
    for receiver in (slow, broken, blind):
        assert alice.reconcile("one", receiver).state == "unknown"


def test_a_person_releases_and_the_receipt_then_arrives(ledger, alice, receiver, clock):
    dana = ledger.acting_as("dana")
    ledger.set_budget("task", approvers=["dana", "alice"])
    receiver.commit_late()
    spent(alice, receiver, "one", "70 SYN")
    clock.advance(119)
    with refused("outcome_unknown", "may still arrive"):
        dana.resolve("one", NoEffect("not there"), note="looked")
    clock.advance(1)
    for name in ("alice", "bob", "rae"):
        with refused("denied"):
            ledger.acting_as(name).resolve("one", NoEffect("not there"), note="looked")
    assert dana.resolve("one", NoEffect("not there"), note="looked").state == "released"
    spent(alice, receiver, "two", "60 SYN")
    receiver.land()
    assert ledger.acting_as("rae").reconcile("one", receiver).state == "succeeded"
    assert (figures(ledger), inbox(ledger)) == ((0, 130, 0, -30), [("contradiction", "one")])
    with refused("conflict", "credit"):
        dana.resolve("one", NoEffect("surely not"))
    dana.resolve("one", Applied(), note="seen")
    assert (figures(ledger), inbox(ledger), receiver.calls) == ((0, 130, 0, -30), [], 2)


def test_a_receipt_larger_than_a_persons_word_is_committed(ledger, alice):
    reserved(alice, "one", "50 SYN")
    alice.claim_dispatch("one", "t" * 32)
    ledger.resolve("one", Applied(amount="20 SYN"))
    alice.settle("one", "t" * 32, Applied("receipt", "45 SYN"))
    assert (figures(ledger), inbox(ledger)) == ((0, 45, 5, 55), [("contradiction", "one")])
    assert alice.settle("one", "t" * 32, NoEffect("no")).result == "receipt"
    assert figures(ledger) == (0, 45, 5, 55)


def test_what_was_never_dispatched_cannot_succeed(ledger, alice):
    reserved(alice, "one", "50 SYN")
    for state in ("reserved", "released"):
        assert ledger.reconcile("one", answering(Applied())).state == state
        with refused("conflict"):
            ledger.resolve("one", Applied())
        alice.cancel("one")


def test_credit_is_once_a_key_in_its_own_window_and_never_more(ledger, alice, receiver, clock):
    ledger.set_budget("task", limits=["100 SYN", "100 SYN/day"])
    rae = ledger.acting_as("rae")
    spent(alice, receiver, "one", "70 SYN")
    clock.advance(timedelta(days=1))
    spent(alice, receiver, "two", "10 SYN")
    for _ in range(2):
        assert rae.credit("one", "30 SYN", key="refund").credited == Amount(30, "SYN")
    assert (figures(ledger)[1], figures(ledger, limit=1)[1]) == (50, 10)
    for who, amount, key, code in (
        (rae, "31 SYN", "refund", "conflict"),
        (rae, "40.000001 SYN", "more", "invalid_input"),
        (rae, "1 USD", "more", "invalid_input"),
        (alice, "1 SYN", "more", "denied"),
    ):
        with refused(code):
            who.credit("one", amount, key=key)
    rae.credit("one", "40 SYN", key="rest")
    assert figures(ledger)[1] == 10
