"""A worker's health probe. It uses the standard library, since a worker needs no server extra."""

from __future__ import annotations

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Annotated, Any

import typer

from earmark.runtime.worker import Worker
from earmark.values.errors import Unavailable, shown

log = logging.getLogger("earmark.worker")

HealthPort = Annotated[
    int | None,
    typer.Option(min=0, max=65535, metavar="PORT", help="Answer GET /healthz on this port."),
]
HealthHost = Annotated[str, typer.Option(metavar="HOST", help="The address for --health-port.")]


@contextmanager
def probe(worker: Worker[Any], host: str, port: int | None) -> Iterator[None]:
    """Answer GET /healthz with 200 while the worker is healthy, and with 503 while it is not."""
    if port is None:
        yield
        return

    class Answer(BaseHTTPRequestHandler):
        timeout = 5

        def do_GET(self) -> None:
            if self.path.partition("?")[0] != "/healthz":
                self.send_error(404)
                return
            healthy = worker.healthy
            self.send_response(200 if healthy else 503)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(b'{"status":"ok"}' if healthy else b'{"status":"unavailable"}')

        def handle(self) -> None:
            # A prober may hang up as soon as it has the status.
            with suppress(ConnectionError):
                super().handle()

        def log_message(self, *_: Any) -> None:
            """Probes come every few seconds, and would fill the log."""

    class Server(ThreadingTCPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        allow_reuse_address = daemon_threads = True

    try:
        server = Server((host, port), Answer)
    except (OSError, TypeError) as error:
        raise Unavailable(
            f"Cannot listen on port {port} of {shown(host)}: {error}. "
            "Give another --health-port or --health-host."
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, args=[0.2], daemon=True).start()
        log.info("The health probe is at /healthz on port %d.", server.server_address[1])
        try:
            yield
        finally:
            server.shutdown()
