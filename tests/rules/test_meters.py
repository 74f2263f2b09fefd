"""Which counters an operation adds to, what a limit can bear, and how a hold is fitted to it."""

from dataclasses import replace
from decimal import Decimal

import pytest
from support.pure import (
    DAY,
    NEVER,
    NOON,
    M,
    a_grant,
    a_known,
    a_path,
    a_quote,
    a_rule,
    an_attempt,
    an_operation,
    at,
    hashed,
    micros,
    of_order,
    told,
    usd,
    used,
)

from earmark import Amount, Limit
from earmark.spending import fitting, meters
from earmark.spending.known import Request
from earmark.spending.records import Balance, Budget, Counter, Recount

ORDER = {"order": "A"}
MIDNIGHT = 12 * 3600


def meter(*limits, **fields):
    return meters.meter_of(a_path(limits=limits, **fields)[0])


def tallied(some, operation, **more):
    totals = {}
    meters.tally(totals, some, operation, **more)
    return {key: [figure / M for figure in figures] for key, figures in totals.items()}


def names(found):
    return [one.name for one in found]


def test_a_call_meets_its_budgets_meters_and_those_of_the_rules_that_count_it():
    budgets = a_path(
        a_rule("all", "9 USD"),
        a_rule("each", "9 USD", per=("order",)),
        a_rule("both", first=True, per=("order", "shop")),
        a_rule("lacking", "9 USD", per=("payee",)),
        a_rule("other", "9 USD", actions=("sell",)),
        a_rule("block"),
        limits=["5 USD"],
        team={"limits": (Limit(usd(1)),), "meter": "renamed"},
    )
    found = meters.meters_for(budgets, an_operation("reserved", labels=ORDER | {"shop": "s"}))
    both = "both/" + hashed(hashed("label", "order", "A"), hashed("label", "shop", "s"))
    assert names(found) == ["acme", "all", of_order("each"), both, "renamed"]
    assert [str(one.limits[0]) for one in found] == ["5 USD", "9 USD", "9 USD", "0 calls", "1 USD"]
    assert [one.budget.path for one in found] == ["acme"] * 4 + ["acme/support"]
    assert [meters.owner(one) for one in found[:2]] == ["acme", "the rule all of acme"]
    assert meters.meters_for(a_path(), an_operation("reserved")) == []


def test_which_rules_need_a_total():
    rules = a_rule(), a_rule(limit="1 USD/call"), a_rule(limit="1 USD"), a_rule(first=True)
    assert [meters.needs_total(rule) for rule in rules] == [False, False, True, True]


def test_an_operation_is_also_counted_by_the_grants_that_voted_for_it():
    name, budgets = meters.grant_name(a_grant()), a_path(limits=["5 USD"])
    assert (name, meters.grant_id(name)) == ("/g1/USD", "g1")
    found = meters.counting(budgets, an_operation("reserved", grants=(name,)))
    assert found[0].name == "acme"
    assert found[1:] == [("/g1/USD", budgets[0], (Limit(usd(0)),), None, True)]


@pytest.mark.parametrize(
    ("cursor", "done", "counted"),
    [
        (None, False, False),
        (None, True, True),
        (("acme", micros(99), "z"), False, False),
        (("acme/support", micros(-11), "z"), False, False),
        (("acme/support", micros(-10), "op0"), False, False),
        (("acme/support", micros(-10), "op1"), False, True),
        (("acme/z", 0, ""), False, True),
    ],
)
def test_a_recount_follows_only_what_its_cursor_has_passed(cursor, done, counted):
    recount = Recount(Budget("acme", rules=(a_rule("new", "9 USD"),)), NOON, cursor, done)
    found = meters.counting(a_path(limits=["5 USD"], recount=recount), an_operation("unknown"))
    assert names(found) == ["acme"] + ["new"] * counted


