"""How hard a database works on each query: SQLite's steps, or the rows that PostgreSQL reads."""

import re
from collections import Counter
from itertools import count

import pytest

from earmark.store.postgres import PostgresConnection
from earmark.store.sqlite import SQLiteConnection

ROWS_READ = """(
    SELECT sum(pg_stat_get_xact_tuples_fetched(oid)
        + CASE relkind WHEN 'r' THEN pg_stat_get_xact_tuples_returned(oid) ELSE 0 END)
    FROM pg_class WHERE oid IN (
        SELECT unnest(ARRAY[indrelid, indexrelid]) FROM pg_index
        WHERE indrelid = ANY (CAST('{jobs,events,budgets,resources,journal,operations,quotes,approvals,counters,roles,job_queues,notifications,outbox,destinations,terms,bookings,refusals}' AS regclass[]))
    )
)"""


def steps_of(exchange, connection, statement):
    steps = count()
    connection.db.set_progress_handler(lambda: next(steps) < 0, 1)
    exchange(connection, [statement])
    connection.db.set_progress_handler(None)
    return next(steps)


def rows_of(exchange, connection, statement):
    before = f"SELECT set_config('test.before', CAST({ROWS_READ} AS text), true)", ()
    since = f"SELECT {ROWS_READ} - CAST(current_setting('test.before') AS bigint)", ()
    return exchange(connection, [before, statement, since])[0][0]


def effort_of(backend, work):
    """Run something, and give the most steps or rows that each of its queries took."""
    kind, measure = {
        "sqlite": (SQLiteConnection, steps_of),
        "postgres": (PostgresConnection, rows_of),
    }[backend]
    exchange, most = kind.exchange, Counter()

    def measured(connection, statements):
        rows, (text, _) = exchange(connection, statements), statements[-1]
        if text.startswith("SELECT") and not re.search("pg_|set_config", text):
            most[text] = max(most[text], measure(exchange, connection, statements[-1]))
        return rows

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kind, "exchange", measured)
        work()
    return most


def grown(small, large, by):
    """The queries that took more the second time, with what they took."""
    return {text.partition("FROM")[2]: n for text, n in large.items() if n > small[text] + by}


def total_effort(backend, work):
    """Run something, and add up the steps of all its statements, or the rows of all its queries."""
    if backend == "postgres":
        exchange, rows = PostgresConnection.exchange, []

        def measured(connection, statements):
            answer = exchange(connection, statements)
            text, _ = statements[-1]
            if text.startswith("SELECT") and not re.search("pg_|set_config", text):
                rows.append(rows_of(exchange, connection, statements[-1]))
            return answer

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(PostgresConnection, "exchange", measured)
            work()
        return sum(rows)
    exchange, steps = SQLiteConnection.exchange, count()

    def counted(connection, statements):
        connection.db.set_progress_handler(lambda: next(steps) < 0, 1)
        try:
            return exchange(connection, statements)
        finally:
            connection.db.set_progress_handler(None)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SQLiteConnection, "exchange", counted)
        work()
    return next(steps)
