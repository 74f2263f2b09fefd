"""What is booked, journalled and announced when a payment of 60 USD ends, or later changes."""

from dataclasses import replace

import pytest
from support.pure import (
    a_known,
    a_path,
    a_quote,
    a_rule,
    an_approval,
    an_operation,
    at,
    changes,
    says,
    usd,
    used,
)

from earmark import Amount, Applied, Conflict, NoEffect, OutcomeUnknown
from earmark.spending import settling, transitions
from earmark.spending.evidence import Accepted
from earmark.spending.news import News
from earmark.spending.records import Asked
from earmark.spending.verdict import Journal, MoveOperation, Outcome

NOW = at(200)
KNOWN = a_known(now=NOW)
UNKNOWN, PAID, FREED = map(an_operation, ("unknown", "succeeded", "released"))
NOTHING, ACCEPTED = NoEffect("declined"), Accepted("re_1", at(300) - NOW)
WAITING = {
    "pending": True,
    "pending_until": at(300),
    "reason": "its receiver has accepted it, and has not finished",
    "reference": "re_1",
}
REVERSED = {
    "state": "released",
    "committed": usd(0),
    "settled_at": NOW,
    "reason": "declined",
    "reversed": True,
    "failed": True,
    "was_committed": usd(60),
    "was_credited": usd(0),
}


def effects(before, verdict):
    """The fields that change, the journal's entry and the occasions for news. None for a replay."""
    if verdict.outcome is Outcome.REPLAY:
        assert verdict.answer is before and not verdict.changes
        return None
    [move], [entry], news = (
        [one for one in verdict.changes if type(one) is kind]
        for kind in (MoveOperation, Journal, News)
    )
    assert len(verdict.changes) == 2 + len(news)
    assert move == (KNOWN.budgets, before, verdict.answer) and move.after is verdict.answer
    assert (entry.path, entry.subject) == ("acme/support", "op1")
    assert all(one.facts["reason"] == verdict.answer.reason for one in news)
    facts = {name: fact for name, fact in entry.facts.items() if fact is not None}
    return changes(before, verdict.answer), entry.kind, facts, *(one.occasion for one in news)


def test_most_evidence_is_weighed_without_the_quote():
    some = (
        NOTHING,
        Applied(),
        Applied(amount="60 USD"),
        Applied(amount="61 USD"),
        Applied(digest="d"),
    )
    assert [settling.is_unusual(UNKNOWN, one) for one in some] == [False] * 3 + [True] * 2


@pytest.mark.parametrize(
    ("budgets", "state"),
    [
        (a_path(), "succeeded"),
        (a_path(a_rule(limit="70 USD"), limits=["70 USD"], above=["70 USD"]), "succeeded"),
        (a_path(a_rule(observe=True)), "succeeded"),
        (a_path(limits=["69 USD"]), "unknown"),
        (a_path(above=["69 USD"]), "unknown"),
        (a_path(a_rule(limit="69 USD")), "unknown"),
        (a_path(a_rule(limit="69 USD/call", ask=True)), "unknown"),
        (a_path(a_rule("asked", limit="999 USD", ask=True)), "unknown"),
    ],
)
def test_seventy_dollars_are_committed_only_if_they_would_have_been_allowed_unasked(budgets, state):
    known = a_known(budgets, counters=used("acme", 60) | used("cap", 60))
    quote = a_quote(asked=(Asked("acme", "asked", ""),))
    after = settling.weigh(UNKNOWN, Applied(amount="70 USD"), quote, known)
    assert (after.state, after.disputed) == (state, state == "unknown")


@pytest.mark.parametrize(
    ("evidence", "quote", "state"),
    [
        (NOTHING, None, "released"),
        (Applied(), None, "succeeded"),
        (Applied(digest="d"), a_quote(digest="d"), "succeeded"),
        (Applied(digest="other"), a_quote(digest="d"), "unknown"),
        (Applied(digest="d"), None, "unknown"),
        (Applied(amount="61 USD"), None, "unknown"),
    ],
)
def test_evidence_that_needs_the_quote_is_disputed_without_it(evidence, quote, state):
    after = settling.weigh(UNKNOWN, evidence, quote, KNOWN)
    assert (after.state, after.settled_at) == (state, None if state == "unknown" else NOW)


