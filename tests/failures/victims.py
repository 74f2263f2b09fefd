"""The processes that get killed: what each does for a living, and how it meets its end."""

import itertools
import mmap
import os
import random
import signal
from contextlib import suppress
from datetime import UTC, datetime

from failures.payee import Log, Payee

import earmark
from earmark.server.listen import server_for
from earmark.store.engine import Store
from earmark.store.postgres import PostgresConnection
from earmark.store.sqlite import SQLiteConnection

CLAIMED, PAID, SETTLING, SETTLED, CALLED_BACK, COUNTING, RANDOM = FATES = (
    "after the claim",
    "after the effect",
    "before the settling commit",
    "after the settling commit",
    "in `settled`",
    "during a recount",
    "at random",
)
TIGHT = 20
"""USD an hour for every third order, which is far less than is asked for."""
CUSTOMERS = 5
REFUSALS = earmark.OutcomeUnknown, earmark.OverBudget, earmark.Conflict


def customer_of(order):
    return f"c{int(order) % CUSTOMERS}"


class Shared:
    """The time and some counters, in memory that outlives a fork."""

    def __init__(self):
        self._cells = memoryview(mmap.mmap(-1, 32)).cast("q")
        self._cells[0] = int(datetime(2026, 3, 2, tzinfo=UTC).timestamp())

    def now(self):
        return datetime.fromtimestamp(self._cells[0], UTC)

    def pass_hours(self, hours):
        self._cells[0] += hours * 3600

    def next(self, counter, step=1):
        """Only one process at a time moves each of these."""
        cell = {"request": 2, "rule": 3}[counter]
        self._cells[cell] += step
        return self._cells[cell]

    def order(self, dice):
        """A new order, or one that another process has just had and may be paying now."""
        if dice.random() < 0.35:
            return max(0, self._cells[1] - dice.choice([0, 0, 1, 2, dice.randrange(80)]))
        self._cells[1] += 1
        return self._cells[1]


class Fate:
    """Ends this process when it passes one boundary for the `nth` time."""

    def __init__(self, where=None, nth=0, tell=None):
        self.where, self._nth, self._tell = where, nth, tell
        self._passed, self._doomed = itertools.count(), None

    def reach(self, boundary, id):
        watched = {RANDOM: CLAIMED, SETTLING: PAID, SETTLED: PAID}.get(self.where, self.where)
        if self.where == RANDOM and boundary == COUNTING:
            watched = COUNTING
        if boundary != watched or next(self._passed) != self._nth:
            return
        if self.where == RANDOM:
            self._tell(id)  # The parent chooses the moment.
        elif self.where == boundary:
            self._die(id)
        else:
            self._doomed = id

    def watch_commits(self):
        for kind in (SQLiteConnection, PostgresConnection):
            kind.commit = self._watched(kind.commit)

    def _watched(self, commit):
        def watched(connection, statements=()):
            if (id := self._doomed) is None:
                return commit(connection, statements)
            seen = "SELECT state FROM operations WHERE id = ?", (id,)
            settles = connection.exchange([*statements, seen]) == [("succeeded",)]
            if not settles or self.where == SETTLED:
                commit(connection)
            return self._die(id) if settles else None

        return watched

    def watch_requests(self):
        """A server or a gateway meets the boundaries as it answers a claim and as it hears of an effect."""
        run = Store.run_async

        async def watched(store, request):
            given = request.arguments
            if request.command.name in ("settle", "end_call"):
                self.reach(PAID, getattr(given.get("asking"), "arguments", given)["id"])
            answer = await run(store, request)
            if call := getattr(getattr(answer, "result", answer), "call", None):
                self.reach(CLAIMED, call.operation_id)
            return answer

        Store.run_async = watched

    def watch_recounts(self):
        run = Store._run

        def watched(store, request):
            answer = run(store, request)
            if request.command.name == "count_step" and not answer:
                self.reach(COUNTING, "shop")
            return answer

        Store._run = watched

    def _die(self, id):
        self._tell(id)
        os.kill(os.getpid(), signal.SIGKILL)


