"""Reading the requests and answers of OpenAI's API, and of servers that imitate it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from typing import ClassVar

from earmark.metering.api import (
    Api,
    Ask,
    Json,
    Report,
    Tier,
    Used,
    at,
    id_of,
    kind_of,
    mentions,
    nested,
    objects,
    whole,
)
from earmark.metering.options import count
from earmark.values.errors import InvalidInput

BUILT_IN_TOOL = 2000
"""Tokens held for the definition of each tool that the provider describes and the caller runs."""

_DEFINED_HERE = ("function", "custom", "namespace")
_RUN_HERE = ("apply_patch", "local_shell", "computer", "computer_use_preview")
_RUN_THERE = re.compile(
    r"web_search\w*|file_search|mcp|code_interpreter|image_generation|shell|tool_search|clock"
    r"|programmatic_tool_calling|video_read"
)
_CALLS = ("function", "custom_tool", "local_shell", "shell", "apply_patch", "computer", "clock")
_TEXT = frozenset(
    {"message", "text", "input_text", "output_text", "refusal", "reasoning", "reasoning_text"}
    | {"thinking", "reasoning_deadline", "current_time_reminder", "program", "program_output"}
    | {f"{tool}_call{end}" for tool in _CALLS for end in ("", "_output")}
    | {"additional_tools", "configuration_update", "tool_search_call", "tool_search_output"}
    | {"mcp_call", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response"}
)
"""Items whose every token is in the request, and that have no fee when they are output."""
_SEARCHES = {"web_search_call": "web_searches", "file_search_call": "storage_searches"}
_BILLED_APART = frozenset({"code_interpreter_call", "image_generation_call"})
_UNSIZED = frozenset(
    {"file", "input_file", "input_audio", "audio_url", "video_url", "input_video", "compaction"}
    | {f"video_{verb}_call{end}" for verb in ("metadata", "read") for end in ("", "_output")}
    | {"agent_message", "encrypted_content", "multi_agent_call", "multi_agent_call_output"}
    | {*_SEARCHES, *_BILLED_APART}
)
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class OpenAI(Api):
    name = "openai"
    flavors: ClassVar[Mapping[str, str]] = {
        "/chat/completions": "chat",
        "/responses": "responses",
        "/responses/compact": "responses",
        "/embeddings": "embeddings",
    }
    free = re.compile(
        r"/(moderations|responses/input_tokens|v1/files|conversations(/[^/]+(/items)?)?|cancel"
        r"|oauth/token)$"
    )
    open_ended = re.compile(
        r"/(batches|fine_tuning|videos|evals|threads|agents|realtime|live|containers|vector_stores"
        r"|chatkit)(/|$)"
    )
    counts = frozenset(
        f"{name}_tokens"
        for name in (
            *("prompt", "completion", "input", "output", "total", "reasoning", "cached"),
            *("cache_write", "ttl_12h", "ttl_30m", "text", "image", "audio"),
            *("accepted_prediction", "rejected_prediction"),
            *("prompt_cache_hit", "prompt_cache_miss"),
        )
    )

    def ask(self, path: str, body: Json, headers: Mapping[str, str], content: bytes) -> Ask:
        if path.endswith("/embeddings"):
            return Ask(caches=False)
        if body.get("background"):
            raise InvalidInput(
                "A background response reports no usage when it returns, so it was not sent. "
                "Leave background= out."
            )
        ask = Ask(tier=_tier(body), streams=bool(body.get("stream")))
        ask.caches_for_12h = mentions(body, content, b'"12h"')
        ask.thinking = whole(at(body, "reasoning", "max_tokens")) or whole(
            at(body, "thinking", "budget_tokens")
        )
        for item in (*nested(body.get("messages")), *nested(body.get("input"))):
            _read_item(ask, item)
        ask.keeps_hosted = bool(ask.hosted)
        for tool in objects(body.get("tools")):
            _read_tool(ask, tool)
        _read_settings(ask, body)
        if path.endswith("/chat/completions"):
            _read_chat(ask, body)
        elif path.endswith("/compact"):
            ask.hosted.append("compaction")
        else:
            ask.bound_names = ("max_output_tokens",)
        return ask

    def note(self, report: Report, event: Json | None) -> None:
        if event is None:
            report.final = True
        elif event.get("error") or event.get("type") == "error":
            report.failed = True
        elif "choices" in event or event.get("usage"):
            report.writing = True
            report.show([choice.get("delta") for choice in objects(event.get("choices"))])
            if event.get("usage"):
                # Some compatible services put a running total in every chunk.
                report.answer, report.final = event, not event.get("choices")
            elif not report.answer and event.get("model"):
                report.answer = {"id": event.get("id"), "model": event["model"]}
        elif isinstance(response := event.get("response"), dict):
            report.answer, report.final = response, event.get("type") in _LAST_EVENTS
            report.failed = event.get("type") == "response.failed"
        elif "item" in event or "delta" in event:
            report.writing = True
            report.show(event.get("delta"))
            if event.get("type") == "response.output_item.done":
                report.items += [id for item in objects([event.get("item")]) if (id := id_of(item))]

    def used(self, ask: Ask, answer: Json, counts: dict[str, int]) -> Used:
        output = objects(answer.get("output"))
        kinds = Counter(map(kind_of, output))
        counts |= {name: kinds[kind] for kind, name in _SEARCHES.items() if kinds[kind]}
        unknown = kinds.keys() - _TEXT - _SEARCHES.keys() - {"compaction"}
        in_container = "shell" in ask.hosted and "shell_call" in kinds
        writes = at(answer, "usage", "input_tokens_details", "cache_write_tokens_details")
        unsaid = counts.get("cache_write_tokens", 0) if ask.caches_for_12h else 0
        return Used(
            counts,
            _tier(answer),
            cached_for_12h=whole(at(writes, "ttl_12h_tokens")) if writes else unsaid,
            incomplete=in_container or bool(unknown if ask.hosted else unknown & _BILLED_APART),
            items=[id for item in output if (id := id_of(item))],
        )

    def charges_for(self, error: Json) -> bool:
        # Azure reads a prompt in order to filter it, and bills that.
        return bool(at(error, "error", "code") == "content_filter")


def _read_item(ask: Ask, item: Json) -> None:
    kind = kind_of(item)
    if kind == "computer_call_output" and isinstance(item.get("output"), dict):
        ask.add_image("original", item["output"].get("image_url"))
    elif kind == "image_url":
        ask.add_image(at(item, "image_url", "detail"), at(item, "image_url", "url"))
    elif kind in ("input_image", "computer_screenshot"):
        ask.add_image(item.get("detail"), item.get("image_url"))
    elif kind == "item_reference" or (kind == "reasoning" and not item.get("encrypted_content")):
        ask.items |= {str(item["id"])} if item.get("id") else set()
    elif kind == "compaction_trigger":
        ask.hosted.append("compaction")
    elif kind in _UNSIZED or item.get("audio"):
        ask.unsized = True
    elif kind not in _TEXT:
        ask.add_unknown(kind)
        ask.unsized = True
    elif "tools" in item and kind != "mcp_list_tools":
        changes = [*objects(at(item, "tools", "add")), *objects(at(item, "tools", "replace"))]
        added = [
            change.get("definition", change) for change in changes if "reference" not in change
        ]
        for tool in (*objects(item["tools"]), *objects(added)):
            _read_tool(ask, tool)


def _read_tool(ask: Ask, tool: Json) -> None:
    kind = str(tool.get("type"))
    local = at(tool, "environment", "type") == "local" if kind == "shell" else False
    client = tool.get("execution") == "client" and kind in ("tool_search", "video_read")
    if kind in _DEFINED_HERE:
        for member in objects(tool.get("tools")):
            _read_tool(ask, member)
    elif kind in _RUN_HERE or local or client:
        ask.extra_inputs += BUILT_IN_TOOL
    elif _RUN_THERE.fullmatch(kind):
        ask.hosted.append(kind)
    else:
        ask.add_unknown(kind)


def _read_settings(ask: Ask, body: Json) -> None:
    if body.get("previous_response_id"):
        ask.previous = str(body["previous_response_id"])
    if body.get("conversation") or body.get("prompt"):
        ask.unsized = True
    if body.get("context_management"):
        ask.hosted.append("context_management")
    if body.get("multi_agent") and at(body, "multi_agent", "enabled") is not False:
        ask.hosted.append("multi_agent")
    # Nothing promises that the bound on the output covers all of this work.
    if at(body, "reasoning", "mode") == "pro":
        ask.hosted.append("pro reasoning")


def _read_chat(ask: Ask, body: Json) -> None:
    ask.bound_names = ("max_completion_tokens", "max_tokens")
    ask.answers = count(body.get("n"), "n") or 1
    if body.get("prediction"):
        # What the model does not use of a prediction is billed as output too.
        ask.extra_outputs = len(str(body["prediction"]).encode())
    # A chat answer does not say how many searches were made.
    if body.get("web_search_options") is not None:
        ask.add_unknown("web_search_options")
    elif re.search(r"gpt-.*-search-(preview|api)", str(body.get("model"))):
        ask.add_unknown("a search model")
    if ask.streams and not at(body, "stream_options", "include_usage"):
        options = body.get("stream_options")
        body["stream_options"] = (options if isinstance(options, dict) else {}) | {
            "include_usage": True
        }
        ask.hides_usage = True


def _tier(message: Json) -> Tier:
    return {"service_tier": str(message["service_tier"])} if message.get("service_tier") else {}
