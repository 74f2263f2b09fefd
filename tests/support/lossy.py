"""A proxy on loopback that loses chosen requests, or their replies, by hanging up."""

import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Lossy:
    def __init__(self, target):
        self._target = target.removeprefix("http://")
        self._lock = threading.Lock()
        self.lose(None, None)

    def lose(self, what, number):
        """Lose the "request" or the "reply" of one call, counted from now and from 0."""
        self._what, self._number, self.seen, self.lost = what, number, [], None

    def forward(self, path, headers, body):
        with closing(HTTPConnection(self._target, timeout=60)) as connection:
            connection.request("POST", path, body, headers)
            reply = connection.getresponse()
            return reply.status, reply.read()

    def relay(self, *request):
        with self._lock:
            chosen = len(self.seen) == self._number
            self.seen.append(request[0].removeprefix("/v1/"))
        if not chosen:
            return self.forward(*request)
        self.lost = request
        if self._what == "reply":
            self.forward(*request)
        return None


@contextmanager
def lossy(target):
    proxy = Lossy(target)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            if (reply := proxy.relay(self.path, dict(self.headers), body)) is not None:
                self.send_response_only(reply[0])
                self.send_header("content-length", len(reply[1]))
                self.end_headers()
                self.wfile.write(reply[1])

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        proxy.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield proxy
        finally:
            server.shutdown()
