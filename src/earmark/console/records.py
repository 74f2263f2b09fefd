"""The inbox, and the page of one quote, operation, event or job."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from earmark.admission import events, queries
from earmark.admission.records import Delivery, Outcome
from earmark.admission.tables import EVENTS
from earmark.audit.entries import read_facts
from earmark.audit.why import Story, why
from earmark.console import lists
from earmark.console.contents import Contents, contents
from earmark.spending import checks, inbox, transitions, votes
from earmark.spending import queries as spent
from earmark.spending.access import existing
from earmark.spending.inbox import InboxItem, InboxKind
from earmark.spending.records import ApprovalState, OperationState, Quote
from earmark.spending.tables import BUDGETS, OPERATIONS
from earmark.spending.visibility import has_any_role
from earmark.store.command import query
from earmark.store.tx import Tx
from earmark.values.clock import from_epoch, stamp
from earmark.values.data import loads
from earmark.values.errors import Denied, NotFound
from earmark.values.names import ADMIN, Id

MAX_INBOX = 50
MAX_CONFLICTS = 20
_BRIEF = {"rows": 12, "width": 400}
_SMALL_EVENT = 100_000
_REFUSED = (Outcome.DENIED, Outcome.UNSUPPORTED, Outcome.EXPIRED, Outcome.STALE)


class Cause(NamedTuple):
    """The event behind a request. `data` is None if it has none, or too much to read here."""

    id: str
    source: str
    workflow: str
    data: Any


class LastLookup(NamedTuple):
    at: datetime
    error: str | None


@dataclass(frozen=True)
class Card:
    """An inbox item, with what its page shows beside it."""

    item: InboxItem
    args: Contents | None
    cause: Cause | None
    lookup: LastLookup | None
    may_arrive_until: datetime | None


def may_read(tx: Tx, budget: str | None) -> bool:
    return checks.may_read(existing(tx, budget) if budget else [], tx.actor)


def _may_decide(tx: Tx, quote: Quote) -> bool:
    try:
        checks.check_approver(existing(tx, quote.budget), tx.actor, quote.proposer)
    except Denied:
        return False
    return True


def _cause(tx: Tx, job_id: str | None) -> Cause | None:
    sql = (
        f"SELECT j.budget, e.id, e.source, e.workflow, substr(e.data, 1, {_SMALL_EVENT}) "
        "FROM jobs j JOIN events e ON e.id = j.event_id AND e.source = j.source "
        "AND e.variant = '' WHERE j.id = ?"
    )
    for budget, id, source, workflow, data in tx.rows(sql, job_id) if job_id else ():
        if may_read(tx, budget):
            whole = data and len(data) < _SMALL_EVENT
            return Cause(id, source, workflow, loads(data) if whole else None)
    return None


def _last_lookup(tx: Tx, id: str) -> LastLookup | None:
    sql = "SELECT at, facts FROM journal WHERE subject = ? AND kind = 'operation.looked_up'"
    for at, facts in tx.rows(f"{sql} ORDER BY at DESC, seq DESC LIMIT 1", id):
        return LastLookup(from_epoch(at), read_facts(facts).get("error"))
    return None


def _card(tx: Tx, item: InboxItem, **size: int) -> Card:
    args, lookup, until = item.quote.args, None, None
    if (operation := item.operation) and operation.state is OperationState.UNKNOWN:
        lookup = _last_lookup(tx, operation.id) if operation.lookups else None
        if tx.now < (last_moment := transitions.too_late_to_arrive(operation)):
            until = last_moment
    shown = None if args is None else contents(args, **size)
    return Card(item, shown, _cause(tx, item.quote.job_id), lookup, until)


def _story(tx: Tx, id: str) -> Story | None:
    with suppress(Denied, NotFound):
        return why(tx, id)
    return None


@query
def inbox_page(tx: Tx) -> dict[str, Any]:
    cards = [_card(tx, item, **_BRIEF) for item in inbox.inbox(tx, limit=MAX_INBOX)]
    kinds = {kind.value: [card for card in cards if card.item.kind is kind] for kind in InboxKind}
    requests = len(kinds["approval"])
    return {
        "now": tx.now,
        "kinds": kinds,
        "total": len(cards),
        "full": MAX_INBOX in (requests, len(cards) - requests),
        "has_role": bool(cards) or has_any_role(tx),
    }


@query
def quote_page(tx: Tx, id: Id) -> dict[str, Any]:
    item = inbox.review(tx, id)
    quote, approval = item.quote, item.approval
    state = approval.state if approval else ApprovalState.PENDING
    operation = tx.get(OPERATIONS, approval.operation_id or "") if approval else None
    unsent = operation is not None and operation.state is OperationState.RESERVED
    live, decides = not checks.is_expired(quote.expires_at, tx.now), _may_decide(tx, quote)
    pending = state is ApprovalState.PENDING
    asked = votes.counts(existing(tx, quote.budget), quote, tx.actor)
    voted = approval is not None and tx.actor in approval.votes
    lapsed = not live and state in (ApprovalState.PENDING, ApprovalState.GRANTED)
    return {
        "now": tx.now,
        "card": _card(tx, item),
        "state": "expired" if lapsed else state,
        "can_approve": live and pending and asked and not voted,
        "can_reject": live and pending and decides,
        "can_revoke": live and decides and (state is ApprovalState.GRANTED or unsent),
        "story": _story(tx, id),
    }


@query
def operation_page(tx: Tx, id: Id) -> dict[str, Any]:
    operation = spent.operation(tx, id)
    item = inbox.operation_item(tx, operation)
    settled = operation.state is OperationState.SUCCEEDED and not operation.contradicted
    sent = operation.dispatched_at is not None
    reserved = operation.state is OperationState.RESERVED
    return {
        "now": tx.now,
        "card": _card(tx, item),
        "result": None if operation.result is None else contents(operation.result),
        "can_resolve": sent and not settled and _may_decide(tx, item.quote),
        "can_cancel": reserved and tx.actor in (ADMIN, operation.actor),
        "story": _story(tx, id),
    }


def _content(delivery: Delivery) -> dict[str, Any]:
    content = {name: value for name, value in vars(delivery.event).items() if value is not None}
    if delivery.expires_at is not None:
        content["expires_at"] = stamp(delivery.expires_at)
    return content


@query
def event_page(tx: Tx, source: Id, id: Id, variant: Id | None = None) -> dict[str, Any]:
    """An event, beside the chosen or the latest other content that came under its id."""
    sql = "SELECT variant, received_at, budget FROM events WHERE id = ? AND source = ?"
    rows = tx.rows(
        f"{sql} AND variant <> '' ORDER BY received_at DESC, variant LIMIT {MAX_CONFLICTS}",
        id,
        source,
    )
    conflicts = [(name, from_epoch(at)) for name, at, budget in rows if may_read(tx, budget)]
    chosen = [variant] if variant else [name for name, _ in conflicts[:1]]
    found = (tx.get(EVENTS, id, source, name) for name in ["", *chosen])
    shown = [delivery for delivery in found if delivery and may_read(tx, delivery.budget)]
    if not shown:
        raise NotFound(f"{source} has delivered no event {id} that {tx.actor} may read.")
    first = shown[0]
    return {
        "now": tx.now,
        "event": first,
        "shown": shown,
        "conflicts": conflicts,
        "content": contents(*map(_content, shown)),
        "can_readmit": tx.actor == ADMIN and first.outcome in _REFUSED and not first.pruned,
        "story": _story(tx, events.subject_of(source, id)),
    }


@query
def job_page(tx: Tx, id: Id) -> dict[str, Any]:
    job = queries.job(tx, id)
    has_task = tx.get(BUDGETS, job.task) is not None and may_read(tx, job.task)
    return {
        "now": tx.now,
        "job": job,
        "has_task": has_task,
        "spending": lists.OPERATIONS.within(tx, job.task).page() if has_task else None,
        "data": None if job.event.data is None else contents(job.event.data),
        "is_admin": tx.actor == ADMIN,
        "story": _story(tx, id),
    }
