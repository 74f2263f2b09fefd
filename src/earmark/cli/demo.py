"""`demo`: four things that go wrong in production, played on a real, throwaway ledger."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Barrier
from typing import Annotated

import typer

from earmark.admission.records import Event
from earmark.cli.budgets import show_balances
from earmark.cli.common import Json, UnusedAs, UnusedDb, emit, paint, say
from earmark.ledger.connect import connect
from earmark.ledger.flows import current_call
from earmark.ledger.front import Ledger
from earmark.runtime.action import action
from earmark.spending.records import Operation
from earmark.testing import SimulatedReceiver
from earmark.values.errors import ApprovalRequired, InvalidInput, OverBudget

# What is tried, and what the ledger or the supplier answers. No answer is written in this file.
Scene = Iterator[tuple[str, str]]


def demo(
    serve: Annotated[
        bool, typer.Option("--serve", help="Open the console on a lively ledger instead.")
    ] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="With --serve: the port.")] = 8000,
    db: UnusedDb = None,
    as_json: Json = False,
    actor: UnusedAs = None,
) -> None:
    """Play a race, a lost reply, awkward events and a split refund on a throwaway ledger."""
    if serve:
        if as_json:
            raise InvalidInput("--serve prints a link, and no JSON. Leave one of the two out.")
        from earmark.cli.serve import serve_demo

        serve_demo(port)
        return
    # The lost reply is staged, and the story tells of it.
    logging.getLogger("earmark").setLevel(logging.ERROR)
    with TemporaryDirectory() as folder, connect(Path(folder, "demo.db")) as ledger:
        supplier = SimulatedReceiver(Path(folder, "supplier.db"))
        scenes = {
            "Two agents share 100 USD, and each asks for 60 at once": list(_race(ledger)),
            "A supplier takes 70 of 100 USD, and its reply is lost": list(_lost(ledger, supplier)),
            "Events come late, twice and changed; the item is at version 2": list(_events(ledger)),
        }
        rows = [(budget, ledger.balances(budget.path)) for budget in ledger.budgets()]
        title = "A rule asks Dana past 50 USD an order, and an agent tries to split a refund"
        scenes[title] = list(_split(ledger, SimulatedReceiver(Path(folder, "provider.db"))))
    if as_json:
        told = [{"title": title, "steps": steps} for title, steps in scenes.items()]
        emit({"scenes": told, "balances": [b for _, balances in rows for b in balances]})
        return
    for number, (title, steps) in enumerate(scenes.items(), 1):
        say(f"{number}. {title}", bold=True)
        for tried, answer in steps:
            word = answer.split()[0].rstrip(",;:")
            typer.echo(f"   {tried:<36}{paint(word)}{answer.removeprefix(word)}")
        say()
    show_balances(rows)
    say()
    say("Next: `earmark init` writes a small project of your own.")


def _reserve(
    agent: Ledger, budget: str, amount: str, id: str, start: Barrier | None = None
) -> Operation:
    quote = agent.quote(budget, amount, action="buy", args={"order": id})
    approval = agent.approve(quote.id, quote.digest)
    if start is not None:
        start.wait(30)
    return agent.reserve(id, quote.id, approval.id)


def _ask(agent: Ledger, budget: str, amount: str, id: str, start: Barrier | None = None) -> str:
    try:
        operation = _reserve(agent, budget, amount, id, start)
    except OverBudget as refusal:
        [balance] = agent.balances(budget)
        return f"{refusal.code}: {balance.available} is available"
    return f"{operation.state}: {operation.held} is held"


def _race(ledger: Ledger) -> Scene:
    names, start = ["alice", "bob"], Barrier(2)
    ledger.set_budget("race", limits="100 USD", spenders=names)
    with ThreadPoolExecutor(2) as threads:
        answers = threads.map(
            lambda name: _ask(ledger.acting_as(name), "race", "60 USD", name, start), names
        )
        yield from zip([f"{name} asks" for name in names], answers, strict=True)


def _lost(ledger: Ledger, supplier: SimulatedReceiver) -> Scene:
    ledger.set_budget("lost-reply", limits="100 USD", spenders="alice")
    alice = ledger.acting_as("alice")
    id = _reserve(alice, "lost-reply", "70 USD", "order-1").id
    supplier.lose_reply()
    operation = alice.dispatch(id, supplier)
    yield "the call times out", f"{operation.state}: {operation.held} stays held"
    operation = alice.dispatch(id, supplier)
    yield "the agent tries it again", f"{operation.state}: {supplier.calls - 1} more calls made"
    yield "it asks for another 40", _ask(alice, "lost-reply", "40 USD", "order-2")
    operation = ledger.reconcile(id, supplier)
    yield "a lookup finds the receipt", f"{operation.state}: {operation.committed} is committed"
    paid = supplier.total("USD")
    yield (
        "the supplier's own books show",
        f"{supplier.calls} call, {supplier.effects} payment, {paid}",
    )


def _events(ledger: Ledger) -> Scene:
    ledger.set_budget("events", limits="100 USD", spenders="buyer")
    ledger.set_workflow("restock", actor="buyer", budget="events", sources=["inventory"])
    ledger.set_resource("item", version=2)
    yesterday = datetime.now(UTC) - timedelta(days=1)

    def deliver(id: str, version: int, boxes: int = 4, until: datetime | None = None) -> str:
        event = Event(
            id=id,
            workflow="restock",
            resource="item",
            version=version,
            expires_at=until,
            data={"boxes": boxes},
        )
        return ledger.deliver("inventory", event).outcome

    yield "E2, for version 2", deliver("E2", 2)
    yield "E1, for version 1, comes late", deliver("E1", 1)
    yield "E2 comes again", deliver("E2", 2)
    yield "E2 comes with other content", deliver("E2", 2, boxes=400)
    yield "E3 asks for the same work", deliver("E3", 2)
    yield "E4 was good until yesterday", deliver("E4", 2, until=yesterday)
    [job] = ledger.jobs()
    ledger.set_resource("item", version=3)
    claim = ledger.claim_job(job.id)
    yield (
        "the item moves on; E2's job is due",
        f"{claim.outcome}: {claim.job.attempts} attempts made",
    )


def _split(ledger: Ledger, provider: SimulatedReceiver) -> Scene:
    ledger.set_budget("refunds", spenders="agent", approvers="dana")
    ledger.set_rule("refunds", "lead", actions="refund", limit="50 USD", per="order", ask=True)

    @action(cost="{amount} USD", key="{order}:{part}", labels={"order": "{order}"})
    def refund(order: str, amount: int, part: int) -> object:
        return provider.apply(current_call())

    def tried(order: str, amount: int, part: int = 0) -> str:
        try:
            refund(order, amount, part)
        except ApprovalRequired as asked:
            return f"{asked.code}: {asked.reasons[0].text.partition(';')[0].partition(' at ')[0]}"
        [operation] = ledger.operations("refunds", limit=1)
        return f"{operation.state}: {operation.committed} is committed"

    dana = ledger.acting_as("dana")
    with ledger.acting_as("agent").task("refunds/ticket-1"):
        yield "it asks for 120 on order A-1", tried("A-1", 120)
        yield "Dana answers", dana.reject(dana.inbox()[0].id, reason="too much").state
        yield "it tries 40, the first of three", tried("A-1", 40, part=1)
        yield "on order A-2, it starts with 40", tried("A-2", 40, part=1)
        yield "then it tries another 40", tried("A-2", 40, part=2)
    yield "the provider's own books show", f"{provider.effects} payment, {provider.total('USD')}"
