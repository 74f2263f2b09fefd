"""Deciding what routes and brokers bring, and recording what could not be read."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

from earmark.admission.events import (
    MAX_EVENTS,
    admit,
    advance,
    event_digest,
    lock_events,
    record,
)
from earmark.admission.records import Decision, Outcome
from earmark.admission.routes import Routed
from earmark.admission.sources import check_publisher
from earmark.admission.tables import EVENTS
from earmark.store.command import command
from earmark.store.tx import Tx
from earmark.values.digest import digest
from earmark.values.names import Id, SourceName, Version


@command()
def deliver_routed(
    tx: Tx,
    source: SourceName,
    routed: Annotated[list[Routed], Field(max_length=MAX_EVENTS)],
    *,
    positions: Annotated[dict[Id, Version], Field(max_length=MAX_EVENTS)] | None = None,
) -> list[Decision]:
    """Deliver what a source's routes made, with the position of each partition, in one commit."""
    check_publisher(tx, source)
    lock_events(tx, source, [one.event for one in routed], positioned=bool(positions))
    decisions = [_decide(tx, source, one) for one in routed]
    for partition, position in (positions or {}).items():
        advance(tx, source, partition, position)
    return decisions


def _decide(tx: Tx, source: str, one: Routed) -> Decision:
    event = one.event
    if one.problem is None or tx.get(EVENTS, event.id, source, "") is not None:
        return admit(tx, source, event, one.content)
    # As a variant it leaves the identity free, so a redelivery gets in once the route is mended.
    content = one.content or event_digest(event)
    decision = Decision(Outcome.UNREADABLE, reason=one.problem)
    return record(tx, source, event, decision, content, variant=digest("unreadable", content))
