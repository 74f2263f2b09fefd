"""Help for testing your own tools. With pytest, the fixtures `earmark_*` are there on install."""

from earmark.testing.clock import ManualClock
from earmark.testing.conformance import check_receiver
from earmark.testing.receiver import SimulatedReceiver

__all__ = ["ManualClock", "SimulatedReceiver", "check_receiver"]
