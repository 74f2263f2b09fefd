"""Short ways to set spending up, and to read its figures."""

from contextlib import contextmanager

import pytest

import earmark


def approved(actor, amount, budget="task", **fields):
    quote = actor.quote(budget, amount, **{"action": "buy", "args": {"sku": 7}, **fields})
    return quote, actor.approve(quote.id, quote.digest)


def reserved(actor, id, amount, budget="task", **fields):
    quote, approval = approved(actor, amount, budget, **fields)
    return actor.reserve(id, quote.id, approval.id)


def spent(actor, receiver, id, amount, budget="task", **fields):
    reserved(actor, id, amount, budget, **fields)
    return actor.dispatch(id, receiver)


def figures(ledger, path="task", limit=0):
    """Held, committed, released and available."""
    balance = ledger.balances(path)[limit]
    amounts = balance.held, balance.committed, balance.released, balance.available
    return tuple(amount.value for amount in amounts)


@contextmanager
def refused(code, match=None):
    with pytest.raises(earmark.EarmarkError, match=match) as caught:
        yield caught
    assert caught.value.code == code, caught.value
