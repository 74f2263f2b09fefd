"""`check_receiver` passes sound receivers, and names the flaw of each unsound one."""

import asyncio
import threading
from contextlib import suppress
from datetime import UTC, datetime

import pytest

import earmark
from earmark import Applied, NoEffect
from earmark.testing import SimulatedReceiver, check_receiver


class Bank:
    """Sound, unless given a flaw."""

    enforces_deadline = True

    def __init__(self, flaw=None):
        self.flaw, self.paid, self.keys, self.closed = flaw, 0, {}, set()
        self.lock, self.twins = threading.Lock(), threading.Barrier(2)

    def apply(self, call):
        key = call.idempotency_key
        if self.flaw == "by content" and self.keys and key not in self.keys:
            return Applied()
        if self.flaw == "races" and self.paid and key not in self.keys:
            with suppress(threading.BrokenBarrierError):
                self.twins.wait(30)
            self.twins.abort()
            return self.pay(key, call)
        with self.lock:
            if key in self.closed or self.flaw == "declines":
                return NoEffect("closed")
            if call.deadline < datetime.now(UTC) and self.flaw != "late":
                return NoEffect("too late")
            if key not in self.keys or self.flaw == "forgets":
                return self.pay(key, call)
            if self.keys[key].amount == call.amount:
                return NoEffect("duplicate") if self.flaw == "denies repeats" else Applied()
            match self.flaw:
                case "pays other":
                    return self.pay(key, call)
                case "replays other":
                    return Applied()
                case "denies other":
                    return NoEffect("mismatch")
                case "names the first":
                    return Applied(digest=self.keys[key].digest)
            raise ValueError("other content")

    def pay(self, key, call):
        self.keys[key] = call
        self.paid += self.flaw != "pays nothing"
        return Applied(amount="100 USD" if self.flaw == "cents" else call.amount)

    def lookup(self, call):
        self.paid += self.flaw == "lookup pays"
        if self.flaw == "blind":
            return None
        if self.flaw == "finds any" and self.keys:
            return Applied()
        if call.idempotency_key in self.keys:
            return Applied(digest="other" if self.flaw == "digest" else None)
        return NoEffect("not found") if self.flaw == "absence" else None

    def cancel(self, call):
        if call.idempotency_key in self.keys and self.flaw != "cancels paid":
            return Applied()
        if self.flaw != "stays open":
            self.closed.add(call.idempotency_key)
        return NoEffect("cancelled")


@pytest.mark.parametrize("flaw", [None, "names the first"])
def test_a_sound_receiver_passes_with_two_payments(flaw):
    bank = Bank(flaw)
    check_receiver(bank, effects=lambda: bank.paid)
    assert bank.paid == 2


@pytest.mark.parametrize(
    ("flaw", "reason"),
    [
        ("forgets", "pays twice when a key is sent again"),
        ("races", "pays twice when a key is sent 4 times at once"),
        ("pays other", "accepts other content under a key, and pays again"),
        ("replays other", "accepts other content under a key. It must raise"),
        ("denies other", "no effect for other content"),
        ("denies repeats", "no effect for a repeated key"),
        ("blind", "cannot find its own effect. It answered None"),
        ("finds any", "a key that it has not seen"),
        ("absence", "a key that it has not seen"),
        ("lookup pays", "only asked to look"),
        ("by content", "takes a new key for an old one"),
        ("declines", "did not take a first call"),
        ("pays nothing", "counted 0"),
        ("cents", "reports 100 USD from apply, for a call of 1 USD"),
        ("digest", "digest from lookup"),
        ("cancels paid", "cancelling of a call that took effect"),
        ("stays open", "pays under a key that it had cancelled"),
        ("late", "pays after a deadline"),
    ],
)
def test_each_flaw_is_named(flaw, reason):
    bank = Bank(flaw)
    with pytest.raises(AssertionError, match=reason):
        check_receiver(bank, effects=lambda: bank.paid)


def test_the_simulated_receiver_passes_only_while_it_deduplicates(receiver, tmp_path):
    check_receiver(receiver, effects=lambda: receiver.effects)
    careless = SimulatedReceiver(tmp_path / "careless.db", deduplicates=False)
    with pytest.raises(AssertionError, match="pays twice"):
        check_receiver(careless, effects=lambda: careless.effects)


def test_an_async_action_is_checked_on_one_loop():
    orders, loops = {}, set()

    @earmark.action(cost="1 USD", key="{sku}")
    async def buy(sku: int) -> int:
        loops.add(asyncio.get_running_loop())
        if orders.setdefault(earmark.current_call().idempotency_key, sku) != sku:
            raise ValueError("other content")
        return sku

    contents = {"args": {"sku": 1}, "other_args": {"sku": 2}, "effects": orders.__len__}
    with pytest.raises(AssertionError, match="it has no lookup"):
        check_receiver(buy, **contents)
    buy.lookup(lambda call: Applied() if call.idempotency_key in orders else None)
    check_receiver(buy, **contents)
    assert (len(orders), len(loops)) == (2, 1)
