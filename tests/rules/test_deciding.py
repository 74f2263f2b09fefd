"""The verdict on a call of 60 USD: the order of its checks, and every change that it makes."""

from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import pytest
from support.pure import (
    DAY,
    NOON,
    a_grant,
    a_known,
    a_path,
    a_quote,
    a_rejection,
    a_rule,
    an_approval,
    an_attempt,
    an_operation,
    at,
    changes,
    hashed,
    told,
    usd,
    used,
    whole,
)

from earmark import Amount, LeaseLost
from earmark.spending import checks, decide, meters
from earmark.spending.known import Request
from earmark.spending.records import (
    Asked,
    Call,
    DispatchClaim,
    Observation,
    Requests,
    Resource,
)
from earmark.spending.verdict import (
    Index,
    Journal,
    MoveApproval,
    MoveOperation,
    Outcome,
    Put,
    Remove,
    WakeJob,
    refuse,
)

PROCEED, REPLAY, ASK, REFUSE = Outcome
TASK, MINUTE = "acme/support", timedelta(seconds=60)
ORDER = {"order": "A"}
LABELS = hashed(hashed("label", "order", "A"))
TOKENS = (Amount(900, "tokens"),)
TO_EUR = {"EUR": Decimal("0.9")}
LEAD = a_rule("lead", per=("order",), ask=True)
ASKED = (Asked("acme", "lead", "every buy needs approval"),)
CHANGED = "it has changed, or was turned down, since it was first put to people"
JOB_LOST = refuse(LeaseLost("The job has ended."))


def is_verdict(verdict, outcome, answer, *expected):
    assert whole([verdict.outcome, verdict.answer]) == whole([outcome, answer])
    assert whole(verdict.changes) == whole(expected)


def drafted(**fields):
    quote = a_quote(id="q9", expires_at=at(DAY), **fields)
    return replace(quote, digest=checks.quote_digest(quote))


def held(state, **fields):
    """An operation that is made at noon."""
    return an_operation(state, created_at=NOON, idempotency_key=hashed("L", "op1"), **fields)


def a_call(operation, quote):
    sent = "op1", operation.idempotency_key, quote.digest, "buy", quote.args, usd(60)
    return Call(*sent, quote.resource, quote.version, at(60), quote.labels, quote.also or ())


def why(verdict):
    refusal = verdict.refusal
    if isinstance(refusal, meters.Exceeded):
        return f"past the limit of {meters.owner(refusal.meter)}"
    return str(refusal or verdict.outcome.name)


def check_order(faults, decided):
    """With every fault present the first is named, then the second once the first is mended, and so on."""
    for mended, (words, _) in enumerate(faults):
        present = {}
        for _, fields in reversed(faults[mended:]):
            present |= fields
        path = {name: present.pop(name, ()) for name in ("limits", "above", "team")}
        rules = [present.pop(name) for name in list(present) if name.startswith("rule")]
        assert words in why(decided(budgets=a_path(*rules, **path), **present))


def test_the_order_of_a_calls_checks():
    def decided(resource=Resource("r"), **known):  # noqa: B008
        return decide.call(an_attempt(resource="r"), a_known(resource=resource, **known))

    rejected = Request(a_quote(resource="r"), [an_approval("rejected", reason="no")])
    faults = [
        ("bob may not spend", {"actor": "bob"}),
        ("REPLAY", {"earlier": an_operation("succeeded")}),
        ("The job has ended", {"job_refusal": JOB_LOST}),
        ("acme/support is frozen", {"team": {"frozen": "audit"}}),
        ("There is no resource r", {"resource": None}),
        ("The resource r is not allowed to alice", {"resource": Resource("r", allowed=False)}),
        (
            "The outcome of buy (op1) is unknown",
            {"unknown": [an_operation("unknown", raised=True)]},
        ),
        ("acme has no limit in USD", {"limits": ["9 EUR"]}),
        ("was rejected: no", {"requests": [rejected]}),
        ("The rule block of acme does not allow", {"rule_1": a_rule("block")}),
        ("past the limit of the rule cap of acme", {"rule_2": a_rule("cap", "59 USD")}),
        ("needs 1 approval", {"above": ["59 USD"]}),
        ("past the limit of acme", {"limits": ["59 USD"]}),
        ("PROCEED", {}),
    ]
    check_order(faults, decided)


