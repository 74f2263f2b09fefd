"""An imaginary shop for `earmark demo --serve`: a month of spending, and a morning of trouble.

It all goes through the ledger's own commands, and a real worker carries out what is approved.
"""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from random import Random
from threading import Thread
from typing import Any

from earmark.admission.records import Event, Job
from earmark.ledger.connect import connect
from earmark.ledger.front import Ledger
from earmark.runtime.action import action
from earmark.runtime.handler import handler
from earmark.runtime.worker import Worker
from earmark.spending.evidence import Applied, NoEffect, Pending
from earmark.spending.records import Call, Operation
from earmark.values.errors import OverBudget
from earmark.values.names import ADMIN

_REASONS = ("Arrived damaged", "Wrong size", "Never delivered", "Charged twice")
_CUSTOMERS = [
    f"{first} {last}"
    for last in ("Okafor", "Lindqvist", "Nair", "Alvarez")
    for first in ("Maya", "Tom", "Priya", "Jon", "Hana", "Omar", "Ewa", "Sam")
]
_NO_REPLY, _DECLINED, _SLOW = "A-2107", "A-2098", "A-2101"


class _Declined(Exception):
    pass


@action(cost="{amount} USD", key="{order_id}", labels={"order": "{order_id}"}, no_effect=_Declined)
def refund(order_id: str, amount: Decimal, reason: str) -> Applied:
    if order_id == _NO_REPLY:
        raise TimeoutError
    if order_id == _DECLINED:
        raise _Declined("the card is closed")
    if order_id == _SLOW:
        raise Pending(f"RF-{order_id[2:]}", within=timedelta(days=5))
    return Applied({"refunded_to": "Visa ending 4242"}, reference=f"RF-{order_id[2:]}")


@refund.lookup
def _find_refund(call: Call) -> Applied | None:
    if call.args["order_id"] == _SLOW:
        raise Pending
    return None


@action(cost=lambda sku, boxes: f"{boxes * 35} USD", labels={"product": "{sku}"})
def buy_stock(sku: str, boxes: int) -> dict[str, Any]:
    return {"sku": sku, "ships_in_days": 3}


@action(cost="{price} EUR", repeatable=True)
def buy_report(topic: str, price: Decimal) -> None:
    pass


@handler("refund-request")
def _answer_ticket(job: Job) -> None:
    ticket = job.event.data
    refund(ticket["order"], Decimal(ticket["total"]), ticket["says"])


@handler("restock")
def _restock(job: Job) -> None:
    buy_stock(job.event.data["sku"], job.event.data["wanted"]["boxes"])


_WORK = (_answer_ticket, _restock, refund)


class _Past:
    """A clock that is set to some time before the demo began."""

    def __init__(self) -> None:
        self._began = self._now = datetime.now(UTC)

    def now(self) -> datetime:
        return self._now

    def ago(self, **span: float) -> None:
        self._now = self._began - timedelta(**span)


class _Supplier:
    def __init__(self, answer: Applied | NoEffect) -> None:
        self._answer = answer

    def apply(self, call: Call) -> Applied | NoEffect:
        return self._answer

    lookup = apply


def _policy(ledger: Ledger) -> None:
    ledger.set_budget("acme", limits="12000 USD/month", approvers=["dana", "luis"])
    ledger.set_rate("EUR", "USD", "1.10")
    ledger.set_budget("acme/support", limits="900 USD/day", spenders="refund-agent")
    refunds: dict[str, Any] = {"budget": "acme/support", "actions": "refund"}
    ledger.set_rule(name="customer-cap", limit="400 USD/30 days", per="customer", **refunds)
    ledger.set_rule(name="lead", limit="50 USD", per="order", ask=True, **refunds)
    ledger.set_rule(
        name="frequent", limit="60 USD/7 days", per="customer", ask=True, observe=True, **refunds
    )
    ledger.set_budget(
        "acme/purchasing",
        limits=["1500 USD/day", "40 calls/day"],
        approve_above="400 USD",
        quorum=2,
        spenders="buyer",
    )
    ledger.set_budget("acme/research", spenders="analyst")
    ledger.set_budget("acme/research/trials", limits="50 EUR/week")
    ledger.set_workflow(
        "refund-request",
        actor="refund-agent",
        budget="acme/support",
        sources="helpdesk",
        max_attempts=1,
    )
    ledger.set_workflow("restock", actor="buyer", budget="acme/purchasing", sources="inventory")


def _month(ledger: Ledger, clock: _Past) -> None:
    dice, orders = Random(7), iter(range(1900, 2090))
    support, buyer, analyst = map(ledger.acting_as, ("refund-agent", "buyer", "analyst"))
    for day in range(29, 0, -1):
        for hour in sorted(dice.sample(range(1, 12), dice.randint(2, 6)), reverse=True):
            clock.ago(days=day - 0.5, hours=hour)
            with support.task("acme/support", labels={"customer": dice.choice(_CUSTOMERS)}):
                cost = Decimal(dice.randint(1500, 4999)) / 100
                refund(f"A-{next(orders)}", cost, dice.choice(_REASONS))
        if day % 2:
            with buyer.task(f"acme/purchasing/order-{100 - day}"):
                buy_stock(f"MUG-{dice.randint(10, 30)}", dice.randint(3, 11))
        if day % 3 == 0:
            with analyst.task("acme/research"):
                buy_report("ceramics prices", Decimal(dice.randint(30, 90)))


