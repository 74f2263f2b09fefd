"""The work that a database does for one job does not grow with its history or its backlog."""

from collections import Counter
from itertools import count

import pytest
from support.jobs import send, shop
from support.sql import sql

import earmark
from earmark.store.postgres import PostgresConnection
from earmark.store.sqlite import SQLiteConnection

MANY = 500
ROWS_READ = """(
    SELECT sum(pg_stat_get_xact_tuples_fetched(oid)
        + CASE relkind WHEN 'r' THEN pg_stat_get_xact_tuples_returned(oid) ELSE 0 END)
    FROM pg_class WHERE oid IN (
        SELECT unnest(ARRAY[indrelid, indexrelid]) FROM pg_index
        WHERE indrelid = ANY (CAST('{jobs,events,budgets,resources,journal}' AS regclass[]))
    )
)"""


def steps_of(exchange, connection, statement):
    steps = count()
    connection.db.set_progress_handler(lambda: next(steps) < 0, 1)
    exchange(connection, [statement])
    connection.db.set_progress_handler(None)
    return next(steps)


def rows_of(exchange, connection, statement):
    before = f"SELECT set_config('test.before', CAST({ROWS_READ} AS text), true)", ()
    since = f"SELECT {ROWS_READ} - CAST(current_setting('test.before') AS bigint)", ()
    return exchange(connection, [before, statement, since])[0][0]


@pytest.fixture
def effort_of(backend, monkeypatch):
    """Run something, and give the most steps or rows that each of its queries took."""
    kind, measure = {
        "sqlite": (SQLiteConnection, steps_of),
        "postgres": (PostgresConnection, rows_of),
    }[backend]
    exchange = kind.exchange

    def effort_of(work):
        most = Counter()

        def measured(connection, statements):
            rows, (text, _) = exchange(connection, statements), statements[-1]
            if text.startswith("SELECT"):
                most[text] = max(most[text], measure(exchange, connection, statements[-1]))
            return rows

        with monkeypatch.context() as patch:
            patch.setattr(kind, "exchange", measured)
            work()
        return most

    return effort_of


def pile_up(ledger, ids, policy, fields, workflow="restock"):
    ledger.set_workflow(workflow, overlap=policy)
    for _ in range(MANY // 250):
        events = [earmark.Event(id=next(ids), workflow=workflow, **fields()) for _ in range(250)]
        ledger.deliver_many("inventory", events)


def test_no_hot_query_reads_the_history_or_the_backlog(ledger, database, effort_of):
    shop(ledger)
    ledger.set_resource("queued")
    ledger.set_source("inventory", authoritative=True)
    for name in ("report", "quiet"):
        ledger.set_workflow(name, actor="buyer", budget="purchasing", sources=["inventory"])
    idle = earmark.Worker(ledger, [earmark.handler("quiet")(print)])
    ids, versions = count(), count(2)

    def run(job):
        claim = ledger.claim_job(job)
        ledger.renew_job(job, claim.lease)
        assert ledger.finish_job(job, claim.lease).state == "succeeded"

    def hot_paths():
        for policy in earmark.Overlap:
            ledger.set_workflow("restock", overlap=policy)
            for version in (next(versions), None):
                job = send(ledger, next(ids), version, resource="item").job_id
                assert ledger.due_jobs({"restock": [1]}, limit=1)
                # Under `once`, an event with no version finds the job that has run.
                if not ledger.job(job).finished_at:
                    run(job)
        ledger.set_workflow("restock", overlap="queue")
        line.append(send(ledger, next(ids), resource="queued").job_id)
        run(line.pop(0))
        assert send(ledger, next(ids), next(versions), workflow="report").outcome == "admitted"
        ledger.acting_as("buyer").set_resource("item", version=next(versions))
        idle.drain()

    ledger.set_workflow("restock", overlap="queue")
    line = [send(ledger, next(ids), resource="queued").job_id for _ in range(4)]
    # PostgreSQL keeps the plans that it makes now, while the tables are small.
    small = effort_of(hot_paths)
    pile_up(ledger, ids, "replace", lambda: {"resource": "item", "version": next(versions)})
    pile_up(ledger, ids, "replace", lambda: {"resource": "item"})
    run(send(ledger, next(ids), resource="item").job_id)
    pile_up(ledger, ids, "skip", lambda: {"resource": "item", "version": next(versions)}, "report")
    pile_up(ledger, ids, "queue", lambda: {"resource": "queued"})
    pile_up(ledger, ids, "skip", dict)
    sql(database, "UPDATE jobs SET started = 1 WHERE state = 'superseded'")  # As if they had run.
    large = effort_of(hot_paths)
    sql(database, "ANALYZE jobs")
    large |= effort_of(hot_paths)
    assert any("FROM jobs" in text and effort for text, effort in large.items())
    assert {
        text.partition("FROM")[2]: n for text, n in large.items() if n > small[text] + MANY // 5
    } == {}
