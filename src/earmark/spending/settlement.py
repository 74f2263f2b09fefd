"""Recording evidence: from the caller, from a lookup, from a person, and of money that came back."""

from __future__ import annotations

from typing import Any

from earmark.spending import (
    checks,
    counters,
    decide,
    settling,
    transitions,
)
from earmark.spending.access import load_operation, load_quote, lock_operation, plan_for
from earmark.spending.apply import apply
from earmark.spending.evidence import Accepted, Applied, Evidence, NoEffect, Report
from earmark.spending.known import Known
from earmark.spending.loading import Policy
from earmark.spending.outside import check_reconciler
from earmark.spending.quotes import Amounts, measures
from earmark.spending.records import Credit, Lookup, Operation
from earmark.spending.tables import CREDITS, OPERATIONS, QUOTES
from earmark.spending.transitions import SUCCEEDED, UNKNOWN
from earmark.spending.verdict import Verdict
from earmark.store.command import command
from earmark.store.tx import Plan, Tx, Wanted
from earmark.values.amount import Amount, AmountLike, from_micros
from earmark.values.clock import Duration, Instant, duration
from earmark.values.digest import fingerprint
from earmark.values.errors import Conflict, Denied, InvalidInput
from earmark.values.names import Id, Path, Text, Token
from earmark.values.records import replace


def weigh(tx: Tx, known: Known, before: Operation, evidence: Applied | NoEffect) -> Operation:
    """Load what this evidence needs, and work out the operation that it leaves."""
    quote = None
    if settling.is_unusual(before, evidence):
        tx.load([Wanted(QUOTES, (before.quote_id,))])
        quote = load_quote(tx, before.quote_id)
        Policy(tx, known.budgets, before).load(tx, known, before.dispatched_at)
    return settling.weigh(before, evidence, quote, known)


def lock(tx: Tx, id: str) -> tuple[Operation, Known]:
    operation, budgets = lock_operation(tx, id)
    return operation, Known(tx.now, tx.actor, budgets)


def _apply(tx: Tx, verdict: Verdict) -> Operation:
    operation: Operation = apply(tx, verdict)
    return operation


def _settle_plan(a: dict[str, Any], lease: str | None) -> Plan:
    wanted = [Wanted(OPERATIONS, (a["id"],))]
    return plan_for(a["task"], None, wanted) if "task" in a else Plan(wanted=wanted)


@command(plan=_settle_plan, planned=True)
def settle(
    tx: Tx, id: Id, token: Token, evidence: Report | None, *, error: Text | None = None
) -> Operation:
    """Report what came of the dispatch of `id`, which `token` claimed.

    `evidence` is an `Applied`, a `NoEffect` or a `Pending`. With none, the operation stays unknown
    and held, and `error` says how the call ended.
    """
    return _settle(tx, id, token, evidence, error)


@command(plan=_settle_plan, planned=True)
def end_call(
    tx: Tx,
    task: Path,
    id: Id,
    token: Token,
    evidence: Report | None,
    *,
    error: Text | None = None,
    estimate: bool = False,
    also: Amounts = (),
) -> Operation:
    """Report what came of the operation `id`, which `begin_call` began in `task` with `token`.

    `evidence` is an `Applied`, a `NoEffect` or a `Pending`. With None, the operation stays unknown
    and held, and `error` says how the call ended. It is safe to repeat.

    For Earmark's own client:
    `estimate` marks what is committed as an estimate. With no evidence, it commits the whole hold of
    a call that nobody can look up. `also` is what the call used in the other units that it named.
    """
    if estimate and (evidence is None or error is not None):
        # The journal first says why there is no exact figure.
        operation = _settle(tx, id, token, None, error)
        if evidence is None and (operation.state is not UNKNOWN or operation.disputed):
            return operation
        evidence = evidence or Applied()
    return _settle(tx, id, token, evidence, error, estimate, measures(also))


def _settle(
    tx: Tx,
    id: str,
    token: str,
    evidence: Applied | NoEffect | Accepted | None,
    error: str | None,
    estimate: bool = False,
    also: tuple[Amount, ...] = (),
) -> Operation:
    before, known = lock(tx, id)
    checks.check_owner(tx.actor, before.actor)
    if before.claim != fingerprint(token):
        raise Denied(f"That is not the token that claimed {id}. Reconcile or resolve it instead.")
    if evidence is None:
        return _apply(tx, settling.unanswered(before, error, known))
    if isinstance(evidence, Accepted):
        return _apply(tx, settling.pending(before, evidence, known, by="apply"))
    after = settling.measured(before, weigh(tx, known, before, evidence), estimate, also)
    by = "estimate" if estimate and isinstance(evidence, Applied) else "apply"
    if isinstance(evidence, NoEffect) and before.state is UNKNOWN:
        tx.refusals.count(tx, before.budget)
    return _apply(tx, settling.book(before, after, evidence, known, by=by))


