"""No cost is missed, and no money is booked that was never spent. Prices are per million tokens."""

import base64
import json
import math
import threading
from contextlib import suppress
from decimal import Decimal

import anthropic
import httpx2
import openai
import pytest
from support.loopback import Reply
from support.models import EVENTS, chat, event, paused

import earmark
from earmark.integrations.openai import Transport
from earmark.metering import attempt

pytestmark = pytest.mark.backends("sqlite")
AT_ONCE = {"retry-after-ms": "1"}
DATA = base64.b64encode(bytes(300_000)).decode()
URL = f"data:image/png;base64,{DATA}"
ALLOWED = {"hosted_allowance": "1 USD"}


def sent(provider):
    return json.loads(provider.requests[-1].body)


def booked(ledger):
    operation = ledger.operations()[0]
    return str(operation.committed), operation.estimated


def held_inputs(ledger):
    return ledger.review(ledger.operations()[0].quote_id).quote.args["max_input_tokens"]


def test_a_providers_own_error_costs_nothing_through_the_sdks_retries(ledger, provider, connect):
    provider.faults += [lambda _: Reply(503, {}, AT_ONCE)] * 3
    with pytest.raises(openai.InternalServerError):
        connect("chat").ask([{"type": "image_url", "image_url": {"url": URL}}])
    assert [o.state for o in ledger.operations()] == ["released"] * 3
    assert str(ledger.balances("team")[0].available) == "10 USD"


@pytest.mark.parametrize(
    ("status", "options", "state"),
    [
        (500, {}, "released"),
        (502, {}, "succeeded"),
        (502, {"free_statuses": [502]}, "released"),
        (503, {"free_statuses": [502]}, "succeeded"),
        (429, {"free_statuses": []}, "released"),
    ],
)
def test_the_user_chooses_which_statuses_are_free(
    ledger, provider, connect, status, options, state
):
    provider.faults.append(lambda _: Reply(status, {}))
    with pytest.raises(openai.APIStatusError):
        connect("chat", max_retries=0, **options).ask()
    assert ledger.operations()[0].state == state


def image(api, detail):
    if api == "messages":
        return {"type": "image", "source": {"type": "base64", "data": URL}}
    if api == "chat":
        return {"type": "image_url", "image_url": {"url": URL, "detail": detail}}
    return {"type": "input_image", "image_url": URL, "detail": detail}


@pytest.mark.parametrize(
    ("api", "model", "detail", "tokens"),
    [
        ("messages", "claude-sonnet-4-6", None, 1568),
        ("messages", "claude-3-5-haiku-latest", None, 1568),
        ("messages", "claude-opus-4-7", None, 4784),
        ("messages", "claude-sonnet-5", None, 4784),
        ("chat", "gpt-4o-2024-08-06", "auto", 1446),
        ("chat", "gpt-4o", "low", 86),
        ("chat", "gpt-4o-mini", None, 48_170),
        ("responses", "gpt-5.4", "auto", 3001),
        ("responses", "gpt-5.4", "original", 12_001),
        ("responses", "gpt-5.6-sol", "auto", 36_001),
        ("responses", "gpt-6.1-sol", "high", 48_170),
    ],
)
def test_an_image_holds_its_documented_bound(ledger, provider, connect, api, model, detail, tokens):
    connect(api).ask([image(api, detail)] * 2, model=model)
    text = len(provider.requests[0].body) - 2 * len(URL) + 100
    assert held_inputs(ledger) == text + 2 * tokens


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("model", "total", "reasoning", "cost"),
    [
        ("house", 2900, 900, "0.006 USD"),
        ("house", 2900, 0, "0.006 USD"),
        ("house", 2000, 900, "0.00375 USD"),
        ("house", None, 1900, "0.0085 USD"),
        ("grok-4.3", None, 900, "0.006 USD"),
        ("grok-4.3", 2900, 900, "0.006 USD"),
        ("grok-4.3", 2000, 900, "0.00375 USD"),
    ],
)
def test_reasoning_that_is_counted_apart_is_paid_once(
    ledger, provider, connect, model, total, reasoning, cost, stream
):
    provider.usage = {"prompt_tokens": 1000, "completion_tokens": 1000, "total_tokens": total}
    provider.usage["completion_tokens_details"] = {"reasoning_tokens": reasoning}
    caller = connect("chat", prices={"house": {"input_mtok": "1.25", "output_mtok": "2.50"}})
    list(caller.ask(model=model, stream=stream))
    assert booked(ledger) == (cost, False)


