"""PostgreSQL through psycopg: named locks, and one round trip for many statements."""

from __future__ import annotations

import logging
import re
import selectors
import time
from binascii import hexlify
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import lru_cache, partial
from hashlib import blake2b
from typing import Any, cast
from urllib.parse import unquote

import psycopg
from psycopg import pq
from psycopg.adapt import Transformer
from psycopg.conninfo import conninfo_to_dict

from earmark.store.driver import PATIENCE, Collision, Connection, Disconnected, Mode
from earmark.store.table import Escapable, Row, Statement, in_ascii
from earmark.store.tx import root_lock
from earmark.values.clock import from_epoch
from earmark.values.errors import Corrupt, InvalidInput, Unavailable

log = logging.getLogger("earmark")

_SILENCE = 2 * PATIENCE
_MIGRATION_SILENCE = 3600.0
"""One step of a migration may read or work on a whole table."""
_MAX_PREPARED = 500
_MOST_ROOTS_LOCKED = 1000
"""By a migration. PostgreSQL has room for about 6,400 locks by default."""
_CLOCK = "SELECT CAST(extract(epoch FROM clock_timestamp()) * 1000000 AS bigint)"
# An aggregate has seen every row before the other columns are worked out.
_LOCK = f"{_CLOCK}, count(pg_advisory_xact_lock(key)) FROM unnest(CAST(? AS bigint[])) AS key"
_BEGIN = {
    Mode.WRITE: "BEGIN ISOLATION LEVEL READ COMMITTED",
    Mode.READ: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
}
_TYPES = {"TEXT": 'TEXT COLLATE "C"', "INTEGER": "BIGINT", "BLOB": "BYTEA"}
_FAILED = (pq.ExecStatus.FATAL_ERROR, pq.ExecStatus.PIPELINE_ABORTED)
_SYNC, _BAD = pq.ExecStatus.PIPELINE_SYNC, pq.ConnStatus.BAD
_WIRE: dict[type, Callable[[Any], bytes | None]] = {
    str: str.encode,
    Escapable: str.encode,
    int: b"%d".__mod__,
    bytes: lambda value: b"\\x" + hexlify(value),
    type(None): {}.get,
}
_WIRE_NOT_UTF8 = _WIRE | {Escapable: lambda text: in_ascii(text).encode()}
_USE_UTF8 = "Dump the ledger, and restore it into a database made with `createdb --encoding=UTF8`."


def _as_text(value: object) -> bytes:
    return str(value).encode()


