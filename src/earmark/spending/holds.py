"""Taking a hold on money, and letting go of one that was never dispatched."""

from __future__ import annotations

from earmark.spending import checks, counters, transitions
from earmark.spending.access import budgets_on, load_quote, note_lapse
from earmark.spending.records import Approval, ApprovalState, Operation, OperationState, Quote
from earmark.spending.tables import APPROVALS, OPERATIONS
from earmark.store.paging import subtree
from earmark.store.tx import Tx
from earmark.values.amount import from_micros
from earmark.values.clock import to_micros
from earmark.values.digest import fingerprint
from earmark.values.errors import Code
from earmark.values.records import replace


def reservation(
    tx: Tx, budgets: checks.Budgets, id: str, quote: Quote, approval: Approval, ordinal: int = 0
) -> Operation:
    """A reserved operation that every limit on the path can bear, not yet stored."""
    nothing = from_micros(0, quote.amount.unit)
    operation = Operation(
        id=id,
        state=OperationState.RESERVED,
        budget=quote.budget,
        actor=quote.proposer,
        action=quote.action,
        amount=quote.amount,
        held=quote.amount,
        committed=nothing,
        credited=nothing,
        quote_id=quote.id,
        approval_id=approval.id,
        idempotency_key=fingerprint(tx.ledger_id, id),
        created_at=tx.now,
        job_id=quote.job_id,
        due_at=quote.expires_at,
        rates=quote.rates or None,
        args_digest=quote.args_digest,
        ordinal=ordinal,
    )
    # Limits may have changed their units since the quote was made.
    checks.check_units(budgets, quote.amount.unit, quote.rates)
    blocked = counters.blocker(tx, budgets, None, operation)
    if blocked and release_expired(tx, budgets[0].path):
        tx.keep()
        blocked = counters.blocker(tx, budgets, None, operation)
    if blocked:
        raise counters.over_budget(tx, budgets, *blocked, operation)
    return operation


def hold(tx: Tx, budgets: checks.Budgets, operation: Operation, approval: Approval) -> Operation:
    """Store the hold, the row and the approval's use together."""
    tx.put(APPROVALS, replace(approval, state=ApprovalState.USED, operation_id=operation.id))
    return counters.save(tx, budgets, None, operation)


def release(
    tx: Tx, budgets: checks.Budgets, operation: Operation, reason: str, code: Code | None = None
) -> Operation:
    """Free a reservation. Unknown money is freed by evidence alone, in `settlement`."""
    if operation.state is not OperationState.RESERVED:
        raise RuntimeError(f"{operation.id} is {operation.state}, not reserved.")
    tx.record(operation.budget, "operation.released", operation.id, code=code, reason=reason)
    after = transitions.released(operation, tx.now, reason, code)
    return counters.save(tx, budgets, operation, after)


def expire(tx: Tx, operation: Operation) -> None:
    note_lapse(tx, load_quote(tx, operation.quote_id))
    reason = "its quote expired before it was dispatched"
    release(tx, budgets_on(tx, operation.budget), operation, reason, Code.EXPIRED)


def release_expired(tx: Tx, root: str) -> int:
    where, values = subtree(root, "(budget || '')")  # Keeps the planner on the index of expiries.
    overdue = f"{where} AND state = 'reserved' AND due_at <= ?"
    operations = tx.find(OPERATIONS, overdue, *values, to_micros(tx.now))
    for operation in operations:
        expire(tx, operation)
    return len(operations)
