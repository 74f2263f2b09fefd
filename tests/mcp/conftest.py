from contextlib import asynccontextmanager

import pytest
from mcp import Client
from support.gateways import MODES, TABLE, Shop

import earmark
from earmark.gateway.mcp import gateway
from earmark.gateway.mcp_policy import gateways


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def served_shop(tmp_path_factory):
    with Shop(tmp_path_factory.mktemp("shop")).served() as shop:
        yield shop


@pytest.fixture
def shop(served_shop):
    served_shop.records.write_text("")
    return served_shop


@pytest.fixture
def team(ledger):
    ledger.set_budget("team", limits=["5000 USD"], approvers=["dana"])
    ledger.set_budget("team/agent", limits=["100 USD"], spenders=["agent"], approve_above="50 USD")


@pytest.fixture
def connect(address, team, shop, tmp_path):
    """The SDK's client, a gateway in this process, and the shop in its own."""

    @asynccontextmanager
    async def connect(version="new", name="shop", **changes):
        table = TABLE | {"url": f"{shop.url}/{version}"} | changes
        async with (
            await earmark.connect_async(**address) as ledger,
            gateway(ledger, name, gateways({name: table})[name], tmp_path) as server,
            Client(server, mode=MODES[version]) as client,
        ):
            yield client

    return connect
