"""What the last release stored can be found and reported."""

from datetime import UTC, datetime

import earmark
from earmark import Found

HISTORY = """
from datetime import UTC, datetime, timedelta
from earmark.testing import ManualClock

clock = ManualClock(datetime(2024, 11, 30, 12, tzinfo=UTC))
with earmark.connect(url, clock=clock) as ledger:
    ledger.set_budget("acme", limits="1000 USD", spenders="agent")
    agent, token = ledger.acting_as("agent"), "a-token-long-enough"
    for id, amount in ("plain", 1), ("credited", 100), ("raised", 20), ("late", 300):
        quote = agent.quote("acme", f"{amount} USD", action=id)
        agent.reserve(id, quote.id, agent.approve(quote.id, quote.digest).id)
        agent.claim_dispatch(id, token)
        agent.settle(id, token, earmark.NoEffect("declined") if id == "late" else earmark.Applied())
    clock.advance(timedelta(days=2))
    ledger.credit("credited", "40 USD", key="back")
    for reported in "25 USD", "22 USD", "99 EUR":
        agent.settle("raised", token, earmark.Applied(amount=reported))
    agent.settle("late", token, earmark.Applied())
    clock.advance(timedelta(days=31))
    ledger.resolve("raised", earmark.Applied(amount="27 USD"))
    ledger.credit("raised", "3 USD", key="back")
    key = ledger.operation("plain").idempotency_key
key
"""


def test_its_credits_and_raised_amounts_get_their_own_dates(released, database):
    key = released(HISTORY, url=database)
    always = {"since": datetime(2024, 1, 1, tzinfo=UTC), "until": datetime(2026, 1, 1, tzinfo=UTC)}
    with earmark.connect(database) as ledger:
        ledger.credit("credited", "1 USD", key="today")
        rows = ledger.report("acme", **always, by=["month", "action"])
        assert [(*r.group.values(), r.paid.value, r.returned.value, r.count) for r in rows] == [
            ("2024-11", "credited", 100, 0, 1),
            ("2024-11", "plain", 1, 0, 1),
            ("2024-11", "raised", 20, 0, 1),
            ("2024-12", "credited", 0, 40, 0),
            ("2024-12", "late", 300, 0, 1),
            ("2024-12", "raised", 5, 0, 0),
            ("2025-01", "raised", 2, 3, 0),
        ]
        assert list(ledger.find(key)) == [Found("operation", "plain")]
        assert ledger.verify().problems == ()
