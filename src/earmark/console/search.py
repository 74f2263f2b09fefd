"""From an order, a customer, a reference or any id to the records that have it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from earmark.audit.entries import event_keys
from earmark.audit.find import AnyId, Found
from earmark.audit.find import find as find_records
from earmark.audit.trail import Trail
from earmark.console import viewer
from earmark.console.cards import request_of
from earmark.console.display import link
from earmark.console.history import told
from earmark.console.lists import EVENT_ROWS, JOB_ROWS, sums_of
from earmark.spending import counters, inbox, meters, queries
from earmark.spending.known import Proposal
from earmark.spending.listing import Listing
from earmark.spending.queries import OperationFilter
from earmark.spending.records import Balance, Rule
from earmark.spending.refusals import REFUSALS
from earmark.spending.tables import BUDGETS, OPERATIONS, QUOTES, RESOURCES
from earmark.store.command import query
from earmark.store.paging import Cursor
from earmark.store.tx import Tx
from earmark.values.amount import CALLS, from_micros
from earmark.values.errors import Denied, NotFound
from earmark.values.labels import LabelName, LabelText
from earmark.values.names import Path, is_under, root_of

MAX_FOUND = 50
LATEST = 20
MAX_RULES = 50


class Allowance(NamedTuple):
    """How one rule stands for one value of a label. A rule with `first` counts its payments."""

    rule: Rule
    balance: Balance


def _loaded(tx: Tx, found: Iterable[Found]) -> dict[str, list[Any]]:
    records: dict[str, list[Any]] = {
        k: [] for k in ("operation", "quote", "refusal", "job", "event")
    }
    tables: dict[str, Any] = {"operation": OPERATIONS, "quote": QUOTES, "refusal": REFUSALS}
    for one in found:
        if one.kind == "event":
            for key in event_keys(one.id):
                rows = _rows(tx, EVENT_ROWS, "id = ? AND source = ? AND variant = ''", *key)
                records["event"] += [row for row in rows if viewer.may_read(tx, row.budget)]
        elif one.kind == "job":
            records["job"] += _rows(tx, JOB_ROWS, "id = ?", one.id)
        else:
            records[one.kind].append(tx.get(tables[one.kind], one.id))
    return records


def _rows(tx: Tx, table: Any, where: str, *values: str) -> list[Any]:
    return [table.decode(row) for row in tx.rows(f"{table.select} WHERE {where}", *values)]


def _addresses(tx: Tx, text: str, records: dict[str, list[Any]]) -> Iterator[str]:
    for kind in ("operation", "quote", "job"):
        yield from (link(kind, id=record.id) for record in records[kind])
    yield from (link("event", source=event.source, id=event.id) for event in records["event"])
    if tx.get(BUDGETS, text) and viewer.may_read(tx, text):
        yield link("budget", path=text)
    if tx.get(RESOURCES, text) and viewer.may_read(tx, None):
        yield link("why", id=text)
    if not records["quote"]:
        # A person whom a rule names may open that request, and has no role by which to find it.
        with suppress(Denied, NotFound):
            yield link("quote", id=inbox.review(tx, text).id)


@query
def find(tx: Tx, id: AnyId | None = None, after: Cursor | None = None) -> dict[str, Any]:
    """All that has this text. If that is one record, and not by a label, go straight to it."""
    found = find_records(tx, id, after=after, limit=MAX_FOUND) if id else None
    records = _loaded(tx, found or ())
    everything = [record for some in records.values() for record in some]
    labels = sorted({n for one in everything for n, value in one.labels.items() if value == id})
    addresses = list(_addresses(tx, id, records)) if id else []
    if len(addresses) == 1 and not (labels or after or records["refusal"]):
        return {"go_to": addresses[0]}
    paid = {operation.quote_id for operation in records["operation"]}
    return viewer.setting(tx) | {
        "text": id,
        "found": records,
        "requests": [request_of(tx, quote) for quote in records["quote"] if quote.id not in paid],
        "labels": labels,
        "is_budget": link("budget", path=id) in addresses,
        "is_resource": link("why", id=id) in addresses,
        "next": found.next if found else None,
        "status": 404 if id and not (everything or addresses) else 200,
    }


def _allowances(
    tx: Tx, name: str, value: str, under: str | None, roots: set[str]
) -> Iterator[Allowance]:
    for budget in queries.budgets(tx):
        related = not under or is_under(budget.path, under) or is_under(under, budget.path)
        if not related or (roots and root_of(budget.path) not in roots):
            continue
        for rule in budget.rules:
            if rule.per == (name,) and meters.needs_total(rule):
                call = Proposal("", {}, "", from_micros(0, CALLS), labels={name: value})
                meter = meters.rule_meter(budget, rule, call)
                loaded = counters.load(tx, [meter])
                yield Allowance(rule, meters.balance(meter, meter.limits[0], loaded, tx.now))


@query
def label_page(
    tx: Tx, name: LabelName, value: LabelText, budget: Path | None = None
) -> dict[str, Any]:
    """One customer, order or other value of a label."""
    labels, page = {name: value}, viewer.setting(tx, budget)
    chosen = OperationFilter(budget, labels=labels)
    payments, totals = chosen.page(tx, None, LATEST), chosen.totals(tx)
    quotes = Listing(QUOTES, "quote", budget, labels).page(tx, None, LATEST)
    refusals = Listing(REFUSALS, "refusal", budget, labels).page(tx, None, LATEST)
    paths = [one.budget for one in payments] + [one.budget for one in quotes]
    roots = {root_of(path) for path in [*paths, *(one.budget for one in refusals)]}
    return page | {
        "name": name,
        "value": value,
        "budget": budget,
        "payments": payments,
        "count": sum(total.operations for total in totals),
        "sums": sums_of(totals),
        "requests": [request_of(tx, quote) for quote in quotes],
        "refusals": refusals,
        "more": bool(quotes.next or refusals.next),
        "allowances": list(islice(_allowances(tx, name, value, budget, roots), MAX_RULES)),
    }


@query
def why_page(tx: Tx, id: AnyId | None = None) -> dict[str, Any]:
    """The history of whatever has this id."""
    if id is None:
        return {"go_to": "find"}
    page, trail = viewer.setting(tx), Trail(tx)
    found = _loaded(tx, find_records(tx, id, limit=LATEST))
    for operation in found["operation"]:
        trail.operation(operation.id)
    for refusal in found["refusal"]:
        trail.refusal(refusal)
    for quote in found["quote"]:
        trail.uses(quote.id)
    for event in found["event"]:
        trail.read("event", f"{event.source}/{event.id}")
    for job_id in [*(job.id for job in found["job"]), *(event.job_id for event in found["event"])]:
        if job_id is not None:
            trail.work(job_id)
    if (budget := tx.get(BUDGETS, id)) and trail.may_read(id) and budget.owner:
        trail.spending(id, whole=True)
    trail.read(None, id)
    if not trail.entries:
        return {"go_to": link("find", id=id)}
    return page | {
        "id": id,
        "has_page": budget or any(found.values()),
        "history": told(trail, page["zone"]),
    }
