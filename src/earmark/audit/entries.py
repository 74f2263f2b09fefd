"""Reading a journal entry: its facts, and the budget whose business it is."""

from __future__ import annotations

import json
from typing import Any

from earmark.store.journal import Entry
from earmark.store.tx import Tx
from earmark.values.names import root_of

_TABLES = {"operation": "operations", "quote": "quotes", "job": "jobs", "grant": "grants"}


def noun_of(entry: Entry) -> str:
    return entry.kind.partition(".")[0]


def read_facts(text: str) -> dict[str, Any]:
    """An entry that was tampered with has none here, and `verify` names it."""
    try:
        facts = json.loads(text)
    except ValueError:
        return {}
    return facts if isinstance(facts, dict) else {}


def event_keys(subject: str) -> list[tuple[str, str]]:
    """Each id and source that "source/id" can stand for, since both may hold a slash."""
    slashes = [i for i, character in enumerate(subject) if character == "/"]
    return [(subject[i + 1 :], subject[:i]) for i in slashes[:4]]


def budget_of(tx: Tx, entry: Entry) -> str | None:
    """None for what concerns the ledger as a whole."""
    noun, subject, facts = noun_of(entry), entry.subject, read_facts(entry.facts)
    if noun == "operation" and "quote" in facts:
        # A refused reservation may have asked for an id that is another budget's.
        noun, subject = "quote", facts["quote"]
    if noun == "budget":
        found = [(subject,)]
    elif noun in _TABLES:
        found = tx.rows(f"SELECT budget FROM {_TABLES[noun]} WHERE id = ?", subject)
    elif noun == "event":
        variant = facts.get("digest", "") if entry.kind == "event.conflict" else ""
        sql = "SELECT budget FROM events WHERE id = ? AND source = ? AND variant = ?"
        found = [row for key in event_keys(subject) for row in tx.rows(sql, *key, variant)]
    else:
        return None
    return next((path for (path,) in found if path and root_of(path) == entry.chain), None)
