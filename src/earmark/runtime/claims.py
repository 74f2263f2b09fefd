"""Claiming and settling for async callers that can be cancelled at any `await`."""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

import anyio

from earmark.runtime.guard import Guard
from earmark.spending.evidence import Applied, NoEffect
from earmark.spending.records import Operation
from earmark.values.errors import EarmarkError


async def claim(beginning: Coroutine[Any, Any, Guard]) -> Guard:
    """Begin a call. If the caller leaves meanwhile, nothing was sent, so nothing stays held."""
    task = asyncio.ensure_future(beginning)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        with anyio.CancelScope(shield=True), suppress(EarmarkError):
            if (begun := await task).call is not None:
                await begun.end(NoEffect("it was cancelled before it was sent"))
        raise


async def settle(
    begun: Guard,
    evidence: Applied | NoEffect | None,
    error: str | None = None,
    estimate: bool = False,
) -> Operation:
    """End a call, even in a cancelled scope, where anyio would stop every `await`."""
    with anyio.CancelScope(shield=True):
        operation = await begun.end(evidence, error, estimate)
    return operation  # noqa: RET504 (mypy thinks that the scope may swallow a return)
