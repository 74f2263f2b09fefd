"""A ledger with one of everything, for the tenant acme, beside a rival who has nothing yet."""

from datetime import timedelta
from types import SimpleNamespace

import earmark
from support.spending import approved, reserved

CLAIM = "claim-0123456789abcdef"
ACTORS = ("admin", "spender", "approver", "reconciler", "publisher", "worker", "rival", "nobody")


def populate(ledger, clock):
    """Every name that belongs to acme starts with 'acme', so that a leak is easy to see."""
    ledger.set_budget(
        "acme",
        limits="1000 USD",
        approve_above="50 USD",
        spenders=["spender", "worker"],
        approvers="approver",
        reconcilers="reconciler",
    )
    ledger.set_budget(
        "rival", limits="9 USD", spenders="rival", approvers="rival", reconcilers="rival"
    )
    ledger.set_source("rival", publishers="rival")
    ledger.set_workflow("rival", actor="rival", budget="rival", sources="rival")
    ledger.set_source("acme-feed", publishers="publisher")
    ledger.set_workflow(
        "acme-flow", actor="worker", budget="acme", sources="acme-feed", max_attempts=1, lease=3600
    )
    ledger.set_notification("acme-hook", on=[], url_env="UNSET_URL", secret_env="UNSET_SECRET")
    ledger.set_resource("acme-item", version=1)
    ledger.set_schedule("acme-tick", cron="* * * * *", workflow="acme-flow")

    def job(id, **fields):
        event = earmark.Event(id=id, workflow="acme-flow", **fields)
        return ledger.deliver("acme-feed", event, position=7).job_id

    spender = ledger.acting_as("spender")
    made = SimpleNamespace(pending=job("acme-1", resource="acme-item", version=1))
    made.running, made.failed = job("acme-2"), job("acme-3")
    made.lease = ledger.claim_job(made.running).lease
    ledger.finish_job(made.failed, ledger.claim_job(made.failed).lease, error="broken")
    job("acme-refused", workflow_version=2)
    made.asked, _ = approved(spender, "60 USD", "acme")
    made.granted, made.approval = approved(spender, "10 USD", "acme")
    reserved(spender, "acme-held", "10 USD", "acme")
    reserved(spender, "acme-old", "1 USD", "acme", expires_at=clock.now() + timedelta(minutes=1))
    for id in ("acme-sent", "acme-paid"):
        reserved(spender, id, "10 USD", "acme")
        spender.claim_dispatch(id, CLAIM)
    spender.settle("acme-paid", CLAIM, earmark.Applied())
    ledger.create_token("acme-spare")
    [made.token] = ledger.tokens("acme-spare")
    made.tokens = {actor: ledger.create_token(actor) for actor in ACTORS}
    clock.advance(timedelta(minutes=5))
    return made
