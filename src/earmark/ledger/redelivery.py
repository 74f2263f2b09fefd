"""Evidence that did not reach the ledger at the first try. A thread keeps sending it.

Until it arrives the operation is unknown and its money is held, which is safe. But the caller knows
what happened, and nobody should have to look that up.
"""

from __future__ import annotations

import logging
import math
import os
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from earmark.spending.evidence import Applied
from earmark.spending.records import Operation
from earmark.store.command import Backend, Request
from earmark.values.errors import Unavailable
from earmark.values.records import replace

log = logging.getLogger("earmark")

PAUSE = 0.25
"""Seconds between tries."""
WAIT_AT_CLOSE = 10.0
"""Seconds that evidence is still sent for, once its ledger is closing or its process is ending."""
_THREAD = "earmark-redelivery"


@dataclass(eq=False)
class Undelivered:
    """A request that settles an operation. `done` is set when it has arrived or been given up."""

    request: Request[Operation]
    not_before: float = 0.0
    done: threading.Event = field(default_factory=threading.Event)
    operation: Operation | None = None
    error: Exception | None = None
    """What the ledger raised when it was reached, if anything."""


@dataclass(eq=False)
class _Backlog:
    waiting: deque[Undelivered] = field(default_factory=deque)
    sender: threading.Thread | None = None
    give_up: float = math.inf


_lock = threading.RLock()
_backlogs: WeakKeyDictionary[Backend, _Backlog] = WeakKeyDictionary()


def keep_sending(backend: Backend, request: Request[Operation], at_once: bool) -> Undelivered:
    """Send `request` from another thread until the ledger answers. Settling twice is harmless."""
    undelivered = Undelivered(request, 0 if at_once else time.monotonic() + PAUSE)
    with _lock:
        backlog = _backlogs.setdefault(backend, _Backlog())
        backlog.waiting.append(undelivered)
        if backlog.sender is None:
            # It is no daemon, so a process that is ending waits for it.
            sender = threading.Thread(
                target=_send_all, args=[backend, backlog], name=_THREAD, daemon=False
            )
            sender.start()
            backlog.sender = sender
    return undelivered


def close(backend: Backend) -> None:
    """Close a backend, once the evidence for it has arrived or `WAIT_AT_CLOSE` has passed."""
    with _lock:
        backlog = _backlogs.setdefault(backend, _Backlog())
        backlog.give_up = min(backlog.give_up, time.monotonic() + WAIT_AT_CLOSE)
        sender = backlog.sender
    try:
        if sender is not None:
            sender.join(max(0, backlog.give_up - time.monotonic()))
    finally:
        backlog.give_up = -math.inf
        backend.close()


def _send_all(backend: Backend, backlog: _Backlog) -> None:
    while True:
        with _lock:
            if not backlog.waiting:
                backlog.sender = None
                return
            undelivered = backlog.waiting.popleft()
        if backlog.give_up == math.inf and _process_is_ending():
            backlog.give_up = time.monotonic() + WAIT_AT_CLOSE
        time.sleep(max(0, undelivered.not_before - time.monotonic()))
        if time.monotonic() >= backlog.give_up:
            _give_up(undelivered, "the ledger could not be reached before it was closed")
        elif not _send(backend, undelivered):
            backlog.waiting.append(undelivered)
            time.sleep(PAUSE)


def _send(backend: Backend, undelivered: Undelivered) -> bool:
    """Try once. False if it should be tried again."""
    request = undelivered.request
    try:
        undelivered.operation = backend.run(request)
    except Unavailable:
        return False
    except Exception as error:
        undelivered.error = error
        evidence = request.arguments["evidence"]
        if isinstance(evidence, Applied) and evidence.result is not None:
            # The payment must be recorded even if its result is what cannot be stored.
            bare = {"evidence": replace(evidence, result=None, result_gone=True)}
            undelivered.request = Request(
                request.command, request.arguments | bare, request.actor, request.lease
            )
            return False
        _give_up(undelivered, f"the ledger raised {type(error).__name__}")
    else:
        log.info("The outcome of %s has now been recorded.", request.arguments["id"])
        undelivered.done.set()
    return True


def _give_up(undelivered: Undelivered, why: str) -> None:
    arguments = undelivered.request.arguments
    outcome = arguments["evidence"].kind if arguments["evidence"] else "no answer"
    words = "%s ended with '%s', but stays unknown: %s. Look it up, or resolve it."
    log.error(words, arguments["id"], outcome, why)
    undelivered.done.set()


def _process_is_ending() -> bool:
    others = [one for one in threading.enumerate() if one.name != _THREAD]
    return not any(not one.daemon and one.is_alive() for one in others)


def _leave_to_parent() -> None:
    global _lock
    _lock = threading.RLock()
    _backlogs.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)
