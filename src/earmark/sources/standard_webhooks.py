"""Standard Webhooks, with symmetric (v1) signatures."""

from __future__ import annotations

from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence

from earmark.admission.routes import Message
from earmark.sources.signatures import Seal, check_fresh
from earmark.values.data import loads
from earmark.values.errors import Denied


def key_of(secret: str) -> bytes:
    """The key in a secret. It is empty if the secret is not base64."""
    text = secret.removeprefix("whsec_").rstrip("=")
    try:
        return b64decode(text + "=" * (-len(text) % 4), validate=True)
    except ValueError:
        return b""


def seal(headers: Mapping[str, str], keys: Sequence[bytes], now: float) -> Seal:
    signed_at = headers.get("webhook-timestamp", "")
    check_fresh(signed_at, now)
    if not (id := headers.get("webhook-id")):
        raise Denied("The request has no webhook-id header, which its signature must cover.")
    listed = headers.get("webhook-signature", "").split()
    return Seal(
        keys,
        f"{id}.{signed_at}.".encode("latin-1"),  # A header's own bytes.
        [one.removeprefix("v1,") for one in listed if one.startswith("v1,")],
        lambda signature: b64encode(signature).decode(),
    )


def read(headers: Mapping[str, str], body: bytes) -> list[Message]:
    payload = loads(body)
    # The standard recommends a type, and does not require one.
    type = payload.get("type") if isinstance(payload, dict) else None
    return [Message(headers["webhook-id"], type if isinstance(type, str) else "", payload)]
