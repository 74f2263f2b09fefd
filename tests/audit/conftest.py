from datetime import UTC, datetime

import pytest
from support.cli import in_process

from earmark.testing import ManualClock


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("EARMARK_DEBUG", raising=False)


@pytest.fixture
def clock():
    """Long ago, as the commands see it, since they keep the real time."""
    return ManualClock(datetime(2024, 3, 2, 12, tzinfo=UTC))


@pytest.fixture
def cli(address, monkeypatch):
    monkeypatch.setenv("EARMARK_DB", address["url"])
    monkeypatch.setenv("EARMARK_TOKEN", address.get("token", ""))
    return in_process


@pytest.fixture
def alice(ledger):
    ledger.set_budget("task", limits=["100 SYN"], spenders=["alice"], approvers=["dana"])
    return ledger.acting_as("alice")
