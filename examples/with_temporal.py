"""A Temporal activity loses a reply. Its retries pay nothing, and a lookup lets the workflow finish.

First run `temporal server start-dev`, or set TEMPORAL_ADDRESS.
"""

import asyncio
import os
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from tempfile import TemporaryDirectory

from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.worker import Worker

with workflow.unsafe.imports_passed_through():
    import earmark
    from earmark.integrations.temporal import Earmark

payments = {}  # The payment provider's own records.


@earmark.action(cost="{amount} USD", key="{order_id}")
def refund(order_id: str, amount: int) -> str:
    payments[earmark.current_call().idempotency_key] = amount
    print(f"paid {amount} USD for order {order_id}, and the reply was lost")
    raise TimeoutError


@refund.lookup
def find_refund(call: earmark.Call) -> earmark.Applied | None:
    return earmark.Applied("refunded") if call.idempotency_key in payments else None


@activity.defn
def refund_activity(order_id: str, amount: int) -> str:
    with ledger.acting_as("bot").task(f"support/{order_id}"):
        return refund(order_id, amount)


@workflow.defn
class HandleReturn:
    @workflow.run
    async def run(self, order_id: str, amount: int) -> str:
        return await workflow.execute_activity(
            refund_activity, args=[order_id, amount], start_to_close_timeout=timedelta(minutes=1)
        )


async def main() -> None:
    client = await Client.connect(os.environ.get("TEMPORAL_ADDRESS", "127.0.0.1:7233"))
    name = f"return-{uuid.uuid4()}"
    async with Worker(
        client,
        task_queue=name,
        workflows=[HandleReturn],
        activities=[refund_activity],
        activity_executor=ThreadPoolExecutor(4),
        interceptors=[Earmark()],
    ):
        running = asyncio.create_task(
            client.execute_workflow(HandleReturn.run, args=["A1", 40], id=name, task_queue=name)
        )
        while not running.done():
            # In production, `earmark worker` does this.
            await asyncio.to_thread(earmark.Worker(ledger, [refund]).drain)
            await asyncio.sleep(0.2)
    print(running.result())


if __name__ == "__main__":
    with TemporaryDirectory() as folder, earmark.connect(f"{folder}/earmark.db") as ledger:
        ledger.set_budget("support", limits=["100 USD"], spenders=["bot"])
        asyncio.run(main())
        print(ledger.balances("support")[0].available, "is left")
