"""What a delivery starts, and what it does not."""

from datetime import timedelta
from itertools import permutations

import pytest
from support.jobs import send, shop, standing
from support.spending import refused

import earmark


def finish(ledger, job_id):
    claim = ledger.claim_job(job_id)
    assert claim.outcome == "claimed"
    return ledger.finish_job(job_id, claim.lease)


def test_late_repeated_and_overlapping_events_make_one_job(ledger):
    shop(ledger, version=2)
    first = send(ledger, "E2", 2, position=20)
    assert first.outcome == "admitted"
    late = send(ledger, "E1", 1, position=10)
    assert (late.outcome, late.job_id, ledger.position("inventory")) == ("stale", None, 20)
    again = send(ledger, "E2", 2)
    assert (again.outcome, again.original, again.job_id) == ("duplicate", "admitted", first.job_id)
    other = send(ledger, "E2", 2, data={"sku": 8})
    assert (other.outcome, other.job_id) == ("conflict", None)
    twin = send(ledger, "E3", 2)
    assert (twin.outcome, twin.job_id) == ("overlap", first.job_id)
    assert [job.id for job in ledger.jobs()] == [first.job_id]
    kept = {(one.outcome.value, str(one.data)) for one in ledger.events("inventory", id="E2")}
    assert kept == {("admitted", "None"), ("conflict", "{'sku': 8}")}
    assert ledger.job(first.job_id).event.data is None


def test_the_first_refusal_that_applies_is_the_outcome(ledger, clock):
    shop(ledger, version=2)
    now = clock.now()
    ledger.set_resource("item", allowed=False)
    assert send(ledger, "a", 1, workflow_version=9, expires_at=now).outcome == "denied"
    ledger.set_resource("item", allowed=True)
    assert send(ledger, "b", 1, workflow_version=9, expires_at=now).outcome == "unsupported"
    assert send(ledger, "c", 1, expires_at=now).outcome == "expired"
    assert send(ledger, "d", 1, expires_at=now + timedelta(microseconds=1)).outcome == "stale"
    assert send(ledger, "e", workflow="nothing").outcome == "denied"
    assert ledger.deliver("stranger", earmark.Event(id="f", workflow="restock")).outcome == "denied"
    assert send(ledger, "c", 1, expires_at=now + timedelta(days=1)).outcome == "conflict"
    assert not list(ledger.jobs())
    assert all(one.reason for one in ledger.events())


def test_only_a_publisher_delivers(ledger):
    shop(ledger)
    ledger.set_source("inventory", publishers=["feed"])
    with refused("denied"):
        send(ledger.acting_as("buyer"), "E1")
    assert send(ledger.acting_as("feed"), "E1").outcome == "admitted"


def test_positions_are_kept_by_partition_and_may_be_opaque(ledger):
    shop(ledger)
    for id, partition, position in [("a", 0, 7), ("b", 1, 3), ("c", "x", "zz"), ("d", "x", "aa")]:
        event = earmark.Event(id=id, workflow="restock")
        decision = ledger.deliver("inventory", event, position=position, partition=partition)
        assert decision.outcome == "admitted"
    assert [ledger.position("inventory", part) for part in (0, 1, "x", 2)] == [7, 3, "aa", None]


def expected(order):
    """From an authoritative source: `old` is version 1, and the other four are version 2."""
    outcomes, first_e2 = [], None
    for index, name in enumerate(order):
        newer_seen = any(earlier != "old" for earlier in order[:index])
        if name == "old":
            outcomes.append("stale" if newer_seen else "admitted")
        elif name != "twin" and first_e2:
            same = "altered" not in (name, first_e2)
            outcomes.append("duplicate" if same else "conflict")
        else:
            outcomes.append("overlap" if newer_seen else "admitted")
            first_e2 = first_e2 if name == "twin" else name
    return outcomes


@pytest.mark.backends("sqlite", "postgres")
def test_every_order_of_five_deliveries(ledger):
    shop(ledger)
    ledger.set_source("inventory", authoritative=True)
    five = {
        "old": ("E1", 1, None),
        "new": ("E2", 2, None),
        "copy": ("E2", 2, None),
        "altered": ("E2", 2, "other"),
        "twin": ("E3", 2, None),
    }
    assert expected(list(five)) == ["admitted", "admitted", "duplicate", "conflict", "overlap"]
    assert expected(list(five)[::-1]) == ["admitted", "overlap", "conflict", "conflict", "stale"]
    for n, order in enumerate(permutations(five)):
        about = {"workflow": "restock", "resource": f"item-{n}"}
        events = [
            earmark.Event(id=f"{id}-{n}", version=version, data=data, **about)
            for id, version, data in map(five.get, order)
        ]
        outcomes = [ledger.deliver("inventory", event).outcome for event in events]
        assert outcomes == expected(order), order
    ran = []
    earmark.Worker(ledger, [earmark.handler("restock")(ran.append)], concurrency=8).drain()
    assert sorted((job.resource, job.version) for job in ran) == sorted(
        (f"item-{n}", 2) for n in range(120)
    )
    assert len(list(ledger.jobs(state="superseded"))) == 24


