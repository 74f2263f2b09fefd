"""Kept connections, shared among threads and never carried across a fork."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from weakref import WeakSet

from earmark.store.driver import PATIENCE, Connection, Disconnected, Driver
from earmark.values.errors import Unavailable

MAX_CONNECTIONS = 16
_pools: WeakSet[Pool] = WeakSet()
_forking: list[Pool] = []
_forked_while_busy: set[str] = set()


class Pool:
    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._idle: list[Connection] = []
        self._lent = 0
        self._closed = False
        self._lock = threading.RLock()
        self._changed = threading.Condition(self._lock)
        self._paused = False
        self._waiting = 0
        _pools.add(self)

    def take(self) -> Connection:
        with self._lock:
            if self._closed:
                raise Unavailable("This ledger is closed. Connect again.")
            if self._driver.location in _forked_while_busy:
                raise Unavailable(
                    "This process was forked in the middle of a transaction, and SQLite's locks do "
                    "not survive that. Start it with 'spawn', or fork while the ledger is idle."
                )
            if not self._has_room() and not self._wait(self._has_room, PATIENCE):
                raise Unavailable(f"All {MAX_CONNECTIONS} connections stayed busy. Try again.")
            self._lent += 1
            if self._idle:
                return self._idle.pop()
        try:
            return self._driver.connect()
        except BaseException:
            self._returned(None)
            raise

    def give(self, connection: Connection) -> None:
        """Take a connection back, ending whatever transaction it is in."""
        kept = None
        try:
            connection.rollback()
            kept = None if connection.broken or self._closed else connection
        except (Disconnected, Unavailable):
            pass
        finally:
            if kept is None:
                connection.close()
                # What broke one connection has most likely broken the rest.
                self._close_idle()
            self._returned(kept)

    def close(self) -> None:
        self._closed = True
        self._close_idle()

    def _has_room(self) -> bool:
        return self._lent < MAX_CONNECTIONS and not self._paused

    def _wait(self, until: Callable[[], bool], seconds: float) -> bool:
        self._waiting += 1
        try:
            return self._changed.wait_for(until, seconds)
        finally:
            self._waiting -= 1

    def _returned(self, connection: Connection | None) -> None:
        with self._lock:
            self._lent -= 1
            if connection is not None:
                self._idle.append(connection)
            if self._waiting:
                self._changed.notify_all()

    def _close_idle(self) -> None:
        with self._changed:
            while self._idle:
                self._idle.pop().close()


def _before_fork() -> None:
    for pool in list(_pools):
        pool._changed.acquire()
        _forking.append(pool)
        pool._paused = True
        pool._wait(lambda: not pool._lent, 2)  # noqa: B023
        pool._close_idle()


def _after_fork(child: bool) -> None:
    while _forking:
        pool = _forking.pop()
        pool._paused = False
        if child:
            if pool._lent and not pool._driver.remote:
                _forked_while_busy.add(pool._driver.location)
            pool._lent, pool._lock = 0, threading.RLock()
            pool._changed = threading.Condition(pool._lock)
        else:
            pool._changed.notify_all()
            pool._changed.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=lambda: _after_fork(child=False),
        after_in_child=lambda: _after_fork(child=True),
    )
