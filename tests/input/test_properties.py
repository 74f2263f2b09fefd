"""Whatever Earmark parses is read exactly or refused, and never breaks it."""

import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from operator import mul
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field
from support.awkward import any_json, any_text

from earmark import Amount, InvalidInput, Limit, Window
from earmark.runtime.signature import Signature
from earmark.runtime.template import Template
from earmark.values import clock, names
from earmark.values.amount import converted, unit_name
from earmark.values.data import dumps, loads, plain
from earmark.values.limit import window_end

millionths = st.integers(0, 10**18)


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=8).map("".join)


def read(parse, *given):
    """What was read, or None for a refusal, whose message must be fit for a terminal."""
    try:
        return parse(*given)
    except InvalidInput as error:
        assert str(error).isprintable() and len(str(error)) < 400
        return None


@given(millionths)
def test_every_amount_survives_text(micros):
    amount = Amount(Decimal(micros).scaleb(-6), "SYN")
    spellings = [
        str(amount),
        f"syn {amount.value:,.6f}",
        f"{amount.value:.6f} Syn".replace(".", ","),
    ]
    assert {Amount.parse(text) for text in spellings} == {amount}
    assert amount.micros == micros


@given(made_of("0", "1", "25", "250", ".", ",", "-", "+", "e", "_", " "))
def test_a_number_that_is_read_keeps_its_digits_and_its_point(number):
    if amount := read(Amount, number, "USD"):
        grouped = "." in number or number.count(",") > 1
        assert amount.value == Decimal(number.replace(",", "" if grouped else "."))


@given(st.decimals() | st.floats() | st.integers())
def test_no_number_is_rounded_and_none_that_fits_is_refused(number):
    exact = Decimal(str(number))
    fits = exact.is_finite() and 0 <= exact <= 10**12 and Fraction(exact) * 10**6 % 1 == 0
    amount = read(Amount, number, "USD")
    assert (amount and amount.value) == (exact if fits else None)


@given(millionths, st.decimals("0.000000001", 10**12, places=9))
def test_a_conversion_is_never_under_and_less_than_a_millionth_over(micros, rate):
    assert 0 <= converted(micros, rate) - micros * Fraction(rate) < 1


@given(
    millionths,
    st.sampled_from(list(Window)),
    st.from_regex(r"[a-z]\w{0,3}", fullmatch=True),
    st.builds(mul, st.integers(1, 3650), st.sampled_from([1, 60, 1440])),
)
def test_every_limit_survives_text(micros, window, unit, minutes):
    if amount := read(Amount, Decimal(micros).scaleb(-6), unit):
        limit = Limit(amount, window, timedelta(minutes=minutes) if window == "rolling" else None)
        assert Limit.parse(str(limit)) == Limit.parse(f" {limit} ".swapcase()) == limit


@given(
    made_of("0", "1", "36", "50", ".", ",", "-", " ", "e", "٣"),
    st.sampled_from(["minute", "hours", "Days", "week", "months", "call", "s", ""]),
)
def test_a_rolling_window_that_is_read_is_as_long_as_it_says(number, name):
    if (limit := read(Limit.parse, f"1 USD/{number}{name}")) and number.strip():
        seconds = {"minute": 60, "hours": 3600, "Days": 86_400, "week": 604_800}[name]
        assert limit.length.total_seconds() == Decimal(number) * seconds > 0


@given(
    st.sampled_from([Window.MINUTE, Window.HOUR, Window.DAY, Window.WEEK, Window.MONTH]),
    st.sampled_from(
        [
            "UTC",
            "America/New_York",
            "America/Havana",
            "America/Santiago",
            "Asia/Kathmandu",
            "Australia/Lord_Howe",
        ]
    ),
    st.integers(1_700_000_000, 2_000_000_000),
)
def test_windows_tile_time(window, zone, seconds):
    at = datetime.fromtimestamp(seconds, UTC)
    end = window_end(window, zone, at)
    assert at < end == window_end(window, zone, end - timedelta(microseconds=1))
    assert window_end(window, zone, end) > end


@given(any_json | made_of("1", ".5", ",", " ", "USD", "calls", "/", "day", "\0", "\ud800", "-"))
def test_anything_is_refused_or_read_as_something_that_reads_the_same_again(value):
    parsers = Amount.parse, Limit.parse, unit_name, names.check_id, names.check_version
    for parse in (*parsers, clock.duration):
        if (found := read(parse, value)) is not None:
            assert parse(found) == found


@given(any_text)
def test_an_id_is_kept_as_it_is_and_every_database_can_hold_it(text):
    if found := read(names.check_id, text):
        assert found == text and b"\0" not in found.encode()
    assert b"\0" not in names.clip(text).encode()


