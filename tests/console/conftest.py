from contextlib import ExitStack

import pytest
from support.console import Person, shop
from support.server import running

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
