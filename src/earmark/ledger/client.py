"""A ledger behind `earmark serve`."""

from __future__ import annotations

import asyncio
import os
import random
import re
import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar
from urllib.parse import quote

import httpx2

from earmark.ledger import wire
from earmark.ledger.tracing import trace_headers
from earmark.store.command import Request
from earmark.store.driver import PATIENCE
from earmark.values.errors import EarmarkError, InvalidInput, Unavailable

R = TypeVar("R")

MAX_CONNECTIONS = 64
PAUSES = (0.0, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)
"""Seconds before each new try, unless the server names a longer wait."""
GIVE_UP = 4 * PATIENCE
"""Seconds after which no new try starts. One try may take as long: a server waits for locks too."""
SLOW = 3600.0
"""Seconds that one try may take, for a command that may have a long history to count."""
_NOT_NOW = (408, 429, 502, 503, 504)
_UNKNOWN_TO_SERVER = re.compile(
    r"^There is no command|^\w+: .*(not a known key|Unexpected keyword)"
)
# uvicorn drops a connection that has been idle for 5 s.
_LIMITS = httpx2.Limits(max_connections=MAX_CONNECTIONS, keepalive_expiry=4)


class Client:
    """Runs requests on a server. It is safe to share among threads and loops, and across a fork.

    A request that gets no answer is sent again under the same id, so the server acts on it once.
    """

    def __init__(self, url: str, token: str | None) -> None:
        self.location = _checked(url)
        self._headers = {"content-type": wire.JSON, wire.VERSION: wire.THIS_VERSION}
        if token := (token or "").strip():
            if not re.fullmatch(r"[!-~]+", token):
                raise InvalidInput("That is not a token. Use what `earmark token create` printed.")
            self._headers["authorization"] = f"Bearer {token}"
        self._closed = False
        self.connected_at = time.monotonic()
        self._open()

    def _open(self) -> None:
        # Loading the system's certificates takes longer than many calls, and http:// needs none.
        verify = self.location.startswith("https:") or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._http = httpx2.Client(headers=self._headers, limits=_LIMITS, verify=verify)
        # An async connection belongs to one event loop. Threads serve any, and outlive none.
        self._threads = ThreadPoolExecutor(MAX_CONNECTIONS, "earmark")
        self._pid = os.getpid()

    def _check_open(self) -> None:
        if self._closed:
            raise Unavailable("This ledger is closed. Connect again.")
        if self._pid != os.getpid():
            self._open()

    def run(self, request: Request[R]) -> R:
        body = wire.write_arguments(request.command, request.arguments)
        if len(body) > wire.MAX_BODY:
            raise wire.too_large()
        named = {wire.KEY: request.id, wire.ACTOR: request.actor, wire.LEASE: request.lease}
        headers = {name: quote(value) for name, value in named.items() if value} | trace_headers()
        url = f"{self.location}/v1/{request.command.name}"
        response = self._send(url, headers, body, request.command.may_be_slow)
        answer: R = self._read(request, response)
        return answer

    async def run_async(self, request: Request[R]) -> R:
        self._check_open()
        return await asyncio.wrap_future(
            self._threads.submit(copy_context().run, self.run, request)
        )

    def close(self) -> None:
        if self._pid == os.getpid():
            self._threads.shutdown()
            self._http.close()
        self._closed = True

    def _send(self, url: str, headers: dict[str, str], body: bytes, slow: bool) -> httpx2.Response:
        give_up = time.monotonic() + GIVE_UP
        timeout = httpx2.Timeout(SLOW if slow else GIVE_UP, connect=PATIENCE / 2)
        pauses = iter(PAUSES)
        while True:
            self._check_open()
            pause = next(pauses, GIVE_UP)
            try:
                response = self._http.post(url, headers=headers, content=body, timeout=timeout)
            except httpx2.RequestError as error:
                if time.monotonic() + pause >= give_up:
                    raise Unavailable(
                        f"{self.location} did not answer ({error or type(error).__name__}). Check "
                        "the URL, and that `earmark serve` is running."
                    ) from error
            else:
                asked = response.headers.get("retry-after", "")
                pause = max(pause, float(asked) if asked.isdecimal() else 0)
                if response.status_code not in _NOT_NOW or time.monotonic() + pause >= give_up:
                    return response
            time.sleep(pause * random.uniform(1, 1.25))

    def _read(self, request: Request[Any], response: httpx2.Response) -> Any:
        error: EarmarkError
        try:
            if response.status_code == 200:
                return wire.read_answer(request.command, response.content)
            error = wire.read_problem(response.content)
        except (ValueError, LookupError, TypeError):
            # The cause would quote the body, which may hold arguments or a stranger's page.
            error = Unavailable(
                f"{self.location} answered {response.status_code}, but not as an Earmark server "
                "does. Check the URL, and any proxy in between."
            )
        if _UNKNOWN_TO_SERVER.search(str(error)):
            # This client has already checked the request against its own release.
            error.args = (f"{error} If the server runs an older Earmark, upgrade it first.",)
        raise error


def _checked(url: str) -> str:
    try:
        parts = httpx2.URL(url)
        usable = parts.host and (parts.port or 0) < 2**16
    except (httpx2.InvalidURL, ValueError):
        usable = False
    if not usable or parts.userinfo or parts.query or parts.fragment:
        raise InvalidInput(
            "A served ledger's address is http(s)://host[:port][/prefix], with no password or "
            "query. Give the token as token=, or in EARMARK_TOKEN."
        )
    return str(parts).rstrip("/")
