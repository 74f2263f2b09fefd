"""Reading another system's JSON, and keeping what cannot be read."""

from __future__ import annotations

import re
from typing import Any

from earmark.admission.records import Event
from earmark.admission.routes import NO_WORKFLOW, Routed, event_id
from earmark.values.data import loads
from earmark.values.errors import InvalidInput

MAX_KEPT = 2**20
"""How much of an unreadable message is kept."""

_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F][0-9a-fA-F]{2}")
# An escaped backslash and a whole pair are matched too, so that the search steps over them.
_ESCAPE = re.compile(
    rb"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(?P<half>" + _SURROGATE.pattern + b")"
)


class MissingHeader(InvalidInput):
    """A request without a header that its sender always sends. The body may be sound."""


def read_json(body: bytes) -> Any:
    """Exact JSON, except that half of a surrogate pair becomes U+FFFD.

    A sender that cuts text to a length can cut an emoji in two, and no database stores the half.
    """
    if _SURROGATE.search(body):
        body = _ESCAPE.sub(lambda found: rb"\ufffd" if found["half"] else found[0], body)
    return loads(body)


def read_object(body: bytes, sender: str) -> dict[str, Any]:
    if not isinstance(payload := read_json(body), dict):
        raise InvalidInput(f"A payload from {sender} is a JSON object, and this is not.")
    return payload


def type_in(payload: Any) -> str:
    """The payload's `type`, where a sender may leave that out."""
    type = payload.get("type") if isinstance(payload, dict) else None
    return type if isinstance(type, str) else ""


def unreadable(delivery: str, body: bytes, error: InvalidInput) -> Routed:
    """The record of a message that would fail in the same way however often it was sent."""
    kept = body[:MAX_KEPT].decode(errors="backslashreplace")
    event = Event(id=event_id(delivery, "unreadable"), workflow=NO_WORKFLOW, data=kept)
    return Routed(event, problem=f"the message cannot be read: {error}")
