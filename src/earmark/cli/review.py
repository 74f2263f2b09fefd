"""An inbox item, as a person must see it before answering."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import suppress

from earmark.cli.common import cell
from earmark.cli.lists import at_version
from earmark.ledger.front import Ledger
from earmark.spending import checks, labelled, meters
from earmark.spending.inbox import InboxItem, InboxKind
from earmark.spending.records import Quote
from earmark.values.amount import CALLS, ONE, Figure, from_micros
from earmark.values.data import dumps, literal, number_text
from earmark.values.errors import Denied, NotFound
from earmark.values.names import lineage

Fact = tuple[str, str]
_GLIMPSE = 200


def request_facts(ledger: Ledger, item: InboxItem) -> Iterator[Fact]:
    """What a model wrote comes first, so that no length of it can scroll the amount away."""
    quote = item.quote
    yield "Action", quote.action
    if quote.args is None:
        yield "Arguments", "pruned"
    for number, (name, value) in enumerate((quote.args or {}).items()):
        label = name if name.isascii() and name.isidentifier() else dumps(name)
        yield "" if number else "Arguments", f"{label} = {literal(value)}"
    yield from _labels(quote)
    yield from _cause(ledger, quote)
    if resource := at_version(quote.resource, quote.version):
        yield "Resource", resource
    yield "Asked by", f"{quote.proposer}, {cell(quote.created_at)}"
    yield "Amount", str(quote.amount)
    for unit, rate in quote.rates.items():
        yield "", f"at {number_text(rate)} {unit} for 1 {quote.amount.unit}"
    limits = [
        (left, f"{balance.limit} in {balance.budget}")
        for balance, left in zip(item.balances, item.left, strict=True)
    ]
    for number, (left, limit) in enumerate([*limits, *_left_by_rules(ledger, quote)]):
        short = "; it does not fit now" if left.micros < 0 else ""
        yield "" if number else "Would leave", f"{left} of {limit}{short}"
    yield from _reasons(item)
    votes = [v for v in (item.approval.votes if item.approval else ()) if v != quote.proposer]
    yield (
        "Approvals",
        f"{cell(votes) if votes else 'none'} so far, {item.votes_missing} more needed",
    )
    yield "Expires", cell(quote.expires_at)
    yield "Digest", quote.digest


def _left_by_rules(ledger: Ledger, quote: Quote) -> Iterator[tuple[Figure, str]]:
    """What each rule that refuses past a total would have left, where the reader may see it."""
    for path in lineage(quote.budget):
        with suppress(Denied, NotFound):
            for rule in ledger.rules(path):
                if rule.ask or rule.observe or not rule.limit or not meters.needs_total(rule):
                    continue
                unit = rule.limit.amount.unit
                worth = checks.worth(quote.amount.micros, quote.amount.unit, quote.rates, unit)
                cost = ONE if unit == CALLS else worth
                if cost is None or labelled.lacks(rule, quote) or not labelled.covers(rule, quote):
                    continue
                each = f" for this {' and '.join(rule.per)}" if rule.per else ""
                for balance in ledger.balances(path, rule=rule.name, labels=quote.labels):
                    left = from_micros(balance.available.micros - cost, unit)
                    yield left, f"{rule.limit}{each}, under the rule {rule.name} of {path}"


def _labels(quote: Quote) -> Iterator[Fact]:
    for number, (name, text) in enumerate(quote.labels.items()):
        yield "" if number else "Labels", f"{name} = {literal(text)}"


def _reasons(item: InboxItem) -> Iterator[Fact]:
    voted = item.approval.votes if item.approval else ()
    for number, reason in enumerate(item.reasons):
        rule = f"rule {reason.rule} of {reason.budget}: " if reason.rule else ""
        yield "" if number else "Why", f"{rule}{reason.text}"
        others = [person for person in reason.people if person not in voted]
        yield (
            "",
            f"  needs {reason.missing} of: {cell(others)}" if reason.missing else "  satisfied",
        )


def _cause(ledger: Ledger, quote: Quote) -> Iterator[Fact]:
    yield "Task", quote.budget
    if quote.job_id is None:
        return
    with suppress(Denied, NotFound):
        job = ledger.job(quote.job_id)
        yield "Event", f"{job.event_id} from {job.source}, for the workflow {job.workflow}"
        if job.event.data is not None:
            yield "", _glimpse(literal(job.event.data))


def _glimpse(text: str) -> str:
    more = len(text) - _GLIMPSE
    return text if more <= 0 else f"{text[:_GLIMPSE]}... and {more:,} more characters"


def summary_facts(item: InboxItem) -> Iterator[Fact]:
    """Enough to choose what to answer next, and the command that answers it."""
    quote, operation, id = item.quote, item.operation, shlex.quote(item.id)
    yield "What", f"{quote.action} for {quote.amount}, by {quote.proposer}"
    if quote.args:
        yield "Arguments", _glimpse(literal(quote.args))
    yield from _labels(quote)
    yield "Budget", quote.budget
    yield "Since", cell(item.since)
    if operation is None:
        yield from _reasons(item)
        yield "Answer", f"earmark approve {id}"
        yield "", f"earmark reject {id} --reason TEXT"
        return
    if operation.reason:
        yield "Why", operation.reason
    yield "Key", operation.idempotency_key
    if item.kind is InboxKind.CONTRADICTION:
        yield "Now", f"{operation.state}, with {operation.committed} committed"
    else:
        yield "Lookups", f"{operation.lookups} so far"
        for number, balance in enumerate(item.balances):
            left = f"{balance.available} of {balance.limit} in {balance.budget}"
            yield "" if number else "Leaves", left
    cost = f" --amount {shlex.quote(str(operation.held))}" if operation.disputed else ""
    yield "Answer", f"earmark resolve {id} --applied{cost}"
    if item.kind is not InboxKind.CONTRADICTION:
        yield "", f"earmark resolve {id} --no-effect"