@pytest.fixture
def azure(provider, tls):
    def azure(deployment, **options):
        meter = Transport(transport=httpx2.HTTPTransport(verify=tls), **options)
        return openai.AzureOpenAI(
            azure_endpoint=provider.url,
            azure_deployment=deployment,
            api_version="2026-10-01",
            api_key="none",
            http_client=httpx2.Client(transport=meter),
        ).chat.completions

    return azure


def test_a_deployment_is_priced_by_the_model_that_answered(ledger, provider, azure):
    provider.more, completions = {"model": "gpt-4o-2024-11-20"}, azure("prod")
    for _ in range(2):
        completions.create(model="gpt-4o-mini", messages=[], max_tokens=1000)
        assert booked(ledger) == ("0.0004 USD", False)
    # The second hold is at gpt-4o's 10 a million, where the first was at 0.60.
    assert sorted(o.amount.value > Decimal("0.01") for o in ledger.operations()) == [False, True]


@pytest.mark.parametrize("model", ["prod", "gpt-4o-mini", None])
def test_a_deployment_can_be_given_a_price(ledger, provider, azure, model):
    provider.more = {"model": "gpt-4o-2024-11-20"}
    completions = azure("prod", prices={"prod": {"input_mtok": 1, "output_mtok": 2}})
    completions.create(model=model, messages=[], max_tokens=1000)
    assert booked(ledger) == ("0.00014 USD", False)


def test_a_deployment_with_no_price_is_refused_by_its_name(provider, azure):
    with pytest.raises(earmark.InvalidInput, match=r"prices=\{'prod'"):
        azure("prod").create(model=None, messages=[], max_tokens=1000)
    assert provider.requests == []


@pytest.mark.parametrize("asked", ["gpt-4o", "gpt-4o-mini"])
def test_the_users_price_covers_a_models_dated_versions(ledger, provider, connect, asked):
    provider.more = {"model": "gpt-4o-2024-08-06"}
    connect("chat", prices={"gpt-4o": {"input_mtok": 1, "output_mtok": 1}}).ask(model=asked)
    assert booked(ledger) == ("0.00012 USD", False)


def test_a_search_under_the_users_prices_keeps_its_fee(ledger, provider, connect):
    provider.more = {"output": [{"type": "web_search_call"}] * 2}
    prices = {name: {"input_mtok": 1, "output_mtok": 1} for name in ("gpt-4o", "house")}
    caller = connect("responses", prices=prices, **ALLOWED)
    caller.ask(tools=[{"type": "web_search"}])
    assert booked(ledger) == ("0.02012 USD", False)
    caller.ask(tools=[{"type": "web_search"}], model="house")
    [unlisted] = [o for o in ledger.operations() if o.estimated]
    assert unlisted.committed == unlisted.amount > earmark.Amount(1, "USD")


SHELL = {"type": "shell", "environment": {"type": "container_auto"}}
SEARCH = {"type": "web_search"}


def update(**tools):
    return {"input": [{"type": "configuration_update", "tools": tools}]}


def blocks(*parts):
    return {"messages": [{"role": "user", "content": list(parts)}]}


