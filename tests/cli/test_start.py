"""The first commands, and what all commands share."""

import json
import os
import re
import subprocess
import sys

import pytest
from support.cli import as_process, in_process
from support.programs import ROOT

from earmark.cli import COMMANDS

NAMES = [name for group in COMMANDS.values() for name in group]


def test_the_demo_tells_what_the_ledger_answered_and_leaves_nothing(tmp_path):
    lines = as_process("demo", cwd=tmp_path).lines
    assert sorted(line.partition(" asks ")[2] for line in lines[1:3]) == [
        "over_budget: 40 USD is available",
        "reserved: 60 USD is held",
    ]
    assert lines[5:10] == [
        "the call times out unknown: 70 USD stays held",
        "the agent tries it again unknown: 0 more calls made",
        "it asks for another 40 over_budget: 30 USD is available",
        "a lookup finds the receipt succeeded: 70 USD is committed",
        "the supplier's own books show 1 call, 1 payment, 70 USD",
    ]
    outcomes = ["admitted", "stale", "duplicate", "conflict", "overlap", "expired"]
    assert [line.split()[-1] for line in lines[12:18]] == outcomes
    assert lines[18].endswith("superseded: 0 attempts made")
    assert lines[21:27] == [
        "it asks for 120 on order A-1 approval_required: order A-1 would reach 120 USD",
        "Dana answers rejected",
        "it tries 40, the first of three approval_required: dana rejected 120 USD for order A-1",
        "on order A-2, it starts with 40 succeeded: 40 USD is committed",
        "then it tries another 40 approval_required: order A-2 would reach 80 USD",
        "the provider's own books show 1 payment, 40 USD",
    ]
    assert "lost-reply 100 USD 70 USD 0 USD 30 USD" in lines
    assert list(tmp_path.iterdir()) == []


def test_the_demo_as_json():
    told = in_process("demo", "--json").json
    assert [b["available"] for b in told["balances"]] == ["100 USD", "30 USD", "40 USD"]


def test_init_overwrites_nothing(tmp_path):
    assert "cd 'my shop'" in in_process("init", "my shop").lines
    assert len(list((tmp_path / "my shop").iterdir())) == 3
    (tmp_path / "app.py").write_text("mine")
    refused = in_process("init")
    assert (refused.code, "already has app.py" in refused.err) == (1, True)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["app.py", "my shop"]
    assert (tmp_path / "app.py").read_text() == "mine"


def test_migrate_creates_a_ledger_once(cli, reopen):
    first = cli("migrate", "--json").json
    assert first["id"] in cli("migrate").lines[0]
    assert reopen().budgets() == []


@pytest.mark.backends("http")
def test_migrate_needs_the_database(cli):
    assert cli("migrate")[::2] == (
        2,
        "Error (invalid_input): This command needs the database itself. Give --db its file or "
        "its postgresql:// URL.\n",
    )


def test_looking_at_a_ledger_that_is_not_there_creates_none(cli):
    # Were one made by any of them, the next would succeed.
    for command in ["budgets", "inbox", "operations", "events", "jobs", "verify", "why x"] * 2:
        ran = cli(*command.split())
        assert (ran.code, "There is no ledger at" in ran.err) == (1, True), command


def test_looking_at_an_empty_file_makes_no_ledger_of_it(tmp_path):
    (tmp_path / "earmark.db").touch()
    ran = in_process("verify")
    assert (ran.code, "There is no ledger at" in ran.err) == (1, True)
    assert (tmp_path / "earmark.db").read_bytes() == b""
    assert in_process("migrate").code == in_process("verify").code == 0


@pytest.mark.parametrize("name", NAMES)
def test_each_command_has_help_and_a_place_in_the_manual(name):
    assert f"  {name} " in in_process().out
    ran = in_process("help", name)
    assert ran.lines[0].startswith(f"Usage: earmark {name} ")
    manual = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert re.search(rf"^\| `{name}[ `]", manual, re.M)
    flags = set(re.findall(r"^  (?:-\w, )?(--[a-z-]+)", ran.out, re.M))
    assert [flag for flag in flags if flag not in manual] == []
    assert name in ("token", "notification") or {"--db", "--json", "--as"} <= flags


