"""The commands that are served, under the headings of the OpenAPI document."""

from __future__ import annotations

from typing import Any

from earmark.admission import events, jobs, policy, resources, routed, schedules, sources, workflows
from earmark.admission import queries as admitted
from earmark.audit import export, find, refused, report, retention, verify, why
from earmark.notifications import settings as notifications
from earmark.spending import (
    approvals,
    budgets,
    callbacks,
    calls,
    due,
    estimates,
    grants,
    inbox,
    operations,
    outside,
    quotes,
    references,
    rule_commands,
    settlement,
    unused,
)
from earmark.spending import queries as spent
from earmark.store.command import Command
from earmark.tokens import commands as tokens

INTERNAL = "Python client only"
"""What actions, workers and the command line need. OpenAPI leaves them out, and older clients
still rely on them."""

GROUPS: dict[str, tuple[Command[..., Any], ...]] = {
    "Budgets": (
        budgets.set_budget,
        rule_commands.set_rule,
        rule_commands.remove_rule,
        rule_commands.rules,
        budgets.set_rate,
        budgets.freeze,
        budgets.unfreeze,
        budgets.open_task,
        spent.budget,
        spent.budgets,
        spent.balances,
        resources.set_resource,
        resources.resource,
    ),
    "Approvals": (
        quotes.quote,
        inbox.review,
        approvals.approve,
        approvals.reject,
        approvals.revoke,
        grants.grant,
        grants.grants,
        grants.revoke_grant,
        inbox.inbox,
    ),
    "Operations": (
        calls.begin_call,
        settlement.end_call,
        operations.reserve,
        operations.claim_dispatch,
        settlement.settle,
        operations.cancel,
        settlement.begin_lookup,
        settlement.end_lookup,
        settlement.resolve,
        settlement.credit,
        settlement.reverse,
        outside.record,
        spent.operation,
        spent.operations,
    ),
    "Events": (
        sources.set_source,
        sources.sources,
        schedules.set_schedule,
        schedules.schedules,
        events.deliver,
        events.deliver_many,
        events.position,
        events.readmit,
        admitted.events,
    ),
    "Jobs": (
        workflows.set_workflow,
        workflows.workflows,
        admitted.due_jobs,
        jobs.claim_job,
        jobs.renew_job,
        jobs.save_job,
        jobs.finish_job,
        jobs.cancel_job,
        jobs.retry_job,
        admitted.job,
        admitted.jobs,
    ),
    "Administration": (
        tokens.whoami,
        tokens.register_token,
        tokens.revoke_token,
        tokens.tokens,
        notifications.set_notification,
        notifications.remove_notification,
        notifications.notifications,
        policy.apply_policy,
        find.find,
        report.report,
        why.why,
        verify.verify,
    ),
    INTERNAL: (
        references.referenced,
        estimates.estimated,
        unused.unused_limits,
        due.due_lookups,
        due.take_lookups,
        due.release_expired,
        callbacks.due_callbacks,
        callbacks.take_callbacks,
        callbacks.end_callback,
        jobs.claim_jobs,
        jobs.put_off_job,
        jobs.resume_jobs,
        resources.record_reading,
        schedules.fire_schedules,
        sources.source,
        routed.deliver_routed,
        export.export_page,
        find.find_described,
        retention.prune_batch,
        refused.refused_in,
    ),
}
COMMANDS = {command.name: command for group in GROUPS.values() for command in group}


def keeps_reply(command: Command[..., Any]) -> bool:
    """Whether its answer is stored under an Idempotency-Key. A reservation's id is such a key."""
    return command.writes and not command.rechecks and command is not operations.reserve
