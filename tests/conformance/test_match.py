"""`earmark match`: a statement against the ledger."""

import json
from contextlib import suppress
from datetime import timedelta

import pytest
from support.cli import in_process

import earmark
from earmark import Applied, Pending

STRIPE = (
    "balance_transaction_id,created_utc,currency,gross,reporting_category,source_id,"
    "customer_facing_amount,customer_facing_currency,payment_intent_id,refund_metadata[earmark_key]"
)
NAMED = ("--reference", "Ref", "--amount", "Sum", "--unit", "Cur", "--date", "Day")
KINDS = ("only_statement", "only_ledger", "different", "unknown_but_paid", "recorded")


def stripe_row(source, gross, day="03-02", category="refund", own=",", intent="", key=""):
    return f"txn_1,2026-{day} 12:00:00,usd,{gross},{category},{source},{own},{intent},{key}"


@pytest.fixture
def pay(ledger):
    ledger.set_budget("shop", spenders="agent", reconcilers="rae")
    ledger.set_budget("shop/eu")
    agent = ledger.acting_as("agent")

    def pay(answer, amount="10 USD", name="refund", task="shop"):
        if isinstance(answer, str):
            answer = Applied(reference=answer)

        @earmark.action(cost=amount, name=name, repeatable=True)
        def send(nonce: int):
            ids.append(earmark.current_call().operation_id)
            if isinstance(answer, Exception):
                raise answer
            return answer

        with agent.task(task), suppress(earmark.OutcomeUnknown):
            send(len(ids))
        return ledger.operation(ids[-1])

    ids = []
    return pay


