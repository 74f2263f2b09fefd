"""What an action makes of its declaration and its arguments. None of it depends on the database."""

import inspect
import threading
from decimal import Decimal

import pytest
from support.spending import refused

import earmark


@pytest.fixture
def ledger(earmark_ledger):
    earmark_ledger.set_budget("task", limits=["100 USD"], spenders=["alice"])
    with earmark_ledger.acting_as("alice").task("task"):
        yield earmark_ledger


def refund(order_id: str, amount: Decimal, note: str | None = None) -> str:
    """Refund an order."""
    return order_id


def test_an_action_keeps_its_signature_and_docstring():
    guarded = earmark.action(cost="{amount} USD")(refund)
    assert inspect.isfunction(guarded)
    assert (guarded.__name__, guarded.__doc__) == ("refund", "Refund an order.")
    assert inspect.signature(guarded) == inspect.signature(refund)


def test_outside_a_task_an_action_is_denied():
    with refused("denied", "outside a task"):
        earmark.action(cost="1 USD")(lambda: pytest.fail("it ran"))()
    with refused("denied", "inside a running action"):
        earmark.current_call()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"key": "{order}"}, "Did you mean 'order_id'"),
        ({"key": lambda order: order}, "Did you mean 'order_id'"),
        ({"key": "{}"}, "must name its arguments"),
        ({"key": "order_id"}, "no field"),
        ({"key": "{order_id"}, "not a format string"),
        ({"key": "{note}", "ignore": ["note"]}, "must name its arguments"),
        ({"key": "{order_id}", "repeatable": True}, "Keep one"),
        ({"cost": "{amount:.2f} USD"}, "format spec"),
        ({"cost": 12.5}, "format string"),
        ({"cost": "$5"}, "ambiguous"),
        ({"ignore": ["notes"]}, "Did you mean 'note'"),
        ({"no_effect": Exception}, "timeout"),
        ({"deadline_after": 0}, "above 0"),
    ],
)
def test_a_mistake_is_refused_where_it_is_declared(options, cause):
    with refused("invalid_input", cause):
        earmark.action(**{"cost": "{amount} USD", **options})(refund)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("A", "much", "n"), "amount"),
        (("A", -1, "n"), "negative"),
        (("A", 0.1 + 0.2, "n"), "six decimals"),
        (("A", 1, None), "'note', which is None"),
        (("A", 1, "\ud800"), "surrogate|unicode"),
        (("A",), "missing"),
    ],
)
def test_bad_arguments_reserve_nothing(ledger, arguments, cause):
    with refused("invalid_input", cause):
        earmark.action(cost="{amount} USD", key="{note}")(refund)(*arguments)
    assert not ledger.operations()


def test_a_key_is_its_fields_and_not_their_joined_text(ledger):
    pay = earmark.action(cost="1 USD", key="{a}{b}", name="pay")(lambda a, b: [a, b])
    assert [pay("a", "bc"), pay("ab", "c"), pay(1, 2), pay("1", 2), pay(1.0, 2)][-1] == [1, 2]
    assert len(ledger.operations()) == 3


def test_small_and_large_numbers_are_written_in_full(ledger):
    pay = earmark.action(cost="{n} USD", name="pay")(lambda n: None)
    pay(1e-06)
    pay(Decimal("1E+1"))
    assert ledger.balances("task")[0].committed == earmark.Amount("10.000001", "USD")


def test_what_was_digested_is_what_runs(ledger):
    basket = ["tea"]

    def price(items):
        basket.append("gold")
        return f"{len(items)} USD"

    @earmark.action(cost=price, ignore=["client"])
    def buy(items: list, client: "NotImported") -> list:  # noqa: F821
        assert client is lock
        return items

    assert buy(basket, lock := threading.Lock()) == ["tea"]
    assert ledger.review(ledger.operations()[0].quote_id).quote.args == {"items": ["tea"]}


def test_a_method_can_be_an_action(ledger):
    class Shop:
        sold = 0

        @earmark.action(cost="{item[price]} USD", key=lambda item: item["sku"])
        def buy(self, item: dict, *extras: int, **more: int) -> int:
            self.sold += 1
            return sum(extras) + more["n"]

    shop = Shop()
    assert [shop.buy({"sku": 7, "price": 2}, "1", n="2") for _ in range(2)] == [3, 3]
    assert shop.sold == 1


def test_a_cost_that_cannot_be_read_commits_the_quote_and_keeps_the_result(ledger):
    pay = earmark.action(cost="5 USD", name="pay", actual=lambda r: r["cost"])(lambda: {"id": 1})
    assert [pay(), pay()] == [{"id": 1}] * 2
    assert [(one.state, str(one.committed)) for one in ledger.operations()] == [
        ("succeeded", "5 USD")
    ]
