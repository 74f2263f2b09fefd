"""What became of a payment after its call: `reverse` and `record`."""

from __future__ import annotations

from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from earmark.cli import dates
from earmark.cli.answers import OperationId
from earmark.cli.common import DEFAULT_DB, As, Db, Json, emit, opened, say, warn
from earmark.cli.options import Label, labels_in
from earmark.ledger.front import Ledger
from earmark.values.amount import Amount
from earmark.values.errors import InvalidInput


def reverse(
    id: OperationId,
    reason: Annotated[str, typer.Option(help="Why it failed, for the journal.")],
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Say that a payment which succeeded has since failed. The same call can then pay again.

    For money that came back from a payment that stands, use `earmark credit`.
    """
    with opened(db, actor) as ledger:
        operation = ledger.reverse(id, reason=reason)
    if as_json:
        emit(operation)
    else:
        say(f"{id} is reversed, and no longer counts as paid: {operation.reason}")


def record(
    budget: Annotated[str, typer.Argument(metavar="BUDGET", help="The budget that it counts in.")],
    amount: Annotated[str, typer.Argument(metavar="AMOUNT", help="What was paid: '20 USD'.")],
    action: Annotated[str, typer.Option(help="The action that it counts as, such as refund.")],
    reference: Annotated[
        str, typer.Option(help="The provider's id for it. Giving it again books nothing more.")
    ],
    at: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="When it was paid, in the budget's zone. Default: now."),
    ] = None,
    key: Annotated[
        list[str] | None,
        typer.Option(help="The action's key, so that it is not paid again. Once for each field."),
    ] = None,
    label: Label = None,
    db: Db = DEFAULT_DB,
    as_json: Json = False,
    actor: As = None,
) -> None:
    """Book money that was spent outside the gate. No limit, rule or freeze refuses it."""
    cost, labels = Amount.parse(amount), labels_in(label)
    fields = tuple(field.strip() for field in key) if key else None
    with opened(db, actor) as ledger:
        zone = ZoneInfo(ledger.budget(budget).timezone)
        paid_at = None if at is None else dates.period(at, zone)[0]
        if fields:
            _check_whole_key(ledger, budget, action, len(fields))
        found = ledger.record(
            budget, cost, action=action, reference=reference, at=paid_at, key=fields, labels=labels
        )
    if (found.amount, found.action) != (cost, action) or fields not in (None, found.key):
        warn(
            f"{found.id} already had that reference, with another amount, action or key. Nothing "
            "was booked or changed."
        )
    if as_json:
        emit(found)
    else:
        state = "reversed" if found.reversed else found.state
        say(f"{found.reference} is {found.id}: {found.action} for {found.amount}, {state}.")


def _check_whole_key(ledger: Ledger, budget: str, action: str, given: int) -> None:
    """Part of a key, or its fields joined into one, would stop no call and cannot be mended later."""
    latest = ledger.operations(budget, action=action)
    needed = min((len(made.key) for made in latest if made.key and not made.outside), default=0)
    if given < needed:
        raise InvalidInput(
            f"The key of {action} has {needed} fields, so this one would not stop a second payment. "
            "Give --key once for each field, in order, as in --key A-1 --key 2. Nothing was booked."
        )
