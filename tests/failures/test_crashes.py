"""The short form of the trial in crashes.py. It runs apart, since it forks and patches freely."""

import json
import os
import subprocess
import sys

from support.programs import ROOT


def trial(*arguments, plant="", env=()):
    program = f"from failures import crashes, payee, victims\n{plant}\ncrashes.main()"
    return subprocess.run(
        [sys.executable, "-c", program, "--json", *arguments],
        env=os.environ | {"PYTHONPATH": str(ROOT / "tests"), **dict(env)},
        capture_output=True,
        text=True,
    )


def test_kills_at_each_boundary_and_at_random_break_no_promise(backend, request):
    env = {}
    if backend == "postgres":
        env["EARMARK_TEST_POSTGRES"] = request.getfixturevalue("postgres_server")
    ran = trial("--kills", "60", "--only", backend, env=env)
    assert ran.returncode == 0, ran.stderr
    figures = json.loads(ran.stdout)
    each = {
        "after the claim": 2,
        "after the effect": 2,
        "before the settling commit": 2,
        "after the settling commit": 2,
        "at random": 4,
    }
    assert figures["kills"] == {
        "caller": each | {"in `settled`": 2},
        "worker": each | {"in `settled`": 2},
        "server": each,
        "gateway": each,
        "governor": {"during a recount": 4, "at random": 4},
    }
    assert figures["model calls resolved from the bill"] >= 6
    # Only a lookup can settle for the callers and workers that died between the two commits.
    assert figures["settled by a lookup"] >= 8
    assert figures["released after a deadline"] >= 4


def test_the_trial_fails_if_no_worker_runs_settled():
    plant = "from earmark.spending import callbacks\ncallbacks._due = lambda *_: ('1 = 0', ())"
    ran = trial("--kills", "6", "--only", "sqlite", plant=plant)
    assert ran.returncode == 1
    assert "`settled` never ran" in ran.stderr, ran.stderr


def test_the_trial_fails_if_money_is_freed_without_evidence():
    ran = trial("--kills", "6", "--only", "sqlite", plant="payee.Payee.lookup = lambda *_: None")
    assert ran.returncode == 1
    assert "paid twice" in ran.stderr or "neither held nor committed" in ran.stderr, ran.stderr