def test_the_order_of_a_reservations_checks():
    def decided(id="op1", quote=(), approval=an_approval("granted"), **known):  # noqa: B008
        known = a_known(**{"resource": Resource("r", 1), **known})
        return decide.reserve(
            id, a_quote(resource="r", version=1, **dict(quote)), "a1", approval, known
        )

    faults = [
        ("bob may only use its own", {"actor": "bob"}),
        ("belongs to another actor. Open one", {"team": {"owner": "bob"}}),
        ("There is no resource r", {"resource": None}),
        ("is not allowed to alice", {"resource": Resource("r", 1, allowed=False)}),
        ("REPLAY", {"earlier": an_operation("reserved")}),
        (f"Ids of the form op_{'a' * 24}-1 are made by actions. Choose another.", {"id": f"op_{'a' * 24}-1"}),
        ("is frozen", {"team": {"frozen": "audit"}}),
        ("The job has ended", {"job_refusal": JOB_LOST}),
        ("The quote q1 expired", {"quote": {"expires_at": NOON}}),
        ("has moved from version 1 to 2", {"resource": Resource("r", 2)}),
        ("There is no approval a1", {"approval": None}),
        ("was used", {"approval": an_approval("used")}),
        ("The rule block of acme does not allow", {"rule": a_rule("block")}),
        ("needs 1 approval", {"above": ["59 USD"]}),
        ("acme has no limit in USD", {"limits": ["9 EUR"]}),
        ("past the limit of acme", {"limits": ["59 USD"]}),
        ("PROCEED", {}),
    ]  # fmt: skip
    check_order(faults, decided)


def test_the_order_of_the_checks_at_dispatch():
    def decided(quote=(), approval=an_approval("used"), **known):  # noqa: B008
        known = a_known(**{"resource": Resource("r", 1), **known})
        quote = a_quote(resource="r", version=1, labels=ORDER, **dict(quote))
        verdict = decide.recheck(an_operation("reserved", labels=ORDER), quote, approval, known)
        assert verdict.answer is None
        return verdict

    faults = [
        ("belongs to another actor", {"team": {"owner": "bob"}}),
        ("is not allowed to alice", {"resource": Resource("r", 1, allowed=False)}),
        ("is frozen", {"team": {"frozen": "audit"}}),
        ("The job has ended", {"job_refusal": JOB_LOST}),
        ("The quote q1 expired", {"quote": {"expires_at": NOON}}),
        ("has moved from version 1 to 2", {"resource": Resource("r", 2)}),
        ("acme has no limit in USD", {"limits": ["9 EUR"]}),
        ("was revoked", {"approval": an_approval("revoked")}),
        ("The rule block of acme does not allow", {"rule_1": a_rule("block")}),
        ("more than the rule each of acme allows in one call", {"rule_2": a_rule("each", "59 USD/call")}),
        ("The rule lead of acme asks dana or erin", {"rule_3": LEAD}),
        ("needs 1 approval. An approver", {"approval": an_approval("used", "dana"), "grants": [a_grant(ends=0)], "above": ["1 USD"]}),
        ("PROCEED", {"limits": ["1 USD"], "rule_4": a_rule("total", "1 USD")}),
    ]  # fmt: skip
    check_order(faults, decided)


def test_a_call_that_needs_nobody_is_quoted_approved_held_and_claimed_at_once():
    budgets = a_path(limits=["54 EUR", "900 tokens"], team={"job_id": "j1"})
    attempt = an_attempt(labels=ORDER, also=TOKENS, resource="r", tool_call_id="t1")
    content = {"args": {"n": 1}, "args_digest": "d", "key": ("A",)}
    vars(attempt.proposal).update(content)
    verdict = decide.call(attempt, a_known(budgets, resource=Resource("r", 2), rates=TO_EUR))
    shared = {"labels": ORDER, "also": TOKENS, "rates": TO_EUR, "job_id": "j1"}
    quote = drafted(resource="r", version=2, **content, **shared)
    shared |= {"args_digest": "d", "key": ("A",), "quote_id": "q9", "approval_id": "a9"}
    operation = held("unknown", claim="c", **shared)
    approval = an_approval("used", id="a9", quote_id="q9", expires_at=at(DAY), operation_id="op1")
    facts = {"amount": usd(60), "digest": quote.digest, "tool_call_id": "t1", "labels": LABELS}
    is_verdict(
        verdict,
        PROCEED,
        DispatchClaim(operation, a_call(operation, quote)),
        Put(quote),
        Journal(TASK, "operation.started", "op1", facts),
        MoveApproval(quote, None, approval),
        MoveOperation(budgets, None, operation),
    )
    assert verdict.about is None


