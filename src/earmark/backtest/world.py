"""A ledger in memory, under a policy that is not in force: its budgets, counters and grants."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import cast

from earmark.admission.policy_tables import Step, heading, refuse_any, rule_heading
from earmark.admission.policy_warnings import RecentCalls, rule_warnings
from earmark.admission.tables import WORKFLOWS
from earmark.audit.reading import rows_among
from earmark.backtest.scratch import Scratch
from earmark.spending import meters, rules
from earmark.spending.budgets import check_budget, with_settings
from earmark.spending.checks import Budgets
from earmark.spending.known import Known
from earmark.spending.records import Budget, Counter, Grant, Operation, Quote, Rejection
from earmark.spending.tables import BUDGETS, RATES
from earmark.store.tx import Tx
from earmark.values.clock import to_micros
from earmark.values.errors import InvalidInput
from earmark.values.limit import Limit
from earmark.values.names import given, lineage
from earmark.values.records import replace

_PATHS_KEPT = 5000


class Trial:
    """What a policy file would make of the budgets and rates that a ledger has."""

    def __init__(self, tx: Tx, steps: Sequence[Step]) -> None:
        self._tx = tx
        self._tables = {step.name: step for step in steps if step.kind == "budgets"}
        self._paths: dict[str, Budgets] = {}
        # Only what the file changes is tried. Otherwise a call keeps the rates and limit that it had.
        self._rates: dict[str, dict[str, Decimal | None]] = {}
        self._job_limits: dict[str, Limit | None] = {}
        for step in steps:
            if step.kind == "rates":
                old = found.rates if (found := tx.get(RATES, step.name)) else {}
                new = dict.fromkeys(old) | step.arguments
                self._rates[step.name] = {to: r for to, r in new.items() if r != old.get(to)}
            elif step.kind == "workflows":
                workflow = tx.get(WORKFLOWS, step.name)
                if workflow and step.arguments["limit"] != workflow.limit:
                    self._job_limits[step.name] = step.arguments["limit"]

    def check(self) -> list[str]:
        """Refuse what `apply` would refuse of the file's budgets, and warn as it would."""
        problems, notes, recent = [], list[str](), RecentCalls(self._tx)
        for path, step in self._tables.items():
            stored = [self._tx.get(BUDGETS, one) for one in lineage(path)]
            *above, budget = (
                self._tried(found or Budget(one))
                for found, one in zip(stored, lineage(path), strict=True)
            )
            try:
                check_budget(above, budget)
            except InvalidInput as error:
                problems.append(f"{heading('budgets', path)} {error}")
            if stored[-1] is None:
                notes.append(f"{heading('budgets', path)} It is new, so it has had no calls.")
            for rule in step.rules:
                title = rule_heading(path, rule.name)
                notes += [f"{title} {warning}" for warning in rule_warnings(rule, recent)]
        refuse_any(problems)
        return notes

    def rates(self, unit: str, pinned: Mapping[str, Decimal] | None) -> dict[str, Decimal]:
        rates = {**(pinned or {}), **self._rates.get(unit, {})}
        return {to: rate for to, rate in rates.items() if rate is not None}

    def budgets(self, path: str) -> Budgets:
        if path not in self._paths:
            self.load([path])
        return self._paths[path]

    def load(self, paths: Iterable[str]) -> None:
        """Fetch the budgets of many calls at once."""
        if len(self._paths) > _PATHS_KEPT:
            self._paths = {}
        wanted = {step for path in set(paths) - self._paths.keys() for step in lineage(path)}
        sql = f"{BUDGETS.select} WHERE path IN ({{}})"
        rows = rows_among(self._tx, sql, [path for path in wanted if path not in self._paths])
        for budget in sorted(map(BUDGETS.decode, rows), key=lambda budget: budget.path):
            above = self._paths.get(budget.path.rpartition("/")[0], ())
            self._paths[budget.path] = (*above, self._tried(budget))

    def _tried(self, budget: Budget) -> Budget:
        own = budget.rules
        if step := self._tables.get(budget.path):
            changes = given(Budget(budget.path), **step.arguments)
            budget, own = with_settings(budget, changes), step.rules
        elif self._job_limits and not budget.declared and budget.path.endswith(f"/{budget.job_id}"):
            [(name,)] = self._tx.rows("SELECT workflow FROM jobs WHERE id = ?", budget.job_id)
            if name in self._job_limits:
                budget = replace(budget, limits=tuple(filter(None, [self._job_limits[name]])))
        by_name = enumerate(sorted(own, key=lambda rule: rule.name))
        named = tuple(replace(rule, meter=f"{budget.path}//{n}") for n, rule in by_name)
        return replace(budget, rules=named, meter=None, recount=None)


class World:
    """What the decisions under one root would have read, as of `now`."""

    def __init__(self, trial: Trial, now: datetime) -> None:
        self.trial, self.now = trial, now
        self.grants: dict[str, Grant] = {}
        self._counters = Scratch[list[Counter]]()
        self._rejections = Scratch[list[Rejection]]()
        self._moves: dict[str, tuple[Operation | None, Operation | None]] = {}

    def move(self, id: str, before: Operation | None, after: Operation | None) -> None:
        """Most calls settle before the next is decided, so counting waits until it is needed."""
        self._moves[id] = self._moves[id][0] if id in self._moves else before, after

    def known(self, call: Quote, actor: str) -> Known:
        self._count()
        budgets = self.trial.budgets(call.budget)
        known = Known(self.now, actor, budgets, counters=cast(meters.Counters, self._counters))
        if self._rejections:
            subjects = rules.rejection_subjects(budgets, call)
            known.rejections = [
                r for subject in subjects for r in self._rejections.get(subject, ())
            ]
        if self.grants:
            self.grants = {id: g for id, g in self.grants.items() if self.now < g.expires_at}
            paths = lineage(call.budget)
            known.grants = [grant for grant in self.grants.values() if grant.budget in paths]
        return known

    def remember(self, rejections: Iterable[Rejection]) -> None:
        for one in rejections:
            live = [r for r in self._rejections.get(one.subject, ()) if self.now < r.until]
            self._rejections.put(one.subject, [*live, one])

    def overrule(self, rejections: Iterable[Rejection]) -> None:
        for one in list(rejections):
            others = [r for r in self._rejections.get(one.subject, ()) if r != one]
            self._rejections.put(one.subject, others)

    def _count(self) -> None:
        totals: meters.Totals = {}
        for before, after in self._moves.values():
            for operation, sign in ((before, -1), (after, 1)):
                if operation is not None:
                    budgets = self.trial.budgets(operation.budget)
                    meters.tally(totals, meters.counting(budgets, operation), operation, sign)
        self._moves.clear()
        now = to_micros(self.now)
        for (name, ends, unit, span), (held, committed, _) in totals.items():
            if ends <= now or not (held or committed):
                continue
            counters: list[Counter] = self._counters.get(name, ())
            for counter in counters:
                if counter.ends == ends and counter.span == span and counter.unit == unit:
                    counter.held += held
                    counter.committed += committed
                    break
            else:
                live = [counter for counter in counters if counter.ends > now]
                self._counters.put(name, [*live, Counter(name, ends, unit, span, held, committed)])

    def trim(self) -> None:
        self._count()
        self._counters.trim()
        self._rejections.trim()

    def close(self) -> None:
        self._counters.close()
        self._rejections.close()
