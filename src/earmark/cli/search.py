"""`find`, `report` and `forget`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from earmark.audit import tabular
from earmark.audit.find import find_described
from earmark.audit.forget import forget_all
from earmark.audit.report import OBSERVED, ReportRow, total_of
from earmark.cli import dates
from earmark.cli.common import (
    DEFAULT_DB,
    As,
    Db,
    Json,
    counted,
    emit,
    naming_budget,
    opened,
    progress,
    run,
    say,
    table,
)
from earmark.cli.lists import PAGE, After, First, Last, Most, show_page
from earmark.ledger.session import complete
from earmark.values.clock import from_epoch
from earmark.values.errors import InvalidInput

_FIGURES = ("paid", "returned", "net")


def find(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Such as an order's id.")],
    limit: Most = PAGE,
    after: After = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """List what has exactly this id, idempotency key, reference, key field or label value.

    It finds operations, quotes, refused calls, events and jobs, newest first.
    """
    with opened(db, actor) as ledger:
        page = run(ledger, find_described, text, after=after, limit=limit)
    show_page(
        page,
        as_json,
        ["record", "kind", "state", ">amount", "for", "created", "budget"],
        lambda r: [r.id, r.kind, r.state, r.amount, r.name, r.at, r.budget],
    )


def report(
    budget: Annotated[str, typer.Argument(metavar="BUDGET", help="With all that is under it.")],
    first: First = None,
    last: Last = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME,...", help="Group by budget, action, actor, day, month or a label."
        ),
    ] = None,
    observed: Annotated[
        bool, typer.Option("--observed", help="Only what observed rules would have stopped.")
    ] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Total what was paid and what came back, each on the day when it was booked.

    Dates are read in the budget's time zone. With neither --from nor --to, it reports this month.
    """
    if as_csv and as_json:
        raise InvalidInput("Give --csv or --json, not both.")
    names = [name.strip() for given in by or () for name in given.lower().split(",")]
    names = [name for name in dict.fromkeys(names) if name]
    with opened(db, actor) as ledger, naming_budget(ledger, budget):
        zone = ZoneInfo(ledger.budget(budget).timezone)
        if first is None and last is None:
            first = last = f"{datetime.now(zone):%Y-%m}"
        since, until = dates.bounds(first, last, zone)
        rows = ledger.report(
            budget,
            since=since or from_epoch(0),
            until=until or dates.END_OF_TIME,
            by=names,
            observed=observed,
        )
    names = [*OBSERVED, *names] if observed else names
    if as_json:
        emit(rows)
    elif as_csv:
        _write_csv(names, rows)
    else:
        ends = ("from", since), ("before", until)
        period = ", ".join(f"{w} {at.astimezone(zone):%Y-%m-%d %H:%M}" for w, at in ends if at)
        say(f"{budget}, {period} ({zone})", bold=True)
        _print_table(names, rows, observed)


def _write_csv(names: Sequence[str], rows: Sequence[ReportRow]) -> None:
    with tabular.opened_for(None) as stream:
        write = tabular.csv_writer(stream, [*names, "unit", *_FIGURES, "count", "estimated"])
        write(
            [
                *(*row.group.values(), row.unit, row.paid.value, row.returned.value, row.net.value),
                *(row.count, row.estimated.value if row.estimated else 0),
            ]
            for row in rows
        )


def _print_table(names: Sequence[str], rows: Sequence[ReportRow], observed: bool) -> None:
    if not rows:
        say("No observed rule would have stopped a payment." if observed else "Nothing was booked.")
        return
    named: list[tuple[Iterable[object], ReportRow]] = [(row.group.values(), row) for row in rows]
    # One payment can be under several observed rules, so those rows have no total.
    for unit in sorted({row.unit for row in rows}) if names and not observed else ():
        total = total_of([row for row in rows if row.unit == unit])
        named.append((["(total)", *[" "] * (len(names) - 1)], total))
    lines = ([*name, r.paid, r.returned, r.net, r.count, r.estimated] for name, r in named)
    headings = [*names, ">paid", ">returned", ">net", ">payments"]
    if any(row.estimated for row in rows):
        headings.append(">of paid, estimated")
    table(headings, (line[: len(headings)] for line in lines))


def forget(
    budget: Annotated[str, typer.Argument(metavar="BUDGET", help="With all that is under it.")],
    label: Annotated[str, typer.Argument(metavar="LABEL", help="Such as customer.")],
    value: Annotated[str, typer.Argument(metavar="VALUE", help="Such as c1.")],
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Erase, for good, the finished work that has this label. Exit with 1 if some is unfinished.

    Its arguments, results, keys, labels, payloads and saved state go. Its amounts stay in every
    limit and rule, and a repeat of a call still does not run.
    """
    with opened(db, actor) as ledger, naming_budget(ledger, budget), progress("Erasing") as advance:
        done = complete(forget_all(ledger._session, budget, label, value, advance))
    if as_json:
        emit(done)
    else:
        counts = Counter(found.kind for found in done.erased)
        erased = ", ".join(counted(count, kind) for kind, count in sorted(counts.items()))
        say(f"Erased {erased}." if erased else f"No finished work under {budget} has that {label}.")
        if done.left:
            say("These are still in use. Run this again once they have finished:", "yellow")
            table(["record", "kind"], ([found.id, found.kind] for found in done.left))
            say(
                "`earmark why RECORD` says what one waits for, and `earmark cancel JOB` ends a job."
            )
    if done.left:
        raise typer.Exit(1)