def test_a_limit_in_another_measure_counts_the_call_at_every_step():
    known, quote = a_known(a_path(limits=["900 tokens"])), a_quote(also=TOKENS)
    assert decide.call(an_attempt(also=TOKENS), known).outcome is PROCEED
    operation = decide.reserve("op1", quote, "a1", an_approval("granted"), known).answer
    assert decide.recheck(operation, quote, an_approval("used"), known).outcome is PROCEED


@pytest.mark.parametrize(
    ("attempt", "known", "marks"),
    [
        ({"calls_back": True}, {}, {"callback_tries": 0}),
        ({"origin": "m:f", "process": "p"}, {}, {"origin": "m:f", "process": "p"}),
        ({"least": [usd(1)]}, {}, {}),
        (
            {"amount": 99, "least": [usd(1)]},
            {"budgets": a_path(limits=["60 USD"])},
            {"lowered": True},
        ),
        (
            {},
            {"earlier": an_operation("released", ordinal=1)},
            {"id": "op1-000000002", "ordinal": 2, "retry_of": "op1", "idempotency_key": hashed("L", "op1-000000002")},
        ),
        (
            {},
            {"earlier": an_operation("released", unseen_key="kept")},
            {"id": "op1-000000001", "ordinal": 1, "retry_of": "op1", "idempotency_key": "k1"},
        ),
    ],
)  # fmt: skip
def test_what_sets_a_new_operation_apart(attempt, known, marks):
    plain = held("unknown", claim="c", quote_id="q9", approval_id="a9")
    assert (
        changes(plain, decide.call(an_attempt(**attempt), a_known(**known)).answer.operation)
        == marks
    )


def test_a_grants_vote_and_what_observed_rules_saw_are_kept_and_journalled():
    known = a_known(a_path(LEAD, a_rule("trial", observe=True)), grants=[a_grant()])
    verdict = decide.call(an_attempt(labels=ORDER), known)
    put, _, approval, moved, *entries = verdict.changes
    assert (put.record.asked, approval.after.votes) == (ASKED, ("alice", "dana"))
    assert moved.after.grants == ("/g1/USD",)
    assert moved.after.observed == (Observation("acme", "trial", "refused"),)
    assert entries == [
        (TASK, "operation.granted", "op1", {"grant": "g1", "voter": "dana", "approval": "a9"}),
        (TASK, "operation.observed", "op1", {"budget": "acme", "rule": "trial", "outcome": "refused"}),
    ]  # fmt: skip
    known.budgets = a_path(LEAD)
    assert decide.call(an_attempt(labels=ORDER), known).answer.operation.grants == ("/g1/USD",)
    known.budgets = a_path(a_rule("trial", observe=True))
    operation = decide.call(an_attempt(), known).answer.operation
    assert (operation.grants, len(operation.observed)) == (None, 1)


def test_asking_alone_holds_nothing_and_a_call_may_wait_for_others_holds():
    known = a_known(a_path(limits=["60 USD"]), counters=used("acme", 1))
    is_verdict(decide.call(an_attempt(ask_only=True), known), PROCEED, None)
    is_verdict(decide.call(an_attempt(least=[usd(60)]), known), REPLAY, None)
    is_verdict(verdict := decide.call(an_attempt(), known), REFUSE, None)
    assert verdict.about is None