HOSTED = [
    ("responses", {"tools": [SHELL]}, ["shell_call"]),
    ("responses", {"tools": [{"type": "shell"}]}, ["shell_call"]),
    ("responses", {"multi_agent": {"enabled": True}}, ["multi_agent_call"]),
    ("responses", update(add=[{"definition": SHELL}]), ["shell_call"]),
    ("responses", update(replace=[{"definition": {"type": "new"}}]), []),
    ("responses", {"tools": [{"type": "namespace", "tools": [{"type": "new"}]}]}, []),
    ("responses", {"tools": [{"type": "tool_search"}]}, ["new_call"]),
    ("responses", {"input": [{"type": "new_item"}]}, []),
    ("chat", blocks({"type": "new_part"}), None),
    ("chat", {"web_search_options": {}}, None),
    ("chat", {"model": "gpt-4o-search-preview"}, None),
    ("messages", {"tools": [{"type": "new_20270101"}]}, None),
    ("messages", blocks({"type": "new_block"}), None),
    ("messages", blocks({"type": "tool_addition", "tool": {"definition": {"type": "new"}}}), None),
]


@pytest.mark.parametrize(("api", "fields", "output"), HOSTED)
def test_work_with_no_price_is_refused_or_takes_its_allowance(
    ledger, provider, connect, api, fields, output
):
    with pytest.raises(earmark.InvalidInput, match="hosted_allowance="):
        connect(api).ask(extra_body=fields)
    assert provider.requests == []
    provider.more = {} if output is None else {"output": [{"type": kind} for kind in output]}
    connect(api, **ALLOWED).ask(extra_body=fields)
    [operation] = ledger.operations()
    assert (operation.estimated, operation.committed.value > 1) == (True, True)


@pytest.mark.parametrize(
    ("tool", "estimated"), [("bash_code_execution", True), ("web_fetch", False)]
)
def test_claudes_code_execution_is_billed_outside_its_usage(
    ledger, provider, connect, tool, estimated
):
    ran = {"content": [{"type": "server_tool_use", "name": tool}]}
    provider.faults.append(lambda reply: Reply(200, reply.body | ran))
    tools = [{"type": "code_execution_20260521"}, {"type": "web_fetch_20260318"}]
    connect("messages", **ALLOWED).ask(tools=tools)
    assert ledger.operations()[0].estimated == estimated


def test_a_hosted_tool_that_was_not_used_costs_nothing(ledger, connect):
    connect("responses", **ALLOWED).ask(tools=[SHELL])
    assert booked(ledger) == ("0.0004 USD", False)


@pytest.mark.parametrize(
    ("api", "fields"),
    [
        ("responses", {"tools": [{"type": "shell", "environment": {"type": "local"}}]}),
        ("responses", {"tools": [{"type": "tool_search", "execution": "client"}]}),
        ("responses", {"tools": [{"type": "local_shell"}, {"type": "apply_patch"}]}),
        ("responses", {"input": [{"type": "shell_call"}, {"type": "apply_patch_call_output"}]}),
        ("responses", update(add=[{"definition": {"type": "function"}}, {"reference": SEARCH}])),
        ("responses", update(remove=[SEARCH])),
        ("responses", {"multi_agent": {"enabled": False}, "some_new_field": {"on": True}}),
        ("messages", {"tools": [{"type": "wait_20261101", "name": "wait"}]}),
        ("messages", blocks({"type": "tool_result", "content": [{"type": "tool_reference"}]})),
    ],
)
def test_what_the_caller_runs_needs_no_allowance(ledger, provider, connect, api, fields):
    provider.more = {"output": [{"type": "shell_call"}]} if api == "responses" else {}
    connect(api).ask(extra_body=fields)
    [operation] = ledger.operations()
    assert (operation.estimated, operation.amount.value < Decimal("0.03")) == (False, True)


def test_an_unknown_path_takes_the_allowance_unless_its_work_goes_on(ledger, provider, connect):
    client = connect("chat", **ALLOWED).client
    client.images.generate(prompt="A cat")
    assert booked(ledger) == ("1 USD", True)
    with pytest.raises(earmark.InvalidInput, match="cannot be priced"):
        client.batches.create(completion_window="24h", endpoint="/v1/responses", input_file_id="f")
    assert len(provider.requests) == 1


