"""GitHub's webhooks. Only the body is signed: the delivery id and the event's name are not."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from urllib.parse import unquote_to_bytes

from earmark.admission.routes import Message
from earmark.sources.signatures import Seal
from earmark.values.data import loads
from earmark.values.errors import InvalidInput

_FORM = b"payload="


def seal(headers: Mapping[str, str], keys: Sequence[bytes], now: float) -> Seal:
    scheme, _, signature = headers.get("x-hub-signature-256", "").partition("=")
    return Seal(keys, b"", [signature] if scheme == "sha256" else [])


def read(headers: Mapping[str, str], body: bytes) -> list[Message]:
    delivery, name = headers.get("x-github-delivery"), headers.get("x-github-event")
    if not delivery or not name:
        raise InvalidInput("A delivery needs the headers X-GitHub-Delivery and X-GitHub-Event.")
    if body.startswith(_FORM):
        body = unquote_to_bytes(body[len(_FORM) :].partition(b"&")[0].replace(b"+", b" "))
    if not isinstance(payload := loads(body), dict):
        raise InvalidInput("A payload from GitHub is a JSON object, and this is not.")
    action = payload.get("action")
    return [Message(delivery, f"{name}.{action}" if isinstance(action, str) else name, payload)]
