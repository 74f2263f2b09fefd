"""The gateway's connection to its upstream server, made again when it is lost."""

from __future__ import annotations

import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import anyio
import httpx2
from anyio.abc import TaskGroup, TaskStatus
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, RequestTimeoutError
from mcp.types import CallToolResult, TextContent, Tool

from earmark.gateway.mcp_policy import Policy
from earmark.gateway.table import secret
from earmark.values.data import MAX_PAYLOAD
from earmark.values.errors import Unavailable, shown

log = logging.getLogger("earmark")

MAX_PAGES = 100
PATIENCE = 60
"""Seconds that the server has to start, and to list a page of tools."""


class Unreachable(Unavailable):
    """The server could not be asked for its tools, so no call was sent to it."""


class Upstream:
    """The server may quote one of `secrets`, which is then kept out of the ledger and the log."""

    def __init__(
        self, policy: Policy, folder: Path, tasks: TaskGroup, secrets: Sequence[str] = ()
    ) -> None:
        self._policy, self._folder, self._tasks, self._secrets = policy, folder, tasks, secrets
        self._env = {name: secret(name) for name in policy.pass_env}
        self._headers = {key: secret(name).strip() for key, name in policy.headers_env.items()}
        self._open: tuple[Client, Callable[[], None]] | None = None
        self._opening = anyio.Lock()

    async def reach(self) -> tuple[Client, dict[str, Tool]]:
        """A connection that has just answered, and the server's tools as they are now.

        The SDK fails in the same way whether a connection was lost before a call or during it.
        Asking first keeps a server that is already down from leaving money unknown.
        """
        try:
            if (known := self._open) is not None:
                try:
                    return known[0], await _tools(known[0])
                except MCPError as error:
                    if not self._is_lost(error):
                        raise
            async with self._opening:
                if self._open is None or self._open is known:
                    if self._open is not None:
                        self._open[1]()
                    self._open = None
                    self._open = await self._tasks.start(self._hold)
                assert self._open is not None
                client = self._open[0]
            return client, await _tools(client)
        except Exception as error:
            check = "command" if self._policy.command else "url and headers_env"
            cause = _cause(error, self._secrets)
            raise Unreachable(
                f"The MCP server could not be reached: {cause}. Check its {check}."
            ) from None

    def stored(self, answer: CallToolResult) -> Any:
        """An answer as the ledger keeps it, for a repeat of the call."""
        dumped = answer.model_dump(mode="json", by_alias=True, exclude_unset=True)
        return _masked(dumped, self._secrets)

    def _is_lost(self, error: MCPError) -> bool:
        if self._policy.command:
            return isinstance(error, ConnectionClosedError)
        # Servers differ in how they answer for a session that they have forgotten.
        return not isinstance(error, RequestTimeoutError)

    async def _hold(self, *, task_status: TaskStatus[tuple[Client, Callable[[], None]]]) -> None:
        """One task owns a connection from start to end, as anyio requires."""
        replaced, started = anyio.Event(), False
        try:
            async with self._connected() as client:
                task_status.started((client, replaced.set))
                started = True
                await replaced.wait()
                # A call that is still in flight on it may yet be answered.
                await anyio.sleep(self._policy.timeout.total_seconds())
        except Exception as error:
            if not started:
                raise
            log.warning("The connection to the MCP server ended: %s.", _cause(error, self._secrets))
            if self._open is not None and self._open[0] is client:
                self._open = None

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[Client]:
        async with AsyncExitStack() as stack:
            if command := self._policy.command:
                server: object = StdioServerParameters(
                    command=command[0], args=command[1:], env=self._env, cwd=self._folder
                )
            else:
                http = httpx2.AsyncClient(
                    headers=self._headers,
                    timeout=httpx2.Timeout(PATIENCE, read=None),
                    limits=httpx2.Limits(max_connections=None),
                )
                server = streamable_http_client(
                    str(self._policy.url),
                    http_client=await stack.enter_async_context(http),
                    max_sse_event_size=MAX_PAYLOAD,
                    keep_open_on_network_error=True,
                )
            # A result that breaks its own schema is still a receipt, so it is not checked here.
            yield await stack.enter_async_context(
                Client(
                    server,  # type: ignore[arg-type]
                    read_timeout_seconds=PATIENCE,
                    validate_tool_results=False,
                    cache=None,
                )
            )


async def _tools(client: Client) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    cursor = None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: tool for tool in page.tools}
        if (cursor := page.next_cursor) is None:
            return tools
    raise Unreachable(f"its list of tools has more than {MAX_PAGES} pages")


def text_of(answer: CallToolResult) -> str:
    return "\n".join(part.text for part in answer.content if isinstance(part, TextContent))


def _masked(value: Any, secrets: Sequence[str]) -> Any:
    if isinstance(value, dict):
        return {name: _masked(inner, secrets) for name, inner in value.items()}
    if isinstance(value, list):
        return [_masked(inner, secrets) for inner in value]
    for one in secrets if isinstance(value, str) else ():
        value = value.replace(one, "*" * len(one))
    return value


def _cause(error: BaseException, secrets: Sequence[str]) -> str:
    """Not any error's text, which could quote a header or an address with a key in it."""
    match error:
        case BaseExceptionGroup():
            return _cause(error.exceptions[0], secrets)
        case OSError(strerror=str(text), filename=file):
            return f"{text} ({shown(str(file))})" if file else text
        case MCPError():
            return shown(_masked(error.message, secrets))
        case Unreachable():
            return str(error)
    return type(error).__name__
