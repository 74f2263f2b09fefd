"""A whole policy, put in force by one command."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields
from enum import StrEnum
from functools import partial
from typing import Any

from earmark.admission.cron import next_ticks
from earmark.admission.policy_tables import (
    KINDS,
    MAX_POLICY,
    Policy,
    Step,
    checked,
    did_you_mean,
    heading,
    refuse_any,
)
from earmark.admission.policy_warnings import RecentCalls, rule_warnings, warnings
from earmark.admission.records import Schedule
from earmark.admission.resources import age_of
from earmark.admission.routes import stored_form
from earmark.admission.rules import Age
from earmark.admission.sources import Source
from earmark.admission.tables import SCHEDULES, WORKFLOWS
from earmark.spending.budgets import declare, set_rate
from earmark.spending.records import Budget
from earmark.spending.rule_commands import put_rules
from earmark.spending.sentences import of_rule
from earmark.spending.tables import RESOURCES
from earmark.store.command import Arguments, NeedsFirst, Request, command
from earmark.store.tx import NeedsLocks, Tx
from earmark.values.data import plain
from earmark.values.errors import InvalidInput, NotFound, shown
from earmark.values.names import KEEP


class Effect(StrEnum):
    CREATED = "created"
    CHANGED = "changed"
    UNCHANGED = "unchanged"


@dataclass(frozen=True)
class RuleChange:
    """One rule of a budget, in words. `before` is None if it is new, and `after` if it is removed."""

    name: str
    before: str | None
    after: str | None
    changed: bool
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Change:
    """What one table did. `before` and `after` hold only the keys that differ.

    `ticks` are a schedule's next three, as ISO 8601 text with the offset of its zone.
    """

    kind: str
    name: str
    effect: Effect
    before: dict[str, Any]
    after: dict[str, Any]
    notes: tuple[str, ...] = ()
    ticks: tuple[str, ...] = ()
    rules: tuple[RuleChange, ...] = ()


@command(may_be_slow=True)
def apply_policy(tx: Tx, policy: Policy, *, dry_run: bool = False) -> list[Change]:
    """Put a policy file's tables in force, all or none. Each is the whole truth about its object."""
    tx.require_admin("apply a policy")
    steps = checked(policy)
    if not dry_run:
        return _apply_all(tx, steps)
    entry = tx.last_entry
    tx.is_dry_run = True
    tx.execute("SAVEPOINT dry_run")
    changes = _apply_all(tx, steps)
    tx.execute("ROLLBACK TO SAVEPOINT dry_run")
    tx.last_entry = entry
    return changes


def _apply_all(tx: Tx, steps: list[Step]) -> list[Change]:
    changes, problems, locks = [], list[str](), set[str]()
    counts: list[Request[bool]] = []
    recent = RecentCalls(tx)
    for step in steps:
        try:
            try:
                changes.append(_apply(tx, step, recent))
            except NeedsFirst as first:
                # All of this will be undone. The rest is still checked, before any long count.
                counts += first.steps
                tx.is_dry_run = True
                _apply(tx, step, recent)
                tx.is_dry_run = False
        except NeedsLocks as needs:
            # Going on finds the other tables' locks too, so the command restarts once for them all.
            locks |= needs.plan.locks
            if not locks:
                raise
        except InvalidInput as error:
            problems.append(f"{heading(step.kind, step.name)} {error}")
        except NotFound as error:
            if early := _too_early(tx, step):
                changes.append(early)
            # What is missing may be a table that has just been reported.
            elif not problems:
                problems.append(f"{heading(step.kind, step.name)} {_missing(step, steps) or error}")
    if locks:
        tx.lock(*locks)
    refuse_any(problems)
    if counts:
        raise NeedsFirst(*counts)
    return changes


def _too_early(tx: Tx, step: Step) -> Change | None:
    """A new schedule, like a route, may be written before its workflow. A misspelling may not."""
    if step.kind != "schedules" or tx.get(SCHEDULES, step.name) is not None:
        return None
    name = step.arguments["workflow"]
    if did_you_mean(name, (workflow.name for workflow in tx.scan(WORKFLOWS, ["name"]))):
        return None
    note = (
        f"It is left out and will not tick, as there is no workflow {name}. "
        f"Add {heading('workflows', name)}, and apply this file again."
    )
    return Change(step.kind, step.name, Effect.UNCHANGED, {}, {}, (note,))


