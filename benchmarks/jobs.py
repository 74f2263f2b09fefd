"""Workers: how fast they drain, what a backlog costs, and what they use when idle."""

import asyncio
import logging
import queue
import random
import statistics
import threading
import time
from contextlib import contextmanager
from itertools import count

import procrastinate
import psycopg
from harness import DATABASES, Row, micros, ratios, seconds_each

import earmark

_ids = count()


def opened(bench, kind):
    url = bench.database(kind)
    ledger = bench.enter_context(earmark.connect(url))
    ledger.set_budget("work", limits=["100 USD"], spenders=["agent"])
    ledger.set_workflow("empty", actor="agent", budget="work", sources=["feed"])
    return ledger, url


def deliver(ledger, jobs):
    for start in range(0, jobs, 250):
        batch = range(min(250, jobs - start))
        ledger.deliver_many("feed", [earmark.Event(id=next(_ids), workflow="empty") for _ in batch])


def check_drained(ledger):
    for state in ("pending", "running", "failed"):
        assert not list(ledger.jobs(state=state, limit=1)), state


def earmark_rate(ledger, jobs, concurrency):
    ran = []

    @earmark.handler("empty")
    async def empty(job):
        ran.append(job.id)

    deliver(ledger, jobs)
    seconds = seconds_each(earmark.Worker(ledger, [empty], concurrency=concurrency).drain, 1)
    assert len(ran) == len(set(ran)) == jobs
    check_drained(ledger)
    return jobs / seconds


def procrastinate_rate(bench, jobs, concurrency):
    """As its quickstart sets it up, on the same server, with every commit durable."""
    schema, ran = bench.database("postgres").rpartition("=")[2], []
    with psycopg.connect(bench.postgres_server, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
    connector = procrastinate.PsycopgConnector(
        conninfo=bench.postgres_server, kwargs={"options": f"-c search_path={schema}"}
    )
    app = procrastinate.App(connector=connector)

    @app.task(name="empty")
    async def empty(n):
        ran.append(n)

    async def drain():
        async with app.open_async():
            await app.schema_manager.apply_schema_async()
            await empty.batch_defer_async(*({"n": n} for n in range(jobs)))
            started = time.perf_counter()
            await app.run_worker_async(
                wait=False, concurrency=concurrency, install_signal_handlers=False
            )
            return time.perf_counter() - started

    seconds = asyncio.run(drain())
    assert sorted(ran) == list(range(jobs))
    return jobs / seconds


def draining(bench, concurrency):
    jobs = bench.size(1000, least=100)
    rates = bench.take_turns(
        ours=lambda: earmark_rate(opened(bench, "postgres")[0], jobs, concurrency),
        theirs=lambda: procrastinate_rate(bench, jobs, concurrency),
    )
    ours, theirs = (statistics.median(rates[name]) for name in ("ours", "theirs"))
    return Row(
        f"empty jobs, {concurrency} at a time, against Procrastinate (postgres)",
        ratios(rates["ours"], rates["theirs"]),
        at_least=1,
        note=f"{ours:,.0f} and {theirs:,.0f} jobs a second",
    )


def claiming(bench, kind):
    backlog, small, large = (
        bench.size(100_000, 1000),
        opened(bench, kind)[0],
        opened(bench, kind)[0],
    )
    deliver(small, 100)
    deliver(large, backlog)

    def claim_some(ledger):
        def claim():
            [due] = ledger.due_jobs({"empty": [1]}, limit=1)
            claims.append(ledger.claim_job(due.id))

        claims = []
        seconds = seconds_each(claim, 50)
        assert all(ledger.finish_job(c.job.id, c.lease).state == "succeeded" for c in claims)
        deliver(ledger, len(claims))
        return seconds

    times = bench.take_turns(small=lambda: claim_some(small), large=lambda: claim_some(large))
    return Row(
        f"finding and claiming a job among {backlog:,}, against among 100 ({kind})",
        ratios(times["large"], times["small"]),
        at_most=1.3,
        note=f"{micros(times['large'])} and {micros(times['small'])}",
    )


@contextmanager
def idle_worker(url, handler):
    with earmark.connect(url) as ledger:
        worker = earmark.Worker(ledger, [earmark.handler("empty")(handler)], brokers=True)
        thread = threading.Thread(target=worker.run)
        thread.start()
        try:
            time.sleep(0.3)
            yield
        finally:
            worker.stop()
            thread.join()


def idling(bench, kind):
    ledger, url = opened(bench, kind)
    started = queue.SimpleQueue()

    def share():
        before, seconds = time.process_time(), max(1, 3 * bench.scale)
        time.sleep(seconds)
        return 100 * (time.process_time() - before) / seconds

    def delay():
        time.sleep(random.uniform(0.01, 0.11))
        deliver(ledger, 1)
        delivered = time.perf_counter()
        return 1000 * (started.get(timeout=30) - delivered)

    with idle_worker(url, lambda job: started.put(time.perf_counter())):
        shares = [share() for _ in range(bench.rounds)]
        delays = [delay() for _ in range(bench.size(40))]
    yield Row(f"from a delivery to an idle worker's handler ({kind})", delays, "ms", at_most=100)
    yield Row(f"an idle worker's share of a core ({kind})", shares, "%", at_most=2)


def measure(bench):
    logging.getLogger("procrastinate").setLevel(logging.ERROR)
    for concurrency in (1, 16):
        yield draining(bench, concurrency)
    for kind in DATABASES:
        yield claiming(bench, kind)
        yield from idling(bench, kind)
