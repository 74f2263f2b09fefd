"""Whatever crosses the model gateway, a request is refused unsent, or is sent once and settled."""

import asyncio
import json
import tracemalloc
from itertools import count, pairwise, repeat
from types import SimpleNamespace

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.awkward import any_json
from support.models import EVENTS, form_of

import earmark
from earmark.gateway import models
from earmark.gateway.models_policy import ModelPolicy
from earmark.ledger.session import Scope

KEY = "sk-the-real-key-0123456789"
HI = [{"role": "user", "content": "Hello"}]
CALLS = {
    "/chat/completions": {"model": "gpt-4o", "messages": HI, "max_completion_tokens": 100},
    "/responses": {"model": "gpt-4o", "input": HI, "max_output_tokens": 100},
    "/v1/messages": {"model": "claude-haiku-4-5", "messages": HI, "max_tokens": 100},
}
BOUNDS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
NAMES = [
    "model",
    "messages",
    "input",
    "tools",
    "n",
    "stream",
    "stream_options",
    "thinking",
    "reasoning",
    "budget_tokens",
    "type",
    "content",
    "source",
    "data",
    "image_url",
    "url",
    "id",
    "role",
    "prediction",
    "service_tier",
    "speed",
    "context_management",
    "edits",
    "previous_response_id",
    "thread",
    "usage",
    "choices",
    "delta",
    "message",
    "response",
    "item",
    "output",
    "error",
    "prompt_tokens",
    "completion_tokens",
    "input_tokens",
    "output_tokens",
    "total_tokens",
    "content_block",
    "iterations",
]
KINDS = [
    "text",
    "image",
    "image_url",
    "input_image",
    "function",
    "web_search",
    "document",
    "item_reference",
    "reasoning",
    "message_start",
    "message_delta",
    "message_stop",
    "content_block_start",
    "content_block_delta",
    "error",
    "response.completed",
    "response.failed",
    "response.output_item.done",
    "gpt-4o",
]
names = st.sampled_from([*BOUNDS, *NAMES])
leaves = st.sampled_from([*KINDS, KEY, 0, 1, 50, -1, 10**9, 10**30, 0.5, False]) | any_json
shapes = st.recursive(
    leaves,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)
tasks = count()


async def in_pieces(pieces):
    for piece in pieces:
        yield piece


@pytest.fixture
def exchange(path, tmp_path):
    """One request in a task of its own. `alter` changes the pieces of a streamed answer."""

    def provider(request):
        seen.sent.append(body := json.loads(request.content))
        good = CALLS[path] | {"stream": bool(body.get("stream"))}
        good["stream_options"] = {"include_usage": True}
        answer = form_of(SimpleNamespace(path=request.url.path, target=request.url.path))(
            good, None
        )
        if type(answer) is not list:
            return httpx2.Response(200, content=in_pieces([json.dumps(answer).encode()]))
        return httpx2.Response(200, headers=EVENTS, content=in_pieces(seen.alter(answer)))

    async def authorize(headers, budget):
        return Scope(agent._session, seen.task)

    async def call(pieces):
        waiting, answer = iter(pieces), []

        async def receive():
            if (piece := next(waiting, None)) is None:
                await asyncio.Future()
            return {"type": "http.request", "body": piece, "more_body": bool(piece)}

        async def send(message):
            answer.append(message)

        scope = {"type": "http", "method": "POST", "path": path, "query_string": b"", "headers": []}
        await gateway(scope, receive, send)
        assert not answer[-1].get("more_body")
        return answer[0]["status"], b"".join(part.get("body", b"") for part in answer)

    def exchange(*pieces, alter=list):
        seen.sent, seen.alter, seen.task = [], alter, f"eng/{next(tasks)}"
        with agent.task(seen.task):
            status, content = runner.run(call([*pieces, b""]))
        operations = list(ledger.operations(seen.task))
        assert len(operations) == len(seen.sent) <= 1 and KEY.encode() not in content
        return SimpleNamespace(
            status=status,
            content=content,
            sent=seen.sent[0] if operations else None,
            operation=operations[0] if operations else None,
        )

    seen, kind = SimpleNamespace(), "anthropic" if "messages" in path else "openai"
    policy = ModelPolicy(kind=kind, budget="eng", url="http://127.0.0.1:1")
    gateway = models.ModelGateway(policy, authorize, {policy.key_env: KEY})
    gateway._sender = httpx2.MockTransport(provider)
    with earmark.connect(tmp_path / "earmark.db") as ledger, asyncio.Runner() as runner:
        ledger.set_budget("eng", spenders="agent")
        agent = ledger.acting_as("agent")
        yield exchange


