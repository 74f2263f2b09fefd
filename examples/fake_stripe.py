"""Enough of Stripe for support_desk.py, behind the real SDK. It makes no connection."""

import json
from urllib.parse import parse_qsl, urlsplit

import stripe


class FakeStripe(stripe.HTTPClient):
    """It does not deduplicate, so a second request would show as a second refund."""

    name = "fake"

    def __init__(self) -> None:
        super().__init__()
        self.refunds: list[dict] = []
        self.loses_replies = False

    def request(self, method, url, headers, post_data=None):
        if method == "post":
            body = self.refund(dict(parse_qsl(post_data)))
        elif urlsplit(url).path == "/v1/refunds":
            body = {"object": "list", "data": self.refunds, "has_more": False}
        else:
            body = {"object": "payment_intent", "currency": "usd"}
        return json.dumps(body), 200, {}

    def refund(self, form: dict[str, str]) -> dict:
        made = {
            "object": "refund",
            "id": f"re_{len(self.refunds) + 1}",
            "status": "succeeded",
            "amount": int(form["amount"]),
            "currency": "usd",
            "metadata": {"earmark_key": form["metadata[earmark_key]"]},
        }
        self.refunds.append(made)
        if self.loses_replies:
            raise stripe.APIConnectionError("The connection was reset.", should_retry=True)
        return made