def test_only_the_settling_call_says_what_was_used_in_other_units():
    tokens, pages, fewer = Amount(900, "tokens"), Amount(2, "pages"), Amount(5, "tokens")
    paid = replace(PAID, also=(tokens, pages))

    def measured(before, after, *said):
        return changes(after, settling.measured(before, after, *said))

    assert measured(UNKNOWN, paid, False, (fewer,)) == {"also": (fewer, pages)}
    assert measured(UNKNOWN, paid, True, ()) == measured(UNKNOWN, PAID, True, (fewer,)) == {"estimated": True}  # fmt: skip
    assert measured(PAID, paid, True, (fewer,)) == measured(UNKNOWN, FREED, True, ()) == {}


DISPUTED = replace(UNKNOWN, disputed=True, reason="why")
DOUBTED = replace(PAID, contradicted=True, reason="why")
SAID_NO = {"evidence": "no_effect", "reason": "declined"}
SIXTY, EIGHTY, WHY = {"amount": usd(60)}, {"amount": usd(80)}, {"reason": "why"}


@pytest.mark.parametrize(
    ("before", "after", "evidence", "verb", "facts", "news"),
    [
        (UNKNOWN, PAID, Applied(), "succeeded", SIXTY, []),
        (UNKNOWN, replace(PAID, committed=usd(0)), Applied(), "succeeded", {"amount": usd(0)}, []),
        (UNKNOWN, FREED, NOTHING, "released", SAID_NO, []),
        (FREED, DOUBTED, Applied(), "succeeded", SIXTY | WHY | {"late": True}, ["contradiction"]),
        (UNKNOWN, DISPUTED, Applied(amount="80 USD"), "disputed", EIGHTY | WHY, ["dispute"]),
        (DISPUTED, DISPUTED, NOTHING, "noted", SAID_NO, ["dispute"]),
        (PAID, DOUBTED, NOTHING, "contradicted", SAID_NO, ["contradiction"]),
        (PAID, PAID, Applied(), "noted", {}, []),
        (PAID, replace(PAID, committed=usd(80)), Applied(), "noted", EIGHTY, []),
    ],
)
def test_what_is_journalled_and_announced(before, after, evidence, verb, facts, news):
    found = effects(before, settling.book(before, after, evidence, KNOWN, by="lookup"))
    assert found == (changes(before, after), f"operation.{verb}", {"by": "lookup", **facts}, *news)


def test_only_a_payment_that_stands_is_journalled_as_amended():
    def entry(operation, evidence):
        return effects(
            operation, settling.book(operation, operation, evidence, KNOWN, amended=True)
        )[1:]

    assert entry(PAID, Applied()) == ("operation.amended", {"amended": True, **SIXTY})
    assert entry(FREED, NOTHING)[0] == "operation.noted"


@pytest.mark.parametrize(("was", "by"), [(False, "person"), (True, "person"), (True, "lookup")])
def test_an_outcome_is_a_persons_until_the_receiver_changes_it(was, by):
    after = settling.book(FREED, replace(PAID, by_person=was), Applied(), KNOWN, by=by).answer
    assert after.by_person is (by == "person")


@pytest.mark.parametrize(
    ("before", "after", "by", "due"),
    [
        (UNKNOWN, PAID, "apply", at(205)),
        (UNKNOWN, FREED, "lookup", NOW),
        (PAID, replace(PAID, committed=usd(80)), "lookup", NOW),
        (PAID, DOUBTED, "lookup", None),
        (UNKNOWN, DISPUTED, "apply", None),
    ],
)
def test_settled_is_due_when_the_outcome_changes(before, after, by, due):
    booked = settling.book(before, replace(after, callback_tries=3), Applied(), KNOWN, by=by).answer
    assert (booked.callback_at, booked.callback_tries) == (due, 0 if due else 3)


UNTIL = {"until": "2026-03-02 12:05:00 UTC"}
UNPAID = "a person released it, but its receiver has accepted it and may yet pay"
RAISED = {"raised": True, "due_at": NOW}
REFERENCE, LOOKED = {"reference": "re_1"}, {"lookups": 1, "looked_up_at": NOW}


