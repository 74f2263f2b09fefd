"""Who is asked about a quote of 60 USD, what they are told, and when a grant votes."""

from dataclasses import replace
from decimal import Decimal

import pytest
from support.pure import (
    NOON,
    a_grant,
    a_known,
    a_path,
    a_quote,
    a_rejection,
    a_rule,
    an_approval,
    an_operation,
    at,
    says,
    told,
    used,
    whole,
)

from earmark import ApprovalMismatch, ApprovalRejected, ApprovalUsed, Denied, NotFound
from earmark.spending import people, rules, votes
from earmark.spending.records import Asked, Reason
from earmark.spending.verdict import Put

CHANGED = "it has changed, or was turned down, since it was first put to people"
ORDER = {"order": "A"}
HOLD = an_operation("reserved", labels=ORDER)
ROOTS = ("dana", "erin", "admin")
LEAD = a_rule("lead", "50 USD", per=("order",), ask=True)
FINANCE = a_rule("finance", ask=("fin",))


def asked_by(*some, **changes):
    asked = tuple(Asked(rule.budget, rule.name, f"{rule.name} says so") for rule in some)
    return a_quote(asked=asked, labels=ORDER, **changes)


@pytest.mark.parametrize(
    ("rule", "depth", "who", "quorum"),
    [
        ({"ask": True}, 0, ROOTS, 2),
        ({"ask": True, "quorum": 3}, 0, ROOTS, 3),
        ({"ask": True, "budget": "acme/support"}, 1, ("dana", "erin", "gus", "admin"), 1),
        ({"ask": ("fin", "alice", "fay", "fin")}, 0, ("fin", "fay"), 1),
        ({"ask": ("fin", "fay"), "quorum": 2}, 0, ("fin", "fay"), 2),
    ],
)
def test_whom_a_rule_asks(rule, depth, who, quorum):
    rule = a_rule(**rule)
    found = votes.asks(a_path(rule, quorum=2), asked_by(rule))
    assert found == [(depth, "cap", "cap says so", who, quorum)]


@pytest.mark.parametrize(
    ("above", "quote", "expected"),
    [
        (["50 USD", "9 EUR"], a_quote(), [(None, "acme needs approval above 50 USD or 9 EUR")]),
        (["99 USD"], a_quote(escalated=True), [(None, CHANGED)]),
        ([], a_quote(rejected="q0"), [(None, CHANGED)]),
        ([], a_quote(rejected=""), [(None, CHANGED)]),
        ([], asked_by(FINANCE, rejected="q0"), [("finance", "finance says so")]),
        ([], asked_by(LEAD), []),
    ],
)
def test_why_people_are_asked(above, quote, expected):
    assert [(a.rule, a.text) for a in votes.asks(a_path(FINANCE, above=above), quote)] == expected


@pytest.mark.parametrize(
    ("finance", "quorum", "voters", "missing"),
    [
        (("fin",), 1, [], 2),
        (("fin",), 1, ["dana"], 1),
        (("fin",), 1, ["fin", "gus"], 1),
        (("fin",), 1, ["admin", "dana"], 1),
        (("fin",), 1, ["fin", "erin"], 0),
        (("fin", "erin"), 1, [], 1),
        (("fin", "erin"), 1, ["erin"], 0),
        (("fin", "erin"), 2, [], 2),
        (("fin", "fay", "flo"), 3, [], 4),
        (("alice",), 1, ["alice", "dana"], 1),
    ],
)
def test_one_vote_counts_for_each_rule_that_asks_that_person(finance, quorum, voters, missing):
    both = LEAD, replace(FINANCE, ask=finance, quorum=quorum)
    assert votes.missing(a_path(*both), asked_by(*both), voters) == missing


def test_three_rules_that_share_nobody_need_three_people_even_if_two_can_never_be_met():
    some = [a_rule(name, ask=(name,)) for name in ("fin", "fay", "flo")]
    assert votes.missing(a_path(*some), asked_by(*some), []) == 3
    some = [a_rule(name, ask=("alice",)) for name in ("a", "b")]
    assert votes.missing(a_path(*some), asked_by(*some), []) == 1


def test_being_named_lets_a_person_answer_that_request_and_no_other():
    budgets = a_path(LEAD, replace(FINANCE, ask=("fin", "alice")))
    votes.check_may_answer(budgets, asked_by(FINANCE), "fin")
    votes.check_may_answer(budgets, asked_by(FINANCE), "gus")
    with says("fin is not one of that budget's approvers. Ask one of them.", Denied):
        votes.check_may_answer(budgets, asked_by(LEAD), "fin")
    with says("alice proposed this, so another approver must decide.", Denied):
        votes.check_may_answer(budgets, asked_by(FINANCE), "alice")
    actors = "admin", "fin", "gus", "mallory"
    assert [a for a in actors if votes.can_be_asked(budgets, a)] == ["admin", "fin", "gus"]


