from decimal import Decimal
from hashlib import sha256

import pytest
from support.pure import hashed

from earmark.values import keys


def named(fields):
    """The identity of a key of `buy` under acme, from its fields as the digest writes them."""
    return hashed(
        "key", "acme", "buy", sha256(f'["earmark/key/1",[{fields}]]'.encode()).hexdigest()
    )


def test_a_key_holds_under_its_whole_root_and_arguments_only_in_their_task():
    assert keys.identity("acme/t", "buy", "d", "k") == hashed("key", "acme", "buy", "k")
    assert keys.identity("acme/t", "buy", "d", None) == hashed("args", "acme/t", "buy", "d")


@pytest.mark.parametrize(
    ("fields", "usual"),
    [
        (["A"], ["own"]),
        ([" A "], [named('"s:A"')]),
        ([7], [named('"s:7"'), "own"]),
        ([" -0.5"], [named('"s:-0.5"'), named('"n:-0.5"')]),
        (["007", "1.50", "1e3", True], ["own"]),
        ([{"b": [7], "a": "x "}], [named('{"a":"s:x","b":["s:7"]}'), named('{"a":"s:x","b":["n:7"]}')]),
        (["1", "2"], ["own", named('"s:1","n:2"'), named('"n:1","s:2"'), named('"n:1","n:2"')]),
    ],
)  # fmt: skip
def test_the_spellings_of_a_key(fields, usual):
    assert keys.spelled("acme/t", "buy", fields, "own") == (usual[0], usual)


def test_only_four_numbers_are_respelled_and_none_that_is_too_long():
    some = ["1"] * 5, ["1" * 400], ["1" * 401]
    assert [len(keys.spelled("acme", "buy", fields, "own").usual) for fields in some] == [16, 2, 1]


@pytest.mark.parametrize(
    ("other", "same"),
    [
        ({"order": " 7", "lines": [Decimal(5)]}, True),
        ({"order": 7, "lines": ["5"]}, False),
        ({"order": 8, "lines": [5]}, False),
    ],
)
def test_calls_that_differ_only_in_how_they_spell_the_key(other, same):
    assert keys.differ_only_in_key({"order": 7, "lines": [5]}, other, ["7"]) is same


def test_guesses_at_a_keys_fields_go_from_the_shallowest_and_shortest():
    args = {"in": {"a": [1], "b": [2]}, "none": None, "long": "x" * 1001, "id": "x" * 1000}
    places = ("id",), ("in", "a", 0), ("in", "b", 0)
    assert list(keys.guesses(args, 4)) == [*((place,) for place in places), places[:2]]
    assert max(map(len, keys.guesses(dict.fromkeys("abcdef", 1), 10_000))) == 5


def test_a_place_that_is_not_there_has_no_field():
    places = [("a", 0), ("a", 1), ("a", 0, "b"), ("c",)]
    assert keys.fields_at({"a": [7]}, places) == [7, None, None, None]
