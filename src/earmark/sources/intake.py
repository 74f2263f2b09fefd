"""Handing routed events to the ledger, in commits of bounded size."""

from __future__ import annotations

from collections.abc import Iterable

from earmark.admission.events import MAX_EVENTS
from earmark.admission.records import Decision
from earmark.admission.routed import deliver_routed
from earmark.admission.routes import Routed
from earmark.ledger.session import Session
from earmark.values.data import MAX_PAYLOAD
from earmark.values.errors import InvalidInput

MAX_BYTES = 4 * 2**20


class TooLarge(InvalidInput):
    """Input past a limit on its size, which HTTP has a status of its own for."""


def check_size(size: float) -> None:
    if size > MAX_PAYLOAD:
        raise TooLarge(
            f"The payload is larger than {MAX_PAYLOAD // 2**20} MiB. Send a reference to the data."
        )


async def take_in(
    session: Session,
    source: str,
    sized: Iterable[tuple[Routed, int]],
    positions: dict[str, int | str] | None = None,
) -> list[Decision]:
    """Each event comes with its payload's size. Positions move with the last commit."""
    decisions: list[Decision] = []
    batch: list[Routed] = []
    total = 0
    for routed, size in sized:
        if batch and (len(batch) == MAX_EVENTS or total + size > MAX_BYTES):
            decisions += await session.run(deliver_routed, source, batch)
            batch, total = [], 0
        batch.append(routed)
        total += size
    if batch or positions:
        decisions += await session.run(deliver_routed, source, batch, positions=positions)
    return decisions
