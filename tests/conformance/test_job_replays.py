"""What the ledger keeps so that a person can see why a job paid nothing."""

import earmark


def test_a_job_that_repeats_another_jobs_payment_says_so(ledger):
    ledger.set_budget("shop", spenders="agent")
    ledger.set_workflow("ticket", actor="agent", budget="shop", sources="desk")
    sent = []

    @earmark.action(cost="5 USD", key="{order}")
    def refund(order: str):
        sent.append(order)

    @earmark.handler("ticket")
    def answer(job):
        refund("A-1")
        refund("A-1")

    worker = earmark.Worker(ledger, [answer])
    jobs = []
    for id in ("first", "second"):
        jobs.append(ledger.deliver("desk", earmark.Event(id=id, workflow="ticket")).job_id)
        worker.drain()
    [operation] = ledger.operations()
    first, second = (
        [s.text for s in ledger.why(id).steps if s.kind == "job.replayed"] for id in jobs
    )
    assert (sent, first) == (["A-1"], [])
    assert len(second) == 1 and f"had succeeded as {operation.id}, so nothing was sent" in second[0]
    assert ledger.job(jobs[1]).state == "succeeded"
