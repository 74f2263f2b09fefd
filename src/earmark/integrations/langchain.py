"""Earmark for LangChain and LangGraph: `create_agent(..., middleware=[Earmark()])`."""

from __future__ import annotations

import base64
import functools
import json
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from earmark.admission.records import Job
from earmark.integrations import _adapter
from earmark.ledger.task import Task
from earmark.metering.wiring import Watch
from earmark.values.errors import EarmarkError, InvalidInput, missing_extra

try:
    from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
    from langchain_core.messages import ToolMessage
    from langchain_core.runnables import RunnableConfig
    from langchain_core.runnables.config import merge_configs
    from langchain_core.tools import StructuredTool
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.errors import GraphBubbleUp
    from langgraph.pregel import Pregel
    from langgraph.types import Command, interrupt
except ImportError as error:
    raise missing_extra("The LangChain adapter", "langchain") from error

__all__ = ["Earmark", "run_job"]

_Result = ToolMessage | Command[Any]


class Earmark(AgentMiddleware[Any, Any]):
    """Tells the model of refusals, and interrupts the graph for a call that needs approval.

    Tools spend in the enclosing task, or in the one that `task` makes from the tool's runtime.
    """

    def __init__(self, task: Callable[[Any], Task] | None = None) -> None:
        super().__init__()
        self._task = task
        self._meter = Watch(
            "Give the chat model both http_client= and http_async_client=, each with Earmark's "
            "transport."
        )

    def wrap_model_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        with self._meter.model_call():
            return handler(request)

    async def awrap_model_call(self, request: Any, handler: Callable[[Any], Awaitable[Any]]) -> Any:
        with self._meter.model_call():
            return await handler(request)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Result]
    ) -> _Result:
        def run() -> _Result:
            with _carried(request) as carrying:
                return handler(carrying)

        id, runtime = request.tool_call["id"], request.runtime
        return _answer(request, _adapter.attempt_plain(id, run, self._task, runtime))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Result]]
    ) -> _Result:
        async def run() -> _Result:
            with _carried(request) as carrying:
                return await handler(carrying)

        id, runtime = request.tool_call["id"], request.runtime
        return _answer(request, await _adapter.attempt(id, run, self._task, runtime))


class _Refusal(GraphBubbleUp):
    """An Earmark error on its way from the tool to the adapter."""


@contextmanager
def _carried(request: ToolCallRequest) -> Iterator[ToolCallRequest]:
    """Get a refusal past `handle_tool_errors` and later middleware, which would retry or hide it.

    `GraphBubbleUp` is the one exception that they all let through.
    """
    if isinstance(tool := request.tool, StructuredTool):
        update = {"func": _plain(tool.func), "coroutine": _async(tool.coroutine)}
        request = request.override(tool=tool.model_copy(update=update))
    try:
        yield request
    except _Refusal as refusal:
        error = refusal.args[0]
        raise error from error.__cause__


def _plain(function: Callable[..., Any] | None) -> Callable[..., Any] | None:
    if function is None:
        return None

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except EarmarkError as error:
            raise _Refusal(error) from error

    return call


def _async(function: Callable[..., Awaitable[Any]] | None) -> Callable[..., Any] | None:
    if function is None:
        return None

    @functools.wraps(function)
    async def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return await function(*args, **kwargs)
        except EarmarkError as error:
            raise _Refusal(error) from error

    return call


def _answer(request: ToolCallRequest, result: _Result | _adapter.Tell | _adapter.Pause) -> _Result:
    if isinstance(result, _adapter.Pause):
        # `interrupt` returns once for each earlier resume. None of those is an approval.
        while True:
            interrupt({"earmark": result.request})
    if isinstance(result, _adapter.Tell):
        call = request.tool_call
        return ToolMessage(result.words, tool_call_id=call["id"], name=call["name"], status="error")
    return result


async def run_job(job: Job, agent: Pregel[Any, Any, Any, Any], prompt: str, **options: Any) -> Any:
    """`agent.ainvoke` for a handler: the job waits for approval, then resumes where it paused.

    `job` is the handler's own. `agent` is run on `prompt`, which must be the same on each attempt,
    since the paused run is found by it. `options` go to `agent.ainvoke`.
    """
    if agent.checkpointer:
        raise InvalidInput(
            "run_job keeps the graph's checkpoints in the job. Build it with no checkpointer."
        )
    saver = InMemorySaver()
    thread: RunnableConfig = {"configurable": {"thread_id": job.id}}
    config = merge_configs(options.pop("config", None), thread)
    with _adapter.JobRun(job, agent.name, prompt) as run:
        start = {"messages": [{"role": "user", "content": prompt}]} if run.saved is None else None
        if run.saved is not None:
            _restore(saver, run.saved)
        graph = agent.copy({"checkpointer": saver})
        result = await graph.ainvoke(start, config, **{"durability": "exit", **options})
        if pauses := (await graph.aget_state(thread)).interrupts:
            ours = all(isinstance(p.value, dict) and "earmark" in p.value for p in pauses)
            await run.wait(_dump(saver), only_ours=ours)
        return result


def _dump(saver: InMemorySaver) -> str:
    kind, data = saver.serde.dumps_typed([list(found) for found in saver.list(None)])
    return json.dumps([kind, base64.b64encode(data).decode()])


def _restore(saver: InMemorySaver, saved: str) -> None:
    kind, data = json.loads(saved)
    for config, checkpoint, metadata, parent, writes in saver.serde.loads_typed(
        (kind, base64.b64decode(data))
    ):
        root: RunnableConfig = {"configurable": {**config["configurable"], "checkpoint_id": None}}
        saver.put(parent or root, checkpoint, metadata, checkpoint["channel_versions"])
        by_task: dict[str, list[tuple[str, Any]]] = {}
        for task_id, channel, value in writes:
            by_task.setdefault(task_id, []).append((channel, value))
        for task_id, its_writes in by_task.items():
            saver.put_writes(config, its_writes, task_id)
