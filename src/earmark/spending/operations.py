"""Reserving, claiming a dispatch, and cancelling."""

from __future__ import annotations

import re
from datetime import timedelta

from earmark.spending import approvals, checks, counters, holds, transitions
from earmark.spending.access import (
    budgets_on,
    load_quote,
    load_resource,
    lock_operation,
    lock_path,
    note_lapse,
)
from earmark.spending.records import Call, DispatchClaim, Operation, Quote
from earmark.spending.tables import APPROVALS, OPERATIONS, QUOTES
from earmark.spending.transitions import RELEASED, RESERVED, UNKNOWN
from earmark.store.command import command
from earmark.store.tx import Plan, Tx, Wanted
from earmark.values.clock import Duration, duration
from earmark.values.digest import fingerprint
from earmark.values.errors import Conflict, Corrupt, Denied, EarmarkError, InvalidInput, Unavailable
from earmark.values.names import ADMIN, Id, Text, Token

DEADLINE_AFTER = 60
_ACTIONS_OWN = re.compile(r"op_[0-9a-f]{24}(-.*)?")


def check_owner(tx: Tx, proposer: str) -> None:
    if tx.actor not in (proposer, ADMIN):
        raise Denied(
            f"That belongs to another actor, and {tx.actor} may only use its own. Ask an admin."
        )


def check_own_spending(tx: Tx, budgets: checks.Budgets, proposer: str) -> None:
    check_owner(tx, proposer)
    if tx.actor != ADMIN:
        checks.check_spender(budgets, tx.actor)


def check_permitted(tx: Tx, budgets: checks.Budgets, quote: Quote) -> None:
    checks.check_spender(budgets, quote.proposer)
    checks.check_allowed(load_resource(tx, quote.resource), quote.proposer)


def check_current(tx: Tx, budgets: checks.Budgets, quote: Quote) -> None:
    """What must still be true of the world, at a reservation and again at its dispatch."""
    checks.check_not_frozen(budgets)
    if job_id := quote.job_id or tx.ports.jobs.caller_job(tx):
        tx.ports.jobs.check_authority(tx, job_id)
    note_lapse(tx, quote)
    checks.check_fresh(quote, tx.now)
    checks.check_version(load_resource(tx, quote.resource), quote.version)


def _reserve_plan(a: dict[str, str], lease: str | None) -> Plan:
    earlier = Wanted(OPERATIONS, (a["id"],))
    plan = Plan(wanted=[earlier, Wanted(QUOTES, (a["quote_id"],))])
    plan.replay = earlier
    return plan


@command(try_without_lock=True, plan=_reserve_plan)
def reserve(tx: Tx, id: Id, quote_id: Id, approval_id: Id) -> Operation:
    """Hold a quote's amount against every limit on its path. Asking again is a replay."""
    quote = load_quote(tx, quote_id)
    tx.about(quote.budget, "operation", id, quote=quote.id, amount=quote.amount)
    check_owner(tx, quote.proposer)
    if (earlier := tx.get(OPERATIONS, id)) is None:
        lock_path(tx, quote.budget, quote.resource, Wanted(APPROVALS, (approval_id,)))
    budgets = budgets_on(tx, quote.budget)
    check_permitted(tx, budgets, quote)
    if earlier is not None:
        if not checks.may_read(budgets_on(tx, earlier.budget), tx.actor):
            raise Conflict(f"The id {id} is taken. Use a new id.")
        if (earlier.quote_id, earlier.approval_id) != (quote_id, approval_id):
            raise Conflict(
                f"The operation {id} was reserved with another quote or approval. Use a new id.",
                operation=earlier,
            )
        return earlier
    if _ACTIONS_OWN.fullmatch(id):
        raise InvalidInput(f"Ids of the form {id} are made by actions. Choose another.")
    check_current(tx, budgets, quote)
    approval = approvals.load_approval(tx, approval_id)
    approvals.check_usable(tx, budgets, quote, approval)
    operation = holds.reservation(tx, budgets, id, quote, approval)
    holds.hold(tx, budgets, operation, approval)
    facts = {"quote": quote.id, "approval": approval.id, "amount": quote.amount}
    tx.record(quote.budget, "operation.reserved", id, **facts)
    return operation


def call_for(operation: Operation, quote: Quote) -> Call:
    return Call(
        operation.id,
        operation.idempotency_key,
        quote.digest,
        quote.action,
        quote.args or {},
        quote.amount,
        quote.resource,
        quote.version,
        operation.deadline or operation.created_at,
    )


def _recheck(tx: Tx, budgets: checks.Budgets, operation: Operation, quote: Quote) -> None:
    check_permitted(tx, budgets, quote)
    check_current(tx, budgets, quote)
    checks.check_units(budgets, quote.amount.unit, quote.rates)
    approval = approvals.load_approval(tx, operation.approval_id)
    approvals.check_not_refused(quote, approval)
    approvals.check_votes(budgets, quote, approval)


def claim(tx: Tx, id: str, token: str, deadline_after: timedelta) -> DispatchClaim:
    operation, budgets = lock_operation(tx, id)
    check_owner(tx, operation.actor)
    running = transitions.is_running(operation, tx.now)
    asked_again = running and operation.claim == fingerprint(token)
    if operation.state is not RESERVED and not asked_again:
        check_own_spending(tx, budgets, operation.actor)
        return DispatchClaim(operation, running=running)
    quote = load_quote(tx, operation.quote_id)
    lock_path(tx, quote.budget, quote.resource)
    try:
        _recheck(tx, budgets, operation, quote)
    except (Corrupt, Unavailable):
        raise
    except EarmarkError as refusal:
        if not asked_again:
            return DispatchClaim(holds.release(tx, budgets, operation, str(refusal), refusal.code))
        # The ledger cannot know that the first answer went unused, so the money stays held.
        why = {"command": "claim_dispatch", "code": refusal.code, "reason": str(refusal)}
        tx.record(quote.budget, "operation.refused", id, **why)
        return DispatchClaim(operation)
    if not asked_again:
        claimed = transitions.claimed(operation, fingerprint(token), tx.now, deadline_after)
        operation = counters.save(tx, budgets, operation, claimed)
        tx.record(quote.budget, "operation.claimed", id, amount=operation.amount)
    return DispatchClaim(operation, call_for(operation, quote))


@command(rechecks=True, plan=lambda a, _: Plan(wanted=[Wanted(OPERATIONS, (a["id"],))]))
def claim_dispatch(
    tx: Tx, id: Id, token: Token, *, deadline_after: Duration = DEADLINE_AFTER
) -> DispatchClaim:
    """Recheck a reservation and record it as unknown. Call its receiver only if given a `call`.

    `token` is random text of 16 characters or more, made for this one dispatch and kept in memory
    only. With it, a claim whose reply was lost can be asked again, and the outcome settled.
    """
    return claim(tx, id, token, duration(deadline_after))


@command()
def cancel(tx: Tx, id: Id, *, reason: Text | None = None) -> Operation:
    """Release a reservation that has not been dispatched."""
    operation, budgets = lock_operation(tx, id)
    check_own_spending(tx, budgets, operation.actor)
    if operation.state is RESERVED:
        why = f"it was cancelled by {tx.actor}" + (f": {reason}" if reason else "")
        return holds.release(tx, budgets, operation, why)
    if operation.state is UNKNOWN:
        raise transitions.outcome_unknown(operation)
    if operation.state is not RELEASED:
        raise Conflict(
            f"{id} has succeeded. If the money came back, credit it.", operation=operation
        )
    return operation
