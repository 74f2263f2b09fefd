from datetime import UTC, datetime, timedelta

import pytest
from support.cli import in_process

import earmark
from earmark.testing import ManualClock


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("EARMARK_DB", "EARMARK_TOKEN", "EARMARK_DEBUG"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def clock():
    """A command keeps the real time."""


@pytest.fixture
def cli(address, monkeypatch):
    """Run a command on this test's ledger."""
    monkeypatch.setenv("EARMARK_DB", address["url"])
    monkeypatch.setenv("EARMARK_TOKEN", address.get("token", ""))
    return in_process


@pytest.fixture
def apply(cli, tmp_path):
    def apply(text, *flags):
        (tmp_path / "earmark.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return cli("apply", *flags)

    return apply


@pytest.fixture
def earlier(database):
    """The agent, two hours ago, on a budget where more than 100 USD needs an approver."""
    clock = ManualClock(datetime.now(UTC) - timedelta(hours=2))
    with earmark.connect(database, clock=clock) as ledger:
        ledger.set_budget(
            "task",
            limits="500 USD",
            spenders="agent",
            approvers=["dana", "eli"],
            approve_above="100 USD",
        )
        yield ledger.acting_as("agent")
