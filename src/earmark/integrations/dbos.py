"""Earmark for DBOS: `@DBOS.step(retries_allowed=True, should_retry=should_retry)`."""

from __future__ import annotations

from earmark.integrations import _durable

__all__ = ["should_retry"]


def should_retry(error: BaseException) -> bool:
    """False for Earmark's final refusals, which another attempt would only meet again."""
    return not _durable.is_final(error)