def test_held_money_is_in_the_lifetime_counter_alone_and_once():
    some = [meter("1 EUR", "1 calls/call", "9 USD/day", "9 USD", "9 USD/1 hour")]
    assert tallied(some, an_operation("unknown")) == {
        ("acme", NEVER, "USD", "lifetime"): [60, 0, 0]
    }


def test_settled_money_is_in_the_window_of_its_dispatch():
    paid = an_operation("succeeded", committed=usd(40), credited=usd(5), settled_at=at(9 * DAY))
    some = [meter("9 USD/day", "9 USD/1 hour", "9 USD/minute", "9 calls", timezone="Asia/Tokyo")]
    assert tallied(some, paid, sign=-1) == {
        ("acme", NEVER, "USD", "lifetime"): [0, -35, -20],
        ("acme", micros(3 * 3600), "USD", "day"): [0, -35, -20],
        ("acme", micros(3660), "USD", "60 minutes"): [0, -35, -20],
        ("acme", micros(60), "USD", "minute"): [0, -35, -20],
        ("acme", NEVER, "calls", "lifetime"): [0, -1, 0],
    }


def test_operations_add_up_and_one_that_was_never_sent_is_dated_by_its_reservation():
    totals, some = {}, [meter("9 USD/minute")]
    unsent = an_operation("released", dispatched_at=None)
    for operation in 2 * [an_operation("unknown"), an_operation("succeeded"), unsent]:
        meters.tally(totals, some, operation)
    assert totals == {
        ("acme", NEVER, "USD", "lifetime"): [120 * M, 120 * M, 120 * M],
        ("acme", micros(60), "USD", "minute"): [0, 120 * M, 0],
        ("acme", micros(0), "USD", "minute"): [0, 0, 120 * M],
    }


def test_a_credit_refills_a_limit_and_not_a_grant():
    some = [meters.grant_meter(Budget("acme"), "/g1/USD"), meter("9 USD")]
    found = tallied(some, an_operation("succeeded", credited=usd(10)))
    assert list(found.values()) == [[0, 60, 0], [0, 50, 0]]


@pytest.mark.parametrize("sent", [0, 1, 59.999999])
def test_money_leaves_a_rolling_window_never_early_and_at_most_a_sixtieth_late(sent):
    hourly, totals = meter("100 USD/1 hour"), {}
    meters.tally(totals, [hourly], an_operation("succeeded", dispatched_at=at(sent)))
    counters = {"acme": [Counter(*key, *figures) for key, figures in totals.items()]}
    times = micros(3660) - 1, micros(3660)
    assert [meters.use(hourly, hourly.limits[0], counters, t).committed for t in times] == [
        60 * M,
        0,
    ]


COUNTERS = {
    "acme": [
        Counter("acme", NEVER, "USD", "lifetime", 10 * M, 900 * M, 90 * M),
        Counter("acme", NEVER, "EUR", "lifetime", 7 * M, 7 * M, 7 * M),
        Counter("acme", micros(MIDNIGHT - DAY), "USD", "day", 0, 500 * M, 50 * M),
        Counter("acme", micros(MIDNIGHT), "USD", "day", 0, 20 * M, 2 * M),
        Counter("acme", micros(MIDNIGHT), "EUR", "day", 0, 7 * M, 7 * M),
        Counter("acme", micros(180), "USD", "60 minutes", 0, 30 * M, 3 * M),
        Counter("acme", micros(120), "USD", "60 minutes", 0, 5 * M, 1 * M),
        Counter("acme", micros(60), "USD", "60 minutes", 0, 0, 4 * M),
        Counter("acme", micros(0), "USD", "60 minutes", 0, 300 * M, 30 * M),
    ]
}


