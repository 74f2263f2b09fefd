"""Explaining and checking the record: `why` and `verify`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from earmark.audit import verify as verifying
from earmark.audit.chains import MAX_HEAD, check_head
from earmark.audit.verify import Verification
from earmark.cli.common import (
    DEFAULT_DB,
    As,
    Db,
    Json,
    counted,
    emit,
    opened,
    progress,
    say,
)
from earmark.ledger.front import Ledger
from earmark.store.engine import Store
from earmark.store.tx import Tx
from earmark.values.errors import InvalidInput, shown
from earmark.values.names import ADMIN


def why(
    id: Annotated[str, typer.Argument(metavar="ID", help="A path, or anything that `find` takes.")],
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Tell the story of a call, a request, a job, an event, a budget, a task or a resource."""
    with opened(db, actor) as ledger:
        story = ledger.why(id)
    if as_json:
        emit(story)
    else:
        typer.echo(str(story))


@contextmanager
def snapshot(ledger: Ledger) -> Iterator[Tx | None]:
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
    with opened(db, actor) as ledger, snapshot(ledger) as tx:
        found = ledger.verify(head=kept) if tx is None else examine(tx, kept)
    if as_json:
        emit(found)
    elif found.ok:
        say(f"Verified {extent(found)}: no differences.", "green")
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
        say(f"Found {counted(found.differences, 'difference')} in {extent(found)}.{rest}", "red")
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


def examine(tx: Tx, head: str | None) -> Verification:
    with progress("Verifying", verifying.size(tx)) as advance:
        return verifying.examine(tx, head, advance)


def entries(count: int) -> str:
    return counted(count, "journal entry", "journal entries")


def extent(found: Verification) -> str:
    return f"{counted(found.operations, 'operation')} and {entries(found.entries)}"
