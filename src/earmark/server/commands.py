"""The commands that are served, under the headings of the OpenAPI document.

A command that is a method of `Ledger` is served for that reason. Only the others are listed here.
"""

from __future__ import annotations

from typing import Any

from earmark.admission import jobs, policy, resources, routed, schedules, sources
from earmark.audit import export, find, forget, matching, refused, retention
from earmark.backtest.command import backtest
from earmark.ledger.front import SERVED
from earmark.spending import (
    budgets,
    callbacks,
    calls,
    due,
    estimates,
    following,
    operations,
    references,
    settlement,
    unused,
)
from earmark.store.command import Command
from earmark.tokens import commands as tokens

INTERNAL = "Python client only"
"""What actions, workers and the command line need. OpenAPI leaves them out, and older clients
still rely on them."""

_WITH_NO_METHOD: dict[str, tuple[Command[..., Any], ...]] = {
    "Budgets": (budgets.open_task,),
    "Operations": (
        calls.begin_call,
        settlement.end_call,
        settlement.begin_lookup,
        settlement.end_lookup,
    ),
    "Jobs": (jobs.save_job,),
    "Administration": (
        tokens.whoami,
        tokens.register_token,
        tokens.revoke_token,
        policy.apply_policy,
    ),
    INTERNAL: (
        references.referenced,
        following.follow_payment,
        matching.payments_named,
        matching.payments_between,
        backtest,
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
        forget.forget_batch,
        refused.refused_in,
    ),
}
GROUPS = {
    heading: (*SERVED.get(heading, ()), *_WITH_NO_METHOD.get(heading, ()))
    for heading in SERVED | _WITH_NO_METHOD
}
COMMANDS = {command.name: command for group in GROUPS.values() for command in group}


def keeps_reply(command: Command[..., Any]) -> bool:
    """Whether its answer is stored under an Idempotency-Key. A reservation's id is such a key."""
    return command.writes and not command.rechecks and command is not operations.reserve