@pytest.mark.parametrize(
    ("limit", "figures", "resets_at"),
    [
        ("1000 USD", (10, 900, 90, 90), None),
        ("100 USD/day", (10, 20, 2, 70), at(MIDNIGHT)),
        ("100 USD/1 hour", (10, 35, 8, 55), at(120)),
        ("100 USD/2 hours", (10, 0, 0, 90), None),
        ("100 USD/call", (0, 0, 0, 100), None),
    ],
)
def test_balances(limit, figures, resets_at):
    one = meter(limit)
    [limit] = one.limits
    expected = Balance("acme", limit, limit.amount, *map(usd, figures), resets_at)
    assert meters.balance(one, limit, COUNTERS, NOON) == expected


def test_a_meter_with_no_counters_has_used_nothing():
    one = meter("1 USD/day")
    assert meters.use(one, one.limits[0], {}, micros(0)) == (0, 0, 0)


def test_when_enough_will_have_left_a_rolling_window():
    one = meter("100 USD/1 hour")
    needs = 5 * M, 5 * M + 1, 35 * M, 35 * M + 1
    found = [meters.frees_at(one, one.limits[0], COUNTERS, NOON, need) for need in needs]
    assert found == [at(120), at(180), at(180), None]


@pytest.mark.parametrize(
    ("limit", "new", "grown"),
    [
        # 10 are held and 20 committed today. Of the 10, 4 are this operation's before it grows to 60.
        ("9 USD/day", 90, 86),
        ("9 USD/call", 60, 60),
        ("9 GBP", None, None),
    ],
)
def test_what_a_hold_would_reach(limit, new, grown):
    one, after = meter(limit), an_operation("unknown", created_at=at(-DAY))
    befores = None, replace(after, held=usd(4))
    found = [meters.reached(one, one.limits[0], COUNTERS, before, after) for before in befores]
    assert found == [new and new * M, grown and grown * M]


def test_the_first_limit_that_is_passed_is_named_and_reaching_one_is_allowed():
    hold = an_operation("reserved")
    fits, tight = meter("90 USD/day", "0 GBP"), meter("60 USD/call", "89.999999 USD/day", "1 USD")
    assert meters.first_exceeded([fits], COUNTERS, None, hold) is None
    assert meters.first_exceeded([fits, tight], COUNTERS, None, hold) == (
        tight,
        tight.limits[1],
        hold,
    )


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        (
            "50 USD/call",
            "60 USD is more than {} allows in one call, which is 50 USD. Ask for less, or have an "
            "admin raise the limit.",
        ),
        (
            "50 EUR/day",
            "60 USD cannot be counted by {}, which is in EUR. Ask in EUR, or have an admin call "
            "set_rate.",
        ),
    ],
)
@pytest.mark.parametrize(("rule", "owner"), [(None, "acme"), ("cap", "the rule cap of acme")])
def test_refusals_that_need_no_total(limit, words, rule, owner):
    one = meter(limit)._replace(rule=rule and a_rule())
    [limit] = one.limits
    none = Amount(0, limit.amount.unit)
    balance = Balance("acme", limit, limit.amount, none, none, none, limit.amount, None)
    facts = {"budget": "acme", "requested": usd(60), "balance": balance, "rule": rule}
    refusal = meters.over_call_limit(meters.Exceeded(one, limit, an_operation("reserved")))
    assert told(refusal) == ("over_budget", words.format(owner), facts)


@pytest.mark.parametrize(
    ("budgets", "least", "fitted"),
    [
        (a_path(limits=["70 USD/day"]), None, 60),
        (a_path(limits=["70 USD/day"]), "5 USD", 40),
        (a_path(limits=["70 USD/day"]), "45 USD", 45),
        (a_path(limits=["70 USD/day"]), "99 USD", 60),
        (a_path(limits=["70 USD/day"]), "5 tokens", 60),
        (a_path(limits=["999 USD/day", "1 GBP"]), "5 USD", 60),
        (a_path(limits=["25 USD/call", "70 USD/day"]), "5 USD", 25),
        # 10 EUR are left, and 11.111111 USD are worth 9.9999999 of them.
        (a_path(limits=["24 EUR"]), "5 USD", "11.111111"),
        (a_path(a_rule(limit="30 USD")), "5 USD", 30),
        (a_path(a_rule(limit="30 USD", actions=("sell",))), "5 USD", 60),
        (a_path(a_rule(limit="30 USD", ask=True)), "5 USD", 60),
        (a_path(a_rule(limit="30 USD", observe=True)), "5 USD", 60),
    ],
)
def test_sixty_dollars_are_lowered_to_what_would_not_be_refused(budgets, least, fitted):
    known = a_known(budgets, counters=COUNTERS, rates={"EUR": Decimal("0.9")})
    attempt = an_attempt(least=[Amount.parse(least)] if least else ())
    assert fitting.fitted(attempt, known) == replace(attempt.proposal, amount=usd(fitted))


