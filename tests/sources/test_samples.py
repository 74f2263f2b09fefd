"""Public payloads, where a copy of them lies beside the project: each yields its expected event."""

import pytest
from support.programs import SAMPLES
from support.senders import declare, outcomes, signed
from support.server import token_for

pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="There are no sample payloads.")

ISSUE, PULL = "MDU6SXNzdWU0NDQ1MDAwNDE=", "MDExOlB1bGxSZXF1ZXN0Mjc5MTQ3NDM3"
MAY_15 = 1_557_933_600  # 2019-05-15T15:20:00Z
GITHUB = {
    "issues/deleted": ("issue", ISSUE, 1_633_970_456),
    "issues/edited": ("issue", ISSUE, MAY_15 + 18),
    "issues/labeled": ("issue", ISSUE, MAY_15 + 18),
    "issues/opened": ("issue", ISSUE, MAY_15 + 18),
    "issues/opened.with-empty-body": ("issue", ISSUE, MAY_15 + 18),
    "issues/reopened": ("issue", ISSUE, 1_633_970_456),
    "issues/transferred": ("issue", "MDExOlB1bGxSZXF1ZXN0MzMyNzAzOTcz", 1_572_043_590),
    "ping/": ("ping", "109948940", None),
    "ping/with-organization": ("ping", "109948940", None),
    "pull_request/closed": ("pull", PULL, MAY_15 + 78),
    "pull_request/labeled": ("pull", PULL, MAY_15 + 35),
    "pull_request/opened": ("pull", PULL, MAY_15 + 33),
    "pull_request/reopened": ("pull", PULL, MAY_15 + 33),
    "pull_request/synchronize": ("pull", PULL, MAY_15 + 33),
    "push/": ("deleted", "refs/tags/simple-tag", None),
    "push/with-new-branch": (
        "push",
        "refs/heads/master",
        "6113728f27ae82c7b1a177c8d03f9e96e0adf246",
    ),
}
ZEROS = "0" * 24
STRIPE = {
    "balance.available": (None, None),
    "charge.dispute.created": (f"dp_{ZEROS}", 1648319940),
    "charge.failed": (f"ch_{ZEROS}", 1648320028),
    "charge.refund.updated": (f"re_{ZEROS}", 1648319945),
    "charge.refunded": (f"ch_{ZEROS}", 1648319949),
    "charge.succeeded": (f"ch_{ZEROS}", 1648320032),
    "checkout.session.completed": ("cs_test_" + "0" * 58, 1648319959),
    "customer.subscription.created": (f"sub_{ZEROS}", 1648320110),
    "customer.subscription.deleted": (f"sub_{ZEROS}", 1648320097),
    "customer.subscription.updated": (f"sub_{ZEROS}", 1648320106),
    "invoice.paid": (f"in_{ZEROS}", 1648320015),
    "invoice.payment_failed": (f"in_{ZEROS}", 1648320009),
    "payment_intent.canceled": (f"pi_{ZEROS}", 1648320024),
    "payment_intent.created": (f"pi_{ZEROS}", 1648320032),
    "payment_intent.payment_failed": (f"pi_{ZEROS}", 1648320029),
    "payment_intent.processing": ("pi_" + "0" * 14, 1578499109),
    "payment_intent.succeeded": (f"pi_{ZEROS}", 1648320033),
    "payout.paid": (f"po_{ZEROS}", 1648320045),
}


def route(name, on, resource=None, version=None, **more):
    return dict(name=name, on=on, workflow="w", resource=resource, version=version, **more)


def test_github(ledger, http):
    routes = [
        route("issue", "issues.*", "issue.node_id", "issue.updated_at"),
        route("pull", "pull_request.*", "pull_request.node_id", "pull_request.updated_at"),
        route("push", "push", "ref", "head_commit.id", when="head_commit"),
        route("deleted", "push", "ref", when="deleted"),
        route("ping", "ping", "hook_id"),
    ]
    declare(ledger, "github", routes)
    for file in (SAMPLES / "octokit-webhooks").glob("*/*.json"):
        event, body = file.parent.name, file.read_bytes()
        id = f"{event}/{file.name.removesuffix('payload.json').rstrip('.')}"
        headers = signed("github", body, id=id, event=event)
        assert len(outcomes(http.post("/hooks/shop", content=body, headers=headers))) == 1
    assert {one.id: (one.resource, one.version) for one in ledger.events()} == {
        f"{id}/{name}": (resource, at * 10**6 if isinstance(at, int) else at)
        for id, (name, resource, at) in GITHUB.items()
    }


def test_stripe(ledger, http):
    # These share their event ids, so each type gets a route, and with it an id, of its own.
    routes = [route(type, type, "data.object.id", "created") for type in list(STRIPE)[1:]]
    declare(ledger, "stripe", [*routes, route("balance.available", "balance.*")])
    for file in (SAMPLES / "stripe-ruby-mock").glob("*.json"):
        body = file.read_bytes()
        response = http.post("/hooks/shop", content=body, headers=signed("stripe", body))
        assert len(outcomes(response)) == 1
    found = {one.id.partition("/")[2]: (one.resource, one.version) for one in ledger.events()}
    assert found == STRIPE


def test_cloudevents(ledger, http):
    declare(ledger, "cloudevents", route("w", "com.example.*"), publishers="feed")
    token, answers = f"Bearer {token_for(ledger, 'feed')}", []
    for file in sorted((SAMPLES / "cloudevents-spec" / "examples").glob("*.json")):
        kind = f"application/cloudevents{'-batch' if 'batch' in file.name else ''}+json"
        headers = {"authorization": token, "content-type": f"{kind}; charset=utf-8"}
        answers += outcomes(http.post("/hooks/shop", content=file.read_bytes(), headers=headers))
    # The fourth and the sixth have the source and id of the one before, with other data.
    assert answers == [*["admitted"] * 3, "conflict", "admitted", "conflict", *["admitted"] * 2]
    places = ["#A", "#B", "#C", "#D", "/4#B", "/9#C"]
    assert {job.event.id for job in ledger.jobs()} == {
        f"/mycontext{place}234-1234-1234/w" for place in places
    }