@pytest.mark.parametrize(("reader", "sees"), [("alice", "both"), ("fin", "finance"), ("gus", "")])
def test_a_reasons_figures_are_for_those_who_may_read_its_budget_or_answer_it(reader, sees):
    threshold = "acme needs approval above 50 USD" if sees == "both" else "acme asks about it"
    rule = "finance says so" if sees else "the rule finance of acme asks about it"
    assert votes.reasons(
        a_path(FINANCE, above=["50 USD"]), asked_by(FINANCE), ["erin"], reader
    ) == (
        Reason(None, "acme", threshold, ("dana", "erin"), 0),
        Reason("finance", "acme", rule, ("fin",), 1),
    )


@pytest.mark.parametrize(
    ("rule", "named"),
    [
        ({"ask": True, "quorum": 2}, ("dana", "erin")),
        ({"ask": True, "quorum": 3}, ROOTS),
        ({"ask": ("fin", "admin")}, ("fin", "admin")),
    ],
)
def test_admin_is_listed_only_if_needed_or_named(rule, named):
    rule = a_rule(**rule)
    [reason] = votes.reasons(a_path(rule), asked_by(rule), [], "alice")
    assert reason.people == named


MANY = a_rule("many", ask=tuple("abcdefg"), quorum=3)


@pytest.mark.parametrize(
    ("budgets", "some", "voters", "words"),
    [
        (a_path(above=["1 USD"]), [], [], "1 approval. An approver"),
        (a_path(above=["1 USD"], quorum=3), [], ["dana"], "2 more approvals. An approver"),
        (a_path(above=["1 USD"], approvers=(), team={"approvers": ()}), [], [], "1 approval. Its budget lists no approvers, but an admin"),
        (a_path(LEAD, FINANCE), [LEAD, FINANCE], [], "2 approvals. The rule lead of acme asks dana or erin. The rule finance of acme asks fin. They"),
        (a_path(LEAD, FINANCE), [LEAD, FINANCE], ["dana"], "1 more approval. The rule finance of acme asks fin. They"),
        (a_path(MANY), [MANY], ["a"], "2 more approvals. The rule many of acme asks b or c or d or e or f. They"),
        (a_path(replace(FINANCE, ask=("alice",))), [FINANCE], [], "1 approval. The rule finance of acme asks people. They"),
    ],
)  # fmt: skip
def test_a_caller_is_told_who_must_approve(budgets, some, voters, words):
    quote, approval, voters = asked_by(*some), an_approval(), ["alice", *voters]
    reasons = votes.reasons(budgets, quote, voters, "alice")
    assert told(votes.required(budgets, quote, approval, voters)) == (
        "approval_required",
        f"buy for 60 USD needs {words} can run `earmark approve q1`; then make the same call again.",
        {"quote": quote, "approval": approval, "reasons": reasons},
    )


def test_a_blank_approval_and_which_are_open():
    assert whole(votes.blank(a_quote(), "a1")) == whole(an_approval(votes=()))
    assert whole(votes.blank(a_quote(), "a1", 2, ("alice",))) == whole(an_approval(ordinal=2))
    states = "pending", "granted", "used", "rejected", "revoked"
    assert [s for s in states if votes.is_open(an_approval(s))] == ["pending", "granted"]


def test_approvals_that_no_vote_could_make_pay():
    quote = a_quote()
    votes.check_usable(quote, votes.check_exists("a1", an_approval()))
    with says("There is no approval a1. Use the id that approve returned.", NotFound):
        votes.check_exists("a1", None)
    with says("a1 approves another quote. Approve q1 itself.", ApprovalMismatch):
        votes.check_usable(quote, an_approval("rejected", quote_id="q2"))
    for state in ("rejected", "revoked"):
        words = f"The request to buy for 60 USD (q1) was {state}: no. Do not retry it. You may ask "
        words += "people again with other arguments."
        with says(words, ApprovalRejected, quote=quote, reason="no"):
            votes.check_usable(quote, an_approval(state, reason="no"))
    words = "The approval a1 was used by the operation op1. Paying again takes a new approval."
    with says(words, ApprovalUsed, operation_id="op1"):
        votes.check_usable(quote, an_approval("used", operation_id="op1"))


def test_an_expiry_is_recorded_once():
    assert votes.expired(a_quote(), at(3599)) is None
    first, again = (votes.expired(a_quote(lapsed=seen), at(3600)) for seen in (False, True))
    assert (first.refusal.code, again.refusal.code) == ("expired", "expired")
    assert whole([first.changes, again.changes]) == whole([[Put(a_quote(lapsed=True))], []])


def standing(budgets, *grants, quote=None, voters=(), **known):
    known = a_known(budgets, grants=grants, **known)
    found = people.standing(quote or a_quote(labels=ORDER), ("alice", *voters), HOLD, known)
    assert found.ruling == rules.judge(HOLD, known)
    assert found.voters == ("alice", *voters, *(grant.by for grant in found.grants))
    return found


