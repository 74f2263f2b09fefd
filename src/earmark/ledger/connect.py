"""From a path or a URL to a ledger."""

from __future__ import annotations

import asyncio
import os
import re
from collections.abc import Coroutine, Generator
from typing import Any

from pydantic import TypeAdapter, ValidationError

from earmark.admission.authority import Jobs
from earmark.ledger.front import AsyncLedger, Ledger
from earmark.notifications import outbox
from earmark.spending.port import Ports
from earmark.store.command import Backend
from earmark.store.driver import Driver
from earmark.store.engine import Store
from earmark.store.schema import needs_migrating
from earmark.values.clock import Clock
from earmark.values.errors import InvalidInput, missing_extra

DEFAULT = "earmark.db"


def connect(
    url: str | os.PathLike[str] = DEFAULT,
    *,
    token: str | None = None,
    clock: Clock | None = None,
    migrate: bool | None = None,
) -> Ledger:
    """Open a ledger: a SQLite file, postgresql://..., or http(s)://... with a `token`.

    `url` is the file's path, or the address. Whoever opens a database acts as admin. `clock`
    replaces the database's time, for tests.

    A database is created and migrated as needed. With `migrate=False`, one that needs either is
    refused and left as it is. The default comes from EARMARK_MIGRATE. A client never migrates.
    """
    return Ledger(open_backend(url, token, clock, migrate))


def connect_async(
    url: str | os.PathLike[str] = DEFAULT,
    *,
    token: str | None = None,
    clock: Clock | None = None,
    migrate: bool | None = None,
) -> _Opening:
    """`connect`, giving an `AsyncLedger`. Await it, or enter it with `async with`.

    `url` is a SQLite file, postgresql://..., or http(s)://... with a `token`. `clock` replaces the
    database's time, for tests. With `migrate=False`, a database is neither created nor migrated.
    """

    async def opening() -> AsyncLedger:
        return AsyncLedger(await asyncio.to_thread(open_backend, url, token, clock, migrate))

    return _Opening(opening())


class _Opening(Coroutine[Any, Any, AsyncLedger]):
    def __init__(self, opening: Coroutine[Any, Any, AsyncLedger]) -> None:
        self._opening = opening

    def __await__(self) -> Generator[Any, Any, AsyncLedger]:
        return self._opening.__await__()

    def send(self, value: Any, /) -> Any:
        return self._opening.send(value)

    def throw(self, *error: Any) -> Any:
        return self._opening.throw(*error)

    def close(self) -> None:
        self._opening.close()

    async def __aenter__(self) -> AsyncLedger:
        self._ledger = await self._opening
        return self._ledger

    async def __aexit__(self, *_: object) -> None:
        await self._ledger.close()


def open_backend(
    url: str | os.PathLike[str],
    token: str | None = None,
    clock: Clock | None = None,
    migrate: bool | None = None,
) -> Backend:
    if not isinstance(url, str | os.PathLike):
        raise InvalidInput(f"The ledger's address is a {type(url).__name__}. Give a path or a URL.")
    url = os.fspath(url)
    if _scheme(url) not in ("http", "https"):
        if token is not None:
            raise InvalidInput(
                "A token is for a served ledger, and would not narrow a database's admin. "
                "Connect to http(s)://..., or use acting_as."
            )
        return open_store(url, clock, migrate)
    if clock is not None:
        raise InvalidInput("A served ledger keeps its own time. Give the clock to the server's.")
    try:
        from earmark.ledger.client import Client
    except ModuleNotFoundError as error:
        raise missing_extra("Connecting over HTTP", "client") from error
    return Client(url, token)


def open_store(url: str, clock: Clock | None = None, migrate: bool | None = None) -> Store:
    driver, allowed = _driver(url), may_migrate(migrate)
    if not (allowed or driver.remote or os.path.exists(driver.location)):
        raise needs_migrating(driver, 0)  # Before SQLite makes an empty file.
    return Store(driver, clock, Ports(Jobs(), outbox.post), allowed)


def may_migrate(given: bool | None = None) -> bool:
    setting = os.environ.get("EARMARK_MIGRATE", "").strip() or True
    try:
        return TypeAdapter(bool).validate_python(setting if given is None else given)
    except ValidationError:
        raise InvalidInput(
            "Set EARMARK_MIGRATE to 0 or 1, and give migrate= as True or False."
        ) from None


def _scheme(url: str) -> str | None:
    found = re.match(r"([A-Za-z][A-Za-z0-9+.-]+):/", url)
    return found[1].lower() if found else None


def _driver(url: str) -> Driver:
    scheme = _scheme(url)
    # SQLAlchemy's URLs name a driver too, as in postgresql+psycopg.
    if scheme and scheme.partition("+")[0] in ("postgres", "postgresql") and "://" in url:
        try:
            from earmark.store.postgres import Postgres
        except ImportError as error:
            raise missing_extra("PostgreSQL", "postgres") from error
        return Postgres("postgresql" + url[len(scheme) :])
    if url.startswith("sqlite:///"):
        url = url.removeprefix("sqlite:///")
    elif scheme is not None or re.match(r"[\w.-]+:\d+(/|$)|\w+=\S+ \w+=|[^/]+:[^/]*@", url):
        # Taking a mistyped URL for a file would quietly make a second, empty ledger.
        raise InvalidInput(
            "That is not a ledger's address. Give a file's path, postgresql://user@host/database "
            "or http(s)://host."
        )
    from earmark.store.sqlite import SQLite

    return SQLite(url)
