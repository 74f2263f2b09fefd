"""Who must approve a quote, and whether enough of them have. No I/O."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime

from earmark.spending import checks
from earmark.spending.checks import Budgets, PinnedRates, has_role, worth
from earmark.spending.records import Approval, Budget, Quote
from earmark.spending.transitions import GRANTED, PENDING, REJECTED, REVOKED, USED
from earmark.spending.verdict import MoveApproval, Outcome, Put, Verdict, refuse
from earmark.values.amount import Amount
from earmark.values.errors import (
    ApprovalMismatch,
    ApprovalRejected,
    ApprovalRequired,
    ApprovalUsed,
    Expired,
    NotFound,
)
from earmark.values.names import ADMIN
from earmark.values.records import replace


def is_above_threshold(budget: Budget, amount: Amount, rates: PinnedRates) -> bool:
    """An amount that cannot be compared with any threshold counts as above."""
    above = [
        value > threshold.micros
        for threshold in budget.approve_above
        if (value := worth(amount.micros, amount.unit, rates, threshold.unit)) is not None
    ]
    return any(above) if above else bool(budget.approve_above)


def deciders(budgets: Budgets, quote: Quote) -> list[int]:
    """The depths of the budgets whose approvers must agree. With none, the proposer is enough."""
    depths = [i for i, b in enumerate(budgets) if is_above_threshold(b, quote.amount, quote.rates)]
    if quote.escalated and not depths:
        return [max((i for i, b in enumerate(budgets) if b.approve_above), default=0)]
    return depths


def missing(budgets: Budgets, quote: Quote, votes: Iterable[str]) -> int:
    """How many more votes today's policy asks for."""

    def people(depth: int) -> int:
        above = budgets[: depth + 1]
        others = set(votes) - {quote.proposer}
        return sum(voter == ADMIN or has_role(above, voter, "approvers") for voter in others)

    if depths := deciders(budgets, quote):
        return max(0, *(budgets[depth].quorum - people(depth) for depth in depths))
    return 0 if quote.proposer in votes or people(len(budgets)) else 1


def counts(budgets: Budgets, quote: Quote, actor: str) -> bool:
    """Whether this actor is one of the people who are being asked."""
    depth = max(deciders(budgets, quote), default=len(budgets))
    listed = actor == ADMIN or has_role(budgets[: depth + 1], actor, "approvers")
    return listed and actor != quote.proposer


def blank(quote: Quote, id: str, ordinal: int = 0, votes: tuple[str, ...] = ()) -> Approval:
    return Approval(id, quote.id, quote.budget, PENDING, votes, quote.expires_at, ordinal=ordinal)


def is_open(approval: Approval) -> bool:
    return approval.state in (PENDING, GRANTED)


def check_exists(id: str, approval: Approval | None) -> Approval:
    if approval is None:
        raise NotFound(f"There is no approval {id}. Use the id that approve returned.")
    return approval


def check_not_refused(quote: Quote, approval: Approval) -> None:
    if approval.state in (REJECTED, REVOKED):
        raise ApprovalRejected(
            f"The request to {quote.action} for {quote.amount} ({quote.id}) was {approval.state}: "
            f"{approval.reason}. Do not retry it.",
            quote=quote,
            reason=approval.reason,
        )


def check_unused(approval: Approval) -> None:
    if approval.state is USED:
        raise ApprovalUsed(
            f"The approval {approval.id} was used by the operation {approval.operation_id}. "
            "Paying again takes a new approval.",
            operation_id=approval.operation_id,
        )


def check_usable(quote: Quote, approval: Approval) -> None:
    """Refuse an approval that no further vote could make pay for this quote."""
    if approval.quote_id != quote.id:
        raise ApprovalMismatch(f"{approval.id} approves another quote. Approve {quote.id} itself.")
    check_not_refused(quote, approval)
    check_unused(approval)


def expired(quote: Quote, now: datetime) -> Verdict | None:
    """The refusal of a quote that is past its time, which also records that it is."""
    try:
        checks.check_fresh(quote, now)
    except Expired as refusal:
        lapsed = checks.newly_lapsed(quote, now)
        return refuse(refusal, Put(lapsed)) if lapsed else refuse(refusal)
    return None


def required(budgets: Budgets, quote: Quote, approval: Approval) -> ApprovalRequired:
    count = missing(budgets, quote, approval.votes)
    more = " more" * any(voter != quote.proposer for voter in approval.votes)
    listed = any(budget.approvers for budget in budgets)
    who = "An approver" if listed else "Its budget lists no approvers, but an admin"
    return ApprovalRequired(
        f"{quote.action} for {quote.amount} needs {count}{more} approval{'s' * (count > 1)}. "
        f"{who} can run `earmark approve {quote.id}`; then make the same call again.",
        quote=quote,
        approval=approval,
    )


def ask_again(budgets: Budgets, quote: Quote, approval: Approval) -> Verdict:
    """A stored approval lacks votes. If it was granted, the policy has since tightened."""
    pending = replace(approval, state=PENDING)
    changes = [MoveApproval(quote, approval, pending)] if approval.state is GRANTED else []
    return Verdict(Outcome.ASK, changes, refusal=required(budgets, quote, pending))
