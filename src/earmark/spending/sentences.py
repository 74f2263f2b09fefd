"""Rules and grants, said back in plain words. No I/O."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from earmark.spending.records import Grant, Rule
from earmark.values.amount import CALLS
from earmark.values.limit import Limit, Window, span_of

_MOST_LISTED = 5


def of_rule(rule: Rule) -> str:
    """What a rule does, as in "Each customer may get 150 USD in any 30 days"."""
    calls = _calls(rule.actions, rule.where, rule.unless)
    each = " and ".join(rule.per)
    outcome = f"need approval from {_people(rule)}" if rule.ask else "are refused"
    if rule.limit is not None:
        words = _allowance(rule.limit, each)
        if calls != "calls":
            words += f", for {calls}"
        if rule.ask:
            words += f"; more needs approval from {_people(rule)}"
    elif rule.first:
        words = f"For each {each} not paid before, {calls} {outcome}"
    else:
        words = f"All {calls} {outcome}"
    return f"{words}{' (only observed, not enforced)' * rule.observe}."


def of_grant(grant: Grant) -> str:
    """What a grant approves, without its times."""
    calls = _calls(grant.actions, grant.where, {})
    return f"{grant.by} approves {calls} under {grant.budget}, up to {grant.limit} in all."


def _allowance(limit: Limit, each: str) -> str:
    if limit.window is Window.CALL:
        return f"Each call may be for up to {limit.amount}"
    span = {Window.LIFETIME: "in all", Window.ROLLING: f"in any {span_of(limit)}"}
    when = span.get(limit.window, f"each calendar {limit.window}")
    if each:
        return f"Each {each} may get {limit.amount} {when}"
    return f"Up to {limit.amount} may be {'made' if limit.amount.unit == CALLS else 'spent'} {when}"


def _calls(
    actions: Sequence[str], where: Mapping[str, Sequence[str]], unless: Mapping[str, Sequence[str]]
) -> str:
    words = f"calls of {_listed(actions, 'or')}" if actions else "calls"
    if where:
        words += " where " + " and ".join(_matches(where))
    if unless:
        words += f" (except where {', or '.join(_matches(unless))})"
    return words


def _matches(matching: Mapping[str, Sequence[str]]) -> list[str]:
    return [f"{name} is {_listed(globs, 'or') or 'nothing'}" for name, globs in matching.items()]


def _people(rule: Rule) -> str:
    if not isinstance(rule.ask, tuple):
        return f"{rule.quorum} of the approvers" if rule.quorum else "the approvers"
    names, quorum = tuple(dict.fromkeys(rule.ask)), rule.quorum or 1
    if quorum == 1:
        return _listed(names, "or")
    return ("" if quorum == len(names) else f"{quorum} of ") + _listed(names, "and")


def _listed(items: Sequence[str], last: str) -> str:
    if len(items) > _MOST_LISTED + 1:
        items = [*items[:_MOST_LISTED], f"{len(items) - _MOST_LISTED:,} others"]
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)
