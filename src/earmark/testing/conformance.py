"""`check_receiver`: does a receiver keep the promises that Earmark leans on?"""

from __future__ import annotations

import asyncio
import inspect
import secrets
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from datetime import UTC, datetime, timedelta
from typing import Any

from earmark.ledger.claimed import running_call
from earmark.ledger.flows import ReceiverLike, receiver_of
from earmark.spending.evidence import Applied, NoEffect
from earmark.spending.records import Call
from earmark.values.amount import Amount, from_micros
from earmark.values.data import MAX_ARGUMENTS, plain
from earmark.values.errors import InvalidInput
from earmark.values.records import replace

_TWINS = 4


def check_receiver(
    receiver: ReceiverLike,
    *,
    effects: Callable[[], int],
    amount: Amount | str = "1 USD",
    args: Mapping[str, Any] | None = None,
    other_args: Mapping[str, Any] | None = None,
    action: str = "check",
) -> None:
    """Raise AssertionError, with the reason, if a receiver or an action is unsafe to rely on.

    It makes two real payments through `receiver`, so point that at a sandbox. `effects` counts the
    payments in the service's own records.

    Its calls are for `amount`, with the arguments `args` and the action's name `action`. To see
    that a key cannot be used for other content, it sends twice the amount, with `other_args` if
    they are given.
    """
    target = receiver_of(receiver)
    if not callable(getattr(target, "apply", None)):
        raise InvalidInput("A receiver needs a method apply(call).")
    cost = Amount.parse(amount)

    def new_call() -> Call:
        return Call(
            operation_id=f"check_{secrets.token_hex(8)}",
            idempotency_key=secrets.token_hex(16),
            digest=secrets.token_hex(32),
            action=getattr(target, "name", action) if target is not receiver else action,
            args=plain(args or {}, MAX_ARGUMENTS),
            amount=cost,
            resource=None,
            version=None,
            deadline=datetime.now(UTC) + timedelta(minutes=5),
        )

    with closing(asyncio.Runner()) as runner:
        trial = _Trial(target, effects, runner)
        trial.pays_once(first := new_call())
        other = plain(other_args, MAX_ARGUMENTS) if other_args is not None else first.args
        double = from_micros(2 * cost.micros, cost.unit)
        trial.refuses(first, replace(first, args=other, amount=double, digest=new_call().digest))
        trial.pays_once_in_a_race(new_call())
        if getattr(target, "cancel", None):
            trial.cancels(first, new_call())
        if getattr(target, "enforces_deadline", False):
            late = replace(new_call(), deadline=datetime.now(UTC) - timedelta(hours=1))
            trial.ask("apply", late, "declares enforces_deadline, but pays after a deadline")


class _Trial:
    def __init__(self, receiver: Any, effects: Callable[[], int], runner: asyncio.Runner) -> None:
        self._receiver, self._effects, self._runner = receiver, effects, runner

    def pays_once(self, call: Call) -> None:
        if not getattr(self._receiver, "lookup", None):
            raise _failure("cannot find its own effect: it has no lookup")
        self._finds_nothing(call)
        before = self._effects()
        [answer] = self._at_once("apply", call, 1)
        if not isinstance(answer, Applied):
            raise _failure("did not take a first call. Check args= and amount=", answer)
        if (made := self._effects() - before) != 1:
            raise _failure(f"reported one payment, but effects() counted {made}")
        self._matches(call, answer, "apply")
        found = self.ask("lookup", call, "pays when it is only asked to look")
        if not isinstance(found, Applied):
            raise _failure("cannot find its own effect", found)
        self._matches(call, found, "lookup")
        again = self.ask("apply", call, "pays twice when a key is sent again")
        if isinstance(again, NoEffect):
            raise _failure("reports no effect for a repeated key, which frees money spent", again)

    def refuses(self, first: Call, other: Call) -> None:
        answer = self.ask("apply", other, "accepts other content under a key, and pays again")
        if isinstance(answer, NoEffect):
            raise _failure(
                "reports no effect for other content under a key, though the first content took "
                "effect. It must raise",
                answer,
            )
        # Naming the first call's digest is a refusal too: the ledger marks it disputed.
        if isinstance(answer, Applied) and answer.digest != first.digest:
            raise _failure(
                "accepts other content under a key. It must raise. (If it never sends the amount, "
                "give other_args=)",
                answer,
            )

    def pays_once_in_a_race(self, call: Call) -> None:
        self._finds_nothing(call)
        before = self._effects()
        answers = self._at_once("apply", call, _TWINS)
        if not any(isinstance(answer, Applied) for answer in answers):
            raise _failure("did not take a second call, under a new key", answers[0])
        made = self._effects() - before
        if made == 0:
            raise _failure("takes a new key for an old one: it reported a payment, and made none")
        if made > 1:
            raise _failure(f"pays twice when a key is sent {_TWINS} times at once ({made} effects)")
        if any(isinstance(answer, NoEffect) for answer in answers):
            raise _failure("reports no effect for a key that is being paid. It must raise")

    def cancels(self, paid: Call, unsent: Call) -> None:
        if isinstance(self._at_once("cancel", paid, 1)[0], NoEffect):
            raise _failure("acknowledges the cancelling of a call that took effect")
        if isinstance(self.ask("cancel", unsent, "pays when asked to cancel"), NoEffect):
            self.ask("apply", unsent, "pays under a key that it had cancelled")

    def ask(self, method: str, call: Call, if_it_pays: str) -> Any:
        """An answer, or the exception, to something that must move no money."""
        before = self._effects()
        [answer] = self._at_once(method, call, 1)
        if self._effects() != before:
            raise _failure(if_it_pays)
        return answer

    def _finds_nothing(self, call: Call) -> None:
        found = self.ask("lookup", call, "pays when it is only asked to look")
        if found is not None:
            raise _failure(
                "must answer None when it looks up a key that it has not seen, since that request "
                "may still arrive",
                found,
            )

    def _matches(self, call: Call, found: Applied, method: str) -> None:
        reported = Amount.parse(found.amount or call.amount)
        if reported.unit != call.amount.unit or reported > call.amount:
            raise _failure(f"reports {reported} from {method}, for a call of {call.amount}")
        if found.digest not in (None, call.digest):
            raise _failure(f"reports a digest from {method} that is not the call's")

    def _at_once(self, name: str, call: Call, times: int) -> list[Any]:
        method, context = getattr(self._receiver, name), copy_context()
        context.run(running_call.set, call)

        def attempt(_: object = None) -> Any:
            try:
                return context.copy().run(method, call)
            except Exception as error:
                return error

        if times == 1:
            answers = [attempt()]
        else:
            with ThreadPoolExecutor(times) as threads:
                answers = list(threads.map(attempt, range(times)))
        if waiting := [answer for answer in answers if inspect.isawaitable(answer)]:
            return self._runner.run(_gathered(waiting), context=context)
        return answers


async def _gathered(waiting: list[Awaitable[Any]]) -> list[Any]:
    return await asyncio.gather(*waiting, return_exceptions=True)


def _failure(reason: str, *answer: Any) -> AssertionError:
    failure = AssertionError(f"The receiver {reason}.")
    if answer:
        raised = isinstance(answer[0], BaseException)
        failure.args = (f"{failure} It {'raised' if raised else 'answered'} {answer[0]!r}.",)
        failure.__cause__ = answer[0] if raised else None
    return failure
