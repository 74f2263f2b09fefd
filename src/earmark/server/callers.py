"""Who is asking: by Earmark's tokens, or by the function of the app that mounts it."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from earmark.ledger.session import Session
from earmark.server.limits import MAX_CALLERS, Rates
from earmark.server.problems import Refusal
from earmark.store.command import Backend
from earmark.tokens.commands import hash_of, token_holder
from earmark.values.errors import Denied
from earmark.values.names import check_id

Authenticate = Callable[[Request], str | Awaitable[str | None] | None]


class Caller(NamedTuple):
    actor: str
    sha256: str | None = None
    """Its token's hash. The token may have stopped working, so the command checks it again."""


def bearer(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


class Callers:
    def __init__(self, backend: Backend, own: Authenticate | None, rate: int) -> None:
        self._session = Session(backend, None, blocking=False)
        self._own = own
        self._rates = Rates(rate)
        self._seen: dict[str, Caller] = {}

    async def actor_of_token(self, token: str) -> str | None:
        return await self._session.run(token_holder, hash_of(token))

    async def actor_of_cookie(self, token: str) -> str | None:
        """The console's pages count against their token's rate, as commands do."""
        if (actor := await self.actor_of_token(token)) is not None:
            self._rates.take(hash_of(token))
        return actor

    async def actor(self, request: Request) -> str | None:
        """Who this is, as of now."""
        caller = await self._find(request, remembered=False)
        return None if caller is None else caller.actor

    async def admit(self, request: Request) -> Caller:
        """Turn strangers away before their body is read, at no cost to a token seen before."""
        if (caller := await self._find(request, remembered=True)) is None:
            raise self.refuse()
        return caller

    def refuse(self, caller: Caller | None = None) -> Refusal:
        if caller is not None:
            self._seen.pop(caller.sha256 or "", None)
        if self._own is not None:
            return Refusal(401, Denied("The server does not know who you are. Sign in first."))
        message = (
            "The token is missing, unknown, expired or revoked. An admin makes one with `earmark "
            "token create ACTOR`. Give it as token=, EARMARK_TOKEN or 'Authorization: Bearer'. "
            "A run token works only at the gateways."
        )
        return Refusal(401, Denied(message))

    async def _find(self, request: Request, remembered: bool) -> Caller | None:
        if self._own is not None:
            caller = await self._ask(self._own, request)
        elif not (token := bearer(request)):
            return None
        elif not remembered or (caller := self._seen.get(hash_of(token))) is None:
            caller = await self._look_up(token)
        if caller is not None:
            self._rates.take(caller.sha256 or caller.actor)
        return caller

    async def _look_up(self, token: str) -> Caller | None:
        if (actor := await self.actor_of_token(token)) is None:
            return None
        if len(self._seen) >= MAX_CALLERS:
            self._seen.clear()
        sha256 = hash_of(token)
        return self._seen.setdefault(sha256, Caller(actor, sha256))

    @staticmethod
    async def _ask(own: Authenticate, request: Request) -> Caller | None:
        plain = not inspect.iscoroutinefunction(own)
        actor = await run_in_threadpool(own, request) if plain else own(request)
        if inspect.isawaitable(actor):
            actor = await actor
        return Caller(check_id(actor)) if actor else None
