"""The official SDK against localstripe. Answers that it cannot give follow Stripe's documentation."""

import asyncio
import inspect
import time
from decimal import Decimal
from urllib.parse import parse_qs

import pytest
import stripe
from support import local_stripe
from support.cli import in_process
from support.loopback import Reply
from support.programs import free_port

import earmark
from earmark.integrations.dbos import should_retry
from earmark.receivers import Declined
from earmark.receivers.stripe import Payments, Refunds
from earmark.spending.settlement import begin_lookup

pytestmark = pytest.mark.backends("sqlite")


@pytest.fixture(scope="module")
def port():
    with local_stripe.localstripe() as port:
        yield port


@pytest.fixture
def account(port):
    with local_stripe.account(port) as account:
        yield account


@pytest.fixture(autouse=True)
def agent(ledger):
    units = ["USD", "JPY", "KWD", "ISK", "HUF", "UGX", "tokens"]
    ledger.set_budget("shop", limits=[f"1000 {unit}" for unit in units], spenders=["agent"])
    with (agent := ledger.acting_as("agent")).task("shop"):
        yield agent


@pytest.fixture
def refund(account):
    return Refunds(account.client).action(cost="{amount} USD", key="{payment}")


@pytest.fixture
def pay(account):
    return Payments(account.client).action(
        cost="{amount} {currency}", key="{invoice}", parameters={"currency": str, "invoice": str}
    )


def money(ledger):
    balance = ledger.balances("shop")[0]
    return balance.held.value, balance.committed.value


def unknown(tool, *args):
    with pytest.raises(earmark.OutcomeUnknown) as raised:
        tool(*args)
    return raised.value.operation


def error(status, type="invalid_request_error", code=None, **headers):
    body = {"error": {"type": type, "code": code, "message": "about sk_test_***ocal"}}
    return Reply(status, body, {name.replace("_", "-"): text for name, text in headers.items()})


def test_a_refund_is_a_tool_that_pays_once(ledger, account, refund):
    payment = account.payment()
    first = refund(payment, Decimal("12.50"))
    assert refund(payment=payment, amount="12.5") == first
    assert first == {"id": first["id"], "status": "succeeded", "amount": "12.5 USD"}
    assert account.refunded(payment) == [1250]
    assert money(ledger) == (0, Decimal("12.5"))
    [sent], [operation] = account.posts, ledger.operations()
    assert sent.headers["Idempotency-Key"] == operation.idempotency_key
    assert parse_qs(sent.body.decode())["metadata[earmark_key]"] == [operation.idempotency_key]
    assert str(inspect.signature(refund)) == "(payment: str, amount: decimal.Decimal)"
    assert (refund.__name__, refund.__doc__[:6]) == ("refund", "Refund")


def test_a_charge_is_refunded_by_direct_dispatch(account, agent):
    payment = account.payment()
    charge = account.direct.payment_intents.retrieve(payment).latest_charge.id
    quote = agent.quote("shop", "7 USD", action="refund", args={"payment": charge})
    agent.reserve("one", quote.id, agent.approve(quote.id, quote.digest).id)
    account.lose_reply()
    assert agent.dispatch("one", Refunds(account.client)).state == "unknown"
    assert agent.reconcile("one", Refunds(account.client)).state == "succeeded"
    assert account.refunded(payment) == [700]


@pytest.mark.parametrize(
    ("amount", "currency", "sent"),
    [("19.99", "USD", 1999), ("500", "jpy", 500), ("5.12", "KWD", 5120), ("5", "ISK", 500),
     ("10.45", "HUF", 1045)],
)  # fmt: skip
def test_minor_units(ledger, account, pay, amount, currency, sent):
    customer = account.customer()
    result = pay(customer, "pm_card_visa", amount, currency, "invoice-1")
    assert account.charged(customer) == [(sent, currency.lower())]
    assert ledger.operations()[0].committed == earmark.Amount(amount, currency)
    assert set(result) == {"id", "status", "amount"}


