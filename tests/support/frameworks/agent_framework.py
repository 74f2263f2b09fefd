import json

from agent_framework import (
    Agent,
    AgentSession,
    BaseChatClient,
    ChatMiddlewareLayer,
    ChatResponse,
    ChatResponseUpdate,
    Content,
    FunctionInvocationLayer,
    Message,
    tool,
)

from earmark.integrations.agent_framework import Earmark, run_job
from support.frameworks import PROMPT, close_account


class Client(FunctionInvocationLayer, ChatMiddlewareLayer, BaseChatClient):
    def _inner_get_response(self, *, messages, stream, options, **_):
        async def updates():
            (message,) = (await self.answer(messages, options)).messages
            yield ChatResponseUpdate(role="assistant", contents=message.contents)

        return self._build_response_stream(updates()) if stream else self.answer(messages, options)

    async def answer(self, messages, options):
        contents = [content for message in messages for content in message.contents]
        answers = [c for c in contents if c.type == "function_result"]
        # A real provider refuses a history in which calls and results do not pair off.
        asked = [c.call_id for c in contents if c.type == "function_call"]
        assert sorted(asked) == sorted(c.call_id for c in answers)
        assert not any("approval" in c.type for c in contents)
        schemas = [(t.description, t.parameters()) for t in options["tools"]]
        calls = self.script.reply({c.call_id: str(c.result) for c in answers}, schemas)
        calls = [Content.from_function_call(id, name, arguments=args) for id, name, args in calls]
        return ChatResponse(messages=[Message("assistant", calls or ["done"])])


class Driver:
    run_job = staticmethod(run_job)
    carrying = staticmethod(lambda value: {"function_invocation_kwargs": {"ticket": value}})
    carried = staticmethod(lambda context: context.kwargs["ticket"])

    def __init__(self, script, action, folder, task=None, own_approval=False):
        client = Client()
        client.script = script
        tools = [action, *[tool(close_account, approval_mode="always_require")] * own_approval]
        self.agent = Agent(client, tools=tools, middleware=[Earmark(task)])

    async def start(self, **options):
        return await self._run(PROMPT, self.agent.create_session(), options)

    async def resume(self, state, **options):
        state = json.loads(state)
        answers = [Content.from_dict(r).to_function_approval_response(True) for r in state["asks"]]
        session = AgentSession.from_dict(state["session"])
        return await self._run(Message("user", answers), session, options)

    async def stream(self):
        updates = self.agent.run(PROMPT, session=self.agent.create_session(), stream=True)
        return sum([len(update.user_input_requests) async for update in updates])

    async def edit(self, state, old, new):
        return state.replace(f'"{old}"', f'"{new}"')

    async def _run(self, start, session, options):
        result = await self.agent.run(start, session=session, **options)
        if not (pauses := result.user_input_requests):
            assert result.text == "done"
            return None
        self.requests = [pause.additional_properties["earmark"] for pause in pauses]
        return json.dumps({"session": session.to_dict(), "asks": [p.to_dict() for p in pauses]})
