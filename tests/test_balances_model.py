"""The running counters always equal a plain sum over the operations."""

import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from types import SimpleNamespace

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from support import postgres
from support.spending import reserved

import earmark
from earmark.testing import ManualClock

LIMITS = {"r": [(200, "life"), (90, "day")], "r/a": [(80, "life")], "r/b": [(60, "day")]}
amounts = st.integers(0, 70)


class Spending(RuleBasedStateMachine):
    def __init__(self, new_database):
        super().__init__()
        self.stack, self.operations = ExitStack(), []
        self.clock = ManualClock(datetime(2026, 3, 2, tzinfo=UTC))
        url = new_database(self.stack)
        self.ledger = self.stack.enter_context(earmark.connect(url, clock=self.clock))
        for path, limits in LIMITS.items():
            texts = [f"{n} SYN" + "/day" * (window == "day") for n, window in limits]
            self.ledger.set_budget(path, limits=texts, spenders=["alice"])
        self.alice = self.ledger.acting_as("alice")

    def teardown(self):
        self.stack.close()

    def sums(self, path, window, day):
        mine = [o for o in self.operations if o.path.startswith(path)]
        counted = [o for o in mine if window == "life" or o.day == day]
        return sum(o.held for o in mine), sum(o.committed for o in counted)

    def fits(self, path, more, day):
        return all(
            sum(self.sums(above, window, day)) + more <= limit
            for above in {"r", path}
            for limit, window in LIMITS[above]
        )

    def pick(self, index, *states):
        found = [o for o in self.operations if o.state in states]
        return found[index % len(found)] if found else None

    @rule(path=st.sampled_from(list(LIMITS)), amount=amounts, dispatch=st.booleans())
    def reserve(self, path, amount, dispatch):
        id, now = f"op{len(self.operations)}", self.clock.now()
        fits = self.fits(path, amount, now.date())
        try:
            reserved(self.alice, id, f"{amount} SYN", path, expires_at=now + timedelta(days=999))
        except earmark.OverBudget:
            assert not fits
            return
        assert fits
        fields = {"state": "reserved", "held": amount, "committed": 0, "day": None}
        self.operations.append(SimpleNamespace(id=id, path=path, **fields))
        if dispatch:
            self.claim(-1)

    @rule(index=st.integers())
    def claim(self, index):
        if o := self.pick(index, "reserved"):
            assert self.alice.claim_dispatch(o.id, "t" * 16).call
            o.state, o.day = "unknown", self.clock.now().date()

    @rule(index=st.integers())
    def cancel(self, index):
        if o := self.pick(index, "reserved"):
            self.alice.cancel(o.id)
            o.state, o.held = "cancelled", 0

    @rule(index=st.integers())
    def reject(self, index):
        if o := self.pick(index, "unknown"):
            self.alice.settle(o.id, "t" * 16, earmark.NoEffect("no"))
            o.state, o.held = "released", 0

    @rule(index=st.integers(), cost=amounts)
    def receipt(self, index, cost):
        if o := self.pick(index, "unknown", "released"):
            self.alice.settle(o.id, "t" * 16, earmark.Applied(amount=f"{cost} SYN"))
            if o.state == "released" or cost <= o.held or self.fits(o.path, cost - o.held, o.day):
                o.state, o.held, o.committed = "succeeded", 0, cost
            else:
                o.state, o.held = "disputed", cost

    @rule(index=st.integers(), cost=amounts)
    def resolve(self, index, cost):
        if o := self.pick(index, "unknown", "disputed"):
            self.ledger.resolve(o.id, earmark.Applied(amount=f"{cost} SYN"))
            o.state, o.held, o.committed = "succeeded", 0, cost

    @rule(index=st.integers())
    def credit(self, index):
        if o := self.pick(index, "succeeded"):
            self.ledger.credit(o.id, f"{o.committed // 2} SYN", key=str(o.committed))
            o.committed -= o.committed // 2

    @rule(hours=st.integers(-30, 30))
    def time_passes(self, hours):
        self.clock.advance(timedelta(hours=hours))

    @rule(path=st.sampled_from(list(LIMITS)))
    def limits_are_cleared_and_set_again(self, path):
        limits = self.ledger.budget(path).limits
        self.ledger.set_budget(path, limits=None)
        self.ledger.set_budget(path, limits=limits)

    @invariant()
    def balances_are_the_sums(self):
        for path, limits in LIMITS.items():
            for (limit, window), balance in zip(limits, self.ledger.balances(path), strict=True):
                held, committed = self.sums(path, window, self.clock.now().date())
                found = balance.held, balance.committed, balance.available
                assert [Fraction(a.value) for a in found] == [
                    held,
                    committed,
                    limit - held - committed,
                ]


def test_balances_match_a_model_that_sums_operations(backend, request):
    def new_database(stack):
        if backend == "postgres":
            return stack.enter_context(postgres.schema(request.getfixturevalue("postgres_server")))
        return stack.enter_context(tempfile.TemporaryDirectory()) + "/earmark.db"

    examples = 40 if backend == "sqlite" else 10
    quick = settings(max_examples=examples, stateful_step_count=50, derandomize=True, deadline=None)
    run_state_machine_as_test(lambda: Spending(new_database), settings=quick)
