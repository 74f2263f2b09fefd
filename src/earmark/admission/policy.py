"""A whole policy, checked and then put in force by one command.

A table's keys are the parameters of its `set_*` command, so this file repeats none of their rules.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from enum import StrEnum
from functools import cached_property
from itertools import islice
from typing import Annotated, Any, get_args, get_type_hints

from pydantic import AfterValidator

from earmark.admission.cron import next_ticks
from earmark.admission.records import Schedule, Workflow
from earmark.admission.resources import age_of, set_resource
from earmark.admission.routes import stored_form
from earmark.admission.rules import Age, may_run_in
from earmark.admission.schedules import set_schedule
from earmark.admission.sources import SOURCES, Source, set_source
from earmark.admission.tables import SCHEDULES, WORKFLOWS
from earmark.admission.workflows import set_workflow
from earmark.notifications.settings import NOTIFICATIONS, set_notification
from earmark.spending.access import existing
from earmark.spending.budgets import set_budget, set_rate
from earmark.spending.checks import has_role
from earmark.spending.records import Budget
from earmark.spending.tables import BUDGETS, RATES, RESOURCES
from earmark.store.command import Arguments, Command, command
from earmark.store.table import Table
from earmark.store.tx import NeedsLocks, Tx
from earmark.values.amount import unit_name
from earmark.values.data import plain
from earmark.values.errors import InvalidInput, NotFound, escaped, shown
from earmark.values.names import ADMIN, KEEP
from earmark.values.slips import slips
from earmark.values.validation import unknown_key

MAX_POLICY = 1_000_000
MAX_OBJECTS = 2000
MAX_PROBLEMS = 20
_MAX_KEYS = 100
_LISTS_OF_NAMES = (
    "budgets",
    "spenders",
    "approvers",
    "reconcilers",
    "actors",
    "publishers",
    "topics",
)


@dataclass(frozen=True)
class Kind:
    """One sort of table: the command that it feeds, and where that keeps its record."""

    setter: Command[..., Any]
    table: Table[Any]

    @cached_property
    def keys(self) -> list[str]:
        # A file is applied again and again, so it may not force a version back.
        return [name for name in list(self.setter.parameters)[1:] if name != "force"]

    @cached_property
    def cleared(self) -> dict[str, None]:
        """What a table means by leaving a key out."""
        hints = get_type_hints(self.setter.function)
        return {key: None for key in self.keys if type(None) in get_args(hints[key])}

    @cached_property
    def needs(self) -> list[str]:
        return [key for key in self.keys if key not in self.cleared]


# In the order of applying, which lets each refer to those above it.
KINDS = {
    "budgets": Kind(set_budget, BUDGETS),
    "rates": Kind(set_rate, RATES),
    "resources": Kind(set_resource, RESOURCES),
    "workflows": Kind(set_workflow, WORKFLOWS),
    "sources": Kind(set_source, SOURCES),
    "schedules": Kind(set_schedule, SCHEDULES),
    "notifications": Kind(set_notification, NOTIFICATIONS),
}


class Effect(StrEnum):
    CREATED = "created"
    CHANGED = "changed"
    UNCHANGED = "unchanged"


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


@dataclass(frozen=True)
class _Step:
    kind: str
    name: str
    arguments: Arguments = field(repr=False)
    written: tuple[str, ...]
    slips: tuple[str, ...] = ()


def heading(kind: str, name: str) -> str:
    """A table's name as a policy file writes it."""
    bare = name.isascii() and name.replace("-", "").replace("_", "").isalnum()
    return f"[{kind}.{name}]" if bare else f'[{kind}."{escaped(name[:500])}"]'


def _checked(policy: dict[str, Any]) -> list[_Step]:
    """Find all that is wrong with a policy and can be known without a ledger."""
    if sum(len(tables) for tables in policy.values() if isinstance(tables, dict)) > MAX_OBJECTS:
        raise InvalidInput(f"A policy may have {MAX_OBJECTS:,} tables. Split it into several.")
    steps: dict[tuple[str, str], _Step] = {}
    problems = [unknown_key(kind, KINDS) for kind in policy if kind not in KINDS]
    for kind in KINDS:
        tables = policy.get(kind, {})
        if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
            problems.append(f"Each of the {kind} is a table with a name. Write [{kind}.NAME].")
            continue
        for name in sorted(tables, key=lambda name: name.split("/")):
            found = list(dict.fromkeys(_faults(kind, name, tables[name])))
            try:
                if not found:
                    step = _step(kind, name, tables[name])
                    if steps.setdefault((kind, step.name), step) is not step:
                        found.append("It is there twice, in different letter case. Keep one.")
            except InvalidInput as error:
                found.append(_cause(kind, error))
            problems += [f"{heading(kind, name)} {problem}" for problem in found]
    _refuse_any(problems)
    return list(steps.values())


def _refuse_any(problems: list[str]) -> None:
    if len(problems) > MAX_PROBLEMS:
        problems[MAX_PROBLEMS:] = [f"And {len(problems) - MAX_PROBLEMS:,} more."]
    if problems:
        raise InvalidInput("\n".join(problems))


