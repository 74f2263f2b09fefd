"""Checking that operations, quotes, approvals, credits, jobs, counters and the journal agree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing

from earmark.audit.chains import OPENING
from earmark.audit.entries import read_facts
from earmark.audit.reading import Progress, columns, pages, rows_among
from earmark.audit.totals import Recount
from earmark.spending.access import intact
from earmark.spending.meters import Totals, counting, tally
from earmark.spending.records import Budget, Operation
from earmark.spending.tables import BUDGETS, OPERATIONS, QUOTES
from earmark.spending.transitions import RELEASED, RESERVED, SUCCEEDED, UNKNOWN
from earmark.store.table import Row
from earmark.store.tx import Tx
from earmark.values.amount import Amount, from_micros
from earmark.values.data import loads
from earmark.values.digest import fingerprint
from earmark.values.errors import Corrupt, InvalidInput
from earmark.values.names import lineage, root_of

_STATES = {
    "operation.reserved": RESERVED,
    "operation.started": UNKNOWN,
    "operation.claimed": UNKNOWN,
    "operation.succeeded": SUCCEEDED,
    "operation.released": RELEASED,
    "operation.recorded": SUCCEEDED,
    "operation.amended": SUCCEEDED,
    "operation.reversed": RELEASED,
}
_REPORTS = ("operation.disputed", "operation.contradicted", "operation.noted")
_HISTORY = (
    "SELECT subject, chain, seq, kind, facts FROM journal WHERE subject IN ({}) "
    f"AND kind IN {(*_STATES, *_REPORTS, 'operation.credited')}"
)
_RELATED = """
(SELECT q.digest FROM quotes q WHERE q.id = o.quote_id AND q.budget = o.budget
    AND q.proposer = o.actor AND q.action = o.action AND q.amount = o.amount AND q.unit = o.unit
    AND q.args_digest = o.args_digest AND q.rates = coalesce(o.rates, '{}')
    AND coalesce(q.job_id, '') = coalesce(o.job_id, '')),
(SELECT a.state FROM approvals a WHERE a.id = o.approval_id AND a.quote_id || '' = o.quote_id
    AND a.operation_id = o.id),
(SELECT coalesce(sum(c.amount), 0) FROM credits c WHERE c.operation_id = o.id)
"""
_SMALL = 10_000


def operations(tx: Tx, progress: Progress) -> Iterator[str]:
    """One pass checks each operation, and counts it in every budget on its path."""
    select = f"{_RELATED}, {columns(OPERATIONS, result='NULL')}"
    with closing(Recount()) as recount:
        for rows in pages(tx, "operations o", ["id"], select, progress):
            history = defaultdict(list)
            for subject, *entry in rows_among(tx, _HISTORY, [row[0] for row in rows]):
                history[subject].append(tuple(entry))
            found = []
            for id, digest, approval, credited, *row in rows:
                try:
                    found.append(operation := OPERATIONS.decode(tuple(row)))
                except Corrupt:
                    yield f"The operation {id} cannot be read."
                    continue
                for fault in (
                    *_against_records(tx, operation, digest, approval, int(credited)),
                    *_against_journal(operation, digest, sorted(history[id])),
                ):
                    yield f"The operation {id} {fault}."
            yield from _count(tx, recount, found)
        lists = tx.rows("SELECT dropped FROM budgets WHERE dropped IS NOT NULL")
        dropped = {name for (names,) in lists for name in loads(names)}
        key = ["budget", "ends", "unit", "span"]
        for rows in pages(tx, "counters", key, "held, committed, released", progress):
            recount.add_stored([row for row in rows if _meter(row[0]) not in dropped])
        yield from recount.differences()


def _meter(name: str) -> str:
    """A meter's name, without the value that a rule counts under it."""
    path, has_own_name, rest = name.partition("//")
    return path + has_own_name + rest.partition("/")[0]


def _count(tx: Tx, recount: Recount, found: list[Operation]) -> Iterator[str]:
    paths = sorted({path for operation in found for path in lineage(operation.budget)})
    budgets: dict[str, Budget] = {}
    for row in rows_among(tx, f"{BUDGETS.select} WHERE path IN ({{}})", paths):
        try:
            budgets[row[0]] = BUDGETS.decode(row)
            recount.name_meters(budgets[row[0]])
        except Corrupt:
            continue
    for path in paths:
        if path not in budgets:
            yield f"The budget {path} has operations, but is missing or cannot be read."
    totals: Totals = {}
    for operation in found:
        on_path = [budgets[path] for path in lineage(operation.budget) if path in budgets]
        tally(totals, counting(on_path, operation), operation)
    recount.add(totals)


