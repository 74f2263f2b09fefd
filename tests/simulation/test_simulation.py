"""The short run of the simulator, and proof that it can fail."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import earmark
from earmark.admission import authority, events
from earmark.admission import rules as admission
from earmark.spending import decide, settlement, transitions, verdict, votes
from earmark.store import schema
from simulation import audit_money, audit_work, databases
from simulation.auditor import GOALS
from simulation.history import Failure, live, transcript
from simulation.run import Tally, main

HERE = Path(__file__).parent
AT_LEAST, AT_MOST = 100, 600
"""Seeds are tried in order until a goal is met, so no test depends on what one seed does."""


@pytest.fixture
def sqlite():
    with databases.sqlite() as database:
        yield database


@pytest.mark.timeout(900)
def test_the_promises_hold_on_sqlite_and_everything_is_reached(sqlite):
    tally = Tally()
    for seed in range(AT_MOST):
        if seed >= AT_LEAST and not tally.missed():
            break
        tally.add(live(seed, sqlite))
    print(tally.report())
    assert tally.missed() == []


def test_the_promises_hold_on_postgres_and_a_seed_replays(postgres_server):
    with databases.postgresql(postgres_server) as database:
        histories = [transcript(live(seed, database)) for seed in [*range(10), 0]]
    assert histories[-1] == histories[0] != histories[1]


def test_a_seed_replays_exactly_in_another_process(sqlite):
    live(6, sqlite)
    here = transcript(live(7, sqlite))
    command = [sys.executable, HERE / "run.py", "--first-seed=7", "--histories=1", "--show"]
    environment = {**os.environ, "PYTHONHASHSEED": "12345"}
    there = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert len(here) > 40
    assert there.stdout.splitlines()[:-1] == here


def test_a_run_that_misses_something_fails(capsys):
    assert main(["--histories=1"]) == 1
    assert "sqlite: 0 failed" in capsys.readouterr().out


def test_the_auditor_imports_nothing_of_earmark():
    own = ["auditor", "audit_money", "audit_work", "books", "policy"]
    imported = set()
    for name in own:
        for node in ast.walk(ast.parse((HERE / f"{name}.py").read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                imported |= {tuple((start + alias.name).split(".")[:2]) for alias in node.names}
    outside = {name for name in imported if name[0] not in sys.stdlib_module_names}
    assert outside == {("simulation", name) for name in own[1:]}


def test_the_goals_are_all_that_the_product_has():
    jobs = {f"{old or 'new'} > {to}" for old, new in admission.TRANSITIONS.items() for to in new}
    assert set(GOALS["job"]) == jobs
    assert set(GOALS["operation"]) == {f"{a or 'new'} > {b}" for a, b in transitions.TRANSITIONS}
    moves = transitions.APPROVAL_TRANSITIONS
    assert set(GOALS["approval"]) == {f"{a or 'new'} > {b}" for a, b in moves}
    assert {move.split()[-1] for move in GOALS["approval"]} == set(earmark.ApprovalState)
    assert set(GOALS["claim"]) == set(earmark.ClaimOutcome)
    assert set(GOALS["refusal"]) == set(earmark.Code)
    # Only a route or a broker can meet a message that is not an event.
    assert set(GOALS["delivery"]) == set(earmark.Outcome) - {"unreadable"}


def release_on_timeout(monkeypatch, tmp_path):
    settle = settlement._settle

    def hasty(tx, id, token, evidence, *rest):
        return settle(tx, id, token, evidence or earmark.NoEffect("it timed out"), *rest)

    monkeypatch.setattr(settlement, "_settle", hasty)
    return audit_money.HELD


def an_approval_used_twice(monkeypatch, tmp_path):
    monkeypatch.setattr(votes, "check_unused", lambda approval: None)
    # The database would refuse it too, and here the simulator must stand alone.
    steps = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    for step in steps.glob("*.sql"):
        step.write_text(step.read_text().replace("UNIQUE REFERENCES approvals", ""))
    monkeypatch.setattr(schema, "MIGRATIONS", steps)
    return audit_money.ONE_USE


def no_recheck_at_dispatch(monkeypatch, tmp_path):
    monkeypatch.setattr(decide, "recheck", lambda *_: verdict.proceed(None))
    return audit_money.RECHECKED


def a_conflict_taken_for_a_duplicate(monkeypatch, tmp_path):
    monkeypatch.setattr(events, "event_digest", lambda event: "00" * 32)
    return audit_work.DECIDED


def no_fencing(monkeypatch, tmp_path):
    """Any run passes for the current one, though leases still lapse."""
    monkeypatch.setattr(authority, "was_leased_to", lambda job, lease: lease is not None)
    return "A run that lost its lease cannot"


@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    "plant",
    [
        release_on_timeout,
        an_approval_used_twice,
        no_recheck_at_dispatch,
        a_conflict_taken_for_a_duplicate,
        no_fencing,
    ],
)
def test_the_simulator_alone_catches(plant, monkeypatch, tmp_path, capsys):
    promise = plant(monkeypatch, tmp_path)
    with databases.sqlite() as database:
        for seed in range(AT_MOST):
            try:
                live(seed, database)
            except Failure as failure:
                if promise in str(failure):
                    break
        else:
            pytest.fail(f"No history broke: {promise}")
    assert main([f"--first-seed={seed}", "--histories=1", "--show"]) == 1
    said = capsys.readouterr().out
    assert f"Seed {seed} failed. {promise}" in said
    assert f"--first-seed {seed} --histories 1 --show" in said
