"""What release 1 paid, or put to people, is recognised however it is asked for now."""

import pytest
from support.shop import approve, request
from support.spending import figures, refused

import earmark

SET_UP = """
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from earmark.testing import ManualClock

clock = ManualClock(datetime(2026, 3, 2, 12, tzinfo=UTC))
ledger = opened.enter_context(earmark.connect(url, **({"token": token} if token else {"clock": clock})))
ledger.set_budget("acme", limits=limits, spenders="agent", approvers="dana", approve_above="50 USD")
opened.enter_context(ledger.acting_as("agent").task("acme"))

@earmark.action(cost="{amount} USD", key="{order[id]}:{line}")
def refund(why, line, order, amount=1):
    return earmark.NoEffect("declined") if why == "decline" else "old"

@earmark.action(cost="{amount} USD")
def tip(order, amount=1):
    return "old"
"""


@earmark.action(cost="{amount} USD", key="{order[id]}:{line}")
def refund(why, line, order, amount=1, note=None):
    return "new"


@earmark.action(cost="{amount} USD")
def tip(order, amount=1, note=None):
    return "new"


@pytest.fixture
def upgraded(released, database, reopen):
    """Run some of release 1's calls, and then open its ledger."""

    def upgraded(code, limits="1000 USD"):
        released(SET_UP + code + "\nopened.close()", url=database, token=None, limits=limits)
        return reopen()

    return upgraded


def test_its_keys_and_parameters(upgraded):
    ledger = upgraded("""
refund("x", 1, {"id": 1001}), refund("x", "2", {"id": "A-1 "}), refund("x ", 3, {"id": "B"})
refund("decline", 4, {"id": "C "}), refund("decline", 4, {"id": "C "}), refund("x", 4, {"id": "C "})
tip("A")
""")
    with ledger.acting_as("agent").task("acme"):
        assert refund("x", "1", {"id": "1001"}) == refund("x", 2, {"id": "A-1"}) == "old"
        assert refund("x ", 3, {"id": " B"}) == refund("x", 4, {"id": "C"}) == tip("A") == "old"
        assert refund("x", 2, {"id": "a-1"}) == tip("A", note="more") == "new"
    assert ledger.verify().problems == ()


def test_what_it_pruned(upgraded, clock):
    ledger = upgraded("""
refund("x", 1, {"id": 1001}), tip("A")
clock.advance(timedelta(days=100))
ledger.prune()
""")
    with ledger.acting_as("agent").task("acme"):
        with refused("conflict"):
            refund("x", "1 ", {"id": "1001"})
        for call in (lambda: refund("x", 1, {"id": 1001}), lambda: tip("A")):
            with refused("expired", "already succeeded"):
                call()


def test_its_requests(upgraded):
    ledger = upgraded("""
for call in (lambda: refund("x", 1, {"id": 7}, 60), lambda: tip("A", 70)):
    with suppress(earmark.ApprovalRequired):
        call()
""")
    waiting = {item.quote.action: item.quote.id for item in ledger.inbox()}
    with ledger.acting_as("agent").task("acme"):
        asked = request(tip, "A", 70)
        assert asked.quote.id == waiting["tip"]
        approve(ledger, "dana", asked)
        assert tip("A", 70) == "new"
        ledger.acting_as("dana").reject(waiting["refund"])
        request(refund, "x", "1", {"id": 7}, 40)


def test_its_limits_in_attempts_count_what_it_sent(upgraded):
    code = 'refund("decline", 1, {"id": 7}), refund("x", 1, {"id": 7})'
    ledger = upgraded(code, ["3 attempts/hour", "9 attempts", "1000 USD"])
    assert (figures(ledger, "acme"), figures(ledger, "acme", 1)) == ((0, 2, 0, 1), (0, 2, 0, 7))
    assert ledger.verify().problems == ()


@pytest.mark.backends("http")
def test_its_client_which_sends_only_a_keys_digest(released, address, ledger):
    code = '[refund("x", 1, {"id": id}) for id in ("A-1 ", "A-1", 7, "7")]'
    assert released(SET_UP + code, **address, limits="1000 USD") == ["old"] * 4
    assert len(ledger.operations()) == 2
