"""`earmark deliver`, and the reader of event lines behind it."""

import io
import json
import os
import pty
import subprocess
import sys
import tracemalloc
from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import awkward
from support.jobs import shop, until

import earmark
from earmark.cli import main
from earmark.sources.lines import MAX_LINE, batches

COMMAND = [sys.executable, "-m", "earmark.cli", "deliver", "inventory"]
LINES = [
    b'{"id": "a", "workflow": "restock", "resource": "item", "version": 2}',
    b'{"id": "a", "workflow": "restock", "resource": "item", "version": 2}',
    b'{"id": "b", "workflow": "restock", "resource": "item", "version": 1}',
    b'{"id": 3, "workflow": "restock", "data": "caf\xc3\xa9\xe2\x80\xa8"}',
]
SUMMARY = """Delivered 4 events.
  2 admitted
  1 duplicate
  1 stale (line 3: it is for version 1, and item is at 2)
"""
sqlite_only = pytest.mark.backends("sqlite")
everywhere = pytest.mark.backends("sqlite", "postgres", "http")


@pytest.fixture
def deliver(ledger, address, tmp_path, capsys, monkeypatch):
    """Run the command on some bytes: its exit code, its output and its errors."""
    shop(ledger, version=2)
    monkeypatch.setenv("EARMARK_TOKEN", address.get("token", ""))

    def deliver(content, *options, source="inventory"):
        if content is not None:
            (tmp_path / "events").write_bytes(content)
        with pytest.raises(SystemExit) as ended:
            main(["deliver", source, str(tmp_path / "events"), "--db", address["url"], *options])
        return ended.value.code, *capsys.readouterr()

    return deliver


def numbered(count):
    return b"".join(b'{"id": "e%d", "workflow": "restock"}\n' % n for n in range(count))


@everywhere
def test_good_lines_are_delivered_and_bad_ones_named_and_a_second_run_is_safe(ledger, deliver):
    mixed = [LINES[0], b'{"id": "x", "worklow": "restock"}', b"", b"{oops", LINES[3]]
    code, out, err = deliver(b"\n".join(mixed))
    assert (code, out) == (2, "Delivered 2 events.\n  2 admitted\n")
    second, fourth, summary = err.splitlines()
    assert second.startswith("Bad line 2: ") and "Did you mean 'workflow'?" in second
    assert fourth.startswith("Bad line 4: Not valid JSON")
    assert summary.startswith("Left out 2 bad lines.")

    mended = [LINES[0], b'{"id": "x", "workflow": "restock"}', LINES[3]]
    assert deliver(b"\n".join(mended))[0] == 0
    assert sorted(job.event.id for job in ledger.jobs()) == ["3", "a", "x"]


@sqlite_only
@pytest.mark.parametrize(
    "content",
    [
        b"\n".join(LINES),
        b"\r\n".join(LINES) + b"\r\n \t\r\n\r\n",
        b"\xef\xbb\xbf" + b"\n".join(LINES) + b"\n",
        b"".join(b"\xef\xbb\xbf " + line + b" \r\n" for line in LINES),
    ],
    ids=["no last newline", "CRLF and blank lines", "BOM", "files with BOMs, joined"],
)
def test_a_file_reads_alike_however_it_was_saved(ledger, deliver, content):
    assert deliver(content) == (0, SUMMARY, "")
    assert ledger.events(id="3")[0].data == "caf\xe9\u2028"


@sqlite_only
@pytest.mark.parametrize(
    ("content", "fix"),
    [
        (b"\r".join(LINES), "LF or CRLF"),
        (b"[" + b",".join(LINES) + b"]", "a line of its own"),
        (json.dumps(json.loads(LINES[0]), indent=2).encode(), "a line of its own"),
        (LINES[0].decode().encode("utf-16"), "Save it as UTF-8"),
    ],
    ids=["CR", "an array", "indented", "UTF-16"],
)
def test_a_file_of_another_form_is_told_its_fix(ledger, deliver, content, fix):
    code, _, err = deliver(content)
    assert (code, len(ledger.events())) == (2, 0)
    assert fix in err.splitlines()[0]


@everywhere
def test_awkward_json_gets_the_same_answer_everywhere(ledger, deliver):
    data = [*(text for text, _ in awkward.REFUSED.values()), awkward.KEPT]
    code, out, err = deliver(
        b"\n".join(b'{"id": "a", "workflow": "restock", "data": %s}' % one for one in data),
        "--json",
    )
    problems = [json.loads(line) for line in err.splitlines()]
    for number, (_, cause) in enumerate(awkward.REFUSED.values(), 1):
        assert problems[number - 1]["line"] == number and cause in problems[number - 1]["detail"]
    [job] = ledger.jobs()
    decision = {"outcome": "admitted", "job_id": job.id, "original": None, "reason": None}
    assert code == 2
    assert json.loads(out) == {
        "decisions": [{"line": 11, "id": "a", **decision}],
        "outcomes": {"admitted": 1},
        "bad_lines": 10,
    }
    assert job.event.data == {
        "nul": "a\0b",
        "big": 123456789012345678901234567890,
        "exact": Decimal("0.1000000000000000001"),
    }


