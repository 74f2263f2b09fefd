"""A guarded call against the floor: a one-row durable commit on the same database."""

import asyncio
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from unittest import mock

import apsw
import psycopg
from harness import DATABASES, Row, micros, ratios, seconds_each
from shop import PATH, Shop
from support.sql import sql

import earmark
from earmark.store.sqlite import SQLiteConnection


def one_row_commit(bench, kind):
    """The plainest durable write that each driver offers, on a kept connection."""
    if kind == "sqlite":
        db = apsw.Connection(bench.database(kind))
        db.execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL").fetchall()
        db.execute("CREATE TABLE floor (id INTEGER PRIMARY KEY, note TEXT)")
        return lambda: db.execute("INSERT INTO floor (note) VALUES (?)", ("a note",))
    db = bench.enter_context(psycopg.connect(bench.postgres_server, autocommit=True))
    db.execute("CREATE TABLE earmark_floor (id bigserial PRIMARY KEY, note text)")
    bench.callback(db.execute, "DROP TABLE earmark_floor")
    return lambda: db.execute("INSERT INTO earmark_floor (note) VALUES (%s)", ("a note",))


def timed_calls(shop, times):
    with shop.agent.task(PATH):
        seconds = seconds_each(shop.call, times)
    shop.check()
    return seconds


def against_the_floor(bench, kind):
    url, times = bench.database(kind), bench.size(1000)
    shop, commit = Shop(url), one_row_commit(bench, kind)
    with shop.agent.task(PATH):
        shop.buy(order := shop.new_order(), 1)

    def replays():
        heads = sql(url, "SELECT * FROM heads")
        with shop.agent.task(PATH):
            seconds = seconds_each(lambda: shop.buy(order, 1), times)
        assert sql(url, "SELECT * FROM heads") == heads
        shop.check()
        return seconds

    size, calls = stored_bytes(url, kind), shop.effects
    took = bench.take_turns(
        floor=lambda: seconds_each(commit, times),
        call=lambda: timed_calls(shop, times),
        replay=replays,
    )
    note = f"{micros(took['call'])} against {micros(took['floor'])}"
    yield Row(
        f"{kind}: a call, in one-row commits",
        ratios(took["call"], took["floor"]),
        at_most=9,
        note=note,
    )
    faster = ratios(took["call"], took["replay"])
    yield Row(
        f"{kind}: a replay, times faster than a call",
        faster,
        at_least=4,
        note=micros(took["replay"]),
    )
    grown = (stored_bytes(url, kind) - size) / (shop.effects - calls)
    yield Row(f"{kind}: bytes stored for a call", [grown], "B", at_most=2000)
    shop.ledger.close()


def statements_alone(bench):
    """What no tuning of the Python can remove: calls' SQL, recorded and then played straight to apsw."""
    Shop(url := bench.database("sqlite")).ledger.close()
    db = apsw.Connection(shutil.copy(url, bench.database("sqlite")))
    db.execute("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON").fetchall()
    shop, times, recorded = Shop(url), bench.size(1000), []
    exchange = SQLiteConnection.exchange

    def record(connection, statements):
        recorded.extend(statements)
        return exchange(connection, statements)

    def play():
        recorded.clear()
        with mock.patch.object(SQLiteConnection, "exchange", record):
            timed_calls(shop, times)
        return seconds_each(lambda: [db.execute(*one).fetchall() for one in recorded], 1) / times

    commit = one_row_commit(bench, "sqlite")
    with shop.ledger:
        took = bench.take_turns(floor=lambda: seconds_each(commit, times), alone=play)
    assert db.execute("SELECT count(*) FROM operations").get == shop.effects
    alone = ratios(took["alone"], took["floor"])
    return Row("sqlite: a call's SQL alone, in one-row commits", alone, note=micros(took["alone"]))


def stored_bytes(url, kind):
    if kind == "sqlite":
        sql(url, "PRAGMA wal_checkpoint(TRUNCATE)")
        return os.path.getsize(url)
    size = "SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace"
    return int(sql(url, size)[0][0])


