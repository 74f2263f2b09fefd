"""What each piece of evidence does to an operation. A row lists every field that changes."""

from datetime import timedelta

import pytest
from support.pure import NOON, an_operation, at, changes, says, usd

from earmark import Applied, Conflict, NoEffect, OutcomeUnknown
from earmark.spending import transitions

NOW = at(200)
NOTHING = NoEffect("declined")
GONE = Applied(result_gone=True)
SETTLED = {"held": usd(0), "settled_at": NOW, "due_at": None}
DISPUTE = {"disputed": True, "due_at": None}
DISPUTED = {**DISPUTE, "held": usd(80), "result": "first", "reason": "too much"}
LATE = "it was released, and then evidence showed that it took effect"


def paid(value, **more):
    return {**SETTLED, "state": "succeeded", "committed": usd(value), **more}


def paid_late(value, **more):
    late = {"contradicted": True, "reason": LATE, "settled_at": NOW}
    return {"state": "succeeded", "committed": usd(value), **late, **more}


def disputed(why, **more):
    return {**DISPUTE, "reason": f"it was quoted at 60 USD, but the receiver {why}", **more}


def contradicted(why, **more):
    reason = f"it was settled at 60 USD, but the receiver {why}"
    return {"contradicted": True, "reason": reason, **more}


def test_the_only_transitions():
    assert set(transitions.TRANSITIONS) == {
        (None, "reserved"),
        (None, "succeeded"),
        ("succeeded", "released"),
        ("reserved", "unknown"),
        ("reserved", "released"),
        ("unknown", "succeeded"),
        ("unknown", "released"),
        ("released", "succeeded"),
    }


def test_a_claim_keeps_the_hold_and_sets_the_deadline():
    before = an_operation("reserved")
    assert changes(before, transitions.claimed(before, "c", NOON, timedelta(seconds=30))) == {
        "state": "unknown",
        "claim": "c",
        "dispatched_at": NOON,
        "deadline": at(30),
        "due_at": at(30),
    }


@pytest.mark.parametrize("state", ["unknown", "succeeded", "released"])
def test_nothing_is_claimed_twice(state):
    with pytest.raises(RuntimeError, match=f"from {state} to unknown"):
        transitions.claimed(an_operation(state), "c", NOON, timedelta(seconds=30))


def test_a_release_frees_the_hold_and_says_why():
    before = an_operation("reserved")
    after = transitions.released(before, NOW, "too old", "expired")
    why = {"reason": "too old", "code": "expired"}
    assert changes(before, after) == {**SETTLED, "state": "released", **why}


@pytest.mark.parametrize(
    ("state", "fields", "seconds", "running", "needs_person"),
    [
        ("unknown", {}, 59, True, False),
        ("unknown", {}, 60, False, True),
        ("unknown", {"raised": True}, 1, False, True),
        ("unknown", {"deadline": at(2000)}, 1000, True, False),
        ("unknown", {"lookups": 1}, 899, False, False),
        ("unknown", {"lookups": 1}, 900, False, True),
        ("unknown", {"lookups": 1, "disputed": True}, 1, False, True),
        ("reserved", {}, 5000, False, False),
        ("succeeded", {}, 6, False, False),
        ("succeeded", {"contradicted": True}, 6, False, True),
    ],
)
def test_who_is_left_to_settle_it(state, fields, seconds, running, needs_person):
    operation = an_operation(state, **fields)
    assert transitions.is_running(operation, at(seconds)) is running
    assert transitions.needs_person(operation, at(seconds)) is needs_person


@pytest.mark.parametrize(
    ("started", "now", "proof"),
    [
        (120, 130, False),
        (121, 130, True),
        (130, 120, False),
        (121, 999, True),
        (121, 1000, False),
        (1000, 999, False),
    ],
)
def test_absence_is_proof_after_the_margin_and_while_the_receiver_remembers(started, now, proof):
    operation, memory = an_operation("unknown"), timedelta(seconds=1000)
    assert transitions.absence_is_proof(operation, at(started), at(now), memory) is proof


def test_an_unknown_outcome_says_not_to_send_again():
    operation = an_operation("unknown")
    with says(
        "The outcome of buy (op1) is unknown, so 60 USD stays held. Do not send it again: "
        "reconcile it, or have a person resolve it in the inbox.",
        OutcomeUnknown,
        operation=operation,
    ):
        raise transitions.outcome_unknown(operation)


