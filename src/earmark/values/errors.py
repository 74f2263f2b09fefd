"""Every way that Earmark says no."""

from __future__ import annotations

import reprlib
from enum import StrEnum
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from earmark.spending.records import Approval, Balance, Hold, Operation, Quote, Reason
    from earmark.values.amount import Amount


class Code(StrEnum):
    """The stable name of an error."""

    INVALID_INPUT = "invalid_input"
    NOT_FOUND = "not_found"
    DENIED = "denied"
    CONFLICT = "conflict"
    EXPIRED = "expired"
    RESOURCE_CHANGED = "resource_changed"
    APPROVAL_REQUIRED = "approval_required"
    APPROVAL_REJECTED = "approval_rejected"
    APPROVAL_MISMATCH = "approval_mismatch"
    APPROVAL_USED = "approval_used"
    OVER_BUDGET = "over_budget"
    LEASE_LOST = "lease_lost"
    OUTCOME_UNKNOWN = "outcome_unknown"
    UNAVAILABLE = "unavailable"
    CORRUPT = "corrupt"


class EarmarkError(Exception):
    """A refusal or a failure, with a stable `code` and its facts as attributes."""

    code: ClassVar[Code]

    def __init__(self, message: str, /, **facts: Any) -> None:
        super().__init__(message)
        vars(self).update(facts)

    @property
    def facts(self) -> dict[str, Any]:
        """The attributes that this error carries, by name."""
        return {name: fact for name, fact in vars(self).items() if not name.startswith("_")}


class InvalidInput(EarmarkError, ValueError):
    """A value cannot be used as given."""

    code = Code.INVALID_INPUT
    rule: str | None = None


class NotFound(EarmarkError):
    """Nothing has that id or path."""

    code = Code.NOT_FOUND


class Denied(EarmarkError):
    """The actor lacks the role, the resource is not allowed, the budget is frozen, or a `rule` says no."""

    code = Code.DENIED
    rule: str | None = None
    reason: str | None = None


class Conflict(EarmarkError):
    """The identity is taken by other content, or the question already has another answer."""

    code = Code.CONFLICT
    operation: Operation | None = None


class Expired(EarmarkError):
    """A quote or job is past its time, or a finished operation's result is no longer kept."""

    code = Code.EXPIRED
    operation: Operation | None = None


class ResourceChanged(EarmarkError):
    """The resource is no longer at the version that the work was based on."""

    code = Code.RESOURCE_CHANGED
    resource: str
    version: int | str | None


class ApprovalRequired(EarmarkError):
    """People must approve `quote` first."""

    code = Code.APPROVAL_REQUIRED
    quote: Quote
    approval: Approval
    reasons: tuple[Reason, ...] = ()


class ApprovalRejected(EarmarkError):
    """The quote was rejected, or its approval was revoked."""

    code = Code.APPROVAL_REJECTED
    quote: Quote
    reason: str | None = None


class ApprovalMismatch(EarmarkError):
    """The digest or the approval belongs to another quote."""

    code = Code.APPROVAL_MISMATCH


class ApprovalUsed(EarmarkError):
    """The approval has already paid for an operation."""

    code = Code.APPROVAL_USED
    operation_id: str


class OverBudget(EarmarkError):
    """A limit cannot bear the amount. `balance` is None if the caller may not read that budget."""

    code = Code.OVER_BUDGET
    budget: str
    requested: Amount
    balance: Balance | None = None
    holds: tuple[Hold, ...] = ()
    rule: str | None = None


class LeaseLost(EarmarkError):
    """This run no longer holds its job."""

    code = Code.LEASE_LOST
    job_id: str


class OutcomeUnknown(EarmarkError):
    """`operation` may have taken effect. Its money stays held until evidence arrives."""

    code = Code.OUTCOME_UNKNOWN
    operation: Operation


class Unavailable(EarmarkError):
    """The ledger could not be reached in time. Nothing was dispatched."""

    code = Code.UNAVAILABLE


class Corrupt(EarmarkError):
    """Stored data is damaged or was changed from outside."""

    code = Code.CORRUPT


BY_CODE: dict[Code, type[EarmarkError]] = {e.code: e for e in EarmarkError.__subclasses__()}

for _public in (EarmarkError, *BY_CODE.values()):
    _public.__module__ = "earmark"  # A traceback names the class as it is imported.


class _Glimpse(reprlib.Repr):
    """Writes out little of a value, however long, deep or self-repeating it is."""

    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxstring, self.maxother = 2, 200, 200

    def repr_int(self, x: int, level: int) -> str:
        return "a huge number" if x.bit_length() > 256 else repr(x)


def shown(value: object) -> str:
    """Someone's value as a message may carry it: escaped and short."""
    text = repr(value[:80]) if isinstance(value, str | bytes) else _Glimpse().repr(value)
    return text if len(text) <= 80 else text[:77] + "..."


def escaped(text: str) -> str:
    """Text as a person may be shown it, with no control or direction-changing character."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


class _MissingExtra(InvalidInput, ModuleNotFoundError):
    """So that `except ImportError` works around an optional import."""


def missing_extra(feature: str, extra: str) -> InvalidInput:
    """The error for an optional feature whose packages are not installed."""
    return _MissingExtra(
        f"{feature} needs the extra '{extra}'. Install Earmark again with it: "
        f"pip install '/path/to/earmark[{extra}]'"
    )
