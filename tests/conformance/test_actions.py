import asyncio
import inspect
import threading
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from pydantic import BaseModel
from support.races import race
from support.spending import figures, refused
from support.sql import sql

import earmark


class Declined(Exception):
    pass


class Receipt(BaseModel):
    total: Decimal
    at: datetime


@pytest.fixture
def tool(receiver):
    """Makes a `buy` action on the simulated receiver."""

    def make(**options):
        @earmark.action(**{"cost": "{amount} SYN", "no_effect": Declined, **options})
        def buy(order: str, amount: Decimal, note: str = "") -> dict:
            """Buy it."""
            evidence = receiver.apply(earmark.current_call())
            if isinstance(evidence, earmark.NoEffect):
                raise Declined(evidence.reason)
            return evidence.result

        buy.lookup(receiver.lookup)
        return buy

    return make


@pytest.fixture
def buy(tool):
    return tool(key="{order}")


def request(call):
    with refused("approval_required") as caught:
        call()
    return caught.value.quote


def test_a_key_replays_across_tasks_and_conflicts_on_other_content(ledger, alice, buy, receiver):
    with alice.task("task/one"):
        assert buy("A", 30) == {"receipt": 1}
    with ledger.acting_as("bob").task("task/two"):
        assert buy(amount=30.0, order="A", note="") == buy("A", Decimal("30.00")) == {"receipt": 1}
        with refused("conflict") as caught:
            buy("A", 31)
    assert caught.value.operation.state == "succeeded"
    assert (receiver.calls, figures(ledger)) == (1, (0, 30, 0, 70))


def test_a_key_is_its_roots_own_and_tells_strangers_nothing(ledger, alice, buy, receiver):
    ledger.set_budget("other", limits=["100 SYN"], spenders=["alice"])
    ledger.set_budget("task/guest", spenders=["gus"])
    for path in ("task", "other"):
        with alice.task(path):
            buy("A", 30)
    with ledger.acting_as("gus").task("task/guest"), refused("conflict") as caught:
        buy("A", 30)
    assert (caught.value.operation, receiver.effects) == (None, 2)


def test_without_a_key_the_task_and_arguments_are_the_identity(alice, tool, receiver):
    buy = tool()
    with alice.task("task/one"):
        assert [buy("A", 1), buy("A", 1), buy("A", 2)] == [{"receipt": n} for n in (1, 1, 2)]
    with alice.task("task/two"):
        assert buy("A", 1) == {"receipt": 3}


def test_a_lost_reply_is_never_sent_again(ledger, alice, buy, receiver):
    receiver.lose_reply()
    with alice.task("task"):
        with refused("outcome_unknown") as first:
            buy("A", 70)
        with refused("outcome_unknown") as second:
            buy("A", 70)
        with refused("over_budget"):
            buy("B", 40)
        assert isinstance(first.value.__cause__, TimeoutError)
        assert first.value.operation.id == second.value.operation.id
        assert ledger.reconcile(first.value.operation.id, buy).state == "succeeded"
        assert buy("A", 70) == {"receipt": 1}
    assert receiver.calls == 1


@pytest.mark.parametrize(("repeatable", "calls"), [(False, 1), (True, 3)])
def test_a_keyless_action_stops_while_one_call_is_in_doubt(
    alice, tool, receiver, repeatable, calls
):
    buy = tool(repeatable=repeatable)
    receiver.lose_reply()
    with alice.task("task"):
        for _ in range(2):
            with refused("outcome_unknown"):
                buy("A", 1)
        if repeatable:
            assert buy("A", 1, "again") != buy("A", 1, "again")
        else:
            with refused("outcome_unknown"):
                buy("A", 1, "reworded")
    assert receiver.calls == calls


def test_no_effect_releases_and_the_next_call_has_a_new_key(ledger, alice, buy, receiver):
    with alice.task("task"):
        for _ in range(2):
            receiver.reject()
            with pytest.raises(Declined):
                buy("A", 70)
        assert buy("A", 60) == buy("A", 60)
    assert len({operation.idempotency_key for operation in ledger.operations()}) == 3
    assert (receiver.calls, figures(ledger)) == (3, (0, 60, 140, 40))


