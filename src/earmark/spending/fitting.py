"""Lowering a call's hold to what is left, for a caller that can make do with less. No I/O."""

from __future__ import annotations

from collections.abc import Iterable
from decimal import Decimal

from earmark.spending import checks, meters
from earmark.spending.known import Attempt, Known, Proposal
from earmark.spending.records import Quote
from earmark.values.amount import Amount, from_micros
from earmark.values.clock import to_micros
from earmark.values.records import replace


def fitted(attempt: Attempt, known: Known) -> Proposal:
    """The proposal with each amount lowered to what every limit has left, but not below `least`.

    An approval covers one exact amount. So a call that was put to people keeps the amount that
    they were shown, for as long as it would fit once other calls' holds have ended.
    """
    proposal = attempt.proposal
    if not attempt.least:
        return proposal
    for request in known.requests:
        shown = replace(proposal, amount=request.quote.amount, also=request.quote.also)
        if _is_for(request.quote, proposal, known) and _lies_between(
            attempt.least, shown, _lowered(attempt, known, count_holds=False)
        ):
            return shown
    return _lowered(attempt, known, count_holds=True)


def _is_for(quote: Quote, proposal: Proposal, known: Known) -> bool:
    mine = known.budgets[-1].path, known.actor, proposal.args_digest
    same = (quote.budget, quote.proposer, quote.args_digest) == mine
    return same and not checks.has_lapsed(quote, known.now)


def _lies_between(least: Iterable[Amount], proposal: Proposal, most: Proposal) -> bool:
    floors = {amount.unit: amount.micros for amount in least}
    amounts, tops = (
        {amount.unit: amount.micros for amount in (one.amount, *(one.also or ()))}
        for one in (proposal, most)
    )
    return amounts.keys() == tops.keys() and all(
        floors.get(unit, top) <= amounts[unit] <= top for unit, top in tops.items()
    )


def _lowered(attempt: Attempt, known: Known, count_holds: bool) -> Proposal:
    proposal, floors = attempt.proposal, {amount.unit: amount.micros for amount in attempt.least}
    refusing = [
        meter
        for meter in meters.meters_for(known.budgets, proposal)
        if meter.rule is None or not (meter.rule.ask or meter.rule.observe or meter.rule.first)
    ]

    def lowered(most: Amount, rates: Iterable[tuple[str, Decimal]] = ()) -> Amount:
        worth = {**dict(rates), most.unit: Decimal(1)}
        micros = most.micros
        for meter in refusing:
            for limit in meter.limits:
                if (rate := worth.get(limit.amount.unit)) is not None:
                    held, committed, _ = meters.use(
                        meter, limit, known.counters, to_micros(known.now)
                    )
                    left = limit.amount.micros - committed - (held if count_holds else 0)
                    top, bottom = rate.as_integer_ratio()
                    micros = min(micros, left * bottom // top)
        return from_micros(
            max(micros, min(floors.get(most.unit, most.micros), most.micros)), most.unit
        )

    also = proposal.also and tuple(map(lowered, proposal.also))
    return replace(proposal, amount=lowered(proposal.amount, known.rates.items()), also=also)


def is_worth_waiting(attempt: Attempt, exceeded: object, known: Known) -> bool:
    """Whether it might fit once calls that are under way have settled."""
    if not attempt.least or not attempt.may_wait or not isinstance(exceeded, meters.Exceeded):
        return False
    meter, limit, operation = exceeded
    held = meters.use(meter, limit, known.counters, to_micros(known.now)).held
    reached = meters.reached(meter, limit, known.counters, None, operation)
    return reached is not None and reached - held <= limit.amount.micros
