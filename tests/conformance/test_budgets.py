from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from support.races import race
from support.spending import approved, figures, refused, reserved, spent

import earmark

DAY = timedelta(days=1)


def test_tasks_share_their_teams_limit(ledger, alice, reopen):
    twin = reopen().acting_as("alice")
    for round in range(8):
        team = f"team{round}"
        ledger.set_budget(team, limits=["100 SYN"], spenders=["alice"])
        askers = []
        for name, who in (("a", alice), ("b", twin)):
            with who.task(f"{team}/{name}", limit="80 SYN") as task:
                quote, approval = approved(who, "60 SYN", task.path)
            askers.append(lambda w=who, t=task, q=quote, a=approval: w.reserve(t.path, q.id, a.id))
        won, lost = sorted(race(*askers), key=lambda answer: isinstance(answer, Exception))
        assert (lost.code, lost.budget, str(lost.balance.limit)) == ("over_budget", team, "100 SYN")
        assert [hold.operation_id for hold in lost.holds] == [won.id]
        assert sorted(figures(ledger, f"{team}/{name}")[0] for name in "ab") == [0, 60]


def test_unknown_money_counts_in_every_window_and_commits_to_its_own(
    ledger, alice, clock, receiver
):
    ledger.set_budget("task", limits=["100 SYN/day"])
    receiver.lose_reply()
    spent(alice, receiver, "one", "70 SYN")
    clock.advance(DAY / 2)
    assert figures(ledger) == (70, 0, 0, 30)
    ledger.reconcile("one", receiver)
    assert figures(ledger) == (0, 0, 0, 100)
    clock.advance(-timedelta(microseconds=1))
    assert figures(ledger) == (0, 70, 0, 30)


def test_money_counts_on_the_day_of_its_dispatch(ledger, alice, clock, receiver):
    ledger.set_budget("task", limits=["100 SYN/day"])
    reserved(alice, "one", "70 SYN")
    clock.advance(DAY / 2)
    alice.dispatch("one", receiver)
    assert figures(ledger) == (0, 70, 0, 30)


def test_a_day_is_the_budgets_own(ledger, alice, clock, receiver):
    ledger.set_budget("task", limits=["100 SYN/day"], timezone="america/new_york")
    clock.set(datetime(2026, 11, 1, 4, tzinfo=UTC))
    spent(alice, receiver, "one", "100 SYN")
    clock.advance(DAY)  # That day has 25 hours.
    with refused("over_budget", "wait until 2026-11-02 05:00:00 UTC"):
        reserved(alice, "two", "1 SYN")
    clock.advance(3600)
    assert figures(ledger) == (0, 0, 0, 100)


def test_a_new_limit_counts_what_its_window_holds(ledger, alice, clock, receiver):
    spent(alice, receiver, "yesterday", "30 SYN")
    clock.advance(DAY)
    with alice.task("task/child"):
        spent(alice, receiver, "today", "20 SYN", "task/child")
    reserved(alice, "held", "5 SYN")
    ledger.set_budget("task", limits=None)
    assert ledger.balances("task") == []
    ledger.set_budget("task", limits=["10 SYN/day", "100 SYN/month", "9 calls"])
    assert [figures(ledger, limit=i) for i in range(3)] == [
        (5, 20, 0, -15),
        (5, 50, 0, 45),
        (1, 2, 0, 6),
    ]
    with refused("over_budget"):
        reserved(alice, "more", "1 SYN")
    ledger.set_budget("task", timezone="Pacific/Auckland")
    clock.advance(DAY / 2)  # Midnight in UTC is early afternoon there.
    assert figures(ledger) == (5, 20, 0, -15)


def test_calls_count_operations(ledger, alice, receiver, clock):
    ledger.set_budget("task", limits=["2 calls/minute"])
    receiver.reject()
    for id in "abc":
        spent(alice, receiver, id, "5 anything")
    with refused("over_budget"):
        reserved(alice, "d", "0 USD")
    with refused("invalid_input", "cannot be a cost"):
        approved(alice, "1 calls")
    clock.advance(60)
    assert figures(ledger) == (0, 0, 0, 2)


def test_a_rate_is_pinned_in_the_quote_and_rounds_up(ledger, alice, receiver):
    ledger.set_budget("task", limits=["100 USD", "1000 tokens"])
    with refused("invalid_input", "no rate from EUR"):
        approved(alice, "10 EUR")
    ledger.set_rate("eur", "USD", "1.08")
    quote, approval = approved(alice, "10.000001 EUR")
    ledger.set_rate("EUR", "USD", "2")
    alice.reserve("one", quote.id, approval.id)
    assert quote.rates == {"USD": Decimal("1.08")}
    assert figures(ledger)[0] == Decimal("10.800002")
    receiver.charge("5 EUR")
    alice.dispatch("one", receiver)
    assert figures(ledger)[:2] == (0, Decimal("5.4"))
    assert figures(ledger, limit=1) == (0, 0, 0, 1000)
    ledger.set_rate("EUR", "USD", None)
    with refused("invalid_input"):
        approved(alice, "10 EUR")


def test_a_limit_that_changes_its_unit_cannot_be_slipped_past(ledger, alice):
    quote, approval = approved(alice, "10 SYN")
    ledger.set_budget("task", limits=["1 USD"])
    with refused("invalid_input"):
        alice.reserve("one", quote.id, approval.id)


