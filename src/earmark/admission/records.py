"""What the ledger knows about events and jobs."""

from __future__ import annotations

from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from operator import not_
from typing import TYPE_CHECKING, Annotated, Any, Protocol

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from earmark.values.clock import Instant, Span
from earmark.values.data import MAX_PAYLOAD, plain
from earmark.values.errors import Denied, InvalidInput
from earmark.values.labels import Labels
from earmark.values.limit import Limit
from earmark.values.names import Id, Path, Version
from earmark.values.validation import Hidden, hidden, invalid

WorkflowVersion = Annotated[int, Field(ge=1, lt=2**31)]


class Event(BaseModel):
    """Something that happened. With its source, `id` is its identity; the rest is its content.

    It asks for a job of `workflow`, at `workflow_version`. `resource` is the business object that it
    is about, and `version` that object's version. After `expires_at` its job may not start or spend.
    `data` is any JSON. `labels` go on its job, and on each call that the job makes. `spend_from`
    picks the job's budget, from among the workflow's `budgets`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    id: Id
    workflow: Id
    workflow_version: WorkflowVersion = 1
    resource: Id | None = None
    version: Version | None = None
    expires_at: Instant | None = None
    data: Annotated[Any, AfterValidator(lambda d: plain(d, MAX_PAYLOAD, "It"))] = Field(
        default=None, repr=False
    )
    # Left out when empty, so that an event without them is dumped as it was before they existed.
    labels: Labels = Field(default_factory=dict, repr=False, exclude_if=not_)
    spend_from: Path | None = Field(default=None, exclude_if=not_)

    def __hash__(self) -> int:
        return hash((self.id, self.workflow))

    if not TYPE_CHECKING:

        def __init__(self, /, **fields):
            try:
                super().__init__(**fields)
            except ValidationError as error:
                raise invalid(error, "Event", type(self).model_fields) from None
            if self.version is not None and self.resource is None:
                raise InvalidInput("Event: a version needs the resource that it is a version of.")


class Outcome(StrEnum):
    """What became of a delivery."""

    DUPLICATE = "duplicate"
    CONFLICT = "conflict"
    DENIED = "denied"
    UNSUPPORTED = "unsupported"
    EXPIRED = "expired"
    STALE = "stale"
    OVERLAP = "overlap"
    AHEAD = "ahead"
    ADMITTED = "admitted"
    UNREADABLE = "unreadable"


class ClaimOutcome(StrEnum):
    NOT_PENDING = "not_pending"
    EXPIRED = "expired"
    DENIED = "denied"
    SUPERSEDED = "superseded"
    CLAIMED = "claimed"


class JobState(StrEnum):
    WAITING = "waiting"
    PENDING = "pending"
    RUNNING = "running"
    UNKNOWN = "unknown"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    EXPIRED = "expired"
    DENIED = "denied"
    SUPERSEDED = "superseded"
    CANCELLED = "cancelled"


class Overlap(StrEnum):
    """What a new event does when its resource already has a job."""

    SKIP = "skip"
    ONCE = "once"
    COALESCE = "coalesce"
    QUEUE = "queue"
    REPLACE = "replace"
    ALLOW = "allow"


class Recheck(StrEnum):
    """Until when a job's version must still be the resource's."""

    DISPATCH = "dispatch"
    CLAIM = "claim"


@dataclass(frozen=True)
class Workflow:
    """Who runs a kind of job, on whose word, and with what money.

    `budgets` are globs over the budgets that an event may pick. With them, `budget` is only the
    default, and is None if there is none.
    """

    name: str
    actor: str
    budget: str | None
    limit: Limit | None = None
    sources: tuple[str, ...] = ()
    versions: tuple[int, ...] = (1,)
    overlap: Overlap = Overlap.SKIP
    lease: Span = timedelta(seconds=60)
    max_attempts: int = 3
    max_wait: Span = timedelta(days=7)
    recheck: Recheck = Recheck.DISPATCH
    budgets: tuple[str, ...] = ()


@dataclass(frozen=True)
class Schedule:
    """A source of timed events. `next_at` is its next tick, and `missed_at` the last that it missed."""

    name: str
    cron: str
    workflow: str
    workflow_version: int = 1
    timezone: str = "UTC"
    catch_up: Span = timedelta(hours=1)
    paused: bool = False
    next_at: datetime | None = None
    missed_at: datetime | None = None


@dataclass(frozen=True)
class Decision:
    """The recorded answer to a delivery. For a duplicate, `original` is the first outcome."""

    outcome: Outcome
    job_id: str | None = None
    original: Outcome | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Delivery:
    """An event as it was received, with its decision. `data` is None once pruned.

    `variant` is empty for the first content under an identity, and a conflict's digest otherwise.
    """

    id: str
    source: str
    variant: str
    workflow: str
    workflow_version: int
    resource: str | None
    version: int | str | None
    expires_at: datetime | None
    data: Any = field(repr=False)
    digest: str
    received_at: datetime
    budget: str | None
    outcome: Outcome
    original: Outcome
    reason: str | None = None
    job_id: str | None = None
    pruned: bool = False
    labels: dict[str, str] = field(default_factory=dict, repr=False, hash=False)
    spend_from: str | None = None

    @property
    def event(self) -> Event:
        return Event.model_construct(**{name: getattr(self, name) for name in Event.model_fields})


@dataclass(frozen=True)
class Position:
    source: str
    part: str
    position: int | str


class Saver(Protocol):
    """How a running job's state reaches its ledger."""

    def save(self, job_id: str, state: Any) -> None: ...

    async def save_async(self, job_id: str, state: Any) -> None: ...


