"""Deciding one root's past calls again, and carrying each decision out in memory.

The journal gives the order. Each call is weighed by the functions that weigh a live one. A call
that really ran, and still may, follows its real life: its settling, its credits, its reversal. One
that would now run, and really did not, is taken to succeed at its full amount.
"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from earmark.audit.chains import OPENING
from earmark.audit.entries import read_facts
from earmark.backtest import past
from earmark.backtest.findings import Cause, Fate, Findings
from earmark.backtest.past import Happening, Stored
from earmark.backtest.scratch import Scratch
from earmark.backtest.world import Trial, World
from earmark.spending import checks, decide, meters, people, rules, votes
from earmark.spending.known import Known
from earmark.spending.meters import Exceeded
from earmark.spending.records import Asked, Operation, Quote
from earmark.spending.refusals import Refusal
from earmark.spending.tables import GRANTS
from earmark.spending.transitions import SUCCEEDED
from earmark.store.tx import Tx
from earmark.values.amount import Amount, from_micros
from earmark.values.clock import from_epoch
from earmark.values.errors import Code, EarmarkError
from earmark.values.names import MAX_INTEGER
from earmark.values.records import replace

_NEVER_RAN = "never ran"
_EARLIER_FORM = Cause("a request for an earlier form of the call")


@dataclass
class _Call:
    """One call, across its requests and repeats. `quote` has the rules that would ask about it."""

    quote: Quote
    voters: tuple[str, ...]
    first_cause: Cause = _EARLIER_FORM
    """Why it really asked."""
    is_counted: bool = False
    was_asked: bool = False
    is_over: bool = False
    """It has run or been refused where it really waited, so people would have heard no more of it."""


class _Weighed(NamedTuple):
    """`refusal` is by a rule, or by a limit once any people have agreed."""

    known: Known
    standing: people.Standing
    hold: Operation
    refusal: EarmarkError | Exceeded | None
    asks: bool


class Replay:
    def __init__(self, tx: Tx, trial: Trial, root: str, since: datetime, found: Findings) -> None:
        self._tx, self._root, self._since, self._found = tx, root, since, found
        self._world = World(trial, since)
        self._calls = Scratch[_Call]()
        # By each name that its repeats would have, what ran here and not in real life.
        self._imagined = Scratch[tuple[list[str], Operation]]()
        # By id, the fields in which a real operation is counted otherwise here.
        self._differences = Scratch[dict[str, Any] | str]()
        self._quotes: dict[str, Quote] = {}

    def run(self) -> None:
        tx, root, world = self._tx, self._root, self._world
        if (first := past.first_seq(tx, root, self._since)) == MAX_INTEGER:
            return
        # Grants and rejections outlast their own day, so the answers before the period count too.
        earlier = past.first_seq(tx, root, self._since - rules.REJECTION_LASTS)
        for page in past.pages(tx, root, past.ANSWERS, earlier, first):
            self._replay(page)
        world.now = self._since
        for operations in past.spent_before(tx, root, self._since, first):
            world.trial.load(operation.budget for operation in operations)
            for operation in operations:
                world.move(operation.id, None, operation)
            world.trim()
        for page in past.pages(tx, root, past.REPLAYED, first):
            self._replay(page)

    def close(self) -> None:
        for part in (self._world, self._calls, self._imagined, self._differences):
            part.close()

    def _replay(self, page: list[Happening]) -> None:
        tx, world = self._tx, self._world
        facts = {e.seq: read_facts(e.facts) for e in page if e.kind not in past.MOVES}
        stored = past.operations(tx, list({e.subject for e in page if e.seq not in facts}))
        refused = past.refusals(tx, [f["refusal"] for f in facts.values() if "refusal" in f])
        quote_ids = {e.seq: _quote_id(e, facts[e.seq]) for e in page if e.seq in facts}
        voted = [one.operation.quote_id for one in stored.values() if one.has_other_votes]
        self._quotes = past.quotes(tx, list({*filter(None, quote_ids.values()), *voted}))
        world.trial.load(
            [one.operation.budget for one in stored.values()]
            + [one.budget for some in (refused, self._quotes) for one in some.values()]
        )
        standing: dict[str, Operation | None] = {}
        for entry in page:
            world.now = from_epoch(entry.at)
            if entry.seq not in facts:
                id, one = entry.subject, stored[entry.subject]
                if id not in standing and entry.kind not in OPENING:
                    standing[id] = past.as_it_stood(tx, one, entry.seq)
                standing[id] = self._move(one, standing.get(id), entry)
            elif entry.kind == "grant.made":
                [grant] = map(GRANTS.decode, tx.rows(GRANTS.select_one, entry.subject))
                world.grants[grant.id] = replace(grant, revoked_at=None)
            elif entry.kind == "grant.revoked":
                world.grants.pop(entry.subject, None)
            else:
                said, call = facts[entry.seq], self._request(quote_ids[entry.seq])
                if refusal := refused.get(said.get("refusal", "")):
                    self._refused(refusal, call, said)
                elif call is not None:
                    self._about_request(call, entry, said)
        for part in (world, self._calls, self._imagined, self._differences):
            part.trim()

    def _request(self, quote_id: str | None) -> _Call | None:
        """The call that a stored quote stands for."""
        call: _Call | None = self._calls.get(quote_id) if quote_id and self._calls else None
        if call is not None or (quote := self._quotes.get(quote_id or "")) is None:
            return call
        rates = self._world.trial.rates(quote.amount.unit, quote.rates)
        call = _Call(replace(quote, rates=rates), (quote.proposer,))
        if quote.asked:
            first = quote.asked[0]
            call.first_cause = Cause(f"the rule {first.rule} of {first.budget}", first.rule)
            if quote.created_at >= self._since:
                call.quote = replace(call.quote, asked=None)
        elif not quote.escalated:
            call.first_cause = Cause("approve_above")
        self._calls.put(quote.id, call)
        return call

    def _about_request(self, call: _Call, entry: Happening, said: dict[str, Any]) -> None:
        in_period = self._world.now >= self._since
        if inherited := said.get("inherits"):
            asked = tuple(Asked(budget, rule, votes.CHANGED) for budget, rule in inherited)
            call.quote = replace(call.quote, asked=asked)
        is_asking = said.get("code") == Code.APPROVAL_REQUIRED or bool(said.get("missing"))
        if call.is_over or not (is_asking or entry.kind in past.ANSWERS):
            return
        if is_asking and in_period and not call.was_asked:
            self._asked(call)
        call.was_asked |= is_asking
        if call.is_over:
            return
        known = self._world.known(call.quote, entry.actor)
        if in_period:
            call.quote = people.with_asked(call.quote, rules.judge(_hold(call.quote, known), known))
        if entry.kind == "quote.rejected":
            self._world.remember(rules.rejections_of(call.quote, said["reason"], known))
        elif entry.kind == "quote.approved":
            call.voters = tuple(dict.fromkeys([*call.voters, entry.actor]))
            call.was_asked |= not in_period and entry.actor != call.quote.proposer
            self._world.overrule(people.overruled(call.quote, call.voters, known))

    def _asked(self, call: _Call) -> None:
        """It was really put to people. If it still would be, their answers are to come."""
        self._count(call)
        names = _names(call.quote.id, call.quote)
        if self._imagined_as(names):
            call.is_over = True
            return
        weighed = self._weigh(call.quote, (call.quote.proposer,))
        if weighed.asks:
            return
        call.is_over = True
        if weighed.refusal is None:
            self._imagine(weighed, names)
        self._compare(weighed, "asked", call.first_cause)

    def _refused(self, refusal: Refusal, call: _Call | None, said: dict[str, Any]) -> None:
        if self._world.now < self._since:
            return
        if call is None and (call := self._calls.get(refusal.id)) is None:
            self._calls.put(refusal.id, call := self._new_call(refusal))
        self._count(call)
        rule = said.get("rule")
        # A freeze, a conflict or a task's labels would refuse it under any policy.
        if call.is_over or (rule is None and said["code"] != Code.OVER_BUDGET):
            return
        names = _names(call.quote.id, call.quote, refusal.identity)
        if self._imagined_as(names):
            return
        # A repeat may have had another price.
        quote = replace(call.quote, amount=Amount.parse(said.get("amount") or call.quote.amount))
        weighed = self._weigh(quote, call.voters)
        if weighed.refusal is None and not (weighed.asks and call.was_asked):
            self._imagine(weighed, names)
            call.is_over = True
            cause = Cause(f"the rule {rule}", rule) if rule else Cause("a limit that was reached")
            self._compare(weighed, "refused", cause)

    def _move(self, stored: Stored, before: Operation | None, entry: Happening) -> Operation:
        after = past.moved(stored, before, entry)
        if before is None and not after.outside and self._world.now >= self._since:
            self._started(after)
        difference = self._differences.get(after.id) if self._differences else None
        if difference is None:
            self._world.move(after.id, before, after)
        elif isinstance(difference, dict):
            counted = before and replace(before, **difference)
            self._world.move(after.id, counted, replace(after, **difference))
        return after

    def _started(self, operation: Operation) -> None:
        """Decide on a call that really ran, and note how it is to be counted here."""
        call = self._request(operation.quote_id) or self._new_call(operation)
        self._count(call)
        earlier = self._imagined and self._imagined_as(
            _names(operation.quote_id, operation, operation.id.removeprefix("op_"))
        )
        if earlier and earlier[1].amount == operation.amount:
            # It has already run here. From now on it follows the real one.
            names, imagined = earlier
            for name in names:
                self._imagined.put(name, None)
            self._world.move(imagined.id, imagined, None)
            self._count_as(operation, imagined, dispatched_at=imagined.dispatched_at)
        elif earlier or call.is_over:
            self._differences.put(operation.id, _NEVER_RAN)
        else:
            weighed = self._weigh(call.quote, call.voters, operation)
            if weighed.refusal is None:
                self._count_as(operation, self._allowed(weighed))
            else:
                self._differences.put(operation.id, _NEVER_RAN)
            if weighed.refusal is not None or not call.was_asked:
                self._compare(weighed, "asked" if call.was_asked else "ran", call.first_cause)
        if self._calls and self._calls.get(operation.quote_id):
            self._calls.put(operation.quote_id, None)

    def _count_as(self, real: Operation, here: Operation, **more: Any) -> None:
        if more or real.grants != here.grants or real.rates != here.rates:
            self._differences.put(real.id, {"grants": here.grants, "rates": here.rates, **more})

    def _new_call(self, call: Operation | Refusal) -> _Call:
        quote = replace(
            _BLANK,
            id=call.id,
            budget=call.budget,
            proposer=call.actor,
            action=call.action,
            amount=call.amount,
            rates=self._world.trial.rates(call.amount.unit, call.rates),
            labels=call.labels,
            key=call.key,
            erased=call.erased,
            also=call.also,
        )
        return _Call(quote, (call.actor,))

    def _weigh(
        self, quote: Quote, voters: tuple[str, ...], real: Operation | None = None
    ) -> _Weighed:
        known = self._world.known(quote, quote.proposer)
        if real is None:
            hold = _hold(quote, known)
        else:
            hold = replace(real, rates=quote.rates or None, grants=None, observed=())
            if real.grants:
                # Labels and globs may since have been erased, but a grant's vote shows that they fit.
                voted = {meters.grant_id(name) for name in real.grants}
                known.grants = [replace(g, where={}) if g.id in voted else g for g in known.grants]
        standing = people.standing(quote, voters, hold, known)
        try:
            checks.check_spender(known.budgets, quote.proposer)
            refusal = standing.ruling.refusal or decide.exceeded(hold, known)
        except EarmarkError as error:
            return _Weighed(known, standing, hold, error, asks=False)
        asks = standing.ruling.refusal is None and standing.missing > 0
        return _Weighed(known, standing, hold, refusal, asks)

    def _allowed(self, weighed: _Weighed) -> Operation:
        """A call goes ahead. If people would have been asked and were not, they approve."""
        known, standing = weighed.known, weighed.standing
        for _, rule, _ in rules.asking(known.budgets, standing.quote) if weighed.asks else ():
            self._world.overrule(rules.overruled(rule, standing.quote, known))
        for seen in standing.ruling.observed:
            verb = "asked about" if seen.outcome == "asked" else seen.outcome
            self._found.observed[f"{seen.rule} of {seen.budget} would have {verb}"] += 1
        return decide.as_ruled(weighed.hold, standing)

    def _imagine(self, weighed: _Weighed, names: list[str]) -> None:
        hold, now = self._allowed(weighed), self._world.now
        paid = replace(
            hold,
            state=SUCCEEDED,
            held=from_micros(0, hold.amount.unit),
            committed=hold.amount,
            dispatched_at=now,
            settled_at=now,
        )
        self._world.move(paid.id, None, paid)
        for name in names:
            self._imagined.put(name, (names, paid))

    def _imagined_as(self, names: list[str]) -> tuple[list[str], Operation] | None:
        return next(filter(None, map(self._imagined.get, names)), None)

    def _count(self, call: _Call) -> None:
        self._found.calls += not call.is_counted
        call.is_counted = True

    def _compare(self, weighed: _Weighed, was: Fate, old_cause: Cause) -> None:
        now: Fate = "refused" if weighed.refusal else "asked" if weighed.asks else "ran"
        if now != was:
            cause = old_cause if now == "ran" else _cause(weighed)
            self._found.add(self._world.now, weighed.standing.quote, was, now, cause)


_EPOCH = from_epoch(0)
_BLANK = Quote("", "", "", "", None, "", None, None, from_micros(0, "USD"), {}, _EPOCH, "", _EPOCH)


def _hold(quote: Quote, known: Known) -> Operation:
    return decide.reservation(f"imagined/{quote.id}", 0, quote, "", known)


def _quote_id(entry: Happening, facts: dict[str, Any]) -> str | None:
    return entry.subject if entry.kind.startswith("quote.") else facts.get("quote")


def _names(id: str, call: Quote | Operation, identity: str | None = None) -> list[str]:
    """What a call has in common with its repeats. An operation's id starts with its identity."""
    if call.key is not None:
        return [id, repr((call.action, call.key))]
    return [id, identity[:24]] if identity else [id]


def _cause(weighed: _Weighed) -> Cause:
    refusal, known, standing = weighed.refusal, weighed.known, weighed.standing
    if isinstance(refusal, Exceeded):
        budget, rule = refusal.meter.budget, refusal.meter.rule
        if rule is not None:
            return Cause(f"the rule {rule.name} of {rule.budget}", rule.name)
        owner = budget.path if budget.owner is None else "a task"
        return Cause(f"the limit {refusal.limit} of {owner}")
    if refusal is not None:
        name = getattr(refusal, "rule", None)
        for rule in (
            rule for budget in known.budgets for rule in budget.rules if rule.name == name
        ):
            return Cause(f"the rule {name} of {rule.budget}", name)
        return Cause("the spenders" if refusal.code is Code.DENIED else "the units of the limits")
    unmet = [a for a in votes.asks(known.budgets, standing.quote) if a.missing(standing.voters)]
    ask = min(unmet, key=lambda ask: ask.rule is None)
    what = f"the rule {ask.rule}" if ask.rule else "approve_above"
    return Cause(f"{what} of {known.budgets[ask.depth].path}", ask.rule)