@pytest.mark.parametrize(
    ("amount", "currency", "reason"),
    [("1.005", "USD", "never rounded"), ("1.5", "JPY", "never rounded"), ("0", "USD", "zero"),
     ("1.5", "ISK", "never rounded"), ("5", "UGX", "UGX"), ("5", "tokens", "not a currency")],
)  # fmt: skip
def test_an_amount_that_stripe_could_misread_is_not_sent(account, pay, amount, currency, reason):
    with pytest.raises(Declined, match=reason):
        pay("cus_1", "pm_card_visa", amount, currency, "invoice-1")
    assert account.posts == []


def test_a_refund_in_another_currency_than_its_payment_is_not_sent(ledger, account, refund):
    with pytest.raises(Declined, match="in JPY"):
        refund(account.payment(5000, "jpy"), 10)
    assert (account.posts, money(ledger)) == ([], (0, 0))


@pytest.mark.parametrize("payment", ["order-7", "pi_1/../../refunds", "pi_missing"])
def test_a_payment_that_is_not_there_is_not_refunded(ledger, account, refund, payment):
    with pytest.raises(Declined):
        refund(payment, 10)
    assert (account.posts, money(ledger)) == ([], (0, 0))


def test_no_refund_is_held_while_stripe_cannot_be_reached(ledger):
    client = local_stripe.client_at(f"http://127.0.0.1:{free_port()}", max_network_retries=0)
    with pytest.raises(Declined, match="did not answer"):
        Refunds(client).action(cost="{amount} USD", key="{payment}")("pi_1", 10)
    assert money(ledger) == (0, 0)


def test_a_lost_reply_is_found_by_the_worker_and_never_sent_again(ledger, account, refund):
    payment = account.payment()
    account.lose_reply()
    unknown(refund, payment, 30)
    unknown(refund, payment, 30)
    assert money(ledger) == (30, 0)
    earmark.Worker(ledger, [refund]).drain()
    assert refund(payment, 30)["status"] == "succeeded"
    assert (account.refunded(payment), len(account.posts)) == ([3000], 1)
    assert money(ledger) == (0, 30)


def test_finding_nothing_never_releases(ledger, clock, account, refund):
    payment = account.payment()
    account.lose_request()
    operation = unknown(refund, payment, 30)
    clock.advance(3600)
    assert ledger.reconcile(operation.id, refund).state == "unknown"
    account.direct.refunds.create({"payment_intent": payment, "amount": 3000})
    assert ledger.reconcile(operation.id, refund).state == "unknown"


def test_a_refund_is_found_on_a_later_page(ledger, account, refund):
    payment = account.payment()
    account.lose_reply()
    operation = unknown(refund, payment, 30)
    # localstripe orders by whole seconds, so only later ones are sure to come before it.
    [made] = account.direct.refunds.list({"payment_intent": payment}).data
    while time.time() < made.created + 1:
        time.sleep(0.05)
    for _ in range(100):
        account.direct.refunds.create({"payment_intent": payment, "amount": 1})
    assert ledger.reconcile(operation.id, refund).state == "succeeded"
    assert "starting_after" in account.gets[-1].target


def test_a_payment_is_found_on_a_later_page(ledger, account, pay):
    customer = account.customer()
    account.lose_reply()
    operation = unknown(pay, customer, "pm_card_visa", 30, "USD", "invoice-1")
    for _ in range(100):
        account.direct.payment_intents.create(
            {"amount": 1, "currency": "usd", "customer": customer}
        )
    assert ledger.reconcile(operation.id, pay).state == "succeeded"
    assert ["starting_after" in asked.target for asked in account.gets] == [False, True]
    assert account.charged(customer) == [(3000, "usd")]


def test_a_declined_card_releases_and_another_may_be_tried(ledger, account, pay):
    customer = account.customer()
    with pytest.raises(Declined, match=r"402 \(card_declined\)"):
        pay(customer, "pm_card_chargeCustomerFail", 30, "USD", "invoice-1")
    assert "card_declined" in ledger.operations()[0].reason
    pay(customer, "pm_card_visa", 30, "USD", "invoice-1")
    assert (account.charged(customer), money(ledger)) == ([(3000, "usd")], (0, 30))


