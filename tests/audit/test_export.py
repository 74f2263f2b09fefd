import csv
import io
import json
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from hashlib import sha256
from pathlib import Path

import pytest
from support.spending import reserved, spent

from earmark.audit import tabular
from earmark.cli import dates, export
from earmark.values.errors import InvalidInput, Unavailable

pytestmark = pytest.mark.backends("sqlite", "postgres", "http")


def rows(ran):
    assert ran.code == 0, ran.err
    return list(csv.DictReader(io.StringIO(ran.out, newline="")))


def ids(ran):
    return [row["id"] for row in rows(ran)]


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    for module in ("reading", "export"):
        monkeypatch.setattr(f"earmark.audit.{module}.PAGE", 2)


@pytest.fixture
def history(ledger, clock, receiver):
    """Tokyo is nine hours ahead: a and b are on its 2 March, and c, d and e on its 3 March."""
    ledger.set_rate("EUR", "USD", "1.08")
    ledger.set_budget("acme", limits="999999999999 USD", spenders="alice", timezone="Asia/Tokyo")
    ledger.set_budget("acme/eu", limits="500 USD", approvers="dana")
    ledger.set_budget("acme-2", limits="5 USD", spenders="bob")
    alice = ledger.acting_as("alice")
    spent(alice, receiver, "a", "123456789012.000001 USD", "acme")
    spent(alice, receiver, "b", "10 EUR", "acme/eu")
    reserved(alice, "c", "0.1 USD", "acme/eu")
    clock.set(datetime(2024, 3, 2, 15, tzinfo=UTC))
    alice.dispatch("c", receiver)
    ledger.credit("b", "2.5 EUR", key="back")
    receiver.lose_reply()
    spent(alice, receiver, "d", "7 USD", "acme/eu")
    alice.cancel(reserved(alice, "e", "9 USD", "acme").id)
    clock.advance(timedelta(days=30))
    spent(ledger.acting_as("bob"), receiver, "f", "1 USD", "acme-2")


def test_amounts_are_exact_and_totals_agree_with_balances(history, ledger, cli):
    ran = cli("export", "--budget", "acme")

    figures = ("id", "state", "unit", "amount", "held", "committed", "credited", "net_committed")
    large = "123456789012.000001"
    assert [[row[name] for name in figures] for row in rows(ran)] == [
        ["a", "succeeded", "USD", large, "0", large, "0", large],
        ["b", "succeeded", "EUR", "10", "0", "10", "2.5", "7.5"],
        ["c", "succeeded", "USD", "0.1", "0", "0.1", "0", "0.1"],
        ["d", "unknown", "USD", "7", "7", "0", "0", "0"],
        ["e", "released", "USD", "9", "0", "0", "0", "0"],
    ]
    assert rows(ran)[1]["rates"] == "1.08 USD"
    # 123456789012.000001 + 7.5 x 1.08 + 0.1
    assert ran.err == "Exported 5 operations.\n  7 USD held, 123456789020.200001 USD committed\n"
    [balance] = ledger.balances("acme")
    assert (balance.held.value, balance.committed.value) == (7, Decimal("123456789020.200001"))
    lines = [json.loads(line) for line in cli("export", "--budget", "acme", "--json").lines]
    assert [[line[name] for name in figures] for line in lines] == [
        [row[name] for name in figures] for row in rows(ran)
    ]
    assert (lines[3]["settled_at"], lines[3]["disputed"]) == (None, False)


def test_by_budget_and_by_the_day_of_dispatch_in_its_zone(history, cli):
    assert ids(cli("export")) == list("abcdef")
    assert ids(cli("export", "--budget", "acme/eu")) == list("bcd")
    assert ids(cli("export", "--budget", "acme", "--to", "2 March 2024")) == list("ab")
    assert ids(cli("export", "--budget", "acme", "--from", "2024-03-03")) == list("cde")
    assert ids(cli("export", "--from", "2024-03", "--to", "2024-03")) == list("abcde")
    assert ids(cli("export", "--from", "2025")) == []
    assert cli("export", "--from", "2024-04", "--to", "2024-03").code == 2
    assert "not_found" in cli("export", "--budget", "acne").err


def test_roles_decide_what_is_exported(history, cli, tmp_path):
    assert ids(cli("export", "--as", "dana")) == list("bcd")
    assert ids(cli("export", "--as", "bob")) == ["f"]
    assert ids(cli("export", "--as", "nobody")) == []
    for words in (["--budget", "acme"], ["journal"], ["journal", "--budget", "acme/eu"]):
        ran = cli("export", *words, "--as", "dana", "-o", "out.csv")
        assert (ran.code, "denied" in ran.err) == (1, True)
    assert not list(tmp_path.glob("*out*"))