@pytest.mark.parametrize(
    ("before", "by", "fields", "verb", "facts", "news"),
    [
        (UNKNOWN, "apply", WAITING | RAISED, "pending", UNTIL, []),
        (UNKNOWN, "event", WAITING, "pending", UNTIL, []),
        (UNKNOWN, "lookup", WAITING | LOOKED, "pending", UNTIL, []),
        (replace(UNKNOWN, raised=True), "apply", WAITING, "pending", UNTIL, []),
        (DISPUTED, "apply", REFERENCE, "noted", {}, []),
        (FREED, "event", REFERENCE, "noted", {}, []),
        (replace(DOUBTED, by_person=True), "event", REFERENCE, "noted", {}, []),
        (replace(PAID, pending_until=at(0)), "event", REFERENCE, "noted", {}, []),
        (replace(FREED, by_person=True), "event", REFERENCE | {"contradicted": True, "reason": UNPAID, "pending_until": at(300), "due_at": at(260)}, "contradicted", {"reason": UNPAID}, ["contradiction"]),
    ],
)  # fmt: skip
def test_a_receiver_says_that_it_is_pending(before, by, fields, verb, facts, news):
    found = effects(before, settling.pending(before, ACCEPTED, KNOWN, by))
    assert found == (fields, f"operation.{verb}", {"by": by, **facts}, *news)


def test_pending_again_is_no_news():
    before = replace(UNKNOWN, **WAITING, raised=True)
    assert effects(before, settling.pending(before, ACCEPTED, KNOWN, "apply")) is None
    assert effects(PAID, settling.pending(PAID, Accepted(), KNOWN, "event")) is None
    for by in "lookup", "cancel":
        [move] = settling.pending(before, Accepted("another"), KNOWN, by).changes
        assert changes(before, move.after) == LOOKED


def test_a_pending_payment_alarms_nobody_until_its_time_and_absence_never_releases_it():
    waiting = replace(UNKNOWN, **WAITING, raised=True, lookups=1)
    assert [transitions.needs_person(waiting, at(s)) for s in (299, 300)] == [False, True]
    assert not transitions.absence_is_proof(waiting, NOW, NOW, transitions.REMEMBERS_FOR)
    words = (
        "buy (op1) is pending: its receiver has accepted it and has not finished, so 60 USD stays "
    )
    with says(words + "held. Do not send it again.", OutcomeUnknown, operation=waiting):
        raise transitions.outcome_unknown(waiting)


def test_a_reversal_returns_what_was_not_credited_once():
    before = replace(
        PAID, credited=usd(10), by_person=True, estimated=True, contradicted=True, callback_tries=2
    )
    verdict = settling.reverse(before, "declined", KNOWN)
    cleared = {"credited": usd(0), "by_person": False, "estimated": False, "contradicted": False}
    assert effects(before, verdict) == (
        REVERSED | cleared | {"was_credited": usd(10), "callback_tries": 0, "callback_at": NOW},
        "operation.reversed",
        {"amount": usd(50), "reason": "declined"},
        "reversal",
    )
    after = verdict.answer
    assert effects(after, settling.reverse(after, "again", KNOWN)) is None
    assert transitions.after_evidence(after, Applied(), NOW, True, bool) is after


@pytest.mark.parametrize(
    ("before", "advice"), [(UNKNOWN, " Reconcile or resolve it."), (FREED, "")]
)
def test_only_a_success_is_reversed(before, advice):
    words = f"op1 is {before.state}, and only a payment that succeeded can be reversed.{advice}"
    with says(words, Conflict, operation=before):
        settling.reverse(before, "declined", KNOWN)


def test_a_person_undoes_a_reversal_with_its_figures():
    stood = replace(PAID, committed=usd(40), credited=usd(10), result="r")
    undone = transitions.after_resolution(gone := transitions.reversal(stood, NOW, "x"), Applied(), at(300))  # fmt: skip
    assert changes(stood, undone) == {
        "settled_at": at(300),
        "reason": "it was reversed, and a person undid that",
        "was_committed": usd(40),
        "was_credited": usd(10),
    }
    assert transitions.after_resolution(gone, Applied(amount="10 USD"), NOW).committed == usd(10)
    with says(
        "op1 has had 10 USD credited, so it cannot have cost 9 USD.", Conflict, operation=gone
    ):
        transitions.after_resolution(gone, Applied(amount="9 USD"), NOW)


