"""Whether an event may start work, and whether a job still may run."""

from dataclasses import replace
from datetime import timedelta

import pytest
from support.pure import NOON, at, says

from earmark import Denied
from earmark.admission import rules
from earmark.admission.records import Job, JobState, Workflow
from earmark.spending.records import Resource

RESTOCK = Workflow("restock", "buyer", "purchasing", sources=("inventory",), max_attempts=3)
JOB = Job("j1", JobState.PENDING, "restock", 1, "purchasing", "inventory", "E", "r", 2, None, NOON)


@pytest.mark.parametrize(
    ("known", "version", "was_replaced", "age"),
    [
        (2, None, False, "CURRENT"),
        (2, 2, False, "CURRENT"),
        (2, 1, False, "STALE"),
        (2, 3, False, "AHEAD"),
        (2, 3, True, "AHEAD"),
        (2, "2", False, "AHEAD"),
        (None, 1, False, "AHEAD"),
        ("b", "b", True, "CURRENT"),
        ("b", "a", False, "AHEAD"),
        ("b", "c", True, "STALE"),
        ("b", 1, True, "STALE"),
    ],
)
def test_the_age_of_a_version(known, version, was_replaced, age):
    assert rules.age(Resource("r", known), version, was_replaced).name == age
    assert rules.age(None, version, was_replaced).name == "AHEAD"


def test_an_event_needs_a_listed_source_and_an_allowed_resource():
    rules.check_admissible(RESTOCK, "inventory", Resource("r", actors=("buyer",)))
    rules.check_admissible(RESTOCK, "schedule:nightly", None)
    with says("schedule is not one of the sources of restock. An admin can add it.", Denied):
        rules.check_admissible(RESTOCK, "schedule", None)
    with says("The resource r is not allowed to buyer. Ask an admin.", Denied):
        rules.check_admissible(RESTOCK, "schedule:nightly", Resource("r", allowed=False))


def test_a_waiting_job_awaits_a_version_unless_it_awaits_a_quote():
    waiting = replace(JOB, state=JobState.WAITING)
    jobs = [waiting, replace(waiting, waiting_for="q1"), JOB]
    assert [rules.awaits_version(job) for job in jobs] == [True, False, False]


@pytest.mark.parametrize(
    ("pinned", "resource", "outdated"),
    [
        (2, Resource("r", 2), False),
        (2, Resource("r", 3), True),
        (2, Resource("r"), True),
        (2, None, False),
        (None, Resource("r", 3), False),
    ],
)
def test_a_job_is_outdated_once_its_resource_has_moved(pinned, resource, outdated):
    assert rules.is_outdated(replace(JOB, version=pinned), resource) is outdated


@pytest.mark.parametrize(
    ("attempts", "earlier", "left"), [(2, 0, True), (3, 0, False), (5, 3, True), (6, 3, False)]
)
def test_attempts_before_an_admins_retry_do_not_count(attempts, earlier, left):
    job = replace(JOB, attempts=attempts, attempts_before_retry=earlier)
    assert rules.has_attempts_left(job, RESTOCK) is left


def test_only_a_failed_job_leaves_a_final_state_and_only_a_pending_one_runs():
    final = {"succeeded", "failed", "expired", "denied", "superseded", "cancelled"}
    assert final == rules.FINAL
    assert final & rules.TRANSITIONS.keys() == {"failed"}
    assert [state for state, to in rules.TRANSITIONS.items() if "running" in to] == ["pending"]


@pytest.mark.parametrize(
    ("changes", "seconds", "reason"),
    [
        ({}, 99, None),
        ({}, 100, "it waited longer than max_wait"),
        ({"waited_since": at(50)}, 149, None),
        ({"waited_since": at(50)}, 150, "it waited longer than max_wait"),
        ({"expires_at": at(10)}, 10, "its event expired while it waited"),
        ({"state": JobState.PENDING, "expires_at": at(10)}, 100, None),
    ],
)
def test_a_wait_ends_at_max_wait_or_with_its_event(changes, seconds, reason):
    job = replace(JOB, **{"state": JobState.WAITING, **changes})
    workflow = replace(RESTOCK, max_wait=timedelta(seconds=100))
    assert rules.waited_out(job, workflow, at(seconds)) == reason


@pytest.mark.parametrize(
    ("changes", "disowned"),
    [
        ({}, False),
        ({"source": "other"}, True),
        ({"workflow_version": 2, "state": JobState.WAITING}, True),
        ({"source": "other", "state": JobState.RUNNING}, False),
    ],
)
def test_a_job_that_is_not_under_way_goes_with_its_source_and_version(changes, disowned):
    assert rules.is_disowned(replace(JOB, **changes), RESTOCK) is disowned
