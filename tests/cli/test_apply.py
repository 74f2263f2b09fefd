"""The policy file."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from support.cli import in_process
from support.programs import ROOT
from support.races import race
from support.spending import figures, spent

import earmark
from earmark.admission.policy import apply_policy
from earmark.admission.policy_tables import KINDS
from earmark.cli.common import run
from earmark.testing import ManualClock

everywhere = pytest.mark.backends("sqlite", "postgres", "http")
on_sqlite = pytest.mark.backends("sqlite")

BUDGET = '[budgets.support]\nlimits = ["500 USD"]\nspenders = ["agent"]\n'
POLICY = f"""\
[schedules.nightly]
cron = "30 1 * * *"
timezone = "America/New_York"
workflow = "triage"

[budgets."support/équipe"]
limits = "100 EUR/month"

{BUDGET}
[rates.EUR]
USD = 1.0800000000000000001

[resources.item]
version = 2

[workflows.triage]
actor = "agent"
budget = "support"
sources = ["github"]
lease = 120

[sources.github]
kind = "github"
secret_env = "GITHUB_WEBHOOK_SECRET"

[[sources.github.routes]]
on = "issues.*"
workflow = "triage"

[notifications.team]
kind = "slack"
url_env = "SLACK_URL"
console_url = "https://earmark.example"
"""


def head(ledger):
    """Any decision that is recorded changes it."""
    return ledger.verify().head


@everywhere
def test_every_kind_of_table_takes_effect_in_any_order_and_once(apply, ledger):
    assert apply(POLICY).lines[-1] == "Applied earmark.toml: 8 created."
    quote = ledger.acting_as("agent").quote("support/équipe", "5 EUR", action="buy")
    assert quote.rates == {"USD": Decimal("1.0800000000000000001")}
    assert ledger.resource("item").version == 2
    assert ledger.workflows()[0].lease == timedelta(minutes=2)
    assert ledger.sources()[0].routes[0].on == ("issues.*",)
    assert ledger.schedules()[0].timezone == "America/New_York"
    before = head(ledger)
    lines = apply(POLICY).lines
    assert lines[-1] == "Applied earmark.toml: 8 unchanged."
    assert [line.split()[0] for line in lines[:-1]] == [
        "[schedules.nightly]",
        "next",
        "then",
        "then",
    ]
    assert head(ledger) == before


@everywhere
def test_a_table_is_the_whole_truth_and_the_rest_is_left_alone(apply, ledger, receiver):
    ledger.set_budget("other", limits="5 USD")
    assert apply(BUDGET + 'approvers = "dana"\n[rates.eur]\nusd = 2\ngbp = 3').code == 0
    spent(ledger.acting_as("agent"), receiver, "op", "70 USD", "support")
    assert apply(BUDGET.replace("500", "100") + "[rates.EUR]\nUSD = 2.0").lines == [
        "~ [budgets.support]",
        'limits: ["500 USD"] -> ["100 USD"]',
        'approvers: ["dana"] -> []',
        "~ [rates.EUR]",
        'GBP: "3" -> none',
        "Applied earmark.toml: 2 changed.",
    ]
    assert figures(ledger, "support") == (0, 70, 0, 30)
    assert figures(ledger, "other") == (0, 0, 0, 5)


@everywhere
def test_a_mistake_in_the_last_table_undoes_the_first(apply, ledger):
    assert apply(BUDGET).code == 0
    before = ledger.verify().entries
    ran = apply(POLICY.replace("500", "900") + 'budget = "nowhere"')
    assert (ran.code, ran.out) == (2, "")
    assert "[notifications.team] There is no budget 'nowhere'" in ran.err
    assert (figures(ledger, "support")[-1], ledger.workflows()) == (500, [])
    assert ledger.verify().entries == before + 1  # Only the refusal.


@everywhere
def test_a_dry_run_shows_the_same_changes_and_makes_none(apply, ledger):
    assert apply(BUDGET.replace("500", "900")).code == 0
    before = head(ledger)
    rehearsed = apply(POLICY, "--dry-run", "--json").json
    assert (figures(ledger, "support")[-1], ledger.workflows(), head(ledger)) == (900, [], before)
    applied = apply(POLICY, "--json").json
    assert [c | {"ticks": ()} for c in applied] == [c | {"ticks": ()} for c in rehearsed]
    assert ledger.verify().ok


def test_neither_a_bad_file_nor_a_dry_run_creates_a_ledger(apply, cli):
    assert apply('[workflows.w]\nactor = "a"\nbudget = "nowhere"').code == 2
    assert "no ledger yet" in apply(POLICY, "--dry-run").err
    assert "There is no ledger" in cli("budgets").err


@everywhere
def test_only_an_admin_applies(apply, ledger):
    assert apply(BUDGET, "--as", "agent")[:2] == (1, "")
    assert ledger.budgets() == []


def test_applying_again_lifts_no_freeze_and_takes_no_version_back(apply, ledger):
    assert apply(POLICY).code == 0
    ledger.freeze("support", reason="audit")
    ledger.set_resource("item", version=5, allowed=False)
    lines = apply(POLICY).lines
    assert "! It stays frozen: audit" in lines
    assert "! It stays at version 5, which came after the file's 2." in lines
    assert ledger.budget("support").frozen == "audit"
    assert ledger.resource("item") == earmark.Resource("item", 5, allowed=False)


def test_two_files_applied_at_once_are_never_mixed(reopen):
    ledger, names = reopen(), [f"team-{n}" for n in range(5)]

    def applying(limit, order):
        policy, own = {"budgets": {name: {"limits": limit} for name in order}}, reopen()
        return lambda: run(own, apply_policy, policy)

    both = applying("1 USD", names), applying("2 USD", names[::-1])
    for _ in range(5):
        assert all(isinstance(changes, list) for changes in race(*both))
        assert len({budget.limits for budget in ledger.budgets()}) == 1


def test_the_next_ticks_follow_the_clocks_change():
    policy = {
        "budgets": {"b": {}},
        "workflows": {"w": {"actor": "a", "budget": "b"}},
        "schedules": {"s": {"cron": "30 1 * * *", "timezone": "America/New_York", "workflow": "w"}},
    }
    with earmark.connect(clock=ManualClock(datetime(2026, 10, 31, tzinfo=UTC))) as ledger:
        assert run(ledger, apply_policy, policy)[-1].ticks == (
            "2026-10-31T01:30:00-04:00",
            "2026-11-01T01:30:00-04:00",
            "2026-11-02T01:30:00-05:00",
        )


@on_sqlite
@pytest.mark.parametrize(
    ("old", "new", "note"),
    [
        ('actor = "agent"', 'actor = "agnet"', "cannot spend until agnet is one of the spenders"),
        ('sources = ["github"]', "", "Its events for triage are denied until"),
        ("lease = 120", "versions = [2]", "Its ticks are unsupported until 1 is one of"),
        ('EUR/month"', 'EUR"\napprove_above = "1 EUR"\nquorum = 2', "only 1 may vote"),
    ],
)
def test_what_is_allowed_but_cannot_work_is_pointed_out(apply, old, new, note):
    assert "!" not in apply(POLICY).out
    [warning] = [line for line in apply(POLICY.replace(old, new)).lines if line.startswith("!")]
    assert note in warning


@on_sqlite
def test_all_mistakes_are_reported_together(apply):
    ran = apply(
        '[budget.a]\n[budgets.b]\nlimit = "5 USD"\nquorum = 0\n[workflows.w]\nactr = "a"\n'
        '[schedules.s]\ncron = "@daily"'
    )
    assert [line.strip() for line in ran.err.splitlines()] == [
        "Error (invalid_input): Nothing in earmark.toml was applied.",
        "'budget' is not a known key. Did you mean 'budgets'?",
        "[budgets.b] 'limit' is not a known key. Did you mean 'limits'?",
        "[budgets.b] quorum: Input should be greater than or equal to 1.",
        "[workflows.w] 'actr' is not a known key. Did you mean 'actor'?",
        "[schedules.s] It needs 'workflow'.",
    ]


MISTAKES = {
    "bare number": ("[budgets.b]\napprove_above = 50.0", "with no unit"),
    "unquoted amount": ("[budgets.b]\nlimits = [50 USD]", "amounts go in quotes"),
    "ambiguous amount": ('[budgets.b]\nlimits = "1,250 USD"', "is ambiguous"),
    "curly quotes": ("[budgets.b]\nlimits = \u201c5 USD\u201d", "curly quotes"),
    "no-break space": ("[budgets.b]\nquorum =\u00a01", "invisible character U+00A0"),
    "CR alone": ("# ours\r[budgets.b]\r", "LF or CRLF"),
    "fence": ("```toml\n[budgets.b]\n```", "Markdown fence"),
    "unquoted path": ("[budgets.a/b]", "Put a name with a slash in quotes"),
    "dotted path": ("[budgets.a.b]\nquorum = 1", 'Write [budgets."a/b"]'),
    "no parent": ('[budgets."a/b"]', "in the file or in the ledger. Add [budgets.a]."),
    "budget in other case": (
        '[budgets.sales]\n[workflows.w]\nactor = "a"\nbudget = "SALES"',
        "There is no budget 'SALES' in the file or in the ledger. Did you mean 'sales'?",
    ),
    "misspelt workflow": (
        '[budgets.b]\n[workflows.report]\nactor = "a"\nbudget = "b"\n'
        '[schedules.s]\ncron = "@daily"\nworkflow = "reprot"',
        "Did you mean 'report'?",
    ),
    "gateway with no name": ('[mcp]\nactor = "a"', "Write [mcp.NAME]."),
    "no name": ('[budgets]\nlimits = "5 USD"', "Write [budgets.NAME]"),
    "array of tables": ("[[budgets]]", "Write [budgets.NAME]"),
    "table twice": ("[budgets.b]\n[budgets.b]", "line 2"),
    "names in one text": ('[budgets.b]\napprovers = "dana, eli"', "Write a list"),
    "two limits alike": ('[budgets.b]\nlimits = ["1 USD", "2 usd"]', "two limits for one unit"),
    "rate twice": ("[rates.EUR]\nUSD = 1\nusd = 2", "twice"),
    "unit twice": ("[rates.EUR]\nUSD = 1\n[rates.eur]\nUSD = 2", "twice"),
    "not a number": ("[rates.EUR]\nUSD = nan", "not a finite number"),
    "huge number": ("[rates.EUR]\nUSD = 1e999999999", "digits"),
    "forced version": ("[resources.r]\nforce = true", "'force' is not a known key"),
    "bad expression": ('[[sources.s.routes]]\nworkflow = "w"\nwhen = "a =="', "not JMESPath"),
    "control character": ('[budgets."a\\u001b[2J"]', "unprintable"),
    "UTF-16": (BUDGET.encode("utf-16"), "Save the file as UTF-8"),
    "Latin-1": ("\n# café".encode("latin-1"), "line 2, is not UTF-8"),
    "deep arrays": ("a = " + "[" * 5000, "nested more than 64"),
    "long dotted key": ("a" + ".a" * 100_000 + " = 1", "nested more than 64"),
    "too large": ("#" * 1_000_001, "larger than 1,000,000 bytes"),
    "too many": ("".join(f"[budgets.b{n}]\n" for n in range(2001)), "may have 2,000 tables"),
    "many mistakes": ("".join(f"[budgets.b{n}]\nx = 1\n" for n in range(50)), "And 30 more."),
}


@on_sqlite
@pytest.mark.parametrize(("text", "cause"), MISTAKES.values(), ids=MISTAKES)
def test_a_bad_file_is_refused_with_its_cause(apply, text, cause):
    ran = apply(text)
    assert (ran.code, ran.out) == (2, "")
    assert cause in ran.err
    assert ran.err.replace("\n", "").isprintable()


@on_sqlite
@pytest.mark.parametrize("value", ['"whsec_abc123"', "whsec_abc123"])
def test_a_secret_put_in_the_file_is_refused_and_not_repeated(apply, value):
    ran = apply(f'[sources.s]\nkind = "stripe"\nsecret_env = {value}')
    assert (ran.code, "abc123" in ran.err) == (2, False)


SAVED = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "blank lines and comments": lambda text: text.replace("\n", "  # why\n\n \t\n"),
    "indented": lambda text: text.replace("\n", "\n\t"),
    "no last newline": str.rstrip,
    "single quotes": lambda text: text.replace('"', "'"),
    "letter case": lambda text: text.replace("USD", "usd").replace('"slack"', '"Slack"'),
    "amounts": lambda text: text.replace("500 USD", "USD 500.00").replace("EUR/m", "EUR / M"),
    "one for a list": lambda text: text.replace('["agent"]', '"agent"'),
    "the gateway's table": lambda text: text + "[mcp]\n",
}


@on_sqlite
@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_is_the_same_policy(apply, save):
    assert apply(save(POLICY)).code == 0
    assert apply(POLICY).lines[-1] == "Applied earmark.toml: 8 unchanged."


def test_an_empty_file_says_so(tmp_path):
    (tmp_path / "empty.toml").write_text("# later\n")
    assert "declares nothing" in in_process("apply", "empty.toml").out


@everywhere
def test_a_policy_of_a_thousand_tables(apply, ledger):
    team = (
        '[budgets.t{0}]\nlimits = ["{0} USD", "9 calls/day"]\nspenders = ["a{0}"]\n'
        '[budgets."t{0}/eu"]\n[sources.s{0}]\n'
        '[workflows.w{0}]\nactor = "a{0}"\nbudget = "t{0}/eu"\nsources = ["s{0}"]\n'
    )
    assert apply("".join(map(team.format, range(250)))).lines[-1].endswith(" 1000 created.")
    assert (len(ledger.workflows()), figures(ledger, "t249")[-1]) == (250, 249)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "rates"])
def test_the_manual_has_every_key(kind):
    manual = (ROOT / "docs/policy.md").read_text(encoding="utf-8")
    section = manual.partition(f"## `[{kind}.")[2].partition("\n## ")[0]
    assert [key for key in KINDS[kind].keys if f"`{key}`" not in section] == []


def test_a_schedule_written_before_its_workflow_is_left_out_with_a_warning(apply, reopen):
    policy = '[budgets.b]\n[schedules.nightly]\ncron = "@daily"\nworkflow = "report"\n'
    assert "left out and will not tick, as there is no workflow report" in apply(policy).out
    ledger = reopen()
    assert ([budget.path for budget in ledger.budgets()], ledger.schedules()) == (["b"], [])
    assert apply(policy + '[workflows.report]\nactor = "a"\nbudget = "b"').code == 0
    # Were this let through, the schedule would go on ticking for the workflow that it had.
    moved = apply(policy.replace("report", "audit"))
    assert (moved.code, "Add [workflows.audit]." in moved.err) == (2, True)
    assert [schedule.workflow for schedule in ledger.schedules()] == ["report"]