@pytest.mark.parametrize(
    ("policy", "while_pending", "while_running", "afterwards"),
    [
        ("skip", "overlap", "overlap", "admitted"),
        ("once", "overlap", "overlap", "overlap"),
        ("allow", "admitted", "admitted", "admitted"),
    ],
)
def test_overlap_at_one_version(ledger, policy, while_pending, while_running, afterwards):
    shop(ledger, overlap=policy)
    first = send(ledger, "a", 1).job_id
    assert send(ledger, "b", 1).outcome == while_pending
    claim = ledger.claim_job(first)
    assert send(ledger, "c", 1).outcome == while_running
    ledger.finish_job(first, claim.lease)
    assert send(ledger, "d", 1).outcome == afterwards
    ledger.set_resource("item", version=2)
    assert send(ledger, "e", 2).outcome == "admitted"
    assert [send(ledger, id).outcome for id in "fg"] == ["admitted", "admitted"]


def test_once_forgets_a_job_that_never_ran(ledger):
    shop(ledger, overlap="once")
    ledger.cancel_job(send(ledger, "a", 1).job_id)
    assert send(ledger, "b", 1).outcome == "admitted"


def test_queue_runs_one_at_a_time_in_order(ledger, clock):
    shop(ledger, overlap="queue")
    a, b, c, d = (send(ledger, id, 1).job_id for id in "abcd")
    assert ledger.claim_job(b).outcome == "not_pending"
    ledger.finish_job(a, ledger.claim_job(a).lease, error="it broke")
    ledger.cancel_job(b)
    assert ledger.claim_job(c).outcome == "not_pending"
    clock.advance(2)
    finish(ledger, a)
    assert ledger.claim_job(d).outcome == "not_pending"
    assert [finish(ledger, job).state for job in (c, d)] == ["succeeded", "succeeded"]


def test_replace_supersedes_pending_and_running_jobs(ledger):
    shop(ledger, overlap="replace")
    a, b = (send(ledger, id, 1).job_id for id in "ab")
    claim = ledger.claim_job(b)
    c = send(ledger, "c", 1).job_id
    assert [standing(ledger, job) for job in (a, b)] == [("superseded", 0), ("superseded", 1)]
    with refused("lease_lost"), ledger.acting_as("buyer").task(claim.job.task, lease=claim.lease):
        pytest.fail("It entered its task.")
    assert ledger.finish_job(b, claim.lease).state == "superseded"
    assert finish(ledger, c).state == "succeeded"


def test_coalesce_runs_once_more_for_the_newest_version(ledger):
    shop(ledger, overlap="coalesce")
    ledger.set_source("inventory", authoritative=True)
    ran, outcomes = [], []

    @earmark.handler("restock")
    def restock(job):
        ran.append((job.event.id, job.version))
        if job.version == 1:
            outcomes.extend(send(ledger, f"E{n}", n).outcome for n in range(2, 6))
            outcomes.extend(
                ledger.claim_job(one.id).outcome for one in ledger.jobs(state="pending")
            )

    send(ledger, "E1", 1)
    earmark.Worker(ledger, [restock], concurrency=4).drain()
    assert outcomes == ["admitted", "overlap", "overlap", "overlap", "not_pending"]
    assert ran == [("E1", 1), ("E5", 5)]


@pytest.mark.parametrize("policy", ["coalesce", "replace"])
def test_an_event_that_is_ahead_displaces_nothing_until_the_ledger_catches_up(ledger, policy):
    shop(ledger, overlap=policy)
    pending, ahead = send(ledger, "a", 1), send(ledger, "b", 2)
    assert (ahead.outcome, ledger.resource("item").version) == ("ahead", 1)
    assert ledger.job(pending.job_id).state == "pending"
    assert ledger.claim_job(ahead.job_id).outcome == "not_pending"
    ledger.set_resource("item", version=2)
    assert ledger.job(pending.job_id).state == "superseded"
    assert finish(ledger, ahead.job_id).state == "succeeded"


def test_a_waiting_job_is_woken_passed_over_or_given_up(ledger, clock):
    shop(ledger, max_wait=100)
    passed, woken, never = (send(ledger, f"E{n}", n).job_id for n in (2, 3, 4))
    brief = send(ledger, "E5", 5, expires_at=clock.now() + timedelta(seconds=10)).job_id
    unseen = send(ledger, "new", resource="other")
    assert unseen.outcome == "ahead"
    ledger.set_resource("item", version=3)
    ledger.set_resource("other")
    states = [ledger.job(job).state for job in (passed, woken, never, unseen.job_id)]
    assert states == ["superseded", "pending", "waiting", "pending"]
    clock.advance(10)
    assert [ledger.claim_job(job).outcome for job in (brief, never)] == ["expired", "not_pending"]
    clock.advance(89)
    assert ledger.claim_job(never).job.state == "waiting"
    clock.advance(1)
    assert ledger.claim_job(never).job.state == "expired"


def test_a_version_that_comes_after_max_wait_starts_nothing(ledger, clock):
    shop(ledger, max_wait=100)
    late = send(ledger, "a", 2).job_id
    clock.advance(100)
    ledger.set_resource("item", version=2)
    assert ledger.claim_job(late).outcome == "not_pending"
    assert standing(ledger, late) == ("expired", 0)


