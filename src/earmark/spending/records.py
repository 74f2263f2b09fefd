"""What the ledger knows about money."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any

from pydantic import PlainSerializer

from earmark.values.amount import Amount, Figure
from earmark.values.data import number_text
from earmark.values.errors import Code
from earmark.values.limit import Limit
from earmark.values.validation import Hidden, hidden


class OperationState(StrEnum):
    RESERVED = "reserved"
    UNKNOWN = "unknown"
    SUCCEEDED = "succeeded"
    RELEASED = "released"


class ApprovalState(StrEnum):
    PENDING = "pending"
    GRANTED = "granted"
    USED = "used"
    REJECTED = "rejected"
    REVOKED = "revoked"


@dataclass(frozen=True)
class Budget:
    """A node in the tree of budgets. A task is one with an `owner`; `frozen` holds the reason."""

    path: str
    limits: tuple[Limit, ...] = ()
    spenders: tuple[str, ...] = ()
    approvers: tuple[str, ...] = ()
    reconcilers: tuple[str, ...] = ()
    approve_above: tuple[Amount, ...] = ()
    quorum: int = 1
    timezone: str = "UTC"
    frozen: str | None = None
    owner: str | None = None
    job_id: str | None = None
    declared: Hidden[bool] = hidden(False)


@dataclass(frozen=True)
class Balance:
    """One limit of one budget, in the current window. Only `available` can be negative."""

    budget: str
    limit: Limit
    capacity: Figure
    held: Figure
    committed: Figure
    released: Figure
    available: Figure
    resets_at: datetime | None


@dataclass(frozen=True)
class Hold:
    """Money that one reserved or unknown operation keeps from others."""

    operation_id: str
    budget: str
    action: str
    state: OperationState
    amount: Amount
    since: datetime


@dataclass(frozen=True)
class Resource:
    """The authoritative state of a business object. With no `actors`, it is open to all."""

    id: str
    version: int | str | None = None
    allowed: bool = True
    actors: tuple[str, ...] | None = None
    barred: Hidden[bool] = hidden(False)


@dataclass(frozen=True)
class Quote:
    """One exact proposal. `args` is None once pruned."""

    id: str
    budget: str
    proposer: str
    action: str
    args: dict[str, Any] | None = field(repr=False)
    args_digest: str
    resource: str | None
    version: int | str | None
    amount: Amount
    rates: dict[str, Annotated[Decimal, PlainSerializer(number_text, return_type=str)]]
    expires_at: datetime
    digest: str
    created_at: datetime
    job_id: str | None = None
    escalated: Hidden[bool] = hidden(False)
    lapsed: Hidden[bool] = hidden(False)


@dataclass(frozen=True)
class Approval:
    """Permission for one quote to become one operation."""

    id: str
    quote_id: str
    budget: str
    state: ApprovalState
    votes: tuple[str, ...]
    expires_at: datetime
    operation_id: str | None = None
    reason: str | None = None
    ordinal: Hidden[int] = hidden(0)


@dataclass(frozen=True)
class Operation:
    """One attempt to spend. `amount` is the quote's; `committed` is before `credited` comes off.

    `reason` says why it is released, unknown or disputed, and `code` which recheck released it.
    """

    id: str
    state: OperationState
    budget: str
    actor: str
    action: str
    amount: Amount
    held: Amount
    committed: Amount
    credited: Amount
    quote_id: str
    approval_id: str
    idempotency_key: str
    created_at: datetime
    job_id: str | None = None
    dispatched_at: datetime | None = None
    deadline: datetime | None = None
    settled_at: datetime | None = None
    result: Any = field(default=None, repr=False)
    result_gone: bool = False
    code: Code | None = None
    reason: str | None = None
    disputed: bool = False
    contradicted: bool = False
    estimated: bool = False
    lookups: int = 0
    raised: Hidden[bool] = hidden(False)
    due_at: Hidden[datetime | None] = hidden()
    rates: Hidden[dict[str, Decimal] | None] = hidden()
    args_digest: Hidden[str] = hidden("")
    claim: Hidden[str | None] = hidden()
    ordinal: Hidden[int] = hidden(0)


@dataclass(frozen=True)
class Call:
    """What a receiver is asked to do, or to look up. `args` is empty once pruned."""

    operation_id: str
    idempotency_key: str
    digest: str
    action: str
    args: dict[str, Any] = field(repr=False)
    amount: Amount
    resource: str | None
    version: int | str | None
    deadline: datetime


@dataclass(frozen=True)
class DispatchClaim:
    """The answer to a claim. Call the receiver only if there is a `call`."""

    operation: Operation
    call: Call | None = None
    running: bool = False
    """Another caller's dispatch is still within its deadline."""


@dataclass(frozen=True)
class Lookup:
    """What to ask a receiver about. With no `call`, there is nothing to find."""

    operation: Operation
    call: Call | None
    started_at: datetime
    may_cancel: bool


@dataclass
class Counter:
    """Running totals for one budget, unit and window. Held money is in the lifetime row alone."""

    budget: str
    ends: int
    unit: str
    span: str
    held: int = 0
    committed: int = 0
    released: int = 0


@dataclass(frozen=True)
class Rates:
    """What one unit is worth in others."""

    unit: str
    rates: dict[str, Decimal]


@dataclass(frozen=True)
class ReplacedVersion:
    resource: str
    version: str


@dataclass(frozen=True)
class Requests:
    """The quotes that one identity has put to people, a task each."""

    identity: str
    quote_ids: tuple[str, ...]


@dataclass(frozen=True)
class Credit:
    operation_id: str
    key: str
    amount: Amount
    created_at: datetime
