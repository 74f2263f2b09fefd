"""Reading what happened under one root budget, in the journal's order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from earmark.audit.chains import OPENING
from earmark.audit.entries import read_facts
from earmark.audit.reading import columns, rows_after, rows_among
from earmark.spending.records import Operation, Quote
from earmark.spending.refusals import REFUSALS, Refusal
from earmark.spending.tables import AMOUNTS, OPERATIONS, QUOTES
from earmark.spending.transitions import RELEASED, RESERVED, SUCCEEDED, UNKNOWN
from earmark.store.paging import subtree
from earmark.store.tx import Tx
from earmark.values.amount import Amount, from_micros
from earmark.values.clock import from_epoch, to_micros
from earmark.values.names import MAX_INTEGER
from earmark.values.records import replace

_VERBS = "claimed succeeded amended released reversed credited disputed contradicted noted"
MOVES = (*OPENING, *(f"operation.{verb}" for verb in _VERBS.split()))
ANSWERS = ("quote.approved", "quote.rejected", "grant.made", "grant.revoked")
REPLAYED = (*MOVES, *ANSWERS, "quote.made", "budget.refused", "quote.refused", "operation.refused")

_UNUSED = ("result", "reason", "idempotency_key", "args_digest", "claim", "deadline", "due_at")
_OPERATION = columns(OPERATIONS, **dict.fromkeys(_UNUSED, "NULL"))
# An operation's entries give its state and its money, so only what it began with is read.
_BEGUN_WITH = "id budget actor action amount unit quote_id created_at rates labels key erased also grants outside"
_BEGINNING = ", ".join(
    name if name.strip('"') in _BEGUN_WITH.split() else "NULL"
    for name in columns(OPERATIONS).split(", ")
)
_WITH_VOTES = (
    'SELECT (SELECT votes FROM approvals a WHERE a.id = approval_id), CASE WHEN o."also" IS NOT NULL '
    f'THEN (SELECT q."also" FROM quotes q WHERE q.id = quote_id) END, {_BEGINNING} '
    "FROM operations o WHERE id IN ({})"
)
_ENTRY = "at, actor, kind, subject, facts"


class Happening(NamedTuple):
    """A journal entry, with only what a replay needs. `at` is in microseconds."""

    seq: int
    at: int
    actor: str
    kind: str
    subject: str
    facts: str


class Stored(NamedTuple):
    """An operation without its state or money. `also` is what it held at first in other units."""

    operation: Operation
    has_other_votes: bool = False
    also: tuple[Amount, ...] | None = None


def first_seq(tx: Tx, root: str, since: datetime) -> int:
    """Where a replay from that time starts. Only the entries that it reads count."""
    chosen = f"chain = ? AND at >= ? AND kind IN {REPLAYED}"
    sql = f"SELECT seq FROM journal WHERE {chosen} ORDER BY seq LIMIT 1"
    found = tx.rows(sql, root, to_micros(since))
    return int(found[0][0]) if found else MAX_INTEGER


def pages(
    tx: Tx, root: str, kinds: tuple[str, ...], first: int, end: int = MAX_INTEGER
) -> Iterator[list[Happening]]:
    chosen = f"chain = ? AND seq < ? AND kind IN {kinds}", (root, end)
    while rows := rows_after(tx, "journal", ["seq"], _ENTRY, [first - 1], chosen):
        yield [Happening(*row) for row in rows]
        first = rows[-1][0] + 1


def operations(tx: Tx, ids: Sequence[str]) -> dict[str, Stored]:
    found = {}
    for votes, also, *row in rows_among(tx, _WITH_VOTES, ids):
        operation = OPERATIONS.decode(tuple(row))
        others = votes != f'["{operation.actor}"]'
        found[operation.id] = Stored(operation, others, also and AMOUNTS.read(also))
    return found


def refusals(tx: Tx, ids: Sequence[str]) -> dict[str, Refusal]:
    rows = rows_among(tx, f"{REFUSALS.select} WHERE id IN ({{}})", ids)
    return {row[0]: REFUSALS.decode(row) for row in rows}


def quotes(tx: Tx, ids: Sequence[str]) -> dict[str, Quote]:
    sql = f"SELECT {columns(QUOTES, args='NULL')} FROM quotes WHERE id IN ({{}})"
    return {row[0]: QUOTES.decode(row) for row in rows_among(tx, sql, ids)}


def spent_before(tx: Tx, root: str, since: datetime, first: int) -> Iterator[list[Operation]]:
    """A root's operations, as they stood just before the entry `first`."""
    latest = "(SELECT max(seq + 0) FROM journal WHERE subject = o.id)"
    chosen = subtree(root), ("created_at + 0 < ?", (to_micros(since),))
    key, last = ["budget", "created_at", "id"], None
    while rows := rows_after(tx, "operations o", key, f"{latest}, {_OPERATION}", last, *chosen):
        page = [OPERATIONS.decode(row[4:]) for row in rows if row[3] < first]
        moved_since = operations(tx, [row[2] for row in rows if row[3] >= first]).values()
        yield page + [then for one in moved_since if (then := as_it_stood(tx, one, first))]
        last = rows[-1][:3]


def as_it_stood(tx: Tx, stored: Stored, seq: int) -> Operation | None:
    """An operation just before the entry `seq`, or None if it had not begun."""
    rows = tx.rows(f"SELECT seq, {_ENTRY} FROM journal WHERE subject = ?", stored.operation.id)
    operation = None
    for entry in (Happening(*row) for row in sorted(rows)):
        if entry.seq < seq and entry.kind in MOVES:
            operation = moved(stored, operation, entry)
    return operation


@lru_cache(1024)
def _amount_in(facts: str) -> Amount | None:
    text = read_facts(facts).get("amount")
    return None if text is None else Amount.parse(text)


def moved(stored: Stored, before: Operation | None, entry: Happening) -> Operation:
    """An operation's state and money after one more of its entries."""
    final, verb = stored.operation, entry.kind.removeprefix("operation.")
    nothing, at = from_micros(0, final.amount.unit), from_epoch(entry.at)
    if before is None:
        is_recorded = verb == "recorded"
        return replace(
            final,
            state=SUCCEEDED if is_recorded else UNKNOWN if verb == "started" else RESERVED,
            held=nothing if is_recorded else final.amount,
            committed=final.amount if is_recorded else nothing,
            credited=nothing,
            was_credited=None,
            settled_at=final.created_at if is_recorded else None,
            dispatched_at=None if verb == "reserved" else final.created_at,
            also=stored.also,
        )
    if verb == "claimed":
        return replace(before, state=UNKNOWN, dispatched_at=at)
    if verb in ("released", "reversed"):
        gone: dict[str, Any] = {"held": nothing, "committed": nothing, "credited": nothing}
        return replace(before, state=RELEASED, settled_at=at, was_credited=before.credited, **gone)
    if (amount := _amount_in(entry.facts)) is None or amount.unit != nothing.unit:
        return before
    if verb == "credited":
        return replace(
            before, credited=from_micros(before.credited.micros + amount.micros, amount.unit)
        )
    if verb in ("succeeded", "amended"):
        # A person who undoes a reversal brings its credits back.
        credited = before.was_credited if before.state is RELEASED else None
        paid: dict[str, Any] = {
            "held": nothing,
            "committed": amount,
            "credited": credited or before.credited,
        }
        return replace(before, state=SUCCEEDED, settled_at=at, also=final.also, **paid)
    if before.state is SUCCEEDED:
        return replace(before, committed=max(before.committed, amount))
    return replace(before, held=max(before.held, amount)) if before.state is UNKNOWN else before
