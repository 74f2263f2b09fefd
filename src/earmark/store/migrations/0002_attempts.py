"""Count format 1's operations in the limits that are in `attempts`, which now counts them all."""

from __future__ import annotations

import json
from collections import defaultdict

from earmark.store.driver import Connection
from earmark.values.amount import ATTEMPTS, ONE
from earmark.values.clock import from_epoch, to_micros
from earmark.values.limit import Limit, window_end
from earmark.values.names import MAX_INTEGER

_BUDGETS = "SELECT path, limits, timezone FROM budgets WHERE limits LIKE ?"
_UNCOUNTED = (
    "SELECT rates, dispatched_at, created_at, settled_at FROM operations "
    "WHERE (budget = ? OR (budget >= ? AND budget < ?)) AND unit <> ?"
)
_ADD = (
    "INSERT INTO counters (budget, ends, unit, span, held, committed, released) "
    "VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (budget, ends, unit, span) DO UPDATE SET "
    "held = counters.held + excluded.held, committed = counters.committed + excluded.committed, "
    "released = counters.released + excluded.released"
)


def fill(connection: Connection) -> None:
    for path, texts, timezone in connection.exchange([(_BUDGETS, (f"% {ATTEMPTS}%",))]):
        limits = map(Limit.parse, json.loads(texts))
        if not (windows := [limit.window for limit in limits if limit.amount.unit == ATTEMPTS]):
            continue
        totals: dict[tuple[int, str], list[int]] = defaultdict(lambda: [0, 0, 0])
        rows = connection.exchange([(_UNCOUNTED, (path, path + "/", path + "0", ATTEMPTS))])
        for rates, dispatched_at, created_at, settled_at in rows:
            if ATTEMPTS in json.loads(rates or "{}"):
                continue
            figure = 0 if settled_at is None else 2 if dispatched_at is None else 1
            totals[MAX_INTEGER, "lifetime"][figure] += ONE
            for window in windows if settled_at is not None else ():
                if ends := window_end(window, timezone, from_epoch(dispatched_at or created_at)):
                    totals[to_micros(ends), window.value][figure] += ONE
        for (end, span), figures in totals.items():
            connection.exchange([(_ADD, (path, end, ATTEMPTS, span, *figures))])
