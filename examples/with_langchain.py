"""A LangChain agent pauses for approval, and refunds once.

The model is scripted. For a real one, install langchain-openai and set MODEL=openai:gpt-6.1-sol.
"""

import os
from decimal import Decimal
from tempfile import TemporaryDirectory

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

import earmark
from earmark.integrations.langchain import Earmark

PROMPT = "Order A1 arrived broken. Refund its 60 USD."


@earmark.action(cost="{amount} USD", key="{order_id}")
def refund(order_id: str, amount: Decimal) -> str:
    """Refund an order, in US dollars."""
    print(f"paid {amount} USD for order {order_id}")
    return "refunded"


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


call = {"id": "call-1", "name": "refund", "args": {"order_id": "A1", "amount": "60"}}
replies = iter([AIMessage("", tool_calls=[call]), "It is refunded."])
agent = create_agent(
    os.environ.get("MODEL") or Scripted(messages=replies),
    tools=[refund],
    middleware=[Earmark()],
    checkpointer=InMemorySaver(),
)
thread = {"configurable": {"thread_id": "ticket-42"}}


def main(ledger: earmark.Ledger) -> None:
    ledger.set_budget(
        "support", limits=["100 USD"], approve_above="50 USD", spenders=["bot"], approvers=["dana"]
    )
    with ledger.acting_as("bot").task("support/ticket-42"):
        result = agent.invoke({"messages": [("user", PROMPT)]}, thread)
    for item in ledger.inbox():
        print(f"paused; dana approves {item.quote.amount}")
        ledger.acting_as("dana").approve(item.quote.id, item.quote.digest)
    with ledger.acting_as("bot").task("support/ticket-42"):
        if pauses := result.get("__interrupt__"):
            result = agent.invoke(Command(resume={pause.id: True for pause in pauses}), thread)
    print(result["messages"][-1].text)
    print(ledger.balances("support")[0].available, "is left")


with TemporaryDirectory() as folder, earmark.connect(f"{folder}/earmark.db") as ledger:
    main(ledger)
