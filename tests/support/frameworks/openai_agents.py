import json

from agents import Agent, Runner, RunState, function_tool
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

from earmark.integrations.openai_agents import run_job, tool
from support.frameworks import PROMPT, close_account


class Driver:
    run_job = staticmethod(run_job)
    carrying = staticmethod(lambda value: {"context": value})
    carried = staticmethod(lambda context: context.context)
    requests = None  # An interruption has no place for them.

    def __init__(self, script, action, folder, task=None, own_approval=False, timeout=None):
        def model(request):
            results = {
                item["call_id"]: str(item["output"])
                for item in request.input
                if item.get("type") == "function_call_output"
            }
            schemas = [(t.description, t.params_json_schema) for t in request.tools]
            calls = script.reply(results, schemas)
            items = [function_call(name, args, call_id=id) for id, name, args in calls]
            return items or [assistant_message("done")]

        tools = [tool(action, task=task, timeout=timeout)]
        tools += [function_tool(close_account, needs_approval=True)] * own_approval
        scripted = ScriptedModel([ModelStep.respond(model)] * 20)
        self.agent = Agent("support", model=scripted, tools=tools)

    async def start(self, **options):
        return await self._run(PROMPT, options)

    async def resume(self, state, **options):
        state = await RunState.from_string(self.agent, state)
        for item in state.get_interruptions():
            state.approve(item)
        return await self._run(state, options)

    async def stream(self):
        result = Runner.run_streamed(self.agent, PROMPT)
        async for _ in result.stream_events():
            pass
        return len(result.interruptions)

    async def edit(self, state, old, new):
        # The SDK notices an edit by its own fingerprints, so those go too.
        state = json.loads(state)
        del state["context"]["tool_invocations"]
        return json.dumps(state).replace(f'\\"{old}\\"', f'\\"{new}\\"')

    async def _run(self, start, options):
        result = await Runner.run(self.agent, start, **options)
        return result.to_state().to_string() if result.interruptions else None
