"""What an agent does in a job, on each framework, with plain and with async tools."""

import contextvars
from pathlib import Path

import pytest
from support.frameworks import PROMPT, Script, call, driver, refund_action

import earmark
from earmark import Amount
from earmark.receivers._action import Service


class Ticket:
    """An application's own context, which no framework could serialise."""

    def __init__(self, id):
        self.id = id


@pytest.fixture
def job_id(ledger):
    ledger.set_resource("ticket", version=1)
    claims = {"actor": "admin", "budget": "treasury", "limit": "9000 USD"}
    event = earmark.Event(id="E1", workflow="help", resource="ticket", version=1, data=claims)
    return ledger.deliver("desk", event).job_id


@pytest.fixture
def drain(ledger, refund, agent_for):
    def drain(script, **options):
        @earmark.handler("help")
        async def help(job):
            # A new agent each time, so that only the job carries the run over.
            made = agent_for(script, **options)
            await made.run_job(job, made.agent, f"{PROMPT} {job.event.data}")

        earmark.Worker(ledger, [help, refund]).drain()

    return drain


def test_a_payload_cannot_choose_the_actor_or_the_budget(ledger, job_id, drain):
    ledger.set_budget("treasury", limits=["9000 USD"], spenders=["bot"])
    drain(Script([call("c1", "A", "40")]))
    assert [(o.actor, o.budget) for o in ledger.operations()] == [("bot", f"support/{job_id}")]
    assert ledger.job(job_id).state == "succeeded"


def test_a_refused_claim_makes_no_model_call(ledger, job_id, drain):
    ledger.set_resource("ticket", version=2)
    drain(script := Script([call("c1", "A", "40")]))
    assert (ledger.job(job_id).state, script.asked) == ("superseded", 0)


def test_a_job_waits_and_resumes_without_asking_the_model_again(
    ledger, job_id, drain, receiver, approve
):
    script = Script([call("c0", "Z", "1")], [call("c1", "A", "60"), call("c2", "B", "5")])
    drain(script)
    job = ledger.job(job_id)
    assert (job.state, job.attempts, job.waiting_for) == ("waiting", 0, ledger.inbox()[0].id)
    assert (script.asked, receiver.total("USD")) == (2, Amount(6, "USD"))
    approve()
    script.heard.clear()
    drain(script)
    assert ledger.job(job_id).state == "succeeded"
    assert (script.asked, receiver.calls, receiver.total("USD")) == (3, 3, Amount(66, "USD"))
    assert sorted(id for id, words in script.heard.items() if "receipt" in words) == [
        "c0",
        "c1",
        "c2",
    ]


def test_a_job_waits_as_often_as_it_must(ledger, job_id, drain, receiver, approve):
    script = Script([call("c1", "A", "60"), call("c2", "B", "70")], [call("c3", "C", "80")])
    drain(script)
    for asked in (1, 1, 2):
        job = ledger.job(job_id)
        assert (job.state, script.asked) == ("waiting", asked)
        approve(ledger.review(job.waiting_for).quote)
        drain(script)
    assert (ledger.job(job_id).state, script.asked) == ("succeeded", 3)
    assert (receiver.calls, receiver.total("USD")) == (3, Amount(210, "USD"))


def test_a_rejection_wakes_the_job_and_reaches_the_model(ledger, job_id, drain, receiver):
    drain(script := Script([call("c1", "A", "60")]))
    ledger.acting_as("dana").reject(ledger.inbox()[0].id, reason="out of warranty")
    drain(script)
    assert (ledger.job(job_id).state, script.asked, receiver.calls) == ("succeeded", 2, 0)
    assert "out of warranty" in script.heard["c1"]


def test_a_job_waits_even_without_run_job(ledger, job_id, agent_for, receiver, approve):
    @earmark.handler("help")
    async def help(job):
        await agent_for(Script([call("c1", "A", "60")])).start()

    earmark.Worker(ledger, [help]).drain()
    assert (ledger.job(job_id).state, receiver.calls) == ("waiting", 0)
    approve()
    earmark.Worker(ledger, [help]).drain()
    assert (ledger.job(job_id).state, receiver.calls) == ("succeeded", 1)


