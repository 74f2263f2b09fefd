import asyncio
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from earmark.integrations.temporal import Earmark
from support.durable import AMOUNTS, Shop

first = sys.argv[2] == "first"
shop = Shop(sys.argv[1], hangs=first)


@activity.defn
def pay(order: str) -> str:
    return shop.step(order)


@workflow.defn
class Checkout:
    @workflow.run
    async def run(self, order: str) -> str:
        try:
            return await workflow.execute_activity(
                pay,
                order,
                # This is how the engine learns that the first worker has died.
                start_to_close_timeout=timedelta(seconds=60 if order == "too-dear" else 5),
                retry_policy=RetryPolicy(timedelta(seconds=0.2), backoff_coefficient=1),
            )
        except ActivityError as error:
            return error.cause.type


async def main():
    client = await Client.connect(os.environ["TEMPORAL_ADDRESS"])
    for order in ["unguarded", "guarded"] if first else ["too-dear"]:
        await client.start_workflow(Checkout.run, order, id=order, task_queue="shop")
    async with Worker(
        client,
        task_queue="shop",
        workflows=[Checkout],
        activities=[pay],
        interceptors=[Earmark()],
        activity_executor=ThreadPoolExecutor(2),
        max_concurrent_activities=2,
        max_cached_workflows=0,
        workflow_runner=UnsandboxedWorkflowRunner(),
    ):
        for order in AMOUNTS:
            shop.note("results", f"{order} {await client.get_workflow_handle(order).result()}")


asyncio.run(main())
