"""The same work on a new ledger and on one with a long history."""

from itertools import count

from calls import timed_calls
from harness import DATABASES, Row, micros, ratios, seconds_each
from history import long_history
from shop import PATH, Shop

import earmark


class Work:
    def __init__(self, url, times):
        self.shop, self.times = Shop(url), times
        self.ledger, self.numbers, self.jobs = self.shop.ledger, count(), []
        self.ledger.set_workflow("new", actor="agent", budget=PATH, sources=["feed"])

    def call(self):
        return timed_calls(self.shop, self.times)

    def delivery(self):
        def deliver():
            # Scattered ids, as senders make them.
            id = f"{next(self.numbers) * 2654435761 % 4294967291}"
            self.jobs.append(
                self.ledger.deliver("feed", earmark.Event(id=id, workflow="new")).job_id
            )

        return seconds_each(deliver, self.times)

    def claim(self):
        def claim():
            assert self.ledger.claim_job(self.jobs.pop()).outcome == "claimed"

        return seconds_each(claim, self.times)


def measure(bench):
    times = bench.size(500, 100)
    for kind in DATABASES:
        url, rows = long_history(bench, kind)
        old, new = Work(url, times), Work(bench.database(kind), times)
        for step in ("call", "delivery", "claim"):
            took = bench.take_turns(old=getattr(old, step), new=getattr(new, step))
            measure = (
                f"{kind}: a {step} with {rows:,} operations, events and tasks stored, against none"
            )
            yield Row(
                measure, ratios(took["old"], took["new"]), at_most=1.3, note=micros(took["old"])
            )
        for work in (old, new):
            work.ledger.close()
