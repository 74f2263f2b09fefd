"""Running an action's `settled` function. Whatever goes wrong here, a worker runs it again."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

from earmark.ledger.session import Session, scope
from earmark.spending import queries
from earmark.spending.callbacks import end_callback
from earmark.spending.records import Call, Operation
from earmark.values.interruptions import is_interruption

log = logging.getLogger("earmark")

Settled = Callable[[Operation, Call], Any]


async def run_settled(
    session: Session, function: Settled, call: Call, operation: Operation | None = None
) -> None:
    """Run it if the operation is settled, and say so to the ledger. Only an interruption is raised."""
    # A worker runs it outside any task, so it must not come to rely on its caller's.
    outer = scope.set(None)
    try:
        operation = operation or await session.run(queries.operation, call.operation_id)
        if operation.settled_at is not None:
            await session.call(function, operation, call)
            seen = operation.id, operation.state, operation.committed
            await session.run(end_callback, operation.budget, *seen)
    except Exception as error:
        if is_interruption(error):
            raise
        # Its message may quote the arguments, so only its name is logged.
        words = "The settled function of %s (%s) ended with %s. A worker will run it again."
        log.error(words, call.action, call.operation_id, type(error).__name__)
    finally:
        scope.reset(outer)