def _morning(ledger: Ledger, clock: _Past) -> None:
    worker, buyer = Worker(ledger, _WORK), ledger.acting_as("buyer")

    def deliver(minutes: int, source: str, **event: Any) -> None:
        clock.ago(minutes=minutes)
        ledger.deliver(source, Event(**event))
        clock.ago(minutes=minutes, seconds=-2)
        worker.drain()

    def ticket(minutes: int, number: int, total: str, says: str, order: int = 0) -> None:
        order = order or number - 2700
        data = {"order": f"A-{order}", "total": total, "says": says}
        about = {
            "workflow": "refund-request",
            "labels": {"customer": _CUSTOMERS[order % len(_CUSTOMERS)]},
        }
        deliver(minutes, "helpdesk", id=f"ticket-{number}", data=data, **about)

    def low_stock(minutes: int, id: str, sku: str, boxes: int, version: int = 4) -> None:
        data = {"sku": sku, "warehouse": "Leeds", "wanted": {"boxes": boxes, "express": False}}
        about = {"workflow": "restock", "resource": sku, "version": version}
        deliver(minutes, "inventory", id=id, data=data, **about)

    def reserve(minutes: int, id: str, amount: str, **args: Any) -> Operation:
        clock.ago(minutes=minutes)
        quote = buyer.quote("acme/purchasing", amount, action="book_freight", args=args)
        return buyer.reserve(id, quote.id, buyer.approve(quote.id, quote.digest).id)

    for sku in ("MUG-12", "BOWL-7", "JUG-9"):
        ledger.set_resource(sku, version=4)
    ticket(240, 4790, "46.50", "Charged twice")
    ticket(215, 4793, "38.00", "Arrived damaged")
    ticket(190, 4796, "24.90", "Wrong size")
    ticket(184, 4797, "24.90", "Wrong size", order=2096)
    clock.ago(minutes=180)
    [bounced] = ledger.operations(labels={"order": "A-2090"})
    ledger.reverse(bounced.id, reason="The customer's bank sent it back")
    [partly] = ledger.operations(labels={"order": "A-2093"})
    ledger.credit(partly.id, "8 USD", key="postage")
    ticket(175, 4801, "35.00", "Never delivered")
    low_stock(170, "stock-881", "MUG-12", 6)
    low_stock(168, "stock-881", "MUG-12", 6)
    low_stock(166, "stock-881", "MUG-12", 60)
    low_stock(160, "stock-874", "MUG-12", 5, version=3)
    low_stock(150, "stock-885", "JUG-9", 2, version=5)
    ticket(140, 4803, "89.00", "Two of six plates arrived broken")
    [request] = ledger.inbox()
    clock.ago(minutes=131)
    ledger.acting_as("dana").approve(request.id, request.quote.digest)
    worker.drain()
    ticket(128, 4804, "480.00", "Wants the whole dinner set refunded")
    ticket(126, 4805, "140.00", "The vase arrived chipped", order=2112)
    [request] = ledger.inbox()
    clock.ago(minutes=123)
    ledger.acting_as("luis").reject(request.id, reason="The photo shows no damage")
    worker.drain()
    late = reserve(120, "freight-311", "95 USD", carrier="Northline", pallets=1)
    buyer.dispatch(late.id, _Supplier(NoEffect("the carrier has no room")))
    clock.ago(minutes=104)
    ledger.reconcile(late.id, _Supplier(Applied({"booking": "NL-5521"})))
    dear = reserve(96, "freight-312", "240 USD", carrier="Northline", pallets=3)
    buyer.dispatch(dear.id, _Supplier(Applied({"booking": "NL-5530"}, "415 USD")))
    with ledger.acting_as("analyst").task("acme/research/trials"), suppress(OverBudget):
        buy_report("glaze suppliers", Decimal(45))
        buy_report("glaze suppliers, in depth", Decimal(120))
    ledger.freeze("acme/research/trials", reason="An agent kept asking for the same report")
    deliver(80, "newsletter", id="mail-17", workflow="refund-request")
    ticket(64, 4807, "42.50", "Never delivered")
    ticket(50, 4798, "18.00", "Charged twice")
    reserve(41, "freight-313", "130 USD", carrier="Bay Cargo", pallets=2)
    ticket(26, 4812, "129.00", "The vase is cracked, and leaks")
    low_stock(14, "stock-902", "BOWL-7", 14)
    clock.ago(minutes=13)
    request = ledger.inbox()[-1]
    ledger.acting_as("luis").approve(request.id, request.quote.digest)
    low_stock(12, "stock-903", "BOWL-7", 14)
    clock.ago(minutes=9)
    ledger.acting_as("dana").grant(
        "acme/support",
        "300 USD",
        expires_in=timedelta(days=2),
        actions="refund",
        where={"order": "A-22*"},
        note="The courier lost a pallet.",
    )
    ticket(7, 4901, "74.00", "Never delivered")
    ticket(5, 4815, "31.20", "Wrong size")


@contextmanager
def open_shop(path: str) -> Iterator[str]:
    """Fill a new ledger, keep a worker running on it, and give an admin's token."""
    log, clock = logging.getLogger("earmark"), _Past()
    level = log.level
    # The trouble is staged, and the console tells of it.
    log.setLevel(logging.CRITICAL)
    try:
        clock.ago(days=30)
        with connect(path, clock=clock) as ledger:
            _policy(ledger)
            _month(ledger, clock)
            _morning(ledger, clock)
    finally:
        log.setLevel(level)
    with connect(path) as ledger:
        worker = Worker(ledger, _WORK)
        working = Thread(target=worker.run, name="earmark-demo")
        working.start()
        try:
            yield ledger.create_token(ADMIN)
        finally:
            worker.stop(0)
            working.join()
