"""`report`: what was paid and what came back in a period, each on the day when it was booked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from itertools import groupby
from typing import Annotated, NamedTuple
from zoneinfo import ZoneInfo

from pydantic import AfterValidator

from earmark.spending.access import budgets_on, check_reader
from earmark.spending.bookings import PAYMENT, UNCHANGED
from earmark.spending.listing import between, narrowest
from earmark.spending.records import Budget
from earmark.spending.tables import MAPPING
from earmark.spending.visibility import DECLARED_PATH, FEW, declared_budgets
from earmark.store.command import query
from earmark.store.paging import Condition, joined, marks, subtree, unindexed
from earmark.store.table import Row
from earmark.store.tx import Tx
from earmark.values.amount import Figure, from_micros
from earmark.values.clock import Instant, from_epoch, stamp, to_micros
from earmark.values.data import loads
from earmark.values.errors import InvalidInput
from earmark.values.labels import RESERVED, check_label_name
from earmark.values.names import Path, lineage
from earmark.values.validation import OneOrMany

MAX_GROUPINGS = 8
MAX_ROWS = 200_000
OBSERVED = ("rule_budget", "rule", "outcome")
"""What a report of observed rules is grouped by first."""
_BATCH = 5000

_Grouping = Annotated[str, AfterValidator(lambda n: n if n in RESERVED else check_label_name(n))]
Groupings = Annotated[str | Sequence[str], OneOrMany(_Grouping, MAX_GROUPINGS)]
_Group = tuple[str | None, ...]


@dataclass(frozen=True)
class ReportRow:
    """One group's money in one unit. `count` is of payments, and `net` may be negative.

    `estimated` is the part of `paid` that is an estimate, or None if all of it is exact.
    """

    group: dict[str, str | None]
    unit: str
    paid: Figure
    returned: Figure
    net: Figure
    count: int
    estimated: Figure | None = None


class Booked(NamedTuple):
    """One dated change to what an operation has paid. `labels` and `observed` are JSON."""

    at: int
    kind: str
    change: int
    unit: str
    budget: str
    action: str
    actor: str
    labels: str
    observed: str
    estimated: int


_OF_OPERATION = ", ".join(Booked._fields[3:])


@dataclass(slots=True)
class _Sums:
    paid: int = 0
    returned: int = 0
    count: int = 0
    estimated: int = 0

    def add(self, booked: Booked) -> None:
        self.count += booked.kind == PAYMENT
        if booked.change < 0:
            self.returned -= booked.change
        else:
            self.paid += booked.change
            self.estimated += booked.change * booked.estimated

    def row(self, group: dict[str, str | None], unit: str) -> ReportRow:
        paid, returned, net, estimated = (
            from_micros(micros, unit)
            for micros in (self.paid, self.returned, self.paid - self.returned, self.estimated)
        )
        return ReportRow(
            group, unit, paid, returned, net, self.count, estimated if self.estimated else None
        )


@query
def report(
    tx: Tx,
    budget: Path,
    *,
    since: Instant,
    until: Instant,
    by: Groupings = (),
    observed: bool = False,
) -> list[ReportRow]:
    """Total the money booked under `budget` at times t with `since` <= t < `until`.

    There is a row for each group and unit. `by` takes "budget" (the nearest declared one), "action",
    "actor", "day", "month" and labels' names. Days are in the budget's zone. With `observed`, only
    what an observed rule would have stopped is totalled, once for each such rule.
    """
    path = budgets_on(tx, budget)
    check_reader(tx, path)
    if until < since:
        raise InvalidInput(f"The period ends at {stamp(until)}, before it starts. Swap the two.")
    by = tuple(dict.fromkeys(by))
    if observed and (taken := set(by) & set(OBSERVED)):
        raise InvalidInput(f"A report of observed rules is by {min(taken)} already. Leave it out.")
    readers = [_reader(tx, name, path) for name in by]
    sums: dict[tuple[_Group, str], _Sums] = defaultdict(_Sums)
    for booked in bookings(tx, [budget], since, until, observed):
        group = tuple([read(booked) for read in readers])
        for rule in loads(booked.observed) if observed else [()]:
            sums[(*rule, *group), booked.unit].add(booked)
        if len(sums) > MAX_ROWS:
            raise InvalidInput(
                f"This report has more than {MAX_ROWS:,} rows. Shorten its period, group by less, "
                "or use `earmark export`."
            )
    names = (*OBSERVED, *by) if observed else by
    # A missing label comes last. No value has this character, which is unprintable.
    keys = sorted(sums, key=lambda key: ([text or "\U0010ffff" for text in key[0]], key[1]))
    return [sums.pop(key).row(dict(zip(names, key[0], strict=True)), key[1]) for key in keys]


def total_of(rows: Sequence[ReportRow]) -> ReportRow:
    """The sum of some rows that are all in one unit."""
    paid, returned, estimated = (
        sum(part.micros for row in rows if (part := getattr(row, name)))
        for name in ("paid", "returned", "estimated")
    )
    return _Sums(paid, returned, sum(row.count for row in rows), estimated).row({}, rows[0].unit)


def _reader(tx: Tx, name: str, path: Sequence[Budget]) -> Callable[[Booked], str | None]:
    """How to find the group that a booking belongs in."""
    if name in ("action", "actor"):
        return lambda booked: getattr(booked, name)
    if name in ("day", "month"):
        zone, length = (
            ZoneInfo(path[-1].timezone),
            len("2026-11-30" if name == "day" else "2026-11"),
        )
        # Every zone's days begin on a whole minute.
        day = lru_cache(1024)(lambda m: str(from_epoch(m * 60_000_000).astimezone(zone))[:length])
        return lambda booked: day(booked.at // 60_000_000)
    if name == "budget":
        below = declared_budgets(tx, subtree(path[-1].path, DECLARED_PATH))
        declared = {budget.path for budget in (path[0], *path, *below) if budget.declared}
        return lambda booked: max(
            declared.intersection(lineage(booked.budget)), key=len, default=None
        )
    labels = lru_cache(1024)(MAPPING.read)
    return lambda booked: labels(booked.labels).get(name)


@dataclass(frozen=True)
class PaidLately:
    """A budget's totals in each unit, by the days of its own zone."""

    today: list[ReportRow] = field(default_factory=list)
    this_month: list[ReportRow] = field(default_factory=list)


