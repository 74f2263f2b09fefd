"""A Microsoft Agent Framework agent pauses for approval, and refunds once.

The model is scripted. For a real one, install agent-framework-openai and set MODEL=gpt-6.1-sol.
"""

import asyncio
import os
from decimal import Decimal
from tempfile import TemporaryDirectory

from agent_framework import (
    Agent,
    BaseChatClient,
    ChatMiddlewareLayer,
    ChatResponse,
    Content,
    FunctionInvocationLayer,
    Message,
    openai,
)

import earmark
from earmark.integrations.agent_framework import Earmark

PROMPT = "Order A1 arrived broken. Refund its 60 USD."


@earmark.action(cost="{amount} USD", key="{order_id}")
def refund(order_id: str, amount: Decimal) -> str:
    """Refund an order, in US dollars."""
    print(f"paid {amount} USD for order {order_id}")
    return "refunded"


class Scripted(FunctionInvocationLayer, ChatMiddlewareLayer, BaseChatClient):
    async def _inner_get_response(self, **request):
        return ChatResponse(messages=[Message("assistant", [replies.pop(0)])])


arguments = {"order_id": "A1", "amount": "60"}
replies = [Content.from_function_call("call-1", "refund", arguments=arguments), "It is refunded."]
model = os.environ.get("MODEL")
client = openai.OpenAIChatClient(model=model) if model else Scripted()
agent = Agent(client, tools=[refund], middleware=[Earmark()])
session = agent.create_session()


async def main(ledger: earmark.Ledger) -> None:
    ledger.set_budget(
        "support", limits=["100 USD"], approve_above="50 USD", spenders=["bot"], approvers=["dana"]
    )
    with ledger.acting_as("bot").task("support/ticket-42"):
        result = await agent.run(PROMPT, session=session)
    for item in ledger.inbox():
        print(f"paused; dana approves {item.quote.amount}")
        ledger.acting_as("dana").approve(item.quote.id, item.quote.digest)
    with ledger.acting_as("bot").task("support/ticket-42"):
        if pauses := result.user_input_requests:
            wake = [pause.to_function_approval_response(True) for pause in pauses]
            result = await agent.run(Message("user", wake), session=session)
    print(result.text)
    print(ledger.balances("support")[0].available, "is left")


with TemporaryDirectory() as folder, earmark.connect(f"{folder}/earmark.db") as ledger:
    asyncio.run(main(ledger))
