"""What the server takes on at once, and how fast one caller may ask."""

from __future__ import annotations

import asyncio
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from earmark.ledger import wire
from earmark.server.problems import Refusal, respond
from earmark.values.errors import Unavailable

MAX_REQUESTS = 512
MAX_BUFFERED = 2 * wire.MAX_BODY
SMALL_BODY = 64 * 2**10
"""Bodies up to this size are bounded by their number alone, so large ones cannot crowd them out."""
BODY_SECONDS = 30
RATE = 2000
MAX_CALLERS = 10_000


def _overloaded() -> Unavailable:
    return Unavailable("The server is overloaded, and did nothing. Try again in a second.")


class Gate:
    """Bounds the requests in progress, and the size and slowness of their bodies."""

    def __init__(self, app: ASGIApp, max_requests: int) -> None:
        self._app = app
        self._places = max_requests
        self._room = MAX_BUFFERED

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if self._places == 0:
            return await respond(_overloaded())(scope, receive, send)
        declared = dict(scope["headers"]).get(b"content-length", b"0")
        if declared.isdigit() and float(declared) > wire.MAX_BODY:
            return await respond(wire.too_large(), 413)(scope, receive, send)
        size = charged = 0
        deadline: float | None = asyncio.get_running_loop().time() + BODY_SECONDS

        async def metered() -> Message:
            nonlocal size, charged, deadline
            try:
                async with asyncio.timeout_at(deadline):
                    message = await receive()
            except TimeoutError:
                slow = Unavailable(f"The body took over {BODY_SECONDS} s to arrive. Try again.")
                raise Refusal(408, slow) from None
            if not message.get("more_body"):
                deadline = None
            size += len(message.get("body", b""))
            if size > wire.MAX_BODY:
                raise Refusal(413, wire.too_large())
            if size > SMALL_BODY:
                if size - charged > self._room:
                    raise Refusal(503, _overloaded())
                self._room -= size - charged
                charged = size
            return message

        self._places -= 1
        try:
            return await self._app(scope, metered, send)
        finally:
            self._places += 1
            self._room += charged


class Rates:
    """A token bucket for each caller, which holds one second's worth."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._buckets: dict[str, tuple[float, float]] = {}

    def allows(self, caller: str) -> bool:
        """Count one request, if the caller is within its rate."""
        now = time.monotonic()
        left, then = self._buckets.pop(caller, (self._rate, now))
        left = min(self._rate, left + (now - then) * self._rate)
        self._buckets[caller] = (left - 1 if left >= 1 else left, now)
        if len(self._buckets) > MAX_CALLERS:
            del self._buckets[next(iter(self._buckets))]
        return left >= 1

    def take(self, caller: str) -> None:
        if not self.allows(caller):
            message = f"A token may make {self._rate} requests a second. Try again in a second."
            raise Refusal(429, Unavailable(message))
