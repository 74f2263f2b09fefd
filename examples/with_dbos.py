"""A DBOS step loses a reply. Its retries pay nothing, and a lookup lets the workflow finish."""

import time
from tempfile import TemporaryDirectory

from dbos import DBOS

import earmark
from earmark.integrations.dbos import should_retry

payments = {}  # The payment provider's own records.


@earmark.action(cost="{amount} USD", key="{order_id}")
def refund(order_id: str, amount: int) -> str:
    payments[earmark.current_call().idempotency_key] = amount
    print(f"paid {amount} USD for order {order_id}, and the reply was lost")
    raise TimeoutError


@refund.lookup
def find_refund(call: earmark.Call) -> earmark.Applied | None:
    return earmark.Applied("refunded") if call.idempotency_key in payments else None


@DBOS.step(retries_allowed=True, should_retry=should_retry, max_attempts=20)
def refund_step(order_id: str, amount: int) -> str:
    # A recovered workflow has no enclosing task, so the step opens it.
    with ledger.acting_as("bot").task(f"support/{order_id}"):
        return refund(order_id, amount)


@DBOS.workflow()
def handle_return(order_id: str, amount: int) -> str:
    return refund_step(order_id, amount)


with TemporaryDirectory() as folder, earmark.connect(f"{folder}/earmark.db") as ledger:
    ledger.set_budget("support", limits=["100 USD"], spenders=["bot"])
    DBOS(config={"name": "support", "system_database_url": f"sqlite:///{folder}/dbos.db"})
    DBOS.launch()
    running = DBOS.start_workflow(handle_return, "A1", 40)
    while running.get_status().status == "PENDING":
        earmark.Worker(ledger, [refund]).drain()  # In production, `earmark worker` does this.
        time.sleep(0.2)
    print(running.get_result())
    print(ledger.balances("support")[0].available, "is left")
    DBOS.destroy()
