"""Each console page with a million operations, events and jobs stored, against a thousand.

A page that totals the stored records must read them, so it has no target, and is timed once.
"""

from contextlib import ExitStack
from functools import partial

from harness import DATABASES, Row, micros, ratios, seconds_each
from history import FEW, long_history, of_size
from shop import PATH
from support.console import CLAIM, Person, sent
from support.server import running
from support.spending import approved

import earmark
from earmark.server import create_app

TOTALLING = {
    "the budgets": "budgets",
    "a root budget": "budget?path=acme",
    "all payments": "operations",
    "all events": "events",
    "all jobs": "jobs",
    "this month's report": "report",
}


def prepare(ledger):
    """Put the same few things in each inbox, and give each page's address."""
    ledger.set_budget("acme", approve_above="50 USD", approvers="dana")
    ledger.set_budget("acme/quiet", limits="100 USD/day")
    agent = ledger.acting_as("agent")
    for n in range(3):
        labels = {"order": f"A-{n}", "customer": "c1"}
        rejected, _ = approved(agent, "70 USD", PATH, labels=labels)
        ledger.reject(rejected.id)
        quote, _ = approved(agent, "60 USD", PATH, labels=labels)
        sent(agent, f"lost-{n}", budget=PATH, labels=labels)
        operation = agent.settle(f"lost-{n}", CLAIM, earmark.Applied(amount="90 USD"))
    ledger.deliver("past", earmark.Event(id="first", workflow="past", data={"other": True}))
    job = ledger.jobs(limit=2)[-1]
    return TOTALLING | {
        "the inbox": "",
        "the answered requests": "answered",
        "a request": f"quote?id={quote.id}",
        "a payment": f"operation?id={operation.id}",
        "a customer": "label?name=customer&value=c1",
        "a customer's payments": "operations?label=customer&value=c1",
        "a budget with no payments": "budget?path=acme/quiet",
        "an earlier year's payments": "operations?since=2020-01-01&until=2020-12-31",
        "an earlier year's report": "report?since=2020-01-01&until=2020-12-31",
        "a conflict": "event?source=past&id=first",
        "a job": f"job?id={job.id}",
        "a search by order": "find?id=A-1",
        "a search by key": f"find?id={operation.idempotency_key}",
        "a budget's history": f"why?id={PATH}",
    }


def opened(stack, url):
    """A way to time each page, for an approver, whose roles must be checked."""
    ledger = stack.enter_context(earmark.connect(url))
    dana = Person(stack.enter_context(running(create_app(ledger))))
    stack.callback(dana.http.close)
    addresses = prepare(ledger)
    dana.sign_in(ledger.create_token("dana"))

    def load(address):
        assert "Sign out" in dana.http.get(address, timeout=600).raise_for_status().text

    return {page: partial(load, address) for page, address in addresses.items()}


def measure(bench):
    for kind in DATABASES:
        url, many = long_history(bench, kind)
        with ExitStack() as stack:
            old, new = opened(stack, url), opened(stack, of_size(bench.database(kind), FEW))
            for page in TOTALLING:
                took = [seconds_each(old.pop(page), 1)]
                yield Row(f"{kind}: {page} in the console, with {many:,} stored", took, "s")
            for page in old:
                times = bench.size(20, 2)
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
