"""The model gateway: it holds a provider's key, and meters each request of an agent that has none."""

from __future__ import annotations

import asyncio
import logging
import os
import re
import urllib.request
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import cached_property

from earmark.gateway.models_policy import ModelPolicy
from earmark.ledger.session import Scope
from earmark.metering import earlier
from earmark.metering.anthropic import Anthropic
from earmark.metering.openai import OpenAI
from earmark.values.errors import (
    Corrupt,
    Denied,
    EarmarkError,
    InvalidInput,
    NotFound,
    Unavailable,
    missing_extra,
    shown,
)

try:
    import anyio
    import httpx2
    from starlette.datastructures import Headers as RequestHeaders
    from starlette.types import Message, Receive, Send

    from earmark.gateway import models_wire as wire
    from earmark.gateway.models_wire import Headers, Problem
    from earmark.metering.meter import Meter
    from earmark.metering.transport import LIMITS
except ModuleNotFoundError as error:
    raise missing_extra("The model gateway", "server") from error

log = logging.getLogger("earmark")

MAX_BODY = 32 * 2**20
MAX_BUFFERED = 256 * 2**20
"""Bytes in the bodies of all of one gateway's requests in progress."""
WAIT_FOR_BODY = 60
"""Seconds in which a request's body must arrive."""
WAIT_FOR_PROVIDER = 600
"""Seconds for which a provider may be silent, as in the SDKs."""
_TIMEOUT = {"connect": 10, "pool": 10, "write": 60, "read": WAIT_FOR_PROVIDER}
_STORED_RESPONSE = re.compile(r"(?:GET|DELETE) /responses/([^/]+).*|POST /responses/([^/]+)/cancel")

Authorize = Callable[[Mapping[str, str], str], Awaitable[Scope]]
"""From a request's headers and the gateway's budget, to the task that its run token spends in."""


