"""What a business's rules say of a call of 60 USD for the order A of the customer c1."""

from dataclasses import replace
from decimal import Decimal

import pytest
from support.pure import (
    DAY,
    NOON,
    a_known,
    a_path,
    a_quote,
    a_rejection,
    a_rule,
    an_operation,
    at,
    of_order,
    says,
    told,
    usd,
    used,
)

from earmark.spending import checks, rules
from earmark.spending.records import Asked, Observation

LABELS = {"customer": "c1", "order": "A"}
HOLD = an_operation("reserved", labels=LABELS)
PER = {"per": ("order",)}
LEAD = a_rule("lead", "100 USD", **PER, ask=True)
REJECTED = "dana rejected 80 USD for order A at 2026-03-02 11:59:00 UTC: too much"


def judge(*some, call=HOLD, before=None, totals=True, **known):
    return rules.judge(call, a_known(a_path(*some), **known), before, totals)


def denied(what):
    words = f"The rule cap of acme does not allow {what}, at any amount. Do not retry it. "
    return "denied", words + "An admin can change the rule.", {"rule": "cap"}


@pytest.mark.parametrize(
    ("rule", "counters"),
    [
        ({"actions": ("sell",)}, {}),
        ({"unless": {"customer": ("c*",)}}, {}),
        ({"limit": "60 USD/call"}, used("cap", 99, 99)),
        ({"limit": "100 USD", **PER}, used(of_order("cap"), 15, 25)),
        ({"limit": "100 USD", **PER}, used(of_order("cap", "B"), 99, 99)),
        ({"first": True, **PER}, used(of_order("cap"), 0, 1, "calls")),
    ],
)
@pytest.mark.parametrize("mode", [{}, {"ask": True}, {"observe": True}])
def test_rules_that_do_not_trip(rule, counters, mode):
    assert judge(a_rule(**rule, **mode), counters=counters) == (None, [], (), False)


def past(words, limit="100 USD"):
    return f"{words}; the limit without approval is {limit}"


TRIPS = [
    ({}, {}, "every buy needs approval", denied("buy")),
    (
        {"where": {"customer": ("c1",), "order": ("*",)}, "unless": {"order": ("B",)}},
        {},
        "every buy for customer c1 and order A needs approval",
        denied("buy for this customer and order"),
    ),
    (
        {"unless": {"customer": ("c2",), "payee": ("x",)}},
        {},
        "every buy for customer c1 needs approval",
        denied("buy for this customer with no label 'payee'"),
    ),
    (
        {"first": True, **PER},
        used(of_order("cap"), 1, 0, "calls"),
        "order A has not been paid before",
        denied("a first payment for this order"),
    ),
    (
        {"first": True, "per": ("customer", "order")},
        {},
        "customer c1 and order A has not been paid before",
        denied("a first payment for this customer and order"),
    ),
    ({"limit": "100 USD", **PER}, used(of_order("cap"), 15, 26), past("order A would reach 101 USD"), None),
    ({"limit": "100 USD/month"}, used("cap", 41), past("acme would reach 101 USD this month"), None),
    ({"limit": "100 USD/30 days"}, used("cap", 41), past("acme would reach 101 USD in 30 days"), None),
    ({"limit": "2 calls"}, used("cap", 1, 1, "calls"), past("acme would reach 3 calls", "2 calls"), None),
    ({"limit": "59 USD/call"}, {}, past("this call is for 60 USD", "59 USD"), None),
    ({"limit": "999 EUR"}, {}, "60 USD cannot be counted in EUR, the unit of the limit", None),
]  # fmt: skip


@pytest.mark.parametrize(("rule", "counters", "text", "denial"), TRIPS)
def test_a_tripped_rule_refuses_or_asks_or_only_records(rule, counters, text, denial):
    def ruling(**mode):
        return judge(a_rule(**rule, **mode), counters=counters)

    refusal, *rest = ruling()
    assert rest == [[], (), False]
    if denial:
        assert told(refusal) == denial
    else:
        expected = a_rule(**rule)
        assert (refusal.meter.rule, *refusal[1:]) == (expected, expected.limit, HOLD)
    assert ruling(ask=True) == (None, [Asked("acme", "cap", text)], (), False)
    for ask, outcome in ((False, "refused"), (True, "asked")):
        seen = Observation("acme", "cap", outcome)
        assert ruling(ask=ask, observe=True) == (None, [], (seen,), False)


@pytest.mark.parametrize("rule", [{"where": {"payee": ("*",)}}, {"per": ("payee",), "ask": True}])
def test_a_missing_label_never_means_no_limit(rule):
    assert told(judge(a_rule(**rule)).refusal) == (
        "invalid_input",
        "The rule cap of acme needs the label 'payee', and this call of buy has none. Give it with "
        "labels= on the action or its task, or leave the action out of the rule.",
        {"rule": "cap"},
    )
    seen = Observation("acme", "cap", "refused")
    assert judge(a_rule(**rule, observe=True)) == (None, [], (seen,), False)


def test_every_rule_is_heard_and_a_refusal_at_any_amount_comes_first():
    ruling = judge(
        a_rule("other", actions=("sell",)),
        a_rule("small", "1 USD"),
        a_rule("trial", observe=True),
        a_rule("lead", ask=True),
        a_rule("cap"),
        a_rule("later"),
        a_rule("team", budget="acme/support", ask=True),
    )
    assert told(ruling.refusal) == denied("buy")
    assert [(a.budget, a.rule) for a in ruling.asked] == [
        ("acme", "lead"),
        ("acme/support", "team"),
    ]
    assert [seen.rule for seen in ruling.observed] == ["trial"]


