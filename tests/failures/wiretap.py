"""A proxy on loopback before PostgreSQL, which mistreats chosen commits."""

import select
import socket
import threading
from collections import deque
from contextlib import contextmanager, suppress
from hashlib import blake2b
from socketserver import BaseRequestHandler, ThreadingTCPServer

# A prepared statement is sent by its name.
COMMIT = b"COMMIT\0", blake2b(b"COMMIT", digest_size=12).hexdigest().encode()
SYNC = b"S\0\0\0\4"


class Wiretap:
    """Each fault is used on one request with its `marks`. None lets that request through.

    "request" hangs up before the server hears it, and "reply" once the server has answered.
    "late" hangs up at once, and passes the request on at `release`. "silence" loses it quietly.
    """

    def __init__(self, port):
        self._target = ("127.0.0.1", port)
        self.faults, self.marks, self.release = deque(), COMMIT, threading.Event()

    def relay(self, client):
        with socket.create_connection(self._target) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                [source, *_] = select.select([client, server], [], [])[0]
                if not (data := source.recv(1 << 20)):
                    return None
                if source is server:
                    client.sendall(data)
                elif (
                    not (self.faults and any(mark in data for mark in self.marks))
                    or (fault := self.faults.popleft()) is None
                ):
                    server.sendall(data)
                else:
                    return self._mistreat(fault, client, server, data)

    def _mistreat(self, fault, client, server, data):
        while not data.endswith(SYNC):
            data += client.recv(1 << 20)
        if fault == "silence":
            client.recv(1)
        if fault == "late":
            client.shutdown(socket.SHUT_RDWR)
            self.release.wait(60)
        if fault in ("reply", "late"):
            server.sendall(data)
            while (answer := server.recv(1 << 20)) and b"Z\0\0\0\5" not in answer:
                pass


@contextmanager
def wiretap(port):
    tap = Wiretap(port)

    class Handler(BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                tap.relay(self.request)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        port = server.server_address[1]
        tap.through = lambda url: (
            url.replace(f":{tap._target[1]}/", f":{port}/") + "&sslmode=disable"
        )
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield tap
        finally:
            tap.release.set()
            server.shutdown()