@pytest.fixture
def run(address, pay, tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_TOKEN", address.get("token", ""))

    def run(lines, *options, budget="shop"):
        (file := tmp_path / "statement.csv").write_text("\n".join(lines), encoding="utf-8")
        period = "--from", "2026-03", "--to", "2026-03"
        return in_process(
            "match", file, "--budget", budget, *period, "--db", address["url"], *options
        )

    return run


@pytest.fixture
def match(run):
    """The exit code, and the references and amounts of each kind that has any."""

    def match(*arguments, **options):
        ran = run(*arguments, "--json", **options)
        assert ran.out, ran.err
        match.said = said = json.loads(ran.out)
        return ran.code, {
            kind: sorted((one["reference"] or "", one["statement"], one["ledger"]) for one in some)
            for kind in KINDS
            if (some := said[kind])
        }

    return match


def test_each_kind_of_difference_is_listed_and_nothing_changes(ledger, pay, match, run):
    pay("re_same"), pay("re_less", "30 USD"), pay("re_missing", "7 USD"), pay("re_eur", "9 EUR")
    pay("pi_1", name="pay"), pay(TimeoutError(), "99 USD")
    lost = pay(TimeoutError(), "15 USD")
    before = list(ledger.operations())
    lines = [
        STRIPE,
        stripe_row("re_same", "-10.00"),
        stripe_row("re_less", "-29.99"),
        stripe_row("re_eur", "-9.81", own="-9.00,eur"),
        stripe_row("re_lost", "-15.00", key=lost.idempotency_key),
        stripe_row("re_dashboard", "-1250.50"),
        stripe_row("re_april", "-3.00", "04-01"),
        stripe_row("ch_1", "10.00", category="charge", intent="pi_1"),
        stripe_row("ch_2", "80.00", category="charge", intent="pi_2"),
        stripe_row("po_1", "-500.00", category="payout"),
    ]
    assert match(lines) == (
        1,
        {
            "only_statement": [("re_dashboard", "1250.5 USD", None)],
            "only_ledger": [("re_missing", None, "7 USD")],
            "different": [("re_less", "29.99 USD", "30 USD")],
            "unknown_but_paid": [("re_lost", "15 USD", "15 USD")],
        },
    )
    counts = [match.said[name] for name in ("matched", "outside_period", "ignored", "unknown")]
    assert counts == [3, 1, 2, 1]
    told = run(lines).out
    assert "3 rows matched, with 4 differences." in told
    assert lost.id in told
    assert list(ledger.operations()) == before


def test_record_books_what_only_the_statement_has(ledger, pay, match, run):
    lines = [STRIPE, stripe_row("re_1", "-12.00", "03-01")]
    assert (run(lines, "--record", "--as", "agent").code, len(ledger.operations())) == (1, 0)
    assert match(lines, "--record", "--as", "rae") == (
        0,
        {"recorded": [("re_1", "12 USD", "12 USD")]},
    )
    assert match(lines, "--record") == (0, {})
    [booked] = ledger.operations()
    assert (booked.action, booked.outside, booked.settled_at.day) == ("refund", True, 1)


def test_record_skips_what_may_be_booked_already(ledger, pay, match, clock):
    old = pay(Applied())
    clock.advance(timedelta(days=25))
    lines = [
        STRIPE,
        stripe_row("re_fits", "-10.00", "03-03"),
        stripe_row("re_later", "-10.00", "03-20"),
        stripe_row("re_twice", "-4.00"),
        stripe_row("re_twice", "-4.00"),
        stripe_row("ch_old_export", "-5.00"),
        stripe_row("re_earlier", "6.00", category="refund_failure"),
    ]
    code, found = match(lines, "--record")
    assert (code, found["recorded"]) == (1, [("re_later", "10 USD", "10 USD")])
    notes = {one["reference"]: one["note"] for one in match.said["only_statement"]}
    assert set(notes) == {"re_fits", "re_twice", "ch_old_export", "re_earlier"}
    assert (old.id in notes["re_fits"], len(ledger.operations())) == (True, 2)


def test_failures_and_reversals(ledger, pay, match, clock):
    known, _, late = pay("re_known"), pay("re_unheard"), pay("re_late")
    ledger.reverse(known.id, reason="failed")
    ledger.reverse(pay("re_wrongly").id, reason="a slip")
    pay(Pending("re_pending"))
    clock.advance(timedelta(days=35))
    ledger.reverse(late.id, reason="failed in April")
    lines = [STRIPE, stripe_row("re_late", "-10"), stripe_row("re_wrongly", "-10")]
    for source in ("re_known", "re_unheard", "re_pending", "re_outside"):
        lines += [stripe_row(source, "10", "03-09", "refund_failure"), stripe_row(source, "-10")]
    assert match(lines)[1] == {
        "different": [
            ("re_pending", "0 USD", "10 USD"),
            ("re_unheard", "0 USD", "10 USD"),
            ("re_wrongly", "10 USD", "0 USD"),
        ]
    }


def test_a_second_payment_under_one_key_is_not_the_first(pay, match):
    key = pay("re_1").idempotency_key
    lines = [STRIPE, stripe_row("re_2", "-10", key=key), stripe_row("re_1", "-10", key=key)]
    assert match(lines) == (1, {"only_statement": [("re_2", "10 USD", None)]})


def test_other_budgets_and_actions_are_no_outside_spend(ledger, pay, match):
    pay("re_1"), pay("re_2", task="shop/eu"), pay("x", name="credit", task="shop/eu")
    lines = [STRIPE, stripe_row("re_1", "-10"), stripe_row("re_2", "-10")]
    assert match(lines, "--action", "refund", "--record", budget="shop/eu") == (0, {})
    assert (match.said["matched"], match.said["elsewhere"]) == (1, 1)
    ledger.set_budget("rival", approvers="rob")
    assert match(lines, "--as", "rob", budget="rival")[1].keys() == {"only_statement"}


@pytest.mark.parametrize(("out", "back"), [("", "-"), ("-", "")])
def test_another_providers_statement_by_reference_or_key(ledger, pay, match, out, back):
    keyed, credited = pay(Applied()), pay("B-2", "40 USD")
    ledger.credit(credited.id, "15 USD", key="note")
    lines = [
        "Day,Ref,Sum,Cur",
        f"2 March 2026,{keyed.idempotency_key},{out}10,USD",
        f"2026-03-02,B-2,{out}40,USD",
        f"2026-03-05,B-2,{back}15,USD",
        f"2026-03-01,B-3,{out}8,USD",
    ]
    assert match(lines, *NAMED, "--record", "--action", "refund") == (
        0,
        {"recorded": [("B-3", "8 USD", "8 USD")]},
    )


@pytest.mark.backends("sqlite")
def test_a_bad_statement_books_nothing(ledger, run):
    good = ["Day,Ref,Sum,Cur", "2026-03-01,B-1,8,USD"]
    for last, cause in (("03/04/2026,B-2,8,USD", "Line 3"), ("2026-03-01,B-2,-8,USD", "negative")):
        ran = run([*good, last], *NAMED, "--record")
        assert (ran.code, cause in ran.err, len(ledger.operations())) == (2, True, 0)


@pytest.mark.backends("sqlite")
def test_days_are_the_budgets_and_text_stays_text(ledger, run):
    ledger.set_budget("shop", timezone="Asia/Tokyo")
    ran = run(
        ["Day,Ref,Sum,Cur", "2026-02-28T15:00Z,\x1b[2Jin,1,USD", "2026-03-31T15:00Z,out,1,USD"],
        *NAMED,
    )
    assert ("\\x1b[2Jin" in ran.out, "\x1b" in ran.out) == (True, False)
    assert "1 row outside the period" in ran.out


@pytest.mark.backends("sqlite")
def test_more_than_a_page(ledger, pay, match, monkeypatch):
    monkeypatch.setattr("earmark.cli.comparison.MAX_NAMES", 4)
    for module in ("reading", "matching"):
        monkeypatch.setattr(f"earmark.audit.{module}.PAGE", 2)
    for number in range(10):
        pay(f"re_{number}")
    code, found = match([STRIPE, *(stripe_row(f"re_{number}", "-10") for number in range(5))])
    assert (code, match.said["matched"]) == (1, 5)
    assert [one[0] for one in found.pop("only_ledger")] == [f"re_{n}" for n in range(5, 10)]
    assert found == {}