def test_twin_calls_share_one_effect(alice, buy, receiver, reopen):
    def caller(who, order):
        with who.task("task"):
            return buy(order, 1)

    callers = alice, alice, reopen().acting_as("alice")
    for n in range(1, 9):
        answers = race(*(lambda who=who, n=n: caller(who, str(n)) for who in callers))
        assert (answers, receiver.calls) == ([{"receipt": n}] * 3, n)


def test_a_call_waits_for_people_and_then_runs(ledger, alice, buy, receiver):
    ledger.set_budget("task", approve_above="50 SYN")
    with alice.task("task"):
        quote = request(lambda: buy("A", 60))
        assert request(lambda: buy("A", 60)) == quote
        assert (receiver.calls, figures(ledger)) == (0, (0, 0, 0, 100))
        ledger.acting_as("dana").approve(quote.id, quote.digest)
        assert buy("A", 60) == buy("A", 60) == {"receipt": 1}
    assert ledger.operations()[0].quote_id == quote.id


@pytest.mark.parametrize("answer", ["none", "approve", "reject"])
def test_other_arguments_withdraw_a_request_and_need_people_too(
    ledger, alice, buy, receiver, answer
):
    ledger.set_budget("task", approve_above="50 SYN")
    with alice.task("task"):
        old = request(lambda: buy("A", 60))
        if answer == "approve":
            ledger.approve(old.id, old.digest)
        if answer == "reject":
            ledger.reject(old.id, reason="too dear")
            with refused("approval_rejected", "too dear"):
                buy("A", 60)
        new = request(lambda: buy("A", 1))
        assert alice.approve(new.id, new.digest).state == "pending"
        assert [item.id for item in ledger.inbox()] == [new.id]
        assert ledger.review(old.id).approval.state in ("revoked", "rejected")
        assert receiver.calls == 0
        ledger.approve(new.id, new.digest)
        buy("A", 1)
    assert figures(ledger) == (0, 1, 0, 99)


def test_a_request_is_renewed_when_it_expires_or_its_resource_moves(ledger, alice, tool, clock):
    ledger.set_budget("task", approve_above="50 SYN")
    ledger.set_resource("order/A", version=1)
    buy = tool(key="{order}", resource="order/{order}")
    with alice.task("task"):
        first = request(lambda: buy("A", 60))
        ledger.approve(first.id, first.digest)
        ledger.set_resource("order/A", version=2)
        second = request(lambda: buy("A", 60))
        clock.advance(timedelta(hours=24))
        third = request(lambda: buy("A", 60))
    assert len({first.id, second.id, third.id}) == 3
    assert [item.id for item in ledger.inbox()] == [third.id]


def test_an_approval_in_one_task_does_not_pay_in_another(ledger, alice, buy, receiver):
    ledger.set_budget("task", approve_above="50 SYN")
    quotes = {}
    for path in ("task/one", "task/two"):
        with alice.task(path):
            quotes[path] = request(lambda: buy("A", 60))
            ledger.approve(quotes[path].id, quotes[path].digest)
    for path in quotes:
        with alice.task(path):
            assert buy("A", 60) == {"receipt": 1}
    assert ledger.review(quotes["task/two"].id).approval.state == "revoked"


def test_a_replay_has_the_declared_type_and_actual_sets_the_cost(ledger, alice):
    at = datetime(2026, 1, 1, tzinfo=UTC)

    @earmark.action(cost="50 SYN", key="{order}", actual=lambda receipt: f"{receipt.total} SYN")
    def buy(order: int) -> Receipt:
        if order == 2:
            raise TimeoutError
        return Receipt(total=Decimal("32.10"), at=at)

    buy.lookup(lambda call: earmark.Applied(Receipt(total=7, at=at)))
    with alice.task("task"):
        assert buy(1) == buy("1") == Receipt(total=Decimal("32.10"), at=at)
        with refused("outcome_unknown") as caught:
            buy(2)
        alice.reconcile(caught.value.operation.id, buy)
        assert buy(2).total == 7
    assert figures(ledger)[1] == Decimal("39.1")


