"""A real server that keeps its own orders, and fails at each point of an exchange."""

import asyncio
import json
import threading
import time
from decimal import Decimal

import pytest
from support.loopback import Reply, serving
from support.programs import free_port

import earmark
from earmark.integrations.dbos import should_retry
from earmark.receivers import Declined
from earmark.receivers.http import Endpoint
from earmark.testing import check_receiver

pytestmark = pytest.mark.backends("sqlite")


class Vendor:
    def __init__(self):
        self.orders, self.posts, self.lock = {}, [], threading.Lock()
        self.commits, self.reply, self.lookup_reply = True, lambda order: Reply(201, order), None

    def answer(self, asked):
        if asked.method == "GET":
            order = self.orders.get(asked.target.removeprefix("/orders/"))
            return self.lookup_reply or (Reply(200, order) if order else Reply(404))
        self.posts.append(asked)
        order = json.loads(asked.body)
        with self.lock:
            if (
                self.commits
                and self.orders.setdefault(asked.headers["Idempotency-Key"], order) != order
            ):
                return Reply(422)
        return self.reply(order)


@pytest.fixture
def vendor():
    vendor = Vendor()
    with serving(vendor.answer) as vendor.url:
        yield vendor


@pytest.fixture(autouse=True)
def agent(ledger):
    ledger.set_budget("shop", limits=["100 USD"], spenders=["agent"])
    with (agent := ledger.acting_as("agent")).task("shop"):
        yield agent


def endpoint(url, path="/orders", **options):
    return Endpoint(url + path, **{"lookup": url + "/orders/{idempotency_key}"} | options)


def tool(url, path="/orders", **options):
    return endpoint(url, path, **options).action(
        name="buy", cost="{price} USD", key="{sku}", parameters={"sku": str, "price": Decimal}
    )


def unknown(buy):
    with pytest.raises(earmark.OutcomeUnknown) as raised:
        buy("A1", 30)
    assert raised.value.operation.held == earmark.Amount(30, "USD")
    return raised.value.operation


def test_a_call_is_sent_once_with_its_key(ledger, vendor):
    buy = tool(vendor.url, headers={"Authorization": "Bearer secret"})
    assert buy("A1", Decimal("12.50")) == buy("A1", 12.5) == {"price": "12.5", "sku": "A1"}
    [sent], [operation] = vendor.posts, ledger.operations()
    assert sent.headers["Idempotency-Key"] == operation.idempotency_key
    assert sent.headers["Authorization"] == "Bearer secret"
    assert (operation.state, str(operation.committed)) == ("succeeded", "12.5 USD")


def test_an_async_ledger_dispatches_to_it_directly(address, vendor):
    receiver = endpoint(
        vendor.url, method="put", body=lambda call: {"cents": call.amount.value * 100}
    )

    async def dispatch():
        async with await earmark.connect_async(**address) as ledger:
            agent = ledger.acting_as("agent")
            quote = await agent.quote("shop", "7 USD", action="buy")
            await agent.reserve("one", quote.id, (await agent.approve(quote.id, quote.digest)).id)
            return await agent.dispatch("one", receiver)

    assert asyncio.run(dispatch()).state == "succeeded"
    assert [(sent.method, sent.body) for sent in vendor.posts] == [("PUT", b'{"cents": "700"}')]


@pytest.mark.parametrize(
    "reply",
    [
        None,
        Reply(201, iter([b'{"id": ', None])),
        Reply(201, b"{not json"),
        Reply(202),
        Reply(307, headers={"Location": "/orders"}),
        Reply(303, headers={"Location": "/orders/1"}),
        Reply(400),
        Reply(409),
        Reply(503, headers={"Retry-After": "0"}),
    ],
    ids=lambda reply: str(reply and reply.status),
)
def test_after_the_first_byte_it_is_unknown_until_looked_up(ledger, vendor, reply):
    buy, vendor.reply = tool(vendor.url, no_effect=402), lambda _: reply
    operation = unknown(buy)
    unknown(buy)
    assert ledger.reconcile(operation.id, buy).state == "succeeded"
    assert buy("A1", 30) == {"price": "30", "sku": "A1"}
    assert (len(vendor.posts), len(vendor.orders)) == (1, 1)


@pytest.mark.parametrize("drips", [False, True])
def test_a_slow_answer_is_unknown(vendor, drips):
    over = threading.Event()

    def pieces():
        while not over.wait(0.02 if drips else 60):
            yield b" "

    vendor.reply = lambda _: Reply(200, pieces())
    started = time.monotonic()
    assert "ReadTimeout" in unknown(tool(vendor.url, timeout=0.5)).reason
    over.set()
    assert time.monotonic() < started + 50


def test_no_connection_is_no_effect(ledger):
    with pytest.raises(Declined, match="no connection") as raised:
        tool(f"http://127.0.0.1:{free_port()}")("A1", 30)
    assert ledger.operations()[0].state == "released"
    assert should_retry(raised.value)


def test_a_declared_status_releases(ledger, vendor):
    vendor.commits, vendor.reply = False, lambda _: Reply(402)
    with pytest.raises(Declined) as raised:
        tool(vendor.url, no_effect=[400, 402])("A1", 30)
    [operation] = ledger.operations()
    assert (operation.state, raised.value.code) == ("released", "denied")
    assert operation.reason == raised.value.reason == "The service answered 402"


@pytest.mark.parametrize(
    "reply", [None, Reply(200, []), Reply(200, b"null"), Reply(204), Reply(402), Reply(500)]
)
def test_a_lookup_that_finds_nothing_settles_nothing(ledger, clock, vendor, reply):
    vendor.commits, vendor.reply, vendor.lookup_reply = False, lambda _: None, reply
    operation = unknown(buy := tool(vendor.url, no_effect=402))
    clock.advance(3600)
    assert ledger.reconcile(operation.id, buy).state == "unknown"