def check_may_look_up(tx: Tx, budgets: checks.Budgets, operation: Operation) -> None:
    if not checks.has_role(budgets, tx.actor, "reconcilers"):
        checks.check_own_spending(budgets, tx.actor, operation.actor)


def lookup_for(tx: Tx, operation: Operation) -> Lookup:
    if operation.dispatched_at is None or operation.state is SUCCEEDED or operation.failed:
        return Lookup(operation, None, tx.now, may_cancel=False)
    call = decide.call_for(operation, load_quote(tx, operation.quote_id))
    stalled = operation.state is UNKNOWN and not transitions.is_running(operation, tx.now)
    left_alone = operation.disputed or transitions.is_expected(operation, tx.now)
    return Lookup(operation, call, tx.now, may_cancel=stalled and not left_alone)


@command(try_without_lock=True, rechecks=True)
def begin_lookup(tx: Tx, id: Id) -> Lookup:
    """Say what to ask the receiver about, and when the asking began."""
    operation, budgets = load_operation(tx, id)
    check_may_look_up(tx, budgets, operation)
    return lookup_for(tx, operation)


@command(plan=_settle_plan, planned=True)
def end_lookup(
    tx: Tx,
    id: Id,
    started_at: Instant,
    evidence: Report | None,
    *,
    cancelled: bool = False,
    error: Text | None = None,
    enforces_deadline: bool = False,
    remembers_for: Duration = transitions.REMEMBERS_FOR,
) -> Operation:
    """Record what a lookup found, or what the receiver said when it was asked to cancel."""
    before, known = lock(tx, id)
    check_may_look_up(tx, known.budgets, before)
    if before.dispatched_at is None:
        return before
    by = "cancel" if cancelled else "lookup"
    if isinstance(evidence, Accepted):
        return _apply(tx, settling.pending(before, evidence, known, by))
    if (
        evidence is None
        and error is None
        and enforces_deadline
        and before.state is UNKNOWN
        and transitions.absence_is_proof(before, started_at, tx.now, duration(remembers_for))
    ):
        evidence, by = NoEffect("the receiver has no record of it after its deadline"), "deadline"
    if evidence is None:
        return _apply(tx, settling.not_found(before, error, known))
    after = weigh(tx, known, settling.looked_up(before, tx.now), evidence)
    return _apply(tx, settling.book(before, after, evidence, known, by=by))


@command()
def resolve(
    tx: Tx, id: Id, evidence: Evidence, *, note: Text = "", amend: bool = False
) -> Operation:
    """Say, as a person, what became of the dispatch `id`: `evidence` is `Applied` or `NoEffect`.

    Agreeing with the ledger closes a contradiction, and `Applied` undoes a reversal. The journal
    keeps `note`. With `amend`, it corrects an operation that was settled on a person's word alone,
    even to a lower amount or to no effect.
    """
    before, known = lock(tx, id)
    checks.check_approver(known.budgets, tx.actor, _spender(before))
    if before.dispatched_at is None:
        raise Conflict(
            f"{id} was never dispatched, so there is nothing to resolve. A reservation can be "
            "cancelled.",
            operation=before,
        )
    judge = transitions.after_amendment if amend else transitions.after_resolution
    after = judge(before, evidence, tx.now)
    facts = {"by": "person", "note": note or None, "amended": amend or None}
    return _apply(tx, settling.book(before, after, evidence, known, **facts))


def _spender(operation: Operation) -> str:
    """Whose payment it is. Whoever records an outside payment did not make it."""
    return "" if operation.outside else operation.actor


@command()
def reverse(tx: Tx, id: Id, *, reason: Text) -> Operation:
    """Say that the payment `id`, which succeeded, has since failed for `reason`.

    Its money, less any credits, returns to the window where it was committed. The same call is then
    a new payment. For money that comes back from a payment that stands, use `credit`.
    """
    before, known = lock(tx, id)
    check_may_reverse(known, before)
    return _apply(tx, settling.reverse(before, reason, known))


def check_may_reverse(known: Known, operation: Operation) -> None:
    check_reconciler(known.budgets, known.actor, "reverse")
    if known.actor == _spender(operation):
        raise Denied(f"{known.actor} made this payment, so another reconciler must reverse it.")


@command()
def credit(tx: Tx, id: Id, amount: AmountLike, *, key: Id) -> Operation:
    """Book `amount` that came back from the payment `id`, in the window where it was committed.

    `key` names this credit, so that giving it again books nothing more.
    """
    before, known = lock(tx, id)
    check_reconciler(known.budgets, tx.actor, "credit")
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
    return counters.save(tx, known.budgets, before, replace(before, credited=credited))