class Postgres:
    dialect = "postgres"
    remote = True

    def __init__(self, url: str) -> None:
        address, _, query = url.partition("?")
        options = [option for option in query.split("&") if option]
        schemas = [unquote(o.removeprefix("schema=")) for o in options if o.startswith("schema=")]
        self.schema = schemas[-1] if schemas else "earmark"
        if not re.fullmatch(r"[a-z_][a-z0-9_]{0,62}", self.schema):
            raise InvalidInput("Name the schema with lower-case letters, digits and '_'.")
        rest = "&".join(option for option in options if not option.startswith("schema="))
        try:
            given = conninfo_to_dict(f"{address}?{rest}" if rest else address)
        except psycopg.Error:
            # libpq's own message would repeat the password.
            raise InvalidInput(
                "That PostgreSQL URL cannot be read. Write postgresql://user:password@host/database"
                ", with special characters percent-encoded."
            ) from None
        defaults = {"connect_timeout": 5, "application_name": "earmark", "client_encoding": "UTF8"}
        if "," in str(given.get("host", given.get("hostaddr"))):
            # Of several hosts, libpq would otherwise take the first that answers, standby or not.
            defaults["target_session_attrs"] = "read-write"
        self._conninfo = psycopg.conninfo.make_conninfo("", **(defaults | given))  # type: ignore[arg-type]
        port = f":{given['port']}" if "port" in given else ""
        self.location = f"postgresql://{given.get('host', '')}{port}/{given.get('dbname', '')}"

    def connect(self) -> PostgresConnection:
        try:
            raw = psycopg.connect(self._conninfo, autocommit=True, prepare_threshold=None)
        except psycopg.Error as error:
            cause = str(error).strip().splitlines()[0]
            fix = "Check the URL, and that the server is running."
            if re.search(r'database ".*" does not exist', cause):
                fix = "Check the URL, or create the database with createdb."
            raise Unavailable(f"{self.location} cannot be reached: {cause}. {fix}") from error
        connection = PostgresConnection(raw, self.schema, self.location)
        try:
            connection.set_up()
        except BaseException:
            connection.close()
            raise
        return connection

    def tables(self, connection: Connection) -> list[str]:
        sql = "SELECT tablename FROM pg_tables WHERE schemaname = ? ORDER BY 1"
        return [name for (name,) in connection.exchange([(sql, (self.schema,))])]

    def holds_ledger(self, connection: Connection) -> bool:
        tables = self.tables(connection)
        if tables and "earmark" not in tables:
            raise InvalidInput(
                f"The schema {self.schema} at {self.location} is not an Earmark ledger, and was "
                "left as it is. Add ?schema=NAME to the URL to choose another."
            )
        if tables:
            # The search path skips a schema that the role may not use, which would look like damage.
            connection.exchange([(f'SELECT 1 FROM "{self.schema}".earmark', ())])
        return bool(tables)

    def lock_everything(self, connection: Connection) -> None:
        # Writers take tables in any order, so locking the tables of a busy ledger would deadlock.
        # With the roots' locks taken first, writers wait where they hold no table yet.
        busiest = f"SELECT chain FROM heads ORDER BY seq DESC LIMIT {_MOST_ROOTS_LOCKED}"
        roots = sorted(root_lock(chain) for (chain,) in connection.exchange([(busiest, ())]))
        tables = ", ".join(f'"{name}"' for name in self.tables(connection))
        connection.exchange([_lock(self.schema, roots), (f"LOCK TABLE {tables}", ())])
        cast("PostgresConnection", connection).allow_long_steps()

    def prepare(self, connection: Connection) -> None:
        if not connection.utf8:
            log.warning(
                "%s is not a UTF-8 database, so a request with a character that its encoding lacks "
                "is refused. %s",
                self.location,
                _USE_UTF8,
            )
        sql = (
            "SELECT name, setting FROM pg_settings "
            "WHERE name IN ('fsync', 'synchronous_commit', 'full_page_writes') AND (setting = 'off' "
            "OR setting = 'local' AND current_setting('synchronous_standby_names') <> '')"
        )
        for name, setting in connection.exchange([(sql, ())]):
            log.warning(
                "%s has %s = %s: a %s can lose a commit, and then a payment can be made twice. "
                "Set it to on.",
                self.location,
                name,
                setting,
                "crash" if setting == "off" else "failover",
            )


