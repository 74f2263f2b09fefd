"""/metrics and OpenTelemetry."""

import json
import re
import subprocess
import sys
from datetime import timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families
from starlette.applications import Starlette
from support.effort import total_effort
from support.jobs import send, shop, until
from support.programs import ROOT
from support.server import running
from support.spending import approved, refused, reserved, spent

import earmark
from earmark.server.metrics import Metrics


def scrape(site, token=None):
    answer = site.http.get("/metrics", headers={"authorization": f"Bearer {token or site.token}"})
    return samples(answer.raise_for_status().text)


def samples(text):
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def test_metrics_tell_of_all_work_on_the_ledger(serve, database, receiver, clock):
    site = serve(database, monitor="prometheus")
    alice = site.connect("alice")
    with alice.task("task/ticket-1"):
        reserved(alice, "held", "10.5 SYN", "task/ticket-1")
    spent(alice, receiver, "paid", "5 SYN")
    receiver.lose_reply()
    spent(site.ledger.acting_as("alice"), receiver, "lost", "20 SYN")
    with refused("over_budget"):
        reserved(alice, "too much", "70 SYN")
    shop(site.ledger, approve_above="1 USD")
    approved(site.ledger.acting_as("buyer"), "2 USD", "purchasing")
    for id in ("E1", "E2", "E2"):
        send(site.ledger, id)
    clock.advance(90)
    expected = {
        ("earmark_held", "task", "SYN"): 30.5,
        ("earmark_unknown", "task", "SYN"): 20,
        ("earmark_unknown_operations",): 1,
        ("earmark_oldest_unknown_seconds",): 90,
        ("earmark_jobs", "pending"): 2,
        ("earmark_oldest_due_job_seconds",): 90,
        ("earmark_pending_approvals",): 1,
        ("earmark_oldest_pending_approval_seconds",): 90,
        ("earmark_decisions_total", "reserved", "operation"): 3,
        ("earmark_decisions_total", "succeeded", "operation"): 1,
        ("earmark_decisions_total", "over_budget", "operation"): 1,
        ("earmark_decisions_total", "admitted", "event"): 2,
        ("earmark_decisions_total", "duplicate", "event"): 1,
        ("earmark_requests_total", "reserve", "ok"): 2,
        ("earmark_requests_total", "reserve", "over_budget"): 1,
        ("earmark_request_seconds_count", "reserve"): 3,
    }
    for token in (site.token, site.ledger.create_token("prometheus")):
        found = scrape(site, token)
        assert {series: found.get(series) for series in expected} == expected


def test_callers_cannot_multiply_the_labels(site, monkeypatch):
    monkeypatch.setattr("earmark.server.metrics.MAX_SERIES", 2)
    for number in (1, 2, 3):
        site.post(f"made-up-{number}")
        site.ledger.set_budget(f"root-{number}", limits="9 SYN", spenders="alice")
        reserved(site.ledger.acting_as("alice"), f"op-{number}", f"{number} SYN", f"root-{number}")
    found = scrape(site)
    assert [series[1] for series in found if series[0] == "earmark_held"] == ["root-2", "root-3"]
    assert "made-up" not in str(found)


def test_a_receiver_that_answers_404_shows(serve, database, clock, monkeypatch):
    monkeypatch.setattr("earmark.server.notifier.INTERVAL", 0.05)
    site = serve(database)
    count, age = (
        ("earmark_undelivered_notifications",),
        ("earmark_oldest_undelivered_notification_seconds",),
    )
    with running(Starlette()) as url:
        monkeypatch.setenv("SLACK_URL", url)
        site.ledger.set_notification("ops", kind="slack", url_env="SLACK_URL", console_url=url)
        site.ledger.set_budget("task", approve_above="1 SYN")
        assert (scrape(site)[count], scrape(site)[age]) == (0, 0)
        for _ in "ab":
            approved(site.ledger.acting_as("alice"), "2 SYN")
        clock.advance(700)
        until(lambda: scrape(site)[count] == 2)
        assert scrape(site)[age] == 700
        site.ledger.remove_notification("ops")
        assert (scrape(site)[count], scrape(site)[age]) == (0, 0)


def test_a_job_that_is_running_or_frozen_is_not_late(ledger, clock):
    shop(ledger, lease=600)
    metrics = Metrics(ledger._session.backend)

    def late():
        return samples(metrics.text().decode())["earmark_oldest_due_job_seconds",]

    first = send(ledger, "E1").job_id
    clock.advance(60)
    send(ledger, "E2")
    clock.advance(30)
    assert late() == 90
    ledger.claim_job(first)
    assert late() == 30
    ledger.freeze("purchasing")
    assert late() == 0
    ledger.set_budget("purchasing-2", spenders="buyer")
    ledger.set_workflow("restock", budgets=["purchasing*"])
    send(ledger, "E3", spend_from="purchasing-2")
    clock.advance(7)
    assert late() == 7


