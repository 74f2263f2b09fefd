"""Erasing one label value's records, a small batch at a time. `forget` runs the batches."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from earmark.admission import tenants
from earmark.admission import terms as admitted
from earmark.admission.events import subject_of
from earmark.admission.tables import EVENTS, JOBS, WORKFLOWS
from earmark.audit.find import TABLES, Found
from earmark.audit.reading import columns
from earmark.audit.retention import DROP_RESULT, FINISHED, by_then
from earmark.spending import refusals, terms
from earmark.spending.access import budget_rows, existing
from earmark.spending.labelled import erasure
from earmark.spending.records import Operation, Quote
from earmark.spending.tables import GRANTS, OPERATIONS, QUOTES
from earmark.store.journal import LEDGER_WIDE
from earmark.store.paging import how_many_fit, joined, marks
from earmark.store.table import JSON, Row, Table
from earmark.store.tx import Tx, root_lock
from earmark.tokens.commands import TOKENS
from earmark.values.errors import InvalidInput
from earmark.values.names import is_under
from earmark.values.records import replace

BATCH = 50
"""Records that are erased under one lock."""
SCAN = 1000
"""Rows that are looked through at once, where no index has labels."""
GONE = "(erased)"
_ONWARD = f"id > ? ORDER BY id LIMIT {SCAN}"


class Target(NamedTuple):
    budget: str
    label: str
    value: str


@dataclass(frozen=True)
class ErasedBatch:
    """Pass `next` as `after`, until it is None."""

    erased: list[Found]
    left: list[Found]
    next: list[str] | None


_TABLE: dict[terms.Kind, Table[Any]] = {
    "event": EVENTS,
    "job": JOBS,
    "refusal": refusals.REFUSALS,
    "operation": OPERATIONS,
    "quote": QUOTES,
}
# Nothing here needs a record's content, which may be large.
_LIGHT = {"data": "NULL", "saved": "NULL", "errors": "'[]'", "result": "NULL", "args": "NULL"}
# An operation's arguments are in its quote, which the index may not have. So they go together.
_QUOTE_TOO = f"(SELECT 1 FROM quotes t WHERE t.id = found.quote_id AND {FINISHED['quote']}) = 1"


def records(tx: Tx, kind: terms.Kind, target: Target, after: list[str] | None) -> ErasedBatch:
    """Erase the next few finished records of one kind that have the label."""
    rows, table = _next_rows(tx, kind, target, after), _TABLE[kind]
    finished, left = list[Any](), list[Any]()
    for _, _, _, is_finished, *stored in rows:
        record = table.decode(tuple(stored))
        if _belongs(record, target):
            (finished if is_finished else left).append(record)
    if finished:
        tx.lock(*_locks(tx, kind, target, finished), wanted=_budget_rows(finished))
        _ERASE[kind](tx, finished)
        facts = {"label": target.label, "records": TABLES[kind], "count": len(finished)}
        tx.record(target.budget, "budget.erased", target.budget, **facts)
    following = [str(part) for part in rows[-1][:3]] if len(rows) == BATCH else None
    return ErasedBatch(_named(kind, finished), _named(kind, left), following)


def _next_rows(tx: Tx, kind: terms.Kind, target: Target, after: list[str] | None) -> list[Row]:
    """Each is a place in the index, whether its record is finished, and then the record."""
    conditions = [terms.of_label(kind, target.label, target.value)]
    if after is not None:
        if len(after) != 3 or not after[0].isdecimal() or len(after[0]) > 18:
            raise InvalidInput(
                "That is not a cursor of these records. Pass `next` as it was given."
            )
        conditions.append(("(at, record, part) > (?, ?, ?)", (int(after[0]), *after[1:])))
    where, values = joined(conditions)
    order, table = "ORDER BY at, record, part", TABLES[kind]
    places = f"SELECT at, record, part FROM terms WHERE {where} {order} LIMIT {BATCH}"
    same = admitted.SAME_EVENT if kind == "event" else "id = record"
    finished = f"(SELECT 1 FROM {table} t WHERE {same} AND {FINISHED[kind]}) = 1"
    finished = by_then(
        tx, f"{finished} AND {_QUOTE_TOO}" if kind == "operation" else finished, tx.now
    )
    select = f"CASE WHEN {finished} THEN 1 ELSE 0 END, {columns(_TABLE[kind], **_LIGHT)}"
    source = f"({places}) AS places JOIN {table} found ON {same}"
    return tx.rows(f"SELECT at, record, part, {select} FROM {source} {order}", *values)


def _belongs(record: Any, target: Target) -> bool:
    # An event that was denied has no budget. Unless it named another, nobody else could erase it.
    budget = record.budget or record.spend_from or target.budget
    return is_under(budget, target.budget) and record.labels.get(target.label) == target.value


def _named(kind: str, some: list[Any]) -> list[Found]:
    return [Found(kind, subject_of(r.source, r.id) if kind == "event" else r.id) for r in some]


def _locks(tx: Tx, kind: str, target: Target, some: list[Any]) -> set[str]:
    paths: list[str | None] = [target.budget]
    if kind == "event":
        # `readmit` locks the root that the event would be given today.
        paths += [tenants.budget_of(tx, tx.get(WORKFLOWS, e.workflow), e.event) for e in some]
    return {root_lock(path or LEDGER_WIDE) for path in paths}


def _budget_rows(some: list[Any]) -> Iterator[Any]:
    return (row for record in some if record.budget for row in budget_rows(record.budget))


def _erase_events(tx: Tx, events: list[Any]) -> None:
    change = "UPDATE events SET data = NULL, pruned = 1, labels = '{}'"
    for event in events:
        tx.defer((f"{change} WHERE id = ? AND source = ? AND variant = ?", EVENTS.key_of(event)))
        terms.remove(tx, admitted.of_event(event))


def _erase_jobs(tx: Tx, jobs: list[Any]) -> None:
    for job in jobs:
        change = "saved = NULL, errors = '[]', labels = '{}'"
        tx.defer((f"UPDATE jobs SET {change} WHERE id = ?", (job.id,)))
        terms.remove(tx, admitted.of_job(job))


def _erase_refusals(tx: Tx, some: list[refusals.Refusal]) -> None:
    for refusal, digests in _with_digests(tx, some):
        _erase_call(tx, "refusals", refusal.id, digests)
        terms.remove(tx, refusals.terms_of(refusal))


def _erase_operations(tx: Tx, operations: list[Operation]) -> None:
    ids = sorted({operation.quote_id for operation in operations})
    among = f"id IN ({marks(ids)}) AND erased IS NULL"
    rows = tx.rows(f"SELECT {columns(QUOTES, **_LIGHT)} FROM quotes WHERE {among}", *ids)
    _erase_quotes(tx, [QUOTES.decode(row) for row in rows])
    for operation, digests in _with_digests(tx, operations):
        _erase_call(tx, "operations", operation.id, digests, f", {DROP_RESULT}")
        terms.remove(tx, terms.of_operation(operation))


def _erase_quotes(tx: Tx, quotes: list[Quote]) -> None:
    for quote, digests in _with_digests(tx, quotes):
        _erase_call(tx, "quotes", quote.id, digests, ", args = NULL")
        terms.remove(tx, terms.of_quote(quote))
        if quote.asked:
            silent = replace(quote, asked=tuple(replace(a, text=GONE) for a in quote.asked))
            asked = QUOTES.written(silent, "asked")
            tx.defer(("UPDATE quotes SET asked = ? WHERE id = ?", (asked, quote.id)))
    # A rejection goes on asking, but it no longer repeats its reason in each later request.
    if ids := [quote.id for quote in quotes if quote.asked]:
        among = f"quote_id IN ({marks(ids)})"
        tx.defer((f"UPDATE rejections SET reason = ? WHERE {among}", (GONE, *ids)))


def _erase_call(tx: Tx, table: str, id: str, digests: str, more: str = "") -> None:
    change = f"""labels = '{{}}', "key" = NULL, erased = ?{more}"""
    tx.defer((f"UPDATE {table} SET {change} WHERE id = ?", (digests, id)))


def _with_digests(tx: Tx, calls: list[Any]) -> list[tuple[Any, str]]:
    """Each call, with what keeps it in the counters of the rules on its path."""
    return [(call, JSON.write(erasure(call.labels, _globs(tx, call.budget)))) for call in calls]


def _globs(tx: Tx, path: str) -> dict[str, list[str]]:
    globs = defaultdict[str, set[str]](set)
    for budget in existing(tx, path):
        coming = budget.recount.budget.rules if budget.recount else ()
        for rule in (*budget.rules, *coming):
            for name, some in (*rule.where.items(), *rule.unless.items()):
                globs[name].update(some)
    return {name: sorted(some) for name, some in globs.items()}


_ERASE: dict[terms.Kind, Callable[[Tx, list[Any]], None]] = {
    "event": _erase_events,
    "job": _erase_jobs,
    "refusal": _erase_refusals,
    "operation": _erase_operations,
    "quote": _erase_quotes,
}


def grants(tx: Tx, target: Target, after: list[str] | None) -> ErasedBatch:
    """Take the value out of the `where` of grants that have ended."""
    some = tx.find(GRANTS, _ONWARD, _last(after))
    erased, left = [], []
    for grant in some:
        globs = grant.where.get(target.label, ())
        if target.value not in globs or not is_under(grant.budget, target.budget):
            continue
        if grant.revoked_at is None and tx.now < grant.expires_at:
            left.append(grant)
            continue
        tx.lock(root_lock(target.budget))
        others = tuple(GONE if glob == target.value else glob for glob in globs)
        erased.append(tx.put(GRANTS, replace(grant, where=grant.where | {target.label: others})))
    return _scanned(tx, "grant", target, some, erased, left)


def tokens(tx: Tx, target: Target, after: list[str] | None) -> ErasedBatch:
    """Take the labels from run tokens that no longer work."""
    some = tx.find(TOKENS, _ONWARD, _last(after))
    erased, left = [], []
    for token in some:
        has_it = token.labels.get(target.label) == target.value
        if not has_it or not is_under(token.task or "", target.budget):
            continue
        if token.revoked_at is None and (token.expires_at is None or tx.now < token.expires_at):
            left.append(token)
            continue
        tx.lock(root_lock(target.budget))
        erased.append(tx.put(TOKENS, replace(token, labels={})))
    return _scanned(tx, "token", target, some, erased, left)


def _last(after: list[str] | None) -> str:
    return after[0] if after else ""


def _scanned(
    tx: Tx, kind: str, target: Target, seen: list[Any], erased: list[Any], left: list[Any]
) -> ErasedBatch:
    if erased:
        facts = {"label": target.label, "records": f"{kind}s", "count": len(erased)}
        tx.record(target.budget, "budget.erased", target.budget, **facts)
    following = [seen[-1].id] if len(seen) == SCAN else None
    return ErasedBatch(_named(kind, erased), _named(kind, left), following)


def replies(tx: Tx, target: Target, after: list[str] | None) -> ErasedBatch:
    """Remove the answers that a server has kept for a retry, if they have such a record in them.

    A retry then runs its command again, as it does when an answer is too large to keep.
    """
    try:
        last = bytes.fromhex(_last(after))
    except ValueError:
        raise InvalidInput("That is not a cursor. Pass `next` as it was given.") from None
    select = 'SELECT "key", {} FROM replies WHERE "key" > ? ORDER BY "key" LIMIT {}'
    sizes = [size for _, size in tx.rows(select.format("octet_length(body)", SCAN), last)]
    rows = tx.rows(select.format("body", how_many_fit(sizes)), last)
    spellings = [json.dumps(target.value, ensure_ascii=way).encode() for way in (True, False)]
    for key, body in rows:
        if any(value in body for value in spellings) and _is_in(json.loads(body), target):
            tx.defer(('DELETE FROM replies WHERE "key" = ?', (key,)))
    more = len(sizes) == SCAN or len(rows) < len(sizes)
    return ErasedBatch([], [], [rows[-1][0].hex()] if more else None)


def _is_in(data: Any, target: Target) -> bool:
    if isinstance(data, list):
        return any(_is_in(item, target) for item in data)
    if not isinstance(data, dict):
        return False
    path, labels = data.get("budget") or data.get("task"), data.get("labels") or data.get("where")
    if isinstance(path, str) and is_under(path, target.budget) and isinstance(labels, dict):
        found = labels.get(target.label)
        if found == target.value or (isinstance(found, list) and target.value in found):
            return True
    return any(_is_in(item, target) for item in data.values())
