"""What approvers do."""

import json

import pytest
from support.server import token_for
from support.spending import approved, figures, spent

import earmark

pytestmark = pytest.mark.backends("sqlite", "postgres", "http")
DISGUISED = "acct\u202e321\x1b[2J\r\n  Amount       1 USD\x9b"


def test_approve_shows_the_whole_request_and_asks(cli, ledger, earlier):
    quote, _ = approved(earlier, "180 USD", args={"to": "ana", "items": [{"sku": 7, "kg": 2.5}]})
    assert f"Approval {quote.id}" in cli("inbox", "--as", "dana").lines
    for answer in ("n\n", "\n", ""):
        assert cli("approve", quote.id, "--as", "dana", typed=answer).code == 1
    assert ledger.review(quote.id).approval.state == "pending"

    lines = cli("approve", quote.id, "--as", "dana", typed="y\n").lines
    assert lines[1:5] == [
        "Action buy",
        'Arguments to = "ana"',
        'items = [{"sku": 7, "kg": 2.5}]',
        "Task task",
    ]
    assert lines[5].startswith("Asked by agent, ")
    assert lines[6:8] == ["Amount 180 USD", "Would leave 320 USD of 500 USD in task"]
    assert f"Digest {quote.digest}" in lines
    approval = ledger.review(quote.id).approval
    assert (approval.state, "dana" in approval.votes) == ("granted", True)
    assert cli("inbox", "--as", "dana").lines == ["Nothing is waiting for you."]


def test_text_from_a_model_cannot_disguise_a_request(cli, earlier):
    quote, _ = approved(earlier, "180 USD", args={"to": DISGUISED, "x\u202e": "\\u202e"})
    shown, listed = cli("approve", quote.id, typed="n\n").out, cli("inbox", "--json")
    for text in (shown, cli("inbox").out, listed.out):
        assert text.replace("\n", "").isprintable()
    assert r'to = "acct\u202e321\u001b[2J\r\n  Amount       1 USD\x9b"' in shown
    assert r'"x\u202e" = "\\u202e"' in shown
    assert [line for line in shown.split("\n") if line.startswith("  Amount")] == [
        "  Amount       180 USD"
    ]
    assert listed.json[0]["quote"]["args"]["to"] == DISGUISED


def test_only_an_approver_with_the_right_digest_counts(cli, ledger, earlier):
    ledger.set_budget("task", quorum=2)
    quote, _ = approved(earlier, "180 USD")

    def vote(actor, digest=quote.digest):
        return cli("approve", quote.id, "--as", actor, "--digest", digest)

    assert "(approval_mismatch)" in vote("dana", "0" * 64).err
    assert vote("stranger")[:2] == (1, "")
    for actor, missing in [("agent", 2), ("dana", 1), ("dana", 1)]:
        assert vote(actor).lines[-1].endswith(f"still pending, and needs {missing} more.")
    assert vote("eli", quote.digest.upper()).lines[-1].startswith("Approved")


def test_with_json_the_question_stays_out_of_the_answer(cli, earlier):
    quote, _ = approved(earlier, "180 USD")
    ran = cli("approve", quote.id, "--json", typed="y\n")
    assert ran.json["state"] == "granted"
    assert "180 USD" in ran.err


def test_a_rejection_is_final(cli, earlier):
    quote, _ = approved(earlier, "180 USD")
    rejected = cli("reject", quote.id, "--as", "dana", "--reason", "too dear")
    assert rejected.lines == [f"{quote.id} is rejected: too dear"]
    late = cli("approve", quote.id, "--as", "eli", "--digest", quote.digest, "--json")
    assert (late.code, json.loads(late.err)["code"]) == (1, "approval_rejected")


def test_revoking_frees_the_reservation(cli, ledger, earlier, receiver):
    quote, approval = approved(earlier, "180 USD")
    assert cli("approve", quote.id, "--digest", quote.digest).code == 0
    earlier.reserve("op", quote.id, approval.id)
    assert cli("approve", quote.id).lines == [
        "It was already approved, and used by op. Nothing changed."
    ]
    assert cli("revoke", quote.id, "--as", "dana", "--reason", "wrong account").code == 0
    assert (earlier.dispatch("op", receiver).state, receiver.calls) == ("released", 0)
    assert figures(ledger) == (0, 0, 180, 500)


