"""What a call has learnt reaches the ledger, whatever happens during the settle."""

import asyncio
import itertools
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support.jobs import until
from support.server import serve_process
from support.spending import figures, reserved

import earmark
from earmark.ledger import redelivery


class TimeLimit(Exception):
    """Like Celery's, it is an ordinary exception."""


@pytest.fixture
def pay(receiver):
    @earmark.action(cost="10 SYN", key="{order}")
    def pay(order: str):
        return receiver.apply(earmark.current_call()).result

    return pay


def on_settle(ledger, monkeypatch, happens):
    """Call `happens` each time that a settle is about to be sent."""
    backend = ledger._session.backend
    run = backend.run

    def intercepted(request):
        if request.command.name == "end_call":
            happens(request)
        return run(request)

    monkeypatch.setattr(backend, "run", intercepted)


@pytest.fixture
def back(ledger, monkeypatch):
    """Settles fail until this is set."""
    back = threading.Event()

    def fail(_):
        if not back.is_set():
            raise earmark.Unavailable("The ledger is down.")

    on_settle(ledger, monkeypatch, fail)
    return back


def test_a_result_is_recorded_once_the_ledger_is_back(ledger, alice, pay, receiver, back):
    with alice.task("task"):
        assert pay("A") == {"receipt": 1}
        assert figures(ledger) == (10, 0, 0, 90)
        back.set()
        until(lambda: figures(ledger) == (0, 10, 0, 90))
        assert (pay("A"), receiver.calls) == ({"receipt": 1}, 1)


def test_a_dispatchs_refusal_is_recorded_on_close(ledger, alice, reopen, back):
    class Declining:
        def apply(self, call):
            return earmark.NoEffect("declined")

    reserved(alice, "op", "10 SYN")
    assert alice.dispatch("op", Declining()).state == "unknown"
    back.set()
    ledger.close()
    assert figures(reopen()) == (0, 0, 10, 100)


def test_close_gives_up_and_logs_what_is_lost(ledger, alice, pay, back, monkeypatch, caplog):
    monkeypatch.setattr(redelivery, "WAIT_AT_CLOSE", 0.05)
    with alice.task("task"):
        pay("A")
    [operation] = ledger.operations("task")
    ledger.close()
    until(lambda: f"{operation.id} ended with 'applied', but stays unknown" in caplog.text)


@pytest.mark.parametrize("interruption", [TimeLimit, KeyboardInterrupt])
def test_an_interrupted_settle_reaches_both_caller_and_ledger(
    ledger, alice, pay, monkeypatch, interruption
):
    def interrupt(_):
        if threading.current_thread() is threading.main_thread():
            raise interruption

    on_settle(ledger, monkeypatch, interrupt)
    with alice.task("task"):
        with pytest.raises(interruption):
            pay("A")
        until(lambda: figures(ledger) == (0, 10, 0, 90))
        assert pay("A") == {"receipt": 1}


def test_a_time_limit_is_not_taken_for_a_fault_in_actual(ledger, alice):
    def expire(*_):
        raise TimeLimit

    @earmark.action(cost="10 SYN", actual=lambda _: signal.raise_signal(signal.SIGUSR1))
    def pay():
        return "paid"

    before = signal.signal(signal.SIGUSR1, expire)
    try:
        with alice.task("task"), pytest.raises(TimeLimit):
            pay()
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert figures(ledger) == (0, 10, 0, 90)


