"""Whether a quote needs people, once its rules, its votes and any grants are counted. No I/O."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from earmark.spending import labelled, meters, rules, votes
from earmark.spending.known import Known
from earmark.spending.records import Grant, Operation, Quote, Rejection
from earmark.values.records import replace


class Standing(NamedTuple):
    """`quote` has every rule that now asks about it. `voters` includes the makers of `grants`."""

    ruling: rules.Ruling
    quote: Quote
    voters: tuple[str, ...]
    missing: int
    grants: Sequence[Grant] = ()


def standing(quote: Quote, voters: tuple[str, ...], hold: Operation, known: Known) -> Standing:
    ruling = rules.judge(hold, known)
    quote = with_asked(quote, ruling)
    missing = votes.missing(known.budgets, quote, voters)
    if not missing or not known.grants or not _grants_may_vote(quote, ruling):
        return Standing(ruling, quote, voters, missing)
    grants = _needed(quote, voters, [g for g in known.grants if _can_pay(g, hold, known)], known)
    voters += tuple(grant.by for grant in grants)
    return Standing(ruling, quote, voters, votes.missing(known.budgets, quote, voters), grants)


def with_asked(quote: Quote, ruling: rules.Ruling) -> Quote:
    if not ruling.asked or (asked := rules.joined(quote.asked, ruling.asked)) == quote.asked:
        return quote
    return replace(quote, asked=asked)


def still_voting(
    quote: Quote, voters: tuple[str, ...], hold: Operation, ruling: rules.Ruling, known: Known
) -> tuple[str, ...]:
    """A reservation's voters, less those whose grants no longer stand."""
    may_vote = _grants_may_vote(quote, ruling)
    gone = {g.by for g in known.grants if not (may_vote and covers(g, hold, known))}
    return tuple(voter for voter in voters if voter not in gone)


def overruled(quote: Quote, voters: Sequence[str], known: Known) -> Iterator[Rejection]:
    """The rejections that end with the caller's vote, as it makes up a rule's quorum."""
    met = {
        (ask.depth, ask.rule)
        for ask in votes.asks(known.budgets, quote)
        if known.actor in ask.people and not ask.missing(voters)
    }
    for depth, rule, _ in rules.asking(known.budgets, quote):
        if (depth, rule.name) in met:
            yield from rules.overruled(rule, quote, known)


def covers(grant: Grant, call: labelled.Labelled, known: Known) -> bool:
    live = grant.revoked_at is None and known.now < grant.expires_at
    return live and labelled.is_among(call, grant.actions, grant.where)


def _grants_may_vote(quote: Quote, ruling: rules.Ruling) -> bool:
    return quote.rejected is None and not ruling.rejected


def _can_pay(grant: Grant, hold: Operation, known: Known) -> bool:
    if not covers(grant, hold, known):
        return False
    meter = meters.grant_meter(known.budgets[0], meters.grant_name(grant))
    reached = meters.reached(meter, meter.limits[0], known.counters, None, hold)
    return reached is not None and reached <= grant.limit.micros


def _needed(quote: Quote, voters: tuple[str, ...], able: list[Grant], known: Known) -> list[Grant]:
    """The grants whose votes are needed. Of two that would serve, the first to expire pays."""
    asks = votes.asks(known.budgets, quote)
    by_maker: dict[str, Grant] = {}
    for grant in sorted(able, key=lambda grant: (grant.expires_at, grant.created_at, grant.id)):
        if grant.by not in voters:
            by_maker.setdefault(grant.by, grant)

    def lacking(makers: Sequence[str]) -> list[int]:
        return [ask.missing([*voters, *makers]) for ask in asks]

    best = lacking(list(by_maker))
    for maker in reversed(list(by_maker)):
        if lacking([other for other in by_maker if other != maker]) == best:
            del by_maker[maker]
    return list(by_maker.values())
