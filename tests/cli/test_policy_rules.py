"""Rules in the policy file."""

import pytest
from support.shop import Shop

import earmark
from earmark.admission import policy
from earmark.spending import recounts
from earmark.spending.records import Rule
from earmark.spending.sentences import of_rule
from earmark.store.command import NeedsFirst
from earmark.testing import SimulatedReceiver

everywhere = pytest.mark.backends("sqlite", "postgres", "http")
on_sqlite = pytest.mark.backends("sqlite")

BUDGET = '[budgets.acme]\nlimits = "5000 USD"\nspenders = "agent"\napprovers = "dana"\n'
CAP = '[budgets.acme.rules.cap]\nactions = "refund"\nlimit = "150 USD/30 days"\nper = "customer"\n'
FINANCE = '[budgets.acme.rules.finance]\nlimit = "500 USD/call"\nask = ["fin"]\n'
SAID = "Each customer may get 150 USD in any 30 days, for calls of refund."


@pytest.fixture
def shop(tmp_path):
    return Shop(SimulatedReceiver(tmp_path / "provider.db"))


@everywhere
def test_a_rule_is_said_back_counts_history_and_goes_when_taken_out(apply, ledger, shop):
    apply(BUDGET)
    with ledger.acting_as("agent").task("acme/t"):
        shop.refund("A", 100)
        assert apply(BUDGET + CAP).lines == [
            "~ [budgets.acme]",
            "+ [budgets.acme.rules.cap]",
            SAID,
            "Applied earmark.toml: 1 changed.",
        ]
        with pytest.raises(earmark.OverBudget):
            shop.refund("B", 60)
        head = ledger.verify().head
        again = ["[budgets.acme.rules.cap]", SAID, "Applied earmark.toml: 1 unchanged."]
        assert apply(BUDGET + CAP).lines == again
        assert apply(BUDGET, "--dry-run").lines[1] == "- [budgets.acme.rules.cap]"
        assert ledger.verify().head == head
        assert apply(BUDGET).lines[2] == f"removed: {SAID}"
        shop.refund("B", 60)
    assert shop.paid == [("A", 100), ("B", 60)]
    assert ledger.rules("acme") == []


@on_sqlite
def test_a_key_that_is_left_out_is_cleared(apply, ledger):
    apply(BUDGET + CAP + "observe = true\n")
    apply(BUDGET + CAP)
    assert [rule.observe for rule in ledger.rules("acme")] == [False]


@on_sqlite
@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CAP + "obsreve = true", "[budgets.acme.rules.cap] 'obsreve'"),
        (CAP + "obsreve = true", "Did you mean 'observe'?"),
        (CAP + 'ask = "true"', "Write true, with no quotes"),
        (CAP.replace('"refund"', '"refund, credit"'), "Write a list"),
        ("[budgets.acme.rules.new]\nfirst = true", "needs `per`"),
        (FINANCE + "quorum = 2", "Lower the quorum, or add people"),
        (CAP.replace("rules", "rule"), "Did you mean 'rules'?"),
        (CAP.replace("rules.cap", "rules"), "Write [budgets.acme.rules.NAME]"),
        (CAP.replace("budgets.acme.", ""), "Write [budgets.BUDGET.rules.NAME]"),
        ("[budgets.acme.rules.new]", "it would refuse every call"),
    ],
)
def test_a_mistake_is_refused_with_its_fix_and_nothing_is_applied(apply, ledger, text, words):
    ran = apply(f"[budgets.aaa]\n{BUDGET}{text}\n")
    assert ran.code == 2
    assert words in ran.err
    assert ledger.budgets() == []


@everywhere
def test_it_warns_of_names_that_no_call_has_had(apply, ledger, shop):
    apply(BUDGET)
    with ledger.acting_as("agent").task("acme/t"):
        shop.refund("A", 1)

    def warnings(rule):
        return [line for line in apply(BUDGET + rule).lines if line.startswith("!")]

    assert warnings(CAP) == warnings(CAP.replace("refund", "ref*")) == warnings(FINANCE) == []
    assert warnings(CAP.replace("refund", "refunds")) == [
        "! No recorded call has had the action 'refunds'. Did you mean 'refund'?"
    ]
    assert warnings(CAP.replace("customer", "custmer")) == [
        "! No recorded call has had the label 'custmer'. Did you mean 'customer'?"
    ]
    [warning] = warnings(CAP.replace('actions = "refund"\n', ""))
    assert "any call with no label 'customer' will be refused" in warning


@pytest.mark.backends("sqlite", "postgres")
def test_long_histories_are_counted_together_and_only_for_a_sound_file(
    apply, ledger, shop, monkeypatch
):
    both = BUDGET + BUDGET.replace("acme", "beta")
    apply(both)
    for root in ("acme", "beta"):
        with ledger.acting_as("agent").task(f"{root}/t"):
            for order in range(7):
                shop.refund(str(order), 10)
    monkeypatch.setattr(recounts, "STEP", 2)
    waits = []

    class Noted(NeedsFirst):
        def __init__(self, *steps):
            waits.append(len(steps))
            super().__init__(*steps)

    monkeypatch.setattr(policy, "NeedsFirst", Noted, raising=True)
    monkeypatch.setattr(recounts, "NeedsFirst", Noted)
    wanted = both.replace("5000 USD", "5000 USD/7 days") + CAP + CAP.replace("acme", "beta")
    assert apply(wanted, "--dry-run").code == 0
    assert waits == []
    assert apply(wanted + '[budgets."nowhere/child"]').code == 2
    assert 2 not in waits
    assert apply(wanted).code == 0
    assert waits.count(2) == 1
    for root in ("acme", "beta"):
        [balance] = ledger.balances(root, rule="cap", labels={"customer": "c1"})
        assert balance.committed.value == ledger.balances(root)[0].committed.value == 70
    assert ledger.verify().ok


@pytest.mark.parametrize(
    ("fields", "sentence"),
    [
        (
            {"limit": "150 USD/30 days", "per": ("customer",)},
            "Each customer may get 150 USD in any 30 days.",
        ),
        (
            {"limit": "50 USD", "per": ("order",), "ask": True},
            "Each order may get 50 USD in all; more needs approval from the approvers.",
        ),
        (
            {"limit": "500 USD/call", "ask": ("a", "b", "c"), "quorum": 2},
            "Each call may be for up to 500 USD; more needs approval from 2 of a, b and c.",
        ),
        ({"limit": "9 calls/day"}, "Up to 9 calls may be made each calendar day."),
        (
            {"first": True, "per": ("payee",), "ask": ("fin",), "observe": True},
            "For each payee not paid before, calls need approval from fin (only observed, not "
            "enforced).",
        ),
        (
            {"actions": ("payout",), "unless": {"payee": ("ups", "dhl")}},
            "All calls of payout (except where payee is ups or dhl) are refused.",
        ),
        (
            {"where": {"country": tuple("abcdefgh")}},
            "All calls where country is a, b, c, d, e or 3 others are refused.",
        ),
    ],
)
def test_sentences(fields, sentence):
    limit = fields.get("limit") and earmark.Limit.parse(fields["limit"])
    assert of_rule(Rule("acme", "r", **fields | {"limit": limit})) == sentence
