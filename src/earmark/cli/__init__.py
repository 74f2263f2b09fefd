"""The `earmark` command. Only the module of the command that runs is imported."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from importlib import import_module
from itertools import takewhile

import typer

from earmark.values.errors import EarmarkError, InvalidInput, escaped, shown

# Under each heading: a command's name, its module, and its line in the help.
COMMANDS = {
    "Start": {
        "demo": ("demo", "Watch a race, a lost reply, awkward events and a split refund."),
        "init": ("init", "Write a small working project."),
        "apply": ("apply", "Check a policy file, and put it in force."),
    },
    "Run": {
        "run": ("run", "Run any agent under a limit, without giving it the keys."),
        "deliver": ("deliver", "Hand a file of events to the ledger."),
        "worker": ("worker", "Run jobs, and look unknown operations up."),
        "serve": ("serve", "Serve the API, the webhooks and the console."),
        "mcp": ("mcp", "Put budgets in front of an MCP server's tools."),
        "token": ("serve", "Create, list or revoke tokens for a served ledger."),
    },
    "Look": {
        "budgets": ("budgets", "Show what is committed, held and available."),
        "rules": ("rules", "Say each rule in words, with what it has left."),
        "grants": ("rules", "List the standing approvals."),
        "operations": ("lists", "List operations."),
        "events": ("lists", "List events, with what was decided."),
        "jobs": ("lists", "List jobs."),
        "find": ("search", "Find records by an order's id, a reference or a label."),
        "report": ("search", "Total what was paid and returned in a period."),
        "why": ("audit", "Tell the story of any id."),
    },
    "Answer": {
        "inbox": ("answers", "List what waits for you."),
        "approve": ("answers", "Read a request, and approve it."),
        "reject": ("answers", "Refuse a request."),
        "grant": ("rules", "Approve calls in advance, up to an amount."),
        "revoke": ("answers", "Take an approval or a grant back."),
        "resolve": ("answers", "Say what became of an unknown operation."),
    },
    "Step in": {
        "freeze": ("budgets", "Stop all spending under a budget."),
        "unfreeze": ("budgets", "Let it spend again."),
        "resource": ("repairs", "Show or record a resource's state."),
        "cancel": ("repairs", "Cancel a job or a reservation."),
        "retry": ("repairs", "Run a failed job again."),
        "readmit": ("repairs", "Decide again on a refused event."),
        "notification": ("notifications", "List notifications, or remove one."),
        "credit": ("repairs", "Book money that came back."),
        "reverse": ("payments", "Say that a payment has failed after it succeeded."),
        "record": ("payments", "Book money that was spent outside the gate."),
    },
    "Keep": {
        "verify": ("audit", "Check the counters and the journal."),
        "export": ("export", "Write operations, returns or the journal to a file."),
        "match": ("match", "Compare a provider's statement with the ledger."),
        "prune": ("upkeep", "Remove old payloads, arguments and results."),
        "forget": ("search", "Erase one customer's data, or any label value's."),
        "backup": ("upkeep", "Copy a live SQLite ledger."),
        "copy": ("upkeep", "Move a ledger to an empty database."),
        "migrate": ("upkeep", "Create a ledger, or bring it up to this version's format."),
    },
}
_MODULES = {name: module for group in COMMANDS.values() for name, (module, _) in group.items()}


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit with 0 when done, 1 when refused or failed, and 2 for bad usage or input."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        _run(arguments or ["--help"])
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # The reader has gone. Python would complain at exit of what is left to flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except Exception as error:
        if os.environ.get("EARMARK_DEBUG"):
            raise
        _report(error, as_json="--json" in takewhile("--".__ne__, arguments))
        sys.exit(2 if isinstance(error, InvalidInput) else 1)


def _run(arguments: list[str]) -> None:
    name, *rest = arguments
    if name in _MODULES:
        app = getattr(import_module(f"earmark.cli.{_MODULES[name]}"), name)
        if not isinstance(app, typer.Typer):
            function, app = app, typer.Typer(add_completion=False, rich_markup_mode=None)
            app.command()(function)
        command = typer.main.get_command(app)
        command.main(rest, f"earmark {name}", help_option_names=["-h", "--help"])
    elif name == "help" and rest:
        _run([*rest, "--help"])
    elif name in ("--help", "-h", "help"):
        _overview()
    elif name == "--version":
        from importlib.metadata import version

        typer.echo(f"earmark {version('earmark')}")
    elif name.startswith("-"):
        raise InvalidInput("Options go after the command, as in: earmark budgets --db earmark.db")
    else:
        nearest = get_close_matches(name[:100].lower(), _MODULES, n=1)
        hint = f"Did you mean '{nearest[0]}'?" if nearest else "`earmark --help` lists them."
        if name == "reconcile":
            hint = "Workers reconcile: run `earmark worker MODULE --drain`."
        raise InvalidInput(f"{shown(name)} is not a command. {hint}")


def _overview() -> None:
    typer.echo("Usage: earmark COMMAND [--db PATH_OR_URL] [--json] [--as ACTOR]\n")
    typer.echo("The gate between an event, an AI agent and the money.")
    for heading, group in COMMANDS.items():
        typer.secho(f"\n{heading}", bold=True)
        for name, (_, summary) in group.items():
            typer.echo(f"  {typer.style(name.ljust(14), fg='cyan')}{summary}")
    typer.echo("\n`earmark COMMAND --help` tells more.")


def _report(error: Exception, as_json: bool) -> None:
    if isinstance(error, EarmarkError):
        code, message = str(error.code), str(error)
    elif isinstance(error, OSError) and error.strerror:
        code = "failed"
        message = f"{error.filename}: {error.strerror}." if error.filename else error.strerror
    else:
        code = "failed"
        message = f"{type(error).__name__}: {error}\nSet EARMARK_DEBUG=1 to see where it arose."
    if as_json:
        import json

        typer.echo(json.dumps({"code": code, "detail": message}), err=True)
    else:
        text = "\n".join(escaped(line) for line in message.split("\n"))
        typer.echo(f"{typer.style(f'Error ({code}):', fg='red', bold=True)} {text}", err=True)
