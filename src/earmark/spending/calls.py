"""An action's first transaction: replay, or quote, approve, reserve and claim at once."""

from __future__ import annotations

from typing import Any

from earmark.spending import approvals, checks, holds, news, operations, quotes, transitions
from earmark.spending.access import (
    budgets_on,
    load_quote,
    load_resource,
    lock_path,
    plan_for,
)
from earmark.spending.quotes import Args
from earmark.spending.records import Approval, DispatchClaim, Operation, Quote, Requests
from earmark.spending.tables import APPROVALS, OPERATIONS, QUOTES, RATES, REQUESTS
from earmark.spending.transitions import RELEASED, SUCCEEDED
from earmark.store.command import command
from earmark.store.tx import Plan, Tx, Wanted
from earmark.values.amount import Amount, AmountLike
from earmark.values.clock import Duration, duration
from earmark.values.digest import digest, fingerprint
from earmark.values.errors import Conflict, Expired, InvalidInput
from earmark.values.names import Id, Path, Token, root_of
from earmark.values.records import replace

MAX_REQUESTS = 100


def _identity(task: str, action: str, args_digest: str, key: str | None) -> str:
    if key is not None:
        return fingerprint("key", root_of(task), action, key)
    return fingerprint("args", task, action, args_digest)


def _first_id(identity: str, token: str, repeatable: bool) -> str:
    # Ids follow from the identity, so a ledger restored from a backup makes the same keys again.
    return "op_" + (fingerprint(identity, token) if repeatable else identity)[:24]


def _plan(a: dict[str, Any], lease: str | None) -> Plan:
    task, key = a["task"], a.get("key")
    identity = _identity(task, a["action"], "" if key else digest("args", a["args"]), key)
    first = Wanted(OPERATIONS, (_first_id(identity, a["token"], a.get("repeatable", False)),))
    wanted = first, Wanted(REQUESTS, (identity,)), Wanted(RATES, (a["cost"].unit,))
    plan = plan_for(task, a.get("resource"), wanted)
    plan.replay = first
    return plan


@command(try_without_lock=True, rechecks=True, plan=_plan, label="{action}")
def begin_call(
    tx: Tx,
    task: Path,
    action: Id,
    args: Args,
    cost: AmountLike,
    token: Token,
    *,
    key: Id | None = None,
    resource: Id | None = None,
    repeatable: bool = False,
    deadline_after: Duration = operations.DEADLINE_AFTER,
    tool_call_id: Id | None = None,
    ask_only: bool = False,
    may_wait: bool = True,
) -> DispatchClaim | None:
    """Start an action's call. Run it only if given a `call`; otherwise it has run, or is running.

    `ask_only` stops short of the hold, so it puts a call to people and permits nothing.
    """
    budgets = budgets_on(tx, task)
    tx.about(task, "budget", task, action=action, amount=cost, tool_call_id=tool_call_id)
    checks.check_spender(budgets, tx.actor)
    content = digest("args", args)
    identity = _identity(task, action, content, key)
    id, ordinal = _first_id(identity, token, repeatable), 0
    if (earlier := _standing(tx, id)) is not None:
        if earlier.claim == fingerprint(token):
            return operations.claim(tx, earlier.id, token, duration(deadline_after))
        if earlier.state is not RELEASED:
            return _replay(tx, earlier, content, may_wait)
        ordinal = earlier.ordinal + 1
        id = f"{id}-{ordinal:09d}"
    amount = Amount.parse(cost)
    lock_path(tx, task, resource)
    if (job_id := budgets[-1].job_id) is not None:
        tx.ports.jobs.check_authority(tx, job_id)
    checks.check_not_frozen(budgets)
    subject = load_resource(tx, resource)
    checks.check_allowed(subject, tx.actor)
    if key is None:
        _check_nothing_in_doubt(tx, task, action, content if repeatable else None)
    draft = quotes.draft(tx, budgets, amount, action, args, content, subject)
    quote, approval = _approved(tx, budgets, identity, draft)
    if ask_only:
        return None
    reserved = holds.reservation(tx, budgets, id, quote, approval, ordinal)
    operation = transitions.claimed(reserved, fingerprint(token), tx.now, duration(deadline_after))
    if quote is draft:
        tx.put(QUOTES, quote)
    holds.hold(tx, budgets, operation, approval)
    tx.record(
        task,
        "operation.started",
        id,
        amount=quote.amount,
        digest=quote.digest,
        tool_call_id=tool_call_id,
    )
    _close_requests(tx, identity, quote)
    return DispatchClaim(operation, operations.call_for(operation, quote))


def _standing(tx: Tx, first_id: str) -> Operation | None:
    """The operation that speaks for an identity: a success, else an unknown one, else the last."""
    first = tx.get(OPERATIONS, first_id)
    if first is None or first.state is not RELEASED:
        return first
    order = "ORDER BY state = 'succeeded' DESC, state = 'unknown' DESC, id DESC LIMIT 1"
    return tx.find(OPERATIONS, f"id >= ? AND id < ? {order}", first_id, first_id + ".")[0]


