"""`earmark budgets` says how much of what is committed is an estimate."""

from datetime import UTC, datetime, timedelta

import httpx2
import pytest

import earmark
from earmark.integrations.openai import Transport
from earmark.testing import ManualClock

PRICES = {"house": {"input_mtok": 0, "output_mtok": 1000}}
USAGE = {"usage": {"prompt_tokens": 0, "completion_tokens": 100}}


def ask(agent, status):
    """It holds 1 USD. An answer costs 0.10, and a 504 commits the hold as an estimate."""
    sender = httpx2.MockTransport(lambda _: httpx2.Response(status, json=USAGE))
    client = httpx2.Client(transport=Transport(prices=PRICES, transport=sender))
    with agent.task("team/chat"):
        client.post(
            "http://127.0.0.1/v1/chat/completions", json={"model": "house", "max_tokens": 1000}
        )


@pytest.mark.backends("sqlite", "postgres", "http")
def test_estimates_are_totalled_in_each_window(cli, database):
    clock = ManualClock(datetime.now(UTC) - timedelta(days=3))
    with earmark.connect(database, clock=clock) as ledger:
        ledger.set_budget("team", limits=["50 USD", "5 USD/2 days", "9 calls"], spenders="agent")
        ask(agent := ledger.acting_as("agent"), 200)
        assert "estimate" not in cli("budgets").out
        ask(agent, 504)
        clock.advance(timedelta(days=3))
        ask(agent, 504)
        ledger.credit(ledger.operations()[0].id, "0.25 USD", key="invoice")
    [team] = cli("budgets", "--json").json
    assert [(b["committed"], b["estimated"]) for b in team["balances"]] == [
        ("1.85 USD", "1.75 USD"),
        ("0.75 USD", "0.75 USD"),
        ("3 calls", "0 calls"),
    ]
    assert cli("budgets").lines[-2:] == ["team 50 USD 1.75 USD", "team 5 USD/2 days 0.75 USD"]
