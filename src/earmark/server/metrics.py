"""/metrics. What the ledger holds is read from it, so work that bypasses this server counts too."""

from __future__ import annotations

import json
import threading
from collections import Counter as Tally
from collections.abc import Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from earmark.notifications import outbox
from earmark.server.unfinished import JOBS, OPERATIONS, REQUESTS, Unfinished
from earmark.store.engine import Store
from earmark.store.tx import Tx
from earmark.values.amount import ONE
from earmark.values.clock import to_micros
from earmark.values.errors import Code

MAX_SERIES = 200
"""Pairs of root budget and unit that are shown: those that hold the most."""
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_CODE = " ".join(f"""WHEN facts LIKE '%"code":"{code}"%' THEN '{code}'""" for code in Code)
_DECIDED = (
    f"SELECT kind, CASE WHEN kind NOT LIKE '%.refused' THEN NULL {_CODE} END, count(*) "
    "FROM journal WHERE chain = ? AND seq > ? GROUP BY 1, 2"
)
_NAMED = "SELECT subject, facts FROM journal WHERE chain = ? AND seq > ?"
_NEXT_DUE = (
    "SELECT workflow, due_at FROM job_queues WHERE due_at IS NOT NULL AND freezes = 0 "
    "AND workflow > ? ORDER BY 1, 2 LIMIT 1"
)
"""The first job of the next workflow. A frozen budget's jobs wait on purpose."""


class Metrics:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._registry = CollectorRegistry()
        answers = Counter(
            "earmark_requests",
            "Commands that this server answered.",
            ["command", "outcome"],
            registry=self._registry,
        )
        latency = Histogram(
            "earmark_request_seconds",
            "Time from a command's arrival to its answer.",
            ["command"],
            buckets=_SECONDS,
            registry=self._registry,
        )
        self._answers, self._latency = cache(answers.labels), cache(latency.labels)
        self._decisions: Tally[tuple[str, str]] = Tally()
        self._scraping = threading.Lock()
        with store.snapshot() as tx:
            self._counted: dict[str, int] = dict(tx.rows("SELECT chain, seq FROM heads"))
            self._operations, self._jobs, self._requests = (
                Unfinished(source, tx) for source in (OPERATIONS, JOBS, REQUESTS)
            )
        self._registry.register(self)

    def observe(self, command: str, outcome: str, seconds: float) -> None:
        self._answers(command, outcome).inc()
        self._latency(command).observe(seconds)

    def text(self) -> bytes:
        with self._scraping:
            return generate_latest(self._registry)

    def collect(self) -> list[Metric]:
        with self._store.snapshot() as tx:
            self._catch_up(tx)
            return [self._decided(), *self._money(tx), *self._queues(tx)]

    def _catch_up(self, tx: Tx) -> None:
        """Each scrape reads only the part of the journal that is new since the last."""
        heads: dict[str, int] = dict(tx.rows("SELECT chain, seq FROM heads"))
        grown = {c: seen for c, seq in heads.items() if seq > (seen := self._counted.get(c, 0))}
        entries = sum(heads[chain] - seen for chain, seen in grown.items())
        names = cache(lambda: _named(tx, grown))
        for unfinished in (self._operations, self._jobs, self._requests):
            if unfinished.can_follow(entries):
                unfinished.follow(tx, entries, names())
            else:
                unfinished.reload(tx)
        for chain, seen in grown.items():
            for kind, code, count in tx.rows(_DECIDED, chain, seen):
                noun, _, verb = kind.partition(".")
                self._decisions[noun, code or verb] += count
            self._counted[chain] = heads[chain]

    def _decided(self) -> Metric:
        family = CounterMetricFamily(
            "earmark_decisions",
            "Decisions journalled by any process since this server started.",
            labels=["subject", "outcome"],
        )
        for labels, count in sorted(self._decisions.items()):
            family.add_metric(labels, count)
        return family

    def _money(self, tx: Tx) -> Iterator[Metric]:
        held: Tally[tuple[str, str]] = Tally()
        unknown: Tally[tuple[str, str]] = Tally()
        for (root, unit, state), micros in self._operations.held.items():
            held[root, unit] += micros
            if state == "unknown":
                unknown[root, unit] += micros
        shown = sorted(series for series, _ in held.most_common(MAX_SERIES))
        for name, sums, meaning in (
            ("earmark_held", held, "Money that reserved and unknown operations hold."),
            ("earmark_unknown", unknown, "Money that unknown operations hold."),
        ):
            family = GaugeMetricFamily(name, meaning, labels=["budget", "unit"])
            for series in shown:
                family.add_metric(series, sums[series] / ONE)
            yield family
        count = self._operations.counts["unknown"]
        yield GaugeMetricFamily("earmark_unknown_operations", "Operations that are unknown.", count)
        yield _age(tx, "unknown", "unknown operation", self._operations.oldest)

    def _queues(self, tx: Tx) -> Iterator[Metric]:
        family = GaugeMetricFamily("earmark_jobs", "Jobs that are not finished.", labels=["state"])
        for state in ("waiting", "pending", "running", "unknown"):
            family.add_metric([state], self._jobs.counts[state])
        yield family
        yield _age(tx, "due_job", "job that is due and unclaimed", _first_due(tx))
        count = self._requests.counts["pending"]
        yield GaugeMetricFamily(
            "earmark_pending_approvals", "Approvals that wait for people.", count
        )
        yield _age(tx, "pending_approval", "request that waits for people", self._requests.oldest)
        count, since = outbox.backlog(tx)
        meaning = "Notifications that are due and not yet delivered."
        yield GaugeMetricFamily("earmark_undelivered_notifications", meaning, count)
        yield _age(tx, "undelivered_notification", "undelivered notification", since)


def _age(tx: Tx, name: str, noun: str, since: int | None) -> Metric:
    seconds = 0 if since is None else max(to_micros(tx.now) - since, 0) / 1e6
    meaning = f"How long the oldest {noun} has waited, or 0."
    return GaugeMetricFamily(f"earmark_oldest_{name}_seconds", meaning, seconds)


def _named(tx: Tx, grown: dict[str, int]) -> set[str]:
    """The ids that new entries are about. An event names its job, and an operation its quote."""
    names = set()
    for chain, seen in grown.items():
        for subject, text in tx.rows(_NAMED, chain, seen):
            facts = json.loads(text)
            names |= {subject, str(facts.get("job", "")), str(facts.get("quote", ""))}
    return names - {""}


def _first_due(tx: Tx) -> int | None:
    """The earliest time that a job is due, by one step through the index for each workflow."""
    times, workflow = [], ""
    while found := tx.rows(_NEXT_DUE, workflow):
        [(workflow, due_at)] = found
        times.append(due_at)
    return min(times, default=None)
