"""Signatures as tools really have them."""

from __future__ import annotations

import asyncio
import enum
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Literal, NamedTuple

import pytest
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel
from support.spending import refused

import earmark

NOW = datetime(2026, 1, 1, tzinfo=UTC)


class Color(enum.Enum):
    RED = 1


class Camel(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, strict=True)
    paid_at: datetime


class OneWay(BaseModel):
    order_id: str = Field(serialization_alias="orderId")
    card_id: str = Field(validation_alias="cardId")


class Pair(NamedTuple):
    id: uuid.UUID
    total: Decimal


@dataclass
class Refund:
    order: str


@dataclass
class Charge:
    order: str


@pytest.fixture
def alice(earmark_ledger):
    earmark_ledger.set_budget("task", limits="100 USD", spenders="alice")
    return earmark_ledger.acting_as("alice")


@pytest.fixture
def task(alice):
    with alice.task("task"):
        yield


SHAPES = {
    "Camel": Camel(paidAt=NOW),
    "list[OneWay] | None": [OneWay(order_id="o", cardId="c")],
    "Pair": Pair(uuid.UUID(int=1), Decimal("0.10")),
    "Refund": Refund("o"),
    "Color": Color.RED,
    "timedelta": timedelta(seconds=1.5),
    "set[int]": {1, 2},
    "dict[date, Decimal]": {date(2026, 1, 1): Decimal(1)},
    "earmark.Amount": earmark.Amount("1.5", "USD"),
    "dict": {"a": Decimal("1.10"), "n": 2**70, "f": 0.1, "z": "\0"},
}


@pytest.mark.parametrize(("written", "value"), SHAPES.items(), ids=SHAPES)
def test_a_value_goes_in_and_is_replayed_as_it_was(task, written, value):
    ran = []

    def echo(given):
        ran.append(given)
        return given

    echo.__annotations__ = {"given": written, "return": written}
    guarded = earmark.action(cost="1 USD")(echo)
    guarded(value)
    again = guarded(value)
    assert (again, type(again), ran) == (value, type(value), [value])


def test_local_classes_field_defaults_and_iterables(task):
    class Order(BaseModel):
        items: list[str]

    @earmark.action(cost="{count} USD")
    def buy(order: Order, more: Iterable[str], count: int = Field(3, description="many")) -> Order:
        return Order(items=[*order.items, *more] * count)

    assert [buy({"items": ["a"]}, ["b"]) for _ in range(2)] == [Order(items=["a", "b"] * 3)] * 2


def test_variants_that_digest_alike_need_a_tag(task):
    @dataclass
    class Tagged:
        order: str
        kind: Literal["tagged"] = "tagged"

    @earmark.action(cost="1 USD")
    def move(what: list[Refund | Charge]): ...

    @earmark.action(cost="1 USD")
    def told_apart(what: Refund | Tagged):
        return type(what).__name__

    with refused("invalid_input", "Refund and Charge have the same fields"):
        move([Refund("1")])
    assert [told_apart(Refund("1")), told_apart(Tagged("1"))] == ["Refund", "Tagged"]


def test_a_lookup_that_cannot_be_called_is_refused_when_declared():
    @earmark.action(cost="1 USD")
    def refund(self): ...

    with refused("invalid_input", "once it is bound"):
        refund.lookup(lambda self, call: None)


def test_callers_that_share_a_task_each_leave_it_for_their_own(alice):
    @earmark.action(cost="1 USD")
    async def buy(): ...

    shared, both_in, first_out = alice.task("task/shared"), asyncio.Barrier(2), asyncio.Event()

    async def from_no_task(first_in):
        async with shared:
            first_in.set()
            await both_in.wait()
        first_out.set()
        with refused("denied", "outside a task"):
            await buy()

    async def from_the_parent(first_in):
        await first_in.wait()
        async with alice.task("task"):
            async with shared:
                await both_in.wait()
                await first_out.wait()
            await buy()

    async def both():
        first_in = asyncio.Event()
        await asyncio.gather(from_no_task(first_in), from_the_parent(first_in))

    asyncio.run(both())
    assert [operation.budget for operation in alice.operations()] == ["task"]
