"""Charging the OpenAI SDK's requests to the enclosing task."""

from __future__ import annotations

from earmark.metering.openai import OpenAI
from earmark.values.errors import missing_extra

try:
    from earmark.metering.transport import Metered
except ModuleNotFoundError as error:
    raise missing_extra("Metering OpenAI's models", "openai") from error

__all__ = ["Transport"]


class Transport(Metered):
    """Meters chat completions, responses and embeddings, for a plain or an async client.

    `OpenAI(http_client=openai.DefaultHttpxClient(transport=Transport()))`
    """

    _api = OpenAI()
