"""`export`: operations, returns or the journal, as CSV or JSON Lines."""

from __future__ import annotations

import io
import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import UTC
from enum import StrEnum
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryFile
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import typer

from earmark.audit import export as exporting
from earmark.audit import tabular
from earmark.audit.export import COLUMNS, ExportPage, export_page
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
from earmark.cli.lists import First, Last
from earmark.ledger.front import Ledger
from earmark.store.tx import Tx
from earmark.values.amount import from_micros
from earmark.values.clock import stamp


class Records(StrEnum):
    OPERATIONS = "operations"
    JOURNAL = "journal"
    RETURNS = "returns"


def export(
    records: Annotated[
        Records, typer.Argument(case_sensitive=False, help="What to write.")
    ] = Records.OPERATIONS,
    budget: Annotated[
        str | None, typer.Option(metavar="PATH", help="Only this budget, and all under it.")
    ] = None,
    first: First = None,
    last: Last = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write a new file.")
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Annotated[bool, typer.Option("--json", help="Write JSON Lines, not CSV.")] = False,
    actor: As = None,
) -> None:
    """Write operations, returns or the journal as CSV or JSON Lines, oldest first.

    Dates are read in the budget's time zone, or else in UTC. An operation belongs to the day of
    its dispatch. Returns are credits, reversals and lowered amounts, each on its own day.
    The count and the totals go to standard error.
    """
    kind: exporting.Kind = records.value
    as_lines = as_json or (output is not None and output.suffix.lower() in (".jsonl", ".ndjson"))
    count, totals = 0, dict[str, list[int]]()
    with ExitStack() as stack:
        ledger = stack.enter_context(opened(db, actor))
        zone = UTC if budget is None else ZoneInfo(ledger.budget(budget).timezone)
        start, end = dates.bounds(first, last, zone)
        chosen: dict[str, Any] = {"budget": budget, "start": start, "end": end}
        reading = stack.enter_context(ExitStack())
        tx = reading.enter_context(snapshot(ledger))
        pages = _pages(ledger, tx, kind, chosen)
        # A refusal comes before anything is written.
        page: ExportPage | None = next(pages)
        stream = stack.enter_context(tabular.opened_for(output))
        write = (tabular.json_writer if as_lines else tabular.csv_writer)(stream, COLUMNS[kind])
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
    words = f"Exported {entries(count) if kind == 'journal' else counted(count, kind[:-1])}"
    words += f", from {stamp(start)}" if start else ""
    words += f", before {stamp(end)}" if end else ""
    say(f"{words}, to {output}." if output else f"{words}.", err=True)
    for unit, figures in sorted(totals.items()):
        line = "  {1} returned" if kind == "returns" else "  {} held, {} committed"
        say(line.format(*(from_micros(f, unit) for f in figures)), err=True)


def _pages(
    ledger: Ledger, tx: Tx | None, kind: exporting.Kind, chosen: dict[str, Any]
) -> Iterator[ExportPage]:
    after = None
    while True:
        if tx is None:
            page = run(ledger, export_page, kind, after=after, labelled=True, **chosen)
        else:
            page = export_page(tx, kind, after=after, labelled=True, **chosen)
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
