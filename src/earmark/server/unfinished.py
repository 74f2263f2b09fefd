"""Totals of unfinished work, kept between scrapes of /metrics.

Counting 50,000 unknown operations at each scrape would slow the ledger just when it is in trouble,
and totals in the database would tax every call. So the rows are read once and kept. After that,
only those that new journal entries name are read again.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from earmark.store.table import Row
from earmark.store.tx import Tx
from earmark.values.clock import to_micros
from earmark.values.names import root_of

FEW = 200
"""Up to this many rows are simply read afresh at each scrape."""
_AT_ONCE = 64


class Source(NamedTuple):
    """Where one kind of unfinished work is.

    `select` gives a row's id, budget, unit, state, millionths held, since when it has waited, and
    when it expires; the last two may be NULL. `named_by` is the column that journal entries name.
    """

    table: str
    select: str
    unfinished: str
    named_by: str = "id"


OPERATIONS = Source(
    "operations",
    # A pending operation begins to wait once it has taken longer than its receiver said.
    "id, budget, unit, state, held, CASE WHEN pending = 1 THEN pending_until "
    "WHEN state = 'unknown' THEN dispatched_at END, NULL",
    "settled_at IS NULL",
)
JOBS = Source(
    "jobs",
    "id, '', '', state, 0, NULL, NULL",
    # The first half is the condition of the index jobs_by_outcome.
    "state <> 'succeeded' AND state IN ('waiting', 'pending', 'running', 'unknown')",
)
REQUESTS = Source(
    "approvals",
    "id, '', '', state, 0, (SELECT created_at FROM quotes WHERE quotes.id = quote_id), expires_at",
    "state = 'pending' AND expires_at > ?",
    "quote_id",
)


class Unfinished:
    """`counts` are by state, and `held` is by root budget, unit and state."""

    def __init__(self, source: Source, tx: Tx) -> None:
        self._source = source
        self.reload(tx)

    def can_follow(self, entries: int) -> bool:
        """Whether to follow this many new journal entries, or else to `reload`.

        A reload comes once the entries since the last outnumber the rows. So it never costs more
        than following them did, and the heaps stay small.
        """
        return len(self._rows) > max(FEW, self._followed + entries)

    def reload(self, tx: Tx) -> None:
        self.counts, self.held = Counter[str](), Counter[tuple[str, str, str]]()
        self._rows: dict[str, Row] = {}
        self._by_age: list[tuple[int, str]] = []
        self._by_expiry: list[tuple[int, str]] = []
        self._followed = 0
        table, select, unfinished, _ = self._source
        for row in tx.rows(f"SELECT {select} FROM {table} WHERE {unfinished}", *self._now(tx)):
            self._add(row)

    def follow(self, tx: Tx, entries: int, names: Iterable[str]) -> None:
        """Read again the rows with these names, which that many journal entries gave."""
        self._followed += entries
        table, select, unfinished, column = self._source
        marks = ", ".join("?" * _AT_ONCE)
        sql = f"SELECT ({unfinished}), {select} FROM {table} WHERE {column} IN ({marks})"
        listed = list(names)
        for start in range(0, len(listed), _AT_ONCE):
            # Padded, so that one prepared statement serves.
            some = (listed[start : start + _AT_ONCE] + [""] * _AT_ONCE)[:_AT_ONCE]
            for row in tx.rows(sql, *self._now(tx), *some):
                self._remove(row[1])
                if row[0]:
                    self._add(row[1:])
        while self._by_expiry and self._by_expiry[0][0] <= to_micros(tx.now):
            self._remove(heapq.heappop(self._by_expiry)[1])

    @property
    def oldest(self) -> int | None:
        """Since when the oldest has waited, in microseconds."""
        while self._by_age:
            since, id = self._by_age[0]
            if id in self._rows and self._rows[id][5] == since:
                return since
            heapq.heappop(self._by_age)
        return None

    def _now(self, tx: Tx) -> Sequence[Any]:
        return [to_micros(tx.now)] * self._source.unfinished.count("?")

    def _add(self, row: Row) -> None:
        id, *_, since, expires_at = row
        self._rows[id] = row
        self._count(row, 1)
        if since is not None:
            heapq.heappush(self._by_age, (since, id))
        if expires_at is not None:
            heapq.heappush(self._by_expiry, (expires_at, id))

    def _remove(self, id: str) -> None:
        if (row := self._rows.pop(id, None)) is not None:
            self._count(row, -1)

    def _count(self, row: Row, sign: int) -> None:
        _, budget, unit, state, held, *_ = row
        self.counts[state] += sign
        self.held[root_of(budget), unit, state] += sign * held
