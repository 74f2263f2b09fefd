"""Exact amounts, held as whole millionths of a unit."""

from __future__ import annotations

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache, total_ordering
from typing import Annotated, Any

from pydantic_core import core_schema

from earmark.values.errors import InvalidInput, shown

ONE = 10**6
MAX_MICROS = 10**12 * ONE
MAX_NUMBER = 64
"""Characters in a number that is written as text."""
CALLS = "calls"
ATTEMPTS = "attempts"

_UNIT = r"[A-Za-z][A-Za-z0-9_-]{0,15}"
_NUMBER = rf"[-+]?[0-9.,]{{1,{MAX_NUMBER}}}"
_NUMBER_FIRST = re.compile(rf"({_NUMBER})(?:\s+|(?=[A-Za-z]{{3}}$))({_UNIT})")
_UNIT_FIRST = re.compile(rf"({_UNIT})\s+({_NUMBER})")
_DOTTED = re.compile(r"[0-9]+(\.[0-9]+)?|\.[0-9]+")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}((,[0-9]{3})+\.[0-9]+|(,[0-9]{3}){2,})")
_COMMA = re.compile(r"([0-9]+),([0-9]+)")


@total_ordering
@dataclass(frozen=True, slots=True, init=False, repr=False)
class Amount:
    """A quantity of one unit, such as `Amount("12.50", "USD")`. It is never rounded."""

    micros: int
    unit: str

    def __init__(self, value: Decimal | int | float | str, unit: str) -> None:
        object.__setattr__(self, "micros", _micros(exact_number(value)))
        object.__setattr__(self, "unit", unit_name(unit))

    @classmethod
    def parse(cls, amount: Amount | str) -> Amount:
        """Read text such as "12.5 USD", "usd 12.50", "1,250.00 USD" or "12,50 EUR".

        `amount` is that text, or an `Amount`, which is returned as it is.
        """
        if isinstance(amount, Amount):
            # A balance can be negative or huge, and must not come back in as a price.
            return amount if 0 <= amount.micros <= MAX_MICROS else cls(amount.value, amount.unit)
        # Most calls of an action cost one of a few amounts.
        read = _read_again if type(amount) is str and len(amount) < MAX_NUMBER else read_amount
        return read(amount, "'12.50 USD'")

    @property
    def value(self) -> Decimal:
        """The quantity, exactly."""
        return Decimal(_digits(self.micros))

    def __str__(self) -> str:
        return f"{_digits(self.micros)} {self.unit}"

    def __repr__(self) -> str:
        return f"Amount('{self.value:f}', '{self.unit}')"

    def __lt__(self, other: Amount) -> bool:
        if not isinstance(other, Amount):
            return NotImplemented
        if other.unit != self.unit:
            raise InvalidInput(f"{self} and {other} have different units, so neither is larger.")
        return self.micros < other.micros

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        return text_schema(cls.parse)


def _digits(micros: int) -> str:
    whole, part = divmod(abs(micros), ONE)
    digits = f"{whole}.{part:06d}".rstrip("0") if part else str(whole)
    return "-" + digits if micros < 0 else digits


def read_amount(amount: object, example: str) -> Amount:
    """A number and a unit. A refusal advises `example`."""
    if not isinstance(amount, str):
        cause = f"it is a bare {type(amount).__name__}, with no unit"
    elif found := _NUMBER_FIRST.fullmatch(text := amount.strip()):
        return Amount(found[1], found[2])
    elif found := _UNIT_FIRST.fullmatch(text):
        return Amount(found[2], found[1])
    elif any(sign in text for sign in "$€£¥"):
        cause = "a currency symbol is ambiguous"
    else:
        cause = "it needs a number and a unit"
    raise InvalidInput(f"{shown(amount)} is not an amount: {cause}. Write it as {example}.")


_read_again = lru_cache(1024)(read_amount)


def text_schema(parse: Any) -> core_schema.CoreSchema:
    """How pydantic treats a value that is text in JSON."""
    return core_schema.no_info_plain_validator_function(
        parse,
        json_schema_input_schema=core_schema.str_schema(),
        serialization=core_schema.plain_serializer_function_ser_schema(
            str, return_schema=core_schema.str_schema()
        ),
    )


