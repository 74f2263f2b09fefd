"""All that a person must see before answering a request, or saying what became of a payment."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from earmark.console import glossary
from earmark.console.contents import Contents, contents
from earmark.console.display import place
from earmark.console.freezes import Freeze, freezes_on
from earmark.console.glossary import Status
from earmark.console.viewer import is_approver, may_read, readable
from earmark.spending import (
    answers,
    approvals,
    checks,
    counters,
    decide,
    meters,
    transitions,
    votes,
)
from earmark.spending.access import budgets_on, load_quote
from earmark.spending.answers import Answer
from earmark.spending.inbox import InboxItem
from earmark.spending.listing import Listing
from earmark.spending.records import Approval, Balance, Operation, Quote
from earmark.spending.tables import OPERATIONS, RESOURCES
from earmark.spending.transitions import PENDING, RESERVED, SUCCEEDED, UNKNOWN
from earmark.store.paging import bytes_of
from earmark.store.tx import Tx
from earmark.values.amount import Amount, from_micros
from earmark.values.errors import Code, Denied
from earmark.values.names import ADMIN

MAX_LABELS_TOLD = 4
MAX_EARLIER = 10
_BRIEF = {"rows": 12, "width": 400}
_IN_FULL = {"rows": 10**6, "width": 10**7}


class Cause(NamedTuple):
    """The event behind a request."""

    id: str
    source: str
    workflow: str


class TurnedDown(NamedTuple):
    """An earlier request that a person rejected, or whose approval they took back."""

    quote: Quote
    answer: Answer
    reason: str | None


class Earlier(NamedTuple):
    """The other payments that have one of a request's labels. With `more`, only the latest."""

    label: str
    value: str
    payments: list[Operation]
    more: bool

    @property
    def paid(self) -> list[Amount]:
        totals: dict[str, int] = {}
        for one in self.payments:
            if one.state is SUCCEEDED:
                net = one.committed.micros - one.credited.micros
                totals[one.amount.unit] = totals.get(one.amount.unit, 0) + net
        return [from_micros(micros, unit) for unit, micros in totals.items()]


class Obstacle(NamedTuple):
    """What would stop a request now, approved or not. Its words have no figures."""

    words: str
    freezes: list[Freeze]


class Request(NamedTuple):
    """A request and how it stands. `operation` is the payment that it became."""

    quote: Quote
    approval: Approval | None
    operation: Operation | None
    status: Status
    can_revoke: bool


@dataclass(frozen=True)
class Proposal:
    """What both kinds of card show."""

    item: InboxItem
    args: Contents | None
    cause: Cause | None
    top: str | None
    """The highest budget on its path that the reader may see, if there is one."""


@dataclass(frozen=True)
class RequestCard(Proposal):
    request: Request
    answers: list[Answer]
    turned_down: list[TurnedDown]
    earlier: list[Earlier]
    obstacle: Obstacle | None
    left: list[tuple[Balance, Amount]]
    less_above: bool
    """A budget that the reader may not see would have less left than any in `left`."""
    can_approve: bool
    can_reject: bool


@dataclass(frozen=True)
class PaymentCard(Proposal):
    status: Status
    last_lookup: datetime | None
    may_arrive_until: datetime | None
    can_resolve: bool
    can_cancel: bool


def request_of(tx: Tx, quote: Quote, missing: int | None = None) -> Request:
    """`missing` is how many votes it lacks, if that has been worked out already."""
    approval, budgets = approvals.latest(tx, quote.id), budgets_on(tx, quote.budget)
    used = approval is not None and approval.state is transitions.USED
    operation = tx.get(OPERATIONS, approval.operation_id or "") if approval and used else None
    expired, voters = checks.has_lapsed(quote, tx.now), approval.votes if approval else ()
    is_open = not expired and (approval is None or votes.is_open(approval))
    if missing is None:
        missing = approvals.outlook(tx, budgets, quote, voters)[0].missing if is_open else 0
    unsent = operation is not None and operation.state is RESERVED
    if operation is None or unsent:
        status = glossary.of_request(approval, expired, 0 if unsent else missing)
    else:
        status = glossary.of_payment(operation, tx.now)
    given = status is glossary.APPROVED or (is_open and bool({*voters} - {quote.proposer}))
    can_revoke = approval is not None and given and _may_answer(tx, budgets, quote)
    return Request(quote, approval, operation, status, can_revoke)


def _may_answer(tx: Tx, budgets: checks.Budgets, quote: Quote) -> bool:
    try:
        votes.check_may_answer(budgets, quote, tx.actor)
    except Denied:
        return False
    return True


def _proposal(tx: Tx, item: InboxItem, brief: bool) -> Proposal:
    quote = item.quote
    args = None if quote.args is None else contents(quote.args, **(_BRIEF if brief else _IN_FULL))
    sql = "SELECT budget, event_id, source, workflow FROM jobs WHERE id = ?"
    jobs = tx.rows(sql, quote.job_id) if quote.job_id else []
    cause = next((Cause(*job[1:]) for job in jobs if may_read(tx, job[0])), None)
    seen = readable(tx, budgets_on(tx, quote.budget))
    return Proposal(item, args, cause, seen[0].path if seen else None)


