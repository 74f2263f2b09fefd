import warnings

import pytest

from earmark import Amount
from earmark.values.slips import slips, warn_of_slips


@pytest.mark.parametrize(
    ("unit", "meant"),
    [
        ("call", "calls"),
        ("requests", "calls"),
        ("tokns", "tokens"),
        ("tries", "attempts"),
        ("dollars", "USD"),
        ("UDS", "USD"),
    ],
)
def test_a_unit_that_is_nearly_a_usual_one(unit, meant):
    read = Amount(5, unit).unit
    assert list(slips({"limit": f"5 {unit}/day"})) == [
        f"'5 {unit}/day' counts only calls that are priced in the unit {read}. Did you mean '{meant}'?"
    ]


@pytest.mark.parametrize(
    "limit",
    [
        Amount(5, "USD"),
        "5 USD",
        "5 calls",
        "5 SEK",
        "5 credits",
        "5 cells",
        "1.500 KWD",
        "1.50 EUR",
        "0.500 EUR",
        "x",
        7,
    ],
)
def test_what_is_no_slip(limit):
    assert (
        list(slips({"limits": [limit], "spenders": ["ana"], "ask": True, "rules": {"r": 1}})) == []
    )


def test_slips_are_found_in_lists_and_in_rules():
    settings = {"approve_above": ["1.500 EUR"], "rules": {"lead": {"ask": ("ana", "lead-*")}}}
    assert list(slips(settings)) == [
        "'1.500 EUR' is read as 1.5 EUR, since the dot is a decimal point. For 1500 EUR, leave the "
        "dot out.",
        "'lead-*' in ask is one actor's name, not a pattern. List each by name.",
    ]
    assert len(list(slips({"spenders": ["*"] * 101}))) == 100


def test_a_warning_does_not_point_at_this_module(monkeypatch):
    warned = []
    monkeypatch.setattr(
        warnings, "warn", lambda slip, stacklevel: warned.append((slip, stacklevel))
    )
    warn_of_slips({"spenders": "*"}, stacklevel=2)
    assert warned == [("'*' in spenders is one actor's name, not a pattern. List each by name.", 3)]
