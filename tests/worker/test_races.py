"""Each caller has its own connection, so only the database's locks keep them apart."""

import threading
from functools import partial
from types import SimpleNamespace

import pytest
from support.jobs import send, shop
from support.races import race
from support.spending import reserved

import earmark
from earmark.store.tx import Tx

ROUNDS = 25


@pytest.fixture
def pair(reopen):
    ledgers = reopen(), reopen()
    shop(ledgers[0])
    return ledgers


def claims(pair, n):
    job = send(pair[0], f"E{n}").job_id
    return sorted(claim.outcome for claim in race(*(partial(one.claim_job, job) for one in pair)))


def deliveries(pair, n, ids):
    pair[0].set_resource("item", version=n + 1)
    sends = (partial(send, one, f"{id}{n}", n + 1) for one, id in zip(pair, ids, strict=True))
    return sorted(decision.outcome for decision in race(*sends))


def test_two_workers_claim_at_once(pair):
    for n in range(ROUNDS):
        assert claims(pair, n) == ["claimed", "not_pending"]


@pytest.mark.parametrize(("ids", "second"), [("aa", "duplicate"), ("ab", "overlap")])
def test_two_deliveries_at_once_make_one_job(pair, ids, second):
    for n in range(ROUNDS):
        assert deliveries(pair, n, ids) == ["admitted", second]


def test_a_version_that_arrives_with_its_event_leaves_no_job_waiting(pair):
    for n in range(2, ROUNDS):
        decision, _ = race(
            partial(send, pair[0], f"E{n}", n), partial(pair[1].set_resource, "item", version=n)
        )
        assert pair[0].job(decision.job_id).state == "pending"


def test_a_job_that_joins_a_queue_as_it_empties_is_not_stranded(pair):
    pair[0].set_workflow("restock", overlap="queue")
    job = send(pair[0], "first", 1).job_id
    for n in range(ROUNDS):
        claim = pair[0].claim_job(job)
        assert claim.outcome == "claimed"
        finish = partial(pair[0].finish_job, job, claim.lease)
        job = race(finish, partial(send, pair[1], f"E{n}", 1))[1].job_id


@pytest.mark.backends("postgres")
@pytest.mark.parametrize(
    ("contest", "doubled"), [(claims, "claimed"), (partial(deliveries, ids="ab"), "admitted")]
)
def test_the_races_are_lost_without_the_locks(pair, monkeypatch, contest, doubled):
    holds, record, decided = Tx.holds, Tx.record, threading.Barrier(2)

    def begin_unlocked(tx, plan, clock, begin=Tx.begin):
        begin(tx, type(plan)(), clock)

    def meet_instead(tx, path, kind, *args, **facts):
        # The journal's unique sequence would catch the race too, so it goes as well.
        if kind not in ("job.running", "event.admitted"):
            return record(tx, path, kind, *args, **facts)
        return threading.current_thread() is threading.main_thread() or decided.wait(30)

    # The first job in a budget makes the unique row of its queue, which would catch the race too.
    send(pair[0], "earlier")
    # With a task already open, there is no unique row for two claims to collide on either.
    monkeypatch.setattr("earmark.admission.jobs._open_task", lambda tx, job, workflow: job)
    monkeypatch.setattr(Tx, "begin", begin_unlocked)
    monkeypatch.setattr("earmark.store.tx.unplanned_read", lambda sql: None)
    monkeypatch.setattr(Tx, "holds", lambda tx, *names: holds(tx))
    monkeypatch.setattr(Tx, "record", meet_instead)
    assert contest(pair, 0) == [doubled, doubled]


def test_several_workers_run_each_job_once(pair, reopen):
    ledgers, ran = [*pair, reopen()], []
    events = [earmark.Event(id=n, workflow="restock") for n in range(90)]
    jobs = [decision.job_id for decision in pair[0].deliver_many("inventory", events)]
    handler = earmark.handler("restock")(lambda job: ran.append(job.id))
    assert (
        race(*(earmark.Worker(one, [handler], concurrency=4).drain for one in ledgers))
        == [None] * 3
    )
    assert sorted(ran) == sorted(jobs)


def test_several_workers_fire_a_tick_once_and_look_an_operation_up_once(pair, clock, receiver):
    pair[0].set_schedule("hourly", cron="@hourly", workflow="restock")
    buyer, asked = pair[0].acting_as("buyer"), []

    def lookup(call):
        asked.append(call.operation_id)
        return receiver.lookup(call)

    for n in range(10):
        receiver.lose_reply()
        reserved(buyer, f"op-{n}", "1 USD", "purchasing")
        buyer.dispatch(f"op-{n}", receiver)
        clock.advance(3600)
        receivers = {"buy": SimpleNamespace(lookup=lookup)}
        race(*(earmark.Worker(one, receivers=receivers).drain for one in pair))
    assert asked == [f"op-{n}" for n in range(10)]
    assert len(list(pair[0].events())) == 10
