"""The model gateway alone, between the real SDKs and a stand-in. Any token is good for its task."""

import json
import socket
import threading
from contextlib import ExitStack
from decimal import Decimal

import anthropic
import httpx2
import openai
import pytest
from support.loopback import Reply, serving
from support.models import EVENTS, WORDS, Provider, event, eventually, paused
from support.programs import free_port
from support.server import running

import earmark
from earmark.gateway import models
from earmark.gateway.models_policy import ModelPolicy
from earmark.ledger.session import Scope

pytestmark = pytest.mark.backends("sqlite")
KEY = "sk-the-real-key-0123456789"
TOKENS = {"run-token-one-0123456789": "eng/one", "run-token-two-0123456789": "eng/two"}
ONE, TWO = TOKENS
HI = [{"role": "user", "content": "Secret prompt"}]
CHAT = {"model": "gpt-4o", "messages": HI}
RESPONSE = {"model": "gpt-4o", "input": HI}
MESSAGE = {"model": "claude-haiku-4-5", "messages": HI, "max_tokens": 1000}
CALLS = {
    "chat": ("openai", "/chat/completions", CHAT),
    "responses": ("openai", "/responses", RESPONSE),
    "messages": ("anthropic", "/v1/messages", MESSAGE),
}


@pytest.fixture
def provider():
    provider = Provider()
    with serving(provider.answer) as provider.url:
        yield provider


@pytest.fixture(scope="session")
def http():
    with httpx2.Client(timeout=60, trust_env=False) as client:
        yield client


@pytest.fixture
def gateway(ledger, reopen, provider):
    ledger.set_budget("eng", limits=["10 USD"], spenders=["agent"], approvers=["dana"])
    agent = reopen().acting_as("agent")
    for path in TOKENS.values():
        with agent.task(path, limit="1 USD"):
            pass

    async def authorize(headers, budget):
        token = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        if token not in TOKENS:
            raise earmark.Denied("That is no run token.")
        return Scope(agent._session, TOKENS[token])

    with ExitStack() as opened:

        def gateway(kind, **table):
            policy = ModelPolicy(**{"kind": kind, "budget": "eng", "url": provider.url} | table)
            app = models.ModelGateway(policy, authorize, {policy.key_env: KEY})

            async def with_lifespan(scope, receive, send):
                if scope["type"] == "http":
                    return await app(scope, receive, send)
                for step in ("startup", "shutdown"):
                    await receive()
                    await app.aclose()
                    await send({"type": f"lifespan.{step}.complete"})
                return None

            return opened.enter_context(running(with_lifespan))

        gateway.agent = agent
        yield gateway


@pytest.fixture
def post(gateway, http):
    """Send one of CALLS, with more fields, to a gateway made for it."""

    def post(api, table=(), headers=(), **fields):
        kind, path, body = CALLS[api]
        headers = {"authorization": f"Bearer {ONE}", **dict(headers)}
        return http.post(gateway(kind, **dict(table)) + path, json=body | fields, headers=headers)

    return post


def gpt(url, http, token=ONE):
    return openai.OpenAI(base_url=url, api_key=token, http_client=http)


def claude(url, http, token=ONE):
    return anthropic.Anthropic(base_url=url, api_key=token, http_client=http)


@pytest.mark.parametrize("base", ["", "/v1"])
def test_openais_calls_are_metered_with_the_real_key(
    ledger, database, provider, gateway, http, base
):
    client = gpt(gateway("openai") + base, http)
    assert client.chat.completions.create(**CHAT).choices[0].message.content == "Secret answer"
    chunks = client.chat.completions.create(**CHAT, stream=True)
    assert [chunk.choices[0].delta.content for chunk in chunks] == WORDS
    assert client.responses.create(**RESPONSE).output_text == "Secret answer"
    client.embeddings.create(model="text-embedding-3-small", input="Secret")
    client.models.list()
    assert [str(o.committed) for o in ledger.operations()].count("0.0004 USD") == 3
    assert str(ledger.balances("eng/one")[-1].committed) == "0.001202 USD"
    assert [r.headers["authorization"] for r in provider.requests] == [f"Bearer {KEY}"] * 5
    assert [r.target for r in provider.requests[2:]] == ["/v1/responses", "/v1/embeddings", "/v1/models"]  # fmt: skip
    for file in (database, f"{database}-wal"):
        with open(file, "rb") as stored:
            assert b"Secret" not in stored.read()


