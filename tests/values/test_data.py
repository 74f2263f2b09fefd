import enum
from collections import OrderedDict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from hashlib import sha256
from pathlib import PurePosixPath
from uuid import UUID

import pytest
from pydantic import AnyUrl, BaseModel, RootModel
from support.pure import says, usd

from earmark import Limit
from earmark.values.data import dumps, literal, loads, number_text, plain, tagged
from earmark.values.digest import digest, fingerprint

PARIS = timezone(timedelta(hours=1))
DIGITS = "A number has more than 400 digits. Pass it as text."


class Size(enum.Enum):
    SMALL = "s"


@dataclass
class Point:
    x: int


class Order(BaseModel):
    keys: list[str]


def subclass(kind, value):
    return type("Mine", (kind,), {"__str__": lambda _: "disguised"})(value)


def nested(levels, wrap=lambda inner: [inner]):
    value = 0
    for _ in range(levels):
        value = wrap(value)
    return value


@pytest.mark.parametrize(
    ("value", "data"),
    [
        (
            [None, True, 1, 1.5, Decimal("1.50"), "é\0"],
            [None, True, 1, 1.5, Decimal("1.50"), "é\0"],
        ),
        ({7: (1, 2), Size.SMALL: Size.SMALL}, {"7": [1, 2], "s": "s"}),
        (OrderedDict(a=1), {"a": 1}),
        (subclass(str, "a"), "a"),
        (subclass(int, 1), 1),
        (subclass(float, 1.5), 1.5),
        (subclass(Decimal, "1.5"), Decimal("1.5")),
        ([usd("1.50"), Limit.parse("1 usd/day")], ["1.5 USD", "1 USD/day"]),
        (UUID(int=10), "00000000-0000-0000-0000-00000000000a"),
        ([PurePosixPath("a/b"), AnyUrl("https://example.com/a")], ["a/b", "https://example.com/a"]),
        (datetime(2026, 3, 2, 13, tzinfo=PARIS), "2026-03-02T12:00:00Z"),
        (datetime(1, 1, 1, tzinfo=PARIS), "0001-01-01T00:00:00+01:00"),
        (datetime.fromisoformat("2026-03-02T13:00"), "2026-03-02T13:00:00"),
        ([date(2026, 3, 2), time(9, 30)], ["2026-03-02", "09:30:00"]),
        (timedelta(minutes=1, milliseconds=500), 60.5),
        (timedelta(days=10**6, microseconds=1), Decimal("86400000000.000001")),
        ("é".encode(), "é"),
        ([Point(1), Order(keys=["a"]), RootModel([1])], [{"x": 1}, {"keys": ["a"]}, [1]]),
        ({"b", 2, "a", 10, None}, [10, 2, "a", "b", None]),
        (frozenset({Decimal(1), 10}), [Decimal(1), 10]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_a_value_is_as_data(value, data):
    assert repr(plain(value, 1000)) == repr(data)


def test_the_copy_shares_nothing():
    value = {"a": [{}]}
    plain(value, 100)["a"][0]["b"] = 1
    assert value == {"a": [{}]}


@pytest.mark.parametrize(
    "text",
    [
        '""',
        '"abc"',
        '"é😀"',
        r'"\n\u0000"',
        "[]",
        "{}",
        "false",
        '[null,true,false,-1.5,{"a":[10],"b":{}}]',
    ],
)
def test_the_limit_is_in_bytes_of_compact_json(text):
    size = len(text.encode())
    assert dumps(plain(loads(text), size)) == text
    for limit in range(size):
        with says(f"The value cannot be larger than {limit} bytes. Pass a reference instead."):
            plain(loads(text), limit)


@pytest.mark.parametrize("wrap", [lambda v: [v], lambda v: {"a": v}, lambda v: frozenset({v})])
def test_sixty_four_levels_and_no_more(wrap):
    assert plain(nested(64, wrap), 1000)
    with says("It cannot be nested more than 64 levels deep. Flatten it."):
        plain(nested(65, wrap), 1000, "It")


NOT_DATA = (
    ", which is not data. Use JSON values, Decimal, dates, dataclasses or pydantic models; name a "
    "client or a context in ignore=."
)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (["\ud800"], "hold a lone surrogate, which is not text. Remove it."),
        ({"\udfff": 1}, "hold a lone surrogate, which is not text. Remove it."),
        (b"\xff", "hold bytes that are not UTF-8. Pass them as base64 text."),
        ({1: 1, "1": 2}, "have two keys that are the same as text. Rename one."),
        ({True: 1}, "have a key of type bool. Use text for keys."),
        ({(1,): 1}, "have a key of type list. Use text for keys."),
        (1j, f"hold a complex{NOT_DATA}"),
        (Point, f"hold a type{NOT_DATA}"),
    ],
)
def test_what_is_not_data(value, cause):
    with says(f"It cannot {cause}"):
        plain(value, 1000, "It")


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (30, "30"),
        (30.0, "30"),
        (Decimal("30.00"), "30"),
        (Decimal("3E+1"), "30"),
        (Decimal("-0.50"), "-0.5"),
        (-0.0, "0"),
        (0.1, "0.1"),
        (1e-7, "0.0000001"),
        (1e23, "1" + "0" * 23),
        (-(10**400) + 1, "-" + "9" * 400),
        (Decimal("-1e399"), "-1" + "0" * 399),
        (Decimal("1e-399"), "0." + "0" * 398 + "1"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_number_has_one_spelling(number, text):
    assert number_text(number) == text


@pytest.mark.parametrize(
    "number",
    [10**400, -(10**400), Decimal("1e400"), Decimal("1.1e-399"), Decimal("1e-999999999")],
    ids=type,
)
def test_a_number_has_at_most_400_digits(number):
    with says(DIGITS):
        number_text(number)


def test_a_number_is_finite():
    with says("inf is not a finite number, so it cannot be recorded."):
        number_text(float("inf"))


def test_json_keeps_each_numbers_type():
    text = '{"a":[1,1.5,1.50E0,null,true],"b":"é"}'
    data = {"a": [1, 1.5, Decimal("1.50"), None, True], "b": "é"}
    assert (dumps(data), repr(loads(text)), dumps((1, 2))) == (text, repr(data), "[1,2]")


def test_data_is_shown_as_json_with_plain_numbers():
    data = {"a": [Decimal("1.50"), 1e-7, True, None], "b": {"é": "30\\n\n"}}
    assert literal(data) == r'{"a": [1.5, 0.0000001, true, null], "b": {"é": "30\\n\n"}}'


def test_a_fraction_is_a_float_only_if_that_loses_nothing():
    exact = [Decimal("0.1000000000000000001"), Decimal("1e399"), 1e22, 1.0]
    assert repr(loads(f"[0.1000000000000000001, 1e399, 1e22, 1.{'0' * 798}]")) == repr(exact)


def test_a_byte_order_mark_is_skipped():
    assert loads(b'\xef\xbb\xbf"\xc3\xa9"') == "é"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1, "a": 1}', "The JSON has the key 'a' twice. Keep one."),
        ("[-Infinity]", "-Infinity is not JSON. Use a finite number or null."),
        ("[1 2]", "Not valid JSON: Expecting ',' delimiter, at character 4."),
        (b'"\xe9"', "Byte 2 is not UTF-8. Save it as UTF-8."),
        ("[" * 100_000, "The JSON is nested more than 64 levels deep."),
        ("9" * 5000, DIGITS),
        ("1e400", DIGITS),
        ("1e-400", DIGITS),
        ("1e" + "9" * 30, DIGITS),
        ("1." + "0" * 799, DIGITS),
    ],
    ids=len,
)
def test_json_that_is_refused_says_why(text, message):
    with says(message):
        loads(text)


def test_a_digest_is_that_of_a_tagged_document():
    document = b'["earmark/args/1",{"a":["n:30","s:30",true,null],"b":["n:1.5"]}]'
    assert (
        digest("args", {"b": (1.5,), "a": [30, "30", True, None]}) == sha256(document).hexdigest()
    )


def test_a_fingerprint_is_half_the_hash_of_its_parts():
    assert fingerprint("a", "é") == sha256(b"a\x00\xc3\xa9").hexdigest()[:32]


def test_keys_are_in_the_order_of_their_utf_16_code_units():
    assert list(tagged({"\uffff": 1, "😀": 1, "Ā": 1, "a": 1})) == ["a", "Ā", "😀", "\uffff"]
