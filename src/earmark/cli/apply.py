"""`apply`: putting a policy file in force."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from earmark.admission.policy import Change, Effect, RuleChange, apply_policy
from earmark.admission.policy_tables import heading, rule_heading
from earmark.backtest.command import backtest
from earmark.cli.backtest import emit_backtest, show_backtest
from earmark.cli.common import (
    DEFAULT_DB,
    As,
    Db,
    Json,
    emit,
    has_ledger,
    opened,
    run,
    say,
    warn,
)
from earmark.cli.options import seconds_in
from earmark.cli.policy_file import DEFAULT_FILE, read_policy
from earmark.values.data import dumps
from earmark.values.errors import InvalidInput

_MARKS = {Effect.CREATED: ("+", "green"), Effect.CHANGED: ("~", "yellow")}


def apply(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The policy.")] = DEFAULT_FILE,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")
    ] = False,
    period: Annotated[
        str | None,
        typer.Option(
            "--backtest",
            metavar="PERIOD",
            help="Try the file on the calls of the last 30d, say, and change nothing.",
        ),
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Check a policy file, and put all of it in force or none.

    Each table is the whole truth about its object. Objects that the file does not name are left
    alone. The ledger is created if there is none.
    """
    policy = read_policy(file)
    # A gateway reads its own table when it starts, so those are only checked.
    served = {key: policy.pop(key) for key in ("gateways", "mcp") if key in policy}
    gateways = _gateways(file, served) if served else []
    if period is not None:
        _backtest(file, policy, seconds_in(period), db, actor, as_json)
        return
    if has_ledger(db):
        changes = _apply(file, policy, db, actor, dry_run)
    else:
        # A rehearsal, so that a bad file or a dry run leaves no empty ledger behind.
        with TemporaryDirectory() as folder:
            changes = _apply(file, policy, f"{folder}/empty.db", actor, dry_run)
        if dry_run:
            warn("There is no ledger yet, so the file is compared with an empty one.")
        else:
            changes = _apply(file, policy, db, actor, dry_run)
    if as_json:
        emit(changes)
        return
    for change in changes:
        _show(change)
        for rule in change.rules:
            _show_rule(change.name, rule)
    counts = Counter(change.effect for change in changes)
    summary = ", ".join(f"{counts[effect]} {effect}" for effect in Effect if counts[effect])
    for table in gateways:
        say(f"  {table} is in order. It is not stored: a gateway reads it when it starts.")
    if not changes:
        say(f"{file} declares nothing for the ledger, so nothing was changed.")
    elif dry_run:
        say(f"A dry run, so nothing was changed. It would leave {summary}.", bold=True)
    else:
        say(f"Applied {file}: {summary}.", bold=True)


def _apply(
    file: Path, policy: dict[str, Any], db: str, actor: str | None, dry_run: bool
) -> list[Change]:
    with opened(db, actor, create=True) as ledger:
        try:
            return run(ledger, apply_policy, policy, dry_run=dry_run)
        except InvalidInput as error:
            raise _refusal(file, error) from None


def _backtest(
    file: Path, policy: dict[str, Any], seconds: float, db: str, actor: str | None, as_json: bool
) -> None:
    with opened(db, actor) as ledger:
        try:
            found = run(ledger, backtest, policy, seconds)
        except InvalidInput as error:
            raise _refusal(file, error) from None
    for note in found.notes:
        warn(f"! {note}")
    (emit_backtest if as_json else show_backtest)(found)


def _gateways(file: Path, served: Mapping[Any, Any]) -> list[str]:
    from earmark.gateway.mcp_policy import warnings
    from earmark.gateway.policy import Tables

    try:
        tables = Tables.of(served, file.parent)
    except InvalidInput as error:
        raise _refusal(file, error) from None
    for name, server in tables.mcp.items():
        for warning in warnings(name, server):
            warn(f"! {warning}")
    return list(tables.budgets)


def _refusal(file: Path, error: InvalidInput) -> InvalidInput:
    lines = (
        str(error)
        .removeprefix("apply_policy: policy: ")
        .removeprefix("backtest_policy: ")
        .split("\n")
    )
    return InvalidInput("\n  ".join([f"Nothing in {file} was applied.", *lines]))


def _show(change: Change) -> None:
    if change.effect is Effect.UNCHANGED and not change.notes and not change.ticks:
        return
    mark, colour = _MARKS.get(change.effect, (" ", None))
    say(f"{mark} {heading(change.kind, change.name)}", colour)
    for key, value in change.after.items():
        before = change.before.get(key)
        if isinstance(value, list) and any(isinstance(v, dict) for v in [*value, *(before or ())]):
            _show_tables(key, before or [], value)
        elif key in change.before:
            say(f"    {key}: {_written(before)} -> {_written(value)}")
        else:
            say(f"    {key} = {_written(value)}")
    for number, tick in enumerate(map(datetime.fromisoformat, change.ticks)):
        say(f"    {'then' if number else 'next'} {tick:%a %Y-%m-%d %H:%M %Z}")
    for note in change.notes:
        say(f"    ! {note}", "yellow")


def _show_rule(budget: str, rule: RuleChange) -> None:
    """A rule is said back even when it has not changed, so that the whole policy can be read."""
    mark, colour = _MARKS[Effect.CHANGED if rule.before else Effect.CREATED]
    if rule.after is None:
        mark, colour = "-", "red"
    title = rule_heading(budget, rule.name)
    say(f"{mark} {title}" if rule.changed else f"  {title}", colour if rule.changed else None)
    if rule.before not in (None, rule.after):
        say(f"    {'was' if rule.after else 'removed'}: {rule.before}")
    if rule.after:
        say(f"    {rule.after}")
    for note in rule.notes:
        say(f"    ! {note}", "yellow")


def _show_tables(key: str, before: list[Any], after: list[Any]) -> None:
    say(f"    {key}:")
    for table in before:
        if table not in after:
            say(f"      - {_written(table)}")
    for table in after:
        say(f"      {' ' if table in before else '+'} {_written(table)}")


def _written(value: Any, nested: bool = False) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{k} = {_written(v, True)}" for k, v in value.items() if v is not None)
        return f"{{ {pairs} }}" if nested else pairs
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    return "none" if value is None else dumps(value).removesuffix(".0")
