"""Reading a long table, newest first, at a cost that does not grow with it.

No statement here looks at more than `REACH` finished records. A count that gets that far says
"at least", and a list says how far back it looked and offers to go on from there.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, NamedTuple, TypeVar

from earmark.spending.visibility import among, few_subtrees
from earmark.store.paging import Condition, joined, page, unindexed
from earmark.store.table import Table
from earmark.store.tx import Tx
from earmark.values.clock import from_epoch, to_micros

R = TypeVar("R")
REACH = 1000
PAGE = 50


class Index(NamedTuple):
    """The words that choose an index. One that is not `by_time` holds only unfinished work."""

    where: str = "1 = 1"
    by_time: bool = True


class Count(NamedTuple):
    number: int
    exact: bool

    def __str__(self) -> str:
        return f"{self.number:,}{'' if self.exact else '+'}"


@dataclass(frozen=True)
class Listed(Generic[R]):
    """`older` has the next page's parameters; `stopped_at` is set if this one ran out of reach."""

    items: Sequence[R]
    older: dict[str, Any] | None
    stopped_at: datetime | None = None


@dataclass(frozen=True)
class Listing(Generic[R]):
    """A table with an index on time, one on budget and time, and one to read for each outcome."""

    table: Table[R]
    time: str
    ties: Sequence[str]
    outcome: str
    indexes: Mapping[str, Index]

    def within(self, tx: Tx, budget: str | None, **equal: str | None) -> Selection[R]:
        """The rows under `budget` that the caller may read, with these values."""
        filters: list[Condition] = [(f"{unindexed(c)} = ?", (v,)) for c, v in equal.items() if v]
        under = among(tx, tops := few_subtrees(tx, budget))
        if tops is None:
            return Selection(self, tx, [*filters, under], None)
        some = f"SELECT 1 FROM {self.table.name} WHERE {under[0]} LIMIT {REACH + 1}"
        if tx.rows(f"SELECT count(*) FROM ({some}) AS few", *under[1])[0][0] <= REACH:
            return Selection(self, tx, filters, under)
        filters.append(among(tx, tops, unindexed("budget")))
        return Selection(self, tx, filters, None)


@dataclass(frozen=True)
class Selection(Generic[R]):
    """`few` is set when the budgets hold so little that all of it is within reach."""

    listing: Listing[R]
    tx: Tx
    filters: list[Condition]
    few: Condition | None

    def _source(self, outcome: str | None) -> tuple[Condition, bool]:
        if self.few is not None:
            return self.few, False
        index = self.listing.indexes.get(outcome or "", Index())
        return (index.where, ()), index.by_time

    def _wanted(self, outcome: str | None) -> list[Condition]:
        named = [(f"{self.listing.outcome} || '' = ?", (str(outcome),))] if outcome else []
        return [*self.filters, *named]

    def counts(self) -> dict[str, Count]:
        listing, counts = self.listing, dict[str, Count]()
        wanted, values = joined(self.filters)
        tallies: dict[str, list[tuple[Any, ...]]] = {}
        for outcome in listing.indexes:
            (where, keys), by_time = self._source(outcome)
            if where not in tallies:
                order = f"ORDER BY {listing.time} DESC" if by_time else ""
                newest = (
                    f"SELECT {listing.outcome} AS outcome, CASE WHEN {wanted} THEN 1 ELSE 0 END AS hit "
                    f"FROM {listing.table.name} WHERE {where} {order} LIMIT {REACH + 1}"
                )
                sql = f"SELECT outcome, count(*), sum(hit) FROM ({newest}) AS newest GROUP BY 1"
                tallies[where] = self.tx.rows(sql, *values, *keys)
            tally = tallies[where]
            number = sum(int(hits) for name, _, hits in tally if name == outcome)
            counts[outcome] = Count(min(number, REACH), sum(row[1] for row in tally) <= REACH)
        return counts

    def reach(
        self, outcome: str | None = None, before: int | None = None
    ) -> tuple[list[Condition], int | None]:
        """The conditions for rows within reach of `before`, and the time at which they stop."""
        time, name = self.listing.time, self.listing.table.name
        source, by_time = self._source(outcome)
        conditions, floor = [source], None
        if before is not None:
            conditions.append((f"{time}{'' if by_time else ' + 0'} < ?", (before,)))
        if by_time:
            where, values = joined(conditions)
            edge = f"SELECT {time} FROM {name} WHERE {where} ORDER BY {time} DESC LIMIT 2"
            if len(rows := self.tx.rows(f"{edge} OFFSET {REACH - 1}", *values)) == 2:
                floor = rows[0][0]
                conditions.append((f"{time} >= ?", (floor,)))
        return [*conditions, *self._wanted(outcome)], floor

    def page(
        self,
        outcome: str | None = None,
        before: int | None = None,
        after: str | None = None,
        size: int = PAGE,
    ) -> Listed[R]:
        listing = self.listing
        conditions, floor = self.reach(outcome, before)
        time = listing.time if self._source(outcome)[1] else f"{listing.time} + 0"
        found = page(self.tx, listing.table, [time, *listing.ties], conditions, after, size)
        if found.next is not None:
            last = to_micros(getattr(found[-1], listing.time))
            return Listed(found.items, {"before": last + 1, "after": found.next})
        if floor is not None:
            return Listed(found.items, {"before": floor}, from_epoch(floor))
        return Listed(found.items, None)
