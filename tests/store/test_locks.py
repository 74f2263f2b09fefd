"""The races that other tests win are lost once the lock is taken out, so they can tell."""

import threading
from contextlib import suppress
from types import SimpleNamespace

import pytest
from support.races import race
from support.spending import approved, reserved

from earmark.spending import counters
from earmark.store import postgres, sqlite
from earmark.store.driver import Mode


@pytest.fixture
def callers(ledger, reopen):
    ledger.set_budget("task", limits=["100 SYN"], spenders=["alice"])
    return ledger.acting_as("alice"), reopen().acting_as("alice")


def meet_before_writing(monkeypatch, seconds):
    """Each caller waits a moment for the other between deciding and writing.

    Any later, and the first could hold a row's lock in PostgreSQL, which would stop the second.
    """
    barrier, save = threading.Barrier(2), counters.save

    def waiting(*arguments):
        with suppress(threading.BrokenBarrierError):
            barrier.wait(seconds)
        barrier.abort()
        return save(*arguments)

    monkeypatch.setattr(counters, "save", waiting)


def take_the_lock_out(monkeypatch):
    """Also the journal's sequence, whose key would catch the second writer."""
    monkeypatch.setattr("earmark.store.tx.Tx.record", lambda *_, **__: None)
    begin = postgres.PostgresConnection.begin
    monkeypatch.setattr(
        postgres.PostgresConnection,
        "begin",
        lambda self, mode, _, reads: begin(self, mode, (), reads),
    )
    start = sqlite.SQLiteConnection.begin

    def unlocked(self, mode, *rest):
        answer = start(self, Mode.READ, *rest)
        self.rollback()
        return answer

    monkeypatch.setattr(sqlite.SQLiteConnection, "begin", unlocked)
    monkeypatch.setattr(sqlite.SQLiteConnection, "commit", sqlite.SQLiteConnection.exchange)


@pytest.mark.parametrize(("locked", "holds"), [(True, 1), (False, 2)])
def test_the_lock_is_what_stops_overspending(ledger, callers, monkeypatch, locked, holds):
    reserved(callers[0], "first", "1 SYN")
    asks = [(who, f"op{n}", *approved(who, "60 SYN")) for n, who in enumerate(callers)]
    meet_before_writing(monkeypatch, 0.3 if locked else 30)
    if not locked:
        take_the_lock_out(monkeypatch)
    race(*(lambda w=who, i=id, q=q, a=a: w.reserve(i, q.id, a.id) for who, id, q, a in asks))
    assert len(ledger.operations()) - 1 == holds


@pytest.mark.parametrize(("locked", "calls"), [(True, 1), (False, 2)])
def test_the_lock_is_what_stops_a_second_send(callers, receiver, monkeypatch, locked, calls):
    reserved(callers[0], "one", "60 SYN")
    meet_before_writing(monkeypatch, 0.3 if locked else 30)
    if not locked:
        take_the_lock_out(monkeypatch)
    # Neither settles until all have claimed: a constraint refuses a claim on a settled row.
    sending = threading.Barrier(calls)

    def apply(call):
        sending.wait(30)
        return receiver.apply(call)

    race(*(lambda who=who: who.dispatch("one", SimpleNamespace(apply=apply)) for who in callers))
    assert receiver.calls == calls
