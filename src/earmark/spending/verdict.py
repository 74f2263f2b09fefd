"""What a decision returns: an outcome, and the changes to make. No I/O: `apply` makes them."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple, ParamSpec

from earmark.spending.checks import Budgets
from earmark.spending.meters import Exceeded
from earmark.spending.news import News
from earmark.spending.records import Approval, Operation, Quote
from earmark.store.tx import Topic
from earmark.values.errors import EarmarkError

P = ParamSpec("P")


class Put(NamedTuple):
    """Store a record that has no states."""

    record: Any


class Remove(NamedTuple):
    record: Any


class Index(NamedTuple):
    """Let a quote be found by its labels and its key."""

    quote: Quote


class Journal(NamedTuple):
    path: str
    kind: str
    subject: str
    facts: dict[str, Any]


class MoveOperation(NamedTuple):
    budgets: Budgets
    before: Operation | None
    after: Operation


class MoveApproval(NamedTuple):
    quote: Quote
    before: Approval | None
    after: Approval


class WakeJob(NamedTuple):
    """Tell a quote's job, if it has one, that its request is no longer open."""

    quote: Quote


class EndJob(NamedTuple):
    """End a job in `state`. With no state, end only its attempt, whose lease has run out."""

    job_id: str
    state: str | None = None
    reason: str = ""


Change = Put | Remove | Index | Journal | MoveOperation | MoveApproval | WakeJob | EndJob | News


class Outcome(Enum):
    PROCEED = auto()
    REPLAY = auto()
    ASK = auto()
    REFUSE = auto()


@dataclass(slots=True)
class Verdict:
    """`changes` are made whatever the outcome. Then the caller gets `answer`, or `refusal` is raised.

    `about` says where to journal a refusal, if not where the command said.
    """

    outcome: Outcome
    changes: Sequence[Change] = ()
    answer: Any = None
    refusal: EarmarkError | Exceeded | None = None
    about: Topic | None = None


def proceed(answer: Any, *changes: Change) -> Verdict:
    return Verdict(Outcome.PROCEED, changes, answer)


def replay(answer: Any, *changes: Change) -> Verdict:
    return Verdict(Outcome.REPLAY, changes, answer)


def refuse(refusal: EarmarkError | Exceeded, *changes: Change) -> Verdict:
    return Verdict(Outcome.REFUSE, changes, refusal=refusal)


def journal(path: str, kind: str, subject: str, /, **facts: Any) -> Journal:
    return Journal(path, kind, subject, facts)


def decision(decide: Callable[P, Verdict]) -> Callable[P, Verdict]:
    """Inside a decision, a `check_*` function refuses by raising. That is a verdict with no changes."""

    @functools.wraps(decide)
    def decided(*args: P.args, **kwargs: P.kwargs) -> Verdict:
        try:
            return decide(*args, **kwargs)
        except EarmarkError as refusal:
            return refuse(refusal)

    return decided
