"""Ten times each of the gateways' limits, under a cap on memory. Nothing is sent or held."""

import asyncio
import json
from collections import Counter
from contextlib import asynccontextmanager
from itertools import count, repeat
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest
from mcp import Client, types
from mcp.server import Server
from support.bulk import capped, multiply_operation
from support.gateways import TABLE, until, words
from support.spending import refused

import earmark
from earmark.gateway import mcp_schema, models
from earmark.gateway.front import Gateways
from earmark.gateway.mcp import gateway
from earmark.gateway.mcp_policy import gateways
from earmark.gateway.mcp_upstream import Upstream
from earmark.gateway.policy import Tables

pytestmark = [pytest.mark.anyio, pytest.mark.backends("sqlite")]
MIB = b" " * 2**20
MODEL = {"kind": "openai", "budget": "team", "url": "http://127.0.0.1:1"}
TIP = TABLE | {"url": "http://127.0.0.1:1", "free": [], "paid": {"tip": TABLE["paid"]["tip"]}}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def team(ledger):
    ledger.set_budget("team")
    ledger.set_budget("team/agent", spenders="agent")


@pytest.fixture
def shop(monkeypatch):
    """An MCP server in this process, with `pages` of one tool, whose arguments have `schema`."""
    shop = SimpleNamespace(pages=1, listed=0, calls=[], schema={})

    async def list_tools(context, asked):
        shop.listed += 1
        page = int(asked.cursor or 1) if asked else 1
        tool = types.Tool(name="tip", input_schema={"type": "object", "properties": shop.schema})
        following = str(page + 1) if page < shop.pages else None
        return types.ListToolsResult(tools=[tool], next_cursor=following)

    async def call_tool(context, asked):
        shop.calls.append(asked.arguments)
        return types.CallToolResult(content=[types.TextContent(text="thanks")])

    server = Server("shop", on_list_tools=list_tools, on_call_tool=call_tool)
    monkeypatch.setattr(Upstream, "_connected", lambda _: Client(server, cache=None))
    return shop


@asynccontextmanager
async def connected(address):
    async with (
        await earmark.connect_async(**address) as ledger,
        gateway(ledger, "shop", gateways({"shop": TIP})["shop"], Path()) as server,
        Client(server) as client,
    ):
        yield client


@pytest.fixture
def front(ledger, monkeypatch):
    """Gateways with a provider that counts, and `post`, whose body never ends unless it says so."""
    monkeypatch.setenv("OPENAI_API_KEY", "sk-the-real-key-0123456789")
    token = ledger.create_token("agent", task="team/agent").encode()
    tables = Tables.of({"gateways": {"gpt": MODEL}, "mcp": {"shop": TIP}}, Path())

    def front(**options):
        app = Gateways(ledger._session.backend, tables, **options)
        seen = SimpleNamespace(app=app, answers=Counter(), sent=[], stalled=0)

        def provider(request):
            seen.sent.append(request)
            usage = {"input_tokens": 1, "output_tokens": 1}
            output = [{"id": "msg_1", "type": "message"}]
            return httpx2.Response(200, json={"model": "gpt-4o", "usage": usage, "output": output})

        async def post(pieces=(), path="/gateways/gpt/responses", ends=False):
            waiting, answer = iter(pieces), []

            async def receive():
                if (piece := next(waiting, None)) is None:
                    seen.stalled += 1
                    await asyncio.Future()
                return {"type": "http.request", "body": piece, "more_body": not ends}

            async def send(message):
                answer.append(message)

            headers = [(b"x-api-key", token), (b"content-type", b"application/json")]
            headers += [(b"accept", b"application/json, text/event-stream")]
            request = {"type": "http", "method": "POST", "path": path, "headers": headers}
            await app(request | {"query_string": b""}, receive, send)
            seen.answers[answer[0]["status"]] += 1
            seen.last = answer[1]["body"].decode()

        app._models["gpt"]._sender, seen.post = httpx2.MockTransport(provider), post
        return seen

    return front


@asynccontextmanager
async def in_progress(requests):
    tasks = [asyncio.create_task(request) for request in requests]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


@pytest.mark.parametrize(
    ("shared", "taken", "cause"), [(False, 512, "overloaded"), (True, 256, "too many requests")]
)
async def test_requests_in_progress(ledger, front, shared, taken, cause):
    seen = front(shared=shared)
    with capped(64):
        async with in_progress(seen.post() for _ in range(5120)):
            await until(lambda: seen.stalled + seen.answers.total() == 5120)
            assert (seen.answers, cause in seen.last) == ({503: 5120 - taken}, True)
            await seen.post(path="/mcp/shop")
            assert (seen.answers, cause in seen.last) == ({503: 5121 - taken}, True)
    await seen.post([b"{}"], ends=True)
    assert (seen.answers[400], seen.sent, list(ledger.operations())) == (1, [], [])


