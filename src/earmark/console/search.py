"""From any id to its page, or to its timeline."""

from __future__ import annotations

from typing import Any, NamedTuple

from earmark.admission.tables import EVENTS
from earmark.audit.entries import event_keys
from earmark.audit.find import AnyId
from earmark.audit.find import find as find_records
from earmark.audit.why import why
from earmark.console.display import link
from earmark.console.records import may_read
from earmark.spending.tables import BUDGETS
from earmark.store.command import query
from earmark.store.tx import Tx

MAX_MATCHES = 10


class Match(NamedTuple):
    noun: str
    name: str
    address: str


def _matches(tx: Tx, text: str) -> list[Match]:
    """Callers choose ids, so several things may have this one."""
    matches = []
    for kind, id in ((found.kind, found.id) for found in find_records(tx, text, limit=MAX_MATCHES)):
        if kind == "event":
            keys = [key for key in event_keys(id) if tx.get(EVENTS, *key, "")]
            matches += [Match(kind, id, link(kind, source=key[1], id=key[0])) for key in keys[:1]]
        else:
            matches.append(Match(kind, id, link("why" if kind == "refusal" else kind, id=id)))
    if tx.get(BUDGETS, text) and may_read(tx, text):
        matches.append(Match("budget", text, link("budget", path=text)))
    return matches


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
