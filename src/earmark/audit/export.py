"""Operations, returns and journal entries as flat rows, a page at a time."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from earmark.audit.entries import budget_of
from earmark.audit.reading import PAGE, columns, rows_after
from earmark.spending import checks
from earmark.spending.access import budgets_on
from earmark.spending.listing import between
from earmark.spending.meters import grant_id
from earmark.spending.records import Operation
from earmark.spending.tables import OPERATIONS
from earmark.spending.visibility import visible
from earmark.store.command import query
from earmark.store.journal import JOURNAL
from earmark.store.paging import Condition, joined, unindexed
from earmark.store.table import TUPLE
from earmark.store.tx import Tx
from earmark.values.amount import CALLS, from_micros
from earmark.values.clock import Instant, from_epoch
from earmark.values.names import MAX_INTEGER, Path, is_under, root_of

Kind = Literal["operations", "journal", "returns"]
Cell = str | int | bool | list[str] | dict[str, str] | None
Cursor = tuple[
    Annotated[int, Field(ge=0, le=MAX_INTEGER)],
    Annotated[str, Field(max_length=1000, pattern="^[^\x00]*$")],
]

_LABELLED = ("key", "labels", "reference")
_RETURNS = "bookings JOIN operations ON id = operation_id"
# fmt: off
COLUMNS: dict[Kind, tuple[str, ...]] = {
    "operations": (
        "id", "state", "budget", "actor", "action",
        "unit", "amount", "held", "committed", "credited", "net_committed", "rates",
        "created_at", "dispatched_at", "settled_at", "quote_id", "approval_id", "votes", "job_id",
        "idempotency_key", "disputed", "contradicted", "estimated", "reason",
        *_LABELLED, "grants", "observed",
    ),
    "returns": (
        "at", "kind", "operation_id", "budget", "actor", "action", "unit", "amount",
        "idempotency_key", *_LABELLED,
    ),
    "journal": ("chain", "seq", "at", "command", "actor", "kind", "subject", "facts", "hash"),
}
# fmt: on


@dataclass(frozen=True)
class ExportPage:
    """Rows in the order of `columns`. Pass `next` as `after`, until it is None.

    `totals` has, for each unit, the millionths that these rows hold and have committed, or
    for returns, 0 and what came back.
    """

    columns: tuple[str, ...]
    rows: list[list[Cell]]
    totals: dict[str, list[int]]
    next: tuple[int, str] | None


@query
def export_page(
    tx: Tx,
    kind: Kind,
    *,
    budget: Path | None = None,
    start: Instant | None = None,
    end: Instant | None = None,
    after: Cursor | None = None,
    labelled: bool = False,
) -> ExportPage:
    """Some operations, returns or journal entries, oldest first, from `start` up to but not at `end`.

    Operations have the columns from `key` on only if `labelled`, since the first release's client
    expects exactly its own.
    """
    read = {"operations": _operations, "returns": _returns, "journal": _journal}[kind]
    page = read(tx, budget, start, end, after)
    if labelled or kind != "operations":
        return page
    width = page.columns.index(_LABELLED[0])
    return replace(page, columns=page.columns[:width], rows=[row[:width] for row in page.rows])


def size(
    tx: Tx, kind: Kind, budget: str | None, start: datetime | None, end: datetime | None
) -> int:
    """At most how many rows the export has."""
    source, select = {
        "operations": ("operations", _chosen_operations),
        "returns": (_RETURNS, _chosen_returns),
        "journal": ("journal", _chosen_entries),
    }[kind]
    where, values = joined(select(tx, budget, start, end))
    return int(tx.rows(f"SELECT count(*) FROM {source} WHERE {where}", *values)[0][0])


def _chosen_returns(
    tx: Tx, budget: str | None, start: datetime | None, end: datetime | None
) -> list[Condition]:
    return [
        visible(tx, budget, unindexed("budget")),
        ("change < 0", ()),
        *between("at", start, end),
    ]


def _chosen_operations(
    tx: Tx, budget: str | None, start: datetime | None, end: datetime | None
) -> list[Condition]:
    return [
        # Kept off the budget's index, which would sort the whole subtree again for every page.
        visible(tx, budget, unindexed("budget")),
        # Money counts in the window of its dispatch.
        *between("coalesce(dispatched_at, created_at)", start, end),
    ]


def _chosen_entries(
    tx: Tx, budget: str | None, start: datetime | None, end: datetime | None
) -> list[Condition]:
    tx.require_admin("export the journal")
    if budget is None:
        return between("at", start, end)
    budgets_on(tx, budget)
    return [("chain = ?", (root_of(budget),)), *between("at", start, end)]


def _operations(
    tx: Tx, budget: str | None, start: datetime | None, end: datetime | None, after: Cursor | None
) -> ExportPage:
    chosen = _chosen_operations(tx, budget, start, end)
    votes = "(SELECT votes FROM approvals WHERE approvals.id = approval_id)"
    select = f"{votes}, {columns(OPERATIONS, result='NULL')}"
    found = rows_after(tx, "operations", ["created_at", "id"], select, after, *chosen)
    limits = budgets_on(tx, budget)[-1].limits if budget else ()
    limited = {limit.amount.unit for limit in limits}
    rows, totals = [], dict[str, list[int]]()
    for row in found:
        operation = OPERATIONS.decode(row[3:])
        rows.append(_flat(operation, row[2]))
        # A budget that limits money counts everything in its own units, at the pinned rates.
        for unit in limited if limited - {CALLS} else limited | {operation.amount.unit}:
            if figures := checks.share(operation, unit):
                total = totals.setdefault(unit, [0, 0])
                total[0] += figures[0]
                total[1] += figures[1]
    last = found[-1][:2] if len(found) == PAGE else None
    return ExportPage(COLUMNS["operations"], rows, totals, last)


def _flat(o: Operation, votes: str | None) -> list[Cell]:
    net = from_micros(o.committed.micros - o.credited.micros, o.amount.unit)
    amounts = o.amount, o.held, o.committed, o.credited, net
    rates = ", ".join(f"{rate:f} {unit}" for unit, rate in o.rates.items()) if o.rates else None
    return [
        *(o.id, o.state.value, o.budget, o.actor, o.action),
        *(o.amount.unit, *(f"{amount.value:f}" for amount in amounts), rates),
        *map(_time, (o.created_at, o.dispatched_at, o.settled_at)),
        *(o.quote_id, o.approval_id, ", ".join(TUPLE.read(votes or "[]")), o.job_id),
        *(o.idempotency_key, o.disputed, o.contradicted, o.estimated, o.reason),
        *_labelled(o),
        [grant_id(name) for name in o.grants or ()] or None,
        [f"{seen.rule} of {seen.budget}: {seen.outcome}" for seen in o.observed] or None,
    ]


def _labelled(o: Operation) -> list[Cell]:
    return [list(o.key) if o.key else None, o.labels or None, o.reference]


def _returns(
    tx: Tx, budget: str | None, start: datetime | None, end: datetime | None, after: Cursor | None
) -> ExportPage:
    key = ["at", "operation_id || ' ' || CAST(seq AS TEXT)"]
    select = f"kind, change, {columns(OPERATIONS, result='NULL')}"
    onward = [("at >= ?", after[:1])] if after else []
    chosen = _chosen_returns(tx, budget, start, end)
    found = rows_after(tx, _RETURNS, key, select, after, *onward, *chosen)
    rows, totals = list[list[Cell]](), dict[str, list[int]]()
    for at, _, kind, change, *stored in found:
        o = OPERATIONS.decode(tuple(stored))
        back = from_micros(-change, o.amount.unit)
        rows.append([
            *(_time(from_epoch(at)), kind, o.id, o.budget, o.actor, o.action),
            *(back.unit, f"{back.value:f}", o.idempotency_key, *_labelled(o)),
        ])  # fmt: skip
        totals.setdefault(back.unit, [0, 0])[1] += back.micros
    return ExportPage(
        COLUMNS["returns"], rows, totals, found[-1][:2] if len(found) == PAGE else None
    )


def _journal(
    tx: Tx, budget: str | None, start: datetime | None, end: datetime | None, after: Cursor | None
) -> ExportPage:
    chosen = _chosen_entries(tx, budget, start, end)
    key = ["chain", "seq"] if budget is None else ["seq"]
    last = after and (after[1], after[0])[-len(key) :]
    found = rows_after(tx, "journal", key, columns(JOURNAL), last, *chosen)
    entries = [JOURNAL.decode(row[len(key) :]) for row in found]
    following = (entries[-1].seq, entries[-1].chain) if len(found) == PAGE else None
    if budget is not None and budget != root_of(budget):
        entries = [e for e in entries if is_under(budget_of(tx, e) or "", budget)]
    rows: list[list[Cell]] = [
        [e.chain, e.seq, _time(e.at), e.command, e.actor, e.kind, e.subject, e.facts, e.hash]
        for e in entries
    ]
    return ExportPage(COLUMNS["journal"], rows, {}, following)


def _time(moment: datetime | None) -> str | None:
    return moment.isoformat(timespec="microseconds").replace("+00:00", "Z") if moment else None
