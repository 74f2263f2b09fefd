"""Holding a request's worst case, or with `fit` as much of it as is left."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Lock
from typing import Any

from earmark.ledger.session import Scope, Session
from earmark.metering.bill import TOKENS, WorstCase
from earmark.metering.options import UNIT
from earmark.runtime import claims, guard
from earmark.values.errors import OverBudget

DEADLINE = 900
"""Seconds after which a request that never settled goes to the inbox."""
MIN_BOUND = 256
"""`fit` leaves an answer at least this many tokens, beyond any thinking budget."""
WAIT_FOR_HOLDS = 30
"""Seconds that a request waits for other calls' holds, while no call ahead of it gets through."""
MAX_WAIT = 120

_waiting: dict[str, list[object]] = {}
"""This process's waiting requests by task, oldest first, so that a busy loop starves no other."""
_lock = Lock()


async def hold(
    inside: Scope,
    session: Session,
    action: str,
    args: dict[str, Any],
    worst: WorstCase,
    fit: bool,
) -> tuple[guard.Guard, WorstCase]:
    """Claim the call. Returns it with what was held, whose bound `fit` may have lowered."""
    cost, *_also = worst.amounts()

    async def begin(may_wait: bool) -> guard.Guard | None:
        beginning = guard.begin(
            inside, session, action, args, cost, repeatable=True, deadline_after=DEADLINE
        )
        try:
            return await (beginning if session.blocking else claims.claim(beginning))
        except OverBudget as refusal:
            raise _explained(refusal, worst, fit) from None

    begun = None if fit and inside.path in _waiting else await begin(may_wait=fit)
    if begun is None:
        with _in_line(inside.path) as place:
            started = moved = time.monotonic()
            ahead, pause = place(), 0.005
            while begun is None:
                await session.sleep(min(0.005 * ahead, 0.25) if ahead else pause)
                now, before, ahead = time.monotonic(), ahead, place()
                moved = now if ahead < before else moved
                may_wait = now < min(moved + WAIT_FOR_HOLDS, started + MAX_WAIT)
                if not (ahead and may_wait):
                    begun, pause = await begin(may_wait), min(pause * 1.5, 0.1)
    return begun, worst.within([begun.operation.amount]) if fit else worst


@contextmanager
def _in_line(path: str) -> Iterator[Any]:
    """Join a task's line, and yield a function that says how many are ahead."""
    with _lock:
        (line := _waiting.setdefault(path, [])).append(ticket := object())
    try:
        yield lambda: line.index(ticket)
    finally:
        with _lock:
            line.remove(ticket)
            if not line:
                del _waiting[path]


def _least(worst: WorstCase) -> WorstCase:
    return replace(worst, bound=min(worst.bound, worst.ask.thinking + MIN_BOUND))


def _explained(refusal: OverBudget, worst: WorstCase, fit: bool) -> OverBudget:
    """Say so if it is the hold that does not fit, rather than the money that is gone."""
    if not (advice := _advice(refusal, worst, fit)):
        return refusal
    words = (
        f"That is a hold for the most that the request could cost ({worst.inputs:,} tokens in and "
        f"{worst.outputs:,} out), and not money spent. {advice}"
    )
    explained = OverBudget(f"{refusal} {words}", **refusal.facts)
    vars(explained)["_about_hold"] = words
    return explained


def about_hold(refusal: OverBudget) -> str | None:
    """The part of a refusal that says how a smaller hold could be asked for."""
    words: str | None = vars(refusal).get("_about_hold")
    return words


def _advice(refusal: OverBudget, worst: WorstCase, fit: bool) -> str | None:
    balance, ask = refusal.balance, worst.ask
    unspent = balance.available.micros + balance.held.micros if balance else None
    unit = balance.available.unit if balance else None
    if unit == "calls" or (unspent is not None and unspent <= 0):
        return None

    def fits(smaller: WorstCase) -> bool:
        # In another currency, or with no balance to read, the advice may help and does no harm.
        if unspent is None or unit not in (UNIT, TOKENS):
            return True
        return all(one.micros <= unspent for one in smaller.amounts() if one.unit == unit)

    least = _least(worst)
    if not fit and fits(least):
        return "With fit=True, its output is bounded by what is left, and it waits for other holds."
    if ask.unsized and fits(replace(least, inputs=0)):
        return "The size of some of its input is not known. State a bound with max_input_tokens=."
    if worst.allowance and fits(replace(least, allowance=0)):
        return "It includes the hosted_allowance=, which could be smaller."
    if fit and balance and balance.held.micros and fits(least):
        return "Other calls hold the rest, and did not end while this one waited."
    return None
