"""Four real agent frameworks behind one face, each with a scripted model.

A driver has `agent`, `run_job`, and `start`, `resume` and `edit`, which use the framework's own API
as an application would. `start` and `resume` return the paused run as text, or None at its end. `resume`
tells the framework that every call is approved, whatever Earmark says. `stream` is a streamed `start`,
and returns how many calls are paused.

`carrying(value)` gives the options of a run that carries the application's own value, and
`carried(context)` reads it back.
"""

import asyncio
import importlib
from decimal import Decimal

import earmark

NAMES = ["pydantic_ai", "openai_agents", "langchain", "agent_framework"]
PROMPT = "Help the customer."


class Script:
    """A model that makes each turn's calls, then says "done". It keeps all that it was shown."""

    def __init__(self, *turns):
        self.turns = list(turns)
        self.asked = 0
        self.heard = {}
        self.schemas = None

    def reply(self, results, schemas):
        self.asked += 1
        self.heard.update(results)
        self.schemas = schemas
        return self.turns.pop(0) if self.turns else []


def call(id, order_id, amount, **more):
    return id, "refund", {"order_id": order_id, "amount": amount, **more}


def refund_action(receiver, style, **declared):
    def refund(order_id: str, amount: Decimal) -> dict:
        """Refund an order."""
        return receiver.apply(earmark.current_call()).result

    async def refund_async(order_id: str, amount: Decimal) -> dict:
        """Refund an order."""
        return await asyncio.to_thread(refund, order_id, amount)

    refund_async.__name__ = "refund"
    guard = earmark.action(cost="{amount} USD", **declared or {"key": "{order_id}"})
    action = guard(refund if style == "plain" else refund_async)
    action.lookup(receiver.lookup)
    return action


def driver(name, script, action, folder, **options):
    """`task=` goes to the adapter. `own_approval=True` adds a tool that the framework pauses for."""
    module = importlib.import_module(f"support.frameworks.{name}")
    return module.Driver(script, action, folder, **options)


def close_account() -> str:
    """Close the customer's account."""
    raise AssertionError("Nobody approved this.")