@given(made_of("a", "b", "/", "/", ".", " ", "\0", "\ud800", "%"), made_of("a", "b", "/"))
def test_a_path_is_under_its_ancestors_and_nothing_else(path, other):
    if read(names.check_path, path):
        ancestors = names.lineage(path)
        assert [names.check_path(ancestor) for ancestor in ancestors][-1] == path
        assert not {"", ".", ".."} & set(path.split("/"))
        for candidate in (other, *ancestors, path[:-1]):
            assert names.is_under(path, candidate) == (candidate in ancestors)


@given(any_json)
def test_data_is_refused_or_comes_back_from_storage_as_it_was(value):
    if kept := read(plain, [value], 10**6):
        assert repr(loads(dumps(kept).encode())) == repr([value])
        assert json.loads(dumps(kept)) == [value]


@given(
    st.binary(max_size=12) | made_of(*'[]{}",:-.e01', '"a"', "\\u", "d800", "NaN").map(str.encode)
)
def test_any_bytes_are_refused_or_are_json(body):
    with suppress(InvalidInput):
        data = plain(loads(body), 1000)
        assert json.loads(dumps(data)) == json.loads(body.decode("utf-8-sig"))


@given(made_of("{", "}", "{a}", "{b", "a", "[0]", "[", ".x", ".", ":", "!r", "0", "\0"), any_json)
def test_any_template_is_refused_or_gives_text_and_a_key(source, value):
    if template := read(Template, source, "The key", ["a", "b"]):
        arguments = {"a": value, "b": [SimpleNamespace(x=value)]}
        assert isinstance(read(template.value, arguments) or "", str)
        assert isinstance(read(template.key_fields, arguments) or [], list)


fields = st.text("ab-,\0", min_size=1, max_size=2) | st.integers(0, 11) | st.just("1")


@given(st.lists(st.tuples(fields, fields), unique=True, min_size=10, max_size=20))
def test_a_key_is_the_tuple_of_its_fields_however_it_is_declared(pairs):
    templates = [Template(t, "The key", "ab") for t in ("{a}{b}", "x{a}-{b}", lambda b, a: (a, b))]
    keys = [
        {dumps(template.key_fields({"a": a, "b": b})) for template in templates} for a, b in pairs
    ]
    assert all(len(key) == 1 for key in keys)
    assert len(set().union(*keys)) == len(pairs)


@given(st.floats(0, 10**12) | st.decimals(0, 10**12) | st.integers(0, 10**12))
def test_a_cost_is_written_in_full(number):
    text = Template("{n}", "The cost", ["n"]).value({"n": number})
    assert Decimal(text) == Decimal(str(number)) and set(text) <= set("0123456789.")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (str, "by name"),
        (lambda a, /: a, "by name"),
        (lambda a: (), "gave None"),
        ("{a}", "cannot write a dict as text"),
        ("{trip_id}", "'trip_id' is not one of its arguments"),
        ("{a[b]}", "None or missing"),
        ("{a:>{a}}", "format spec"),
    ],
)
def test_a_template_that_cannot_name_one_value_says_why(source, cause):
    with pytest.raises(InvalidInput, match=cause):
        Template(source, "The resource", ["a"]).value({"a": {}})


@pytest.mark.parametrize("source", ["order-{a}-{b}", lambda a, b: (a, b)])
def test_a_key_with_only_blank_fields_is_refused(source):
    key = Template(source, "The key", "ab").key_fields
    assert key({"a": "", "b": 0}) != key({"a": "", "b": "x"})
    with pytest.raises(InvalidInput, match="blank"):
        key({"a": "", "b": " \t"})


def tool(text: str = "", count: int = 0, price: Decimal = Decimal(0), tags: set[int] = (), any=0):
    """Stands for what a model calls."""


TOOL = Signature(tool, "tool", ())


@given(st.sampled_from([*TOOL.content, "other\x1b" * 1000]), any_json)
def test_what_a_model_passes_is_refused_or_binds_again_once_stored(name, value):
    def content(bound):
        return dumps(plain(bound.arguments, 10**6))

    if stored := read(lambda: content(TOOL.bind((), {name: value}))):
        assert content(TOOL.rebind(loads(stored))) == stored


class Card(BaseModel):
    last_four: str = Field("0000", alias="lastFour")


def test_a_stored_call_keeps_a_field_that_has_an_alias():
    def charge(card: Card):
        """Without the field's name, the default would run in place of what was approved."""

    signature = Signature(charge, "charge", ())
    stored = plain(signature.bind((Card(lastFour="4242"),), {}).arguments, 1000)
    assert signature.rebind(stored).arguments["card"].last_four == "4242"
