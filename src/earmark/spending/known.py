"""What a decision is given: what was asked for, and the records that were loaded for it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from earmark.spending.checks import Budgets
from earmark.spending.labelled import Erased
from earmark.spending.meters import Counters
from earmark.spending.records import Approval, Grant, Operation, Quote, Rejection, Resource
from earmark.spending.verdict import Verdict
from earmark.values.amount import Amount


@dataclass
class Proposal:
    """One exact action at one price."""

    action: str
    args: dict[str, Any]
    args_digest: str
    amount: Amount
    resource: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    key: tuple[str, ...] | None = None
    also: tuple[Amount, ...] | None = None
    erased: Erased | None = None


@dataclass
class Attempt:
    """An action's call. `identity` is what its repeats share, and `claim` is its token's digest."""

    proposal: Proposal
    identity: str
    first_id: str
    claim: str
    deadline_after: timedelta
    keyed: bool = False
    repeatable: bool = False
    tool_call_id: str | None = None
    ask_only: bool = False
    may_wait: bool = True
    least: Sequence[Amount] = ()
    """The smallest hold that is of use, if the caller can make do with less than it asks."""
    calls_back: bool = False
    """Its action has a `settled` function."""
    at_default: Sequence[str] = ()
    """The arguments that are at their defaults, which an earlier call may have lacked."""
    origin: str | None = None
    namesakes: Sequence[str] = ()
    """The origins of the calling program's other functions that have this action's name."""
    process: str | None = None
    connected_for: float | None = None
    """For how many seconds the calling process has been connected."""


class Request(NamedTuple):
    """A quote that a call has put to people, with its approvals, the latest last."""

    quote: Quote
    approvals: Sequence[Approval]


@dataclass(slots=True)
class Known:
    """The records that one decision may need. A loader fills in those that it does need."""

    now: datetime
    actor: str
    budgets: Budgets
    ledger_id: str = ""
    earlier: Operation | None = None
    """The operation that already has this identity."""
    unreadable: Collection[str] = ()
    """The budgets of `earlier` and of `requests` on which the caller has no role."""
    job_refusal: Verdict | None = None
    """Why the job that this is part of may not spend."""
    resource: Resource | None = None
    unknown: Sequence[Operation] = ()
    """Unknown operations in this task that a call with no key may be a retry of."""
    requests: Sequence[Request] = ()
    rates: Mapping[str, Decimal] = field(default_factory=dict)
    counters: Counters = field(default_factory=dict)
    rejections: Sequence[Rejection] = ()
    grants: Sequence[Grant] = ()
    """The grants in force on the path. At dispatch, those that voted for the reservation."""
    new_quote_id: str = ""
    new_approval_id: str = ""
