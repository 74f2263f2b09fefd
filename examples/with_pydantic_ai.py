"""A Pydantic AI agent pauses for approval, and refunds once.

The model is scripted. For a real one, install openai and set MODEL=openai:gpt-6.1-sol.
"""

import os
from decimal import Decimal
from tempfile import TemporaryDirectory

from pydantic_ai import Agent, DeferredToolRequests, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

import earmark
from earmark.integrations.pydantic_ai import Earmark

PROMPT = "Order A1 arrived broken. Refund its 60 USD."


@earmark.action(cost="{amount} USD", key="{order_id}")
def refund(order_id: str, amount: Decimal) -> str:
    """Refund an order, in US dollars."""
    print(f"paid {amount} USD for order {order_id}")
    return "refunded"


replies = [ToolCallPart("refund", {"order_id": "A1", "amount": "60"}), TextPart("It is refunded.")]
agent = Agent(
    os.environ.get("MODEL") or FunctionModel(lambda *_: ModelResponse([replies.pop(0)])),
    tools=[refund],
    capabilities=[Earmark()],
    output_type=[str, DeferredToolRequests],
)


def main(ledger: earmark.Ledger) -> None:
    ledger.set_budget(
        "support", limits=["100 USD"], approve_above="50 USD", spenders=["bot"], approvers=["dana"]
    )
    with ledger.acting_as("bot").task("support/ticket-42"):
        result = agent.run_sync(PROMPT)
    for item in ledger.inbox():
        print(f"paused; dana approves {item.quote.amount}")
        ledger.acting_as("dana").approve(item.quote.id, item.quote.digest)
    with ledger.acting_as("bot").task("support/ticket-42"):
        if isinstance(result.output, DeferredToolRequests):
            wake = result.output.build_results(approve_all=True)
            result = agent.run_sync(
                message_history=result.all_messages(), deferred_tool_results=wake
            )
    print(result.output)
    print(ledger.balances("support")[0].available, "is left")


with TemporaryDirectory() as folder, earmark.connect(f"{folder}/earmark.db") as ledger:
    main(ledger)
