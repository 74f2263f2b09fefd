import httpx2
import pytest
from support.senders import SECRET
from support.server import served


@pytest.fixture
def http(database, clock, monkeypatch):
    """A client of the served ledger, with no token. Its signed sources' secret is set."""
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    with served(database, clock) as (url, _), httpx2.Client(base_url=url, timeout=90) as client:
        yield client
