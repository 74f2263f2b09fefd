"""Checking a policy's tables, as far as that can be done without a ledger.

A table's keys are the parameters of its `set_*` command, so this file repeats none of their rules.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from typing import Annotated, Any, get_args, get_type_hints

from pydantic import AfterValidator

from earmark.admission.resources import set_resource
from earmark.admission.schedules import set_schedule
from earmark.admission.sources import SOURCES, set_source
from earmark.admission.tables import SCHEDULES, WORKFLOWS
from earmark.admission.workflows import set_workflow
from earmark.notifications.settings import NOTIFICATIONS, set_notification
from earmark.spending.budgets import set_budget, set_rate
from earmark.spending.records import Rule
from earmark.spending.rule_commands import MAX_RULES, set_rule
from earmark.spending.tables import BUDGETS, RATES, RESOURCES
from earmark.store.command import Arguments, Command
from earmark.store.table import Table
from earmark.values.amount import unit_name
from earmark.values.data import plain
from earmark.values.errors import InvalidInput, escaped
from earmark.values.names import given
from earmark.values.records import replace
from earmark.values.slips import slips
from earmark.values.validation import unknown_key

MAX_POLICY = 1_000_000
MAX_OBJECTS = 2000
MAX_PROBLEMS = 20
Policy = Annotated[dict[str, Any], AfterValidator(lambda p: plain(p, MAX_POLICY, "The policy"))]
_MAX_KEYS = 100
_RULE_KEYS = list(set_rule.parameters)[2:]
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


@dataclass(frozen=True)
class Step:
    """One table that has been checked. A budget's comes with all of its rules."""

    kind: str
    name: str
    arguments: Arguments = field(repr=False)
    written: tuple[str, ...]
    slips: tuple[str, ...] = ()
    rules: tuple[Rule, ...] = ()


def heading(kind: str, name: str) -> str:
    """A table's name as a policy file writes it."""
    bare = name.isascii() and name.replace("-", "").replace("_", "").isalnum()
    return f"[{kind}.{name}]" if bare else f'[{kind}."{escaped(name[:500])}"]'


def rule_heading(budget: str, name: str) -> str:
    return heading(f"{heading('budgets', budget)[1:-1]}.rules", name)


def checked(policy: dict[str, Any]) -> list[Step]:
    """Find all that is wrong with a policy and can be known without a ledger."""
    if sum(len(tables) for tables in policy.values() if isinstance(tables, dict)) > MAX_OBJECTS:
        raise InvalidInput(f"A policy may have {MAX_OBJECTS:,} tables. Split it into several.")
    steps: dict[tuple[str, str], Step] = {}
    problems = [_unknown_kind(kind) for kind in policy if kind not in KINDS]
    for kind in KINDS:
        tables = policy.get(kind, {})
        if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
            problems.append(f"Each of the {kind} is a table with a name. Write [{kind}.NAME].")
            continue
        for name in sorted(tables, key=lambda name: name.split("/")):
            table = dict(tables[name])
            rules, of_rules = _rules(name, table.pop("rules", {}) if kind == "budgets" else {})
            found = list(dict.fromkeys(_faults(kind, name, table)))
            said = () if kind == "rates" else tuple(slips(tables[name]))
            try:
                if not found:
                    step = replace(_step(kind, name, table), rules=rules, slips=said)
                    if steps.setdefault((kind, step.name), step) is not step:
                        found.append("It is there twice, in different letter case. Keep one.")
            except InvalidInput as error:
                found.append(_cause(kind, error))
            problems += [f"{heading(kind, name)} {problem}" for problem in found] + of_rules
    refuse_any(problems)
    return list(steps.values())


def _unknown_kind(kind: str) -> str:
    if kind == "rules":
        return "A rule belongs to a budget. Write [budgets.BUDGET.rules.NAME]."
    return unknown_key(kind, KINDS)


def _rules(budget: str, tables: Any) -> tuple[tuple[Rule, ...], list[str]]:
    """A budget's rules, and what is wrong with them."""
    if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
        return (), [f"Each rule is a table with a name. Write {rule_heading(budget, 'NAME')}."]
    if len(tables) > MAX_RULES:
        return (), [
            f"{heading('budgets', budget)} It may have {MAX_RULES} rules. Use child budgets."
        ]
    rules, problems = [], []
    for name, table in tables.items():
        found = []
        for key, value in islice(table.items(), _MAX_KEYS):
            try:
                _check_rule_key(name, key, value)
            except InvalidInput as error:
                found.append(str(error).removeprefix("set_rule: "))
        try:
            if not found:
                rules.append(_rule(budget, name, table))
        except InvalidInput as error:
            found.append(str(error).removeprefix("set_rule: "))
        problems += [f"{rule_heading(budget, name)} {problem}" for problem in dict.fromkeys(found)]
    return tuple(rules), problems


def _check_rule_key(name: str, key: str, value: Any) -> None:
    if key not in _RULE_KEYS:
        raise InvalidInput(unknown_key(key, _RULE_KEYS))
    set_rule.bind("any", name, **{key: value})
    if key == "actions" and isinstance(value, str) and "," in value:
        raise InvalidInput('actions: is that one name or several? Write a list: ["refund", "buy"].')


def _rule(budget: str, name: str, table: dict[str, Any]) -> Rule:
    if not table:
        raise InvalidInput(
            'It is empty, so it would refuse every call. If you mean that, write actions = "*".'
        )
    arguments = set_rule.bind(budget, name, **table)
    blank = Rule(arguments.pop("budget"), arguments.pop("name"))
    return replace(blank, **given(blank, **arguments))


def refuse_any(problems: list[str]) -> None:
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
            if did_you_mean(key, ["rules"]):
                raise InvalidInput(unknown_key(key, ["rules"]))
            child = heading(kind, f"{name}/{key}")
            raise InvalidInput(f"A child budget is named by its path. Write {child}.")
        raise InvalidInput(unknown_key(key, sort.keys))
    sort.setter.bind(name, **{key: value})
    if key in _LISTS_OF_NAMES and isinstance(value, str) and "," in value:
        raise InvalidInput(f'{key}: is that one name or several? Write a list: ["ana", "ben"].')


def _step(kind: str, name: str, table: dict[str, Any]) -> Step:
    sort = KINDS[kind]
    if kind == "rates":
        rates = {unit_name(to): set_rate.bind(name, to, r)["rate"] for to, r in table.items()}
        return Step(kind, unit_name(name), rates, tuple(rates))
    return Step(kind, name, sort.setter.bind(name, **(sort.cleared | table)), tuple(table))


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    by_lower = {one.lower(): one for one in known}
    nearest = get_close_matches(name[:100].lower(), by_lower, n=1, cutoff=0.7)
    return f"Did you mean '{by_lower[nearest[0]]}'?" if nearest else None