def test_a_decline_whose_reply_was_lost_is_found(ledger, account, pay):
    account.lose_reply()
    operation = unknown(pay, account.customer(), "pm_card_chargeCustomerFail", 30, "USD", "i")
    assert ledger.reconcile(operation.id, pay).state == "released"


def test_a_payment_that_awaits_its_customer_is_unknown_until_cancelled(ledger, account, pay):
    card = {"number": "4000000000003220", "exp_month": 1, "exp_year": 2090, "cvc": "123"}
    method = account.direct.payment_methods.create({"type": "card", "card": card})
    operation = unknown(pay, customer := account.customer(), method.id, 30, "USD", "invoice-1")
    assert ledger.reconcile(operation.id, pay).state == "unknown"
    [intent] = account.client.v1.payment_intents.list({"customer": customer, "limit": 5}).data
    account.direct.payment_intents.cancel(intent.id)
    assert ledger.reconcile(operation.id, pay).state == "released"


@pytest.mark.parametrize("first", ["pending", "requires_action", None])
@pytest.mark.parametrize(
    ("last", "state"),
    [("succeeded", "succeeded"), ("failed", "released"), ("canceled", "released")],
)
def test_a_pending_refund_is_unknown_until_it_ends(ledger, account, refund, first, last, state):
    account.edit = lambda made: made | {"status": first}
    operation = unknown(refund, account.payment(), 30)
    assert (operation.pending, operation.reference[:3]) == (True, "re_")
    assert ledger.reconcile(operation.id, refund).state == "unknown"
    account.edit = lambda made: made | {"status": last}
    assert ledger.reconcile(operation.id, refund).state == state


@pytest.mark.parametrize(
    "reply",
    [
        error(400, code="charge_already_refunded"),
        error(401),
        error(403),
        error(402, "card_error", "card_declined", Idempotent_Replayed="true"),
        error(429, code="rate_limit", Stripe_Should_Retry="true"),
        error(429, Stripe_Rate_Limited_Reason="global-concurrency"),
    ],
    ids=lambda reply: str(reply.status),
)
def test_a_refusal_releases(ledger, account, refund, reply):
    payment = account.payment()
    account.script(reply)
    with pytest.raises(Declined, match=str(reply.status)) as raised:
        refund(payment, 30)
    assert (account.refunded(payment), len(account.posts), money(ledger)) == ([], 1, (0, 0))
    assert "sk_test" not in f"{raised.value} {ledger.operations()[0].reason}"
    assert should_retry(raised.value) == (reply.status == 429)


@pytest.mark.backends("sqlite", "postgres")
def test_a_refused_connection_releases_and_is_worth_retrying(ledger):
    client = local_stripe.client_at(f"http://127.0.0.1:{free_port()}", max_network_retries=0)
    for service, ids in ((Refunds, ["pi_1"]), (Payments, ["cus_1", "pm_1"])):
        with pytest.raises(Declined) as raised:
            service(client).action(cost="{amount} USD", key="{amount}")(*ids, 30)
        assert (should_retry(raised.value), money(ledger)) == (True, (0, 0))


def test_the_callers_own_refused_connection_proves_nothing(ledger, account, refund):
    payment = account.payment()
    account.script(None)
    try:
        raise ConnectionRefusedError
    except ConnectionRefusedError:
        assert unknown(refund, payment, 30).state == "unknown"


@pytest.mark.parametrize(
    "reply",
    [
        error(400, "idempotency_error"),
        error(409, "idempotency_error", "idempotency_key_in_use"),
        error(429, code="lock_timeout", Stripe_Should_Retry="true"),
        error(424),
        error(500, "api_error"),
        error(500, "api_error", Stripe_Should_Retry="false", Idempotent_Replayed="true"),
        Reply(400, b"<html>from a proxy</html>"),
        Reply(200, {}),
    ],
    ids=lambda reply: str(reply.status),
)
def test_an_unclear_answer_holds_the_money_and_is_not_retried(ledger, account, refund, reply):
    payment = account.payment()
    account.script(reply, takes_effect=True)
    operation = unknown(refund, payment, 30)
    assert (len(account.posts), money(ledger)) == (1, (30, 0))
    assert ledger.reconcile(operation.id, refund).state == "succeeded"
    assert account.refunded(payment) == [3000]


