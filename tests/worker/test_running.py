"""A worker in real time: leases, fairness, stopping, and what it refuses."""

import asyncio
import logging
import threading
import time

import pytest
from support.jobs import buying, running, send, shop, standing, until, work
from support.spending import refused

import earmark

sqlite_only = pytest.mark.backends("sqlite")


@sqlite_only
@pytest.mark.parametrize("kind", ["plain", "async that blocks its loop"])
def test_a_lease_is_renewed_while_its_handler_runs(ledger, clock, kind):
    shop(ledger, lease=0.3, max_attempts=1)
    job = send(ledger, "a").job_id

    def outlast(job):
        for _ in range(3):
            clock.advance(0.2)
            until(lambda: (ledger.job(job.id).due_at - clock.now()).total_seconds() == 0.3)

    async def blocking(job):
        outlast(job)

    work(ledger, outlast if kind == "plain" else blocking)
    assert standing(ledger, job) == ("succeeded", 1)


@sqlite_only
def test_a_busy_workflow_does_not_starve_another(ledger):
    shop(ledger)
    ledger.set_workflow("report", actor="buyer", budget="purchasing", sources=["inventory"])
    ledger.deliver_many("inventory", [earmark.Event(id=n, workflow="restock") for n in range(50)])
    send(ledger, "late", workflow="report")
    ran = []
    work(ledger, ran.append, earmark.handler("report")(ran.append))
    assert "late" in [job.event.id for job in ran[:2]]
    assert [job.event.id for job in ran if job.workflow == "restock"] == [*map(str, range(50))]


@sqlite_only
def test_no_more_jobs_run_than_its_concurrency(ledger):
    shop(ledger)
    ledger.deliver_many("inventory", [earmark.Event(id=n, workflow="restock") for n in range(9)])
    together, inside, most = threading.Barrier(3), set(), []

    def restock(job):
        inside.add(job.id)
        together.wait(30)
        time.sleep(0.05)
        most.append(len(inside))
        inside.remove(job.id)

    work(ledger, restock, concurrency=3)
    assert (len(most), max(most)) == (9, 3)


@pytest.mark.parametrize(("grace", "state"), [(60, ("succeeded", 1)), (0, ("pending", 0))])
def test_stop_claims_no_more_and_finishes_or_hands_back(ledger, grace, state):
    shop(ledger)
    started, release = threading.Event(), threading.Event()
    handler = earmark.handler("restock")(lambda job: (started.set(), release.wait(60)))
    worker = earmark.Worker(ledger, [handler])
    with running(worker) as thread:
        first = send(ledger, "a").job_id
        assert started.wait(60)
        with refused("invalid_input", "already running"):
            worker.drain()
        second = send(ledger, "b").job_id
        worker.stop(grace)
        if grace:
            release.set()
        thread.join(50)
    release.set()
    assert (standing(ledger, first), standing(ledger, second)) == (state, ("pending", 0))


@sqlite_only
def test_cancelling_an_async_worker_hands_its_job_back(ledger, address):
    shop(ledger)
    job = send(ledger, "a").job_id

    async def main():
        started, cancelled = asyncio.Event(), asyncio.Event()

        @earmark.handler("restock")
        async def restock(job):
            started.set()
            try:
                await asyncio.sleep(120)
            finally:
                cancelled.set()

        async with await earmark.connect_async(**address) as awaited:
            task = asyncio.create_task(earmark.Worker(awaited, [restock]).run())
            await started.wait()
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            await asyncio.wait_for(cancelled.wait(), 30)

    asyncio.run(main())
    assert standing(ledger, job) == ("pending", 0)


@sqlite_only
def test_a_plain_worker_drains_inside_an_event_loop_and_leaves_no_thread(ledger, receiver):
    shop(ledger)
    buy, before = buying(receiver), set(threading.enumerate())
    job = send(ledger, "a").job_id

    async def restock(job):
        await asyncio.to_thread(buy, "order")

    async def main():
        work(ledger, restock)

    asyncio.run(main())
    assert (standing(ledger, job), receiver.calls) == (("succeeded", 1), 1)
    until(lambda: not [t for t in {*threading.enumerate()} - before if "earmark-" in t.name])


