"""The whole story: a webhook starts a support agent, which refunds through Stripe.

The refund waits for approval, Stripe's reply is lost, and a lookup settles it. It needs the extras
pydantic-ai, server and stripe. Stripe is a stand-in, and the model is scripted. For a real model,
add the extra openai and set MODEL=openai:gpt-6.1-sol.
"""

import asyncio
import base64
import hmac
import json
import os
import secrets
import socket
import time
from tempfile import TemporaryDirectory

import httpx2
import stripe
import uvicorn
from fake_stripe import FakeStripe
from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

import earmark
from earmark.integrations.pydantic_ai import Earmark, run_job
from earmark.receivers.stripe import Refunds
from earmark.server import create_app

TICKET = {"type": "ticket.created", "text": "My kettle arrived broken. Refund 60 USD of pi_kettle."}
KEY = secrets.token_bytes(32)
os.environ["DESK_SECRET"] = "whsec_" + base64.b64encode(KEY).decode()


async def set_policy(ledger: earmark.AsyncLedger) -> None:
    """In production this is earmark.toml."""
    await ledger.set_budget(
        "support", limits=["500 USD"], approve_above="50 USD", spenders=["bot"], approvers=["dana"]
    )
    await ledger.set_workflow(
        "ticket", actor="bot", budget="support", limit="100 USD", sources=["desk"]
    )
    await ledger.set_source(
        "desk",
        kind="standard-webhooks",
        secret_env="DESK_SECRET",
        routes=[earmark.Route(workflow="ticket", on="ticket.created")],
    )


def scripted(messages, info) -> ModelResponse:
    """Like many a real model, it tries again when a call does not succeed."""
    if len(messages) > 1:
        print("  the model hears", messages[-1].parts[0].content.split(":")[0])
    if len(messages) < 5:
        return ModelResponse([ToolCallPart("refund", {"payment": "pi_kettle", "amount": "60"})])
    return ModelResponse([TextPart("Your refund is being checked.")])


async def post_ticket(url: str) -> dict:
    """What the help desk does: sign the ticket, and post it."""
    id, now, body = "msg_1", str(int(time.time())), json.dumps(TICKET)
    signature = base64.b64encode(hmac.digest(KEY, f"{id}.{now}.{body}".encode(), "sha256")).decode()
    headers = {"webhook-id": id, "webhook-timestamp": now, "webhook-signature": f"v1,{signature}"}
    async with httpx2.AsyncClient(trust_env=False, timeout=60) as client:
        answer = await client.post(f"{url}/hooks/desk", content=body, headers=headers)
    return answer.raise_for_status().json()["decisions"][0]


async def story(ledger: earmark.AsyncLedger, url: str) -> None:
    account = FakeStripe()
    client = stripe.StripeClient("sk_test_fake", http_client=account)
    refund = Refunds(client).action(cost="{amount} USD", key="{payment}")
    model = os.environ.get("MODEL") or FunctionModel(scripted)
    agent = Agent(model, tools=[refund], capabilities=[Earmark()])

    @earmark.handler("ticket")
    async def answer_ticket(job: earmark.Job) -> None:
        result = await run_job(job, agent, job.event.data["text"])
        print("  the agent answers:", result.output)

    async def show() -> None:
        job, (balance,) = await ledger.job(decision["job_id"]), await ledger.balances("support")
        print(
            f"  job {job.state}; {balance.held} held, {balance.committed} committed; "
            f"refunds at Stripe: {len(account.refunds)}"
        )

    print("1. The help desk posts a ticket, twice.")
    for _ in range(2):
        decision = await post_ticket(url)
        print(f"  {decision['outcome']}")

    print("2. The agent proposes a refund, which needs a person.")
    await earmark.Worker(ledger, [answer_ticket]).drain()
    await show()

    print("3. Dana approves. Stripe refunds, and its reply is lost.")
    for item in await ledger.inbox():
        await ledger.acting_as("dana").approve(item.quote.id, item.quote.digest)
    account.loses_replies = True
    await earmark.Worker(ledger, [answer_ticket]).drain()
    await show()

    # In production one worker has both the handler and the action, and does this unasked.
    print("4. A worker looks the refund up.")
    await earmark.Worker(ledger, [refund]).drain()
    await show()


async def main(folder: str, listener: socket.socket) -> None:
    async with await earmark.connect_async(f"{folder}/earmark.db") as ledger:
        await set_policy(ledger)
        # In production this is `earmark serve`.
        server = uvicorn.Server(uvicorn.Config(create_app(ledger), log_level="warning"))
        serving = asyncio.create_task(server.serve([listener]))
        try:
            await story(ledger, f"http://127.0.0.1:{listener.getsockname()[1]}")
        finally:
            server.should_exit = True
            await serving


with TemporaryDirectory() as folder:
    asyncio.run(main(folder, socket.create_server(("127.0.0.1", 0))))
