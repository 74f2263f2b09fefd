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


def migrate(driver: Driver, connection: Connection) -> tuple[str, int]:
    """Run the missing steps in one transaction, and return the ledger's id and format."""
    newest = newest_format()
    connection.begin(Mode.READ)
    ledger_id, found = _read(driver, connection, newest)
    connection.rollback()
    driver.prepare(connection)
    if found < newest:
        connection.begin(Mode.WRITE, ["migrations"])
        # Another process may have done the work while this one waited.
        ledger_id, found = _read(driver, connection, newest)
        try:
            upgrade(driver, connection, found)
        except Collision as error:
            raise Unavailable(
                f"{driver.location} could not be migrated ({error}), and was left as it is. Stop "
                "the other processes that use it, and try again."
            ) from error
        connection.commit([("UPDATE earmark SET id = ?, format = ?", (ledger_id, newest))])
    return ledger_id, newest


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
