"""Sending the outbox. It runs beside the decisions, so a dead receiver delays none of them."""

from __future__ import annotations

import asyncio
import logging
import os
from datetime import UTC, datetime
from html import escape
from urllib.parse import quote

import httpx2
from standardwebhooks import Webhook

from earmark.ledger.session import Session
from earmark.notifications import outbox
from earmark.notifications.settings import Notification, NotificationKind, notifications
from earmark.spending.news import Occasion
from earmark.store.command import Backend
from earmark.values.data import dumps
from earmark.values.digest import fingerprint
from earmark.values.errors import EarmarkError, InvalidInput, escaped

log = logging.getLogger("earmark")

INTERVAL = 1.0
TIMEOUT = 10.0
_FAILED = "The notification %s failed, and will be tried again: %s"
_WORDS = {
    Occasion.APPROVAL: "{actor} asks for approval to {action} for {amount}, from {budget}.",
    Occasion.UNKNOWN: "The outcome of {action} is still unknown, so {amount} is held in {budget}.",
    Occasion.DISPUTE: "{action} is disputed, and {amount} is held in {budget}: {reason}.",
    Occasion.CONTRADICTION: "Evidence contradicts the record of {action} in {budget}: {reason}.",
    Occasion.BUDGET: "{budget} has used {percent}% of {limit}, and {available} is available.",
}


async def run(backend: Backend) -> None:
    """Send until cancelled. Any number of servers may do so at once."""
    session = Session(backend, None, blocking=False)
    sending: dict[str, asyncio.Task[None]] = {}
    async with asyncio.TaskGroup() as tasks:
        while True:
            try:
                for notification in await session.run(notifications):
                    busy = sending.get(notification.name)
                    if notification.on and (busy is None or busy.done()):
                        sending[notification.name] = tasks.create_task(drain(session, notification))
            except EarmarkError as error:
                log.warning("Notifications wait for the ledger: %s", error)
            await asyncio.sleep(INTERVAL)


async def drain(session: Session, notification: Notification) -> None:
    """Send all that is due to one receiver."""
    try:
        await session.run(outbox.post_unknown, notification.name)
        while notices := await session.run(outbox.take_notices, notification.name):
            # A transport, since a client would log the URL, which may be a secret.
            async with await asyncio.to_thread(httpx2.AsyncHTTPTransport) as http:
                await asyncio.gather(*(_send(session, http, notification, n) for n in notices))
    except Exception as error:
        # Let out, it would end the sending of every notification, with no word in the log.
        log.warning(_FAILED, notification.name, _cause(error))


async def _send(
    session: Session, http: httpx2.AsyncHTTPTransport, to: Notification, notice: outbox.Notice
) -> None:
    try:
        headers, body = _message(to, notice)
        headers["content-type"] = "application/json"
        url = to.url or _setting(to.url_env)
        request = httpx2.Request("POST", url, headers=headers, content=body)
        async with asyncio.timeout(TIMEOUT):
            response = await http.handle_async_request(request)
            await response.aclose()
        if response.is_success:
            await session.run(outbox.mark_sent, to.name, notice.news)
            return
        cause = f"it answered {response.status_code}"
    except Exception as error:
        cause = _cause(error)
    log.warning(_FAILED, to.name, cause)


def _cause(error: Exception) -> str:
    """Another library's message could quote the URL."""
    return str(error) if isinstance(error, EarmarkError) else type(error).__name__


def _setting(name: str | None) -> str:
    if not (value := os.environ.get(name or "", "").strip()):
        raise InvalidInput(f"{name} is not set in the server's environment.")
    return value


def _message(to: Notification, notice: outbox.Notice) -> tuple[dict[str, str], str]:
    facts, occasion = notice.facts or {}, Occasion(notice.news.partition("/")[0])
    text = escaped(_WORDS[occasion].format_map(facts))
    link = to.console_url and f"{to.console_url.rstrip('/')}/find?id={quote(facts['id'], safe='')}"
    if to.kind is NotificationKind.SLACK:
        # Slack reads only &, < and > as markup for links and mentions.
        return {}, dumps({"text": f"{escape(text, quote=False)} <{link}|Open in Earmark>"})
    created_at = notice.created_at.isoformat()
    data = {**facts, "text": text, "link": link}
    body = dumps({"type": f"earmark.{occasion}", "timestamp": created_at, "data": data})
    id, now = "msg_" + fingerprint(to.name, notice.news, created_at), datetime.now(UTC)
    return {
        "webhook-id": id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(_setting(to.secret_env)).sign(id, now, body),
    }, body
