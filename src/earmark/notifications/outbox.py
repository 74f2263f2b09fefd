"""News for notifications: written with the decision that made it, and sent afterwards.

A notice waits until its `due_at`. The notifier then moves it to the queue of its destination. A
failed send gives it a new `due_at`. Once it is sent its row stays, with no facts, so that the same
news is not posted again. One that is no longer true is deleted.
"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from earmark.spending.news import News, Occasion
from earmark.store.paging import joined, marks, subtree
from earmark.store.table import JSON, TIME, Table
from earmark.store.tx import Tx, named_lock
from earmark.values.clock import from_epoch, to_micros
from earmark.values.names import lineage
from earmark.values.records import replace

LOCK = named_lock("outbox", "")
"""Guards every change to a notice or a destination. Posting only inserts, and does not need it."""
DELAYS = {Occasion.UNKNOWN: "unknown_after", Occasion.OVERDUE: "overdue_after"}
"""The occasions that time makes, each with the setting that says how much time."""


@dataclass(frozen=True)
class Notice:
    """One piece of news for one notification. `created_at` is when it becomes news."""

    notification: str
    news: str
    created_at: datetime
    facts: dict[str, Any] | None
    tries: int = 0
    due_at: datetime | None = None
    destination: str | None = None

    @property
    def occasion(self) -> Occasion:
        return Occasion(self.news.partition("/")[0])

    @property
    def about(self) -> str:
        return self.news.partition("/")[2]


@dataclass(frozen=True)
class Destination:
    """One URL. The notifications that send to it share its queue and its pace.

    `undelivered` counts the notices that name it, and `due_at` is set while any is in its queue.
    `rested_at` is when Slack's allowance for a burst will be whole again.
    """

    id: str
    undelivered: int = 0
    due_at: datetime | None = None
    not_before: datetime = from_epoch(0)  # noqa: RUF009
    rested_at: datetime = from_epoch(0)  # noqa: RUF009


OUTBOX = Table("outbox", Notice, "notification", "news", created_at=TIME, facts=JSON, due_at=TIME)
DESTINATIONS = Table(
    "destinations", Destination, "id", due_at=TIME, not_before=TIME, rested_at=TIME
)

# What each delayed occasion is about, while it lasts. `state || ''` keeps the planner off the
# indexes by time, so that it takes those by budget.
_LASTING = {
    Occasion.UNKNOWN: (
        "SELECT id AS about, dispatched_at AS since FROM operations "
        "WHERE settled_at IS NULL AND state || '' = 'unknown'"
    ),
    Occasion.OVERDUE: (
        "SELECT id AS about, (SELECT created_at FROM quotes WHERE quotes.id = quote_id) AS since "
        "FROM approvals WHERE state <> 'used' AND state || '' = 'pending' AND expires_at > ?"
    ),
}


def _insert(occasion: Occasion, news: str, listeners: str) -> str:
    """SQL that pairs the `news` rows, of `about` and `since`, with the notifications that listen.

    Its parameters are the time, the facts, and then those of its two parts.
    """
    due = f"since + {DELAYS.get(occasion, 0)}"
    due = f"CASE WHEN {due} > clock THEN {due} ELSE clock END"
    return (
        "INSERT INTO outbox (notification, news, created_at, facts, tries, due_at) "
        f"SELECT name, '{occasion}/' || about, {due}, facts, 0, {due} "
        "FROM (SELECT CAST(? AS BIGINT) AS clock, CAST(? AS TEXT) AS facts) AS given, "
        f"({news}) AS news, notifications "
        f"""WHERE {listeners} AND "on" LIKE '%"{occasion}"%' ON CONFLICT DO NOTHING"""
    )


def post(tx: Tx, news: News) -> None:
    """Keep news for all who listen for it. It reads nothing, as it runs under a root's lock."""
    above = ["", *lineage(news.budget)]
    listeners = f"coalesce(budget, '') IN ({marks(above)}) AND percent <= ?"
    one = "SELECT CAST(? AS TEXT) AS about, CAST(? AS BIGINT) AS since"
    facts = JSON.write({name: str(fact) for name, fact in news.facts.items() if fact is not None})
    since = to_micros(news.since or tx.now)
    values = to_micros(tx.now), facts, news.about, since, *above, news.percent
    tx.defer((_insert(news.occasion, one, listeners), values))
    if news.occasion is Occasion.APPROVAL:
        tx.defer((_insert(Occasion.OVERDUE, one, listeners), values))


def catch_up(tx: Tx, name: str, occasion: Occasion, budget: str | None) -> None:
    """Post, for one notification, all that is already unknown or waiting under its budget."""
    now = to_micros(tx.now)
    where, values = joined([subtree(budget)] if budget else [])
    lasting = f"{_LASTING[occasion]} AND {where}"
    values = [now, *values] if occasion is Occasion.OVERDUE else values
    tx.execute(_insert(occasion, lasting, "name = ?"), now, "{}", *values, name)


def forget_timers(tx: Tx, name: str, occasion: Occasion) -> None:
    """Remove a notification's notices of one occasion that have not yet come due."""
    where, values = subtree(occasion.value, "news")
    waiting = "facts IS NOT NULL AND destination IS NULL"
    tx.execute(
        f"DELETE FROM outbox WHERE notification = ? AND {where} AND {waiting}", name, *values
    )


def recall(tx: Tx, name: str) -> None:
    """Take a notification's notices back from their destination, and make them due now."""
    routed = "notification = ? AND destination IS NOT NULL"
    counts = f"SELECT destination, count(*) FROM outbox WHERE {routed} GROUP BY 1"
    for id, count in tx.rows(counts, name):
        count_undelivered(tx, id, -count)
    sql = f"UPDATE outbox SET destination = NULL, due_at = ? WHERE {routed}"
    tx.execute(sql, to_micros(tx.now), name)


def load_destination(tx: Tx, id: str) -> Destination:
    return tx.get(DESTINATIONS, id) or Destination(id)


def count_undelivered(tx: Tx, id: str, change: int) -> Destination:
    was = load_destination(tx, id)
    return tx.put(DESTINATIONS, replace(was, undelivered=was.undelivered + change))


def backlog(tx: Tx) -> tuple[int, int | None]:
    """How many notices are undelivered, and when the oldest became news, in microseconds."""
    [(count, oldest)] = tx.rows(
        "SELECT (SELECT sum(undelivered) FROM destinations WHERE undelivered > 0), "
        "(SELECT min(created_at) FROM outbox WHERE facts IS NOT NULL AND created_at <= ?)",
        to_micros(tx.now),
    )
    return int(count or 0), oldest
