"""Claims, leases and the ends of attempts, as a worker in any language meets them."""

from datetime import timedelta

import pytest
from support.jobs import buying, send, shop, standing, work
from support.spending import figures, refused, reserved

import earmark


def inside(ledger, claim):
    return ledger.acting_as("buyer").task(claim.job.task, lease=claim.lease)


def test_a_claim_rechecks_expiry_then_permission_then_version(ledger, clock):
    shop(ledger, overlap="allow")
    expiring = send(ledger, "a", 1, expires_at=clock.now() + timedelta(seconds=5)).job_id
    barred, outdated = (send(ledger, id, 1).job_id for id in "bc")
    clock.advance(5)
    ledger.set_resource("item", version=3, allowed=False)
    assert [ledger.claim_job(job).outcome for job in (expiring, barred)] == ["expired", "denied"]
    ledger.set_resource("item", allowed=True)
    claim = ledger.claim_job(outdated)
    assert (claim.outcome, claim.lease) == ("superseded", None)
    assert [standing(ledger, job) for job in (expiring, barred, outdated)] == [
        ("expired", 0),
        ("denied", 0),
        ("superseded", 0),
    ]
    assert all(job.reason for job in ledger.jobs())
    assert ledger.claim_job(outdated).outcome == "not_pending"


@pytest.mark.parametrize(
    "withdraw",
    [
        lambda ledger: ledger.set_budget("purchasing", spenders=None),
        lambda ledger: ledger.set_workflow("restock", sources=None),
        lambda ledger: ledger.set_workflow("restock", versions=[2]),
        lambda ledger: ledger.set_resource("item", actors=["somebody-else"]),
    ],
)
def test_a_claim_is_denied_once_permission_is_withdrawn(ledger, withdraw):
    shop(ledger)
    job = send(ledger, "a", 1).job_id
    withdraw(ledger)
    assert ledger.claim_job(job).outcome == "denied"


def test_a_job_belongs_to_its_actor_and_its_task_to_its_lease(ledger):
    shop(ledger, limit="25 USD")
    job = send(ledger, "a").job_id
    buyer, dana = ledger.acting_as("buyer"), ledger.acting_as("dana")
    with refused("denied"):
        dana.claim_job(job)
    claim = buyer.claim_job(job)
    for ask in (dana.claim_job, buyer.cancel_job, buyer.retry_job):
        with refused("denied"):
            ask(job)
    with refused("denied"):
        dana.finish_job(job, claim.lease)
    with refused("lease_lost"), buyer.task(claim.job.task):
        pytest.fail("It entered with no lease.")
    assert figures(ledger, claim.job.task) == (0, 0, 0, 25)


def test_a_lapsed_lease_fences_its_run(ledger, clock, receiver):
    shop(ledger, max_attempts=2)
    job = send(ledger, "a").job_id
    zombie = ledger.claim_job(job)
    clock.advance(59)
    ledger.renew_job(job, zombie.lease)
    clock.advance(59)
    assert ledger.claim_job(job).outcome == "not_pending"
    with inside(ledger, zombie):
        clock.advance(1)
        assert ledger.claim_job(job).outcome == "claimed"
        with refused("lease_lost"):
            buying(receiver)("order")
    for ask in (ledger.renew_job, ledger.finish_job):
        with refused("lease_lost"):
            ask(job, zombie.lease)
    assert receiver.calls == 0
    clock.advance(60)
    assert ledger.claim_job(job).outcome == "not_pending"
    assert standing(ledger, job) == ("failed", 2)


def test_a_failed_job_keeps_its_errors_and_can_be_retried(ledger, clock):
    shop(ledger)
    job = send(ledger, "a").job_id
    with refused("conflict"):
        ledger.retry_job(job)
    for n, longest in enumerate([2, 4, 8]):
        ledger.finish_job(job, ledger.claim_job(job).lease, error=f"error {n}")
        clock.advance(longest / 2 - 0.01)
        assert ledger.claim_job(job).outcome == "not_pending"
        clock.advance(longest / 2 + 0.01)
    assert standing(ledger, job) == ("failed", 3)
    assert ledger.job(job).errors == ("error 0", "error 1", "error 2")
    ledger.retry_job(job)
    assert ledger.finish_job(job, ledger.claim_job(job).lease, error="again").state == "pending"


def test_handing_back_costs_nothing_and_finishing_twice_is_a_replay(ledger, clock):
    shop(ledger, max_attempts=1)
    job = send(ledger, "a").job_id
    ledger.finish_job(job, ledger.claim_job(job).lease, retry_after=30)
    assert ledger.claim_job(job).outcome == "not_pending"
    clock.advance(30)
    lease = ledger.claim_job(job).lease
    assert [ledger.finish_job(job, lease).state for _ in range(2)] == ["succeeded"] * 2
    assert standing(ledger, job) == ("succeeded", 1)


@pytest.mark.parametrize(
    ("change", "code", "state"),
    [
        (lambda led, clock: led.set_resource("item", version=2), "resource_changed", "superseded"),
        (lambda led, clock: led.set_resource("item", allowed=False), "denied", "denied"),
        (lambda led, clock: led.set_workflow("restock", sources=None), "denied", "denied"),
        (lambda led, clock: clock.advance(10), "expired", "expired"),
        (lambda led, clock: led.cancel_job(next(iter(led.jobs())).id), "lease_lost", "cancelled"),
    ],
)
def test_a_change_in_mid_run_refuses_the_next_dispatch(
    ledger, clock, receiver, change, code, state
):
    shop(ledger)
    buy = buying(receiver)
    job = send(ledger, "a", 1, expires_at=clock.now() + timedelta(seconds=10)).job_id
    claim = ledger.claim_job(job)
    with inside(ledger, claim):
        buy("first")
        change(ledger, clock)
        for _ in range(2):
            with refused(code):
                buy("second")
    assert receiver.calls == 1
    assert ledger.job(job).state == ledger.finish_job(job, claim.lease).state == state


