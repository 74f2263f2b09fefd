import pytest
from support.durable import temporal_server
from support.frameworks import NAMES, driver, refund_action

import earmark


@pytest.fixture
def ledger(tmp_path):
    """SQLite is enough here, and the real clock lets another process share it."""
    with earmark.connect(str(tmp_path / "earmark.db")) as ledger:
        ledger.set_budget(
            "support",
            limits=["500 USD"],
            approve_above="50 USD",
            spenders=["bot"],
            approvers=["dana"],
        )
        ledger.set_workflow("help", actor="bot", budget="support", sources=["desk"])
        yield ledger


@pytest.fixture(params=NAMES)
def framework(request):
    return request.param


@pytest.fixture(params=["plain", "async"])
def refund(request, receiver):
    return refund_action(receiver, request.param)


@pytest.fixture
def agent_for(framework, refund, tmp_path):
    return lambda script, **options: driver(framework, script, refund, tmp_path, **options)


@pytest.fixture
def in_task(ledger):
    with ledger.acting_as("bot").task("support/ticket"):
        yield


@pytest.fixture
def approve(ledger):
    def approve(quote=None):
        quote = quote or ledger.inbox()[0].quote
        ledger.acting_as("dana").approve(quote.id, quote.digest)

    return approve


@pytest.fixture(scope="session")
def temporal_address():
    with temporal_server() as address:
        yield address
