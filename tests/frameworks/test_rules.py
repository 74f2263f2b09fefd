"""What a model hears of a business's rules, on each framework, in a task and in a job."""

from asyncio import run

import pytest
from support.frameworks import PROMPT, Script, call, refund_action

import earmark
from earmark import Amount


@pytest.fixture(params=["plain", "async"])
def refund(request, receiver):
    labels = {"customer": lambda order_id: order_id.partition("-")[0] or None}
    return refund_action(receiver, request.param, key="{order_id}", labels=labels)


@pytest.mark.usefixtures("in_task")
def test_it_hears_which_rule_stopped_it_and_nothing_of_other_customers(agent_for, ledger, receiver):
    ledger.set_rule("support", "each-call", limit="45 USD/call")
    ledger.set_rule("support", "cap", limit="70 USD/30 days", per="customer")
    ledger.set_rule("support", "blocked", where={"customer": ["mallory", "trudy"]})
    calls = [("bea-1", "33"), ("ann-1", "40"), ("ann-2", "40"), ("cy-1", "46")]
    calls += [("mallory-1", "1"), ("-1", "1")]
    script = Script(*([call(order, order, amount)] for order, amount in calls))
    assert run(agent_for(script).start()) is None
    assert (receiver.calls, receiver.total("USD")) == (2, Amount(73, "USD"))
    heard = script.heard
    assert "more than the rule cap allows. Of 70 USD/30 days, 30 USD is left" in heard["ann-2"]
    assert "the rule each-call allows. One call may be for at most 45 USD" in heard["cy-1"]
    assert heard["mallory-1"].startswith("denied: Not done. The rule blocked does not allow")
    assert heard["-1"].startswith("invalid_input: Not done. The rule blocked needs")
    for other in ("bea", "33 USD", "trudy"):
        assert other not in "".join(heard[order] for order, _ in calls[2:])


@pytest.mark.usefixtures("in_task")
def test_after_a_rejection_it_may_ask_again_and_cannot_slip_past(
    agent_for, ledger, receiver, approve
):
    ledger.set_rule("support", "lead", limit="20 USD", per="customer", ask=True)
    script = Script([call("c1", "ann-1", "45")], [call("c2", "ann-2", "15")])
    agent = agent_for(script)
    state = run(agent.start())
    ledger.acting_as("dana").reject(ledger.inbox()[0].id, reason="15 at most")
    state = run(agent.resume(state))
    assert "15 at most" in script.heard["c1"]
    assert "you may ask people again with other arguments" in script.heard["c1"]
    assert receiver.calls == 0
    approve()
    assert run(agent.resume(state)) is None
    assert receiver.total("USD") == Amount(15, "USD")


def test_a_job_pays_only_its_customer_and_a_grant_wakes_it(agent_for, refund, ledger, receiver):
    ledger.set_rule("support", "lead", limit="20 USD", per="customer", ask=True)
    event = earmark.Event(id="E1", workflow="help", labels={"customer": "ann"})
    job_id = ledger.deliver("desk", event).job_id
    script = Script([call("c1", "bea-1", "5")], [call("c2", "ann-1", "30")])

    @earmark.handler("help")
    async def help(job):
        made = agent_for(script)
        await made.run_job(job, made.agent, PROMPT)

    earmark.Worker(ledger, [help, refund]).drain()
    assert (ledger.job(job_id).state, receiver.calls) == ("waiting", 0)
    assert script.heard["c1"].startswith("denied: Not done. This task is about another customer")
    ledger.acting_as("dana").grant("support", "30 USD", expires_in=600)
    earmark.Worker(ledger, [help, refund]).drain()
    assert (ledger.job(job_id).state, receiver.total("USD")) == ("succeeded", Amount(30, "USD"))
