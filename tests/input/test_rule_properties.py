"""Whatever is given as a rule is refused whole, or is stored as it was read and can judge a call."""

import json
from contextlib import suppress
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.awkward import any_json

import earmark
from earmark.admission.policy import apply_policy
from earmark.cli.common import run
from earmark.cli.policy_file import read_policy

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

globs = st.lists(st.sampled_from([*"*?[]!-^\\&|~aézA ", "buy"]), min_size=1, max_size=5).map(
    "".join
)
some_globs = globs | st.lists(globs, max_size=2)
labels = st.sampled_from(["order", "customer", "payee", "0"])
matching = st.dictionaries(labels, some_globs | st.integers(0, 9), max_size=2)
FIELDS = {
    "actions": some_globs,
    "where": matching,
    "unless": matching,
    "limit": st.sampled_from(["0 USD", "9 usd/Call", "9 EUR/2 days", "2 calls/day", "9 attempts"]),
    "per": labels | st.lists(labels, max_size=3),
    "first": st.booleans(),
    "ask": st.booleans() | st.sampled_from(["fin", ["fin", "agent"], ["admin"]]),
    "quorum": st.integers(1, 2),
    "observe": st.booleans(),
}
tables = st.fixed_dictionaries({}, optional=FIELDS)
mistakes = st.dictionaries(st.sampled_from([*FIELDS, "meter", "Limit"]), any_json, max_size=1)
orders = count()


@earmark.action(cost="1 USD", key="{n}", labels={"order": "{n}", "customer": "a]-é"})
def buy(n: int):
    return n


@pytest.fixture
def admin(tmp_path):
    with earmark.connect(tmp_path / "earmark.db") as ledger:
        ledger.set_budget("a", spenders="agent", approvers="dana")
        yield ledger
        assert ledger.verify().problems == ()


def refusal_of(change, *args, **kwargs):
    try:
        change(*args, **kwargs)
    except earmark.InvalidInput as error:
        assert str(error).replace("\n", "").isprintable() and len(str(error)) < 2000
        return error
    return None


@settings(max_examples=150)
@given(tables, mistakes)
def test_a_rule_is_refused_whole_or_can_judge_a_call(admin, table, mistake):
    with suppress(earmark.NotFound):
        admin.remove_rule("a", "r")
    if refusal_of(admin.set_rule, "a", "r", **table | mistake):
        assert admin.rules("a") == []
        return
    [rule] = admin.rules("a")
    assert admin.set_rule("a", "r", **table | mistake) == rule
    with admin.acting_as("agent").task("a"):
        try:
            buy(next(orders))
        except earmark.ApprovalRequired as asked:
            assert (bool(rule.ask), rule.observe, asked.reasons[0].rule) == (True, False, "r")
        except earmark.EarmarkError as refusal:
            assert (rule.observe, refusal.rule) == (False, "r")


@settings(max_examples=100)
@given(tables.filter(bool), mistakes)
def test_a_table_in_a_policy_is_refused_whole_or_applied_once(admin, table, mistake):
    before, policy = admin.rules("a"), {"budgets": {"a": {"rules": {"r": table | mistake}}}}
    if refusal_of(run, admin, apply_policy, policy):
        assert admin.rules("a") == before
    else:
        assert [change.effect for change in run(admin, apply_policy, policy)] == ["unchanged"]


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name} = {toml(inner)}" for name, inner in value.items()) + "}"
    return json.dumps(value)


@settings(max_examples=100)
@given(tables.filter(bool))
def test_a_rule_in_a_file_means_what_it_does_in_set_rule(admin, tmp_path, table):
    lines = [f"{key} = {toml(value)}" for key, value in table.items()]
    (file := tmp_path / "earmark.toml").write_text(
        "\n".join(["[budgets.a.rules.r]", *lines]), "utf-8"
    )
    run(admin, apply_policy, {"budgets": {"a": {}}})
    refused = refusal_of(admin.set_rule, "a", "r", **table)
    expected = admin.rules("a")
    run(admin, apply_policy, {"budgets": {"a": {}}})
    assert bool(refusal_of(run, admin, apply_policy, read_policy(file))) == bool(refused)
    assert admin.rules("a") == expected


def test_a_budget_has_at_most_a_hundred_grants_and_a_hundred_rules(admin):
    for _ in range(100):
        admin.grant("a", "1 USD", expires_in=3600)
    rules = {f"r{n}": {"ask": True} for n in range(100)}
    run(admin, apply_policy, {"budgets": {"a": {"rules": rules}}})
    assert "100 grants" in str(refusal_of(admin.grant, "a", "1 USD", expires_in=3600))
    assert "100 rules" in str(refusal_of(admin.set_rule, "a", "more", ask=True))
    assert (len(admin.grants("a")), len(admin.rules("a"))) == (100, 100)
