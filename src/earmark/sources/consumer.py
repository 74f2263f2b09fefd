"""Reading the brokers that the policy names: fetch, commit the decisions, and only then acknowledge."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import TypeVar

from earmark.admission import sources
from earmark.admission.records import Outcome
from earmark.admission.sources import Source, SourceKind
from earmark.ledger.session import Session
from earmark.sources.broker import Reader, Record, credentials_of, events_in
from earmark.sources.intake import take_in
from earmark.values.errors import Denied, Unavailable, missing_extra
from earmark.values.records import replace

log = logging.getLogger("earmark")

R = TypeVar("R")
BROKERS = (SourceKind.NATS, SourceKind.KAFKA)
MAX_PAUSE = 10.0
STALLED = 90.0
"""How long a drain waits for records that a dead consumer still holds."""


async def consume(session: Session, stop: asyncio.Event, drain: bool) -> None:
    """Read every broker source that the caller may deliver as, until `stop` is set.

    With `drain` it ends once all are caught up, and an outage is raised instead of waited out.
    """
    consumer = _Consumer(replace(session, blocking=False), stop, drain)
    declared = await consumer.persist("The sources", partial(consumer.session.run, sources.sources))
    openers = [(one, _opener(one)) for one in declared or () if one.kind in BROKERS]
    try:
        async with asyncio.TaskGroup() as group:
            for source, opener in openers:
                read = partial(consumer.read, source.name, opener)
                group.create_task(consumer.persist(f"The source {source.name}", read))
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


def _opener(source: Source) -> Callable[[], AbstractAsyncContextManager[Reader]]:
    try:
        module = import_module(f"earmark.sources.{source.kind}")
    except ModuleNotFoundError as error:
        raise missing_extra(f"The source {source.name}", str(source.kind)) from error
    return partial(module.reading, source, credentials_of(source))


@dataclass(frozen=True)
class _Consumer:
    session: Session
    stop: asyncio.Event
    drain: bool

    async def persist(self, what: str, attempt: Callable[[], Awaitable[R]]) -> R | None:
        """Try until it works. The answer is None if it was stopped first."""
        pause = 0.1
        while not self.stop.is_set():
            try:
                return await attempt()
            except (Unavailable, Denied) as error:
                if self.drain:
                    raise
                log.warning("%s must wait: %s", what, error)
            with suppress(TimeoutError):
                await asyncio.wait_for(self.stop.wait(), pause)
            pause = min(2 * pause, MAX_PAUSE)
        return None

    async def read(
        self, name: str, opener: Callable[[], AbstractAsyncContextManager[Reader]]
    ) -> None:
        async with opener() as reader:
            log.info("Reading the source %s.", name)
            heard = time.monotonic()
            while not self.stop.is_set():
                if records := await reader.fetch():
                    # Nothing more is fetched while these wait for the ledger.
                    admit = partial(self._admit, name, records)
                    if await self.persist(f"The source {name}", admit):
                        await reader.acknowledge()
                    heard = time.monotonic()
                elif self.drain and await reader.caught_up():
                    return
                elif self.drain and time.monotonic() - heard > STALLED:
                    raise Unavailable(
                        f"The source {name} is not caught up, and has brought nothing for "
                        f"{STALLED:.0f} s. Check its broker and its other consumers."
                    )

    async def _admit(self, name: str, records: list[Record]) -> bool:
        # Read afresh, so that a mended route counts from the next message on.
        source = await self.session.run(sources.source, name)
        sized = await asyncio.to_thread(
            lambda: [(one, len(r.body)) for r in records for one in events_in(source, r)]
        )
        positions: dict[str, int | str] = {
            record.partition: record.position
            for record in sorted(records, key=lambda record: record.position)
        }
        decisions = await take_in(self.session, name, sized, positions)
        if unreadable := sum(one.outcome is Outcome.UNREADABLE for one in decisions):
            log.warning(
                "%d from %s could not be read. `earmark events` says why.", unreadable, name
            )
        return True
