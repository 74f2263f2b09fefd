"""A command: one use case, run the same way by sync, async, HTTP and command-line callers."""

from __future__ import annotations

import inspect
import secrets
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import (
    Any,
    Concatenate,
    Generic,
    NotRequired,
    ParamSpec,
    Protocol,
    TypeVar,
    get_type_hints,
)

from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from earmark.store.tx import Plan, Tx
from earmark.values.errors import InvalidInput, escaped
from earmark.values.names import KEEP, MAX_ID
from earmark.values.validation import invalid

P = ParamSpec("P")
R = TypeVar("R")
Arguments = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Command(Generic[P, R]):
    """A function of a transaction. Its annotations validate its arguments, and describe its route."""

    function: Callable[Concatenate[Tx, P], R]
    writes: bool = True
    plan: Callable[[Arguments, str | None], Plan] | None = None
    """What to lock and fetch first, as far as the arguments and the caller's lease tell."""
    try_without_lock: bool = False
    """It can often answer with no lock, as a replay or a poll that finds nothing does."""
    rechecks: bool = False
    """Its answer is permission to act now. A lost one is asked for again, never repeated."""
    label: str | None = None
    """What a caller knows it as, if not by its name: a format string over its arguments."""
    planned: bool = False
    """It declares all that it reads under a lock, and the tests hold it to that."""
    may_be_slow: bool = False
    """It may raise `NeedsFirst`, so a client waits for as long as it takes."""

    def __call__(self, tx: Tx, /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Run inside another command, with arguments that are already valid."""
        return self.function(tx, *args, **kwargs)

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        return dict(list(inspect.signature(self.function).parameters.items())[1:])

    @cached_property
    def accepts(self) -> TypeAdapter[Arguments]:
        hints = get_type_hints(self.function, include_extras=True)
        fields = {
            name: hints[name] if parameter.default is parameter.empty else NotRequired[hints[name]]
            for name, parameter in self.parameters.items()
        }
        shape: Any = TypedDict(self.name, fields)  # type: ignore[misc]
        strict: Any = with_config(ConfigDict(extra="forbid"))(shape)
        return TypeAdapter(strict)

    @cached_property
    def returns(self) -> TypeAdapter[R]:
        return TypeAdapter(get_type_hints(self.function, include_extras=True)["return"])

    @cached_property
    def _positional(self) -> list[str]:
        return [name for name, p in self.parameters.items() if p.kind is not p.KEYWORD_ONLY]

    def bind(self, /, *args: Any, **kwargs: Any) -> Arguments:
        """Check and copy a caller's arguments, before they can share a transaction with others."""
        named = dict(zip(self._positional, args, strict=False))
        if len(named) < len(args) or not named.keys().isdisjoint(kwargs):
            raise InvalidInput(
                f"{self.name} takes only ({', '.join(self._positional)}) by position, each once. "
                "Give the rest by name."
            )
        named.update({name: value for name, value in kwargs.items() if value is not KEEP})
        try:
            return self.accepts.validate_python(named)
        except ValidationError as error:
            where = (self.label or self.name).format_map(defaultdict(str, named))
            raise invalid(error, escaped(where[:MAX_ID]), self.parameters) from None


def command(
    *,
    plan: Callable[[Arguments, str | None], Plan] | None = None,
    try_without_lock: bool = False,
    rechecks: bool = False,
    label: str | None = None,
    planned: bool = False,
    may_be_slow: bool = False,
) -> Callable[[Callable[Concatenate[Tx, P], R]], Command[P, R]]:
    """Declare a use case that may write."""
    return lambda function: Command(
        function, True, plan, try_without_lock, rechecks, label, planned, may_be_slow=may_be_slow
    )


def query(function: Callable[Concatenate[Tx, P], R]) -> Command[P, R]:
    """Declare a use case that reads one consistent view, with no lock."""
    return Command(function, writes=False)


@dataclass(slots=True)
class Request(Generic[R]):
    """One asking of a command. With no `actor`, it runs as whoever connected."""

    command: Command[..., R]
    arguments: Arguments = field(repr=False)
    actor: str | None = None
    lease: str | None = field(default=None, repr=False)
    id: str = field(default_factory=lambda: secrets.token_hex(8))


class NeedsFirst(Exception):
    """A command cannot be done in one short transaction until some long work is.

    Each step is run, in transactions of its own, until it answers True. Then the command starts again.
    """

    def __init__(self, *steps: Request[bool]) -> None:
        self.steps = steps


class Backend(Protocol):
    """Where requests run: a database, or a server in front of one."""

    connected_at: float
    """By `time.monotonic`."""

    def run(self, request: Request[R]) -> R: ...

    async def run_async(self, request: Request[R]) -> R: ...

    def close(self) -> None: ...