@sqlite_only
def test_a_whole_number_may_be_written_with_a_point(ledger, deliver):
    line = b'{"id": 3.0, "workflow": "restock", "resource": "item", "version": %s}\n'
    code, out, err = deliver(b"".join(line % n for n in (b"2.0", b"2", b"2E0", b"2.5", b"1e17")))
    assert (code, out) == (2, "Delivered 3 events.\n  2 duplicate\n  1 admitted\n")
    assert [one[:10] for one in err.splitlines()[:2]] == ["Bad line 4", "Bad line 5"]
    [job] = ledger.jobs()
    assert (job.event.id, repr(job.version)) == ("3", "2")


@pytest.mark.parametrize(
    ("current", "version", "outcome", "words"),
    [
        (2, "2", "ahead", 'The version "2" is in quotes'),
        ("2", 2, "ahead", 'version "2" was set in quotes'),
        (2, "1801386060.000200", "ahead", "version_is_time"),
        (1801386060_000_000, 1801386120, "stale", "implausibly far behind"),
        (1801386060_000, 1801386120, "stale", "implausibly far behind"),
        (1801386060, 1801386120_000, "ahead", "implausibly far ahead"),
        (1801386060, 1601386060, "stale", None),
        (5000, 1, "stale", None),
        ("ab12", "cd34", "ahead", None),
    ],
)
@sqlite_only
def test_a_version_of_another_kind_is_explained(ledger, deliver, current, version, outcome, words):
    ledger.set_resource("order", version=current)
    event = {"id": "a", "workflow": "restock", "resource": "order", "version": version}
    [decision] = json.loads(deliver(json.dumps(event).encode(), "--json")[1])["decisions"]
    assert decision["outcome"] == outcome
    assert words in decision["reason"] if words else ". " not in decision["reason"]


@sqlite_only
def test_json_stays_one_document_over_several_commits(deliver):
    report = json.loads(deliver(numbered(501), "--json")[1])
    assert [one["line"] for one in report["decisions"]] == list(range(1, 502))
    assert report["outcomes"] == {"admitted": 501}


@sqlite_only
def test_a_refused_event_is_done_and_its_repeat_points_to_readmit(deliver):
    code, out, _ = deliver(LINES[0], source="stranger")
    assert code == 0 and "1 denied (line 1: " in out
    assert "earmark readmit" in deliver(LINES[0], source="stranger")[1]


@sqlite_only
def test_only_a_publisher_delivers(ledger, deliver):
    code, _, err = deliver(LINES[0], "--as", "dana")
    assert (code, len(ledger.events())) == (1, 0) and "not one of the publishers" in err
    ledger.set_source("inventory", publishers="dana")
    assert deliver(LINES[0], "--as", "dana")[0] == 0


@sqlite_only
def test_a_missing_file_is_bad_input(deliver):
    code, _, err = deliver(None)
    assert code == 2 and "events cannot be read: No such file" in err


@sqlite_only
def test_an_outage_says_how_far_the_file_got(ledger, deliver, monkeypatch):
    real = earmark.Ledger.deliver_many

    def second_fails(self, source, events):
        if events[0].id != "e0":
            raise earmark.Unavailable("The database is gone.")
        return real(self, source, events)

    monkeypatch.setattr(earmark.Ledger, "deliver_many", second_fails)
    code, out, err = deliver(numbered(300))
    assert (code, out) == (1, "Delivered 250 events.\n  250 admitted\n")
    assert "Stopped after line 250" in err


@sqlite_only
def test_a_dry_run_checks_lines_and_writes_nothing(ledger, deliver):
    code, out, err = deliver(b"\n".join([*LINES, b"oops"]), "--dry-run")
    assert (code, out, len(ledger.events())) == (2, "Read 4 events, and wrote nothing.\n", 0)
    assert "Bad line 5" in err


@sqlite_only
def test_a_dry_run_shows_what_a_payload_would_become(ledger, deliver):
    routes = [
        {"on": "issues.opened", "workflow": "restock", "resource": "issue.id", "version": "n"},
        {"on": "push", "workflow": "build"},
    ]
    ledger.set_source("inventory", kind="github", secret_env="UNSET", routes=routes)
    payload = b'\xef\xbb\xbf{\r\n "action": "opened",\r\n "issue": {"id": 7},\r\n "n": 3\r\n}'

    def dry(content, *options):
        code, out, err = deliver(content, "--dry-run", *options)
        return code, [line.split() for line in out.splitlines()[1:]] or out, err

    shown = ["DELIVERY/restock", "restock", "7", "3", "-"]
    for type in ("issues", "issues.opened"):
        assert dry(payload, "--type", type) == (0, [shown], "")
    code, rows, err = dry(payload)
    assert [row[1] for row in rows] == ["restock", "build"] and "every route was tried" in err
    assert "of type star.opened" in dry(payload, "--type", "star")[1]
    assert "own type is issues.opened" in dry(payload, "--type", "issues.closed")[2]
    code, _, err = dry(b'{"action": "opened"}', "--type", "issues")
    assert code == 2 and "resource = 'issue.id': it finds nothing" in err
    assert "add --dry-run" in deliver(payload)[2]
    assert len(ledger.events()) == 0


