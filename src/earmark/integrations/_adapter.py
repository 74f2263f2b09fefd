"""What the framework adapters share: one tool call, and one agent's run inside a job."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

from earmark.admission.records import Job
from earmark.integrations._words import for_model
from earmark.ledger.session import Scope, complete, scope
from earmark.ledger.task import Task, enter
from earmark.values.digest import fingerprint
from earmark.values.errors import (
    ApprovalRequired,
    Corrupt,
    Denied,
    EarmarkError,
    InvalidInput,
    Unavailable,
    escaped,
)
from earmark.values.names import MAX_ID
from earmark.values.records import replace

R = TypeVar("R")
TaskOf = Callable[[Any], Task]

_job_run: ContextVar[JobRun | None] = ContextVar("earmark.job_run", default=None)
_tool_call: ContextVar[_ToolCall | None] = ContextVar("earmark.tool_call", default=None)


@dataclass
class _ToolCall:
    """A tool that an adapter is running. Work that it leaves in the background outlives it."""

    running: bool = True


@dataclass(frozen=True)
class Tell:
    """The call was refused, and the model should hear why."""

    words: str


@dataclass(frozen=True)
class Pause:
    """The call needs people. `request` is JSON for the application, and is not shown to a model."""

    request: dict[str, str]
    error: ApprovalRequired


async def attempt(
    call_id: str | None,
    tool: Callable[[], Awaitable[R]],
    task_of: TaskOf | None = None,
    context: object = None,
) -> R | Tell | Pause:
    """Run a tool in its task. An error that no model could act on is raised, to stop the run."""
    async with task_of(context) if task_of else nullcontext():
        inside, run = scope.get(), _job_run.get()
        outer, this = _tool_call.get(), _ToolCall()
        is_sub_agent = outer is not None and outer.running
        # An agent inside this tool is not the job's own run: its requests are raised to here.
        nested, called = _job_run.set(None), _tool_call.set(this)
        enter(inside and replace(inside, tool_call_id=_recordable(call_id)))
        try:
            return await tool()
        except EarmarkError as error:
            if inside is None or _stops(error, inside):
                raise
            if not isinstance(error, ApprovalRequired):
                return Tell(for_model(error))
            if run is not None:
                run.requests[call_id] = error
            elif is_sub_agent or inside.lease is not None:
                # A paused run returns, and the tool or job that made it would count as done.
                raise
            return Pause(_request(error), error)
        finally:
            enter(inside)
            this.running = False
            _tool_call.reset(called)
            _job_run.reset(nested)


def attempt_plain(
    call_id: str | None, tool: Callable[[], R], task_of: TaskOf | None, context: object
) -> R | Tell | Pause:
    async def run() -> R:
        return tool()

    with task_of(context) if task_of else nullcontext():
        return complete(attempt(call_id, run))


def _recordable(call_id: str | None) -> str | None:
    """A model chose this id. It is only a note in the journal, so it must not refuse the call."""
    return escaped((call_id or "")[:MAX_ID])[:MAX_ID].strip() or None


def _stops(error: EarmarkError, inside: Scope) -> bool:
    if isinstance(error, Unavailable | Corrupt) or "job_id" in error.facts:
        return True
    # A job should outlast a freeze, and not succeed with an apology. A receiver's refusal, which
    # is a subclass with a reason too, is final.
    return inside.lease is not None and type(error) is Denied and error.reason is not None


def _request(error: ApprovalRequired) -> dict[str, str]:
    quote = error.quote
    return {
        "quote_id": quote.id,
        "digest": quote.digest,
        "action": quote.action,
        "amount": str(quote.amount),
        "expires_at": quote.expires_at.isoformat(),
    }


@contextmanager
def passing_as(fatal: type[Exception]) -> Iterator[None]:
    """Get Earmark's errors through a framework that swallows or wraps all but its own `fatal`."""
    try:
        yield
    except EarmarkError as error:
        if isinstance(error, fatal):
            raise
        raise _also(error, fatal) from error


def _also(error: EarmarkError, theirs: type[Exception]) -> EarmarkError:
    ours = type(error)
    # Durable engines pickle errors, and the new class has no name to be imported by.
    members = {"__module__": ours.__module__, "__reduce__": error.__reduce__}
    both: type[EarmarkError] = type(ours.__name__, (ours, theirs), members)
    return both(str(error), **error.facts)


class JobRun:
    """One agent's run in a job. A handler may make several, so each is saved under its own key."""

    def __init__(self, job: Job, agent_name: str | None, prompt: str) -> None:
        if not isinstance(prompt, str):
            raise InvalidInput("run_job takes its prompt as text.")
        if not isinstance(job.saved, dict | None):
            raise InvalidInput(
                "run_job keeps its state under a key of job.saved. Save your own state as a dict."
            )
        self._job = job
        self._key = "earmark.run." + fingerprint(ascii(agent_name), ascii(prompt))[:16]
        self.saved: str | None = (job.saved or {}).get(self._key)
        self.requests: dict[str | None, ApprovalRequired] = {}

    def __enter__(self) -> JobRun:
        self._outer = _job_run.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _job_run.reset(self._outer)

    async def wait(self, state: str, *, only_ours: bool) -> NoReturn:
        """Save the paused run, and raise what makes the job wait."""
        if not (only_ours and self.requests):
            raise InvalidInput(
                "The run paused for something other than Earmark's approval, which nothing would "
                "wake its job for. Take the framework's own approvals off the agent's tools, and "
                "set approve_above on the budget."
            )
        await self._job.save_async({**(self._job.saved or {}), self._key: state})
        raise self.newest_request()

    def newest_request(self) -> ApprovalRequired:
        """The one to wait for, since no other call of this turn can have withdrawn it."""
        return max(reversed(self.requests.values()), key=lambda error: error.quote.created_at)
