"""What a notice says. It is worded when it is sent, from the ledger as it is then."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from html import escape
from typing import Any, NamedTuple
from urllib.parse import quote as url_quote

from earmark.notifications.outbox import Notice
from earmark.notifications.settings import Notification
from earmark.spending import checks, counters, inbox
from earmark.spending.news import Occasion, budget_filled, operation_in_doubt
from earmark.spending.records import ApprovalState, Operation, OperationState, Quote
from earmark.spending.tables import APPROVALS, OPERATIONS
from earmark.store.tx import Tx
from earmark.values.errors import escaped
from earmark.values.names import is_under

MAX_LISTED = 10
"""People who are named in a sentence, and pieces of news that are spelt out in a summary."""
_LONGEST_LINE = 2000
_REQUEST = "{actor} asks for approval to {action} for {amount}, from {budget}."
_WORDS = {
    Occasion.APPROVAL: _REQUEST + "{details}",
    Occasion.OVERDUE: "Still unanswered after {waited}: " + _REQUEST + "{details}",
    Occasion.UNKNOWN: "The outcome of {action} is still unknown, so {amount} is held in {budget}.",
    Occasion.DISPUTE: "{action} is disputed, and {amount} is held in {budget}: {reason}.",
    Occasion.CONTRADICTION: "Evidence contradicts the record of {action} in {budget}: {reason}.",
    Occasion.REVERSAL: "{action} for {amount} in {budget} failed after it had succeeded: {reason}.",
    Occasion.BUDGET: "{budget} has used {percent}% of {limit}, and {available} is available.",
}


@dataclass(frozen=True)
class Message:
    """A notice that is still true. `data` has its facts, with a `text` and a `link`."""

    to: Notification
    notice: Notice
    data: dict[str, Any]


class Reason(NamedTuple):
    """Why a request needs people, who may answer, and how many more of them must."""

    text: str
    people: Sequence[str]
    missing: int


_Finding = dict[str, Any] | datetime | None
"""The facts as they are now; or the time when it may be news; or None if it no longer is."""


def compose(tx: Tx, to: Notification, notice: Notice) -> Message | datetime | None:
    """The message to send now; or the time to look again; or None if there is nothing to tell."""
    occasion = notice.occasion
    if occasion not in to.on:
        return None
    if occasion in (Occasion.APPROVAL, Occasion.OVERDUE):
        facts = _request(tx, to, notice)
    elif occasion is Occasion.BUDGET:
        facts = _budget(tx, to, notice)
    else:
        facts = _operation(tx, to, notice)
    if not isinstance(facts, dict):
        return facts
    if not is_under(facts["budget"], to.budget or facts["budget"]):
        return None
    words = {"reason": "no reason was given", "details": _details(facts), **facts}
    text = escaped(_WORDS[occasion].format_map(words))
    link = to.console_url and f"{_console(to)}/find?id={url_quote(facts['id'], safe='')}"
    return Message(to, notice, {**facts, "text": text, "link": link})


def _request(tx: Tx, to: Notification, notice: Notice) -> _Finding:
    approval = tx.get(APPROVALS, notice.about)
    if approval is None or approval.state is not ApprovalState.PENDING:
        return None
    item = inbox.review(tx, approval.quote_id)
    quote = item.quote
    reasons = [reason for reason in _reasons(item, approval.votes) if reason.missing]
    if checks.has_lapsed(quote, tx.now) or not reasons:
        return None
    facts: dict[str, Any] = {"id": quote.id, "amount": str(quote.amount), "budget": quote.budget}
    facts |= {"actor": quote.proposer, "action": quote.action, "labels": _labels(quote)}
    facts["reasons"] = [reason._asdict() for reason in reasons]
    if notice.occasion is Occasion.OVERDUE:
        if tx.now < (overdue_at := item.since + to.overdue_after):
            return overdue_at
        facts["waited"] = _span(tx.now - item.since)
    return facts


def _labels(quote: Quote) -> Mapping[str, str]:
    """For whom a request is."""
    return quote.labels | ({} if quote.resource is None else {"resource": quote.resource})


def _reasons(item: inbox.InboxItem, voters: Sequence[str]) -> list[Reason]:
    """Why a request needs people, and which of them have yet to answer."""
    return [
        Reason(reason.text, [name for name in reason.people if name not in voters], reason.missing)
        for reason in item.reasons
    ]


def _details(facts: dict[str, Any]) -> str:
    """The rest of a request's message: for whom, why, and who is asked."""
    words = ""
    if labels := facts.get("labels"):
        words += f" For: {', '.join(f'{name} {value}' for name, value in labels.items())}."
    for reason in facts.get("reasons", ()):
        people, missing = reason["people"], reason["missing"]
        names = ", ".join(people[:MAX_LISTED]) or "nobody who can still answer"
        if len(people) > MAX_LISTED:
            names += f" and {len(people) - MAX_LISTED} more"
        some = f"{missing} of " if len(people) > missing else ""
        words += f" Why: {reason['text']}. Asked: {some}{names}."
    return words