class Outage:
    """A ledger that fills with unknown operations, waiting requests and jobs."""

    def __init__(self, ledger, clock):
        shop(ledger, approve_above="5 USD")
        self.ledger, self.clock, self.buyer = ledger, clock, ledger.acting_as("buyer")
        self.quotes, self.jobs = [], []

    def grow(self, by):
        for number in range(len(self.jobs), len(self.jobs) + by):
            reserved(self.buyer, f"op-{number}", "1 USD", "purchasing")
            self.buyer.claim_dispatch(f"op-{number}", "claim-0123456789abcdef")
            expires_at = self.clock.now() + timedelta(seconds=1000)
            self.quotes.append(
                approved(self.buyer, "9 USD", "purchasing", expires_at=expires_at)[0]
            )
            self.jobs.append(send(self.ledger, f"E{number}").job_id)
            self.clock.advance(10)


def test_totals_that_are_kept_between_scrapes_follow_every_change(ledger, clock, monkeypatch):
    outage = Outage(ledger, clock)
    outage.grow(4)
    metrics = Metrics(ledger._session.backend)
    monkeypatch.setattr("earmark.server.unfinished.Unfinished.can_follow", lambda *_: True)

    def figures():
        found = samples(metrics.text().decode())
        return [
            found["earmark_held", "purchasing", "USD"],
            found["earmark_unknown_operations",],
            found["earmark_oldest_unknown_seconds",],
            found["earmark_pending_approvals",],
            found["earmark_oldest_pending_approval_seconds",],
            found["earmark_jobs", "pending"],
        ]

    assert figures() == [4, 4, 40, 4, 40, 4]
    outage.grow(2)
    assert figures() == [6, 6, 60, 6, 60, 6]
    outage.buyer.settle("op-0", "claim-0123456789abcdef", earmark.Applied())
    ledger.reject(outage.quotes[0].id)
    ledger.approve(outage.quotes[1].id, outage.quotes[1].digest)
    ledger.cancel_job(outage.jobs[0])
    ledger.claim_job(outage.jobs[1])
    assert figures() == [5, 5, 50, 4, 40, 4]
    # The requests that were made at 20 s and 30 s expire, with nothing written.
    clock.advance(970)
    assert figures() == [5, 5, 1020, 2, 990, 4]


def test_a_scrape_costs_no_more_after_an_outage(ledger, clock, backend, monkeypatch):
    monkeypatch.setattr("earmark.server.unfinished.FEW", 10)
    ledger.set_notification("ops", url_env="UNSET_URL", secret_env="UNSET_SECRET")
    outage, costs = Outage(ledger, clock), []
    metrics = Metrics(ledger._session.backend)
    for more in (4, 75):
        outage.grow(more)
        metrics.text()
        outage.grow(1)
        costs.append(total_effort(backend, metrics.text))
    assert samples(metrics.text().decode())["earmark_unknown_operations",] == 81
    assert costs[1] <= 2 * costs[0], costs


@pytest.mark.backends("sqlite")
def test_the_manuals_alerts_name_real_metrics(ledger):
    served = {name for name, *_ in samples(Metrics(ledger._session.backend).text().decode())}
    rules = re.findall(r"expr: .*?(earmark_\w+)", (ROOT / "docs/production.md").read_text())
    assert len(rules) == 5 and set(rules) <= served


TRACED = """
import json, sys
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from support.server import served
import earmark

with served(sys.argv[1]) as (url, token), earmark.connect(url, token=token) as ledger:
    ledger.set_budget("task", limits="1 SYN", spenders="alice")
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    trace.set_tracer_provider(provider)

    @earmark.action(cost="2 SYN")
    def pay(card: str): ...

    with trace.get_tracer("test").start_as_current_span("agent"):
        with ledger.acting_as("alice").task("task"):
            try:
                pay("4242-secret")
            except earmark.OverBudget:
                pass
print(json.dumps([json.loads(span.to_json()) for span in exporter.get_finished_spans()]))
"""


def test_a_trace_runs_from_the_caller_into_the_server(tmp_path):
    # A tracer provider is set once for a whole process.
    command = [sys.executable, "-c", TRACED, tmp_path / "earmark.db"]
    printed = subprocess.check_output(command, cwd=ROOT / "tests", text=True)
    spans = {span["context"]["span_id"]: span for span in json.loads(printed)}

    def lineage(span):
        return [*(lineage(spans[span["parent_id"]]) if span["parent_id"] else []), span["name"]]

    found = [
        (names[1], names[3], span["attributes"]["earmark.outcome"])
        for span in spans.values()
        if len(names := lineage(span)) == 4 and names[::2] == ["agent", "POST /v1/{command}"]
    ]
    assert found == [
        ("earmark.open_task", "earmark.open_task", "ok"),
        ("earmark.begin_call", "earmark.begin_call", "over_budget"),
    ]
    assert "secret" not in printed
