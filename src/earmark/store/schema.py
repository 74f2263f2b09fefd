"""Creating a ledger, and bringing an older one up to this format."""

from __future__ import annotations

import runpy
import secrets
from pathlib import Path

from earmark.store.driver import Collision, Connection, Driver, Mode
from earmark.values.errors import Corrupt, InvalidInput, Unavailable

MIGRATIONS = Path(__file__).with_name("migrations")
"""Format NNNN is made by its files NNNN_topic.sql, in order of name, on both databases. Each may be
followed by NNNN_topic.DIALECT.sql, for what only one database needs. After all of a format's SQL,
each NNNN_topic.py has its `fill(connection)` called, to work out new rows from the old ones."""
_TRIES = 10
"""On PostgreSQL, a migration can lose a deadlock to a reader."""


def migrate(driver: Driver, connection: Connection, allowed: bool) -> tuple[str, int]:
    """Run the missing steps in one transaction, and return the ledger's id and format."""
    newest = newest_format()
    ledger_id, found = identify(driver, connection)
    if found < newest and not allowed:
        raise needs_migrating(driver, found)
    driver.prepare(connection)
    tries = 0
    while found < newest:
        try:
            return _migrate_once(driver, connection, newest), newest
        except Collision as error:
            connection.rollback()
            if (tries := tries + 1) == _TRIES:
                raise _not_migrated(driver, error) from error
    return ledger_id, newest


def identify(driver: Driver, connection: Connection) -> tuple[str, int]:
    """The ledger's id and format, or a new id and 0 for an empty place. Nothing is changed."""
    connection.begin(Mode.READ)
    found = _read(driver, connection, newest_format())
    connection.rollback()
    return found


def needs_migrating(driver: Driver, found: int) -> InvalidInput:
    has = f"has format {found}, and this Earmark needs {newest_format()}"
    return InvalidInput(
        f"{driver.location} {has if found else 'holds no ledger'}. It was left as it is, because "
        "of migrate=False or EARMARK_MIGRATE=0. Check the address, and run `earmark migrate`."
    )


def _migrate_once(driver: Driver, connection: Connection, newest: int) -> str:
    connection.begin(Mode.WRITE, ["migrations"])
    # Another process may have done the work while this one waited.
    ledger_id, found = _read(driver, connection, newest)
    if 0 < found < newest:
        try:
            driver.lock_everything(connection)
        except Unavailable as error:
            raise _not_migrated(driver, error) from error
    upgrade(driver, connection, found)
    connection.commit([("UPDATE earmark SET id = ?, format = ?", (ledger_id, newest))])
    return ledger_id


def _not_migrated(driver: Driver, cause: object) -> Unavailable:
    return Unavailable(
        f"{driver.location} could not be migrated ({cause}), and was left as it is. Stop the other "
        "processes that use it, such as a dump or an export, and try again."
    )


def newest_format() -> int:
    return max(int(file.name[:4]) for file in MIGRATIONS.glob("*.sql"))


def upgrade(driver: Driver, connection: Connection, found: int) -> None:
    """Run the steps after format `found`, in the caller's transaction."""
    for number in range(found + 1, newest_format() + 1):
        files = sorted(MIGRATIONS.glob(f"{number:04}_*"))
        for shared in (file for file in files if file.suffixes == [".sql"]):
            for file in (shared, shared.with_suffix(f".{driver.dialect}.sql")):
                if file.exists():
                    connection.script(file.read_text(encoding="utf-8"))
        for file in files:
            if file.suffix == ".py":
                runpy.run_path(str(file))["fill"](connection)


def _read(driver: Driver, connection: Connection, newest: int) -> tuple[str, int]:
    if not driver.holds_ledger(connection):
        return secrets.token_hex(16), 0
    rows = connection.exchange([("SELECT id, format, retired FROM earmark", ())])
    if len(rows) != 1:
        raise Corrupt(f"{driver.location} has lost its ledger id. Restore a backup.")
    ledger_id, found, retired = rows[0]
    if found > newest:
        raise InvalidInput(
            f"{driver.location} has format {found}, and this Earmark reads up to {newest}. "
            "It was left as it is. Upgrade Earmark."
        )
    if retired:
        raise InvalidInput(f"{driver.location} {retired}")
    return ledger_id, found