@pytest.mark.parametrize(
    ("model", "own", "cost"),
    [
        # 100 fresh, 300 for 30 minutes and 600 for 12 hours, then 10 out.
        ("gpt-6.2-sol", None, "0.00345 USD"),  # At 2, 2.50, 4 and 10.
        ("gpt-6.1-terra", None, "0.002025 USD"),  # At 1, 1.25, 2.50 and 5.
        ("house", {"input_mtok": 1, "output_mtok": 1, "cache_write_12h_mtok": 3}, "0.00221 USD"),
    ],
)
def test_12_hour_cache_writes_have_their_own_rate(ledger, provider, connect, model, own, cost):
    writes = {"ttl_12h_tokens": 600, "ttl_30m_tokens": 300}
    details = {"cached_tokens": 0, "cache_write_tokens": 900, "cache_write_tokens_details": writes}
    provider.usage = {"input_tokens": 1000, "output_tokens": 10, "input_tokens_details": details}
    caller = connect("responses", prices=own and {model: own})
    caller.ask("x" * 800, bound=10, model=model, prompt_cache_options={"ttl": "12h"})
    assert booked(ledger) == (cost, False)
    assert ledger.operations()[0].amount.value > Decimal(cost.split()[0])


def test_timings_in_the_usage_are_not_work(ledger, provider, connect):
    provider.usage = {"prompt_tokens": 100, "completion_tokens": 20, "queue_time": 0.2, "new": 0}
    connect("chat").ask()
    assert booked(ledger) == ("0.00045 USD", False)


def test_a_count_of_something_new_is_an_estimate(ledger, provider, connect):
    provider.usage = {"input_tokens": 1, "output_tokens": 1, "server_tool_use": {"new_requests": 2}}
    connect("messages").ask()
    assert booked(ledger) == (str(ledger.operations()[0].amount), True)


def test_tokens_of_a_new_kind_are_estimated_at_the_dearest_rate(ledger, provider, connect):
    provider.usage = {"prompt_tokens": 100, "completion_tokens": 20, "planning_tokens": 50}
    connect("chat").ask()
    assert booked(ledger) == ("0.00095 USD", True)


def test_an_answer_from_a_model_with_no_price_is_an_estimate(ledger, provider, connect):
    provider.more = {"model": "a-surprise"}
    connect("chat").ask()
    assert booked(ledger) == ("0.0004 USD", True)


@pytest.mark.parametrize(
    ("code", "state"), [("content_filter", "succeeded"), ("other", "released")]
)
def test_azures_content_filter_is_paid_for_the_prompt(ledger, provider, azure, code, state):
    provider.faults.append(lambda _: Reply(400, {"error": {"code": code, "message": "No."}}))
    with pytest.raises(openai.BadRequestError, match="No"):
        azure("prod").create(model="gpt-4o", messages=[], max_tokens=1000)
    [operation], tokens = ledger.operations(), len(provider.requests[0].body) + 100
    assert (operation.state, operation.estimated) == (state, state == "succeeded")
    assert operation.committed.micros == (math.ceil(tokens * 2.5) if operation.estimated else 0)


@pytest.mark.parametrize(
    ("api", "model", "seconds", "cost"),
    [
        # 60 fresh and 40 cached at 3 and 0.30. Out, at 15: 3 seen, and 200 at once and each second.
        ("messages", "claude-sonnet-4-6", 0, "0.003237 USD"),
        ("messages", "claude-sonnet-4-6", 10, "0.033237 USD"),
        ("messages", "claude-sonnet-4-6", 1000, "0.960192 USD"),
        # No input is reported, so its bound counts, and here that is free. Out is at 10.
        ("chat", "house", 10, "0.02203 USD"),
        ("responses", "house", 10, "0.02203 USD"),
    ],
)
def test_a_cancelled_stream_costs_what_was_seen_and_a_margin_for_its_time(
    ledger, provider, connect, monkeypatch, api, model, seconds, cost
):
    monkeypatch.setattr(attempt, "monotonic", iter([0, seconds]).__next__)
    provider.faults.append(paused(over := threading.Event()))
    caller = connect(api, prices={"house": {"input_mtok": 0, "output_mtok": 10}})
    with caller.ask(bound=64_000, model=model, stream=True) as stream:
        assert caller.next_word(stream) == "Secret "
    over.set()
    assert booked(ledger) == (cost, True)
    assert "an abandoned answer" in str(ledger.why(ledger.operations()[0].id))


