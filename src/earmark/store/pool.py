"""Kept connections, shared among threads and never carried across a fork.

Taking and giving hold no lock, since a signal's handler or a KeyboardInterrupt can arrive between
any two lines. Each step is one atomic change to a set or a list, and `take_back` undoes whatever an
interrupted caller left half done.
"""

from __future__ import annotations

import itertools
import os
import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from weakref import WeakSet

from earmark.store.driver import PATIENCE, Connection, Disconnected, Driver
from earmark.values.errors import Unavailable

MAX_CONNECTIONS = 16
WAIT_TO_FORK = 2.0
"""Seconds that a fork waits for the transactions under way."""
_RECHECK = 0.02

_pools: WeakSet[Pool] = WeakSet()
_fork_lock = threading.RLock()
_forked_while_busy: set[str] = set()
_inherited: list[object] = []
"""The parent's connections. Were they freed in a child, they would close under the parent."""


class _Loan:
    """One of the pool's places, from before it has a connection until that is given back."""

    __slots__ = ("connection", "granted", "number", "thread")

    def __init__(self, number: int) -> None:
        self.number, self.thread = number, threading.get_ident()
        self.granted = False
        self.connection: Connection | None = None


class Pool:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._idle: list[Connection] = []
        self._loans: set[_Loan] = set()
        self._freed: SimpleQueue[None] = SimpleQueue()
        self._closed = self._forking = False
        self.mark = itertools.count().__next__
        """A number that is below that of every later loan, for `take_back`."""
        with _fork_lock:
            _pools.add(self)

    def take(self) -> Connection:
        if self._closed:
            raise Unavailable("This ledger is closed. Connect again.")
        if self._driver.location in _forked_while_busy:
            raise Unavailable(
                "This process was forked in the middle of a transaction, and SQLite's locks do "
                "not survive that. Start it with 'spawn', or fork while the ledger is idle."
            )
        loan = _Loan(self.mark())
        try:
            self._wait_for_room(loan)
            try:  # noqa: SIM105 (this is every command's path, and suppress costs three calls)
                loan.connection = self._idle.pop()
            except IndexError:
                pass
            if loan.connection is None:
                loan.connection = self._driver.connect()
        except BaseException:
            self._end(loan, keep=False)
            raise
        return loan.connection

    def give(self, connection: Connection) -> None:
        """Take a connection back, ending whatever transaction it is in."""
        for loan in tuple(self._loans):
            if loan.connection is connection:
                break
        else:
            return  # It was taken back already, or it is the parent process's.
        keep = False
        try:
            connection.rollback()
            keep = not connection.broken
        except (Disconnected, Unavailable):
            pass
        finally:
            self._end(loan, keep)
            if not keep or self._closed:
                # What broke one connection has most likely broken the rest.
                self._close_idle()

    def take_back(self, mark: int) -> None:
        """Close what this thread has taken since `mark`, and has not given back."""
        for loan in tuple(self._loans):
            if loan.number > mark and loan.thread == threading.get_ident():
                self._end(loan, keep=False)

    def close(self) -> None:
        self._closed = True
        self._close_idle()

    def _wait_for_room(self, loan: _Loan) -> None:
        give_up = None
        while True:
            # The loan is counted first, so that of two who race for one place, one sees the other.
            self._loans.add(loan)
            if len(self._loans) <= MAX_CONNECTIONS and not self._forking:
                loan.granted = True
                return
            self._loans.discard(loan)
            give_up = give_up or time.monotonic() + PATIENCE
            if time.monotonic() > give_up:
                raise Unavailable(f"All {MAX_CONNECTIONS} connections stayed busy. Try again.")
            with suppress(Empty):
                self._freed.get(timeout=_RECHECK)

    def _end(self, loan: _Loan, keep: bool) -> None:
        if (connection := loan.connection) is not None:
            if keep:
                loan.connection = None
                self._idle.append(connection)
            else:
                connection.close()
        self._loans.discard(loan)
        if self._freed.qsize() < MAX_CONNECTIONS:
            self._freed.put(None)

    def _close_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()


def _before_fork() -> None:
    _fork_lock.acquire()  # Two threads may fork at once.
    for pool in _pools:
        pool._forking = True
    give_up = time.monotonic() + WAIT_TO_FORK
    for pool in _pools:
        while pool._loans and time.monotonic() < give_up:
            time.sleep(0.001)
        pool._close_idle()


def _after_fork_in_parent() -> None:
    for pool in _pools:
        pool._forking = False
    _fork_lock.release()


def _after_fork_in_child() -> None:
    global _fork_lock
    _fork_lock = threading.RLock()
    for pool in _pools:
        if in_use := [*pool._idle, *(loan for loan in pool._loans if loan.granted)]:
            _inherited.extend(in_use)
            if not pool._driver.remote:
                _forked_while_busy.add(pool._driver.location)
        pool._idle, pool._loans, pool._freed, pool._forking = [], set(), SimpleQueue(), False


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=_after_fork_in_parent,
        after_in_child=_after_fork_in_child,
    )
