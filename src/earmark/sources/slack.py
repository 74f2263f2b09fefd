"""Slack's Events API."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from earmark.admission.routes import Message
from earmark.sources.payloads import read_json
from earmark.sources.signatures import Seal, check_fresh, required
from earmark.values.errors import InvalidInput

_FORM = re.compile(rb"\w+=")


class Challenge(Exception):
    """Slack is testing the address, and wants its `text` back. There is no event."""

    def __init__(self, text: str) -> None:
        self.text = text


def seal(headers: Mapping[str, str], keys: Sequence[bytes], now: float) -> Seal:
    scheme, _, signature = required(headers, "x-slack-signature").partition("=")
    signed_at = required(headers, "x-slack-request-timestamp")
    check_fresh(signed_at, now)
    return Seal(keys, f"v0:{signed_at}:".encode(), [signature] if scheme == "v0" else [])


def read(headers: Mapping[str, str], body: bytes) -> list[Message]:
    if _FORM.match(body):
        raise InvalidInput(
            "It is a form, as a slash command or a button sends. Only the Events API is read."
        )
    match read_json(body):
        case {"type": "url_verification", "challenge": str(text)}:
            raise Challenge(text)
        case {"type": "app_rate_limited"}:
            raise InvalidInput("Slack says that it is dropping events. Subscribe the app to fewer.")
        case {"event_id": str(id), "event": {"type": str(type)} as event} as payload if id:
            # The rest of the envelope describes the app's installation, and not what happened.
            return [Message(id, type, payload, [payload.get("team_id"), event])]
    raise InvalidInput(
        "A Slack event is a JSON object with an event_id and an event.type, and this is not."
    )
