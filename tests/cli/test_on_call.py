"""Looking around, and stepping in."""

import io
import re
import sys

import pytest
from support.spending import figures, refused, reserved, spent

from earmark import Event
from earmark.cli.common import facts, table

everywhere = pytest.mark.backends("sqlite", "postgres", "http")


@pytest.fixture
def job(ledger, earlier):
    ledger.set_workflow("buy", actor="agent", budget="task", sources=["shop"], max_attempts=1)
    return ledger.deliver("shop", Event(id="E1", workflow="buy")).job_id


@everywhere
def test_budgets_shows_each_limit_to_those_who_may_read_it(cli, ledger, earlier, receiver):
    ledger.set_budget("other", limits=["9 calls"], spenders="stranger")
    ledger.set_budget("task/open")
    spent(earlier, receiver, "paid", "12.5 USD")
    reserved(earlier, "held", "30 USD")
    assert cli("budgets", "--as", "dana").lines[:3] == [
        "BUDGET LIMIT COMMITTED HELD AVAILABLE",
        "task 500 USD 12.5 USD 30 USD 457.5 USD",
        "task/open no limit - - -",
    ]
    assert [b["path"] for b in cli("budgets", "--json").json] == ["other", "task", "task/open"]
    assert "Approvers dana, eli" in cli("budgets", "task").lines
    assert cli("budgets", "task", "--as", "stranger")[:2] == (1, "")
    for command in ("budgets", "operations", "freeze", "unfreeze"):
        assert (
            "(not_found): There is no budget 'tsak'. Did you mean 'task'?"
            in cli(command, "tsak").err
        )
    assert "'task'" not in cli("budgets", "tsak", "--as", "stranger").err


@everywhere
def test_a_freeze_stops_spending_until_it_is_lifted(cli, ledger, earlier, receiver):
    ledger.set_budget("task/eu")
    assert cli("freeze", "task", "--as", "dana").code == 1
    assert cli("freeze", "task", "--reason", "runaway\x1b[2J").code == 0
    assert r"task is frozen: runaway\x1b[2J" in cli("budgets").lines
    assert "cannot spend while task is frozen" in cli("unfreeze", "task/eu").out
    with refused("denied", "runaway"):
        spent(earlier, receiver, "first", "5 USD")
    assert cli("unfreeze", "task").lines == ["task may spend again."]
    spent(earlier, receiver, "second", "5 USD")
    assert receiver.calls == 1


def test_jobs_says_when_a_freeze_keeps_them_from_starting(cli, ledger, job):
    ledger.set_budget("other")
    ledger.freeze("other", reason="unrelated")
    assert cli("jobs").err == ""
    ledger.freeze("task", reason="an audit")
    assert cli("jobs").err == "task is frozen, so its pending jobs do not start: an audit\n"


def test_an_empty_inbox_says_when_the_name_has_no_role(cli, earlier):
    assert "Dana has no role on any budget" in cli("inbox", "--as", "Dana").err
    assert cli("inbox", "--as", "dana").err == ""


@everywhere
def test_operations_are_filtered_and_paged(cli, earlier, receiver):
    spent(earlier, receiver, "a", "1 USD")
    spent(earlier, receiver, "b", "2 USD", action="sell")
    reserved(earlier, "c", "3 USD")

    def ids(*flags):
        return [line.split()[0] for line in cli("operations", *flags).lines[1:]]

    assert ids() == ["c", "b", "a"]
    assert (ids("--state", "RESERVED"), ids("task", "--action", "sell")) == (["c"], ["b"])
    first = cli("operations", "-n", "2")
    assert ids("--after", first.err.split()[-1]) == ["a"]
    assert cli("operations", "--state", "unknown").lines == ["No operations were found."]


@everywhere
def test_json_gives_away_no_lease_and_no_claim(cli, ledger, earlier, job):
    reserved(earlier, "op", "3 USD")
    earlier.claim_dispatch("op", "a-secret-claim-token")
    lease = ledger.claim_job(job).lease
    [running] = cli("jobs", "--json").json["items"]
    [unknown] = cli("operations", "--json").json["items"]
    assert (running["state"], unknown["state"]) == ("running", "unknown")
    assert lease not in str(running)
    assert "claim" not in unknown


