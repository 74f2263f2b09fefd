"""The context in which actions spend."""

from __future__ import annotations

from dataclasses import replace
from typing import Self

from earmark.admission.records import saver
from earmark.ledger.session import Scope, Session, complete, scope
from earmark.spending.budgets import Limits, open_task
from earmark.store.command import Request
from earmark.values.errors import Denied, InvalidInput
from earmark.values.names import is_under


def enter(inside: Scope | None) -> None:
    """Make `inside` the enclosing task."""
    scope.set(inside)
    saver.set(inside if inside and inside.lease else None)


class Task:
    """A budget that the actions called inside it spend from."""

    def __init__(
        self, session: Session, path: str, limit: Limits | None, lease: str | None
    ) -> None:
        self._arguments = open_task.bind(path, limit)
        self._session = session
        self._lease = lease
        self.path = path

    def __enter__(self) -> Self:
        if not self._session.blocking:
            raise InvalidInput("This task is of an AsyncLedger. Enter it with `async with`.")
        return complete(self._open(blocking=True))

    async def __aenter__(self) -> Self:
        return await self._open(blocking=False)

    def __exit__(self, *_: object) -> None:
        # The way back is kept in the context, since threads and asyncio tasks may share a Task.
        inside = scope.get()
        while inside is not None and inside.path != self.path:
            inside = inside.outer
        if inside is not None:
            enter(inside.outer)

    async def __aexit__(self, *_: object) -> None:
        self.__exit__()

    async def _open(self, blocking: bool) -> Self:
        outer = scope.get()
        if outer is not None and not is_under(self.path, outer.path):
            raise Denied(
                f"A task inside {outer.path} must descend from it, and {self.path} does not. "
                f"Use a path such as '{outer.path}/step-1'."
            )
        lease = self._lease or (outer.lease if outer else None)
        request = Request(open_task, self._arguments, self._session.actor, lease)
        await replace(self._session, blocking=blocking).send(request)
        refresh, call_id = (outer.refresh, outer.tool_call_id) if outer else (None, None)
        enter(Scope(self._session, self.path, lease, refresh, call_id, outer))
        return self
