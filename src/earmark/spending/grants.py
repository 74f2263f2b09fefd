"""Standing approvals: making, listing and revoking them."""

from __future__ import annotations

from datetime import timedelta

from earmark.spending import checks, counters, meters, people, votes
from earmark.spending.access import budgets_on, check_reader, lock_path
from earmark.spending.apply import write
from earmark.spending.approvals import requests_of_jobs
from earmark.spending.known import Known
from earmark.spending.loading import live_grants
from earmark.spending.records import Grant
from earmark.spending.rule_commands import Actions, Matching, digested
from earmark.spending.tables import BUDGETS, GRANTS
from earmark.spending.verdict import WakeJob
from earmark.store.command import command, query
from earmark.store.tx import Tx
from earmark.values.amount import Amount, AmountLike, from_micros
from earmark.values.clock import Duration, duration, stamp, to_micros
from earmark.values.errors import Denied, InvalidInput, NotFound
from earmark.values.names import ADMIN, Id, Path, Text, new_id
from earmark.values.records import replace

MAX_GRANTS = 100
MAX_LIFE = timedelta(days=31)


@command()
def grant(
    tx: Tx,
    budget: Path,
    limit: AmountLike,
    *,
    expires_in: Duration,
    actions: Actions | None = None,
    where: Matching | None = None,
    note: Text | None = None,
) -> Grant:
    """Cast your vote in advance on calls under `budget`, until they have used `limit` in all.

    It lasts for `expires_in`, in seconds or as a timedelta, and at most 31 days. It covers the calls
    that match `actions` and every entry of `where`, as a rule does. `note` says what it is for.
    """
    lock_path(tx, budget)
    budgets = budgets_on(tx, budget)
    tx.about(budget, "budget", budget)
    if not votes.can_be_asked(budgets, tx.actor):
        raise Denied(f"{tx.actor} is not asked about that budget's calls, so has no vote to grant.")
    if (life := duration(expires_in)) > MAX_LIFE:
        raise InvalidInput(
            f"A grant lasts at most {MAX_LIFE.days} days. Give a shorter expires_in."
        )
    if len(live_grants(tx, budgets[-1:])) >= MAX_GRANTS:
        raise InvalidInput(f"A budget may have {MAX_GRANTS} grants at once. Revoke one.")
    checks.check_globs(where or {}, "The grant")
    amount, ends = Amount.parse(limit), tx.now + life
    made = Grant(new_id("gr"), budget, tx.actor, amount, tx.now, ends, tuple(actions or ()))
    made = tx.put(GRANTS, replace(made, where=dict(where or {}), note=note))
    tx.put(
        BUDGETS, replace(budgets[-1], granted_until=max(ends, budgets[-1].granted_until or ends))
    )
    facts = {"limit": amount, "expires_at": stamp(ends), "actions": actions, "note": note}
    tx.record(budget, "grant.made", made.id, budget=budget, where=digested(made.where), **facts)
    _wake_jobs(tx, made)
    return replace(made, left=amount)


def _wake_jobs(tx: Tx, made: Grant) -> None:
    for quote, _ in requests_of_jobs(tx, made.budget):
        known = Known(tx.now, tx.actor, budgets_on(tx, quote.budget))
        if people.covers(made, quote, known) and votes.counts(known.budgets, quote, made.by):
            write(tx, [WakeJob(quote)])


@query
def grants(tx: Tx, budget: Path) -> list[Grant]:
    """The grants made on `budget` that are in force, the first to expire first.

    A person who is only named by a rule sees their own.
    """
    budgets = budgets_on(tx, budget)
    if not votes.can_be_asked(budgets, tx.actor):
        check_reader(tx, budgets)
    sees_all = checks.may_read(budgets, tx.actor)
    found = [one for one in live_grants(tx, budgets[-1:]) if sees_all or one.by == tx.actor]
    return [with_left(tx, one) for one in sorted(found, key=lambda one: (one.expires_at, one.id))]


@command()
def revoke_grant(tx: Tx, id: Id) -> Grant:
    """End the grant `id` now. What it approved and is not yet dispatched will not be."""
    if (found := tx.get(GRANTS, id)) is None:
        raise NotFound(f"There is no grant {id}. `earmark grants` lists them.")
    lock_path(tx, found.budget)
    tx.about(found.budget, "grant", id, budget=found.budget)
    approver = checks.has_role(budgets_on(tx, found.budget), tx.actor, "approvers")
    if tx.actor not in (ADMIN, found.by) and not approver:
        raise Denied("Only its maker, its budget's approvers or an admin may revoke a grant.")
    if found.revoked_at is None:
        found = tx.put(GRANTS, replace(found, revoked_at=tx.now))
        tx.record(found.budget, "grant.revoked", id, budget=found.budget)
    return with_left(tx, found)


def with_left(tx: Tx, one: Grant) -> Grant:
    meter = meters.grant_meter(budgets_on(tx, one.budget)[0], meters.grant_name(one))
    used = meters.use(meter, meter.limits[0], counters.load(tx, [meter]), to_micros(tx.now))
    left = max(one.limit.micros - used.held - used.committed, 0)
    return replace(one, left=from_micros(left, one.limit.unit))