@pytest.mark.parametrize(
    ("flags", "after"),
    [
        (["--applied"], (0, 70, 0, 430)),
        (["--applied", "--amount", "32 usd"], (0, 32, 38, 468)),
        (["--no-effect"], (0, 0, 70, 500)),
    ],
)
def test_an_unknown_hold_is_found_and_resolved(cli, ledger, earlier, receiver, flags, after):
    receiver.lose_reply()
    operation = spent(earlier, receiver, "op", "70 USD")
    assert cli("budgets").lines[-1] == "To see what holds money: earmark budgets task"
    assert cli("budgets", "task").lines[-1].startswith("op unknown 70 USD buy ")
    assert f"Key {operation.idempotency_key}" in cli("inbox").lines
    assert cli("resolve", "op", *flags, "--as", "agent").code == 1
    assert cli("resolve", "op", *flags, "--as", "dana", "--note", "per the bank").code == 0
    assert figures(ledger) == after
    assert "per the bank" in cli("why", "op").out


def test_resolve_needs_one_clear_answer(cli, ledger, earlier, receiver):
    receiver.lose_reply()
    spent(earlier, receiver, "op", "70 USD")
    for flags in ("", "--applied --no-effect", "--no-effect --amount 1USD", "--applied --amount 5"):
        assert cli("resolve", "op", *flags.split()).code == 2
    assert figures(ledger) == (70, 0, 0, 430)


def test_a_dispute_offers_the_amount_that_the_receiver_reported(cli, ledger, earlier, receiver):
    receiver.charge("600 USD")
    spent(earlier, receiver, "op", "70 USD")
    assert "Answer earmark resolve op --applied --amount '600 USD'" in cli("inbox").lines
    resolved = cli("resolve", "op", "--applied", "--amount", "600 USD")
    assert resolved.lines == ["op has succeeded, with 600 USD committed."]
    assert figures(ledger) == (0, 600, 0, -100)


def test_a_contradiction_is_closed_by_agreeing(cli, ledger, earlier, receiver):
    receiver.lose_reply()
    spent(earlier, receiver, "op", "70 USD")
    assert cli("resolve", "op", "--no-effect").lines[0].startswith("op is released, and the money")
    ledger.reconcile("op", receiver)
    lines = cli("inbox").lines
    assert (lines[0], "Now succeeded, with 70 USD committed" in lines) == ("Contradiction op", True)
    assert cli("resolve", "op", "--applied").code == 0
    assert cli("inbox", "--json").json == []


@pytest.mark.backends("http")
def test_the_token_decides_who_answers(cli, ledger, earlier, monkeypatch):
    quote, _ = approved(earlier, "180 USD")
    monkeypatch.setenv("EARMARK_TOKEN", token_for(ledger, "agent") + "\n")
    posing = cli("approve", quote.id, "--digest", quote.digest, "--as", "dana")
    assert (posing.code, ledger.review(quote.id).approval.state) == (1, "pending")
    monkeypatch.setenv("EARMARK_TOKEN", token_for(ledger, "dana"))
    assert "dana" in cli("approve", quote.id, "--digest", quote.digest, "--json").json["votes"]


def test_approve_shows_what_a_customers_cap_would_have_left(cli, ledger):
    ledger.set_budget("acme", spenders="agent", approvers="dana")
    ledger.set_rule("acme", "cap", limit="150 USD/30 days", per="customer")
    ledger.set_rule("acme", "other", actions="payout", limit="1 USD", per="payee")
    ledger.set_rule("acme", "big", limit="50 USD/call", ask=["dana", "fin"])

    @earmark.action(cost="100 USD", labels={"customer": "c1"})
    def refund(): ...

    with ledger.acting_as("agent").task("acme"), pytest.raises(earmark.ApprovalRequired) as asked:
        refund()

    def shown(reader):
        out = cli("approve", asked.value.quote.id, "--as", reader, typed="n\n").out
        assert "100 USD" in out
        return [" ".join(line.split()) for line in out.splitlines() if "under the rule" in line]

    cap = "of 150 USD/30 days for this customer, under the rule cap of acme"
    assert shown("dana") == [f"Would leave 50 USD {cap}"]
    ledger.record("acme", "80 USD", action="refund", reference="r", labels={"customer": "c1"})
    assert shown("dana") == [f"Would leave -30 USD {cap}; it does not fit now"]
    assert shown("fin") == []
