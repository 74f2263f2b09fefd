"""`earmark deliver`: hand a file of events to the ledger, or try a source's routes on a payload."""

from __future__ import annotations

import json
import os
import stat
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from io import BufferedReader
from typing import Annotated, TextIO, cast

import typer

from earmark.admission import sources
from earmark.admission.records import Decision, Event, Outcome
from earmark.cli.common import (
    DEFAULT_DB,
    As,
    Db,
    Json,
    cell,
    counted,
    emit,
    opened,
    paint,
    progress,
    run,
    say,
    table,
    warn,
)
from earmark.sources import lines
from earmark.sources.preview import preview
from earmark.values.data import MAX_PAYLOAD
from earmark.values.errors import InvalidInput, escaped

# Delivering again after mending the policy changes nothing, which would puzzle.
_MENDABLE: dict[Outcome | None, str] = {
    outcome: f"it was {outcome} the first time, and `earmark readmit` decides again"
    for outcome in (Outcome.DENIED, Outcome.UNSUPPORTED)
}


def deliver(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="The source to deliver as.")],
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="JSON Lines of events, or - for standard input.")
    ],
    dry_run: Annotated[
        bool,
        typer.Option(
            "--dry-run",
            help="Write nothing. If the source has routes, FILE is one saved payload, and its "
            "events are shown. Otherwise FILE's lines are checked.",
        ),
    ] = False,
    type: Annotated[
        str | None,
        typer.Option(
            help="A saved payload's type: GitHub's event, Shopify's topic, or a broker's subject "
            "or topic."
        ),
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Deliver events, one a line, such as {"id": "1", "workflow": "report"}.

    A bad line is reported and the others are delivered. Running it again is safe.
    """
    with _input(file) as stream, opened(db, actor) as ledger:
        declared = run(ledger, sources.source, source)
        if dry_run and declared.routes:
            return _try_routes(declared, stream.read(MAX_PAYLOAD + 1), type, as_json)
        if type is not None:
            raise InvalidInput("--type is for --dry-run on a source that has routes. Remove it.")
        report = _Report(dry_run, as_json)
        with (
            closing(report),
            progress("Checking" if dry_run else "Delivering", _size(stream)) as bar,
        ):

            def read(most: int) -> bytes:
                chunk = stream.read1(most)
                bar(len(chunk))
                return chunk

            for batch in lines.batches(read):
                if (events := dict(report.sift(batch))) and not dry_run:
                    report.add(events, ledger.deliver_many(source, list(events.values())))
            report.finished = True
    if report.bad:
        if declared.routes:
            warn("FILE holds events. To see what the routes make of a payload, add --dry-run.")
        raise typer.Exit(2)
    return None


def _input(file: str) -> AbstractContextManager[BufferedReader]:
    if file == "-":
        return nullcontext(cast(BufferedReader, sys.stdin.buffer))
    try:
        return open(file, "rb")
    except OSError as error:
        raise InvalidInput(f"{file} cannot be read: {error.strerror}. Check the path.") from None


def _size(stream: BufferedReader) -> int | None:
    try:
        status = os.fstat(stream.fileno())
    except OSError:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None


@contextmanager
def _reader_may_leave(stream: TextIO) -> Iterator[None]:
    """Piping the report to `head` must not leave the rest of the file undelivered."""
    try:
        yield
    except BrokenPipeError:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


class _Report:
    """Counts in constant memory. As JSON, each decision is written once it is committed."""

    def __init__(self, dry_run: bool, as_json: bool) -> None:
        self._dry_run, self._as_json = dry_run, as_json
        self._outcomes: Counter[str] = Counter()
        self._first_reasons: dict[str, str] = {}
        self._good = self._reached = self.bad = 0
        self.finished = False
        self._write('{"decisions":[')

    def sift(self, batch: list[lines.Line]) -> Iterator[tuple[int, Event]]:
        for number, found in batch:
            if isinstance(found, Event):
                self._good += 1
                yield number, found
                continue
            self.bad += 1
            if self._as_json:
                problem = json.dumps({"code": found.code, "line": number, "detail": str(found)})
            else:
                problem = f"Bad line {number}: {escaped(str(found))}"
            # Through sys.stderr itself, which a progress bar replaces to keep clear of it.
            with _reader_may_leave(sys.stderr):
                print(problem, file=sys.stderr)

    def add(self, events: dict[int, Event], decisions: list[Decision]) -> None:
        written = []
        for (number, event), decision in zip(events.items(), decisions, strict=True):
            self._outcomes[decision.outcome] += 1
            if reason := decision.reason or _MENDABLE.get(decision.original):
                self._first_reasons.setdefault(decision.outcome, f"line {number}: {reason}")
            if self._as_json:
                fields = {"line": number, "id": event.id, **vars(decision)}
                written.append(f"{',' if self._reached else ''}{json.dumps(fields)}")
            self._reached = number
        self._write("".join(written))

    def close(self) -> None:
        if self._as_json:
            totals = {"outcomes": self._outcomes, "bad_lines": self.bad}
            self._write(f"],{json.dumps(totals)[1:]}\n")
            return
        if self._dry_run:
            say(f"Read {counted(self._good, 'event')}, and wrote nothing.")
        elif self.finished or self._reached:
            say(f"Delivered {counted(self._outcomes.total(), 'event')}.")
        width = len(f"{max(self._outcomes.values(), default=0):,}")
        for outcome, count in self._outcomes.most_common():
            reason = self._first_reasons.get(outcome)
            example = f" ({'as on ' if count > 1 else ''}{cell(reason)})" if reason else ""
            typer.echo(f"  {count:>{width},} {paint(outcome)}{example}")
        if self.bad:
            warn(f"Left out {counted(self.bad, 'bad line')}. Mend the file and run this again.")
        if self._reached and not self.finished:
            warn(f"Stopped after line {self._reached}. Running this again is safe.")

    def _write(self, text: str) -> None:
        if self._as_json:
            with _reader_may_leave(sys.stdout):
                typer.echo(text, nl=False)


def _try_routes(source: sources.Source, body: bytes, type: str | None, as_json: bool) -> None:
    types, routed = preview(source, body, type)
    shown = [
        {**{k: v for k, v in vars(one.event).items() if k != "data"}, "problem": one.problem}
        for one in routed
    ]
    if types is None:
        warn("This payload does not tell its type, so every route was tried. Give it with --type.")
    if as_json:
        emit({"events": shown})
    elif shown:
        columns = ["id", "workflow", "resource", "version", "expires_at"]
        columns += [key for key in ("spend_from", "labels") if any(one[key] for one in shown)]
        for row in shown:
            row["labels"] = [f"{name}={value}" for name, value in row["labels"].items()]
        table(columns, ([one[key] for key in columns] for one in shown))
        for one in routed:
            if one.problem:
                warn(f"It would be recorded as unreadable: {one.problem}")
    else:
        of_type = f", of type {cell(types)}" if types else ""
        say(f"No route of {source.name} matches this payload{of_type}. Check `on` and `when`.")
    if any(one.problem for one in routed):
        raise typer.Exit(2)
