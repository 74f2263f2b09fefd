"""Earmark for Microsoft Agent Framework: `Agent(..., middleware=[Earmark()])`."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import Any

from pydantic_core import to_jsonable_python

from earmark.admission.records import Job
from earmark.integrations import _adapter
from earmark.ledger.task import Task
from earmark.metering.wiring import Watch
from earmark.values.errors import missing_extra

try:
    from agent_framework import (
        Agent,
        AgentResponse,
        AgentSession,
        Content,
        FunctionInvocationContext,
        FunctionMiddleware,
        Message,
        MiddlewareFailure,
        MiddlewareTermination,
    )
except ImportError as error:
    raise missing_extra("The Agent Framework adapter", "agent-framework") from error

__all__ = ["Earmark", "run_job"]

_meter = Watch("Give the agent's chat client an async_client= with Earmark's transport.")


class Earmark(FunctionMiddleware):
    """Tells the model of refusals, and ends the run with a request for a call that needs approval.

    Tools spend in the enclosing task, or in the one that `task` makes from the call's context.
    """

    def __init__(self, task: Callable[[FunctionInvocationContext], Task] | None = None) -> None:
        self._task = task

    async def process(
        self, context: FunctionInvocationContext, call_next: Callable[[], Awaitable[None]]
    ) -> None:
        with _adapter.passing_as(MiddlewareFailure):
            result = await _adapter.attempt(
                context.metadata.get("call_id"), call_next, self._task, context
            )
        if isinstance(result, _adapter.Tell):
            context.result = result.words
        elif isinstance(result, _adapter.Pause):
            context.result = _approval_request(context, result.request)
            raise MiddlewareTermination("The call needs approval.")


def _approval_request(context: FunctionInvocationContext, request: dict[str, str]) -> Content:
    call_id = context.metadata["call_id"]
    id = context.metadata.get("function_call_occurrence_id", call_id)
    arguments = to_jsonable_python(context.arguments)
    call = Content.from_function_call(call_id, context.function.name, arguments=arguments, id=id)
    return Content.from_function_approval_request(
        id, call, additional_properties={"earmark": request}
    )


async def run_job(job: Job, agent: Agent[Any], prompt: str, **options: Any) -> AgentResponse[Any]:
    """`agent.run` for a handler: the job waits for approval, then resumes where it paused.

    `job` is the handler's own. `agent` is run on `prompt`, which must be the same on each attempt,
    since the paused run is found by it. `options` go to `agent.run`.
    """
    with _adapter.JobRun(job, agent.name, prompt) as run:
        start: str | Message = prompt
        session = options.pop("session", None) or agent.create_session()
        if run.saved is not None:
            saved = json.loads(run.saved)
            session = AgentSession.from_dict(saved["session"])
            # This only wakes the calls. Each asks the ledger again.
            requests = map(Content.from_dict, saved["requests"])
            start = Message("user", [r.to_function_approval_response(True) for r in requests])
        # A resumed run may pause again before it calls its model.
        with _meter.model_call() if run.saved is None else nullcontext():
            result: AgentResponse[Any] = await agent.run(start, session=session, **options)
        if pauses := result.user_input_requests:
            state = {"session": session.to_dict(), "requests": [p.to_dict() for p in pauses]}
            ours = all("earmark" in pause.additional_properties for pause in pauses)
            await run.wait(json.dumps(state), only_ours=ours)
        return result
