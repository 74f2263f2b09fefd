"""The manual's wiring for each framework, with its real model client against the stand-in."""

import asyncio

import agents
import anthropic
import openai
import pydantic_ai
import pytest
from agent_framework import Agent
from agent_framework.openai import OpenAIChatCompletionClient
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

import earmark
from earmark.integrations import agent_framework, langchain, openai_agents
from earmark.integrations import pydantic_ai as for_pydantic_ai
from earmark.integrations.anthropic import Transport as AnthropicTransport
from earmark.integrations.openai import Transport

pytestmark = pytest.mark.backends("sqlite")
HI = {"messages": [{"role": "user", "content": "hi"}]}


@pytest.fixture
def where(provider):
    return {"base_url": f"{provider.url}/v1", "api_key": "none"}


def plain():
    return openai.DefaultHttpxClient(transport=Transport(fit=True))


def awaited():
    return openai.DefaultAsyncHttpxClient(transport=Transport(fit=True))


def spent(ledger):
    return [str(operation.committed) for operation in ledger.operations()]


def unmetered(caplog):
    return [r.message for r in caplog.records if "passed no meter" in r.message]


def test_langchain_with_openai(ledger, where, caplog):
    model = ChatOpenAI(model="gpt-4o", http_client=plain(), http_async_client=awaited(), **where)
    agent = create_agent(model, middleware=[langchain.Earmark()])
    agent.invoke(HI)
    asyncio.run(agent.ainvoke(HI))
    assert (spent(ledger), unmetered(caplog)) == (["0.0004 USD"] * 2, [])


def test_langchain_with_anthropic(ledger, provider):
    meter = AnthropicTransport(fit=True)
    model = ChatAnthropic(
        model="claude-haiku-4-5",
        base_url=provider.url,
        api_key="none",
        http_client=anthropic.DefaultHttpxClient(transport=meter),
        http_async_client=anthropic.DefaultAsyncHttpxClient(transport=meter),
    )
    model.invoke("hi")
    asyncio.run(model.ainvoke("hi"))
    assert spent(ledger) == ["0.000164 USD"] * 2


def test_langchain_warns_once_when_only_its_plain_client_is_metered(
    ledger, provider, where, caplog
):
    model = ChatOpenAI(model="gpt-4o", http_client=plain(), **where)
    agent = create_agent(model, middleware=[langchain.Earmark()])

    async def twice():
        await agent.ainvoke(HI)
        await agent.ainvoke(HI)

    asyncio.run(twice())
    [warning] = unmetered(caplog)
    assert "http_async_client=" in warning
    assert (len(provider.requests), spent(ledger)) == (2, [])


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("metered", [True, False])
def test_pydantic_ai(ledger, where, caplog, metered, streamed):
    http = awaited()
    provider = OpenAIProvider(**where, **{"http_client": http} if metered else {})
    model = OpenAIChatModel("gpt-4o", provider=provider)
    agent = pydantic_ai.Agent(model, capabilities=[for_pydantic_ai.Earmark()])

    async def stream():
        async with agent.run_stream("hi") as run:
            await run.get_output()

    asyncio.run(stream() if streamed else agent.run("hi"))
    assert (spent(ledger), len(unmetered(caplog))) == (["0.0004 USD"] * metered, not metered)


def test_openai_agents(ledger, where):
    client = openai.AsyncOpenAI(http_client=awaited(), **where)
    agent = agents.Agent(name="a", model=agents.OpenAIChatCompletionsModel("gpt-4o", client))
    asyncio.run(agents.Runner.run(agent, "hi"))
    assert spent(ledger) == ["0.0004 USD"]


def test_agent_framework(ledger, where):
    client = openai.AsyncOpenAI(http_client=awaited(), **where)

    async def run():
        await Agent(OpenAIChatCompletionClient("gpt-4o", async_client=client)).run("hi")

    asyncio.run(run())
    assert spent(ledger) == ["0.0004 USD"]


@pytest.mark.parametrize("metered", [True, False])
@pytest.mark.parametrize("adapter", [openai_agents, agent_framework])
def test_a_job_warns_if_its_run_passes_no_meter(
    ledger, where, caplog, monkeypatch, adapter, metered
):
    monkeypatch.setattr(adapter._meter, "_warned", False)
    http = awaited()
    client = openai.AsyncOpenAI(**where, **{"http_client": http} if metered else {})
    if adapter is openai_agents:
        agent = agents.Agent(name="a", model=agents.OpenAIChatCompletionsModel("gpt-4o", client))
    else:
        agent = Agent(OpenAIChatCompletionClient("gpt-4o", async_client=client), name="a")

    @earmark.handler("help")
    async def help(job):
        await adapter.run_job(job, agent, "hi")

    ledger.set_workflow("help", actor="agent", budget="team", sources=["desk"])
    job = ledger.deliver("desk", earmark.Event(id="E1", workflow="help")).job_id
    earmark.Worker(ledger, [help]).drain()
    assert ledger.job(job).state == "succeeded"
    assert (spent(ledger), len(unmetered(caplog))) == (["0.0004 USD"] * metered, not metered)


@pytest.mark.parametrize("calls", [1, 8])
def test_pydantic_ais_defaults_run_in_a_small_task(ledger, provider, calls):
    http = anthropic.DefaultAsyncHttpxClient(transport=AnthropicTransport(fit=True))
    claude = AnthropicProvider(base_url=provider.url, api_key="none", http_client=http)
    agent = pydantic_ai.Agent(AnthropicModel("claude-sonnet-4-6", provider=claude))

    async def at_once():
        return await asyncio.gather(*(agent.run("hi") for _ in range(calls)))

    with ledger.acting_as("agent").task("team/small", limit="0.50 USD"):
        assert [run.output for run in asyncio.run(at_once())] == ["Secret answer"] * calls
    # 60 fresh tokens, 40 cached and 20 out, at 3, 0.30 and 15 a million.
    assert spent(ledger) == ["0.000492 USD"] * calls