FAILED, BY_EVENT = {"failed": True, **REFERENCE}, {"by": "event", **SAID_NO}
UNDONE = {"reason": "a person undid its reversal, but its receiver says that it failed"}


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        (PAID, (REVERSED, "operation.reversed", SIXTY | {"reason": "declined"}, "reversal")),
        (replace(PAID, was_committed=usd(60)), ({"contradicted": True, **UNDONE}, "operation.contradicted", {"by": "event", **UNDONE}, "contradiction")),
        (replace(DOUBTED, was_committed=usd(60)), None),
        (UNKNOWN, (FAILED | {"state": "released", "held": usd(0), "settled_at": NOW, "due_at": None, "reason": "declined"}, "operation.released", BY_EVENT)),
        (replace(FREED, by_person=True, contradicted=True, due_at=NOW, unseen_key="kept"), (FAILED | {"by_person": False, "contradicted": False, "due_at": None, "unseen_key": None}, "operation.noted", BY_EVENT)),
    ],
)  # fmt: skip
def test_a_receiver_says_that_it_has_failed_for_good(before, expected):
    assert effects(before, settling.failure(before, "re_1", NOTHING, KNOWN)) == expected


@pytest.mark.parametrize(("error", "cause"), [("Timeout", "Timeout"), (None, "no answer")])
def test_a_call_that_ends_with_no_evidence_stays_held_and_is_due_a_lookup(error, cause):
    reason = {"reason": f"the call ended with {cause}"}
    for before, fields in ((UNKNOWN, RAISED | reason), (replace(UNKNOWN, **WAITING), RAISED)):
        found = effects(before, settling.unanswered(before, error, KNOWN))
        assert found == (fields, "operation.unanswered", reason)
    for before in (PAID, DISPUTED, replace(UNKNOWN, raised=True)):
        assert effects(before, settling.unanswered(before, error, KNOWN)) is None


SAID_SO = replace(PAID, by_person=True, reference="re_0", result="first")
MISTAKEN = replace(SAID_SO, contradicted=True, reason="why", result_gone=True, committed=usd(40))
MENDED = {"contradicted": False, "reason": None, "committed": usd(60)}


@pytest.mark.parametrize(
    ("before", "evidence", "expected"),
    [
        (SAID_SO, Applied(amount="6 USD"), {"committed": usd(6)}),
        (MISTAKEN, Applied(), MENDED),
        (MISTAKEN, Applied("r", reference="re_1"), MENDED | REFERENCE | {"result": "r", "result_gone": False}),
        (SAID_SO, NOTHING, {"state": "released", "committed": usd(0), "settled_at": NOW, "reason": "declined", "due_at": at(260)}),
        (replace(FREED, by_person=True, contradicted=True), NOTHING, {"contradicted": False}),
        (replace(FREED, by_person=True, failed=True), Applied(), {"state": "succeeded", "committed": usd(60), "failed": False, "settled_at": NOW, "reason": "it was released, and then evidence showed that it took effect"}),
    ],
)  # fmt: skip
def test_a_person_amends_a_persons_word(before, evidence, expected):
    assert changes(before, transitions.after_amendment(before, evidence, NOW)) == expected


def test_amendments_that_are_refused():
    words = "op1 was not settled on a person's word alone, so it cannot be amended."
    for before, advice in ((PAID, "Credit or reverse it instead."), (UNKNOWN, "Resolve it.")):
        with says(f"{words} {advice}", Conflict, operation=before):
            transitions.after_amendment(before, NOTHING, NOW)
    before = replace(SAID_SO, credited=usd(10))
    for evidence, cost in ((NOTHING, 0), (Applied(amount="9 USD"), 9)):
        words = f"op1 has had 10 USD credited, so it cannot have cost {cost} USD."
        with says(words, Conflict, operation=before):
            transitions.after_amendment(before, evidence, NOW)


