"""The auditor's view of a ledger: its tables, read by plain SQL on a connection of its own.

Times are microseconds and amounts are millionths. Nothing here comes from Earmark's code.
"""

import json
from collections import namedtuple
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from functools import lru_cache

SECOND = MILLION = 10**6
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
CHAINS = "", "acme", "beta"

Limit = namedtuple("Limit", "amount unit window")
Entry = namedtuple("Entry", "chain seq command kind subject facts")

COLUMNS = {
    "budgets": "path limits spenders approvers reconcilers approve_above quorum timezone frozen "
    "owner job_id",
    "rates": "unit rates",
    "resources": "id version allowed actors",
    "sources": "name authoritative",
    "workflows": "name actor budget sources versions overlap lease max_attempts recheck max_wait",
    "quotes": "id, budget, proposer, action, amount, unit, rates, resource, version, expires_at, "
    "digest, job_id, escalated, args IS NULL AS pruned",
    "approvals": "id quote_id state votes",
    "operations": "id state budget actor action amount held committed credited unit quote_id "
    "approval_id job_id dispatched_at deadline disputed",
    "jobs": "id state workflow workflow_version budget source event_id resource version "
    "expires_at attempts due_at waiting_for created_at waited_since",
    "events": "source || '/' || id || '/' || variant AS name, outcome, job_id",
}


class Broken(AssertionError):
    """A promise does not hold."""


def expect(holds, promise, *facts):
    if not holds:
        raise Broken("\n  ".join([promise, *map(str, facts)]))


def micros(moment):
    return moment and (moment - EPOCH) // timedelta(microseconds=1)


def millionths(amount):
    return int(amount.value * MILLION)


@lru_cache(1024)
def _limits(text):
    limits = []
    for words in json.loads(text):
        number, unit, window = (words.replace("/", " ") + " lifetime").split()[:3]
        limits.append(Limit(int(Fraction(number) * MILLION), unit, window))
    return limits


@lru_cache(1024)
def _rates(text):
    return {unit: Fraction(rate) for unit, rate in json.loads(text, parse_float=str).items()}


_json = lru_cache(1024)(json.loads)
_LISTS = "spenders approvers reconcilers actors sources versions votes version"
_READERS = {"limits": _limits, "approve_above": _limits, "rates": _rates, "digest": bytes.hex}
_READERS |= dict.fromkeys(_LISTS.split(), _json)


class _Table:
    def __init__(self, name, columns):
        listed = columns.split(", ") if "," in columns else columns.split()
        names = [column.split()[-1] for column in listed]
        self.name, self.record = name, namedtuple(name.removesuffix("s"), names)
        self.select = f"SELECT {', '.join(listed)} FROM {name} ORDER BY 1"
        self.readers = [(i, _READERS[name]) for i, name in enumerate(names) if name in _READERS]

    def read(self, row):
        values = list(row)
        for i, reader in self.readers:
            if values[i] is not None:
                values[i] = reader(values[i])
        return self.record._make(values)


_TABLES = [_Table(name, columns) for name, columns in COLUMNS.items()]


class Books:
    """One moment. Each table is a dict by its first column, and `entries` are the new ones."""

    def __init__(self):
        vars(self).update({name: {} for name in COLUMNS})
        self.rows = {name: [] for name in COLUMNS}
        self.changes = {name: [] for name in COLUMNS}
        self.heads, self.entries = dict.fromkeys(CHAINS, 0), []

    def next(self, sql):
        """Read the ledger again. `changes` lists each table's (before, after) pairs."""
        newer = " UNION ALL ".join(
            f"SELECT {', '.join(Entry._fields)} FROM journal WHERE chain = ? AND seq > ?"
            for _ in CHAINS
        )
        places = [value for place in self.heads.items() for value in place]
        *tables, journal = sql.read([table.select for table in _TABLES], newer, places)
        after = object.__new__(Books)
        vars(after).update(vars(self), rows={}, changes={}, heads=dict(self.heads))
        for table, rows in zip(_TABLES, tables, strict=True):
            name = table.name
            after.rows[name], after.changes[name] = rows, []
            if rows == self.rows[name]:
                continue
            known, records = set(self.rows[name]), dict(getattr(self, name))
            for row in rows:
                if row not in known:
                    record = table.read(row)
                    after.changes[name].append((records.get(row[0]), record))
                    records[row[0]] = record
            expect(len(records) == len(rows), f"No row of {name} is ever removed")
            setattr(after, name, records)
        after.entries = [Entry(*row[:-1], json.loads(row[-1])) for row in sorted(journal)]
        after.heads.update((entry.chain, entry.seq) for entry in after.entries)
        return after

    def path(self, path):
        """The budgets from the root down."""
        return [self.budgets[step] for step in _steps(path) if step in self.budgets]


@lru_cache(1024)
def _steps(path):
    parts = path.split("/")
    return ["/".join(parts[: depth + 1]) for depth in range(len(parts))]
