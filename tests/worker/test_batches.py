"""Delivering, waking and claiming many at once cost what they change. Counted, never timed."""

import asyncio
import random
from itertools import count

import pytest
from support.effort import effort_of, grown
from support.jobs import buying, send, shop
from support.sql import sql

import earmark
from earmark.admission import jobs, overlap
from earmark.store import paging
from earmark.store.command import Request
from earmark.store.postgres import PostgresConnection


def trips_of(work):
    """The round trips to PostgreSQL: all of them, and those from the taking of a lock onwards."""
    send_, trips = PostgresConnection._send, []

    def noted(connection, statements, **options):
        trips.append(any("pg_advisory" in text for text, _ in statements))
        return send_(connection, statements, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(PostgresConnection, "_send", noted)
        work()
    return len(trips), len(trips) - trips.index(True)


def claim_jobs(ledger, ids):
    return ledger._session.backend.run(Request(jobs.claim_jobs, {"ids": ids}, "buyer"))


def orders(batch, version, resources=250):
    return [
        earmark.Event(
            id=f"{batch}-{n}",
            workflow="restock",
            resource=f"order-{n % resources}",
            version=version(n),
        )
        for n in range(250)
    ]


@pytest.mark.backends("postgres")
@pytest.mark.parametrize("policy", earmark.Overlap)
def test_250_events_with_resources_take_three_round_trips_under_the_lock(ledger, policy):
    shop(ledger, overlap=policy)
    ledger.set_source("inventory", authoritative=True)
    batches = [
        orders("new", lambda n: 1),
        orders("overlapping", lambda n: 1),
        orders("overlapping", lambda n: 1),
        orders("unseen", lambda n: "f00d"),
        orders("one-resource", lambda n: n + 2, resources=1),
    ]
    for events in batches:
        # To lock and read, to read the position, and to write.
        assert trips_of(lambda: ledger.deliver_many("inventory", events, position=1)) == (4, 3)  # noqa: B023
    assert ledger.verify().ok


@pytest.mark.backends("postgres")
def test_claiming_16_jobs_takes_three_round_trips(ledger):
    shop(ledger, limit="5 USD")
    ledger.set_source("inventory", authoritative=True)
    ids = [one.job_id for one in ledger.deliver_many("inventory", orders("a", lambda n: 1)[:16])]
    claims = []
    assert trips_of(lambda: claims.extend(claim_jobs(ledger, ids))) == (3, 2)
    assert [(claim.job.id, claim.outcome) for claim in claims] == [(id, "claimed") for id in ids]


def test_claims_are_decided_one_by_one_and_end_early_if_events_are_large(ledger, monkeypatch):
    monkeypatch.setattr(paging, "MAX_PAGE_BYTES", 1500)
    shop(ledger)
    outdated = send(ledger, "old", 1).job_id
    ledger.set_resource("item", version=2)
    a, b, c = (send(ledger, id, data="x" * 1000).job_id for id in "abc")
    outcomes = [claim.outcome for claim in claim_jobs(ledger, [outdated, a, a, b])]
    assert outcomes == ["superseded", "claimed", "not_pending"]
    ledger.set_workflow("other", actor="rival", budget="purchasing", sources="inventory")
    with pytest.raises(earmark.Denied):
        claim_jobs(ledger, [b, send(ledger, "d", workflow="other").job_id])
    assert [ledger.job(id).state for id in (a, b, c)] == ["running", "pending", "pending"]


def test_a_new_version_reads_only_the_jobs_that_it_wakes(ledger, backend):
    shop(ledger, overlap="allow")
    ids, versions = count(), count(2)

    def wait_for(some):
        events = [
            earmark.Event(id=next(ids), workflow="restock", resource="item", version=version)
            for version in some
        ]
        return [one.job_id for one in ledger.deliver_many("inventory", events)]

    def wake():
        passed, reached = next(versions), next(versions)
        waiting = wait_for([passed, reached, reached + 1, str(reached)])
        ledger.acting_as("buyer").set_resource("item", version=reached)
        states = [ledger.job(id).state for id in waiting]
        assert states == ["superseded", "pending", "waiting", "waiting"]

    wait_for(range(1000, 1000 + overlap.LONG))
    small = effort_of(backend, wake)
    wait_for(range(2000, 2250))
    wait_for(f"commit-{n}" for n in range(250))
    assert grown(small, effort_of(backend, wake), by=50) == {}


def play(ledger, name, seed, clock):
    """Random work on one resource. It gives every answer, with each job numbered."""
    choose, made, leases, seen = random.Random(seed), [], {}, []
    flows = {f"{name}-{policy}": policy for policy in earmark.Overlap}
    for flow, policy in flows.items():
        ledger.set_workflow(
            flow,
            actor="buyer",
            budget="purchasing",
            sources="inventory",
            overlap=policy,
            lease=9999,
        )
    for step in range(120):
        clock.advance(1)
        version = choose.choice([None, "text", *range(step // 20, step // 20 + 3)])
        if (kind := choose.random()) < 0.55 or not made:
            fields = {"workflow": choose.choice(list(flows)), "resource": name}
            decision = send(ledger, f"{name}{step}", **fields | {"version": version})
            made += [decision.job_id] * (decision.outcome in ("admitted", "ahead"))
            seen.append(decision.outcome)
        elif kind < 0.7:
            ledger.set_resource(name, version=version, force=True)
        elif (id := choose.choice(made)) in leases:
            ledger.finish_job(id, leases.pop(id))
        elif lease := ledger.claim_job(id).lease:
            leases[id] = lease
    return seen, [(job.state, job.due_at is None) for job in map(ledger.job, made)]


@pytest.mark.parametrize("seed", range(2))
def test_a_long_group_is_answered_as_a_short_one_is(ledger, clock, monkeypatch, seed):
    shop(ledger)
    monkeypatch.setattr(overlap, "in_memory", lambda tx, group: ([], False))
    in_sql = play(ledger, "a", seed, clock)

    def whole(tx, group):
        with tx.unplanned():
            return tx.find(overlap.JOBS, "lane = ?", group), True

    monkeypatch.setattr(overlap, "in_memory", whole)
    assert play(ledger, "b", seed, clock) == in_sql
    assert {"admitted", "ahead", "overlap"} <= set(in_sql[0]) and ledger.verify().ok


@pytest.mark.backends("postgres")
def test_many_imports_at_once_hold_few_locks_and_payments_go_on(
    ledger, address, database, receiver, monkeypatch
):
    shop(ledger)
    begin, most = PostgresConnection.begin, []

    def noted(connection, mode, locks=(), reads=()):
        most.append(len(locks))
        return begin(connection, mode, locks, reads)

    monkeypatch.setattr(PostgresConnection, "begin", noted)
    buy = buying(receiver)

    def pay():
        with ledger.acting_as("buyer").task("purchasing"):
            return [buy(f"order-{n}") for n in range(3)]

    def batch(b, size):
        return [
            earmark.Event(id=f"{b}-{n}", workflow="restock", resource=f"{b}-{n}")
            for n in range(size)
        ]

    async def imports():
        async with await earmark.connect_async(**address) as importer:
            sizes = [250] * 6 + [30] * 20
            sent = [importer.deliver_many("inventory", batch(*one)) for one in enumerate(sizes)]
            await asyncio.gather(*sent, asyncio.to_thread(pay))

    asyncio.run(imports())
    # One import's resources, its root, and the lock that keeps the other imports waiting.
    assert max(most) == 252 and {n for n in most if n > 64} == {252}
    assert sql(database, "SELECT count(*) FROM jobs") == [(2100,)]
    assert [one.state for one in ledger.operations()] == ["succeeded"] * 3
