"""A process that starts while another's call with no key is in flight."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from support.cli import in_process
from support.spending import refused

import earmark
from earmark.runtime import guard

pytestmark = pytest.mark.backends("sqlite", "postgres", "http")

OTHER = """
import sys, earmark

@earmark.action(cost="1 USD", repeatable=sys.argv[3] == "True")
def pay(words):
    print("paying", flush=True)
    input()

with earmark.connect(sys.argv[1], token=sys.argv[2] or None).acting_as("agent").task("acme"):
    print("connected", flush=True)
    input()
    pay("refund order 7")
"""


@pytest.fixture
def clock():
    return None


@pytest.fixture
def paid():
    return []


@pytest.fixture
def other(ledger, address):
    ledger.set_budget("acme", limits="100 USD", spenders="agent")

    @contextmanager
    def other(repeatable=False):
        arguments = address["url"], address.get("token", ""), str(repeatable)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", OTHER, *arguments], **pipes) as process:
            try:
                assert process.stdout.readline() == "connected\n"
                go_on(process)
                assert process.stdout.readline() == "paying\n"
                yield process
            finally:
                process.kill()

    return other


def go_on(process):
    print(file=process.stdin, flush=True)


def call(ledger, function, words, **options):
    with ledger.acting_as("agent").task("acme"):
        earmark.action(cost="1 USD", name="pay", **options)(lambda words: function(words))(words)


@pytest.mark.parametrize(("repeatable", "words"), [(False, "refund #7"), (True, "refund order 7")])
def test_a_call_does_not_follow_a_killed_one(other, reopen, paid, monkeypatch, repeatable, words):
    monkeypatch.setattr(guard, "WAIT_FOR_TWIN", 0.1)
    with other(repeatable) as process:
        process.kill()
        process.wait()
    with refused("outcome_unknown"):
        call(reopen(), paid.append, words, repeatable=repeatable)
    assert paid == []


def test_it_runs_once_the_earlier_call_is_answered(other, reopen, paid, monkeypatch):
    monkeypatch.setattr(guard, "WAIT_FOR_TWIN", 60)
    with other() as process, ThreadPoolExecutor() as pool:
        waiting = pool.submit(call, reopen(), paid.append, "refund order 8")
        with pytest.raises(TimeoutError):
            waiting.result(0.3)
        go_on(process)
        waiting.result()
    assert paid == ["refund order 8"]


def test_a_process_that_was_already_connected_does_not_wait(other, ledger, paid):
    with other():
        call(ledger, paid.append, "refund order 8")
    assert paid == ["refund order 8"]


def test_a_new_connection_does_not_wait_for_its_own_process(other, ledger, reopen):
    started, both = threading.Event(), threading.Barrier(2, timeout=60)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(call, ledger, lambda _: (started.set(), both.wait()), "one")
        assert started.wait(60)
        call(reopen(), lambda _: both.wait(), "two")
        first.result()


@pytest.mark.backends("sqlite")
def test_a_backup_keeps_a_keys_spellings(other, ledger, database, tmp_path, paid):
    call(ledger, paid.append, "A-1 ", key="{words}")
    backup = tmp_path / "backup.db"
    assert in_process("backup", backup, "--db", database).code == 0
    with earmark.connect(backup) as restored:
        call(restored, paid.append, "A-1", key="{words}")
    assert paid == ["A-1 "]
