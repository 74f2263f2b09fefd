"""Making a quote."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator

from earmark.spending import checks, decide, requests
from earmark.spending.access import budgets_on, intact, load_resource, lock_path, plan_for
from earmark.spending.apply import apply, write
from earmark.spending.known import Known, Proposal
from earmark.spending.labelled import with_task_labels
from earmark.spending.records import Quote
from earmark.spending.tables import QUOTES, RATES
from earmark.spending.verdict import Verdict, refuse
from earmark.store.command import command
from earmark.store.tx import Tx
from earmark.values.amount import CALLS, Amount, AmountLike
from earmark.values.clock import Instant
from earmark.values.data import MAX_ARGUMENTS, plain
from earmark.values.digest import digest
from earmark.values.errors import Conflict, EarmarkError, InvalidInput
from earmark.values.labels import Labels
from earmark.values.names import Id, Path, new_id
from earmark.values.records import replace
from earmark.values.validation import OneOrMany

Amounts = Annotated[Sequence[AmountLike], OneOrMany(AmountLike, 4)]
Args = Annotated[dict[str, Any], AfterValidator(lambda a: plain(a, MAX_ARGUMENTS, "The arguments"))]


def measures(amounts: Sequence[Amount | str], cost: Amount | None = None) -> tuple[Amount, ...]:
    """Amounts in different units, none of them that of `cost`."""
    parsed = tuple(map(Amount.parse, amounts))
    if parsed and len({a.unit for a in parsed} - {CALLS, cost and cost.unit}) < len(parsed):
        raise InvalidInput("Give one amount for each other unit, and none in calls.")
    return parsed


def add_task_labels(
    tx: Tx, budgets: checks.Budgets, proposal: Proposal, of_task: Mapping[str, str] | None
) -> Verdict | None:
    """Give a proposal the labels of its task and of its job, or say why it is refused."""
    job_id = budgets[-1].job_id
    for labels in (of_task, job_id and tx.ports.jobs.labels(tx, job_id)):
        try:
            proposal.labels = with_task_labels(proposal.labels, labels or {})
        except EarmarkError as refusal:
            # Otherwise anybody could test a guess at the labels of another's job.
            checks.check_spender(budgets, tx.actor)
            return refuse(refusal)
    return None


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
    labels: Labels | None = None,
) -> Quote:
    """Propose one exact `action` with its `args`, at one `amount` from `budget`. It holds no money.

    It pins the version of `resource`, and lasts until `expires_at` or for 24 hours. Asking again with
    the same `id` is a replay. `labels` say what it is about, for rules, search and reports.
    """
    lock_path(tx, budget, resource)
    budgets = budgets_on(tx, budget)
    tx.about(budget, "budget", budget, action=action, amount=amount)
    checks.check_spender(budgets, tx.actor)
    subject = load_resource(tx, resource)
    checks.check_allowed(subject, tx.actor)
    earlier = tx.get(QUOTES, id) if id else None
    args = args or {}
    cost, content = Amount.parse(amount), digest("args", args)
    proposal = Proposal(action, args, content, cost, resource, labels or {})
    if denied := add_task_labels(tx, budgets, proposal, None):
        apply(tx, denied)
    if earlier is not None:
        asked = replace(
            intact(earlier),
            budget=budget,
            proposer=tx.actor,
            action=action,
            args_digest=content,
            resource=resource,
            amount=cost,
            labels=earlier.labels if earlier.erased else dict(proposal.labels),
            expires_at=expires_at or earlier.expires_at,
        )
        if asked != earlier:
            raise Conflict(f"The id {id} belongs to a quote with other content. Use a new id.")
        return earlier
    rates = tx.get(RATES, cost.unit)
    known = Known(tx.now, tx.actor, budgets, resource=subject, new_quote_id=id or new_id("q"))
    known.rates = rates.rates if rates else {}
    made = decide.draft(proposal, known, expires_at)
    checks.check_fresh(made, tx.now)
    write(tx, requests.store(made))
    return made
