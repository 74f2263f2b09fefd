"""`mcp`."""

from __future__ import annotations

import asyncio
import signal
from pathlib import Path
from typing import Annotated

import typer

from earmark.cli.common import DEFAULT_DB, As, Db, Json, opened
from earmark.cli.logs import start_logging
from earmark.cli.policy_file import DEFAULT_FILE, read_policy
from earmark.gateway.mcp_policy import gateways
from earmark.ledger.front import AsyncLedger
from earmark.values.errors import InvalidInput


def mcp(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The policy.")] = DEFAULT_FILE,
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="Which [mcp.NAME], if there are several.")
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Put budgets in front of an MCP server's tools.

    An MCP client runs this in place of the server, and talks to it on stdin and stdout. --as
    replaces the table's actor.
    """
    policies = gateways(read_policy(file).get("mcp", {}))
    if not policies:
        raise InvalidInput(f"{file} has no [mcp.NAME] table. Add one for the server.")
    if name is None and len(policies) == 1:
        [name] = policies
    if name is None or name not in policies:
        raise InvalidInput(f"After the file, name one of its servers: {', '.join(policies)}.")
    policy = policies[name] if actor is None else policies[name].model_copy(update={"actor": actor})

    from earmark.gateway.mcp import serve

    start_logging()
    with opened(db) as ledger:
        # The SDK cannot be interrupted while it reads stdin. A call in flight is already unknown.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        asyncio.run(serve(AsyncLedger(ledger._session.backend), name, policy, file.parent))
