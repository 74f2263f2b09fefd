"""Locking and loading what every decision to spend needs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain

from earmark.spending import checks, counters, meters, rules
from earmark.spending.access import budget_rows, budgets_on, load_quote, resource_lock
from earmark.spending.known import Known, Request
from earmark.spending.labelled import Labelled
from earmark.spending.records import Grant
from earmark.spending.tables import APPROVALS_OF, GRANTS_OF, REJECTIONS_OF, RESOURCES
from earmark.store.tx import Plan, Tx, Wanted, root_lock
from earmark.values.names import is_under


def lock_spending(
    tx: Tx,
    budgets: checks.Budgets,
    resource: str | None,
    job_id: str | None,
    wanted: Iterable[Wanted] = (),
) -> Known:
    """Lock a root, a resource and a job, and load them in one round trip with the `wanted` rows."""
    plan = Plan() if job_id is None else tx.ports.jobs.plan(tx, job_id)
    if resource is not None:
        plan.add(Plan([resource_lock(resource)], [Wanted(RESOURCES, (resource,))]))
    tx.lock(root_lock(budgets[0].path), *plan.locks, wanted=chain(plan.wanted, wanted))
    known = Known(tx.now, tx.actor, budgets, tx.ledger_id)
    if resource is not None:
        known.resource = tx.get(RESOURCES, resource)
    if job_id is not None:
        known.job_refusal = tx.ports.jobs.authority_refusal(tx, job_id)
    return known


class Policy:
    """The rows that tell what limits, rules and grants say of one call."""

    def __init__(self, tx: Tx, budgets: checks.Budgets, call: Labelled) -> None:
        self._grants = live_grants(tx, budgets)
        self._meters = meters.meters_for(budgets, call)
        self._meters += [meters.grant_meter(budgets[0], meters.grant_name(g)) for g in self._grants]
        self._subjects = rules.rejection_subjects(budgets, call)

    def rows(self) -> Iterator[Wanted]:
        yield from counters.rows(self._meters)
        yield from (Wanted(REJECTIONS_OF, (subject,)) for subject in self._subjects)

    def load(self, tx: Tx, known: Known, at: datetime | None = None) -> Known:
        tx.load(self.rows())
        known.counters, known.grants = counters.load(tx, self._meters, at), self._grants
        known.rejections = [
            r for subject in self._subjects for r in tx.select(REJECTIONS_OF, subject)
        ]
        return known


def load_policy(tx: Tx, budgets: checks.Budgets, call: Labelled) -> Known:
    return Policy(tx, budgets, call).load(tx, Known(tx.now, tx.actor, budgets, tx.ledger_id))


def live_grants(tx: Tx, budgets: checks.Budgets) -> list[Grant]:
    if not (paths := [b.path for b in budgets if b.granted_until and tx.now < b.granted_until]):
        return []
    tx.load(Wanted(GRANTS_OF, (path,)) for path in paths)
    return [g for path in paths for g in tx.select(GRANTS_OF, path) if tx.now < g.expires_at]


def load_request(tx: Tx, quote_id: str) -> Request:
    approvals = sorted(tx.select(APPROVALS_OF, quote_id), key=lambda approval: approval.ordinal)
    return Request(load_quote(tx, quote_id), approvals)


def unreadable(tx: Tx, budgets: checks.Budgets, paths: Iterable[str]) -> set[str]:
    """Those of these paths on which the caller has no role. `budgets` often tell, and are at hand."""
    unsure = {
        path
        for path in paths
        if not checks.may_read([b for b in budgets if is_under(path, b.path)], tx.actor)
    }
    tx.load(row for path in unsure for row in budget_rows(path))
    return {path for path in unsure if not checks.may_read(budgets_on(tx, path), tx.actor)}