def test_a_time_limit_anywhere_in_the_settle_is_raised_and_the_true_cost_recorded(ledger, alice):
    """Each round fires it at a later line of Earmark's, skipping more of them as it goes."""
    ledger.set_budget("task", limits="100000 SYN")
    package, lines = str(Path(earmark.__file__).parent), None

    def trace(frame, event, _):
        if not frame.f_code.co_filename.startswith(package):
            return None
        # Until the function's result is back in Guard.run, a time limit is the function's own.
        counts = lines is not None and event == "line" and frame.f_code.co_name != "_invoke"
        if counts and next(lines) == target:
            fired.append(frame.f_code.co_name)
            signal.raise_signal(signal.SIGUSR1)
        return trace

    def expire(*_):
        raise TimeLimit

    @earmark.action(cost="2 SYN", key="{order}", actual=lambda _: "1 SYN")
    def pay(order: int) -> dict:
        nonlocal lines
        lines = itertools.count()
        return {"receipt": order}

    before, tracer = signal.signal(signal.SIGUSR1, expire), sys.gettrace()
    try:
        for order in itertools.count():
            lines, fired, raised, target = None, [], [], order + order**2 // 10
            with alice.task("task"):
                sys.settrace(trace)
                try:
                    pay(order)
                except TimeLimit as error:
                    raised.append(error)
                finally:
                    sys.settrace(tracer)
                assert len(raised) == len(fired), fired
                until(lambda n=order: figures(ledger)[:2] == (0, n + 1), 20)
                assert pay(order) == {"receipt": order}, fired
            if not fired:
                break
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert order > 20


@pytest.mark.backends("sqlite", "postgres")
def test_a_server_that_dies_during_the_call_is_told_when_it_is_back(
    ledger, alice, database, monkeypatch
):
    monkeypatch.setattr("earmark.ledger.client.PAUSES", ())

    @earmark.action(cost="10 SYN")
    def pay():
        server.kill()
        server.wait()
        return "paid"

    with serve_process(database) as (url, server):
        remote = earmark.connect(url, token=ledger.create_token("alice"))
        with remote.task("task"):
            assert pay() == "paid"
    assert [one.state for one in ledger.operations()] == ["unknown"]
    with serve_process(database, "--port", url.rpartition(":")[2]), remote:
        until(lambda: [one.state for one in ledger.operations()] == ["succeeded"])


def test_a_result_that_the_database_cannot_store_is_still_a_success(
    ledger, alice, pay, monkeypatch
):
    def choke(request):
        if request.arguments["evidence"].result is not None:
            raise UnicodeError

    on_settle(ledger, monkeypatch, choke)
    monkeypatch.setattr("earmark.ledger.claimed.WAIT_WHEN_INTERRUPTED", 30)
    with alice.task("task"):
        assert pay("A") == {"receipt": 1}
    assert figures(ledger) == (0, 10, 0, 90)


def test_callers_cancelled_during_the_settle_lose_nothing(ledger, alice, address):
    returned = []

    @earmark.action(cost="1 SYN", key="{order}")
    async def pay(order: int):
        returned.append(order)
        asyncio.current_task().cancel()

    async def main():
        opened = await earmark.connect_async(**address)
        async with opened, opened.acting_as("alice").task("task"):
            return await asyncio.gather(*map(pay, range(80)), return_exceptions=True)

    assert {type(one) for one in asyncio.run(main())} == {asyncio.CancelledError}
    assert (len(returned), figures(ledger)) == (80, (0, 80, 0, 20))


ENDS_WITHOUT_CLOSING = """
import sys, threading, earmark
ledger = earmark.connect(sys.argv[1])
backend = ledger._session.backend
run = backend.run

def down_until_the_end(request):
    if request.command.name == "end_call" and threading.main_thread().is_alive():
        raise earmark.Unavailable("The ledger is down.")
    return run(request)

backend.run = down_until_the_end
with ledger.acting_as("alice").task("task"):
    earmark.action(cost="10 SYN", name="pay")(lambda: "paid")()
"""


@pytest.mark.backends("sqlite", "postgres")
def test_a_process_that_ends_without_closing_still_delivers(ledger, alice, database):
    subprocess.run([sys.executable, "-c", ENDS_WITHOUT_CLOSING, database], check=True, timeout=120)
    assert figures(ledger) == (0, 10, 0, 90)