def test_without_totals_only_the_rules_that_need_none_are_tested():
    needing = a_rule(limit="1 USD"), a_rule(first=True, **PER), a_rule(limit="1 USD", per=("x",))
    assert judge(*needing, totals=False) == (None, [], (), False)
    for rule in (a_rule(), a_rule(limit="1 USD/call"), a_rule(where={"x": ("*",)})):
        assert judge(rule, totals=False).refusal is not None


def test_a_hold_that_grows_is_not_counted_twice():
    grown = {"call": replace(HOLD, held=usd(70)), "before": HOLD, "counters": used("cap", 60)}
    assert judge(a_rule(limit="70 USD"), **grown).refusal is None
    assert judge(a_rule(limit="69 USD"), **grown).refusal is not None


@pytest.mark.parametrize(
    ("rule", "rejections", "text"),
    [
        (LEAD, [a_rejection()], REJECTED),
        (LEAD, [a_rejection(at=at(-99), by="erin"), a_rejection()], REJECTED),
        (LEAD, [a_rejection(until=NOON)], None),
        (LEAD, [a_rejection(order="B"), a_rejection(rule="other")], None),
        (replace(LEAD, ask=False), [a_rejection()], None),
        (replace(LEAD, actions=("sell",)), [a_rejection()], None),
        (a_rule("lead", **PER, ask=True), [a_rejection()], f"every buy needs approval; {REJECTED}"),
    ],
)
def test_after_a_rejection_its_rule_asks_at_any_amount(rule, rejections, text):
    asked = [Asked("acme", "lead", text)] if text else []
    ruling = judge(rule, a_rule("next", "99 USD"), rejections=rejections)
    assert ruling == (None, asked, (), bool(text))


def test_an_observed_rules_rejection_stops_nothing():
    ruling = judge(replace(LEAD, observe=True), rejections=[a_rejection()])
    assert ruling == (None, [], (Observation("acme", "lead", "asked"),), False)


def test_only_rules_that_ask_and_count_by_labels_that_the_call_has_remember_rejections():
    others = a_rule(**PER), a_rule(ask=True), a_rule(ask=True, per=("order", "payee"))
    assert rules.rejection_subjects(a_path(*others, LEAD), HOLD) == [a_rejection().subject]


def test_a_rejection_is_remembered_for_31_days_by_each_such_rule_that_asked():
    budgets = a_path(a_rule("fin", ask=True), LEAD, replace(LEAD, name="unasked"))
    quote = a_quote(labels=LABELS, asked=(Asked("acme", "fin", ""), Asked("acme", "lead", "")))
    assert list(rules.rejections_of(quote, "no", a_known(budgets, actor="erin"))) == [
        a_rejection(amount=60, quote_id="q1", by="erin", reason="no", at=NOON, until=at(31 * DAY))
    ]


@pytest.mark.parametrize(
    ("rejected", "ends"),
    [("60 USD", True), ("60.01 USD", False), ("54 EUR", True), ("55 EUR", False), ("1 GBP", False)],
)
def test_approving_at_least_the_rejected_amount_ends_a_rejection(rejected, ends):
    rejection = replace(a_rejection(), amount=usd(0).parse(rejected))
    quote = a_quote(labels=LABELS, rates={"EUR": Decimal("0.9")})
    found = rules.overruled(LEAD, quote, a_known(rejections=[rejection]))
    assert list(found) == [rejection] * ends


def test_a_rule_goes_on_asking_for_as_long_as_it_exists_and_is_enforced():
    team = a_rule("lead", budget="acme/support", ask=True)
    budgets = a_path(LEAD, team, a_rule("trial", ask=True, observe=True), a_rule("refuses"))
    asked = [Asked("acme", name, "x") for name in ("gone", "trial", "refuses")]
    quote = a_quote(asked=(*asked, Asked("acme/support", "lead", "why")))
    assert list(rules.asking(budgets, quote)) == [(1, team, "why")]
    assert list(rules.asking(budgets, a_quote())) == []


def test_a_rule_that_trips_later_joins_those_that_asked():
    old, new, other = Asked("a", "r", "old"), Asked("a", "r", "new"), Asked("b", "r", "")
    assert rules.joined([old, other], [new]) == (new, other)
    assert rules.joined(None, []) is None


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"where": {"order": ()}}, "has no glob for order in `where`, so it covers nothing. Add one."),
        ({"first": True}, 'has `first`, so it needs `per`: first for each what? Add it, as in per = "payee".'),
        ({"first": True, "limit": "1 USD", **PER}, "has both `first` and `limit`. Make them two rules."),
        ({"quorum": 1}, "has a quorum, but asks nobody. Add `ask`, or remove `quorum`."),
        ({"ask": ("fin", "fin"), "quorum": 2}, "has a quorum of 2, which the 1 that it names cannot reach. Lower the quorum, or add people."),
        ({"ask": True, "quorum": 3}, "has a quorum of 3, which the 2 that are approvers, admin included cannot reach. Lower the quorum, or add people."),
    ],
)  # fmt: skip
def test_a_rule_that_cannot_mean_what_its_author_meant(rule, words):
    with says(f"The rule cap {words}"):
        checks.check_rule(a_rule(**rule), ["dana", "admin"])


def test_rules_that_can():
    for rule in (a_rule(), LEAD, a_rule(first=True, **PER), a_rule(ask=("a", "b"), quorum=2)):
        assert checks.check_rule(rule, []) is None
