"""Comparing a statement's rows with the ledger's payments. It changes nothing."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from earmark.audit.matching import MAX_NAMES, Payment
from earmark.cli.statement import Row, Statement
from earmark.spending.evidence import MAX_REFERENCE
from earmark.spending.transitions import RELEASED, SUCCEEDED
from earmark.values.amount import Amount, from_micros
from earmark.values.errors import InvalidInput
from earmark.values.names import is_under

NEAR = timedelta(days=1)
"""Dates fit if they are this close, since a statement may give only the day, in another zone."""


class Kind(StrEnum):
    ONLY_STATEMENT = "only_statement"
    ONLY_LEDGER = "only_ledger"
    DIFFERENT = "different"
    UNKNOWN_BUT_PAID = "unknown_but_paid"


class Scope(NamedTuple):
    budget: str
    action: str | None
    since: datetime
    until: datetime


@dataclass(slots=True)
class Difference:
    """`note` explains it. A row that only the statement has is safe to record if it has no note."""

    kind: Kind
    at: datetime
    reference: str | None
    statement: Amount | None = None
    ledger: Amount | None = None
    operation: str | None = None
    line: int | None = None
    note: str | None = None


@dataclass
class Comparison:
    """`elsewhere` counts rows of other budgets or actions, and `unknown` operations with no row."""

    differences: list[Difference] = field(default_factory=list)
    matched: int = 0
    outside_period: int = 0
    elsewhere: int = 0
    ignored: int = 0
    unknown: int = 0


Named = Callable[[list[str]], list[Payment]]
Between = Callable[[datetime, datetime], Iterable[Payment]]
_Paired = tuple[list[Row], Payment | None]


def compare(statement: Statement, scope: Scope, named: Named, between: Between) -> Comparison:
    """`named` finds payments by reference or key, and `between` lists the scope's by dispatch."""
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in statement.rows:
        groups[row.reference].append(row)
    sign = 1 if statement.from_stripe else _sign_of_payments([*groups.values()], named)
    result, seen = Comparison(ignored=statement.ignored), set[str]()
    for rows, payment in _paired([*groups.values()], named):
        if payment is not None and payment.id in seen:
            payment = None  # A second payment under one key.
        if payment is not None:
            seen.add(payment.id)
        if not any(scope.since <= row.at < scope.until for row in rows):
            result.outside_period += len(rows)
        elif payment is None and rows[0].optional:
            result.ignored += len(rows)
        elif payment is not None and not _is_in(scope, payment):
            result.elsewhere += len(rows)
        elif difference := _difference(rows, sign, payment, scope.until):
            result.differences.append(difference)
        else:
            result.matched += len(rows)
    _add_the_ledgers_own(result, scope, seen, between)
    return result


def _is_in(scope: Scope, payment: Payment) -> bool:
    return is_under(payment.budget, scope.budget) and scope.action in (None, payment.action)