def _check_may_know(tx: Tx, budget: str) -> None:
    """Of a key that was used on a budget where it has no role, a caller learns nothing more."""
    if not checks.may_read(budgets_on(tx, budget), tx.actor):
        raise Conflict("That key is already in use. Use another.")


def _replay(tx: Tx, earlier: Operation, content: str, may_wait: bool) -> DispatchClaim:
    _check_may_know(tx, earlier.budget)
    tx.about(earlier.budget, "operation", earlier.id, args_digest=content)
    if earlier.args_digest != content:
        raise Conflict(
            f"{earlier.action} was already called with this key and other arguments ({earlier.id}, "
            f"{earlier.state}, {earlier.amount}). Repeat that call exactly, or use another key.",
            operation=earlier,
        )
    if earlier.state is SUCCEEDED and earlier.result_gone:
        raise Expired(
            f"{earlier.action} has already succeeded ({earlier.id}) and was not run again, but its "
            "result is no longer kept. Read it from the receiver.",
            operation=earlier,
        )
    if earlier.state is SUCCEEDED:
        return DispatchClaim(earlier)
    if may_wait and transitions.is_running(earlier, tx.now):
        return DispatchClaim(earlier, running=True)
    raise transitions.outcome_unknown(earlier)


def _check_nothing_in_doubt(tx: Tx, task: str, action: str, content: str | None) -> None:
    """Without a key, a reworded retry looks like a new call, so none is allowed."""
    where = "settled_at IS NULL AND budget = ? AND action || '' = ? AND state = 'unknown'"
    for operation in tx.find(OPERATIONS, where, task, action):
        if content in (None, operation.args_digest) and not transitions.is_running(
            operation, tx.now
        ):
            raise transitions.outcome_unknown(operation)


def _approved(
    tx: Tx, budgets: checks.Budgets, identity: str, draft: Quote
) -> tuple[Quote, Approval]:
    """The quote to run under, with its approval. If people must answer first, ask them."""
    requests = tx.get(REQUESTS, identity)
    others: list[str] = []
    outdated: list[tuple[Quote, str]] = []
    escalated = False
    for quote in [load_quote(tx, id) for id in requests.quote_ids] if requests else ():
        approval = approvals.latest(tx, quote.id) or approvals.blank(quote)
        refused = approval.state in (approvals.REJECTED, approvals.REVOKED)
        same_content = quote.args_digest == draft.args_digest
        live = not checks.has_lapsed(quote, tx.now)
        if live and (refused or not same_content):
            _check_may_know(tx, quote.budget)
        # Having once needed people, a call cannot be reworded to slip under the threshold.
        escalated = escalated or quote.escalated or refused or not same_content
        if not same_content and live and approval.state is approvals.REJECTED:
            others.append(quote.id)  # It stays rejected, should the call come back to it.
        elif not same_content:
            outdated.append((quote, "the call was made again with other arguments"))
        elif (quote.resource, quote.version) != (draft.resource, draft.version):
            outdated.append((quote, "its resource has changed"))
        elif not live:
            outdated.append((quote, "it has expired"))
        elif (quote.budget, quote.proposer) != (draft.budget, draft.proposer):
            if approval.state is approvals.REJECTED:
                approvals.check_not_refused(quote, approval)
            others.append(quote.id)
        elif quote.amount != draft.amount:
            escalated = True
            outdated.append((quote, "its cost has changed"))
        else:
            tx.about(quote.budget, "quote", quote.id)
            approvals.check_usable(tx, budgets, quote, approval)
            return quote, approval
    if len(others) >= MAX_REQUESTS:
        raise InvalidInput(
            f"This call has {MAX_REQUESTS} requests. Answer one, or let them expire."
        )
    quote = replace(draft, escalated=True) if escalated else draft
    approval = replace(approvals.blank(quote), votes=(tx.actor,))
    if checks.deciders(budgets, quote):
        for old, why in outdated:
            approvals.withdraw(tx, old, why)
        quotes.store(tx, quote)
        tx.put(APPROVALS, approval)
        tx.put(REQUESTS, Requests(identity, (*others, quote.id)))
        tx.ports.post(tx, news.approval_requested(quote, approval))
        tx.keep()
        tx.about(quote.budget, "quote", quote.id)
        approvals.check_votes(budgets, quote, approval)
    return quote, approval


def _close_requests(tx: Tx, identity: str, used: Quote) -> None:
    if (requests := tx.get(REQUESTS, identity)) is None:
        return
    for id in requests.quote_ids:
        if id != used.id:
            quote = load_quote(tx, id)
            approvals.withdraw(tx, quote, "the call has run")
            approvals.wake(tx, quote)
    tx.delete(REQUESTS, requests)
