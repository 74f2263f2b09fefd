import decimal
from decimal import Decimal

import pytest
from pydantic import TypeAdapter, ValidationError
from support.pure import says

from earmark import Amount
from earmark.values.amount import AmountLike, Figure, converted, from_micros, unit_name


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


NO_AMOUNT = "is not an amount: it needs a number and a unit. Write it as '12.50 USD'."
SYMBOL = "is not an amount: a currency symbol is ambiguous. Write it as '12.50 USD'."
NO_NUMBER = "is not a number. A dot is always the decimal point: write '1250.50'."
NEGATIVE = "is negative. Amounts start at 0; book money that came back by credit."
TOO_LARGE = "is too large. The most is 10^12 units."
TOO_FINE = (
    "has more than six decimals, and Earmark never rounds. Round it yourself; if it came from "
    "float arithmetic, use Decimal."
)


@pytest.mark.parametrize(
    "text", ["5", "X", "", "1e3", "1e3 USD", "NaN USD", "\u0665 USD", "1 250 USD", "5 US\0D"]
)
def test_text_without_a_number_and_a_unit(text):
    with says(f"{text!r} {NO_AMOUNT}"):
        Amount.parse(text)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (
            "1,250 USD",
            "'1,250' is ambiguous: the comma may mark thousands or decimals. "
            "Write '1250' or '1.250'.",
        ),
        ("$5", f"'$5' {SYMBOL}"),
        ("5 €", f"'5 €' {SYMBOL}"),
        ("1.250,00 EUR", f"'1.250,00' {NO_NUMBER}"),
        ("12,34,567 INR", f"'12,34,567' {NO_NUMBER}"),
        ("-0.5 USD", f"'-0.5' {NEGATIVE}"),
        ("-1,5 USD", f"'-1,5' {NEGATIVE}"),
        ("0.0000001 USD", f"'1E-7' {TOO_FINE}"),
        ("1.00000010 USD", f"'1.00000010' {TOO_FINE}"),
        ("1000000000000.000001 USD", f"'1000000000000.000001' {TOO_LARGE}"),
        (from_micros(-1, "USD"), f"Decimal('-0.000001') {NEGATIVE}"),
        (from_micros(10**18 + 1, "USD"), f"'1000000000000.000001' {TOO_LARGE}"),
        (
            12.5,
            "12.5 is not an amount: it is a bare float, with no unit. Write it as '12.50 USD'.",
        ),
    ],
)
def test_an_amount_that_is_refused_says_why(given, message):
    with says(message):
        Amount.parse(given)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (0.1 + 0.2, f"'0.30000000000000004' {TOO_FINE}"),
        (float("nan"), "nan is not a finite number."),
        (Decimal("Infinity"), "Decimal('Infinity') is not a finite number."),
        (Decimal("1e999999999"), f"'1E+999999999' {TOO_LARGE}"),
        (Decimal("1e-999999999"), f"'1E-999999999' {TOO_FINE}"),
        (2**255, f"'{2**255}' {TOO_LARGE}"),
        (2**256, "That number is too large. The most is 10^12."),
        ("0" * 65, f"'{'0' * 65}' is too long for a number. The most is 64 characters."),
        ("", f"'' {NO_NUMBER}"),
        (True, "True is not a number. Give a Decimal, an int or text."),
        (None, "None is not a number. Give a Decimal, an int or text."),
    ],
)
def test_a_number_that_is_refused_says_why(value, message):
    with says(message):
        Amount(value, "USD")


@pytest.mark.parametrize(
    ("value", "micros"),
    [(" +1,5 ", 1_500_000), ("0" * 64, 0), (Decimal("1E+3"), 10**9), (Decimal("0E-99"), 0)],
)
def test_numbers_are_held_as_millionths(value, micros):
    assert Amount(value, "USD").micros == micros


@pytest.mark.parametrize("micros", [0, 10**18])
def test_an_amount_in_range_is_taken_as_it_is(micros):
    amount = from_micros(micros, "USD")
    assert Amount.parse(amount) is amount


def test_a_unit_has_one_spelling():
    units = ["usd", "Usdc", "Calls", "GPU-Hours_2", "A" * 16]
    assert [unit_name(u) for u in units] == ["USD", "USDC", "calls", "gpu-hours_2", "a" * 16]


@pytest.mark.parametrize("unit", ["", "1X", "A" * 17, "US D", "USD\n", "é", None])
def test_what_is_not_a_unit(unit):
    with says(
        f"{unit!r} is not a unit. Use a code of up to 16 letters, digits, '_' or '-' that starts "
        "with a letter, such as 'USD' or 'tokens'."
    ):
        Amount(1, unit)


@pytest.mark.parametrize(
    ("micros", "rate", "worth"),
    [
        (100, "1.08", 108),
        (101, "1.08", 110),
        (1, "1e-18", 1),
        (0, "3", 0),
        (10**18, "3", 3 * 10**18),
    ],
)
def test_a_conversion_rounds_up(micros, rate, worth):
    assert converted(micros, Decimal(rate)) == worth


@pytest.mark.parametrize("kind", [Amount, AmountLike, Figure])
def test_an_amount_is_text_in_json(kind):
    adapter = TypeAdapter(kind)
    assert adapter.dump_json(adapter.validate_json('"1.50 USD"')) == b'"1.5 USD"'
    assert adapter.json_schema() == adapter.json_schema(mode="serialization") == {"type": "string"}


def test_only_a_figure_may_be_negative_or_huge():
    figure = TypeAdapter(Figure).validate_python("-9000000000000.000001 USD")
    assert (figure.micros, figure.unit) == (-9_000_000_000_000_000_001, "USD")
    assert repr(figure) == "Amount('-9000000000000.000001', 'USD')"
    with pytest.raises(ValidationError, match="negative"):
        TypeAdapter(AmountLike).validate_python(figure)


def test_the_callers_decimal_context_rounds_nothing():
    with decimal.localcontext(prec=3):
        assert str(Amount("123456789.123456", "usd")) == "123456789.123456 USD"


def test_amounts_compare_within_a_unit():
    assert Amount(0.1, "usd") == Amount("0.10", "USD") < Amount(1, "USD") != Amount(1, "EUR")
    assert not Amount(1, "USD") < Amount(1, "USD")
    with says("1 USD and 2 EUR have different units, so neither is larger."):
        assert Amount(1, "USD") < Amount(2, "EUR")
    with pytest.raises(TypeError):
        assert Amount(1, "USD") < 2


def test_zero_has_no_sign():
    assert [str(from_micros(micros, "USD")) for micros in (0, -1)] == ["0 USD", "-0.000001 USD"]
