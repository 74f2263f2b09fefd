"""The lists of payments, answers, events and jobs, each with exact counts for its filters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from earmark.admission.records import JobState, Outcome
from earmark.console import viewer
from earmark.console.cards import request_of
from earmark.console.glossary import worded
from earmark.console.viewer import Day
from earmark.spending import grants, terms
from earmark.spending.access import load_quote
from earmark.spending.answers import ANSWERS
from earmark.spending.listing import between, narrowest
from earmark.spending.queries import OperationFilter, Total
from earmark.spending.records import Grant, OperationState
from earmark.spending.tables import GRANTS, MAPPING
from earmark.spending.visibility import among, few_subtrees, has_any_role, rules_that_name, visible
from earmark.store.command import query
from earmark.store.paging import Condition, Cursor, Page, equal, joined, page, unindexed
from earmark.store.table import TIME, TUPLE, Table
from earmark.store.tx import Tx
from earmark.values.amount import Amount, from_micros
from earmark.values.clock import to_micros
from earmark.values.errors import InvalidInput
from earmark.values.labels import LabelName, LabelText
from earmark.values.names import Id, Path

R = TypeVar("R")
PAGE = 50
DOWNLOAD_PAGE = 1000
MAX_GRANTS = 100


@dataclass(frozen=True)
class EventRow:
    """An event without its data, which can be huge."""

    id: str
    source: str
    variant: str
    workflow: str
    budget: str | None
    received_at: datetime
    outcome: str
    reason: str | None
    job_id: str | None
    labels: dict[str, str]


@dataclass(frozen=True)
class JobRow:
    id: str
    state: str
    workflow: str
    budget: str
    event_id: str
    created_at: datetime
    attempts: int
    reason: str | None
    errors: Sequence[str]
    verdict: str | None
    labels: dict[str, str]


EVENT_ROWS = Table("events", EventRow, "id", "source", "variant", received_at=TIME, labels=MAPPING)
JOB_ROWS = Table("jobs", JobRow, "id", created_at=TIME, errors=TUPLE, labels=MAPPING)


class Filters(NamedTuple):
    """What every list can be filtered by."""

    budget: str | None
    label: str | None
    value: str | None
    since: date | None
    until: date | None

    @property
    def labels(self) -> dict[str, str]:
        if self.value and not self.label:
            raise worded(InvalidInput, "Go back, and choose which label should have that value.")
        return {self.label: self.value} if self.label and self.value else {}

    def period(self, tx: Tx) -> tuple[datetime | None, datetime | None]:
        return viewer.bounds(self.since, self.until, viewer.zone_of(tx, self.budget))


class Kind(NamedTuple, Generic[R]):
    """A table with indexes on time and on budget. `key` is how `terms` names one of its rows."""

    table: Table[R]
    order: Sequence[str]
    outcome: str
    term: terms.Kind
    key: tuple[str, str] = ("id", "record")

    def chosen(self, tx: Tx, filters: Filters, **columns: str | None) -> Condition:
        """The rows that pass the filters, read through the index that has the fewest."""
        tops, time, period = few_subtrees(tx, filters.budget), self.order[0], filters.period(tx)
        mine = among(tx, tops, unindexed("budget"))
        if self.table is ANSWERS and filters.budget is None and list(rules_that_name(tx)):
            # A person whom a rule names sees their own answers, with no role on the budget.
            tops, mine = None, joined([mine, ("actor = ?", (tx.actor,))], "OR")
        conditions = [mine, *between(f"{time} + 0", *period)]
        conditions += equal(**{unindexed(name): value for name, value in columns.items()})
        for name, value in filters.labels.items():
            where, values = terms.of_label(self.term, name, value)
            among_terms = f"({self.key[0]}) IN (SELECT {self.key[1]} FROM terms WHERE {where})"
            return joined([(among_terms, values), *conditions])
        ranges = [joined(between(time, *period)), *([] if tops is None else [among(tx, tops)])]
        best = narrowest(tx, [(self.table.name, rows) for rows in ranges])
        return joined([ranges[best], *conditions])

    def page(
        self, tx: Tx, chosen: Condition, outcome: str | None, after: str | None, size: int
    ) -> Page[R]:
        having = equal(**{unindexed(self.outcome): outcome})
        return page(tx, self.table, self.order, [chosen, *having], after, size)

    def counts(self, tx: Tx, chosen: Condition) -> dict[str, int]:
        sql = f"SELECT {self.outcome}, count(*) FROM {self.table.name} WHERE {chosen[0]} GROUP BY 1"
        return dict(tx.rows(sql, *chosen[1]))


_EVENT_KEY = "id, source || '/' || variant", "record, part"
EVENTS = Kind(
    EVENT_ROWS, ["received_at", "id", "source", "variant"], "outcome", "event", _EVENT_KEY
)
JOBS = Kind(JOB_ROWS, ["created_at", "id"], "state", "job")
ANSWERED = Kind(ANSWERS, ["created_at", "id", "actor"], "answer", "quote")


class Sums(NamedTuple):
    """Some payments' money in one unit."""

    paid: Amount
    returned: Amount
    held: Amount


def sums_of(totals: Iterable[Total]) -> list[Sums]:
    by_unit: dict[str, list[int]] = {}
    for total in totals:
        sums = by_unit.setdefault(total.amount.unit, [0, 0, 0])
        for i, amount in enumerate((total.committed, total.credited, total.held)):
            sums[i] += amount.micros
    return [Sums(*(from_micros(m, unit) for m in sums)) for unit, sums in sorted(by_unit.items())]


