"""Webhooks as their senders sign them: with each one's own library, where it has one."""

import hmac
import time
from base64 import b64encode
from datetime import UTC, datetime

import standardwebhooks
import stripe

SECRET = "whsec_dGhlIGZpcnN0IHNlY3JldCwgMjQgbG9uZw=="
OTHER = "whsec_dGhlIHNlY29uZCBzZWNyZXQsIGxvbmdlcg=="
SIGNED = ("github", "stripe", "standard-webhooks", "shopify", "zendesk", "slack")
UNTIMED = ("github", "shopify")


def signed(kind, body, secret=SECRET, *, id="d1", event="order", topic="order.paid", age=0):
    """The headers that go with a body."""
    at = int(time.time()) - age
    if kind == "github":
        signature = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
        return {"x-github-delivery": id, "x-github-event": event, "x-hub-signature-256": signature}
    if kind == "stripe":
        signature = stripe.WebhookSignature.generate_signature_header(body.decode(), secret, at)
        return {"stripe-signature": signature}
    if kind == "shopify":
        return {
            "x-shopify-webhook-id": id,
            "x-shopify-topic": topic,
            "x-shopify-hmac-sha256": _in_base64(secret, body),
        }
    if kind == "zendesk":
        stamp = f"{datetime.fromtimestamp(at, UTC):%Y-%m-%dT%H:%M:%SZ}"
        return {
            "x-zendesk-webhook-invocation-id": id,
            "x-zendesk-webhook-signature-timestamp": stamp,
            "x-zendesk-webhook-signature": _in_base64(secret, stamp.encode() + body),
        }
    if kind == "slack":
        signature = hmac.new(secret.encode(), b"v0:%d:%s" % (at, body), "sha256").hexdigest()
        return {"x-slack-request-timestamp": str(at), "x-slack-signature": f"v0={signature}"}
    signature = standardwebhooks.Webhook(secret).sign(id, datetime.fromtimestamp(at, UTC), body)
    return {"webhook-id": id, "webhook-timestamp": str(at), "webhook-signature": signature}


def _in_base64(secret, content):
    return b64encode(hmac.digest(secret.encode(), content, "sha256")).decode()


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