@sqlite_only
def test_apply_and_a_dry_run_show_labels_only_where_a_route_has_them(
    deliver, database, tmp_path, capsys
):
    (tmp_path / "policy.toml").write_text("""
        [[sources.inventory.routes]]
        workflow = "plain"
        [[sources.inventory.routes]]
        workflow = "restock"
        labels = { order = "id" }
    """)
    with pytest.raises(SystemExit):
        main(["apply", str(tmp_path / "policy.toml"), "--db", database])
    plain, labelled = (one for one in capsys.readouterr().out.splitlines() if "workflow =" in one)
    assert plain.endswith("workflow_version = 1")
    assert labelled.endswith('workflow_version = 1, labels = { order = "id" }')
    rows = deliver(b'{"id": 7}', "--dry-run")[1].splitlines()
    assert [row.split()[-1] for row in rows] == ["LABELS", "-", "order=7"]


@sqlite_only
@pytest.mark.parametrize(
    ("settings", "payload", "id"),
    [
        ({"kind": "stripe", "secret_env": "S"}, '{"id": "evt_1", "type": "a.b"}', "evt_1"),
        ({"kind": "standard-webhooks", "secret_env": "S"}, '{"type": "a.b"}', "DELIVERY"),
        ({"kind": "shopify", "secret_env": "S"}, '{"id": 7}', "DELIVERY"),
        ({"kind": "zendesk", "secret_env": "S"}, '{"id": "7", "type": "a.b"}', "DELIVERY"),
        ({"kind": "slack", "secret_env": "S"}, '{"event_id": "E", "event": {"type": "a.b"}}', "E"),
        ({"kind": "nats", "servers": "127.0.0.1", "stream": "S"}, "{}", "DELIVERY"),
        (
            {"kind": "cloudevents"},
            '[{"specversion": "1.0", "source": "/s", "id": "1", "type": "a.b"}]',
            "/s#1",
        ),
    ],
)
def test_a_dry_run_reads_each_kind(ledger, deliver, settings, payload, id):
    ledger.set_source("inventory", **settings, routes={"on": "a.*", "workflow": "restock"})
    code, out, _ = deliver(payload.encode(), "--dry-run", "--json", "--type", "a.b")
    assert (code, [one["id"] for one in json.loads(out)["events"]]) == (0, [f"{id}/restock"])


@sqlite_only
def test_standard_input_is_delivered_as_it_comes_under_a_bar_on_a_terminal(ledger, database):
    shop(ledger, version=2)
    screen, terminal = pty.openpty()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": terminal}
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([*COMMAND, "-", "--db", database], env=environment, **pipes) as process:
        os.close(terminal)
        process.stdin.write(LINES[0] + b"\n")
        process.stdin.flush()
        until(lambda: len(ledger.jobs()) == 1)
        process.stdin.write(b"\n".join([*LINES[1:], b"oops"]))
        process.stdin.close()
        shown = b""
        with open(screen, "rb", buffering=0) as reading, suppress(OSError):
            while chunk := reading.read(4096):
                shown += chunk
        assert (process.wait(60), process.stdout.read().decode()) == (2, SUMMARY)
    assert b"Delivering" in shown and b"Bad line 5" in shown


def test_an_endless_line_is_refused_in_bounded_memory_and_the_next_is_read():
    chunks = iter([*[b"x" * 2**20] * 200, b"\n" + LINES[0], b""])
    tracemalloc.start()
    found = [line for batch in batches(lambda _: next(chunks)) for line in batch]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "longer than" in str(found[0][1]) and found[1][1].id == "a"
    assert peak < 3 * MAX_LINE


def test_a_file_is_read_no_further_ahead_than_one_chunk():
    stream = io.BytesIO(numbered(50_000))
    assert len(next(batches(stream.read))) == 250
    assert stream.tell() <= 2**18


fields = st.dictionaries(
    st.sampled_from(list(earmark.Event.model_fields)) | awkward.any_text, awkward.any_json
)
any_line = st.binary(max_size=20).map(lambda line: line.replace(b"\n", b"")) | fields.map(
    lambda more: json.dumps({"id": "a", "workflow": "w"} | more).encode()
)


@given(st.lists(any_line, max_size=5), st.integers(1, 50))
def test_no_line_harms_the_next_wherever_the_chunks_end(lines, size):
    stream = io.BytesIO(b"".join(line + b"\n" + LINES[0] + b"\n" for line in lines))
    found = dict(line for batch in batches(lambda _: stream.read(size)) for line in batch)
    assert [found[2 * n + 2].version for n in range(len(lines))] == [2] * len(lines)
    assert all(str(one).encode() for one in found.values())
