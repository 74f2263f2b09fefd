"""What a backtest found."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from earmark.spending.records import Quote
from earmark.values.amount import Amount, from_micros

Fate = Literal["ran", "asked", "refused"]
MAX_CHANGES = 50_000
EXAMPLES = 3


class Cause(NamedTuple):
    """The rule, limit or threshold that makes the difference, in words."""

    words: str
    rule: str | None = None


@dataclass(frozen=True, slots=True)
class ChangedCall:
    """`rule` is the one that now stops or asks about the call, or else the one that did."""

    at: datetime
    action: str
    amount: Amount
    labels: dict[str, str]
    was: Fate
    now: Fate
    rule: str | None


@dataclass
class Group:
    """The calls that one cause changes in one way, and their total in each unit."""

    cause: str
    was: Fate
    now: Fate
    count: int
    totals: dict[str, Amount]
    examples: list[ChangedCall]


@dataclass
class Backtest:
    """`groups` cover every change, even where `changes` stops at its limit.

    `observed` counts, by a sentence about it, what each observed rule would have done.
    `notes` warn of what the file names and the history lacks.
    """

    since: datetime
    calls: int
    changes: list[ChangedCall]
    groups: list[Group]
    observed: dict[str, int]
    notes: list[str]


class Findings:
    def __init__(self) -> None:
        self.calls = 0
        self.observed = Counter[str]()
        self._changes: list[ChangedCall] = []
        self._groups: dict[tuple[str, Fate, Fate], Group] = {}

    def add(self, at: datetime, call: Quote, was: Fate, now: Fate, cause: Cause) -> None:
        change = ChangedCall(at, call.action, call.amount, call.labels, was, now, cause.rule)
        if len(self._changes) < MAX_CHANGES:
            self._changes.append(change)
        key = cause.words, was, now
        group = self._groups.setdefault(key, Group(*key, 0, {}, []))
        group.count += 1
        total = group.totals.get(unit := call.amount.unit)
        group.totals[unit] = (
            call.amount if total is None else from_micros(total.micros + call.amount.micros, unit)
        )
        group.examples += [change][: EXAMPLES - len(group.examples)]

    def result(self, since: datetime, notes: list[str]) -> Backtest:
        changes = sorted(self._changes, key=lambda change: change.at)
        groups = sorted(self._groups.values(), key=lambda group: (group.cause, -group.count))
        return Backtest(since, self.calls, changes, groups, dict(self.observed), notes)