def test_each_unit_is_fitted_by_itself():
    attempt = an_attempt(also=(Amount(900, "tokens"),), least=[usd(1), Amount(1, "tokens")])
    known = a_known(a_path(limits=["500 tokens"]), counters=used("acme", 100, 50, "tokens"))
    fitted = fitting.fitted(attempt, known)
    assert (fitted.amount, fitted.also) == (usd(60), (Amount(350, "tokens"),))


@pytest.mark.parametrize(
    ("limit", "attempt", "waits"),
    [
        ("80 USD/day", {"least": [usd(60)]}, True),
        ("79.999999 USD/day", {"least": [usd(60)]}, False),
        ("80 GBP", {"least": [usd(60)]}, False),
        ("80 USD/day", {"least": [usd(60)], "may_wait": False}, False),
        ("80 USD/day", {}, False),
    ],
)
def test_a_call_waits_only_if_the_holds_are_all_that_is_in_its_way(limit, attempt, waits):
    one, known, attempt = meter(limit), a_known(counters=COUNTERS), an_attempt(**attempt)
    exceeded = meters.Exceeded(one, one.limits[0], an_operation("reserved"))
    assert fitting.is_worth_waiting(attempt, exceeded, known) is waits
    assert fitting.is_worth_waiting(attempt, ValueError(), known) is False


TOKENS = (Amount(900, "tokens"),)


@pytest.mark.parametrize(
    ("shown", "fitted"),
    [
        ({"amount": usd(5)}, 5),
        ({"amount": usd(50)}, 50),
        ({"amount": usd("4.999999")}, 40),
        ({"amount": usd("50.000001")}, 40),
        ({"args_digest": "other"}, 40),
        ({"budget": "acme"}, 40),
        ({"proposer": "bob"}, 40),
        ({"expires_at": NOON}, 40),
        ({"also": None}, 40),
        ({"also": (Amount(899, "tokens"),)}, 40),
    ],
)
def test_a_call_keeps_the_amount_that_people_were_shown_while_only_holds_are_in_its_way(
    shown, fitted
):
    # Of 70 USD, 20 are committed and 10 are held.
    request = Request(a_quote(**{"amount": usd(45), "also": TOKENS} | shown), [])
    known = a_known(a_path(limits=["70 USD/day"]), counters=COUNTERS, requests=[request])
    attempt = an_attempt(also=TOKENS, least=[usd(5)])
    assert fitting.fitted(attempt, known) == replace(attempt.proposal, amount=usd(fitted))


def test_the_tokens_that_people_were_shown_are_kept_too():
    fewer = (Amount(800, "tokens"),)
    known = a_known(requests=[Request(a_quote(also=fewer), [])])
    assert fitting.fitted(an_attempt(also=TOKENS, least=[Amount(1, "tokens")]), known).also == fewer


def test_rules_count_an_operation_by_its_labels_while_they_are_recounted_too():
    old, new = (a_rule(name, "9 USD", per=("order",)) for name in ("old", "new"))
    budgets = a_path(old, recount=Recount(Budget("acme", rules=(new,)), NOON, done=True))
    found = meters.counting(budgets, an_operation("unknown", labels=ORDER))
    assert names(found) == [of_order("old"), of_order("new")]
