"""Charging the Anthropic SDK's requests to the enclosing task."""

from __future__ import annotations

from functools import cache
from typing import Any

from earmark.metering.anthropic import Anthropic
from earmark.values.errors import EarmarkError, missing_extra

try:
    from anthropic import AnthropicError

    from earmark.metering.transport import Metered
except ModuleNotFoundError as error:
    raise missing_extra("Metering Anthropic's models", "anthropic") from error

__all__ = ["Transport"]


class Transport(Metered):
    """Meters messages, for a plain or an async client.

    `Anthropic(http_client=anthropic.DefaultHttpxClient(transport=Transport()))`
    """

    _api = Anthropic()

    def _refusal(self, error: EarmarkError) -> EarmarkError:
        kind: type = type(error)
        return _unretried(kind)(str(error), **error.facts)


@cache
def _unretried(kind: type[EarmarkError]) -> type[EarmarkError]:
    """The SDK takes any exception but its own for a failed connection, and tries again."""

    def as_earmarks_own(error: EarmarkError) -> tuple[Any, ...]:
        return kind, error.args, error.facts

    body = {"__module__": kind.__module__, "__reduce__": as_earmarks_own}
    return type(kind.__name__, (kind, AnthropicError), body)
