"""`find`, pages and reports, with a thousand operations stored and with a million."""

import sys
import time
from datetime import UTC, datetime, timedelta

from harness import DATABASES, Row, micros, peak_megabytes, ratios, seconds_each
from history import FEW, long_history, of_size, order_of

import earmark
from earmark.testing import ManualClock

PERIOD = timedelta(seconds=500)
"""Past calls are a second apart."""


class Stored:
    """A long history in one tenant, to which it adds 150 older calls in another."""

    def __init__(self, url):
        with earmark.connect(url, clock=ManualClock(datetime(2020, 1, 1, tzinfo=UTC))) as ledger:
            ledger.set_budget("small", spenders="small-agent")
            for n in range(150):
                ledger.record("small", "1 USD", action="buy", reference=f"old_{n}")
        self.url, self.ledger = url, earmark.connect(url)
        [found] = self.ledger.find(order_of(3))
        self.oldest = self.ledger.operation(found.id)

    def reads(self):
        """Each with how many rows it must give."""
        ledger, old, label = self.ledger, self.oldest, {"payee": "p3"}
        agent, tenant = ledger.acting_as("agent"), ledger.acting_as("small-agent")
        period = {"since": old.settled_at, "until": old.settled_at + PERIOD}
        return {
            "`find` of an old idempotency key": (lambda: agent.find(old.idempotency_key), 1),
            "`find` of an old order": (lambda: agent.find(order_of(3)), 1),
            "`find` of an old reference": (lambda: agent.find(old.reference), 1),
            "`find` of a payee with a fifth of all calls": (lambda: agent.find("p3"), 100),
            "a page of the large tenant": (lambda: agent.operations("acme"), 100),
            "a page of the small tenant": (tenant.operations, 100),
            "a page of one label": (lambda: agent.operations("acme", labels=label), 100),
            "a report of 500 calls": (lambda: agent.report("acme", **period, by="payee"), 5),
        }


def timed(read, rows, times):
    assert len(read()) == rows
    return lambda: seconds_each(read, times)


def measure(bench):
    times = bench.size(50, 5)
    for kind in DATABASES:
        url, count = long_history(bench, kind)
        many, few = Stored(url), Stored(of_size(bench.database(kind), FEW))
        for name, read in many.reads().items():
            took = bench.take_turns(many=timed(*read, times), few=timed(*few.reads()[name], times))
            yield Row(
                f"{kind}: {name}, with {count:,} operations stored, against {FEW:,}",
                ratios(took["many"], took["few"]),
                at_most=2,
                note=micros(took["many"]),
            )
        command = "report", "acme", "--from", "2000", "--by", "day,payee", "--csv", "--db", many.url
        started = time.perf_counter()
        peak = peak_megabytes(sys.executable, "-m", "earmark.cli", *command)
        yield Row(
            f"{kind}: peak memory of a `report` of {count:,} operations, by day and label",
            [peak],
            "MB",
            at_most=200,
            note=f"{time.perf_counter() - started:,.0f} s",
        )
        for stored in (many, few):
            stored.ledger.close()
