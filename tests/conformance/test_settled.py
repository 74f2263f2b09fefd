"""An action's `settled` function runs at least once for each outcome, whoever brings it about."""

import asyncio
import subprocess
import sys
import threading
from datetime import timedelta

import pytest
from support.jobs import until
from support.spending import figures, refused

import earmark
from earmark import Applied, NoEffect, Pending


class Declined(Exception):
    pass


class Shop:
    """`told` has each order that `settled` was told of, with its outcome."""

    def __init__(self):
        self.told, self.sent, self.failures = [], 0, 0
        self.answer, self.found, self.meanwhile = "paid", None, []

        @earmark.action(cost="40 SYN", key="{order}", no_effect=Declined)
        def refund(order: str):
            self.sent += 1
            return self.say(self.answer)

        @refund.settled
        def write_order(operation, call):
            while self.meanwhile:
                self.meanwhile.pop()(operation)
            if self.failures:
                self.failures -= 1
                raise ConnectionError("the shop's database is away")
            outcome = "reversed" if operation.reversed else operation.state
            self.told.append((call.args["order"], outcome))

        refund.lookup(lambda call: self.say(self.found))
        self.refund = refund

    def say(self, answer):
        if isinstance(answer, Exception):
            raise answer
        return answer


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture
def ask(alice, shop):
    def ask(answer="paid"):
        shop.answer = answer
        with alice.task("task"):
            return shop.refund("A")

    return ask


@pytest.fixture
def lost(ask):
    with refused("outcome_unknown") as caught:
        ask(TimeoutError())
    return caught.value.operation.id


@pytest.fixture
def drain(alice, shop):
    return earmark.Worker(alice, [shop.refund]).drain


def test_the_caller_runs_it_and_leaves_nothing_to_a_worker(ask, shop, drain, clock):
    with pytest.raises(Declined):
        ask(Declined())
    assert ask(NoEffect("no funds")) == NoEffect("no funds")
    assert ask() == ask() == "paid"
    assert shop.told == [("A", "released"), ("A", "released"), ("A", "succeeded")]
    clock.advance(timedelta(hours=2))
    drain()
    assert len(shop.told) == 3


def test_it_runs_after_a_workers_lookup(lost, shop, drain):
    assert shop.told == []
    shop.found = Applied()
    drain()
    assert shop.told == [("A", "succeeded")]


def test_it_runs_after_reconcile(lost, alice, shop, drain):
    shop.found = Applied()
    alice.reconcile(lost, shop.refund)
    assert shop.told == [("A", "succeeded")]
    drain()
    assert len(shop.told) == 1


def test_it_runs_after_each_word_of_a_person(ledger, lost, shop, drain):
    dana = ledger.acting_as("dana")
    for step in (
        lambda: dana.resolve(lost, Applied(amount="400 SYN")),
        lambda: dana.resolve(lost, Applied(amount="40 SYN"), amend=True),
        lambda: ledger.reverse(lost, reason="returned"),
        lambda: ledger.reverse(lost, reason="said twice"),
        lambda: dana.resolve(lost, Applied()),
    ):
        step()
        drain()
    assert [told for _, told in shop.told] == ["succeeded", "succeeded", "reversed", "succeeded"]


def test_its_failure_moves_no_money_and_it_is_tried_again(ledger, ask, shop, drain, clock, caplog):
    shop.failures = 3
    assert ask() == "paid"
    drain()
    drain()
    assert (shop.failures, figures(ledger)) == (1, (0, 40, 0, 60))
    assert "ConnectionError" in caplog.text
    assert "is away" not in caplog.text
    clock.advance(timedelta(days=100))
    ledger.prune()  # It must leave the arguments, which the function has still to see.
    for _ in range(3):
        drain()
        clock.advance(timedelta(hours=1))
    assert (shop.told, shop.sent) == ([("A", "succeeded")], 1)
    assert ledger.prune().quotes == 1


def test_a_slow_run_does_not_have_the_last_word(ledger, ask, shop, drain):
    def overtaken(operation):
        ledger.reverse(operation.id, reason="returned")
        drain()

    shop.meanwhile = [overtaken]
    ask()
    drain()
    assert [told for _, told in shop.told] == ["reversed", "succeeded", "reversed"]


