"""Sending the outbox. It runs beside the decisions, so a dead receiver delays none of them."""

from __future__ import annotations

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

import httpx2
from standardwebhooks import Webhook

from earmark.ledger.session import Session
from earmark.notifications import delivery
from earmark.notifications.delivery import Batch
from earmark.notifications.messages import slack_text
from earmark.store.command import Backend
from earmark.values.data import dumps
from earmark.values.digest import fingerprint
from earmark.values.errors import EarmarkError, InvalidInput

log = logging.getLogger("earmark")

INTERVAL = 1.0
TIMEOUT = 10.0
MAX_SENDING = 100
"""Destinations that one server sends to at once."""
WAIT_AFTER_429 = timedelta(seconds=30)
"""How long a receiver that answers 429 is left alone, if it does not say."""


async def run(backend: Backend) -> None:
    """Send until cancelled. Any number of servers may do so at once."""
    async with sending(Session(backend, None, blocking=False)) as notifier:
        while True:
            try:
                await notifier.start_due()
            except Exception as error:
                log.warning("Notifications wait for the ledger: %s", _cause(error))
            await asyncio.sleep(INTERVAL)


@asynccontextmanager
async def sending(session: Session) -> AsyncIterator[Notifier]:
    """A notifier. The sends that it has started are waited for at the end."""
    notifier = Notifier(session, tasks := asyncio.TaskGroup())
    try:
        async with tasks:
            yield notifier
    finally:
        await notifier.close()


class Notifier:
    """It sends to each destination one message at a time, so that a 429 stops the rest."""

    def __init__(self, session: Session, tasks: asyncio.TaskGroup) -> None:
        self._session, self._tasks = session, tasks
        self._busy: set[str] = set()
        self._slots, self._opening = asyncio.Semaphore(MAX_SENDING), asyncio.Lock()
        self._http: httpx2.AsyncHTTPTransport | None = None

    async def start_due(self) -> None:
        """Start sending to every destination that has something due."""
        while (found := await self._session.run(delivery.gather)).more:
            pass
        for destination in found.destinations:
            if destination not in self._busy:
                self._busy.add(destination)
                self._tasks.create_task(self._drain(destination))

    async def close(self) -> None:
        if self._http is not None:
            await self._http.aclose()

    async def _drain(self, destination: str) -> None:
        try:
            while await self._send_next(destination):
                pass
        except Exception as error:
            # Let out, it would end the sending of every notification, with no word in the log.
            log.warning("A notification waits for the ledger: %s", _cause(error))
        finally:
            self._busy.discard(destination)

    async def _send_next(self, destination: str) -> bool:
        """Whether to go on at once. After a failure, the next send waits for the next look."""
        async with self._slots:
            batch = await self._session.run(delivery.prepare, destination)
            if batch is None or (lease := await self._session.run(delivery.take, batch)) is None:
                return False
            if not batch.messages:
                return bool(batch.withheld)
            try:
                response = await self._post(batch)
                sent, cause = response.is_success, f"it answered {response.status_code}"
                wait = None if sent else _retry_after(response)
            except Exception as error:
                sent, cause, wait = False, _cause(error), None
            if not sent:
                name = batch.messages[0].to.name
                log.warning("The notification %s failed, and will be tried again: %s", name, cause)
            await self._session.run(delivery.finish, batch, lease, sent, wait)
            return sent

    async def _post(self, batch: Batch) -> httpx2.Response:
        to = batch.messages[0].to
        headers, body = _slack(batch) if batch.is_slack else _webhook(batch)
        headers["content-type"] = "application/json"
        url = to.url or _setting(to.url_env)
        request = httpx2.Request("POST", url, headers=headers, content=body)
        async with asyncio.timeout(TIMEOUT):
            async with self._opening:
                # A transport, since a client would log the URL, which may be a secret.
                limits = httpx2.Limits(max_connections=MAX_SENDING, max_keepalive_connections=0)
                self._http = self._http or await asyncio.to_thread(
                    httpx2.AsyncHTTPTransport, limits=limits
                )
            response = await self._http.handle_async_request(request)
            await response.aclose()
        return response


def _retry_after(response: httpx2.Response) -> timedelta | None:
    """How long the receiver asks to be left alone. The header holds seconds or a date."""
    text, seconds = response.headers.get("retry-after", ""), 0.0
    try:
        seconds = float(text)
    except ValueError:
        with suppress(ValueError, OverflowError):
            at = parsedate_to_datetime(text)
            seconds = (at.replace(tzinfo=at.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    if seconds > 0:
        return timedelta(seconds=min(seconds, delivery.GIVE_UP_AFTER.total_seconds()))
    return WAIT_AFTER_429 if response.status_code == 429 else None


def _cause(error: Exception) -> str:
    """Another library's message could quote the URL."""
    return str(error) if isinstance(error, EarmarkError) else type(error).__name__


def _setting(name: str | None) -> str:
    if not (value := os.environ.get(name or "", "").strip()):
        raise InvalidInput(f"{name} is not set in the server's environment.")
    return value


def _slack(batch: Batch) -> tuple[dict[str, str], str]:
    return {}, dumps({"text": slack_text(batch.messages)})


def _webhook(batch: Batch) -> tuple[dict[str, str], str]:
    [message] = batch.messages
    to, notice = message.to, message.notice
    created_at = notice.created_at.isoformat()
    kind = f"earmark.{notice.occasion}"
    body = dumps({"type": kind, "timestamp": created_at, "data": message.data})
    id, now = "msg_" + fingerprint(to.name, notice.news, created_at), datetime.now(UTC)
    return {
        "webhook-id": id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(_setting(to.secret_env)).sign(id, now, body),
    }, body
