"""Whatever a policy file holds, it is applied exactly or refused clearly."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import earmark
from earmark.admission.policy import apply_policy
from earmark.admission.policy_tables import KINDS
from earmark.cli.common import run
from earmark.cli.policy_file import read_policy

WORDS = ["a", "a/b", "admin", "5 USD", "5 USD/day", "USD", "EUR", "UTC", "skip", "nats", "@daily"]
texts = st.sampled_from(WORDS) | st.text(max_size=8)
scalars = texts | st.booleans() | st.integers() | st.floats() | st.dates() | st.datetimes()
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)
VALID = {
    "budgets": {},
    "rates": {},
    "resources": {},
    "workflows": {"actor": "a", "budget": "a"},
    "sources": {},
    "schedules": {"cron": "@daily", "workflow": "a"},
    "notifications": {"url": "https://example.com", "secret_env": "SECRET"},
}


@pytest.fixture
def admin():
    with earmark.connect() as ledger:
        ledger.set_budget("a")
        ledger.set_workflow("a", actor="a", budget="a")
        yield ledger


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=80)
@given(data=st.data())
def test_any_table_is_refused_whole_or_applied_once(admin, kind, data):
    keys = st.sampled_from(KINDS[kind].keys if kind != "rates" else WORDS)
    table = VALID[kind] | data.draw(st.dictionaries(keys, values, min_size=1, max_size=2))
    policy = {"budgets": {"a": {"quorum": data.draw(st.integers(1, 100))}}}
    policy.setdefault(kind, {})[data.draw(st.just("b") | texts)] = table
    before = admin.budget("a")
    try:
        run(admin, apply_policy, policy)
    except earmark.InvalidInput:
        assert admin.budget("a") == before
    else:
        assert {change.effect for change in run(admin, apply_policy, policy)} == {"unchanged"}


budgets = st.fixed_dictionaries(
    {},
    optional={
        "limits": st.integers(0, 10**9).map(lambda number: [f"{number} USD/day"]),
        "spenders": st.lists(st.sampled_from(["ana", "bé", "名"]), unique=True),
        "quorum": st.integers(1, 100),
        "timezone": st.sampled_from(["Asia/Tokyo", "Europe/Berlin"]),
    },
)


@settings(max_examples=40)
@given(budgets)
def test_a_budget_is_its_table_whatever_it_was_before(admin, table):
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items()]
    (file := Path("earmark.toml")).write_text("\n".join(["[budgets.a]", *lines]), "utf-8")
    run(admin, apply_policy, read_policy(file))
    budget = admin.budget("a")
    assert {
        "limits": [str(limit) for limit in budget.limits],
        "spenders": list(budget.spenders),
        "quorum": budget.quorum,
        "timezone": budget.timezone,
    } == {"limits": [], "spenders": [], "quorum": 1, "timezone": "UTC"} | table


PIECES = [*"[]{}=.,\"'#\n\r\\ ", "budgets", "a", "1", "1e9", "-inf", "2026-02-30", "07:32", '"""']


@settings(max_examples=200)
@given(st.binary(max_size=20) | st.lists(st.sampled_from(PIECES)).map("".join).map(str.encode))
def test_any_bytes_are_read_or_refused_by_the_files_name(content):
    (file := Path("earmark.toml")).write_bytes(content)
    try:
        assert isinstance(read_policy(file), dict)
    except earmark.InvalidInput as error:
        assert str(error).startswith("earmark.toml")
