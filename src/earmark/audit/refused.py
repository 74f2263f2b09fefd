"""Counting what was refused in one task."""

from __future__ import annotations

from dataclasses import dataclass

from earmark.audit.entries import read_facts
from earmark.spending.queries import budget
from earmark.store.command import query
from earmark.store.tx import Tx
from earmark.values.names import Path

MAX_COUNTED = 10_000


@dataclass(frozen=True)
class Refused:
    """How many calls were refused with one error code, and the words of the last refusal."""

    code: str
    count: int
    reason: str


@query
def refused_in(tx: Tx, task: Path) -> list[Refused]:
    """The caller's own refusals in a task, by code. Only the newest 10,000 are counted."""
    budget(tx, task)
    # A call that was put to people is refused under its quote. One that ran afterwards is left out.
    subjects = "SELECT ? UNION SELECT quote_id FROM approvals WHERE budget = ? AND state <> 'used'"
    sql = (
        f"SELECT facts FROM journal WHERE subject IN ({subjects}) AND kind LIKE ? AND actor = ? "
        f"ORDER BY at DESC, seq DESC LIMIT {MAX_COUNTED}"
    )
    found: dict[str, Refused] = {}
    for (text,) in tx.rows(sql, task, task, "%.refused", tx.actor):
        facts = read_facts(text)
        last = found.get(facts["code"]) or Refused(facts["code"], 0, facts.get("reason", ""))
        found[last.code] = Refused(last.code, last.count + 1, last.reason)
    return list(found.values())
