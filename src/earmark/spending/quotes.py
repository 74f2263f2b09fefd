"""Making a quote."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import AfterValidator

from earmark.spending import checks, decide, requests
from earmark.spending.access import budgets_on, intact, load_resource, lock_path, plan_for
from earmark.spending.apply import write
from earmark.spending.known import Known, Proposal
from earmark.spending.records import Quote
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

Args = Annotated[dict[str, Any], AfterValidator(lambda a: plain(a, MAX_ARGUMENTS, "The arguments"))]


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
    rates = tx.get(RATES, cost.unit)
    known = Known(tx.now, tx.actor, budgets, resource=subject, new_quote_id=id or new_id("q"))
    known.rates = rates.rates if rates else {}
    made = decide.draft(Proposal(action, args, content, cost, resource), known, expires_at)
    checks.check_fresh(made, tx.now)
    write(tx, requests.store(made))
    return made
