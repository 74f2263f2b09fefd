"""An MCP server that keeps its own records and never deduplicates. The `item` bought picks a fault.

Its arguments are the records' file, then `new` or `old` for stdio, or `http`. Over HTTP, /new speaks
both protocol versions and /old only 2025-11-25.
"""

import json
import os
import socket
import sys

import anyio
import uvicorn
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.runner import serve_loop
from mcp.server.stdio import stdio_server
from starlette.responses import Response

RECORDS, WAY = sys.argv[1:]
BUY = {
    "order": {"type": "string"},
    "price": {"type": ["number", "string"]},
    "item": {"type": "string", "default": "pen"},
    "count": {"type": "integer", "default": 1},
}
STATUS = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}
ENGRAVE = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "properties": {
        "price": {"type": "number", "multipleOf": 0.01},
        "name": {"type": "string", "pattern": r"^\p{L}+$"},
        "motto": {"type": "string", "pattern": r"^\u{1F600}?[^]*$"},
        "twin": {"$ref": "#"},
    },
    "patternProperties": {r"^line_\p{Nd}$": {"type": "string"}},
    "additionalProperties": False,
}
PAGES = [
    [
        types.Tool(
            name="buy",
            input_schema={"type": "object", "properties": BUY, "required": ["order", "price"]},
            output_schema={"type": "object", "required": ["receipt"]},
        )
    ],
    [],
    [
        types.Tool(
            name=name,
            input_schema={"type": "object"},
            annotations=types.ToolAnnotations(read_only_hint=True),
        )
        for name in ("look", "tip", "drain")
    ]
    + [
        types.Tool(name="status", input_schema=STATUS),
        types.Tool(name="engrave", input_schema=ENGRAVE),
    ],
]


def said(text, **more):
    return types.CallToolResult(content=[types.TextContent(text=text)], **more)


async def list_tools(context, asked):
    page = int(asked.cursor or 0) if asked else 0
    return types.ListToolsResult(tools=PAGES[page], next_cursor=str(page + 1) if page < 2 else None)


def status(order):
    """It cannot be asked while a file named `closed` lies beside the records."""
    if os.path.exists(os.path.join(os.path.dirname(RECORDS), "closed")):
        return said("Closed for now", is_error=True)
    with open(RECORDS) as records:
        found = [one for one in map(json.loads, records) if one.get("order") == order]
    if not found:
        return said("No such order", is_error=True)
    state = found[-1]["item"].partition(": ")[2] or "paid"
    return said(json.dumps({"state": state}), structured_content={"receipt": f"for {order}"})


async def call_tool(context, asked):
    if asked.name == "look":
        await context.session.report_progress(1, 2)
        key = context.request.headers.get("x-key") if WAY == "http" else os.environ.get("SHOP_KEY")
        seen = {"version": context.protocol_version, "key": key, "pid": os.getpid()}
        return said(json.dumps(seen | {"token": os.environ.get("EARMARK_TOKEN")}))
    if asked.name == "status":
        return status(asked.arguments["order"])
    item = (asked.arguments or {}).get("item", "")
    if item == "sold out":
        return said("Out of stock: Secret item", is_error=True)
    if item == "lost":
        return said("The line went dead", is_error=True)
    if item == "refused":
        raise MCPError(4002, "Declined")
    with open(RECORDS, "a") as records:
        print(json.dumps({"tool": asked.name, **(asked.arguments or {})}), file=records)
    if item == "slow":
        await anyio.sleep(120)
    if item == "fatal":
        os._exit(1)
    if item == "crash":
        raise MCPError(types.INTERNAL_ERROR, "Out of stock: so it seems")
    if item == "invalid":
        raise MCPError(types.INVALID_PARAMS, "Out of stock: the receipt is not valid")
    if item == "invalid, as text":
        return said("MCP error -32602: Output validation error", is_error=True)
    if item == "signed":
        return said(f"bought with {os.environ['SHOP_KEY']}", structured_content={"receipt": "1"})
    if item == "question":
        return types.InputRequiredResult(request_state="again")
    if item.startswith("error"):
        return said(f"Secret failure, after paying for {item}", is_error=True)
    receipt = "x" * 1_200_000 if item == "huge" else os.urandom(8).hex()
    return said("bought", structured_content={"receipt": receipt})


server = Server("shop", instructions="A shop.", on_list_tools=list_tools, on_call_tool=call_tool)


async def on_stdio():
    async with stdio_server() as streams:
        if WAY == "old":
            await serve_loop(server, *streams, lifespan_state=None)
        else:
            await server.run(*streams, server.create_initialization_options())


def on_http():
    app, sessions, forgotten = server.streamable_http_app(), set(), set()

    async def front(scope, receive, send):
        if scope["type"] != "http":
            return await app(scope, receive, send)
        headers, path = dict(scope["headers"]), scope["path"]
        sessions.add(session := headers.get(b"mcp-session-id"))
        if path == "/forget":
            forgotten.update(sessions - {None})
        is_new = headers.get(b"mcp-protocol-version", b"") >= b"2026"
        if path not in ("/old", "/new") or session in forgotten or (path == "/old" and is_new):
            return await Response(status_code=400)(scope, receive, send)
        return await app(scope | {"path": "/mcp"}, receive, send)

    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    uvicorn.Server(uvicorn.Config(front, log_level="critical")).run([listener])


on_http() if WAY == "http" else anyio.run(on_stdio)
