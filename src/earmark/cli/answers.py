"""A person's answers: `inbox`, `approve`, `reject`, `revoke` and `resolve`."""

from __future__ import annotations

from contextlib import suppress
from typing import Annotated

import typer

from earmark.cli.budgets import Reason
from earmark.cli.common import DEFAULT_DB, As, Db, Json, cell, emit, facts, opened, say, warn
from earmark.cli.lists import PAGE, Most
from earmark.cli.review import request_facts, summary_facts
from earmark.spending.approvals import NO_REASON
from earmark.spending.evidence import Applied, NoEffect
from earmark.spending.records import ApprovalState, Grant, OperationState
from earmark.spending.votes import check_not_refused
from earmark.values.errors import Conflict, InvalidInput, NotFound, escaped
from earmark.values.names import ADMIN

QuoteId = Annotated[str, typer.Argument(metavar="QUOTE", help="The quote's id, from the inbox.")]
OperationId = Annotated[str, typer.Argument(metavar="OPERATION", help="The operation's id.")]


def inbox(limit: Most = PAGE, db: Db = DEFAULT_DB, as_json: Json = False, actor: As = None) -> None:
    """List what you can answer, oldest first.

    That is approvals, unknown operations, disputes and contradictions.
    """
    with opened(db, actor) as ledger:
        items = ledger.inbox(limit=limit)
        if not items and actor not in (None, ADMIN) and not ledger.budgets():
            warn(
                f"{actor} has no role on any budget. Unless a rule asks them by name, check the name "
                "and its letter case."
            )
    if as_json:
        emit(items)
        return
    for item in items:
        say(f"{item.kind.capitalize()} {item.id}", "yellow", bold=True)
        facts(summary_facts(item))
        say()
    if len(items) >= limit:
        say(f"These are the oldest {len(items)}. Raise --limit to see any others.")
    else:
        say(f"{len(items)} waiting." if items else "Nothing is waiting for you.")


def approve(
    quote_id: QuoteId,
    digest: Annotated[
        str | None, typer.Option(help="The digest of the quote as you read it. Skips the question.")
    ] = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Show a request in full, ask, and vote for exactly what was shown."""
    with opened(db, actor) as ledger:
        item = ledger.review(quote_id)
        quote, before = item.quote, item.approval
        if before is not None:
            check_not_refused(quote, before)
        if before is None or before.state is not ApprovalState.USED:
            if digest is None or not as_json:
                say(f"Request {quote.id}", bold=True, err=as_json)
                facts(request_facts(ledger, item), err=as_json)
            question = escaped(f"Approve {quote.action} for {quote.amount}?")
            if digest is None and not _agrees(question, err=as_json):
                say("Not approved. To approve with no question, give --digest.", err=True)
                raise typer.Exit(1)
        seen = quote.digest if digest is None else digest.strip().lower()
        approval = ledger.approve(quote.id, seen)
        # It may have been revoked or withdrawn while the question was open.
        check_not_refused(quote, approval)
        if as_json:
            emit(approval)
        elif approval.state is ApprovalState.USED:
            say(f"It was already approved, and used by {approval.operation_id}. Nothing changed.")
        elif approval.state is ApprovalState.GRANTED:
            say(f"Approved: {quote.action} for {quote.amount} may go ahead.", "green")
            if quote.job_id is not None:
                say("A running `earmark worker` resumes its job.", err=True)
        else:
            item = ledger.review(quote.id)
            missing = item.votes_missing
            say(f"Your vote is recorded. It is still pending, and needs {missing} more.", "yellow")
            for reason in item.reasons:
                if reason.rule and reason.missing:
                    others = [person for person in reason.people if person not in approval.votes]
                    say(f"The rule {reason.rule} needs {reason.missing} of: {cell(others)}")


def _agrees(question: str, err: bool) -> bool:
    try:
        return typer.confirm(question, err=err)
    except typer.Abort:
        say(err=err)
        return False


def reject(
    quote_id: QuoteId,
    reason: Reason = NO_REASON,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Refuse a request for good."""
    with opened(db, actor) as ledger:
        approval = ledger.reject(quote_id, reason=reason)
    if as_json:
        emit(approval)
    else:
        say(f"{approval.quote_id} is rejected: {approval.reason}")


def revoke(
    id: Annotated[
        str, typer.Argument(metavar="ID", help="An approval's id, its quote's, or a grant's.")
    ],
    reason: Reason = NO_REASON,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Take an approval back before its dispatch, or end a grant.

    A reservation that was made with either is not dispatched.
    """
    with opened(db, actor) as ledger:
        with suppress(NotFound):  # A caller may have given an approval such an id.
            if id.startswith("gr_"):
                _show_revoked(ledger.revoke_grant(id), as_json)
                return
        try:
            latest = ledger.review(id).approval
        except NotFound:
            pass
        else:
            if latest is None:
                raise Conflict(f"Nobody has approved {id}. To refuse it: earmark reject {id}")
            id = latest.id
        approval = ledger.revoke(id, reason=reason)
    if as_json:
        emit(approval)
    else:
        say(f"The approval of {approval.quote_id} is {approval.state}: {approval.reason}")


def _show_revoked(grant: Grant, as_json: bool) -> None:
    if as_json:
        emit(grant)
    else:
        say(f"The grant {grant.id} is revoked, with {grant.left} of {grant.limit} unused.")


def resolve(
    id: OperationId,
    applied: Annotated[bool, typer.Option("--applied", help="The money moved.")] = False,
    no_effect: Annotated[
        bool, typer.Option("--no-effect", help="It did not move, and no longer can.")
    ] = False,
    amount: Annotated[
        str | None, typer.Option(help="With --applied: what it really cost, as in '32 USD'.")
    ] = None,
    reference: Annotated[
        str | None, typer.Option(help="With --applied: the provider's own id for the payment.")
    ] = None,
    note: Annotated[str, typer.Option(help="How you know, for the journal.")] = "",
    amend: Annotated[
        bool, typer.Option("--amend", help="Correct what a person settled, even downwards.")
    ] = False,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Settle an unknown, disputed or contradicted operation on your own word.

    First look for its idempotency key, which the inbox shows, in the receiver's records.
    """
    if applied == no_effect:
        raise InvalidInput("Say what happened: give either --applied or --no-effect.")
    if no_effect and amount is not None:
        raise InvalidInput("What had no effect cost nothing. Leave --amount out, or use --applied.")
    if no_effect and reference is not None:
        raise InvalidInput("--reference names a payment that was made. Use it with --applied.")
    found_none = NoEffect(note or "a person found no effect")
    evidence = Applied(amount=amount, reference=reference) if applied else found_none
    with opened(db, actor) as ledger:
        operation = ledger.resolve(id, evidence, note=note, amend=amend)
    if as_json:
        emit(operation)
    elif operation.state is OperationState.SUCCEEDED:
        say(f"{id} has succeeded, with {operation.committed} committed.")
    elif operation.state is OperationState.RELEASED:
        say(f"{id} is released, and the money that it held is available again.")
    else:
        say(f"{id} is {operation.state}, and holds {operation.held}.")
