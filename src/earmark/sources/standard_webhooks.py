"""Standard Webhooks, with symmetric (v1) signatures, under its own header names or Svix's."""

from __future__ import annotations

from base64 import b64decode
from collections.abc import Mapping, Sequence

from earmark.admission.routes import Message
from earmark.sources.payloads import read_json, type_in
from earmark.sources.signatures import Seal, check_fresh, in_base64, required


def key_of(secret: str) -> bytes:
    """The key in a secret. It is empty if the secret is not base64."""
    text = secret.removeprefix("whsec_").rstrip("=")
    try:
        return b64decode(text + "=" * (-len(text) % 4), validate=True)
    except ValueError:
        return b""


def seal(headers: Mapping[str, str], keys: Sequence[bytes], now: float) -> Seal:
    listed, id, signed_at = (
        required(headers, _prefix(headers) + name) for name in ("signature", "id", "timestamp")
    )
    check_fresh(signed_at, now)
    return Seal(
        keys,
        f"{id}.{signed_at}.".encode("latin-1"),  # A header's own bytes.
        [one.removeprefix("v1,") for one in listed.split() if one.startswith("v1,")],
        in_base64,
    )


def read(headers: Mapping[str, str], body: bytes) -> list[Message]:
    payload = read_json(body)
    return [Message(headers[f"{_prefix(headers)}id"], type_in(payload), payload)]


def _prefix(headers: Mapping[str, str]) -> str:
    """All three headers come from one family, so the id that is used is the id that was signed."""
    svix = "svix-signature" in headers and "webhook-signature" not in headers
    return "svix-" if svix else "webhook-"
