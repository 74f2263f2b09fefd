"""Finding what the caller can answer, oldest first, without reading what waits for others."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import groupby, islice

from earmark.spending import transitions, votes
from earmark.spending.access import budgets_on
from earmark.spending.records import Approval, Operation, Quote
from earmark.spending.tables import APPROVALS, BUDGETS, OPERATIONS, QUOTES
from earmark.spending.visibility import among, few_subtrees, rules_that_name
from earmark.store.paging import Condition, joined
from earmark.store.table import Row
from earmark.store.tx import Tx
from earmark.values.clock import to_micros
from earmark.values.data import dumps
from earmark.values.names import lineage

_PAGE = 128
_LONGEST_PAGE = 8192
_FEW = 200
_STAGE = "CASE WHEN pending = 1 THEN 2 WHEN lookups = 0 OR disputed = 1 THEN 0 ELSE 1 END"
"""The first column of the index operations_unknown_by_age."""
STAGES = _NEW, _LOOKED_UP, _PENDING = [f"state = 'unknown' AND {_STAGE} = {n}" for n in range(3)]


def requests(tx: Tx) -> Iterator[Approval]:
    """The pending approvals that the caller's vote would count in, the first to expire first."""
    not_voted = ("replace(votes, ?, '') = votes", (dumps(tx.actor),))
    pending: Condition = ("state = 'pending'", ())
    found = [
        _oldest(tx, "approvals", "approvers", pending, "expires_at", "id", not_voted, since=tx.now)
    ]
    for role, rule in rules_that_name(tx):
        found.append(
            _oldest(
                tx, "asks", role, ("rule = ?", (rule,)), "expires_at", "approval_id", since=tx.now
            )
        )
    ids = (id for (_, id), _ in groupby(heapq.merge(*found)))
    while page := list(islice(ids, _PAGE)):
        approvals = [approval for approval in tx.get_many(APPROVALS, page) if approval]
        quotes = tx.get_many(QUOTES, [approval.quote_id for approval in approvals])
        tx.get_many(BUDGETS, [path for a in approvals for path in lineage(a.budget)])
        for approval, quote in zip(approvals, quotes, strict=True):
            asked = quote and votes.counts(budgets_on(tx, quote.budget), quote, tx.actor)
            if asked and tx.actor not in approval.votes:
                yield approval


def note_asks(tx: Tx, quote: Quote, approval: Approval) -> None:
    for asked in quote.asked or ():
        row = approval.id, asked.rule, approval.budget, to_micros(approval.expires_at)
        tx.defer(("INSERT INTO asks VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING", row))


def remove_asks(tx: Tx, approval: Approval) -> None:
    tx.defer(("DELETE FROM asks WHERE approval_id = ?", (approval.id,)))


def operations(tx: Tx) -> Iterator[Operation]:
    """The operations that need a person, and that the caller may resolve, the first sent first.

    A pending one takes its place by the time when it became overdue.
    """
    now, overdue = to_micros(tx.now), to_micros(tx.now - transitions.ATTENTION_AFTER)
    not_own = ("actor <> ?", (tx.actor,))
    oldest = partial(_oldest, tx, "operations", "approvers")
    unknown: Condition = ("settled_at IS NULL AND state = 'unknown'", ())
    # These only save reading rows. `needs_person` decides.
    stalled = ("(raised = 1 OR disputed = 1 OR deadline <= ?)", (now,))
    looked_up = (f"{_LOOKED_UP} AND dispatched_at <= ?", (overdue,))
    late = ("pending = 1 AND pending_until <= ?", (now,))
    found = heapq.merge(
        oldest(unknown, "dispatched_at", "id", stalled, not_own, part=(_NEW, ())),
        oldest(unknown, "dispatched_at", "id", stalled, not_own, part=looked_up),
        oldest(unknown, "pending_until", "id", not_own, part=late),
        oldest(("contradicted = 1", ()), "dispatched_at", "id", not_own),
    )
    for (_, id), _ in groupby(found):
        if (operation := tx.get(OPERATIONS, id)) and transitions.needs_person(operation, tx.now):
            yield operation


def _oldest(
    tx: Tx,
    table: str,
    role: str,
    indexed: Condition,
    time: str,
    id: str,
    *others: Condition,
    since: datetime | None = None,
    part: Condition | None = None,
) -> Iterator[Row]:
    """The time and id of the rows on whose budget the caller has a role, in that order.

    The `indexed` rows have an index by budget and one by time. If few are the caller's, they are all
    read by budget and sorted. Otherwise everybody's are read by time, for as long as more are wanted.
    With `part`, only that part of them is wanted, and it is the part that has the index by time.
    """
    tops = few_subtrees(tx, role=role)
    sought, mine = part or indexed, among(tx, tops, role=role)
    if tops is not None:
        where, values = joined([indexed, mine])
        if len(tx.rows(f"SELECT 1 FROM {table} WHERE {where} LIMIT {_FEW}", *values)) < _FEW:
            # Adding 0 is to a number what `unindexed` is to text.
            sought, time = (where, values), f"{time} + 0"
            others += (part,) if part else ()
    # As a column, since a planner that expects few rows to pass a filter would sort them all.
    wanted, wanted_values = joined([mine, *others])
    after: Condition = (f"{time} > ?", (to_micros(since) if since else -1,))
    size = _PAGE
    while True:
        where, values = joined([sought, after])
        rows = tx.rows(
            f"SELECT {time}, {id}, CASE WHEN {wanted} THEN 1 END FROM {table} WHERE {where} "
            f"ORDER BY {time}, {id} LIMIT {size}",
            *wanted_values,
            *values,
        )
        yield from (row[:2] for row in rows if row[2])
        if len(rows) < size:
            return
        after, size = (f"({time}, {id}) > (?, ?)", rows[-1][:2]), min(size * 4, _LONGEST_PAGE)
