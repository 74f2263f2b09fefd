"""What a release stored opens, whole, and its work can be finished."""

from decimal import Decimal

import pytest
from compatibility.stored import END, START, dumped_formats, pay, ran, refund, restore
from support.spending import figures, refused
from support.sql import sql

import earmark
from earmark.store.schema import newest_format


@pytest.fixture(params=[*dumped_formats(), "as the release writes it"], ids="format {}".format)
def stored(request, backend, database, clock, tmp_path):
    if request.param in dumped_formats():
        restore(request.param, backend, database)
    else:
        (folder := tmp_path / "released").mkdir()
        write = "import compatibility.stored as s; s.fill(database, s.Path(folder))"
        request.getfixturevalue("released")(write, database=database, folder=str(folder))
    clock.set(END)
    ran.clear()
    with earmark.connect(database, clock=clock) as ledger:
        yield ledger


def jobs(ledger):
    return {job.event.id: job for job in ledger.jobs()}


def test_the_newest_format_has_a_dump_of_todays_tables(tmp_path):
    advice = "Dump it with: PYTHONPATH=tests python -m compatibility.stored"
    assert dumped_formats() == list(range(1, newest_format() + 1)), advice
    dumped, fresh = str(tmp_path / "dumped.db"), str(tmp_path / "fresh.db")
    restore(newest_format(), "sqlite", dumped)
    earmark.connect(fresh).close()
    shape = """SELECT type, s.name, c.name FROM (SELECT type AS kind, name FROM sqlite_schema) s
        LEFT JOIN pragma_table_info(s.name) c ORDER BY 2, 3"""
    assert sql(dumped, shape) == sql(fresh, shape), f"If it is unreleased, remove it. {advice}"


def test_it_opens_whole(stored):
    assert stored.verify().ok
    # Held: 8 reserved, 16 and 10 unknown, 64 disputed. Committed: 1, 2, (4 - 2) EUR at 1.5, and 32.
    assert figures(stored) == (98, 38, 9, 864)
    assert {one.state for one in stored.operations()} == set(earmark.OperationState)
    assert {item.kind for item in stored.inbox()} == set(earmark.InboxKind)
    for state in ("granted", "rejected", "revoked"):
        assert stored.review(state).approval.state == state
    assert {state: jobs(stored)[state].state for state in earmark.JobState} == {
        state: state for state in earmark.JobState
    }
    outcomes = {event.outcome for event in stored.events()}
    assert outcomes == set(earmark.Outcome) - {"duplicate", "unreadable"}
    assert stored.position("feed") == 20
    assert stored.budget("task/cold").frozen == "under review"
    assert stored.sources()[0].routes[0].workflow == "work"
    assert [one.name for one in (*stored.schedules(), *stored.notifications())] == [
        "hourly",
        "team",
    ]
    assert [token.actor for token in stored.tokens()] == ["dana"]
    assert all(stored.why(one.id).steps for one in (*stored.operations(), *stored.jobs()))


def test_what_has_run_does_not_run_again(stored):
    with stored.acting_as("alice").task("task/another"):
        assert pay("done", 2) == "paid done"
        with refused("expired"):
            pay("pruned", 1)
        with refused("outcome_unknown"):
            pay("lost", 10)
        with refused("conflict"):
            pay("done", 3)
    event = earmark.Event(id="succeeded", workflow="work", data={"n": 1})
    assert stored.deliver("feed", event).outcome == "duplicate"
    assert ran == []


def test_format_2s_rules_and_later_events_still_hold(backend, database, clock):
    restore(2, backend, database)
    clock.set(END)
    ran.clear()
    with earmark.connect(database, clock=clock) as ledger:
        [c1], [c2] = (
            ledger.balances("shop", rule="cap", labels={"customer": c}) for c in ("c1", "c2")
        )
        # 4 is pending, 70 was granted, 16 was recorded, and 8 was reversed. c2 is erased, and counts.
        assert (c1.held.value, c1.committed.value, c2.committed.value) == (4, 86, 40)
        assert [grant.left.value for grant in ledger.grants("shop")] == [26]
        assert (list(ledger.find("c2")), ledger.find("refused")[0].kind) == ([], "refusal")
        [row] = ledger.report("shop", since=START, until=END)
        assert (row.paid.value, row.returned.value, row.count) == (134, 8, 4)
        with ledger.acting_as("bob").task("shop/later"):
            for call, code in [
                (("pending", "c1", 4), "outcome_unknown"),
                (("x", "c1", 16), "conflict"),
                (("erased", "c2", 40), "expired"),
                (("smaller", "c4", 1), "approval_required"),
            ]:
                with refused(code):
                    refund(*call)
            refund("reversed", "c1", 8)
        assert (ran, ledger.verify().problems) == (["reversed"], ())


def test_its_work_can_be_finished(stored, receiver):
    alice, dana = stored.acting_as("alice"), stored.acting_as("dana")
    for item in dana.inbox():
        if item.kind == "approval":
            dana.approve(item.id, item.quote.digest)
        else:
            dana.resolve(item.id, earmark.Applied())
    assert alice.dispatch("reserved", receiver).state == "succeeded"
    with alice.task("task/new"):
        pay("asked", 60)
    stored.set_resource("item", version=4)
    stored.retry_job(jobs(stored)["failed"].id)

    @earmark.handler("work")
    def work(job):
        if job.event.id == "waiting":
            assert job.saved == {"step": 2}
            pay("large", 100)

    earmark.Worker(stored, [work]).drain()
    unfinished = "waiting", "pending", "running", "unknown", "failed", "ahead"
    assert {jobs(stored)[id].state for id in unfinished} == {"succeeded"}
    assert (ran, receiver.calls) == (["asked", "large"], 1)
    assert figures(stored)[:2] == (0, Decimal(38 + 98 + 60 + 100))
    assert stored.inbox() == []
    assert stored.verify().ok
