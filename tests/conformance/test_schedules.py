from datetime import datetime, timedelta

import pytest
from support.jobs import shop, work
from support.spending import refused

import earmark


def ticks(ledger):
    return sorted(event.id for event in ledger.events("schedule:nightly"))


def nightly(ledger, cron, **fields):
    shop(ledger)
    return ledger.set_schedule("nightly", cron=cron, workflow="restock", **fields)


@pytest.mark.parametrize(
    ("cron", "start", "expected"),
    [
        ("30 1 * * *", "2026-11-01T04:00Z", ["2026-11-01T05:30:00Z"]),
        ("30 1 * * *", "2026-11-01T06:10Z", []),
        ("30 2 * * *", "2027-03-14T05:00Z", ["2027-03-14T07:00:00Z"]),
        ("0 */1 * * *", "2026-11-01T04:30Z", [f"2026-11-01T0{h}:00:00Z" for h in (5, 6, 7, 8)]),
    ],
)
def test_a_tick_fires_once_as_the_clocks_change(ledger, clock, cron, start, expected):
    clock.set(datetime.fromisoformat(start))
    nightly(ledger, cron, timezone="america/new_york")
    ran = []
    for _ in range(8):
        clock.advance(timedelta(minutes=30))
        work(ledger, lambda job: ran.append(job.event.data["at"]))
    assert ticks(ledger) == ran == expected


def test_after_an_outage_only_the_newest_tick_runs(ledger, clock):
    nightly(ledger, "* * * * *")
    clock.set(datetime.fromisoformat("2526-03-02T12:00:30Z"))
    work(ledger.acting_as("buyer"), lambda job: None)
    assert ticks(ledger) == ["2526-03-02T12:00:00Z"]
    [schedule] = ledger.schedules()
    assert schedule.missed_at == datetime.fromisoformat("2526-03-02T11:59Z")
    assert schedule.next_at == datetime.fromisoformat("2526-03-02T12:01Z")


def test_a_tick_outside_its_window_is_missed(ledger, clock, caplog):
    nightly(ledger, "@daily", catch_up=timedelta(hours=2))
    clock.set(datetime.fromisoformat("2026-03-05T02:00Z"))
    work(ledger, lambda job: None)
    assert ticks(ledger) == []
    assert "3, from 2026-03-03 00:00:00 UTC to 2026-03-05 00:00:00 UTC" in caplog.text
    clock.set(datetime.fromisoformat("2026-03-06T01:59:59Z"))
    work(ledger, lambda job: None)
    assert ticks(ledger) == ["2026-03-06T00:00:00Z"]


@pytest.mark.parametrize(("policy", "jobs"), [("skip", 1), ("coalesce", 1), ("queue", 3)])
def test_ticks_follow_the_workflows_overlap_policy(ledger, clock, policy, jobs):
    nightly(ledger, "@hourly")
    ledger.set_workflow("restock", overlap=policy)
    for _ in range(3):
        clock.advance(3600)
        earmark.Worker(ledger).drain()
    assert (len(ticks(ledger)), len(list(ledger.jobs()))) == (3, jobs)


def test_a_paused_schedule_and_anothers_do_not_tick(ledger, clock):
    nightly(ledger, "@hourly", paused=True)
    clock.advance(3600)
    ledger.set_schedule("nightly", paused=False)
    earmark.Worker(ledger).drain()
    clock.advance(3600)
    earmark.Worker(ledger.acting_as("dana")).drain()
    assert ticks(ledger) == []
    ledger.set_schedule("nightly", cron=" 0  * * * * ", catch_up=60)
    earmark.Worker(ledger).drain()
    assert ticks(ledger) == ["2026-03-02T14:00:00Z"]


def test_a_bad_schedule_is_refused_with_its_cause(ledger):
    shop(ledger)
    good = {"cron": "@daily", "workflow": "restock"}
    for change, code, cause in [
        ({"cron": "61 * * * *"}, "invalid_input", "bad minute"),
        ({"cron": "* * * * * *"}, "invalid_input", "5 fields"),
        ({"cron": "0 0 30 2 *"}, "invalid_input", "bad day-of-month"),
        ({"cron": "0 0 */40 2 MON#5"}, "invalid_input", "never comes"),
        ({"timezone": "Mars"}, "invalid_input", "not a time zone"),
        ({"workflow": "nothing"}, "not_found", "no workflow nothing"),
    ]:
        with refused(code, cause):
            ledger.set_schedule("nightly", **good | change)
    with refused("denied"):
        ledger.acting_as("buyer").set_schedule("nightly", **good)
    assert ledger.schedules() == []


def test_an_event_cannot_hold_up_a_schedule_by_naming_it_as_its_resource(ledger, clock):
    nightly(ledger, "@hourly")
    event = earmark.Event(id="a", workflow="restock", resource="schedule:nightly")
    assert ledger.deliver("inventory", event).outcome == "ahead"
    clock.advance(3600)
    earmark.Worker(ledger).drain()
    assert [tick.outcome for tick in ledger.events("schedule:nightly")] == ["admitted"]