@pytest.mark.parametrize(
    ("variable", "header", "value"),
    [("ANTHROPIC_API_KEY", "x-api-key", KEY), ("ANTHROPIC_AUTH_TOKEN", "authorization", f"Bearer {KEY}")],
)  # fmt: skip
def test_anthropics_versions_betas_and_new_fields_pass_unchanged(
    ledger, provider, gateway, http, variable, header, value
):
    url = gateway("anthropic", key_env=variable)
    client = claude(url, http)
    extras = {"extra_body": {"novel": [1.5]}, "extra_query": {"beta": "true"}}
    client.beta.messages.create(**MESSAGE, betas=["new-2027-01-01"], **extras)
    assert client.messages.count_tokens(model="any", messages=HI).input_tokens == 7
    assert http.head(f"{url}/api/hello").status_code == 200
    sent, _ = provider.requests
    assert (sent.target, sent.headers[header]) == ("/v1/messages?beta=true", value)
    assert sent.headers["anthropic-beta"] == "new-2027-01-01"
    assert sent.headers["anthropic-version"] == client.default_headers["anthropic-version"]
    assert json.loads(sent.body) == MESSAGE | {"novel": [1.5]}
    assert [str(o.committed) for o in ledger.operations()] == ["0.000164 USD"]


@pytest.mark.parametrize(
    ("api", "model", "name", "bound"),
    [
        ("chat", "gpt-4o", "max_completion_tokens", 16_384),
        ("chat", "gpt-4-turbo", "max_completion_tokens", 4096),
        ("responses", "gpt-5", "max_output_tokens", 32_000),
    ],
)
def test_a_request_with_no_bound_is_given_one(provider, post, api, model, name, bound):
    post(api, model=model)
    assert json.loads(provider.requests[0].body)[name] == bound


def test_a_stream_passes_as_it_comes_with_its_pings(provider, gateway, http):
    go_on, ping = threading.Event(), event({"type": "ping"})

    def pinging(reply):
        yield ping
        go_on.wait(60)
        yield from reply.body

    provider.faults.append(lambda reply: Reply(200, pinging(reply), EVENTS))
    url, said = gateway("anthropic"), MESSAGE | {"stream": True}
    with http.stream("POST", f"{url}/v1/messages", json=said, headers={"x-api-key": ONE}) as answer:
        pieces = answer.iter_bytes()
        assert next(pieces) == ping
        go_on.set()
        assert b"".join(pieces).endswith(event({"type": "message_stop"}))


@pytest.mark.parametrize("status", [400, 401, 429, 500, 529])
def test_a_providers_error_passes_unchanged_and_costs_nothing(ledger, provider, post, status):
    body = b'{"type": "error",  "error": {"type": "theirs", "message": "No."}}'
    provider.faults.append(lambda _: Reply(status, body, {"retry-after": "7", "request-id": "r1"}))
    answer = post("messages")
    assert (answer.status_code, answer.content) == (status, body)
    assert (answer.headers["retry-after"], answer.headers["request-id"]) == ("7", "r1")
    assert ledger.operations()[0].state == "released"


@pytest.mark.parametrize("form", ["error", "answer", "stream"])
def test_a_key_that_the_provider_repeats_is_hidden(provider, post, caplog, form):
    said = f'data: {{"message": "Bad key {KEY}."}}\n\n'.encode()
    headers = {"x-echo": KEY, "set-cookie": "session=1"}
    replies = {
        "error": Reply(401, said, headers),
        "answer": Reply(200, said, headers),
        "stream": Reply(200, iter([said[:35], said[35:]]), headers | EVENTS),
    }
    provider.faults.append(lambda _: replies[form])
    answer = post("chat")
    assert "Bad key [hidden]." in answer.text
    assert KEY not in f"{answer.headers.raw} {caplog.text}"
    assert "set-cookie" not in answer.headers


