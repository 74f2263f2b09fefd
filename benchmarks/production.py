"""Four processes with 2 ms to PostgreSQL: on one root and on four, direct and through a server."""

import multiprocessing
import socket
import statistics
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from urllib.parse import urlsplit

from harness import Row, seconds_each
from support.server import serve_process

import earmark

PROCESSES = 4
DELAY = 0.002
SPAWN = multiprocessing.get_context("spawn")


def relay(listener, target):
    """Pass connections on to PostgreSQL, with each request held back by DELAY."""

    def pump(source, sink, delay):
        with suppress(OSError):
            while data := source.recv(1 << 20):
                time.sleep(delay) if delay else None
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    while True:
        ends = listener.accept()[0], socket.create_connection(target)
        for source, sink, delay in ((*ends, DELAY), (*ends[::-1], 0)):
            source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=pump, args=(source, sink, delay), daemon=True).start()


@contextmanager
def far_away(url):
    parts = urlsplit(url)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = SPAWN.Process(target=relay, args=(listener, (parts.hostname, parts.port)))
        process.start()
        try:
            yield url.replace(
                f"{parts.hostname}:{parts.port}", f"127.0.0.1:{listener.getsockname()[1]}"
            )
        finally:
            process.kill()


def keep_calling(address, root, name, threads, ready, seconds):
    """Each call's duration, from some threads of one process."""
    orders, effects = count(), []

    @earmark.action(cost="1 USD", key="{order}")
    def buy(order: str) -> None:
        effects.append(order)

    def caller(until):
        durations = []
        with ledger.acting_as("agent").task(f"{root}/support"):
            while not durations or time.monotonic() < until:
                durations.append(seconds_each(lambda: buy(f"{name}-{next(orders)}"), 1))
        return durations

    with earmark.connect(**address) as ledger, ThreadPoolExecutor(threads) as pool:
        warm_up = len([one for some in pool.map(caller, [0] * threads) for one in some])
        ready.wait(120)
        each = pool.map(caller, [time.monotonic() + seconds] * threads)
        durations = [duration for some in each for duration in some]
    assert len(effects) == len(set(effects)) == warm_up + len(durations)
    return durations, len(effects)


def run(bench, pool, manager, roots, served, threads):
    url, seconds = bench.database("postgres"), max(1, 4 * bench.scale)
    with earmark.connect(url) as ledger, ExitStack() as running:
        for root in (names := [f"tenant-{n}" for n in range(roots)]):
            ledger.set_budget(root, limits="1000000000 USD", spenders="agent")
            ledger.set_budget(f"{root}/support", limits="100000000 USD/day")
        address = {"url": running.enter_context(far_away(url))}
        if served:
            server, _ = running.enter_context(serve_process(address["url"], "--rate", "1000000"))
            address = {"url": server, "token": ledger.create_token("agent")}
        ready = manager.Barrier(PROCESSES)
        callers = [
            pool.submit(keep_calling, address, names[n % roots], n, threads, ready, seconds)
            for n in range(PROCESSES)
        ]
        each, effects = zip(*(caller.result() for caller in callers), strict=True)
        assert sum(ledger.balances(root)[0].committed.value for root in names) == sum(effects)
    durations = sorted(duration for some in each for duration in some)
    median, slow = statistics.median(durations), durations[len(durations) * 99 // 100]
    how = "through one server" if served else "direct"
    return Row(
        f"2 ms to postgres, {PROCESSES} processes of {threads} threads, {roots} roots, {how}",
        [len(durations) / seconds],
        "calls/s",
        note=f"median {median * 1e3:.0f} ms, 99th percentile {slow * 1e3:.0f} ms",
    )


def measure(bench):
    manager = bench.enter_context(SPAWN.Manager())
    with ProcessPoolExecutor(PROCESSES, SPAWN) as pool:
        for threads in (1, 8):
            for roots in (1, 4):
                for served in (False, True):
                    yield run(bench, pool, manager, roots, served, threads)