def _span(span: timedelta) -> str:
    seconds = int(span.total_seconds())
    unit, size = next(
        (unit, size)
        for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))
        if seconds >= 2 * size or size == 1
    )
    return f"{seconds // size} {unit}{'s' * (seconds != 1)}"


def _operation(tx: Tx, to: Notification, notice: Notice) -> _Finding:
    operation, occasion = tx.get(OPERATIONS, notice.about), notice.occasion
    if operation is None or not _still_is(occasion, operation):
        return None
    if occasion is Occasion.UNKNOWN and tx.now < (alarm_at := _alarm_at(operation, to)):
        return alarm_at
    if occasion is Occasion.REVERSAL:
        # The operation no longer shows what it had committed.
        return notice.facts
    facts = operation_in_doubt(occasion, operation).facts
    return {name: str(fact) for name, fact in facts.items() if fact is not None}


def _still_is(occasion: Occasion, operation: Operation) -> bool:
    if occasion is Occasion.CONTRADICTION:
        return operation.contradicted
    if occasion is Occasion.REVERSAL:
        return operation.reversed
    is_unknown = operation.state is OperationState.UNKNOWN
    return is_unknown and operation.disputed == (occasion is Occasion.DISPUTE)


def _alarm_at(operation: Operation, to: Notification) -> datetime:
    """When an operation that stays unknown becomes news."""
    alarm_at = (operation.dispatched_at or operation.created_at) + to.unknown_after
    return max(alarm_at, operation.pending_until or alarm_at)


def _budget(tx: Tx, to: Notification, notice: Notice) -> _Finding:
    """The figures are those of the moment when it passed the mark, if it is still past it."""
    facts = notice.facts or {}
    for b in counters.balances_on(tx, facts["budget"]):
        used = b.capacity.micros - b.available.micros
        if budget_filled(b, 0).about == notice.about:
            return facts if 100 * used >= to.percent * b.capacity.micros else None
    return None


def _console(to: Notification) -> str:
    return (to.console_url or "").rstrip("/")


def slack_text(messages: Sequence[Message]) -> str:
    """One message, or a summary of several."""
    # Two notifications with one URL may both hear of one thing.
    news = list({message.notice.news: message for message in messages}.values())
    # Slack reads only &, < and > as markup for links and mentions.
    lines = [
        f"{escape(m.data['text'][:_LONGEST_LINE], quote=False)} <{m.data['link']}|Open in Earmark>"
        for m in news[:MAX_LISTED]
    ]
    if len(news) == 1:
        return lines[0]
    counts = Counter(message.notice.occasion for message in news)
    kinds = ", ".join(f"{count} {occasion}" for occasion, count in counts.items())
    if len(news) > MAX_LISTED:
        lines.append(f"And {len(news) - MAX_LISTED} more. <{_console(news[0].to)}/|Open the inbox>")
    return "\n• ".join([f"{len(news)} notifications ({kinds}):", *lines])