def doubted(settled, reported, **more):
    reason = f"it was settled at {settled} USD, but the receiver reports {reported} USD"
    return {"contradicted": True, "reason": reason, **more}


@pytest.mark.parametrize(
    ("before", "evidence", "expected"),
    [
        (SAID_SO, Applied(reference="re_1"), {"by_person": False}),
        (SAID_SO, Applied(amount="40 USD"), doubted(60, 40)),
        (replace(SAID_SO, committed=usd(40)), Applied(), doubted(40, 60, committed=usd(60), by_person=False)),
        (replace(FREED, by_person=True, contradicted=True), NOTHING, {"by_person": False, "contradicted": False}),
        (PAID, Applied(reference="re_1"), REFERENCE),
        (replace(FREED, unseen_key="passed"), Applied(), {}),
    ],
)  # fmt: skip
def test_later_evidence(before, evidence, expected):
    assert (
        changes(before, transitions.after_evidence(before, evidence, NOW, True, bool)) == expected
    )


@pytest.mark.parametrize("amount", ["60 USD", "80 USD"])
@pytest.mark.parametrize(("said", "kept"), [("re_2", "re_2"), (None, "re_1")])
def test_evidence_ends_pending_and_keeps_a_reference(amount, said, kept):
    before, evidence = replace(UNKNOWN, **WAITING), Applied(amount=amount, reference=said)
    after = transitions.after_evidence(before, evidence, NOW, True, lambda _: False)
    assert (after.pending, after.reference) == (False, kept)


def test_a_person_adds_a_reference_and_replaces_none():
    said = Applied(reference="re_1")
    found = [transitions.after_resolution(one, said, NOW).reference for one in (PAID, SAID_SO)]
    assert found == ["re_1", "re_0"]


def test_a_key_that_the_receiver_never_saw_is_kept_until_it_turns_out_to_have_paid():
    unseen = NoEffect("declined", keep_key=True)
    kept = transitions.after_evidence(UNKNOWN, unseen, NOW, True, bool)
    assert (
        kept.unseen_key == transitions.after_resolution(UNKNOWN, unseen, NOW).unseen_key == "kept"
    )
    assert transitions.after_evidence(kept, Applied(), NOW, True, bool).unseen_key is None


def test_the_only_moves_of_an_approval():
    may_become = {
        None: "pending granted used rejected",
        "pending": "pending granted used rejected revoked",
        "granted": "pending granted used rejected revoked",
        "used": "used revoked",
        "rejected": "rejected",
        "revoked": "revoked rejected",
    }
    for start, ends in may_become.items():
        for end in may_become["pending"].split():
            move = start and an_approval(start), an_approval(end)
            if end in ends:
                transitions.check_approval_move(*move)
            else:
                with pytest.raises(
                    RuntimeError, match=f"^No transition leads from {start} to {end}.$"
                ):
                    transitions.check_approval_move(*move)


def lookups(*errors):
    """What each of these lookups, one after another, puts in the journal."""
    operation, journalled = UNKNOWN, []
    for count, error in enumerate(errors, 1):
        verdict = settling.not_found(operation, error, KNOWN)
        *entries, move = verdict.changes
        assert move == (KNOWN.budgets, operation, verdict.answer)
        operation = verdict.answer
        moved = changes(UNKNOWN, replace(operation, lookup_endings=UNKNOWN.lookup_endings))
        assert moved == {"lookups": count, "looked_up_at": NOW}
        for entry in entries:
            about = (entry.path, entry.kind, entry.subject)
            assert about == ("acme/support", "operation.looked_up", "op1")
            journalled.append(entry.facts["error"])
    return journalled


def test_a_lookup_that_ends_as_an_earlier_one_did_is_counted_and_not_journalled():
    assert lookups(None, "timeout", None, "refused", "timeout") == [None, "timeout", "refused"]


def test_the_last_sixteen_endings_of_lookups_are_remembered():
    errors = [f"error {n}" for n in range(17)]
    assert lookups(*errors, "error 1", "error 0") == [*errors, "error 0"]
