"""Who may spend, what needs people, and what an operation counts for."""

from decimal import Decimal
from hashlib import sha256

import pytest
from support.pure import NOON, a_quote, an_operation, at, says, usd

from earmark import Amount, Denied, Expired, Limit, ResourceChanged
from earmark.spending import checks, votes
from earmark.spending.records import Budget, Resource

M = 1_000_000
ROOT = Budget("acme", spenders=("alice",), approvers=("dana",), reconcilers=("rae",))
TEAM = Budget("acme/support", spenders=("bob",), approvers=("erin",))
TO_EUR = {"EUR": Decimal("0.9")}


def limited(path, *limits):
    return Budget(path, limits=tuple(map(Limit.parse, limits)))


def guarded(*above, approvers=(), quorum=1):
    thresholds = tuple(map(Amount.parse, above))
    return Budget("b", approve_above=thresholds, approvers=approvers, quorum=quorum)


def test_a_role_holds_below_its_budget_and_not_above():
    assert checks.has_role([ROOT, TEAM], "alice", "spenders")
    assert checks.has_role([ROOT, TEAM], "bob", "spenders")
    assert not checks.has_role([ROOT], "bob", "spenders")
    assert not checks.has_role([ROOT, TEAM], "alice", "approvers")


def test_any_role_may_read():
    actors = ["admin", "alice", "dana", "rae", "bob", "mallory"]
    assert [a for a in actors if checks.may_read([ROOT], a)] == ["admin", "alice", "dana", "rae"]


def test_only_a_spender_spends_and_only_in_its_own_task():
    path = [ROOT, TEAM, Budget("acme/support/t", owner="bob")]
    checks.check_spender(path, "bob")
    with says("The task acme/support/t belongs to another actor. Open one of your own.", Denied):
        checks.check_spender(path, "alice")
    with says(
        "dana may not spend from acme/support/t. An admin can add it to the spenders.", Denied
    ):
        checks.check_spender(path, "dana")
    with says(
        "An admin may not propose or open a task. Use ledger.acting_as(NAME), with a NAME from "
        "the budget's spenders.",
        Denied,
    ):
        checks.check_spender([Budget("acme", spenders=("admin",))], "admin")


def test_an_approver_decides_but_never_its_own_proposal():
    checks.check_approver([ROOT], "dana", "alice")
    checks.check_approver([ROOT], "admin", "alice")
    with says("dana proposed this, so another approver must decide.", Denied):
        checks.check_approver([ROOT], "dana", "dana")
    with says("erin is not one of that budget's approvers. Ask one of them.", Denied):
        checks.check_approver([ROOT], "erin", "alice")


@pytest.mark.parametrize("why", ["an audit", ""])
def test_a_freeze_anywhere_on_the_path_stops_spending(why):
    checks.check_not_frozen([ROOT, TEAM])
    with says(f"acme/x is frozen: {why}. An admin can unfreeze it.", Denied, reason=why):
        checks.check_not_frozen([ROOT, Budget("acme/x", frozen=why), TEAM])


@pytest.mark.parametrize("resource", [None, Resource("r"), Resource("r", actors=("bob", "alice"))])
def test_resources_that_are_allowed(resource):
    assert checks.check_allowed(resource, "alice") is None


@pytest.mark.parametrize(
    ("allowed", "actors"), [(False, None), (False, ("alice",)), (True, ("bob",)), (True, ())]
)
def test_resources_that_are_not(allowed, actors):
    with says("The resource r is not allowed to alice. Ask an admin.", Denied):
        checks.check_allowed(Resource("r", allowed=allowed, actors=actors), "alice")


@pytest.mark.parametrize("seen", [1, 3, "2", None])
def test_only_the_very_version_passes(seen):
    checks.check_version(None, seen)
    checks.check_version(Resource("r", seen), seen)
    message = f"The resource r has moved from version {seen} to 2. Read it again before you act."
    with says(message, ResourceChanged, resource="r", version=2):
        checks.check_version(Resource("r", 2), seen)


def test_expiry_starts_at_its_instant():
    assert [checks.is_expired(NOON, at(s)) for s in (-1e-6, 0, 1)] == [False, True, True]
    assert not checks.is_expired(None, NOON)


def test_a_quote_is_fresh_until_it_expires_or_is_pruned():
    checks.check_fresh(a_quote(), at(3599))
    with says("The quote q1 expired at 2026-03-02 13:00:00 UTC. Quote again.", Expired):
        checks.check_fresh(a_quote(), at(3600))
    with says("The quote q1 expired at 2026-03-02 13:00:00 UTC. Quote again.", Expired):
        checks.check_fresh(a_quote(lapsed=True), NOON)  # The clock has gone back.
    with says("The arguments of the quote q1 were pruned. Quote again.", Expired):
        checks.check_fresh(a_quote(args=None), NOON)


def test_a_quotes_digest_is_that_of_this_document():
    document = (
        '["earmark/quote/1",{"action":"s:buy","amount":"n:60","args":"s:abc",'
        '"budget":"s:acme/support","expires_at":"s:2026-03-02T13:00:00.000000Z","id":"s:q1",'
        '"proposer":"s:alice","rates":{"EUR":"n:0.9"},"resource":"s:r","unit":"s:USD",'
        '"version":"n:2"}]'
    )
    quote = a_quote(args_digest="abc", rates=TO_EUR, resource="r", version=2)
    assert checks.quote_digest(quote) == sha256(document.encode()).hexdigest()


@pytest.mark.parametrize(
    ("rates", "target", "worth"),
    [(None, "USD", 11), (TO_EUR, "EUR", 10), (TO_EUR, "GBP", None), (None, "EUR", None)],
)
def test_worth_in_another_unit_rounds_up(rates, target, worth):
    assert checks.worth(11, "USD", rates, target) == worth


