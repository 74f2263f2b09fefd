"""Which calls a rule covers, with their labels in full or erased."""

import pytest
from support.pure import a_quote, a_rule, hashed, says

from earmark import Denied
from earmark.spending import labelled

C1 = {"customer": "c1"}
VIP = {"customer": ("vip-*", "c1")}
EU = {"region": ("eu",)}


def erased(labels, globs=()):
    return a_quote(erased=labelled.erasure(labels, dict(globs)))


def test_a_task_adds_its_labels_and_allows_no_other_value():
    assert labelled.with_task_labels({}, C1) == labelled.with_task_labels(C1, {}) == C1
    assert labelled.with_task_labels(C1, C1) == C1
    assert labelled.with_task_labels({"order": "A"}, C1) == {"customer": "c1", "order": "A"}
    with says("This task is about another customer. Act only for the task's own customer.", Denied):
        labelled.with_task_labels({"a": "1", "customer": "c2"}, C1)
    with says("There are 17 labels. Give at most 16."):
        labelled.with_task_labels({f"n{i}": "x" for i in range(16)}, C1)


def test_the_digest_of_labels_is_in_order_of_name_and_outlives_them():
    labels = {"order": "A", "customer": "c1"}
    digest = hashed(hashed("label", "customer", "c1"), hashed("label", "order", "A"))
    calls = a_quote(labels=labels), erased(labels, {"order": ["?"]}), a_quote()
    assert [labelled.labels_digest(call) for call in calls] == [digest, digest, None]


def test_erasure_keeps_the_digests_of_the_value_and_of_the_globs_that_it_matched():
    marks = [hashed("label", "customer", text) for text in ("c1", "c?")]
    assert labelled.erasure(C1, {"customer": ["c1", "x*", "c?"]}) == {"customer": marks}
    assert labelled.erasure({}, VIP) is None


@pytest.mark.parametrize(
    ("rule", "labels", "covers", "lacks"),
    [
        ({}, {}, True, None),
        ({"actions": ("sell", "buy")}, {}, True, None),
        ({"actions": ("sell", "b*")}, {}, True, None),
        ({"actions": ("Buy", "bu")}, {}, False, None),
        ({"where": VIP}, C1, True, None),
        ({"where": VIP}, {"customer": "vip-7"}, True, None),
        ({"where": VIP}, {"customer": "VIP-7"}, False, None),
        ({"where": {"customer": ("*",)}}, C1, True, None),
        ({"where": {"customer": ("*",)}}, {"order": "A"}, False, "customer"),
        ({"where": {"customer": ("a[1]",)}}, {"customer": "a[1]"}, True, None),
        ({"where": VIP | EU}, C1 | {"region": "eu"}, True, None),
        ({"where": VIP | EU}, C1 | {"region": "us"}, False, None),
        ({"where": VIP | EU}, C1, False, "region"),
        ({"where": VIP, "actions": ("sell",)}, {}, False, None),
        ({"unless": VIP}, C1, False, None),
        ({"unless": VIP}, {"customer": "c2"}, True, None),
        ({"unless": VIP}, {}, True, None),
        ({"unless": VIP | EU}, {"customer": "c2", "region": "eu"}, False, None),
        ({"per": ("customer", "order")}, C1, True, "order"),
        ({"per": ("order",), "where": VIP}, {"customer": "c2"}, False, None),
        ({"per": ("order",), "unless": VIP}, C1, False, None),
    ],
)
def test_what_a_rule_covers_and_what_label_it_needs(rule, labels, covers, lacks):
    rule = a_rule(**rule)
    for call in (a_quote(labels=labels), erased(labels, VIP)):
        assert (labelled.covers(rule, call), labelled.lacks(rule, call)) == (covers, lacks)


def test_an_actions_name_matches_itself_even_if_it_looks_like_a_glob():
    assert labelled.covers(a_rule(actions=("buy[1]",)), a_quote(action="buy[1]"))
