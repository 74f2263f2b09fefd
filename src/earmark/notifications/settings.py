"""Where an admin wants to be told of what."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from earmark.spending.access import budgets_on
from earmark.spending.news import Occasion
from earmark.spending.transitions import ATTENTION_AFTER
from earmark.store.command import command, query
from earmark.store.journal import LEDGER_WIDE
from earmark.store.table import SECONDS, Table, choice, texts
from earmark.store.tx import Tx, root_lock
from earmark.values.clock import Duration, Span
from earmark.values.errors import InvalidInput
from earmark.values.names import KEEP, Id, Path, Variable, given
from earmark.values.validation import Named, OneOrMany

MAX_NOTIFICATIONS = 100


class NotificationKind(StrEnum):
    WEBHOOK = "webhook"
    SLACK = "slack"


@dataclass(frozen=True)
class Notification:
    """A URL that hears of these occasions, under `budget` or anywhere."""

    name: str
    on: tuple[Occasion, ...] = tuple(Occasion)
    kind: NotificationKind = NotificationKind.WEBHOOK
    url: str | None = None
    url_env: str | None = None
    secret_env: str | None = None
    budget: str | None = None
    percent: int = 80
    unknown_after: Span = ATTENTION_AFTER
    console_url: str | None = None


NOTIFICATIONS = Table(
    "notifications",
    Notification,
    "name",
    memo=True,
    on=texts(Occasion),
    kind=choice(NotificationKind),
    unknown_after=SECONDS,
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
) -> Notification:
    """Have a served ledger send a signed webhook or a Slack message. `on=[]` turns it off."""
    tx.require_admin("set a notification")
    tx.lock(root_lock(LEDGER_WIDE))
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
    )
    after = replace(before or blank, **changes)
    _check(after)
    if after.budget is not None:
        budgets_on(tx, after.budget)
    if before is None and len(notifications(tx)) >= MAX_NOTIFICATIONS:
        raise InvalidInput(f"A ledger may have {MAX_NOTIFICATIONS} notifications. Reuse a name.")
    if after != before:
        tx.put(NOTIFICATIONS, after)
        tx.record(LEDGER_WIDE, "notification.set", name, **changes)
    return after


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
