"""Limits that count what their author meant, and warnings for those that do not."""

import warnings

import pytest
from support.spending import figures, refused, reserved

import earmark
from earmark.store import refusals


@pytest.fixture
def reached():
    return []


@pytest.fixture
def declined(reached):
    @earmark.action(cost="1 SYN", key="{order}")
    def declined(order):
        reached.append(order)
        return earmark.NoEffect("declined")

    return declined


def test_attempts_count_declines_and_calls_do_not(ledger, alice, declined, reached, clock):
    ledger.set_budget("task", limits=["3 attempts/hour", "1 calls/hour", "100 SYN"])
    with alice.task("task"):
        declined(1), declined(1), declined(2)
        with refused("over_budget", "3 attempts/hour"):
            declined(1)
        assert (len(reached), figures(ledger), figures(ledger, limit=1)[1]) == (3, (0, 3, 0, 0), 0)
        clock.advance(3600)
        declined(1)
    assert ledger.verify().problems == ()


def test_a_reservation_that_is_never_sent_is_no_attempt(ledger, alice):
    ledger.set_budget("task", limits="1 attempts")
    reserved(alice, "first", "5 SYN")
    with refused("over_budget"):
        reserved(alice, "second", "5 SYN")
    alice.cancel("first")
    assert figures(ledger) == (0, 0, 1, 1)


def test_a_quote_in_attempts_counts_its_amount(ledger, alice):
    ledger.set_budget("task", limits=["10 attempts", "100 SYN"])
    reserved(alice, "first", "4 attempts")
    assert figures(ledger) == (4, 0, 0, 6)
    with refused("invalid_input", "no limit in EUR"):
        reserved(alice, "second", "1 EUR")


def test_declines_raise_the_flood_alarm(alice, declined, monkeypatch, caplog):
    monkeypatch.setattr(refusals, "FLOOD", 3)
    with alice.task("task"):
        declined(1), declined(2)
        assert "declined" not in caplog.text
        declined(1)
    assert "alice was refused 3 times this hour" in caplog.text


@pytest.mark.backends("sqlite", "http")
@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"limits": ["500 USD/month", "1 call/hour"]}, "'1 call/hour'.*'calls'"),
        ({"limits": "1 attempt"}, "'attempts'"),
        ({"limits": "50 UDS"}, "'USD'"),
        ({"approve_above": "50 dollars"}, "'USD'"),
        ({"limits": "1.000 EUR/day"}, "read as 1 EUR.*1000 EUR"),
        ({"spenders": ["*"]}, "not a pattern"),
    ],
)
def test_a_slip_is_warned_of_and_still_set(ledger, settings, words):
    with pytest.warns(UserWarning, match=words) as warned:
        ledger.set_budget("acme", **settings)
    assert [warning.filename for warning in warned] == [__file__]
    assert ledger.budget("acme").path == "acme"


def test_a_tasks_and_a_rules_limits_are_checked_too(ledger, alice):
    with pytest.warns(UserWarning, match="'calls'") as warned:
        alice.task("task/one", "1 call")
        ledger.set_rule("task", "few", limit="1 call/day")
    assert [warning.filename for warning in warned] == [__file__] * 2


def test_sound_settings_are_not_warned_of(ledger):
    limits = ["1,000.500 USD", "0.125 EUR", "1.250 KWD", "1000.000 GBP", "9 calls", "9 attempts"]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        ledger.set_budget("acme", limits=[*limits, "9 tokens", "9 credits", "9 USDC", "9 SYN"])


def test_a_task_that_an_admin_sets_is_an_ordinary_budget(ledger, alice):
    bob = ledger.acting_as("bob")
    with alice.task("task/team", "5 SYN"):
        pass
    ledger.unfreeze(ledger.freeze("task/team").path)
    with refused("denied", "belongs to another actor"):
        reserved(bob, "early", "1 SYN", "task/team")
    assert ledger.set_budget("task/team", limits="20 SYN").owner is None
    reserved(bob, "bobs", "10 SYN", "task/team")
    with alice.task("task/team", "5 SYN"):
        reserved(alice, "alices", "10 SYN", "task/team")
    with refused("conflict", "would not apply"), bob.task("task/team", "5 SYN"):
        pass
