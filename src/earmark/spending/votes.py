"""Who must approve a quote, and whether enough of them have. No I/O."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from earmark.spending import checks, rules
from earmark.spending.checks import Budgets, PinnedRates, worth
from earmark.spending.records import Approval, Budget, Quote, Reason
from earmark.spending.transitions import GRANTED, PENDING, REJECTED, REVOKED, USED
from earmark.spending.verdict import Put, Verdict, refuse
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

CHANGED = "it has changed, or was turned down, since it was first put to people"


def is_above_threshold(budget: Budget, amount: Amount, rates: PinnedRates) -> bool:
    """An amount that cannot be compared with any threshold counts as above."""
    above = [
        value > threshold.micros
        for threshold in budget.approve_above
        if (value := worth(amount.micros, amount.unit, rates, threshold.unit)) is not None
    ]
    return any(above) if above else bool(budget.approve_above)


def deciders(budgets: Budgets, quote: Quote) -> list[int]:
    """The depths of the budgets whose approvers must agree, whatever the rules say."""
    depths = [
        depth
        for depth, budget in enumerate(budgets)
        if budget.approve_above and is_above_threshold(budget, quote.amount, quote.rates)
    ]
    # A call that a person turned down needs somebody, even if the rule that asked has gone.
    unasked = quote.rejected is not None and not any(rules.asking(budgets, quote))
    if (quote.escalated or unasked) and not depths:
        return [max((i for i, b in enumerate(budgets) if b.approve_above), default=0)]
    return depths


class Ask(NamedTuple):
    """A threshold or a rule that needs `quorum` of `people`."""

    depth: int
    rule: str | None
    text: str
    people: tuple[str, ...]
    quorum: int

    def missing(self, voters: Iterable[str]) -> int:
        return max(0, self.quorum - len(set(voters).intersection(self.people)))


def approvers(budgets: Budgets) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*(name for b in budgets for name in b.approvers), ADMIN]))


def asks(budgets: Budgets, quote: Quote) -> list[Ask]:
    """All that today's policy asks about a quote. With nothing, the proposer is enough."""
    found = []
    for depth in deciders(budgets, quote):
        budget, text = budgets[depth], CHANGED
        if is_above_threshold(budget, quote.amount, quote.rates):
            text = (
                f"{budget.path} needs approval above {' or '.join(map(str, budget.approve_above))}"
            )
        found.append(Ask(depth, None, text, approvers(budgets[: depth + 1]), budget.quorum))
    for depth, rule, text in rules.asking(budgets, quote) if quote.asked else ():
        if isinstance(rule.ask, tuple):
            people, quorum = tuple(dict.fromkeys(rule.ask)), 1
        else:
            people, quorum = approvers(budgets[: depth + 1]), budgets[depth].quorum
        found.append(Ask(depth, rule.name, text, people, rule.quorum or quorum))
    return [a._replace(people=tuple(p for p in a.people if p != quote.proposer)) for a in found]


def missing(budgets: Budgets, quote: Quote, voters: Iterable[str]) -> int:
    """How many more people must approve. One vote counts for each rule that asks that person."""
    voted = set(voters)
    if not (asked := asks(budgets, quote)):
        return 0 if quote.proposer in voted or not voted.isdisjoint(approvers(budgets)) else 1
    more = 0
    while unmet := [ask for ask in asked if ask.missing(voted)]:
        useful = Counter(person for ask in unmet for person in ask.people if person not in voted)
        if len(unmet) == 1 or not useful:
            return more + max(ask.missing(voted) for ask in unmet)
        voted.add(useful.most_common(1)[0][0])
        more += 1
    return more


def counts(budgets: Budgets, quote: Quote, actor: str) -> bool:
    """Whether this actor is one of the people who are being asked."""
    if asked := asks(budgets, quote):
        return any(actor in ask.people for ask in asked)
    return actor in approvers(budgets) and actor != quote.proposer


def is_named(budgets: Budgets, quote: Quote, actor: str) -> bool:
    """Whether a rule asks this actor by name, which lets them see and answer this one request."""
    return any(
        isinstance(r.ask, tuple) and actor in r.ask for _, r, _ in rules.asking(budgets, quote)
    )


def can_be_asked(budgets: Budgets, actor: str) -> bool:
    named = (rule.ask for b in budgets for rule in b.rules if isinstance(rule.ask, tuple))
    return actor in approvers(budgets) or any(actor in people for people in named)


def check_may_answer(budgets: Budgets, quote: Quote, actor: str) -> None:
    if actor == quote.proposer or not is_named(budgets, quote, actor):
        checks.check_approver(budgets, actor, quote.proposer)


def reasons(
    budgets: Budgets, quote: Quote, voters: Sequence[str], reader: str
) -> tuple[Reason, ...]:
    """Why a quote needs people. A rule's totals are only for those who may read its budget or answer."""
    found = []
    for ask in asks(budgets, quote):
        path, text = budgets[ask.depth].path, ask.text
        if reader not in ask.people and not checks.may_read(budgets[: ask.depth + 1], reader):
            text = (
                f"the rule {ask.rule} of {path} asks about it"
                if ask.rule
                else f"{path} asks about it"
            )
        # An admin may always stand in for an approver, and is named only if it comes to that.
        others = tuple(person for person in ask.people if person != ADMIN)
        by_name = ask.rule is not None and is_named(budgets, quote, ADMIN)
        people = ask.people if by_name or len(others) < ask.quorum else others
        found.append(Reason(ask.rule, path, text, people, ask.missing(voters)))
    return tuple(found)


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
            f"{approval.reason}. Do not retry it. You may ask people again with other arguments.",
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


def required(
    budgets: Budgets, quote: Quote, approval: Approval, voters: Sequence[str]
) -> ApprovalRequired:
    count, why = missing(budgets, quote, voters), reasons(budgets, quote, voters, quote.proposer)
    more = " more" * any(voter != quote.proposer for voter in voters)
    words = f"{quote.action} for {quote.amount} needs {count}{more} approval{'s' * (count > 1)}. "
    listed = any(budget.approvers for budget in budgets)
    who = "An approver" if listed else "Its budget lists no approvers, but an admin"
    # A reason's text may have a label's value, so it stays out of these words, which are journalled.
    for reason in why:
        if reason.rule is not None and reason.missing:
            names = " or ".join([name for name in reason.people if name not in voters][:5])
            words += f"The rule {reason.rule} of {reason.budget} asks {names or 'people'}. "
            who = "They"
    return ApprovalRequired(
        f"{words}{who} can run `earmark approve {quote.id}`; then make the same call again.",
        quote=quote,
        approval=approval,
        reasons=why,
    )
