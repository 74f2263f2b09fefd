"""Checking labels against the journal, and what search and reports read against the records."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from earmark.admission import terms as admitted
from earmark.admission.tables import EVENTS, JOBS
from earmark.audit.chains import OPENING
from earmark.audit.entries import read_facts
from earmark.audit.find import TABLES
from earmark.audit.reading import Progress, columns, pages, rows_after, rows_among
from earmark.spending import refusals, terms
from earmark.spending.labelled import Erased, labels_digest
from earmark.spending.tables import KEY, MAPPING
from earmark.store.table import JSON, Row, Table
from earmark.store.tx import Tx
from earmark.values.clock import from_epoch
from earmark.values.errors import Corrupt

_UNREADABLE = (Corrupt, ValueError, TypeError, LookupError, AttributeError, ArithmeticError)
_LIGHT = {"data": "NULL", "saved": "NULL", "errors": "'[]'"}
_CALL = 'created_at, labels, "key", erased'
_OF_ITS_QUOTE = "(SELECT {} FROM quotes WHERE quotes.id = quote_id)"
_ENTRIES = "SELECT subject, facts FROM journal WHERE subject IN ({{}}) AND kind IN ({})"


@dataclass
class _Call:
    labels: dict[str, str]
    erased: Erased | None
    action: str = ""


def _digest(labels: str, erased: str | None) -> str | None:
    if erased and labels != "{}":
        raise ValueError("It has labels beside the digests that replace them.")
    return labels_digest(_Call(MAPPING.read(labels), JSON.read(erased) if erased else None))


class _Sums(Counter[str]):
    """A sum of hashes for each kind of record, so that millions of rows compare in no memory."""

    def add(self, rows: Iterable[Row], sign: int = 1) -> None:
        for row in rows:
            self[row[2]] += sign * hash(row)


def labels_and_terms(tx: Tx, progress: Progress) -> Iterator[str]:
    due = _Sums()
    yield from _calls(tx, due, "operation", OPENING, progress)
    yield from _calls(tx, due, "quote", ["quote.made"], progress)
    due.add(row for r in _labelled(tx, refusals.REFUSALS, ["id"]) for row in refusals.terms_of(r))
    due.add(row for job in _labelled(tx, JOBS, ["id"]) for row in admitted.of_job(job))
    events = _labelled(tx, EVENTS, ["id", "source", "variant"])
    due.add(row for event in events for row in admitted.of_event(event))
    key = ["term", "name", "kind", "at", "record", "part"]
    for rows in pages(tx, "terms", key, "1", progress):
        due.add((row[:-1] for row in rows), -1)
    for kind in sorted(kind for kind, rest in due.items() if rest):
        yield f"The index that `find` reads does not match the {TABLES.get(kind, kind)}."


def _calls(
    tx: Tx, due: _Sums, kind: terms.Kind, entries: Sequence[str], progress: Progress
) -> Iterator[str]:
    """A quote that an action made and used at once has no entry, so its operation answers for it."""
    of_quote = [_OF_ITS_QUOTE.format(name) for name in ("labels", "erased")]
    select = ", ".join([_CALL, *(of_quote if kind == "operation" else ["labels", "erased"])])
    sql = _ENTRIES.format(", ".join(f"'{name}'" for name in entries))
    for rows in pages(tx, TABLES[kind], ["id"], select, progress):
        opened: dict[str, str] = dict(rows_among(tx, sql, [row[0] for row in rows]))
        for id, at, labels, key, erased, *quoted in rows:
            if id not in opened:
                continue
            try:
                texts = MAPPING.read(labels), key and KEY.read(key)
                due.add(terms.rows_for(kind, from_epoch(at), id, *texts))
                found = {_digest(*one) for one in {(labels, erased), tuple(quoted)} if one[0]}
            except _UNREADABLE:
                found = set()
            if found != {read_facts(opened[id]).get("labels")}:
                yield f"The {kind} {id} has other labels than the journal says."


def _labelled(tx: Tx, table: Table[Any], key: Sequence[str]) -> Iterator[Any]:
    has = "labels <> '{}'" + (' OR "key" IS NOT NULL' if table is refusals.REFUSALS else "")
    last = None
    while rows := rows_after(tx, table.name, key, columns(table, **_LIGHT), last, (has, ())):
        last = rows[-1][: len(key)]
        for row in rows:
            try:
                yield table.decode(row[len(key) :])
            except Corrupt:
                continue  # Its rows in the index are then left over, which is reported.


_BOOKED = "SELECT {} FROM bookings b WHERE b.operation_id = o.id"
_JOURNALLED = "SELECT 1 FROM journal j WHERE j.subject = o.id AND j.at = {} LIMIT 1"
_BOOKS_AGREE = f"""CASE WHEN ({_BOOKED.format("count(*)")}) = 0
    THEN credited = 0 AND reversed = 0 AND (state <> 'succeeded' OR outside = 1
        OR ({_JOURNALLED.format("o.settled_at")}) IS NOT NULL)
    ELSE ({_BOOKED.format("sum(change)")}) = committed - credited
        AND ({_BOOKED.format("max(seq) + 1 - count(*)")}) = 0
        AND ({_BOOKED.format("count(*)")} AND (seq > 0 OR outside = 0)
            AND ({_JOURNALLED.format("b.at")}) IS NULL) = 0
    END"""


def bookings(tx: Tx, progress: Progress) -> Iterator[str]:
    """What reports add up must come to what each operation has paid, at times in the journal."""
    select = f"CASE WHEN {_BOOKS_AGREE} THEN 1 ELSE 0 END"
    for rows in pages(tx, "operations o", ["id"], select, progress):
        for id in (id for id, agrees in rows if not agrees):
            yield f"The operation {id} is reported with other amounts or dates than it has."
