"""The context in which actions spend."""

from __future__ import annotations

from collections.abc import AsyncGenerator, AsyncIterable, Generator, Iterable
from typing import Any, Self, TypeVar, overload

from earmark.admission.records import saver
from earmark.ledger.session import Scope, Session, complete, scope
from earmark.spending.budgets import Limits, open_task
from earmark.spending.labelled import with_task_labels
from earmark.store.command import Request
from earmark.values.errors import Denied, InvalidInput
from earmark.values.labels import Labels, check_labels
from earmark.values.names import is_under
from earmark.values.records import replace
from earmark.values.slips import warn_of_slips

T = TypeVar("T")
_END: Any = object()


def enter(inside: Scope | None) -> None:
    """Make `inside` the enclosing task."""
    scope.set(inside)
    saver.set(inside if inside and inside.lease else None)


class _StreamScope:
    """A stream's own enclosing task, which is in force only while the stream makes an item."""

    def __init__(self, inside: Scope) -> None:
        self._other: Scope | None = inside

    def _swap(self, *_: object) -> None:
        inside, self._other = self._other, scope.get()
        enter(inside)

    __enter__ = __exit__ = _swap


class Task:
    """A budget that the actions called inside it spend from."""

    def __init__(
        self,
        session: Session,
        path: str,
        limit: Limits | None,
        lease: str | None,
        labels: Labels | None = None,
    ) -> None:
        self._labels = check_labels(labels)
        self._arguments = open_task.bind(path, limit)
        if limit:
            warn_of_slips({"limit": limit}, stacklevel=3)
        self._session = session
        self._lease = lease
        self.path = path

    def __enter__(self) -> Self:
        if not self._session.blocking:
            raise InvalidInput("This task is of an AsyncLedger. Enter it with `async with`.")
        enter(complete(self._open(scope.get(), blocking=True)))
        return self

    async def __aenter__(self) -> Self:
        enter(await self._open(scope.get(), blocking=False))
        return self

    def __exit__(self, *_: object) -> None:
        # The way back is kept in the context, since threads and asyncio tasks may share a Task.
        inside = scope.get()
        while inside is not None and inside.path != self.path:
            inside = inside.outer
        if inside is not None:
            enter(inside.outer)

    async def __aexit__(self, *_: object) -> None:
        self.__exit__()

    @overload
    def stream(self, items: AsyncIterable[T]) -> AsyncGenerator[T]: ...
    @overload
    def stream(self, items: Iterable[T]) -> Generator[T]: ...
    def stream(self, items: AsyncIterable[T] | Iterable[T]) -> AsyncGenerator[T] | Generator[T]:
        """Yield the `items` of a generator, plain or async, which runs inside this task.

        Whoever reads them stays outside it. A `with` block around a `yield` cannot do that, since
        Python leaves the block open while the reader runs.
        """
        if isinstance(items, AsyncIterable):
            return self._stream_async(items, scope.get())
        if not isinstance(items, Iterable):
            raise InvalidInput("stream takes a generator, as in task.stream(answer(question)).")
        return self._stream_plain(items, scope.get())

    def _stream_plain(self, items: Iterable[T], outer: Scope | None) -> Generator[T]:
        with (own := _StreamScope(complete(self._open(outer, blocking=True)))):
            source: Any = iter(items)
        try:
            while True:
                with own:
                    item = next(source, _END)
                if item is _END:
                    return
                yield item
        finally:
            if hasattr(source, "close"):
                with own:
                    source.close()

    async def _stream_async(
        self, items: AsyncIterable[T], outer: Scope | None
    ) -> AsyncGenerator[T]:
        with (own := _StreamScope(await self._open(outer, blocking=False))):
            source: Any = aiter(items)
        try:
            while True:
                with own:
                    item = await anext(source, _END)
                if item is _END:
                    return
                yield item
        finally:
            if hasattr(source, "aclose"):
                with own:
                    await source.aclose()

    async def _open(self, outer: Scope | None, blocking: bool) -> Scope:
        if outer is not None and not is_under(self.path, outer.path):
            raise Denied(
                f"A task inside {outer.path} must descend from it, and {self.path} does not. "
                f"Use a path such as '{outer.path}/step-1'. If a generator opened {outer.path} and "
                "then yielded, run it with ledger.task(PATH).stream(generator) instead."
            )
        labels = with_task_labels(self._labels, outer.labels if outer else {})
        lease = self._lease or (outer.lease if outer else None)
        request = Request(open_task, self._arguments, self._session.actor, lease)
        await replace(self._session, blocking=blocking).send(request)
        refresh, call_id = (outer.refresh, outer.tool_call_id) if outer else (None, None)
        return Scope(self._session, self.path, lease, refresh, call_id, outer, labels)