def async_callers(bench, kind):
    url = bench.database(kind)
    shop = Shop(url)

    async def rate(callers, each):
        async def caller():
            for _ in range(each):
                await shop.buy_async(shop.new_order(), 1)

        async with await earmark.connect_async(url) as ledger, ledger.acting_as("agent").task(PATH):
            await caller()
            started = time.perf_counter()
            await asyncio.gather(*(caller() for _ in range(callers)))
            seconds = time.perf_counter() - started
        shop.check()
        return callers * each / seconds

    rates = bench.take_turns(
        one=lambda: asyncio.run(rate(1, bench.size(300))),
        many=lambda: asyncio.run(rate(64, bench.size(30, 3))),
    )
    note = f"{statistics.median(rates['many']):,.0f} against {statistics.median(rates['one']):,.0f} calls/s"
    yield Row(
        f"{kind}: 64 async callers, against one",
        ratios(rates["many"], rates["one"]),
        at_least=5,
        note=note,
    )
    shop.ledger.close()


def keep_calling(url, ready, seconds, ledger=None):
    """Each call's duration, from the moment that all callers are ready."""
    shop, durations = Shop(url), []
    with shop.ledger, (ledger or shop.ledger).acting_as("agent").task(PATH):
        ready.wait(120)
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            durations.append(seconds_each(shop.call, 1))
    assert shop.effects == len(durations)
    return durations


def contention(bench, kind):
    seconds = max(1, 5 * bench.scale)
    spawn = multiprocessing.get_context("spawn")
    manager = bench.enter_context(spawn.Manager())
    for name, count in (("threads", 16), ("processes", 8)):
        shop = Shop(url := bench.database(kind))
        shared = shop.ledger if name == "threads" else None
        arguments = url, manager.Barrier(count), seconds, shared
        with ThreadPoolExecutor(count) if shared else ProcessPoolExecutor(count, spawn) as pool:
            callers = [pool.submit(keep_calling, *arguments) for _ in range(count)]
            each = [caller.result() for caller in callers]
        durations = sorted(duration for one in each for duration in one)
        shop.check(len(durations))
        fewest = min(map(len, each)) / statistics.mean(map(len, each))
        note = f"99th percentile {durations[len(durations) * 99 // 100] * 1e3:.0f} ms, longest {durations[-1] * 1e3:.0f} ms; the least served had {fewest:.0%} of an even share"
        yield Row(
            f"{kind}: {count} {name} on one budget",
            [len(durations) / seconds],
            "calls/s",
            note=note,
        )
        shop.ledger.close()


def start_up(bench):
    def python(*arguments):
        command = [sys.executable, *arguments]
        return lambda: seconds_each(
            lambda: subprocess.run(command, check=True, capture_output=True), 3
        )

    core = "import apsw; from pydantic import AnyUrl, BaseModel, Field, TypeAdapter"
    took = bench.take_turns(
        core=python("-c", core),
        bare=python("-c", "import earmark"),
        used=python("-c", "from earmark import action, connect"),
        cli=python("-c", "import typer, rich.console, rich.table"),
        help=python("-m", "earmark.cli", "--help"),
    )
    yield Row(
        "`import earmark`, against its dependencies",
        ratios(took["bare"], took["core"]),
        at_most=1.5,
        note="names load on first use",
    )
    yield Row(
        "`from earmark import action, connect`, against the same",
        ratios(took["used"], took["core"]),
        note=micros(took["used"]),
    )
    yield Row(
        "`earmark --help`, against typer and rich", ratios(took["help"], took["cli"]), at_most=1.5
    )


def measure(bench):
    for kind in DATABASES:
        yield from against_the_floor(bench, kind)
        yield from async_callers(bench, kind)
        yield from contention(bench, kind)
    yield statements_alone(bench)
    yield from start_up(bench)