async def test_bodies_in_progress(ledger, front):
    seen = front()
    with capped(256 + 96):
        async with in_progress(seen.post(repeat(MIB, 30)) for _ in range(86)):
            await until(lambda: seen.stalled + seen.answers.total() == 86)
    # Eight bodies of 30 MiB fit in 256.
    assert (seen.answers, "overloaded" in seen.last) == ({503: 78}, True)
    assert (seen.sent, list(ledger.operations())) == ([], [])


async def test_a_body_that_never_ends(ledger, front, monkeypatch):
    monkeypatch.setattr(models, "WAIT_FOR_BODY", 0.01)
    await (seen := front()).post([b"{"])
    assert (seen.answers, "body did not arrive" in seen.last) == ({408: 1}, True)
    assert (seen.sent, list(ledger.operations())) == ([], [])


async def test_calls_that_are_searched_for_an_item(front, database):
    def continuing(*ids):
        items = [{"type": "item_reference", "id": id} for id in ids]
        return seen.post([json.dumps({"model": "gpt-4o", "input": items}).encode()], ends=True)

    seen = front()
    await continuing()
    result = "json_set(result, '$.items', json_array('msg_' || (n + 1)))"
    multiply_operation(database, 19_999, created_at="created_at - n", result=result)
    with capped(64):
        await continuing("msg_2001")
        assert (seen.answers[400], "was not made in this run" in seen.last) == (1, True)
        await continuing("msg_2000")
    assert (seen.answers[200], len(seen.sent)) == (2, 2)


def test_paid_tools():
    """They are counted before any is read."""
    paid = {f"tool{n}": {} for n in range(10_000)}
    with capped(32), refused("invalid_input", r"\[mcp.shop\].* 1,000 paid tools"):
        gateways({"shop": TIP | {"paid": paid}})


async def test_pages_of_tools(ledger, address, shop, caplog):
    async with connected(address) as client:
        shop.pages, shop.listed = 1000, 0
        with capped(32):
            answer = await client.call_tool("tip")
    assert words(answer).startswith("unavailable: Not done.")
    assert (shop.listed, "more than 100 pages" in caplog.text) == (100, True)
    assert (shop.calls, list(ledger.operations())) == ([], [])


async def test_a_text_that_would_take_years_to_match(ledger, address, shop, monkeypatch):
    monkeypatch.setattr(mcp_schema, "PATTERN_SECONDS", 0.05)
    shop.schema["name"] = {"pattern": "^(a|aa)+$"}
    async with connected(address) as client:
        with capped(32):
            answer = await client.call_tool("tip", {"name": "a" * 100 + "!"})
    assert words(answer).startswith("invalid_input") and "0.05 s" in words(answer)
    assert (shop.calls, list(ledger.operations())) == ([], [])


async def test_many_texts_share_the_time_for_matching(ledger, address, shop, monkeypatch):
    """By this clock each of 40 texts takes a quarter of a second."""
    monkeypatch.setattr(mcp_schema, "thread_time", (clock := count(step=0.25)).__next__)
    shop.schema["names"] = {"items": {"pattern": "^a+$"}}
    async with connected(address) as client:
        answer = await client.call_tool("tip", {"names": ["a"] * 40})
        assert words(answer).startswith("invalid_input") and "over 1 s" in words(answer)
        assert next(clock) == 2  # It was read before and after each of four texts.
        assert (shop.calls, list(ledger.operations())) == ([], [])
        assert words(await client.call_tool("tip", {"names": ["a"] * 3})) == "thanks"


@pytest.mark.parametrize(
    ("more", "answer"), [({"n": True}, "thanks"), ({"n": 1.0}, "the same item twice")]
)
async def test_repeats_are_not_sought_pair_by_pair(address, shop, monkeypatch, more, answer):
    monkeypatch.delattr("jsonschema._utils.equal")
    shop.schema["lines"] = {"uniqueItems": True}
    async with connected(address) as client:
        lines = [*({"n": n} for n in range(20_000)), more]
        with capped(64):
            assert answer in words(await client.call_tool("tip", {"lines": lines}))
    assert len(shop.calls) == (answer == "thanks")


async def test_an_mcp_calls_arguments(ledger, address, shop):
    async with connected(address) as client:
        text = "a" * 10_000_000
        with capped(64):
            answer = await client.call_tool("tip", {"note": text})
    assert words(answer).startswith("invalid_input") and "1,000,000 bytes" in words(answer)
    assert (shop.calls, list(ledger.operations())) == ([], [])


async def test_an_mcp_requests_body(ledger, front, shop):
    async with (seen := front()).app.running(check=True):
        with capped(32):
            await asyncio.wait_for(seen.post(repeat(MIB, 320), "/mcp/shop"), 30)
    assert (seen.answers, shop.calls, list(ledger.operations())) == ({413: 1}, [], [])