def test_a_call_that_needs_people_leaves_a_request():
    verdict = decide.call(an_attempt(labels=ORDER), a_known(a_path(LEAD)))
    quote = drafted(labels=ORDER, asked=ASKED)
    approval = an_approval(id="a9", quote_id="q9", expires_at=at(DAY))
    facts = {"action": "buy", "amount": usd(60), "digest": quote.digest, "labels": LABELS}
    is_verdict(
        verdict,
        ASK,
        None,
        Journal(TASK, "quote.made", "q9", {"budget": TASK, "inherits": None, **facts}),
        Put(quote),
        Index(quote),
        MoveApproval(quote, None, approval),
        Put(Requests("it", ("q9",))),
    )
    assert (verdict.refusal.quote, verdict.refusal.approval) == (quote, approval)
    assert verdict.about == (TASK, "quote", "q9", {})


@pytest.mark.parametrize(
    ("state", "asked", "moves"),
    [("pending", ASKED, False), ("granted", ASKED, True), ("pending", None, True)],
)
def test_a_waiting_call_changes_its_request_only_if_the_policy_has_tightened(state, asked, moves):
    stored = Request(a_quote(labels=ORDER, asked=asked), [an_approval(state)])
    verdict = decide.call(an_attempt(labels=ORDER), a_known(a_path(LEAD), requests=[stored]))
    quote = a_quote(labels=ORDER, asked=ASKED)
    move = MoveApproval(quote, an_approval(state), an_approval())
    is_verdict(verdict, ASK, None, *[Put(quote)] * (asked is None), *[move] * moves)
    assert (verdict.refusal.approval, verdict.about) == (an_approval(), (TASK, "quote", "q1", {}))


def withdrawn(request, reason):
    [approval] = request.approvals
    revoked = replace(approval, state="revoked", reason=f"withdrawn, since {reason}")
    facts = {"approval": approval.id, "reason": reason}
    return [
        MoveApproval(request.quote, approval, revoked),
        Journal(request.quote.budget, "quote.withdrawn", request.quote.id, facts),
    ]


def test_an_approved_call_runs_under_its_quote_and_its_other_requests_are_withdrawn():
    other = Request(a_quote(id="q2", budget="acme"), [an_approval(id="a2", quote_id="q2")])
    quote, approval = a_quote(), an_approval("granted", "dana")
    budgets = a_path(above=["1 USD"])
    requests = [other, Request(quote, [an_approval("used", id="a0"), approval])]
    verdict = decide.call(an_attempt(), a_known(budgets, requests=requests))
    operation = held("unknown", claim="c")
    facts = {"amount": usd(60), "digest": "", "tool_call_id": None, "labels": None}
    is_verdict(
        verdict,
        PROCEED,
        DispatchClaim(operation, a_call(operation, quote)),
        Journal(TASK, "operation.started", "op1", facts),
        MoveApproval(quote, approval, an_approval("used", "dana", operation_id="op1")),
        MoveOperation(budgets, None, operation),
        *withdrawn(other, "the call has run"),
        WakeJob(other.quote),
        Remove(Requests("it", ())),
    )


REWORDED, OTHER = {"args_digest": "other"}, "the call was made again with other arguments"
BY_RULE = {"asked": (Asked("acme", "fin", "why"),)}
AGAIN = (Asked("acme", "fin", CHANGED),)
PEOPLE, WITHDRAWN = {"escalated": True}, "withdrawn, since it has expired"


