"""pytest fixtures, registered when Earmark is installed."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import pytest

from earmark.ledger.connect import connect
from earmark.ledger.front import Ledger
from earmark.testing.clock import ManualClock
from earmark.testing.receiver import SimulatedReceiver


@pytest.fixture
def earmark_clock() -> ManualClock:
    """The clock of `earmark_ledger`."""
    return ManualClock()


@pytest.fixture
def earmark_ledger(tmp_path: Path, earmark_clock: ManualClock) -> Iterator[Ledger]:
    """A real, empty ledger in a temporary file, acting as admin."""
    with connect(tmp_path / "earmark.db", clock=earmark_clock) as ledger:
        yield ledger


@pytest.fixture
def earmark_receiver(tmp_path: Path) -> SimulatedReceiver:
    """A simulated paid service."""
    return SimulatedReceiver(tmp_path / "receiver.db")