def test_a_reservation_is_released_if_its_job_is_outdated_by_dispatch(ledger, receiver):
    shop(ledger)
    claim = ledger.claim_job(send(ledger, "a", 1).job_id)
    buyer = ledger.acting_as("buyer")
    with inside(ledger, claim):
        reserved(buyer, "op", "10 USD", claim.job.task)
        ledger.set_resource("item", version=2)
        operation = buyer.dispatch("op", receiver)
    assert (operation.state, operation.code, receiver.calls) == ("released", "resource_changed", 0)
    assert ledger.job(claim.job.id).state == "superseded"


def test_a_run_that_spends_outside_its_task_is_rechecked_all_the_same(ledger, receiver):
    shop(ledger)
    claim = ledger.claim_job(send(ledger, "a", 1).job_id)
    buyer = ledger.acting_as("buyer")
    with inside(ledger, claim):
        for id in ("before", "after"):
            reserved(buyer, id, "10 USD", "purchasing")
        assert buyer.dispatch("before", receiver).state == "succeeded"
        ledger.cancel_job(claim.job.id)
        operation = buyer.dispatch("after", receiver)
        with pytest.raises(earmark.LeaseLost):
            reserved(buyer, "another", "10 USD", "purchasing")
    assert (operation.state, operation.code, receiver.calls) == ("released", "lease_lost", 1)


def test_a_version_may_move_if_the_job_moves_it_or_the_workflow_waives_it(ledger, receiver):
    shop(ledger)
    buy = buying(receiver)
    claim = ledger.claim_job(send(ledger, "a", 1).job_id)
    with inside(ledger, claim):
        ledger.acting_as("buyer").set_resource("item", version=2)
        buy("first")
    ledger.set_workflow("restock", recheck="claim")
    ledger.set_resource("item", version=3)
    with inside(ledger, claim):
        buy("second")
        ledger.set_resource("item", allowed=False)
        with refused("denied"):
            buy("third")
    assert receiver.calls == 2


@pytest.mark.parametrize(
    ("error", "evidence", "attempts", "state"),
    [
        (None, earmark.Applied(), 3, "succeeded"),
        (None, earmark.NoEffect("declined"), 3, "pending"),
        ("it raised", earmark.Applied(), 3, "pending"),
        ("it raised", earmark.Applied(), 1, "failed"),
    ],
)
def test_a_job_is_unknown_until_its_operations_are_settled(
    ledger, clock, receiver, error, evidence, attempts, state
):
    shop(ledger, max_attempts=attempts)
    claim = ledger.claim_job(send(ledger, "a").job_id)
    receiver.lose_request()
    with inside(ledger, claim), refused("outcome_unknown") as caught:
        buying(receiver)("order")
    assert ledger.finish_job(claim.job.id, claim.lease, error=error).state == "unknown"
    clock.advance(3600)
    assert ledger.claim_job(claim.job.id).outcome == "not_pending"
    ledger.resolve(caught.value.operation.id, evidence)
    assert ledger.job(claim.job.id).state == state


def test_a_cancelled_job_settles_its_unknown_money_first(ledger, receiver):
    shop(ledger)
    claim = ledger.claim_job(send(ledger, "a").job_id)
    receiver.lose_reply()
    with inside(ledger, claim), refused("outcome_unknown") as caught:
        buying(receiver)("order")
    assert ledger.cancel_job(claim.job.id, reason="a mistake").state == "unknown"
    ledger.reconcile(caught.value.operation.id, receiver)
    job = ledger.job(claim.job.id)
    assert (job.state, job.reason) == ("cancelled", "a mistake")


def test_a_run_may_finish_but_not_spend_after_its_workflow_changes_hands(ledger, receiver):
    shop(ledger)
    buyer = ledger.acting_as("buyer")
    done, spending = (buyer.claim_job(send(ledger, id).job_id) for id in "ab")
    ledger.set_budget("purchasing", spenders=["buyer", "successor"])
    ledger.set_workflow("restock", actor="successor")
    assert buyer.finish_job(done.job.id, done.lease).state == "succeeded"
    with inside(ledger, spending), refused("denied"):
        buying(receiver)("order")
    assert receiver.calls == 0


def test_each_attempt_has_its_workflows_present_limit(ledger, receiver):
    shop(ledger, limit="30 USD", max_attempts=1)
    buy = buying(receiver)
    job_id = send(ledger, "E1").job_id

    def attempt():
        work(ledger, lambda job: [buy("first", 20), buy("second", 20)])
        return ledger.job(job_id).state, str(ledger.balances("purchasing")[0].committed)

    assert attempt() == ("failed", "20 USD")
    # What it has spent counts against the new limit too.
    for limit, after in ("39 USD/day", ("failed", "20 USD")), ("40 USD", ("succeeded", "40 USD")):
        ledger.set_workflow("restock", limit=limit)
        ledger.retry_job(job_id)
        assert attempt() == after
    assert ledger.verify().ok


def test_a_limit_that_an_admin_set_on_one_jobs_task_stands(ledger):
    shop(ledger, limit="30 USD")
    job = (claim := ledger.claim_job(send(ledger, "E1").job_id)).job
    ledger.finish_job(job.id, claim.lease, retry_after=0)
    ledger.set_budget(job.task, limits="75 USD")
    ledger.set_workflow("restock", limit="40 USD")
    assert ledger.claim_job(job.id).outcome == "claimed"
    assert [str(limit) for limit in ledger.budget(job.task).limits] == ["75 USD"]
