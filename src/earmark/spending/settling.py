"""What evidence does to a dispatched operation's money. No I/O: each function returns a verdict."""

from __future__ import annotations

from typing import Any

from earmark.spending import meters, news, transitions, votes
from earmark.spending.evidence import Applied, NoEffect
from earmark.spending.known import Known
from earmark.spending.records import Operation, Quote
from earmark.spending.transitions import RELEASED, SUCCEEDED, UNKNOWN
from earmark.spending.verdict import Change, MoveOperation, Verdict, journal, proceed, replay
from earmark.values.amount import Amount
from earmark.values.records import replace


def is_unusual(operation: Operation, evidence: Applied | NoEffect) -> bool:
    """Whether weighing this evidence takes the quote and the counters. Most does not."""
    if isinstance(evidence, NoEffect):
        return False
    cost = Amount.parse(evidence.amount or operation.amount)
    return evidence.digest is not None or cost.micros > operation.amount.micros


def weigh(
    before: Operation, evidence: Applied | NoEffect, quote: Quote | None, known: Known
) -> Operation:
    """The operation once its receiver has spoken. `quote` is needed if the evidence is unusual."""

    def allowed_unasked(total: Amount) -> bool:
        if quote is None or votes.deciders(known.budgets, replace(quote, amount=total)):
            return False
        counting, after = meters.meters_for(known.budgets, before), replace(before, held=total)
        return meters.first_exceeded(counting, known.counters, before, after) is None

    digest = evidence.digest if isinstance(evidence, Applied) else None
    matches = digest is None or (quote is not None and digest == quote.digest)
    return transitions.after_evidence(before, evidence, known.now, matches, allowed_unasked)


def measured(
    before: Operation, after: Operation, estimate: bool, also: tuple[Amount, ...]
) -> Operation:
    """Add what only a call's own caller knows of its cost."""
    if after.state is not SUCCEEDED or before.state is SUCCEEDED or not (estimate or also):
        return after
    used = {amount.unit: amount for amount in also}
    also_used = after.also and tuple(used.get(held.unit, held) for held in after.also)
    return replace(after, estimated=estimate, also=also_used)


def book(
    before: Operation, after: Operation, evidence: Applied | NoEffect, known: Known, **facts: Any
) -> Verdict:
    """Store what the evidence did. Evidence that changes nothing is journalled all the same."""
    if after.state is not before.state:
        verb = after.state.value
    elif after.disputed and not before.disputed:
        verb = "disputed"
    else:
        verb = "contradicted" if after.contradicted else "noted"
    if isinstance(evidence, NoEffect):
        facts |= {"evidence": evidence.kind, "reason": evidence.reason}
    else:
        amount = after.committed if verb == "succeeded" else evidence.amount
        late = before.state is RELEASED or None
        facts |= {"amount": amount, "late": late, "reason": after.reason}
    changes: list[Change] = [
        MoveOperation(known.budgets, before, after),
        journal(after.budget, f"operation.{verb}", after.id, **facts),
    ]
    if after.disputed or after.contradicted:
        occasion = news.Occasion.DISPUTE if after.disputed else news.Occasion.CONTRADICTION
        changes.append(news.operation_in_doubt(occasion, after))
    return proceed(after, *changes)


def unanswered(before: Operation, error: str | None, known: Known) -> Verdict:
    """A call ended with no evidence. Its money stays held, and a lookup is due at once."""
    if before.state is not UNKNOWN or before.raised or before.disputed:
        return replay(before)
    reason = f"the call ended with {error or 'no answer'}"
    after = replace(before, raised=True, reason=reason, due_at=known.now)
    return proceed(
        after,
        journal(before.budget, "operation.unanswered", before.id, reason=reason),
        MoveOperation(known.budgets, before, after),
    )
