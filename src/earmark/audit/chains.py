"""Checking the journal's hash chains, and the one head that stands for them all."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from hashlib import sha256
from urllib.parse import quote, unquote

from earmark.audit.reading import Progress, columns, pages
from earmark.store.journal import JOURNAL, Entry, Head, link
from earmark.store.tx import Tx
from earmark.values.errors import Corrupt, InvalidInput

MAX_HEAD = 10_000_000
_POSITION = re.compile(r"([A-Za-z0-9_.~%-]{0,1500}):([1-9][0-9]{0,17})")
OPENING = ("operation.reserved", "operation.started", "operation.recorded")


def write_head(ledger_id: str, tips: Iterable[Head]) -> str:
    """A digest of every chain's last hash, then where each chain stood."""
    digest, positions = sha256(ledger_id.encode()), []
    for tip in tips:
        digest.update(f"\0{tip.chain}\0{tip.seq}\0{tip.hash}".encode())
        positions.append(f"{quote(tip.chain, safe='')}:{tip.seq}")
    return ",".join([digest.hexdigest(), *positions])


def check_head(head: str) -> str:
    """A head as it was printed, though a file or an email may have wrapped it."""
    digest, *positions = "".join(head.removeprefix("\ufeff").split()).split(",")
    well_formed = re.fullmatch("[0-9a-fA-F]{64}", digest) and all(
        (found := _POSITION.fullmatch(position)) and unquote(found[1]).isprintable()
        for position in positions
    )
    if not well_formed:
        raise InvalidInput("That is not a head. Give the whole of one that `verify` printed.")
    return ",".join([digest.lower(), *positions])


def _name(chain: str) -> str:
    return f"the chain {chain}" if chain else "the ledger-wide chain"


def _span(first: int, last: int) -> str:
    return f"entry {first}" if first == last else f"entries {first} to {last}"


def against_head(tx: Tx, head: str) -> Iterator[str]:
    """Chains only grow, so each must still pass through the entry that was then its last."""
    tips, cut = [], False
    for position in head.split(",")[1:]:
        name, _, number = position.partition(":")
        chain, seq = unquote(name), int(number)
        sql = "SELECT seq, hash FROM journal WHERE chain = ? AND seq <= ? ORDER BY seq DESC LIMIT 1"
        [(reached, hashed)] = tx.rows(sql, chain, seq) or [(0, b"")]
        if reached < seq:
            cut = True
            yield f"The head shows that {_name(chain)} has lost {_span(reached + 1, seq)}."
        tips.append(Head(chain, seq, hashed.hex()))
    if not cut and write_head(tx.ledger_id, tips) != head:
        yield "The journal does not match the head: it was rewritten, or the head is not its own."


def links(tx: Tx, progress: Progress) -> Iterator[str]:
    """Recompute every hash. After a fault it carries on, so that one fault is told once."""
    has_operation = (
        f"CASE WHEN kind IN {OPENING} THEN (SELECT count(*) FROM operations WHERE id = subject) END"
    )
    select = f"hash, {has_operation}, {columns(JOURNAL)}"
    tip: Head | None = None
    recomputed = ""
    for rows in pages(tx, "journal", ["chain", "seq"], select, progress):
        for chain, seq, hashed, operations, *row in rows:
            if tip is None or tip.chain != chain:
                tip = Head(chain)
                if not tx.rows("SELECT 1 FROM heads WHERE chain = ?", chain):
                    yield f"The record of where {_name(chain)} ends was removed."
            try:
                entry = JOURNAL.decode(tuple(row))
            except Corrupt:
                yield f"Journal entry {seq} of {_name(chain)} was edited, and cannot be read."
            else:
                before, recomputed = recomputed, _hash(tip, entry)
                if seq != tip.seq + 1:
                    yield f"Journal {_span(tip.seq + 1, seq - 1)} of {_name(chain)}: removed."
                # An edit to the last entry's own hash is not this entry's fault.
                elif entry.hash != recomputed and entry.hash != _hash(
                    Head(chain, tip.seq, before), entry
                ):
                    yield (
                        f"Journal entry {seq} of {_name(chain)} ({entry.kind} {entry.subject}) "
                        "does not follow from the one before: it was edited or reordered."
                    )
                if operations == 0:
                    yield f"The operation {entry.subject} is in the journal, but was removed."
            tip = Head(chain, seq, hashed.hex())


def _hash(previous: Head, e: Entry) -> str:
    return link(previous, e.at, e.command, e.actor, e.kind, e.subject, e.facts).hash


def tips(tx: Tx) -> Iterator[tuple[Head, Head]]:
    """For each chain, where the ledger says that it ends, and where it does."""
    last = "FROM journal WHERE chain = heads.chain ORDER BY seq DESC LIMIT 1"
    select = f"seq, hash, (SELECT seq {last}), (SELECT hash {last})"
    for rows in pages(tx, "heads", ["chain"], select, lambda _: None):
        for chain, seq, hashed, last_seq, last_hash in rows:
            found = Head(chain, last_seq, last_hash.hex()) if last_seq else Head(chain)
            yield Head(chain, seq, hashed.hex()), found


def ends(tx: Tx) -> Iterator[str]:
    for said, found in tips(tx):
        chain = _name(said.chain)
        if found.seq < said.seq:
            yield f"Journal {_span(found.seq + 1, said.seq)} of {chain}: removed from its end."
        elif found.seq > said.seq:
            yield f"Journal {_span(said.seq + 1, found.seq)} of {chain}: added from outside."
        elif found != said:
            yield f"Journal entry {found.seq} of {chain} is not the one that the ledger wrote last."
