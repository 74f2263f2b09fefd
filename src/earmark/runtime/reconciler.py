"""Looking up one action's unknown operations. Nothing here can send one again."""

from __future__ import annotations

import asyncio
import functools
from collections.abc import Callable
from datetime import datetime
from types import SimpleNamespace
from typing import Any

from earmark.ledger.flows import ReceiverLike, could_have_made, finder_of, look_up, receiver_of
from earmark.runtime import host
from earmark.runtime.run import Run, Tasks, log
from earmark.spending.due import DueLookup, due_lookups, take_lookups
from earmark.spending.records import Call, Lookup
from earmark.values.errors import EarmarkError

MAX_LOOKUPS = 8
"""Lookups under way at one receiver."""
_PAGE = 32
_MAX_REMEMBERED = 10_000


class Reconciler:
    """Each receiver has its own, so one that is slow or broken holds up no other."""

    def __init__(self, run: Run, tasks: Tasks, action: str, receiver: ReceiverLike) -> None:
        self._run, self._tasks, self._action = run, tasks, action
        self._turn = f"{type(self).__name__} of {action}"
        self._hangs = False
        self._declared = receiver
        self._after: tuple[datetime, str] | None = None
        """The end of the last page, while whole pages hold only another service's operations."""
        self._foreign: set[str] = set()
        target = receiver_of(receiver)
        self._receiver: Any = SimpleNamespace(
            enforces_deadline=getattr(target, "enforces_deadline", False),
            remembers_for=getattr(target, "remembers_for", None),
        )
        methods = {"lookup": finder_of(target), "cancel": getattr(target, "cancel", None)}
        for name, method in methods.items():
            if method:
                setattr(self._receiver, name, functools.partial(self._ask, method))

    async def start(self) -> bool:
        """Start the lookups that are due, unless the last are still under way."""
        run = self._run
        if self._turn in self._tasks or (run.drain and self._hangs):
            return False
        page = await self._due(_PAGE)
        if not (own := [due.id for due in page if self._is_own(due)]):
            self._after = (page[-1].due_at, page[-1].id) if len(page) == _PAGE else None
            return self._after is not None
        # A thread that hangs cannot be stopped, so such a receiver gets one at a time.
        limit = 1 if self._hangs else MAX_LOOKUPS
        lookups = await self._take(own, limit)
        if lookups and run.takes_work:
            run.spawn(self._tasks, self._turn, self._do_all(lookups))
        return True

    async def _due(self, limit: int) -> list[DueLookup]:
        run = self._run
        return await run.session.run(
            due_lookups, self._action, budgets=run.settings.budgets, after=self._after, limit=limit
        )

    async def _take(self, ids: list[str], limit: int) -> list[Lookup]:
        return await self._run.session.run(take_lookups, self._action, ids=ids, limit=limit)

    def _is_own(self, due: DueLookup) -> bool:
        if due.args is None or could_have_made(self._declared, due.args):
            return True
        if due.id not in self._foreign:
            if len(self._foreign) >= _MAX_REMEMBERED:
                self._foreign.clear()
            self._foreign.add(due.id)
            log.warning(
                "%s is left alone: this worker's %s does not take its arguments, so it may be "
                "another service's. If it is, give the worker its own budgets with --budget.",
                due.id,
                self._action,
            )
        return False

    async def _do_all(self, lookups: list[Lookup]) -> None:
        self._hangs = False
        await asyncio.gather(*map(self._do, lookups))
        self._run.look_again()

    async def _do(self, taken: Lookup) -> None:
        before = taken.operation
        try:
            after = await look_up(self._run.session, taken, self._receiver)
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
