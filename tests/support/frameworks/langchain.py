import json
import uuid
from contextlib import asynccontextmanager
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.types import Command

from earmark.integrations.langchain import Earmark, run_job
from support.frameworks import PROMPT, close_account


class Model(BaseChatModel):
    script: Any

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        described = map(convert_to_openai_function, tools)
        return self.bind(schemas=[(t["description"], t["parameters"]) for t in described])

    def _generate(self, messages, stop=None, run_manager=None, schemas=None):
        results = {m.tool_call_id: m.text for m in messages if isinstance(m, ToolMessage)}
        calls = self.script.reply(results, schemas)
        calls = [{"id": id, "name": name, "args": args} for id, name, args in calls]
        message = AIMessage("" if calls else "done", tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=message)])


class Driver:
    run_job = staticmethod(run_job)
    carrying = staticmethod(lambda value: {"context": value})
    carried = staticmethod(lambda context: context.context)

    def __init__(self, script, action, folder, task=None, own_approval=False):
        self._checkpoints = str(folder / "checkpoints.db")
        own = [HumanInTheLoopMiddleware({"close_account": True})] * own_approval
        tools = [action, *[close_account] * own_approval]
        self.agent = create_agent(Model(script=script), tools, middleware=[*own, Earmark(task)])

    async def start(self, **options):
        return await self._run(
            {"messages": [("user", PROMPT)]}, {"thread_id": uuid.uuid4().hex}, options
        )

    async def resume(self, state, **options):
        state = json.loads(state)
        return await self._run(
            Command(resume=dict.fromkeys(state["ids"], True)), state["at"], options
        )

    async def stream(self):
        async with self._graph() as graph:
            updates = graph.astream({"messages": [PROMPT]}, {"configurable": {"thread_id": "1"}})
            return sum([len(update.get("__interrupt__", ())) async for update in updates])

    async def edit(self, state, old, new):
        state = json.loads(state)
        async with self._graph() as graph:
            config = {"configurable": state["at"]}
            message = (await graph.aget_state(config)).values["messages"][-1]
            message.tool_calls[0]["args"]["amount"] = new
            await graph.aupdate_state(config, {"messages": [message]}, as_node="model")
        return json.dumps(state)

    async def _run(self, start, at, options):
        async with self._graph() as graph:
            result = await graph.ainvoke(start, {"configurable": at}, **options)
        if not (pauses := result.get("__interrupt__")):
            return None
        self.requests = [pause.value["earmark"] for pause in pauses]
        return json.dumps({"at": at, "ids": [pause.id for pause in pauses]})

    @asynccontextmanager
    async def _graph(self):
        async with AsyncSqliteSaver.from_conn_string(self._checkpoints) as saver:
            yield self.agent.copy({"checkpointer": saver})
