from datetime import date
from decimal import Decimal
from enum import Enum, IntEnum
from uuid import UUID

import pytest
from support.pure import says

from earmark import InvalidInput
from earmark.values.errors import shown
from earmark.values.labels import check_labels, label_text


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (" \tA-1\r\n", "A-1"),
        ("007", "007"),
        ("Zoë Ng", "Zoë Ng"),
        (1001, "1001"),
        (1001.0, "1001"),
        (0, "0"),
        (1e21, "1000000000000000000000"),
        (Decimal("12.50"), "12.5"),
        (Enum("Tier", {"GOLD": "gold"}).GOLD, "gold"),
        (IntEnum("Line", {"FIRST": 1}).FIRST, "1"),
        (UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        (date(2026, 3, 2), "2026-03-02"),
        ("x" * 255, "x" * 255),
        ("😀" * 200, "😀" * 200),
    ],
)
def test_a_value_has_one_spelling(value, text):
    assert label_text(value) == text


LONG = "has more than 255 characters or 800 bytes. Use a shorter value, such as an id."
EMPTY = "is empty. Give it a value, or leave it out."
UNPRINTABLE = "has a line break or another unprintable character. Remove it."


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("", EMPTY),
        (" \n", EMPTY),
        (None, EMPTY),
        (True, "cannot be a bool. Give text or a number."),
        (["secret"], "cannot be a list. Give text or a number."),
        ("secret" + "x" * 250, LONG),
        ("x" + "😀" * 200, LONG),
        ("secret\nline", UNPRINTABLE),
        ("secret\ud83d", UNPRINTABLE),
    ],
)
def test_a_bad_value_is_refused_by_its_labels_name_and_is_not_repeated(value, cause):
    with says(f"The label customer {cause}"):
        check_labels({"customer": value})
    with says(f"A label {cause}"):
        label_text(value)


def test_a_members_value_is_refused_by_its_labels_name_too():
    with pytest.raises(InvalidInput, match=r"^The label customer"):
        label_text(Enum("Big", {"A": "x" * 9000}).A, "customer")


@pytest.mark.parametrize("name", ["", "Order", "order-id", "é", "a\n", "x" * 41, 7])
def test_a_bad_name_is_refused(name):
    with says(
        f"{shown(name)} is not a label's name. Use 1 to 40 lower-case letters, digits or '_'."
    ):
        check_labels({name: "x"})


@pytest.mark.parametrize("name", ["budget", "action", "actor", "day", "month"])
def test_a_reserved_name_is_refused(name):
    reserved = "budget, action, actor, day, month"
    with says(
        f"'{name}' cannot be a label's name, since these are reserved: {reserved}. Choose another."
    ):
        check_labels({name: "x"})


def test_labels_are_a_mapping_of_at_most_sixteen_and_come_back_in_order_of_name():
    assert list(check_labels({"order": 7, "customer": "c1"}).items()) == [
        ("customer", "c1"),
        ("order", "7"),
    ]
    assert len(check_labels({f"n{i}": i for i in range(16)})) == 16
    with says("There are 17 labels. Give at most 16."):
        check_labels({f"n{i}": i for i in range(17)})
    with says('Labels map names to values. Write them as {"customer": "c1"}.'):
        check_labels(["customer"])
    assert check_labels(None) == {}