def _faults(kind: str, name: str, table: dict[str, Any]) -> Iterator[str]:
    """Each key is tried alone, so that one mistake does not hide the next."""
    sort, tried = KINDS[kind], list(islice(table.items(), _MAX_KEYS))
    if len(table) > _MAX_KEYS:
        yield f"A table may have {_MAX_KEYS} keys."
    for key, value in tried:
        try:
            if kind == "rates":
                set_rate.bind(unit_name(name), unit_name(key), value)
            else:
                _check_key(kind, name, key, value)
        except InvalidInput as error:
            yield _cause(kind, error)
    if kind == "rates":
        if len({key.casefold() for key in table}) < len(table):
            yield "A unit is there twice, in different letter case. Keep one."
    # A misspelt key has been reported, and is most likely the one that is missing.
    elif table.keys() <= set(sort.keys):
        needs = sort.needs + ["budget"] * (kind == "workflows" and "budgets" not in table)
        if missing := [key for key in needs if key not in table]:
            yield f"It needs {' and '.join(map(repr, missing))}."


def _cause(kind: str, error: InvalidInput) -> str:
    return str(error).removeprefix(f"{KINDS[kind].setter.name}: ")


def _check_key(kind: str, name: str, key: str, value: Any) -> None:
    sort = KINDS[kind]
    if key not in sort.keys:
        if kind == "budgets" and isinstance(value, dict):
            child = heading(kind, f"{name}/{key}")
            raise InvalidInput(f"A child budget is named by its path. Write {child}.")
        raise InvalidInput(unknown_key(key, sort.keys))
    sort.setter.bind(name, **{key: value})
    if key in _LISTS_OF_NAMES and isinstance(value, str) and "," in value:
        raise InvalidInput(f'{key}: is that one name or several? Write a list: ["ana", "ben"].')


def _step(kind: str, name: str, table: dict[str, Any]) -> _Step:
    sort = KINDS[kind]
    if kind == "rates":
        rates = {unit_name(to): set_rate.bind(name, to, r)["rate"] for to, r in table.items()}
        return _Step(kind, unit_name(name), rates, tuple(rates))
    arguments = sort.setter.bind(name, **(sort.cleared | table))
    return _Step(kind, name, arguments, tuple(table), tuple(slips(table)))


@command(may_be_slow=True)
def apply_policy(
    tx: Tx,
    policy: Annotated[dict[str, Any], AfterValidator(lambda p: plain(p, MAX_POLICY, "The policy"))],
    *,
    dry_run: bool = False,
) -> list[Change]:
    """Put a policy file's tables in force, all or none. Each is the whole truth about its object."""
    tx.require_admin("apply a policy")
    steps = _checked(policy)
    if not dry_run:
        return _apply_all(tx, steps)
    entry = tx.last_entry
    tx.is_dry_run = True
    tx.execute("SAVEPOINT dry_run")
    changes = _apply_all(tx, steps)
    tx.execute("ROLLBACK TO SAVEPOINT dry_run")
    tx.last_entry = entry
    return changes


def _apply_all(tx: Tx, steps: list[_Step]) -> list[Change]:
    changes, problems, locks = [], list[str](), set[str]()
    for step in steps:
        try:
            changes.append(_apply(tx, step))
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
    _refuse_any(problems)
    return changes


def _too_early(tx: Tx, step: _Step) -> Change | None:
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


def _missing(step: _Step, steps: list[_Step]) -> str | None:
    """A table refers to one other: its workflow, its budget, or a budget's parent."""
    noun = "workflow" if step.kind == "schedules" else "budget"
    name = step.name.rpartition("/")[0] if step.kind == "budgets" else step.arguments.get(noun)
    if not isinstance(name, str):
        return None
    known = [other.name for other in steps if other.kind == f"{noun}s" and other is not step]
    hint = did_you_mean(name, known) or f"Add {heading(f'{noun}s', name)}."
    return f"There is no {noun} {shown(name)} in the file or in the ledger. {hint}"


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    by_lower = {one.lower(): one for one in known}
    nearest = get_close_matches(name[:100].lower(), by_lower, n=1, cutoff=0.7)
    return f"Did you mean '{by_lower[nearest[0]]}'?" if nearest else None


def _apply(tx: Tx, step: _Step) -> Change:
    sort, arguments, notes = KINDS[step.kind], step.arguments, list[str]()
    old = tx.get(sort.table, step.name)
    if step.kind == "rates":
        for to in [*(old.rates.keys() - arguments.keys() if old else ()), *arguments]:
            set_rate(tx, step.name, to, arguments.get(to))
    else:
        if step.kind == "resources":
            arguments, notes = _never_back(tx, step)
        sort.setter(tx, **arguments)
    new = tx.get(sort.table, step.name)
    before, after = _settings(step.kind, old), _settings(step.kind, new)
    if old is None and new is not None:
        effect, keys = Effect.CREATED, [key for key in step.written if key in after]
    else:
        keys = [key for key in before | after if before.get(key) != after.get(key)]
        effect = Effect.CHANGED if keys else Effect.UNCHANGED
    return Change(
        step.kind,
        step.name,
        effect,
        {key: before.get(key) for key in keys if old is not None},
        {key: after.get(key) for key in keys},
        (*notes, *step.slips, *dict.fromkeys(_warnings(tx, new))),
        _ticks(tx, new),
    )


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


def _never_back(tx: Tx, step: _Step) -> tuple[Arguments, list[str]]:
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


def _warnings(tx: Tx, record: object) -> Iterator[str]:
    """What is allowed, but would surprise the author."""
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
