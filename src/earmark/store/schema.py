"""Creating a ledger, and bringing an older one up to this format."""

from __future__ import annotations

import secrets
from pathlib import Path

from earmark.store.driver import Collision, Connection, Driver, Mode
from earmark.values.errors import Corrupt, InvalidInput, Unavailable

MIGRATIONS = Path(__file__).with_name("migrations")
"""Format NNNN is made by its files NNNN_topic.sql, in order of name, on both databases. Each may be
followed by NNNN_topic.DIALECT.sql, for what only one database needs."""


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
    return max(number for number, _ in _steps())


def upgrade(driver: Driver, connection: Connection, found: int) -> None:
    """Run the steps after format `found`, in the caller's transaction."""
    for number, step in _steps():
        for file in (step, step.with_suffix(f".{driver.dialect}.sql")):
            if number > found and file.exists():
                connection.script(file.read_text(encoding="utf-8"))


def _steps() -> list[tuple[int, Path]]:
    return [(int(f.name[:4]), f) for f in sorted(MIGRATIONS.glob("*.sql")) if len(f.suffixes) == 1]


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