def _frame(
    tx: Tx,
    filters: Filters,
    listed: Page[Any],
    counts: dict[str, int],
    chosen: dict[str, Any],
    **others: str | None,
) -> dict[str, Any]:
    """What the frame of a list shows. `chosen` has the one filter that its counts are by."""
    setting = viewer.setting(tx, filters.budget)
    [(by, outcome)] = chosen.items()
    on_page = (name for row in listed for name in getattr(row, "labels", ()))
    return setting | {
        "listed": listed,
        "counts": counts,
        "by": by,
        "chosen": outcome,
        "filters": filters._asdict() | others | ({} if filters.value else {"label": None}),
        "others": others,
        "budgets": sorted({*viewer.budget_names(tx), *filter(None, [filters.budget])}),
        "labels": viewer.label_names(tx, filters.budget, [filters.label, *on_page]),
        "periods": viewer.periods(tx.now.astimezone(setting["zone"]).date()),
        "has_role": bool(counts) or has_any_role(tx),
    }


def _rows(tx: Tx, filters: Filters, listed: Page[Any]) -> dict[str, Any]:
    """A part of a download, which needs no counts."""
    return viewer.setting(tx, filters.budget) | {"listed": listed}


def _list(
    tx: Tx,
    kind: Kind[Any],
    filters: Filters,
    outcome: Any,
    after: str | None,
    rows_only: bool,
    **columns: str | None,
) -> dict[str, Any]:
    chosen = kind.chosen(tx, filters, **columns)
    if rows_only:
        return _rows(tx, filters, kind.page(tx, chosen, outcome, after, DOWNLOAD_PAGE))
    listed, counts = kind.page(tx, chosen, outcome, after, PAGE), kind.counts(tx, chosen)
    return _frame(tx, filters, listed, counts, {kind.outcome: outcome}, **columns)


@query
def operations_page(
    tx: Tx,
    state: OperationState | None = None,
    budget: Path | None = None,
    action: Id | None = None,
    actor: Id | None = None,
    label: LabelName | None = None,
    value: LabelText | None = None,
    since: Day | None = None,
    until: Day | None = None,
    after: Cursor | None = None,
    rows_only: bool = False,
) -> dict[str, Any]:
    filters = Filters(budget, label, value, since, until)
    chosen = OperationFilter(budget, None, action, actor, filters.labels, *filters.period(tx))
    if rows_only:
        return _rows(tx, filters, chosen._replace(state=state).page(tx, after, DOWNLOAD_PAGE))
    totals, counts = chosen.totals(tx), Counter[str]()
    for total in totals:
        counts[total.state] += total.operations
    listed = chosen._replace(state=state).page(tx, after, PAGE)
    frame = _frame(tx, filters, listed, counts, {"state": state}, action=action, actor=actor)
    return frame | {"sums": sums_of(total for total in totals if state in (None, total.state))}


@query
def answered_page(
    tx: Tx,
    answer: Literal["approved", "rejected", "revoked"] | None = None,
    budget: Path | None = None,
    label: LabelName | None = None,
    value: LabelText | None = None,
    since: Day | None = None,
    until: Day | None = None,
    after: Cursor | None = None,
    rows_only: bool = False,
) -> dict[str, Any]:
    frame = _list(
        tx, ANSWERED, Filters(budget, label, value, since, until), answer, after, rows_only
    )
    ids = dict.fromkeys(one.id for one in frame["listed"])
    frame["requests"] = {id: request_of(tx, load_quote(tx, id)) for id in ids}
    if rows_only:
        return frame
    return frame | {
        "grants": grants_in_force(tx, joined([visible(tx), ('"by" = ?', (tx.actor,))], "OR")),
        "has_role": frame["has_role"] or bool(list(rules_that_name(tx))),
    }


def grants_in_force(tx: Tx, within: Condition) -> list[tuple[Grant, bool]]:
    """Standing approvals, each with whether the reader may end it."""
    where, values = joined(
        [within, ("revoked_at IS NULL AND expires_at > ?", (to_micros(tx.now),))]
    )
    found = tx.find(GRANTS, f"{where} ORDER BY expires_at, id LIMIT {MAX_GRANTS}", *values)
    return [
        (grants.with_left(tx, one), viewer.is_approver(tx, one.budget) or one.by == tx.actor)
        for one in found
    ]


@query
def events_page(
    tx: Tx,
    outcome: Outcome | None = None,
    budget: Path | None = None,
    source: Id | None = None,
    workflow: Id | None = None,
    label: LabelName | None = None,
    value: LabelText | None = None,
    since: Day | None = None,
    until: Day | None = None,
    after: Cursor | None = None,
    rows_only: bool = False,
) -> dict[str, Any]:
    filters = Filters(budget, label, value, since, until)
    return _list(tx, EVENTS, filters, outcome, after, rows_only, source=source, workflow=workflow)


@query
def jobs_page(
    tx: Tx,
    state: JobState | None = None,
    budget: Path | None = None,
    workflow: Id | None = None,
    resource: Id | None = None,
    label: LabelName | None = None,
    value: LabelText | None = None,
    since: Day | None = None,
    until: Day | None = None,
    after: Cursor | None = None,
    rows_only: bool = False,
) -> dict[str, Any]:
    filters = Filters(budget, label, value, since, until)
    return _list(tx, JOBS, filters, state, after, rows_only, workflow=workflow, resource=resource)
