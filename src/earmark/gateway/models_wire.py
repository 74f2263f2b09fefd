"""What may cross the model gateway in each direction: paths, headers and the shape of an error."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Decimal

from pydantic_core import to_json

from earmark.gateway.table import KEY_HEADERS
from earmark.metering.holding import about_hold
from earmark.values.amount import Amount
from earmark.values.clock import stamp
from earmark.values.errors import ApprovalRequired, EarmarkError, OverBudget

Headers = list[tuple[bytes, bytes]]

_ID = r"\w[\w.:-]{0,199}"
PATHS = {
    "openai": re.compile(
        r"POST /(chat/completions|embeddings|moderations|responses(/compact|/input_tokens)?)"
        rf"|GET /models(/{_ID})?"
        rf"|GET /responses/{_ID}(/input_items)?|DELETE /responses/{_ID}|POST /responses/{_ID}/cancel",
        re.ASCII,
    ),
    "anthropic": re.compile(rf"POST /messages(/count_tokens)?|GET /models(/{_ID})?", re.ASCII),
}
"""All that goes upstream, as a method and a path after `/v1`."""

_SENT = re.compile(
    rb"(anthropic|openai|x-stainless|x-claude-code|x-codex|x-openai)-[\w-]+|accept|content-type"
    rb"|user-agent|version|originator|session[_-]id|x-app|x-client-request-id|traceparent"
)
"""Other headers could steer a proxy in front of the provider to another path or host."""
_NOT_RETURNED = frozenset(
    b"connection keep-alive transfer-encoding content-length content-encoding upgrade trailer "
    b"set-cookie alt-svc strict-transport-security proxy-authenticate date server".split()
)
_HIDDEN = b"[hidden]"
_MIN_SECRET = 8
"""A shorter key is a placeholder for a local server, and hiding it would garble answers."""
_ANTHROPIC_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    413: "request_too_large",
}


def credentials(headers: Mapping[str, str]) -> list[bytes]:
    """Whatever the agent sent as its key."""
    sent = (headers.get(name, "").rpartition(" ")[2] for name in KEY_HEADERS)
    return [one.encode("latin-1") for one in sent if len(one) >= 2 * _MIN_SECRET]


def hidden(content: bytes, secrets: Iterable[bytes]) -> bytes:
    for secret in secrets:
        if len(secret) >= _MIN_SECRET:
            content = content.replace(secret, _HIDDEN)
    return content


def sent_headers(headers: Iterable[tuple[bytes, bytes]], tokens: list[bytes]) -> Headers:
    return [(name, hidden(value, tokens)) for name, value in headers if _SENT.fullmatch(name)]


def returned_headers(headers: Headers, key: bytes) -> Headers:
    lower = ((name.lower(), value) for name, value in headers)
    return [(name, hidden(value, [key])) for name, value in lower if name not in _NOT_RETURNED]


class Hider:
    """Takes the key out of a stream, even where it falls across two pieces."""

    def __init__(self, key: bytes) -> None:
        self._key, self._unfinished = key, bytearray()

    def passed(self, piece: bytes) -> bytes:
        # A key has no line break, and a stream's events end with one.
        lines, newline, tail = piece.rpartition(b"\n")
        whole = b""
        if newline:
            whole = hidden(bytes(self._unfinished) + lines + newline, [self._key])
            self._unfinished.clear()
        self._unfinished += tail
        return whole

    @property
    def rest(self) -> bytes:
        """What came after the last line break."""
        return hidden(bytes(self._unfinished), [self._key])


@dataclass
class Problem(Exception):
    """An answer of the gateway's own."""

    status: int
    code: str
    message: str
    retry: bool = False

    def headers(self) -> Headers:
        retry = b"true" if self.retry else b"false"
        return [(b"content-type", b"application/json"), (b"x-should-retry", retry)]

    def body(self, kind: str) -> bytes:
        message = f"Earmark: {self.message}"
        if kind == "openai":
            type = "invalid_request_error" if self.status < 500 else "server_error"
            error = {"message": message, "type": type, "param": None, "code": self.code}
            return to_json({"error": error})
        type = _ANTHROPIC_TYPES.get(self.status, "api_error")
        error = {
            "type": "billing_error" if self.code == "over_budget" else type,
            "message": message,
        }
        return to_json({"type": "error", "error": error | {"code": self.code}})


def refusal(error: EarmarkError) -> Problem:
    """400 is the one status that every known client shows and does not retry."""
    words = str(error)
    if isinstance(error, OverBudget):
        words = _over_budget(error)
    elif isinstance(error, ApprovalRequired):
        rules = "".join(f", under the rule {r.rule}" for r in error.reasons if r.rule and r.missing)
        words = (
            f"A person must approve this request ({error.quote.id}, up to {error.quote.amount}){rules}, so "
            "it was not sent. Once they have, send exactly the same request."
        )
    return Problem(400, error.code, words)


def _over_budget(error: OverBudget) -> str:
    """Few digits, and no ids: some clients retry an error whose text has 429 or 500 in it."""
    what = f"the rule {error.rule}" if error.rule else "the budget"
    words = f"This request was not sent, since it could cost more than {what} has left."
    if (balance := error.balance) is not None:
        spent, left = _rounded(balance.committed), _rounded(balance.available)
        words += f" Of {balance.limit}, {spent} is spent and {left} is left."
        words += f" It resets at {stamp(balance.resets_at)}." if balance.resets_at else ""
    return f"{words} {about_hold(error) or 'Only a person can allow more.'}"


def _rounded(amount: Amount) -> str:
    value = max(amount.value, Decimal(0))
    step = Decimal("0.01" if value >= Decimal("0.1") else "0.0001")
    return f"{value.quantize(step, ROUND_FLOOR).normalize():f} {amount.unit}"
