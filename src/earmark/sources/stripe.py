"""Stripe's webhooks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from earmark.admission.routes import Message
from earmark.sources.payloads import read_json
from earmark.sources.signatures import Seal, check_fresh, required
from earmark.values.errors import InvalidInput


def seal(headers: Mapping[str, str], keys: Sequence[bytes], now: float) -> Seal:
    parts = [
        part.strip().partition("=") for part in required(headers, "stripe-signature").split(",")
    ]
    signed_at = next((value for key, _, value in parts if key == "t"), "")
    check_fresh(signed_at, now)
    claimed = [value for key, _, value in parts if key == "v1"]
    return Seal(keys, f"{signed_at}.".encode(), claimed)


def read(headers: Mapping[str, str], body: bytes) -> list[Message]:
    match read_json(body):
        case {"id": str(id), "type": str(type)} as payload if id:
            # Stripe counts this down as its other endpoints answer.
            stable = {key: value for key, value in payload.items() if key != "pending_webhooks"}
            return [Message(id, type, payload, stable)]
    raise InvalidInput("A Stripe event is a JSON object with an id and a type, and this is not.")