def request_card(tx: Tx, item: InboxItem, brief: bool = False) -> RequestCard:
    quote, proposal = item.quote, _proposal(tx, item, brief)
    budgets, request = budgets_on(tx, quote.budget), request_of(tx, quote, item.votes_missing)
    undecided = request.status in (glossary.WAITING, glossary.APPROVED) and not request.operation
    stored_open = undecided and (item.approval is None or item.approval.state is PENDING)
    voted = item.approval is not None and tx.actor in item.approval.votes
    asked = votes.counts(budgets, quote, tx.actor) and not voted
    top = proposal.top if undecided else None
    labels = list(quote.labels.items())[:MAX_LABELS_TOLD]
    left = list(zip(item.balances, item.left, strict=True))
    left = [pair for pair in left if undecided and pair[0].limit.window != "call"]
    return RequestCard(
        **vars(proposal),
        request=request,
        answers=answers.to(tx, quote.id),
        turned_down=_turned_down(tx, quote, top, labels),
        earlier=[_earlier(tx, top, *label) for label in labels] if top else [],
        obstacle=obstacle(tx, quote) if undecided else None,
        left=left,
        less_above=any(_less_above(tx, budgets, balance) for balance, _ in left),
        can_approve=asked and (stored_open or request.status is glossary.WAITING),
        can_reject=stored_open and _may_answer(tx, budgets, quote),
    )


def _less_above(tx: Tx, path: checks.Budgets, balance: Balance) -> bool:
    """Whether a budget on the path that the reader may not see has less left than this."""
    hidden = path[: len(path) - len(readable(tx, path))]
    return any(
        counters.balance(tx, budget, limit).available < balance.available
        for budget in hidden
        for limit in budget.limits
        if limit.amount.unit == balance.available.unit and limit.window != "call"
    )


def obstacle(tx: Tx, quote: Quote) -> Obstacle | None:
    budgets = budgets_on(tx, quote.budget)
    if frozen := freezes_on(tx, budgets):
        return Obstacle("Its budget is frozen.", frozen)
    resource = tx.get(RESOURCES, quote.resource) if quote.resource else None
    if resource is not None and resource.version != quote.version:
        return Obstacle(glossary.of_refusal(Code.RESOURCE_CHANGED), [])
    standing, known = approvals.outlook(tx, budgets, quote, ())
    hold = decide.reservation("", 0, quote, "", known)
    limits = map(meters.meter_of, budgets)
    refusal = standing.ruling.refusal or meters.first_exceeded(limits, known.counters, None, hold)
    if refusal is None:
        return None
    if not isinstance(refusal, meters.Exceeded):
        return Obstacle(glossary.of_refusal(refusal.code, refusal.facts.get("rule")), [])
    path, rule = refusal.meter.budget.path, refusal.meter.rule
    if rule is not None:
        return Obstacle(glossary.of_refusal(Code.OVER_BUDGET, rule.name), [])
    unseen = "Its budget" if path == quote.budget else "A budget above it"
    whose = f"The budget {place(path)}" if may_read(tx, path) else unseen
    return Obstacle(f"{whose} does not have enough left.", [])


def _turned_down(
    tx: Tx, quote: Quote, top: str | None, labels: list[tuple[str, str]]
) -> list[TurnedDown]:
    """The earlier form of this request, and others with one of its labels."""
    found = answers.to(tx, quote.rejected) if quote.rejected else []
    for label in labels if top else ():
        found += answers.turned_down(tx, str(top), *label)
    by_quote = {one.id: one for one in found if one.answer != "approved" and one.id != quote.id}
    told = []
    for answer in sorted(by_quote.values(), key=lambda one: one.id != quote.rejected)[:3]:
        earlier, approval = load_quote(tx, answer.id), approvals.latest(tx, answer.id)
        named = votes.is_named(budgets_on(tx, earlier.budget), earlier, tx.actor)
        if approval and (named or may_read(tx, earlier.budget)):
            told.append(TurnedDown(earlier, answer, approval.reason))
    return told


def _earlier(tx: Tx, top: str, label: str, value: str) -> Earlier:
    chosen = Listing(OPERATIONS, "operation", top, {label: value})
    found = chosen.page(tx, None, MAX_EARLIER, bytes_of("result"))
    return Earlier(label, value, list(found), found.next is not None)


def payment_card(tx: Tx, item: InboxItem, brief: bool = False) -> PaymentCard:
    operation = item.operation
    assert operation is not None
    until = None
    if operation.dispatched_at and tx.now < transitions.too_late_to_arrive(operation):
        until = transitions.too_late_to_arrive(operation)
    approver = is_approver(tx, operation.budget)
    final = operation.state is SUCCEEDED and not (operation.contradicted or operation.by_person)
    answerable = operation.dispatched_at is not None and not final
    return PaymentCard(
        **vars(_proposal(tx, item, brief)),
        status=glossary.of_payment(operation, tx.now),
        last_lookup=operation.looked_up_at if operation.state is UNKNOWN else None,
        may_arrive_until=until,
        can_resolve=answerable and approver and (operation.outside or tx.actor != operation.actor),
        can_cancel=operation.state is RESERVED and tx.actor in (ADMIN, operation.actor),
    )
