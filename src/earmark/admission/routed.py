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
    subject_of,
)
from earmark.admission.records import Decision, Delivery, Outcome
from earmark.admission.routes import Routed
from earmark.admission.sources import check_publisher
from earmark.admission.tables import EVENTS, WORKFLOWS
from earmark.store.command import command
from earmark.store.journal import LEDGER_WIDE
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
    variant = digest("unreadable", content)
    workflow = tx.get(WORKFLOWS, event.workflow)
    budget = workflow.budget if workflow else None
    if tx.get(EVENTS, event.id, source, variant) is None:
        received = Delivery(
            **vars(event),
            source=source,
            variant=variant,
            digest=content,
            received_at=tx.now,
            budget=budget,
            outcome=Outcome.UNREADABLE,
            original=Outcome.UNREADABLE,
            reason=one.problem,
        )
        tx.put(EVENTS, received)
    facts = {"workflow": event.workflow, "reason": one.problem, "digest": content}
    tx.record(budget or LEDGER_WIDE, "event.unreadable", subject_of(source, event.id), **facts)
    return Decision(Outcome.UNREADABLE, reason=one.problem)