@pytest.mark.parametrize(
    ("earlier", "approval", "fate", "inherited"),
    [
        (REWORDED, {}, OTHER, PEOPLE),
        ({"labels": ORDER}, {}, OTHER, PEOPLE),
        (REWORDED, {"state": "rejected"}, "kept", PEOPLE | {"rejected": "q1"}),
        (REWORDED | {"lapsed": True}, {"state": "rejected"}, None, PEOPLE | {"rejected": "q1"}),
        (REWORDED, {"state": "revoked"}, None, PEOPLE | {"rejected": "q1"}),
        (REWORDED, {"state": "revoked", "reason": WITHDRAWN}, None, PEOPLE),
        (REWORDED | BY_RULE, {}, OTHER, {"asked": AGAIN}),
        (REWORDED | BY_RULE | {"amount": usd(200)}, {}, OTHER, PEOPLE | {"asked": AGAIN}),
        ({"version": 1}, {}, "its resource has changed", {}),
        ({"expires_at": NOON}, {}, "it has expired", {}),
        ({"expires_at": NOON}, {"state": "rejected"}, None, PEOPLE | {"rejected": "q1"}),
        ({"lapsed": True, **BY_RULE}, {}, "it has expired", {}),
        ({"lapsed": True, "escalated": True}, {}, "it has expired", PEOPLE),
        ({"lapsed": True, "asked": AGAIN}, {}, "it has expired", {"asked": AGAIN}),
        ({"lapsed": True, "rejected": "q0"}, {}, "it has expired", PEOPLE | {"rejected": "q0"}),
        ({"budget": "acme"}, {}, "kept", {}),
        ({"proposer": "bob"}, {}, "kept", {}),
        ({"budget": "acme"}, {"state": "revoked"}, "kept", PEOPLE | {"rejected": "q1"}),
        ({"amount": usd(61)}, {}, "its cost has changed", PEOPLE),
    ],
)
def test_what_becomes_of_an_earlier_request_and_what_the_new_one_inherits(
    earlier, approval, fate, inherited
):
    request = Request(a_quote(**earlier), [an_approval(**approval)])
    # The first rule puts every call to people, so that there is a new request to look at.
    budgets = a_path(
        a_rule("all", ask=True), a_rule("fin", "999 USD", ask=("fin",)), above=["99 USD"]
    )
    verdict = decide.call(an_attempt(), a_known(budgets, requests=[request]))
    *closing, _, put, _, _, listed = verdict.changes
    assert whole(closing) == whole([] if fate in ("kept", None) else withdrawn(request, fate))
    assert listed.record.quote_ids == (("q1", "q9") if fate == "kept" else ("q9",))
    assert changes(drafted(), replace(put.record, asked=put.record.asked[:-1] or None)) == inherited


def test_what_each_of_several_earlier_requests_needed_is_still_needed():
    some = [
        Request(a_quote(**REWORDED), [an_approval("rejected")]),
        Request(a_quote(id="q2", **REWORDED, **BY_RULE), [an_approval()]),
        Request(a_quote(id="q3", **REWORDED, asked=ASKED), [an_approval()]),
    ]
    budgets = a_path(a_rule("fin", "999 USD", ask=("fin",)), a_rule("lead", "999 USD", ask=True))
    quote = decide.call(an_attempt(), a_known(budgets, requests=some)).refusal.quote
    assert (quote.rejected, quote.escalated) == ("q1", True)
    assert [asked.rule for asked in quote.asked] == ["fin", "lead"]


def test_a_rejection_in_another_task_holds_for_a_request_that_was_already_waiting():
    rejected = Request(a_quote(id="q2", budget="acme"), [an_approval("rejected", reason="no")])
    known = a_known(a_path(above=["1 USD"]), grants=[a_grant()], requests=[rejected])
    assert "(q2) was rejected: no" in why(decide.call(an_attempt(), known))
    known.requests = [Request(a_quote(), [an_approval()]), rejected]
    marked = a_quote(rejected="q2")
    move = MoveApproval(marked, an_approval(), an_approval())
    is_verdict(decide.call(an_attempt(), known), ASK, None, Put(marked), move)
    known.requests[0] = Request(marked, [an_approval()])
    is_verdict(decide.call(an_attempt(), known), ASK, None)


@pytest.mark.parametrize(
    ("earlier", "state", "hidden"),
    [(REWORDED, "pending", True), ({}, "rejected", True), ({}, "pending", False), (REWORDED | {"lapsed": True}, "rejected", False)],
)  # fmt: skip
def test_a_request_on_a_budget_that_the_caller_cannot_read_is_not_shown(earlier, state, hidden):
    request = Request(a_quote(budget="acme/hr", **earlier), [an_approval(state)])
    verdict = decide.call(an_attempt(), a_known(requests=[request], unreadable={"acme/hr"}))
    assert (why(verdict) == "That key is already in use. Use another.") is hidden


def test_a_call_has_at_most_a_hundred_requests():
    some = [Request(a_quote(budget="acme"), [an_approval()])] * 100
    assert decide.call(an_attempt(), a_known(requests=some[1:])).outcome is PROCEED
    words = "This call has 100 requests. Answer one, or let them expire."
    assert told(decide.call(an_attempt(), a_known(requests=some)).refusal) == (
        "invalid_input",
        words,
        {},
    )


