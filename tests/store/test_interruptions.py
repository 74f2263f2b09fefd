"""Ctrl-C, a signal's handler and forks, at any moment of a call. The next call always works."""

import asyncio
import itertools
import os
import signal
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from support.jobs import until
from support.races import race

import earmark
from earmark.store import batching, engine, pool
from earmark.store.plan import Plan

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*multi-threaded.*fork", "ignore::ResourceWarning", "ignore:.*deleted while still open"
)
FILES = {module.__file__ for module in (batching, engine, pool)}


@contextmanager
def at_point(number, happens):
    """Call `happens` at the numbered line or return of the store's own code, in this thread."""
    points, reached = itertools.count(), []

    def trace(frame, event, _):
        if frame.f_code.co_filename not in FILES:
            return None
        if event in ("line", "return") and next(points) == number:
            reached.append(f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}")
            happens()
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        yield reached
    finally:
        sys.settrace(before)


def at_every_point(happens, call, check):
    for number in itertools.count():
        with suppress(KeyboardInterrupt), at_point(number, happens) as reached:
            call(number)
        if not reached:
            assert number > 20
            return
        check(reached[0])


def interrupt():
    raise KeyboardInterrupt


@pytest.fixture
def still_works(ledger):
    store = ledger._session.backend
    ledger.set_budget("root")

    def still_works(where):
        other = threading.Thread(target=ledger.set_budget, args=["root/other"], daemon=True)
        other.start()
        other.join(30)
        assert not other.is_alive(), where
        assert ledger.set_budget("root/same").path == "root/same"
        until(lambda: not (store.pool._loans or store._writers._queues), 10)

    return still_works


@pytest.mark.parametrize("kind", ["write", "read", "async"])
def test_ctrl_c_at_every_point(ledger, still_works, kind):
    awaited = earmark.AsyncLedger(ledger._session.backend)
    call = {
        "write": lambda n: ledger.set_budget(f"root/n{n}"),
        "read": lambda _: ledger.budget("root"),
        "async": lambda n: asyncio.run(awaited.set_budget(f"root/n{n}")),
    }[kind]
    at_every_point(interrupt, call, still_works)
    assert ledger.verify().ok


@pytest.mark.parametrize("interrupted", ["the first", "the second"])
def test_ctrl_c_at_every_point_while_another_caller_shares_the_queue(interrupted):
    others = []

    def other():
        batcher.run("", batching.Ticket(None, Plan()))

    def serve(batch):
        if interrupted == "the first" and threading.current_thread() is threading.main_thread():
            others.append(threading.Thread(target=other, daemon=True))
            others[-1].start()
            until(lambda: batcher._queues[""].waiting)
        elif interrupted == "the second":
            until(lambda: batcher._queues[""].waiting or over.is_set() or batch[0].request)
        for ticket in batch:
            ticket.finish()

    def call(_):
        if interrupted == "the second":
            over.clear()
            others.append(threading.Thread(target=other, daemon=True))
            others[-1].start()
            until(lambda: batcher._queues)
        batcher.run("", batching.Ticket("the caller's", Plan()))

    def check(where):
        over.set()
        for thread in others:
            thread.join(30)
            assert not thread.is_alive(), where
        until(lambda: not batcher._queues, 10)

    batcher, over = batching.Batcher(serve), threading.Event()
    at_every_point(interrupt, call, check)
    batcher.close()


def test_a_signals_handler_freezes_or_is_refused_at_every_point(ledger, still_works):
    ledger.set_budget("switch")
    outcomes = []

    def freeze(*_):
        try:
            ledger.freeze("switch")
            outcomes.append("frozen")
        except earmark.Unavailable as error:
            assert "new thread" in str(error)
            outcomes.append("refused")

    def check(where):
        assert (ledger.budget("switch").frozen is not None) == (outcomes[-1] == "frozen"), where
        ledger.unfreeze("switch")
        still_works(where)

    before = signal.signal(signal.SIGUSR1, freeze)
    try:
        at_every_point(
            lambda: signal.raise_signal(signal.SIGUSR1),
            lambda n: ledger.set_budget(f"root/n{n}"),
            check,
        )
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert set(outcomes) == {"frozen", "refused"}


def test_threads_fork_at_once_while_another_writes(ledger, reopen, still_works):
    reopen().budgets()

    def fork(thread):
        codes = []
        for n in range(4):
            if not (child := os.fork()):
                try:
                    signal.alarm(60)
                    ledger.set_budget(f"root/child-{thread}-{n}")
                    os._exit(0)
                finally:
                    os._exit(1)
            codes.append(os.waitpid(child, 0)[1])
        return codes

    def write():
        return len([ledger.set_budget(f"root/n{n}") for n in range(40)])

    assert race(lambda: fork("a"), lambda: fork("b"), write) == [[0] * 4, [0] * 4, 40]
    assert len(ledger.budgets()) == 1 + 8 + 40
    still_works("after the forks")
