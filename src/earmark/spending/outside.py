"""Booking money that was spent outside the gate."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import Annotated, Any

from pydantic import AfterValidator

from earmark.spending import checks, replays, requests, votes
from earmark.spending import earlier as earlier_calls
from earmark.spending.access import budgets_on, lock_path, plan_for
from earmark.spending.apply import apply
from earmark.spending.known import Known, Proposal
from earmark.spending.labelled import labels_digest
from earmark.spending.loading import load_request, unreadable
from earmark.spending.records import Operation, Quote
from earmark.spending.references import Reference, with_reference
from earmark.spending.tables import OPERATIONS, RATES, REQUESTS
from earmark.spending.transitions import SUCCEEDED, USED
from earmark.spending.verdict import (
    Change,
    MoveApproval,
    MoveOperation,
    Put,
    Verdict,
    WakeJob,
    journal,
    proceed,
)
from earmark.store.command import command
from earmark.store.tx import Tx
from earmark.values import keys
from earmark.values.amount import Amount, AmountLike, from_micros
from earmark.values.clock import Instant, stamp
from earmark.values.data import MAX_ARGUMENTS, plain
from earmark.values.digest import digest, fingerprint
from earmark.values.errors import Conflict, Denied, InvalidInput
from earmark.values.labels import Labels
from earmark.values.names import ADMIN, Id, Path, new_id, root_of
from earmark.values.records import replace

CLOCKS_DIFFER_BY = timedelta(minutes=5)
"""A time that is at most this far ahead of the ledger's clock is taken as now."""
_NO_CLAIM = "00"


def _fields(key: Any) -> list[Any]:
    fields: list[Any] = plain(
        key if isinstance(key, tuple | list) else [key], MAX_ARGUMENTS, "The key"
    )
    if not fields or None in fields:
        raise InvalidInput("A key is a value, or a tuple of values, and none of them is None.")
    return fields


Key = Annotated[Any, AfterValidator(_fields)]


def check_reconciler(budgets: checks.Budgets, actor: str, to: str) -> None:
    if actor != ADMIN and not checks.has_role(budgets, actor, "reconcilers"):
        raise Denied(f"{actor} is not one of that budget's reconcilers, who alone may {to}.")


@command(plan=lambda a, _: plan_for(a["budget"]))
def record(
    tx: Tx,
    budget: Path,
    amount: AmountLike,
    *,
    action: Id,
    reference: Reference,
    at: Instant | None = None,
    key: Key | None = None,
    labels: Labels | None = None,
) -> Operation:
    """Book `amount` that was spent from `budget` outside the gate. No limit or freeze refuses it.

    `reference` is the receiver's own id for the payment. If any operation of that root budget has
    it, that one is returned and nothing is booked. The payment counts as a call of `action` with
    `labels`, made `at` that time or now. `key` is the value of the action's key, or a tuple with
    one value for each field: the action's call with that key is then refused as a conflict.
    """
    lock_path(tx, budget)
    budgets = budgets_on(tx, budget)
    tx.about(budget, "budget", budget, action=action, amount=amount)
    check_reconciler(budgets, tx.actor, "record")
    if (earlier := with_reference(tx, root_of(budget), reference)) is not None:
        if unreadable(tx, budgets, [earlier.budget]):
            raise Conflict("That reference is already booked, under another budget.")
        return earlier
    cost, texts = Amount.parse(amount), replays.key_texts(key)
    checks.check_units((), cost.unit, None)
    if at is not None and at > tx.now + CLOCKS_DIFFER_BY:
        raise InvalidInput(f"{stamp(at)} is in the future. Record a payment once it is made.")
    known = Known(tx.now, tx.actor, budgets, tx.ledger_id)
    known.new_quote_id, known.new_approval_id = new_id("q"), new_id("ap")
    if rates := tx.get(RATES, cost.unit):
        known.rates = rates.rates
    if key is None:
        identity = fingerprint("outside", root_of(budget), reference)
    else:
        identity = keys.keyed(budget, action, key)
    known.earlier = _last(tx, replays.first_id(identity, "", False))
    spellings = earlier_calls.Key(budget, action, key, identity)
    spellings.note(tx)
    if asked := spellings.asked(tx):
        known.requests = [load_request(tx, id) for id in asked.quote_ids]
    proposal = Proposal(action, {}, digest("args", {}), cost, labels=labels or {}, key=texts)
    verdict = recorded(proposal, identity, reference, min(at or tx.now, tx.now), known)
    operation: Operation = apply(tx, verdict)
    if asked:
        tx.delete(REQUESTS, asked)
    return operation


def _last(tx: Tx, first_id: str) -> Operation | None:
    found = tx.find(
        OPERATIONS, "id >= ? AND id < ? ORDER BY id DESC LIMIT 1", first_id, first_id + "."
    )
    return found[0] if found else None


def recorded(
    proposal: Proposal, identity: str, reference: str, at: datetime, known: Known
) -> Verdict:
    """The new operation, with the quote and the approval that every operation has. No I/O."""
    first_id = replays.first_id(identity, "", False)
    ordinal = 0 if known.earlier is None else known.earlier.ordinal + 1
    id = f"{first_id}-{ordinal:09d}" if ordinal else first_id
    quote = _quote(proposal, at, known)
    approval = replace(votes.blank(quote, known.new_approval_id), state=USED, operation_id=id)
    nothing = from_micros(0, quote.amount.unit)
    operation = Operation(
        id=id,
        state=SUCCEEDED,
        budget=quote.budget,
        actor=known.actor,
        action=quote.action,
        amount=quote.amount,
        held=nothing,
        committed=quote.amount,
        credited=nothing,
        quote_id=quote.id,
        approval_id=approval.id,
        idempotency_key=fingerprint(known.ledger_id, id),
        created_at=at,
        dispatched_at=at,
        settled_at=at,
        rates=quote.rates or None,
        args_digest=quote.args_digest,
        claim=_NO_CLAIM,
        ordinal=ordinal,
        retry_of=first_id if ordinal else None,
        labels=quote.labels,
        key=quote.key,
        reference=reference,
        outside=True,
    )
    facts = {"action": quote.action, "amount": quote.amount, "budget": quote.budget}
    changes: list[Change] = [
        Put(quote),
        MoveApproval(quote, None, approval),
        MoveOperation(known.budgets, None, operation),
        journal(
            quote.budget,
            "operation.recorded",
            id,
            **facts,
            paid_at=stamp(at),
            digest=quote.digest,
            labels=labels_digest(quote),
        ),
    ]
    for request in known.requests:
        changes += requests.withdraw(request, "it was paid outside the gate")
        changes.append(WakeJob(request.quote))
    return proceed(operation, *changes)


def _quote(proposal: Proposal, at: datetime, known: Known) -> Quote:
    """It has lapsed from the start, so nobody can approve it for another payment."""
    quote = Quote(
        id=known.new_quote_id,
        budget=known.budgets[-1].path,
        proposer=known.actor,
        action=proposal.action,
        args=proposal.args,
        args_digest=proposal.args_digest,
        resource=None,
        version=None,
        amount=proposal.amount,
        rates=dict(known.rates),
        expires_at=at,
        digest="",
        created_at=at,
        lapsed=True,
        labels=dict(proposal.labels),
        key=proposal.key,
    )
    return replace(quote, digest=checks.quote_digest(quote))
