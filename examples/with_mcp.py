"""An MCP client refunds through `earmark mcp`, in front of a server that knows nothing of Earmark.

This file is both the client and, when the gateway starts it with `upstream`, that server.
"""

import asyncio
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from mcp import Client, StdioServerParameters
from mcp.server import MCPServer

import earmark

POLICY = f"""
[budgets.support]
limits = ["100 USD"]
approve_above = "50 USD"
spenders = ["bot"]
approvers = ["dana"]

[mcp.payments]
command = {json.dumps([sys.executable, __file__, "upstream"])}
actor = "bot"
budget = "support"

[mcp.payments.paid.refund]
cost = "{{amount}} USD"
key = "{{order_id}}"
"""
server, refunds = MCPServer("payments"), []


@server.tool()
def refund(order_id: str, amount: int) -> str:
    """Refund an order, in US dollars."""
    refunds.append(order_id)
    return f"refund {len(refunds)}, of {amount} USD for order {order_id}"


@server.tool()
def pay_out(account: str) -> str:
    """The policy does not name this tool, so no client sees it."""
    return f"the whole balance went to {account}"


async def main(folder: Path) -> None:
    (folder / "earmark.toml").write_text(POLICY)
    cli = ["-m", "earmark.cli"]
    where = [str(folder / "earmark.toml"), "--db", str(folder / "earmark.db")]
    subprocess.run([sys.executable, *cli, "apply", *where], check=True, stdout=subprocess.DEVNULL)
    gateway = StdioServerParameters(command=sys.executable, args=[*cli, "mcp", *where])
    async with Client(gateway) as client:

        async def call(tool: str, **arguments: object) -> str:
            return (await client.call_tool(tool, arguments)).content[0].text

        print("tools:", ", ".join(tool.name for tool in (await client.list_tools()).tools))
        print("first call:", (await call("refund", order_id="A1", amount=60)).partition(":")[0])
        with earmark.connect(folder / "earmark.db") as ledger:
            [item] = ledger.inbox()
            print("dana approves", item.quote.amount)
            ledger.acting_as("dana").approve(item.quote.id, item.quote.digest)
        print("second call:", await call("refund", order_id="A1", amount=60))
        print("third call:", await call("refund", order_id="A1", amount=60))
        print(await call("earmark_budget"))


if sys.argv[1:] == ["upstream"]:
    server.run()
else:
    with TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder)))
