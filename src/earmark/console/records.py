"""The inbox, and the page of one request, payment, event or job."""

from __future__ import annotations

from typing import Any

from earmark.admission import events, queries
from earmark.admission.records import Delivery
from earmark.admission.tables import EVENTS
from earmark.audit.entries import read_facts
from earmark.audit.trail import Trail
from earmark.console.cards import payment_card, request_card
from earmark.console.contents import contents
from earmark.console.display import moment
from earmark.console.history import told
from earmark.console.viewer import may_read, setting
from earmark.spending import inbox
from earmark.spending import queries as spent
from earmark.spending.inbox import InboxKind
from earmark.spending.tables import BUDGETS, OPERATIONS
from earmark.spending.visibility import has_any_role, rules_that_name
from earmark.store.command import query
from earmark.store.tx import Tx
from earmark.values.clock import from_epoch
from earmark.values.errors import NotFound
from earmark.values.names import ADMIN, Id

MAX_INBOX = 50
MAX_CONFLICTS = 20
MAX_PAYMENTS = 50
_EVENT_FIELDS = {"resource": "about", "spend_from": "budget"}


@query
def inbox_page(tx: Tx) -> dict[str, Any]:
    items = inbox.inbox(tx, limit=MAX_INBOX)
    requests = [request_card(tx, i, brief=True) for i in items if i.kind is InboxKind.APPROVAL]
    payments = [payment_card(tx, i, brief=True) for i in items if i.kind is not InboxKind.APPROVAL]
    return setting(tx) | {
        "requests": requests,
        "unknown": [card for card in payments if card.item.kind is InboxKind.UNKNOWN],
        "to_check": [card for card in payments if card.item.kind is not InboxKind.UNKNOWN],
        "total": len(items),
        "full": MAX_INBOX in (len(requests), len(payments)),
        "has_role": bool(items or has_any_role(tx) or list(rules_that_name(tx))),
    }


@query
def quote_page(tx: Tx, id: Id) -> dict[str, Any]:
    card, page, trail = request_card(tx, inbox.review(tx, id)), setting(tx), Trail(tx)
    trail.uses(id)
    return page | {"card": card, "history": told(trail, page["zone"], id)}


@query
def operation_page(tx: Tx, id: Id) -> dict[str, Any]:
    operation, page, trail = spent.operation(tx, id), setting(tx), Trail(tx)
    trail.operation(id)
    return page | {
        "card": payment_card(tx, inbox.operation_item(tx, operation)),
        "result": None if operation.result is None else contents(operation.result),
        "history": told(trail, page["zone"], id),
    }


def _content(delivery: Delivery, zone: Any) -> dict[str, Any]:
    fields = vars(delivery.event) | {
        "expires_at": delivery.expires_at and moment(delivery.expires_at, zone)
    }
    given = {name: value for name, value in fields.items() if value not in (None, {})}
    return {_EVENT_FIELDS.get(name, name): value for name, value in given.items()}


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
    first, page, trail = shown[0], setting(tx), Trail(tx)
    trail.read("event", subject := events.subject_of(source, id))
    if first.job_id is not None:
        trail.work(first.job_id)
    if len(shown) > 1:
        content = contents(*[_content(delivery, page["zone"]) for delivery in shown])
    else:
        content = contents({} if first.data is None else first.data)
    is_readmissible = first.outcome in events.READMISSIBLE and not first.pruned
    return page | {
        "event": first,
        "shown": shown,
        "conflicts": conflicts,
        "content": content,
        "can_readmit": tx.actor == ADMIN and is_readmissible,
        "history": told(trail, page["zone"], subject),
    }


@query
def job_page(tx: Tx, id: Id) -> dict[str, Any]:
    job, page, trail = queries.job(tx, id), setting(tx), Trail(tx)
    trail.work(id)
    has_task = tx.get(BUDGETS, job.task) is not None and may_read(tx, job.task)
    replays = [entry for entry in trail.entries.values() if entry.kind == "job.replayed"]
    ids = dict.fromkeys(read_facts(entry.facts).get("operation", "") for entry in replays)
    earlier = [found for one in ids if (found := tx.get(OPERATIONS, one))]
    return page | {
        "job": job,
        "spending": spent.operations(tx, job.task, limit=MAX_PAYMENTS) if has_task else None,
        "already_paid": [one for one in earlier if may_read(tx, one.budget)],
        "data": None if job.event.data is None else contents(job.event.data),
        "is_admin": tx.actor == ADMIN,
        "history": told(trail, page["zone"], id),
    }