def _against_records(
    tx: Tx, operation: Operation, digest: bytes | None, approval: str | None, credited: int
) -> Iterator[str]:
    if digest is None:
        yield f"differs from its quote, {operation.quote_id}"
    if approval != "used" and not (
        approval in ("revoked", "rejected") and operation.state is RELEASED
    ):
        yield f"is not the one use of its approval, {operation.approval_id}"
    if credited != _credited(operation):
        total = from_micros(credited, operation.amount.unit)
        yield f"has {operation.credited} credited, but its credits add up to {total}"
    key = operation.idempotency_key
    if key != fingerprint(tx.ledger_id, operation.id) and key != _key_before(tx, operation):
        yield "has an idempotency key that this ledger did not make"
    if (operation.settled_at is None) != (operation.state in (RESERVED, UNKNOWN)):
        yield f"is {operation.state}, which its time of settlement belies"


def _key_before(tx: Tx, operation: Operation) -> str | None:
    """The idempotency key of the try before this one, which it may have been passed."""
    before = operation.ordinal - 1
    id = f"{operation.retry_of}-{before:09d}" if before else operation.retry_of
    rows = tx.rows("SELECT idempotency_key FROM operations WHERE id = ?", id) if id else []
    return bytes(rows[0][0]).hex() if rows else None


def _against_journal(
    operation: Operation, digest: bytes | None, history: list[Row]
) -> Iterator[str]:
    kinds = [kind for chain, _, kind, _ in history if chain == root_of(operation.budget)]
    if len(kinds) < len(history) or sum(kind in OPENING for kind in kinds) != 1:
        yield "does not have exactly one beginning in its root's journal"
        return
    sends = sum(_STATES.get(kind) is UNKNOWN for kind in kinds)
    if operation.outside != ("operation.recorded" in kinds):
        yield "disagrees with the journal on whether it was spent outside the gate"
    elif sends != (operation.dispatched_at is not None and not operation.outside):
        yield f"disagrees with the journal, which has {sends} dispatches of it"
    state, credited, quoted = None, 0, str(operation.amount)
    # Later evidence can raise a figure, but only to an amount that it reported.
    nothing, was_reversed = str(from_micros(0, operation.amount.unit)), False
    held, committed = {quoted}, {nothing}
    for _, _, kind, text in history:
        facts = read_facts(text)
        amount, state = str(facts.get("amount")), _STATES.get(kind, state)
        if kind in OPENING:
            named = facts.get("quote") == operation.quote_id
            if amount != quoted or (digest and not named and facts.get("digest") != digest.hex()):
                yield f"began with another quote, for {amount}, by the journal"
        if kind in _STATES:
            committed = {amount if state is SUCCEEDED else nothing}
            was_reversed = kind == "operation.reversed"
        elif kind in _REPORTS:
            (committed if state is SUCCEEDED else held).add(amount)
        elif kind == "operation.credited":
            credited += _micros(amount)
    if state is not operation.state:
        yield f"is {operation.state}, but the journal leaves it {state}"
    elif was_reversed != operation.reversed:
        yield "disagrees with the journal on whether it is reversed"
    elif str(operation.committed) not in committed:
        yield f"has {operation.committed} committed, but the journal says {min(committed)}"
    elif state in (RESERVED, UNKNOWN) and str(operation.held) not in held:
        yield f"holds {operation.held}, but the journal says {quoted}"
    if credited != _credited(operation):
        yield f"has {operation.credited} credited, which is not what the journal says"


def _credited(operation: Operation) -> int:
    """A reversal sets an operation's credits aside, and their records stay."""
    return ((operation.reversed and operation.was_credited) or operation.credited).micros


def _micros(amount: str) -> int:
    try:
        return Amount.parse(amount).micros
    except InvalidInput:
        return 0


def quotes(tx: Tx, progress: Progress) -> Iterator[str]:
    # Large arguments are fetched one at a time, to keep a page small.
    small = f"CASE WHEN octet_length(args) <= {_SMALL} THEN args END"
    select = f"coalesce(octet_length(args), 0), {columns(QUOTES, args=small)}"
    for rows in pages(tx, "quotes", ["id"], select, progress):
        for id, size, *row in rows:
            whole = tx.rows(QUOTES.select_one, id)[0] if size > _SMALL else tuple(row)
            try:
                intact(QUOTES.decode(whole))
            except (Corrupt, ValueError, TypeError):
                yield f"The quote {id} does not match its digest."


def approvals(tx: Tx, progress: Progress) -> Iterator[str]:
    select = "operation_id, (SELECT approval_id FROM operations o WHERE o.id = a.operation_id)"
    for rows in pages(tx, "approvals a", ["id"], select, progress):
        for id, operation_id, used in rows:
            if operation_id is not None and used != id:
                yield f"The approval {id} is marked as used by {operation_id}, which did not use it."


def jobs(tx: Tx, progress: Progress) -> Iterator[str]:
    unknown = (
        "SELECT count(*) FROM operations o WHERE o.settled_at IS NULL AND o.state = 'unknown' "
        "AND o.budget >= j.budget || '/' || j.id AND o.budget < j.budget || '/' || j.id || '0' "
        "AND o.job_id = j.id"
    )
    for rows in pages(tx, "jobs j", ["id"], f'"unknown", ({unknown})', progress):
        for id, said, found in rows:
            if said != found:
                yield f"The job {id} counts {said} unknown operations, but has {found}."