pytestmark = pytest.mark.parametrize("path", CALLS)


def body(path, **fields):
    return json.dumps(CALLS[path] | fields).encode()


@settings(max_examples=80)
@given(fields=st.dictionaries(names, shapes, max_size=2), part=shapes, end=st.none() | st.integers(0, 90))  # fmt: skip
def test_any_request_is_refused_or_is_sent_with_a_bound_and_settled(
    exchange, path, fields, part, end
):
    said = [{"role": "user", "content": [part]}]
    done = exchange(
        body(path, **{"input" if path == "/responses" else "messages": said} | fields)[:end]
    )
    if done.sent is None:
        error = json.loads(done.content)["error"]
        assert (done.status, error["message"][:9]) == (400, "Earmark: ")
    else:
        assert (done.status, done.operation.state) == (200, "succeeded")
        assert any(type(done.sent.get(name)) is int for name in BOUNDS)


@settings(max_examples=30)
@given(cuts=st.lists(st.integers(0, 1500), max_size=8), ending=st.sampled_from([b"\n", b"\r\n"]))
def test_a_stream_costs_and_says_the_same_wherever_it_is_cut(exchange, path, cuts, ending):
    def stream(cuts):
        def alter(pieces):
            text = b"".join([f": {KEY}\n".encode(), *pieces]).replace(b"\n", ending)
            return [text[start:stop] for start, stop in pairwise([0, *sorted(cuts), None])]

        done = exchange(body(path, stream=True), alter=alter)
        return done.content.split(), done.operation.committed, done.operation.estimated

    assert stream(cuts) == stream([]) and stream([])[2] is False


@settings(max_examples=80)
@given(data=st.data())
def test_any_stream_is_passed_on_to_its_end_and_settled(exchange, path, data):
    def garbled(value):
        if not isinstance(value, dict) or not value or data.draw(st.integers(0, 3)) == 3:
            return data.draw(shapes)
        name = data.draw(st.sampled_from(list(value)) | names)
        return value | {name: garbled(value.get(name))}

    def alter(pieces):
        pieces = [piece + b"\n\n" for piece in b"".join(pieces).split(b"\n\n")[:-1]]
        for _ in range(data.draw(st.integers(1, 2))):
            at = data.draw(st.integers(0, len(pieces) - 1))
            with_data = pieces[at].partition(b"data: ")[2]
            found = json.loads(with_data) if with_data.startswith(b"{") else {}
            pieces[at] = b"data: " + json.dumps(garbled(found)).encode() + b"\n\n"
        return [*pieces[: data.draw(st.none() | st.integers(0, 5))], b": the end\n"]

    done = exchange(body(path, stream=True), alter=alter)
    assert done.content.endswith(b": the end\n")
    assert done.operation.state != "unknown" or done.operation.disputed


def test_escaping_a_fields_name_does_not_lower_the_hold(exchange, path):
    fields = {"cache_control": {"type": "ephemeral", "ttl": "12h"}}
    plain = body(path, **fields).replace(b"Hello", b"Hello" + b"-" * 10)
    escaped = body(path, **fields).replace(b'"cache', rb'"\u0063ache').replace(b'"12', rb'"\u00312')
    assert len(plain) == len(escaped)
    assert exchange(escaped).operation.amount == exchange(plain).operation.amount


def test_a_body_of_ten_times_the_limit_is_not_read_past_it(exchange, path):
    exchange(b"{}")
    tracemalloc.start()
    try:
        done = exchange(*repeat(b" " * 2**20, 10 * models.MAX_BODY // 2**20))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (done.status, done.sent, peak < 1.5 * models.MAX_BODY) == (413, None, True)
