"""Ten times a limit on how many, under a cap on memory: the rest is refused, cut or left waiting."""

import asyncio
import json
from collections import Counter
from datetime import timedelta
from types import SimpleNamespace

import httpx2
import pytest
from support.bulk import capped, multiply, multiply_operation
from support.spending import approved, refused, reserved
from support.sql import sql

import earmark
from earmark.admission.jobs import claim_jobs
from earmark.admission.policy import apply_policy
from earmark.audit.refused import refused_in
from earmark.backtest.findings import Cause, Findings
from earmark.cli import statement
from earmark.cli.common import run
from earmark.server import notifier
from earmark.spending import earlier

pytestmark = pytest.mark.backends("sqlite")
HOOK = {"url": "http://127.0.0.1:1/", "secret_env": "HOOK_SECRET"}


@earmark.action(cost="1 USD", key="{order}")
def pay(order, lost=False):
    if lost:
        raise TimeoutError


@pytest.fixture
def alice(ledger):
    ledger.set_budget("task", spenders="alice", approvers="dana", approve_above="50 USD")
    with (alice := ledger.acting_as("alice")).task("task"):
        yield alice


def rows_in(database, table):
    return sql(database, f"SELECT count(*) FROM {table}")[0][0]


def test_notifications(ledger, database):
    ledger.set_notification("ops", **HOOK)
    multiply(database, "notifications", 19_998, name="name || n")
    too_many = {f"hook{n}": HOOK for n in range(200_000)}
    with capped(32):
        with refused("invalid_input", "1,000,000 bytes"):
            run(ledger, apply_policy, {"notifications": too_many})
        with refused("invalid_input", "may have 20,000 notifications"):
            run(ledger, apply_policy, {"notifications": {"last": HOOK, "next": HOOK}})
        assert rows_in(database, "notifications") == 19_999
        ledger.set_notification("last", **HOOK)
        with refused("invalid_input", "may have 20,000 notifications"):
            ledger.set_notification("next", **HOOK)
        assert ledger.set_notification("last", percent=90).percent == 90
    assert rows_in(database, "notifications") == 20_000


async def send_due(address, receiver):
    async with (
        await earmark.connect_async(**address) as ledger,
        notifier.sending(ledger._session) as sender,
    ):
        sender._http = httpx2.MockTransport(receiver)
        await sender.start_due()


