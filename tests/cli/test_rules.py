"""Rules and grants, from the command line."""

import json

import pytest
from support.cli import as_process, in_process
from support.shop import Shop, request

everywhere = pytest.mark.backends("sqlite", "postgres", "http")
on_sqlite = pytest.mark.backends("sqlite")
CAP = "Rule cap of acme: Each customer may get 900 USD in any 30 days."


@pytest.fixture
def shop(ledger, receiver):
    ledger.set_budget("acme", limits="800 USD/call", spenders="agent", approvers="dana")
    ledger.set_rule("acme", "cap", limit="900 USD/30 days", per="customer")
    ledger.set_rule("acme", "lead", limit="50 USD", per="order", ask=True)
    ledger.set_rule("acme", "finance", limit="500 USD/call", ask=["fin"])
    with ledger.acting_as("agent").task("acme/t"):
        yield Shop(receiver)


@everywhere
def test_rules_are_listed_in_words_with_one_customers_balance(cli, shop):
    shop.refund("A", 40)
    assert cli("rules").lines[0] == CAP
    lines = cli("rules", "acme", "--label", "customer=c1").lines
    assert lines[1].startswith("40 USD committed, 0 USD held, 860 USD available; more at ")
    listed = cli("rules", "--label", "customer=c2", "--json").json
    assert [r["balance"] and r["balance"]["available"] for r in listed] == ["900 USD", None, None]
    assert {"acme 800 USD/call - - 800 USD", CAP} <= set(cli("budgets").lines)
    [budget] = cli("budgets", "--json").json
    assert [rule["name"] for rule in budget["rules"]] == ["cap", "finance", "lead"]


@everywhere
def test_a_person_who_is_only_named_sees_and_answers_their_own_requests(cli, shop):
    small, large = request(shop.refund, "A", 60).quote, request(shop.refund, "B", 600).quote
    lines = cli("inbox", "--as", "fin").lines
    assert [line for line in lines if line.startswith("Approval ")] == [f"Approval {large.id}"]
    assert 'Labels customer = "c1"' in lines
    why = (
        "Why rule finance of acme: this call is for 600 USD; the limit without approval is 500 USD"
    )
    assert lines[lines.index(why) + 1] == "needs 1 of: fin"
    answered = cli("approve", large.id, "--as", "fin", typed="y\n").lines
    assert why in answered
    assert answered[-1] == "The rule lead needs 1 of: dana"
    story = cli("why", large.id, "--as", "fin").out
    assert f"fin approved {large.id}" in story
    assert "put to people by the rule finance of acme and the rule lead of acme" in story
    for command in ("why", "approve", "reject"):
        ran = cli(command, small.id, "--as", "fin")
        assert (ran.code, "denied" in ran.err, ran.out) == (1, True, "")
    assert shop.paid == []


@everywhere
def test_a_grant_is_made_listed_explained_exported_and_revoked(cli, shop, ledger):
    ledger.set_rule("acme", "trial", limit="10 USD/call", observe=True)
    flags = [
        "--expires-in",
        "1h",
        "--action",
        "refund",
        "--where",
        "order=A*",
        "--where",
        "order=B",
        "--as",
        "dana",
    ]
    id = cli("grant", "acme", "500 USD", *flags, "--note", "outage", "--json").json["id"]
    shop.refund("A-1", 100)
    request(shop.refund, "C", 100)
    said = "dana approves calls of refund where order is A* or B under acme, up to 500 USD in all."
    row = cli("grants").lines[1]
    assert row.startswith(f"{id} 400 USD ") and row.endswith(f"{said} outage")
    assert f"{said} It has 400 USD left" in cli("why", id).out
    assert f"came from the grant {id}" in cli("why", ledger.operations()[0].id).out
    exported = json.loads(cli("export", "--json").out)
    assert (exported["grants"], exported["observed"]) == ([id], ["trial of acme: refused"])
    assert cli("revoke", id, "--as", "agent").code == 1
    assert cli("revoke", id, "--as", "dana").lines == [
        f"The grant {id} is revoked, with 400 USD of 500 USD unused."
    ]
    request(shop.refund, "B", 100)
    assert (cli("grants", "--json").json, shop.paid) == ([], [("A-1", 100)])


@on_sqlite
def test_a_person_who_is_only_named_has_their_own_grants(cli, shop):
    def make(person):
        return cli("grant", "acme", "9 USD", "--expires-in", "1h", "--as", person, "--json").json

    others, own = make("dana")["id"], make("fin")["id"]
    assert [g["id"] for g in cli("grants", "acme", "--as", "fin", "--json").json] == [own]
    assert "fin granted up to 9 USD" in cli("why", own, "--as", "fin").out
    assert cli("why", others, "--as", "fin").code == 1


@on_sqlite
def test_mistakes_in_a_grant_say_their_fix(cli, shop):
    def error(*arguments):
        return cli("grant", *arguments).err

    assert "at most 31 days" in error("acme", "1 USD", "--expires-in", "32d")
    assert "NAME=GLOB" in error("acme", "1 USD", "--expires-in", "1h", "--where", "c1")
    assert "Did you mean 'acme'?" in error("acne", "1 USD", "--expires-in", "1h")


@everywhere
def test_why_tells_of_a_rule_by_its_name(cli, shop, ledger):
    ledger.set_rule("acme", "cap", limit="100 USD")
    lines = cli("why", "cap", "--as", "dana").lines
    assert sum("set the rule" in line for line in lines) == 2
    assert lines[-1] == "The rule cap of acme is: Each customer may get 100 USD in all."
    assert cli("why", "cap", "--as", "fin").code == 1


def test_the_starters_rule_refuses_what_passes_it(tmp_path):
    in_process("init")
    assert (
        "Each item may get 250 USD in any 7 days, for calls of order." in in_process("apply").lines
    )
    event = {"workflow": "restock", "resource": "bolts", "data": {"boxes": 9, "price": "10"}}
    for n in range(3):
        (tmp_path / "more.jsonl").write_text(json.dumps(event | {"id": f"e{n}", "version": n}))
        in_process("deliver", "inventory", "more.jsonl")
        as_process("worker", "app", "--drain", cwd=tmp_path)
    assert len(list((tmp_path / "orders").iterdir())) == 2
