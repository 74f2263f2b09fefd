"""Reservations over HTTP from 50 clients, against an empty route on the same server."""

import asyncio
import json
import secrets
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

from harness import DATABASES, Row, ratios
from starlette.responses import Response
from starlette.routing import Route
from support.server import serve_process

import earmark
from earmark.server import create_app
from earmark.server.listen import listen

CLIENTS = 50


def serve(database):
    async def empty(request):
        return Response(b"{}", media_type="application/json")

    with earmark.connect(database) as ledger:
        app = create_app(ledger, rate=10**6)
        app.router.routes.insert(0, Route("/empty", empty, methods=["POST"]))
        listen(app, "127.0.0.1", 0, lambda url: print(url, flush=True))


@contextmanager
def served(database):
    command = [sys.executable, __file__, database]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


async def approved(database, count):
    """The bodies of `count` reservations, each with a quote and an approval of its own."""

    async def one():
        quote = await alice.quote("shop", "1 USD", action="buy")
        approval = await alice.approve(quote.id, quote.digest)
        return {"id": f"for-{quote.id}", "quote_id": quote.id, "approval_id": approval.id}

    async with await earmark.connect_async(database) as ledger:
        alice, bodies = ledger.acting_as("alice"), []
        while left := min(100, count - len(bodies)):
            bodies += await asyncio.gather(*(one() for _ in range(left)))
        return [json.dumps(body) for body in bodies]


async def rate(url, path, token, bodies):
    """Answers a second. The clients are bare sockets, so that the server is what is measured."""
    address = urlsplit(url)
    requests = [
        f"POST {path} HTTP/1.1\r\nHost: {address.netloc}\r\nAuthorization: Bearer {token}\r\n"
        f"Content-Type: application/json\r\nIdempotency-Key: {secrets.token_hex(8)}\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
        for body in bodies
    ]

    async def client():
        reader, writer = await asyncio.open_connection(address.hostname, address.port)
        while requests:
            writer.write(requests.pop())
            head = await reader.readuntil(b"\r\n\r\n")
            answer = await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
            assert head.startswith(b"HTTP/1.1 200"), answer
        writer.close()

    started = time.perf_counter()
    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return len(bodies) / (time.perf_counter() - started)


def reservations(bench, kind):
    count, database = bench.size(3_000, least=2 * CLIENTS), bench.database(kind)
    with earmark.connect(database) as ledger, served(database) as url:
        ledger.set_budget("shop", limits="1000000 USD", spenders="alice")
        token, sample = ledger.create_token("alice"), asyncio.run(approved(database, 1))

        def reserve():
            bodies = asyncio.run(approved(database, count))
            return asyncio.run(rate(url, "/v1/reserve", token, bodies))

        rates = bench.take_turns(
            reserve=reserve, empty=lambda: asyncio.run(rate(url, "/empty", token, sample * count))
        )
        assert ledger.balances("shop")[0].held.value == count * (bench.rounds + 1)
    reserved, empty = (statistics.median(rates[name]) for name in ("reserve", "empty"))
    return Row(
        f"reservations from {CLIENTS} HTTP clients, against an empty route, {kind}",
        ratios(rates["reserve"], rates["empty"]),
        at_least=0.3334,
        note=f"{reserved:,.0f} a second, against {empty:,.0f}",
    )


def idle_memory(bench, kind):
    database = bench.database(kind)
    with earmark.connect(database) as ledger, serve_process(database) as (url, process):
        with earmark.connect(url, token=ledger.create_token("admin")) as client:
            client.set_budget("shop", limits="1 USD")
        time.sleep(2)
        kibibytes = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)]))
    return Row(f"`serve` when idle, {kind}", [kibibytes * 1024 / 1e6], "MB", at_most=150)


def measure(bench):
    for kind in DATABASES:
        yield reservations(bench, kind)
        yield idle_memory(bench, kind)


if __name__ == "__main__":
    serve(sys.argv[1])