def test_a_draft_may_have_its_own_expiry():
    assert decide.draft(an_attempt().proposal, a_known(), at(5)).expires_at == at(5)


@pytest.mark.parametrize("asked", [None, ASKED])
def test_a_reservation_uses_its_approval(asked):
    budgets, approval = a_path(LEAD), an_approval("granted", "dana")
    verdict = decide.reserve(
        "op1", a_quote(labels=ORDER, asked=asked), "a1", approval, a_known(budgets)
    )
    quote, operation = a_quote(labels=ORDER, asked=ASKED), held("reserved", labels=ORDER)
    facts = {"quote": "q1", "approval": "a1", "amount": usd(60), "labels": LABELS}
    is_verdict(
        verdict,
        PROCEED,
        operation,
        *[Put(quote)] * (asked is None),
        Journal(TASK, "operation.reserved", "op1", facts),
        MoveApproval(quote, approval, an_approval("used", "dana", operation_id="op1")),
        MoveOperation(budgets, None, operation),
    )


def test_a_reservation_of_an_erased_quote_stays_under_its_rules():
    erased = {"order": ["digest"]}
    assert decide.reservation("op1", 0, a_quote(erased=erased), "a1", a_known()).erased == erased


def test_an_id_that_is_taken():
    def reserve(earlier, **known):
        return decide.reserve("op1", a_quote(), "a1", None, a_known(earlier=earlier, **known))

    same = an_operation("released")
    is_verdict(reserve(same), REPLAY, same)
    taken = "conflict", "The id op1 is taken. Use a new id.", {}
    assert told(reserve(same, unreadable={TASK}).refusal) == taken
    words = "The operation op1 was reserved with another quote or approval. Use a new id."
    for other in (replace(same, quote_id="q2"), replace(same, approval_id="a2")):
        assert told(reserve(other).refusal) == ("conflict", words, {"operation": other})


@pytest.mark.parametrize(
    ("quorum", "grants", "missing"), [(1, [], 0), (2, [], 1), (2, [a_grant(by="erin")], 0)]
)
def test_a_vote_is_counted_and_the_last_wakes_the_job(quorum, grants, missing):
    quote, stored = a_quote(labels=ORDER, asked=ASKED), an_approval()
    known = a_known(a_path(replace(LEAD, quorum=quorum)), actor="dana", grants=grants)
    voted = an_approval("pending" if missing else "granted", "dana")
    is_verdict(
        decide.vote(quote, stored, stored, known),
        PROCEED,
        voted,
        MoveApproval(quote, stored, voted),
        Journal(TASK, "quote.approved", "q1", {"approval": "a1", "missing": missing}),
        *[WakeJob(quote)] * (not missing),
    )
    is_verdict(decide.vote(quote, voted, voted, known), REPLAY, voted)


def test_a_vote_stores_the_rules_that_have_joined_and_ends_the_rejections_that_it_overrules():
    rejection, stored = a_rejection(amount=60), an_approval("granted", "dana")
    known = a_known(a_path(LEAD), actor="dana", rejections=[rejection])
    put, _, _, removed, _ = decide.vote(a_quote(labels=ORDER), stored, stored, known).changes
    assert ([asked.rule for asked in put.record.asked], whole(removed)) == (["lead"], whole(Remove(rejection)))  # fmt: skip


def test_a_proposer_cannot_ask_about_what_a_rule_refuses_but_an_approver_may_still_vote():
    def vote(actor):
        return decide.vote(
            a_quote(), None, an_approval(votes=()), a_known(a_path(a_rule()), actor=actor)
        )

    assert (vote("alice").refusal.rule, vote("alice").changes) == ("cap", ())
    assert vote("dana").outcome is PROCEED


def dispatch(operation, claim="c", quote=None, **known):
    return decide.dispatch(operation, quote or a_quote(), an_approval("used"), claim, MINUTE, a_known(**known))  # fmt: skip


def test_a_reservation_is_claimed_and_a_lost_answer_is_given_again():
    reserved, claimed = an_operation("reserved"), an_operation("unknown", claim="c")
    answer = DispatchClaim(claimed, a_call(claimed, a_quote()))
    entry = Journal(TASK, "operation.claimed", "op1", {"amount": usd(60)})
    is_verdict(
        dispatch(reserved), PROCEED, answer, MoveOperation(a_path(), reserved, claimed), entry
    )
    is_verdict(dispatch(claimed), REPLAY, answer)


