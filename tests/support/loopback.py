"""A real HTTP server on loopback, which records each request and answers by a function."""

import json
import threading
from collections.abc import Iterable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Asked:
    method: str
    target: str
    headers: Message
    body: bytes


@dataclass
class Reply:
    """A body of bytes is sent as it is, an iterator piece by piece, and anything else as JSON."""

    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.answer(Asked(self.command, self.path, self.headers, body))
        if reply is None:
            self.close_connection = True
            return
        content = reply.body
        if isinstance(content, dict | list) or not isinstance(content, Iterable):
            content = json.dumps(content).encode()
        whole = isinstance(content, bytes)
        framing = {"Content-Length": len(content)} if whole else {"Transfer-Encoding": "chunked"}
        self.send_response(reply.status)
        for name, value in {"Content-Type": "application/json", **framing, **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if whole:
            self.wfile.write(content)
            return
        for piece in content:
            if piece is None:
                self.close_connection = True
                return
            self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


@contextmanager
def serving(answer):
    """Yield the URL. None, from `answer` or as a piece of a body, drops the connection."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer = answer
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
