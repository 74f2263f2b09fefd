"""Finding, paging, reporting and erasing take no more work in a long history than in a short one."""

import importlib
from contextlib import ExitStack
from pathlib import Path

import pytest
from support import postgres
from support.effort import total_effort

from earmark.audit.report import paid_lately
from earmark.spending.queries import OperationFilter


@pytest.fixture
def histories(backend, request, tmp_path, monkeypatch):
    """The benchmark's ledgers, with 1,200 past calls and with 6,000."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    search = importlib.import_module("search")
    with ExitStack() as stack:
        made = []
        for size in (1200, 6000):
            url = str(tmp_path / f"{size}.db")
            if backend == "postgres":
                url = stack.enter_context(
                    postgres.schema(request.getfixturevalue("postgres_server"))
                )
            made.append(search.Stored(search.of_size(url, size)))
            stack.callback(made[-1].ledger.close)
        yield made


def in_snapshot(ledger, read):
    with ledger._session.backend.snapshot("admin") as tx:
        return read(tx)


def reads(history):
    ledger, old = history.ledger, history.oldest
    rare, small = {"order": "past-3"}, ledger.budget("small")
    always = {
        "since": old.created_at.replace(year=2000),
        "until": old.created_at.replace(year=2400),
    }
    return history.reads() | {
        "nothing": (lambda: ledger.find("nothing"), 0),
        "two labels": (lambda: ledger.operations(labels={"payee": "p3", **rare}), 1),
        "another's label": (lambda: ledger.operations("small", labels={"payee": "p3"}), 0),
        "a period": (lambda: ledger.operations("acme", until=old.created_at), 3),
        "a small tenant's report": (lambda: ledger.report("small", **always), 1),
        "observed": (lambda: ledger.report("acme", **always, observed=True), 0),
        "totals": (lambda: in_snapshot(ledger, OperationFilter(labels=rare).totals), 1),
        "lately": (lambda: in_snapshot(ledger, lambda tx: paid_lately(tx, [small])), 1),
        "why": (lambda: ledger.why("past-3").steps, 3),
        "forget": (lambda: ledger.forget("acme", "order", "past-7").erased, 1),
    }


def test_the_work_does_not_follow_the_history(histories, backend):
    efforts = {}
    for history in histories:
        for name, (read, rows) in reads(history).items():
            answer = []
            effort = total_effort(backend, lambda: answer.extend(read()))  # noqa: B023
            assert len(answer) == rows, name
            efforts.setdefault(name, []).append(int(effort))
    # Choosing an index samples up to 256 rows, which is all that an empty answer costs.
    small, large = efforts.pop("observed")
    assert large <= 1.3 * small + 256
    assert {name: pair for name, pair in efforts.items() if pair[1] > 1.3 * pair[0] + 10} == {}
    assert histories[0].ledger.verify().problems == ()


def test_a_long_report_reads_each_payment_a_few_times(histories, backend, monkeypatch):
    monkeypatch.setattr(importlib.import_module("earmark.audit.report"), "_BATCH", 100)

    def effort(history):
        at, rows = history.oldest.created_at, []
        always = {"since": at.replace(year=2000), "until": at.replace(year=2400)}
        work = total_effort(backend, lambda: rows.extend(history.ledger.report("acme", **always)))
        return rows[0].count, work

    (few, small), (many, large) = map(effort, histories)
    assert many - few == 6000 - 1200
    # Five times the payments. Reading all that is left for each batch would be 25 times the work.
    assert large <= 8 * small