def test_a_running_worker_gives_the_caller_its_turn_first(ledger, alice, ask, shop, clock):
    shop.failures = 1
    ask()
    due = earmark.spending.callbacks.due_callbacks
    assert asyncio.run(alice._session.run(due, "refund")) == []
    clock.advance(5)
    worker = earmark.Worker(alice, [shop.refund])
    thread = threading.Thread(target=worker.run)
    thread.start()
    try:
        until(lambda: shop.told == [("A", "succeeded")])
    finally:
        worker.stop()
        thread.join()


KILLED = """
import os, signal, sys
import earmark

@earmark.action(cost="40 SYN", key="{order}")
def refund(order: str):
    return "paid"

refund.settled(lambda operation, call: os.kill(os.getpid(), signal.SIGKILL))
with earmark.connect(sys.argv[1]).acting_as("alice").task("task"):
    refund("A")
"""


@pytest.mark.backends("sqlite", "postgres")
def test_a_worker_runs_it_after_a_kill(database, alice, shop):
    assert subprocess.run([sys.executable, "-c", KILLED, database]).returncode == -9
    with earmark.connect(database) as ledger:
        earmark.Worker(ledger, [shop.refund]).drain()
        assert (shop.told, shop.sent, figures(ledger)) == ([("A", "succeeded")], 0, (0, 40, 0, 60))


@pytest.mark.parametrize(("has_one", "commands"), [(False, 2), (True, 3)])
def test_an_action_without_one_pays_nothing(ledger, alice, monkeypatch, has_one, commands):
    backend, sent = ledger._session.backend, []
    run = backend.run

    @earmark.action(cost="1 SYN", key="{order}")
    def pay(order: str): ...

    if has_one:
        pay.settled(lambda operation, call: None)
    with alice.task("task"), monkeypatch.context() as patch:
        patch.setattr(backend, "run", lambda request: sent.append(request) or run(request))
        pay("A")
    assert len(sent) == commands


def test_plain_and_async_mix_and_neither_is_in_the_task(address, alice):
    told = []

    @earmark.action(cost="1 SYN", key="{order}")
    async def awaited(order: str): ...

    @earmark.action(cost="1 SYN", key="{order}")
    def plain(order: str): ...

    @awaited.settled
    def after_awaited(operation, call):
        with refused("denied", "outside a task"):
            plain("C")
        told.append(call.args)

    @plain.settled
    async def after_plain(operation, call):
        told.append(call.args)

    async def main():
        ledger = await earmark.connect_async(**address)
        async with ledger, ledger.acting_as("alice").task("task"):
            await awaited("A")

    asyncio.run(main())
    with alice.task("task"):
        plain("B")
    assert told == [{"order": "A"}, {"order": "B"}]
    with refused("invalid_input", "two arguments"):
        plain.settled(lambda call: None)


def test_a_job_outlasts_three_days_of_pending(ledger, alice, shop, clock):
    ledger.set_source("desk")
    ledger.set_workflow("refunds", actor="alice", budget="task", sources="desk")

    @earmark.handler("refunds")
    def handle(job):
        shop.refund("A")

    worker = earmark.Worker(alice, [handle, shop.refund])
    shop.answer = shop.found = Pending("re_1")
    job = ledger.deliver("desk", {"id": "1", "workflow": "refunds"}).job_id
    for _ in range(6):
        worker.drain()
        clock.advance(timedelta(hours=12))
        assert (figures(ledger), ledger.inbox()) == ((40, 0, 0, 60), [])
    assert ledger.job(job).state == "unknown"
    shop.found = Applied()
    for _ in range(2):
        worker.drain()
        clock.advance(60)
    assert (ledger.job(job).state, shop.sent) == ("succeeded", 1)
    assert (shop.told, figures(ledger)) == ([("A", "succeeded")], (0, 40, 0, 60))


def test_a_job_pays_anew_when_its_pending_payment_fails(ledger, alice, shop, clock):
    ledger.set_source("desk")
    ledger.set_workflow("refunds", actor="alice", budget="task", sources="desk", max_attempts=2)

    @earmark.handler("refunds")
    def handle(job):
        shop.refund("A")

    worker = earmark.Worker(alice, [handle, shop.refund])
    shop.answer, shop.found = Pending(), earmark.NoEffect("the card was closed")
    job = ledger.deliver("desk", {"id": "1", "workflow": "refunds"}).job_id
    for _ in range(6):
        worker.drain()
        clock.advance(timedelta(hours=1))
    assert (ledger.job(job).state, shop.sent) == ("failed", 2)
    assert (shop.told, figures(ledger)) == ([("A", "released")] * 2, (0, 0, 80, 100))