def test_an_api_key_is_not_taken_for_a_client():
    with pytest.raises(earmark.InvalidInput, match="StripeClient") as raised:
        Refunds("sk_live_secret")
    assert "secret" not in str(raised.value)


def test_stripe_cannot_be_declared_to_enforce_deadlines(account):
    with pytest.raises(earmark.InvalidInput, match="knows no deadline"):
        Refunds(account.client).action(cost="1 USD", key="{payment}", enforces_deadline=True)


def test_a_refund_has_its_reference_and_labels(ledger, account):
    refund = Refunds(account.client).action(
        cost="{amount} USD", key="{payment}", parameters={"who": str}, labels={"customer": "{who}"}
    )
    receipt = refund(account.payment(), 5, "c1")
    [sent], [operation] = account.posts, ledger.operations()
    assert (operation.reference, operation.labels) == (receipt["id"], {"customer": "c1"})
    assert {
        name: value for name, [value] in parse_qs(sent.body.decode()).items() if "[" in name
    } == {
        "metadata[earmark_key]": operation.idempotency_key,
        "metadata[earmark_operation]": operation.id,
    }


@pytest.mark.parametrize("by", ["action", "receiver", "worker"])
def test_a_lookup_tells_the_ledger_of_a_pending_refund(ledger, account, refund, by):
    account.edit = lambda made: made | {"status": "pending"}
    account.lose_reply()
    id, receiver = unknown(refund, account.payment(), 30).id, Refunds(account.client)
    call = asyncio.run(ledger._session.run(begin_lookup, id)).call
    assert (receiver.lookup(call), ledger.operation(id).pending) == (None, False)
    if by == "worker":
        earmark.Worker(ledger, receivers={"refund": receiver}).drain()
    else:
        ledger.reconcile(id, refund if by == "action" else receiver)
    assert ledger.operation(id).pending


@pytest.mark.parametrize(
    ("default", "chosen", "sent"),
    [(False, None, None), (True, None, ["true"]), (True, False, None), (False, True, ["true"])],
)
def test_a_connect_refund_can_reverse_its_transfer(account, default, chosen, sent):
    refund = Refunds(account.client, reverse_transfer=default).action(
        cost="{amount} USD", key="{payment}", parameters={"reverse_transfer": bool | None}
    )
    made = {
        "id": "re_1",
        "object": "refund",
        "status": "succeeded",
        "amount": 500,
        "currency": "usd",
    }
    account.script(Reply(200, made))  # localstripe has no Connect.
    refund(account.payment(), 5, chosen)
    assert parse_qs(account.posts[0].body.decode().lower()).get("reverse_transfer") == sent


def test_a_refund_that_fails_later_is_paid_when_asked_for_again(ledger, account, refund):
    payment, made = account.payment(), []
    account.edit = lambda one: made.append(one) or one
    first = refund(payment, 30)
    event = {"type": "refund.failed", "data": {"object": made[0] | {"status": "failed"}}}
    followed = Refunds(account.client).follow(
        ledger, stripe.Event.construct_from(event, None), budget="shop"
    )
    assert (followed.reversed, money(ledger)) == (True, (0, 0))
    assert refund(payment, 30)["id"] != first["id"]
    assert len({sent.headers["Idempotency-Key"] for sent in account.posts}) == 2
    assert money(ledger) == (0, 30)


def test_a_refund_after_a_rate_limit_is_not_made_again_after_a_restore(
    ledger, account, refund, database, tmp_path, clock
):
    payment, backup = account.payment(), tmp_path / "backup.db"
    assert in_process("backup", backup, "--db", database).code == 0
    account.script(error(429, code="rate_limit"))
    with pytest.raises(Declined):
        refund(payment, 30)
    made = refund(payment, 30)
    # localstripe has no idempotency layer. Stripe's refuses a key whose parameters have changed.
    account.script(error(400, "idempotency_error"))
    with earmark.connect(backup, clock=clock) as restored, restored.acting_as("agent").task("shop"):
        assert refund(payment, 30) == made
    assert len({asked.headers["Idempotency-Key"] for asked in account.posts}) == 1
    assert account.refunded(payment) == [3000]
