"""Holding a request's worst case, or with `fit` as much of it as is left."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

from earmark.ledger.session import Scope, Session
from earmark.metering.bill import TOKENS, WorstCase
from earmark.metering.options import UNIT
from earmark.runtime import claims, guard
from earmark.values.errors import OverBudget
from earmark.values.records import replace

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
    cost, *also = worst.amounts()
    options: dict[str, Any] = {
        "repeatable": True,
        "deadline_after": DEADLINE,
        "labels": {"model": args["model"]} if "model" in args else None,
        "also": also,
        "least": _least(worst).amounts() if fit else (),
    }

    async def begin(may_wait: bool) -> guard.Guard | None:
        beginning = guard.begin(inside, session, action, args, cost, may_wait=may_wait, **options)
        try:
            return await (beginning if session.blocking else claims.claim(beginning))
        except guard.NoRoomYet:
            return None
        except OverBudget as refusal:
            raise _explained(refusal, worst, fit) from None

    begun = None if fit and inside.path in _waiting else await begin(may_wait=True)
    begun = begun or await _in_turn(inside, session, begin)
    if not begun.operation.lowered or begun.call is None:
        return begun, worst
    return begun, worst.within([begun.call.amount, *begun.call.also])


async def _in_turn(
    inside: Scope, session: Session, begin: Callable[[bool], Awaitable[guard.Guard | None]]
) -> guard.Guard:
    """Wait in the task's line. Only the first in it asks the ledger, until the time is up."""
    # Each try in a job reads its resource afresh, which may be a call to another service.
    pause, longest = 0.005, 1.0 if inside.refresh else 0.1
    with _in_line(inside.path) as place:
        started = moved = time.monotonic()
        ahead = place()
        while True:
            await session.sleep(min(0.005 * ahead, 0.25) if ahead else pause)
            now, before, ahead = time.monotonic(), ahead, place()
            moved = now if ahead < before else moved
            may_wait = now < min(moved + WAIT_FOR_HOLDS, started + MAX_WAIT)
            if ahead and may_wait:
                continue
            if begun := await begin(may_wait):
                return begun
            pause = min(pause * 1.5, longest)


@contextmanager
def _in_line(path: str) -> Iterator[Callable[[], int]]:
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
    # Prose has about four bytes to a token.
    if not ask.unsized and fits(replace(least, inputs=least.inputs // 4)):
        return "Its input is held at a token for each byte, so a shorter prompt would hold less."
    return None
