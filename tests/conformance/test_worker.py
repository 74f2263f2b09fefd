"""A worker, with handlers, refreshes and its reconciler."""

import asyncio
import contextvars
import sys
import threading
from contextlib import suppress
from datetime import timedelta
from types import SimpleNamespace

import pytest
from support.jobs import buying, send, shop, standing, work
from support.spending import figures, reserved

import earmark


@pytest.mark.parametrize("actor", ["admin", "buyer"])
def test_a_handler_runs_in_its_jobs_task_as_the_workflows_actor(ledger, receiver, actor):
    shop(ledger, limit="15 USD", max_attempts=1)
    buy = buying(receiver)
    job = send(ledger, "a", 1, data={"orders": ["x", "y"]}).job_id
    work(ledger.acting_as(actor), lambda job: [buy(o) for o in job.event.data["orders"]], buy)
    [operation] = ledger.operations()
    assert (operation.actor, operation.budget) == ("buyer", f"purchasing/{job}")
    assert ledger.job(job).errors[0].startswith("OverBudget")
    assert (receiver.calls, standing(ledger, job)) == (1, ("failed", 1))


def test_an_async_ledger_runs_async_handlers_on_the_callers_loop(ledger, address, receiver):
    shop(ledger)
    jobs = [send(ledger, id).job_id for id in "abc"]

    @earmark.action(cost="10 USD", key="{order}")
    async def buy(order: str):
        return receiver.apply(earmark.current_call())

    async def main():
        together, loop = asyncio.Barrier(3), asyncio.get_running_loop()

        @earmark.handler("restock")
        async def restock(job):
            assert asyncio.get_running_loop() is loop
            await asyncio.wait_for(together.wait(), 30)
            await job.save_async("seen")
            await buy(job.id)

        async with await earmark.connect_async(**address) as awaited:
            await earmark.Worker(awaited, [restock, buy], concurrency=3).drain()

    asyncio.run(main())
    assert [standing(ledger, job) for job in jobs] == [("succeeded", 1)] * 3
    assert receiver.calls == 3


def test_a_retry_waits_its_turn_and_replays_what_was_done(ledger, clock, receiver):
    shop(ledger)
    buy = buying(receiver)
    job = send(ledger, "a").job_id

    def restock(job):
        buy("order")
        if job.attempts == 1:
            raise ValueError("no stock")
        if job.attempts == 2:
            sys.exit(3)

    for state in [("pending", 1), ("pending", 2), ("succeeded", 3)]:
        work(ledger, restock)
        assert standing(ledger, job) == state
        clock.advance(60)
    assert ledger.job(job).errors == (
        "ValueError: no stock",
        "RuntimeError: it raised SystemExit(3)",
    )
    assert receiver.calls == 1


def test_it_leaves_alone_what_it_has_no_handler_for_and_what_is_frozen(ledger):
    shop(ledger, versions=[1, 2])
    one, two = (send(ledger, f"E{n}", workflow_version=n).job_id for n in (1, 2))
    ledger.freeze("purchasing")
    work(ledger, lambda job: None)
    assert standing(ledger, one) == ("pending", 0)
    ledger.unfreeze("purchasing")
    work(ledger, lambda job: None)
    assert (standing(ledger, one), standing(ledger, two)) == (("succeeded", 1), ("pending", 0))


def grouped(error):
    raise ExceptionGroup("tools", [ExceptionGroup("inner", [error])])


def chained(error):
    raise RuntimeError("a tool failed") from error


@pytest.mark.parametrize("wrap", [None, grouped, chained])
def test_a_job_waits_for_approval_across_a_restart(ledger, reopen, receiver, wrap):
    shop(ledger, approve_above="50 USD", max_attempts=1)
    buy, found = buying(receiver), []
    job = send(ledger, "a").job_id

    def restock(job):
        found.append(job.saved)
        buy("small")
        job.save({"step": 2})
        try:
            buy("large", 80)
        except earmark.ApprovalRequired as error:
            if wrap is None:
                raise
            wrap(error)

    work(ledger, restock)
    work(ledger, restock)
    assert standing(ledger, job) == ("waiting", 0)
    [item] = ledger.inbox()
    ledger.acting_as("dana").approve(item.quote.id, item.quote.digest)
    work(reopen(), restock)
    assert standing(ledger, job) == ("succeeded", 1)
    assert (found, receiver.calls) == ([None, {"step": 2}], 2)


