"""The auditor's view of a ledger: its tables, read by plain SQL on a connection of its own.

Times are microseconds and amounts are millionths. Nothing here comes from Earmark's code.
"""

import json
from collections import namedtuple
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from functools import lru_cache

SECOND = MILLION = 10**6
DAY = 86_400 * SECOND
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
CHAINS = "", "acme", "beta"

Limit = namedtuple("Limit", "amount unit window length")
Entry = namedtuple("Entry", "chain seq command kind subject facts")

COLUMNS = {
    "budgets": "path limits spenders approvers reconcilers approve_above quorum timezone frozen "
    "owner job_id declared",
    "rates": "unit rates",
    "resources": "id version allowed actors",
    "sources": "name authoritative",
    "workflows": "name actor budget sources versions overlap lease max_attempts recheck max_wait "
    "budgets",
    "quotes": "id, budget, proposer, action, amount, unit, rates, resource, version, expires_at, "
    "digest, job_id, escalated, args IS NULL AS pruned, labels, asked, "
    "rejected IS NOT NULL AS turned_down",
    "approvals": "id quote_id state votes",
    "operations": "id state budget actor action amount held committed credited unit quote_id "
    "approval_id job_id dispatched_at deadline disputed idempotency_key labels observed reference "
    "pending reversed outside",
    "jobs": "id state workflow workflow_version budget source event_id resource version "
    "expires_at attempts due_at waiting_for created_at waited_since",
    "events": "source || '/' || id || '/' || variant AS name, outcome, job_id",
}
_IN_FORMAT_1 = {
    **dict.fromkeys(["pending", "reversed", "outside"], "0"),
    **dict.fromkeys(["asked", "reference"], "NULL"),
    **dict.fromkeys(["observed", "budgets"], "'[]'"),
    "labels": "'{}'",
    "turned_down": "escalated = 1",
}
"""What the columns that format 2 adds must hold for a row that was written before it."""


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
    return [read_limit(words) for words in json.loads(text)]


def read_limit(words):
    number, unit, window, *more = (words.replace("/", " ") + " lifetime").split()
    length = None
    if window.isdigit():
        seconds = {"minute": 60, "hour": 3600, "day": 86_400}[more[0].removesuffix("s")]
        window, length = "rolling", int(window) * seconds * SECOND
    return Limit(int(Fraction(number) * MILLION), unit, window, length)


@lru_cache(1024)
def _rates(text):
    return {unit: Fraction(rate) for unit, rate in json.loads(text, parse_float=str).items()}


_json = lru_cache(1024)(json.loads)
_LISTS = "spenders approvers reconcilers actors sources versions votes version labels budgets"
_READERS = {"limits": _limits, "approve_above": _limits, "rates": _rates, "digest": bytes.hex}
_READERS |= dict.fromkeys(_LISTS.split(), _json)
_READERS["idempotency_key"] = bytes.hex
_READERS["asked"] = lambda text: [(budget, rule) for budget, rule, _ in _json(text)]
_READERS["observed"] = lambda text: [tuple(seen) for seen in _json(text)]


class _Table:
    def __init__(self, name, columns):
        listed = columns.split(", ") if "," in columns else columns.split()
        names = [column.split()[-1] for column in listed]
        self.name, self.record = name, namedtuple(name.removesuffix("s"), names)
        older = [_IN_FORMAT_1.get(*pair) for pair in zip(names, listed, strict=True)]
        self.select = {
            format: f"SELECT {', '.join(some)} FROM {name} ORDER BY 1"
            for format, some in ((1, older), (2, listed))
        }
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
        # These are not read from the ledger. The auditor fills them from the requests that it sees.
        self.labels, self.rules, self.grants, self.granted, self.rejections = {}, {}, {}, {}, []

    def next(self, sql, format=2):
        """Read the ledger again. `changes` lists each table's (before, after) pairs."""
        newer = " UNION ALL ".join(
            f"SELECT {', '.join(Entry._fields)} FROM journal WHERE chain = ? AND seq > ?"
            for _ in CHAINS
        )
        places = [value for place in self.heads.items() for value in place]
        *tables, journal = sql.read([table.select[format] for table in _TABLES], newer, places)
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