def test_a_rule_that_trips_joins_the_quote_and_is_stored_only_when_that_is_news():
    first = standing(a_path(LEAD))
    text = "order A would reach 60 USD; the limit without approval is 50 USD"
    assert (first.quote.asked, first.missing) == ((Asked("acme", "lead", text),), 1)
    again = standing(a_path(LEAD), quote=first.quote, voters=["dana"])
    assert again.quote is first.quote and again.missing == 0
    later = standing(a_path(replace(LEAD, limit=None, actions=("x",)), FINANCE), quote=first.quote)
    assert ([asked.rule for asked in later.quote.asked], later.missing) == (["lead", "finance"], 2)


@pytest.mark.parametrize(
    ("grant", "pays"),
    [
        ({}, True),
        ({"limit": "99.999999 USD"}, False),
        ({"limit": "999 EUR"}, False),
        ({"limit": "1 calls"}, True),
        ({"ends": 0}, False),
        ({"revoked_at": NOON}, False),
        ({"actions": ("b*",), "where": {"order": ("A",)}}, True),
        ({"actions": ("sell",)}, False),
        ({"where": {"order": ("B",)}}, False),
        ({"where": {"payee": ("*",)}}, False),
        ({"by": "gus"}, False),
        ({"by": "alice"}, False),
    ],
)
def test_whether_a_grant_of_100_usd_that_has_used_40_pays(grant, pays):
    found = standing(a_path(LEAD), grant := a_grant(**grant), counters=used("/g1/USD", 15, 25))
    assert (list(found.grants), found.missing) == (([grant], 0) if pays else ([], 1))
    assert [asked.rule for asked in found.quote.asked] == ["lead"]


@pytest.mark.parametrize(
    ("some", "voters", "paying", "missing"),
    [
        ([], [], [], 0),
        ([LEAD], [], ["soon"], 0),
        ([LEAD], ["erin"], [], 0),
        ([replace(LEAD, quorum=2)], [], ["soon", "erins"], 0),
        ([replace(LEAD, quorum=2)], ["dana"], ["erins"], 0),
        ([replace(LEAD, quorum=3)], [], ["soon", "erins"], 1),
        ([LEAD, FINANCE], [], ["soon", "fins"], 0),
        ([LEAD, replace(FINANCE, ask=("erin",))], [], ["erins"], 0),
    ],
)
def test_only_the_grants_that_are_needed_pay_and_the_first_to_expire(some, voters, paying, missing):
    grants = (
        a_grant("fins", "fin", ends=900),
        a_grant("erins", "erin", ends=300),
        a_grant("late", ends=200),
        a_grant("newer", ends=100, created_at=NOON),
        a_grant("soon", ends=100),
    )
    found = standing(a_path(*some), *grants, voters=voters)
    assert ([grant.id for grant in found.grants], found.missing) == (paying, missing)


@pytest.mark.parametrize(
    "history", [{"quote": a_quote(labels=ORDER, rejected="q0")}, {"rejections": [a_rejection()]}]
)
def test_a_grant_never_overrides_a_rejection(history):
    found = standing(a_path(LEAD), a_grant(), **history)
    assert (found.grants, found.missing) == ((), 1)


@pytest.mark.parametrize(
    ("grant", "rejected", "stands"),
    [({}, False, True), ({"ends": 0}, False, False), ({}, True, False)],
)
def test_a_grants_vote_lasts_only_as_long_as_the_grant(grant, rejected, stands):
    known, ruling = a_known(grants=[a_grant(**grant)]), rules.Ruling(rejected=rejected)
    voters = people.still_voting(a_quote(), ("erin", "dana"), HOLD, ruling, known)
    assert voters == ("erin", "dana")[: 1 + stands]


@pytest.mark.parametrize(
    ("voters", "ends"),
    [(["dana"], False), (["dana", "erin"], True), (["dana", "erin", "fin"], False)],
)
def test_a_rejection_ends_with_the_vote_that_makes_up_its_rules_quorum(voters, ends):
    rejection, budgets = a_rejection(amount=60), a_path(replace(LEAD, quorum=2), FINANCE)
    known = a_known(budgets, actor=voters[-1], rejections=[rejection])
    assert list(people.overruled(asked_by(LEAD, FINANCE), voters, known)) == [rejection] * ends


def test_a_teams_reason_is_for_the_team_and_a_threshold_in_another_unit_is_named_as_one():
    rule = a_rule("team", budget="acme/support", ask=("fin",))
    budgets = a_path(rule, above=["50 EUR", "99 USD"])
    quote = asked_by(rule, rates={"EUR": Decimal("0.9")})
    assert [reason.text for reason in votes.reasons(budgets, quote, [], "dana")] == [
        "acme needs approval above 50 EUR or 99 USD",
        "team says so",
    ]
