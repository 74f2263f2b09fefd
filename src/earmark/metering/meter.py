"""The meter: hold a request's worst case, send it, and settle to what its answer reports."""

from __future__ import annotations

import re
from dataclasses import astuple, dataclass
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

import httpx2
from pydantic_core import to_json

from earmark.ledger.session import Scope, Session
from earmark.metering import earlier, holding, models
from earmark.metering.api import Api, Ask, Json, json_in
from earmark.metering.attempt import Attempt
from earmark.metering.bill import Bill, Pricing, WorstCase
from earmark.metering.options import Options, count
from earmark.metering.prices import PriceList, Rates, Tariff
from earmark.values.errors import InvalidInput, shown

_FRAMING, _TOOL_FRAMING = 100, 1000
"""Tokens that a provider adds around a prompt, and to explain tools."""
_DEPLOYMENT = re.compile(r"/deployments/([^/]+)/")
_NEW_NAME, _OLD_NAME = "max_completion_tokens", "max_tokens"
_READ_NEW_NAME = ("openai", "azure", "github-copilot")


@dataclass(slots=True)
class _Prepared:
    """A request that has been read and bounded, and is not yet held for."""

    worst: WorstCase
    content: bytes
    body: Json
    pricing: Pricing | None = None
    guessed_for: tuple[str, str] | None = None
    """The URL and model, if its bound was put under `max_tokens`, which they may refuse."""


