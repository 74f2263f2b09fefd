"""One budget and one action, for the tests that break the database under them."""

import multiprocessing
import time
import traceback
from contextlib import suppress

import pytest
from failures.payee import Payee, audit
from support.jobs import until

import earmark

FORK = multiprocessing.get_context("fork")
FORKS = pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")


class Till:
    """Each order costs 5 USD. `meanwhile` runs once, between a payment and its settling."""

    def __init__(self, folder, clock):
        self.payee, self.clock, self.meanwhile = Payee(folder, clock), clock, None

        @earmark.action(cost="5 USD", key="{order}", enforces_deadline=True)
        def buy(order: str) -> str:
            receipt = self.payee.apply(earmark.current_call()).result
            meanwhile, self.meanwhile = self.meanwhile, None
            if meanwhile:
                meanwhile()
            return receipt

        buy.lookup(self.payee.lookup)
        self.buy = buy

    def open(self, url):
        ledger = earmark.connect(url, clock=self.clock)
        ledger.set_budget("shop", limits=["1000 USD"], spenders=["buyer"])
        return ledger

    def pay(self, ledger, order):
        with ledger.acting_as("buyer").task("shop"):
            return self.buy(order)

    def pay_when_back(self, ledger, order):
        def paid():
            with suppress(earmark.Unavailable):
                return self.pay(ledger, order)

        return until(paid)

    def paid(self):
        return [effect["order"] for effect in self.payee.effects()]

    def check(self, ledger, database):
        """Every payment is on record, and after a worker's lookups the books match the payee's."""
        audit(database, self.payee)
        self.clock.advance(3600)
        earmark.Worker(ledger, [self.buy]).drain()
        audit(database, self.payee)
        [balance] = ledger.balances("shop")
        assert (balance.held.value, balance.committed.value) == (0, 5 * len(self.paid()))
        assert ledger.verify().problems == ()


def shorten_patience(patch, seconds):
    for module in ("batching", "engine", "pool", "postgres", "sqlite"):
        patch.setattr(f"earmark.store.{module}.PATIENCE", seconds)


def in_a_process(work):
    """For what a process cannot undo, or must not do to the test runner."""
    theirs, mine = FORK.Pipe()

    def run():
        try:
            theirs.send((work(), None))
        except BaseException:
            theirs.send((None, traceback.format_exc()))

    process = FORK.Process(target=run)
    process.start()
    try:
        give_up = time.monotonic() + 150
        while not mine.poll(0.05):
            assert time.monotonic() < give_up and (process.is_alive() or mine.poll())
        answer, failure = mine.recv()
    finally:
        process.kill()
        process.join()
    assert failure is None, failure
    return answer
