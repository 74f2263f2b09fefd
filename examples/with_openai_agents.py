"""An OpenAI Agents SDK agent pauses for approval, and refunds once.

The model is scripted. For a real one, set MODEL=gpt-6.1-sol.
"""

import asyncio
import os
from decimal import Decimal
from tempfile import TemporaryDirectory

from agents import Agent, Runner, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call

import earmark
from earmark.integrations.openai_agents import tool, wake

PROMPT = "Order A1 arrived broken. Refund its 60 USD."


@earmark.action(cost="{amount} USD", key="{order_id}")
def refund(order_id: str, amount: Decimal) -> str:
    """Refund an order, in US dollars."""
    print(f"paid {amount} USD for order {order_id}")
    return "refunded"


set_tracing_disabled(True)
replies = [
    [function_call("refund", {"order_id": "A1", "amount": "60"}, call_id="call-1")],
    [assistant_message("It is refunded.")],
]
agent = Agent(
    "support", model=os.environ.get("MODEL") or ScriptedModel(replies), tools=[tool(refund)]
)


async def main(ledger: earmark.Ledger) -> None:
    ledger.set_budget(
        "support", limits=["100 USD"], approve_above="50 USD", spenders=["bot"], approvers=["dana"]
    )
    with ledger.acting_as("bot").task("support/ticket-42"):
        result = await Runner.run(agent, PROMPT)
    for item in ledger.inbox():
        print(f"paused; dana approves {item.quote.amount}")
        ledger.acting_as("dana").approve(item.quote.id, item.quote.digest)
    with ledger.acting_as("bot").task("support/ticket-42"):
        if result.interruptions:
            state = result.to_state()
            await wake(state)  # It asks the ledger which calls people have answered.
            result = await Runner.run(agent, state)
    print(result.final_output)
    print(ledger.balances("support")[0].available, "is left")


with TemporaryDirectory() as folder, earmark.connect(f"{folder}/earmark.db") as ledger:
    asyncio.run(main(ledger))
