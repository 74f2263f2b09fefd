"""A transport that reserves each attempt's worst case, and settles to the usage reported."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any, ClassVar

import httpx2
from pydantic_core import to_json

from earmark.ledger.session import complete, enclosing
from earmark.metering.attempt import AsyncBody, Body, Json, Meter, Report, json_in
from earmark.metering.prices import UNIT, PriceList, Prices, Tariff, Tier
from earmark.runtime import claims, guard
from earmark.spending.evidence import Applied
from earmark.values.amount import Amount, from_micros
from earmark.values.errors import EarmarkError, InvalidInput, shown

DEADLINE = 900
"""Seconds after which a request that never settled goes to the inbox."""
MAX_TOKENS = 10**9
_FRAMING, _TOOL_FRAMING = 100, 1000
"""Tokens that a provider adds around a prompt, and to explain tools."""
_LIMITS = httpx2.Limits(max_connections=1000, max_keepalive_connections=100)


@dataclass(slots=True)
class Ask:
    """What a request asks of a model, as far as its cost goes."""

    outputs: int
    tier: Tier = field(default_factory=dict)
    refers: bool = False
    """Its input is not all text in the request, so the request's size does not bound it."""
    hosted: str | None = None
    """Work that the provider does, and bills, beyond one answer."""
    caches: bool = True
    window: int | None = None
    hides_usage: bool = False
    """The caller did not ask for a stream's usage, and may not expect a chunk of it."""


