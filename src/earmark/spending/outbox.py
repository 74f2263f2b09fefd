"""News for notifications: written with the decision that made it, and sent afterwards."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from earmark.spending.notifications import NOTIFICATIONS, Notification, Occasion
from earmark.spending.records import Approval, Balance, Operation, Quote
from earmark.spending.tables import OPERATIONS
from earmark.store.command import command
from earmark.store.journal import LEDGER_WIDE
from earmark.store.paging import joined, subtree
from earmark.store.table import JSON, TIME, Table
from earmark.store.tx import Tx, named_lock, root_lock
from earmark.values.clock import back_off, to_micros
from earmark.values.names import Id, is_under

BATCH = 20
FIRST_WAIT = timedelta(seconds=30)
"""Longer than a send can take, so that no second server sends what a first still is."""
GIVE_UP_AFTER = timedelta(days=3)


@dataclass(frozen=True)
class Notice:
    """One piece of news for one notification. Its facts are never arguments, and go once sent."""

    notification: str
    news: str
    created_at: datetime
    facts: dict[str, Any] | None
    tries: int = 0
    due_at: datetime | None = None


OUTBOX = Table("outbox", Notice, "notification", "news", created_at=TIME, facts=JSON, due_at=TIME)


def _listeners(tx: Tx, occasion: Occasion, path: str) -> list[Notification]:
    everyone = tx.scan(NOTIFICATIONS, ["name"])
    return [n for n in everyone if occasion in n.on and is_under(path, n.budget or path)]


def _post(tx: Tx, to: list[Notification], occasion: Occasion, about: str, **facts: Any) -> None:
    news = f"{occasion}/{about}"
    written = {name: str(fact) for name, fact in facts.items() if fact is not None}
    for listener in to:
        if tx.get(OUTBOX, listener.name, news) is None:
            tx.put(OUTBOX, Notice(listener.name, news, tx.now, written, due_at=tx.now))


def approval_requested(tx: Tx, quote: Quote, approval: Approval) -> None:
    to = _listeners(tx, Occasion.APPROVAL, quote.budget)
    facts = {"budget": quote.budget, "actor": quote.proposer, "action": quote.action}
    _post(tx, to, Occasion.APPROVAL, approval.id, id=quote.id, amount=quote.amount, **facts)


def operation_in_doubt(
    tx: Tx, occasion: Occasion, o: Operation, to: list[Notification] | None = None
) -> None:
    amount = o.committed if o.settled_at else o.held
    facts = {"budget": o.budget, "actor": o.actor, "action": o.action, "reason": o.reason}
    to = to or _listeners(tx, occasion, o.budget)
    _post(tx, to, occasion, o.id, id=o.id, amount=amount, **facts)


def budget_filled(tx: Tx, balance: Balance, percent: int) -> None:
    """Each listener hears once for each limit and window."""
    to = [n for n in _listeners(tx, Occasion.BUDGET, balance.budget) if percent >= n.percent]
    about = f"{balance.budget}/{balance.limit}/{balance.resets_at}"
    facts = {"limit": balance.limit, "percent": percent, "available": balance.available}
    _post(tx, to, Occasion.BUDGET, about, id=balance.budget, budget=balance.budget, **facts)


@command(replays=True)
def post_unknown(tx: Tx, name: Id) -> None:
    """Time makes this news, so the notifier has to look for it."""
    tx.require_admin("send notifications")
    listener = tx.get(NOTIFICATIONS, name)
    if listener is None or Occasion.UNKNOWN not in listener.on:
        return
    where, values = joined([subtree(listener.budget)] if listener.budget else [])
    found = tx.find(
        OPERATIONS,
        f"settled_at IS NULL AND {where} AND state = 'unknown' AND disputed = 0 "
        "AND dispatched_at <= ? AND NOT EXISTS (SELECT 1 FROM outbox WHERE notification = ? "
        "AND news = 'unknown/' || operations.id) LIMIT 100",
        *values,
        to_micros(tx.now - listener.unknown_after),
        name,
    )
    for operation in found:
        tx.lock(named_lock("outbox", name))
        operation_in_doubt(tx, Occasion.UNKNOWN, operation, [listener])


@command(replays=True)
def take_notices(tx: Tx, name: Id) -> list[Notice]:
    """Take the notices that are due. Each is put off until its next try."""
    tx.require_admin("send notifications")
    due = f"notification = ? AND due_at <= ? ORDER BY due_at LIMIT {BATCH}"
    taken = []
    for notice in tx.find(OUTBOX, due, name, to_micros(tx.now)):
        tx.lock(named_lock("outbox", name), root_lock(LEDGER_WIDE))
        if tx.now < notice.created_at + GIVE_UP_AFTER:
            later = tx.now + back_off(notice.tries + 1, FIRST_WAIT)
            taken.append(tx.put(OUTBOX, replace(notice, tries=notice.tries + 1, due_at=later)))
        else:
            tx.put(OUTBOX, replace(notice, facts=None, due_at=None))
            tx.record(LEDGER_WIDE, "notification.abandoned", name, tries=notice.tries)
    return taken


@command()
def mark_sent(tx: Tx, name: Id, news: str) -> None:
    tx.require_admin("send notifications")
    tx.lock(named_lock("outbox", name))
    if (notice := tx.get(OUTBOX, name, news)) is not None:
        tx.put(OUTBOX, replace(notice, facts=None, due_at=None))
