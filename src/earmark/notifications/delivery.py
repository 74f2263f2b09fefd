"""The notifier's steps in the ledger: `gather`, and for each destination `prepare`, `take`, `finish`.

Each step reads by time or by destination, so its cost follows what is due. Any number of servers
may run them at once: `take` gives a destination to one of them for the length of a send.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from pydantic import InstanceOf

from earmark.notifications import outbox
from earmark.notifications.messages import Message, compose
from earmark.notifications.outbox import DESTINATIONS, LOCK, OUTBOX, Notice
from earmark.notifications.settings import NOTIFICATIONS, NotificationKind, destination_of
from earmark.spending.news import News, Occasion
from earmark.spending.waiting import STAGES
from earmark.store.command import command, query
from earmark.store.journal import LEDGER_WIDE
from earmark.store.table import Table
from earmark.store.tx import Tx, root_lock
from earmark.values.clock import back_off, from_epoch, to_micros
from earmark.values.records import replace

PAGE = 500
"""Rows that one step handles, and so the most that one Slack message sums up."""
LEASE = timedelta(seconds=30)
"""Longer than a send can take, so that no second server sends what a first still is."""
FIRST_WAIT = timedelta(minutes=1)
GIVE_UP_AFTER = timedelta(days=3)
SLACK_GAP = timedelta(seconds=1)
"""Slack allows an incoming webhook one message a second."""
BURST = 5
BURST_GAP = timedelta(seconds=10)
"""After `BURST` messages in quick succession, the gap is this, so that each sums up more."""
_COMMITTED_BY = timedelta(minutes=1)
"""A transaction has ended by then, since PostgreSQL ends one that has been idle for 30 s."""
# `IS NOT NULL` repeats the condition of outbox_queued, which is not used otherwise.
_QUEUED = "destination = ? AND destination IS NOT NULL AND due_at IS NULL"


@dataclass(frozen=True)
class Scan:
    """How far a scan of the unknown operations has got: the last one that it posted."""

    name: str
    dispatched_at: int = -1
    operation_id: str = ""


SCANS = Table("unknown_scans", Scan, "name")


class Gathered(NamedTuple):
    """The destinations that may be sent to now, and whether more remains to be gathered."""

    destinations: list[str]
    more: bool


@dataclass
class Batch:
    """The front of one destination's queue: what goes in one send, and what is not to be sent.

    `withheld` has the time to look at a notice again, or None if it is no longer true.
    """

    destination: str
    messages: list[Message] = field(default_factory=list)
    withheld: list[tuple[Notice, datetime | None]] = field(default_factory=list)

    @property
    def is_slack(self) -> bool:
        return any(message.to.kind is NotificationKind.SLACK for message in self.messages[:1])


@command(try_without_lock=True)
def gather(tx: Tx) -> Gathered:
    """Queue what has come due."""
    tx.require_admin("send notifications")
    more = _post_unknown(tx)
    now = to_micros(tx.now)
    due = tx.find(OUTBOX, f"due_at <= ? ORDER BY due_at LIMIT {PAGE}", now)
    for notice in due:
        _queue(tx, notice)
    ready = tx.rows(
        f"SELECT id FROM destinations WHERE due_at <= ? ORDER BY due_at LIMIT {PAGE}", now
    )
    return Gathered([id for (id,) in ready], more or len(due) == PAGE)


def _post_unknown(tx: Tx) -> bool:
    """Post, once, each operation that has stayed unknown. No command marks that, so its age does."""
    [(soonest,)] = tx.rows("SELECT min(unknown_after) FROM notifications")
    if soonest is None:
        return False
    now = to_micros(tx.now)
    safe = now - _COMMITTED_BY // timedelta(microseconds=1)
    more = _scan(tx, "all", min(now - soonest, safe))
    # A scan of the last minute can miss an operation that is not yet committed. "all" finds it later.
    return (now - soonest > safe and _scan(tx, "recent", now - soonest)) or more


def _scan(tx: Tx, name: str, until: int) -> bool:
    scan = tx.get(SCANS, name) or Scan(name)
    if scan.dispatched_at > to_micros(tx.now):
        # The clock has gone back, so new operations may lie behind it.
        tx.lock(LOCK)
        scan = tx.put(SCANS, Scan(name))
    first = f"ORDER BY 1, 2 LIMIT {PAGE}"
    stages = " UNION ALL ".join(
        f"SELECT * FROM (SELECT dispatched_at, id, budget FROM operations WHERE {stage} "
        f"AND (dispatched_at, id) > (?, ?) AND dispatched_at <= ? {first}) AS few"
        for stage in STAGES
    )
    bounds = scan.dispatched_at, scan.operation_id, until
    found = tx.rows(f"{stages} {first}", *bounds * len(STAGES))
    if found:
        tx.lock(LOCK)
        tx.put(SCANS, Scan(name, *found[-1][:2]))
    for at, id, budget in found:
        outbox.post(tx, News(Occasion.UNKNOWN, budget, id, {}, since=from_epoch(at)))
    return len(found) == PAGE


def _queue(tx: Tx, notice: Notice) -> None:
    tx.lock(LOCK)
    if (to := tx.get(NOTIFICATIONS, notice.notification)) is None:
        # It was posted while its notification was being removed.
        tx.delete(OUTBOX, _unrouted(tx, notice))
        return
    id = destination_of(to)
    tx.put(OUTBOX, replace(_unrouted(tx, notice), destination=id, due_at=None))
    destination = outbox.count_undelivered(tx, id, 1)
    if destination.due_at is None:
        tx.put(DESTINATIONS, replace(destination, due_at=max(tx.now, destination.not_before)))


def _unrouted(tx: Tx, notice: Notice) -> Notice:
    if notice.destination is not None:
        outbox.count_undelivered(tx, notice.destination, -1)
    return replace(notice, destination=None)


@query
def prepare(tx: Tx, destination: str) -> Batch | None:
    """Word the next send, if one is due. This takes no lock, as it may read a good deal."""
    tx.require_admin("send notifications")
    if not _is_due(tx, destination):
        return None
    batch = Batch(destination)
    for notice in _queue_of(tx, destination):
        to = tx.get(NOTIFICATIONS, notice.notification)
        found = compose(tx, to, notice) if to and not _is_hopeless(tx, notice) else None
        if not isinstance(found, Message):
            batch.withheld.append((notice, found))
            continue
        batch.messages.append(found)
        if not batch.is_slack:
            break
    return batch


def _queue_of(tx: Tx, destination: str) -> Iterator[Notice]:
    """The oldest notices. A webhook usually needs only the first, so the rest are read apart."""
    for part in ("LIMIT 1", f"LIMIT {PAGE - 1} OFFSET 1"):
        yield from tx.find(OUTBOX, f"{_QUEUED} ORDER BY created_at, news {part}", destination)


def _is_due(tx: Tx, destination: str) -> bool:
    due_at = outbox.load_destination(tx, destination).due_at
    return due_at is not None and due_at <= tx.now


def _is_hopeless(tx: Tx, notice: Notice) -> bool:
    return notice.tries > 0 and tx.now >= notice.created_at + GIVE_UP_AFTER


@command()
def take(tx: Tx, batch: InstanceOf[Batch]) -> datetime | None:
    """Claim a prepared batch, until the time that is returned. None if it is out of date."""
    tx.require_admin("send notifications")
    tx.lock(LOCK)
    notices = [m.notice for m in batch.messages] + [notice for notice, _ in batch.withheld]
    if any(_is_hopeless(tx, notice) for notice, _ in batch.withheld):
        tx.lock(root_lock(LEDGER_WIDE))
    if not _is_due(tx, batch.destination) or any(_stored(tx, n) != n for n in notices):
        return None
    for notice, later in batch.withheld:
        gone = _unrouted(tx, notice)
        if later is not None:
            tx.put(OUTBOX, replace(gone, created_at=later, due_at=later, tries=0))
        elif _is_hopeless(tx, notice):
            tx.put(OUTBOX, replace(gone, facts=None))
            tx.record(LEDGER_WIDE, "notification.abandoned", gone.notification, tries=gone.tries)
        else:
            tx.delete(OUTBOX, gone)
    until = tx.now + LEASE if batch.messages else tx.now
    _hold(tx, batch.destination, until)
    return until


@command()
def finish(
    tx: Tx, batch: InstanceOf[Batch], lease: datetime, sent: bool, wait: timedelta | None = None
) -> None:
    """Record how a send ended. `wait` is how long the receiver asked to be left alone."""
    tx.require_admin("send notifications")
    tx.lock(LOCK)
    for notice in filter(None, (_stored(tx, message.notice) for message in batch.messages)):
        if sent:
            tx.put(OUTBOX, replace(_unrouted(tx, notice), facts=None, due_at=None))
        elif notice.destination == batch.destination:
            # One that the receiver put off keeps its place in the queue.
            later = None if wait else tx.now + back_off(notice.tries, FIRST_WAIT)
            tx.put(OUTBOX, replace(notice, tries=notice.tries + 1, due_at=later))
    destination = outbox.load_destination(tx, batch.destination)
    until = tx.now + (wait or timedelta(0))
    if batch.is_slack:
        rested_at = max(destination.rested_at, tx.now) + BURST_GAP
        tx.put(DESTINATIONS, replace(destination, rested_at=rested_at))
        until = max(until, tx.now + SLACK_GAP, rested_at - (BURST - 1) * BURST_GAP)
    if destination.not_before != lease:
        # The lease ran out, and another server has the destination now.
        until = max(until, destination.not_before)
    _hold(tx, batch.destination, until)


def _stored(tx: Tx, notice: Notice) -> Notice | None:
    return tx.get(OUTBOX, notice.notification, notice.news)


def _hold(tx: Tx, id: str, until: datetime) -> None:
    """Send nothing to a destination before `until`, and look at it then if it has a queue."""
    queued = tx.rows(f"SELECT 1 FROM outbox WHERE {_QUEUED} LIMIT 1", id)
    # With no wait to keep, no time is kept, so a clock that goes back holds nothing up.
    not_before = until if until > tx.now else from_epoch(0)
    destination = replace(outbox.load_destination(tx, id), not_before=not_before)
    tx.put(DESTINATIONS, replace(destination, due_at=until if queued else None))
