"""Earmark for DBOS: `@DBOS.step(retries_allowed=True, should_retry=should_retry)`."""

from __future__ import annotations

from earmark.integrations import _durable

__all__ = ["should_retry"]


def should_retry(error: BaseException) -> bool:
    """False if `error` is a final refusal of Earmark's, which another attempt would meet again."""
    return not _durable.is_final(error)
