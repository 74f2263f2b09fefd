"""A guarded call against other ways to make one step durable."""

import operator
import sqlite3
import statistics
from contextlib import closing, contextmanager
from itertools import count
from typing import Annotated, TypedDict

import sqlalchemy
from calls import timed_calls
from dbos import DBOS
from harness import DATABASES, Row, micros, ratios, seconds_each
from history import fill
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from shop import PATH, Shop

effects = []


@DBOS.step()
def step():
    effects.append(1)


@DBOS.workflow()
def workflow():
    step()


def counted(call, times):
    effects.clear()
    seconds = seconds_each(call, times)
    assert len(effects) == times
    return seconds


def durability(ask):
    mode, sync = (ask(f"PRAGMA {name}").fetchone()[0] for name in ("journal_mode", "synchronous"))
    return f"journal_mode={mode}, synchronous={('off', 'normal', 'full', 'extra')[sync]}"


@contextmanager
def dbos(bench, kind, wal):
    if kind == "postgres":
        url, settings = bench.postgres_server, "the same server, fsync and synchronous_commit on"
    else:
        path = bench.database(kind)
        url = f"sqlite:///{path}"
        if wal:
            with closing(sqlite3.connect(path)) as db:
                db.execute("PRAGMA journal_mode = WAL")
    DBOS(
        config={
            "name": "benchmark",
            "system_database_url": url,
            "log_level": "ERROR",
            "run_admin_server": False,
        }
    )
    DBOS.launch()
    try:
        if kind == "sqlite":
            with sqlalchemy.create_engine(url).connect() as connection:
                settings = durability(connection.exec_driver_sql)
        yield workflow, settings
    finally:
        DBOS.destroy()


class State(TypedDict):
    done: Annotated[int, operator.add]


@contextmanager
def langgraph(bench, mode):
    graph = StateGraph(State).add_node("pay", lambda _: effects.append(1) or {"done": 1})
    threads = count()
    with SqliteSaver.from_conn_string(bench.database("sqlite")) as saver:
        saver.setup()
        compiled = graph.add_edge(START, "pay").compile(checkpointer=saver)

        def invoke():
            thread = {"configurable": {"thread_id": str(next(threads))}}
            compiled.invoke({"done": 0}, thread, durability=mode)

        yield invoke, f"durability={mode or 'default'}, {durability(saver.conn.execute)}"


def against(bench, name, kind, peer, target=None):
    shop, times = Shop(bench.database(kind)), bench.size(200)
    with shop.ledger, peer as (call, settings):
        took = bench.take_turns(
            peer=lambda: counted(call, times), ours=lambda: timed_calls(shop, times)
        )
    note = f"{micros(took['peer'])}; {settings}"
    return Row(
        f"{kind}: a call, times faster than {name}",
        ratios(took["peer"], took["ours"]),
        at_least=target,
        note=note,
    )


class PlainLedger:
    """What one writes first: a connection a call, a rollback journal, and a SUM over operations."""

    def __init__(self, path, operations):
        self.path, self.numbers = path, count()
        with closing(sqlite3.connect(path)) as db, db:
            db.execute(
                "CREATE TABLE operations (id TEXT PRIMARY KEY, budget TEXT, state TEXT, amount INT)"
            )
            rows = ((f"old{n}", PATH) for n in range(operations))
            db.executemany("INSERT INTO operations VALUES (?, ?, 'succeeded', 1)", rows)

    def reserve(self):
        with closing(sqlite3.connect(self.path, isolation_level=None)) as db:
            db.execute("BEGIN IMMEDIATE")
            used = "SELECT sum(amount) FROM operations WHERE budget = ? AND state <> 'released'"
            assert db.execute(used, (PATH,)).fetchone()[0] + 1 <= 100_000_000
            db.execute(
                "INSERT INTO operations VALUES (?, ?, 'reserved', 1)", (next(self.numbers), PATH)
            )
            db.execute("COMMIT")


def reserve_against_a_plain_ledger(bench, operations, target):
    fill(url := bench.database("sqlite"), operations=operations)
    shop, plain, times = Shop(url), PlainLedger(bench.database("sqlite"), operations), 16

    def ours():
        quotes = [shop.agent.quote(PATH, "1 USD", action="buy") for _ in range(times)]
        asks = [(q.id, q.id, shop.agent.approve(q.id, q.digest).id) for q in quotes]
        held = shop.ledger.balances(PATH)[0].held.value
        seconds = seconds_each(lambda: shop.agent.reserve(*asks.pop()), times)
        assert shop.ledger.balances(PATH)[0].held.value == held + times
        return seconds

    with shop.ledger:
        took = bench.take_turns(plain=lambda: seconds_each(plain.reserve, times), ours=ours)
    measure = f"sqlite: `reserve`, times faster than a plain ledger at {operations:,} operations"
    note = f"{micros(took['ours'])} against {statistics.median(took['plain']) * 1e6:,.0f} µs"
    return Row(measure, ratios(took["plain"], took["ours"]), at_least=target, note=note)


def measure(bench):
    for kind, target in zip(DATABASES, (6, 2), strict=True):
        yield against(bench, "a DBOS workflow", kind, dbos(bench, kind, wal=False), target)
    yield against(
        bench, "DBOS at its fastest safe setting", "sqlite", dbos(bench, "sqlite", wal=True)
    )
    yield against(bench, "a LangGraph graph", "sqlite", langgraph(bench, None), 4)
    yield against(bench, "LangGraph saving only on exit", "sqlite", langgraph(bench, "exit"))
    yield reserve_against_a_plain_ledger(bench, 32, 3)
    yield reserve_against_a_plain_ledger(bench, bench.size(100_000), 30)