class Shop:
    """One ledger and one payee. `acks` has what the ledger has told its callers is done."""

    def __init__(self, database, folder):
        self.database, self.shared, self.fate = database, Shared(), Fate()
        self.payee, self.acks = Payee(folder, self.shared), Log(folder / "acks")
        self.written = Log(folder / "written")
        labels = {"customer": customer_of}

        @earmark.action(cost="{amount} USD", key="{order}", labels=labels, enforces_deadline=True)
        def buy(order: str, amount: int) -> str:
            return self.apply(earmark.current_call()).result

        @earmark.handler("restock")
        def restock(job):
            self._buy(job.event.data["order"])

        @buy.settled
        def write_down(operation, call):
            if operation.state == "succeeded":
                self.fate.reach(CALLED_BACK, operation.id)
            self.written.add(id=operation.id, state=operation.state)

        buy.lookup(self.payee.lookup)
        self._action, self._handler = buy, restock

    def connect(self):
        return earmark.connect(self.database, clock=self.shared)

    def open(self, ledger):
        ledger.set_budget("shop", limits=["1000000 USD"], spenders=["buyer"])
        ledger.set_budget("shop/tight", limits=[f"{TIGHT} USD/hour"])
        ledger.set_workflow(
            "restock", actor="buyer", budget="shop", sources=["orders"], max_attempts=100
        )
        ledger.set_budget("models", limits=["1000000000000 USD"], spenders=["buyer"])
        ledger.set_budget("models/run")
        self.govern(ledger)

    def govern(self, ledger, dice=None):
        """Give a rule another window, so that it counts all of history again.

        A change that a kill cut short is asked for again.
        """
        days = 300 + self.shared.next("rule", 0) % 3
        ledger.set_rule(
            "shop", "each", actions="buy", limit=f"1000000 USD/{days} days", per="customer"
        )
        self.shared.next("rule")

    def apply(self, call):
        self.fate.reach(CLAIMED, call.operation_id)
        evidence = self.payee.apply(call)
        self.fate.reach(PAID, call.operation_id)
        return evidence

    def call(self, ledger, dice):
        """Pay one order, through an action or step by step."""
        buyer, number = ledger.acting_as("buyer"), self.shared.order(dice)
        with suppress(*REFUSALS):
            if number % 3 == 1:
                self._step_by_step(buyer, number)
            else:
                with buyer.task("shop" if number % 3 else "shop/tight"):
                    self._buy(number)

    def work(self, ledger, dice):
        """Take in two events, then run every job and lookup that is due."""
        for _ in range(2):
            number = self.shared.order(dice) // 3 * 3 + 2
            event = earmark.Event(id=f"e{number}", workflow="restock", data={"order": number})
            self.acks.add(job=ledger.deliver("orders", event).job_id)
        self.drain(ledger)

    def drain(self, ledger):
        work = [self._handler, self._action]
        earmark.Worker(ledger, work, receivers={"step": self.payee}, concurrency=2).drain()

    def serve(self, app, listener):
        self.fate.watch_requests()
        self.server = server_for(app)
        self.server.run([listener])

    def _buy(self, number):
        self.acks.add(succeeded=self._action(str(number), 1 + number % 7))

    def _step_by_step(self, buyer, number):
        id = f"step-{number}"
        quote = buyer.quote("shop", "2 USD", action="step", args={"order": str(number)})
        approval = buyer.approve(quote.id, quote.digest)
        with suppress(earmark.Conflict):
            self.acks.add(reserved=buyer.reserve(id, quote.id, approval.id).id)
        if buyer.dispatch(id, self).state == "succeeded":
            self.acks.add(succeeded=id)


def for_ever(step, ledger, seed):
    dice = random.Random(seed)
    while True:
        step(ledger, dice)
