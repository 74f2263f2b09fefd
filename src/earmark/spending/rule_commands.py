"""Setting, removing and reading a budget's rules."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool

from earmark.spending import counters, labelled, meters, votes
from earmark.spending.access import budgets_on, check_reader, lock_path
from earmark.spending.apply import write
from earmark.spending.approvals import requests_of_jobs
from earmark.spending.budgets import change_budget
from earmark.spending.known import Proposal
from earmark.spending.records import Balance, Budget, Rule
from earmark.spending.verdict import WakeJob
from earmark.store.command import command, query
from earmark.store.tx import Tx
from earmark.values.digest import digest
from earmark.values.errors import InvalidInput, NotFound
from earmark.values.labels import MAX_LABELS, LabelName, LabelText
from earmark.values.limit import LimitLike
from earmark.values.names import KEEP, Id, Names, Path, given
from earmark.values.records import replace
from earmark.values.validation import OneOrMany, unknown_key

MAX_RULES = 100
MAX_GLOBS = 1000
Actions = Annotated[str | Sequence[str], OneOrMany(Id, MAX_GLOBS)]
_Globs = Annotated[Any, OneOrMany(LabelText, MAX_GLOBS)]
Matching = Annotated[Mapping[LabelName, _Globs], Field(max_length=MAX_LABELS)]
_Per = Annotated[
    str | Sequence[str],
    OneOrMany(LabelName, MAX_LABELS),
    AfterValidator(lambda names: tuple(dict.fromkeys(names))),
]


def _people(ask: Any) -> Any:
    if isinstance(ask, str) and (ask[:6].lower() in ("true", "false", "yes", "no") or "," in ask):
        raise InvalidInput('Write true, with no quotes, or a list of names: ["ana", "ben"].')
    if isinstance(ask, int) and not isinstance(ask, bool):
        raise InvalidInput("Give true or a list of names. `quorum` says how many must approve.")
    if isinstance(ask, list | tuple) and not ask:
        raise InvalidInput("Name at least one person, or give true for the budget's approvers.")
    return ask


_Ask = Annotated[StrictBool | Names, BeforeValidator(_people)]


@command(may_be_slow=True)
def set_rule(
    tx: Tx,
    budget: Path,
    name: Id,
    *,
    actions: Actions | None = KEEP,
    where: Matching | None = KEEP,
    unless: Matching | None = KEEP,
    limit: LimitLike | None = KEEP,
    per: _Per | None = KEEP,
    first: StrictBool | None = KEEP,
    ask: _Ask | None = KEEP,
    quorum: Annotated[int, Field(ge=1, le=100, strict=True)] | None = KEEP,
    observe: StrictBool | None = KEEP,
) -> Rule:
    """Create or change the rule `name` of `budget`. It returns once the rule is in force.

    The rule covers the calls under `budget` that match `actions`, every entry of `where` and no entry
    of `unless`. These are globs, and the last two are by label. A covered call trips the rule if it
    would pass `limit`, counted apart for each value of the labels in `per`; or, with `first`, if that
    value has not been paid before; or, with neither, always. A tripped rule refuses the call. With
    `ask`, it needs `quorum` approvals instead: from the budget's approvers if `ask` is True, or from
    the people that it names. With `observe`, it only records what it would have done.

    An omitted field stays as it is, and None clears it.
    """
    before = _lock(tx, budget)
    fields = given(
        blank := Rule(budget, name),
        actions=actions,
        where=where,
        unless=unless,
        limit=limit,
        per=per,
        first=first,
        ask=ask,
        quorum=quorum,
        observe=observe,
    )
    rules = {rule.name: rule for rule in before.rules}
    if rules and fields == {"observe": False}:
        # This enforces a rule. Under a misspelt name it would make one that refuses every call.
        _named(before, name)
    rules[name] = replace(rules.get(name, blank), **fields)
    return _named(put_rules(tx, before, before, list(rules.values())), name)


@command()
def remove_rule(tx: Tx, budget: Path, name: Id) -> None:
    """Take the rule `name` off `budget`. Requests that only it asked about need nobody any more."""
    before = _lock(tx, budget)
    rule = _named(before, name)
    put_rules(tx, before, before, [other for other in before.rules if other is not rule])


@query
def rules(tx: Tx, budget: Path) -> list[Rule]:
    """The rules of `budget` itself, by name. Those of the budgets above it apply too."""
    budgets = budgets_on(tx, budget)
    check_reader(tx, budgets)
    return list(budgets[-1].rules)


def balance(tx: Tx, budget: Budget, name: str, labels: Mapping[str, str]) -> list[Balance]:
    """What a rule's limit has left for the calls with these labels."""
    if (limit := (rule := _named(budget, name)).limit) is None:
        return []
    call = Proposal("", {}, "", limit.amount, labels=labels)
    if lacking := [label for label in rule.per if not labelled.has(call, label)]:
        raise InvalidInput(
            f"The rule {name} counts each {lacking[0]} by itself. Say which, as in "
            f"labels={{'{lacking[0]}': ...}}."
        )
    meter = meters.rule_meter(budget, rule, call)
    return [meters.balance(meter, limit, counters.load(tx, [meter]), tx.now)]


def put_rules(tx: Tx, before: Budget | None, after: Budget, wanted: Sequence[Rule]) -> Budget:
    """Store a budget with exactly these rules, and journal those that change."""
    if len(wanted) > MAX_RULES:
        raise InvalidInput(
            f"A budget may have {MAX_RULES} rules. Remove one, or use a child budget."
        )
    old = {rule.name: rule for rule in before.rules} if before else {}
    by_name = tuple(sorted(wanted, key=lambda rule: rule.name))
    budget = change_budget(tx, before, replace(after, rules=by_name, declared=True))
    for rule in by_name:
        if old.pop(rule.name, None) != rule:
            facts = {name: getattr(rule, name) or None for name in _JOURNALLED}
            facts |= {"where": digested(rule.where), "unless": digested(rule.unless)}
            tx.record(budget.path, "budget.rule_set", budget.path, rule=rule.name, **facts)
    for name in old:
        tx.record(budget.path, "budget.rule_removed", budget.path, rule=name)
    if before and any(rule.ask and rule not in by_name for rule in before.rules):
        _wake_jobs(tx, budget.path)
    return budget


def _wake_jobs(tx: Tx, path: str) -> None:
    """A job that waited for a rule's people goes on, if it now needs nobody more."""
    for quote, approval in requests_of_jobs(tx, path):
        if quote.asked and not votes.missing(budgets_on(tx, quote.budget), quote, approval.votes):
            write(tx, [WakeJob(quote)])


_JOURNALLED = ("actions", "limit", "per", "first", "ask", "quorum", "observe")


def digested(matching: Mapping[str, Sequence[str]]) -> dict[str, str] | None:
    """Globs as the journal keeps them, since one may be a label's very text."""
    return {name: digest("globs", globs)[:32] for name, globs in matching.items()} or None


def _lock(tx: Tx, path: str) -> Budget:
    tx.require_admin("set or remove a rule")
    lock_path(tx, path)
    return budgets_on(tx, path)[-1]


def _named(budget: Budget, name: str) -> Rule:
    for rule in budget.rules:
        if rule.name == name:
            return rule
    if not budget.rules:
        raise NotFound(f"{budget.path} has no rules of its own. Check the path.")
    names = [rule.name for rule in budget.rules]
    raise NotFound(unknown_key(name, names, f"a rule of {budget.path}"))
