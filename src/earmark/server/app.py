"""Putting the app together."""

from __future__ import annotations

import asyncio
from functools import partial

from fastapi import FastAPI
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from earmark import console
from earmark.ledger import wire
from earmark.ledger.front import AsyncLedger, Ledger
from earmark.server import hooks, notifier, openapi, problems
from earmark.server.api import Api
from earmark.server.callers import Authenticate, Callers
from earmark.server.chores import Chores
from earmark.server.limits import MAX_REQUESTS, RATE, Gate
from earmark.server.metrics import Metrics
from earmark.server.replies import sweep
from earmark.store.engine import Store
from earmark.values.errors import Denied, EarmarkError, InvalidInput, Unavailable
from earmark.values.names import ADMIN

HEALTH_SECONDS = 5


def create_app(
    ledger: Ledger | AsyncLedger,
    *,
    authenticate: Authenticate | None = None,
    monitor: str | None = None,
    rate: int = RATE,
    max_requests: int = MAX_REQUESTS,
) -> FastAPI:
    """An ASGI app over `ledger`, which must be open on its database. The caller closes the ledger.

    `authenticate(request)`, plain or async, returns an actor or None, and takes the place of
    Earmark's tokens. `monitor` is an actor that may read /metrics, as an admin may. `rate` is the
    requests a second for one token, and `max_requests` those in progress at once.
    """
    store = _store_of(ledger)
    if min(rate, max_requests) < 1:
        raise InvalidInput("rate and max_requests must each be 1 or more.")
    callers, metrics = Callers(store, authenticate, rate), Metrics(store)
    chores = Chores(store, partial(sweep, store), partial(notifier.run, store))

    async def healthz(_: Request) -> Response:
        try:
            async with asyncio.timeout(HEALTH_SECONDS):
                await callers.actor_of_token("")
        except TimeoutError:
            raise Unavailable(f"The database did not answer in {HEALTH_SECONDS} s.") from None
        return JSONResponse({"status": "ok"})

    async def scrape(request: Request) -> Response:
        if (actor := await callers.actor(request)) is None:
            raise callers.refuse()
        if actor not in (ADMIN, monitor):
            raise Denied(f"Metrics span every budget. Serve with --monitor {actor} to allow them.")
        return Response(await asyncio.to_thread(metrics.text), media_type=CONTENT_TYPE_LATEST)

    def describe(request: Request) -> Response:
        served_at = {"servers": [{"url": request.scope.get("root_path") or "/"}]}
        return Response(wire.encode(openapi.document() | served_at), media_type=wire.JSON)

    app = FastAPI(openapi_url=None, lifespan=chores.lifespan, redirect_slashes=False)
    for kind in (EarmarkError, HTTPException, Exception):
        app.add_exception_handler(kind, partial(problems.handle, store.driver.location))
    app.add_middleware(Gate, max_requests)
    app.add_middleware(chores.middleware)
    app.add_route("/v1/{command}", Api(store, callers, metrics), ["POST"])  # type: ignore[arg-type]
    app.add_route("/healthz", healthz)
    app.add_route("/metrics", scrape)
    app.add_route("/openapi.json", describe)
    app.add_route(hooks.PATH, hooks.Hooks(store, callers).receive, ["POST"])
    if authenticate is None:
        app.include_router(console.router(store, callers.actor_of_cookie))
    else:
        app.include_router(console.router(store, None, callers.actor))
    return app


def _store_of(ledger: Ledger | AsyncLedger) -> Store:
    session = ledger._session if isinstance(ledger, Ledger | AsyncLedger) else None
    if (
        session is None
        or not isinstance(session.backend, Store)
        or session.actor not in (None, ADMIN)
    ):
        raise InvalidInput(
            "The server needs the database itself. Give it earmark.connect(FILE_OR_POSTGRESQL_URL), "
            "with no acting_as."
        )
    return session.backend
