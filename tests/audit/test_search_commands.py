"""`find`, `why`, `report` and `export` on the command line, for labelled work."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta

import pytest
from support.refunds import Shop
from support.spending import reserved

from earmark import Applied, OverBudget
from earmark.cli.common import run
from earmark.spending.settlement import end_call

pytestmark = pytest.mark.backends("sqlite", "postgres", "http")
FORMULA = "=cmd|'/c calc'!A1"


def table(ran):
    assert ran.code == 0, ran.err
    return list(csv.reader(io.StringIO(ran.out, newline="")))


@pytest.fixture
def shop(ledger, clock):
    """In Tokyo, 100 and 20 are paid on 29 February. On 2 March 40 and then 20 come back."""
    clock.set(datetime(2024, 2, 29, 14, 59, tzinfo=UTC))
    shop = Shop(ledger, timezone="Asia/Tokyo")
    shop.first, shop.second = shop.refund("c1", "A-1", 100), shop.refund(FORMULA, "A-2", 20)
    clock.advance(timedelta(days=2))
    ledger.credit(shop.first.id, "40 USD", key="back")
    clock.advance(1)
    ledger.reverse(shop.second.id, reason="the card was closed")
    return shop


def test_find_lists_each_record_with_its_state(shop, cli, clock):
    asked = shop.ask("c1", "A-3")
    clock.advance(1)
    shop.deliver("t1", "c1", workflow="gone")
    assert cli("find", "c1").lines == [
        "RECORD KIND STATE AMOUNT FOR CREATED BUDGET",
        "desk/t1 event denied - gone 2024-03-02 14:59:02Z -",
        f"{asked.id} quote pending 600 USD refund 2024-03-02 14:59:01Z acme/ticket",
        f"{shop.first.id} operation succeeded 100 USD refund 2024-02-29 14:59:00Z acme/ticket",
    ]
    [found] = cli("find", "A-2", "--json").json["items"]
    assert (found["kind"], found["id"], found["state"]) == ("operation", shop.second.id, "reversed")
    assert cli("find", "c1", "--as", "other").lines == ["No records were found."]
    listed = cli("operations", "acme", "--label", "customer=c1", "--to", "2024-02-29", "--json")
    assert [item["id"] for item in listed.json["items"]] == [shop.first.id]
    assert cli("operations", "acme", "--from", "2024-03").lines == ["No operations were found."]


def test_why_takes_what_find_does(shop, cli, ledger):
    told = cli("why", shop.first.id).out
    assert 'Labels: {"customer": "c1", "order": "A-1"}. Key: ["A-1", "1"].' in told
    assert "Its reference is re_1." in told
    for text in ("A-1", "c1", "re_1", shop.first.idempotency_key):
        assert cli("why", text).out == told
    assert cli("why", "A-1", "--as", "other").code == 1
    for order in range(10):
        shop.refund("c1", f"B-{order}")
    summary = ledger.why("c1").summary
    assert (summary.count("The operation"), shop.first.id in summary) == (10, False)
    assert summary.endswith("These are the newest 10. `earmark find` lists them all.")


def test_why_explains_a_refused_call(shop, ledger, clock):
    ledger.set_rule("acme", "cap", limit="70 USD", per="customer")
    for _ in range(3):
        clock.advance(60)
        with pytest.raises(OverBudget):
            shop.refund("c1", "A-9", 11)
    [found] = ledger.find("A-9")
    story = ledger.why("A-9")
    assert story.summary == (
        f"The call {found.id} (refund for 11 USD, from acme/ticket) was refused as over_budget by "
        "the rule cap, 3 times, the last at 2024-03-02 15:02:01 UTC. "
        'Labels: {"customer": "c1", "order": "A-9"}. Key: ["A-9", "1"].'
    )
    assert [step.kind for step in story.steps] == ["budget.opened", "budget.refused"]
    assert "cap" in story.steps[-1].text
    assert ledger.acting_as("dana").why(found.id).summary == story.summary


def test_a_report_as_a_table_csv_and_json(shop, cli):
    assert cli(
        "report", "acme", "--from", "2024-02", "--to", "March 2024", "--by", "Day"
    ).lines == [
        "acme, from 2024-02-01 00:00, before 2024-04-01 00:00 (Asia/Tokyo)",
        "DAY PAID RETURNED NET PAYMENTS",
        "2024-02-29 120 USD 0 USD 120 USD 2",
        "2024-03-02 0 USD 60 USD -60 USD 0",
        "(total) 120 USD 60 USD 60 USD 2",
    ]
    march = "report", "acme", "--from", "2024-03", "--by", "action, customer"
    assert table(cli(*march, "--csv")) == [
        ["action", "customer", "unit", "paid", "returned", "net", "count", "estimated"],
        ["refund", f"'{FORMULA}", "USD", "0", "20", "-20", "0", "0"],
        ["refund", "c1", "USD", "0", "40", "-40", "0", "0"],
    ]
    first = cli(*march, "--json").json[0]
    assert (first["group"], first["net"]) == ({"action": "refund", "customer": FORMULA}, "-20 USD")
    assert cli("report", "acme").lines[1:] == ["Nothing was booked."]
    assert "Did you mean" in cli("report", "acne").err
    assert cli("report", "acme", "--by", "no such").code == 2


def test_a_report_marks_estimates(shop, cli, ledger):

    agent, token = ledger.acting_as("agent"), "a-token-long-enough"
    reserved(agent, "guess", "3 USD", "acme")
    agent.claim_dispatch("guess", token)
    run(agent, end_call, "acme", "guess", token, Applied(amount="2 USD"), estimate=True)
    assert cli("report", "acme", "--from", "2024").lines[1:] == [
        "PAID RETURNED NET PAYMENTS OF PAID, ESTIMATED",
        "122 USD 60 USD 62 USD 3 2 USD",
    ]


def test_a_report_of_what_observed_rules_would_have_stopped(shop, cli, ledger):
    ledger.set_rule("acme", "large", limit="30 USD/call", ask=True, observe=True)
    ledger.set_rule("acme", "cap", limit="45 USD", per="customer", observe=True)
    for order, amount in ("B-1", 5), ("B-2", 35), ("B-3", 50):
        shop.refund("c7", order, amount)
    assert cli("report", "acme", "--from", "2024", "--observed").lines[1:] == [
        "RULE_BUDGET RULE OUTCOME PAID RETURNED NET PAYMENTS",
        "acme cap refused 50 USD 0 USD 50 USD 1",
        "acme large asked 85 USD 0 USD 85 USD 2",
    ]


def test_export_ends_with_the_key_the_labels_and_the_reference(shop, cli):
    heading, *rows = table(cli("export"))
    assert heading[-6:] == ["reason", "key", "labels", "reference", "grants", "observed"]
    assert {row[0]: row[-5:-2] for row in rows}[shop.first.id] == [
        *('["A-1", "1"]', '{"customer": "c1", "order": "A-1"}', "re_1")
    ]
    lines = {line["id"]: line for line in map(json.loads, cli("export", "--json").out.splitlines())}
    assert lines[shop.second.id]["labels"] == {"customer": FORMULA, "order": "A-2"}


def test_returns_are_exported_on_their_own_days(shop, cli, monkeypatch):
    for module in ("reading", "export"):
        monkeypatch.setattr(f"earmark.audit.{module}.PAGE", 1)
    ran = cli("export", "returns", "--budget", "acme", "--from", "2024-03")
    assert [(*row[:3], row[7], row[-1]) for row in table(ran)] == [
        ("at", "kind", "operation_id", "amount", "reference"),
        ("2024-03-02T14:59:00.000000Z", "credit", shop.first.id, "40", "re_1"),
        ("2024-03-02T14:59:01.000000Z", "reversal", shop.second.id, "20", "re_2"),
    ]
    assert ran.err.endswith("\n  60 USD returned\n")
    assert len(table(cli("export", "returns", "--to", "2024-02"))) == 1
    assert len(table(cli("export", "returns", "--as", "other"))) == 1


def test_forget_says_what_it_erased_and_fails_while_some_is_left(shop, cli, ledger):
    job_id = shop.deliver("t1", "c1").job_id
    ran = cli("forget", "acme", "customer", "c1")
    assert (ran.code, ran.out.splitlines()[0]) == (1, "Erased 1 operation.")
    assert job_id in ran.out
    ledger.cancel_job(job_id)
    assert cli("forget", "acme", "customer", "c1").lines == ["Erased 1 event, 1 job."]
    assert cli("forget", "acme", "customer", "c1", "--json").json == {"erased": [], "left": []}
