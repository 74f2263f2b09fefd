"""Webhooks as their senders sign them: with each one's own library, where it has one."""

import hmac
import time
from datetime import UTC, datetime

import standardwebhooks
import stripe

SECRET = "whsec_dGhlIGZpcnN0IHNlY3JldCwgMjQgbG9uZw=="
OTHER = "whsec_dGhlIHNlY29uZCBzZWNyZXQsIGxvbmdlcg=="
SIGNED = ("github", "stripe", "standard-webhooks")


def signed(kind, body, secret=SECRET, *, id="d1", event="order", age=0):
    """The headers that go with a body."""
    at = int(time.time()) - age
    if kind == "github":
        signature = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
        return {"x-github-delivery": id, "x-github-event": event, "x-hub-signature-256": signature}
    if kind == "stripe":
        signature = stripe.WebhookSignature.generate_signature_header(body.decode(), secret, at)
        return {"stripe-signature": signature}
    signature = standardwebhooks.Webhook(secret).sign(id, datetime.fromtimestamp(at, UTC), body)
    return {"webhook-id": id, "webhook-timestamp": str(at), "webhook-signature": signature}


def declare(ledger, kind, routes, **settings):
    """The source `shop`, and a workflow `w` that takes every event of it."""
    ledger.set_budget("ops", limits="10 USD", spenders="agent")
    ledger.set_workflow("w", actor="agent", budget="ops", sources="shop", overlap="allow")
    if kind in SIGNED:
        settings.setdefault("secret_env", "HOOK_SECRET")
    ledger.set_source("shop", kind=kind, routes=routes, **settings)


def outcomes(response):
    assert response.status_code == 200, response.text
    return [decision["outcome"] for decision in response.json()["decisions"]]