def test_a_counter_refuses_rather_than_overflows(ledger, alice, clock, receiver):
    most = "1000000000000 SYN"
    ledger.set_budget("task", limits=[f"{most}/minute"])
    for n in range(9):
        spent(alice, receiver, f"op{n}", most)
        clock.advance(60)
    quote, approval = approved(alice, most)
    with refused("invalid_input", "overflow"):
        alice.reserve("tenth", quote.id, approval.id)
    assert alice.review(quote.id).approval.state == "granted"
    assert figures(ledger)[0] == 0


def test_a_freeze_stops_a_subtree_and_still_takes_evidence(ledger, alice, receiver):
    for path in ("task/a", "task/a/deep", "task/ab"):
        ledger.set_budget(path)
    receiver.lose_reply()
    spent(alice, receiver, "lost", "10 SYN", "task/a/deep")
    ledger.freeze("task/a", reason="runaway agent")
    with refused("denied", "runaway agent"):
        reserved(alice, "new", "1 SYN", "task/a/deep")
    with refused("denied"):
        alice.unfreeze("task/a")
    assert alice.reconcile("lost", receiver).state == "succeeded"
    assert spent(alice, receiver, "beside", "1 SYN", "task/ab").state == "succeeded"
    assert [o.id for o in ledger.operations("task/a")] == ["lost"]
    ledger.unfreeze("task/a")
    assert reserved(alice, "new", "1 SYN", "task/a/deep").state == "reserved"


def test_no_budget_is_not_no_limit(ledger, alice):
    for attempt in (
        lambda: approved(alice, "1 SYN", "nowhere"),
        lambda: approved(alice, "1 SYN", "task/nowhere"),
        lambda: alice.task("nowhere").__enter__(),
        lambda: alice.task("task/a/b").__enter__(),
        lambda: ledger.set_budget("nowhere/child"),
        lambda: approved(alice, "1 SYN", resource="nothing"),
    ):
        with refused("not_found"):
            attempt()


def test_a_task_belongs_to_its_opener_and_keeps_its_first_limit(ledger, alice):
    with alice.task("task/t", limit="10 SYN"):
        with refused("denied", "must descend"):
            alice.task("task/other").__enter__()
        with alice.task("task/t/inner"):
            pass
    with alice.task("task/t", limit="90 SYN"):
        assert figures(alice, "task/t") == (0, 0, 0, 10)
    bob = ledger.acting_as("bob")
    for attempt in (
        lambda: bob.task("task/t").__enter__(),
        lambda: approved(bob, "1 SYN", "task/t/inner"),
        lambda: ledger.task("task/mine").__enter__(),
        lambda: approved(ledger, "1 SYN"),
    ):
        with refused("denied"):
            attempt()
    with refused("conflict", "would not apply"):
        alice.task("task", limit="1 SYN").__enter__()


def test_an_identity_cannot_widen_itself(alice):
    for attempt in (
        lambda: alice.acting_as("admin"),
        lambda: alice.acting_as("dana"),
        lambda: alice.set_budget("task", limits=["999 SYN"]),
        lambda: alice.set_rate("SYN", "USD", 1),
        lambda: alice.set_resource("item", version=1),
    ):
        with refused("denied"):
            attempt()


def test_a_refusal_shows_only_what_its_caller_may_read(ledger, alice):
    ledger.set_budget("task/guest", spenders=["gus"])
    gus = ledger.acting_as("gus")
    reserved(alice, "secret", "83 SYN")
    reserved(gus, "own", "2 SYN", "task/guest")
    with refused("over_budget") as caught:
        reserved(gus, "more", "20 SYN", "task/guest")
    assert caught.value.balance is None
    assert [hold.operation_id for hold in caught.value.holds] == ["own"]
    assert not any(fact in str(caught.value) for fact in ("secret", "83", "100", "15"))
    with refused("conflict") as caught:
        reserved(gus, "secret", "1 SYN", "task/guest")
    assert caught.value.operation is None
    for read in (lambda: gus.balances("task"), lambda: gus.operation("secret")):
        with refused("denied"):
            read()
    assert [budget.path for budget in gus.budgets()] == ["task/guest"]


def test_an_omitted_field_stays_and_none_clears(ledger, alice):
    ledger.set_budget("task", quorum=2, approve_above="5 SYN")
    budget = ledger.set_budget("task", approvers=None, quorum=None)
    assert (budget.approvers, budget.quorum, budget.spenders) == ((), 1, ("alice", "bob"))
    assert budget.approve_above == (earmark.Amount(5, "SYN"),)
    assert ledger.budget("task") == budget


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"limts": ["1 USD"]}, "Did you mean 'limits'"),
        ({"limits": [12.5]}, "no unit"),
        ({"limits": ["1 USD/fortnight"]}, "not a window"),
        ({"limits": ["1 USD", "2 usd"]}, "two limits"),
        ({"approve_above": ["1 USD", "2 USD"]}, "one amount a unit"),
        ({"spenders": ["admin"]}, "may not spend"),
        ({"spenders": ["a\0b"]}, "unprintable"),
        ({"timezone": "Mars/Olympus"}, "IANA"),
        ({"quorum": 0}, "quorum"),
    ],
)
@pytest.mark.backends("sqlite", "http")
def test_a_bad_budget_names_its_cause_and_changes_nothing(ledger, fields, cause):
    with refused("invalid_input", cause):
        ledger.set_budget("new", **fields)
    assert ledger.budgets() == []
