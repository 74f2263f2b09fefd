"""/metrics and OpenTelemetry."""

import json
import subprocess
import sys

from prometheus_client.parser import text_string_to_metric_families
from support.jobs import send, shop
from support.programs import ROOT
from support.spending import approved, refused, reserved, spent


def scrape(site, token=None):
    answer = site.http.get("/metrics", headers={"authorization": f"Bearer {token or site.token}"})
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(answer.raise_for_status().text)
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
        ("earmark_pending_approvals",): 1,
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