def test_a_wait_for_approval_ends_by_rejection_or_after_max_wait(ledger, clock, receiver):
    shop(ledger, approve_above="5 USD", max_attempts=1, max_wait=timedelta(hours=30))
    buy = buying(receiver)
    rejected, ignored = (send(ledger, id).job_id for id in "ab")
    work(ledger, lambda job: buy(job.id))
    first_quote = ledger.job(ignored).waiting_for
    ledger.acting_as("dana").reject(ledger.job(rejected).waiting_for, reason="too much")
    work(ledger, lambda job: buy(job.id))
    assert ledger.job(rejected).errors[0].startswith("ApprovalRejected")
    clock.advance(timedelta(hours=24))
    work(ledger, lambda job: buy(job.id))
    assert ledger.job(ignored).waiting_for not in (None, first_quote)
    clock.advance(timedelta(hours=6))
    work(ledger, lambda job: buy(job.id))
    assert (standing(ledger, ignored), receiver.calls) == (("expired", 0), 0)
    assert not list(ledger.inbox())


def test_an_approval_after_max_wait_buys_nothing_though_no_worker_had_looked(
    ledger, clock, receiver
):
    shop(ledger, approve_above="5 USD", max_wait=60)
    buy = buying(receiver)
    job = send(ledger, "a").job_id
    work(ledger, lambda job: buy(job.id))
    [request] = ledger.inbox()
    clock.advance(60)
    ledger.acting_as("dana").approve(request.quote.id, request.quote.digest)
    work(ledger, lambda job: buy(job.id))
    assert (standing(ledger, job), receiver.calls) == (("expired", 0), 0)


def test_a_handler_that_repeats_an_answered_request_does_not_spin(ledger, receiver):
    shop(ledger, approve_above="5 USD")
    buy, raised = buying(receiver), []
    send(ledger, "a")

    def restock(job):
        try:
            if not raised:
                buy("order")
        except earmark.ApprovalRequired as error:
            ledger.reject(error.quote.id, reason="no")
            raised.append(error)
        raised.append(raised[0])
        raise raised[0]

    work(ledger, restock)
    assert len(raised) == 3


def refreshed(function, read):
    handler = earmark.handler("restock")(function)
    handler.refresh(read)
    return handler


def test_a_refresh_wakes_a_waiting_job_once_the_owner_has_its_version(ledger):
    shop(ledger)
    owner, ran = {"item": 1}, []

    async def read(id):
        return owner[id]

    job = send(ledger, "a", 2).job_id
    work(ledger.acting_as("buyer"), refreshed(ran.append, read))
    assert standing(ledger, job) == ("waiting", 0)
    owner["item"] = 2
    work(ledger.acting_as("buyer"), refreshed(ran.append, read))
    assert (standing(ledger, job), len(ran)) == (("succeeded", 1), 1)


@pytest.mark.parametrize(
    ("reading", "state"), [(2, "superseded"), (earmark.Resource("item", 1, False), "denied")]
)
@pytest.mark.parametrize("good_readings", [0, 2])
def test_a_refresh_stops_a_claim_or_a_dispatch(ledger, receiver, reading, state, good_readings):
    shop(ledger)
    buy, readings = buying(receiver), iter([1] * good_readings)
    job = send(ledger, "a", 1).job_id
    work(ledger, refreshed(lambda job: (buy("x"), buy("y")), lambda id: next(readings, reading)))
    runs = good_readings // 2
    assert (standing(ledger, job), receiver.calls) == ((state, runs), runs)


@pytest.mark.parametrize("good_readings", [0, 1])
def test_work_waits_while_its_refresh_fails(ledger, receiver, good_readings):
    shop(ledger, max_attempts=1)
    buy, readings = buying(receiver), [1] * good_readings
    job = send(ledger, "a", 1).job_id

    def restock(job):
        with suppress(earmark.EarmarkError):  # As a framework does, to tell its model.
            buy("order")

    work(ledger, refreshed(restock, lambda id: readings.pop()))
    assert (standing(ledger, job), receiver.calls) == (("pending", 0), 0)
    assert ledger.job(job).reason == "its refresh failed (IndexError)"
    work(ledger, refreshed(restock, lambda id: 1))
    assert (standing(ledger, job), receiver.calls) == (("succeeded", 1), 1)


def test_failing_refreshes_hold_up_no_other_job_and_expire(ledger, clock):
    shop(ledger, overlap="allow")
    soon = clock.now() + timedelta(seconds=5)
    about = {"workflow": "restock", "resource": "item", "expires_at": soon}
    ledger.deliver_many("inventory", [earmark.Event(id=n, **about) for n in range(40)])
    last = send(ledger, "last").job_id
    handler = refreshed(lambda job: None, lambda id: None)
    work(ledger, handler)
    assert standing(ledger, last) == ("succeeded", 1)
    clock.advance(5)
    work(ledger, handler)
    assert len(list(ledger.jobs(state="expired"))) == 40


@pytest.mark.parametrize(("second", "state"), [("new", "succeeded"), ("old", "superseded")])
def test_a_return_to_a_replaced_version_is_read_twice(ledger, second, state):
    shop(ledger, version="old")
    ledger.set_resource("item", version="new")
    job, readings = send(ledger, "a", "new").job_id, iter(["old", second])
    work(ledger, refreshed(lambda job: None, lambda id: next(readings)))
    assert (ledger.job(job).state, ledger.resource("item").version) == (state, second)


