"""Reserving, claiming a dispatch, and cancelling."""

from __future__ import annotations

from typing import Any

from earmark.spending import checks, decide, holds, meters, rules, transitions, votes
from earmark.spending.access import (
    budget_rows,
    budgets_on,
    load_operation,
    load_quote,
    lock_operation,
)
from earmark.spending.apply import apply
from earmark.spending.known import Known
from earmark.spending.loading import Policy, lock_spending, unreadable
from earmark.spending.records import DispatchClaim, Operation, Quote
from earmark.spending.refusals import Refusable
from earmark.spending.tables import APPROVALS, GRANTS, OPERATIONS, QUOTES, REJECTIONS_OF, RESOURCES
from earmark.spending.transitions import RELEASED, RESERVED, UNKNOWN
from earmark.spending.verdict import Verdict
from earmark.store.command import command
from earmark.store.tx import Plan, Tx, Wanted
from earmark.values.clock import Duration, duration
from earmark.values.digest import fingerprint
from earmark.values.errors import Conflict
from earmark.values.names import Id, Text, Token

DEADLINE_AFTER = 60


def _reserve_plan(a: dict[str, Any], lease: str | None) -> Plan:
    earlier = Wanted(OPERATIONS, (a["id"],))
    rows = earlier, Wanted(QUOTES, (a["quote_id"],)), Wanted(APPROVALS, (a["approval_id"],))
    return Plan(wanted=rows, replay=earlier)


@command(try_without_lock=True, plan=_reserve_plan, planned=True)
def reserve(tx: Tx, id: Id, quote_id: Id, approval_id: Id) -> Operation:
    """Hold a quote's amount against every limit on its path.

    `id` names the operation, so asking again with it is a replay. `approval_id` is the approval of
    `quote_id` that pays for it.
    """
    quote = load_quote(tx, quote_id)
    tx.about(quote.budget, "operation", id, quote=quote.id, amount=quote.amount)
    tx.load(budget_rows(quote.budget))
    budgets = budgets_on(tx, quote.budget)

    def load_and_decide() -> Verdict:
        if (earlier := tx.get(OPERATIONS, id)) is not None:
            known = Known(tx.now, tx.actor, budgets, earlier=earlier)
            known.unreadable = unreadable(tx, budgets, [earlier.budget])
            if quote.resource is not None:
                tx.load([Wanted(RESOURCES, (quote.resource,))])
                known.resource = tx.get(RESOURCES, quote.resource)
            return decide.reserve(id, quote, approval_id, None, known)
        policy = Policy(tx, budgets, quote)
        known = lock_spending(tx, budgets, quote.resource, _job(tx, quote), policy.rows())
        policy.load(tx, known)
        return decide.reserve(id, quote, approval_id, tx.get(APPROVALS, approval_id), known)

    verdict = holds.decide_with_room(tx, load_and_decide)
    operation: Operation = apply(tx, verdict, Refusable(budgets, quote.id, quote))
    return operation


def _job(tx: Tx, quote: Quote) -> str | None:
    return quote.job_id or tx.ports.jobs.caller_job(tx)


@command(
    rechecks=True, plan=lambda a, _: Plan(wanted=[Wanted(OPERATIONS, (a["id"],))]), planned=True
)
def claim_dispatch(
    tx: Tx, id: Id, token: Token, *, deadline_after: Duration = DEADLINE_AFTER
) -> DispatchClaim:
    """Recheck the reservation `id` and record it as unknown. Call its receiver only if given a `call`.

    `token` is random text of 16 characters or more, made for this one dispatch and kept in memory
    only. With it, a claim whose reply was lost can be asked again, and the outcome settled.
    `deadline_after` is how many seconds the call may take.
    """
    operation, budgets = load_operation(tx, id, with_quote=True)
    quote, claim = load_quote(tx, operation.quote_id), fingerprint(token)
    live = decide.is_claimable(operation, claim, tx.now)
    grant_ids = [meters.grant_id(name) for name in operation.grants or ()]
    subjects = rules.rejection_subjects(budgets, quote)
    rows = [Wanted(GRANTS, (one,)) for one in grant_ids]
    rows += [Wanted(REJECTIONS_OF, (subject,)) for subject in subjects]
    known = lock_spending(tx, budgets, quote.resource, _job(tx, quote) if live else None, rows)
    known.grants = [grant for one in grant_ids if (grant := tx.get(GRANTS, one))]
    known.rejections = [one for subject in subjects for one in tx.select(REJECTIONS_OF, subject)]
    approval = votes.check_exists(operation.approval_id, tx.get(APPROVALS, operation.approval_id))
    verdict = decide.dispatch(operation, quote, approval, claim, duration(deadline_after), known)
    answer: DispatchClaim = apply(tx, verdict)
    return answer


@command()
def cancel(tx: Tx, id: Id, *, reason: Text | None = None) -> Operation:
    """Release the reservation `id`, which has not been dispatched. The journal keeps `reason`."""
    operation, budgets = lock_operation(tx, id)
    checks.check_own_spending(budgets, tx.actor, operation.actor)
    if operation.state is RESERVED:
        why = f"it was cancelled by {tx.actor}" + (f": {reason}" if reason else "")
        operation = apply(tx, decide.release(budgets, operation, tx.now, why))
    elif operation.state is UNKNOWN:
        raise transitions.outcome_unknown(operation)
    elif operation.state is not RELEASED:
        raise Conflict(
            f"{id} has succeeded. If the money came back, credit it.", operation=operation
        )
    return operation
