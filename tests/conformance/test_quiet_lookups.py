"""Lookups can go on for ever, so the journal has only those that bring news."""

from types import SimpleNamespace

import pytest
from support.spending import spent

from earmark import Applied, Pending


def answering(*answers):
    left = iter(answers)

    def answer(call):
        if isinstance(one := next(left), Exception):
            raise one
        return one

    return SimpleNamespace(apply=answer, lookup=answer)


def entries(ledger):
    return ledger.verify().entries


def test_each_way_of_finding_nothing_is_journalled_once(ledger, alice):
    receiver = answering(TimeoutError(), *[None, OSError(), KeyError()] * 4, Applied())
    spent(alice, receiver, "one", "5 SYN")
    before, added = entries(ledger), []
    for _ in range(13):
        operation = ledger.reconcile("one", receiver)
        added.append(entries(ledger) - before)
    assert added == [1, 2, *[3] * 10, 4]
    assert (operation.state, operation.lookups, ledger.verify().problems) == ("succeeded", 13, ())


@pytest.mark.parametrize(("first", "news"), [(TimeoutError(), 1), (Pending("re_1"), 0)])
def test_that_it_is_still_pending_is_no_news(ledger, alice, first, news):
    receiver = answering(first, *[Pending("re_1")] * 5)
    spent(alice, receiver, "one", "5 SYN")
    before = entries(ledger)
    for _ in range(5):
        operation = ledger.reconcile("one", receiver)
    assert (entries(ledger) - before, operation.pending, operation.lookups) == (news, True, 5)
    assert "It has been looked up 5 times." in ledger.why("one").summary
