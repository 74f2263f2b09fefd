"""What each button does, and what its person is told. A form that is out of date does nothing."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from earmark.admission import events, jobs
from earmark.console.display import money, standing
from earmark.ledger.session import Session
from earmark.spending import approvals, budgets, checks, operations, settlement
from earmark.spending.access import budgets_on, load_quote, lock_operation, lock_path
from earmark.spending.approvals import NO_REASON
from earmark.spending.evidence import Applied, NoEffect
from earmark.spending.records import Approval, ApprovalState, Operation, OperationState, Quote
from earmark.store.command import command
from earmark.store.tx import Tx
from earmark.values.amount import Amount
from earmark.values.errors import Conflict, InvalidInput
from earmark.values.names import Id, Text


class Fields(dict[str, str]):
    def __missing__(self, name: str) -> str:
        raise InvalidInput(f"The form has no {name}, so nothing was done. Fill it in.")


class Form(NamedTuple):
    """`page` shows the record that the form is about, by the form's own fields."""

    page: str
    submit: Callable[[Session, Fields], Awaitable[str]]


def _unanswered(tx: Tx, quote_id: str, *still_open: ApprovalState) -> Quote:
    quote = load_quote(tx, quote_id)
    lock_path(tx, quote.budget)
    tx.about(quote.budget, "quote", quote.id)
    checks.check_approver(budgets_on(tx, quote.budget), tx.actor, quote.proposer)
    last = approvals.latest(tx, quote.id)
    if last is not None and last.state not in still_open:
        people = ", ".join(voter for voter in last.votes if voter != quote.proposer)
        answer = (
            f"{last.state}: {last.reason}"
            if last.reason
            else f"approved by {people or quote.proposer}"
        )
        raise Conflict(f"Your answer changed nothing. This request was already {answer}.")
    return quote


@command()
def approve(tx: Tx, quote_id: Id, digest: Id) -> tuple[Quote, Approval]:
    """The ledger's own answers a repeat quietly, but a person must hear that they came late."""
    quote = _unanswered(tx, quote_id, ApprovalState.PENDING)
    return quote, approvals.approve(tx, quote_id, digest)


@command()
def reject(tx: Tx, quote_id: Id, reason: Text) -> Quote:
    quote = _unanswered(tx, quote_id, ApprovalState.PENDING, ApprovalState.GRANTED)
    approvals.reject(tx, quote_id, reason=reason)
    return quote


@command()
def resolve(tx: Tx, id: Id, seen: Id, happened: bool, cost: Text | None, note: Text) -> Operation:
    """Resolve, unless evidence or another person has changed the operation since it was shown."""
    operation, path = lock_operation(tx, id)
    checks.check_approver(path, tx.actor, operation.actor)
    if standing(operation) != seen:
        raise Conflict(
            f"Your answer changed nothing. {id} changed after it was shown to you, and is "
            f"{operation.state}. Read it again."
        )
    if not happened:
        return settlement.resolve(tx, id, NoEffect(note), note=note)
    # With no cost given, the form's placeholder stands: what is committed, or else what is held.
    spent = operation.state is OperationState.SUCCEEDED
    amount: Amount | str | None = cost or (operation.committed if spent else None)
    if cost and not any(character.isalpha() for character in cost):
        amount = Amount(cost, operation.amount.unit)
    return settlement.resolve(tx, id, Applied(amount=amount), note=note)


async def _approve(session: Session, form: Fields) -> str:
    quote, approval = await session.run(approve, form["id"], form["digest"])
    what = f"{quote.action} for {money(quote.amount)}"
    if approval.state is ApprovalState.PENDING:
        return f"Your vote is recorded. {what} still needs another approver."
    return f"Approved {what}."


async def _reject(session: Session, form: Fields) -> str:
    quote = await session.run(reject, form["id"], form.get("reason") or NO_REASON)
    return f"Rejected {quote.action} for {money(quote.amount)}."


async def _revoke(session: Session, form: Fields) -> str:
    reason = form.get("reason") or NO_REASON
    approval = await session.run(approvals.revoke, form["approval"], reason=reason)
    return f"The approval is {approval.state}."


async def _resolve(session: Session, form: Fields) -> str:
    if not form.get("note"):
        raise InvalidInput("Add a note that says how you know. It is kept in the journal.")
    if form["outcome"] not in ("applied", "no_effect"):
        raise InvalidInput("Say whether it happened or not.")
    happened = form["outcome"] == "applied"
    done = await session.run(
        resolve, form["id"], form["seen"], happened, form.get("cost") or None, form["note"]
    )
    result = f"{money(done.committed)} is committed" if happened else "its money is released"
    return f"Resolved {done.action}: {result}."


async def _cancel(session: Session, form: Fields) -> str:
    operation = await session.run(operations.cancel, form["id"])
    return f"Cancelled {operation.action}: its money is released."


async def _freeze(session: Session, form: Fields) -> str:
    await session.run(budgets.freeze, form["path"], reason=form.get("reason") or NO_REASON)
    return f"Froze {form['path']}. Nothing new is reserved or dispatched under it."


async def _unfreeze(session: Session, form: Fields) -> str:
    await session.run(budgets.unfreeze, form["path"])
    return f"Unfroze {form['path']}."


async def _retry_job(session: Session, form: Fields) -> str:
    return f"The job is {(await session.run(jobs.retry_job, form['id'])).state} again."


async def _cancel_job(session: Session, form: Fields) -> str:
    job = await session.run(jobs.cancel_job, form["id"], reason=form.get("reason") or NO_REASON)
    return "The job is cancelled." if job.finished_at else "It ends once its money is settled."


async def _readmit(session: Session, form: Fields) -> str:
    decision = await session.run(events.readmit, form["source"], form["id"])
    return f"The event was decided again: {decision.outcome}."


FORMS = {
    "approve": Form("quote", _approve),
    "reject": Form("quote", _reject),
    "revoke": Form("quote", _revoke),
    "resolve": Form("operation", _resolve),
    "cancel": Form("operation", _cancel),
    "freeze": Form("budget", _freeze),
    "unfreeze": Form("budget", _unfreeze),
    "retry-job": Form("job", _retry_job),
    "cancel-job": Form("job", _cancel_job),
    "readmit": Form("event", _readmit),
}
