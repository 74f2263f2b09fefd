"""An agent whose tool runs another agent, whose call needs approval."""

from asyncio import run

import pytest
from support.frameworks import NAMES, PROMPT, Script, call, driver, refund_action

pytestmark = pytest.mark.usefixtures("in_task")


class Clerk(Script):
    """It asks for its refund until it has heard what came of it, however often it starts over."""

    def reply(self, results, schemas):
        super().reply(results, schemas)
        return [] if results else [call("c2", "A", "60")]


@pytest.fixture
def clerk_on(receiver, tmp_path):
    (folder := tmp_path / "clerk").mkdir()
    return lambda name: driver(name, Clerk(), refund_action(receiver, "plain"), folder)


def pauses_until_approved(agent, outer, receiver, approve):
    state = run(agent.start())
    assert state is not None
    state = run(agent.resume(state))
    assert (state is not None, outer.heard, receiver.calls) == (True, {}, 0)
    assert [request["amount"] for request in agent.requests] == ["60 USD"]
    approve()
    assert run(agent.resume(state)) is None
    assert (outer.heard, receiver.calls) == ({"c1": "done"}, 1)


@pytest.mark.parametrize("inner", NAMES)
@pytest.mark.parametrize("framework", ["pydantic_ai", "langchain", "agent_framework"])
def test_the_outer_run_pauses(framework, inner, clerk_on, receiver, approve, tmp_path):
    async def clerk() -> str:
        """Ask the clerk."""
        return await clerk_on(inner).start() or "done"

    agent = driver(framework, outer := Script([("c1", "clerk", {})]), clerk, tmp_path)
    pauses_until_approved(agent, outer, receiver, approve)


def test_a_langchain_subgraph_pauses_its_parent(clerk_on, receiver, approve, tmp_path):
    async def clerk() -> str:
        """Ask the clerk."""
        return (await clerk_on("langchain").agent.ainvoke({"messages": [PROMPT]}))["messages"][
            -1
        ].text

    agent = driver("langchain", outer := Script([("c1", "clerk", {})]), clerk, tmp_path)
    pauses_until_approved(agent, outer, receiver, approve)


def test_agent_frameworks_as_tool_pauses_its_caller(clerk_on, receiver, approve, tmp_path):
    clerk = clerk_on("agent_framework").agent.as_tool(name="clerk", description="Ask the clerk.")
    outer = Script([("c1", "clerk", {"task": "Refund it."})])
    pauses_until_approved(
        driver("agent_framework", outer, clerk, tmp_path), outer, receiver, approve
    )


def test_openais_as_tool_pauses_its_caller(clerk_on, receiver, approve, tmp_path):
    from agents import Runner

    from earmark.integrations.openai_agents import wake

    outer = Script([("c1", "clerk", {"input": "Refund it."})])
    clerk = clerk_on("openai_agents").agent.clone(name="clerk").as_tool("clerk", "")
    made = driver("openai_agents", outer, refund_action(receiver, "plain"), tmp_path)
    agent = made.agent.clone(tools=[clerk])

    async def resumed(result):
        await wake(state := result.to_state())
        return await Runner.run(agent, state)

    async def main():
        result = await resumed(await Runner.run(agent, PROMPT))
        assert (len(result.interruptions), outer.heard, receiver.calls) == (1, {}, 0)
        approve()
        return await resumed(result)

    assert (run(main()).interruptions, outer.heard, receiver.calls) == ([], {"c1": "done"}, 1)
