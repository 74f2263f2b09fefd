"""What evidence does to a dispatched operation's money. No I/O: each function returns a verdict."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import Any

from earmark.spending import meters, news, rules, transitions, votes
from earmark.spending.evidence import Accepted, Applied, NoEffect
from earmark.spending.known import Known
from earmark.spending.records import Operation, Quote
from earmark.spending.transitions import RELEASED, SUCCEEDED, UNKNOWN
from earmark.spending.verdict import Change, MoveOperation, Verdict, journal, proceed, replay
from earmark.values.amount import Amount, from_micros
from earmark.values.clock import stamp
from earmark.values.digest import fingerprint
from earmark.values.errors import Conflict
from earmark.values.records import replace

CALLERS_TURN = timedelta(seconds=5)
"""How long the caller that settled an operation has to run `settled`, before a worker does."""
_ENDINGS_KEPT = 16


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
        after = replace(before, held=total)
        ruling = rules.judge(after, known, before)
        if quote is None or ruling.refusal or ruling.asked:
            return False
        if votes.asks(known.budgets, replace(quote, amount=total)):
            return False
        limits = map(meters.meter_of, known.budgets)
        return meters.first_exceeded(limits, known.counters, before, after) is None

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
    by = facts.get("by")
    if after.state is not before.state:
        verb = after.state.value
        if by == "person" or after.by_person:
            after = replace(after, by_person=by == "person")
    elif facts.get("amended") and after.state is SUCCEEDED:
        verb = "amended"
    elif after.disputed and not before.disputed:
        verb = "disputed"
    else:
        verb = "contradicted" if after.contradicted else "noted"
    if isinstance(evidence, NoEffect):
        facts |= {"evidence": evidence.kind, "reason": evidence.reason}
    else:
        is_new = verb in ("succeeded", "amended") or after.committed != before.committed
        amount = after.committed if is_new else evidence.amount
        late = before.state is RELEASED or None
        facts |= {"amount": amount, "late": late, "reason": after.reason}
    after = _call_back(before, after, known.now, by_caller=by == "apply")
    changes: list[Change] = [
        MoveOperation(known.budgets, before, after),
        journal(after.budget, f"operation.{verb}", after.id, **facts),
    ]
    if after.disputed or after.contradicted:
        occasion = news.Occasion.DISPUTE if after.disputed else news.Occasion.CONTRADICTION
        changes.append(news.operation_in_doubt(occasion, after))
    return proceed(after, *changes)


def _call_back(before: Operation, after: Operation, now: datetime, by_caller: bool) -> Operation:
    """Make the action's `settled` due, in the commit that changes the outcome."""
    if after.callback_tries is None or after.state is UNKNOWN:
        return after
    if (after.state, after.committed) == (before.state, before.committed):
        return after
    return replace(after, callback_tries=0, callback_at=now + CALLERS_TURN if by_caller else now)


def pending(before: Operation, accepted: Accepted, known: Known, by: str) -> Verdict:
    """The receiver has the call and has not finished. `by` says where that was heard."""
    after = transitions.after_acceptance(before, accepted, known.now)
    if by == "apply" and after.pending and not after.raised:
        after = replace(after, raised=True, due_at=known.now)
    elif by in ("lookup", "cancel"):
        is_news, after = after is not before, looked_up(after, known.now)
        if not is_news:
            return proceed(after, MoveOperation(known.budgets, before, after))
    elif after is before:
        return replay(before)
    until = after.pending_until if after.pending else None
    changes: list[Change] = [MoveOperation(known.budgets, before, after)]
    if after.contradicted and not before.contradicted:
        changes += _contradiction(after, by)
    elif until is None:
        changes.append(journal(after.budget, "operation.noted", after.id, by=by))
    else:
        changes.append(
            journal(after.budget, "operation.pending", after.id, by=by, until=stamp(until))
        )
    return proceed(after, *changes)


def looked_up(operation: Operation, now: datetime) -> Operation:
    return replace(operation, lookups=operation.lookups + 1, looked_up_at=now)


def not_found(before: Operation, error: str | None, known: Known) -> Verdict:
    """A lookup found nothing, or ended with `error`. Lookups may never end, so repeats are counted."""
    ending, endings = fingerprint(error or "")[:16], before.lookup_endings or ()
    after = looked_up(before, known.now)
    if ending in endings:
        return proceed(after, MoveOperation(known.budgets, before, after))
    after = replace(after, lookup_endings=(*endings, ending)[-_ENDINGS_KEPT:])
    return proceed(
        after,
        journal(before.budget, "operation.looked_up", before.id, error=error),
        MoveOperation(known.budgets, before, after),
    )


def contradict(before: Operation, reason: str, known: Known, by: str) -> Verdict:
    """Put a settled operation to a person, and move no money."""
    if before.contradicted:
        return replay(before)
    after = transitions.contradicted(before, reason)
    return proceed(after, MoveOperation(known.budgets, before, after), *_contradiction(after, by))


def _contradiction(operation: Operation, by: str) -> list[Change]:
    return [
        journal(
            operation.budget, "operation.contradicted", operation.id, by=by, reason=operation.reason
        ),
        news.operation_in_doubt(news.Occasion.CONTRADICTION, operation),
    ]


def reverse(before: Operation, reason: str, known: Known) -> Verdict:
    """A payment that succeeded has since failed."""
    if before.reversed:
        return replay(before)
    if before.state is not SUCCEEDED:
        advice = " Reconcile or resolve it." if before.state is UNKNOWN else ""
        raise Conflict(
            f"{before.id} is {before.state}, and only a payment that succeeded can be reversed."
            + advice,
            operation=before,
        )
    after = replace(transitions.reversal(before, known.now, reason), by_person=False)
    after = _call_back(before, after, known.now, by_caller=False)
    back = from_micros(before.committed.micros - before.credited.micros, before.amount.unit)
    return proceed(
        after,
        MoveOperation(known.budgets, before, after),
        journal(after.budget, "operation.reversed", after.id, amount=back, reason=reason),
        news.payment_reversed(before, reason),
    )


def failure(before: Operation, reference: str, evidence: NoEffect, known: Known) -> Verdict:
    """The receiver says that the payment `reference` has failed, and that this is its last state."""
    if before.state is SUCCEEDED and before.was_committed is not None:
        reason = "a person undid its reversal, but its receiver says that it failed"
        return contradict(before, reason, known, by="event")
    if before.state is SUCCEEDED:
        return reverse(before, evidence.reason, known)
    after = before
    if before.state is UNKNOWN:
        after = transitions.released(before, known.now, evidence.reason)
    after = replace(
        after,
        failed=True,
        reference=reference,
        due_at=None,
        by_person=False,
        contradicted=False,
        unseen_key=None,
    )
    return book(before, after, evidence, known, by="event")


def unanswered(before: Operation, error: str | None, known: Known) -> Verdict:
    """A call ended with no evidence. Its money stays held, and a lookup is due at once."""
    if before.state is not UNKNOWN or before.raised or before.disputed:
        return replay(before)
    reason = f"the call ended with {error or 'no answer'}"
    standing = before.reason if before.pending else reason
    after = replace(before, raised=True, reason=standing, due_at=known.now)
    return proceed(
        after,
        journal(before.budget, "operation.unanswered", before.id, reason=reason),
        MoveOperation(known.budgets, before, after),
    )