def from_micros(micros: int, unit: str) -> Amount:
    """A figure that Earmark stored or worked out, which may be negative."""
    amount = object.__new__(Amount)
    object.__setattr__(amount, "micros", micros)
    object.__setattr__(amount, "unit", unit)
    return amount


class _AnyFigure:
    def __get_pydantic_core_schema__(self, *_: Any) -> core_schema.CoreSchema:
        return text_schema(self._parse)

    @staticmethod
    def _parse(figure: Amount | str) -> Amount:
        number, unit = str(figure).split()
        top, bottom = Decimal(number).as_integer_ratio()
        return from_micros(top * ONE // bottom, unit)


Figure = Annotated[Amount, _AnyFigure()]
"""An amount in an answer: unlike a price, it may be negative or past 10^12."""


class _Price:
    def __get_pydantic_core_schema__(self, *_: Any) -> core_schema.CoreSchema:
        return text_schema(Amount.parse)


AmountLike = Annotated[Amount | str, _Price()]


def unit_name(unit: str) -> str:
    """The one spelling of a unit: codes of up to four letters in capitals, words in lower case."""
    if not isinstance(unit, str) or len(unit) > 16 or not (name := _spelling(unit)):
        raise InvalidInput(
            f"{shown(unit)} is not a unit. Use a code of up to 16 letters, digits, '_' or '-' "
            "that starts with a letter, such as 'USD' or 'tokens'."
        )
    return name


@lru_cache(256)
def _spelling(unit: str) -> str | None:
    if not re.fullmatch(_UNIT, unit):
        return None
    return unit.upper() if len(unit) <= 4 else unit.lower()


def exact_number(value: Decimal | int | float | str) -> Decimal:
    """The finite, non-negative number that was meant. A float means its shortest repr."""
    if isinstance(value, str):
        number = _read_number(value.strip())
    elif isinstance(value, float):
        number = Decimal(repr(value))
    elif isinstance(value, int) and value.bit_length() > 256:
        raise InvalidInput("That number is too large. The most is 10^12.")
    elif isinstance(value, Decimal | int) and not isinstance(value, bool):
        number = Decimal(value)
    else:
        raise InvalidInput(f"{shown(value)} is not a number. Give a Decimal, an int or text.")
    if not number.is_finite():
        raise InvalidInput(f"{shown(value)} is not a finite number.")
    if number < 0:
        raise InvalidInput(
            f"{shown(value)} is negative. Amounts start at 0; book money that came back by credit."
        )
    return number


def _read_number(text: str) -> Decimal:
    sign, digits = (text[0], text[1:]) if text[:1] in ("-", "+") else ("", text)
    if len(digits) > MAX_NUMBER:
        raise InvalidInput(
            f"{shown(text)} is too long for a number. The most is {MAX_NUMBER} characters."
        )
    if _DOTTED.fullmatch(digits) or _GROUPED.fullmatch(digits):
        return Decimal(sign + digits.replace(",", ""))
    if not (comma := _COMMA.fullmatch(digits)):
        raise InvalidInput(
            f"{shown(text)} is not a number. A dot is always the decimal point: write '1250.50'."
        )
    whole, part = comma.groups()
    if len(part) == 3:
        raise InvalidInput(
            f"{shown(text)} is ambiguous: the comma may mark thousands or decimals. "
            f"Write {shown(whole + part)} or {shown(whole + '.' + part)}."
        )
    return Decimal(f"{sign}{whole}.{part}")


def _micros(number: Decimal) -> int:
    if number > MAX_MICROS // ONE:
        raise InvalidInput(f"{shown(str(number))} is too large. The most is 10^12 units.")
    _, digits, exponent = number.as_tuple()
    past_six = -6 - int(exponent)
    if past_six > 0:
        if any(digits[-past_six:]):
            raise InvalidInput(
                f"{shown(str(number))} has more than six decimals, and Earmark never rounds. "
                "Round it yourself; if it came from float arithmetic, use Decimal."
            )
        number = Decimal((0, digits[:-past_six], -6))
    top, bottom = number.as_integer_ratio()
    return top * ONE // bottom


def converted(micros: int, rate: Decimal) -> int:
    """Millionths at a rate, rounded up so that a limit is never understated."""
    top, bottom = rate.as_integer_ratio()
    return -(-micros * top // bottom)
