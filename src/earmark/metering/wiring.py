"""Noticing a model call that went round the meter. It imports no SDK, so that any adapter may."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from earmark.ledger.session import scope

log = logging.getLogger("earmark")

_has_transport = False
_unseen: dict[object, str | None] = {}
"""The task of each model call in progress that no transport has seen yet.

A context variable would not do: a framework may send a streamed request from its reader's context.
"""


def note_transport() -> None:
    global _has_transport
    _has_transport = True


def note_request() -> None:
    here = _task()
    for call, task in _unseen.copy().items():
        if task == here:
            _unseen.pop(call, None)


class Watch:
    """Warns once of an agent whose model is not metered, in a program that has made a transport."""

    def __init__(self, advice: str) -> None:
        self._advice, self._warned = advice, False

    @contextmanager
    def model_call(self) -> Iterator[None]:
        _unseen[call := object()] = _task()
        try:
            yield
            if call in _unseen and _has_transport and not self._warned:
                self._warned = True
                log.warning(
                    "A model call passed no meter, so nothing was charged. %s", self._advice
                )
        finally:
            _unseen.pop(call, None)


def _task() -> str | None:
    return inside.path if (inside := scope.get()) else None
