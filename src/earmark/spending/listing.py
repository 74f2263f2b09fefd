"""Operations, quotes or refused calls, chosen by budget, period and label through the best index."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, TypeVar

from earmark.spending import terms
from earmark.spending.visibility import among, few_subtrees, visible_page
from earmark.store.paging import Condition, Page, joined, older_than, page, unindexed
from earmark.store.table import Table
from earmark.store.tx import Tx
from earmark.values.clock import to_micros

R = TypeVar("R")
_BY_TERM = ("at", "record")
_NEWEST = "ORDER BY at DESC, record DESC"


def between(column: str, since: datetime | None, until: datetime | None) -> list[Condition]:
    bounds = (">=", since), ("<", until)
    return [(f"{column} {sign} ?", (to_micros(at),)) for sign, at in bounds if at is not None]


def narrowest(tx: Tx, ranges: Sequence[tuple[str, Condition]]) -> int:
    """Which of these ranges of an index, each with its table, has the fewest rows.

    All are counted, further each time, so finding out costs about as much as reading that one.
    """
    for reach in _growing(256) if len(ranges) > 1 else ():
        counts = [_count(tx, table, rows, reach) for table, rows in ranges]
        if min(counts) < reach:
            return counts.index(min(counts))
    return 0


def _growing(reach: int) -> Iterator[int]:
    while True:
        yield reach
        reach *= 4


def _count(tx: Tx, table: str, rows: Condition, most: int) -> int:
    some = f"SELECT 1 FROM {table} WHERE {rows[0]} LIMIT {most}"
    return int(tx.rows(f"SELECT count(*) FROM ({some}) AS few", *rows[1])[0][0])


@dataclass(frozen=True)
class Listing(Generic[R]):
    """The rows of a table that the caller may read, and that pass some filters.

    `where` has any other conditions on the table's columns. Quotes have no index on time or on
    budget, so they can be listed only by label.
    """

    table: Table[R]
    kind: terms.Kind
    budget: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    since: datetime | None = None
    until: datetime | None = None
    where: Sequence[Condition] = ()

    def page(self, tx: Tx, after: str | None, limit: int, size: str | None = None) -> Page[R]:
        """Some records, newest first. `size` is as in `paging.page`."""
        if not self.labels:
            order, conditions = ["created_at", "id"], [*self.where, self._period("created_at")]
            return visible_page(
                tx, self.table, order, conditions, after, limit, under=self.budget, size=size
            )
        rows = self._next_rows(tx, few_subtrees(tx, self.budget), after, limit)
        # Adding 0 keeps the order off the index on time.
        return page(tx, self.table, ["created_at + 0", "id"], [rows], after, limit, size)

    def everything(self, tx: Tx) -> Condition:
        """A condition on the table for all of the rows, to count or total them."""
        tops, table = few_subtrees(tx, self.budget), self.table.name
        ranges = [("terms", self._terms(name)) for name in self.labels]
        if self.kind != "quote":
            ranges += [(table, among(tx, tops))] if tops is not None else []
            if self.since or self.until or not ranges:
                ranges.append((table, self._period("created_at")))
        source, (sql, values) = ranges[narrowest(tx, ranges)]
        if source == "terms":
            sql = f"id IN (SELECT record FROM terms WHERE {sql})"
        return joined([(sql, values), self.filters(tx, tops)])

    def count(self, tx: Tx) -> int:
        where, values = self.everything(tx)
        return int(tx.rows(f"SELECT count(*) FROM {self.table.name} WHERE {where}", *values)[0][0])

    def _next_rows(
        self, tx: Tx, tops: list[str] | None, after: str | None, limit: int
    ) -> Condition:
        """Follow the label that fills a page soonest, unless the budget has fewer rows than that."""
        table, filters = self.table.name, self.filters(tx, tops)
        passes = f"(SELECT 1 FROM {table} WHERE id = record AND {filters[0]})"
        for reach in _growing(limit + 1):
            for name in self.labels:
                where, values = joined([self._terms(name), older_than(_BY_TERM, after)])
                newest = f"SELECT at, record FROM terms WHERE {where} {_NEWEST} LIMIT {reach}"
                hits = f"SELECT record FROM ({newest}) AS few WHERE {passes} = 1 {_NEWEST}"
                ids = [id for (id,) in tx.rows(f"{hits} LIMIT {limit + 1}", *values, *filters[1])]
                if len(ids) > limit or _count(tx, "terms", (where, values), reach) < reach:
                    return (f"id IN ({', '.join('?' * len(ids))})" if ids else "1 = 0"), ids
            by_budget = tops is not None and self.kind != "quote"
            if by_budget and _count(tx, table, among(tx, tops), 4 * reach) < 4 * reach:
                break
        return joined([among(tx, tops), filters])

    def filters(self, tx: Tx, tops: list[str] | None) -> Condition:
        """Every filter, in a form that leaves the choice of an index to the caller."""
        labels = [terms.has_label(self.kind, self.table.name, *one) for one in self.labels.items()]
        readable = among(tx, tops, unindexed("budget"))
        return joined([readable, self._period("created_at + 0"), *self.where, *labels])

    def _terms(self, name: str) -> Condition:
        return joined([terms.of_label(self.kind, name, self.labels[name]), self._period("at")])

    def _period(self, column: str) -> Condition:
        return joined(between(column, self.since, self.until))
