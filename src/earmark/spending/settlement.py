"""Recording evidence: from the caller, from a lookup, from a person, and of money that came back."""

from __future__ import annotations

from typing import Any

from earmark.spending import checks, counters, news, operations, transitions
from earmark.spending.access import load_operation, load_quote, lock_operation, plan_for
from earmark.spending.evidence import Applied, Evidence, NoEffect
from earmark.spending.news import Occasion
from earmark.spending.records import Credit, Lookup, Operation
from earmark.spending.tables import CREDITS, OPERATIONS
from earmark.spending.transitions import RELEASED, SUCCEEDED, UNKNOWN
from earmark.store.command import command
from earmark.store.tx import Plan, Tx, Wanted
from earmark.values.amount import Amount, AmountLike, from_micros
from earmark.values.clock import Duration, Instant, duration
from earmark.values.digest import fingerprint
from earmark.values.errors import Conflict, Denied, InvalidInput
from earmark.values.names import ADMIN, Id, Path, Text, Token
from earmark.values.records import replace


def _weigh(
    tx: Tx, budgets: checks.Budgets, before: Operation, evidence: Applied | NoEffect
) -> Operation:
    def allowed_unasked(total: Amount) -> bool:
        if checks.deciders(budgets, replace(load_quote(tx, before.quote_id), amount=total)):
            return False
        return counters.blocker(tx, budgets, before, replace(before, held=total)) is None

    digest = evidence.digest if isinstance(evidence, Applied) else None
    matches = digest is None or digest == load_quote(tx, before.quote_id).digest
    return transitions.after_evidence(before, evidence, tx.now, matches, allowed_unasked)


def _book(
    tx: Tx,
    budgets: checks.Budgets,
    before: Operation,
    after: Operation,
    evidence: Applied | NoEffect,
    **facts: Any,
) -> Operation:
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
    counters.save(tx, budgets, before, after)
    tx.record(after.budget, f"operation.{verb}", after.id, **facts)
    if after.disputed or after.contradicted:
        occasion = Occasion.DISPUTE if after.disputed else Occasion.CONTRADICTION
        tx.ports.post(tx, news.operation_in_doubt(occasion, after))
    return after


def _settle_plan(a: dict[str, Any], lease: str | None) -> Plan:
    wanted = [Wanted(OPERATIONS, (a["id"],))]
    return plan_for(a["task"], None, wanted) if "task" in a else Plan(wanted=wanted)


@command(plan=_settle_plan)
def settle(
    tx: Tx, id: Id, token: Token, evidence: Evidence | None, *, error: Text | None = None
) -> Operation:
    """Report what came of a claimed dispatch. With no evidence, it stays unknown and held."""
    before, budgets = lock_operation(tx, id)
    operations.check_owner(tx, before.actor)
    if before.claim != fingerprint(token):
        raise Denied(f"That is not the token that claimed {id}. Reconcile or resolve it instead.")
    if evidence is not None:
        return _book(
            tx, budgets, before, _weigh(tx, budgets, before, evidence), evidence, by="apply"
        )
    if before.state is not UNKNOWN or before.raised or before.disputed:
        return before
    reason = f"the call ended with {error or 'no answer'}"
    tx.record(before.budget, "operation.unanswered", id, reason=reason)
    return counters.save(
        tx, budgets, before, replace(before, raised=True, reason=reason, due_at=tx.now)
    )


@command(plan=_settle_plan)
def end_call(
    tx: Tx,
    task: Path,
    id: Id,
    token: Token,
    evidence: Evidence | None,
    *,
    error: Text | None = None,
    estimate: bool = False,
) -> Operation:
    """Settle an action's call; `task` saves a round trip.

    With `estimate` and no evidence, a metered call that nobody can look up commits its maximum.
    """
    operation = settle(tx, id, token, evidence, error=error)
    if not estimate or evidence is not None or operation.state is not UNKNOWN or operation.disputed:
        return operation
    _, budgets = load_operation(tx, id)
    after = replace(_weigh(tx, budgets, operation, Applied()), estimated=True)
    return _book(tx, budgets, operation, after, Applied(), by="estimate")


