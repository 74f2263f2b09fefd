"""Running the app on a port."""

from __future__ import annotations

import asyncio
import signal
import socket
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext

import uvicorn
from starlette.types import ASGIApp

from earmark.gateway.http_server import http_server
from earmark.values.errors import Unavailable, shown

GRACE = 20
"""Seconds that requests in progress get to finish, once the server is told to stop."""


def bind(host: str, port: int) -> tuple[socket.socket, str]:
    """A listening socket, and its URL. Port 0 takes any that is free."""
    six = ":" in host
    family = socket.AF_INET6 if six else socket.AF_INET
    try:
        bound = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        raise Unavailable(
            f"Cannot listen on port {port} of {shown(host)}: {error}. Give another --port or --host."
        ) from None
    # asyncio turns Nagle's delay off only on a socket that names its protocol.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, bound.detach())
    return listener, f"http://{f'[{host}]' if six else host}:{listener.getsockname()[1]}"


def server_for(app: ASGIApp) -> uvicorn.Server:
    return http_server(app, timeout_graceful_shutdown=GRACE)


def listen(
    app: ASGIApp,
    host: str,
    port: int,
    ready: Callable[[str], object],
    within: AbstractAsyncContextManager[object] | None = None,
) -> None:
    """Enter `within`, call `ready` with the URL, serve until SIGINT or SIGTERM, and return."""

    async def serve() -> None:
        async with within or nullcontext():
            ready(url)
            await server.serve([listener])

    listener, url = bind(host, port)
    server = server_for(app)
    # uvicorn raises its signal again once it has stopped, which would skip the caller's clean-up.
    before = {n: signal.signal(n, server.handle_exit) for n in (signal.SIGINT, signal.SIGTERM)}
    try:
        with asyncio.Runner(loop_factory=server.config.get_loop_factory()) as runner:
            runner.run(serve())
    finally:
        listener.close()
        for number, handler in before.items():
            signal.signal(number, handler)
