"""`export`: operations or the journal, as CSV or JSON Lines."""

from __future__ import annotations

import csv
import io
import json
import pickle
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, tzinfo
from enum import StrEnum
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryFile
from typing import Annotated, Any, TextIO
from zoneinfo import ZoneInfo

import typer

from earmark.audit import export as exporting
from earmark.audit.export import COLUMNS, Cell, ExportPage, export_page
from earmark.cli import dates
from earmark.cli.audit import entries, snapshot
from earmark.cli.common import (
    DEFAULT_DB,
    As,
    Db,
    counted,
    opened,
    progress,
    run,
    say,
)
from earmark.ledger.front import Ledger
from earmark.store import transfer
from earmark.store.tx import Tx
from earmark.values.amount import from_micros
from earmark.values.clock import stamp
from earmark.values.errors import InvalidInput, escaped

Writer = Callable[[Iterable[Sequence[Cell]]], None]
# A spreadsheet may skip spaces, read the full-width signs too, and split cells at a semicolon.
_FORMULA = re.compile(r'(?:^|;)(?=[ "]*[-=+@\uff0d\uff1d\uff0b\uff20])')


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
        reading = stack.enter_context(ExitStack())
        tx = reading.enter_context(snapshot(ledger))
        pages = _pages(ledger, tx, kind, chosen)
        # A refusal comes before anything is written.
        page: ExportPage | None = next(pages)
        stream = stack.enter_context(_stream(output))
        write = (_json_writer if as_lines else _csv_writer)(stream, COLUMNS[kind])
        # A bar would be drawn across rows that go to the same terminal.
        has_bar = sys.stderr.isatty() and not stream.isatty()
        size = exporting.size(tx, kind, **chosen) if tx and has_bar else None
        advance = stack.enter_context(progress("Exporting", size)) if has_bar else None
        if tx is not None and output is None:
            pages = stack.enter_context(_read_ahead(pages, reading.close))
        while page is not None:
            write(page.rows)
            count += len(page.rows)
            for unit, (held, committed) in page.totals.items():
                before = totals.get(unit, [0, 0])
                totals[unit] = [before[0] + held, before[1] + committed]
            if advance:
                advance(len(page.rows))
            page = next(pages, None)
    words = f"Exported {counted(count, 'operation') if kind == 'operations' else entries(count)}"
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
def _read_ahead(
    pages: Iterator[ExportPage], finished: Callable[[], object]
) -> Iterator[Iterator[ExportPage]]:
    """The same pages, read at the database's pace into a temporary file. Then `finished` is called.

    While a snapshot is open, SQLite's log grows and PostgreSQL cannot vacuum. So it must not wait
    for whoever reads the export.
    """
    sizes, stop, turn = SimpleQueue[int](), threading.Event(), threading.Lock()

    def fill() -> None:
        try:
            while not stop.is_set() and (page := next(pages, None)):
                with turn:
                    spool.seek(0, io.SEEK_END)
                    sizes.put(spool.write(pickle.dumps(page)))
        finally:
            sizes.put(0)
            finished()

    def spooled() -> Iterator[ExportPage]:
        position = 0
        while size := sizes.get():
            with turn:
                spool.seek(position)
                page = pickle.loads(spool.read(size))
            position += size
            yield page
        filling.result()

    with TemporaryFile() as spool, ThreadPoolExecutor(1) as thread:
        filling = thread.submit(fill)
        try:
            yield spooled()
        finally:
            stop.set()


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


def _csv_writer(stream: TextIO, columns: Sequence[str]) -> Writer:
    writer = csv.writer(stream)
    writer.writerow(columns)
    return lambda rows: writer.writerows([_inert(cell) for cell in row] for row in rows)


def _inert(cell: Cell) -> Cell:
    if isinstance(cell, str):
        # Most cells are ids, amounts and times, which need no closer look.
        plain = cell[:1].isalnum() and ";" not in cell
        return escaped(cell) if plain else _FORMULA.sub(r"\g<0>'", escaped(cell))
    return str(cell).lower() if isinstance(cell, bool) else cell


def _json_writer(stream: TextIO, columns: Sequence[str]) -> Writer:
    encode = json.JSONEncoder(separators=(",", ":")).encode
    return lambda rows: stream.writelines(
        f"{encode(dict(zip(columns, row, strict=True)))}\n" for row in rows
    )
