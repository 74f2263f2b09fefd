"""Charging the Anthropic SDK's requests to the enclosing task."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar

from earmark.values.errors import EarmarkError, missing_extra

try:
    import httpx2
    from anthropic import AnthropicError

    from earmark.metering.attempt import Json, Report
    from earmark.metering.prices import Tier
    from earmark.metering.transport import Ask, Metered, is_text, objects
except ModuleNotFoundError as error:
    raise missing_extra("Metering Anthropic's models", "anthropic") from error

__all__ = ["Transport"]

_TEXT = frozenset({"message", "text", "tool_use", "tool_result", "thinking", "redacted_thinking"})
_BUILT_IN = ("bash_", "text_editor_", "computer_", "memory_", "browser_")
"""Tools that the caller runs, but whose long definitions the provider adds to the prompt."""
_HOSTED = ("mcp_servers", "container", "fallbacks", "compaction")


class Transport(Metered):
    """Meters messages, for a plain or an async client.

    `Anthropic(http_client=anthropic.DefaultHttpxClient(transport=Transport()))`
    """

    _maker = "anthropic"
    _flavors: ClassVar[Mapping[str, str]] = {"/v1/messages": "default"}
    _free = re.compile(r"/v1/(messages/count_tokens|files|oauth/token)$")

    def _ask(self, flavor: str, body: Json, request: httpx2.Request) -> Ask:
        tools = [str(tool.get("type") or "custom") for tool in objects(body.get("tools"))]
        managed = body.get("context_management")
        edits = objects(managed.get("edits")) if isinstance(managed, dict) else []
        hosted = [tool for tool in tools if not tool.startswith(("custom", *_BUILT_IN))]
        hosted += [name for name in _HOSTED if body.get(name) not in (None, [])]
        hosted += [kind for edit in edits if (kind := str(edit.get("type"))).startswith("compact")]
        return Ask(
            # A bound of 0 only fills the prompt cache.
            outputs=0 if body.get("max_tokens") == 0 else self._bound(body, "max_tokens"),
            tier=_tier(body),
            hosted=hosted[0] if hosted else None,
            refers=bool(body.get("thread") or body.get("resumption"))
            or any(tool.startswith(_BUILT_IN) for tool in tools)
            or not is_text(body.get("messages"), _TEXT),
            caches=b'"cache_control"' in request.content,
            window=10**6 if "context-1m" in request.headers.get("anthropic-beta", "") else None,
        )

    def _note(self, report: Report, event: Json | None) -> None:
        match event:
            case {"type": "message_start", "message": {"usage": dict(usage)}}:
                report.answer = {"usage": usage}
            case {"type": "message_delta", "usage": dict(usage)} if report.answer:
                # Its counts are totals so far, and those that have not changed are null.
                report.answer["usage"] |= {k: v for k, v in usage.items() if v is not None}
                report.answer["counted"] = True
            case {"type": "message_stop"}:
                report.final = "counted" in report.answer

    def _billed(self, answer: Json, usage: Any) -> Tier:
        if any(
            step.get("type") != "message" for step in objects(answer["usage"].get("iterations"))
        ):
            raise ValueError("Compaction and other models are billed outside the usage.")
        return _tier(answer["usage"])

    def _refusal(self, error: EarmarkError) -> EarmarkError:
        kind: type = type(error)
        return _unretried(kind)(str(error), **error.facts)


def _tier(message: Json) -> Tier:
    return {"speed": str(message["speed"])} if message.get("speed") else {}


@cache
def _unretried(kind: type[EarmarkError]) -> type[EarmarkError]:
    """The SDK takes any exception but its own for a failed connection, and tries again."""

    def as_earmarks_own(error: EarmarkError) -> tuple[Any, ...]:
        return kind, error.args, error.facts

    body = {"__module__": kind.__module__, "__reduce__": as_earmarks_own}
    return type(kind.__name__, (kind, AnthropicError), body)