def test_a_script_can_give_every_command_the_same_options(tmp_path):
    for command in ["demo", "init", "migrate", "backup copy.db"]:
        assert in_process(*command.split(), "--db", "my.db", "--json", "--as", "admin").json
    assert sorted(file.name for file in tmp_path.glob("*.db")) == ["copy.db", "my.db"]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["bugdets"], 2, "Did you mean 'budgets'?"),
        (["--db", "x.db", "budgets"], 2, "Options go after the command"),
        (["approve"], 2, "Missing argument"),
        (["jobs", "--state", "lost"], 2, "'lost' is not one of"),
        (["budgets", "--db", "localhost:8000"], 2, "not a ledger's address"),
        (["budgets", "--db", "mysql://localhost/x"], 2, "not a ledger's address"),
        (["budgets", "--db", "notes.txt"], 1, "is not an Earmark ledger"),
        (["apply", "missing.toml"], 2, "missing.toml cannot be read"),
        (["init", "notes.txt"], 2, "notes.txt is a file. Name a folder"),
        (["init", "notes.txt/shop"], 1, "notes.txt/shop: Not a directory"),
        (["migrate", "--as", "dana"], 1, "Only an admin may migrate"),
        (["serve", "--port", "0", "--as", "dana"], 1, "Only an admin may serve"),
        (["backup", "b.db", "--as", "dana"], 1, "Only an admin may back"),
        (["copy", "other.db", "--as", "dana"], 1, "Only an admin may copy"),
        (["demo", "--serve", "--json"], 2, "Leave one of the two out"),
    ],
)
def test_a_mistake_gets_its_exit_code_and_a_message(tmp_path, arguments, code, message):
    (tmp_path / "notes.txt").write_text("Not a ledger. " * 100)
    ran = in_process(*arguments)
    assert (ran.code, ran.out) == (code, "")
    assert message in ran.err
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]


def test_with_json_an_error_is_json():
    ran = in_process("budgets", "--json")
    assert (ran.code, ran.out, json.loads(ran.err)["code"]) == (1, "", "not_found")


def test_a_bug_shows_a_traceback_only_when_asked(monkeypatch):
    monkeypatch.setattr("earmark.cli.common.has_ledger", lambda db: 1 / 0)
    ran = in_process("budgets")
    assert ran.code == 1
    assert ran.err.startswith("Error (failed): ZeroDivisionError")
    monkeypatch.setenv("EARMARK_DEBUG", "1")
    with pytest.raises(ZeroDivisionError):
        in_process("budgets")


@pytest.mark.backends("http")
def test_a_served_ledger_needs_a_token(cli, monkeypatch):
    monkeypatch.delenv("EARMARK_TOKEN")
    ran = cli("budgets")
    assert (ran.code, "token" in ran.err) == (1, True)


def test_a_reader_that_stops_early_causes_no_traceback():
    in_process("init")
    command = [sys.executable, "-m", "earmark.cli", "apply"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert len(in_process("budgets", "--json").json) == 1


def unread(*arguments, stream="stdout"):
    """Run a command with one of its streams on a pipe whose reader has already gone."""
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: closed}
        return subprocess.run([sys.executable, "-m", "earmark.cli", *arguments], **streams)


def test_help_that_nobody_reads_reports_no_error():
    assert unread("--help").stderr == b""


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_reader_that_stops_early_leaves_no_event_undelivered(tmp_path, stream):
    in_process("init")
    in_process("apply")
    events = [json.dumps({"id": f"E{n}", "workflow": "restock"}) for n in range(600)]
    (tmp_path / "many.jsonl").write_text("\n".join(["not JSON", *events]))
    assert unread("deliver", "inventory", "many.jsonl", "--json", stream=stream).returncode == 2
    assert len(in_process("jobs", "--limit", "1000", "--json").json["items"]) == 600