@pytest.mark.parametrize("result", [object(), "x" * 1_100_000, float("nan")], ids=type)
def test_a_result_that_cannot_be_stored_hides_no_success(ledger, alice, result):
    runs = []

    @earmark.action(cost="5 SYN", key="{order}")
    def buy(order):
        runs.append(order)
        return result

    with alice.task("task"):
        assert buy("A") is result
        with refused("expired") as caught:
            buy("A")
    assert (caught.value.operation.state, runs) == ("succeeded", ["A"])


def test_a_ledger_that_fails_after_the_call_hides_no_success(ledger, alice, reopen):
    @earmark.action(cost="5 SYN")
    def buy():
        ledger.close()
        return "bought"

    with alice.task("task"):
        assert buy() == "bought"
        with refused("unavailable"):
            buy()
    assert figures(reopen()) == (5, 0, 0, 95)


def test_an_interrupt_passes_through_and_leaves_it_unknown(ledger, alice):
    @earmark.action(cost="5 SYN")
    def buy():
        raise KeyboardInterrupt

    with alice.task("task"), pytest.raises(KeyboardInterrupt):
        buy()
    assert figures(ledger) == (5, 0, 0, 95)


def test_the_journal_holds_no_arguments(alice, buy, receiver, database):
    receiver.reject("card hunter2 was declined")
    with alice.task("task"):
        with pytest.raises(Declined):
            buy("hunter2", 1, "hunter2")
        buy("hunter2", 1)
        with refused("conflict"):
            buy("hunter2", 2)
    entries = sql(database, "SELECT kind, subject, facts FROM journal")
    assert entries[-1][0] and "operation.refused" in [entry[0] for entry in entries]
    assert "hunter2" not in str(entries)


def test_async_calls_cannot_overspend_and_a_cancelled_one_stays_held(ledger, alice, address):
    effects = []

    async def main():
        started = asyncio.Event()

        @earmark.action(cost="{amount} SYN", key="{order}")
        async def buy(order: str, amount: int) -> str:
            effects.append(order)
            if order == "slow":
                started.set()
                await asyncio.sleep(60)
            return order

        assert inspect.iscoroutinefunction(buy)
        async with (
            await earmark.connect_async(**address) as opened,
            opened.acting_as("alice").task("task"),
        ):
            answers = await asyncio.gather(*(buy(o, 40) for o in "ABC"), return_exceptions=True)
            slow = asyncio.create_task(buy("slow", 5))
            await started.wait()
            slow.cancel()
            with pytest.raises(asyncio.CancelledError):
                await slow
            with refused("outcome_unknown"):
                await buy("slow", 5)
        return [answer.code for answer in answers if isinstance(answer, Exception)]

    assert asyncio.run(main()) == ["over_budget"]
    assert (len(effects), figures(ledger)) == (3, (5, 80, 0, 15))


def test_an_async_ledger_keeps_plain_code_off_its_loop(alice, address, buy, receiver):
    threads = []

    class Plain:
        def apply(self, call):
            threads.append(threading.current_thread())
            return earmark.Applied()

    async def main():
        async with await earmark.connect_async(**address) as opened:
            me = opened.acting_as("alice")
            quote = await me.quote("task", "1 SYN", action="buy")
            approval = await me.approve(quote.id, quote.digest)
            await me.reserve("one", quote.id, approval.id)
            assert (await me.dispatch("one", Plain())).state == "succeeded"
            async with me.task("task"):
                with refused("invalid_input", "block this event loop"):
                    buy("A", 1)
                assert receiver.calls == 0
                await asyncio.to_thread(buy, "A", 1)

    asyncio.run(main())
    assert threads != [threading.current_thread()]
    assert receiver.calls == 1
