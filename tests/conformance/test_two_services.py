"""Two services on one ledger each have an action `refund`, for different providers."""

from contextlib import suppress
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field
from support.spending import figures, refused

import earmark


@pytest.fixture
def bot(ledger):
    for name in ("shop", "travel"):
        ledger.set_budget(name, limits="1000 USD", spenders="bot")
    return ledger.acting_as("bot")


def timing_out(function, **options):
    """The action `refund`. Its provider finds nothing, and then cancels whatever it is asked to."""
    refund = earmark.action(cost="10 USD", name="refund", repeatable=True, **options)(function)
    refund.asked = []
    refund.lookup(lambda call: refund.asked.append(call.operation_id))
    refund.cancel(lambda call: earmark.NoEffect("cancelled"))
    return refund


def leave_unknown(bot, task, refund, *args):
    with bot.task(task), suppress(earmark.OutcomeUnknown):
        refund(*args)


def by_order(order: str):
    raise TimeoutError


def by_booking(booking: str):
    raise TimeoutError


def by_number(order: int):
    raise TimeoutError


def with_reason(order: str, reason: str):
    raise TimeoutError


@pytest.mark.parametrize("other", [by_booking, by_number, with_reason])
def test_a_worker_leaves_alone_what_its_action_could_not_have_taken(ledger, bot, other, caplog):
    shops, travels = timing_out(by_order), timing_out(other)
    leave_unknown(bot, "shop", shops, "A-1")
    [operation] = ledger.operations()
    earmark.Worker(ledger, [travels]).drain()
    with refused("invalid_input", "another service"):
        ledger.reconcile(operation.id, travels)
    assert (travels.asked, figures(ledger, "shop")) == ([], (10, 0, 0, 990))
    assert caplog.text.count(f"{operation.id} is left alone") == 1
    # It was not even put off, so its own worker finds it at once.
    earmark.Worker(ledger, [shops]).drain()
    assert (shops.asked, figures(ledger, "shop")) == ([operation.id], (0, 0, 10, 1000))


def test_another_services_backlog_hides_none_of_a_workers_own(ledger, bot, clock, monkeypatch):
    monkeypatch.setattr("earmark.runtime.reconciler._PAGE", 2)
    shops, travels = timing_out(by_order), timing_out(by_booking)
    for n in range(5):
        leave_unknown(bot, "shop", shops, f"A-{n}")
    clock.advance(1)
    leave_unknown(bot, "travel", travels, "B-1")
    earmark.Worker(ledger, [travels]).drain()
    assert (figures(ledger, "shop")[0], figures(ledger, "travel")[0]) == (50, 0)


def test_budgets_keep_apart_services_that_look_alike(ledger, bot, caplog):
    shops, travels = timing_out(by_order), timing_out(by_order)
    leave_unknown(bot, "shop", shops, "A-1")
    leave_unknown(bot, "travel/trip-7", travels, "B-1")
    earmark.Worker(ledger, [travels], budgets=["travel", "sho"]).drain()
    assert (figures(ledger, "shop")[0], figures(ledger, "travel")[0]) == (10, 0)
    assert "There is no budget sho " in caplog.text
    with refused("invalid_input", "None for all"):
        earmark.Worker(ledger, [travels], budgets=[])


Count = int


class Speed(Enum):
    FAST = 1


class Line(BaseModel):
    unit_price: Decimal = Field(alias="unitPrice", strict=True)
    tags: frozenset[str]


def test_an_action_still_knows_its_own_calls_after_a_deploy(ledger, bot):
    def before(
        client, line: Line, day: date, speed: Speed, count: int, *more: float, n: Count = None
    ):
        raise TimeoutError

    def after(
        client,
        line: Line,
        day: date,
        speed: Speed,
        count: Annotated[int, Field(le=1)],
        *more: float,
        n: Count = None,
        note: Literal["new"] = "new",
    ):
        raise TimeoutError

    line = Line(unitPrice=Decimal("1.5"), tags={"a"})
    old = timing_out(before, ignore="client")
    leave_unknown(bot, "shop", old, object(), line, date(2026, 3, 1), Speed.FAST, 2, 0.1)
    earmark.Worker(ledger, [timing_out(after, ignore="client")]).drain()
    assert figures(ledger, "shop") == (0, 0, 10, 1000)
