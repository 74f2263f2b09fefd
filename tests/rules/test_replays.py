"""What a call gets when its identity is taken, or may be."""

from dataclasses import replace
from hashlib import sha256

import pytest
from support.pure import a_known, a_path, an_attempt, an_operation, at, hashed, says, told

from earmark import Conflict
from earmark.spending import replays
from earmark.spending.records import Budget, DispatchClaim
from earmark.spending.verdict import Outcome

KEY = sha256(b'["earmark/key/1",["s:A","n:1"]]').hexdigest()


def test_a_key_is_given_as_a_digest_or_as_its_fields():
    given = (None, None), ("k", None), ("k", ["A", 1]), (None, ["A", 1])
    assert [replays.key_of(*one) for one in given] == [None, "k", "k", KEY]
    assert replays.key_texts([" A ", 1.5, True]) == ("A", "1.5", "true")
    assert replays.key_texts(None) is None


def test_the_fields_of_a_digest_are_found_if_they_are_arguments():
    assert replays.fields_of(KEY, {"line": 1, "note": "x", "order": "A"}) == ["A", 1]
    assert replays.fields_of(KEY, {"line": 2, "order": "A"}) is None


def test_an_id_follows_from_the_identity_and_a_repeatable_calls_from_its_token_too():
    identity = "0123456789abcdef0123456789abcdef"
    assert replays.first_id(identity) == "op_0123456789abcdef01234567"
    assert replays.first_id(identity, "t", True) == "op_" + hashed(identity, "t")[:24]


def answer(verdict):
    if verdict.refusal is not None:
        return verdict.refusal.code
    assert (verdict.outcome, verdict.changes, verdict.answer.call) == (Outcome.REPLAY, (), None)
    return "running" if verdict.answer.running else "result"


@pytest.mark.parametrize(
    ("state", "fields", "attempt", "expected"),
    [
        ("succeeded", {}, {}, "result"),
        ("succeeded", {"labels": {"order": "B"}}, {}, "result"),
        ("unknown", {}, {}, "running"),
        ("unknown", {"result_gone": True}, {}, "running"),
        ("unknown", {}, {"may_wait": False}, "outcome_unknown"),
        ("unknown", {"raised": True}, {}, "outcome_unknown"),
    ],
)
def test_the_same_call_again(state, fields, attempt, expected):
    earlier = an_operation(state, **fields)
    verdict = replays.repeat_of(earlier, an_attempt(**attempt), a_known())
    assert (answer(verdict), (verdict.refusal or verdict.answer).operation) == (expected, earlier)
    assert verdict.about == ("acme/support", "operation", "op1", {"args_digest": ""})


def test_repeats_that_are_refused_in_the_order_of_their_checks():
    faults = {"outside": True, "origin": "m:Bank.buy", "args_digest": "other", "result_gone": True}
    refusals = [
        ("conflict", "buy with this key was already paid outside the gate (op1, 60 USD). Do not pay it again."),
        ("conflict", "m:Shop.buy was not run: m:Bank.buy made the same call (op1), and both are the action buy. If they make different payments, give this one a name= of its own. If they make the same one, declare it with name='buy'."),
        ("conflict", "buy was already called with this key and other arguments (op1, succeeded, 60 USD). Repeat that call exactly, or use another key."),
        ("expired", "buy has already succeeded (op1) and was not run again, but its result is no longer kept. Read it from the receiver."),
    ]  # fmt: skip
    attempt = an_attempt(origin="m:Shop.buy")
    with says("That key is already in use. Use another.", Conflict):
        hidden = a_known(unreadable={"acme/support"})
        replays.repeat_of(an_operation("succeeded", **faults), attempt, hidden)
    for fault, refusal in zip(list(faults), refusals, strict=True):
        earlier = an_operation("succeeded", **faults)
        found = replays.repeat_of(earlier, attempt, a_known()).refusal
        assert told(found) == (*refusal, {"operation": earlier})
        del faults[fault]


@pytest.mark.parametrize(
    ("first", "this", "namesakes", "expected"),
    [
        (None, "m:A.buy", [], "result"),
        ("m:A.buy", None, [], "result"),
        ("m:buy", "m:buy", ["m:buy"], "result"),
        ("old.shop:buy", "new:buy", [], "result"),
        ("old:buy", "new:buy", ["old:buy"], "conflict"),
        ("m:f.<locals>.g.<locals>.A.buy", "m:A.order", [], "result"),
        ("m:A.B.buy", "m:A.C.buy", [], "conflict"),
        ("m:buy", "m:A.buy", [], "conflict"),
    ],
)
def test_a_function_may_move_but_another_of_its_name_gets_no_replay(
    first, this, namesakes, expected
):
    attempt = an_attempt(origin=this, namesakes=namesakes)
    assert answer(replays.repeat_of(an_operation("succeeded", origin=first), attempt, a_known())) == expected  # fmt: skip


@pytest.mark.parametrize(
    ("attempt", "expected"),
    [
        ({}, None),
        ({"process": "new", "connected_for": 10.1}, None),
        ({"process": "old", "connected_for": 1}, None),
        ({"process": "new", "connected_for": 10}, "running"),
        ({"process": "new", "connected_for": 10, "may_wait": False}, "outcome_unknown"),
    ],
)
def test_a_call_with_no_key_waits_for_one_sent_before_its_process_began(attempt, expected):
    running = an_operation("unknown", process="old")
    verdict = replays.in_doubt(an_attempt(**attempt), a_known(now=at(10), unknown=[running]))
    assert (verdict and answer(verdict)) == expected
    if expected == "running":
        assert verdict.answer == DispatchClaim(running, running=True)


def test_no_call_without_a_key_follows_one_that_got_no_answer():
    running = an_operation("unknown")
    stalled = replace(running, id="op2", raised=True)
    verdict = replays.in_doubt(an_attempt(process="new", connected_for=0), a_known(unknown=[running, stalled]))  # fmt: skip
    assert (verdict.refusal.code, verdict.refusal.operation) == ("outcome_unknown", stalled)


@pytest.mark.parametrize(("paid_by", "journalled"), [("j1", False), ("j0", True), (None, True)])
def test_a_job_journals_that_it_was_given_anothers_result(paid_by, journalled):
    budgets = [*a_path(), Budget("acme/support/j", job_id="j1")]
    verdict = replays.repeat_of(
        an_operation("succeeded", job_id=paid_by), an_attempt(), a_known(budgets)
    )
    entry = "acme/support/j", "job.replayed", "j1", {"operation": "op1"}
    assert list(verdict.changes) == [entry] * journalled
