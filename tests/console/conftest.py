from contextlib import ExitStack

import pytest
from support.console import Person, shop
from support.server import running
from support.shop import Shop

import earmark
from earmark.server import create_app


@pytest.fixture
def url(ledger):
    with running(create_app(ledger)) as url:
        yield url


@pytest.fixture
def agent(ledger):
    return shop(ledger)


@pytest.fixture
def person(ledger, request):
    """Make someone with cookies of their own, signed in if they have a name."""
    with ExitStack() as clients:

        def make(actor=None, at=None):
            someone = Person(at or request.getfixturevalue("url"))
            clients.callback(someone.http.close)
            if actor:
                assert someone.sign_in(ledger.create_token(actor)).status == 200
            return someone

        yield make


@pytest.fixture
def admin(person):
    return person("admin")


@pytest.fixture
def deliver(ledger, agent):
    ledger.set_workflow(
        "pack", actor="agent", budget="shop", sources=["feed", "other"], max_attempts=1
    )
    return lambda id, source="feed", workflow="pack", **fields: ledger.deliver(
        source, earmark.Event(id=id, workflow=workflow, **fields)
    )


@pytest.fixture
def refunds(agent, receiver):
    """A shop's actions, to be called as its agent. `refunds.paid` is its provider's own list."""
    with agent.task("shop"):
        yield Shop(receiver)
