"""/metrics. What the ledger holds is read from it, so work that bypasses this server counts too."""

from __future__ import annotations

import threading
from collections import Counter as Tally
from collections.abc import Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from earmark.store.engine import Store
from earmark.store.tx import Tx
from earmark.values.amount import ONE
from earmark.values.clock import to_micros
from earmark.values.errors import Code
from earmark.values.names import root_of

MAX_SERIES = 200
"""Pairs of root budget and unit that are shown: those that hold the most."""
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_CODE = " ".join(f"""WHEN facts LIKE '%"code":"{code}"%' THEN '{code}'""" for code in Code)
_DECIDED = (
    f"SELECT kind, CASE WHEN kind NOT LIKE '%.refused' THEN NULL {_CODE} END, count(*) "
    "FROM journal WHERE chain = ? AND seq > ? GROUP BY 1, 2"
)
_OPEN = (
    "SELECT budget, unit, state, sum(CAST(held AS DOUBLE PRECISION)), count(*), "
    "min(dispatched_at) FROM operations WHERE settled_at IS NULL GROUP BY budget, unit, state"
)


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
        self._registry.register(self)

    def observe(self, command: str, outcome: str, seconds: float) -> None:
        self._answers(command, outcome).inc()
        self._latency(command).observe(seconds)

    def text(self) -> bytes:
        with self._scraping:
            return generate_latest(self._registry)

    def collect(self) -> list[Metric]:
        with self._store.snapshot() as tx:
            return [self._decided(tx), *_money(tx), *_queues(tx)]

    def _decided(self, tx: Tx) -> Metric:
        """Each scrape reads only the part of the journal that is new since the last."""
        for chain, seq in tx.rows("SELECT chain, seq FROM heads"):
            if seq > (counted := self._counted.get(chain, 0)):
                for kind, code, count in tx.rows(_DECIDED, chain, counted):
                    noun, _, verb = kind.partition(".")
                    self._decisions[noun, code or verb] += count
                self._counted[chain] = seq
        family = CounterMetricFamily(
            "earmark_decisions",
            "Decisions journalled by any process since this server started.",
            labels=["subject", "outcome"],
        )
        for labels, count in sorted(self._decisions.items()):
            family.add_metric(labels, count)
        return family


def _money(tx: Tx) -> Iterator[Metric]:
    held: Tally[tuple[str, str]] = Tally()
    unknown: Tally[tuple[str, str]] = Tally()
    oldest = now = to_micros(tx.now)
    unknowns = 0
    for budget, unit, state, micros, count, since in tx.rows(_OPEN):
        held[root_of(budget), unit] += micros
        if state == "unknown":
            unknown[root_of(budget), unit] += micros
            unknowns, oldest = unknowns + count, min(oldest, since)
    shown = sorted(series for series, _ in held.most_common(MAX_SERIES))
    for name, sums, meaning in (
        ("earmark_held", held, "Money that reserved and unknown operations hold."),
        ("earmark_unknown", unknown, "Money that unknown operations hold."),
    ):
        family = GaugeMetricFamily(name, meaning, labels=["budget", "unit"])
        for series in shown:
            family.add_metric(series, sums[series] / ONE)
        yield family
    yield GaugeMetricFamily("earmark_unknown_operations", "Operations that are unknown.", unknowns)
    yield GaugeMetricFamily(
        "earmark_oldest_unknown_seconds", "The age of the oldest one, or 0.", (now - oldest) / 1e6
    )


def _queues(tx: Tx) -> Iterator[Metric]:
    unfinished = "SELECT state, count(*) FROM jobs WHERE finished_at IS NULL GROUP BY 1"
    depth: dict[str, int] = dict(tx.rows(unfinished))
    family = GaugeMetricFamily("earmark_jobs", "Jobs that are not finished.", labels=["state"])
    for state in ("waiting", "pending", "running", "unknown"):
        family.add_metric([state], depth.get(state, 0))
    yield family
    live = "SELECT count(*) FROM approvals WHERE state = 'pending' AND expires_at > ?"
    [(pending,)] = tx.rows(live, to_micros(tx.now))
    yield GaugeMetricFamily("earmark_pending_approvals", "Approvals that wait for people.", pending)
