"""CloudEvents 1.0 in JSON: structured, batch and binary, over HTTP, Kafka and NATS."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal
from urllib.parse import quote, unquote

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from earmark.admission.routes import Message
from earmark.admission.versions import timestamp
from earmark.sources.intake import TooLarge
from earmark.sources.payloads import read_json
from earmark.values.data import dumps
from earmark.values.errors import InvalidInput, shown
from earmark.values.validation import invalid

MAX_BATCH = 1000
STRUCTURED = "application/cloudevents+json"
BATCH = "application/cloudevents-batch+json"
# A retry may be stamped and traced anew, and a relay may spell the content type otherwise.
_VARYING = {"time", "expirytime", "recordedtime", "traceparent", "tracestate", "datacontenttype"}
_Required = Annotated[str, Field(min_length=1)]


class _Attributes(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)

    specversion: Literal["1.0"]
    id: _Required
    source: _Required
    type: _Required
    expirytime: str | None = None


def is_announced(headers: Mapping[str, str]) -> bool:
    """Whether the headers say that a message is a CloudEvent."""
    binary = "ce-specversion" in headers or "ce_specversion" in headers
    return binary or _media_type(headers).startswith("application/cloudevents")


def read(headers: Mapping[str, str], body: bytes) -> list[Message]:
    media_type = _media_type(headers)
    if media_type == STRUCTURED:
        return [message(read_json(body))]
    if media_type == BATCH:
        if not isinstance(batch := read_json(body), list):
            raise InvalidInput("A batch is a JSON array of CloudEvents, and this is not.")
        if len(batch) > MAX_BATCH:
            raise TooLarge(f"A batch has at most {MAX_BATCH:,} CloudEvents. Split it.")
        return [message(one, f"CloudEvent {n}") for n, one in enumerate(batch, 1)]
    if media_type.startswith("application/cloudevents") or not is_announced(headers):
        raise InvalidInput(
            f"{shown(media_type)} is not a CloudEvent in JSON. Send {STRUCTURED}, {BATCH}, or the "
            "attributes as ce- headers."
        )
    return [message(_from_binary(headers, body))]


def message(envelope: Any, where: str = "CloudEvent") -> Message:
    """Routes see an event in its structured form, however it travelled."""
    if not isinstance(envelope, dict):
        raise InvalidInput(f"{where}: it must be a JSON object.")
    present = {name: value for name, value in envelope.items() if value is not None}
    try:
        known = _Attributes.model_validate(present)
    except ValidationError as error:
        raise invalid(error, where) from None
    # In binary mode every attribute is text, and that copy is the same event.
    stable = {
        name: dumps(value) if isinstance(value, int) and name != "data" else value
        for name, value in present.items()
        if name not in _VARYING
    }
    delivery = f"{quote(known.source, safe='/:', errors='surrogatepass')}#{known.id}"
    expires_at = timestamp(known.expirytime, "expirytime") if known.expirytime else None
    return Message(delivery, known.type, present, stable, expires_at)


def _media_type(headers: Mapping[str, str]) -> str:
    return headers.get("content-type", "").partition(";")[0].strip().lower()


def _from_binary(headers: Mapping[str, str], body: bytes) -> dict[str, Any]:
    envelope: dict[str, Any] = {
        # Kafka's headers are not percent-encoded.
        name[3:]: _unescaped(value) if name[2] == "-" else value
        for name, value in headers.items()
        if name.startswith(("ce-", "ce_")) and name[3:] not in ("data", "data_base64")
    }
    if "content-type" in headers:
        envelope["datacontenttype"] = headers["content-type"]
    return envelope | _data(_media_type(headers), body) if body else envelope


def _unescaped(value: str) -> str:
    # Older senders put a value in double quotes, which the HTTP binding still requires reading.
    if len(value) > 1 and value[0] == value[-1] == '"':
        value = re.sub(r"\\(.)", r"\1", value[1:-1])
    return unquote(value, errors="surrogateescape")


def _data(media_type: str, body: bytes) -> dict[str, Any]:
    if media_type.endswith(("/json", "+json")):
        return {"data": read_json(body)}
    with suppress(InvalidInput, UnicodeDecodeError):
        # The SDKs send JSON with no content type unless they are told one.
        if not media_type:
            return {"data": read_json(body)}
        if media_type.startswith("text/") or media_type.endswith(("/xml", "+xml")):
            return {"data": body.decode()}
    return {"data_base64": b64encode(body).decode()}
