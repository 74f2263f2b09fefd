"""A receiver's events about its payments, which come in any order and any number of times.

A failure is a payment's last state, so it is remembered, and a success that is heard of later is
older news. Every order of the same events therefore ends with the same money.
"""

from __future__ import annotations

from datetime import datetime
from typing import Annotated

from pydantic import Field

from earmark.spending import outside, settlement, settling
from earmark.spending.access import budgets_on, check_reader, lock_path, plan_for
from earmark.spending.apply import apply
from earmark.spending.evidence import Accepted, Applied, NoEffect, Report
from earmark.spending.records import EarlyFailure, Operation
from earmark.spending.references import IDEMPOTENCY_KEY, Reference, with_reference
from earmark.spending.tables import EARLY_FAILURES, OPERATIONS
from earmark.spending.transitions import SUCCEEDED
from earmark.store.command import command
from earmark.store.tx import Tx
from earmark.values.clock import Instant
from earmark.values.digest import fingerprint
from earmark.values.errors import InvalidInput
from earmark.values.labels import Labels
from earmark.values.names import Id, Path, root_of

IdempotencyKey = Annotated[str, Field(pattern=f"^{IDEMPOTENCY_KEY.pattern}$")]
_MAX_TRIES = 100


@command(plan=lambda a, _: plan_for(a["budget"]))
def follow_payment(
    tx: Tx,
    budget: Path,
    reference: Reference,
    evidence: Report,
    *,
    action: Id,
    at: Instant | None = None,
    idempotency_key: IdempotencyKey | None = None,
    operation_id: Id | None = None,
    labels: Labels | None = None,
) -> Operation | None:
    """Take a receiver's word on the payment `reference`. `NoEffect` says that it failed for good.

    The payment is found by its reference, or by the `idempotency_key` and `operation_id` that it
    carries. If it was made elsewhere, it is recorded under `budget` once it has succeeded.
    """
    lock_path(tx, budget)
    budgets = budgets_on(tx, budget)
    tx.about(budget, "budget", budget)
    check_reader(tx, budgets)
    found = with_reference(tx, root_of(budget), reference) or _with_key(tx, idempotency_key)
    if found is not None:
        return _follow(tx, found.id, reference, evidence)
    if isinstance(evidence, Accepted) or _was_forgotten(tx, idempotency_key, operation_id):
        return None
    outside.check_reconciler(budgets, tx.actor, "record")
    failure = tx.get(EARLY_FAILURES, root_of(budget), reference)
    if isinstance(evidence, NoEffect):
        if failure is None:
            tx.put(EARLY_FAILURES, EarlyFailure(root_of(budget), reference, evidence.reason))
        return None
    if evidence.amount is None:
        raise InvalidInput("A payment that was made elsewhere needs its amount. Give it.")
    paid_at: datetime = min(at or tx.now, tx.now)
    recorded = outside.record(
        tx, budget, evidence.amount, action=action, reference=reference, at=paid_at, labels=labels
    )
    if failure is None:
        return recorded
    tx.delete(EARLY_FAILURES, failure)
    return settlement.reverse(tx, recorded.id, reason=failure.reason)


def _with_key(tx: Tx, key: str | None) -> Operation | None:
    """Tries share a key only if the earlier ones never reached the receiver."""
    if key is None:
        return None
    latest = "idempotency_key = ? ORDER BY ordinal DESC LIMIT 1"
    found = tx.find(OPERATIONS, latest, bytes.fromhex(key))
    return found[0] if found else None


def _was_forgotten(tx: Tx, key: str | None, id: str | None) -> bool:
    """Whether this ledger made the key, though a restore has lost its operation."""
    if key is None or id is None:
        return False
    first, _, ordinal = id.rpartition("-")
    tries = [id]
    if ordinal.isdecimal() and len(ordinal) == 9:
        earlier = range(max(1, int(ordinal) - _MAX_TRIES), int(ordinal))
        tries += [first, *(f"{first}-{number:09d}" for number in earlier)]
    return any(fingerprint(tx.ledger_id, one) == key for one in tries)


def _follow(tx: Tx, id: str, reference: str, evidence: Applied | NoEffect | Accepted) -> Operation:
    before, known = settlement.lock(tx, id)
    settlement.check_may_look_up(tx, known.budgets, before)
    if before.dispatched_at is None or before.failed:
        return before
    if before.reference not in (None, reference):
        if not isinstance(evidence, Applied) or before.settled_at is None:
            return before
        reason = f"its receiver has made a second payment under its key, {reference}"
        verdict = settling.contradict(before, reason, known, by="event")
    elif isinstance(evidence, Accepted):
        verdict = settling.pending(before, evidence, known, by="event")
    elif isinstance(evidence, Applied):
        after = settlement.weigh(tx, known, before, evidence)
        if vars(after) == vars(before):
            return before
        verdict = settling.book(before, after, evidence, known, by="event")
    else:
        if before.state is SUCCEEDED:
            settlement.check_may_reverse(known, before)
        verdict = settling.failure(before, reference, evidence, known)
    operation: Operation = apply(tx, verdict)
    return operation
