"""Making a quote."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import Annotated, Any

from pydantic import AfterValidator

from earmark.spending import checks
from earmark.spending.access import budgets_on, intact, load_resource, lock_path, plan_for
from earmark.spending.records import Quote, Resource
from earmark.spending.tables import QUOTES, RATES
from earmark.store.command import command
from earmark.store.tx import Tx
from earmark.values.amount import Amount, AmountLike
from earmark.values.clock import Instant
from earmark.values.data import MAX_ARGUMENTS, plain
from earmark.values.digest import digest
from earmark.values.errors import Conflict
from earmark.values.names import Id, Path, new_id
from earmark.values.records import replace

LIFE = timedelta(hours=24)
Args = Annotated[dict[str, Any], AfterValidator(lambda a: plain(a, MAX_ARGUMENTS, "The arguments"))]


def draft(
    tx: Tx,
    budgets: checks.Budgets,
    amount: Amount,
    action: str,
    args: dict[str, Any],
    args_digest: str,
    resource: Resource | None,
    expires_at: datetime | None = None,
    id: str | None = None,
) -> Quote:
    """The caller's quote at today's rates and version, not yet stored."""
    rates = tx.get(RATES, amount.unit)
    quote = Quote(
        id=id or new_id("q"),
        budget=budgets[-1].path,
        proposer=tx.actor,
        action=action,
        args=args,
        args_digest=args_digest,
        resource=resource.id if resource else None,
        version=resource.version if resource else None,
        amount=amount,
        rates=dict(rates.rates) if rates else {},
        expires_at=expires_at or tx.now + LIFE,
        digest="",
        created_at=tx.now,
        job_id=budgets[-1].job_id,
    )
    checks.check_units(budgets, amount.unit, quote.rates)
    return replace(quote, digest=checks.quote_digest(quote))


def store(tx: Tx, quote: Quote) -> Quote:
    facts = {"action": quote.action, "amount": quote.amount, "digest": quote.digest}
    tx.record(quote.budget, "quote.made", quote.id, budget=quote.budget, **facts)
    return tx.put(QUOTES, quote)


@command(plan=lambda a, _: plan_for(a["budget"], a.get("resource")))
def quote(
    tx: Tx,
    budget: Path,
    amount: AmountLike,
    *,
    action: Id,
    args: Args | None = None,
    resource: Id | None = None,
    expires_at: Instant | None = None,
    id: Id | None = None,
) -> Quote:
    """Propose one exact action at one price, for 24 hours unless told. It holds no money."""
    lock_path(tx, budget, resource)
    budgets = budgets_on(tx, budget)
    tx.about(budget, "budget", budget, action=action, amount=amount)
    checks.check_spender(budgets, tx.actor)
    subject = load_resource(tx, resource)
    checks.check_allowed(subject, tx.actor)
    earlier = tx.get(QUOTES, id) if id else None
    args = args or {}
    cost, content = Amount.parse(amount), digest("args", args)
    if earlier is not None:
        asked = replace(
            intact(earlier),
            budget=budget,
            proposer=tx.actor,
            action=action,
            args_digest=content,
            resource=resource,
            amount=cost,
            expires_at=expires_at or earlier.expires_at,
        )
        if asked != earlier:
            raise Conflict(f"The id {id} belongs to a quote with other content. Use a new id.")
        return earlier
    made = draft(tx, budgets, cost, action, args, content, subject, expires_at, id)
    checks.check_fresh(made, tx.now)
    return store(tx, made)
