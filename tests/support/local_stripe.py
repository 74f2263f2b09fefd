"""localstripe in a process of its own, behind a proxy that loses replies and scripts answers."""

import http.client
import json
import socket
import subprocess
import sys
from collections import deque
from contextlib import closing, contextmanager
from urllib.parse import parse_qsl, urlsplit

import stripe

from support.loopback import Reply, serving

stripe.enable_telemetry = False
API_KEY = "sk_test_local"

# Its own command listens on every interface, and keeps its state in one file for all users.
_SERVE = """
import socket, sys
from aiohttp import web
from localstripe import resources, server
resources.Store.dump_to_disk = lambda store: None
web.run_app(server.app, sock=socket.socket(fileno=int(sys.argv[1])), print=None)
"""


@contextmanager
def localstripe():
    """Yield its port."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        descriptor, port = listener.fileno(), listener.getsockname()[1]
        process = subprocess.Popen(
            [sys.executable, "-c", _SERVE, str(descriptor)], pass_fds=[descriptor]
        )
    try:
        yield port
    finally:
        process.kill()
        process.wait()


def client_at(url, **options):
    return stripe.StripeClient(API_KEY, base_addresses={"api": url}, **options)


class Account:
    """`client` goes through the proxy at `url`. `direct` does not: it reads the true records."""

    def __init__(self, port):
        self._port, self._faults = port, deque()
        self.direct = client_at(f"http://127.0.0.1:{port}").v1
        self.posts, self.gets = [], []
        self.edit = lambda made: made

    def lose_reply(self):
        """The next POST takes effect, and its connection is dropped."""
        self._faults.append((True, None))

    def lose_request(self):
        self._faults.append((False, None))

    def script(self, reply, takes_effect=False):
        self._faults.append((takes_effect, reply))

    def customer(self):
        return self.direct.customers.create({}).id

    def payment(self, minor_units=10_000, currency="usd"):
        """The id of a PaymentIntent that has succeeded."""
        params = {"amount": minor_units, "currency": currency, "payment_method": "pm_card_visa"}
        return self.direct.payment_intents.create(params | {"confirm": True}).id

    def refunded(self, payment):
        """The minor units of each of its refunds."""
        listed = self.direct.refunds.list({"payment_intent": payment, "limit": 1000})
        return [refund.amount for refund in listed.data]

    def charged(self, customer):
        listed = self.direct.charges.list({"customer": customer, "limit": 1000})
        return [(c.amount, c.currency) for c in listed.data if c.status == "succeeded"]

    def answer(self, asked):
        if asked.method == "GET":
            self.gets.append(asked)
            if urlsplit(asked.target).path == "/v1/payment_intents":
                return self._payments(asked)
            return self._forward(asked, asked.target)
        self.posts.append(asked)
        if not self._faults:
            return self._forward(asked, asked.target)
        takes_effect, reply = self._faults.popleft()
        if takes_effect:
            self._forward(asked, asked.target)
        return reply

    def _forward(self, asked, target):
        with closing(http.client.HTTPConnection("127.0.0.1", self._port, timeout=60)) as upstream:
            upstream.request(asked.method, target, asked.body, dict(asked.headers))
            response = upstream.getresponse()
            body = json.load(response)
        if body.get("object") == "list":
            body["data"] = [self.edit(made) for made in body["data"]]
        elif "Idempotency-Key" in asked.headers and response.status == 200:
            body = self.edit(body)
        return Reply(response.status, body)

    def _payments(self, asked):
        """Stripe lists a customer's payments, newest first. localstripe has no such filter."""
        query = dict(parse_qsl(urlsplit(asked.target).query))
        reply = self._forward(asked, "/v1/payment_intents?limit=100000")
        found = [p for p in reversed(reply.body["data"]) if p["customer"] == query["customer"]]
        if "starting_after" in query:
            found = found[[p["id"] for p in found].index(query["starting_after"]) + 1 :]
        limit = int(query["limit"])
        return Reply(200, reply.body | {"data": found[:limit], "has_more": len(found) > limit})


@contextmanager
def account(port):
    """An `Account` on a running localstripe. Its client has retries on, as a user's may."""
    opened = Account(port)
    with serving(opened.answer) as opened.url:
        opened.client = client_at(opened.url, max_network_retries=2)
        yield opened
