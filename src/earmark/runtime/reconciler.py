"""Looking up one action's unknown operations. Nothing here can send one again."""

from __future__ import annotations

import asyncio
import functools
import logging
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from earmark.ledger.flows import ReceiverLike, look_up, receiver_of
from earmark.ledger.session import Session
from earmark.runtime import host
from earmark.spending.due import take_lookups
from earmark.spending.records import Call, Lookup
from earmark.values.errors import EarmarkError

log = logging.getLogger("earmark.worker")

MAX_LOOKUPS = 8
"""Lookups under way at one receiver."""


class Reconciler:
    """Each receiver has its own, so one that is slow or broken holds up no other."""

    def __init__(
        self, session: Session, users: host.Host, action: str, receiver: ReceiverLike
    ) -> None:
        self._session, self._host, self._action = session, users, action
        self.hangs = False
        target = receiver_of(receiver)
        self._receiver: Any = SimpleNamespace(
            enforces_deadline=getattr(target, "enforces_deadline", False),
            remembers_for=getattr(target, "remembers_for", None),
        )
        for name in ("lookup", "cancel"):
            if method := getattr(target, name, None):
                setattr(self._receiver, name, functools.partial(self._ask, method))

    async def take(self) -> list[Lookup]:
        # A thread that hangs cannot be stopped, so such a receiver gets one at a time.
        limit = 1 if self.hangs else MAX_LOOKUPS
        return await self._session.run(take_lookups, self._action, limit=limit)

    async def look_up(self, lookups: list[Lookup]) -> None:
        self.hangs = False
        await asyncio.gather(*map(self._look_up, lookups))

    async def _look_up(self, lookup: Lookup) -> None:
        before = lookup.operation
        try:
            after = await look_up(self._session, lookup, self._receiver)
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
                return await self._host.call(method, call)
        finally:
            self.hangs |= patience.expired()
