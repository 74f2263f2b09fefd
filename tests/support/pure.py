"""Records made by hand, and whole refusals, for the table tests of pure functions."""

from contextlib import contextmanager
from dataclasses import is_dataclass, replace
from datetime import UTC, datetime, timedelta
from hashlib import sha256

import pytest

from earmark.spending.known import Attempt, Known, Proposal
from earmark.spending.records import (
    Approval,
    ApprovalState,
    Budget,
    Counter,
    Grant,
    Operation,
    OperationState,
    Quote,
    Rejection,
    Rule,
)
from earmark.values.amount import Amount
from earmark.values.errors import InvalidInput
from earmark.values.limit import Limit

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)
M = 1_000_000
DAY = 86_400
NEVER = 2**63 - 1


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


def micros(seconds):
    """A time after noon, as a counter has it."""
    return (int(NOON.timestamp()) + seconds) * M


def hashed(*parts):
    return sha256("\0".join(parts).encode()).hexdigest()[:32]


def whole(value):
    """A form to compare. Records ignore their hidden fields, and a Put would equal a Remove."""
    if is_dataclass(value) and hasattr(value, "__dict__"):
        return type(value).__name__, whole(vars(value))
    if hasattr(value, "_fields"):
        return type(value).__name__, whole(list(value))
    if isinstance(value, dict):
        return {name: whole(inner) for name, inner in value.items()}
    return [whole(inner) for inner in value] if isinstance(value, list | tuple) else value


def changes(before, after):
    assert vars(after).keys() == vars(before).keys()
    return {name: value for name, value in vars(after).items() if value != vars(before)[name]}


def told(refusal):
    return refusal and (refusal.code, str(refusal), refusal.facts)


def a_rule(name="cap", limit=None, budget="acme", **fields):
    """Its counters have its name."""
    return Rule(budget, name, limit=limit and Limit.parse(limit), meter=name, **fields)


def a_path(*rules, limits=(), above=(), team=(), **fields):
    """acme, where alice spends and dana and erin approve, and acme/support, where gus also approves.

    `team` has the fields of acme/support, and the rest are those of acme.
    """
    fields = {"spenders": ("alice",), "approvers": ("dana", "erin"), **fields}
    limits, above = tuple(map(Limit.parse, limits)), tuple(map(Amount.parse, above))
    budgets = (
        Budget("acme", limits, approve_above=above, **fields),
        Budget("acme/support", **{"approvers": ("gus",), **dict(team)}),
    )
    return [replace(b, rules=tuple(r for r in rules if r.budget == b.path)) for b in budgets]


def a_known(budgets=None, **fields):
    """alice asks at noon."""
    known = Known(NOON, "alice", budgets or a_path(), "L", new_quote_id="q9", new_approval_id="a9")
    return replace(known, **fields)


def an_attempt(amount=60, labels=(), also=None, resource=None, **fields):
    proposal = Proposal("buy", {}, "", usd(amount), resource, dict(labels), also=also)
    return Attempt(proposal, "it", "op1", "c", timedelta(seconds=60), **fields)


def an_approval(state="pending", *votes, **changes):
    votes = ("alice", *votes)
    approval = Approval("a1", "q1", "acme/support", ApprovalState(state), votes, at(3600))
    return replace(approval, **changes)


def a_grant(id="g1", by="dana", limit="100 USD", ends=600, **changes):
    return replace(Grant(id, "acme", by, Amount.parse(limit), at(-60), at(ends)), **changes)


def a_rejection(rule="lead", order="A", amount=80, **changes):
    """dana rejected a request for that order a minute before noon."""
    subject = hashed("acme", rule, hashed("label", "order", order))
    rejection = Rejection(subject, "q0", usd(amount), "dana", "too much", at(-60), at(60))
    return replace(rejection, **changes)


def used(meter, held=0, committed=0, unit="USD"):
    """The counters of a meter that has only a lifetime."""
    return {meter: [Counter(meter, NEVER, unit, "lifetime", held * M, committed * M)]}


def of_order(rule, order="A"):
    """The name of a rule's meter for one order."""
    return f"{rule}/{hashed('label', 'order', order)}"