def test_the_run_token_and_steering_headers_stay_here(provider, gateway, http):
    headers = {
        "authorization": f"Bearer {ONE}",
        "api-key": ONE,
        "openai-note": ONE,
        "cookie": "a=b",
    }
    headers |= {"x-http-method-override": "DELETE", "x-forwarded-host": "elsewhere.invalid"}
    said = CHAT | {"messages": [{"role": "user", "content": f"OPENAI_API_KEY={ONE}"}]}
    http.post(f"{gateway('openai')}/chat/completions?key={ONE}", json=said, headers=headers)
    [sent] = provider.requests
    assert ONE not in f"{sent.target} {sent.headers} {sent.body}"
    assert not {"cookie", "x-http-method-override", "x-forwarded-host"} & {*sent.headers}


@pytest.mark.parametrize(
    ("kind", "call"),
    [
        ("openai", "POST /v1/images/generations"),
        ("openai", "POST /v1/batches"),
        ("openai", "GET /v1/files"),
        ("openai", "GET /v1/files/file-1/content"),
        ("openai", "GET /v1/chat/completions"),
        ("openai", "GET /v1/conversations/c/items"),
        ("openai", "GET /v1/organization/admin_api_keys"),
        ("openai", "DELETE /v1/models/ft:ours"),
        ("openai", "GET /v1/models/%2e%2e/files"),
        ("openai", "GET /v1/models/a%3Fb"),
        ("openai", "POST /v1/x/chat/completions"),
        ("openai", "POST /v1/messages"),
        ("anthropic", "POST /v1/messages/batches"),
        ("anthropic", "GET /v1/files"),
        ("anthropic", "POST /v1/oauth/token"),
    ],
)
def test_only_known_paths_go_upstream(provider, gateway, http, kind, call):
    method, path = call.split()
    url = gateway(kind, hosted_allowance="0.01 USD")
    answer = http.request(method, url + path, json=CHAT, headers={"x-api-key": ONE})
    assert (answer.status_code, provider.requests) == (404, [])


@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_followed_by_nobody(ledger, provider, post, status):
    provider.faults.append(lambda _: Reply(status, {}, {"location": f"{provider.url}/elsewhere"}))
    answer = post("chat")
    assert (answer.status_code, "location" in answer.headers) == (502, False)
    assert (len(provider.requests), ledger.operations()[0].state) == (1, "released")


def test_a_provider_that_is_down_costs_nothing(ledger, post):
    answer = post("chat", {"url": f"http://127.0.0.1:{free_port()}"})
    assert (answer.status_code, answer.json()["error"]["code"]) == (502, "provider_unreachable")
    assert ledger.operations()[0].state == "released"


def test_an_https_provider_is_reached_through_the_machines_proxy(ledger, post, monkeypatch):
    asked, provider = [], f"127.0.0.1:{free_port()}"
    with socket.create_server(("127.0.0.1", 0)) as proxy:

        def refuse():
            with proxy.accept()[0] as tunnel:
                asked.append(tunnel.recv(4096))
                tunnel.sendall(b"HTTP/1.1 403 No\r\nContent-Length: 0\r\n\r\n")

        threading.Thread(target=refuse, daemon=True).start()
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        assert post("chat", {"url": f"https://{provider}"}).status_code == 502
    assert asked[0].startswith(f"CONNECT {provider} ".encode())
    assert ledger.operations()[0].state == "released"


def test_compaction_needs_an_allowance_and_is_priced_by_its_usage(ledger, provider, gateway, http):
    with pytest.raises(openai.BadRequestError, match="hosted_allowance"):
        gpt(gateway("openai"), http).responses.compact(**RESPONSE)
    gpt(gateway("openai", hosted_allowance="0.50 USD"), http).responses.compact(**RESPONSE)
    [sent], [operation] = provider.requests, ledger.operations()
    assert (json.loads(sent.body), str(operation.committed)) == (RESPONSE, "0.0004 USD")


@pytest.mark.parametrize(("stream", "whole_hold"), [(True, False), (False, True)])
def test_hanging_up_before_the_answer_is_estimated(ledger, provider, gateway, stream, whole_hold):
    over = threading.Event()
    provider.faults.append(lambda _: over.wait(60) and None)
    body = json.dumps(MESSAGE | {"max_tokens": 64_000, "stream": stream})
    head = f"POST /v1/messages HTTP/1.1\r\nHost: here\r\nx-api-key: {ONE}\r\nContent-Length: {len(body)}"
    with socket.create_connection(("127.0.0.1", httpx2.URL(gateway("anthropic")).port)) as agent:
        agent.sendall(f"{head}\r\n\r\n{body}".encode())
        eventually(lambda: provider.requests)
    [operation] = eventually(lambda: ledger.operations(state="succeeded").items)
    over.set()
    assert (operation.estimated, operation.committed == operation.amount) == (True, whole_hold)


