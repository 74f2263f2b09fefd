"""Any HTTP service that takes an `Idempotency-Key` header."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import timedelta
from typing import Any
from urllib.parse import quote

from earmark.receivers._action import NotNow, Service, none_if_pending
from earmark.runtime.template import Template
from earmark.spending.evidence import PENDING_WITHIN, Applied, NoEffect, Pending
from earmark.spending.records import Call
from earmark.spending.transitions import ATTENTION_AFTER
from earmark.values.clock import duration
from earmark.values.data import MAX_ARGUMENTS, MAX_RESULT, loads, number_text, plain
from earmark.values.errors import InvalidInput, missing_extra, shown

try:
    import httpx2
except ModuleNotFoundError as error:
    raise missing_extra("The HTTP receiver", "http") from error

__all__ = ["Endpoint"]

_BUSY = (408, 425, 429, 503)
_Found = Applied | NoEffect | None
_DONE = (200, 201, 204)
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout)


class UnclearAnswer(Exception):
    """The answer shows neither an effect nor the lack of one."""


class _Url(Template):
    """A format string whose fields cannot change the host or leave their place."""

    def __init__(self, source: str, what: str) -> None:
        if not isinstance(source, str) or not re.match(r"(?i)https?://[^/?#{}\s]+([/?]|$)", source):
            raise InvalidInput(
                f"{what} must start with http:// or https:// and a host. Fields go after the host."
            )
        super().__init__(source, what, None)

    def _written(self, value: Any) -> str:
        if (text := super()._written(value)) in ("", ".", ".."):
            raise InvalidInput(f"{shown(text)} cannot stand in a URL.")
        return quote(text, safe="")

    def of(self, call: Call) -> str:
        return str(self.value({**call.args, "idempotency_key": call.idempotency_key}))


class Endpoint(Service):
    """Sends a call's arguments as JSON, once: no retries, and no redirects.

    `url` is a format string over the arguments. `no_effect` lists the statuses that prove that
    nothing happened. `lookup` is a URL with `{idempotency_key}` in it, or a function of the call.
    `body` makes the JSON from the call, and `evidence` judges a successful answer's content.
    Without `evidence`, `reference` names the answer's field that holds the payment's own id.
    `method` and `headers` are sent as given, and `timeout` is in seconds for each step.
    """

    def __init__(
        self,
        url: str,
        *,
        method: str = "POST",
        headers: Mapping[str, str] | None = None,
        body: Callable[[Call], Any] | None = None,
        no_effect: int | Iterable[int] = (),
        evidence: Callable[[Any], _Found] | None = None,
        lookup: str | Callable[[Call], _Found] | None = None,
        timeout: float | timedelta = 30,
        reference: str | None = "id",
    ) -> None:
        self._url, self._method = _Url(url, "The URL"), method.upper()
        self._body, self._judge, self._reference = body, evidence, reference
        self._no_effect = _terminal(no_effect)
        self._timeout = duration(timeout).total_seconds()
        self.lookup = self._lookup_at(lookup) if isinstance(lookup, str) else lookup
        # A kept connection that the service has just closed would make a call unknown for nothing.
        self._client = httpx2.Client(
            headers={"Accept": "application/json", "Accept-Encoding": "identity"},
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=0),
            timeout=self._timeout,
            follow_redirects=False,
        )
        self._client.headers.update(headers or {})

    def apply(self, call: Call, /) -> Applied | NoEffect:
        """Send `call`, once. An answer that settles nothing is raised."""
        try:
            request = self._request(call)
        except Exception as error:
            cause = error if isinstance(error, InvalidInput) else type(error).__name__
            return NoEffect(
                f"Nothing was sent, since the request could not be made: {cause}", keep_key=True
            )
        try:
            response = self._client.send(request, stream=True)
        except _NEVER_SENT as error:
            return NotNow(f"Nothing was sent, since no connection was made: {error}")
        try:
            if response.status_code in self._no_effect:
                refusal = NotNow if response.status_code in _BUSY else NoEffect
                return refusal(f"The service answered {response.status_code}")
            if (found := self._evidence(response)) is None:
                raise self._pending()
            return found
        finally:
            response.close()

    def _request(self, call: Call) -> httpx2.Request:
        data = plain(self._body(call) if self._body else call.args, MAX_ARGUMENTS, "The body")
        return self._client.build_request(
            self._method,
            self._url.of(call),
            headers={"Idempotency-Key": call.idempotency_key, "Content-Type": "application/json"},
            # Equal arguments make equal bytes, for a service that compares them under a key.
            content=json.dumps(data, default=number_text, sort_keys=True),
        )

    def _lookup_at(self, source: str) -> Callable[[Call], _Found]:
        url = _Url(source, "The lookup's URL")
        if "{idempotency_key}" not in source:
            raise InvalidInput(
                "The lookup's URL needs {idempotency_key} in it, or it could find another call."
            )

        @none_if_pending
        def lookup(call: Call) -> _Found:
            with self._client.stream("GET", url.of(call)) as response:
                if response.status_code in (204, 404):
                    return None
                found = self._evidence(response)
            # A search answers 200 with an empty list when it has found nothing.
            empty = self._judge is None and isinstance(found, Applied) and not found.result
            return None if empty else found

        return lookup

    def _pending(self) -> Pending:
        """With no lookup only a person can find how it ends, so they are soon asked."""
        return Pending(within=PENDING_WITHIN if self.lookup else ATTENTION_AFTER)

    def _evidence(self, response: httpx2.Response) -> _Found:
        if response.status_code == 202:
            raise self._pending()
        if response.status_code not in _DONE:
            raise UnclearAnswer(f"The service answered {response.status_code}.")
        content, give_up = bytearray(), time.monotonic() + self._timeout
        for piece in response.iter_bytes():
            content += piece
            if time.monotonic() > give_up:
                raise httpx2.ReadTimeout("The answer came too slowly.")
            if len(content) > MAX_RESULT:
                if self._judge is not None:
                    raise UnclearAnswer(f"The answer is larger than {MAX_RESULT:,} bytes.")
                return Applied(result_gone=True)
        if content and "json" in response.headers.get("Content-Type", "").lower():
            result = loads(bytes(content))
        else:
            result = content.decode(response.encoding or "utf-8", "replace") or None
        if self._judge is None:
            id = result.get(self._reference) if isinstance(result, dict) else None
            return Applied(result, reference=str(id) if type(id) in (str, int) else None)
        if not isinstance(found := self._judge(result), Applied | NoEffect | None):
            raise TypeError("evidence= must return earmark.Applied, earmark.NoEffect or None.")
        return found


def _terminal(statuses: int | Iterable[int]) -> frozenset[int]:
    listed = frozenset([statuses] if isinstance(statuses, int) else statuses)
    for status in listed:
        if not isinstance(status, int) or not 400 <= status < 500 or status == 409:
            raise InvalidInput(
                f"{shown(status)} cannot prove that nothing happened. no_effect takes statuses "
                "from 400 to 499, except 409, which says that the key is in use."
            )
    return listed