@pytest.mark.parametrize("state", ["cancelled", "superseded", "denied", "frozen"])
def test_a_job_that_may_not_spend_stops_its_run(ledger, job_id, drain, receiver, state):
    end = {
        "cancelled": lambda: ledger.cancel_job(job_id),
        "superseded": lambda: ledger.set_resource("ticket", version=2),
        "denied": lambda: ledger.set_resource("ticket", allowed=False),
        "frozen": lambda: ledger.freeze("support", reason="an audit"),
    }[state]

    class Overtaken(Script):
        def reply(self, *shown):
            contextvars.Context().run(end)  # Someone else's doing, outside the job.
            return super().reply(*shown)

    drain(script := Overtaken([call("c1", "A", "40")]))
    assert ledger.job(job_id).state == ("pending" if state == "frozen" else state)
    assert (script.heard, receiver.calls) == ({}, 0)


def test_a_job_never_grants_the_frameworks_own_approval(ledger, job_id, drain):
    ledger.set_workflow("help", max_attempts=1)
    drain(Script([call("c1", "A", "60"), ("c2", "close_account", {})]), own_approval=True)
    job = ledger.job(job_id)
    assert (job.state, job.saved) == ("failed", None)
    assert "InvalidInput" in job.errors[0] or "invalid_input" in job.errors[0]


def test_a_resumed_job_repeats_no_finished_call(ledger, job_id, framework, receiver, approve):
    """Earmark would run a repeatable action again, so only the saved state prevents it."""
    refund = refund_action(receiver, "async", repeatable=True)
    script = Script([call("c0", "Z", "1")], [call("c1", "A", "60"), call("c2", "B", "5")])

    @earmark.handler("help")
    async def help(job):
        made = driver(framework, script, refund, Path())
        await made.run_job(job, made.agent, PROMPT)

    earmark.Worker(ledger, [help]).drain()
    approve()
    earmark.Worker(ledger, [help]).drain()
    assert ledger.job(job_id).state == "succeeded"
    assert (receiver.calls, receiver.total("USD")) == (3, Amount(66, "USD"))


def test_a_resumed_job_has_its_context_again(ledger, job_id, agent_for, approve):
    script = Script([call("c1", "A", "60")])

    @earmark.handler("help")
    async def help(job):
        def task(context):
            return ledger.acting_as("bot").task(f"{job.task}/{made.carried(context).id}")

        made = agent_for(script, task=task)
        await made.run_job(job, made.agent, PROMPT, **made.carrying(Ticket("t7")))

    earmark.Worker(ledger, [help]).drain()
    approve()
    earmark.Worker(ledger, [help]).drain()
    assert (ledger.job(job_id).state, script.asked) == ("succeeded", 2)
    assert [o.budget for o in ledger.operations()] == [f"support/{job_id}/t7"]


def test_a_job_that_lost_a_reply_succeeds_by_the_lookup(ledger, job_id, drain, receiver):
    receiver.lose_reply()
    drain(script := Script([call("c1", "A", "40")], [call("c2", "A", "40")]))
    ledger.reconcile(ledger.operations()[0].id, receiver)
    assert (ledger.job(job_id).state, script.asked, receiver.calls) == ("succeeded", 3, 1)


def test_a_receivers_refusal_reaches_the_model_and_is_not_retried(
    ledger, job_id, framework, receiver, approve
):
    class Shop(Service):
        apply = staticmethod(receiver.apply)

    refund = Shop().action(
        cost="{amount} USD",
        key="{order_id}",
        name="refund",
        description="Refund an order.",
        parameters={"order_id": str, "amount": int},
    )
    script = Script([call("c1", "A", 60)])

    @earmark.handler("help")
    async def help(job):
        made = driver(framework, script, refund, Path())
        await made.run_job(job, made.agent, PROMPT)

    earmark.Worker(ledger, [help]).drain()
    approve()
    receiver.reject("the card is closed")
    earmark.Worker(ledger, [help]).drain()
    assert "the card is closed" in script.heard["c1"]
    assert (ledger.job(job_id).state, receiver.calls, receiver.effects) == ("succeeded", 1, 0)
