"""However an attempt ends, in either SDK, plain or async, the books say what it may have cost."""

import asyncio
import gc
import gzip
import json
import pickle
import subprocess
import sys
import threading
import time
from contextlib import suppress
from contextvars import Context
from decimal import Decimal

import anthropic
import httpx2
import openai
import pytest
from support.loopback import Reply
from support.models import EVENTS, WORDS, event
from support.programs import free_port

import earmark

pytestmark = pytest.mark.backends("sqlite")
NO_CONNECTION = (openai.APIConnectionError, anthropic.APIConnectionError)
AT_ONCE = {"retry-after-ms": "1"}
# 60 fresh tokens, 40 cached and 20 out: at 2.50, 1.25 and 10 a million, and at 1, 0.10 and 5.
COST = {"chat": "0.0004 USD", "responses": "0.0004 USD", "messages": "0.000164 USD"}


@pytest.fixture(params=COST)
def api(request):
    return request.param


@pytest.fixture(params=["plain", "async"])
def mode(request):
    return request.param


def estimated(ledger, whole_hold=True):
    [operation] = ledger.operations()
    assert (operation.state, operation.estimated) == ("succeeded", True)
    assert 0 < operation.committed.value <= operation.amount.value
    assert (operation.committed == operation.amount) == whole_hold
    assert not ledger.inbox()
    return operation


def pause_after_first(go_on):
    def pieces(body):
        yield next(body)
        go_on.wait(60)
        yield from body

    return lambda reply: Reply(200, pieces(reply.body), EVENTS)


def test_an_answer_settles_to_its_usage_and_is_not_stored(ledger, database, connect, api, mode):
    caller = connect(api, mode, transport=None)
    assert "Secret answer" in caller.ask().model_dump_json(warnings=False)
    caller.ask()
    first, second = ledger.operations()
    assert str(first.committed) == str(second.committed) == COST[api]
    assert first.result == {"input_tokens": 100, "cache_read_tokens": 40, "output_tokens": 20}
    assert ledger.balances("team")[0].held.value == 0
    for file in (database, f"{database}-wal"):
        with open(file, "rb") as stored:
            assert b"Secret" not in stored.read()


def test_a_stream_is_passed_on_as_it_comes(ledger, provider, connect, api, mode):
    provider.faults.append(pause_after_first(go_on := threading.Event()))
    stream = (caller := connect(api, mode, timeout=30)).ask(stream=True)
    assert caller.next_word(stream) == WORDS[0]
    [running] = ledger.operations()
    assert (running.state, running.held) == ("unknown", running.amount)
    go_on.set()
    assert caller.words(stream) == WORDS[1:]
    [operation] = ledger.operations()
    assert (str(operation.committed), operation.estimated) == (COST[api], False)


@pytest.mark.parametrize("form", ["gzip", "bytewise", "crlf"])
def test_a_stream_is_read_however_it_is_packed(ledger, provider, connect, api, form):
    def repacked(reply):
        whole = b"".join(reply.body)
        if form == "gzip":
            return Reply(200, gzip.compress(whole), EVENTS | {"Content-Encoding": "gzip"})
        whole = whole.replace(b"\n", b"\r\n") if form == "crlf" else whole
        step = 1 if form == "bytewise" else 7
        return Reply(200, (whole[i : i + step] for i in range(0, len(whole), step)), EVENTS)

    provider.faults.append(repacked)
    assert (caller := connect(api)).words(caller.ask(stream=True)) == WORDS
    assert str(ledger.operations()[0].committed) == COST[api]


def test_a_refusal_is_earmarks_own_error_and_is_not_retried(ledger, provider, connect, api, mode):
    caller = connect(api, mode)
    attempts = []
    record = attempts.append

    async def record_async(request):
        record(request)

    caller.client._client.event_hooks["request"] = [record_async if mode == "async" else record]
    with pytest.raises(earmark.OverBudget) as raised:
        caller.ask(bound=3_000_000)
    assert (len(attempts), provider.requests, list(ledger.operations())) == (1, [], [])
    copied = pickle.loads(pickle.dumps(raised.value))
    assert (type(copied), copied.budget) == (earmark.OverBudget, "team")


def test_outside_a_task_no_model_is_called(provider, connect, api):
    with pytest.raises(earmark.Denied, match="outside a task"):
        Context().run(connect(api).ask)
    assert provider.requests == []


def test_each_of_the_sdks_retries_is_an_operation(ledger, provider, connect, api, mode):
    provider.faults += [lambda _: Reply(429, {}, AT_ONCE), lambda _: Reply(502, {}, AT_ONCE)]
    connect(api, mode).ask()
    ends = sorted((o.state, o.estimated, o.committed == o.amount) for o in ledger.operations())
    assert ends == [
        ("released", False, False),
        ("succeeded", False, False),
        ("succeeded", True, True),
    ]
    assert len(provider.requests) == 3


@pytest.mark.parametrize(
    ("status", "state"),
    [
        (400, "released"),
        (401, "released"),
        (529, "released"),
        (408, "succeeded"),
        (504, "succeeded"),
    ],
)
def test_only_a_providers_refusal_releases(ledger, provider, connect, status, state):
    provider.faults.append(lambda _: Reply(status, {}))
    with pytest.raises(anthropic.APIStatusError):
        connect("messages", max_retries=0).ask()
    assert ledger.operations()[0].state == state