class Metered(httpx2.BaseTransport, httpx2.AsyncBaseTransport, ABC):
    _maker: ClassVar[str]
    _flavors: ClassVar[Mapping[str, str]]
    """The end of each metered path, and the name of its usage's format in genai-prices."""
    _free: ClassVar[re.Pattern[str]]

    def __init__(
        self,
        *,
        prices: Prices | None = None,
        max_output_tokens: int | None = None,
        max_input_tokens: int | None = None,
        hosted_allowance: Amount | str | None = None,
        estimate: bool = True,
        transport: httpx2.BaseTransport | httpx2.AsyncBaseTransport | None = None,
    ) -> None:
        """`prices` adds or replaces models' prices, in US dollars for a million tokens.

        `max_output_tokens` is put in a request that has no bound. `max_input_tokens` is reserved
        for input that is not plain text, in place of the context window. `hosted_allowance` is
        added for tools that the provider runs. Without `estimate`, a request that reports no usage
        stays unknown. `transport` does the sending, and must not retry.
        """
        self._prices = PriceList(self._maker, prices or {})
        self._outputs = count(max_output_tokens, "max_output_tokens")
        self._inputs = count(max_input_tokens, "max_input_tokens")
        self._allowance = None if hosted_allowance is None else Amount.parse(hosted_allowance)
        if self._allowance and self._allowance.unit != UNIT:
            raise InvalidInput(f"Models are priced in {UNIT}. Give hosted_allowance in that.")
        self._estimate, self._given = estimate, transport

    @abstractmethod
    def _ask(self, flavor: str, body: Json, request: httpx2.Request) -> Ask:
        """Read a request. It may set keys of `body`, which is then sent in its place."""

    @abstractmethod
    def _note(self, report: Report, event: Json | None) -> None:
        """Take in one event of a stream. None is its end marker."""

    @abstractmethod
    def _billed(self, answer: Json, usage: Any) -> Tier:
        """The tier that served an answer. It may add to `usage`, or raise if that is not all."""

    def _refusal(self, error: EarmarkError) -> EarmarkError:
        return error

    @cached_property
    def _plain(self) -> Any:
        return self._given or httpx2.HTTPTransport(limits=_LIMITS)

    @cached_property
    def _async(self) -> Any:
        return self._given or httpx2.AsyncHTTPTransport(limits=_LIMITS)

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        send: Callable[[httpx2.Request], httpx2.Response] = self._plain.handle_request
        if (meter := complete(self._begin(request, blocking=True))) is None:
            return send(request)
        try:
            response = send(meter.request)
        except BaseException as error:
            complete(meter.fail(error))
            raise
        return complete(meter.watch(response, Body))

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        send = self._async.handle_async_request
        meter = await self._begin(request, blocking=False)
        try:
            response: httpx2.Response = await send(meter.request if meter else request)
        except BaseException as error:
            if meter:
                await meter.fail(error)
            raise
        return await meter.watch(response, AsyncBody) if meter else response

    def close(self) -> None:
        if "_plain" in vars(self):
            self._plain.close()

    async def aclose(self) -> None:
        if "_async" in vars(self):
            await self._async.aclose()

    async def _begin(self, request: httpx2.Request, blocking: bool) -> Meter | None:
        path = request.url.path
        flavor = next((f for end, f in self._flavors.items() if path.endswith(end)), None)
        if request.method in ("GET", "HEAD", "DELETE") or (not flavor and self._free.search(path)):
            return None
        try:
            if flavor is None:
                raise InvalidInput(
                    f"{shown(path)} cannot be priced beforehand, so it was not called. Call it in "
                    "an @earmark.action, with a client that does not have this transport."
                )
            inside = enclosing("A metered model")
            body = _parsed(request.read() if blocking else await request.aread())
            unchanged = dict(body)
            ask = self._ask(flavor, body, request)
            url = f"{request.url.scheme}://{request.url.host}{path}"
            tariff = self._prices.tariff(body["model"], url)
            inputs = self._most_inputs(ask, body, tariff, len(request.content))
            args = {
                "model": body["model"],
                "max_input_tokens": inputs,
                "max_output_tokens": ask.outputs,
                # An approval then covers this request alone, and the prompt is still not kept.
                "request_sha256": sha256(request.content).hexdigest(),
            }
            cost = self._worst_case(ask, tariff, inputs)
            sent = request if body == unchanged else _with_body(request, body)
            session = inside.session_for(blocking)
            beginning = guard.begin(
                inside, session, self._maker, args, cost, repeatable=True, deadline_after=DEADLINE
            )
            begun = await (beginning if blocking else claims.claim(beginning))
        except EarmarkError as error:
            raise self._refusal(error) from error.__cause__

        def priced(answer: Json) -> Applied:
            usage = self._prices.usage(answer, flavor)
            amount = tariff.cost(usage, self._billed(answer, usage))
            return Applied({name: tokens for name, tokens in vars(usage).items() if tokens}, amount)

        return Meter(begun, sent, self._note, priced, ask.hides_usage, self._estimate)

    def _bound(self, body: Json, name: str, *synonyms: str) -> int:
        """The request's bound on its output, or the default, which is then put in it."""
        if bounds := [count(body[n], n) or 0 for n in (name, *synonyms) if body.get(n) is not None]:
            return max(bounds)
        if self._outputs is None:
            raise InvalidInput(
                f"The request has no bound on its output, so it was not sent. Give {name}=, or "
                "give the transport max_output_tokens=."
            )
        body[name] = self._outputs
        return self._outputs

    def _most_inputs(self, ask: Ask, body: Json, tariff: Tariff, size: int) -> int:
        # No token of text is shorter than a byte.
        text = size + (_TOOL_FRAMING if body.get("tools") or body.get("functions") else _FRAMING)
        window = ask.window or tariff.window
        if not ask.refers:
            # Embeddings come many to a request, each with a window of its own.
            return min(text, window) if window and ask.outputs else text
        if (most := self._inputs or window) is None:
            raise InvalidInput(
                f"The request's input is not all text, and the context window of "
                f"{shown(body['model'])} is not known, so it was not sent. Give the transport "
                "max_input_tokens=."
            )
        return most

    def _worst_case(self, ask: Ask, tariff: Tariff, inputs: int) -> Amount:
        cost = tariff.worst_case(inputs, ask.outputs, ask.tier, ask.caches)
        if ask.hosted is None:
            return cost
        if self._allowance is None:
            raise InvalidInput(
                f"With {shown(ask.hosted)}, the provider decides how much work to bill, so the "
                "request was not sent. Give the transport a hosted_allowance=, such as '1 USD'."
            )
        return from_micros(cost.micros + self._allowance.micros, UNIT)


def count(value: Any, name: str) -> int | None:
    if value is not None and (type(value) is not int or not 0 < value <= MAX_TOKENS):
        raise InvalidInput(f"{name} is {shown(value)}. Give a whole number, from 1 to 10^9.")
    return value


def objects(value: Any) -> list[Json]:
    """The objects in what should be a list. The provider refuses whatever else is there."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def is_text(items: Any, kinds: frozenset[str]) -> bool:
    """Whether messages hold only `kinds` of content. A kind that is new counts as not text."""
    return all(
        str(item.get("type", "message" if "role" in item else None)) in kinds
        and not item.get("audio")
        and (item.get("type") != "reasoning" or item.get("encrypted_content"))
        and all(is_text(item[k], kinds) for k in ("content", "output") if type(item.get(k)) is list)
        for item in objects(items)
    )


def _parsed(content: bytes) -> Json:
    body = json_in(content)
    if not isinstance(body, dict) or not isinstance(body.get("model"), str):
        raise InvalidInput("The request is not JSON that names a model, so it was not sent.")
    return body


def _with_body(request: httpx2.Request, body: Json) -> httpx2.Request:
    headers = request.headers.copy()
    headers.pop("Content-Length", None)
    return httpx2.Request(
        request.method,
        request.url,
        headers=headers,
        content=to_json(body),
        extensions=request.extensions,
    )
