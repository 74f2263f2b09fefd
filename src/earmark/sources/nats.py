"""NATS JetStream, through a durable pull consumer."""

from __future__ import annotations

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import JetStreamContext, api
from nats.js.errors import NotFoundError

from earmark.admission.sources import Source
from earmark.sources.broker import FETCH, TIMEOUT, WAIT, Reader, Record, group_of
from earmark.values.errors import InvalidInput, Unavailable

log = logging.getLogger("earmark")

ACK_WAIT = 30
MAX_PULL = 16 * 2**20
_NOTHING_THERE = ("404", "408")


@asynccontextmanager
async def reading(source: Source, credentials: dict[str, str]) -> AsyncIterator[Reader]:
    client = Client()
    try:
        with _explained(source):
            await _connect(client, source, credentials)
            await _ensure_consumer(client.jetstream(timeout=TIMEOUT), source)
        yield _Reader(source, client)
    finally:
        if client.is_connected:
            with suppress(nats.errors.Error, OSError):
                await client.close()


async def _connect(client: Client, source: Source, credentials: dict[str, str]) -> None:
    async def raised_anyway(error: Exception) -> None:
        """The default callback logs a traceback."""

    # The consumer reconnects by opening a new reader, which also finds a recreated stream.
    await client.connect(
        [server if "://" in server else f"nats://{server}" for server in source.servers],
        name="earmark",
        error_cb=raised_anyway,
        allow_reconnect=False,
        max_reconnect_attempts=1,
        reconnect_time_wait=0,
        ping_interval=20,
        user=credentials.get("user"),
        password=credentials.get("password"),
        token=credentials.get("token"),
    )


async def _ensure_consumer(js: JetStreamContext, source: Source) -> None:
    stream, durable = str(source.stream), group_of(source)
    wanted = api.ConsumerConfig(
        durable_name=durable,
        filter_subject=source.subject,
        deliver_policy=api.DeliverPolicy.ALL,
        ack_policy=api.AckPolicy.EXPLICIT,
        ack_wait=float(source.options.get("ack_wait", ACK_WAIT)),
    )
    try:
        found = (await js.consumer_info(stream, durable)).config
    except NotFoundError:
        found = (await js.add_consumer(stream, wanted)).config
    if faults := _faults(found, source):
        raise InvalidInput(
            f"The consumer {durable} on {stream} does not suit the source {source.name}: it "
            f"{', and '.join(faults)}. Set another consumer_group, and Earmark makes its own."
        )
    # Whoever made the consumer may have chosen its start, and nothing after that start is lost.
    if found.deliver_policy != api.DeliverPolicy.ALL:
        log.warning(
            "The consumer %s on %s has the deliver_policy %s, so the source %s never gets the "
            "older messages that it skipped. To read them all, set another consumer_group.",
            durable,
            stream,
            api.DeliverPolicy(found.deliver_policy).value,
            source.name,
        )


def _faults(found: api.ConsumerConfig, source: Source) -> list[str]:
    """The ways in which an existing consumer would lose events."""
    subjects = set(getattr(found, "filter_subjects", None) or [found.filter_subject or None])
    faults = {
        "pushes its messages, where a pull consumer is needed": found.deliver_subject,
        "filters on another subject": subjects != {source.subject},
        "does not use explicit acks": found.ack_policy != api.AckPolicy.EXPLICIT,
        "gives a message up after max_deliver tries": (found.max_deliver or -1) > 0,
        "has headers_only, which drops every message's body": found.headers_only,
    }
    return [fault for fault, present in faults.items() if present]


@contextmanager
def _explained(source: Source) -> Iterator[None]:
    try:
        yield
    except InvalidInput:
        raise
    except (nats.errors.Error, OSError) as error:
        cause = getattr(error, "description", None) or str(error) or "no answer in time"
        raise Unavailable(
            f"The stream {source.stream} at {', '.join(source.servers)} cannot be read ({cause}). "
            "Check the server, the stream and the credentials."
        ) from error
    except ValueError as error:
        raise InvalidInput(f"NATS refuses a setting of the source {source.name}: {error}") from None


class _Reader:
    def __init__(self, source: Source, client: Client) -> None:
        self._source, self._client = source, client
        self._stream, self._durable = str(source.stream), group_of(source)
        self._held: list[Msg] = []

    async def fetch(self) -> list[Record]:
        with _explained(self._source):
            # A pull for many waits until it is full, so wait for one, then take what is there.
            self._held, status = await self._pull(batch=1, expires=int(WAIT * 1e9))
            if self._held:
                more, _ = await self._pull(batch=FETCH - 1, max_bytes=MAX_PULL, no_wait=True)
                self._held += more
            elif status.get("Status") not in _NOTHING_THERE:
                raise nats.errors.Error(status.get("Description", "its consumer does not answer"))
        return [_record(message) for message in self._held]

    async def _pull(self, **request: int) -> tuple[list[Msg], dict[str, str]]:
        """Messages, and the status that cut them short, if any.

        nats-py's own fetch takes any message with a Status header for the server's, and so never
        gets past it. Only a stream's messages have a subject to acknowledge on.
        """
        inbox = await self._client.subscribe(self._client.new_inbox())
        subject = f"{api.DEFAULT_PREFIX}.CONSUMER.MSG.NEXT.{self._stream}.{self._durable}"
        await self._client.publish(subject, json.dumps(request).encode(), inbox.subject)
        messages: list[Msg] = []
        status: dict[str, str] = {}
        with suppress(TimeoutError):
            while len(messages) < request["batch"]:
                message = await inbox.next_msg(WAIT + TIMEOUT)
                if not message.reply:
                    status = message.headers or {}
                    break
                messages.append(message)
        await inbox.unsubscribe()
        return messages, status

    async def acknowledge(self) -> None:
        with _explained(self._source):
            await asyncio.gather(*(message.ack_sync(TIMEOUT) for message in self._held))

    async def caught_up(self) -> bool:
        with _explained(self._source):
            js = self._client.jetstream(timeout=TIMEOUT)
            info = await js.consumer_info(self._stream, self._durable)
        return not info.num_pending and not info.num_ack_pending


def _record(message: Msg) -> Record:
    headers = {name.lower(): value for name, value in (message.headers or {}).items()}
    at = message.metadata
    # The time tells this message from one that had its number before the stream was recreated.
    place = f"{at.stream}:{at.sequence.stream}@{at.timestamp.timestamp() * 1000:.0f}"
    id = headers.get("nats-msg-id") or place
    return Record(id, message.subject, headers, message.data, at.stream, at.sequence.stream)
