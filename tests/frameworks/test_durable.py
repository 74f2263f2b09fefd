"""A durable engine runs a step again after a crash. Earmark keeps that from paying again."""

import asyncio
import sys

import pytest
from support.durable import Shop, running, wait_for
from support.loopback import Reply, serving
from support.programs import ROOT

import earmark
from earmark.integrations.dbos import should_retry


@pytest.mark.parametrize("engine", ["dbos", "temporal"])
def test_a_worker_is_killed_after_the_effect(engine, tmp_path, request, monkeypatch):
    if engine == "temporal":
        monkeypatch.setenv("TEMPORAL_ADDRESS", request.getfixturevalue("temporal_address"))
    shop = Shop(tmp_path)
    worker = sys.executable, "-m", f"support.durable.{engine}", tmp_path
    with shop.ledger as ledger:
        ledger.set_budget("shop", limits=["100 USD"], spenders=["bot"])
        with running(*worker, "first", cwd=ROOT / "tests") as first:
            wait_for(lambda: {"guarded", "unguarded"} <= set(shop.read("payments")), first)
        with running(*worker, "second", cwd=ROOT / "tests") as second:
            wait_for(lambda: shop.read("refusals").count("outcome_unknown") >= 2, second)
            (operation,) = ledger.operations()
            assert operation.state == "unknown"
            assert shop.read("results") in ([], ["unguarded paid"])
            ledger.reconcile(operation.id, shop.guarded)
            assert second.wait(120) == 0
        assert ledger.balances("shop")[0].committed == earmark.Amount(40, "USD")
    assert shop.read("results") == ["unguarded paid", "guarded found", "too-dear over_budget"]
    assert shop.read("payments").count("guarded") == 1
    assert shop.read("payments").count("unguarded") >= 2  # More, if an attempt times out.
    assert shop.read("refusals").count("over_budget") == 1


def test_only_what_waiting_can_mend_is_retried():
    retried = {e.code for e in earmark.EarmarkError.__subclasses__() if should_retry(e("no"))}
    assert retried == {"outcome_unknown", "approval_required", "unavailable"}
    assert should_retry(TimeoutError())


@pytest.mark.parametrize("busy", [True, False])
def test_temporal_retries_a_receiver_that_was_busy(in_task, busy):
    from temporalio.exceptions import ApplicationError

    from earmark.integrations.temporal import Earmark
    from earmark.receivers.http import Endpoint

    class Activity:
        async def execute_activity(self, _):
            return await asyncio.to_thread(buy)

    with serving(lambda _: Reply(429 if busy else 402)) as url:
        buy = Endpoint(url, no_effect=[402, 429]).action(cost="1 USD", key=lambda: "A", name="buy")
        with pytest.raises(ApplicationError) as raised:
            asyncio.run(Earmark().intercept_activity(Activity()).execute_activity(None))
    assert (raised.value.type, raised.value.non_retryable) == ("denied", not busy)