class PostgresConnection:
    """Drives libpq's pipeline itself, which gives every round trip a deadline."""

    def __init__(self, raw: psycopg.Connection[Row], schema: str, location: str) -> None:
        self.broken = False
        self._raw, self._pq = raw, raw.pgconn
        self._schema, self._location = schema, location
        self.utf8 = raw.info.parameter_status("server_encoding") == "UTF8"
        self._wire = _WIRE if self.utf8 else _WIRE_NOT_UTF8
        self._rows = Transformer(raw)
        self._prepared: dict[str, bytes] = {}
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._pq.socket, selectors.EVENT_READ)
        self._pq.enter_pipeline_mode()
        self._pooled = True
        self._long_steps = False
        self._unreplicated: list[str | None] = []
        raw.add_notice_handler(partial(_note_unreplicated, self._unreplicated))

    def set_up(self) -> None:
        # A pooler reports a process id of its own. Behind one, nothing outlasts a transaction.
        self._pooled = self.exchange([("SELECT pg_backend_pid()", ())]) != [(self._pq.backend_pid,)]
        settings = {
            "search_path": self._schema,
            "client_min_messages": "warning",
            "lock_timeout": f"{PATIENCE:g}s",
            # A stopped process must not hold a budget's lock for good.
            "idle_in_transaction_session_timeout": f"{PATIENCE * 3:g}s",
            # A plan is kept, and one made while a table was small must serve when it is large.
            "enable_seqscan": "off",
            "jit": "off",
            # The triggers that stop format 1's code look for this.
            "earmark.format_2": "on",
        }
        calls = ", ".join(f"set_config('{k}', '{v}', {self._pooled})" for k, v in settings.items())
        self._settings: Statement = (f"SELECT {calls}", ())
        self.exchange([self._settings])

    def begin(
        self, mode: Mode, locks: Sequence[str] = (), reads: Sequence[Statement] = ()
    ) -> tuple[datetime, list[list[Row]]]:
        self._long_steps = False
        opening: list[Statement] = []
        if mode is not Mode.PEEK or self._pooled:
            opening.append((_BEGIN.get(mode, "BEGIN"), ()))
        if self._pooled:
            opening.append(self._settings)
        if mode is Mode.READ:
            # A reader holds no lock, and may be feeding a slow pipe.
            opening.append(("SET LOCAL idle_in_transaction_session_timeout = 0", ()))
        first = _lock(self._schema, locks) if locks else (_CLOCK, ())
        clock, *results = self._send([*opening, first, *reads])[len(opening) :]
        return from_epoch(int(clock.get_value(0, 0) or 0)), [self._load(one) for one in results]

    def allow_long_steps(self) -> None:
        """Until this transaction ends, drop the settings that suit short ones."""
        self._long_steps = True
        idle = f"idle_in_transaction_session_timeout = '{_MIGRATION_SILENCE:g}s'"
        self.exchange([("SET LOCAL enable_seqscan = on", ()), (f"SET LOCAL {idle}", ())])

    @property
    def _silence(self) -> float:
        return _MIGRATION_SILENCE if self._long_steps else _SILENCE

    def exchange(self, statements: Sequence[Statement]) -> list[Row]:
        return self._load(self._send(statements)[-1])

    def exchange_all(self, statements: Sequence[Statement]) -> list[list[Row]]:
        return [self._load(result) for result in self._send(statements)]

    def exchange_in_order(self, statements: Sequence[Statement]) -> list[Row]:
        # A planner that expects few rows to pass the filters reads and sorts all that is left.
        sorting = "SELECT set_config('enable_sort', ?, true)"
        rows = self.exchange([*statements[:-1], (sorting, ("off",)), statements[-1]])
        self.exchange([(sorting, ("on",))])
        return rows

    def commit(self, statements: Sequence[Statement] = ()) -> None:
        outcome = self._send([*statements, ("COMMIT", ())])[-1]
        if self._unreplicated:
            self.broken = True
            raise Disconnected(self._unreplicated[0])
        if outcome.command_status != b"COMMIT":
            # After an error that a command swallowed, COMMIT rolls back and reports no failure.
            raise Unavailable(f"{self._location} rolled the request back. Try again.")

    def rollback(self) -> None:
        if not self.broken and self._pq.transaction_status != pq.TransactionStatus.IDLE:
            self._send([("ROLLBACK", ())], prepare=False)

    def script(self, sql: str) -> None:
        sql = re.sub(r"\b(TEXT|INTEGER|BLOB)\b", lambda found: _TYPES[found[0]], sql)
        sql = re.sub(r"\) STRICT(, WITHOUT ROWID)?;", ");", sql)
        if not self.exchange([("SELECT 1 FROM pg_namespace WHERE nspname = ?", (self._schema,))]):
            sql = f'CREATE SCHEMA "{self._schema}"; {sql}'
        self._pq.exit_pipeline_mode()
        result = self._pq.exec_(sql.encode())
        if result.status == pq.ExecStatus.FATAL_ERROR:
            self.broken = True
            raise self._explain(result)
        self._pq.enter_pipeline_mode()

    def close(self) -> None:
        self._selector.close()
        self._raw.close()

    def _send(self, statements: Sequence[Statement], prepare: bool = True) -> list[pq.abc.PGresult]:
        # Until the answers are all in, an interruption leaves the connection out of step.
        if self.broken:
            raise Disconnected("an earlier request on it failed")
        self.broken = True
        prepare = prepare and not self._pooled
        answers: list[pq.abc.PGresult] = []
        try:
            asked: list[str | None] = []
            for sql, parameters in statements:
                values = [self._wire.get(type(p), _as_text)(p) for p in parameters]
                name = self._prepared.get(sql)
                if name is None and prepare and len(self._prepared) < _MAX_PREPARED:
                    name = self._prepared[sql] = (
                        blake2b(sql.encode(), digest_size=12).hexdigest().encode()
                    )
                    self._pq.send_prepare(name, _numbered(sql))
                    asked.append(sql)
                if name is None:
                    self._pq.send_query_params(_numbered(sql), values)
                else:
                    self._pq.send_query_prepared(name, values)
                asked.append(None)
            self._pq.pipeline_sync()
            self._receive(answers)
        except psycopg.OperationalError as error:
            # A server or a pooler that hangs up may have said why.
            said = [a.error_field(pq.DiagnosticField.MESSAGE_PRIMARY) for a in answers]
            why = next((words.decode(errors="replace") for words in said if words), str(error))
            raise Disconnected(why.strip().splitlines()[0]) from error
        self.broken = False
        results: list[pq.abc.PGresult] = []
        failure = None
        for prepared, result in zip(asked, answers, strict=True):
            if prepared is None:
                results.append(result)
            if result.status in _FAILED:
                failure = failure or self._explain(result)
                if prepared is not None:
                    del self._prepared[prepared]
        if failure:
            raise failure
        return results

    def _receive(self, results: list[pq.abc.PGresult]) -> None:
        deadline = time.monotonic() + self._silence
        if self._pq.flush():
            self._selector.modify(self._pq.socket, selectors.EVENT_READ | selectors.EVENT_WRITE)
            while self._pq.flush():
                self._wait(deadline)
            self._selector.modify(self._pq.socket, selectors.EVENT_READ)
        while True:
            while self._pq.is_busy():
                self._wait(deadline)
            if (result := self._pq.get_result()) is None:
                if self._pq.status == _BAD:
                    raise psycopg.OperationalError("the server closed the connection")
            elif result.status == _SYNC:
                return
            else:
                results.append(result)

    def _wait(self, deadline: float) -> None:
        if not self._selector.select(deadline - time.monotonic()):
            raise Disconnected(f"no answer in {self._silence:g} s")
        self._pq.consume_input()

    def _load(self, result: pq.abc.PGresult) -> list[Row]:
        if not result.ntuples:
            return []
        self._rows.set_pgresult(result)
        return self._rows.load_rows(0, result.ntuples, tuple)

    def _explain(self, result: pq.abc.PGresult) -> Exception:
        state = (result.error_field(pq.DiagnosticField.SQLSTATE) or b"08").decode()
        words = (result.error_field(pq.DiagnosticField.MESSAGE_PRIMARY) or b"").decode()
        if state in ("23505", "40P01"):
            return Collision(words)
        if state.startswith(("08", "57P", "25P03")):
            self.broken = True
            return Disconnected(words)
        if state == "25006":
            # After a failover, a new connection may find the primary.
            self.broken = True
            return Unavailable(f"{self._location} is read-only ({words}). Connect to the primary.")
        if state.startswith(("XX", "23", "P0", "42P01", "42703")):
            return Corrupt(f"{self._location} failed a check ({words}). Run `earmark verify`.")
        if state == "42501":
            return Unavailable(
                f"{self._location} refused this role ({words}). It needs CREATE on the database to "
                "make a ledger, and rights on the ledger's schema and tables to use one."
            )
        if state == "22P05":
            return InvalidInput(
                f"The request has a character that the database's encoding lacks. {_USE_UTF8}"
            )
        if state.startswith(("42", "22")):
            return psycopg.ProgrammingError(words)
        return Unavailable(f"{self._location} cannot be used now ({words}). Try again.")


def _note_unreplicated(notes: list[str | None], notice: psycopg.errors.Diagnostic) -> None:
    """A commit whose wait for the standby is cancelled succeeds, with only this warning."""
    if notice.source_function == "SyncRepWaitForLSN":
        notes.append(notice.message_primary)


def _lock(schema: str, names: Sequence[str]) -> Statement:
    return _LOCK, ("{" + ",".join([_lock_key(schema, name) for name in names]) + "}",)


@lru_cache(4096)
def _lock_key(schema: str, name: str) -> str:
    hashed = blake2b(f"earmark/{schema}/{name}".encode(), digest_size=8).digest()
    return str(int.from_bytes(hashed, signed=True))


@lru_cache(1024)
def _numbered(sql: str) -> bytes:
    first, *rest = sql.split("?")
    return (first + "".join(f"${n}{part}" for n, part in enumerate(rest, 1))).encode()
