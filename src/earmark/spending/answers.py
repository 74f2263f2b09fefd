"""Who answered which request, and when. The journal says so too, but cannot be listed by budget."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from earmark.spending import terms
from earmark.spending.records import Quote
from earmark.spending.visibility import visible
from earmark.store.paging import joined, unindexed
from earmark.store.table import TIME, Table
from earmark.store.tx import Tx

Verb = Literal["approved", "rejected", "revoked"]
_LATEST_REQUESTS = 20


@dataclass(frozen=True)
class Answer:
    """One person's latest answer to the quote `id`."""

    id: str
    actor: str
    answer: Verb
    budget: str
    created_at: datetime


ANSWERS = Table("answers", Answer, "id", "actor", created_at=TIME)
_REPLACING = (
    " ON CONFLICT (id, actor) DO UPDATE "
    "SET answer = excluded.answer, created_at = excluded.created_at"
)


def note(tx: Tx, quote: Quote, verb: Verb) -> None:
    """Keep the caller's answer. A proposer's own vote is how it asks, so that is none."""
    if tx.actor != quote.proposer:
        insert, values = ANSWERS.insertion(Answer(quote.id, tx.actor, verb, quote.budget, tx.now))
        tx.defer((insert + _REPLACING, values))


def to(tx: Tx, quote_id: str) -> list[Answer]:
    return tx.find(ANSWERS, "id = ? ORDER BY created_at + 0, actor", quote_id)


def turned_down(tx: Tx, under: str, label: str, value: str) -> list[Answer]:
    """The refusals by people among the latest requests that have this label."""
    where, values = terms.of_label("quote", label, value)
    latest = f"SELECT record FROM terms WHERE {where} ORDER BY at DESC LIMIT {_LATEST_REQUESTS}"
    where, values = joined([(f"id IN ({latest})", values), visible(tx, under, unindexed("budget"))])
    return tx.find(ANSWERS, f"{where} AND answer <> 'approved' ORDER BY created_at + 0", *values)