@sqlite_only
def test_logs_say_where_a_handler_failed_and_carry_no_payload(ledger, caplog):
    shop(ledger)
    job = send(ledger, "a", data="card 4242").job_id
    caplog.set_level(logging.DEBUG, "earmark")

    def restock(job):
        raise ValueError(job.event.data)

    work(ledger, restock, earmark.handler("misspelt")(print))
    assert "raise ValueError(job.event.data)" in caplog.text
    assert "no workflow misspelt" in caplog.text
    assert "card 4242" not in caplog.text
    assert ledger.job(job).errors == ("ValueError: card 4242",)


@sqlite_only
def test_an_unknown_outcome_is_logged_in_one_line(ledger, caplog):
    @earmark.action(cost="10 USD")
    def buy():
        raise TimeoutError("card 4242")

    shop(ledger)
    job = send(ledger, "a").job_id
    work(ledger, lambda job: buy())
    [operation] = ledger.operations()
    assert caplog.messages == [
        f"The handler of {job} raised OutcomeUnknown: {operation.id} of buy ended with "
        "TimeoutError and holds 10 USD."
    ]


@sqlite_only
def test_a_pending_payment_is_no_warning(ledger, caplog):
    @earmark.action(cost="10 USD")
    def buy():
        raise earmark.Pending("re_1")

    caplog.set_level(logging.INFO, "earmark.worker")
    shop(ledger)
    job = send(ledger, "a").job_id
    work(ledger, lambda job: buy())
    [operation] = ledger.operations()
    assert {record.levelname for record in caplog.records} == {"INFO"}
    assert f"{job} waits for {operation.id} of buy, which is pending" in caplog.text


@sqlite_only
@pytest.mark.parametrize("rule", [{"limit": "5 USD", "per": "card"}, {"where": {"card": "4*"}}])
def test_a_rules_refusal_is_logged_in_one_line_with_no_label(ledger, caplog, rule):
    @earmark.action(cost="10 USD", labels={"card": "{card}"})
    def buy(card):
        raise AssertionError("it was paid")

    shop(ledger)
    ledger.set_rule(ledger.budgets()[0].path, "cards", **rule)
    send(ledger, "a")
    work(ledger, lambda job: buy("4242-4242"))
    assert "rule cards" in caplog.messages[0]
    assert "\n" not in caplog.messages[0]
    assert "4242-4242" not in caplog.text


@pytest.mark.backends("http")
def test_a_worker_that_is_refused_does_not_say_that_it_started(ledger, address, caplog):
    caplog.set_level(logging.INFO, "earmark.worker")
    with earmark.connect(address["url"], token="wrong") as stranger, pytest.raises(earmark.Denied):
        work(stranger, lambda job: None)
    assert "has started" not in caplog.text
    work(ledger, lambda job: None)
    assert "The worker has started, for restock." in caplog.messages


@sqlite_only
def test_mistakes_are_refused_with_their_cause(ledger, receiver):
    one, other = (earmark.handler("restock")(lambda job: None) for _ in range(2))
    buy = buying(receiver)
    for mistake, cause in [
        (lambda: earmark.Worker(ledger, [one, other]), "two handlers"),
        (lambda: earmark.Worker(ledger, [buy, buying(receiver)]), "Two actions are named buy"),
        (lambda: earmark.Worker(ledger, [buy], receivers={"buy": receiver}), "Two actions"),
        (lambda: earmark.Worker(ledger, [print]), "neither a handler nor an action"),
        (lambda: earmark.Worker(ledger, receivers={"buy": print}), "no apply, lookup or cancel"),
        (lambda: earmark.Worker(ledger, concurrency=0), "from 1 to 500"),
        (lambda: earmark.Worker("earmark.db"), "needs a ledger"),
        (lambda: earmark.handler(print), "workflow's name"),
        (lambda: earmark.handler("restock", version=0), "version"),
        (lambda: earmark.handler("restock")(lambda: None), "one argument"),
        (lambda: earmark.handler("restock")(lambda job: (yield)), "generator"),
    ]:
        with refused("invalid_input", cause):
            mistake()
    earmark.Worker(ledger, [one, one, buy, buy, earmark.handler("restock", 2)(print)]).drain()
