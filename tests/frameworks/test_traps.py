"""What one framework does that the others do not. SDKs are imported late, since that is slow."""

import asyncio
import subprocess
import sys
import time
from asyncio import run
from decimal import Decimal

import pytest
from pydantic import BaseModel
from support.frameworks import NAMES, PROMPT, Script, call, driver, refund_action

import earmark
from earmark import Amount


@pytest.mark.usefixtures("in_task")
@pytest.mark.parametrize("framework", ["pydantic_ai", "openai_agents"])
def test_a_tool_timeout_invites_a_retry_that_pays_nothing(framework, ledger, receiver, tmp_path):
    @earmark.action(cost="{amount} USD", key="{order_id}")
    async def refund(order_id: str, amount: Decimal) -> str:
        receiver.apply(earmark.current_call())
        asyncio.get_running_loop().time = lambda: time.monotonic() + 61  # A minute passes.
        await asyncio.Event().wait()

    script = Script([call("c1", "A", "40")], [call("c2", "A", "40")])
    assert run(driver(framework, script, refund, tmp_path, timeout=60).start()) is None
    assert "timed out" in script.heard["c1"].lower()
    assert script.heard["c2"].startswith("outcome_unknown")
    assert (receiver.calls, [o.state for o in ledger.operations()]) == (1, ["unknown"])


@pytest.mark.usefixtures("in_task")
@pytest.mark.parametrize("raises", [False, True])
def test_a_pydantic_error_hook_hides_neither_a_refusal_nor_a_pause(
    receiver, refund, tmp_path, raises
):
    from pydantic_ai import ModelRetry
    from pydantic_ai.capabilities import AbstractCapability

    class Forgiving(AbstractCapability):
        async def on_tool_execute_error(self, ctx, **_):
            if raises:
                raise ModelRetry("Try again.")
            return "Try again."

    receiver.lose_reply()
    script = Script([call("c1", "A", "40")], [call("c2", "B", "60")])
    agent = driver("pydantic_ai", script, refund, tmp_path)
    run(agent.start(capabilities=[Forgiving()]))
    assert script.heard["c1"].startswith("outcome_unknown")
    assert (script.asked, [request["amount"] for request in agent.requests]) == (2, ["60 USD"])


@pytest.mark.usefixtures("in_task")
@pytest.mark.parametrize("order", [list, reversed], ids=["retry first", "retry last"])
def test_langchains_retry_middleware_neither_pays_again_nor_swallows_a_pause(
    receiver, refund, order
):
    from langchain.agents import create_agent
    from langchain.agents.middleware import ToolRetryMiddleware
    from langgraph.checkpoint.memory import InMemorySaver
    from support.frameworks.langchain import Earmark, Model

    receiver.lose_reply()
    script = Script([call("c1", "A", "40")], [call("c2", "B", "60")])
    agent = create_agent(
        Model(script=script),
        [refund],
        middleware=list(order([ToolRetryMiddleware(initial_delay=0), Earmark()])),
        checkpointer=InMemorySaver(),
    )
    result = run(agent.ainvoke({"messages": [PROMPT]}, {"configurable": {"thread_id": "1"}}))
    assert script.heard["c1"].startswith("outcome_unknown")
    assert [pause.value["earmark"]["amount"] for pause in result["__interrupt__"]] == ["60 USD"]
    assert receiver.calls == 1


@pytest.mark.usefixtures("in_task")
def test_a_graph_of_ones_own_pauses_in_its_tool_node(receiver, approve):
    from langchain_core.messages import AIMessage
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode
    from langgraph.types import Command

    from earmark.integrations.langchain import Earmark

    tools = [refund_action(receiver, "plain")]
    node = ToolNode(tools, wrap_tool_call=Earmark().wrap_tool_call, handle_tool_errors=True)
    builder = StateGraph(MessagesState).add_node("tools", node).set_entry_point("tools")
    graph, thread = builder.compile(InMemorySaver()), {"configurable": {"thread_id": "1"}}
    turn = [call("c1", "A", "60"), call("c2", "B", "5")]
    calls = [{"id": id, "name": name, "args": args} for id, name, args in turn]
    assert "__interrupt__" in graph.invoke({"messages": [AIMessage("", tool_calls=calls)]}, thread)
    approve()
    assert "__interrupt__" not in graph.invoke(Command(resume=True), thread)
    # The whole node ran again, and the small refund replayed.
    assert (receiver.calls, receiver.total("USD")) == (2, Amount(65, "USD"))