def test_a_refusal_has_the_providers_shape_and_is_not_retried(ledger, provider, gateway):
    ledger.set_budget("eng", limits=["0.001 USD"])
    tries = []
    with httpx2.Client(event_hooks={"request": [tries.append]}, trust_env=False) as http:
        with pytest.raises(openai.BadRequestError) as openais:
            gpt(gateway("openai"), http).chat.completions.create(**CHAT)
        with pytest.raises(anthropic.BadRequestError) as anthropics:
            claude(gateway("anthropic"), http).messages.create(**MESSAGE)
    assert (len(tries), provider.requests, openais.value.code) == (2, [], "over_budget")
    assert "Of 0.001 USD, 0 USD is spent and 0.001 USD is left" in openais.value.body["message"]
    body = anthropics.value.body
    assert (body["type"], body["error"]["type"]) == ("error", "billing_error")
    assert anthropics.value.response.headers["x-should-retry"] == "false"


def test_without_a_run_token_nothing_is_sent(provider, gateway, http):
    with pytest.raises(openai.AuthenticationError, match="no run token"):
        gpt(gateway("openai"), http, KEY).models.list()
    assert provider.requests == []


def test_a_freeze_stops_a_run_at_its_next_call(ledger, provider, post):
    assert post("chat").status_code == 200
    ledger.freeze("eng", reason="An incident")
    answer = post("chat")
    assert (answer.status_code, len(provider.requests)) == (400, 1)
    assert "An incident" in answer.json()["error"]["message"]


def test_a_request_above_a_threshold_waits_for_a_person(ledger, provider, post):
    ledger.set_budget("eng", approve_above="0.001 USD")
    assert "A person must approve" in post("messages").json()["error"]["message"]
    [item] = ledger.inbox()
    ledger.acting_as("dana").approve(item.quote.id, item.quote.digest)
    assert (post("messages").status_code, len(provider.requests)) == (200, 1)


def test_with_the_ledger_down_nothing_is_sent(provider, gateway, post):
    gateway.agent.close()
    assert (post("chat").status_code, provider.requests) == (503, [])


@pytest.mark.parametrize("content", [b"", b"[]", b"\x28\xb5\x2f\xfd", b'{"model": 4}', b"[" * 9999])
def test_a_body_that_is_not_a_request_is_refused(provider, gateway, http, content):
    answer = http.post(
        f"{gateway('openai')}/responses", content=content, headers={"x-api-key": ONE}
    )
    assert (answer.status_code, provider.requests) == (400, [])


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_past_the_limit_is_refused(provider, gateway, http, monkeypatch, chunked):
    monkeypatch.setattr(models, "MAX_BODY", 50)
    content = json.dumps(CHAT).encode()
    url, content = gateway("openai"), iter([content]) if chunked else content
    answer = http.post(f"{url}/chat/completions", content=content, headers={"x-api-key": ONE})
    assert (answer.status_code, provider.requests) == (413, [])