class Meter:
    """Meters one API. If `confined`, a request may use only what its own task has stored."""

    def __init__(self, api: Api, options: Options, confined: bool = False) -> None:
        self.api, self._options, self._confined = api, options, confined
        self._prices = PriceList(api.name, options.prices)
        self._refuse_old_name: set[tuple[str, str]] = set()

    def is_free(self, request: httpx2.Request) -> bool:
        path = request.url.path
        if request.method in ("GET", "HEAD", "DELETE"):
            return True
        return self._flavor(path) is None and bool(self.api.free.search(path))

    async def send(
        self, request: httpx2.Request, inside: Scope, blocking: bool, sender: Any
    ) -> httpx2.Response:
        """Send a paid request through `sender`, an httpx2 transport. A refusal is raised."""
        session = inside.session_for(blocking)
        content = request.read() if blocking else await request.aread()
        prepared = await self._prepare(request, content, inside, session, may_guess=True)
        response = await self._attempt(request, prepared, inside, session, sender)
        if prepared.guessed_for is None or not _asks_for_new_name(response):
            return response
        # OpenAI is behind this server. Its refusal cost nothing.
        again = await self._prepare(request, content, inside, session, may_guess=False)
        response = await self._attempt(request, again, inside, session, sender)
        if response.is_success:
            self._refuse_old_name.add(prepared.guessed_for)
        return response

    async def check_reach(self, request: httpx2.Request, inside: Scope) -> None:
        """Refuse a free request, such as a count of tokens, that refers to another task's work."""
        body = _parsed(request.content)
        ask = self.api.ask(request.url.path, body, request.headers, request.content)
        await self._recall(ask, body, inside, inside.session_for(False))

    async def _attempt(
        self,
        request: httpx2.Request,
        prepared: _Prepared,
        inside: Scope,
        session: Session,
        sender: Any,
    ) -> httpx2.Response:
        worst, content, pricing = prepared.worst, prepared.content, prepared.pricing
        args = {
            **({"model": pricing.model} if pricing else {"path": request.url.path}),
            "max_input_tokens": worst.inputs,
            "max_output_tokens": worst.outputs,
            # An approval then covers this request alone, and the prompt is still not kept.
            "request_sha256": sha256(request.content).hexdigest(),
        }
        begun, held = await holding.hold(
            inside, session, self.api.name, args, worst, self._options.fit
        )
        attempt = Attempt(begun, Bill(self.api, held, pricing), self._options)
        try:
            if held.bound < worst.bound:
                bounds = _bounds(prepared.body, worst.ask)
                lowered = {name: min(bound, held.bound) for name, bound in bounds.items()}
                content = to_json(prepared.body | lowered)
            sent = request if content is request.content else _with_content(request, content)
            if session.blocking:
                return await attempt.watch(sender.handle_request(sent))
            return await attempt.watch(await sender.handle_async_request(sent))
        except BaseException as error:
            await attempt.fail(error)
            raise

    def _flavor(self, path: str) -> str | None:
        return next((f for end, f in self.api.flavors.items() if path.endswith(end)), None)

    async def _prepare(
        self,
        request: httpx2.Request,
        content: bytes,
        inside: Scope,
        session: Session,
        may_guess: bool,
    ) -> _Prepared:
        path = request.url.path
        if (flavor := self._flavor(path)) is None:
            return _Prepared(self._allowance_alone(path), content, {})
        body = _parsed(content)
        unchanged = dict(body)
        pricing, tariffs = self._pricing(request.url, flavor, body)
        ask = self.api.ask(path, body, request.headers, content)
        stored = await self._recall(ask, body, inside, session)
        bound = self._bound(ask, body, pricing.tariff)
        server = pricing.url, pricing.tariff.name
        guessed = (
            may_guess
            and flavor == "chat"
            and server not in self._refuse_old_name
            and self._use_old_name(body, unchanged, pricing)
        )
        content = content if body == unchanged else to_json(body)
        inputs = self._most_inputs(ask, body, pricing, len(content), stored)
        each = [astuple(tariff.dearest(ask, inputs, pricing.at)) for tariff in tariffs]
        rates = Rates(*map(max, zip(*each, strict=True)))
        worst = WorstCase(ask, rates, inputs, bound, self._allowance(ask))
        return _Prepared(worst, content, body, pricing, server if guessed else None)

    def _pricing(self, url: httpx2.URL, flavor: str, body: Json) -> tuple[Pricing, list[Tariff]]:
        """The request's pricing, and every tariff that its hold must allow for."""
        # Azure serves the deployment in the path, whatever model the body names.
        deployment = _DEPLOYMENT.findall(url.path)[:1]
        names = [*filter(None, [body.get("model")]), *deployment]
        if not names or not isinstance(names[0], str):
            raise _not_a_request()
        where = f"{url.scheme}://{url.host}{url.path}"
        priced = self._prices.find(deployment[0], where) if deployment else None
        fixed = priced is not None and priced.own
        tariffs = [priced] if priced and fixed else self._prices.tariffs(names, where)
        now = datetime.now(UTC)
        return Pricing(self._prices, where, flavor, names[0], tariffs[0], fixed, now), tariffs

    async def _recall(self, ask: Ask, body: Json, inside: Scope, session: Session) -> int:
        """The most tokens that a request takes from stored responses."""
        if self._confined:
            earlier.check_nothing_else_stored(body)
        found = await earlier.recall(ask, self.api.name, inside, session, self._confined)
        if found.hosted:
            ask.hosted.append("a hosted tool that an earlier turn added")
            ask.keeps_hosted = True
        ask.unsized = ask.unsized or found.tokens is None
        return found.tokens or 0

    def _bound(self, ask: Ask, body: Json, tariff: Tariff) -> int:
        """The request's bound on each answer, or the default, which is then put in it."""
        if not ask.bound_names:
            return 0
        if bounds := _bounds(body, ask):
            return max(bounds.values())
        usual = ask.thinking + models.usual_bound(tariff.name) if self._options.fit else None
        if (bound := self._options.max_output_tokens or usual) is None:
            raise InvalidInput(
                "The request has no bound on its output, so it was not sent. Give "
                f"{ask.bound_names[0]}=, or set max_output_tokens= or fit=True."
            )
        body[ask.bound_names[0]] = bound
        return bound

    def _use_old_name(self, body: Json, asked: Json, pricing: Pricing) -> bool:
        """Many compatible servers ignore a chat's newer bound. Put it under the older name.

        Returns whether it did. `asked` is the body as the caller wrote it.
        """
        if body.get(_NEW_NAME) is None or body.get(_OLD_NAME) is not None:
            return False
        tariff, server = pricing.tariff, self._prices.provider_at(pricing.url)
        is_openais = models.is_openais(tariff.name)
        if (server and server.id in _READ_NEW_NAME) or _DEPLOYMENT.search(pricing.url):
            if is_openais or tariff.listed is None:
                return False
        elif is_openais and server is None:
            # It may be a proxy for OpenAI, or another server that answers to this model's name.
            if asked.get(_NEW_NAME) is not None or not models.reads_max_tokens(tariff.name):
                return False
            body[_OLD_NAME] = body[_NEW_NAME]
            return True
        body[_OLD_NAME] = body.pop(_NEW_NAME)
        return True

    def _most_inputs(self, ask: Ask, body: Json, pricing: Pricing, size: int, stored: int) -> int:
        tariff, stated = pricing.tariff, self._options.max_input_tokens
        window = ask.window or (tariff.listed.context_window if tariff.listed else None)
        images = [models.image_tokens(tariff.name, detail) for detail in ask.images]
        ask.unsized = ask.unsized or None in images or bool(images and stated)
        if ask.unsized:
            if (most := stated or window) is None:
                raise InvalidInput(
                    f"The request's input is not all text, and the context window of "
                    f"{shown(pricing.model)} is not known, so it was not sent. Set "
                    "max_input_tokens=."
                )
            return most
        has_tools = body.get("tools") or body.get("functions")
        # No token of text is shorter than a byte.
        most = size - ask.image_bytes + (_TOOL_FRAMING if has_tools else _FRAMING)
        most += sum(filter(None, images)) + ask.extra_inputs + stored
        # Embeddings come many to a request, each with a window of its own.
        return min(most, window) if window and ask.bound_names else most

    def _allowance(self, ask: Ask) -> int:
        if not ask.hosted:
            return 0
        if self._options.allowance is None:
            raise InvalidInput(
                f"With {shown(ask.hosted[0])}, the provider decides how much work to bill, so the "
                "request was not sent. Set hosted_allowance=, such as '1 USD'."
            )
        return self._options.allowance.micros

    def _allowance_alone(self, path: str) -> WorstCase:
        open_ended = self.api.open_ended.search(path)
        if self._options.allowance is None or open_ended:
            other_way = "" if open_ended else ", or set hosted_allowance= to book that for it"
            raise InvalidInput(
                f"{shown(path)} cannot be priced beforehand, so it was not called. Call it in an "
                f"@earmark.action, with a client that does not have this transport{other_way}."
            )
        return WorstCase(Ask(), Rates(), 0, 0, self._options.allowance.micros)


def _asks_for_new_name(response: httpx2.Response) -> bool:
    # `Attempt` has read a 400's body into memory, where it can be read again.
    stream = response.stream
    if response.status_code != 400 or not isinstance(stream, httpx2.ByteStream):
        return False
    return _NEW_NAME.encode() in b"".join(stream)


def _bounds(body: Json, ask: Ask) -> dict[str, int]:
    return {name: n for name in ask.bound_names if (n := count(body.get(name), name))}


def _parsed(content: bytes) -> Json:
    if not isinstance(body := json_in(content), dict):
        raise _not_a_request()
    return body


def _not_a_request() -> InvalidInput:
    return InvalidInput("The request is not JSON that names a model, so it was not sent.")


def _with_content(request: httpx2.Request, content: bytes) -> httpx2.Request:
    headers = request.headers.copy()
    headers.pop("Content-Length", None)
    return httpx2.Request(
        request.method, request.url, headers=headers, content=content, extensions=request.extensions
    )
