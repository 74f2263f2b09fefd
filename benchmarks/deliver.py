"""`earmark deliver` from a file, start-up included, against one commit an event."""

import json
import sys
import time

from harness import DATABASES, Row, micros, peak_megabytes, ratios, seconds_each
from support.jobs import shop
from support.sql import sql

import earmark


def fields(number):
    return {"id": f"e{number}", "workflow": "restock", "data": {"sku": number, "boxes": 4}}


def check(database, count):
    assert sql(database, "SELECT count(*), count(DISTINCT event_id) FROM jobs") == [(count, count)]


def from_file(database, file, count):
    with earmark.connect(database) as ledger:
        shop(ledger)
    command = [sys.executable, "-m", "earmark.cli", "deliver", "inventory", file, "--db", database]
    started = time.perf_counter()
    peak = peak_megabytes(*command)
    each = (time.perf_counter() - started) / count
    check(database, count)
    return each, peak


def singly(database, count):
    with earmark.connect(database) as ledger:
        shop(ledger)
        lines = (json.dumps(fields(number)) for number in range(count))
        each = seconds_each(
            lambda: ledger.deliver("inventory", earmark.Event(**json.loads(next(lines)))), count
        )
    check(database, count)
    return each


def measure(bench):
    count, sample = bench.size(100_000), bench.size(3_000)
    file = bench.folder / "events.jsonl"
    file.write_text("".join(f"{json.dumps(fields(number))}\n" for number in range(count)))
    for kind in DATABASES:
        # Each run is a new process on a new ledger, so a round to warm up would warm nothing.
        rounds = [
            (*from_file(bench.database(kind), file, count), singly(bench.database(kind), sample))
            for _ in range(min(bench.rounds, 3))
        ]
        filed, peaks, single = map(list, zip(*rounds, strict=True))
        yield Row(
            f"`deliver` of {count:,} events, against one commit an event, {kind}",
            ratios(single, filed),
            "x faster",
            at_least=3,
            note=f"{micros(filed)} an event, against {micros(single)} over {sample:,} events",
        )
        yield Row(f"its peak memory, {kind}", peaks, "MB", at_most=150)
