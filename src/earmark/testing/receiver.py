"""A paid service that keeps its own records, and fails when told to."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import apsw

from earmark.spending.evidence import Applied, NoEffect
from earmark.spending.records import Call
from earmark.values.amount import Amount, from_micros
from earmark.values.digest import digest

_SCHEMA = """
CREATE TABLE IF NOT EXISTS calls (key TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS effects (key TEXT, content TEXT, micros INTEGER, unit TEXT, landed INT);
CREATE INDEX IF NOT EXISTS effects_by_key ON effects (key);
CREATE TABLE IF NOT EXISTS rejections (key TEXT PRIMARY KEY, reason TEXT NOT NULL);
"""


class SimulatedReceiver:
    """A receiver in a SQLite file of its own, which threads and processes can share.

    `path` is that file. It is idempotent by key, unless `deduplicates` is False, and refuses other
    content under a key. Each fault that it is told of applies to one call, in order. Assert on
    `calls` as well as on `effects`, since an idempotent receiver hides a second send.
    """

    def __init__(self, path: str | os.PathLike[str], *, deduplicates: bool = True) -> None:
        self.deduplicates = deduplicates
        self._path = os.fspath(path)
        self._faults: deque[tuple[str, Any]] = deque()
        with self._transaction() as db:
            db.execute(_SCHEMA)

    def lose_reply(self) -> None:
        """The next call takes effect, and raises TimeoutError."""
        self._faults.append(("lose_reply", None))

    def lose_request(self) -> None:
        """The next call raises TimeoutError, and leaves nothing to find."""
        self._faults.append(("lose_request", None))

    def reject(self, reason: str = "declined") -> None:
        """The next call is refused for good, with `reason`."""
        self._faults.append(("reject", reason))

    def charge(self, amount: Amount | str) -> None:
        """The next call costs `amount`, whatever was quoted."""
        self._faults.append(("charge", Amount.parse(amount)))

    def hang(self) -> threading.Event:
        """The next call waits, for a minute at most, until the returned event is set."""
        self._faults.append(("hang", wake := threading.Event()))
        return wake

    def commit_late(self) -> None:
        """The next call raises TimeoutError, and takes effect only at `land()`."""
        self._faults.append(("commit_late", None))

    def land(self) -> None:
        """Let the late calls take effect."""
        with self._transaction() as db:
            db.execute("UPDATE effects SET landed = 1")

    @property
    def calls(self) -> int:
        """How many times `apply` was called."""
        return self._number("SELECT count(*) FROM calls")

    @property
    def effects(self) -> int:
        """How many times money moved."""
        return self._number("SELECT count(*) FROM effects WHERE landed")

    def total(self, unit: str) -> Amount:
        """All the money that moved in `unit`."""
        unit = Amount(0, unit).unit
        sql = "SELECT coalesce(sum(micros), 0) FROM effects WHERE landed AND unit = ?"
        return from_micros(self._number(sql, unit), unit)

    def apply(self, call: Call) -> Applied | NoEffect:
        """Take the money for `call`, unless told to fail."""
        try:
            fault, detail = self._faults.popleft()
        except IndexError:
            fault, detail = "", None
        with self._transaction() as db:
            db.execute("INSERT INTO calls VALUES (?)", (call.idempotency_key,))
        if fault == "hang":
            detail.wait(60)
        evidence = None if fault == "lose_request" else self._take(call, fault, detail)
        if evidence is None or fault == "lose_reply":
            raise TimeoutError("The simulated receiver did not answer.")
        return evidence

    def lookup(self, call: Call) -> Applied | NoEffect | None:
        """What its records say of the idempotency key of `call`."""
        with self._transaction() as db:
            return _recorded(db, call)

    def _take(self, call: Call, fault: str, detail: Any) -> Applied | NoEffect | None:
        key = call.idempotency_key
        with self._transaction() as db:
            if self.deduplicates:
                sql = "SELECT content FROM effects WHERE key = ?"
                earlier = db.execute(sql, (key,)).fetchall()
                if earlier and earlier[0] != (_content(call),):
                    # Never NoEffect: the first content did take effect.
                    raise ValueError("The key was already used with other content.")
                if (found := _recorded(db, call)) or earlier:
                    return found
            if fault == "reject":
                db.execute("INSERT OR REPLACE INTO rejections VALUES (?, ?)", (key, detail))
                return NoEffect(detail)
            cost = detail if fault == "charge" else call.amount
            effect = (key, _content(call), cost.micros, cost.unit, fault != "commit_late")
            db.execute("INSERT INTO effects VALUES (?, ?, ?, ?, ?)", effect)
            return _recorded(db, call)

    def _number(self, sql: str, *values: str) -> int:
        with self._transaction() as db:
            return int(db.execute(sql, values).get)

    @contextmanager
    def _transaction(self) -> Iterator[apsw.Connection]:
        with closing(apsw.Connection(self._path)) as db:
            db.set_busy_timeout(30_000)
            # Its records must outlive a killed process, but not a power cut.
            db.execute("PRAGMA synchronous = OFF; BEGIN IMMEDIATE")
            yield db
            db.execute("COMMIT")


def _content(call: Call) -> str:
    return digest("simulated", [call.action, call.args, str(call.amount)])


def _recorded(db: apsw.Connection, call: Call) -> Applied | NoEffect | None:
    key = (call.idempotency_key,)
    sql = "SELECT rowid, micros, unit FROM effects WHERE key = ? AND landed"
    for number, micros, unit in db.execute(sql, key).fetchall():
        return Applied({"receipt": number}, from_micros(int(micros or 0), str(unit)))
    for (reason,) in db.execute("SELECT reason FROM rejections WHERE key = ?", key).fetchall():
        return NoEffect(str(reason))
    return None
