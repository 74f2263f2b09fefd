"""The work that a database does for one job does not grow with its history or its backlog."""

from itertools import count

from support.effort import effort_of, grown
from support.jobs import send, shop
from support.sql import sql

import earmark
from earmark.admission.overlap import LONG

MANY = 500


def pile_up(ledger, ids, policy, fields, workflow="restock"):
    ledger.set_workflow(workflow, overlap=policy)
    for _ in range(MANY // 250):
        events = [earmark.Event(id=next(ids), workflow=workflow, **fields()) for _ in range(250)]
        ledger.deliver_many("inventory", events)


def test_no_hot_query_reads_the_history_or_the_backlog(ledger, database, backend):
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
    line = [send(ledger, next(ids), resource="queued").job_id for _ in range(LONG + 4)]
    # Up to this many of a resource's jobs are read at once, so both start with more.
    for _ in range(LONG):
        send(ledger, next(ids), next(versions), workflow="report")
    # PostgreSQL keeps the plans that it makes now, while the tables are small.
    small = effort_of(backend, hot_paths)
    pile_up(ledger, ids, "replace", lambda: {"resource": "item", "version": next(versions)})
    pile_up(ledger, ids, "replace", lambda: {"resource": "item"})
    run(send(ledger, next(ids), resource="item").job_id)
    pile_up(ledger, ids, "skip", lambda: {"resource": "item", "version": next(versions)}, "report")
    pile_up(ledger, ids, "queue", lambda: {"resource": "queued"})
    pile_up(ledger, ids, "skip", dict)
    sql(database, "UPDATE jobs SET started = 1 WHERE state = 'superseded'")  # As if they had run.
    large = effort_of(backend, hot_paths)
    sql(database, "ANALYZE jobs")
    large |= effort_of(backend, hot_paths)
    assert any("FROM jobs" in text and effort for text, effort in large.items())
    assert grown(small, large, by=MANY // 5) == {}


def test_jobs_that_start_together_are_claimed_in_one_request(ledger, monkeypatch):
    shop(ledger)
    jobs = [send(ledger, n).job_id for n in range(16)]
    backend, asked = ledger._session.backend, []
    run = backend.run_async
    monkeypatch.setattr(backend, "run_async", lambda r: asked.append(r.command.name) or run(r))
    earmark.Worker(ledger, [earmark.handler("restock")(id)], concurrency=16).drain()
    assert [name for name in asked if name.startswith("claim")] == ["claim_jobs"]
    assert {ledger.job(job).state for job in jobs} == {"succeeded"}
