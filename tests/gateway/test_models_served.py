"""Unchanged agents, in Python and Node.js, against the real commands and a provider's own bill."""

import json
import threading
from decimal import Decimal

import anthropic
import httpx2
import pytest
from support.loopback import serving
from support.models import Biller, Provider, paused
from support.node import node_command
from support.runs import ANTHROPIC_KEY, keys_for, run
from support.server import serve_process

import earmark

PYTHON = """
import json, os, sys
from concurrent.futures import ThreadPoolExecutor

api, clients = os.environ["API"], int(os.environ["CLIENTS"])
sdk = __import__("anthropic" if api == "messages" else "openai")
client = sdk.Anthropic() if api == "messages" else sdk.OpenAI()
said = [{"role": "user", "content": "Go on."}]

def ask():
    if api == "messages":
        return client.messages.create(model="claude-sonnet-4-6", max_tokens=64000, messages=said, stream=True)
    if api == "chat":
        return client.chat.completions.create(model="gpt-4o", messages=said, stream=True)
    return client.responses.create(model="gpt-4o", input=said, stream=True)

def loop(_):
    for _ in range(100):
        try:
            list(ask())
        except sdk.APIStatusError as error:
            return error.status_code, error.message

with ThreadPoolExecutor(clients) as pool:
    print(json.dumps(list(pool.map(loop, range(clients)))))
"""
NODE = """
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";

const api = process.env.API, said = [{ role: "user", content: "Go on." }];
const client = api === "messages" ? new Anthropic() : new OpenAI();
const ask = {
  messages: () => client.messages.create({ model: "claude-sonnet-4-6", max_tokens: 64000, messages: said, stream: true }),
  chat: () => client.chat.completions.create({ model: "gpt-4o", messages: said, stream: true }),
  responses: () => client.responses.create({ model: "gpt-4o", input: said, stream: true }),
}[api];

async function loop() {
  for (let i = 0; i < 100; i++) {
    try {
      for await (const _ of await ask());
    } catch (error) {
      return [error.status, error.message];
    }
  }
}
console.log(JSON.stringify(await Promise.all(Array.from({ length: process.env.CLIENTS }, loop))));
"""
POLICY = """
[gateways.claude]
kind = "anthropic"
budget = "eng"
url = "{url}"
"""
SAID = {"max_tokens": 1000, "messages": [{"role": "user", "content": "Hi"}]}


@pytest.mark.parametrize(
    ("language", "api", "clients", "answer_tokens"),
    [
        ("python", "messages", 1, 2000),
        ("python", "chat", 16, 2000),
        ("python", "responses", 16, 10**9),
        ("node", "messages", 16, 2000),
        ("node", "chat", 1, 10**9),
        ("node", "responses", 16, 2000),
    ],
)
def test_a_loop_spends_nearly_all_of_its_limit_and_no_more(
    tmp_path, language, api, clients, answer_tokens
):
    provider = Biller(answer_tokens)
    agent = PYTHON if language == "python" else node_command(tmp_path, NODE)
    with serving(provider.answer) as url:
        env = keys_for(url) | {"API": api, "CLIENTS": str(clients)}
        done = run(tmp_path, env, agent, limit="0.50 USD")
    assert done.returncode == 0, done.stderr
    assert Decimal("0.40") <= provider.bill <= Decimal("0.50")
    ends = [
        (status, "more than the budget has left" in why) for status, why in json.loads(done.stdout)
    ]
    assert ends == [(400, True)] * clients
    # Each client was refused once: no SDK tried again, and no wait was counted as a refusal.
    assert f"The limit stopped {clients} call" in done.stderr
    with earmark.connect(str(tmp_path / "earmark.db")) as ledger:
        operations = ledger.operations(limit=1000)
        assert ledger.verify().ok
    assert {(o.state, o.estimated) for o in operations} == {("succeeded", False)}
    assert sorted(o.committed.value for o in operations) == sorted(provider.charges)