def test_evidence_judges_the_content_of_answers_and_lookups(ledger, vendor):
    def evidence(order):
        return earmark.Applied(order, order["total"]) if order["state"] == "done" else None

    vendor.reply = lambda _: Reply(200, {"state": "queued"})
    operation = unknown(buy := tool(vendor.url, evidence=evidence))
    vendor.lookup_reply = Reply(200, {"state": "queued"})
    assert ledger.reconcile(operation.id, buy).state == "unknown"
    vendor.lookup_reply = Reply(200, {"state": "done", "total": "24 USD"})
    assert str(ledger.reconcile(operation.id, buy).committed) == "24 USD"


def test_a_lookup_may_be_a_function_or_absent(ledger, vendor):
    vendor.reply = lambda _: None
    operation = unknown(blind := tool(vendor.url, lookup=None))
    assert ledger.reconcile(operation.id, blind).lookups == 0
    found = tool(
        vendor.url, lookup=lambda call: earmark.Applied(vendor.orders[call.idempotency_key])
    )
    assert ledger.reconcile(operation.id, found).state == "succeeded"


@pytest.mark.parametrize(
    ("reply", "result"),
    [
        (Reply(204), None),
        (Reply(200, "é".encode("latin-1"), {"Content-Type": "text/plain; charset=latin-1"}), "é"),
        (Reply(200, b"0" * 1_000_001), None),
    ],
    ids=["empty", "text", "too large"],
)
def test_a_success_needs_no_json(ledger, vendor, reply, result):
    vendor.reply = lambda _: reply
    assert tool(vendor.url)("A1", 30) == result
    assert ledger.operations()[0].state == "succeeded"


def test_an_answer_too_large_to_keep_is_not_replayed_as_nothing(vendor):
    vendor.reply = lambda _: Reply(200, b"0" * 1_000_001)
    (buy := tool(vendor.url))("A1", 30)
    with pytest.raises(earmark.Expired, match="no longer kept"):
        buy("A1", 30)
    assert len(vendor.posts) == 1


def test_an_argument_stays_in_its_place_in_the_url(vendor):
    buy = tool(vendor.url, "/items/{sku}/orders")
    buy("../a b?c#é", 1)
    with pytest.raises(Declined, match="cannot stand in a URL"):
        buy("..", 1)
    assert [sent.target for sent in vendor.posts] == ["/items/..%2Fa%20b%3Fc%23%C3%A9/orders"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"url": "vendor.example/orders"}, "must start with http"),
        ({"url": "https://{host}/orders"}, "Fields go after the host"),
        ({"url": "https://vendor.example{path}"}, "Fields go after the host"),
        ({"no_effect": [500]}, "500 cannot prove"),
        ({"no_effect": 409}, "409 cannot prove"),
        ({"no_effect": "402"}, "takes statuses"),
        ({"lookup": "https://vendor.example/orders/{sku}"}, "needs {idempotency_key}"),
    ],
)
def test_an_unsafe_declaration_is_refused(options, cause):
    with pytest.raises(earmark.InvalidInput, match=cause):
        Endpoint(**{"url": "https://vendor.example/orders"} | options)


def test_an_action_needs_a_name_and_its_parameters(vendor):
    with pytest.raises(earmark.InvalidInput, match="needs a name"):
        endpoint(vendor.url).action(cost="1 USD", key="{sku}")
    with pytest.raises(earmark.InvalidInput, match="must name its arguments"):
        endpoint(vendor.url).action(name="buy", cost="1 USD", key="{sku}")


def test_the_conformance_check_finds_a_status_that_is_not_terminal(vendor):
    contents = {"args": {"sku": 1}, "other_args": {"sku": 2}, "effects": vendor.orders.__len__}
    check_receiver(endpoint(vendor.url), **contents)
    assert len(vendor.orders) == 2
    with pytest.raises(AssertionError, match="no effect for other content"):
        check_receiver(endpoint(vendor.url, no_effect=422), **contents)


@pytest.mark.parametrize(
    ("answer", "options", "reference"),
    [
        ({"id": "ord_7"}, {}, "ord_7"),
        ({"id": 7, "receipt": 8}, {"reference": "receipt"}, "8"),
        ({"id": 7}, {"reference": None}, None),
        ({"id": {"a": 1}}, {}, None),
        (["id"], {}, None),
    ],
)
def test_the_answer_gives_a_reference(ledger, vendor, answer, options, reference):
    vendor.reply = lambda _: Reply(201, answer)
    tool(vendor.url, **options)("A1", 30)
    assert ledger.operations()[0].reference == reference


def test_a_lookups_202_is_pending_and_no_proof_of_absence(ledger, vendor, clock):
    buy = endpoint(vendor.url).action(
        name="buy",
        cost="30 USD",
        key="{sku}",
        parameters={"sku": str},
        labels={"sku": "{sku}"},
        enforces_deadline=True,
    )
    vendor.reply, vendor.lookup_reply = lambda _: None, Reply(202)
    with pytest.raises(earmark.OutcomeUnknown) as lost:
        buy("A1")
    clock.advance(600)
    operation = ledger.reconcile(lost.value.operation.id, buy)
    assert (operation.pending, operation.labels) == (True, {"sku": "A1"})


@pytest.mark.parametrize(("options", "asked"), [({}, 0), ({"lookup": None}, 1)])
def test_a_202_is_soon_put_to_a_person_only_with_no_lookup(ledger, vendor, clock, options, asked):
    vendor.reply = lambda _: Reply(202)
    assert unknown(tool(vendor.url, **options)).pending
    clock.advance(15 * 60)
    assert len(ledger.inbox()) == asked