def test_no_connection_costs_nothing(ledger, connect, api, mode):
    with pytest.raises(NO_CONNECTION):
        connect(api, mode, f"http://127.0.0.1:{free_port()}", max_retries=0).ask()
    assert ledger.operations()[0].state == "released"


def test_a_timeout_commits_an_estimate_that_credit_corrects(ledger, provider, connect, api, mode):
    over = threading.Event()
    provider.faults.append(lambda _: over.wait(60) and None)
    with pytest.raises((openai.APITimeoutError, anthropic.APITimeoutError)):
        connect(api, mode, timeout=httpx2.Timeout(60, read=0.05), max_retries=0).ask()
    over.set()
    operation = estimated(ledger)
    ledger.credit(operation.id, "0.001 USD", key="invoice")
    assert ledger.balances("team")[0].committed.value == operation.amount.value - Decimal("0.001")


@pytest.mark.parametrize("end", [[None], [], [event({"type": "error", "error": {"message": "x"}})]])
def test_a_stream_that_breaks_off_is_estimated(ledger, provider, connect, api, mode, end):
    provider.faults.append(lambda reply: Reply(200, iter([next(reply.body), *end]), EVENTS))
    stream = (caller := connect(api, mode, max_retries=0)).ask(bound=16_000, stream=True)
    assert caller.next_word(stream) == WORDS[0]
    with suppress(openai.APIError, anthropic.APIError, httpx2.RemoteProtocolError):
        caller.words(stream)
    estimated(ledger, whole_hold=False)


def test_a_stream_that_is_closed_early_is_estimated(ledger, provider, connect, api, mode):
    provider.faults.append(pause_after_first(over := threading.Event()))
    stream = (caller := connect(api, mode)).ask(bound=16_000, stream=True)
    caller.next_word(stream)
    caller.wait(stream.close())
    estimated(ledger, whole_hold=False)
    over.set()


@pytest.mark.parametrize(("api", "started"), [("chat", False), ("messages", True)])
def test_a_stream_that_is_dropped_is_estimated(ledger, provider, connect, api, mode, started):
    provider.faults.append(pause_after_first(over := threading.Event()))
    stream = (caller := connect(api, mode)).ask(bound=16_000, stream=True)
    if started:
        caller.next_word(stream)
    del stream
    give_up = time.monotonic() + 30
    while ledger.operations()[0].state == "unknown" and time.monotonic() < give_up:
        gc.collect()
        caller.wait(asyncio.sleep(0.01) if mode == "async" else None)
    estimated(ledger, whole_hold=False)
    over.set()


@pytest.mark.parametrize("body", [{"id": "no usage"}, {"usage": {"prompt_tokens": -5}}, []])
def test_an_answer_with_no_usable_usage_is_delivered_and_estimated(ledger, provider, connect, body):
    provider.faults.append(lambda _: Reply(200, body))
    said = {"model": "gpt-4o", "messages": [], "max_tokens": 5}
    raw = connect("chat").client.chat.completions.with_raw_response.create(**said)
    assert json.loads(raw.text) == body
    estimated(ledger)


def test_a_request_cancelled_in_flight_is_estimated(ledger, provider, connect, api):
    over = threading.Event()
    provider.faults.append(lambda _: over.wait(60) and None)
    assert connect(api, "async").cancel_when(lambda: provider.requests)
    over.set()
    estimated(ledger)


def test_a_request_cancelled_while_it_is_reserved_is_released(ledger, provider, connect):
    caller, reached = connect("chat", "async"), []

    async def note(request):
        reached.append(request)

    caller.client._client.event_hooks["request"] = [note]
    assert caller.cancel_when(lambda: reached)
    assert ([o.state for o in ledger.operations()], provider.requests) == (["released"], [])


def test_without_estimates_it_waits_for_a_person(ledger, provider, connect, api):
    provider.faults.append(lambda _: Reply(504, {}, AT_ONCE))
    with pytest.raises(earmark.OutcomeUnknown):
        connect(api, estimate=False).ask()
    [item] = ledger.inbox()
    assert (item.operation.state, len(provider.requests)) == ("unknown", 1)


def test_a_crash_leaves_it_unknown(ledger, database, provider):
    program = f"""
import earmark, httpx2
from earmark.integrations.openai import Transport
with earmark.connect({database!r}).acting_as("agent").task("team"):
    said = dict(model="gpt-4o", messages=[], max_tokens=5)
    httpx2.Client(transport=Transport()).post("{provider.url}/v1/chat/completions", json=said)
"""
    provider.faults.append(lambda _: process.kill())
    with subprocess.Popen([sys.executable, "-c", program]) as process:
        assert process.wait(120) == -9
    [operation] = ledger.operations()
    assert (operation.state, operation.held) == ("unknown", operation.amount)


@pytest.mark.backends("sqlite", "postgres", "http")
def test_tools_and_tokens_draw_on_one_budget(ledger, provider, connect, mode):
    @earmark.action(cost="9.985 USD")
    def buy():
        pass

    caller = connect("chat", mode)
    caller.ask()
    buy()
    with pytest.raises(earmark.OverBudget):
        caller.ask(bound=1500)
    assert (len(provider.requests), str(ledger.balances("team")[0].available)) == (1, "0.0146 USD")
