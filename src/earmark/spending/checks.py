"""Who may spend, whether a quote still stands, and what an operation counts for. No I/O."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Literal

from earmark.spending.records import Budget, Operation, OperationState, Quote, Resource, Rule
from earmark.values.amount import ATTEMPTS, CALLS, ONE, Amount, converted
from earmark.values.clock import stamp
from earmark.values.digest import digest
from earmark.values.errors import Denied, Expired, InvalidInput, NotFound, ResourceChanged
from earmark.values.names import ADMIN
from earmark.values.records import replace

Budgets = Sequence[Budget]
"""Every budget on one path, from the root down."""
Role = Literal["spenders", "approvers", "reconcilers"]
PinnedRates = Mapping[str, Decimal] | None


def has_role(budgets: Budgets, actor: str, role: Role) -> bool:
    return any(actor in getattr(budget, role) for budget in budgets)


def may_read(budgets: Budgets, actor: str) -> bool:
    return actor == ADMIN or any(
        actor in b.spenders or actor in b.approvers or actor in b.reconcilers for b in budgets
    )


def check_spender(budgets: Budgets, actor: str) -> None:
    if actor == ADMIN:
        raise Denied(
            "An admin may not propose or open a task. Use ledger.acting_as(NAME), with a NAME "
            "from the budget's spenders."
        )
    if not has_role(budgets, actor, "spenders"):
        raise Denied(
            f"{actor} may not spend from {budgets[-1].path}. An admin can add it to the spenders."
        )
    for budget in budgets:
        if budget.owner not in (None, actor):
            raise Denied(f"The task {budget.path} belongs to another actor. Open one of your own.")


def check_owner(actor: str, proposer: str) -> None:
    if actor not in (proposer, ADMIN):
        raise Denied(
            f"That belongs to another actor, and {actor} may only use its own. Ask an admin."
        )


def check_own_spending(budgets: Budgets, actor: str, proposer: str) -> None:
    check_owner(actor, proposer)
    if actor != ADMIN:
        check_spender(budgets, actor)


def check_approver(budgets: Budgets, actor: str, proposer: str) -> None:
    if actor == proposer:
        raise Denied(f"{actor} proposed this, so another approver must decide.")
    if actor != ADMIN and not has_role(budgets, actor, "approvers"):
        raise Denied(f"{actor} is not one of that budget's approvers. Ask one of them.")


def check_globs(matching: Mapping[str, Sequence[str]], whose: str) -> None:
    for name, globs in matching.items():
        if not globs:
            raise InvalidInput(
                f"{whose} has no glob for {name} in `where`, so it covers nothing. Add one."
            )


def check_rule(rule: Rule, approvers: Sequence[str]) -> None:
    """Refuse a rule that cannot mean what its author meant."""
    name = f"The rule {rule.name}"
    check_globs(rule.where, name)
    if rule.first and not rule.per:
        raise InvalidInput(
            f'{name} has `first`, so it needs `per`: first for each what? Add it, as in per = "payee".'
        )
    if rule.first and rule.limit:
        raise InvalidInput(f"{name} has both `first` and `limit`. Make them two rules.")
    if rule.quorum and not rule.ask:
        raise InvalidInput(f"{name} has a quorum, but asks nobody. Add `ask`, or remove `quorum`.")
    people = set(rule.ask if isinstance(rule.ask, tuple) else approvers)
    if (rule.quorum or 0) > len(people):
        whom = "it names" if isinstance(rule.ask, tuple) else "are approvers, admin included"
        raise InvalidInput(
            f"{name} has a quorum of {rule.quorum}, which the {len(people)} that {whom} cannot "
            "reach. Lower the quorum, or add people."
        )


def check_not_frozen(budgets: Budgets) -> None:
    for budget in budgets:
        if budget.frozen is not None:
            raise Denied(
                f"{budget.path} is frozen: {budget.frozen}. An admin can unfreeze it.",
                reason=budget.frozen,
            )


def check_allowed(resource: Resource | None, actor: str) -> None:
    if resource is None:
        return
    if not resource.allowed or (resource.actors is not None and actor not in resource.actors):
        raise Denied(f"The resource {resource.id} is not allowed to {actor}. Ask an admin.")


def check_recorded(id: str | None, resource: Resource | None) -> None:
    if id is not None and resource is None:
        raise NotFound(f"There is no resource {id}. An admin can record it with set_resource.")


def check_resource(id: str | None, resource: Resource | None, actor: str) -> None:
    check_recorded(id, resource)
    check_allowed(resource, actor)


def check_version(resource: Resource | None, version: int | str | None) -> None:
    if resource is not None and resource.version != version:
        raise ResourceChanged(
            f"The resource {resource.id} has moved from version {version} to {resource.version}. "
            "Read it again before you act.",
            resource=resource.id,
            version=resource.version,
        )


def is_expired(expires_at: datetime | None, now: datetime) -> bool:
    return expires_at is not None and now >= expires_at


def has_lapsed(quote: Quote, now: datetime) -> bool:
    return quote.lapsed or is_expired(quote.expires_at, now)


def newly_lapsed(quote: Quote, now: datetime) -> Quote | None:
    """A quote to store as expired, so that a clock which jumps back cannot revive it."""
    return replace(quote, lapsed=True) if has_lapsed(quote, now) and not quote.lapsed else None


def check_fresh(quote: Quote, now: datetime) -> None:
    if has_lapsed(quote, now):
        raise Expired(f"The quote {quote.id} expired at {stamp(quote.expires_at)}. Quote again.")
    if quote.args is None:
        raise Expired(f"The arguments of the quote {quote.id} were pruned. Quote again.")


def quote_digest(quote: Quote) -> str:
    return digest(
        "quote",
        {
            "id": quote.id,
            "budget": quote.budget,
            "proposer": quote.proposer,
            "action": quote.action,
            "args": quote.args_digest,
            "resource": quote.resource,
            "version": quote.version,
            "amount": quote.amount.value,
            "unit": quote.amount.unit,
            "rates": quote.rates,
            "expires_at": quote.expires_at.isoformat(timespec="microseconds")[:26] + "Z",
        },
    )


def worth(micros: int, unit: str, rates: PinnedRates, target: str) -> int | None:
    """An amount in the `target` unit, or None if nothing relates the two."""
    if unit == target:
        return micros
    return converted(micros, rates[target]) if rates and target in rates else None


def check_units(
    budgets: Budgets, unit: str, rates: PinnedRates, also: Iterable[Amount] | None = None
) -> None:
    """A budget that limits money must be able to count this money."""
    counted = (CALLS, *[amount.unit for amount in also or ()])
    if unit == CALLS:
        raise InvalidInput("'calls' counts operations, so it cannot be a cost. Use '0 USD'.")
    for budget in budgets:
        units = [limit.amount.unit for limit in budget.limits if limit.amount.unit not in counted]
        limits_money = units.count(ATTEMPTS) < len(units)
        if limits_money and all(worth(0, unit, rates, target) is None for target in units):
            raise InvalidInput(
                f"{budget.path} has no limit in {unit}, and no rate from {unit} to a unit that it "
                "limits. Quote in its unit, or have an admin add a limit or call set_rate."
            )


def _whole(state: OperationState, micros: int) -> tuple[int, int, int]:
    if state is OperationState.SUCCEEDED:
        return 0, micros, 0
    return (0, 0, micros) if state is OperationState.RELEASED else (micros, 0, 0)


def share(operation: Operation, unit: str) -> tuple[int, int, int] | None:
    """What an operation adds to held, committed and released in `unit`, if it counts there."""
    state = operation.state
    if unit == CALLS:
        return _whole(state, ONE)
    held, spent = operation.held.micros, operation.committed.micros
    unspent = max(operation.amount.micros - spent, 0) if operation.settled_at else 0
    net = spent - operation.credited.micros
    if unit == operation.amount.unit:
        return held, net, unspent
    for other in operation.also or ():
        if other.unit == unit:
            return _whole(state, other.micros)
    if not operation.rates or (rate := operation.rates.get(unit)) is None:
        if unit != ATTEMPTS:
            return None
        was_sent = state is OperationState.RELEASED and operation.dispatched_at is not None
        return _whole(OperationState.SUCCEEDED if was_sent else state, ONE)
    return converted(held, rate), converted(net, rate), converted(unspent, rate)
