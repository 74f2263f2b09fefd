"""`Ledger` and `AsyncLedger`: the same methods, plain or awaited."""

from __future__ import annotations

import asyncio
from typing import ClassVar, Self

from earmark.admission import events as _events
from earmark.admission import jobs as _jobs
from earmark.admission import queries as _admitted
from earmark.admission import resources as _resources
from earmark.admission import schedules as _schedules
from earmark.admission import sources as _sources
from earmark.admission import workflows as _workflows
from earmark.audit import find as _find
from earmark.audit import forget as _forget
from earmark.audit import report as _report
from earmark.audit import retention
from earmark.audit import verify as _verify
from earmark.audit import why as _why
from earmark.ledger import flows, redelivery
from earmark.ledger import tokens as _made
from earmark.ledger.method import SERVED, Method, method
from earmark.ledger.session import Session
from earmark.ledger.task import Task
from earmark.notifications import settings as _notifications
from earmark.spending import approvals, outside, quotes, settlement
from earmark.spending import budgets as _budgets
from earmark.spending import grants as _grants
from earmark.spending import inbox as _inbox
from earmark.spending import operations as _operations
from earmark.spending import queries as _spent
from earmark.spending import rule_commands as _rules
from earmark.spending.budgets import Limits
from earmark.store.command import Backend
from earmark.tokens import commands as _tokens
from earmark.values.errors import Denied
from earmark.values.labels import Labels
from earmark.values.names import ADMIN, check_id

__all__ = ["SERVED", "AsyncLedger", "Ledger"]


class _Front:
    _blocking: ClassVar[bool] = True

    def __init__(self, backend: Backend, actor: str | None = None) -> None:
        self._session = Session(backend, actor, self._blocking)

    def acting_as(self, name: str) -> Self:
        """The same ledger under a narrower identity, which cannot widen itself again.

        `name` is the actor to act as. Only an admin may name another than itself.
        """
        actor = self._session.actor
        if actor not in (None, ADMIN, check_id(name)):
            raise Denied(f"{actor} may not act as {name}. Only an admin may act as another.")
        return type(self)(self._session.backend, check_id(name))

    def task(
        self,
        path: str,
        limit: Limits | None = None,
        *,
        lease: str | None = None,
        labels: Labels | None = None,
    ) -> Task:
        """Spend from a budget that exists, or from a child opened under one with `limit`.

        `path` is the budget's or the child's. A job's own task needs the `lease` from its claim.
        `labels` are added to every call inside the block, and a call that gives another value for
        one of them is denied.
        """
        return Task(self._session, path, limit, lease, labels)

    set_budget = method(_budgets.set_budget, "Budgets")
    set_rule = method(_rules.set_rule, "Budgets")
    remove_rule = method(_rules.remove_rule, "Budgets")
    rules = method(_rules.rules, "Budgets")
    set_rate = method(_budgets.set_rate, "Budgets")
    freeze = method(_budgets.freeze, "Budgets")
    unfreeze = method(_budgets.unfreeze, "Budgets")
    budget = method(_spent.budget, "Budgets")
    budgets = method(_spent.budgets, "Budgets")
    balances = method(_spent.balances, "Budgets")
    set_notification = method(_notifications.set_notification, "Administration")
    remove_notification = method(_notifications.remove_notification, "Administration")
    notifications = method(_notifications.notifications, "Administration")
    set_resource = method(_resources.set_resource, "Budgets")
    resource = method(_resources.resource, "Budgets")

    quote = method(quotes.quote, "Approvals")
    review = method(_inbox.review, "Approvals")
    approve = method(approvals.approve, "Approvals")
    reject = method(approvals.reject, "Approvals")
    revoke = method(approvals.revoke, "Approvals")
    grant = method(_grants.grant, "Approvals")
    grants = method(_grants.grants, "Approvals")
    revoke_grant = method(_grants.revoke_grant, "Approvals")
    inbox = method(_inbox.inbox, "Approvals")

    reserve = method(_operations.reserve, "Operations")
    dispatch = Method(flows.dispatch)
    claim_dispatch = method(_operations.claim_dispatch, "Operations")
    settle = method(settlement.settle, "Operations")
    cancel = method(_operations.cancel, "Operations")
    reconcile = Method(flows.reconcile)
    resolve = method(settlement.resolve, "Operations")
    credit = method(settlement.credit, "Operations")
    reverse = method(settlement.reverse, "Operations")
    record = method(outside.record, "Operations")
    operation = method(_spent.operation, "Operations")
    operations = method(_spent.operations, "Operations")

    set_workflow = method(_workflows.set_workflow, "Jobs")
    workflows = method(_workflows.workflows, "Jobs")
    set_schedule = method(_schedules.set_schedule, "Events")
    schedules = method(_schedules.schedules, "Events")
    set_source = method(_sources.set_source, "Events")
    sources = method(_sources.sources, "Events")
    deliver = method(_events.deliver, "Events")
    deliver_many = method(_events.deliver_many, "Events")
    position = method(_events.position, "Events")
    readmit = method(_events.readmit, "Events")
    events = method(_admitted.events, "Events")

    due_jobs = method(_admitted.due_jobs, "Jobs")
    claim_job = method(_jobs.claim_job, "Jobs")
    renew_job = method(_jobs.renew_job, "Jobs")
    finish_job = method(_jobs.finish_job, "Jobs")
    cancel_job = method(_jobs.cancel_job, "Jobs")
    retry_job = method(_jobs.retry_job, "Jobs")
    job = method(_admitted.job, "Jobs")
    jobs = method(_admitted.jobs, "Jobs")

    create_token = Method(_made.create_token)
    tokens = method(_tokens.tokens, "Administration")
    revoke_token = Method(_made.revoke_token)

    find = method(_find.find, "Administration")
    report = method(_report.report, "Administration")
    why = method(_why.why, "Administration")
    verify = method(_verify.verify, "Administration")
    prune = Method(retention.prune)
    forget = Method(_forget.forget)


class Ledger(_Front):
    """A ledger, from `earmark.connect`. It is safe to share among threads."""

    def close(self) -> None:
        """Close its connections, which every `acting_as` of it shares."""
        redelivery.close(self._session.backend)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncLedger(_Front):
    """A ledger, from `earmark.connect_async`. It never blocks the event loop."""

    _blocking = False

    async def close(self) -> None:
        """Close its connections, which every `acting_as` of it shares."""
        await asyncio.to_thread(redelivery.close, self._session.backend)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
