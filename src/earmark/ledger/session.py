"""One way to write a flow of several steps, for callers that block and callers that await.

A flow is a coroutine over a `Session`. A blocking session never suspends, so `complete` can run the
flow with no event loop.
"""

from __future__ import annotations

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, ParamSpec, TypeVar

from earmark.admission.jobs import save_job
from earmark.ledger.tracing import span
from earmark.spending.labelled import with_task_labels
from earmark.spending.quotes import quote
from earmark.store.command import Backend, Command, Request
from earmark.values.errors import Denied, EarmarkError, InvalidInput
from earmark.values.records import replace

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class Session:
    """A backend, who is asking, and whether they block."""

    backend: Backend
    actor: str | None
    blocking: bool

    def request(self, command: Command[P, R], /, *args: P.args, **kwargs: P.kwargs) -> Request[R]:
        inside = scope.get()
        lease = inside.lease if inside else None
        arguments = command.bind(*args, **kwargs)
        if inside and inside.labels and command is quote:
            arguments["labels"] = with_task_labels(arguments.get("labels") or {}, inside.labels)
        return Request(command, arguments, self.actor, lease)

    async def run(self, command: Command[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        return await self.send(self.request(command, *args, **kwargs))

    async def send(self, request: Request[R]) -> R:
        backend = self.backend
        with span(request.command.name):
            return backend.run(request) if self.blocking else await backend.run_async(request)

    async def call(self, function: Callable[..., Any], /, *args: Any) -> Any:
        """Run someone's function, plain or async, without blocking a caller that awaits."""
        if self.blocking or inspect.iscoroutinefunction(function):
            answer = function(*args)
        else:
            answer = await asyncio.to_thread(function, *args)
        if not inspect.isawaitable(answer):
            return answer
        return asyncio.run(_awaited(answer)) if self.blocking else await answer

    def check_can_call(self, function: Callable[..., Any]) -> None:
        if self.blocking and inspect.iscoroutinefunction(function) and in_event_loop():
            raise InvalidInput(
                "A plain ledger cannot run an async receiver inside an event loop. "
                "Use earmark.connect_async, and await the call."
            )

    async def sleep(self, seconds: float) -> None:
        if self.blocking:
            time.sleep(seconds)
        else:
            await asyncio.sleep(seconds)


@dataclass(frozen=True)
class Scope:
    """The enclosing task: all that an action trusts. None of it comes from a model."""

    session: Session
    path: str
    lease: str | None = field(default=None, repr=False)
    refresh: Callable[[Session], Awaitable[None]] | None = None
    """Re-reads the job's resource. It is awaited before each dispatch."""
    tool_call_id: str | None = None
    outer: Scope | None = field(default=None, repr=False)
    labels: Mapping[str, str] = field(default_factory=dict, repr=False)
    """They are added to every call inside it."""

    def session_for(self, blocking: bool) -> Session:
        same = blocking == self.session.blocking
        return self.session if same else replace(self.session, blocking=blocking)

    def save(self, job_id: str, state: Any) -> None:
        complete(self.session_for(True).run(save_job, job_id, self.lease or "", state))

    async def save_async(self, job_id: str, state: Any) -> None:
        await self.session_for(False).run(save_job, job_id, self.lease or "", state)


scope: ContextVar[Scope | None] = ContextVar("earmark.scope", default=None)


def enclosing(what: str) -> Scope:
    if (inside := scope.get()) is None:
        raise Denied(
            f"{what} was called outside a task, so it has no budget. Call it inside "
            "`with ledger.acting_as(NAME).task(PATH):`. A new thread does not inherit the task: "
            "start it with contextvars.copy_context().run."
        )
    return inside


def complete(flow: Coroutine[Any, Any, R]) -> R:
    """Run a flow over a blocking session."""
    try:
        flow.send(None)
    except StopIteration as finished:
        result: R = finished.value
        return result
    except EarmarkError as refusal:
        # With the ledger's own frames in its traceback, a refusal would look like a crash.
        raise refusal.with_traceback(None) from refusal.__cause__
    flow.close()
    raise RuntimeError("A blocking flow tried to suspend.")


def in_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


async def _awaited(answer: Awaitable[R]) -> R:
    return await answer
