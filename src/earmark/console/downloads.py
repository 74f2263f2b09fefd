"""A list or a report as the rows of a spreadsheet."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from earmark.console import glossary
from earmark.console.display import named, place
from earmark.values.amount import Amount, from_micros

Cell = str | int | Decimal | None
Context = Mapping[str, Any]


class Sheet(NamedTuple):
    """`rows` takes a page's context. In `columns`, {zone} stands for that page's time zone."""

    name: str
    columns: str
    rows: Callable[[Context], Iterator[list[Cell]]]

    def heading(self, page: Context) -> list[str]:
        by = named(page.get("by", ""))
        return self.columns.format(zone=page["zone"], by=by).split(", ")


def _time(at: datetime | None, page: Context) -> str | None:
    return f"{at.astimezone(page['zone']):%Y-%m-%d %H:%M:%S}" if at else None


def _labels(labels: Mapping[str, str]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in labels.items())


def _numbers(*amounts: Amount) -> list[Cell]:
    return [amount.value for amount in amounts]


def _payments(page: Context) -> Iterator[list[Cell]]:
    for o in page["listed"]:
        net = from_micros(o.committed.micros - o.credited.micros, o.amount.unit)
        yield [
            *(_time(o.created_at, page), o.action, glossary.of_payment(o, page["now"]).words),
            *(o.amount.unit, *_numbers(o.amount, o.committed, o.credited, net, o.held)),
            *(", ".join(o.key or ()), _labels(o.labels), o.reference, place(o.budget), o.actor),
            *(_time(o.settled_at, page), "yes" if o.estimated else "no", o.id),
        ]


def _answers(page: Context) -> Iterator[list[Cell]]:
    for answer in page["listed"]:
        quote, approval, _, status, _ = page["requests"][answer.id]
        yield [
            *(_time(answer.created_at, page), answer.actor, glossary.ANSWERS[answer.answer].words),
            *(quote.action, quote.amount.unit, quote.amount.value, status.words),
            glossary.of_reason(approval and approval.reason, page["zone"]),
            *(_labels(quote.labels), place(quote.budget), quote.id),
        ]


def _events(page: Context) -> Iterator[list[Cell]]:
    for e in page["listed"]:
        status, why = glossary.EVENTS[e.outcome], glossary.of_system_reason(e.reason, page["zone"])
        at = _time(e.received_at, page)
        yield [at, e.id, e.source, e.workflow, status.words, why, _labels(e.labels), e.budget]


def _jobs(page: Context) -> Iterator[list[Cell]]:
    for job in page["listed"]:
        yield [
            *(_time(job.created_at, page), job.workflow, job.event_id),
            *(glossary.JOBS[job.state].words, glossary.of_job(job, page["zone"]), job.attempts),
            *(_labels(job.labels), job.budget, job.id),
        ]


def _report(page: Context) -> Iterator[list[Cell]]:
    for section in page["sections"]:
        for _, _, row in section.lines:
            estimated = row.estimated.value if row.estimated else 0
            figures = _numbers(row.paid, row.returned, row.net)
            yield [row.group[page["by"]], row.unit, row.count, *figures, estimated]


SHEETS = {
    "operations": Sheet(
        "payments",
        "Date ({zone}), Kind, Status, Currency, Asked, Paid, Came back, Net, On hold, Key, Labels, "
        "Reference, Budget, Agent, Finished ({zone}), Estimated, Id",
        _payments,
    ),
    "answered": Sheet(
        "answers",
        "Date ({zone}), By, Answer, Kind, Currency, Amount, Status now, Reason, Labels, Budget, Id",
        _answers,
    ),
    "events": Sheet(
        "events", "Date ({zone}), Event, From, Workflow, Status, Why, Labels, Budget", _events
    ),
    "jobs": Sheet(
        "jobs", "Date ({zone}), Workflow, Event, Status, Why, Attempts, Labels, Budget, Id", _jobs
    ),
    "report": Sheet("report", "{by}, Currency, Payments, Paid, Came back, Net, Estimated", _report),
}
