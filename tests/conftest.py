import logging
import os
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, settings
from support import postgres

import earmark
from earmark.testing import ManualClock, SimulatedReceiver

START = datetime(2026, 3, 2, 12, tzinfo=UTC)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# The SDKs under test must not phone home.
os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1", LANGSMITH_TRACING="false", PYDANTIC_AI_NO_VERSION_CHECK="1"
)


def pytest_generate_tests(metafunc):
    """A test runs on both databases. Under tests/conformance it also runs over HTTP."""
    if "backend" in metafunc.fixturenames:
        backends = ["sqlite", "postgres"]
        if "conformance" in metafunc.definition.path.parts:
            backends.append("http")
        if only := metafunc.definition.get_closest_marker("backends"):
            backends = only.args
        metafunc.parametrize("backend", backends)


def pytest_configure(config):
    config.addinivalue_line("markers", "backends(*names): run on these back ends only")


@pytest.fixture(autouse=True)
def log_level():
    """A command that a test runs in this process sets the level for good."""
    yield
    logging.getLogger("earmark").setLevel(logging.NOTSET)


@pytest.fixture(autouse=True)
def every_read_is_planned():
    """A command that declares its reads may make no other while it holds a lock."""
    found = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("earmark.store.tx.unplanned_read", found.append)
        yield
    assert found == []


@pytest.fixture(scope="session")
def postgres_server():
    # A vacuum changes plans and the count of rows read, so one in mid-test would skew a cost test.
    with postgres.server("autovacuum=off") as url:
        yield url


@pytest.fixture
def database(backend, request, tmp_path):
    """The address of an empty database. Over HTTP, it is the one behind the server."""
    if backend == "postgres":
        with postgres.schema(request.getfixturevalue("postgres_server")) as url:
            yield url
    else:
        yield str(tmp_path / "earmark.db")


@pytest.fixture
def clock():
    return ManualClock(START)


@pytest.fixture
def address(backend, database, clock):
    """The arguments of `connect` that reach this test's ledger as admin."""
    if backend != "http":
        yield {"url": database, "clock": clock}
        return
    from support.server import served

    with served(database, clock) as (url, token):
        yield {"url": url, "token": token}


@pytest.fixture
def reopen(address):
    """Open this test's ledger once more."""
    with ExitStack() as opened:
        yield lambda: opened.enter_context(earmark.connect(**address))


@pytest.fixture
def ledger(reopen):
    return reopen()


@pytest.fixture
def receiver(tmp_path):
    return SimulatedReceiver(tmp_path / "receiver.db")
