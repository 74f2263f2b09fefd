"""Earmark for Pydantic AI: `Agent(..., capabilities=[Earmark()])`."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from earmark.admission.records import Job
from earmark.integrations import _adapter
from earmark.ledger.task import Task
from earmark.metering.wiring import Watch
from earmark.values.errors import EarmarkError, InvalidInput, missing_extra

try:
    from pydantic_ai import AgentRunResult, DeferredToolRequests, DeferredToolResults, RunContext
    from pydantic_ai.agent import AbstractAgent
    from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
    from pydantic_ai.exceptions import ApprovalRequired, ToolFailed
    from pydantic_ai.messages import ModelMessagesTypeAdapter, ToolCallPart
    from pydantic_ai.tools import ToolDefinition
except ImportError as error:
    raise missing_extra("The Pydantic AI adapter", "pydantic-ai") from error

__all__ = ["Earmark", "run_job"]

_Output = TypeVar("_Output")
_refusals: ContextVar[list[EarmarkError]] = ContextVar("earmark.refusals")


@dataclass
class Earmark(AbstractCapability[Any]):
    """Tells the model of refusals, and defers a call that needs approval.

    Tools spend in the enclosing task, or in the one that `task` makes from the run's context.
    """

    task: Callable[[RunContext[Any]], Task] | None = None

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    @cached_property
    def _meter(self) -> Watch:
        return Watch("Give the model's provider an http_client= with Earmark's transport.")

    async def wrap_model_request(
        self,
        ctx: RunContext[Any],
        *,
        request_context: Any,
        handler: Callable[[Any], Awaitable[Any]],
    ) -> Any:
        with self._meter.model_call():
            return await handler(request_context)

    async def on_tool_execute_error(
        self, ctx: RunContext[Any], *, error: Exception, **_: Any
    ) -> Any:
        """Being innermost, this sees a refusal before another capability can turn it into a result."""
        if isinstance(error, EarmarkError):
            _refusals.get([]).append(error)
        raise error

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: Callable[[dict[str, Any]], Awaitable[Any]],
    ) -> Any:
        _check_guarded(ctx, call.tool_name)

        async def run() -> Any:
            outer = _refusals.set(refusals := list[EarmarkError]())
            try:
                result = await handler(args)
            except Exception:
                if not refusals:
                    raise
            finally:
                _refusals.reset(outer)
            if refusals:
                raise refusals[0]
            return result

        result = await _adapter.attempt(call.tool_call_id, run, self.task, ctx)
        if isinstance(result, _adapter.Pause):
            raise ApprovalRequired({"earmark": result.request})
        if isinstance(result, _adapter.Tell):
            raise ToolFailed(result.words)
        return result


def _check_guarded(ctx: RunContext[Any], name: str) -> None:
    """`@agent.tool` registers what is below it, so an action declared above it would be bypassed."""
    tool: Any = (ctx.tool_manager.tools or {}).get(name) if ctx.tool_manager else None
    while hasattr(tool, "source_tool"):
        tool = tool.source_tool
    with suppress(AttributeError):
        function = tool.call_func.__self__.function
        if function._earmark_unguarded is function:
            raise InvalidInput(
                f"The agent was given {name} without its guard, so it was not run. Put "
                "@earmark.action directly above the def, below @agent.tool."
            )


async def run_job(
    job: Job, agent: AbstractAgent[Any, _Output], prompt: str, **options: Any
) -> AgentRunResult[_Output]:
    """`agent.run` for a handler: the job waits for approval, then resumes where it paused.

    `job` is the handler's own. `agent` is run on `prompt`, which must be the same on each attempt,
    since the paused run is found by it. `options` go to `agent.run`.
    """
    outputs = options.get("output_type", agent.output_type)
    if DeferredToolRequests not in (outputs if isinstance(outputs, list | tuple) else [outputs]):
        options["output_type"] = [outputs, DeferredToolRequests]
    with _adapter.JobRun(job, agent.name, prompt) as run:
        if run.saved is None:
            options["user_prompt"] = prompt
        else:
            saved = json.loads(run.saved)
            options["message_history"] = ModelMessagesTypeAdapter.validate_json(saved["messages"])
            # This only wakes the calls. Each asks the ledger again.
            options["deferred_tool_results"] = DeferredToolResults(
                approvals=dict.fromkeys(saved["calls"], True)
            )
        result: AgentRunResult[_Output] = await agent.run(**{"infer_name": False, **options})
        if isinstance(paused := result.output, DeferredToolRequests):
            calls = [call.tool_call_id for call in (*paused.approvals, *paused.calls)]
            state = {"messages": result.all_messages_json().decode(), "calls": calls}
            await run.wait(json.dumps(state), only_ours=set(calls) <= run.requests.keys())
        return result
