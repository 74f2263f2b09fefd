"""The short run of the simulator, and proof that it can fail."""

import ast
import dataclasses
import os
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

import earmark
from earmark.admission import authority, events
from earmark.admission import rules as admission
from earmark.spending import (
    checks,
    counters,
    decide,
    meters,
    people,
    settlement,
    settling,
    transitions,
    verdict,
    votes,
)
from earmark.spending.tables import COUNTERS
from earmark.store import engine, schema
from earmark.values.records import replace
from simulation import audit_calls, audit_money, audit_rules, audit_work, databases
from simulation.auditor import GOALS
from simulation.history import Failure, cast_of, first_format, live, transcript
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
        missed = {kind for kind, _ in tally.missed()}
        if seed >= AT_LEAST and not missed:
            break
        if seed < AT_LEAST or "worker" in cast_of(seed) or missed - {"job", "tenant"}:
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


def test_two_processes_reach_what_one_does(capsys, monkeypatch):
    monkeypatch.setattr("simulation.run.AT_A_TIME", 2)
    reports = []
    for processes in 1, 2:
        main(["--first-seed=5", "--histories=4", f"--processes={processes}"])
        reports.append(capsys.readouterr().out.splitlines()[:-1])
    assert reports[0] == reports[1]
    assert reports[0][-1].startswith("4 histories")


def test_the_auditor_imports_nothing_of_earmark():
    own = [
        "auditor",
        *(path.stem for path in HERE.glob("audit_*.py")),
        "books",
        "policy",
        "rulebook",
    ]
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


def without(constraint, monkeypatch, tmp_path):
    """The database would refuse some faults too, and here the simulator must stand alone."""
    steps = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    for step in steps.glob("*.sql"):
        step.write_text(step.read_text().replace(constraint, ""))
    monkeypatch.setattr(schema, "MIGRATIONS", steps)


def release_on_timeout(monkeypatch, tmp_path):
    settle = settlement._settle

    def hasty(tx, id, token, evidence, *rest):
        return settle(tx, id, token, evidence or earmark.NoEffect("it timed out"), *rest)

    monkeypatch.setattr(settlement, "_settle", hasty)
    return audit_money.HELD


def an_approval_used_twice(monkeypatch, tmp_path):
    monkeypatch.setattr(votes, "check_unused", lambda approval: None)
    without("UNIQUE REFERENCES approvals", monkeypatch, tmp_path)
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


def a_customers_total_read_outside_the_lock(monkeypatch, tmp_path):
    """A call decides by its rules' counters as they were before it waited for the lock."""
    ticket, load, early = engine.Store._ticket, counters.load, {}

    def read_early(store, request):
        with store.snapshot() as tx:
            early[request.id] = tx.find(COUNTERS, "1 = 1")
        return ticket(store, request)

    def load_stale(tx, some, at=None):
        stale = {
            meter.name: [one for one in early[tx.command_id] if one.meter == meter.name]
            for meter in some
            if meter.rule and meter.rule.per and tx.holds() and tx.command_id in early
        }
        return {**load(tx, some, at), **stale}

    monkeypatch.setattr(engine.Store, "_ticket", read_early)
    monkeypatch.setattr(counters, "load", load_stale)
    return audit_rules.ENFORCED


def a_rolling_window_that_frees_money_early(monkeypatch, tmp_path):
    """It rounds down where it should round up, so it is early by at most a sixtieth."""
    ends = meters._ends

    def early(limit, timezone, at):
        step = limit.length // timedelta(microseconds=meters.STEPS) if limit.length else 0
        return ends(limit, timezone, at) - step

    monkeypatch.setattr(meters, "_ends", early)
    return audit_rules.NEVER_EARLY


def a_grant_used_past_its_limit(monkeypatch, tmp_path):
    def fits_alone(grant, hold, known):
        return can_pay(grant, hold, dataclasses.replace(known, counters={}))

    can_pay = people._can_pay
    monkeypatch.setattr(people, "_can_pay", fits_alone)
    return audit_rules.GRANT_LIMIT


def an_observed_rule_that_relaxes_a_freeze(monkeypatch, tmp_path):
    def lenient(budgets):
        check([budget for budget in budgets if not any(rule.observe for rule in budget.rules)])

    check = checks.check_not_frozen
    monkeypatch.setattr(checks, "check_not_frozen", lenient)
    return audit_calls.FROZEN


def a_reversal_counted_twice(monkeypatch, tmp_path):
    """A repeat leaves the operation as it is, and takes its money off the counters again."""
    reverse = settling.reverse

    def again(before, reason, known):
        if not before.reversed:
            return reverse(before, reason, known)
        paid = replace(before, state=transitions.SUCCEEDED, committed=before.was_committed)
        return verdict.proceed(before, verdict.MoveOperation(known.budgets, paid, before))

    monkeypatch.setattr(settling, "reverse", again)
    without("CHECK (committed >= 0)", monkeypatch, tmp_path)
    return audit_rules.SUMS


@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    ("plant", "needs"),
    [
        (release_on_timeout, "agent"),
        (an_approval_used_twice, "repeater"),
        (no_recheck_at_dispatch, "buyer"),
        (a_conflict_taken_for_a_duplicate, "source"),
        (no_fencing, "worker"),
        (a_customers_total_read_outside_the_lock, "crowd"),
        (a_rolling_window_that_frees_money_early, "returner"),
        (a_grant_used_past_its_limit, "patron"),
        (an_observed_rule_that_relaxes_a_freeze, "freezer"),
        (a_reversal_counted_twice, "reverser"),
    ],
)
def test_the_simulator_alone_catches(plant, needs, monkeypatch, tmp_path, capsys):
    promise = plant(monkeypatch, tmp_path)
    with databases.sqlite() as database:
        for seed in range(AT_MOST):
            # The last release's code has no planted fault, and a cast may lack whoever meets it.
            if first_format(seed) == 1 or needs not in cast_of(seed):
                continue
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
