"""The journal's rows: one hash chain for each root budget, so that roots never wait on each other."""

from __future__ import annotations

import json
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from earmark.store.table import HEX, TIME, Table
from earmark.values.clock import to_micros

LEDGER_WIDE = ""
"""The chain for what belongs to no root budget."""


@dataclass(frozen=True)
class Entry:
    """One decision. `kind` is "noun.verb", `subject` that noun's id, and `facts` JSON text."""

    chain: str
    seq: int
    at: datetime
    command: str
    actor: str
    kind: str
    subject: str
    facts: str
    hash: str
    format: int = 2
    """The ledger's format when it was written. The database refuses an older one. It is not hashed."""


@dataclass
class Head:
    """The last entry of a chain."""

    chain: str
    seq: int = 0
    hash: str = "00" * 32


JOURNAL = Table("journal", Entry, "chain", "seq", at=TIME, command=HEX, hash=HEX)
HEADS = Table("heads", Head, "chain", hash=HEX)

facts_text = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, default=str).encode


def link(
    head: Head, at: datetime, command: str, actor: str, kind: str, subject: str, facts: str
) -> Entry:
    """The entry that follows `head`. No field can hold NUL, so NUL parts them."""
    seq = head.seq + 1
    text = f"{head.hash}\0{head.chain}\0{seq}\0{to_micros(at)}\0{command}\0{actor}\0{kind}\0{subject}\0{facts}"
    hashed = sha256(text.encode()).hexdigest()
    return Entry(head.chain, seq, at, command, actor, kind, subject, facts, hashed)