saver: ContextVar[Saver | None] = ContextVar("earmark.saver", default=None)


@dataclass(frozen=True)
class Job:
    """The work that one event started. It spends in the task `<budget>/<id>`.

    `version` is the resource's version that it is pinned to, `errors` has one line for each failed
    attempt, and `due_at` is when a worker next looks at it: to retry, or as a lease or wait ends.
    `labels` are its event's.
    """

    id: str
    state: JobState
    workflow: str
    workflow_version: int
    budget: str
    source: str
    event_id: str
    resource: str | None
    version: int | str | None
    expires_at: datetime | None
    created_at: datetime
    attempts: int = 0
    errors: tuple[str, ...] = ()
    reason: str | None = None
    saved: Any = field(default=None, repr=False)
    waiting_for: str | None = None
    due_at: datetime | None = None
    finished_at: datetime | None = None
    # What its workflow's overlap policy groups it by: its resource, or the schedule that made it.
    overlap_group: Hidden[str | None] = hidden()
    # Orders jobs by when they became ready, whatever any clock says.
    turn: Hidden[int] = hidden(0)
    # The fingerprint of its latest lease.
    lease: Hidden[str | None] = hidden()
    # It has been claimed at least once. `attempts` cannot tell, since a wait gives one back.
    started: Hidden[bool] = hidden(False)
    # How many of its operations are unknown.
    unknown: Hidden[int] = hidden(0)
    # The state that it ends in once none of them is. With None, it is tried again.
    verdict: Hidden[JobState | None] = hidden()
    # Its attempts before an admin last retried it, which no longer count against `max_attempts`.
    attempts_before_retry: Hidden[int] = hidden(0)
    # When it first waited for an approval in this attempt. `max_wait` runs from then.
    waited_since: Hidden[datetime | None] = hidden()
    # How many times in a row it could not start. Its next wait doubles with each.
    put_off: Hidden[int] = hidden(0)
    # Its event picked its budget, which must go on matching its workflow's `budgets`.
    for_tenant: Hidden[bool] = field(default=False, repr=False, compare=False, kw_only=True)
    labels: dict[str, str] = field(default_factory=dict, repr=False, hash=False, kw_only=True)
    # Not stored with the job: `with_event` adds it before a job leaves the ledger.
    event: Event = field(default=None, repr=False)  # type: ignore[assignment]

    @property
    def task(self) -> str:
        return f"{self.budget}/{self.id}"

    def save(self, state: Any) -> None:
        """Keep `state`, which is JSON data, for a later attempt. That finds it in `saved`."""
        _saver().save(self.id, state)
        object.__setattr__(self, "saved", state)

    async def save_async(self, state: Any) -> None:
        """Keep `state` as `save` does, without blocking the event loop."""
        await _saver().save_async(self.id, state)
        object.__setattr__(self, "saved", state)


def _saver() -> Saver:
    if (current := saver.get()) is None:
        raise Denied("Only a job's own run may save its state. Call this inside its handler.")
    return current


@dataclass(frozen=True)
class JobClaim:
    """The answer to a claim. Only `claimed` has a `lease`, the token that fences this run."""

    outcome: ClaimOutcome
    job: Job
    lease: str | None = field(default=None, repr=False)
    actor: str | None = None
    lease_for: Span | None = None
