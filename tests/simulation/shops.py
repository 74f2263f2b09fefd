"""The receivers. Each keeps its own records, and none of them deduplicates."""

from collections import namedtuple
from datetime import timedelta

import earmark

Effect = namedtuple("Effect", "cost digest at")


class Shop:
    """It can be looked up. A request that it has not seen may still arrive, at any time."""

    enforces_deadline = False

    def __init__(self, world):
        self.world = world
        self.sent, self.effects, self.closed = [], {}, set()
        self.pending = {}

    async def apply(self, call):
        world = self.world
        await world.pause()
        self.sent.append(call.operation_id)
        if world.fault("lost call"):
            raise TimeoutError
        if world.fault("late effect"):
            world.start(self.arrive_late(call), "network", asleep=True)
            raise TimeoutError
        if world.format > 1 and world.fault("not seen"):
            self.closed.add(call.operation_id)
            return earmark.NoEffect("too many requests", keep_key=True)
        self.arrive(call)
        if world.fault("lost receipt"):
            raise TimeoutError
        return self.answer(call.operation_id)

    async def arrive_late(self, call):
        self.arrive(call)

    def arrive(self, call):
        world, id = self.world, call.operation_id
        too_late = self.enforces_deadline and world.true_time >= call.deadline
        if id in self.closed or too_late or world.fault("decline"):
            self.closed.add(id)
        elif world.format > 1 and world.fault("pending"):
            self.pending[id] = call
        else:
            self.pay(call)
        self.report(id)

    def finish(self, id):
        call = self.pending.pop(id)
        self.closed.add(id) if self.world.fault("decline") else self.pay(call)
        self.report(id)

    def pay(self, call):
        world, id = self.world, call.operation_id
        cost, digest = call.amount, call.digest
        if world.fault("other price"):
            change = world.pick([-cost.value, -1, 1, 1, 30])
            cost = earmark.Amount(cost.value + change, cost.unit)
        elif world.fault("other content"):
            digest = "0" * 64
        self.effects[id] = Effect(cost, digest, world.true_time)

    def report(self, id):
        world = self.world
        world.note(
            "shop", id, self.effects.get(id, "pending" if id in self.pending else "no effect")
        )
        world.audit(world.auditor.money.check_shops, world.books)

    def answer(self, id):
        if id in self.pending:
            raise earmark.Pending(
                f"re-{id}", within=timedelta(seconds=self.world.pick([100, 3000]))
            )
        return self.record_of(id)

    def record_of(self, id):
        if effect := self.effects.get(id):
            reference = f"re-{id}" if self.world.format > 1 else None
            return earmark.Applied({"receipt": id}, effect.cost, effect.digest, reference=reference)
        return earmark.NoEffect("declined") if id in self.closed else None

    async def lookup(self, call):
        await self.world.pause()
        if self.world.fault("failed lookup"):
            raise TimeoutError
        # Once a ledger knows that a payment is pending, it must not rely on finding it.
        known = self.world.books.operations[call.operation_id].pending
        if known and call.operation_id in self.pending and self.world.chance(0.5):
            return None
        return self.answer(call.operation_id)

    def can_tell(self, operation):
        """Whether a reconciler, left in peace, can settle this with no person's help."""
        return self.record_of(operation.id) is not None


class CancellingShop(Shop):
    async def cancel(self, call):
        await self.world.pause()
        if call.operation_id not in self.effects:
            self.pending.pop(call.operation_id, None)
            self.closed.add(call.operation_id)
        if self.world.fault("lost receipt"):
            raise TimeoutError
        return self.record_of(call.operation_id)

    def can_tell(self, operation):
        return True


class StrictShop(Shop):
    """It refuses a request past its deadline, and forgets an effect after a day."""

    enforces_deadline = True
    remembers_for = timedelta(days=1)

    def record_of(self, id):
        effect, world = self.effects.get(id), self.world
        # A ledger whose clock runs behind cannot know what has been forgotten, so the two never mix.
        forgets = effect and not world.mix["clock goes back"]
        if forgets and world.true_time >= effect.at + self.remembers_for:
            return None
        return super().record_of(id)

    def can_tell(self, operation):
        age = self.world.clock.now().timestamp() - operation.dispatched_at / 1e6
        return age < self.remembers_for.total_seconds() or super().can_tell(operation)