CREATED = {"type": "response.created", "response": {"id": "r", "usage": None}}
FAILED = {"type": "response.failed", "response": {"id": "r", "usage": None}}
THINKING = {"type": "response.output_item.added", "item": {"type": "reasoning"}}


@pytest.mark.parametrize(
    ("api", "events", "options", "state"),
    [
        ("messages", [{"type": "error", "error": {"type": "overloaded_error"}}], {}, "released"),
        ("chat", [{"error": {"message": "Busy"}}], {}, "released"),
        ("responses", [CREATED, FAILED], {}, "released"),
        ("responses", [CREATED, FAILED], {"free_statuses": []}, "succeeded"),
        ("responses", [CREATED, THINKING, FAILED], {}, "succeeded"),
    ],
)
def test_a_providers_error_in_a_stream_is_free_until_the_model_has_begun(
    ledger, provider, connect, api, events, options, state
):
    provider.faults.append(lambda _: Reply(200, map(event, events), EVENTS))
    with suppress(openai.APIError, anthropic.APIError):
        list(connect(api, max_retries=0, **options).ask(bound=16_000, stream=True))
    [operation] = ledger.operations()
    assert (operation.state, operation.estimated) == (state, state == "succeeded")
    assert operation.committed < operation.amount


def test_a_stream_that_times_out_may_have_finished(ledger, provider, connect):
    over = threading.Event()

    def silent(body):
        yield next(body)
        over.wait(60)

    provider.faults.append(lambda reply: Reply(200, silent(reply.body), EVENTS))
    caller = connect("chat", timeout=httpx2.Timeout(60, read=0.5), max_retries=0)
    with pytest.raises((httpx2.ReadTimeout, openai.APITimeoutError)):
        caller.words(caller.ask(bound=16_000, stream=True))
    over.set()
    assert booked(ledger) == (str(ledger.operations()[0].amount), True)


@pytest.mark.backends("sqlite", "postgres", "http")
@pytest.mark.parametrize(
    ("fields", "earlier"),
    [
        ({"previous_response_id": "resp_1"}, 120),
        ({"input": [{"type": "reasoning", "id": "rs_1"}, {"id": "msg_1"}]}, 20),
    ],
)
def test_a_later_turn_is_bounded_by_what_was_recorded(ledger, provider, connect, fields, earlier):
    output = [{"type": "reasoning", "id": "rs_1"}, {"type": "message", "id": "msg_1"}]
    provider.more, caller = {"id": "resp_1", "output": output}, connect("responses")
    with ledger.acting_as("agent").task("team/talk", limit="0.05 USD"):
        caller.ask(model="gpt-5.4")
        provider.more = {"id": "resp_2"}
        caller.ask(model="gpt-5.4", **fields)
    held = {o.reference: ledger.review(o.quote_id).quote.args for o in ledger.operations()}
    assert held["resp_2"]["max_input_tokens"] == len(provider.requests[1].body) + 100 + earlier


def test_a_conversation_may_go_on_in_another_task(ledger, connect):
    for path, fields in [("team/one", {}), ("team/two", {"previous_response_id": "r"})]:
        with ledger.acting_as("agent").task(path, limit="0.05 USD"):
            connect("responses").ask(model="gpt-5.4", **fields)
    assert len(ledger.operations()) == 2


def test_a_hosted_tool_added_in_one_turn_needs_the_allowance_in_the_next(provider, connect):
    connect("responses", **ALLOWED).ask(extra_body=update(add=[{"definition": SEARCH}]))
    with pytest.raises(earmark.InvalidInput, match="an earlier turn added"):
        connect("responses").ask(previous_response_id="r")
    assert len(provider.requests) == 1


def reads_only_max_tokens(provider):
    def answer(_):
        usage = {"prompt_tokens": 0, "completion_tokens": sent(provider).get("max_tokens", 8000)}
        return Reply(200, chat(sent(provider), usage))

    return answer


