"""What a receiver, or a person, can say of a call."""

from __future__ import annotations

from collections.abc import Awaitable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Annotated, Any, Literal, Protocol

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, with_config

from earmark.spending.records import Call
from earmark.values.amount import Amount, AmountLike
from earmark.values.clock import Span, duration
from earmark.values.data import MAX_RESULT, plain
from earmark.values.errors import escaped
from earmark.values.interruptions import is_interruption
from earmark.values.names import clip
from earmark.values.records import replace

MAX_REFERENCE = 255
PENDING_WITHIN = timedelta(days=7)


def reference_text(reference: object) -> str | None:
    """A receiver's id, made to fit an index. Evidence is never refused for its wording."""
    return escaped(str(reference)[:MAX_REFERENCE].strip())[:MAX_REFERENCE] or None


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Applied:
    """The effect happened. With no `amount`, it cost what was quoted.

    `digest` is that of the call which the receiver says it ran, if it keeps one. `reference` is
    the receiver's own id for the payment.
    """

    result: Any = field(default=None, repr=False)
    amount: AmountLike | None = None
    digest: str | None = None
    reference: str | None = field(default=None, kw_only=True)
    result_gone: bool = field(default=False, kw_only=True, repr=False)
    kind: Literal["applied"] = field(default="applied", kw_only=True, repr=False)

    def __post_init__(self) -> None:
        if self.amount is not None:
            object.__setattr__(self, "amount", Amount.parse(self.amount))
        if self.digest is not None:
            object.__setattr__(self, "digest", clip(str(self.digest)))
        if self.reference is not None:
            object.__setattr__(self, "reference", reference_text(self.reference))


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class NoEffect:
    """No effect happened, and none still can.

    `keep_key` says that the receiver never saw the idempotency key, so the next try sends it again.
    """

    reason: str
    keep_key: bool = field(default=False, kw_only=True, repr=False)
    kind: Literal["no_effect"] = field(default="no_effect", kw_only=True, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "reason", clip(str(self.reason)))


class Pending(Exception):
    """Raise this from a call or a lookup if the receiver has accepted it and has not finished.

    The money stays held, and lookups go on. `reference` is the receiver's own id for the payment.
    `within` is how long it may take, in seconds or as a timedelta: until then nobody is alarmed.
    """

    def __init__(
        self, reference: str | None = None, within: float | timedelta = PENDING_WITHIN
    ) -> None:
        self.reference = None if reference is None else reference_text(reference)
        self.within = duration(within)
        super().__init__(self.reference, self.within)

    def __str__(self) -> str:
        return f"The receiver has accepted {self.reference or 'the call'}, and has not finished."


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Accepted:
    """The receiver has accepted the call, and should finish `within` this many seconds."""

    reference: str | None = None
    within: Span = PENDING_WITHIN
    kind: Literal["pending"] = field(default="pending", kw_only=True, repr=False)

    def __post_init__(self) -> None:
        if self.reference is not None:
            object.__setattr__(self, "reference", reference_text(self.reference))


class Receiver(Protocol):
    """The service that takes the money. Its methods may be plain or async.

    It may also have `lookup(call)`, `cancel(call)`, `enforces_deadline` and `remembers_for`.
    """

    def apply(self, call: Call, /) -> Applied | NoEffect | Awaitable[Applied | NoEffect]:
        """Send `call` once, with its idempotency key. Raise if the outcome is not known."""
        ...


def _storable(evidence: Applied | NoEffect | Accepted) -> Applied | NoEffect | Accepted:
    if not isinstance(evidence, Applied):
        return evidence
    try:
        result = plain(evidence.result, MAX_RESULT, "The result")
    except Exception as error:
        if is_interruption(error):
            raise
        # The money has moved, and that must be recorded even if the receipt cannot be.
        return replace(evidence, result=None, result_gone=True)
    return replace(evidence, result=result)


Evidence = Annotated[Applied | NoEffect, Field(discriminator="kind"), AfterValidator(_storable)]


def as_report(said: Any) -> Any:
    """A `Pending` as the ledger takes it. Anything else is left as it is."""
    return Accepted(said.reference, said.within) if isinstance(said, Pending) else said


Report = Annotated[
    Applied | NoEffect | Accepted,
    Field(discriminator="kind"),
    BeforeValidator(as_report),
    AfterValidator(_storable),
]
"""What a receiver can say: evidence, or that it has not finished."""