def test_urls_that_are_sent_to_at_once(ledger, alice, database, address, monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", "whsec_c2VjcmV0")
    monkeypatch.setattr(notifier, "TIMEOUT", 60)
    ledger.set_notification("ops", **HOOK)
    multiply(database, "notifications", 999, name="name || n", url="url || n")
    approved(alice, "60 USD")
    heard, sending, most, full = Counter(), set(), set(), asyncio.Event()

    async def receiver(request):
        heard[request.url] += 1
        sending.add(request.url)
        most.add(len(sending))
        if len(sending) == 100:
            full.set()
        await full.wait()
        sending.remove(request.url)
        return httpx2.Response(204)

    with capped(64):
        for _ in range(2):  # One look finds 500.
            asyncio.run(send_due(address, receiver))
    assert (max(most), len(heard), set(heard.values())) == (100, 1000, {1})


def test_news_in_a_slack_summary(ledger, alice, database, address, clock, monkeypatch):
    monkeypatch.setenv("SLACK_URL", HOOK["url"])
    ledger.set_notification("ops", kind="slack", url_env="SLACK_URL", console_url=HOOK["url"])
    with refused("outcome_unknown"):
        pay("A", lost=True)
    multiply_operation(database, 4999)
    headings = []

    def receiver(request):
        headings.append(json.loads(request.content)["text"].partition("\n")[0])
        return httpx2.Response(200)

    with capped(64):
        for _ in range(11):
            clock.advance(900)
            asyncio.run(send_due(address, receiver))
    assert headings == ["500 notifications (500 unknown):"] * 10


def test_a_reports_rows(ledger, alice, database, clock):
    """Each of 20,000 customers is marked by 100 observed rules."""
    pay("A")
    marks = json.dumps([["task", f"r{n}", "asked"] for n in range(100)], separators=(",", ":"))
    multiply_operation(
        database, 20_000, labels="json_object('customer', '' || n)", observed=f"'{marks}'"
    )
    period = {"since": clock.now(), "until": clock.now() + timedelta(days=1)}
    with capped(160), refused("invalid_input", "more than 200,000 rows. Shorten its period"):
        ledger.report("task", by="customer", observed=True, **period)


def test_refusals_in_a_runs_summary(ledger, alice, database):
    ledger.set_budget("task", limits="0 USD")
    with refused("over_budget"):
        pay("A")
    multiply(database, "journal", 99_999, "kind LIKE '%.refused'", seq="seq + n")
    with capped(32):
        [counted] = run(alice, refused_in, "task")
    assert (counted.code, counted.count) == ("over_budget", 10_000)


def test_records_that_why_explains(ledger, alice):
    with alice.task("task/t", labels={"customer": "c1"}):
        for order in range(100):
            pay(order)
    with capped(32):
        summary = ledger.why("c1").summary
    assert (summary.count("The operation"), "These are the newest 10." in summary) == (10, True)


def test_fields_of_a_key_that_find_knows(ledger, alice):
    @earmark.action(cost="1 USD", key=" ".join(f"{{parts[{n}]}}" for n in range(160)))
    def assemble(parts):
        pass

    with capped(32):
        assemble(parts := [f"part-{n}" for n in range(160)])
        assert [part for part in parts if ledger.find(part)] == parts[:16]


def test_spellings_of_a_key(ledger, alice):
    sent = []

    @earmark.action(cost="1 USD", key="{order}")
    def decline(order):
        sent.append(order)
        return earmark.NoEffect("declined")

    with capped(32):
        for spaces in range(1, 101):
            decline("A" + " " * spaces)
        for spaces in range(101, 1001):
            with refused("invalid_input", "spelled in 100 ways"):
                decline("A" + " " * spaces)
    assert len(sent) == len(ledger.operations(limit=1000)) == 100


def test_ways_of_leaving_out_new_parameters():
    args = dict.fromkeys(f"p{n}" for n in range(60))
    with capped(32):
        forms = [list(form) for form in earlier._older_arguments(args, list(args))]
    assert (len(forms), forms[0]) == (64, list(args)[:-1])


def test_holds_that_a_refusal_reads(ledger, alice, database):
    ledger.set_budget("task", limits="41 USD")
    with alice.task("task/z"):
        reserved(alice, "largest", "40 USD", "task/z")
    reserved(alice, "small", "1 USD")
    multiply_operation(database, 1278, "id = 'small'")
    with capped(32), refused("over_budget") as raised:
        pay("A")
    assert raised.value.holds[0].operation_id == "largest"


def test_grants(ledger, alice, database):
    taken = 0
    with capped(32), refused("invalid_input", "may have 100 grants"):
        for _ in range(1000):
            ledger.grant("task", "1 USD", expires_in=60)
            taken += 1
    assert taken == rows_in(database, "grants") == 100


def test_jobs_in_one_claim(ledger, alice):
    ledger.set_workflow("w", actor="alice", budget="task", sources="s")
    job = ledger.deliver("s", earmark.Event(id="e", workflow="w")).job_id
    with capped(32), refused("invalid_input", "at most 100"):
        run(alice, claim_jobs, [job] * 1000)
    assert ledger.job(job).attempts == 0


def test_a_worker_claims_the_rest_in_later_commits(ledger, alice):
    ledger.set_workflow("w", actor="alice", budget="task", sources="s")
    events, ran = [earmark.Event(id=f"e{n}", workflow="w") for n in range(1000)], Counter()
    for start in range(0, 1000, 250):
        ledger.deliver_many("s", events[start : start + 250])

    @earmark.handler("w")
    async def work(job):
        ran[job.id] += 1

    with capped(96):
        earmark.Worker(ledger, [work], concurrency=500).drain()
    assert (len(ran), set(ran.values())) == (1000, {1})


def test_payloads_in_a_page(ledger, database):
    ledger.deliver("s", earmark.Event(id="e", workflow="w", data="x" * (2**20 - 2)))
    multiply(database, "events", 79, id="id || n")
    sizes, after = [], None
    with capped(48):
        while not sizes or after:
            page = ledger.events(after=after)
            sizes, after = [*sizes, len(page)], page.next
    assert sizes == [8] * 10


def test_changes_that_a_backtest_lists(clock):
    call = SimpleNamespace(action="pay", amount=earmark.Amount(1, "USD"), labels={})
    found, now, cause = Findings(), clock.now(), Cause("a rule")
    with capped(32):
        for _ in range(500_000):
            found.add(now, call, "ran", "refused", cause)
        result = found.result(now, [])
    assert (len(result.changes), str(result.groups[0].totals["USD"])) == (50_000, "500000 USD")


@pytest.mark.parametrize(
    ("piece", "cause"),
    [("a,1,USD,2026-03-02\n", "at most 1,000,000 lines"), ("a", "over 1,048,576 characters")],
)
def test_a_statement(tmp_path, clock, piece, cause):
    with (file := tmp_path / "statement.csv").open("w") as stream:
        stream.writelines(["id,amount,currency,created\n", *[piece * 2**20] * 10])
    with capped(32), file.open(newline="") as stream, refused("invalid_input", cause):
        statement.read(stream, {"reference": "id"}, clock.now().tzinfo)
    file.unlink()
