"""`earmark worker`, as a real process that is signalled, paused and killed."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import postgres
from support.jobs import send, shop, standing, until
from support.spending import figures

import earmark

APP = """
import os, time
from pathlib import Path
import earmark
from earmark.testing import SimulatedReceiver

receiver = SimulatedReceiver("receiver.db", deduplicates=False)

def pause(place):
    if os.environ["PAUSE"] == place:
        Path("paused").touch()
        while not Path("go").exists():
            time.sleep(0.03)

@earmark.action(cost="10 USD", key="{order}")
def buy(order: str):
    receipt = receiver.apply(earmark.current_call())
    pause("after the effect")
    return receipt

if not os.environ["NO_LOOKUP"]:
    buy.lookup(receiver.lookup)

@earmark.handler("restock")
def restock(job):
    pause("before the action")
    try:
        buy(f"{job.event.id}-1")
        if job.event.data == "twice":
            buy(f"{job.event.id}-2")
    except earmark.EarmarkError as error:
        Path("refusal").write_text(error.code)
"""
sqlite_only = pytest.mark.backends("sqlite")


@pytest.fixture
def clock():
    return None


@pytest.fixture
def start(tmp_path, database, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("app.py").write_text(APP)
    started = []

    def start(*arguments, pause="", lookup=True, db=database):
        monkeypatch.setenv("PAUSE", pause)
        monkeypatch.setenv("NO_LOOKUP", "" if lookup else "1")
        # -P keeps the current folder off the path, as the installed command does.
        command = [sys.executable, "-P", "-m", "earmark.cli", "worker", *arguments, "--db", db]
        started.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        if pause:
            until(Path("paused").exists)
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def ended(process, code=0):
    log = process.communicate(timeout=90)[1]
    assert process.returncode == code, log
    assert "Traceback" not in log
    return log


def test_a_worker_killed_after_its_effect_is_finished_by_another(ledger, start, receiver):
    shop(ledger, lease=3)
    job = send(ledger, "a").job_id
    start("app", pause="after the effect").kill()
    assert figures(ledger, "purchasing") == (10, 0, 0, 990)
    other = start("app")
    until(lambda: ledger.job(job).state == "succeeded")
    assert (receiver.calls, receiver.effects, ledger.job(job).attempts) == (1, 1, 2)
    assert figures(ledger, "purchasing") == (0, 10, 0, 990)
    other.terminate()
    ended(other)


def lapse_behind(process, ledger, job):
    """Pause a worker, just after a renewal so that it holds no lock, until its job moves on."""
    renewed_to = ledger.job(job).due_at
    until(lambda: ledger.job(job).due_at != renewed_to)
    process.send_signal(signal.SIGSTOP)
    claims = (ledger.claim_job(job) for _ in iter(int, 1))
    return until(lambda: (c := next(claims)) and (c.lease or c.job.state == "unknown") and c)


def wake(process):
    Path("go").touch()
    process.send_signal(signal.SIGCONT)
    until(lambda: Path("refusal").exists() and Path("refusal").read_text())
    process.terminate()
    return ended(process)


def test_a_worker_paused_past_its_lease_can_neither_spend_nor_finish(ledger, start, receiver):
    shop(ledger, lease=3)
    job = send(ledger, "a").job_id
    zombie = start("app", pause="before the action")
    claim = lapse_behind(zombie, ledger, job)
    ledger.set_workflow("restock", lease=600)
    ledger.renew_job(job, claim.lease)
    assert "ran past its lease" in wake(zombie)
    assert (Path("refusal").read_text(), receiver.calls) == ("lease_lost", 0)
    assert standing(ledger, job) == ("running", 2)


def test_evidence_from_a_worker_paused_past_its_lease_is_recorded(ledger, start, receiver):
    shop(ledger, lease=3, max_attempts=1)
    job = send(ledger, "a", data="twice").job_id
    zombie = start("app", pause="after the effect", lookup=False)
    assert lapse_behind(zombie, ledger, job).job.state == "unknown"
    wake(zombie)
    assert (Path("refusal").read_text(), receiver.calls) == ("lease_lost", 1)
    assert figures(ledger, "purchasing") == (0, 10, 0, 990)
    assert standing(ledger, job) == ("failed", 1)


@sqlite_only
def test_on_sigterm_it_finishes_what_it_has_and_exits_0(ledger, start):
    shop(ledger)
    first, second = (send(ledger, id).job_id for id in "ab")
    worker = start("app.py", pause="before the action")
    worker.terminate()
    assert any("is stopping" in line for line in worker.stderr)
    Path("go").touch()
    ended(worker)
    assert (standing(ledger, first), standing(ledger, second)) == (("succeeded", 1), ("pending", 0))


@sqlite_only
@pytest.mark.parametrize(
    ("pause", "state"), [("before the action", "pending"), ("after the effect", "unknown")]
)
def test_a_job_that_outlasts_the_grace_is_handed_back(ledger, start, pause, state):
    shop(ledger)
    job = send(ledger, "a").job_id
    worker = start("app", "--grace", "0.1", pause=pause)
    worker.send_signal(signal.SIGINT)
    ended(worker)
    assert standing(ledger, job) == (state, 0)


@sqlite_only
def test_plain_and_async_handlers_run_side_by_side(ledger, start):
    Path("both.py").write_text(
        "import asyncio, threading, earmark\n"
        "met = threading.Barrier(2, timeout=60)\n"
        "@earmark.handler('restock')\n"
        "def plain(job): met.wait()\n"
        "@earmark.handler('restock', version=2)\n"
        "async def awaited(job): await asyncio.to_thread(met.wait)\n"
    )
    shop(ledger, versions=[1, 2])
    jobs = [send(ledger, f"E{n}", workflow_version=n).job_id for n in (1, 2)]
    ended(start("both", "--drain", "--concurrency", "2"))
    assert [standing(ledger, job) for job in jobs] == [("succeeded", 1)] * 2


@sqlite_only
def test_drain_finds_work_across_modules_and_logs_json(ledger, start, receiver):
    shop(ledger)
    job = send(ledger, "a").job_id
    Path("more").mkdir()
    Path("more/tools.py").write_text("from app import buy")
    log = ended(start("app", "more/tools.py", "--drain", "--json", "--as", "buyer"))
    assert f"{job} of restock succeeded." in [json.loads(n)["message"] for n in log.splitlines()]
    assert receiver.effects == 1


@sqlite_only
@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "There is no module broken"),
        ("\nimport absent_package", "No module named 'absent_package' (broken.py, line 2)"),
        ("def f(:", "broken could not be imported: SyntaxError"),
        ("import asyncio; raise asyncio.CancelledError", "CancelledError"),
        ("x = 1", "no handler or action in broken"),
    ],
)
def test_a_module_that_cannot_be_used_is_named_with_the_cause(ledger, start, source, cause):
    if source is not None:
        Path("broken.py").write_text(source)
    assert cause in ended(start("broken", "--drain"), code=2)


@sqlite_only
def test_it_rides_out_a_database_restart(start, receiver):
    with postgres.own_cluster() as cluster, earmark.connect(cluster.url) as ledger:
        shop(ledger)
        during = send(ledger, "a").job_id
        worker = start("app", "--concurrency", "2", pause="before the action", db=cluster.url)
        cluster.stop()
        assert any("waits for its ledger" in line for line in worker.stderr)
        cluster.start()
        Path("go").touch()
        jobs = during, send(ledger, "b").job_id
        until(lambda: [standing(ledger, job) for job in jobs] == [("succeeded", 1)] * 2)
        worker.terminate()
        ended(worker)
    assert receiver.calls == 2


@sqlite_only
def test_a_module_with_the_name_of_one_of_pythons_is_not_taken_for_empty(start):
    Path("queue.py").write_text(APP)
    assert "Rename your queue.py" in ended(start("queue", "--drain"), 2)


@sqlite_only
def test_on_sigterm_during_a_slow_import_it_exits_0(ledger, start):
    shop(ledger)
    job = send(ledger, "a").job_id
    Path("slow.py").write_text("from app import *\npause('importing')")
    worker = start("slow", pause="importing")
    worker.terminate()
    ended(worker)
    assert standing(ledger, job) == ("pending", 0)


@sqlite_only
def test_budget_limits_what_a_worker_looks_up(ledger, start, receiver):
    @earmark.action(cost="10 USD", key="{order}")
    def buy(order: str):
        receiver.apply(earmark.current_call())
        raise TimeoutError

    shop(ledger)
    ledger.set_budget("travel")
    with ledger.acting_as("buyer").task("purchasing"), pytest.raises(earmark.OutcomeUnknown):
        buy("A")
    ended(start("app", "--drain", "--budget", "travel"))
    assert figures(ledger, "purchasing") == (10, 0, 0, 990)
    ended(start("app", "--drain", "--budget", "travel", "--budget", "purchasing"))
    assert figures(ledger, "purchasing") == (0, 10, 0, 990)
