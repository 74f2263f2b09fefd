"""Looking after a ledger's storage: `prune`, `backup`, `copy` and `migrate`."""

from __future__ import annotations

from contextlib import ExitStack
from datetime import UTC
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from earmark.audit.retention import prune_all
from earmark.audit.verify import Verification
from earmark.cli import dates
from earmark.cli.audit import examine, extent
from earmark.cli.common import (
    DEFAULT_DB,
    As,
    Db,
    Json,
    counted,
    emit,
    is_served,
    opened,
    opened_store,
    progress,
    require_admin,
    require_ledger,
    say,
)
from earmark.ledger.connect import _driver, may_migrate
from earmark.ledger.session import complete
from earmark.store import transfer
from earmark.store.sqlite import SQLite
from earmark.store.tx import Tx
from earmark.values.clock import stamp
from earmark.values.errors import Corrupt, InvalidInput

if TYPE_CHECKING:
    from earmark.store.postgres import Postgres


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
    """Remove the payloads, arguments, results and keys of old, finished work, for good.

    Identities, amounts, labels and the journal stay, so a repeat is still recognised and does not run.
    """
    age = None if older_than is None else dates.age(older_than)
    cut_off = None if before is None else dates.period(before, UTC)[0]
    with opened(db, actor) as ledger, progress("Pruning") as advance:
        pruned = complete(prune_all(ledger._session, age, cut_off, advance))
    if as_json:
        emit(pruned)
        return
    say(f"Pruned the work that had finished by {stamp(pruned.before)}:")
    say(f"  the payloads of {counted(pruned.events, 'event')}")
    say(f"  the saved states and errors of {counted(pruned.jobs, 'job')}")
    say(f"  the arguments of {counted(pruned.quotes, 'quote')}")
    say(f"  the results of {counted(pruned.operations, 'operation')}")
    if pruned.refusals:
        say(f"  the keys of {counted(pruned.refusals, 'refused call')}")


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
    actor: As = None,
) -> None:
    """Write a consistent copy of a SQLite ledger, while it goes on working.

    A ledger of an older format is not migrated. For PostgreSQL, use pg_dump.
    """
    require_admin(actor, "back a ledger up")
    source = _sqlite(db, "backup")
    with progress("Backing up"):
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
    actor: As = None,
) -> None:
    """Copy a SQLite ledger into an empty PostgreSQL, verify it there, and retire the original.

    Nothing can spend while it runs, and the original never spends again. If it is stopped, run it
    again.
    """
    require_admin(actor, "copy a ledger")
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
            verified.append(found := examine(tx, None))
            if not found.ok:
                raise Corrupt(
                    f"The copy has {counted(found.differences, 'difference')}, so it was abandoned. "
                    f"{found.problems[0]} Run `earmark verify` on the original."
                )

        copied = transfer.copy(source, target, check, advance, may_migrate())
    if as_json:
        emit({"to": where, "verification": verified[0] if copied else None})
    elif copied:
        say(f"Copied and verified {extent(verified[0])}.", "green")
        say(f"{source.location} is retired. Connect everything to {where}.")
    else:
        say(f"{source.location} has already moved to {where}. Nothing was changed.")


def migrate(db: Db = DEFAULT_DB, as_json: Json = False, actor: As = None) -> None:
    """Create a ledger, or bring one up to this version's format.

    Connecting does the same, unless EARMARK_MIGRATE=0. Run this to have it done at a time that you
    choose.
    """
    require_admin(actor, "migrate a ledger")
    with opened_store(db, create=True, migrate=True) as store:
        if as_json:
            emit({"id": store.ledger_id, "format": store.format})
        else:
            say(
                f"{store.driver.location} is the ledger {store.ledger_id}, at format {store.format}."
            )
