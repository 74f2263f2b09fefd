"""A refusal, in words that a model can act on.

An error's own message is for programmers: it tells them to reconcile, or to use another key. A
model that took such advice would pay twice, so it gets the facts and advice of its own.
"""

from __future__ import annotations

from earmark.spending.records import OperationState
from earmark.values.clock import stamp
from earmark.values.errors import (
    ApprovalRejected,
    ApprovalRequired,
    Conflict,
    Denied,
    EarmarkError,
    Expired,
    InvalidInput,
    OutcomeUnknown,
    OverBudget,
    ResourceChanged,
    Unavailable,
)
from earmark.values.limit import Window

_LEAVE_IT = "Do not retry it, with these arguments or with others."
_SO_FAR = {
    OperationState.SUCCEEDED: "succeeded",
    OperationState.UNKNOWN: "may have taken effect",
}


def for_model(error: EarmarkError) -> str:
    """The error's code, what did or did not happen, and what to do next."""
    return f"{error.code}: {_explain(error)}"


def _explain(error: EarmarkError) -> str:
    match error:
        case OverBudget():
            return _over_budget(error)
        case OutcomeUnknown(operation=earlier):
            return (
                f"The outcome of {earlier.action} for {earlier.amount} is unknown: it may have "
                f"taken effect. {_LEAVE_IT} Tell the user that it is being checked ({earlier.id})."
            )
        case ApprovalRequired(quote=quote):
            names = [reason.rule for reason in error.reasons if reason.rule and reason.missing]
            why = f", under the rule {' and the rule '.join(names)}" if names else ""
            return (
                f"Not done yet. A person must approve {quote.action} for {quote.amount} "
                f"({quote.id}){why}. Tell the user so. Once it is approved, make exactly the same call; "
                "do not change or split it to avoid the approval."
            )
        case ApprovalRejected(quote=quote, reason=reason):
            return (
                f"Not done. A person rejected {quote.action} for {quote.amount}. Their reason: "
                f"{str(reason).rstrip('.')}. Do not repeat the call. If their reason allows "
                "something else, you may ask people again with other arguments."
            )
        case Conflict(operation=earlier) if earlier is not None:
            return (
                f"Not done. An earlier {earlier.action} for the same thing, for {earlier.amount} "
                f"and with other arguments, {_SO_FAR.get(earlier.state, 'is under way')}. "
                f"{_LEAVE_IT}"
            )
        case Conflict():
            return f"Not done. This was already asked for elsewhere. {_LEAVE_IT}"
        case Expired(operation=earlier) if earlier is not None:
            return (
                f"{earlier.action} has already succeeded, and its result is no longer kept. "
                f"{_LEAVE_IT}"
            )
        case Denied(rule=rule) if rule is not None:
            return (
                f"Not done. The rule {rule} does not allow this call, at any amount. Do not retry it "
                "or look for a way round the rule: tell the user."
            )
        case InvalidInput(rule=rule) if rule is not None:
            return (
                f"Not done. The rule {rule} needs to know who or what this call is for. If you left "
                "out an argument that says so, give it; otherwise tell the user."
            )
        case InvalidInput():
            return f"Not done. {error} Correct the arguments if they are at fault."
        case ResourceChanged():
            return f"Not done. {error}"
        case Unavailable():
            return "Not done. Spending cannot be checked just now. Make the same call later."
        case _:
            return f"Not done. {error} You cannot change this: tell the user, and do not retry."


def _over_budget(error: OverBudget) -> str:
    what = f"the rule {error.rule}" if error.rule else "the budget"
    words = f"Not done. {error.requested} is more than {what} allows."
    if (balance := error.balance) is None:
        return f"{words} Ask for less only if that is still of use; otherwise tell the user."
    if balance.limit.window is Window.CALL:
        return (
            f"{words} One call may be for at most {balance.capacity}. Ask for less only if that is "
            "still of use, and do not split the call; otherwise tell the user."
        )
    left = balance.available if balance.available.value > 0 else f"0 {balance.available.unit}"
    words += f" Of {balance.limit}, {left} is left"
    if balance.resets_at:
        words += f" until {stamp(balance.resets_at)}"
    return f"{words}. Stay within that, or tell the user that it cannot be done."
