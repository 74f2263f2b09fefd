"""Where an admin wants to be told of what."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from earmark.notifications import outbox
from earmark.spending.access import budgets_on
from earmark.spending.news import Occasion
from earmark.spending.transitions import ATTENTION_AFTER
from earmark.store.command import command, query
from earmark.store.journal import LEDGER_WIDE
from earmark.store.table import SECONDS, Table, choice, texts
from earmark.store.tx import Tx, root_lock
from earmark.values.clock import Duration, Span
from earmark.values.digest import fingerprint
from earmark.values.errors import InvalidInput, NotFound
from earmark.values.names import KEEP, Id, Path, Variable, given
from earmark.values.records import replace
from earmark.values.validation import Named, OneOrMany

MAX_NOTIFICATIONS = 20_000
_BY_DEFAULT = tuple(o for o in Occasion if o not in (Occasion.OVERDUE, Occasion.REVERSAL))


class NotificationKind(StrEnum):
    WEBHOOK = "webhook"
    SLACK = "slack"


@dataclass(frozen=True)
class Notification:
    """A URL that hears of these occasions, under `budget` or anywhere."""

    name: str
    on: tuple[Occasion, ...] = _BY_DEFAULT
    kind: NotificationKind = NotificationKind.WEBHOOK
    url: str | None = None
    url_env: str | None = None
    secret_env: str | None = None
    budget: str | None = None
    percent: int = 80
    unknown_after: Span = ATTENTION_AFTER
    console_url: str | None = None
    overdue_after: Span = timedelta(hours=1)


NOTIFICATIONS = Table(
    "notifications",
    Notification,
    "name",
    memo=True,
    on=texts(Occasion),
    kind=choice(NotificationKind),
    unknown_after=SECONDS,
    overdue_after=SECONDS,
)


def _address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or not url.isprintable():
        raise InvalidInput("Give a whole URL, such as https://example.com/earmark.")
    if "@" in parts.netloc:
        raise InvalidInput("A URL is stored, so it may not hold a password. Remove it.")
    return url


_Url = Annotated[str, Field(max_length=2000), AfterValidator(_address)]
_Occasions = Annotated[Sequence[str], OneOrMany(Annotated[Occasion, Named(Occasion)], 20)]


@command()
def set_notification(
    tx: Tx,
    name: Id,
    *,
    on: _Occasions | None = KEEP,
    kind: Annotated[str, Named(NotificationKind)] | None = KEEP,
    url: _Url | None = KEEP,
    url_env: Variable | None = KEEP,
    secret_env: Variable | None = KEEP,
    budget: Path | None = KEEP,
    percent: Annotated[int, Field(ge=1, le=100, strict=True)] | None = KEEP,
    unknown_after: Duration | None = KEEP,
    console_url: _Url | None = KEEP,
    overdue_after: Duration | None = KEEP,
) -> Notification:
    """Have a served ledger send a signed webhook or a Slack message. `on=[]` turns it off.

    `name` says which notification to create or change. `on` lists the occasions, and by default all
    but `overdue` and `reversal`. `kind` is "webhook" or "slack". It goes to `url`, or to the URL in
    the server's variable `url_env`, and a webhook is signed with the secret in `secret_env`.
    `budget` narrows it to that budget and all under it. `percent` is the share of a limit that is
    `budget` news. `unknown_after` and `overdue_after` are the seconds after which an unknown
    operation, or a waiting request, is news. `console_url` is the console's address, for links. An
    omitted field stays as it is.
    """
    tx.require_admin("set a notification")
    tx.lock(root_lock(LEDGER_WIDE), outbox.LOCK)
    before, blank = tx.get(NOTIFICATIONS, name), Notification(name)
    changes = given(
        blank,
        on=on,
        kind=kind,
        url=url,
        url_env=url_env,
        secret_env=secret_env,
        budget=budget,
        percent=percent,
        unknown_after=unknown_after,
        console_url=console_url,
        overdue_after=overdue_after,
    )
    after = replace(before or blank, **changes)
    _check(after)
    if after.budget is not None:
        budgets_on(tx, after.budget)
    if before is None and tx.rows("SELECT count(*) FROM notifications")[0][0] >= MAX_NOTIFICATIONS:
        raise InvalidInput(f"A ledger may have {MAX_NOTIFICATIONS:,} notifications. Remove one.")
    if after != before:
        tx.put(NOTIFICATIONS, after)
        tx.record(LEDGER_WIDE, "notification.set", name, **changes)
        _update_outbox(tx, before, after)
    return after


def _update_outbox(tx: Tx, before: Notification | None, after: Notification) -> None:
    if before is not None and destination_of(before) != destination_of(after):
        outbox.recall(tx, after.name)
    for occasion, delay in outbox.DELAYS.items():
        was, now = (
            (n.budget, getattr(n, delay)) if n and occasion in n.on else None
            for n in (before, after)
        )
        if was and was != now:
            outbox.forget_timers(tx, after.name, occasion)
        if now and was != now:
            outbox.catch_up(tx, after.name, occasion, after.budget)


@command()
def remove_notification(tx: Tx, name: Id) -> Notification:
    """Remove the notification `name`, with all that it has not yet sent, and return it."""
    tx.require_admin("remove a notification")
    tx.lock(root_lock(LEDGER_WIDE), outbox.LOCK)
    if (removed := tx.get(NOTIFICATIONS, name)) is None:
        raise NotFound(f"There is no notification {name}. `earmark notification list` shows them.")
    tx.delete(NOTIFICATIONS, removed)
    tx.record(LEDGER_WIDE, "notification.removed", name)
    outbox.recall(tx, name)
    tx.execute("DELETE FROM outbox WHERE notification = ?", name)
    return removed


def destination_of(n: Notification) -> str:
    """An id that is the same for all notifications that send to one URL."""
    return fingerprint(n.kind.value, n.url or "", n.url_env or "")


def _check(n: Notification) -> None:
    if n.kind is NotificationKind.SLACK:
        if n.url or not n.url_env or not n.console_url:
            raise InvalidInput(
                f"{n.name}: Slack needs console_url for its link, and url_env in place of url, "
                "since its URL is a secret."
            )
    elif bool(n.url) == bool(n.url_env) or not n.secret_env:
        raise InvalidInput(f"{n.name}: a webhook needs secret_env, and one of url and url_env.")


@query
def notifications(tx: Tx) -> list[Notification]:
    """Every notification."""
    tx.require_admin("list notifications")
    return list(tx.scan(NOTIFICATIONS, ["name"]))
