"""The meter as an httpx2 transport, which charges the enclosing task."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar

import httpx2

from earmark.ledger.session import complete, enclosing
from earmark.metering import wiring
from earmark.metering.api import Api
from earmark.metering.meter import Meter
from earmark.metering.options import FREE_STATUSES, Options, Prices
from earmark.values.amount import Amount
from earmark.values.errors import EarmarkError

LIMITS = httpx2.Limits(max_connections=1000, max_keepalive_connections=100)


class Metered(httpx2.BaseTransport, httpx2.AsyncBaseTransport):
    _api: ClassVar[Api]

    def __init__(
        self,
        *,
        prices: Prices | None = None,
        max_output_tokens: int | None = None,
        max_input_tokens: int | None = None,
        hosted_allowance: Amount | str | None = None,
        estimate: bool = True,
        fit: bool = False,
        free_statuses: Iterable[int] = FREE_STATUSES,
        transport: httpx2.BaseTransport | httpx2.AsyncBaseTransport | None = None,
    ) -> None:
        """Make a transport, for a plain or an async client.

        - `prices` adds or replaces the prices of models or Azure deployments, in US dollars for a
          million tokens.
        - `max_output_tokens` is put in a request that has no bound on its output.
        - `max_input_tokens` is held for input that is not all text, in place of the context window
          or an image's documented bound.
        - `hosted_allowance` is added to the hold for work that the provider decides on, such as a
          web search. Without it, such a request is refused.
        - `estimate=False` leaves a request whose cost is not known exactly unknown, for a person to
          resolve.
        - `fit` lowers a request's bound on its output to what the budget has left, and waits for
          other calls' holds, instead of refusing it.
        - `free_statuses` are the server errors that cost nothing. Any other is booked as an
          estimate.
        - `transport` does the sending. It must not retry.
        """
        options = Options(
            prices=prices,
            max_output_tokens=max_output_tokens,
            max_input_tokens=max_input_tokens,
            hosted_allowance=hosted_allowance,
            estimate=estimate,
            fit=fit,
            free_statuses=free_statuses,
        )
        self._meter, self._given = Meter(self._api, options), transport
        wiring.note_transport()

    def _refusal(self, error: EarmarkError) -> EarmarkError:
        return error

    @cached_property
    def _plain(self) -> Any:
        return self._given or httpx2.HTTPTransport(limits=LIMITS)

    @cached_property
    def _async(self) -> Any:
        return self._given or httpx2.AsyncHTTPTransport(limits=LIMITS)

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        if not self._meter.is_free(request):
            return complete(self._send(request, blocking=True))
        response: httpx2.Response = self._plain.handle_request(request)
        return response

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if not self._meter.is_free(request):
            return await self._send(request, blocking=False)
        response: httpx2.Response = await self._async.handle_async_request(request)
        return response

    def close(self) -> None:
        if "_plain" in vars(self):
            self._plain.close()

    async def aclose(self) -> None:
        if "_async" in vars(self):
            await self._async.aclose()

    async def _send(self, request: httpx2.Request, blocking: bool) -> httpx2.Response:
        wiring.note_request()
        sender = self._plain if blocking else self._async
        try:
            return await self._meter.send(request, enclosing("A metered model"), blocking, sender)
        except EarmarkError as error:
            raise self._refusal(error) from error.__cause__