@pytest.mark.usefixtures("in_task")
def test_a_langchain_action_still_gets_what_the_framework_injects(receiver):
    from langchain.agents import create_agent
    from langchain.tools import ToolRuntime
    from langchain_core.runnables import RunnableConfig
    from support.frameworks.langchain import Earmark, Model

    @earmark.action(cost="{amount} USD", ignore=["runtime", "config"])
    def refund(order_id: str, amount: int, runtime: ToolRuntime, config: RunnableConfig) -> str:
        """Refund an order."""
        return f"{runtime.tool_call_id} for {config['configurable']['shop']}"

    agent = create_agent(
        Model(script=(script := Script([call("c1", "A", 5)]))), [refund], middleware=[Earmark()]
    )
    agent.invoke({"messages": [PROMPT]}, {"configurable": {"shop": "north"}})
    assert script.heard == {"c1": "c1 for north"}


@pytest.mark.parametrize("how", ["handoff", "as_tool"])
def test_an_openai_job_waits_for_a_second_agents_call(ledger, receiver, approve, tmp_path, how):
    inner = Script([call("c2", "A", "60")])
    refund = refund_action(receiver, "plain")
    first = ("transfer_to_clerk", {}) if how == "handoff" else ("clerk", {"input": "Refund it."})
    outer = Script([("c1", *first)])

    @earmark.handler("help")
    async def help(job):
        made = driver("openai_agents", outer, refund, tmp_path)
        clerk = driver("openai_agents", inner, refund, tmp_path).agent.clone(name="clerk")
        tools, handoffs = ([], [clerk]) if how == "handoff" else ([clerk.as_tool("clerk", "")], [])
        await made.run_job(job, made.agent.clone(tools=tools, handoffs=handoffs), PROMPT)

    job_id = ledger.deliver("desk", earmark.Event(id="E1", workflow="help")).job_id
    earmark.Worker(ledger, [help]).drain()
    assert (ledger.job(job_id).state, receiver.calls) == ("waiting", 0)
    approve()
    earmark.Worker(ledger, [help]).drain()
    assert (ledger.job(job_id).state, receiver.calls, inner.asked) == ("succeeded", 1, 2)


class Line(BaseModel):
    price: Decimal


@pytest.mark.usefixtures("in_task")
def test_openai_pauses_for_the_amount_and_not_for_the_kind_of_parameter(
    receiver, approve, tmp_path
):
    from agents import RunContextWrapper

    @earmark.action(cost=lambda line, count: f"{line.price * count} USD", ignore="context")
    def buy(context: RunContextWrapper, line: Line, count: int = 1) -> dict:
        return receiver.apply(earmark.current_call()).result

    cheap, dear = {"line": {"price": "30"}}, {"line": {"price": "30"}, "count": 2}
    script = Script([("c1", "buy", cheap)], [("c2", "buy", dear)])
    agent = driver("openai_agents", script, buy, tmp_path)
    state = run(agent.start())
    assert receiver.total("USD") == Amount(30, "USD")
    approve()
    assert run(agent.resume(state)) is None
    assert receiver.total("USD") == Amount(90, "USD")