def test_bodies_in_progress_have_a_limit_together(provider, gateway, http, monkeypatch):
    said = json.dumps(CHAT | {"stream": True, "max_tokens": 5})
    monkeypatch.setattr(models, "MAX_BUFFERED", len(said) * 3 // 2)
    provider.faults.append(paused(go_on := threading.Event()))
    url, request = (
        f"{gateway('openai')}/chat/completions",
        {"content": said, "headers": {"x-api-key": ONE}},
    )
    with http.stream("POST", url, **request) as first:
        assert (http.post(url, **request).status_code, len(provider.requests)) == (503, 1)
        go_on.set()
        first.read()
    assert eventually(lambda: http.post(url, **request).status_code == 200)


def test_a_provider_that_stays_silent_is_given_up_and_estimated(
    ledger, provider, post, monkeypatch
):
    monkeypatch.setitem(models._TIMEOUT, "read", 0.05)
    over = threading.Event()
    provider.faults.append(lambda _: over.wait(60) and None)
    answer = post("messages")
    over.set()
    assert (answer.status_code, "did not answer (ReadTimeout)" in answer.text) == (504, True)
    [operation] = ledger.operations()
    assert (operation.estimated, operation.committed) == (True, operation.amount)


def test_a_stream_that_breaks_upstream_breaks_for_the_agent(ledger, provider, post):
    provider.faults.append(lambda reply: Reply(200, iter([next(reply.body), None]), EVENTS))
    with pytest.raises(httpx2.RemoteProtocolError):
        post("messages", stream=True)
    assert ledger.operations()[0].estimated


def test_hanging_up_ends_the_providers_stream_and_is_estimated(ledger, provider, gateway, http):
    provider.faults.append(paused(go_on := threading.Event(), ended := threading.Event()))
    said = MESSAGE | {"model": "claude-sonnet-4-6", "max_tokens": 64_000, "stream": True}
    with claude(gateway("anthropic"), http).messages.create(**said) as stream:
        next(stream)
    assert (ended.wait(30), go_on.is_set()) == (True, False)
    [operation] = eventually(lambda: ledger.operations(state="succeeded").items)
    assert operation.estimated
    assert operation.committed.value < Decimal("0.96") / 10


def test_a_run_reaches_its_own_stored_responses_and_no_others(provider, gateway, http):
    provider.more = {"id": "resp_1", "output": [{"type": "reasoning", "id": "rs_1"}]}
    url = gateway("openai")
    gpt(url, http).responses.create(**RESPONSE)
    provider.more = {"id": "resp_2"}
    uses = [
        lambda responses: responses.create(**RESPONSE, previous_response_id="resp_1"),
        lambda responses: responses.create(model="gpt-4o", input=[{"id": "rs_1"}]),
        lambda responses: responses.input_tokens.count(previous_response_id="resp_1"),
        lambda responses: responses.retrieve("resp_1"),
        lambda responses: responses.input_items.list("resp_1"),
        lambda responses: responses.cancel("resp_1"),
        lambda responses: responses.delete("resp_1"),
    ]
    for use in uses:
        with pytest.raises(openai.APIStatusError, match="was not made in this run"):
            use(gpt(url, http, TWO).responses)
    assert len(provider.requests) == 1
    for use in uses:
        use(gpt(url, http).responses)
    assert len(provider.requests) == 8


def content(*parts):
    return [{"role": "user", "content": list(parts)}]


@pytest.mark.parametrize(
    ("api", "fields"),
    [
        ("chat", {"messages": content({"type": "file", "file": {"file_id": "file-1"}})}),
        ("chat", {"messages": [{"role": "assistant", "audio": {"id": "audio_1"}}]}),
        ("responses", {"input": content({"type": "input_image", "file_id": "file-1"})}),
        ("responses", {"conversation": "conv_1"}),
        ("responses", {"conversation": {"id": "conv_1"}}),
        ("responses", {"tools": [{"type": "file_search", "vector_store_ids": ["vs_1"]}]}),
        ("responses", {"tools": [{"type": "code_interpreter", "container": "cntr_1"}]}),
        ("responses", {"tools": [{"type": "code_interpreter", "container": {"file_ids": ["f"]}}]}),
        ("messages", {"messages": content({"type": "document", "source": {"file_id": "file_1"}})}),
        ("messages", {"container": "container_1"}),
        ("messages", {"thread": {"type": "continue", "previous_message_id": "msg_1"}}),
    ],
)
def test_what_else_is_stored_at_the_provider_is_out_of_reach(provider, post, api, fields):
    answer = post(api, {"hosted_allowance": "0.01 USD"}, **fields)
    assert (answer.json()["error"]["code"], provider.requests) == ("not_found", [])


def test_a_tools_own_argument_may_be_called_file_id(post):
    tools = [{"name": "read", "input_schema": {"properties": {"file_id": {"type": "string"}}}}]
    use = {"type": "tool_use", "id": "t", "name": "read", "input": {"file_id": "7"}}
    assert post("messages", tools=tools, messages=content(use)).status_code == 200


@pytest.mark.parametrize("key", [None, "", "two words"])
def test_a_gateway_with_no_key_does_not_start(key):
    policy = ModelPolicy(kind="openai", budget="eng", url="http://127.0.0.1:1")
    with pytest.raises(earmark.InvalidInput, match="OPENAI_API_KEY does not hold a key"):
        models.ModelGateway(policy, None, {} if key is None else {"OPENAI_API_KEY": key})
