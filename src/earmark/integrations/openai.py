"""Charging the OpenAI SDK's requests to the enclosing task."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any, ClassVar

from earmark.values.errors import InvalidInput, missing_extra

try:
    import httpx2

    from earmark.metering.attempt import Json, Report
    from earmark.metering.prices import Tier
    from earmark.metering.transport import Ask, Metered, count, is_text, objects
except ModuleNotFoundError as error:
    raise missing_extra("Metering OpenAI's models", "openai") from error

__all__ = ["Transport"]

_TEXT = frozenset(
    {"message", "text", "input_text", "output_text", "refusal", "reasoning", "reasoning_text"}
    | {"function_call", "function_call_output", "custom_tool_call", "custom_tool_call_output"}
)
_DEFINED_HERE = ("function", "custom", "namespace")
_RUN_HERE = (*_DEFINED_HERE, "apply_patch", "local_shell", "computer", "computer_use_preview")
_STORED_INPUT = ("previous_response_id", "conversation", "prompt")
_HOSTED = ("web_search_options", "context_management")
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class Transport(Metered):
    """Meters chat completions, responses and embeddings, for a plain or an async client.

    `OpenAI(http_client=openai.DefaultHttpxClient(transport=Transport()))`
    """

    _maker = "openai"
    _flavors: ClassVar[Mapping[str, str]] = {
        "/chat/completions": "chat",
        "/responses": "responses",
        "/embeddings": "embeddings",
    }
    _free = re.compile(
        r"/(moderations|responses/input_tokens|v1/files|conversations(/[^/]+(/items)?)?|cancel)$"
    )

    def _ask(self, flavor: str, body: Json, request: httpx2.Request) -> Ask:
        if flavor == "embeddings":
            return Ask(outputs=0)
        if body.get("background"):
            raise InvalidInput(
                "A background response reports no usage when it returns, so it was not sent. "
                "Leave background= out."
            )
        # An item of the input can bring tools of its own.
        holders = [body, *objects(body.get("input"))]
        tools = [str(tool.get("type")) for one in holders for tool in objects(one.get("tools"))]
        hosted = [t for t in tools if t not in _RUN_HERE]
        hosted += [name for name in _HOSTED if body.get(name) not in (None, [])]
        if isinstance(reasoning := body.get("reasoning"), dict) and reasoning.get("mode") == "pro":
            # Nothing promises that the bound on its output covers all of its work.
            hosted.append("pro reasoning")
        ask = Ask(
            outputs=0,
            tier=_tier(body),
            hosted=hosted[0] if hosted else None,
            refers=any(body.get(name) for name in _STORED_INPUT)
            or any(tool in _RUN_HERE and tool not in _DEFINED_HERE for tool in tools)
            or not is_text(body.get("messages") or body.get("input"), _TEXT),
        )
        if flavor == "responses":
            ask.outputs = self._bound(body, "max_output_tokens")
            return ask
        ask.outputs = self._bound(body, "max_completion_tokens", "max_tokens")
        if body.get("prediction"):
            # What the model does not use of a prediction is billed as output too.
            ask.outputs += len(str(body["prediction"]).encode())
        ask.outputs *= count(body.get("n"), "n") or 1
        options = body.get("stream_options") or {}
        if body.get("stream") and not options.get("include_usage"):
            body["stream_options"] = {**options, "include_usage": True}
            ask.hides_usage = True
        return ask

    def _note(self, report: Report, event: Json | None) -> None:
        if event is None:
            report.final = True
        elif event.get("type") in _LAST_EVENTS:
            report.answer, report.final = event.get("response") or {}, True
        elif event.get("usage"):
            # Some compatible services put a running total in every chunk.
            report.answer, report.final = event, not event.get("choices")

    def _billed(self, answer: Json, usage: Any) -> Tier:
        calls = Counter(item.get("type") for item in objects(answer.get("output")))
        if calls["web_search_call"] or calls["file_search_call"]:
            usage.web_searches = calls["web_search_call"]
            usage.storage_searches = calls["file_search_call"]
        if calls["image_generation_call"] or calls["code_interpreter_call"]:
            raise ValueError("Images and containers are billed outside the usage.")
        return _tier(answer)


def _tier(message: Json) -> Tier:
    return {"service_tier": str(message["service_tier"])} if message.get("service_tier") else {}