def test_a_refresh_cannot_lift_an_admins_ban(ledger):
    shop(ledger)
    job = send(ledger, "a", 1).job_id
    ledger.set_resource("item", allowed=False)
    work(ledger, refreshed(lambda job: None, lambda id: earmark.Resource(id, 1)))
    assert standing(ledger, job) == ("denied", 0)


def test_one_drain_settles_a_lost_reply_and_finishes_the_job(ledger, receiver):
    shop(ledger)
    buy = buying(receiver)
    job = send(ledger, "a").job_id
    receiver.lose_reply()
    work(ledger.acting_as("buyer"), lambda job: buy("order"), buy)
    assert (standing(ledger, job), receiver.calls) == (("succeeded", 2), 1)
    assert figures(ledger, "purchasing") == (0, 10, 0, 990)


def unknown(ledger, receiver, id, action="buy"):
    buyer = ledger.acting_as("buyer")
    reserved(buyer, id, "10 USD", "purchasing", action=action)
    assert buyer.dispatch(id, receiver).state == "unknown"


def test_lookups_back_off_and_expired_reservations_are_released(ledger, clock, receiver):
    shop(ledger)
    receiver.commit_late()
    unknown(ledger, receiver, "late")
    soon = clock.now() + timedelta(seconds=2)
    reserved(ledger.acting_as("buyer"), "idle", "5 USD", "purchasing", expires_at=soon)
    worker = earmark.Worker(ledger, receivers={"buy": receiver})
    worker.drain()
    assert figures(ledger, "purchasing") == (15, 0, 0, 985)
    receiver.land()
    clock.advance(2)
    worker.drain()
    assert (ledger.operation("late").lookups, ledger.operation("idle").state) == (1, "released")
    clock.advance(3)
    worker.drain()
    assert (figures(ledger, "purchasing"), receiver.calls) == ((0, 10, 5, 990), 1)


def test_a_hung_or_broken_receiver_holds_up_no_other(ledger, receiver, monkeypatch):
    shop(ledger)
    for id in ("hung", "broken", "sound"):
        receiver.lose_reply()
        unknown(ledger, receiver, id, action=id)
    monkeypatch.setattr("earmark.runtime.host.PATIENCE", 1)
    hanging, ended = threading.Event(), threading.Event()

    def hang(call):
        hanging.set()
        ended.wait(120)

    async def sound(call):
        assert await asyncio.to_thread(hanging.wait, 30)
        return earmark.Applied()

    lookups = {"hung": hang, "broken": lambda call: 1 / 0, "sound": sound}
    receivers = {name: SimpleNamespace(lookup=lookup) for name, lookup in lookups.items()}
    earmark.Worker(ledger, receivers=receivers).drain()
    ended.set()
    assert [ledger.operation(id).state for id in lookups] == ["unknown", "unknown", "succeeded"]
    assert receiver.calls == 3


def test_a_job_that_coalesces_just_before_its_claim_gets_its_new_handler(ledger):
    shop(ledger, overlap="coalesce", versions=[1, 2])
    job, ran = send(ledger, "a", 1).job_id, []
    old = earmark.handler("restock")(lambda job: ran.append((1, job.event.id)))
    new = earmark.handler("restock", 2)(lambda job: ran.append((2, job.event.id)))

    @old.refresh
    def meanwhile(id):
        send(ledger, "b", 1, workflow_version=2)
        return 1

    work(ledger, old, new)
    assert (ran, standing(ledger, job)) == ([(2, "b")], ("succeeded", 1))


def test_a_worker_in_another_language_finds_what_is_due(ledger, clock):
    shop(ledger, versions=[1, 2])
    first, second = (send(ledger, id).job_id for id in "ab")
    send(ledger, "c", workflow_version=2)

    def due(actor):
        return [one.id for one in ledger.acting_as(actor).due_jobs({"restock": [1]})]

    assert (due("buyer"), due("dana")) == ([first, second], [])
    ledger.claim_job(first)
    assert due("buyer") == [second]
    clock.advance(60)
    assert due("buyer") == [second, first]


def test_a_request_from_outside_the_jobs_task_is_named_as_the_cause(ledger, receiver):
    shop(ledger, approve_above="5 USD")
    job = send(ledger, "e1").job_id

    def elsewhere():
        with ledger.acting_as("buyer").task("purchasing/side"):
            buying(receiver)("A")

    work(ledger, lambda job: contextvars.Context().run(elsewhere))
    [error] = ledger.job(job).errors
    assert f"called in purchasing/side, outside the job's own task, purchasing/{job}" in error
    assert receiver.calls == 0