def _missing(step: Step, steps: list[Step]) -> str | None:
    """A table refers to one other: its workflow, its budget, or a budget's parent."""
    noun = "workflow" if step.kind == "schedules" else "budget"
    name = step.name.rpartition("/")[0] if step.kind == "budgets" else step.arguments.get(noun)
    if not isinstance(name, str):
        return None
    known = [other.name for other in steps if other.kind == f"{noun}s" and other is not step]
    hint = did_you_mean(name, known) or f"Add {heading(f'{noun}s', name)}."
    return f"There is no {noun} {shown(name)} in the file or in the ledger. {hint}"


def _apply(tx: Tx, step: Step, recent: RecentCalls) -> Change:
    sort, arguments, notes = KINDS[step.kind], step.arguments, list[str]()
    old = tx.get(sort.table, step.name)
    if step.kind == "rates":
        for to in [*(old.rates.keys() - arguments.keys() if old else ()), *arguments]:
            set_rate(tx, step.name, to, arguments.get(to))
    elif step.kind == "budgets":
        # The budget and its rules change together, since a budget has one recount at a time.
        settings = {key: value for key, value in arguments.items() if key != "path"}
        declare(tx, arguments["path"], settings, partial(put_rules, wanted=step.rules))
    else:
        if step.kind == "resources":
            arguments, notes = _never_back(tx, step)
        sort.setter(tx, **arguments)
    new = tx.get(sort.table, step.name)
    before, after = _settings(step.kind, old), _settings(step.kind, new)
    rules = tuple(_rule_changes(old, new, recent)) if isinstance(new, Budget) else ()
    if old is None and new is not None:
        effect, keys = Effect.CREATED, [key for key in step.written if key in after]
    else:
        keys = [key for key in before | after if before.get(key) != after.get(key)]
        effect = Effect.CHANGED if keys or any(r.changed for r in rules) else Effect.UNCHANGED
    return Change(
        step.kind,
        step.name,
        effect,
        {key: before.get(key) for key in keys if old is not None},
        {key: after.get(key) for key in keys},
        (*notes, *step.slips, *dict.fromkeys(warnings(tx, new))),
        _ticks(tx, new),
        rules,
    )


def _rule_changes(old: Budget | None, new: Budget, recent: RecentCalls) -> Iterator[RuleChange]:
    earlier = {rule.name: rule for rule in old.rules} if old else {}
    for rule in new.rules:
        was, notes = earlier.pop(rule.name, None), tuple(rule_warnings(rule, recent))
        yield RuleChange(
            rule.name, of_rule(was) if was else None, of_rule(rule), was != rule, notes
        )
    for rule in earlier.values():
        yield RuleChange(rule.name, of_rule(rule), None, changed=True)


def _ticks(tx: Tx, record: object) -> tuple[str, ...]:
    if not isinstance(record, Schedule) or record.paused:
        return ()
    return tuple(tick.isoformat() for tick in next_ticks(record.cron, record.timezone, tx.now))


def _settings(kind: str, record: Any) -> dict[str, Any]:
    if record is None:
        return {}
    if kind == "rates":
        return {to: f"{rate:f}" for to, rate in record.rates.items()}
    names = [f.name for f in fields(record) if f.name in KINDS[kind].keys]
    settings = {name: getattr(record, name) for name in names}
    if isinstance(record, Source):
        settings["routes"] = [stored_form(route) for route in record.routes]
    return {name: plain(value, 10 * MAX_POLICY) for name, value in settings.items()}


def _never_back(tx: Tx, step: Step) -> tuple[Arguments, list[str]]:
    """A resource moves on while its file stays as it was, so the file's version is only a start."""
    known, version = tx.get(RESOURCES, step.name), step.arguments["version"]
    if known is None or known.version is None:
        return step.arguments, []
    kept = step.arguments | {"version": KEEP}
    if version is None:
        return kept, []
    if type(version) is type(known.version) and age_of(tx, known.id, version) is not Age.STALE:
        return step.arguments, []
    notes = [f"It stays at version {known.version}, which came after the file's {version}."]
    if not known.allowed and kept["allowed"] is not False:
        kept["allowed"] = KEEP
        notes.append("It stays disallowed. To allow it, bring the file's version up to date.")
    return kept, notes
