"""One `[mcp.NAME]` over Streamable HTTP. Each request spends in the task of its own run token."""

from __future__ import annotations

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Send
from starlette.types import Scope as Request

from earmark.gateway.mcp_policy import Policy
from earmark.gateway.table import distinctive, secret
from earmark.ledger.session import Scope, Session, scope
from earmark.values.errors import Denied, EarmarkError, InvalidInput, Unavailable, missing_extra

log = logging.getLogger("earmark")

_TASK = "earmark.task"
_SERVER_ERROR = -32603


class McpOverHttp:
    """An ASGI app, which works while `run` does. It keeps no session, so any copy can answer."""

    def __init__(
        self,
        name: str,
        policy: Policy,
        folder: Path,
        reconciler: Session,
        authorize: Callable[[Mapping[str, str], str], Awaitable[Scope]],
    ) -> None:
        if find_spec("mcp") is None:
            raise missing_extra("The MCP gateway", "mcp")
        self._name, self._policy, self._folder = name, policy, folder
        self._reconciler, self._authorize = reconciler, authorize
        self._secrets = [found for one in policy.variables if (found := distinctive(secret(one)))]
        self._in_json = [json.dumps(s, ensure_ascii=False)[1:-1].encode() for s in self._secrets]
        self._app: ASGIApp | None = None
        self._fault: Exception | None = None
        self._tried, self._wanted = asyncio.Event(), asyncio.Event()

    async def run(self) -> None:
        """Serve until cancelled. If the server cannot be started, the next request tries again."""
        while True:
            try:
                await self._serve()
            except Exception as error:
                self._app, self._fault = None, error
                log.warning("The MCP server %s is not available: %s", self._name, error)
            self._wanted.clear()
            self._tried.set()
            await self._wanted.wait()

    async def _serve(self) -> None:
        # The SDK takes over a second to load, and model calls need not wait for it.
        await asyncio.to_thread(import_module, "earmark.gateway.mcp")
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        from earmark.gateway.mcp import guarded

        async with (
            guarded(
                self._name, self._policy, self._folder, self._reconciler, _task_of, self._secrets
            ) as server,
            (manager := StreamableHTTPSessionManager(server, stateless=True)).run(),
        ):
            self._app, self._fault = manager.handle_request, None
            self._tried.set()
            await asyncio.Future()

    async def check(self) -> None:
        """Wait for the first try. A server that is only down may come back, and is no error."""
        await self._tried.wait()
        if self._fault is not None and not isinstance(self._fault, Unavailable):
            raise self._fault

    async def __call__(self, request: Request, receive: Receive, send: Send) -> None:
        async def without_secrets(message: Message) -> None:
            # A server may quote its key in an error. Each message holds whole JSON texts, and the
            # mask keeps their length.
            for value in self._in_json if "body" in message else ():
                message["body"] = message["body"].replace(value, b"*" * len(value))
            await send(message)

        try:
            inside = await self._authorize(Headers(scope=request), self._policy.budget)
            app = await self._started()
        except EarmarkError as error:
            await _refusal(error)(request, receive, without_secrets)
        else:
            await app({**request, _TASK: inside}, receive, without_secrets)

    async def _started(self) -> ASGIApp:
        if self._app is None:
            self._tried.clear()
            self._wanted.set()
            await self._tried.wait()
        if self._app is None:
            cause = "does not fit its table" if isinstance(self._fault, InvalidInput) else "is down"
            raise Unavailable(f"The MCP server {self._name} {cause}. Earmark's log says more.")
        return self._app


def _task_of(context: Any) -> Scope:
    inside: Scope = context.request.scope[_TASK]
    scope.set(inside)
    return inside


def _refusal(error: EarmarkError) -> JSONResponse:
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": _SERVER_ERROR, "message": str(error)}}
    if isinstance(error, Denied):
        return JSONResponse(body, 401, {"www-authenticate": "Bearer"})
    return JSONResponse(body, 503, {"retry-after": "1"})