def test_each_budget_that_limits_money_must_count_the_quotes():
    counting = [limited("a"), limited("b", "3 calls"), limited("c", "5 GBP", "5 USD/day")]
    checks.check_units([*counting, limited("d", "5 EUR")], "USD", TO_EUR)
    with says(
        "d has no limit in USD, and no rate from USD to a unit that it limits. Quote in its unit, "
        "or have an admin add a limit or call set_rate."
    ):
        checks.check_units([*counting, limited("d", "3 calls", "5 GBP")], "USD", TO_EUR)
    with says("'calls' counts operations, so it cannot be a cost. Use '0 USD'."):
        checks.check_units([], "calls", None)


@pytest.mark.parametrize(
    ("state", "changes", "in_usd", "in_eur", "calls"),
    [
        ("reserved", {}, (60, 0, 0), (54, 0, 0), (1, 0, 0)),
        ("unknown", {}, (60, 0, 0), (54, 0, 0), (1, 0, 0)),
        ("unknown", {"held": usd(70)}, (70, 0, 0), (63, 0, 0), (1, 0, 0)),
        ("released", {}, (0, 0, 60), (0, 0, 54), (0, 0, 1)),
        ("succeeded", {}, (0, 60, 0), (0, 54, 0), (0, 1, 0)),
        ("succeeded", {"committed": usd(40)}, (0, 40, 20), (0, 36, 18), (0, 1, 0)),
        ("succeeded", {"committed": usd(70)}, (0, 70, 0), (0, 63, 0), (0, 1, 0)),
        ("succeeded", {"credited": usd(10)}, (0, 50, 0), (0, 45, 0), (0, 1, 0)),
    ],
)
def test_what_an_operation_adds_to_held_committed_and_released(
    state, changes, in_usd, in_eur, calls
):
    operation = an_operation(state, rates=TO_EUR, **changes)
    for unit, figures in {"USD": in_usd, "EUR": in_eur, "calls": calls}.items():
        assert checks.share(operation, unit) == tuple(M * figure for figure in figures)
    assert checks.share(operation, "GBP") is None
    assert checks.share(an_operation(state), "EUR") is None


@pytest.mark.parametrize(
    ("state", "sent", "attempts", "tokens"),
    [
        ("unknown", NOON, (M, 0, 0), (9 * M, 0, 0)),
        ("succeeded", NOON, (0, M, 0), (0, 9 * M, 0)),
        ("released", NOON, (0, M, 0), (0, 0, 9 * M)),
        ("released", None, (0, 0, M), (0, 0, 9 * M)),
    ],
)
def test_an_attempt_is_used_once_it_is_sent_and_another_measure_follows_the_money(
    state, sent, attempts, tokens
):
    operation = an_operation(state, dispatched_at=sent, also=(Amount(9, "tokens"),))
    assert [checks.share(operation, unit) for unit in ("attempts", "tokens")] == [attempts, tokens]
    checks.check_units([limited("a", "3 attempts")], "USD", None)


@pytest.mark.parametrize(
    ("thresholds", "above"),
    [
        ([], False),
        (["60 USD"], False),
        (["59.999999 USD"], True),
        (["54 EUR"], False),
        (["53.999999 EUR"], True),
        (["60 USD", "53 EUR"], True),
        (["60 USD", "1 GBP"], False),
        (["1000 GBP"], True),
    ],
)
def test_sixty_dollars_against_thresholds(thresholds, above):
    assert votes.is_above_threshold(guarded(*thresholds), usd(60), TO_EUR) is above


@pytest.mark.parametrize(
    ("thresholds", "escalated", "depths"),
    [
        ([None, None], False, []),
        (["100 USD", "55 EUR"], False, []),
        (["50 USD", "100 USD", "50 USD"], False, [0, 2]),
        (["50 USD", "100 USD"], True, [0]),
        (["100 USD", "100 USD", None], True, [1]),
        ([None, None], True, [0]),
    ],
)
def test_which_budgets_decide(thresholds, escalated, depths):
    budgets = [guarded(above) if above else guarded() for above in thresholds]
    assert votes.deciders(budgets, a_quote(rates=TO_EUR, escalated=escalated)) == depths


# The root wants one of its own. The team wants two, of its own or the root's.
TWO_LEVELS = [
    guarded("50 USD", approvers=("dana", "alice")),
    guarded("50 USD", approvers=("erin", "fay"), quorum=2),
    guarded(approvers=("gus",)),
]


@pytest.mark.parametrize(
    ("cost", "voters", "missing"),
    [
        (60, [], 2),
        (60, ["alice"], 2),
        (60, ["gus", "mallory"], 2),
        (60, ["dana"], 1),
        (60, ["dana", "dana"], 1),
        (60, ["admin"], 1),
        (60, ["erin", "fay"], 1),
        (60, ["dana", "erin"], 0),
        (60, ["admin", "fay"], 0),
        (60, ["admin", "dana", "erin"], 0),
        (50, [], 1),
        (50, ["mallory"], 1),
        (50, ["alice"], 0),
        (50, ["gus"], 0),
    ],
)
def test_votes_that_are_missing(cost, voters, missing):
    assert votes.missing(TWO_LEVELS, a_quote(amount=usd(cost)), voters) == missing


@pytest.mark.parametrize(
    ("cost", "asked"), [(60, ["admin", "dana", "erin"]), (50, ["admin", "dana", "erin", "gus"])]
)
def test_whose_vote_counts(cost, asked):
    quote = a_quote(amount=usd(cost))
    actors = ["admin", "alice", "dana", "erin", "gus", "mallory"]
    assert [actor for actor in actors if votes.counts(TWO_LEVELS, quote, actor)] == asked