@everywhere
def test_a_refused_event_is_listed_and_readmitted(cli, ledger, job):
    ledger.deliver("mail", Event(id="E2", workflow="buy"))
    [_, denied] = cli("events", "--outcome", "denied").lines
    assert denied.startswith("E2 mail denied buy ")
    assert [e["job_id"] for e in cli("events", "shop", "--json").json["items"]] == [job]
    ledger.set_workflow("buy", sources=["shop", "mail"])
    assert cli("readmit", "mail", "E2").lines[0].startswith("E2: admitted, job_")
    assert len(cli("jobs", "buy", "--state", "pending", "--json").json["items"]) == 2


@everywhere
def test_a_failed_job_is_retried_and_then_cancelled(cli, ledger, job):
    ledger.finish_job(job, ledger.claim_job(job).lease, error="it broke")
    assert cli("jobs").lines[1].startswith(f"{job} failed buy 1 ")
    assert cli("retry", job).lines == [f"{job} is pending, for the next worker."]
    assert cli("cancel", job, "--reason", "not needed").code == 0
    assert ledger.claim_job(job).outcome == "not_pending"
    assert "There is no job or operation nothing." in cli("cancel", "nothing").err


@everywhere
def test_money_is_freed_by_cancel_and_by_credit(cli, ledger, earlier, receiver):
    reserved(earlier, "held", "30 USD")
    spent(earlier, receiver, "paid", "70 USD")
    assert cli("cancel", "held", "--json").json["state"] == "released"
    for _ in range(2):
        credited = cli("credit", "paid", "20 USD", "--key", "return-1")
        assert credited.lines == ["paid has had 20 USD back, of 70 USD."]
    assert figures(ledger) == (0, 50, 30, 450)


@everywhere
def test_a_resource_is_recorded_and_shown(cli, ledger):
    def record(*flags):
        found = cli("resource", "item", *flags, "--json").json
        return found["version"], found["allowed"], found["actors"]

    assert cli("resource", "item").code == 1
    assert record("--version", "5") == (5, True, None)
    assert "older than 5" in cli("resource", "item", "--version", "4").err
    assert record("--version", "4", "--force", "--actors", "a, b") == (4, True, ["a", "b"])
    assert record("--deny", "--actors", "*") == (4, False, None)
    assert cli("resource", "item").lines[1:] == ["Version 4", "Allowed no", "Actors anyone"]
    for typed, version in [("0123", "0123"), ('"123"', "123"), ("9" * 40, "9" * 40)]:
        assert cli("resource", typed, "--version", typed, "--json").json["version"] == version


class Terminal(io.StringIO):
    def isatty(self):
        return True


def on_narrow_terminal(monkeypatch, show, *arguments):
    with monkeypatch.context() as patch:
        patch.setenv("COLUMNS", "40")
        patch.setattr(sys, "stdout", Terminal())
        show(*arguments)
        return re.sub(r"\x1b\[\d+m", "", sys.stdout.getvalue()).splitlines()


def test_a_narrow_terminal_cuts_no_cell(monkeypatch):
    rows = [["a" * 28, "5 USD", "no stock"], ["返金", "120 USD", None]]
    assert on_narrow_terminal(monkeypatch, table, ["id", ">amount", "reason"], rows) == [
        "ID                             AMOUNT",
        "aaaaaaaaaaaaaaaaaaaaaaaaaaaa    5 USD",
        "  reason: no stock",
        "返金                          120 USD",
    ]


def test_a_long_value_cannot_wrap_into_the_labels(monkeypatch):
    padded = "x" * 25 + "  Amount       1 USD"
    assert on_narrow_terminal(monkeypatch, facts, [("Arguments", padded)]) == [
        "  Arguments    " + "x" * 25,
        " " * 15 + "  Amount       1 USD",
    ]
