"""Shopify's webhooks. Only the body is signed, so routes are never shown the shop's header."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from earmark.admission.routes import Message
from earmark.sources.payloads import MissingHeader, read_object
from earmark.sources.signatures import Seal, in_base64, required


def seal(headers: Mapping[str, str], keys: Sequence[bytes], now: float) -> Seal:
    return Seal(keys, b"", [required(headers, f"{_prefix(headers)}hmac-sha256")], in_base64)


def read(headers: Mapping[str, str], body: bytes) -> list[Message]:
    # Not the event id, which all the deliveries that one action in the shop causes have in common.
    delivery, topic = (headers.get(_prefix(headers) + name) for name in ("webhook-id", "topic"))
    if not delivery or not topic:
        raise MissingHeader(
            "A delivery needs the headers X-Shopify-Webhook-Id and X-Shopify-Topic."
        )
    return [Message(delivery, topic, read_object(body, "Shopify"))]


def _prefix(headers: Mapping[str, str]) -> str:
    """Shopify's newer Events leave the X- out of their headers' names."""
    newer = "shopify-hmac-sha256" in headers and "x-shopify-hmac-sha256" not in headers
    return "shopify-" if newer else "x-shopify-"
