from datetime import date
from decimal import Decimal
from enum import Enum, IntEnum
from uuid import UUID

import pytest

from earmark import InvalidInput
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


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("", "is empty"),
        (" \n", "is empty"),
        (None, "is empty"),
        (True, "cannot be a bool"),
        (["secret"], "cannot be a list"),
        ("secret" + "x" * 250, "more than 255 characters"),
        ("secret" + "😀" * 199, "800 bytes"),
        ("secret\nline", "unprintable"),
        ("secret\ud83d", "unprintable"),
    ],
)
def test_a_bad_value_is_refused_by_its_labels_name_and_is_not_repeated(value, cause):
    with pytest.raises(InvalidInput, match=f"The label customer .*{cause}") as refusal:
        check_labels({"customer": value})
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    "name",
    ["", "Order", "order-id", "é", "a\n", "x" * 41, 7, "budget", "action", "actor", "day", "month"],
)
def test_a_bad_or_reserved_name_is_refused(name):
    with pytest.raises(InvalidInput, match="a label's name"):
        check_labels({name: "x"})


def test_labels_are_a_mapping_of_at_most_sixteen_and_come_back_in_order_of_name():
    assert list(check_labels({"order": 7, "customer": "c1"}).items()) == [
        ("customer", "c1"),
        ("order", "7"),
    ]
    assert len(check_labels({f"n{i}": i for i in range(16)})) == 16
    with pytest.raises(InvalidInput, match="at most 16"):
        check_labels({f"n{i}": i for i in range(17)})
    with pytest.raises(InvalidInput, match="map names to values"):
        check_labels(["customer"])
