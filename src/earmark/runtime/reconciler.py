"""Looking up one action's unknown operations. Nothing here can send one again."""

from __future__ import annotations

import asyncio
import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from earmark.ledger.flows import ReceiverLike, look_up, receiver_of
from earmark.runtime import host
from earmark.runtime.run import Run, Tasks, log
from earmark.spending.due import take_lookups
from earmark.spending.records import Call, Lookup
from earmark.values.errors import EarmarkError

MAX_LOOKUPS = 8
"""Lookups under way at one receiver."""


class Reconciler:
    """Each receiver has its own, so one that is slow or broken holds up no other."""

    def __init__(self, run: Run, tasks: Tasks, action: str, receiver: ReceiverLike) -> None:
        self._run, self._tasks, self._action = run, tasks, action
        self._hangs = False
        target = receiver_of(receiver)
        self._receiver: Any = SimpleNamespace(
            enforces_deadline=getattr(target, "enforces_deadline", False),
            remembers_for=getattr(target, "remembers_for", None),
        )
        for name in ("lookup", "cancel"):
            if method := getattr(target, name, None):
                setattr(self._receiver, name, functools.partial(self._ask, method))

    async def start(self) -> bool:
        """Start the lookups that are due, unless the last are still under way."""
        run = self._run
        if self._action in self._tasks or (run.drain and self._hangs):
            return False
        # A thread that hangs cannot be stopped, so such a receiver gets one at a time.
        limit = 1 if self._hangs else MAX_LOOKUPS
        lookups = await run.session.run(take_lookups, self._action, limit=limit)
        if not lookups or not run.takes_work:
            return False
        run.spawn(self._tasks, self._action, self._look_up_all(lookups))
        return True

    async def _look_up_all(self, lookups: list[Lookup]) -> None:
        self._hangs = False
        await asyncio.gather(*map(self._look_up, lookups))
        self._run.look_again()

    async def _look_up(self, lookup: Lookup) -> None:
        before = lookup.operation
        try:
            after = await look_up(self._run.session, lookup, self._receiver)
        except EarmarkError as error:
            log.warning(
                "The lookup of %s was not recorded, and will be repeated: %s", before.id, error
            )
        else:
            if after.state is not before.state:
                log.info(
                    "%s of %s was looked up, and is now %s.", after.id, after.action, after.state
                )

    async def _ask(self, method: Callable[[Call], Any], call: Call) -> Any:
        patience = asyncio.timeout(host.PATIENCE)
        try:
            async with patience:
                return await self._run.host.call(method, call)
        finally:
            self._hangs |= patience.expired()
