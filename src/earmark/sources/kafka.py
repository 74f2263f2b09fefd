"""Kafka, through a consumer group whose offsets are committed by hand."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from earmark.admission.sources import Source, skipping_option
from earmark.sources.broker import FETCH, TIMEOUT, WAIT, Reader, Record, group_of
from earmark.values.errors import InvalidInput, Unavailable

log = logging.getLogger("earmark")

R = TypeVar("R")


@asynccontextmanager
async def reading(source: Source, credentials: dict[str, str]) -> AsyncIterator[Reader]:
    # `set_source` refuses this, but a source that an earlier release stored may have it.
    if problem := skipping_option(source):
        log.warning("%s", problem)
    reader = _Reader(source, credentials)
    try:
        await reader.open()
        yield reader
    finally:
        await reader.close()


class _Reader:
    def __init__(self, source: Source, credentials: dict[str, str]) -> None:
        settings: dict[str, Any] = {
            "client.id": "earmark",
            "auto.offset.reset": "earliest",
            "queued.max.messages.kbytes": 16 * 1024,
            **source.options,
            **credentials,
            "bootstrap.servers": ",".join(source.servers),
            "group.id": group_of(source),
            "enable.auto.commit": False,
            "enable.auto.offset.store": False,
            "enable.partition.eof": True,
            "isolation.level": "read_committed",
            "logger": logging.getLogger("earmark.kafka"),
        }
        try:
            self._consumer = Consumer(settings)
        except KafkaException as error:
            cause = error.args[0].str()
            for secret in credentials.values():
                cause = cause.replace(secret, "***")
            raise InvalidInput(f"Kafka refuses the options of {source.name}: {cause}") from None
        self._source = source
        # One thread, so that closing waits for a call whose caller was cancelled.
        self._thread = ThreadPoolExecutor(1, "earmark-kafka")
        self._next: dict[tuple[str, int], int] = {}
        self._joined = False
        self._at_end: set[tuple[str, int]] = set()

    async def open(self) -> None:
        await self._call(self._subscribe)

    async def fetch(self) -> list[Record]:
        return await self._call(self._fetch)

    async def acknowledge(self) -> None:
        await self._call(self._commit)

    async def caught_up(self) -> bool:
        mine = await self._call(self._consumer.assignment)
        return self._joined and self._at_end >= {(one.topic, one.partition) for one in mine}

    async def close(self) -> None:
        try:
            await self._call(self._consumer.close)
        finally:
            self._thread.shutdown(wait=False)

    async def _call(self, function: Callable[[], R]) -> R:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, function)
        except KafkaException as error:
            raise Unavailable(
                f"Kafka at {', '.join(self._source.servers)} cannot be read "
                f"({error.args[0].str()}). Check the servers, the topics and the credentials."
            ) from error

    def _subscribe(self) -> None:
        # Subscribing never fails, so ask first: a drain must not wait on a wrong address.
        for topic in self._source.topics:
            if error := self._consumer.list_topics(topic, timeout=TIMEOUT).topics[topic].error:
                raise KafkaException(error)
        self._consumer.subscribe(
            list(self._source.topics), on_assign=self._assigned, on_revoke=self._revoked
        )

    def _assigned(self, _: Consumer, partitions: list[TopicPartition]) -> None:
        self._joined = True
        log.info("The source %s was given %d partitions.", self._source.name, len(partitions))
        self._at_end -= {(one.topic, one.partition) for one in partitions}

    def _revoked(self, _: Consumer, partitions: list[TopicPartition]) -> None:
        self._joined = False

    def _fetch(self) -> list[Record]:
        records: list[Record] = []
        self._next = {}
        # `consume` waits until it is full, so it only collects what has already come.
        first = self._consumer.poll(WAIT)
        while first is not None:
            for message in [first, *self._consumer.consume(FETCH - 1, 0)]:
                if (record := self._take(message)) is not None:
                    records.append(record)
            first = None if records else self._consumer.poll(0)
        return records

    def _take(self, message: Any) -> Record | None:
        topic, partition, offset = message.topic(), message.partition(), message.offset()
        if (error := message.error()) is not None:
            if error.code() != KafkaError._PARTITION_EOF:
                raise KafkaException(error)
            self._at_end.add((topic, partition))
            return None
        self._at_end.discard((topic, partition))
        self._next[topic, partition] = offset + 1
        headers = {
            name.lower(): value.decode(errors="surrogateescape")
            for name, value in message.headers() or ()
            if value is not None
        }
        # The time tells this message from one that had its offset before the topic was recreated.
        id = f"{topic}:{partition}:{offset}@{message.timestamp()[1]}"
        return Record(id, topic, headers, message.value() or b"", f"{topic}:{partition}", offset)

    def _commit(self) -> None:
        offsets = [TopicPartition(*place, offset) for place, offset in self._next.items()]
        try:
            self._consumer.commit(offsets=offsets, asynchronous=False)
        except KafkaException as error:
            # A rebalance does this. Whoever reads those records again is told they are duplicates.
            log.warning("%s could not commit offsets: %s", self._source.name, error.args[0].str())
