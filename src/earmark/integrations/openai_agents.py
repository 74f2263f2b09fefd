"""Earmark for the OpenAI Agents SDK: `Agent(..., tools=[tool(refund)])`."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable
from typing import Any

from pydantic_core import from_json

from earmark.admission.records import Job
from earmark.integrations import _adapter
from earmark.integrations._words import for_model
from earmark.ledger.task import Task
from earmark.metering.wiring import Watch
from earmark.values.errors import EarmarkError, InvalidInput, missing_extra

try:
    import agents
    from agents.tool_context import ToolContext
except ImportError as error:
    raise missing_extra("The OpenAI Agents SDK adapter", "openai-agents") from error

__all__ = ["run_job", "tool", "wake"]

_MARK = "_earmark_asks"
_meter = Watch("Give the agent's model a client with Earmark's transport.")


def tool(
    action: Callable[..., Any],
    *,
    task: Callable[[agents.RunContextWrapper[Any]], Task] | None = None,
    **options: Any,
) -> agents.FunctionTool:
    """`function_tool` for an action: refusals reach the model, and approval interrupts the run.

    `action` is the guarded function. It spends in the enclosing task, or in the one that `task`
    makes from the run's context. `options` are those of `function_tool`, except `needs_approval`.
    """
    guarded = getattr(action, "_earmark_receiver", None)
    if guarded is None:
        raise InvalidInput("tool() takes a function under @earmark.action, with no @function_tool.")
    if "needs_approval" in options:
        raise InvalidInput("The budget decides what needs approval. Set its approve_above instead.")
    describe = options.pop("failure_error_function", agents.default_tool_error_function)

    def on_failure(context: agents.RunContextWrapper[Any], error: Exception) -> Any:
        if isinstance(error, EarmarkError):
            raise error
        return describe(context, error) if describe else None

    @functools.wraps(action)
    async def ask(*args: Any, **kwargs: Any) -> None:
        await guarded.ask(args, kwargs)

    # The SDK can pause only before a tool runs, so a twin, which parses alike, asks the ledger.
    strict = options.get("strict_mode", True)
    twin = agents.function_tool(ask, strict_mode=strict, failure_error_function=None)
    made: agents.FunctionTool = agents.function_tool(
        action, failure_error_function=on_failure, **options
    )
    invoke = made.on_invoke_tool

    async def needs_approval(
        context: agents.RunContextWrapper[Any], arguments: dict[str, Any], call_id: str
    ) -> bool:
        text = json.dumps(arguments)
        inner = ToolContext(context.context, context.usage, made.name, call_id, text)
        with _adapter.passing_as(agents.AgentsException):
            try:
                answer = await _adapter.attempt(
                    call_id, lambda: twin.on_invoke_tool(inner, text), task, context
                )
            except agents.ModelBehaviorError:
                return False  # The tool itself reports bad arguments.
        return isinstance(answer, _adapter.Pause)

    async def on_invoke_tool(context: ToolContext[Any], text: str) -> Any:
        with _adapter.passing_as(agents.AgentsException):
            result = await _adapter.attempt(
                context.tool_call_id, lambda: invoke(context, text), task, context
            )
        if isinstance(result, _adapter.Pause):
            return for_model(result.error)  # It is too late to pause.
        return result.words if isinstance(result, _adapter.Tell) else result

    vars(needs_approval)[_MARK] = True
    # With its own invoker in place, the SDK would pause unasked for a Decimal or a default.
    made.needs_approval, made.on_invoke_tool = needs_approval, on_invoke_tool
    return made


async def wake(state: agents.RunState[Any, Any], *, context: Any = None) -> None:
    """Let each paused call go on if people have answered it. The others stay paused.

    `state` is the paused run's. Give the run's `context` if a tool makes its task from it. Call it
    in the run's task, before `Runner.run(agent, state)`. Other tools are left alone.
    """
    for item in state.get_interruptions():
        if (needs_approval := _asker(item)) is None:
            continue
        if (arguments := _arguments(item)) is None:
            state.reject(item, rejection_message="Not done. The arguments are not a JSON object.")
        elif not await needs_approval(agents.RunContextWrapper(context), arguments, item.call_id):
            state.approve(item)


async def run_job(
    job: Job, agent: agents.Agent[Any], prompt: str, **options: Any
) -> agents.RunResult:
    """`Runner.run` for a handler: the job waits for approval, then resumes where it paused.

    `job` is the handler's own. `agent` is run on `prompt`, which must be the same on each attempt,
    since the paused run is found by it. `options` go to `Runner.run`.
    """
    context = options.get("context")
    with _adapter.JobRun(job, agent.name, prompt) as run:

        async def resume(state: agents.RunState[Any, Any]) -> agents.RunResult:
            await wake(state, context=context)
            return await agents.Runner.run(agent, state, **options)

        if run.saved is None:
            with _meter.model_call():
                result = await agents.Runner.run(agent, prompt, **options)
        else:
            result = await resume(
                await agents.RunState.from_string(agent, run.saved, context_override=context)
            )
        # The SDK leaves to a person any call whose arguments it cannot read.
        while any(_asker(item) and _arguments(item) is None for item in result.interruptions):
            for item in result.interruptions:
                run.requests.pop(item.call_id, None)
            result = await resume(result.to_state())
        if result.interruptions:
            await run.wait(
                result.to_state().to_string(context_serializer=lambda _: {}),
                only_ours=all(item.call_id in run.requests for item in result.interruptions),
            )
        if run.requests:
            # One was made too late to pause. The run is repeated, and finished actions replay.
            raise run.newest_request()
        return result


def _asker(item: agents.ToolApprovalItem) -> Any:
    """The paused call's `needs_approval`, if its tool was made by `tool`."""
    for one in item.agent.tools:
        if isinstance(one, agents.FunctionTool) and one.qualified_name == item.qualified_name:
            return one.needs_approval if hasattr(one.needs_approval, _MARK) else None
    return None


def _arguments(item: agents.ToolApprovalItem) -> dict[str, Any] | None:
    try:
        arguments = from_json(item.arguments or "", allow_inf_nan=False)
    except ValueError:
        return None
    return arguments if isinstance(arguments, dict) else None
