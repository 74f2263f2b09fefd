"""Reading the requests and answers of Anthropic's API."""

from __future__ import annotations

import re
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
    kind_of,
    mentions,
    nested,
    objects,
    whole,
)

_TEXT = frozenset(
    {"message", "text", "tool_use", "tool_result", "thinking", "redacted_thinking", "fallback"}
    | {"search_result", "tool_reference", "tool_removal", "browser_state", "server_tool_use"}
    | {"mcp_tool_use", "mcp_tool_result", "mcp_tool_listing"}
)
_UNSIZED = re.compile(r"document|container_upload|\w+_result")
_BUILT_IN = ("bash_", "text_editor_", "computer_", "memory_", "browser_")
"""Tools that the caller runs, but whose long definitions the provider adds to the prompt."""
_IN_USAGE = ("web_search", "web_fetch", "tool_search", "mcp_toolset")
"""Hosted tools whose whole cost is in the usage."""
_BILLED_APART = ("code_execution", "advisor")
_HOSTED = ("mcp_servers", "container", "fallbacks", "compaction")


class Anthropic(Api):
    name = "anthropic"
    flavors: ClassVar[Mapping[str, str]] = {"/v1/messages": "default"}
    free = re.compile(r"/v1/(messages/count_tokens|files|oauth/token)$")
    open_ended = re.compile(r"/(batches|agents|sessions|environments|deployments)(/|$)")
    counts = frozenset(
        {"input_tokens", "output_tokens", "total_tokens", "thinking_tokens"}
        | {"cache_creation_input_tokens", "cache_read_input_tokens"}
        | {"ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens"}
        | {"web_search_requests", "web_fetch_requests", "tool_search_requests"}
    )

    def ask(self, path: str, body: Json, headers: Mapping[str, str], content: bytes) -> Ask:
        ask = Ask(
            # A bound of 0 only fills the prompt cache.
            bound_names=() if body.get("max_tokens") == 0 else ("max_tokens",),
            thinking=whole(at(body, "thinking", "budget_tokens")),
            tier=_tier(body),
            unsized=bool(body.get("resumption")),
            window=10**6 if "context-1m" in headers.get("anthropic-beta", "") else None,
            caches=mentions(body, content, b'"cache_control"'),
            streams=bool(body.get("stream")),
        )
        for tool in objects(body.get("tools")):
            _read_tool(ask, tool)
        for block in nested(body.get("messages")):
            _read_block(ask, block)
        edits = [str(edit.get("type")) for edit in objects(at(body, "context_management", "edits"))]
        ask.hosted += [name for name in _HOSTED if body.get(name) not in (None, [])]
        ask.hosted += [kind for kind in edits if kind.startswith("compact")]
        if previous := at(body, "thread", "previous_message_id"):
            ask.previous, ask.caches = str(previous), True
        ask.keeps_hosted = bool(body.get("thread") and ask.hosted)
        return ask

    def note(self, report: Report, event: Json | None) -> None:
        answer = report.answer
        match event:
            case {"type": "message_start", "message": dict(message)}:
                report.answer, report.writing = message | {"content": []}, True
            case {"type": "error"}:
                report.failed = True
            case {"type": "content_block_start", "content_block": dict(block)} if answer:
                answer["content"].append({"type": block.get("type"), "name": block.get("name")})
            case {"type": "content_block_delta", "delta": delta}:
                report.writing = True
                report.show(delta)
            case {"type": "message_delta", "usage": dict(usage)} if answer:
                # Its counts are totals so far, and those that have not changed are null.
                known = answer["usage"] if isinstance(answer.get("usage"), dict) else {}
                answer["usage"] = known | {k: v for k, v in usage.items() if v is not None}
                answer["counted"] = True
            case {"type": "message_stop"}:
                report.final = True
                if "counted" not in answer:
                    answer.pop("usage", None)

    def used(self, ask: Ask, answer: Json, counts: dict[str, int]) -> Used:
        steps = objects(answer["usage"].get("iterations"))
        ran = [
            b.get("name")
            for b in objects(answer.get("content"))
            if b.get("type") == "server_tool_use"
        ]
        # The web tools run code to filter what they find, and that alone has no fee.
        may_bill = any(kind.startswith((*_BILLED_APART, "container")) for kind in ask.hosted)
        billed_apart = may_bill and any(not str(name).startswith(_IN_USAGE) for name in ran)
        # Compaction and other models' turns are left out of the usage's totals.
        left_out = any(step.get("type") != "message" for step in steps)
        return Used(counts, _tier(answer["usage"]), incomplete=billed_apart or left_out)


def _read_tool(ask: Ask, tool: Json) -> None:
    kind = str(tool.get("type") or "custom")
    if kind.startswith(_BUILT_IN):
        ask.unsized = True
    elif kind.startswith((*_IN_USAGE, *_BILLED_APART)):
        ask.hosted.append(kind)
    elif not kind.startswith(("custom", "wait_")):
        ask.add_unknown(kind)


def _read_block(ask: Ask, block: Json) -> None:
    kind = kind_of(block)
    if kind == "image":
        ask.add_image(None, at(block, "source", "data"))
    elif kind == "tool_addition":
        for tool in objects([at(block, "tool", "definition")]):
            _read_tool(ask, tool)
    elif kind == "compaction":
        for change in objects(block.get("tool_changes")):
            _read_block(ask, change)
    elif kind in _TEXT or (
        kind == "document" and at(block, "source", "type") in ("text", "content")
    ):
        return
    else:
        ask.unsized = True
        if not _UNSIZED.fullmatch(kind):
            ask.add_unknown(kind)


def _tier(message: Json) -> Tier:
    return {"speed": str(message["speed"])} if message.get("speed") else {}
