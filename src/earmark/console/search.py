"""From any id to its page, or to its timeline."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from earmark.audit.entries import event_keys
from earmark.audit.why import AnyId, why
from earmark.console.display import link
from earmark.console.listing import REACH
from earmark.console.records import may_read
from earmark.store.command import query
from earmark.store.tx import Tx

MAX_EVENTS = 10
_KEY = re.compile("(?:[0-9a-f]{2}){16,32}")


class Match(NamedTuple):
    noun: str
    name: str
    address: str


def _candidates(tx: Tx, id: str) -> Iterator[tuple[str | None, Match]]:
    """Callers choose ids, so several things may have this one."""
    for noun, sql in (
        ("operation", "SELECT budget, id FROM operations WHERE id = ?"),
        ("quote", "SELECT budget, id FROM quotes WHERE id = ?"),
        ("quote", "SELECT budget, quote_id FROM approvals WHERE id = ?"),
        ("job", "SELECT budget, id FROM jobs WHERE id = ?"),
    ):
        for budget, name in tx.rows(sql, id):
            yield budget, Match(noun, name, link(noun, id=name))
    for (path,) in tx.rows("SELECT path FROM budgets WHERE path = ?", id):
        yield path, Match("budget", path, link("budget", path=path))
    by_subject = [("id = ? AND source = ?", key) for key in event_keys(id)]
    for where, values in [("id = ?", (id,)), *by_subject]:
        sql = f"SELECT DISTINCT budget, source, id FROM events WHERE {where} LIMIT {MAX_EVENTS}"
        for budget, source, name in tx.rows(sql, *values):
            yield budget, Match("event", f"{source}/{name}", link("event", source=source, id=name))
    if _KEY.fullmatch(id):
        # No index has idempotency keys, so only the unsettled and the newest are looked through.
        for some in ("WHERE settled_at IS NULL", f"ORDER BY created_at DESC LIMIT {REACH}"):
            rows = f"SELECT budget, id, idempotency_key FROM operations {some}"
            sql = f"SELECT budget, id FROM ({rows}) AS near WHERE idempotency_key = ?"
            for budget, name in tx.rows(sql, bytes.fromhex(id)):
                yield budget, Match("operation", name, link("operation", id=name))


def _matches(tx: Tx, id: str) -> list[Match]:
    return list(dict.fromkeys(m for budget, m in _candidates(tx, id) if may_read(tx, budget)))


@query
def find(tx: Tx, id: AnyId | None = None) -> dict[str, Any]:
    """The page of the one thing with this id. With none or several, the timeline says more."""
    matches = _matches(tx, id) if id else []
    return {"go_to": matches[0].address if len(matches) == 1 else link("why", id=id)}


@query
def why_page(tx: Tx, id: AnyId | None = None) -> dict[str, Any]:
    if id is None:
        return {"story": None}
    return {"now": tx.now, "story": why(tx, id), "matches": _matches(tx, id)}
