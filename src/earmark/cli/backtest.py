"""Printing what `apply --backtest` found."""

from __future__ import annotations

import typer

from earmark.backtest.findings import Backtest, ChangedCall
from earmark.cli.common import cell, counted, json_line, say, warn

_WAS = {"ran": "ran", "asked": "asked people", "refused": "{} refused"}
_NOW = {"ran": "run", "asked": "ask people", "refused": "be refused"}
_COLOURS = {"ran": "green", "asked": "yellow", "refused": "red"}


def emit_backtest(found: Backtest) -> None:
    """A change at a time, so that a long list is not held in memory twice."""
    typer.echo(f'{{"calls":{found.calls},"changes":[', nl=False)
    for start in range(0, len(found.changes), 1000):
        some = json_line(found.changes[start : start + 1000])[1:-1]
        typer.echo(f",{some}" if start else some, nl=False)
    left_out = sum(group.count for group in found.groups) - len(found.changes)
    typer.echo(f'],"left_out":{left_out}}}' if left_out else "]}")
    if left_out:
        warn(f"{left_out:,} more changes are not listed. Try a shorter period.")


def show_backtest(found: Backtest) -> None:
    cause = None
    for group in found.groups:
        if group.cause != cause:
            cause = group.cause
            say()
            say(f"Under {cause}:", bold=True)
        was = _WAS[group.was].format("was" if group.count == 1 else "were")
        total = " and ".join(map(str, group.totals.values()))
        calls = counted(group.count, "call")
        say(f"  {calls} that {was} would {_NOW[group.now]} ({total})", _COLOURS[group.now])
        for change in group.examples:
            say(f"    {_example(change)}")
    if found.observed:
        say()
    for words, count in sorted(found.observed.items()):
        say(f"The observed rule {words} {counted(count, 'call')}.")
    changed = sum(group.count for group in found.groups)
    say()
    say(
        f"Backtest of {counted(found.calls, 'call')} since {cell(found.since)}: "
        f"{counted(changed, 'change') if changed else 'no changes'}. Nothing was applied.",
        bold=True,
    )


def _example(change: ChangedCall) -> str:
    labels = " ".join(f"{name}={text}" for name, text in change.labels.items())
    return f"{cell(change.at)}  {change.action}  {change.amount}  {labels}".rstrip()