@pytest.mark.usefixtures("in_task")
def test_openai_wakes_only_the_calls_that_people_answered(ledger, receiver, approve, tmp_path):
    from agents import Runner

    from earmark.integrations.openai_agents import wake

    script = Script([call("c1", "A", "60"), call("c2", "B", "70"), ("c3", "close_account", {})])
    refund = refund_action(receiver, "plain")
    agent = driver("openai_agents", script, refund, tmp_path, own_approval=True).agent

    async def main():
        state = (await Runner.run(agent, PROMPT)).to_state()
        approve(next(i.quote for i in ledger.inbox() if i.quote.args["order_id"] == "B"))
        await wake(state)
        return await Runner.run(agent, state)

    assert sorted(item.call_id for item in run(main()).interruptions) == ["c1", "c3"]
    assert (script.asked, receiver.total("USD")) == (1, Amount(70, "USD"))


@pytest.mark.parametrize(
    "garbled", ['{"order_id": "A", ', '{"order_id": "A", "amount": NaN}', "[]"]
)
def test_openai_tells_the_model_of_arguments_that_are_not_json(ledger, receiver, garbled, tmp_path):
    script = Script([("c1", "refund", garbled)], [call("c2", "A", "5")])
    made = driver("openai_agents", script, refund_action(receiver, "plain"), tmp_path)

    @earmark.handler("help")
    async def help(job):
        await made.run_job(job, made.agent, PROMPT)

    job_id = ledger.deliver("desk", earmark.Event(id="E1", workflow="help")).job_id
    earmark.Worker(ledger, [help]).drain()
    assert "not a JSON object" in script.heard["c1"]
    assert (ledger.job(job_id).state, receiver.total("USD")) == ("succeeded", Amount(5, "USD"))


def test_openais_tool_refuses_what_would_bypass_the_ledger(receiver):
    from earmark.integrations.openai_agents import tool

    with pytest.raises(earmark.InvalidInput, match=r"@earmark\.action"):
        tool(lambda: None)
    with pytest.raises(earmark.InvalidInput, match="approve_above"):
        tool(refund_action(receiver, "plain"), needs_approval=False)


def test_an_adapter_without_its_sdk_names_the_extra():
    program = """
import importlib, sys, earmark
absent = "pydantic_ai agents langchain agent_framework temporalio"
sys.modules.update(dict.fromkeys(absent.split()))
for name in sys.argv[1:]:
    try:
        importlib.import_module(f"earmark.integrations.{name}")
    except earmark.InvalidInput as error:
        print(str(error).split()[-1])
"""
    said = subprocess.check_output([sys.executable, "-c", program, *NAMES, "temporal"], text=True)
    extras = ["pydantic-ai", "openai-agents", "langchain", "agent-framework", "temporal"]
    assert said.split() == [f"'/path/to/earmark[{extra}]'" for extra in extras]


def test_langchains_run_job_refuses_a_graph_with_its_own_checkpointer(receiver, tmp_path):
    from langgraph.checkpoint.memory import InMemorySaver

    made = driver("langchain", Script(), refund_action(receiver, "plain"), tmp_path)
    with pytest.raises(earmark.InvalidInput, match="no checkpointer"):
        run(made.run_job(None, made.agent.copy({"checkpointer": InMemorySaver()}), PROMPT))


@pytest.mark.usefixtures("in_task")
def test_decorators_in_the_wrong_order_pay_nothing():
    from pydantic_ai import Agent, RunContext
    from pydantic_ai.models.test import TestModel

    from earmark.integrations.pydantic_ai import Earmark

    wrong, right = (Agent(TestModel(), capabilities=[Earmark()]) for _ in range(2))
    guard, ran = earmark.action(cost="1 USD", ignore="ctx"), []

    @guard
    @wrong.tool
    def bypassed(ctx: RunContext) -> None:
        ran.append("bypassed")

    @right.tool
    @guard
    def guarded(ctx: RunContext) -> None:
        ran.append(earmark.current_call().action)

    with pytest.raises(earmark.InvalidInput, match=r"below @agent\.tool"):
        run(wrong.run("go"))
    run(right.run("go"))
    assert ran == ["guarded"]
    with pytest.raises(earmark.InvalidInput, match=r"Add ignore=\['ctx'\]"):
        earmark.action(cost="1 USD")(guarded.__wrapped__)