NO_EFFECT_NOW = "it succeeded, but its receiver now reports no effect"
EVIDENCE = [
    ("unknown", {}, NOTHING, {**SETTLED, "state": "released", "reason": "declined"}),
    ("unknown", {}, Applied("r"), paid(60, result="r")),
    ("unknown", {}, GONE, paid(60, result_gone=True)),
    ("unknown", {"reason": "timed out"}, Applied(), paid(60, reason=None)),
    ("unknown", {}, Applied(amount="40 USD"), paid(40)),
    ("unknown", {}, Applied(amount="0 USD"), {**SETTLED, "state": "succeeded"}),
    ("unknown", {}, Applied(amount="65 USD"), paid(65)),
    (
        "unknown",
        {},
        Applied("r", "80 USD"),
        disputed("reports 80 USD", held=usd(80), result="r"),
    ),
    (
        "unknown",
        {},
        Applied(amount="5 EUR", result_gone=True),
        disputed("reports 5 EUR", result_gone=True),
    ),
    ("unknown", DISPUTED, NOTHING, {}),
    ("unknown", {**DISPUTED, "due_at": NOW}, NOTHING, {}),
    ("unknown", DISPUTED, Applied("second"), {}),
    ("unknown", DISPUTED, Applied("second", "80 USD"), {}),
    (
        "unknown",
        DISPUTED,
        Applied("second", "90 USD"),
        {"held": usd(90), "result": "second", "reason": disputed("reports 90 USD")["reason"]},
    ),
    ("released", {"due_at": NOW}, NOTHING, {"due_at": None}),
    ("released", {}, Applied("r"), paid_late(60, result="r")),
    ("released", {}, Applied(amount="80 USD"), paid_late(80)),
    ("released", {}, Applied(amount="80 EUR"), paid_late(60)),
    ("succeeded", {}, NOTHING, {"contradicted": True, "reason": NO_EFFECT_NOW}),
    ("succeeded", {}, Applied("r"), {"result": "r"}),
    ("succeeded", {"result": "first"}, Applied("second"), {}),
    ("succeeded", {"result_gone": True}, Applied("second"), {}),
    ("succeeded", {"committed": usd(40)}, Applied(), {}),
    ("succeeded", {}, Applied(amount="60 USD"), {}),
    ("succeeded", {}, Applied(amount="40 USD"), contradicted("reports 40 USD")),
    ("succeeded", {}, Applied(amount="80 USD"), contradicted("reports 80 USD", committed=usd(80))),
    ("succeeded", {}, Applied(amount="80 EUR"), contradicted("reports 80 EUR")),
]


@pytest.mark.parametrize(("state", "fields", "evidence", "expected"), EVIDENCE)
def test_a_receivers_evidence(state, fields, evidence, expected):
    before = an_operation(state, **fields)
    after = transitions.after_evidence(before, evidence, NOW, True, lambda cost: cost <= usd(65))
    assert changes(before, after) == expected


def test_the_quoted_cost_needs_no_further_leave():
    after = transitions.after_evidence(an_operation("unknown"), Applied(), NOW, True, lambda _: 0)
    assert after.state == "succeeded"


@pytest.mark.parametrize(
    ("state", "fields", "expected"),
    [
        ("unknown", {}, disputed("ran other content")),
        ("released", {}, paid_late(60)),
        ("succeeded", {}, contradicted("ran other content")),
        (
            "succeeded",
            {"committed": usd(40)},
            {
                "contradicted": True,
                "reason": "it was settled at 40 USD, but the receiver ran other content",
            },
        ),
    ],
)
def test_evidence_of_other_content_sets_no_cost(state, fields, expected):
    before = an_operation(state, **fields)
    after = transitions.after_evidence(before, Applied(amount="1 USD"), NOW, False, lambda _: True)
    assert changes(before, after) == expected


CLOSED = {"held": usd(0), "settled_at": NOW, "disputed": False}
FREED = {"state": "released", "reason": "declined", "due_at": at(260)}
AGREED = {**CLOSED, "state": "succeeded", "reason": None}


@pytest.mark.parametrize(
    ("state", "fields", "evidence", "expected"),
    [
        ("unknown", {}, NOTHING, {**SETTLED, **FREED}),
        ("unknown", {"deadline": at(140)}, NOTHING, {**SETTLED, **FREED}),
        ("unknown", DISPUTED, NOTHING, {**CLOSED, **FREED}),
        ("released", {}, NOTHING, {}),
        ("unknown", {}, Applied("r"), paid(60, result="r")),
        ("unknown", {}, Applied(amount="500 USD"), paid(500)),
        ("unknown", DISPUTED, Applied(), {**AGREED, "committed": usd(80)}),
        ("unknown", DISPUTED, GONE, {**AGREED, "committed": usd(80)}),
        (
            "unknown",
            DISPUTED,
            Applied("r", "7 USD"),
            {**AGREED, "committed": usd(7), "result": "r"},
        ),
        (
            "released",
            {},
            Applied(),
            {"state": "succeeded", "committed": usd(60), "reason": LATE, "settled_at": NOW},
        ),
        ("succeeded", {"contradicted": True}, Applied(), {"contradicted": False}),
        ("succeeded", {"committed": usd(40)}, Applied(), {}),
        ("succeeded", {}, Applied(amount="60 USD"), {}),
        ("succeeded", {}, Applied(amount="80 USD"), {"committed": usd(80)}),
    ],
)
def test_a_persons_resolution(state, fields, evidence, expected):
    before = an_operation(state, **fields)
    assert changes(before, transitions.after_resolution(before, evidence, NOW)) == expected


def test_resolutions_that_are_refused():
    done, unknown = an_operation("succeeded"), an_operation("unknown")
    with says("op1 has succeeded. If the money came back, credit it.", Conflict, operation=done):
        transitions.after_resolution(done, NOTHING, NOW)
    with says("op1 has committed 60 USD. Credit the difference.", Conflict, operation=done):
        transitions.after_resolution(done, Applied(amount="59 USD"), NOW)
    with says("op1 is in USD. Give its cost in that."):
        transitions.after_resolution(unknown, Applied(amount="60 EUR"), NOW)
    too_soon = "The request of op1 may still arrive. Look again after 2026-03-02 12:02:00 UTC."
    with says(too_soon, OutcomeUnknown, operation=unknown):
        transitions.after_resolution(unknown, NOTHING, at(119))
