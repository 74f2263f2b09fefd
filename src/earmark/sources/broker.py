"""What every broker has in common: its records, and the events that they become."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from earmark.admission.routes import Message, Routed, route
from earmark.admission.sources import Source
from earmark.sources import cloudevents
from earmark.sources.lines import read_event
from earmark.sources.payloads import read_json, unreadable
from earmark.values.errors import InvalidInput

FETCH = 100
"""The most records that are read and not yet acknowledged."""
WAIT = 1.0
"""Seconds that a fetch waits for its first record."""
TIMEOUT = 5.0


@dataclass(frozen=True)
class Record:
    """One message at a broker. `id` is the same each time that it is handed over."""

    id: str
    topic: str
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)
    partition: str = ""
    position: int = 0


class Reader(Protocol):
    """A place in a broker. Its methods raise `Unavailable` when the broker fails."""

    async def fetch(self) -> list[Record]: ...

    async def acknowledge(self) -> None:
        """Move past all that the last fetch brought."""

    async def caught_up(self) -> bool: ...


def group_of(source: Source) -> str:
    return source.consumer_group or f"earmark-{source.name.replace('.', '~')}"


def credentials_of(source: Source) -> dict[str, str]:
    for name in source.credentials_env.values():
        if not os.environ.get(name):
            raise InvalidInput(f"The source {source.name} needs the variable {name}. Set it.")
    return {key: os.environ[name] for key, name in source.credentials_env.items()}


def messages_in(record: Record) -> list[Message]:
    if cloudevents.is_announced(record.headers):
        return cloudevents.read(record.headers, record.body)
    payload = read_json(record.body)
    if isinstance(payload, dict) and "specversion" in payload:
        return [cloudevents.message(payload)]
    return [Message(record.id, record.topic, payload)]


def events_in(source: Source, record: Record) -> list[Routed]:
    """With no routes, a record is an event as it stands. Nothing that it holds makes this raise."""
    try:
        if not source.routes:
            if cloudevents.is_announced(record.headers):
                raise InvalidInput("A CloudEvent names no workflow. Give the source a route.")
            return [Routed(read_event(record.body))]
        return [one for message in messages_in(record) for one in route(source.routes, message)]
    except InvalidInput as error:
        return [unreadable(record.id, record.body, error)]
