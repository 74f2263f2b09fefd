from contextlib import ExitStack

import httpx2
import pytest
from support.server import served

import earmark


class Site:
    """A served ledger, with ways to reach it: as plain HTTP, as a client, and behind its back."""

    def __init__(self, stack, database, clock=None, **options):
        self.url, self.token = stack.enter_context(served(database, clock, **options))
        self.ledger = stack.enter_context(earmark.connect(database, clock=clock))
        self.http = stack.enter_context(httpx2.Client(base_url=self.url, timeout=60, verify=False))
        self._stack = stack

    def post(self, command, token=None, headers=(), /, **arguments):
        headers = {"authorization": f"Bearer {token or self.token}", **dict(headers)}
        return self.http.post(f"/v1/{command}", json=arguments, headers=headers)

    def connect(self, actor="admin"):
        token = self.ledger.create_token(actor)
        return self._stack.enter_context(earmark.connect(self.url, token=token))


@pytest.fixture(scope="session")
def open_site():
    return Site


@pytest.fixture
def serve(tmp_path, clock):
    """Serve a ledger in which alice may spend 100 SYN from `task`."""
    with ExitStack() as stack:

        def serve(database=None, **options):
            site = Site(stack, database or str(tmp_path / "earmark.db"), clock, **options)
            site.ledger.set_budget("task", limits="100 SYN", spenders="alice", approvers="dana")
            return site

        yield serve


@pytest.fixture
def site(serve):
    return serve()
