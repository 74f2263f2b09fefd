"""One job kills its worker's process. The jobs that ran beside it must not fail for that."""

import subprocess
import sys

import pytest
from support.jobs import running, send, shop, standing, until

import earmark

WORKER = """
import os, sys, time
from datetime import datetime
import earmark
from earmark.testing import ManualClock

@earmark.handler("restock")
def restock(job):
    if job.event.id == "poison":
        os._exit(9)
    time.sleep(0.2)

with earmark.connect(sys.argv[1], clock=ManualClock(datetime.fromisoformat(sys.argv[2]))) as ledger:
    earmark.Worker(ledger, [restock], concurrency=4).drain()
"""


@pytest.mark.parametrize("attempts", [2, 3])
def test_the_sound_jobs_succeed_and_the_other_fails(ledger, database, clock, attempts):
    shop(ledger, max_attempts=attempts)
    jobs = [send(ledger, id).job_id for id in ("a", "poison", "b", "c")]
    codes = []
    for _ in range(attempts + 1):
        command = [sys.executable, "-c", WORKER, database, clock.now().isoformat()]
        codes.append(subprocess.run(command, timeout=120, capture_output=True).returncode)
        clock.advance(61)
    assert codes == [9] * attempts + [0]
    assert [ledger.job(job).state for job in jobs] == ["succeeded", "failed", *["succeeded"] * 2]


def lose_a_worker(ledger, clock, job):
    assert ledger.claim_job(job).outcome == "claimed"
    clock.advance(61)


def test_a_job_runs_alone_only_after_two_losses_or_before_its_last_attempt(ledger, clock):
    shop(ledger, max_attempts=4)
    job, alone = send(ledger, "a").job_id, []
    for _ in range(4):
        lose_a_worker(ledger, clock, job)
        alone += [due.alone for due in ledger.due_jobs({"restock": [1]})]
    # After the fourth it will only be marked as failed.
    assert alone == [False, True, True, False]


def test_a_long_job_that_runs_alone_holds_others_back_for_a_while_only(ledger, clock, monkeypatch):
    monkeypatch.setattr("earmark.runtime.job_runner.HOLD_BACK", 0.2)
    shop(ledger, max_attempts=2)
    lose_a_worker(ledger, clock, slow := send(ledger, "slow").job_id)
    quick = send(ledger, "quick").job_id

    @earmark.handler("restock")
    def restock(job):
        if job.id == slow:
            until(lambda: ledger.job(quick).state == "succeeded")

    with running(earmark.Worker(ledger, [restock], concurrency=2)):
        until(lambda: standing(ledger, slow) == ("succeeded", 2))
