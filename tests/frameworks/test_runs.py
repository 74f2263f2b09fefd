"""What an agent does in a task, on each framework, with plain and with async tools."""

import asyncio
import json
import pickle
import subprocess
import sys
import time
from asyncio import run

import pytest
from support.frameworks import Script, call, driver, refund_action
from support.programs import ROOT
from support.sql import sql

import earmark
from earmark import Amount


def requested(ledger):
    return sorted(str(item.quote.amount) for item in ledger.inbox())


def test_three_parallel_calls_of_40_against_100_make_two_effects(
    agent_for, ledger, receiver, tmp_path
):
    script = Script([call(f"c{n}", f"order-{n}", "40") for n in range(3)])

    async def main():
        # An async ledger refuses a plain action on its loop, so this also shows the thread.
        async with (
            await earmark.connect_async(str(tmp_path / "earmark.db")) as books,
            books.acting_as("bot").task("support/ticket", limit="100 USD"),
        ):
            return await agent_for(script).start()

    assert run(main()) is None
    assert (receiver.calls, receiver.total("USD")) == (2, Amount(80, "USD"))
    (refusal,) = [words for words in script.heard.values() if "receipt" not in words]
    assert refusal.startswith("over_budget: Not done.")
    assert "Of 100 USD, 20 USD is left" in refusal


@pytest.mark.usefixtures("in_task")
def test_a_lost_reply_is_not_sent_again_under_a_new_call_id(agent_for, ledger, receiver):
    receiver.lose_reply()
    script = Script([call("c1", "A", "40")], [call("c2", "A", "40")])
    assert run(agent_for(script).start()) is None
    assert (receiver.calls, receiver.effects) == (1, 1)
    for id in ("c1", "c2"):
        assert "is unknown" in script.heard[id]
        assert "Do not retry" in script.heard[id]
    assert [operation.state for operation in ledger.operations()] == ["unknown"]


