"""Which of Earmark's errors a durable engine should try again."""

from __future__ import annotations

from earmark.values.errors import ApprovalRequired, EarmarkError, OutcomeUnknown, Unavailable


def is_final(error: BaseException) -> bool:
    """False for what a lookup, an approver or a restart will mend, and for errors not Earmark's."""
    mends = OutcomeUnknown | ApprovalRequired | Unavailable
    return isinstance(error, EarmarkError) and not isinstance(error, mends)