def test_an_exported_journal_can_be_checked_without_earmark(history, ledger, cli):
    entries = [json.loads(line) for line in cli("export", "journal", "--json").out.splitlines()]

    assert len(entries) == ledger.verify().entries
    last = {}
    for e in entries:
        since = datetime.fromisoformat(e["at"]) - datetime(1970, 1, 1, tzinfo=UTC)
        fields = [last.get(e["chain"], "0" * 64), e["chain"], e["seq"], since // since.resolution]
        fields += [e[name] for name in ("command", "actor", "kind", "subject", "facts")]
        assert e["hash"] == sha256("\0".join(map(str, fields)).encode()).hexdigest()
        last[e["chain"]] = e["hash"]
    some = rows(cli("export", "journal", "--budget", "acme/eu", "--from", "2024-03-02T15:00Z"))
    assert [(e["kind"], e["subject"]) for e in some if e["kind"].startswith("operation")] == [
        ("operation.claimed", "c"),
        ("operation.succeeded", "c"),
        ("operation.credited", "b"),
        ("operation.reserved", "d"),
        ("operation.claimed", "d"),
        ("operation.unanswered", "d"),
    ]


@pytest.mark.backends("sqlite", "postgres")
def test_no_cell_is_a_formula(alice, receiver, cli):
    reasons = {
        "=1+1": "'=1+1",
        "+1": "'+1",
        "-1": "'-1",
        "@SUM(A1)": "'@SUM(A1)",
        "no;=1+1": "no;'=1+1",
        "\uff1d1": "'\uff1d1",
        "no\n=1+1": "no\\n=1+1",
        'é, "quoted"': 'é, "quoted"',
    }
    for number, reason in enumerate(reasons):
        receiver.reject(reason)
        spent(alice, receiver, str(number), "1 SYN", action="=cmd")

    found = rows(cli("export"))

    assert [row["reason"] for row in found] == list(reasons.values())
    assert {row["action"] for row in found} == {"'=cmd"}
    lines = cli("export", "--json").out.splitlines()
    assert [json.loads(line)["reason"] for line in lines] == list(reasons)


@pytest.mark.backends("sqlite")
def test_a_file_is_written_whole_and_never_over_another(history, cli, tmp_path):
    assert cli("export", "-o", "all.JSONL").code == 0
    written = (tmp_path / "all.JSONL").read_text()
    assert [json.loads(line)["id"] for line in written.splitlines()] == list("abcdef")

    assert cli("export", "journal", "-o", "all.JSONL").code == 2
    assert (tmp_path / "all.JSONL").read_text() == written
    assert "no folder" in cli("export", "-o", "absent/all.csv").err


@pytest.mark.backends("sqlite", "postgres")
def test_a_stalled_reader_keeps_no_snapshot_open(alice, receiver, cli, monkeypatch):
    for id in "abcde":
        spent(alice, receiver, id, "1 SYN")
    snapshot, inert, ended = export.snapshot, tabular._inert, threading.Event()

    @contextmanager
    def watched(ledger):
        with snapshot(ledger) as tx:
            yield tx
        ended.set()

    def stalled(cell):
        assert ended.wait(30)
        return inert(cell)

    monkeypatch.setattr(export, "snapshot", watched)
    monkeypatch.setattr(tabular, "_inert", stalled)
    assert ids(cli("export")) == list("abcde")


@pytest.mark.backends("sqlite")
def test_a_failure_part_way_is_not_taken_for_the_end(history, cli, monkeypatch):
    read = export.export_page

    def failing(tx, kind, after, **chosen):
        if after is not None:
            raise Unavailable("The disk has gone.")
        return read(tx, kind, after=after, **chosen)

    monkeypatch.setattr(export, "export_page", failing)
    ran = cli("export")
    assert (ran.code != 0, "disk has gone" in ran.err, "Exported" in ran.err) == (True, True, False)


@pytest.mark.backends("sqlite")
def test_the_log_shrinks_once_a_reader_has_ended(ledger, alice, database):
    log, filler = Path(f"{database}-wal"), {"text": "x" * 900_000}
    with ledger._session.backend.snapshot() as tx:
        tx.rows("SELECT 1 FROM budgets")
        for _ in range(15):
            alice.quote("task", "1 SYN", action="buy", args=filler)
    assert log.stat().st_size > 13_000_000
    for _ in range(3):
        alice.quote("task", "1 SYN", action="buy")
    assert log.stat().st_size <= 6 * 2**20


@pytest.mark.parametrize(
    "text",
    ["2026-03-22", "2026/3/22", "20260322", "22 March 2026", "mar 22nd, 2026", " 22.03.2026 "],
)
def test_a_day_may_be_spelt_in_many_ways(text):
    day = datetime(2026, 3, 22, tzinfo=UTC)
    assert dates.period(text, UTC) == (day, day + timedelta(days=1))


@pytest.mark.parametrize(
    ("text", "cause"),
    [("02/03/2026", "ambiguous"), ("2026-02-30", "not a date"), ("", "not a date")],
)
def test_a_doubtful_date_is_refused(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        dates.period(text, UTC)
