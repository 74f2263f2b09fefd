"""What is reserved and what is committed, worked out by hand from the providers' list prices."""

import json
from decimal import ROUND_CEILING, Decimal

import anthropic
import httpx2
import pytest
from support.models import WORDS

import earmark
from earmark.integrations.openai import Transport

pytestmark = pytest.mark.backends("sqlite")
PICTURE = [{"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}]
OWN = {"House-Model": {"input_mtok": 2, "output_mtok": "0.5"}}


def dollars(millionths):
    return Decimal(millionths).to_integral_value(ROUND_CEILING) / 10**6


def sent(provider):
    return json.loads(provider.requests[-1].body)


@pytest.mark.parametrize(
    ("api", "options", "framing", "in_price", "out_millionths"),
    [
        ("chat", {}, 100, "2.5", 10_000),
        ("chat", {"n": 3}, 100, "2.5", 30_000),
        ("chat", {"max_tokens": 2000}, 100, "2.5", 20_000),
        ("chat", {"service_tier": "priority"}, 100, "4.25", 17_000),
        ("chat", {"model": "gpt-5", "service_tier": "flex"}, 100, "1.25", 10_000),
        ("responses", {"tools": [{"type": "function", "name": "f"}]}, 1000, "2.5", 10_000),
        ("chat", {"functions": [{"name": "f"}]}, 1000, "2.5", 10_000),
        ("messages", {"bound": 0}, 100, "1", 0),
        ("messages", {"prompt": "日本語" * 50}, 100, "1", 5000),
        ("messages", {"extra_body": {"cache_control": {"type": "ephemeral"}}}, 100, "2", 5000),
        ("chat", {"model": "house-model"}, 100, "2", 500),
    ],
)
def test_text_reserves_a_token_for_each_byte(
    ledger, provider, connect, api, options, framing, in_price, out_millionths
):
    connect(api, prices=OWN).ask(**options)
    tokens = len(provider.requests[0].body) + framing
    assert ledger.operations()[0].amount.value == dollars(
        tokens * Decimal(in_price) + out_millionths
    )


@pytest.mark.parametrize(
    ("api", "options", "reserved"),
    [
        ("chat", {"prompt": [{"type": "file", "file": {"file_id": "f"}}]}, "0.33 USD"),
        ("chat", {"prompt": "x" * 200_000}, "0.33 USD"),
        ("responses", {"previous_response_id": "r"}, "0.33 USD"),
        ("responses", {"input": [{"id": "item_1"}]}, "0.33 USD"),
        ("responses", {"input": [{"type": "reasoning", "id": "rs_1"}]}, "0.33 USD"),
        ("responses", {"model": "gpt-5.4", "conversation": "c"}, "5.2725 USD"),
        ("messages", {"prompt": [{"type": "tool_result", "content": [{"type": "document"}]}]}, "0.205 USD"),
        ("messages", {"tools": [{"type": "bash_20250124", "name": "bash"}]}, "0.205 USD"),
    ],
)  # fmt: skip
def test_other_input_reserves_the_context_window(ledger, connect, api, options, reserved):
    connect(api).ask(**options)
    assert str(ledger.operations()[0].amount) == reserved


def test_the_user_may_state_a_smaller_input(ledger, connect):
    connect("chat", max_input_tokens=4000).ask(PICTURE)
    assert str(ledger.operations()[0].amount) == "0.02 USD"


@pytest.mark.parametrize(
    ("api", "options", "cause"),
    [
        ("chat", {"model": "no-such-model"}, "price of 'no-such-model' is not known"),
        ("messages", {"model": "no-such-model"}, "price of 'no-such-model' is not known"),
        ("chat", {"model": "whisper-1"}, "is not known"),
        ("chat", {"bound": None}, "Give max_completion_tokens="),
        ("responses", {"bound": None}, "Give max_output_tokens="),
        ("messages", {"bound": None}, "Give max_tokens="),
        ("chat", {"bound": -1}, "whole number"),
        ("chat", {"n": "2"}, "whole number"),
        ("chat", {"model": None}, "names a model"),
        ("chat", {"model": "house-model", "prompt": PICTURE}, "max_input_tokens="),
        ("chat", {"web_search_options": {}}, "hosted_allowance="),
        ("responses", {"tools": [{"type": "web_search"}]}, "hosted_allowance="),
        (
            "responses",
            {"input": [{"type": "additional_tools", "tools": [{"type": "web_search"}]}]},
            "hosted_allowance=",
        ),
        ("responses", {"reasoning": {"mode": "pro"}}, "hosted_allowance="),
        ("responses", {"background": True}, "background"),
        ("messages", {"tools": [{"type": "web_fetch_20250910"}]}, "hosted_allowance="),
        ("messages", {"extra_body": {"fallbacks": "default"}}, "hosted_allowance="),
    ],
)
def test_what_has_no_worst_case_is_not_sent(ledger, provider, connect, api, options, cause):
    with pytest.raises(earmark.InvalidInput, match=cause):
        connect(api, prices=OWN).ask(**options)
    assert (provider.requests, list(ledger.operations())) == ([], [])


@pytest.mark.parametrize(
    ("api", "name"), [("chat", "max_completion_tokens"), ("responses", "max_output_tokens")]
)
def test_the_default_bound_is_put_in_the_request(provider, connect, api, name):
    caller = connect(api, max_output_tokens=64)
    caller.ask("é\n", bound=None, temperature=0.1)
    assert (sent(provider)[name], sent(provider)["temperature"]) == (64, 0.1)
    assert "é\\n" in provider.requests[0].body.decode()
    caller.ask(bound=500)
    assert sent(provider)[name] == 500


def test_a_caller_who_asks_for_a_streams_usage_gets_it(connect):
    chunks = list(connect("chat").ask(stream=True, stream_options={"include_usage": True}))
    assert (chunks[-1].choices, chunks[-1].usage.prompt_tokens) == ([], 100)


def test_anthropics_stream_helper_and_cache_writes(ledger, provider, connect):
    provider.usage = {
        "input_tokens": 10,
        "cache_creation_input_tokens": 30,
        "cache_creation": {"ephemeral_5m_input_tokens": 20, "ephemeral_1h_input_tokens": 10},
        "cache_read_input_tokens": 5,
        "output_tokens": 7,
    }
    said = {"model": "claude-haiku-4-5", "max_tokens": 99, "messages": []}
    with connect("messages").client.messages.stream(**said) as stream:
        assert list(stream.text_stream) == WORDS
    # 10 + 20 x 1.25 + 10 x 2 + 5 x 0.10 + 7 x 5 is 90.5 millionths, which rounds up.
    assert str(ledger.operations()[0].committed) == "0.000091 USD"


def test_the_tier_that_served_it_is_the_one_paid(ledger, provider, connect):
    provider.more = {"service_tier": "priority"}
    connect("chat").ask()
    assert str(ledger.operations()[0].committed) == "0.00068 USD"


def test_the_users_prices_replace_the_list(ledger, connect):
    connect("chat", prices={"gpt-4o": {"input_mtok": 1, "output_mtok": 1}}).ask()
    assert str(ledger.operations()[0].committed) == "0.00012 USD"


def test_another_provider_is_known_by_its_url(ledger):
    usage = {"usage": {"prompt_tokens": 1000, "completion_tokens": 0}}
    answers = httpx2.MockTransport(lambda _: httpx2.Response(200, json=usage))
    said = {"model": "llama-3.3-70b-versatile", "max_tokens": 500}
    with httpx2.Client(transport=Transport(transport=answers)) as client:
        client.post("https://api.groq.com/openai/v1/chat/completions", json=said)
        with pytest.raises(earmark.InvalidInput, match="not known"):
            client.post("https://api.openai.com/v1/chat/completions", json=said)
    assert str(ledger.operations()[0].committed) == "0.00059 USD"


@pytest.mark.parametrize(
    ("output", "committed"), [("web_search_call", "0.0204 USD"), ("code_interpreter_call", None)]
)
def test_hosted_tools_reserve_their_allowance(ledger, provider, connect, output, committed):
    provider.more = {"output": [{"type": output}] * 2}
    connect("responses", hosted_allowance="1 USD").ask(tools=[{"type": "web_search"}])
    [operation] = ledger.operations()
    assert Decimal("1.01") < operation.amount.value < Decimal("1.02")
    assert str(operation.committed) == (committed or str(operation.amount))


def test_usage_that_leaves_work_out_is_estimated(ledger, provider, connect):
    provider.usage = {"input_tokens": 1, "output_tokens": 1, "iterations": [{"type": "compaction"}]}
    connect("messages", hosted_allowance="1 USD").ask(extra_body={"compaction": {}})
    assert ledger.operations()[0].estimated


def test_embeddings_are_metered_free_calls_pass_and_the_rest_is_refused(ledger, provider, connect):
    client, claude = connect("chat").client, connect("messages").client
    client.embeddings.create(model="text-embedding-3-small", input=["x" * 5000] * 10)
    [operation] = ledger.operations()
    assert (str(operation.committed), operation.amount.value > 0.001) == ("0.000002 USD", True)
    client.models.list()
    assert claude.messages.count_tokens(model="any", messages=[]).input_tokens == 7
    with pytest.raises(earmark.InvalidInput, match="cannot be priced"):
        client.images.generate(prompt="A cat")
    with pytest.raises(earmark.InvalidInput, match="cannot be priced") as raised:
        claude.messages.batches.create(requests=[])
    assert isinstance(raised.value, anthropic.AnthropicError)
    assert (len(provider.requests), len(ledger.operations())) == (3, 1)


def test_an_approval_covers_one_request(ledger, provider, connect):
    ledger.set_budget("team", approve_above="0.005 USD")
    caller = connect("chat")
    with pytest.raises(earmark.ApprovalRequired) as raised:
        caller.ask("one")
    ledger.acting_as("dana").approve(raised.value.quote.id, raised.value.quote.digest)
    with pytest.raises(earmark.ApprovalRequired):
        caller.ask("two")
    caller.ask("one")
    with pytest.raises(earmark.ApprovalRequired):
        caller.ask("one")
    assert len(provider.requests) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"prices": {"m": {"output_mtok": 1}}}, "input_mtok is missing"),
        ({"prices": {"m": {"input_mtok": 1, "ouput_mtok": 1}}}, "ouput_mtok"),
        ({"prices": {"m": {"input_mtok": -1}}}, "negative"),
        ({"prices": {"m": 3}}, "for a million tokens"),
        ({"free_statuses": [200]}, "from 300 to 599"),
        ({"free_statuses": 503}, "Give a list"),
        ({"max_output_tokens": 0}, "whole number"),
        ({"hosted_allowance": "1 EUR"}, "priced in USD"),
    ],
)
def test_bad_settings_are_refused_at_once(options, cause):
    with pytest.raises(earmark.InvalidInput, match=cause):
        Transport(**options)


def test_a_deployment_with_the_name_of_a_free_call_is_metered(ledger, provider, connect):
    ledger.set_budget("team", limits=["0 USD"])
    client = connect("chat").client.with_options(base_url=f"{provider.url}/conversations")
    with pytest.raises(earmark.OverBudget):
        client.embeddings.create(model="text-embedding-3-small", input="x")
    assert provider.requests == []


@pytest.mark.parametrize("mode", ["plain", "async"])
@pytest.mark.parametrize("api", ["chat", "messages"])
def test_a_proxy_in_the_environment_does_not_go_around_the_meter(
    ledger, provider, connect, monkeypatch, api, mode
):
    monkeypatch.setenv("http_proxy", provider.url)
    monkeypatch.setenv("no_proxy", "")
    ledger.set_budget("team", limits=["0 USD"])
    with pytest.raises(earmark.OverBudget):
        connect(api, mode).ask()
    assert provider.requests == []
