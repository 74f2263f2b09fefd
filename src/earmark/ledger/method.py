"""One definition that is a plain method of `Ledger` and an async one of `AsyncLedger`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Coroutine
from functools import cached_property
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from earmark.ledger.session import Session, complete
from earmark.store.command import Command
from earmark.values.slips import warn_of_slips

if TYPE_CHECKING:
    from earmark.ledger.front import AsyncLedger, Ledger

P = ParamSpec("P")
R = TypeVar("R")
SERVED: dict[str, list[Command[..., Any]]] = {}
"""The commands that are methods, by heading. Importing `front` fills it."""
_WITH_LIMITS = ("set_budget", "set_rule", "set_workflow")


class Method(Generic[P, R]):
    def __init__(
        self,
        flow: Callable[Concatenate[Session, P], Coroutine[Any, Any, R]],
        described_by: Callable[..., Any] | None = None,
    ) -> None:
        self._flow = flow
        self._model = described_by or flow

    @cached_property
    def _functions(self) -> dict[bool, Any]:
        flow = self._flow

        def plain(self: Ledger, /, *args: P.args, **kwargs: P.kwargs) -> R:
            return complete(flow(self._session, *args, **kwargs))

        async def awaitable(self: AsyncLedger, /, *args: P.args, **kwargs: P.kwargs) -> R:
            return await flow(self._session, *args, **kwargs)

        signature = inspect.signature(self._model)
        first, *rest = signature.parameters.values()
        parameters = [first.replace(name="self", annotation=first.empty), *rest]
        for function in (plain, awaitable):
            function.__name__ = function.__qualname__ = self._model.__name__
            function.__doc__ = self._model.__doc__
            vars(function)["__signature__"] = signature.replace(parameters=parameters)
        return {True: plain, False: awaitable}

    @overload
    def __get__(self, ledger: Ledger, owner: Any, /) -> Callable[P, R]: ...
    @overload
    def __get__(
        self, ledger: AsyncLedger, owner: Any, /
    ) -> Callable[P, Coroutine[Any, Any, R]]: ...
    @overload
    def __get__(self, ledger: None, owner: Any, /) -> Callable[..., Any]: ...
    def __get__(self, ledger: Any, owner: Any, /) -> Any:
        return self._functions[owner._blocking].__get__(ledger, owner)


def method(command: Command[P, R], heading: str) -> Method[P, R]:
    """A method that runs one command, which is also served, under this heading in OpenAPI."""
    SERVED.setdefault(heading, []).append(command)

    def flow(session: Session, /, *args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, R]:
        if command.name in _WITH_LIMITS:
            warn_of_slips(kwargs, stacklevel=3)
        return session.run(command, *args, **kwargs)

    return Method(flow, command.function)
