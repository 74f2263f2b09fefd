"""What a page costs does not depend on history that it does not total, or on other tenants."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from support.console import CLAIM, asked, paid, sent
from support.effort import total_effort
from support.sql import sql

import earmark

FEW, MANY = 300, 1100


def test_no_page_grows_with_payments_that_it_does_not_total(
    backend, database, ledger, agent, person, clock, deliver
):
    ledger.set_budget("rival", spenders="robot")
    ledger.set_rule("shop", "cap", limit="900 USD", per="order", actions="buy")
    start, labels = clock.now(), {"order": "A-1", "team": "blue"}

    def record(n):
        """One of last year's payments, in this budget or in another tenant's."""
        at, about = start - timedelta(days=365, seconds=n), {"order": f"old-{n}", "team": "blue"}
        budget = "shop" if n % 2 else "rival"
        ledger.record(budget, "0.01 USD", action="refund", reference=f"r{n}", at=at, labels=about)

    def add(numbers):
        with ThreadPoolExecutor(32) as pool:  # They share commits.
            list(pool.map(record, numbers))
        if backend == "postgres":
            sql(database, "ANALYZE")  # As autovacuum would.

    quote, job = asked(agent, labels=labels), deliver("e").job_id
    ledger.acting_as("luis").reject(asked(agent, labels=labels).id)
    paid(agent, "paid", "5 USD", labels=labels)
    sent(agent, "lost", labels=labels)
    agent.settle("lost", CLAIM, earmark.Applied(amount="90 USD"))
    addresses = [
        *("", "answered", f"quote?id={quote.id}", "operation?id=paid", f"job?id={job}"),
        *("budgets", "budget?path=shop", "report", "report?by=order", "jobs", "events"),
        *("operations?since=2026-03-01", "operations?label=order&value=A-1"),
        *(
            "label?name=order&value=A-1",
            "find?id=A-1",
            "find?id=old-1",
            "find?id=blue",
            "why?id=shop",
        ),
    ]
    dana = person("dana")

    def cost(address):
        return total_effort(backend, lambda: dana.http.get(address).raise_for_status())

    add(range(FEW * 2))
    small = {address: cost(address) for address in addresses}
    add(range(FEW * 2, MANY * 2))
    large = {address: cost(address) for address in addresses}
    assert {a: (small[a], n) for a, n in large.items() if 2 * n > 3 * small[a]} == {}
    # Each tenant's figures are exact, however many payments the other has made.
    assert (
        "Paid 16.00 USD Came back Nothing On hold 90.00 USD Payments 1,102"
        in dana.get("operations").text
    )
    assert "Paid this month 5.00 USD" in dana.get("budget", path="shop").text
