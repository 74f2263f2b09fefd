"""Large ledgers that pass `verify`, made by copying one real call and one real job under new ids.

Each copy has its own digest, key and journal entries, and is counted in its budgets. They are one
second apart, and end at the present.
"""

import json
from collections import Counter
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache
from hashlib import sha256
from types import SimpleNamespace

import apsw
import psycopg
from shop import PATH, Shop

import earmark
from earmark.spending import terms
from earmark.spending.labelled import labels_digest
from earmark.spending.meters import meters_for, tally
from earmark.values.clock import from_epoch, to_micros
from earmark.values.digest import fingerprint
from earmark.values.names import lineage

BATCH = 20_000
SECOND, DAY = 10**6, 86_400 * 10**6
TASK = f"{PATH}/done"
FEW = 1000


def long_history(bench, kind):
    """The address and size of a ledger with a million of everything. A run makes it only once."""
    return _history(bench.whole_run, kind), bench.size(1_000_000, 2 * FEW)


@cache
def _history(whole_run, kind):
    return of_size(whole_run.database(kind), whole_run.size(1_000_000, 2 * FEW))


def of_size(url, count):
    """That many calls, tasks and events, with ten calls for each customer."""
    fill(url, operations=count, events=count, tasks=count, customers=count // 10)
    return url


def fill(url, operations=0, events=0, tasks=0, customers=0):
    """Add that many finished calls, events with finished jobs, and tasks, under acme/support/team.

    The first calls have a task each, as far as `tasks` go. Every job has one too. The key of
    call n is `order_of(n)`. With `customers`, it has a reference and the labels `labels_of(n, ...)`.
    """
    shop = Shop(url)
    with shop.ledger as ledger:
        with shop.agent.task(TASK, limit="5 USD", labels=labels_of(-1, customers)):
            shop.call()
        ledger.set_workflow("past", actor="agent", budget=PATH, sources=["past"])
        job_id = ledger.deliver("past", earmark.Event(id="first", workflow="past")).job_id
        ledger.finish_job(job_id, ledger.claim_job(job_id).lease)
        [operation] = ledger.operations(budget=TASK)
        budgets = [ledger.budget(path) for path in lineage(PATH)]
    count = max(operations, events, tasks)
    with (Postgres if url.startswith("postgres") else SQLite).loading(url) as db:
        past = Past(db, operation, job_id, to_micros(operation.created_at) - count * SECOND)
        past.customers = customers
        for start in range(0, count, BATCH):
            for n in range(start, min(count, start + BATCH)):
                if n < events:
                    past.job(n)
                if n < max(tasks, events):
                    past.task(n)
                if n < operations:
                    past.call(n, in_task=n < tasks)
            past.flush()
        past.finish(budgets)


def order_of(n):
    return f"past-{n}"


def labels_of(n, customers):
    if not customers:
        return {}
    return {"customer": f"c{n % customers}", "order": order_of(n), "payee": f"p{n % 5}"}


class Past:
    customers = 0

    def __init__(self, db, operation, job_id, start):
        self.db, self.operation, self.job_id, self.start = db, operation, job_id, start
        self.originals = {
            table: db.select(f"SELECT * FROM {table} WHERE {column} = '{value}'")[0]
            for table, column, value in [
                ("budgets", "path", TASK),
                ("counters", "budget", TASK),
                ("quotes", "id", operation.quote_id),
                ("approvals", "id", operation.approval_id),
                ("operations", "id", operation.id),
                ("events", "id", "first"),
                ("jobs", "id", job_id),
                ("journal", "subject", job_id),
            ]
        }
        self.rows = {table: [] for table in (*self.originals, "terms")}
        self.entries = {
            subject: db.select(f"SELECT * FROM journal WHERE subject = '{subject}' ORDER BY seq")
            for subject in (TASK, operation.id, "past/first", job_id)
        }
        [head] = db.select("SELECT * FROM heads WHERE chain = 'acme'")
        self.seq, self.hash = head["seq"], head["hash"]
        self.ledger_id = db.select("SELECT id FROM earmark")[0]["id"]
        self.document = _document(self.originals["quotes"], operation.amount)
        self.labels_digest = labels_digest(operation)
        self.days = Counter()

    def job(self, n):
        at, id, event = self.start + n * SECOND, _in_order("job", n), fingerprint(str(n))
        self.add("events", id=event, job_id=id, received_at=at)
        self.add("jobs", id=id, event_id=event, created_at=at, finished_at=at)
        self.record("past/first", f"past/{event}", at, (self.job_id, id))
        self.record(self.job_id, id, at)

    def task(self, n):
        self.add("budgets", path=_task(n))
        self.record(TASK, _task(n), self.start + n * SECOND)

    def call(self, n, in_task):
        at, budget = self.start + n * SECOND, _task(n) if in_task else PATH
        id, quote, approval = (
            f"op_{fingerprint(str(n))[:24]}",
            _in_order("q", n),
            _in_order("ap", n),
        )
        digest = sha256((self.document % (budget, quote)).encode()).digest()
        labels, key = labels_of(n, self.customers), [order_of(n)]
        about = {"labels": json.dumps(labels, separators=(",", ":")), "key": json.dumps(key)}
        self.rows["terms"] += terms.rows_for("operation", from_epoch(at), id, labels, key)
        self.add("quotes", id=quote, budget=budget, digest=digest, created_at=at, **about)
        self.add("approvals", id=approval, quote_id=quote, budget=budget, operation_id=id)
        self.add(
            "operations",
            id=id,
            budget=budget,
            quote_id=quote,
            approval_id=approval,
            idempotency_key=bytes.fromhex(fingerprint(self.ledger_id, id)),
            created_at=at,
            dispatched_at=at,
            settled_at=at,
            reference=f"re_{n}" if labels else None,
            **about,
        )
        if in_task:
            self.add("counters", budget=budget)
        changes = [(self.originals["quotes"]["digest"].hex(), digest.hex())]
        if labels:
            copy = SimpleNamespace(labels=labels, erased=None)
            changes.append((self.labels_digest, labels_digest(copy)))
        self.record(self.operation.id, id, at, *changes)
        self.days[at - at % DAY] += 1

    def add(self, table, **changes):
        self.rows[table].append(tuple((self.originals[table] | changes).values()))

    def record(self, original, subject, at, *changes):
        for entry in self.entries[original]:
            self.seq += 1
            command, actor, kind = entry["command"], entry["actor"], entry["kind"]
            facts = entry["facts"]
            for old, new in changes:
                facts = facts.replace(old, new)
            text = f"{self.hash.hex()}\0acme\0{self.seq}\0{at}\0{command.hex()}\0{actor}\0{kind}"
            self.hash = sha256(f"{text}\0{subject}\0{facts}".encode()).digest()
            row = {"seq": self.seq, "at": at, "subject": subject, "facts": facts, "hash": self.hash}
            self.rows["journal"].append(tuple((entry | row).values()))

    def flush(self):
        for table, rows in self.rows.items():
            if rows:
                self.db.insert(table, len(rows[0]), rows)
                rows.clear()

    def finish(self, budgets):
        self.db.run("UPDATE heads SET seq = ?, hash = ? WHERE chain = 'acme'", self.seq, self.hash)
        totals = {}
        for day, calls in self.days.items():
            sent = replace(self.operation, dispatched_at=from_epoch(day))
            tally(totals, meters_for(budgets, sent), sent, calls)
        for key, figures in totals.items():
            self.db.run(
                "INSERT INTO counters VALUES (?, ?, ?, ?, ?, ?, ?) "
                "ON CONFLICT (budget, ends, unit, span) "
                "DO UPDATE SET committed = counters.committed + excluded.committed",
                *key,
                *figures,
            )


def _in_order(kind, n):
    """Like the ids that the ledger makes, these sort by age."""
    return f"{kind}_{n:023x}"


def _task(n):
    return f"{PATH}/{_in_order('job', n)}"


def _document(quote, amount):
    """What a quote's digest is taken of, with gaps for its budget and its id."""
    expiry = f"{from_epoch(quote['expires_at']):%Y-%m-%dT%H:%M:%S.%fZ}"
    texts = {"budget": "%s", "id": "%s", "args": quote["args_digest"].hex(), "expires_at": expiry}
    texts |= {name: quote[name] for name in ("proposer", "action", "unit")}
    fields = {name: f"s:{text}" for name, text in texts.items()}
    fields |= {"amount": f"n:{amount.value}", "rates": {}, "resource": None, "version": None}
    document = json.dumps(["earmark/quote/1", fields], sort_keys=True, separators=(",", ":"))
    assert sha256((document % (quote["budget"], quote["id"])).encode()).digest() == quote["digest"]
    return document


class SQLite:
    def __init__(self, connection):
        self.connection = connection

    @classmethod
    @contextmanager
    def loading(cls, path):
        """Indexes are quicker to build at the end than to keep up."""
        with closing(apsw.Connection(path)) as connection:
            db = cls(connection)
            db.run("PRAGMA journal_mode = OFF; PRAGMA cache_size = -400000; BEGIN")
            indexes = db.select("SELECT * FROM sqlite_schema WHERE type = 'index' AND sql NOTNULL")
            for index in indexes:
                db.run(f"DROP INDEX {index['name']}")
            yield db
            for index in indexes:
                db.run(index["sql"])
            db.run("COMMIT; PRAGMA journal_mode = WAL")

    def run(self, sql, *values):
        self.connection.execute(sql, values).fetchall()

    def select(self, sql):
        cursor = self.connection.execute(sql)
        return [dict(zip([c[0] for c in cursor.description], row, strict=True)) for row in cursor]

    def insert(self, table, width, rows):
        self.connection.executemany(f"INSERT INTO {table} VALUES (?{', ?' * (width - 1)})", rows)


class Postgres(SQLite):
    @classmethod
    @contextmanager
    def loading(cls, url):
        server, _, schema = url.partition("schema=")
        with psycopg.connect(server.rstrip("?&"), row_factory=psycopg.rows.dict_row) as connection:
            db = cls(connection)
            db.run(f"SET search_path = {schema or 'earmark'}; SET maintenance_work_mem = '256MB'")
            later = db.select(
                "SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) "
                "AS remove, format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, "
                "conname, pg_get_constraintdef(oid)) AS restore FROM pg_constraint "
                "WHERE contype = 'f' AND connamespace = current_schema()::regnamespace "
                "UNION ALL SELECT 'DROP INDEX ' || indexname, indexdef FROM pg_indexes "
                "WHERE schemaname = current_schema() AND indexdef NOT LIKE 'CREATE UNIQUE%'"
            )
            for one in later:
                db.run(one["remove"])
            yield db
            for one in later:
                db.run(one["restore"])
            tables = db.select(
                "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
            )
            connection.commit()
            connection.autocommit = True
            db.run(f"VACUUM ANALYZE {', '.join(table['tablename'] for table in tables)}")

    def run(self, sql, *values):
        self.connection.execute(sql.replace("?", "%s"), values or None)

    def select(self, sql):
        return self.connection.execute(sql).fetchall()

    def insert(self, table, width, rows):
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
