"""One workflow, one handler and one worker serve every shop, each from its own budget."""

from tempfile import TemporaryDirectory

import earmark


@earmark.action(cost="{amount} USD", key="{order}")
def refund(shop: str, order: int, amount: int) -> None:
    print(f"  {shop} refunds {amount} USD for order {order}")


@earmark.handler("support")
def support(job: earmark.Job) -> None:
    # The shop is whoever pays for the job. The payload has no say in it.
    shop = job.budget.partition("/")[0]
    try:
        refund(shop, job.event.data["order"], job.event.data["amount"])
    except earmark.OverBudget:
        print(f"  {shop} has reached its limit")


def sign_up(shop: str, limit: str) -> None:
    ledger.set_budget(shop, limits=[limit], spenders=["support-agent"])
    ledger.set_budget(f"{shop}/support")


def ticket(shop: str, order: int, amount: int) -> earmark.Decision:
    event = earmark.Event(
        id=f"{shop}/ticket-{order}",
        workflow="support",
        spend_from=f"{shop}/support",
        data={"order": order, "amount": amount},
    )
    return ledger.deliver("desk", event)


with TemporaryDirectory() as folder, earmark.connect(f"{folder}/earmark.db") as ledger:
    ledger.set_workflow("support", actor="support-agent", budgets=["*/support"], sources=["desk"])
    worker = earmark.Worker(ledger, [support, refund])  # In production, `earmark worker` does this.

    print("1. Acme has a backlog, and Globex's one ticket does not wait for it.")
    sign_up("acme", "100 USD")
    sign_up("globex", "500 USD")
    for order in (1, 2, 3):
        ticket("acme", order, 40)
    ticket("globex", 1, 75)
    worker.drain()

    print("2. Initech's ticket comes before it has signed up.")
    print(f"  {ticket('initech', 1, 20).outcome}")
    sign_up("initech", "50 USD")
    ledger.readmit("desk", "initech/ticket-1")
    worker.drain()

    print("3. Globex is frozen, and only Globex waits.")
    ledger.freeze("globex", reason="its card was declined")
    ticket("globex", 2, 10)
    ticket("initech", 2, 10)
    worker.drain()

    print("4. Globex is unfrozen.")
    ledger.unfreeze("globex")
    worker.drain()
