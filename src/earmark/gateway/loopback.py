"""Serving the gateways on a loopback port, from a thread, for the length of one run."""

from __future__ import annotations

import asyncio
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from earmark.values.errors import missing_extra

try:
    from earmark.gateway.front import Gateways
    from earmark.gateway.http_server import http_server
except ModuleNotFoundError as error:
    raise missing_extra("earmark run", "server") from error

__all__ = ["Gateways", "serving"]

GRACE = 5
"""Seconds that requests still in progress get, once the run has ended."""


@contextmanager
def serving(gateways: Gateways) -> Iterator[str]:
    """The URL, at once: a request that comes before the server has started waits for it."""
    server = http_server(
        gateways,
        lifespan="off",
        # Longer than clients keep an idle connection, so that none is closed under a request.
        timeout_keep_alive=620,
        timeout_graceful_shutdown=GRACE,
    )

    async def serve() -> None:
        async with gateways.running():
            await server.serve([listener])

    # asyncio turns Nagle's delay off only on a socket that names its protocol.
    with socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.listen(server.config.backlog)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=asyncio.run, args=[serve()], name="earmark", daemon=True)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()
