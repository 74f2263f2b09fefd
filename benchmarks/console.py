"""Each console page with a million operations, events and jobs stored, against a thousand."""

from contextlib import ExitStack
from functools import partial

from harness import DATABASES, Row, micros, ratios, seconds_each
from history import fill
from shop import PATH
from support.console import CLAIM, Person, sent
from support.server import running
from support.spending import approved

import earmark
from earmark.server import create_app

FEW = 1000


def prepare(ledger):
    """Put the same few things in each inbox, and give each page's address."""
    ledger.set_budget("acme", approve_above="50 USD", approvers="dana")
    agent = ledger.acting_as("agent")
    for n in range(3):
        quote, _ = approved(agent, "60 USD", PATH)
        sent(agent, f"lost-{n}", budget=PATH)
        operation = agent.settle(f"lost-{n}", CLAIM, earmark.Applied(amount="90 USD"))
    ledger.deliver("past", earmark.Event(id="first", workflow="past", data={"other": True}))
    job = ledger.jobs(limit=2)[-1]
    return {
        "the inbox": "",
        "a quote": f"quote?id={quote.id}",
        "the budgets": "budgets",
        "a root budget": "budget?path=acme",
        "a daily budget": "budget?path=acme/support",
        "the operations": "operations",
        "the unknown operations": "operations?state=unknown",
        "the operations of a budget and action": f"operations?budget={PATH}&action=buy",
        "an operation": f"operation?id={operation.id}",
        "the events": "events",
        "the conflicts": "events?outcome=conflict",
        "a conflict": "event?source=past&id=first",
        "the jobs": "jobs",
        "a job": f"job?id={job.id}",
        "a search by key": f"find?id={operation.idempotency_key}",
        "a budget's timeline": f"why?id={PATH}",
    }


def opened(stack, url, rows):
    """A way to time each page, for an approver, whose roles must be checked."""
    fill(url, operations=rows, events=rows)
    ledger = stack.enter_context(earmark.connect(url))
    dana = Person(stack.enter_context(running(create_app(ledger))))
    stack.callback(dana.http.close)
    addresses = prepare(ledger)
    dana.sign_in(ledger.create_token("dana"))

    def load(address):
        assert "Sign out" in dana.http.get(address).raise_for_status().text

    return {page: partial(load, address) for page, address in addresses.items()}


def measure(bench):
    many, times = bench.size(1_000_000, 2 * FEW), bench.size(20, 2)
    for kind in DATABASES:
        with ExitStack() as stack:
            old, new = (opened(stack, bench.database(kind), rows) for rows in (many, FEW))
            for page in old:
                took = bench.take_turns(
                    old=partial(seconds_each, old[page], times),
                    new=partial(seconds_each, new[page], times),
                )
                yield Row(
                    f"{kind}: {page} in the console, with {many:,} stored against {FEW:,}",
                    ratios(took["old"], took["new"]),
                    at_most=2,
                    note=micros(took["old"]),
                )
