"""POST /v1/NAME: one route for every command. Roles are the commands' business."""

from __future__ import annotations

import asyncio
import time
from hashlib import blake2b
from typing import Any
from urllib.parse import unquote

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from earmark.ledger import wire
from earmark.ledger.tracing import span
from earmark.server import release_1
from earmark.server.callers import Callers, bearer
from earmark.server.commands import COMMANDS, keeps_reply
from earmark.server.limits import SMALL_BODY
from earmark.server.metrics import Metrics
from earmark.server.problems import Refusal
from earmark.server.replies import Asking, as_served
from earmark.store import command as store
from earmark.store.command import Arguments, Backend, Command
from earmark.values.data import loads
from earmark.values.errors import EarmarkError, InvalidInput, NotFound, shown
from earmark.values.names import check_id

_SERVED = {name: as_served(command) for name, command in COMMANDS.items()}


class Api:
    def __init__(self, backend: Backend, callers: Callers, metrics: Metrics) -> None:
        self._backend = backend
        self._callers = callers
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        name = scope["path_params"]["command"]
        if name not in COMMANDS:
            raise NotFound(f"There is no command {shown(name)}. /openapi.json lists them.")
        started, outcome = time.perf_counter(), "error"
        try:
            with span(name):
                body = await self._answer(request, name)
            if release_1.is_caller(request.headers):
                if len(body) > SMALL_BODY:
                    body = await asyncio.to_thread(release_1.answer, name, body)
                else:
                    body = release_1.answer(name, body)
            outcome = "ok"
        except EarmarkError as error:
            outcome = error.code.value
            raise
        except Refusal as refusal:
            outcome = refusal.error.code.value
            raise
        except ClientDisconnect:
            outcome = "abandoned"
            return
        finally:
            self._metrics.observe(name, outcome, time.perf_counter() - started)
        await Response(body, media_type=wire.JSON)(scope, receive, send)

    async def _answer(self, request: Request, name: str) -> bytes:
        command, served = COMMANDS[name], _SERVED[name]
        caller = await self._callers.admit(request)
        _check_not_forged(request)
        headers = dict(reversed(request.headers.raw))
        actor = _header(headers, wire.ACTOR) or caller.actor
        lease, sent_key = _header(headers, wire.LEASE), _header(headers, wire.KEY)
        body = await request.body()
        if len(body) > SMALL_BODY:
            arguments = await asyncio.to_thread(_arguments, command, body)
        else:
            arguments = _arguments(command, body)
        key, content = None, b""
        if sent_key and keeps_reply(command):
            key = _hashed(f"{caller.actor}\0{sent_key}".encode())
            content = _hashed(f"{name}\0{actor}\0{lease}\0".encode() + body)
        asking = Asking(caller, actor, arguments, key, content)
        # The journal gets a fresh id: the store must tell this try's commit from a repeat's.
        asked = store.Request(served, {"asking": asking}, caller.actor, lease)
        if (answer := await self._backend.run_async(asked)) is None:
            raise self._callers.refuse(caller)
        if answer.body is None and not command.writes:
            return await asyncio.to_thread(wire.write_answer, command, answer.result)
        return answer.body or wire.write_answer(command, answer.result)


def _check_not_forged(request: Request) -> None:
    """Another site can make a browser post a form with its cookies, but never JSON or a token."""
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind != wire.JSON and not bearer(request):
        raise Refusal(415, InvalidInput(f"Send the header 'Content-Type: {wire.JSON}'."))


def _header(headers: dict[bytes, bytes], name: str) -> str | None:
    if (value := headers.get(name.encode())) is None:
        return None
    try:
        return check_id(unquote(value))
    except InvalidInput:
        raise InvalidInput(
            f"The header {name.title()} must be 1 to 255 printable characters, percent-encoded."
        ) from None


def _arguments(command: Command[..., Any], body: bytes) -> Arguments:
    given = loads(body) if body.strip() else {}
    if not isinstance(given, dict):
        raise InvalidInput(f"{command.name} takes a JSON object, with its arguments by name.")
    return command.bind(**given)


def _hashed(data: bytes) -> bytes:
    return blake2b(data, digest_size=16).digest()