@pytest.mark.parametrize("overlap", ["coalesce", "replace"])
def test_a_job_that_expired_while_it_waited_displaces_no_other(ledger, clock, overlap):
    shop(ledger, overlap=overlap)
    good = send(ledger, "a", 2).job_id
    brief = send(ledger, "b", 2, expires_at=clock.now() + timedelta(seconds=5)).job_id
    clock.advance(5)
    ledger.set_resource("item", version=2)
    assert standing(ledger, brief) == ("expired", 0)
    assert finish(ledger, good).state == "succeeded"


@pytest.mark.parametrize("overlap", ["skip", "once"])
def test_a_job_that_has_waited_too_long_holds_off_no_event(ledger, clock, overlap):
    shop(ledger, overlap=overlap, max_wait=100)
    old = send(ledger, "a", 2).job_id
    clock.advance(99)
    assert send(ledger, "b", 2).outcome == "overlap"
    clock.advance(1)
    new = send(ledger, "c", 2)
    assert (new.outcome, standing(ledger, old)) == ("ahead", ("expired", 0))
    ledger.set_resource("item", version=2)
    assert finish(ledger, new.job_id).state == "succeeded"


@pytest.mark.parametrize("overlap", ["skip", "once"])
@pytest.mark.parametrize("dropped", [{"versions": [2]}, {"sources": ["inventory"]}], ids=str)
def test_a_job_whose_source_or_version_was_dropped_gives_way(ledger, overlap, dropped):
    shop(ledger, overlap=overlap)
    both = {"versions": [1, 2], "sources": ["inventory", "legacy"]}
    ledger.set_workflow("restock", **both)
    event = earmark.Event(id="a", workflow="restock", resource="item", version=1)
    old = ledger.deliver("legacy", event).job_id
    ledger.set_workflow("restock", **dropped)
    new = send(ledger, "b", 1, workflow_version=2)
    assert new.outcome == "admitted"
    ledger.set_workflow("restock", **both)
    assert ledger.claim_job(old).job.state == "superseded"
    assert finish(ledger, new.job_id).state == "succeeded"


def test_under_once_a_job_that_has_run_stands_though_its_version_was_dropped(ledger):
    shop(ledger, overlap="once")
    old = send(ledger, "a", 1).job_id
    ledger.finish_job(old, ledger.claim_job(old).lease, error="it paid, and then failed")
    ledger.set_workflow("restock", versions=[2])
    assert send(ledger, "b", 1, workflow_version=2).outcome == "overlap"


def test_text_versions_are_equal_replaced_or_unseen(ledger):
    shop(ledger, version="abc")
    ledger.set_source("inventory", authoritative=True)
    ahead = send(ledger, "a", "def")
    assert (ahead.outcome, ledger.resource("item").version) == ("ahead", "abc")
    ledger.set_resource("item", version="def")
    assert ledger.job(ahead.job_id).state == "pending"
    assert send(ledger, "b", "abc").outcome == "stale"


def test_an_older_version_is_ignored_unless_forced(ledger):
    shop(ledger, version=5)
    assert ledger.set_resource("item", version=4).version == 5
    assert ledger.set_resource("item", version=4, force=True).version == 4


def test_an_admin_readmits_a_refused_event_once(ledger):
    shop(ledger)
    assert send(ledger, "a", workflow_version=2).outcome == "unsupported"
    ledger.set_workflow("restock", versions=[1, 2])
    assert send(ledger, "a", workflow_version=2).outcome == "duplicate"
    with refused("denied"):
        ledger.acting_as("buyer").readmit("inventory", "a")
    decision = ledger.readmit("inventory", "a")
    assert decision.outcome == "admitted"
    with refused("conflict"):
        ledger.readmit("inventory", "a")
    again = send(ledger, "a", workflow_version=2)
    assert (again.original, again.job_id) == ("unsupported", decision.job_id)


@pytest.mark.parametrize("policy", ["skip", "once"])
def test_a_job_that_has_expired_unclaimed_stands_for_no_work(ledger, clock, policy):
    shop(ledger, overlap=policy)
    first = send(ledger, "a", 1, expires_at=clock.now() + timedelta(seconds=60)).job_id
    clock.advance(59)
    assert send(ledger, "b", 1).outcome == "overlap"
    clock.advance(1)
    second = send(ledger, "c", 1).job_id
    assert [ledger.claim_job(job).outcome for job in (first, second)] == ["expired", "claimed"]


def test_of_coalescing_events_that_are_ahead_the_newest_runs(ledger, clock):
    shop(ledger, overlap="coalesce")
    send(ledger, "older", 2, expires_at=clock.now() + timedelta(seconds=10))
    assert send(ledger, "newer", 2).outcome == "ahead"
    clock.advance(10)
    ledger.set_resource("item", version=2)
    ran = []
    earmark.Worker(ledger, [earmark.handler("restock")(ran.append)]).drain()
    assert [job.event.id for job in ran] == ["newer"]
