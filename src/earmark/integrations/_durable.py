"""Which of Earmark's errors a durable engine should try again."""

from __future__ import annotations

from earmark.values.errors import ApprovalRequired, EarmarkError, OutcomeUnknown, Unavailable


def is_final(error: BaseException) -> bool:
    """False for what a lookup, an approver or time will mend, and for errors not Earmark's."""
    if not isinstance(error, EarmarkError):
        return False
    receiver_was_busy = getattr(error, "_temporary", False)
    return not (
        receiver_was_busy or isinstance(error, OutcomeUnknown | ApprovalRequired | Unavailable)
    )
