import json

from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, Tool
from pydantic_ai.messages import (
    ModelMessagesTypeAdapter,
    ModelResponse,
    RetryPromptPart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
)
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from earmark.integrations.pydantic_ai import Earmark, run_job
from support.frameworks import PROMPT, close_account


class Driver:
    run_job = staticmethod(run_job)
    carrying = staticmethod(lambda value: {"deps": value})
    carried = staticmethod(lambda context: context.deps)

    def __init__(self, script, action, folder, task=None, own_approval=False, timeout=None):
        async def model(messages, info):
            parts = [part for message in messages for part in message.parts]
            results = {
                part.tool_call_id: str(part.content)
                for part in parts
                if isinstance(part, ToolReturnPart | RetryPromptPart)
            }
            schemas = [(t.description, t.parameters_json_schema) for t in info.function_tools]
            calls = script.reply(results, schemas)
            parts = [ToolCallPart(name, args, id) for id, name, args in calls]
            return ModelResponse(parts or [TextPart("done")])

        async def pieces(messages, info):
            for n, part in enumerate((await model(messages, info)).parts):
                yield {
                    n: DeltaToolCall(
                        part.tool_name, part.args_as_json_str(), tool_call_id=part.tool_call_id
                    )
                }

        tools = [
            Tool(action, timeout=timeout),
            *[Tool(close_account, requires_approval=True)] * own_approval,
        ]
        self.agent = Agent(
            FunctionModel(model, stream_function=pieces), tools=tools, capabilities=[Earmark(task)]
        )

    async def start(self, **options):
        return await self._run(user_prompt=PROMPT, **options)

    async def resume(self, state, **options):
        state = json.loads(state)
        return await self._run(
            message_history=ModelMessagesTypeAdapter.validate_python(state["messages"]),
            deferred_tool_results=DeferredToolResults(
                approvals=dict.fromkeys(state["calls"], True)
            ),
            **options,
        )

    async def stream(self):
        async with self.agent.run_stream(PROMPT, output_type=[str, DeferredToolRequests]) as result:
            return len((await result.get_output()).approvals)

    async def edit(self, state, old, new):
        return state.replace(f'"{old}"', f'"{new}"')

    async def _run(self, **options):
        result = await self.agent.run(output_type=[str, DeferredToolRequests], **options)
        if result.output == "done":
            return None
        self.requests = [facts["earmark"] for facts in result.output.metadata.values()]
        calls = [call.tool_call_id for call in result.output.approvals]
        return json.dumps({"messages": json.loads(result.all_messages_json()), "calls": calls})
