"""The call that is measured: a keyed action with an empty body, under three nested budgets."""

import secrets
from itertools import count

import earmark

PATH = "acme/support/team"


class Shop:
    def __init__(self, url):
        self.ledger = earmark.connect(url)
        self.ledger.set_budget("acme", limits=["1000000000 USD"], spenders=["agent"])
        self.ledger.set_budget("acme/support", limits=["100000000 USD/day"])
        self.ledger.set_budget(PATH, limits=["100000000 USD"])
        self.agent = self.ledger.acting_as("agent")
        self.effects = 0
        self._before = self._committed()
        self._prefix, self._numbers = secrets.token_hex(4), count()

        @earmark.action(cost="{amount} USD", key="{order}")
        def buy(order: str, amount: int) -> None:
            self.effects += 1

        @earmark.action(cost="{amount} USD", key="{order}", name="buy")
        async def buy_async(order: str, amount: int) -> None:
            self.effects += 1

        self.buy, self.buy_async = buy, buy_async

    def new_order(self):
        self.last_order = f"{self._prefix}-{next(self._numbers)}"
        return self.last_order

    def call(self):
        self.buy(self.new_order(), 1)

    def check(self, effects=None):
        """Each order had one effect, and the ledger committed exactly those."""
        expected = next(self._numbers)
        self._numbers = count(expected)
        assert self.effects == expected
        assert self._committed() - self._before == (expected if effects is None else effects)

    def _committed(self):
        [balance] = self.ledger.balances(PATH)
        return balance.committed.value
