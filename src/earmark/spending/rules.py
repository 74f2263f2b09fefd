"""What a business's rules say of one call. No I/O."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from earmark.spending import labelled, meters
from earmark.spending.checks import Budgets, worth
from earmark.spending.known import Known
from earmark.spending.labelled import Labelled
from earmark.spending.meters import Exceeded, Meter
from earmark.spending.records import Asked, Observation, Operation, Quote, Rejection, Rule
from earmark.values.amount import from_micros
from earmark.values.clock import stamp, to_micros
from earmark.values.digest import fingerprint
from earmark.values.errors import Denied, EarmarkError, InvalidInput
from earmark.values.limit import Limit, Window, span_of

REJECTION_LASTS = timedelta(days=31)


class Ruling(NamedTuple):
    refusal: EarmarkError | Exceeded | None = None
    asked: Sequence[Asked] = ()
    observed: tuple[Observation, ...] = ()
    rejected: bool = False
    """A person has rejected a request like it, so no grant may vote for it."""


class _Trip(NamedTuple):
    """Why a rule trips: the words for the people that it asks, and the refusal if it asks nobody."""

    text: str
    refusal: EarmarkError | Exceeded


def judge(
    call: Operation, known: Known, before: Operation | None = None, totals: bool = True
) -> Ruling:
    """Test a hold against every rule on its path. `before` is the same operation, already counted.

    Without `totals`, the rules that need one are passed over.
    """
    refusals: list[EarmarkError | Exceeded] = []
    refusal: EarmarkError | Exceeded | None
    asked, observed, rejected = [], [], False
    for budget in known.budgets:
        for rule, meter in meters.bearing_on(budget, call) if budget.rules else ():
            checked = totals or not meters.needs_total(rule)
            if isinstance(meter, str):
                refusal, text = (_unlabelled(rule, meter, call) if checked else None), None
            else:
                rejection = _rejection(rule, call, known) if known.rejections else None
                trip = _trip(meter, rule, call, known, before) if checked else None
                if trip is None and rejection is None:
                    continue
                refusal = trip.refusal if trip and not rule.ask else None
                text = (
                    "; ".join(filter(None, [trip and trip.text, rejection])) if rule.ask else None
                )
                rejected = rejected or bool(rejection and not rule.observe)
            if rule.observe and (refusal or text):
                observed.append(Observation(rule.budget, rule.name, "asked" if text else "refused"))
            elif text:
                asked.append(Asked(rule.budget, rule.name, text))
            elif refusal:
                refusals.append(refusal)
    # "Ask for less" would mislead if another rule refuses the call at any amount.
    first = min(refusals, key=lambda refusal: isinstance(refusal, Exceeded), default=None)
    return Ruling(first, asked, tuple(observed), rejected)


def _unlabelled(rule: Rule, lacking: str, call: Labelled) -> InvalidInput:
    return InvalidInput(
        f"The rule {rule.name} of {rule.budget} needs the label '{lacking}', and this call of "
        f"{call.action} has none. Give it with labels= on the action or its task, or leave the "
        "action out of the rule.",
        rule=rule.name,
    )


def _trip(
    meter: Meter, rule: Rule, call: Operation, known: Known, before: Operation | None
) -> _Trip | None:
    if rule.limit is not None:
        reached = meters.reached(meter, rule.limit, known.counters, before, call)
        if reached is not None and reached <= rule.limit.amount.micros:
            return None
        return _Trip(
            _past_limit(rule, rule.limit, call, reached), Exceeded(meter, rule.limit, call)
        )
    if rule.first:
        if meters.use(meter, meter.limits[0], known.counters, to_micros(known.now)).committed:
            return None
        why = f"a first payment for this {' and '.join(rule.per)}"
        return _Trip(f"{_subject(rule, call)} has not been paid before", _denied(rule, why))
    names = [name for name in (*rule.where, *rule.unless) if labelled.has(call, name)]
    whom = " and ".join(f"{name} {call.labels.get(name, '')}" for name in dict.fromkeys(names))
    why = f" for this {' and '.join(dict.fromkeys(names))}" if names else ""
    if unnamed := [name for name in rule.unless if name not in names]:
        why += f" with no label '{unnamed[0]}'"
    text = f"every {call.action}{f' for {whom}' if whom else ''} needs approval"
    return _Trip(text, _denied(rule, f"{call.action}{why}"))


def _denied(rule: Rule, what: str) -> Denied:
    # A label's value stays out of a refusal's words, which are journalled.
    return Denied(
        f"The rule {rule.name} of {rule.budget} does not allow {what}, at any amount. Do not retry "
        "it. An admin can change the rule.",
        rule=rule.name,
    )


def _subject(rule: Rule, call: Labelled) -> str:
    return " and ".join(f"{name} {call.labels.get(name, '')}" for name in rule.per)


def _past_limit(rule: Rule, limit: Limit, call: Operation, reached: int | None) -> str:
    if reached is None:
        return f"{call.amount} cannot be counted in {limit.amount.unit}, the unit of the limit"
    figure = from_micros(reached, limit.amount.unit)
    if limit.window is Window.CALL:
        return f"this call is for {figure}; the limit without approval is {limit.amount}"
    span = {Window.LIFETIME: "", Window.ROLLING: f" in {span_of(limit)}"}
    return (
        f"{_subject(rule, call) or rule.budget} would reach {figure}"
        f"{span.get(limit.window, f' this {limit.window}')}; the limit without approval is "
        f"{limit.amount}"
    )


def rejection_subject(rule: Rule, call: Labelled) -> str | None:
    """What a rejection of this call is kept under, if this rule remembers rejections."""
    if not rule.ask or not rule.per or not all(labelled.has(call, name) for name in rule.per):
        return None
    values = [labelled.value_digest(call, name) for name in rule.per]
    return fingerprint(rule.budget, rule.name, *values)


def rejection_subjects(budgets: Budgets, call: Labelled) -> list[str]:
    found = [rejection_subject(rule, call) for budget in budgets for rule in budget.rules]
    return [subject for subject in found if subject]


def _standing(rule: Rule, call: Labelled, known: Known) -> list[Rejection]:
    subject = rejection_subject(rule, call)
    return [r for r in known.rejections if r.subject == subject and known.now < r.until]


def _rejection(rule: Rule, call: Operation, known: Known) -> str | None:
    if not (standing := _standing(rule, call, known)):
        return None
    last = max(standing, key=lambda rejection: rejection.at)
    return (
        f"{last.by} rejected {last.amount} for {_subject(rule, call)} at {stamp(last.at)}: "
        f"{last.reason}"
    )


def asking(budgets: Budgets, quote: Quote) -> Iterator[tuple[int, Rule, str]]:
    """The rules that ask about a quote today, each with its budget's depth and its words."""
    texts = {(asked.budget, asked.rule): asked.text for asked in quote.asked or ()}
    for depth, budget in enumerate(budgets if texts else ()):
        for rule in budget.rules:
            if rule.ask and not rule.observe and (rule.budget, rule.name) in texts:
                yield depth, rule, texts[rule.budget, rule.name]


def joined(earlier: Sequence[Asked] | None, now: Sequence[Asked]) -> tuple[Asked, ...] | None:
    """A rule that has asked goes on asking, and one that trips later joins it."""
    return tuple({(a.budget, a.rule): a for a in (*(earlier or ()), *now)}.values()) or None


def rejections_of(quote: Quote, reason: str, known: Known) -> Iterator[Rejection]:
    """What the rules that asked about a quote remember, once the caller has rejected it."""
    for _, rule, _ in asking(known.budgets, quote):
        if subject := rejection_subject(rule, quote):
            until = known.now + REJECTION_LASTS
            yield Rejection(subject, quote.id, quote.amount, known.actor, reason, known.now, until)


def overruled(rule: Rule, quote: Quote, known: Known) -> Iterator[Rejection]:
    """The rejections that end when a rule's people approve this quote."""
    for rejection in _standing(rule, quote, known):
        approved = worth(quote.amount.micros, quote.amount.unit, quote.rates, rejection.amount.unit)
        if approved is not None and approved >= rejection.amount.micros:
            yield rejection
