"""Records made by hand, and whole refusals, for the table tests of pure functions."""

from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from earmark.spending.records import Operation, OperationState, Quote
from earmark.values.amount import Amount
from earmark.values.errors import InvalidInput

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


def at(seconds):
    return NOON + timedelta(seconds=seconds)


def usd(value):
    return Amount(value, "USD")


@contextmanager
def says(message, kind=InvalidInput, **facts):
    """The whole message is checked, since it is what tells a person or a model what to do."""
    with pytest.raises(kind) as caught:
        yield
    assert (str(caught.value), caught.value.facts) == (message, facts)


def a_quote(**changes):
    """alice proposes 60 USD, until an hour after noon."""
    quote = Quote(
        id="q1",
        budget="acme/support",
        proposer="alice",
        action="buy",
        args={},
        args_digest="",
        resource=None,
        version=None,
        amount=usd(60),
        rates={},
        expires_at=at(3600),
        digest="",
        created_at=NOON,
    )
    return replace(quote, **changes)


def an_operation(state, **changes):
    """60 USD, reserved 10 s before noon, sent at noon with a minute to run, and settled 5 s on."""
    operation = Operation(
        id="op1",
        state=OperationState(state),
        budget="acme/support",
        actor="alice",
        action="buy",
        amount=usd(60),
        held=usd(60),
        committed=usd(0),
        credited=usd(0),
        quote_id="q1",
        approval_id="a1",
        idempotency_key="k1",
        created_at=at(-10),
        due_at=at(3600),
    )
    if state != "reserved":
        operation = replace(operation, dispatched_at=NOON, deadline=at(60), due_at=at(60))
    if state in ("succeeded", "released"):
        spent = usd(60 if state == "succeeded" else 0)
        operation = replace(operation, held=usd(0), committed=spent, settled_at=at(5), due_at=None)
    return replace(operation, **changes)
