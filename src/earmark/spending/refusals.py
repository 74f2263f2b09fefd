"""Refused calls, kept so that they can be found and backtested."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from earmark.spending import checks, terms
from earmark.spending.known import Proposal
from earmark.spending.labelled import Erased, labels_digest
from earmark.spending.records import Quote
from earmark.spending.tables import AMOUNTS, KEY, MAPPING, RATES
from earmark.store.table import JSON, MICROS, TIME, Row, Table, choice
from earmark.store.tx import Tx
from earmark.values.amount import Amount
from earmark.values.digest import fingerprint
from earmark.values.errors import Code, EarmarkError
from earmark.values.validation import Hidden, hidden

_KEPT = (Code.OVER_BUDGET, Code.DENIED, Code.INVALID_INPUT, Code.CONFLICT, Code.RESOURCE_CHANGED)
"""The other refusals are of a call that has a quote or an operation to be found by."""


@dataclass(frozen=True)
class Refusal:
    """One call that was refused `times` times. `code` and `rule` say why, the last time."""

    id: str
    budget: str
    actor: str
    action: str
    amount: Amount
    code: Code
    rule: str | None
    created_at: datetime
    last_at: datetime
    times: int = 1
    labels: dict[str, str] = field(default_factory=dict, repr=False)
    key: tuple[str, ...] | None = field(default=None, repr=False)
    erased: Hidden[Erased | None] = hidden()
    also: Hidden[tuple[Amount, ...] | None] = hidden()
    rates: Hidden[dict[str, Decimal] | None] = hidden()
    identity: Hidden[str | None] = hidden()
    """What the call shares with its repeats, or its quote's id if it was made step by step."""
    subject: Hidden[str | None] = hidden()
    """The task or the quote under which the journal has its last refusal."""


REFUSALS = Table(
    "refusals",
    Refusal,
    "id",
    amount=MICROS,
    code=choice(Code),
    created_at=TIME,
    last_at=TIME,
    labels=MAPPING,
    key=KEY,
    erased=JSON,
    also=AMOUNTS,
    rates=JSON,
)
_REPEAT = (
    " ON CONFLICT (id) DO UPDATE SET last_at = excluded.last_at, times = refusals.times + 1, "
    "code = excluded.code, rule = excluded.rule, subject = excluded.subject, "
    # What was pruned or erased is here again, since the caller has sent it again.
    '"key" = coalesce(excluded."key", refusals."key"), '
    "labels = CASE WHEN excluded.erased IS NULL THEN excluded.labels ELSE refusals.labels END, "
    "erased = CASE WHEN excluded.erased IS NOT NULL THEN refusals.erased END"
)
# A repeat is indexed under the time of the first refusal, which only the database knows.
_INDEX = (
    "INSERT INTO terms VALUES (?, ?, ?, (SELECT created_at FROM refusals WHERE id = ?), ?, '') "
    "ON CONFLICT DO NOTHING"
)


class Refusable(NamedTuple):
    """A call that is being decided."""

    budgets: checks.Budgets
    identity: str
    call: Proposal | Quote


def keep(tx: Tx, error: EarmarkError, refused: Refusable) -> None:
    budgets, identity, call = refused
    # Whoever has no role on a budget cannot put words among its records.
    if error.code not in _KEPT or not checks.has_role(budgets, tx.actor, "spenders"):
        return
    budget = budgets[-1].path
    with tx.unplanned():
        rates = call if isinstance(call, Quote) else tx.get(RATES, call.amount.unit)
    labels = labels_digest(call)
    id = "rf_" + fingerprint(identity, budget, call.args_digest, labels or "")[:24]
    rule = getattr(error, "rule", None)
    refusal = Refusal(
        *(id, budget, tx.actor, call.action, call.amount, error.code, rule, tx.now, tx.now),
        labels=dict(call.labels),
        key=call.key,
        erased=call.erased,
        also=call.also,
        rates=rates.rates if rates else None,
        identity=identity,
        subject=tx.topic[2] if tx.topic else None,
    )
    insert, values = REFUSALS.insertion(refusal)
    tx.defer((insert + _REPEAT, values))
    for term, name, kind, *_ in terms_of(refusal):
        tx.defer((_INDEX, (term, name, kind, id, id)))
    if tx.topic is not None:
        tx.topic = (*tx.topic[:3], tx.topic[3] | {"refusal": id, "labels": labels, "rule": rule})


def terms_of(refusal: Refusal) -> list[Row]:
    return terms.rows_for("refusal", refusal.created_at, refusal.id, refusal.labels, refusal.key)
