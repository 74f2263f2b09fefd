"""The gateways' routes, and the check of a run token that comes before each request."""

from __future__ import annotations

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Send
from starlette.types import Scope as Request

from earmark.admission.policy_tables import heading
from earmark.gateway.mcp_http import McpOverHttp
from earmark.gateway.policy import Tables
from earmark.gateway.table import KEY_HEADERS
from earmark.ledger import wire
from earmark.ledger.session import Scope, Session, scope
from earmark.ledger.tokens import lease_in
from earmark.store.command import Backend
from earmark.tokens.commands import PREFIX, hash_of, run_token
from earmark.values.errors import Denied, EarmarkError, InvalidInput, NotFound, Unavailable
from earmark.values.names import is_under

log = logging.getLogger("earmark")

MAX_REQUESTS = 512


class Gateways:
    """An ASGI app with `/gateways/NAME` and `/mcp/NAME`. Serve it inside `running()`.

    Other paths go to `others`. `reconciler` is the actor that looks unknown MCP calls up, by
    default admin. `allows(hash)` says whether a token is within its rate. If it is `shared` by
    many runs, one token may take only half of the `max_requests` that the others leave.
    """

    def __init__(
        self,
        backend: Backend,
        tables: Tables,
        others: ASGIApp | None = None,
        *,
        reconciler: str | None = None,
        allows: Callable[[str], bool] = lambda _: True,
        max_requests: int = MAX_REQUESTS,
        shared: bool = False,
    ) -> None:
        self._backend, self._tables, self._others = backend, tables, others
        self._allows, self._room, self._shared = allows, max_requests, shared
        self._in_progress: Counter[str] = Counter()
        self._admin = Session(backend, None, blocking=False)
        looker = Session(backend, reconciler, blocking=False)
        self._models, self._mcp = {}, {}
        try:
            for name, model in tables.models.items():
                from earmark.gateway.models import ModelGateway

                where = heading("gateways", name)
                self._models[name] = ModelGateway(model, self.authorize)
            for name, server in tables.mcp.items():
                where = heading("mcp", name)
                self._mcp[name] = McpOverHttp(name, server, tables.folder, looker, self.authorize)
        except InvalidInput as error:
            raise InvalidInput(f"{where}: {error}") from None

    @asynccontextmanager
    async def running(self, *, check: bool = False) -> AsyncIterator[None]:
        """Start the MCP servers, and close every connection afterwards.

        With `check` it waits for them, and raises if a table does not fit its server's tools.
        """
        async with AsyncExitStack() as stack:
            for model in self._models.values():
                stack.push_async_callback(model.aclose)
            for server in self._mcp.values():
                task = asyncio.create_task(server.run())
                stack.push_async_callback(asyncio.wait, [task])
                stack.callback(task.cancel)
            for server in self._mcp.values() if check else ():
                await server.check()
            yield

    async def authorize(self, headers: Mapping[str, str], budget: str | None) -> Scope:
        """The task of the request's run token, which must lie under `budget`."""
        if self._room < 0:
            raise Unavailable("The gateway is overloaded, and did nothing. Try again in a second.")
        token = _token_in(headers)
        if self._shared and token and self._in_progress[token] > self._room + 1:
            raise Unavailable("This token has too many requests in progress. Try again shortly.")
        try:
            found = await self._admin.run(run_token, hash_of(token)) if token else None
        except EarmarkError as error:
            # Where the database is, and what it said, are for the operator alone.
            log.error("A run token could not be checked: %s", error)
            raise Unavailable("Earmark cannot reach its ledger, so nothing was sent.") from None
        if found is None or found.task is None:
            raise Denied(
                "The run token is missing, unknown, expired or revoked. Start the agent with "
                "`earmark run`, which gives it one as its API key."
            )
        if budget is not None and not is_under(found.task, budget):
            raise Denied(f"This gateway is not open to the task {found.task}. Use another budget.")
        if not self._allows(found.sha256):
            raise Unavailable("This token is asking too often. Try again in a second.")
        session = Session(self._backend, found.actor, blocking=False)
        scope.set(inside := Scope(session, found.task, lease_in(token), labels=found.labels))
        return inside

    async def __call__(self, request: Request, receive: Receive, send: Send) -> None:
        _, kind, name, *_ = (request.get("path", "") + "//").split("/")
        if self._others is not None and kind not in ("gateways", "mcp"):
            return await self._others(request, receive, send)
        # One connection's requests may share a context, and each has its own task.
        outer = scope.set(None)
        token = _token_in(Headers(raw=request.get("headers", [])))
        self._room -= 1
        self._in_progress[token] += 1
        try:
            app = await self._route(request, kind, name)
            await app({**request, "root_path": f"/{kind}/{name}"}, receive, send)
        finally:
            self._room += 1
            self._in_progress[token] -= 1
            if not self._in_progress[token]:
                del self._in_progress[token]
            scope.reset(outer)

    async def _route(self, request: Request, kind: str, name: str) -> ASGIApp:
        if kind == "gateways" and name in self._models:
            return self._models[name]
        if kind == "mcp" and name in self._mcp:
            return self._mcp[name]
        try:
            if (kind, name) != ("gateways", ""):
                raise NotFound(
                    "No gateway has that name. `earmark serve --policy` serves a file's."
                )
            inside = await self.authorize(Headers(scope=request), None)
        except EarmarkError as error:
            status = 401 if isinstance(error, Denied) else wire.STATUS[error.code]
            return Response(wire.write_problem(error, status), status, media_type=wire.PROBLEM)
        return JSONResponse(self._tables.open_to(inside.path).listing())


def _token_in(headers: Mapping[str, str]) -> str:
    """A run token is sent wherever an SDK sends a key. Some send a second, unrelated one."""
    for name in KEY_HEADERS:
        if (token := headers.get(name, "").strip().rpartition(" ")[2]).startswith(PREFIX):
            return token
    return ""
