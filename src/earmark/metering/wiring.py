"""Noticing a model call that went round the meter. It imports no SDK, so that any adapter may."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

log = logging.getLogger("earmark")

_has_transport = False
_requests: ContextVar[list[None] | None] = ContextVar("earmark.metered_requests", default=None)
"""A list, so that a request made in a copy of the context is seen too."""


def note_transport() -> None:
    global _has_transport
    _has_transport = True


def note_request() -> None:
    if (requests := _requests.get()) is not None:
        requests.append(None)


class Watch:
    """Warns once of an agent whose model is not metered, in a program that has made a transport."""

    def __init__(self, advice: str) -> None:
        self._advice, self._warned = advice, False

    @contextmanager
    def model_call(self) -> Iterator[None]:
        outer = _requests.set(requests := list[None]())
        try:
            yield
        finally:
            _requests.reset(outer)
        if _has_transport and not requests and not self._warned:
            self._warned = True
            log.warning("A model call passed no meter, so no budget was charged. %s", self._advice)
