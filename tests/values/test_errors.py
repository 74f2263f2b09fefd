import pickle
import traceback
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from support.pure import says, usd

import earmark
from earmark.values.errors import escaped, missing_extra, shown
from earmark.values.names import Id
from earmark.values.records import replace
from earmark.values.validation import Hidden, Named, OneOrMany, hidden, invalid, unknown_key


class Size(StrEnum):
    SMALL = "small"


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid")
    kind: Literal["part"] = "part"


class Order(BaseModel):
    model_config = ConfigDict(extra="forbid")
    name: Id
    tags: list[int] | dict[str, int] = []
    counts: dict[str, int] = {}
    part: Part | None = None
    tagged: Annotated[Part, Field(discriminator="kind")] | None = None


@dataclass(frozen=True)
class Record:
    a: int
    mine: Hidden[int] = hidden(7)


def refuse(kind, value):
    try:
        TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        raise invalid(error, "buy", ["name", "tags"]) from None


def test_an_error_crosses_processes_with_its_facts():
    error = earmark.OverBudget("No.", budget="task", requested=usd(5))
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), copy.facts) == (earmark.OverBudget, "No.", error.facts)
    assert (copy.code, copy.requested, copy.holds) == ("over_budget", usd(5), ())


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("a\x1b\ud800", r"'a\x1b\ud800'"),
        ("a" * 78, f"'{'a' * 78}'"),
        ("a" * 79, f"'{'a' * 76}..."),
        (b"a" * 1000, f"b'{'a' * 75}..."),
        (2**256 - 1, str(2**256 - 1)),
        ([2**256], "[a huge number]"),
        ([[[1]]], "[[[...]]]"),
        (["a" * 60], f"['{'a' * 60}']"),
        (usd("123456789012.123456"), "Amount('123456789012.123456', 'USD')"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_is_shown_short_and_escaped(value, text):
    assert shown(value) == text


def test_text_for_a_terminal_has_no_control_character():
    assert [escaped("é a"), escaped("é\n\x1b\u202e")] == ["é a", r"é\n\x1b\u202e"]


def test_a_missing_extra_says_how_to_install_it():
    how = "Install Earmark again with it: pip install '/path/to/earmark[k]'"
    for kind in earmark.InvalidInput, ModuleNotFoundError:
        with says(f"Kafka needs the extra 'k'. {how}", kind):
            raise missing_extra("Kafka", "k")


def test_a_traceback_names_the_public_class():
    assert traceback.format_exception_only(earmark.Denied("No.")) == ["earmark.Denied: No.\n"]


@pytest.mark.parametrize(
    ("key", "known", "hint"),
    [
        ("LIMIT", ["quorum", "limits"], "Did you mean 'limits'?"),
        ("abxy", ["abcd"], "Did you mean 'abcd'?"),
        ("zzz", ["quorum", "limits"], "Use one of: quorum, limits."),
        (7, [], "Remove it."),
    ],
)
def test_a_misspelt_key_names_the_nearest(key, known, hint):
    assert unknown_key(key, known) == f"{key!r} is not a known key. {hint}"


INTEGER = "Input should be a valid integer"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"nane": "a"}, "'name' is required. 'nane' is not a known key. Did you mean 'name'?"),
        ({"name": ""}, "name: '' must have 1 to 255 characters."),
        ({"name": "a", "tags": None}, "tags: Input should be a valid list."),
        ({"name": "a", "part": {"x": 1}}, "part.x: Extra inputs are not permitted."),
        ({"name": "a", "counts": {"\x1b": None}}, f"counts.\\x1b: {INTEGER}."),
        ({"name": "a", "counts": {"k" * 99: None}}, f"counts.{'k' * 80}: {INTEGER}."),
        (
            {"name": "a", "tagged": {"kind": "\x1b" + "k" * 999}},
            f"tagged: Input tag '\\x1b{'k' * 388}.",
        ),
    ],
    ids=len,
)
def test_each_bad_field_is_named_with_its_cause(fields, message):
    with says(f"buy: {message}"):
        refuse(Order, fields)


def test_a_bad_value_with_no_field_is_not_repeated():
    with says(f"buy: {INTEGER}, unable to parse string as an integer."):
        refuse(int, "a secret")


def test_ten_problems_are_listed_and_a_great_many_are_only_counted():
    with says("buy: " + " ".join(f"{n}: {INTEGER}." for n in range(10))):
        refuse(list[int], [None] * 10_000)
    with says("buy: 10,001 fields are wrong or unknown. Check its shape."):
        refuse(list[int], [None] * 10_001)


def test_one_item_stands_for_a_list_of_one():
    read = TypeAdapter(Annotated[list[str], OneOrMany(Id, 2)]).validate_python
    assert [read("ab"), read([1, "b"]), read({"a"}), read(())] == [("ab",), ("1", "b"), ("a",), ()]
    with says("buy: Give at most 2 items, not 3."):
        refuse(Annotated[list[str], OneOrMany(Id, 2)], ["a", "b", "c"])
    assert TypeAdapter(Annotated[list[str], OneOrMany(Id, 2)]).json_schema()["maxItems"] == 2


def test_a_choice_is_read_in_any_letter_case():
    read = TypeAdapter(Annotated[Size, Named(Size)]).validate_python
    assert read(" Small ") is Size.SMALL
    with pytest.raises(ValidationError, match="should be 'small'"):
        read(7)


def test_a_hidden_field_is_not_shown_compared_or_sent():
    @dataclass
    class Kept:
        mine: Hidden[int] = hidden(7)

    assert (Kept().mine, repr(Kept())[-6:], Kept(1)) == (7, "Kept()", Kept(2))
    assert TypeAdapter(Record).dump_python(Record(1)) == {"a": 1}


def test_a_copy_changes_only_what_is_named():
    record = Record(1, 2)
    assert (vars(replace(record, a=3)), record.a) == ({"a": 3, "mine": 2}, 1)
