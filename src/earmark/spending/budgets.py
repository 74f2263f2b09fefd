"""Commands that shape the tree of budgets."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Annotated, Any

from pydantic import Field, PlainValidator

from earmark.spending import checks, votes
from earmark.spending.access import budgets_on, existing, lock_path
from earmark.spending.apply import apply
from earmark.spending.approvals import NO_REASON
from earmark.spending.records import Budget, Rates
from earmark.spending.recounts import put_budget
from earmark.spending.tables import BUDGETS, RATES
from earmark.spending.visibility import note_roles
from earmark.store.command import command
from earmark.store.journal import LEDGER_WIDE
from earmark.store.tx import Tx, root_lock
from earmark.values.amount import CALLS, Amount, AmountLike, exact_number, unit_name
from earmark.values.data import number_text
from earmark.values.errors import Conflict, InvalidInput
from earmark.values.limit import Limit, LimitLike, Zone, span_of
from earmark.values.names import ADMIN, KEEP, Names, Path, Text, given
from earmark.values.records import replace
from earmark.values.validation import OneOrMany

MAX_LIMITS = 20
MAX_RATES = 50
Limits = Annotated[LimitLike | Sequence[LimitLike], OneOrMany(LimitLike, MAX_LIMITS)]
Thresholds = Annotated[AmountLike | Sequence[AmountLike], OneOrMany(AmountLike, MAX_LIMITS)]


def _rate(rate: Decimal | int | float | str) -> Decimal:
    number = exact_number(rate)
    if not Decimal("1e-18") <= number <= 10**12 or len(number.as_tuple().digits) > 40:
        raise InvalidInput("A rate must be from 10^-18 to 10^12, with at most 40 digits.")
    return Decimal(number_text(number))


Rate = Annotated[Decimal | int | float | str, PlainValidator(_rate, json_schema_input_type=str)]


@command(may_be_slow=True)
def set_budget(
    tx: Tx,
    path: Path,
    *,
    limits: Limits | None = KEEP,
    spenders: Names | None = KEEP,
    approvers: Names | None = KEEP,
    reconcilers: Names | None = KEEP,
    approve_above: Thresholds | None = KEEP,
    quorum: Annotated[int, Field(ge=1, le=100, strict=True)] | None = KEEP,
    timezone: Zone | None = KEEP,
) -> Budget:
    """Create or change a budget. An omitted field stays as it is, and None clears it.

    `path` is its place in the tree, such as "acme/support". A call under it must fit each of
    `limits`, such as "100 USD/day", whose calendar windows are in `timezone`. A call above
    `approve_above` needs `quorum` approvers.

    The roles are lists of actors, and hold for all that is under the budget. `spenders` may open
    tasks and spend. `approvers` may answer requests and resolve unknown operations. `reconcilers`
    may reconcile anyone's operations, and credit, reverse and record payments.
    """
    tx.require_admin("set a budget")
    settings = {
        "limits": limits,
        "spenders": spenders,
        "approvers": approvers,
        "reconcilers": reconcilers,
        "approve_above": approve_above,
        "quorum": quorum,
        "timezone": timezone,
    }
    return declare(tx, path, settings, change_budget)


def declare(
    tx: Tx,
    path: str,
    settings: Mapping[str, Any],
    store: Callable[[Tx, Budget | None, Budget], Budget],
) -> Budget:
    """Give a budget the arguments of `set_budget`. `store` may change its rules in the same step."""
    lock_path(tx, path)
    if "/" in path:
        budgets_on(tx, path.rpartition("/")[0])
    before, changes = tx.get(BUDGETS, path), given(Budget(path), **settings)
    budget = store(tx, before, with_settings(before or Budget(path), changes))
    if budget != before:
        tx.record(path, "budget.set", path, **changes)
    return budget


def with_settings(before: Budget, changes: Mapping[str, Any]) -> Budget:
    budget = replace(before, declared=True, **changes)
    # A task that an admin sets is an ordinary budget, and no longer its opener's alone.
    return replace(budget, owner=None) if budget.job_id is None else budget


def change_budget(tx: Tx, before: Budget | None, after: Budget) -> Budget:
    """Check and store what an admin has set, rules included."""
    check_budget(existing(tx, after.path.rpartition("/")[0]) if "/" in after.path else [], after)
    if before is not None and (after, after.rules) == (before, before.rules):
        return before
    budget = put_budget(tx, before, after)
    note_roles(tx, before, budget)
    return budget


def check_budget(above: checks.Budgets, budget: Budget) -> None:
    _check(budget)
    for rule in budget.rules:
        checks.check_rule(rule, votes.approvers([*above, budget]))


def _check(budget: Budget) -> None:
    if len({(limit.amount.unit, span_of(limit)) for limit in budget.limits}) < len(budget.limits):
        raise InvalidInput(f"{budget.path} has two limits for one unit and window. Keep one.")
    units = [threshold.unit for threshold in budget.approve_above]
    if len(set(units)) < len(units) or CALLS in units:
        raise InvalidInput(f"{budget.path}: approve_above takes one amount a unit, and no calls.")
    if ADMIN in budget.spenders:
        raise InvalidInput(f"{budget.path}: 'admin' may not spend. Give the agent its own name.")


@command()
def set_rate(tx: Tx, unit: str, to: str, rate: Rate | None) -> None:
    """Say that 1 `unit` is worth `rate` of `to`, for quotes made from now on. None removes it."""
    tx.require_admin("set a rate")
    unit, to = unit_name(unit), unit_name(to)
    if unit == to or CALLS in (unit, to):
        raise InvalidInput("A rate is between two different units, and 'calls' has none.")
    tx.lock(root_lock(LEDGER_WIDE))
    before = (tx.get(RATES, unit) or Rates(unit, {})).rates
    rates = {name: Decimal(r) for name, r in {**before, to: rate}.items() if r is not None}
    if len(rates) > MAX_RATES:
        raise InvalidInput(f"{unit} may have {MAX_RATES} rates. Remove one that is not used.")
    if rates != before:
        tx.put(RATES, Rates(unit, rates))
        tx.record(LEDGER_WIDE, "rate.set", f"{unit}/{to}", rate=rate)


@command()
def freeze(tx: Tx, path: Path, *, reason: Text = NO_REASON) -> Budget:
    """Stop all new reservations and dispatches under a budget. Evidence is still recorded.

    `path` is the budget. Callers that are refused are told `reason`.
    """
    return _set_frozen(tx, path, reason)


@command()
def unfreeze(tx: Tx, path: Path) -> Budget:
    """Lift the freeze of the budget at `path`. A freeze above or below it stays."""
    return _set_frozen(tx, path, None)


def _set_frozen(tx: Tx, path: str, reason: str | None) -> Budget:
    tx.require_admin("freeze or unfreeze a budget")
    lock_path(tx, path)
    budget = budgets_on(tx, path)[-1]
    if budget.frozen == reason:
        return budget
    tx.record(path, "budget.unfrozen" if reason is None else "budget.frozen", path, reason=reason)
    return tx.put(BUDGETS, replace(budget, frozen=reason, declared=True))


@command(try_without_lock=True, label="task")
def open_task(tx: Tx, path: Path, limit: Limits | None = None) -> Budget:
    """Open the task `path` under a budget, or enter it if it is there.

    `limit` is the task's own, beside those above it. A task keeps the limit that it was opened with.
    """
    budgets = existing(tx, path)
    is_new = not budgets or budgets[-1].path != path
    if budgets:
        tx.about(path, "budget", path)
    if is_new:
        budgets = budgets_on(tx, path.rpartition("/")[0] or path)
    checks.check_spender(budgets, tx.actor)
    nearest = budgets[-1]
    if nearest.job_id is not None and (lost := tx.ports.jobs.lease_refusal(tx, nearest.job_id)):
        apply(tx, lost)
    if is_new:
        lock_path(tx, path)
        task = new_task(nearest, path, tx.actor, limit, nearest.job_id)
        tx.record(path, "budget.opened", path, limits=task.limits)
        return tx.put(BUDGETS, task)
    if limit and nearest.owner is None and not _was_opened_by_caller(tx, path):
        raise Conflict(
            f"{path} is a budget with limits of its own, so this limit would not apply. "
            f"Open a task under it, such as '{path}/task-1'."
        )
    return nearest


def _was_opened_by_caller(tx: Tx, path: str) -> bool:
    """An admin may set a task to raise its limit, and its opener must still be able to enter it."""
    opening = "subject = ? AND kind = 'budget.opened' AND actor = ?"
    return bool(tx.rows(f"SELECT 1 FROM journal WHERE {opening} LIMIT 1", path, tx.actor))


def new_task(
    parent: Budget,
    path: str,
    owner: str,
    limits: Sequence[Limit | Amount | str] | Limit | Amount | None,
    job_id: str | None,
) -> Budget:
    listed = [limits] if isinstance(limits, Limit | Amount | str) else limits or ()
    parsed = tuple(limit if isinstance(limit, Limit) else Limit.parse(limit) for limit in listed)
    task = Budget(path, parsed, timezone=parent.timezone, owner=owner, job_id=job_id)
    _check(task)
    return task
