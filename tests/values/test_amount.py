import decimal
import pickle
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

import earmark
from earmark import Amount, InvalidInput


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("12.5 USD", "12.5", "USD"),
        ("usd 12.50", "12.5", "USD"),
        ("1,250.00 USD", "1250", "USD"),
        ("1,250,000 Tokens", "1250000", "tokens"),
        ("12,50 EUR", "12.5", "EUR"),
        ("1.250 EUR", "1.25", "EUR"),
        (" .5\u00a0usdc\n", "0.5", "USDC"),
        ("5USD", "5", "USD"),
        ("0.000001 SYN", "0.000001", "SYN"),
        ("1.500000000 SYN", "1.5", "SYN"),
        ("1000000000000 SYN", "1000000000000", "SYN"),
    ],
)
def test_amounts_as_people_write_them(text, value, unit):
    amount = Amount.parse(text)
    assert (amount.value, amount.unit, str(amount)) == (Decimal(value), unit, f"{value} {unit}")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("1,250 USD", "ambiguous.*'1250' or '1.250'"),
        ("$5", "symbol is ambiguous"),
        ("5", "a number and a unit"),
        ("1e3", "a number and a unit"),
        ("1e3 USD", "a number and a unit"),
        ("NaN USD", "a number and a unit"),
        ("\u0665 USD", "a number and a unit"),
        ("1.250,00 EUR", "dot is always the decimal point"),
        ("12,34,567 INR", "not a number"),
        ("-1 USD", "negative"),
        ("0.0000001 USD", "six decimals"),
        ("1000000000000.000001 USD", "too large"),
        (12.5, "bare float"),
        (None, "not an amount"),
    ],
)
def test_text_that_is_refused_says_why(given, cause):
    with pytest.raises(InvalidInput, match=cause):
        Amount.parse(given)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (0.1 + 0.2, "float arithmetic"),
        (float("nan"), "finite"),
        (Decimal("Infinity"), "finite"),
        (Decimal("1e999999999"), "too large"),
        (Decimal("1e-999999999"), "six decimals"),
        (1 << 100_000, "too large"),
        (True, "not a number"),
    ],
    ids=type,
)
def test_numbers_that_are_refused_say_why(value, cause):
    with pytest.raises(InvalidInput, match=cause):
        Amount(value, "USD")


def test_the_callers_decimal_context_rounds_nothing():
    with decimal.localcontext(prec=3):
        assert str(Amount("123456789.123456", "usd")) == "123456789.123456 USD"


def test_amounts_compare_within_a_unit():
    assert Amount(0.1, "usd") == Amount("0.10", "USD") < Amount(1, "USD") != Amount(1, "EUR")
    with pytest.raises(InvalidInput, match="different units"):
        max(Amount(1, "USD"), Amount(2, "EUR"))


@given(st.integers(0, 10**18))
def test_every_amount_survives_text(millionths):
    amount = Amount(Decimal(millionths).scaleb(-6), "SYN")
    assert Amount.parse(str(amount)) == Amount.parse(f"syn {amount.value:,.6f}") == amount
    assert amount.micros == millionths


@given(st.text("0123456789.,-+ eUSD$/\0", max_size=20))
def test_any_text_is_read_or_refused(text):
    try:
        amount = Amount.parse(text)
    except InvalidInput:
        return
    assert 0 <= amount.value <= 10**12


def test_an_error_crosses_processes_with_its_facts():
    error = earmark.OverBudget("No.", budget="task", requested=Amount(5, "USD"))
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), copy.facts) == (earmark.OverBudget, "No.", error.facts)
    assert (copy.code, copy.requested, copy.holds) == ("over_budget", Amount(5, "USD"), ())
