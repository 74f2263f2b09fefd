"""One payment is one payment, however its key is spelled and whichever deploy asks for it."""

import sys
import types
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal

import pytest
from support.shop import approve, request
from support.spending import figures, refused

import earmark
from earmark import NoEffect


@pytest.fixture(autouse=True)
def task(ledger, alice):
    ledger.set_budget("task", approve_above="50 SYN")
    with alice.task("task"):
        yield
    assert ledger.verify().problems == ()


@pytest.fixture
def sent():
    """The idempotency key of each call that reached the provider, which pays every time."""
    return []


@pytest.fixture
def declare(sent):
    def declare(function, *answers, **options):
        script = list(answers)

        def pay(*_, **__):
            sent.append(earmark.current_call().idempotency_key)
            return script.pop(0) if script else len(sent)

        pay.__wrapped__ = function
        return earmark.action(cost="{amount} SYN", name="pay", **options)(pay)

    return declare


def before(order, amount=1): ...
def after(order, amount=1, note: str | None = None, *tags, rush: Decimal = 0): ...


SPELLINGS = [
    (1001, "1001"),
    ("A-1", "A-1 "),
    (" A-1", "A-1\n"),
    (Decimal("10.50"), "\u00a010.5"),
    (("A-1", 2, "3"), ("A-1 ", "2", 3)),
    ((1, 2, 3, 4, 5, 6), (1, 2, 3, 4, 5, "6")),
    ({"id": 7, "shop": "a"}, {"shop": "a ", "id": "7"}),
]


def test_a_respelled_key_is_a_replay_in_either_order(declare, sent, ledger):
    for order in (1, -1):
        for n, spellings in enumerate(SPELLINGS):
            pay = declare(before, key=lambda order, n=f"{order}/{n}": (n, *_fields(order)))
            first, second = spellings[::order]
            assert pay(first) == pay(second) == len(sent)
            with refused("conflict"):
                pay(second, 2)
    assert len(sent) == 2 * len(SPELLINGS)


def _fields(order):
    return order if isinstance(order, tuple) else (order,)


def test_keys_that_differ_stay_apart(declare, sent):
    pay = declare(before, key="{order}")
    for order in (orders := ["a-1", "A-1", "A -1", 7, "007", "7.0", "+7", "-0", 0, True, 1]):
        pay(order)
    assert len(sent) == len(orders)


def test_spellings_that_race_pay_once(declare, sent, alice):
    pay = declare(before, key="{order}")

    def call(order):
        with alice.task("task"):
            return pay(order)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(call, [7, "7", "7 ", " 7"])) == [1] * 4
    assert len(sent) == 1


def test_a_respelled_key_is_known_after_its_text_is_pruned(declare, sent, ledger, clock):
    pay = declare(before, key="{order}")
    pay("A-1 "), pay(7)
    clock.advance(timedelta(days=100))
    ledger.prune()
    for order in ("A-1", " A-1", "7", "7 "):
        with refused("conflict"):
            pay(order)
    assert len(sent) == 2


def test_a_respelled_key_is_known_after_it_is_forgotten(declare, sent, ledger):
    pay = declare(before, key="{order}", labels={"order": "{order}"})
    pay("A-1 "), pay(7)
    ledger.forget("task", "order", "A-1"), ledger.forget("task", "order", "7")
    assert [operation.key for operation in ledger.operations()] == [None, None]
    for order in ("A-1", "7"):
        with refused("conflict"):
            pay(order)
    assert len(sent) == 2


def test_a_decline_in_one_spelling_leaves_the_key_free_once(declare, sent):
    pay = declare(before, NoEffect("declined"), NoEffect("declined"), key="{order}")
    pay("7 "), pay(7)
    assert [pay("7 "), pay(7), pay("7")] == [3, 3, 3]


def test_respelling_is_no_way_round_a_rejection(declare, sent, ledger):
    pay = declare(before, key="{order}")
    asked = request(pay, 1001, 60)
    ledger.acting_as("dana").reject(asked.quote.id)
    again = request(pay, "1001 ", 40)
    approve(ledger, "dana", again)
    assert (pay("1001 ", 40), pay(1001, 40), len(sent)) == (1, 1, 1)


def test_a_recorded_key_is_taken_in_every_spelling(declare, sent, ledger):
    pay = declare(before, key="{order}")
    request(pay, 7, 60)
    ledger.record("task", "60 SYN", action="pay", reference="r1", key="7 ")
    with refused("conflict", "outside the gate"):
        pay(7, 60)
    assert (sent, list(ledger.inbox())) == ([], [])


each_kind = pytest.mark.parametrize("options", [{"key": "{order}"}, {}], ids=["key", "no key"])


@each_kind
def test_a_new_parameter_at_its_default_is_a_replay(declare, sent, options):
    declare(before, **options)("A")
    pay = declare(after, **options)
    assert pay("A") == pay("A", 1, None, rush="0.0") == 1
    assert pay("B") == pay("B") == 2
    assert len(sent) == 2


def test_only_a_parameter_that_was_lacking_and_is_at_its_default_is_ignored(declare, sent):
    declare(before, key="{order}")("A", 2)
    pay = declare(after, key="{order}")
    pay("B", note="gift")
    for call in (lambda: pay("A"), lambda: pay("A", 2, "gift"), lambda: pay("B")):
        with refused("conflict"):
            call()
    declare(before)("C", 2)
    declare(after)("C"), declare(after)("C", 2, "gift")
    assert len(sent) == 5


