"""A receiver that does not deduplicate, and an audit of a ledger against its records."""

import fcntl
import json
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from support.sql import sql

import earmark


class Log:
    """Lines that any process may add. Each is one write, so a kill leaves all of it or none."""

    def __init__(self, path):
        self.path = Path(path)
        self.path.touch()

    @contextmanager
    def locked(self):
        with self.path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def add(self, **fields):
        # A line is padded to a size that divides a page, since a kill can land between two pages.
        line = json.dumps(fields).ljust(255).encode() + b"\n"
        assert len(line) == 256
        with self.path.open("ab", buffering=0) as file:
            file.write(line)

    def read(self, containing=""):
        lines = self.path.read_text().splitlines()
        return [json.loads(line) for line in lines if containing in line]


class Payee:
    """It pays every request that comes before its deadline, however often it has seen the key."""

    enforces_deadline = True

    def __init__(self, folder, clock):
        self.requests, self.clock = Log(Path(folder, "requests")), clock

    def apply(self, call):
        with self.requests.locked():
            now = self.clock.now()
            self.requests.add(
                id=call.operation_id,
                order=call.args["order"],
                amount=int(call.amount.value),
                hour=int(now.timestamp()) // 3600,
                paid=(paid := now < call.deadline),
            )
        return earmark.Applied(call.operation_id) if paid else earmark.NoEffect("too late")

    def lookup(self, call):
        with self.requests.locked():
            paid = self.paid(call.operation_id)
        return earmark.Applied(call.operation_id) if paid else None

    def paid(self, id):
        return any(request["paid"] for request in self.requests.read(f'"{id}"'))

    def effects(self):
        return [request for request in self.requests.read() if request["paid"]]


def audit(database, payee):
    """Hold the ledger's rows against the payee's lines, and return each operation's state."""
    requests = payee.requests.read()
    effects = [request for request in requests if request["paid"]]
    twice = _repeated(request["id"] for request in requests)
    assert not twice, f"sent twice: {twice}"
    twice = _repeated(effect["order"] for effect in effects)
    assert not twice, f"paid twice: {twice}"
    rows = sql(database, "SELECT id, state, held + committed FROM operations")
    states, booked = {row[0]: row[1] for row in rows}, {row[0]: row[2] for row in rows}
    unbooked = [e["id"] for e in effects if booked.get(e["id"]) != e["amount"] * 10**6]
    assert not unbooked, f"paid, but neither held nor committed: {unbooked}"
    paid = {effect["id"] for effect in effects}
    invented = [id for id, state in states.items() if state == "succeeded" and id not in paid]
    assert not invented, f"succeeded, but never paid: {invented}"
    return states


def _repeated(values):
    return [value for value, count in Counter(values).items() if count > 1]
