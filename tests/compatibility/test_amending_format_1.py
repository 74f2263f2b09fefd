"""What a person settled under the last release can be amended, unless its receiver has spoken."""

from support.spending import figures, refused

import earmark
from earmark import Applied

HISTORY = """
from earmark.testing import ManualClock
from support.spending import reserved

clock, token = ManualClock(), "a-token-long-enough"
with earmark.connect(url, clock=clock) as ledger:
    ledger.set_budget("task", limits="1000 USD", spenders="alice")
    alice = ledger.acting_as("alice")
    for id in "slip", "freed", "confirmed", "late", "plain":
        reserved(alice, id, "10 USD")
        alice.claim_dispatch(id, token)
    clock.advance(600)
    ledger.resolve("slip", earmark.Applied(amount="100 USD"))
    ledger.resolve("freed", earmark.NoEffect("not on the statement"))
    ledger.resolve("confirmed", earmark.Applied())
    ledger.resolve("late", earmark.NoEffect("not on the statement"))
    for id in "confirmed", "late", "plain":
        alice.settle(id, token, earmark.Applied())
    ledger.resolve("plain", earmark.Applied(), note='"by":"person"')
None
"""


def test_only_a_persons_word_is_amended(released, database):
    released(HISTORY, url=database)
    with earmark.connect(database) as ledger:
        for id in "confirmed", "late", "plain":
            with refused("conflict", "a person's word alone"):
                ledger.resolve(id, Applied(amount="1 USD"), amend=True)
        ledger.resolve("slip", Applied(amount="10 USD"), amend=True)
        ledger.resolve("freed", Applied(amount="7 USD"), amend=True)
        assert (figures(ledger)[:2], ledger.verify().problems) == ((0, 47), ())
