import pytest


@pytest.fixture
def alice(ledger):
    """A spender on `task`, which has 100 SYN. dana approves there, and rae reconciles."""
    ledger.set_budget(
        "task",
        limits=["100 SYN"],
        spenders=["alice", "bob"],
        approvers=["dana", "erin"],
        reconcilers=["rae"],
    )
    return ledger.acting_as("alice")
