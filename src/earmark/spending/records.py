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
class Rule:
    """What may happen to some of a budget's calls. `set_rule` explains each field."""

    budget: str
    name: str
    actions: tuple[str, ...] = ()
    where: dict[str, tuple[str, ...]] = field(default_factory=dict)
    unless: dict[str, tuple[str, ...]] = field(default_factory=dict)
    limit: Limit | None = None
    per: tuple[str, ...] = ()
    first: bool = False
    ask: bool | tuple[str, ...] = False
    quorum: int | None = None
    observe: bool = False
    meter: Hidden[str] = hidden("")
    """The name of its counters."""


@dataclass(frozen=True)
class Recount:
    """The meters of `budget`, not yet in force, have counted its history up to `cursor`."""

    budget: Budget
    at: datetime
    cursor: tuple[str, int, str] | None = None
    done: bool = False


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
    """An admin has set or frozen it, so it is listed. A task is not."""
    rules: Hidden[tuple[Rule, ...]] = hidden(())
    """Its own rules, by name."""
    meter: Hidden[str | None] = hidden()
    """The name of its limits' counters, if their windows have changed since it was its path."""
    recount: Hidden[Any] = hidden()
    """The `Recount` for a change that is under way."""
    dropped: Hidden[tuple[str, ...] | None] = hidden()
    """Meters that are out of use, and whose counters have not all been removed."""
    granted_until: Hidden[datetime | None] = hidden()
    """When its last grant expires. After that, a call does not look for any."""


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
    """An admin disallowed it, so a workflow's own reading cannot allow it again."""


@dataclass(frozen=True)
class Asked:
    """A rule that has asked people about a quote, and why. Its `text` may name a label's value."""

    budget: str
    rule: str
    text: str


@dataclass(frozen=True)
class Observation:
    """What a rule that is only observed would have done: its `outcome` is "refused" or "asked"."""

    budget: str
    rule: str
    outcome: str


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
    """An earlier form of the call needed people, so this one does whatever it costs."""
    lapsed: Hidden[bool] = hidden(False)
    """It has been seen to expire, so a clock that jumps back cannot revive it."""
    labels: dict[str, str] = field(default_factory=dict, repr=False)
    key: Hidden[tuple[str, ...] | None] = hidden()
    """The key's fields as text, so that a request can be found by them."""
    erased: Hidden[dict[str, list[str]] | None] = hidden()
    """Digests that stand for the labels once they are erased. See `labelled`."""
    also: Hidden[tuple[Amount, ...] | None] = hidden()
    """The same call measured in other units, such as a model's tokens."""
    asked: Hidden[tuple[Asked, ...] | None] = hidden()
    """The rules that have asked about it. They go on asking."""
    rejected: Hidden[str | None] = hidden()
    """The quote of this call, in any form, that a person turned down. Empty if not known."""


@dataclass(frozen=True)
class Reason:
    """Why a request needs people. `rule` is None for a budget's `approve_above`.

    `people` may answer for it, and `missing` is how many more of them must approve.
    """

    rule: str | None
    budget: str
    text: str
    people: tuple[str, ...]
    missing: int


@dataclass(frozen=True)
class Rejection:
    """A person rejected a request, so one rule asks about one value of its labels, its `subject`."""

    subject: str
    quote_id: str
    amount: Amount
    by: str
    reason: str
    at: datetime
    until: datetime


@dataclass(frozen=True)
class Grant:
    """A standing approval: the vote of `by` on the calls that it covers. `left` is of its `limit`."""

    id: str
    budget: str
    by: str
    limit: Amount
    created_at: datetime
    expires_at: datetime
    actions: tuple[str, ...] = ()
    where: dict[str, tuple[str, ...]] = field(default_factory=dict)
    note: str | None = None
    revoked_at: datetime | None = None
    # Worked out from its meter before a grant leaves the ledger.
    left: Amount = None  # type: ignore[assignment]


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
    """How many approvals of the same quote came before it."""


