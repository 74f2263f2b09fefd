"""Explaining and keeping the record: `why`, `verify`, `export`, `prune`, `backup` and `copy`."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, tzinfo
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO, cast
from zoneinfo import ZoneInfo

import typer

from earmark.audit import export as exporting
from earmark.audit import verify as verifying
from earmark.audit.chains import MAX_HEAD, check_head
from earmark.audit.export import COLUMNS, ExportPage, export_page
from earmark.audit.retention import prune_all
from earmark.audit.verify import Verification
from earmark.cli import dates
from earmark.cli.common import (
    DEFAULT_DB,
    As,
    Db,
    Json,
    emit,
    is_served,
    opened,
    progress,
    require_ledger,
    run,
    say,
)
from earmark.cli.formats import csv_writer, json_writer
from earmark.ledger.connect import _driver
from earmark.ledger.front import Ledger
from earmark.ledger.session import complete
from earmark.store import transfer
from earmark.store.engine import Store
from earmark.store.sqlite import SQLite
from earmark.store.tx import Tx
from earmark.values.amount import from_micros
from earmark.values.clock import stamp
from earmark.values.errors import Corrupt, InvalidInput, shown
from earmark.values.names import ADMIN

if TYPE_CHECKING:
    from earmark.store.postgres import Postgres


def why(
    id: Annotated[str, typer.Argument(metavar="ID", help="Any id, or a budget's path.")],
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Tell the story of an operation, quote, approval, job, event, budget, task or resource."""
    with opened(db, actor) as ledger:
        story = ledger.why(id)
    if as_json:
        emit(story)
    else:
        typer.echo(str(story))


@contextmanager
def _snapshot(ledger: Ledger) -> Iterator[Tx | None]:
    """One view that lasts, which only the database itself can give."""
    backend, actor = ledger._session.backend, ledger._session.actor
    if isinstance(backend, Store):
        with backend.snapshot(actor or ADMIN) as tx:
            yield tx
    else:
        yield None