def test_a_paused_run_is_approved_and_resumed_in_a_new_process(
    framework, ledger, receiver, approve, tmp_path
):
    states = {}
    for style in ("plain", "async"):
        script = Script([call(style, f"order-{style}", "60")])
        agent = driver(framework, script, refund_action(receiver, style), tmp_path)
        with ledger.acting_as("bot").task(f"support/{style}"):
            states[style] = run(agent.start())
        (item,) = ledger.inbox()
        assert (script.asked, receiver.calls) == (1, 0)
        for request in agent.requests or ():
            assert (request["quote_id"], request["digest"]) == (item.id, item.quote.digest)
            assert (request["action"], request["amount"]) == ("refund", "60 USD")
        approve()
    resumed = subprocess.run(
        [sys.executable, "-m", "support.frameworks", framework, tmp_path],
        input=json.dumps(states),
        cwd=ROOT / "tests",
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    model = json.loads(resumed.stdout)
    assert (receiver.calls, receiver.total("USD")) == (2, Amount(120, "USD"))
    assert model["asked"] == 2
    assert ["receipt" in model["heard"][style] for style in states] == [True, True]


@pytest.mark.usefixtures("in_task")
def test_a_streamed_run_spends_is_refused_and_pauses_alike(agent_for, ledger, receiver):
    script = Script([call("c1", "A", "40")], [call("c2", "A", "41")], [call("c3", "B", "60")])
    assert run(agent_for(script).stream()) == 1
    assert script.heard["c2"].startswith("conflict: Not done.")
    assert (requested(ledger), receiver.total("USD")) == (["60 USD"], Amount(40, "USD"))


@pytest.mark.usefixtures("in_task")
def test_resuming_twice_has_no_further_effect(agent_for, receiver, approve):
    agent = agent_for(Script([call("c1", "A", "60")]))
    state = run(agent.start())
    approve()
    assert run(agent.resume(state)) is None
    assert receiver.calls == 1
    assert run(agent.resume(state)) is None
    assert receiver.calls == 1


@pytest.mark.usefixtures("in_task")
def test_the_frameworks_approval_is_not_earmarks(framework, agent_for, ledger, receiver, approve):
    script = Script([call("c1", "A", "60")])
    agent = agent_for(script)
    state = run(agent.start())
    (before,) = ledger.inbox()
    again = run(agent.resume(state))
    assert receiver.calls == 0
    assert [item.id for item in ledger.inbox()] == [before.id]
    if framework == "openai_agents":  # It cannot pause a call that it counts as approved.
        assert again is None
        assert script.heard["c1"].startswith("approval_required: Not done yet.")
        return
    again = run(agent.resume(again))
    assert (script.asked, receiver.calls) == (1, 0)
    approve()
    assert run(agent.resume(again)) is None
    assert receiver.calls == 1


@pytest.mark.usefixtures("in_task")
def test_approving_one_call_leaves_its_sibling_waiting(agent_for, ledger, receiver, approve):
    agent = agent_for(Script([call("c1", "A", "60"), call("c2", "B", "70"), call("c3", "C", "5")]))
    state = run(agent.start())
    assert (requested(ledger), receiver.total("USD")) == (["60 USD", "70 USD"], Amount(5, "USD"))
    approve(next(i.quote for i in ledger.inbox() if i.quote.args["order_id"] == "A"))
    run(agent.resume(state))
    assert (requested(ledger), receiver.total("USD")) == (["70 USD"], Amount(65, "USD"))
    assert receiver.calls == 2


@pytest.mark.usefixtures("in_task")
@pytest.mark.parametrize("changed", ["95.75", "10.75"])
def test_changed_arguments_make_a_new_request(agent_for, ledger, receiver, approve, changed):
    agent = agent_for(Script([call("c1", "A", "60.25")]))
    state = run(agent.start())
    approve()
    run(agent.resume(run(agent.edit(state, "60.25", changed))))
    assert receiver.calls == 0
    assert requested(ledger) == [f"{changed} USD"]


@pytest.mark.usefixtures("in_task")
def test_the_model_hears_why_a_person_rejected(agent_for, ledger, receiver):
    script = Script([call("c1", "A", "60")])
    agent = agent_for(script)
    state = run(agent.start())
    ledger.acting_as("dana").reject(ledger.inbox()[0].id, reason="the item was used")
    assert run(agent.resume(state)) is None
    assert receiver.calls == 0
    assert script.heard["c1"].startswith("approval_rejected: Not done.")
    assert "the item was used" in script.heard["c1"]


@pytest.mark.usefixtures("in_task")
def test_cancelling_a_run_in_flight_releases_nothing(agent_for, ledger, receiver):
    wake = receiver.hang()

    async def main():
        running = asyncio.create_task(agent_for(Script([call("c1", "A", "40")])).start())
        give_up = time.monotonic() + 60
        while not receiver.calls:
            assert time.monotonic() < give_up and not running.done()
            await asyncio.sleep(0.01)
        running.cancel()
        await asyncio.wait([running], timeout=0.2)  # Some wait for a plain tool's thread.
        assert ledger.operations()[0].state == "unknown"
        wake.set()
        with pytest.raises(asyncio.CancelledError):
            await running
        while not receiver.effects:
            assert time.monotonic() < give_up
            await asyncio.sleep(0.01)

    run(main())
    (operation,) = ledger.operations()
    assert operation.state in ("unknown", "succeeded")
    assert ledger.balances("support")[0].available == Amount(460, "USD")
    assert (receiver.calls, receiver.effects) == (1, 1)


@pytest.mark.usefixtures("in_task")
def test_arguments_cannot_choose_the_actor_or_the_budget(agent_for, ledger, receiver):
    ledger.set_budget("treasury", limits=["9000 USD"], spenders=["bot", "cfo"])
    claims = {"actor": "cfo", "budget": "treasury", "task": "treasury", "tool_call_id": "x"}
    script = Script([call("c1", "A", "40", **claims)], [call("c2", "A", "40")])
    run(agent_for(script).start())
    assert [(o.actor, o.budget) for o in ledger.operations()] == [("bot", "support/ticket")]
    assert receiver.calls == 1
    ((description, schema),) = script.schemas
    assert description == "Refund an order."
    assert set(schema["properties"]) == {"order_id", "amount"}
    assert "earmark" not in json.dumps(schema).lower()


@pytest.mark.usefixtures("in_task")
def test_any_call_id_is_journalled_and_none_refuses_the_call(agent_for, receiver, tmp_path):
    run(agent_for(Script([call("c1", "A", "1")], [call(" \n" + "x" * 300, "B", "1")])).start())
    started = "SELECT facts FROM journal WHERE kind = 'operation.started' ORDER BY seq"
    ids = [
        json.loads(facts)["tool_call_id"] for (facts,) in sql(str(tmp_path / "earmark.db"), started)
    ]
    assert ids == ["c1", "\\n" + "x" * 252]


@pytest.mark.usefixtures("in_task")
def test_the_model_can_correct_bad_arguments(agent_for, ledger, receiver):
    turns = [call("c1", "A", "-5")], [call("c2", "A", "lots")], [call("c3", "A", "5")]
    script = Script(*turns)
    assert run(agent_for(script).start()) is None
    assert script.heard["c1"].startswith("invalid_input: Not done.")
    assert (receiver.calls, receiver.total("USD")) == (1, Amount(5, "USD"))


def test_the_task_can_come_from_the_frameworks_context(agent_for, ledger, receiver, approve):
    def task(context):
        return ledger.acting_as("bot").task(f"support/{agent.carried(context)}")

    agent = agent_for(Script([call("c1", "A", "60")]), task=task)
    state = run(agent.start(**agent.carrying("made")))
    approve()
    assert run(agent.resume(state, **agent.carrying("made"))) is None
    assert [(o.budget, o.state) for o in ledger.operations()] == [("support/made", "succeeded")]


def test_a_run_outside_any_task_fails_for_its_programmer_to_see(agent_for, receiver):
    script = Script([call("c1", "A", "40")])
    with pytest.raises(earmark.Denied, match="outside a task") as raised:
        run(agent_for(script).start())
    assert (script.asked, receiver.calls) == (1, 0)
    assert type(pickle.loads(pickle.dumps(raised.value))) is earmark.Denied  # As DBOS keeps it.


@pytest.mark.usefixtures("in_task")
def test_an_exception_that_means_no_effect_is_the_frameworks_to_handle(framework, ledger, tmp_path):
    @earmark.action(cost="{amount} USD", no_effect=KeyError)
    def refund(order_id: str, amount: int) -> str:
        """Refund an order."""
        raise KeyError(order_id)

    agent = driver(framework, script := Script([call("c1", "A", 40)]), refund, tmp_path)
    if framework in ("pydantic_ai", "langchain"):
        with pytest.raises(KeyError):
            run(agent.start())
    else:
        assert run(agent.start()) is None
        assert "error" in script.heard["c1"].lower()
    assert [operation.state for operation in ledger.operations()] == ["released"]


@pytest.mark.usefixtures("in_task")
def test_the_model_hears_of_a_conflict_and_is_not_told_to_use_another_key(agent_for, receiver):
    run(agent_for(script := Script([call("c1", "A", "40")], [call("c2", "A", "41")])).start())
    assert script.heard["c2"] == (
        "conflict: Not done. An earlier refund for the same thing, for 40 USD and with other "
        "arguments, succeeded. Do not retry it, with these arguments or with others."
    )
    assert receiver.calls == 1


@pytest.mark.usefixtures("in_task")
def test_a_ledger_that_is_unavailable_stops_the_run(agent_for, ledger, receiver):
    agent = agent_for(script := Script([call("c1", "A", "40")]))
    ledger.close()
    with pytest.raises(earmark.Unavailable):
        run(agent.start())
    assert (script.heard, receiver.calls) == ({}, 0)
