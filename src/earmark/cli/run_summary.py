"""What a run spent, as `earmark run` prints it at the end."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from earmark.audit.refused import Refused, refused_in
from earmark.cli.common import counted, run, say
from earmark.gateway.models_policy import KINDS
from earmark.ledger.front import Ledger
from earmark.spending.records import Operation, OperationState
from earmark.values.amount import Amount, from_micros
from earmark.values.errors import Code

SETTLING_SECONDS = 3


@dataclass
class Line:
    """The calls of one model or tool, in one unit. Some of `spent` may be `estimated`.

    `lowered` counts the calls whose bound on output was lowered to fit what was left, and
    `observed` those that an observed rule would have refused or put to people.
    """

    name: str
    spent: Amount
    estimated: Amount
    held: Amount
    calls: int = 0
    lowered: int = 0
    observed: int = 0


@dataclass(frozen=True)
class Summary:
    task: str
    limits: list[str]
    lines: list[Line] = field(default_factory=list)
    refused: list[Refused] = field(default_factory=list)


def wait_for_settling(agent: Ledger, task: str) -> None:
    """A server may still be settling the calls that the command's end cut short."""
    give_up = time.monotonic() + SETTLING_SECONDS
    while time.monotonic() < give_up:
        # An unknown operation gets its reason when its call ends.
        if all(operation.reason for operation in agent.operations(task, state="unknown")):
            return
        time.sleep(0.1)


def summarise(agent: Ledger, task: str) -> Summary:
    lines: dict[tuple[str, str], Line] = {}
    for operation in _operations(agent, task):
        if operation.state is OperationState.RELEASED:
            continue
        # A tool may have a label `model` too, such as that of a thing that it buys.
        model = operation.labels.get("model") if operation.action in KINDS else None
        name, unit = model or operation.action, operation.amount.unit
        nothing = from_micros(0, unit)
        line = lines.setdefault((name, unit), Line(name, nothing, nothing, nothing))
        line.calls += 1
        line.lowered += operation.lowered
        line.observed += bool(operation.observed)
        line.spent = _sum(line.spent, operation.committed)
        line.held = _sum(line.held, operation.held)
        if operation.estimated:
            line.estimated = _sum(line.estimated, operation.committed)
    dearest = sorted(lines.values(), key=lambda line: (line.spent.unit, -line.spent.micros))
    limits = [str(limit) for limit in agent.budget(task).limits]
    return Summary(task, limits, dearest, run(agent, refused_in, task))


def _operations(agent: Ledger, task: str) -> Iterator[Operation]:
    yield from (page := agent.operations(task))
    while page.next:
        yield from (page := agent.operations(task, after=page.next))


def show(summary: Summary) -> None:
    spent = _totals(line.spent for line in summary.lines) or "nothing"
    limits = " and ".join(summary.limits)
    say(f"earmark: {summary.task} spent {spent}, of {limits}.", bold=True, err=True)
    rows = [(line.name, counted(line.calls, "call"), str(line.spent)) for line in summary.lines]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for line, (name, calls, amount) in zip(summary.lines, rows, strict=True):
        notes = [f"{line.estimated} of it is an estimate"] * bool(line.estimated.micros)
        notes += [f"{line.held} more is held"] * bool(line.held.micros)
        columns = name.ljust(widths[0]), calls.rjust(widths[1]), amount.ljust(widths[2])
        noted = f"({'; '.join(notes)})" if notes else ""
        say(f"  {'  '.join(columns)}  {noted}".rstrip(), err=True)
    if not summary.lines and not summary.refused:
        say("No paid call came through the gateway.", err=True)
    if not any(refused.code == Code.OVER_BUDGET for refused in summary.refused):
        say("The limit stopped nothing.", err=True)
    if lowered := sum(line.lowered for line in summary.lines):
        say(f"To fit the limit, {counted(lowered, 'call')} had less room to answer.", err=True)
    if observed := sum(line.observed for line in summary.lines):
        calls, report = counted(observed, "call"), f"earmark report {summary.task} --observed"
        say(f"Observed rules would have stopped {calls}. See `{report}`.", err=True)
    for refused in summary.refused:
        calls = counted(refused.count, "call")
        if refused.code == Code.OVER_BUDGET:
            say(f"The limit stopped {calls}. The last: {refused.reason}", "yellow", err=True)
        else:
            say(
                f"Refused as {refused.code}: {calls}. The last: {refused.reason}",
                "yellow",
                err=True,
            )
    if any(line.held.micros for line in summary.lines):
        say("Money is held for calls whose outcome is unknown. See `earmark inbox`.", err=True)


def _sum(first: Amount, second: Amount) -> Amount:
    return from_micros(first.micros + second.micros, first.unit)


def _totals(amounts: Iterable[Amount]) -> str:
    totals: dict[str, Amount] = {}
    for amount in amounts:
        totals[amount.unit] = _sum(totals[amount.unit], amount) if amount.unit in totals else amount
    return " and ".join(map(str, totals.values()))
