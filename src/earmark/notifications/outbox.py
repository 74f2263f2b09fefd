"""News for notifications: written with the decision that made it, and sent afterwards."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from earmark.notifications.settings import NOTIFICATIONS, Notification
from earmark.spending.news import News, Occasion, operation_in_doubt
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


def post(tx: Tx, news: News) -> None:
    """Keep news for all who listen for it."""
    with tx.unplanned():
        for listener in tx.scan(NOTIFICATIONS, ["name"]):
            heard = news.occasion in listener.on and news.percent >= listener.percent
            if heard and is_under(news.budget, listener.budget or news.budget):
                _post_to(tx, listener, news)


def _post_to(tx: Tx, listener: Notification, news: News) -> None:
    key = f"{news.occasion}/{news.about}"
    written = {name: str(fact) for name, fact in news.facts.items() if fact is not None}
    if tx.get(OUTBOX, listener.name, key) is None:
        tx.put(OUTBOX, Notice(listener.name, key, tx.now, written, due_at=tx.now))


@command(try_without_lock=True)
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
        _post_to(tx, listener, operation_in_doubt(Occasion.UNKNOWN, operation))


@command(try_without_lock=True)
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
