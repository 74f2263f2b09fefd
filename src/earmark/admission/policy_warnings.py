"""What a policy may say, but would surprise its author."""

from __future__ import annotations

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice

from earmark.admission.policy_tables import MAX_PROBLEMS, did_you_mean
from earmark.admission.records import Schedule, Workflow
from earmark.admission.rules import may_run_in
from earmark.admission.sources import Source
from earmark.admission.tables import WORKFLOWS
from earmark.spending.access import existing
from earmark.spending.checks import has_role
from earmark.spending.records import Budget, Rule
from earmark.spending.tables import BUDGETS
from earmark.store.table import Row
from earmark.store.tx import Tx
from earmark.values.data import loads
from earmark.values.errors import shown
from earmark.values.names import ADMIN

CALLS_READ = 10_000
"""How many of the latest operations, refusals and requests are searched for a rule's names."""


def warnings(tx: Tx, record: object) -> Iterator[str]:
    match record:
        case Budget():
            if record.frozen is not None:
                yield f"It stays frozen: {record.frozen}"
            for task in (above for above in existing(tx, record.path) if above.owner):
                yield f"Only {task.owner} may spend from it, since {task.path} is that actor's task."
            people = {ADMIN}.union(*(budget.approvers for budget in existing(tx, record.path)))
            if record.approve_above and record.quorum > len(people):
                yield f"Its quorum is {record.quorum}, but only {len(people)} may vote, admin included."
        case Workflow(actor=actor):
            paths = [record.budget] if record.budget else []
            if record.budgets:
                declared = tx.scan(BUDGETS, ["path"], "declared = 1")
                paths = [one.path for one in declared if may_run_in(record, one.path)] or paths
            if not paths:
                yield "Its events are denied until a budget matches one of its `budgets`."
            closed = (p for p in paths if not has_role(existing(tx, p), actor, "spenders"))
            for budget in islice(closed, 3):
                yield f"Its jobs cannot spend until {actor} is one of the spenders of {budget}."
        case Source(name=name, routes=routes):
            for route in routes:
                workflow = tx.get(WORKFLOWS, route.workflow)
                if workflow is None or name not in workflow.sources:
                    yield (
                        f"Its events for {route.workflow} are denied until a workflow of that name "
                        f"has {name} among its sources."
                    )
        case Schedule(workflow=name, workflow_version=version):
            if (workflow := tx.get(WORKFLOWS, name)) and version not in workflow.versions:
                yield f"Its ticks are unsupported until {version} is one of the versions of {name}."
            if workflow and workflow.budget is None:
                yield f"Its ticks are denied until {name} has a `budget` for them to run in."


class RecentCalls:
    """The actions and labels of the latest calls. They are read once, and only if a rule asks."""

    def __init__(self, tx: Tx) -> None:
        self._tx = tx

    @cached_property
    def _rows(self) -> list[Row]:
        latest = "SELECT action, labels FROM {} ORDER BY created_at DESC LIMIT ?"
        waiting = (
            "SELECT q.action, q.labels FROM approvals a JOIN quotes q ON q.id = a.quote_id "
            "WHERE a.state = 'pending' ORDER BY a.expires_at DESC LIMIT ?"
        )
        reads = latest.format("operations"), latest.format("refusals"), waiting
        return [row for sql in reads for row in self._tx.rows(sql, CALLS_READ)]

    @cached_property
    def actions(self) -> set[str]:
        return {action for action, _ in self._rows}

    @cached_property
    def labels(self) -> set[str]:
        return {name for text in {labels for _, labels in self._rows} for name in loads(text)}

    @property
    def none(self) -> str:
        return "No recorded call" if len(self._rows) < CALLS_READ else "No recent call"


def rule_warnings(rule: Rule, recent: RecentCalls) -> Iterator[str]:
    unseen = [("action", g, recent.actions) for g in rule.actions if not _has(recent.actions, g)]
    labels = dict.fromkeys([*rule.per, *rule.where, *rule.unless])
    unseen += [("label", name, recent.labels) for name in labels if name not in recent.labels]
    if unseen := unseen[:MAX_PROBLEMS]:
        named = " or ".join(f"the {noun} {shown(name)}" for noun, name, _ in unseen)
        hints = filter(None, (did_you_mean(name, known) for _, name, known in unseen))
        advice = next(hints, "That is fine if it is new; if not, check the spelling.")
        yield f"{recent.none} has had {named}. {advice}"
    if not rule.actions and (needed := [*rule.where, *rule.per]):
        fate = "be noted as refused" if rule.observe else "be refused"
        yield (
            f"It lists no `actions`, so any call with no label {shown(needed[0])} will {fate}, "
            "calls to a model included. List the actions that it is for."
        )


def _has(actions: set[str], glob: str) -> bool:
    return glob in actions or any(fnmatchcase(action, glob) for action in actions)
