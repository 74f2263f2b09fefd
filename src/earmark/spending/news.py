"""What a decision has to tell people. No I/O: `notifications` finds who listens, and sends it."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from earmark.spending.records import Approval, Balance, Operation, Quote
from earmark.values.records import replace


class Occasion(StrEnum):
    APPROVAL = "approval"
    UNKNOWN = "unknown"
    DISPUTE = "dispute"
    CONTRADICTION = "contradiction"
    BUDGET = "budget"
    OVERDUE = "overdue"
    REVERSAL = "reversal"


@dataclass(frozen=True)
class News:
    """Each listener hears once of one `about`. Facts are never arguments."""

    occasion: Occasion
    budget: str
    about: str
    facts: dict[str, Any]
    percent: int = 100
    """It is only for listeners whose own `percent` is no higher."""
    since: datetime | None = None
    """When the wait began, for an occasion that is news only after a delay."""


def approval_requested(quote: Quote, approval: Approval) -> News:
    """It has no facts, since a request's message is worded when it is sent."""
    return News(Occasion.APPROVAL, quote.budget, approval.id, {}, since=quote.created_at)


def operation_in_doubt(occasion: Occasion, o: Operation) -> News:
    facts = {"id": o.id, "amount": o.committed if o.settled_at else o.held, "budget": o.budget}
    facts |= {"actor": o.actor, "action": o.action, "reason": o.reason}
    return News(occasion, o.budget, o.id, facts)


def payment_reversed(paid: Operation, reason: str) -> News:
    """`paid` is the operation as it was before the reversal."""
    news = operation_in_doubt(Occasion.REVERSAL, paid)
    return replace(news, facts=news.facts | {"reason": reason})


def budget_filled(balance: Balance, percent: int) -> News:
    """Each listener hears once for each limit and window."""
    about = f"{balance.budget}/{balance.limit}/{balance.resets_at}"
    facts = {"id": balance.budget, "budget": balance.budget, "limit": balance.limit}
    facts |= {"percent": percent, "available": balance.available}
    return News(Occasion.BUDGET, balance.budget, about, facts, min(percent, 100))
