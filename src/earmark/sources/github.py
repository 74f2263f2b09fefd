"""GitHub's webhooks. Only the body is signed: the delivery id and the event's name are not."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from urllib.parse import unquote_to_bytes

from earmark.admission.routes import Message
from earmark.sources.payloads import MissingHeader, read_object
from earmark.sources.signatures import Seal, required

_FORM = b"payload="


def seal(headers: Mapping[str, str], keys: Sequence[bytes], now: float) -> Seal:
    scheme, _, signature = required(headers, "x-hub-signature-256").partition("=")
    return Seal(keys, b"", [signature] if scheme == "sha256" else [])


def read(headers: Mapping[str, str], body: bytes) -> list[Message]:
    delivery, name = headers.get("x-github-delivery"), headers.get("x-github-event")
    if not delivery or not name:
        raise MissingHeader("A delivery needs the headers X-GitHub-Delivery and X-GitHub-Event.")
    if body.startswith(_FORM):
        body = unquote_to_bytes(body[len(_FORM) :].partition(b"&")[0].replace(b"+", b" "))
    payload = read_object(body, "GitHub")
    action = payload.get("action")
    return [Message(delivery, f"{name}.{action}" if isinstance(action, str) else name, payload)]
