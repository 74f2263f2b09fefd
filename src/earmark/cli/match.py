"""`match`: a provider's statement against the ledger."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from earmark.audit.matching import Payment, payments_between, payments_named
from earmark.cli import dates, statement
from earmark.cli.common import (
    DEFAULT_DB,
    As,
    Db,
    Json,
    counted,
    naming_budget,
    opened,
    progress,
    run,
    say,
    table,
    warn,
)
from earmark.cli.comparison import Comparison, Difference, Kind, Scope, compare
from earmark.ledger.front import Ledger
from earmark.values.errors import Conflict, InvalidInput

_RECORDED = "recorded"
_TITLES = {
    _RECORDED: "Recorded",
    Kind.ONLY_STATEMENT: "Only in the statement",
    Kind.ONLY_LEDGER: "Only in the ledger",
    Kind.DIFFERENT: "Amounts that differ",
    Kind.UNKNOWN_BUT_PAID: "Unknown in the ledger, and paid by the statement",
}
_FIELDS = ("at", "reference", "statement", "ledger", "operation", "line", "note")
_COUNTS = ("matched", "outside_period", "elsewhere", "ignored", "unknown")
_ROWS_AT_ONCE = 1000


def _column(what: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(metavar="COLUMN", help=f"The heading of {what}.")
    return option


def match(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The statement, as CSV.")],
    budget: Annotated[str, typer.Option(metavar="PATH", help="This budget, and all under it.")],
    first: Annotated[str, typer.Option("--from", metavar="DATE", help="The first day or month.")],
    last: Annotated[
        str, typer.Option("--to", metavar="DATE", help="The last day or month, included.")
    ],
    action: Annotated[str | None, typer.Option(metavar="NAME", help="Only this action.")] = None,
    record: Annotated[
        bool, typer.Option("--record", help="Book the payments that only the statement has.")
    ] = False,
    reference: Annotated[str | None, _column("each payment's id, or idempotency key")] = None,
    amount: Annotated[str | None, _column("its amount")] = None,
    unit: Annotated[str | None, _column("its currency")] = None,
    date: Annotated[str | None, _column("its date")] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Compare a provider's statement with the ledger, and exit with 1 if they differ.

    Stripe's exports are read as they come. For other CSV, name the four columns. Dates are read in
    the budget's time zone. Nothing changes without --record, and nothing is ever released.
    """
    given = {"reference": reference, "amount": amount, "unit": unit, "date": date}
    with opened(db, actor) as ledger:
        with naming_budget(ledger, budget):
            found = ledger.budget(budget)
        zone = ZoneInfo(found.timezone)
        start, end = dates.bounds(first, last, zone)
        assert start and end
        scope = Scope(found.path, action, start, end)
        try:
            with file.open(encoding="utf-8-sig", newline="") as stream:
                read = statement.read(stream, {p: n for p, n in given.items() if n}, zone)
        except OSError as error:
            raise InvalidInput(
                f"{file} cannot be read: {error.strerror}. Check the path."
            ) from None
        result = compare(
            read,
            scope,
            lambda names: run(ledger, payments_named, scope.budget, names),
            lambda since, until: _between(ledger, scope._replace(since=since, until=until)),
        )
        counts_as = action or ("refund" if read.from_stripe else "outside")
        del read
        groups: dict[str, list[Difference]] = {name: [] for name in _TITLES}
        with progress("Recording" if record else "Sorting", len(result.differences)) as advance:
            for one in sorted(result.differences, key=lambda one: (one.at, one.reference or "")):
                booked = record and _record(ledger, scope.budget, counts_as, one)
                groups[_RECORDED if booked else one.kind].append(one)
                advance()
    if as_json:
        _write_json(groups, result)
    else:
        _write_tables(groups, result, record)
    if any(groups[kind] for kind in Kind):
        raise typer.Exit(1)


def _between(ledger: Ledger, scope: Scope) -> Iterator[Payment]:
    after = None
    while True:
        period = scope.budget, scope.since, scope.until
        page = run(ledger, payments_between, *period, action=scope.action, after=after)
        yield from page.items
        if (after := page.next) is None:
            return


def _record(ledger: Ledger, budget: str, action: str, one: Difference) -> bool:
    if one.kind is not Kind.ONLY_STATEMENT or one.note or not (one.statement and one.reference):
        return False
    try:
        operation = ledger.record(
            budget, one.statement, action=action, reference=one.reference, at=one.at
        )
    except (Conflict, InvalidInput) as refusal:
        one.note = str(refusal)
        return False
    one.operation, one.ledger = operation.id, operation.amount
    return True


def _write_json(groups: dict[str, list[Difference]], result: Comparison) -> None:
    """A piece at a time, since every row of a long statement may differ."""
    counts = json.dumps({name: getattr(result, name) for name in _COUNTS})
    typer.echo(counts[:-1], nl=False)
    for name, some in groups.items():
        typer.echo(f', "{name}": [', nl=False)
        for number, piece in enumerate(_pieces(some)):
            rows = [{field: getattr(one, field) for field in _FIELDS} for one in piece]
            typer.echo(", " * bool(number) + json.dumps(rows, default=_text)[1:-1], nl=False)
        typer.echo("]", nl=False)
    typer.echo("}")


def _text(value: object) -> str:
    return value.isoformat().replace("+00:00", "Z") if isinstance(value, datetime) else str(value)


def _pieces(some: Sequence[Difference]) -> Iterator[Sequence[Difference]]:
    return (some[start : start + _ROWS_AT_ONCE] for start in range(0, len(some), _ROWS_AT_ONCE))


def _write_tables(groups: dict[str, list[Difference]], result: Comparison, record: bool) -> None:
    for name, some in groups.items():
        if not some:
            continue
        skipped = ", and skipped" if record and name == Kind.ONLY_STATEMENT else ""
        say(f"{_TITLES[name]}{skipped} ({len(some):,})", "yellow", bold=True)
        fields = [f for f in _FIELDS if any(getattr(one, f) is not None for one in some)]
        headings = [">" * (f in ("statement", "ledger", "line")) + f for f in fields]
        for piece in _pieces(some):
            table(headings, ([getattr(one, field) for field in fields] for one in piece))
        say()
    differences = sum(len(groups[kind]) for kind in Kind)
    say(f"{counted(result.matched, 'row')} matched, with {counted(differences, 'difference')}.")
    for count, words in (
        (result.outside_period, "outside the period"),
        (result.elsewhere, "booked under another budget or action"),
        (result.ignored, "of other kinds, such as takings, fees and payouts"),
    ):
        if count:
            say(f"Not compared: {counted(count, 'row')} {words}.")
    if result.unknown:
        warn(
            f"Not on the statement, and still held: {counted(result.unknown, 'unknown operation')}."
        )