def paid_lately(tx: Tx, budgets: Sequence[Budget]) -> dict[str, PaidLately]:
    """What each of some budgets has paid, by path, in one pass. The caller must be able to read them."""
    starts: dict[str, list[int]] = {}
    for budget in budgets:
        local = tx.now.astimezone(ZoneInfo(budget.timezone))
        today = local.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
        starts[budget.path] = [to_micros(today), to_micros(today.replace(day=1))]
    tops = [path for path in starts if starts.keys().isdisjoint(lineage(path)[:-1])]
    since = from_epoch(min((month for _, month in starts.values()), default=0))
    sums: dict[tuple[str, int, str], _Sums] = defaultdict(_Sums)
    for booked in bookings(tx, tops, since, None) if tops else ():
        for path in lineage(booked.budget):
            for period, start in enumerate(starts.get(path, ())):
                if booked.at >= start:
                    sums[path, period, booked.unit].add(booked)
    paid = {path: PaidLately() for path in starts}
    for (path, period), keys in groupby(sorted(sums), lambda key: key[:2]):
        rows = paid[path].this_month if period else paid[path].today
        rows += [sums[key].row({}, key[2]) for key in keys]
    return paid


def bookings(
    tx: Tx, tops: Sequence[str], since: datetime, until: datetime | None, observed: bool = False
) -> Iterator[Booked]:
    """All that was booked in a period in some subtrees, in no order, and maybe more if they are many.

    It reads the period's rows, or the subtrees' if those are fewer, a batch at a time. With `observed`,
    it may leave out what no observed rule has marked.
    """
    marked = f"observed <> '[]' AND {unindexed('state')} = 'succeeded'"
    state = marked if observed else "state = 'succeeded'"
    paid = joined([(state, ()), *between("settled_at", since, until)])
    ranges = [("operations", paid)]
    if len(tops) <= FEW:
        ranges.append(("operations", joined([subtree(top) for top in tops], "OR")))
    payment = f"settled_at, '{PAYMENT}', committed, {_OF_OPERATION}"
    later = f"at, kind, change, {_OF_OPERATION}"
    joined_to = "bookings JOIN operations ON id = operation_id"
    if narrowest(tx, ranges) == 0:
        inside = [subtree(top, unindexed("budget")) for top in tops]
        under = joined(inside, "OR") if len(tops) <= FEW else joined([])
        yield from _scan(
            tx, payment, "operations", ["settled_at", "id"], paid, under, (UNCHANGED, ())
        )
        order = ["at", "operation_id", "seq"]
        yield from _scan(tx, later, joined_to, order, *between("at", since, until), under)
        return
    # Adding 0 keeps these off the indexes on time.
    paid = joined(
        [(f"{unindexed('state')} = 'succeeded'", ()), *between("settled_at + 0", since, until)]
    )
    for top in tops:
        order = ["budget", "created_at", "id"]
        yield from _scan(tx, payment, "operations", order, subtree(top), paid, (UNCHANGED, ()))
        period = between("at + 0", since, until)
        yield from _scan(tx, later, joined_to, [*order, "seq"], subtree(top), *period)


def _scan(
    tx: Tx, columns: str, source: str, order: Sequence[str], *conditions: Condition
) -> Iterator[Booked]:
    key, last = ", ".join(order), Row()
    while True:
        # The first of two lower bounds is the one that SQLite starts from.
        onward = [(f"({key}) > ({marks(order)})", last)] if last else []
        where, values = joined([*onward, *conditions])
        sql = f"SELECT {columns}, {key} FROM {source} WHERE {where} ORDER BY {key} LIMIT {_BATCH}"
        rows = tx.batch(sql, *values)
        for row in rows:
            yield Booked(*row[: -len(order)])
        if len(rows) < _BATCH:
            return
        last = rows[-1][-len(order) :]
