"""The budgets in which one workflow's jobs may run."""

from dataclasses import replace

import pytest
from support.pure import NOON, says

from earmark import Denied
from earmark.admission import rules
from earmark.admission.records import Job, JobState, Workflow

DESK = Workflow("desk", "agent", "own", sources=("mail",), budgets=("*/support", "big/*/eu"))
JOB = Job("j1", JobState.PENDING, "desk", 1, "gone", "mail", "E", None, None, None, NOON)


@pytest.mark.parametrize("path", ["own", "acme/support", "big/sales/eu"])
def test_the_default_and_what_matches_a_glob(path):
    assert rules.check_may_run_in(DESK, path) is None
    assert not rules.is_disowned(replace(JOB, budget=path, for_tenant=True), DESK)


@pytest.mark.parametrize("path", ["acme", "acme/sales", "a/b/support", "acme/support/x", "own/x"])
def test_a_star_stops_at_a_slash(path):
    with says(f"{path} is not one of the budgets of desk. An admin can add it.", Denied):
        rules.check_may_run_in(DESK, path)
    jobs = [replace(JOB, budget=path, for_tenant=chosen) for chosen in (True, False)]
    assert [rules.is_disowned(job, DESK) for job in jobs] == [True, False]
