"""Zendesk's webhooks: its own events, and the free-form bodies of triggers and automations."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from earmark.admission.routes import Message
from earmark.admission.versions import timestamp
from earmark.sources.payloads import MissingHeader, read_json, type_in
from earmark.sources.signatures import Seal, check_age, in_base64, required
from earmark.values.errors import Denied, InvalidInput

_EVENT = "zen:event-type:"
# Nothing separates the time from the body in what is signed, so the time's end must be certain.
_TIME = re.compile(r"[0-9-]{10}T[0-9:.]{8,18}(Z|[+-][0-9]{2}:[0-9]{2})")


def seal(headers: Mapping[str, str], keys: Sequence[bytes], now: float) -> Seal:
    signature = required(headers, "x-zendesk-webhook-signature")
    signed_at = required(headers, "x-zendesk-webhook-signature-timestamp")
    with suppress(InvalidInput):
        if _TIME.fullmatch(signed_at):
            check_age(timestamp(signed_at).timestamp(), now)
            return Seal(keys, signed_at.encode(), [signature], in_base64)
    raise Denied("The request's signed time is not like 2027-01-31T09:00:00Z.")


def read(headers: Mapping[str, str], body: bytes) -> list[Message]:
    payload = read_json(body)
    type = type_in(payload)
    # In a trigger's body, `id` is whatever its author put there: often the ticket's, every time.
    if type.startswith(_EVENT) and isinstance(id := payload.get("id"), str) and id:
        return [Message(id, type, payload)]
    if not (invocation := headers.get("x-zendesk-webhook-invocation-id")):
        raise MissingHeader("A trigger's request needs the header X-Zendesk-Webhook-Invocation-Id.")
    return [Message(invocation, type, payload)]
