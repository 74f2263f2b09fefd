"""`fit`, limits in tokens, and the label `model`. gpt-4o costs 2.50 in and 10 out a million."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from decimal import Decimal

import pytest
from support.loopback import Reply
from support.models import eventually, paused

import earmark
from earmark.metering import holding

pytestmark = pytest.mark.backends("sqlite")
EVERYWHERE = pytest.mark.backends("sqlite", "postgres", "http")
FREE_INPUT = {name: {"input_mtok": 0, "output_mtok": 10} for name in ("gpt-4o", "claude-haiku-4-5")}


def bounds(provider):
    names = ("max_tokens", "max_completion_tokens", "max_output_tokens")
    bodies = [json.loads(request.body) for request in provider.requests]
    return [max(body.get(name, 0) for name in names) for body in bodies]


@pytest.fixture
def fitting(connect):
    return lambda *args: connect(*args, fit=True, prices=FREE_INPUT)


@EVERYWHERE
@pytest.mark.parametrize("api", ["chat", "responses", "messages"])
def test_the_bound_is_lowered_to_what_is_left_and_that_is_recorded(ledger, provider, fitting, api):
    ledger.set_budget("team", limits=["0.05 USD"])
    caller = fitting(api)
    for bound in (64_000, 64_000, 1000):
        caller.ask(bound=bound)
    # Each answer has 20 tokens, and so costs 0.0002 USD.
    assert bounds(provider) == [5000, 4980, 1000]
    held = sorted((str(o.amount), o.lowered) for o in ledger.operations())
    assert held == [("0.01 USD", False), ("0.0498 USD", True), ("0.05 USD", True)]
    assert ledger.verify().ok


def test_the_input_and_every_choice_are_allowed_for(ledger, provider, connect):
    ledger.set_budget("team", limits=["0.05 USD"])
    connect("chat", fit=True).ask("x" * 3800, bound=9000, n=4)
    inputs = len(provider.requests[0].body) + 100
    assert bounds(provider) == [int((50_000 - inputs * 2.5) / 10 / 4)]


def test_a_limit_in_another_currency_or_for_each_call_is_fitted_too(ledger, provider, fitting):
    ledger.set_rate("USD", "EUR", "0.8")
    for limits in (["0.04 EUR"], ["1 EUR", "0.03 USD/call"]):
        ledger.set_budget("team", limits=limits)
        fitting("chat").ask(bound=64_000)
    assert bounds(provider) == [5000, 3000]


@pytest.mark.parametrize(
    ("limit", "fields", "sent"),
    [
        ("0.00256 USD", {}, [256]),
        ("0.00255 USD", {}, []),
        ("0.001 USD", {"bound": 100}, [100]),
        ("0.04256 USD", {"thinking": {"type": "enabled", "budget_tokens": 4000}}, [4256]),
        ("0.04 USD", {"thinking": {"type": "enabled", "budget_tokens": 4000}}, []),
    ],
)
def test_it_is_never_below_the_floor_or_a_thinking_budget(
    ledger, provider, fitting, limit, fields, sent
):
    ledger.set_budget("team", limits=[limit])
    try:
        fitting("messages").ask(**{"bound": 8000} | fields)
    except earmark.OverBudget:
        assert not sent
    assert bounds(provider) == sent


@EVERYWHERE
def test_calls_wait_in_turn_for_a_hold_and_no_refusal_is_recorded(ledger, provider, fitting):
    ledger.set_budget("team", limits=["0.05 USD"])
    provider.faults.append(paused(go_on := threading.Event()))
    first = (caller := fitting("chat")).ask(bound=64_000, stream=True)
    with ThreadPoolExecutor() as pool:
        waiting = []
        for place in (1, 2, 3):
            waiting.append(pool.submit(copy_context().run, caller.ask, str(place), 64_000))
            eventually(lambda n=place: len(holding._waiting.get("team", ())) == n)
        assert len(provider.requests) == 1
        go_on.set()
        caller.words(first)
        for call in waiting:
            call.result()
    assert bounds(provider) == [5000, 4980, 4960, 4940]
    prompts = [json.loads(r.body)["messages"][0]["content"] for r in provider.requests[1:]]
    assert prompts == ["1", "2", "3"]
    assert "over_budget" not in str(ledger.why("team"))


def approved(ledger, caller):
    """Put a call to people, with 0.05 USD left, and approve it."""
    ledger.set_budget("team", limits=["0.05 USD"], approve_above="0.02 USD")
    with pytest.raises(earmark.ApprovalRequired) as asked:
        caller.ask(bound=64_000)
    ledger.acting_as("dana").approve(asked.value.quote.id, asked.value.quote.digest)


@EVERYWHERE
def test_an_approval_stands_when_more_is_left(ledger, provider, fitting):
    approved(ledger, caller := fitting("chat"))
    ledger.set_budget("team", limits=["0.09 USD"])
    caller.ask(bound=64_000)
    [operation] = ledger.operations()
    assert (bounds(provider), str(operation.amount), operation.lowered) == (
        [5000],
        "0.05 USD",
        True,
    )
    assert not ledger.inbox() and ledger.verify().ok


def test_an_approved_call_waits_for_a_hold_and_does_not_ask_again(ledger, provider, fitting):
    approved(ledger, caller := fitting("chat"))
    ledger.set_budget("team", limits=["0.051 USD"])
    provider.faults.append(paused(go_on := threading.Event()))
    other = caller.ask("other", bound=1000, stream=True)
    with ThreadPoolExecutor() as pool:
        again = pool.submit(copy_context().run, caller.ask, bound=64_000)
        eventually(lambda: holding._waiting or again.done())
        go_on.set()
        caller.words(other)
        again.result()
    assert bounds(provider) == [1000, 5000]


def test_people_are_asked_again_if_what_they_approved_can_no_longer_fit(ledger, provider, fitting):
    approved(ledger, caller := fitting("chat"))
    ledger.set_budget("team", limits=["0.04 USD"])
    with pytest.raises(earmark.ApprovalRequired) as asked:
        caller.ask(bound=64_000)
    assert (str(asked.value.quote.amount), provider.requests) == ("0.04 USD", [])


@pytest.mark.parametrize("limit", ["WAIT_FOR_HOLDS", "MAX_WAIT"])
def test_the_wait_is_bounded_and_says_what_it_was_for(
    ledger, provider, fitting, monkeypatch, limit
):
    for name in ("WAIT_FOR_HOLDS", "MAX_WAIT"):
        monkeypatch.setattr(holding, name, 0.05 if name == limit else 3600)
    ledger.set_budget("team", limits=["0.05 USD"])
    provider.faults.append(paused(over := threading.Event()))
    with (caller := fitting("chat")).ask(bound=64_000, stream=True):
        with pytest.raises(earmark.OverBudget, match="Other calls hold the rest") as raised:
            caller.ask()
        assert (type(raised.value), len(provider.requests)) == (earmark.OverBudget, 1)
    over.set()


def test_a_call_that_is_cancelled_while_it_waits_leaves_the_line(ledger, provider, fitting):
    ledger.set_budget("team", limits=["0.05 USD"])
    provider.faults.append(paused(over := threading.Event()))
    with fitting("chat").ask(bound=64_000, stream=True):
        assert fitting("chat", "async").cancel_when(lambda: holding._waiting)
        assert (holding._waiting, len(ledger.operations())) == ({}, 1)
    over.set()


@EVERYWHERE
def test_a_limit_in_tokens_counts_them(ledger, provider, connect):
    ledger.set_budget("team", limits=["1400 tokens"])
    caller = connect("chat")
    provider.faults.append(lambda _: Reply(429, {}, {"retry-after-ms": "1"}))
    caller.ask()
    caller.ask()
    assert str(ledger.balances("team")[0].committed) == "240 tokens"
    with pytest.raises(earmark.OverBudget):
        caller.ask()
    connect("chat", fit=True).ask(bound=9000)
    # The bound that was asked for has one more digit than the one that was sent.
    inputs = len(provider.requests[-1].body) + 1 + 100
    assert bounds(provider)[-1] == 1400 - 240 - inputs
    assert ledger.verify().ok


def test_a_call_has_the_label_model_and_its_tasks_labels(ledger, connect):
    with ledger.acting_as("agent").task("team/t", labels={"customer": "c1"}):
        connect("messages").ask()
    [operation] = ledger.operations()
    assert operation.labels == {"customer": "c1", "model": "claude-haiku-4-5"}
    assert (operation.reference, operation.committed.value) == ("m", Decimal("0.000164"))
