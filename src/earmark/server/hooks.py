"""POST /hooks/SOURCE: verify the raw bytes, route them, commit, and only then answer."""

from __future__ import annotations

import asyncio
import logging

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from earmark.admission import sources
from earmark.admission.records import Decision, Outcome
from earmark.admission.sources import Source, SourceKind
from earmark.ledger import wire
from earmark.ledger.session import Session
from earmark.server.callers import Callers
from earmark.server.limits import SMALL_BODY
from earmark.server.problems import Refusal
from earmark.sources import webhooks
from earmark.sources.intake import TooLarge, check_size, take_in
from earmark.sources.signatures import Seal
from earmark.sources.slack import Challenge
from earmark.store.command import Backend
from earmark.values.errors import Denied, InvalidInput, NotFound, Unavailable, shown
from earmark.values.records import replace

log = logging.getLogger("earmark")

PATH = "/hooks/{source}"


class Hooks:
    def __init__(self, backend: Backend, callers: Callers) -> None:
        self._session = Session(backend, None, blocking=False)
        self._callers = callers

    async def receive(self, request: Request) -> Response:
        try:
            decisions = await self._decide(request)
        except Challenge as challenge:
            return Response(wire.encode({"challenge": challenge.text}), media_type=wire.JSON)
        except TooLarge as refusal:
            raise Refusal(413, refusal) from None
        except ClientDisconnect:
            raise InvalidInput("The body was cut short. Send it again.") from None
        except Unavailable as error:
            # Anyone may post here, and the cause names the database.
            log.warning("A webhook was turned away: %s", error)
            raise Unavailable("The ledger is not answering. Send this again later.") from None
        return Response(wire.encode({"decisions": decisions}), media_type=wire.JSON)

    async def _decide(self, request: Request) -> list[Decision]:
        source = await self._source(request.path_params["source"])
        if source.kind is SourceKind.CLOUDEVENTS:
            session, body = await self._publisher(request, source), await _body(request)
        else:
            session, body = self._session, await _verified(request, source)
        if len(body) > SMALL_BODY:
            sized = await asyncio.to_thread(webhooks.events_in, source, request.headers, body)
        else:
            sized = webhooks.events_in(source, request.headers, body)
        decisions = await take_in(session, source.name, sized)
        if any(one.outcome is Outcome.UNREADABLE for one in decisions):
            # The sender is told 200, so its own log shows nothing wrong.
            log.warning(
                "A webhook to %s could not be read. `earmark events` says why.", source.name
            )
        return decisions

    async def _source(self, name: str) -> Source:
        try:
            source = await self._session.run(sources.source, name)
        except InvalidInput:
            source = None
        if source is None or source.kind not in webhooks.READERS:
            raise NotFound(f"No source {shown(name)} takes webhooks. Declare it, with its kind.")
        return source

    async def _publisher(self, request: Request, source: Source) -> Session:
        if (actor := await self._callers.actor(request)) is None:
            raise self._callers.refuse()
        # Refused before the body is read. The commit checks again.
        sources.check_publishes(actor, source)
        return replace(self._session, actor=actor)


async def _verified(request: Request, source: Source) -> bytes:
    try:
        seal = webhooks.seal_of(source, request.headers)
        body = await _body(request, seal)
        seal.check()
    except Denied as refusal:
        raise Refusal(401, refusal) from None
    return body


async def _body(request: Request, seal: Seal | None = None) -> bytes:
    declared = request.headers.get("content-length", "")
    check_size(float(declared) if declared.isdecimal() else 0)
    body = bytearray()
    async for chunk in request.stream():
        check_size(len(body) + len(chunk))
        body += chunk
        if seal is not None:
            seal.update(chunk)
    return bytes(body)
