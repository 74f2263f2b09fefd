"""A handler and the action that it spends through. Run them with: earmark worker app --drain"""

from decimal import Decimal
from pathlib import Path

import earmark

# This folder stands in for a supplier's API. Each order is a file, named by its idempotency key.
ORDERS = Path(__file__).with_name("orders")


@earmark.action(cost="{total} USD", key="{request}", labels={"item": "{item}"})
def order(request: str, item: str, boxes: int, total: Decimal) -> str:
    """Order boxes of an item. Asking again with the same request orders nothing more."""
    receipt = f"{boxes} boxes of {item} for {total} USD"
    ORDERS.mkdir(exist_ok=True)
    (ORDERS / earmark.current_call().idempotency_key).write_text(receipt)
    return receipt


@order.lookup
def find_order(call: earmark.Call) -> earmark.Applied | None:
    """If a reply is lost, the worker asks here. It never sends the order again."""
    file = ORDERS / call.idempotency_key
    return earmark.Applied(result=file.read_text()) if file.exists() else None


@earmark.handler("restock")
def restock(job: earmark.Job) -> None:
    """Run your agent here, with `order` as one of its tools."""
    event = job.event
    boxes, price = event.data["boxes"], Decimal(event.data["price"])
    order(event.id, str(event.resource), boxes, boxes * price)