def _check_reconciler(tx: Tx, budgets: checks.Budgets, operation: Operation) -> None:
    if not checks.has_role(budgets, tx.actor, "reconcilers"):
        operations.check_own_spending(tx, budgets, operation.actor)


def lookup_for(tx: Tx, operation: Operation) -> Lookup:
    if operation.dispatched_at is None or operation.state is SUCCEEDED:
        return Lookup(operation, None, tx.now, may_cancel=False)
    call = operations.call_for(operation, load_quote(tx, operation.quote_id))
    stalled = operation.state is UNKNOWN and not transitions.is_running(operation, tx.now)
    return Lookup(operation, call, tx.now, may_cancel=stalled and not operation.disputed)


@command(try_without_lock=True, rechecks=True)
def begin_lookup(tx: Tx, id: Id) -> Lookup:
    """Say what to ask the receiver about, and when the asking began."""
    operation, budgets = load_operation(tx, id)
    _check_reconciler(tx, budgets, operation)
    return lookup_for(tx, operation)


@command(plan=_settle_plan)
def end_lookup(
    tx: Tx,
    id: Id,
    started_at: Instant,
    evidence: Evidence | None,
    *,
    cancelled: bool = False,
    error: Text | None = None,
    enforces_deadline: bool = False,
    remembers_for: Duration = transitions.REMEMBERS_FOR,
) -> Operation:
    """Record what a lookup found, or what the receiver said when it was asked to cancel."""
    before, budgets = lock_operation(tx, id)
    _check_reconciler(tx, budgets, before)
    if before.dispatched_at is None:
        return before
    by = "cancel" if cancelled else "lookup"
    if (
        evidence is None
        and error is None
        and enforces_deadline
        and before.state is UNKNOWN
        and transitions.absence_is_proof(before, started_at, tx.now, duration(remembers_for))
    ):
        evidence, by = NoEffect("the receiver has no record of it after its deadline"), "deadline"
    looked = replace(before, lookups=before.lookups + 1)
    if evidence is not None:
        return _book(tx, budgets, before, _weigh(tx, budgets, looked, evidence), evidence, by=by)
    tx.record(before.budget, "operation.looked_up", id, error=error)
    return counters.save(tx, budgets, before, looked)


@command()
def resolve(tx: Tx, id: Id, evidence: Evidence, *, note: Text = "") -> Operation:
    """Say, as a person, what became of a dispatch. Agreeing with the ledger closes a contradiction."""
    before, budgets = lock_operation(tx, id)
    checks.check_approver(budgets, tx.actor, before.actor)
    if before.dispatched_at is None:
        raise Conflict(
            f"{id} was never dispatched, so there is nothing to resolve. A reservation can be "
            "cancelled.",
            operation=before,
        )
    after = transitions.after_resolution(before, evidence, tx.now)
    return _book(tx, budgets, before, after, evidence, by="person", note=note or None)


@command()
def credit(tx: Tx, id: Id, amount: AmountLike, *, key: Id) -> Operation:
    """Book money that came back, once for each key, in the window where it was committed."""
    before, budgets = lock_operation(tx, id)
    if tx.actor != ADMIN and not checks.has_role(budgets, tx.actor, "reconcilers"):
        raise Denied(f"{tx.actor} is not one of that budget's reconcilers, who alone may credit.")
    back = Amount.parse(amount)
    if (earlier := tx.get(CREDITS, id, key)) is not None:
        if earlier.amount != back:
            raise Conflict(
                f"That key has already credited {earlier.amount}. Use another.", operation=before
            )
        return before
    left = from_micros(before.committed.micros - before.credited.micros, before.amount.unit)
    if before.state is not SUCCEEDED or back.unit != left.unit or back > left:
        raise InvalidInput(f"{id} is {before.state}, with {left} to credit. {back} does not fit.")
    tx.put(CREDITS, Credit(id, key, back, tx.now))
    tx.record(before.budget, "operation.credited", id, amount=back, key=key)
    credited = from_micros(before.credited.micros + back.micros, back.unit)
    return counters.save(tx, budgets, before, replace(before, credited=credited))