@pytest.fixture
def served(tmp_path, database, request):
    """`earmark serve` with one gateway, and a client that has a run token for it."""
    provider = Provider()
    with serving(provider.answer) as url, earmark.connect(database) as ledger:
        ledger.set_budget("eng", limits=["10 USD"], spenders=["bot"])
        token = ledger.create_token("bot", task="eng")
        (policy := tmp_path / "policy.toml").write_text(POLICY.format(url=url))
        env = {"ANTHROPIC_API_KEY": ANTHROPIC_KEY}
        options = "--policy", str(policy), *getattr(request, "param", ())
        with serve_process(database, *options, env=env) as (server, process):
            client = anthropic.Anthropic(base_url=f"{server}/gateways/claude", api_key=token)
            yield ledger, provider, client.messages, process


def test_killing_the_gateway_in_mid_stream_leaves_the_money_held(served):
    ledger, provider, messages, process = served
    provider.faults.append(paused(over := threading.Event()))
    stream = messages.create(model="claude-haiku-4-5", stream=True, **SAID)
    next(stream)
    process.kill()
    process.wait()
    with pytest.raises((httpx2.TransportError, anthropic.APIError)):
        list(stream)
    over.set()
    [operation], [balance] = ledger.operations(), ledger.balances("eng")
    assert (operation.state, balance.committed.value) == ("unknown", 0)
    # 1,000 tokens out at 5 a million, and a little for the prompt.
    assert Decimal("0.005") < balance.held.value < Decimal("0.0055")


def ask(messages, model, bound=1000):
    """The code of the refusal, or None if it ran."""
    try:
        messages.create(**SAID | {"model": model, "max_tokens": bound})
    except anthropic.BadRequestError as refusal:
        return refusal.body["error"]["code"]
    return None


def models_asked(provider):
    return [json.loads(request.body)["model"] for request in provider.requests]


def test_rules_allow_cap_and_observe_models(served):
    ledger, provider, messages, _ = served
    haiku, sonnet, opus = "claude-haiku-4-5", "claude-sonnet-4-6", "claude-opus-4-7"
    ledger.set_rule("eng", "allowed", unless={"model": ["claude-haiku-*", "claude-sonnet-*"]})
    assert [ask(messages, model) for model in (opus, haiku)] == ["denied", None]

    # Each answer has 1,000 tokens: 0.015 USD from Sonnet, and 0.005 from Haiku.
    provider.usage = {"input_tokens": 0, "output_tokens": 1000}
    ledger.set_rule("eng", "each", limit="0.018 USD/day", per="model")
    assert [ask(messages, model) for model in (sonnet, sonnet, haiku)] == [
        None,
        "over_budget",
        None,
    ]
    assert models_asked(provider) == [haiku, sonnet, haiku]

    for rule in ("allowed", "each"):
        ledger.set_rule("eng", rule, observe=True)
    assert ask(messages, opus) is None
    newest = max(ledger.operations(), key=lambda operation: operation.created_at)
    assert sorted(one.rule for one in newest.observed) == ["allowed", "each"]
    # A rule that is only observed lowers no bound.
    assert (json.loads(provider.requests[-1].body)["max_tokens"], newest.lowered) == (1000, False)


def test_a_request_is_fitted_to_a_rules_limit(served):
    ledger, provider, messages, _ = served
    ledger.set_rule("eng", "each", limit="0.05 USD/day", per="model")
    assert ask(messages, "claude-haiku-4-5", bound=20_000) is None
    # At 1 in and 5 out a million. The bound that was asked for has one more digit.
    inputs = len(provider.requests[0].body) + 1 + 100
    assert json.loads(provider.requests[0].body)["max_tokens"] == (50_000 - inputs) // 5


@pytest.mark.backends("sqlite")
@pytest.mark.parametrize("served", [("--max-requests", "4")], indirect=True)
def test_one_run_leaves_room_for_the_others(served):
    ledger, provider, messages, _ = served
    greedy = messages._client.with_options(max_retries=0)
    provider.faults += [paused(over := threading.Event()), paused(over)]
    streams = [messages.create(model="claude-haiku-4-5", stream=True, **SAID) for _ in range(2)]
    try:
        with pytest.raises(anthropic.APIStatusError, match="too many requests") as raised:
            ask(greedy.messages, "claude-haiku-4-5")
        assert (raised.value.status_code, len(provider.requests)) == (503, 2)
        other = greedy.with_options(api_key=ledger.create_token("bot", task="eng"))
        assert ask(other.messages, "claude-haiku-4-5") is None
    finally:
        over.set()
    for stream in streams:
        list(stream)
    assert (ask(messages, "claude-haiku-4-5"), len(provider.requests)) == (None, 4)