def verify(
    head: Annotated[
        str | None,
        typer.Option(
            metavar="HEAD_OR_FILE", help="A head that was printed earlier, or a file that has it."
        ),
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Check the journal's chains, and recompute every counter. Exit with 1 on a difference.

    Keep the head that it prints outside the ledger. With --head, a later run shows that nothing
    up to it was cut off or rewritten.
    """
    kept = None if head is None else _read_head(head)
    with opened(db, actor) as ledger, _snapshot(ledger) as tx:
        found = ledger.verify(head=kept) if tx is None else _examine(tx, kept)
    if as_json:
        emit(found)
    elif found.ok:
        say(f"Verified {_extent(found)}: no differences.", "green")
        if kept:
            say("Everything up to the given head is still there.")
        say("Keep this head outside the ledger, to check later with --head:")
        say(found.head)
    else:
        for problem in found.problems:
            say(problem)
        rest = f" The first {len(found.problems)} are shown." * (
            found.differences > len(found.problems)
        )
        say(f"Found {_some(found.differences, 'difference')} in {_extent(found)}.{rest}", "red")
    if not found.ok:
        raise typer.Exit(1)


def _read_head(given: str) -> str:
    if re.match(r"\s*[0-9a-fA-F]{64}", given):
        return check_head(given)
    if not os.path.isfile(given):
        raise InvalidInput(
            f"{shown(given)} is not a head, and there is no file of that name. Give the whole of "
            "a head that `verify` printed, or a file that has it."
        )
    with open(given, encoding="utf-8", errors="replace") as file:
        # The file may hold all that `verify` printed, as text or as JSON.
        found = re.search(r'[0-9a-fA-F]{64}[^"]*', "".join(file.read(MAX_HEAD).split()))
    if not found:
        raise InvalidInput(f"{given} has no head in it. Save what `verify` prints, as UTF-8.")
    return check_head(found[0])


def _examine(tx: Tx, head: str | None) -> Verification:
    with progress("Verifying", verifying.size(tx)) as advance:
        return verifying.examine(tx, head, advance)


def _some(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def _entries(count: int) -> str:
    return _some(count, "journal entry", "journal entries")


def _extent(found: Verification) -> str:
    return f"{_some(found.operations, 'operation')} and {_entries(found.entries)}"


class Records(StrEnum):
    OPERATIONS = "operations"
    JOURNAL = "journal"


def export(
    records: Annotated[
        Records, typer.Argument(case_sensitive=False, help="What to write.")
    ] = Records.OPERATIONS,
    budget: Annotated[
        str | None, typer.Option(metavar="PATH", help="Only this budget, and all under it.")
    ] = None,
    first: Annotated[
        str | None, typer.Option("--from", metavar="DATE", help="The first day or month.")
    ] = None,
    last: Annotated[
        str | None, typer.Option("--to", metavar="DATE", help="The last day or month, included.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write a new file.")
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Annotated[bool, typer.Option("--json", help="Write JSON Lines, not CSV.")] = False,
    actor: As = None,
) -> None:
    """Write operations or the journal as CSV or JSON Lines, oldest first.

    Dates are read in the budget's time zone, or else in UTC. An operation belongs to the day of
    its dispatch. The count and the totals go to standard error.
    """
    kind: exporting.Kind = records.value
    as_lines = as_json or (output is not None and output.suffix.lower() in (".jsonl", ".ndjson"))
    count, totals = 0, dict[str, list[int]]()
    with ExitStack() as stack:
        ledger = stack.enter_context(opened(db, actor))
        zone = UTC if budget is None else ZoneInfo(ledger.budget(budget).timezone)
        start, end = _bounds(first, last, zone)
        chosen: dict[str, Any] = {"budget": budget, "start": start, "end": end}
        tx = stack.enter_context(_snapshot(ledger))
        pages = _pages(ledger, tx, kind, chosen)
        # A refusal comes before anything is written.
        page: ExportPage | None = next(pages)
        stream = stack.enter_context(_stream(output))
        write = (json_writer if as_lines else csv_writer)(stream, COLUMNS[kind])
        # A bar would be drawn across rows that go to the same terminal.
        has_bar = sys.stderr.isatty() and not stream.isatty()
        size = exporting.size(tx, kind, **chosen) if tx and has_bar else None
        advance = stack.enter_context(progress("Exporting", size)) if has_bar else None
        while page is not None:
            write(page.rows)
            count += len(page.rows)
            for unit, (held, committed) in page.totals.items():
                before = totals.get(unit, [0, 0])
                totals[unit] = [before[0] + held, before[1] + committed]
            if advance:
                advance(len(page.rows))
            page = next(pages, None)
    words = f"Exported {_some(count, 'operation') if kind == 'operations' else _entries(count)}"
    words += f", from {stamp(start)}" if start else ""
    words += f", before {stamp(end)}" if end else ""
    say(f"{words}, to {output}." if output else f"{words}.", err=True)
    for unit, figures in sorted(totals.items()):
        say("  {} held, {} committed".format(*(from_micros(f, unit) for f in figures)), err=True)


def _bounds(
    first: str | None, last: str | None, zone: tzinfo
) -> tuple[datetime | None, datetime | None]:
    start = None if first is None else dates.period(first, zone)[0]
    end = None if last is None else dates.period(last, zone)[1]
    if start and end and start >= end:
        raise InvalidInput("No time lies between those dates. Give the earlier one to --from.")
    return start, end


def _pages(
    ledger: Ledger, tx: Tx | None, kind: exporting.Kind, chosen: dict[str, Any]
) -> Iterator[ExportPage]:
    after = None
    while True:
        if tx is None:
            page = run(ledger, export_page, kind, after=after, **chosen)
        else:
            page = export_page(tx, kind, after=after, **chosen)
        yield page
        if (after := page.next) is None:
            return


@contextmanager
def _stream(output: Path | None) -> Iterator[TextIO]:
    if output is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        yield sys.stdout
        sys.stdout.flush()
    else:
        with (
            transfer.new_file(output) as draft,
            open(draft, "w", encoding="utf-8", newline="") as file,
        ):
            yield file


def prune(
    older_than: Annotated[
        str | None,
        typer.Option(metavar="AGE", help="Such as 30d or '12 hours'. The default is 90 days."),
    ] = None,
    before: Annotated[
        str | None, typer.Option(metavar="DATE", help="Work that finished before this, in UTC.")
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Remove the payloads, arguments and results of old, finished work, for good.

    Identities, amounts and the journal stay, so a repeat is still recognised and does not run.
    """
    age = None if older_than is None else dates.age(older_than)
    cut_off = None if before is None else dates.period(before, UTC)[0]
    with opened(db, actor) as ledger, progress("Pruning") as advance:
        pruned = complete(prune_all(ledger._session, age, cut_off, advance))
    if as_json:
        emit(pruned)
        return
    say(f"Pruned the work that had finished by {stamp(pruned.before)}:")
    say(f"  the payloads of {_some(pruned.events, 'event')}")
    say(f"  the saved states and errors of {_some(pruned.jobs, 'job')}")
    say(f"  the arguments of {_some(pruned.quotes, 'quote')}")
    say(f"  the results of {_some(pruned.operations, 'operation')}")


def _sqlite(db: str, command: str) -> SQLite:
    if is_served(db):
        raise InvalidInput(
            f"`{command}` reads the database itself, which a server does not hand out. Run it on "
            "the server's machine, and give --db the ledger's file."
        )
    driver = _driver(db)
    if not isinstance(driver, SQLite):
        if command == "copy":
            raise InvalidInput("`copy` copies a SQLite ledger. Give --db its file.")
        schema = cast("Postgres", driver).schema
        raise InvalidInput(
            "`backup` is for a SQLite ledger. PostgreSQL has its own tool:\n"
            f"  pg_dump --format=custom --schema={schema} --file=earmark.dump URL"
        )
    require_ledger(db)
    return driver


def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new file.")],
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Write a consistent copy of a SQLite ledger, while it goes on working.

    For PostgreSQL, use pg_dump.
    """
    source = _sqlite(db, "backup")
    with opened(db), progress("Backing up"):
        transfer.back_up(source, file)
    if as_json:
        emit({"file": file})
    else:
        say(f"Backed {source.location} up to {file}.")


def copy(
    destination: Annotated[
        str, typer.Argument(metavar="URL", help="postgresql://..., with no ledger in it yet.")
    ],
    db: Db = DEFAULT_DB,
    as_json: Json = False,
) -> None:
    """Copy a SQLite ledger into an empty PostgreSQL, verify it there, and retire the original.

    Nothing can spend while it runs, and the original never spends again. If it is stopped, run it
    again.
    """
    source = _sqlite(db, "copy")
    if is_served(destination) or not (driver := _driver(destination)).remote:
        raise InvalidInput(
            "Give the destination as postgresql://user@host/database. To copy a ledger to another "
            "file, use `earmark backup`."
        )
    target = cast("Postgres", driver)
    where, verified = transfer.address(target), list[Verification]()
    with ExitStack() as bar:
        advance = bar.enter_context(progress("Copying"))

        def check(tx: Tx) -> None:
            bar.close()
            verified.append(found := _examine(tx, None))
            if not found.ok:
                raise Corrupt(
                    f"The copy has {_some(found.differences, 'difference')}, so it was abandoned. "
                    f"{found.problems[0]} Run `earmark verify` on the original."
                )

        copied = transfer.copy(source, target, check, advance)
    if as_json:
        emit({"to": where, "verification": verified[0] if copied else None})
    elif copied:
        say(f"Copied and verified {_extent(verified[0])}.", "green")
        say(f"{source.location} is retired. Connect everything to {where}.")
    else:
        say(f"{source.location} has already moved to {where}. Nothing was changed.")
