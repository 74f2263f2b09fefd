"""Ten times the input takes at most about ten times the calls and the memory."""

import sys
import tracemalloc
from contextlib import suppress
from decimal import Decimal
from itertools import count

import pytest

import earmark
from earmark import Amount, InvalidInput, Limit
from earmark.runtime.template import Template
from earmark.values import names
from earmark.values.data import dumps, loads, plain
from earmark.values.digest import digest


def effort(work, given):
    """The calls made, of Python and of C, and the most bytes held at once."""
    calls = count()
    tracemalloc.start()
    sys.setprofile(lambda *_: next(calls))
    try:
        work(given)
    finally:
        sys.setprofile(None)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return next(calls), peak


def assert_linear(work, make, size):
    work(make(size + 1))  # Fills the caches.
    small, large = effort(work, make(size)), effort(work, make(10 * size))
    # Lists and dicts grow in steps, so their memory is only roughly in proportion.
    assert large[0] <= 11 * small[0] and large[1] <= 15 * small[1], (small, large)


def orders(size):
    return [{"sku": n, "price": Decimal("1.50"), "note": f"é\n{n}"} for n in range(size)]


def nested(wrap):
    def make(levels):
        value = 0
        for _ in range(levels):
            value = wrap(value)
        return value

    return make


def round_trip(value):
    return digest("args", loads(dumps(plain(value, 10**6))))


@pytest.mark.parametrize(
    ("make", "size"),
    [
        (orders, 20),
        (lambda size: {f"key{n}": n / 7 for n in range(size)}, 50),
        (lambda size: set(range(size)), 50),
        (lambda size: "é\0" * size, 200),
        (nested(lambda inner: {"a": inner}), 6),
    ],
    ids=["rows", "keys", "a set", "escapes", "depth"],
)
def test_copying_storing_and_digesting(make, size):
    assert_linear(round_trip, make, size)


def test_sets_within_sets_do_not_double_the_work_at_each_level():
    """Each level is written once for each set around it, and there are at most 64."""
    make = nested(lambda inner: frozenset({inner}))
    assert effort(round_trip, make(60))[0] <= 100 * effort(round_trip, make(6))[0]


@pytest.mark.parametrize("piece", ["1", "1,", " ", "a/", "é"])
def test_refusing_text(piece):
    def refuse(text):
        for parse in Amount.parse, Limit.parse, names.check_id, names.check_path:
            with suppress(InvalidInput):
                parse(text)

    assert_linear(refuse, lambda size: f"1{piece * size}!", 1000)


def test_a_template():
    def key(source):
        return Template(source, "The key", ["a"]).key_fields({"a": 1})

    assert_linear(key, lambda size: "{a}-" * size, 10)


def test_a_whole_call_and_a_whole_delivery(ledger):
    ledger.set_budget("task", limits="100 USD", spenders="alice")
    ledger.set_workflow("w", actor="alice", budget="task", sources="s")

    @earmark.action(cost="1 USD")
    def buy(items: list[dict]) -> list[dict]:
        return items

    def deliver(items):
        ledger.deliver("s", earmark.Event(id=len(items), workflow="w", data=items))

    with ledger.acting_as("alice").task("task"):
        assert_linear(buy, orders, 20)
    assert_linear(deliver, orders, 20)
    assert (len(ledger.operations()), len(ledger.jobs())) == (3, 3)
