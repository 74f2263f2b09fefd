"""Telling an error that some code raised from one that a signal raised in the middle of it."""

from __future__ import annotations

import signal
import traceback


def is_interruption(error: BaseException) -> bool:
    """Whether `error` came from outside, so that an `except` for the code's own must pass it on.

    Some time limits, such as Celery's, are ordinary exceptions that a signal's handler raises.
    """
    if not isinstance(error, Exception):
        return True
    handlers = {getattr(signal.getsignal(one), "__code__", None) for one in signal.valid_signals()}
    return any(frame.f_code in handlers for frame, _ in traceback.walk_tb(error.__traceback__))