@pytest.mark.parametrize(
    ("state", "claim", "seconds", "running"),
    [("unknown", "other", 0, True), ("unknown", "c", 60, False), ("succeeded", "c", 0, False)],
)
def test_nobody_else_is_given_the_call(state, claim, seconds, running):
    operation = an_operation(state, claim="c")
    answer = DispatchClaim(operation, running=running)
    is_verdict(dispatch(operation, claim, now=at(seconds)), REPLAY, answer)
    is_verdict(dispatch(operation, claim, now=at(seconds), actor="admin"), REPLAY, answer)
    gone = dispatch(operation, claim, now=at(seconds), budgets=a_path(spenders=()))
    assert "alice may not spend" in why(gone)


def test_only_its_owner_dispatches():
    words = "That belongs to another actor, and bob may only use its own. Ask an admin."
    assert told(dispatch(an_operation("reserved"), actor="bob").refusal) == ("denied", words, {})


def test_a_failed_recheck_releases_a_reservation_but_never_what_may_have_been_sent():
    quote = a_quote(expires_at=NOON)
    lapse, reason = Put(replace(quote, lapsed=True)), "The quote q1 expired at 2026-03-02 12:00:00 UTC. Quote again."  # fmt: skip
    facts = {"code": "expired", "reason": reason}
    reserved, claimed = an_operation("reserved"), an_operation("unknown", claim="c")
    released = replace(
        reserved, state="released", held=usd(0), settled_at=NOON, due_at=None, **facts
    )
    is_verdict(
        dispatch(reserved, quote=quote),
        PROCEED,
        DispatchClaim(released),
        lapse,
        Journal(TASK, "operation.released", "op1", facts),
        MoveOperation(a_path(), reserved, released),
    )
    refused = Journal(TASK, "operation.refused", "op1", {"command": "claim_dispatch", **facts})
    is_verdict(dispatch(claimed, quote=quote), PROCEED, DispatchClaim(claimed), lapse, refused)
    with pytest.raises(RuntimeError, match=r"^op1 is unknown, not reserved\.$"):
        decide.release(a_path(), claimed, NOON, "no reason")


def test_a_call_is_quoted_in_the_last_budget_of_its_path():
    assert decide.draft(an_attempt().proposal, a_known(a_path()[:1])).budget == "acme"


def test_a_call_with_no_key_waits_for_one_that_another_process_may_have_left():
    running = an_operation("unknown", process="old")
    verdict = decide.call(an_attempt(connected_for=0), a_known(unknown=[running]))
    is_verdict(verdict, REPLAY, DispatchClaim(running, running=True))


def test_a_reservation_that_needs_more_people_than_it_did_goes_back_to_them():
    quote, granted = a_quote(), an_approval("granted")
    verdict = decide.reserve("op1", quote, "a1", granted, a_known(a_path(above=["1 USD"])))
    is_verdict(verdict, ASK, None, MoveApproval(quote, granted, an_approval()))


@pytest.mark.parametrize(("order", "stands"), [("A", True), ("B", False)])
def test_a_dispatch_is_checked_with_its_own_labels_and_rates(order, stands):
    operation = an_operation("reserved", labels=ORDER)
    quote, approval = a_quote(labels=ORDER, rates=TO_EUR), an_approval("used", "dana")
    known = a_known(a_path(LEAD, limits=["99 EUR"]), grants=[a_grant(where={"order": (order,)})])
    claim = decide.dispatch(operation, quote, approval, "c", MINUTE, known).answer
    assert claim.operation.state == ("unknown" if stands else "released")
    refusal = decide.recheck(operation, quote, approval, known).refusal
    assert (refusal and refusal.approval) == (None if stands else approval)


def test_the_journal_names_the_rules_that_a_new_request_inherits():
    request = Request(a_quote(**REWORDED, **BY_RULE), [an_approval("rejected")])
    known = a_known(a_path(a_rule("fin", "999 USD", ask=("fin",))), requests=[request])
    assert decide.call(an_attempt(), known).changes[0].facts["inherits"] == [("acme", "fin")]
