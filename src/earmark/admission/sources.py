"""Sources: who may deliver, and whether their word on a version is final."""

from __future__ import annotations

from dataclasses import dataclass, replace

from earmark.store.command import command
from earmark.store.journal import LEDGER_WIDE
from earmark.store.table import FLAG, TUPLE, Table
from earmark.store.tx import Tx, root_lock
from earmark.values.errors import Denied
from earmark.values.names import ADMIN, KEEP, Names, SourceName, given


@dataclass(frozen=True)
class Source:
    """Where events come from. An authoritative one is the system of record for its resources."""

    name: str
    publishers: tuple[str, ...] = ()
    authoritative: bool = False


SOURCES = Table("sources", Source, "name", memo=True, publishers=TUPLE, authoritative=FLAG)


def load_source(tx: Tx, name: str) -> Source:
    """A source needs no declaring: an admin may deliver as any."""
    return tx.get(SOURCES, name) or Source(name)


def check_publisher(tx: Tx, name: str) -> None:
    if tx.actor != ADMIN and tx.actor not in load_source(tx, name).publishers:
        raise Denied(f"{tx.actor} is not one of the publishers of {name}. An admin can add it.")


@command()
def set_source(
    tx: Tx,
    name: SourceName,
    *,
    publishers: Names | None = KEEP,
    authoritative: bool | None = KEEP,
) -> Source:
    """Create or change a source. An omitted field stays as it is, and None clears it."""
    tx.require_admin("set a source")
    tx.lock(root_lock(LEDGER_WIDE))
    before, blank = tx.get(SOURCES, name), Source(name)
    fields = given(blank, publishers=publishers, authoritative=authoritative)
    source = replace(before or blank, **fields)
    if source != before:
        tx.put(SOURCES, source)
        tx.record(LEDGER_WIDE, "source.set", name, **fields)
    return source