class ModelGateway:
    """One `[gateways.NAME]` table, as an ASGI app. Its root is the base URL for an SDK."""

    def __init__(
        self, policy: ModelPolicy, authorize: Authorize, environ: Mapping[str, str] = os.environ
    ) -> None:
        key = environ.get(policy.key_env, "").strip()
        if not re.fullmatch(r"[!-~]+", key):
            raise InvalidInput(
                f"The variable {policy.key_env} does not hold a key. Set it to the provider's key, "
                "or name another with key_env."
            )
        self._policy, self._authorize, self._key = policy, authorize, key.encode()
        self._buffered = 0
        api = OpenAI() if policy.kind == "openai" else Anthropic()
        self._meter = Meter(api, policy.options(), confined=True)
        # Anthropic's SDK adds /v1 to its base URL. OpenAI's expects it there, unless a path is.
        has_path = policy.kind == "openai" and httpx2.URL(policy.url).path != "/"
        self._base = policy.url if has_path else policy.url.removesuffix("/v1") + "/v1"
        is_bearer = policy.kind == "openai" or policy.key_env == "ANTHROPIC_AUTH_TOKEN"
        self._credential = (
            (b"authorization", b"Bearer " + self._key) if is_bearer else (b"x-api-key", self._key)
        )

    @cached_property
    def _sender(self) -> httpx2.AsyncHTTPTransport:
        url = httpx2.URL(self._base)
        # The agent would have used the machine's proxy. Only a tunnel keeps the key from it.
        direct = url.scheme != "https" or urllib.request.proxy_bypass(url.host)
        proxy = None if direct else urllib.request.getproxies().get("https")
        return httpx2.AsyncHTTPTransport(limits=LIMITS, proxy=proxy)

    async def aclose(self) -> None:
        if "_sender" in vars(self):
            await self._sender.aclose()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        try:
            await self._serve(scope, receive, send)
            return
        except Problem as raised:
            # The error's traceback holds this frame. Kept here, it would keep the body in memory.
            problem = replace(raised)
        except (Unavailable, Corrupt) as error:
            # Where the database is, and what it said, are for the operator alone.
            log.error("A model call was not sent: %s", error)
            problem = _busy("The ledger cannot be used just now, so the request was not sent.")
        except EarmarkError as error:
            problem = wire.refusal(error)
        except httpx2.HTTPError as error:
            # Only its name is passed on, since its text may quote the request.
            status = 504 if isinstance(error, httpx2.TimeoutException) else 502
            words = f"The provider did not answer ({type(error).__name__})."
            log.warning("%s", words)
            problem = Problem(status, "provider_unreachable", words, retry=True)
        await _answer(send, problem.status, problem.headers(), problem.body(self._policy.kind))

    async def _serve(self, scope: Message, receive: Receive, send: Send) -> None:
        method = scope["method"]
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        if (method, path) == ("HEAD", "/api/hello"):
            # Claude Code opens its connection with this, before it has anything to ask.
            return await _answer(send, 200, [], b"")
        headers = RequestHeaders(scope=scope)
        try:
            inside = await self._authorize(headers, self._policy.budget)
        except Denied as error:
            raise Problem(401, error.code, str(error)) from None
        except Unavailable as error:
            raise _busy(str(error)) from None
        path = path.removeprefix("/v1")
        await self._check_path(method, path, headers, inside)
        content = bytearray()
        try:
            if await self._read(content, headers, receive):
                request = self._request(scope, path, bytes(content), wire.credentials(headers))
                await self._exchange(request, inside, receive, send)
        finally:
            self._buffered -= len(content)
        return None

    async def _read(self, content: bytearray, headers: Mapping[str, str], receive: Receive) -> bool:
        """Fill `content` with a request's body. Returns False if the agent hung up."""
        length = headers.get("content-length", "")
        _check_size(int(length[:20]) if length.isdecimal() else 0)
        try:
            async with asyncio.timeout(WAIT_FOR_BODY):
                while (message := await receive())["type"] == "http.request":
                    content += (piece := message.get("body", b""))
                    self._buffered += len(piece)
                    _check_size(len(content))
                    if self._buffered > MAX_BUFFERED:
                        raise _busy("The gateway is overloaded. Try again in a second.")
                    if not message.get("more_body"):
                        return True
        except TimeoutError:
            words = "The request's body did not arrive."
            raise Problem(408, InvalidInput.code, words, retry=True) from None
        return False

    async def _exchange(
        self, request: httpx2.Request, inside: Scope, receive: Receive, send: Send
    ) -> None:
        """Send a request and pass its answer on, until it ends or the agent hangs up."""
        # This is anyio's cancellation, which the meter shields its settlement from.
        with anyio.CancelScope() as exchange:
            hang_up = asyncio.ensure_future(receive())
            hang_up.add_done_callback(lambda _: exchange.cancel())
            try:
                await self._relay(await self._send(request, inside), send)
            finally:
                hang_up.cancel()

    async def _check_path(
        self, method: str, path: str, headers: Mapping[str, str], inside: Scope
    ) -> None:
        call = f"{method} {path}"
        if "websocket" in headers.get("upgrade", "").lower():
            raise Problem(426, "invalid_input", "WebSockets are not metered. Use HTTP.")
        if not wire.PATHS[self._policy.kind].fullmatch(call):
            words = f"{shown(call)} is not a call that this gateway can meter, so it was not sent."
            raise Problem(404, NotFound.code, words)
        if stored := _STORED_RESPONSE.fullmatch(call):
            id, session = stored[1] or stored[2], inside.session_for(False)
            try:
                await earlier.response(id, self._policy.kind, inside, session, confined=True)
            except NotFound as error:
                raise Problem(404, error.code, str(error)) from None

    def _request(
        self, scope: Message, path: str, content: bytes, tokens: list[bytes]
    ) -> httpx2.Request:
        # An agent that prints its environment puts its run token in its next prompt.
        query, content = (wire.hidden(part, tokens) for part in (scope["query_string"], content))
        if not re.fullmatch(rb'[!"$-~]{0,8000}', query):
            raise InvalidInput("The request's query is too long, or is not escaped.")
        return httpx2.Request(
            scope["method"],
            f"{self._base}{path}?{query.decode()}".removesuffix("?"),
            headers=[*wire.sent_headers(scope["headers"], tokens), self._credential],
            content=content if scope["method"] == "POST" else b"",
            extensions={"timeout": _TIMEOUT},
        )

    async def _send(self, request: httpx2.Request, inside: Scope) -> httpx2.Response:
        if not self._meter.is_free(request):
            return await self._meter.send(request, inside, False, self._sender)
        if request.content:
            await self._meter.check_reach(request, inside)
        return await self._sender.handle_async_request(request)

    async def _relay(self, response: httpx2.Response, send: Send) -> None:
        try:
            if 300 <= (status := response.status_code) < 400:
                words = f"The provider answered with a redirect ({status}), which is not followed."
                raise Problem(502, "provider_redirected", f"{words} Check the gateway's url.")
            headers = wire.returned_headers(response.headers.raw, self._key)
            if "event-stream" in response.headers.get("content-type", ""):
                await self._stream(response, headers, send)
            else:
                await _answer(
                    send, status, headers, wire.hidden(await response.aread(), [self._key])
                )
        finally:
            with anyio.CancelScope(shield=True):
                await response.aclose()

    async def _stream(self, response: httpx2.Response, headers: Headers, send: Send) -> None:
        status, hider = response.status_code, wire.Hider(self._key)
        await send({"type": "http.response.start", "status": status, "headers": headers})
        try:
            async for piece in response.aiter_bytes():
                if lines := hider.passed(piece):
                    await send({"type": "http.response.body", "body": lines, "more_body": True})
        except httpx2.HTTPError as error:
            # Left unfinished, the answer is cut off for the agent as it was for the gateway.
            log.warning("The provider's stream broke off (%s).", type(error).__name__)
            return
        await send({"type": "http.response.body", "body": hider.rest})


def _busy(words: str) -> Problem:
    return Problem(503, Unavailable.code, words, retry=True)


def _check_size(size: int) -> None:
    if size > MAX_BODY:
        raise Problem(
            413, InvalidInput.code, f"A request may have at most {MAX_BODY // 2**20} MiB."
        )


async def _answer(send: Send, status: int, headers: Headers, body: bytes) -> None:
    headers = [*headers, (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
