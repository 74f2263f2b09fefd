import pytest
from support.shop import Shop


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


@pytest.fixture
def agent(ledger):
    """A spender on `acme`, which has no limit of its own. dana and erin approve there."""
    ledger.set_budget("acme", spenders="agent", approvers=["dana", "erin"], reconcilers="rae")
    return ledger.acting_as("agent")


@pytest.fixture
def shop(agent, receiver):
    """The shop's actions, inside a task."""
    with agent.task("acme"):
        yield Shop(receiver)
