import asyncio
from contextlib import ExitStack

import httpx2
import pytest
from support.loopback import serving
from support.models import Caller, Provider


@pytest.fixture
def provider():
    provider = Provider()
    with serving(provider.answer) as provider.url:
        yield provider


@pytest.fixture(autouse=True)
def task(ledger):
    ledger.set_budget("team", limits=["10 USD"], spenders=["agent"], approvers=["dana"])
    with ledger.acting_as("agent").task("team"):
        yield


@pytest.fixture(scope="session")
def tls():
    """Loading the certificates takes longer than most of these tests."""
    return httpx2.create_ssl_context()


@pytest.fixture
def connect(provider, tls):
    with ExitStack() as opened:

        def connect(api, mode="plain", url=provider.url, **options):
            runner = opened.enter_context(asyncio.Runner()) if mode == "async" else None
            sender = (httpx2.AsyncHTTPTransport if runner else httpx2.HTTPTransport)(verify=tls)
            caller = Caller(api, url, runner, **{"transport": sender} | options)
            opened.callback(lambda: caller.wait(caller.client.close()))
            return caller

        yield connect