@pytest.mark.parametrize(
    ("model", "bound"), [("house", None), ("house", 100), ("deepseek-chat", None), ("gpt-4o", None)]
)
def test_a_compatible_server_gets_the_bound_that_it_reads(provider, connect, model, bound):
    provider.faults.append(reads_only_max_tokens(provider))
    prices = {"house": {"input_mtok": 1, "output_mtok": 1}}
    answer = connect("chat", max_output_tokens=100, prices=prices).ask(model=model, bound=bound)
    assert answer.usage.completion_tokens == 100


def test_openai_behind_a_proxy_gets_the_newer_name_alone(ledger, provider, connect):
    words = "Setting 'max_tokens' and 'max_completion_tokens' at the same time is not supported."
    provider.faults.append(lambda _: Reply(400, {"error": {"message": words}}))
    caller = connect("chat", max_output_tokens=100)
    for model in ("gpt-4o", "gpt-4o", "gpt-5"):
        caller.ask(model=model, bound=None)
        assert ("max_tokens" in sent(provider), sent(provider)["max_completion_tokens"]) == (
            False,
            100,
        )
    assert sorted(o.state for o in ledger.operations()) == ["released"] + ["succeeded"] * 3


def test_another_error_that_names_the_newer_bound_changes_nothing(provider, connect):
    error = {"error": {"message": "There is no role 'max_completion_tokens'."}}
    provider.faults += [lambda _: Reply(400, error)] * 2
    caller = connect("chat")
    with pytest.raises(openai.BadRequestError):
        caller.ask(model="deepseek-chat")
    caller.ask(model="deepseek-chat")
    assert sent(provider)["max_tokens"] == 1000


def test_signing_in_with_a_certificate_is_free(ledger):
    asked = []

    def answer(request):
        asked.append(request.url.path)
        if request.url.path == "/oauth/token":
            return httpx2.Response(200, json={"access_token": "t", "expires_in": 3600})
        return httpx2.Response(200, json=chat(json.loads(request.content), None))

    # The SDK allows only OpenAI's own host for this, so the stand-in is inside the transport.
    http = httpx2.Client(transport=Transport(transport=httpx2.MockTransport(answer)))
    identity = {"type": "x509", "identity_provider_id": "idp", "service_account_id": "sa"}
    client = openai.OpenAI(workload_identity=identity, http_client=http)
    client.chat.completions.create(model="gpt-4o", messages=[], max_tokens=100)
    assert (asked, booked(ledger)) == (
        ["/oauth/token", "/v1/chat/completions"],
        ("0.0004 USD", False),
    )


@pytest.mark.parametrize(
    ("model", "cost"),
    [
        ("claude-haiku-4-5", "0.0002 USD"),  # At 1 and 5.
        ("anthropic/claude-haiku-4-5", "0.0002 USD"),
        ("gemini-2.5-flash", "0.00008 USD"),  # At 0.30 and 2.50.
    ],
)
def test_another_makers_model_behind_the_users_url_has_its_price(
    ledger, provider, connect, model, cost
):
    provider.usage = {"prompt_tokens": 100, "completion_tokens": 20}
    connect("chat").ask(model=model)
    assert booked(ledger) == (cost, False)


@pytest.mark.parametrize(
    ("options", "fields", "advice"),
    [
        ({}, {"bound": 2_000_000}, "fit=True"),
        ({}, {"model": "gpt-5.5", "conversation": "c"}, "max_input_tokens="),
        ({}, {"model": "gpt-5.5-pro", "prompt": "x" * 500_000}, "a shorter prompt"),
        ({"hosted_allowance": "20 USD"}, {"tools": [SEARCH]}, "hosted_allowance="),
    ],
)
def test_a_refusal_that_is_due_to_the_hold_names_the_option(connect, options, fields, advice):
    with pytest.raises(earmark.OverBudget, match=f"not money spent.*{advice}"):
        connect("responses", **options).ask(**fields)


def test_a_refusal_that_is_due_to_spending_names_none(connect):
    earmark.action(cost="9.9999 USD", name="buy")(lambda: None)()
    with pytest.raises(earmark.OverBudget) as raised:
        connect("responses").ask()
    assert "not money spent" not in str(raised.value)