def _paired(groups: Sequence[list[Row]], named: Named) -> Iterator[_Paired]:
    for start in range(0, len(groups), MAX_NAMES // 2):
        some = groups[start : start + MAX_NAMES // 2]
        names = {name for rows in some for name in (rows[0].reference, _key(rows)) if name}
        # Of several tries with one name, the one that paid speaks, or else the last.
        found = sorted(named(sorted(names)), key=lambda p: (p.state is SUCCEEDED, p.at, p.id))
        by_reference = {payment.reference: payment for payment in found}
        by_key = {payment.idempotency_key: payment for payment in found}
        for rows in some:
            reference = rows[0].reference
            keyed = by_key.get(_key(rows))
            if keyed is not None and keyed.reference is not None and not rows[0].doubt:
                keyed = None  # If its reference is not this row's, they are two payments.
            yield rows, by_reference.get(reference) or by_key.get(reference) or keyed


def _key(rows: list[Row]) -> str:
    return next((row.key for row in rows if row.key and len(row.key) < MAX_REFERENCE), "")


def _sign_of_payments(groups: Sequence[list[Row]], named: Named) -> int:
    """A bank writes payments as negative, and a supplier as positive. The ledger's own show which."""
    signs = {row.micros > 0 for rows in groups for row in rows if row.micros}
    if len(signs) < 2:
        return -1 if False in signs else 1
    firsts = (
        min(rows, key=lambda row: row.at).micros
        for rows, payment in _paired(groups, named)
        if payment is not None
    )
    if not (lead := sum((micros > 0) - (micros < 0) for micros in firsts)):
        raise InvalidInput(
            "The statement has positive and negative amounts, and the rows that the ledger knows do "
            "not show which are payments. Keep only the payments."
        )
    return 1 if lead > 0 else -1


def _difference(
    rows: list[Row], sign: int, payment: Payment | None, until: datetime
) -> Difference | None:
    paid = sum(max(sign * row.micros, 0) for row in rows)
    back = sum(max(-sign * row.micros, 0) for row in rows)
    first, net = min(rows, key=lambda row: row.at), from_micros(paid - back, rows[0].unit)
    found = Difference(Kind.ONLY_STATEMENT, first.at, first.reference, net, line=first.line)
    one_unit = all(row.unit == net.unit for row in rows)
    if len(rows) > 1:
        found.note = f"{len(rows)} rows have this reference"
    if payment is None:
        found.note = "money that came back" if net.micros < 0 else found.note or first.doubt
        return found if net.micros or not one_unit else None
    found.operation, found.ledger, found.kind = payment.id, payment.amount, Kind.DIFFERENT
    same_unit = one_unit and net.unit == payment.amount.unit
    if payment.state is SUCCEEDED:
        # A credit may be on another period's statement, and so may the payment itself.
        agrees = paid == payment.amount.micros or (back and not paid)
        if same_unit and agrees and back <= payment.credited.micros:
            return None
        if back > payment.credited.micros:
            found.note = "money came back: reverse or credit it"
    elif payment.state is RELEASED:
        failed_later = payment.failed_at is not None and payment.failed_at >= until
        if net.micros <= 0 or (failed_later and net == payment.amount):
            return None
        found.ledger = from_micros(0, payment.amount.unit)
        found.note = "the ledger has it as failed" if payment.failed_at else "it is released"
    elif net.micros > 0:
        found.kind = Kind.UNKNOWN_BUT_PAID
        found.note = found.note or (None if payment.state == "unknown" else "it is only reserved")
    else:
        found.note = "it is still held, and the statement shows that it failed"
    return found


def _add_the_ledgers_own(
    result: Comparison, scope: Scope, seen: set[str], between: Between
) -> None:
    """List the payments that have no row, and mark the rows that may be one of them."""
    new = [one for one in result.differences if one.kind is Kind.ONLY_STATEMENT]
    unnamed: dict[Amount | None, list[tuple[datetime, str]]] = {one.statement: [] for one in new}
    for payment in between(scope.since - NEAR, scope.until + NEAR):
        if payment.id in seen:
            continue
        if payment.reference is None and payment.amount in unnamed:
            times = {payment.at, payment.settled_at or payment.at}
            unnamed[payment.amount] += [(at, payment.id) for at in times]
        if not scope.since <= payment.at < scope.until:
            continue
        if payment.state is not SUCCEEDED:
            result.unknown += 1
        elif payment.amount.micros:
            result.differences.append(
                Difference(
                    Kind.ONLY_LEDGER,
                    payment.at,
                    payment.reference,
                    None,
                    payment.amount,
                    payment.id,
                )
            )
    for candidates in unnamed.values():
        candidates.sort()
    for one in new:
        candidates = unnamed[one.statement]
        place = bisect_left(candidates, (one.at - NEAR, ""))
        if place < len(candidates) and candidates[place][0] <= one.at + NEAR:
            one.note = f"it may be {candidates[place][1]}, which has no reference"