@each_kind
def test_one_new_parameter_among_many_defaults(declare, sent, options, ledger, clock):
    def wide(order, amount=1, a=0, b=0, c=0, d=0, e=0, f=0, g=0, h=0, i=0): ...
    def wider(order, amount=1, a=0, x=0, b=0, c=0, y=0, d=0, e=0, f=0, z=0, g=0, h=0, i=0): ...

    assert declare(wide, **options)("A") == declare(wider, **options)("A") == 1


@each_kind
def test_a_new_parameter_after_pruning(declare, sent, options, ledger, clock):
    declare(before, **options)("A")
    clock.advance(timedelta(days=100))
    ledger.prune()
    with refused("expired", "already succeeded"):
        declare(after, **options)("A")
    assert len(sent) == 1


@pytest.mark.parametrize("options", [{"key": "{order}"}, {}, {"repeatable": True}])
def test_a_request_outlives_a_new_parameter(declare, sent, options, ledger):
    old, new = declare(before, **options), declare(after, **options)
    asked, turned_down = request(old, "A", 60), request(old, "B", 70)
    assert request(new, "A", 60).quote.id == asked.quote.id
    approve(ledger, "dana", asked)
    ledger.acting_as("dana").reject(turned_down.quote.id)
    assert new("A", 60) == 1
    with refused("approval_rejected"):
        new("B", 70)
    if "repeatable" not in options:
        assert (old("A", 60), new("A", 60)) == (1, 1)
    assert len(sent) == 1


@pytest.mark.parametrize("options", [{"key": "{order}"}, {}, {"repeatable": True}])
def test_an_unknown_call_stays_unknown_after_a_new_parameter(declare, sent, options):
    @earmark.action(cost="{amount} SYN", name="pay", **options)
    def old(order, amount=1):
        raise TimeoutError

    for pay in (old, declare(after, **options)):
        with refused("outcome_unknown"):
            pay("A")
    assert sent == []


def test_a_key_that_was_never_seen_is_sent_again(declare, sent, ledger):
    busy = NoEffect("busy", keep_key=True)
    pay = declare(before, busy, busy, NoEffect("declined"), busy, key="{order}")
    assert [pay("A") for _ in range(6)][-2:] == [5, 5]
    assert sent == [sent[0]] * 3 + [sent[3]] * 2
    assert sent[0] != sent[3]


def test_a_lookup_of_a_try_that_passed_on_its_key_does_not_count_the_payment_twice(
    declare, ledger, receiver
):
    pay = declare(before, NoEffect("busy", keep_key=True), key="{order}")
    pay("A"), pay("A")
    pay.lookup(lambda call: earmark.Applied())
    (first,) = ledger.operations(state="released")
    assert ledger.reconcile(first.id, pay).state == "released"
    assert figures(ledger) == (0, 1, 1, 99)


def test_a_reversed_payment_does_not_pass_on_its_key(declare, sent, ledger):
    pay = declare(before, NoEffect("busy", keep_key=True), key="{order}")
    pay("A")
    (first,) = ledger.operations()
    ledger.resolve(first.id, earmark.Applied())
    ledger.reverse(first.id, reason="it bounced")
    pay("A")
    assert len(set(sent)) == 2


def test_late_evidence_for_a_middle_try_stops_the_retries(declare, sent, ledger):
    pay = declare(before, *[NoEffect("declined")] * 3, key="{order}")
    pay("A"), pay("A"), pay("A")
    middle = sorted(operation.id for operation in ledger.operations())[1]
    ledger.resolve(middle, earmark.Applied("found"))
    assert (pay("A"), len(sent)) == ("found", 3)


SOURCE = """
import earmark

@earmark.action(cost="{amount} SYN", key="{order}", name=NAME)
def settle_up(order, amount):
    return __name__
"""


@pytest.fixture
def module(monkeypatch):
    def module(name, action_name=None):
        monkeypatch.setitem(sys.modules, name, made := types.ModuleType(name))
        made.NAME = action_name
        exec(SOURCE, vars(made))
        return made

    return module


@each_kind
def test_two_classes_with_one_methods_name_are_refused(options):
    class Supplier:
        @earmark.action(cost="{amount} SYN", **options)
        def pay(self, order, amount):
            return "supplier"

    class Courier:
        @earmark.action(cost="{amount} SYN", **options)
        def pay(self, order, amount):
            return "courier"

    assert Supplier().pay("A", 5) == Supplier().pay("A", 5) == "supplier"
    with refused("conflict", r"Courier\.pay was not run.*Supplier\.pay.*name="):
        Courier().pay("A", 5)
    assert Courier().pay("B", 5) == "courier"


def test_two_modules_of_one_program_are_refused(module):
    suppliers, couriers = module("suppliers"), module("couriers")
    suppliers.settle_up("A", 5)
    with refused("conflict", "name="):
        couriers.settle_up("A", 5)


def test_a_function_that_moved_replays(module):
    module("old_home").settle_up("A", 5)
    del sys.modules["old_home"]
    assert module("new_home").settle_up("A", 5) == "old_home"


def test_a_name_that_is_given_is_shared(module):
    one, other = module("one"), module("other", "settle_up")
    assert one.settle_up("A", 5) == other.settle_up("A", 5) == "one"