@dataclass(frozen=True)
class Operation:
    """One attempt to spend. `amount` is the quote's; `committed` is before `credited` comes off.

    `reason` says why it is released, unknown or disputed, and `code` which recheck released it.
    `key` has the key's fields as text, and `reference` is the receiver's own id for the payment.
    `observed` says what observed rules would have done. `lowered` says that the call asked for more,
    and was fitted to what was left. `pending` says that the receiver has accepted it and not finished,
    `reversed` that it succeeded and then failed, and `outside` that it was booked with `record`.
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
    """Its caller has reported that the call ended with no answer."""
    due_at: Hidden[datetime | None] = hidden()
    """When its reservation expires, or when it is next due a lookup."""
    rates: Hidden[dict[str, Decimal] | None] = hidden()
    """Its quote's rates, copied here so that settling need not read the quote."""
    args_digest: Hidden[str] = hidden("")
    """Its quote's, which tells a replay from a conflict."""
    claim: Hidden[str | None] = hidden()
    """The digest of the token that claimed its dispatch."""
    ordinal: Hidden[int] = hidden(0)
    """How many earlier operations with its identity were released."""
    labels: dict[str, str] = field(default_factory=dict, repr=False)
    key: tuple[str, ...] | None = field(default=None, repr=False)
    reference: str | None = None
    observed: tuple[Observation, ...] = ()
    lowered: bool = False
    erased: Hidden[dict[str, list[str]] | None] = hidden()
    """Digests that stand for the labels once they are erased. See `labelled`."""
    also: Hidden[tuple[Amount, ...] | None] = hidden()
    """The call measured in other units: what is held at first, and then what was used."""
    grants: Hidden[tuple[str, ...] | None] = hidden()
    """The meters of the grants that voted for it."""
    pending: bool = False
    reversed: bool = False
    outside: bool = False
    pending_until: Hidden[datetime | None] = hidden()
    """When the `within` of its first `Pending` ends."""
    by_person: Hidden[bool] = hidden(False)
    """A person settled it, and its receiver has not said the same."""
    failed: Hidden[bool] = hidden(False)
    """It is known to have failed for good, so a receiver's word that it succeeded is older news."""
    was_committed: Hidden[Amount | None] = hidden()
    was_credited: Hidden[Amount | None] = hidden()
    """Its figures before its last reversal."""
    callback_tries: Hidden[int | None] = hidden()
    """How often workers have tried its action's `settled`, or None if the action has none."""
    callback_at: Hidden[datetime | None] = hidden()
    """When a worker is to run `settled`. It is None once that has run for the present outcome."""
    retry_of: Hidden[str | None] = hidden()
    """The id of the first operation with its identity, if that is another."""
    unseen_key: Hidden[str | None] = hidden()
    """If its receiver never saw its idempotency key: "kept" for the next try, or "passed" to it."""
    origin: Hidden[str | None] = hidden()
    """The function that made it, as "module:Class.name", unless the action was given a name."""
    process: Hidden[str | None] = hidden()
    """Stands for the process that made it, if it has no key."""
    looked_up_at: Hidden[datetime | None] = hidden()
    lookup_endings: Hidden[tuple[str, ...] | None] = hidden()
    """Digests of the ways in which lookups have settled nothing. Each is journalled once."""


@dataclass(frozen=True)
class Call:
    """What a receiver is asked to do, or to look up. `args` is empty once pruned.

    `also` is what is held for it in other units, such as a model call's tokens.
    """

    operation_id: str
    idempotency_key: str
    digest: str
    action: str
    args: dict[str, Any] = field(repr=False)
    amount: Amount
    resource: str | None
    version: int | str | None
    deadline: datetime
    labels: dict[str, str] = field(default_factory=dict, repr=False)
    also: tuple[Amount, ...] = field(default=(), repr=False)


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
    """Running totals for one meter, unit and window. Held money is in the lifetime row alone."""

    meter: str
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


@dataclass(frozen=True)
class EarlyFailure:
    """A payment made outside the gate, whose failure was heard of before its success."""

    root: str
    reference: str
    reason: str
