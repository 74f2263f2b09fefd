"""`find`: from an id, a key, a reference or a label's value to the records that have it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field

from earmark.admission.events import subject_of
from earmark.admission.terms import SAME_EVENT
from earmark.audit.entries import event_keys
from earmark.spending.evidence import reference_text
from earmark.spending.references import is_idempotency_key
from earmark.spending.terms import KEY_FIELD, term_of
from earmark.spending.visibility import visible
from earmark.store.command import query
from earmark.store.paging import Condition, Cursor, Page, PageSize, joined, older_than, unindexed
from earmark.store.table import Escapable
from earmark.store.tx import Tx
from earmark.values.amount import Amount, from_micros
from earmark.values.clock import from_epoch
from earmark.values.errors import InvalidInput, shown
from earmark.values.labels import label_text

TABLES = {
    "operation": "operations",
    "quote": "quotes",
    "refusal": "refusals",
    "job": "jobs",
    "event": "events",
}


def _printable(id: str) -> str:
    if not (id := id.strip()) or not id.isprintable():
        raise InvalidInput(f"{shown(id)} is not an id. Give printable text.")
    return id


def _as_text(value: object) -> object:
    """A number or a UUID is looked for as it would have been stored."""
    try:
        return value if isinstance(value, str) else label_text(value)
    except InvalidInput:
        return value


AnyId = Annotated[
    str, Field(max_length=1000), AfterValidator(_printable), BeforeValidator(_as_text)
]


@dataclass(frozen=True)
class Found:
    """One record. Its `kind` is "operation", "quote", "refusal", "event" or "job".

    An event's `id` is "source/id". `why(id)` explains any of them.
    """

    kind: str
    id: str


class _Place(NamedTuple):
    """Where a record stands in the list. It sorts as a row of `terms` does."""

    at: int
    record: str
    part: str
    kind: str

    def found(self) -> Found:
        is_event = self.kind == "event"
        return Found(
            self.kind, subject_of(self.part[:-1], self.record) if is_event else self.record
        )


@query
def find(tx: Tx, text: AnyId, *, after: Cursor | None = None, limit: PageSize = 100) -> Page[Found]:
    """What has exactly `text` as its id, idempotency key, reference, key field or label value.

    The newest comes first, from all history, and only what the caller may read. A page has at most
    `limit`. Pass its `next` as `after`.
    """
    places = _places(tx, text, after, limit)
    return Page(tuple(place.found() for place in places), places.next)


def _places(tx: Tx, text: str, after: str | None, limit: int) -> Page[_Place]:
    readable, places = visible(tx, None, unindexed("budget")), set()
    for kind, rows in (*_by_column(text, readable), *_by_term(tx, text, readable)):
        listed = f"SELECT at, record, part, '{kind}' AS sort FROM ({rows[0]}) AS found"
        where, values = older_than(["at", "record", "part", f"'{kind}'"], after)
        newest = f"ORDER BY at DESC, record DESC, part DESC LIMIT {limit + 1}"
        places |= {
            _Place(*row) for row in tx.rows(f"{listed} WHERE {where} {newest}", *rows[1], *values)
        }
    newest_first = sorted(places, reverse=True)
    last = "\n".join(map(str, newest_first[limit - 1])) if len(places) > limit else None
    return Page(tuple(newest_first[:limit]), last and last.encode().hex())


@dataclass(frozen=True)
class Described:
    """A found record in one line. `name` is its action's or its workflow's."""

    kind: str
    id: str
    at: datetime
    budget: str | None
    state: str
    name: str
    amount: Amount | None


_STATE_OF_QUOTE = (
    "coalesce((SELECT state FROM approvals WHERE quote_id = quotes.id "
    "ORDER BY ordinal DESC LIMIT 1), 'quoted')"
)
_DESCRIPTIONS = {
    "operation": "CASE WHEN reversed = 1 THEN 'reversed' ELSE state END, action, "
    "CASE state WHEN 'succeeded' THEN committed ELSE amount END, unit",
    "quote": f"{_STATE_OF_QUOTE}, action, amount, unit",
    "refusal": "code, action, amount, unit",
    "job": "state, workflow, NULL, NULL",
    "event": "outcome, workflow, NULL, NULL",
}


@query
def find_described(
    tx: Tx, text: AnyId, *, after: Cursor | None = None, limit: PageSize = 100
) -> Page[Described]:
    """`find`, with enough of each record for a person to pick one."""
    places, described = _places(tx, text, after, limit), []
    for place in places:
        where, key = "id = ?", [place.record]
        if place.kind == "event":
            where, key = "id = ? AND source = ? AND variant = ''", [place.record, place.part[:-1]]
        sql = f"SELECT budget, {_DESCRIPTIONS[place.kind]} FROM {TABLES[place.kind]} WHERE {where}"
        [(budget, state, name, micros, unit)] = tx.rows(sql, *key)
        amount, at = from_micros(micros, unit) if unit else None, from_epoch(place.at)
        described.append(Described(place.kind, place.found().id, at, budget, state, name, amount))
    return Page(tuple(described), places.next)


def _by_column(text: str, readable: Condition) -> Iterator[tuple[str, Condition]]:
    def rows(kind: str, where: str, *values: object) -> tuple[str, Condition]:
        columns = "created_at AS at, id AS record, '' AS part"
        if kind == "event":
            columns = "received_at AS at, id AS record, source || '/' AS part"
            where = f"{where} AND variant = ''"
        where, all_values = joined([(where, values), readable])
        return kind, (f"SELECT {columns} FROM {TABLES[kind]} WHERE {where}", all_values)

    # A database whose encoding lacks these characters can have no such id, only such a reference.
    id = Escapable(text)
    for kind in TABLES:
        yield rows(kind, "id = ?", id)
    yield rows("quote", "id = (SELECT quote_id FROM approvals WHERE approvals.id = ?)", id)
    for event_id, source in event_keys(text):
        yield rows("event", "id = ? AND source = ?", Escapable(event_id), Escapable(source))
    yield rows("operation", "reference = ?", Escapable(reference_text(text)))
    if is_idempotency_key(text.lower()):
        yield rows("operation", "idempotency_key = ?", bytes.fromhex(text))


def _by_term(tx: Tx, text: str, readable: Condition) -> Iterator[tuple[str, Condition]]:
    term = term_of(text)
    for name, kind in _uses(tx, term):
        same = f"{SAME_EVENT} AND variant = ''" if kind == "event" else "id = record"
        may_read = f"(SELECT 1 FROM {TABLES[kind]} WHERE {same} AND ({readable[0]})) = 1"
        where = f"term = ? AND name = ? AND kind = ? AND {may_read}"
        sql = f"SELECT at, record, part FROM terms WHERE {where}"
        yield kind, (sql, [term, name, kind, *readable[1]])


def _uses(tx: Tx, term: int) -> Iterator[tuple[str, str]]:
    """Each label's name and kind of record that this text occurs with, at two look-ups each."""
    select = "SELECT name, kind FROM terms WHERE term = ? AND {} ORDER BY name, kind LIMIT 1"
    name, kind = KEY_FIELD, ""
    # Asked for (name, kind) > (?, ?) at once, a database may step through every row of that name.
    while found := (
        tx.rows(select.format("name = ? AND kind > ?"), term, name, kind)
        or tx.rows(select.format("name > ?"), term, name)
    ):
        name, kind = found[0]
        yield name, kind
