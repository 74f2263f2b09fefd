"""The real app on the real uvicorn, on loopback."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager

import earmark
from earmark.server import create_app
from earmark.server.listen import bind, server_for


def token_for(ledger, actor, **options):
    """A new token, made by an admin's plain ledger."""
    return ledger.create_token(actor, **options)


@contextmanager
def running(app):
    """The URL of any ASGI app, served from a thread."""
    listener, url = bind("127.0.0.1", 0)
    server, loop, stop = server_for(app), asyncio.new_event_loop(), asyncio.Event()

    async def shut_down(sockets=None):
        # uvicorn's own way out polls and sleeps for 0.2 s, which every test would pay.
        for accepting in server.servers:
            accepting.close()
        for connection in list(server.server_state.connections):
            connection.transport.abort()
        if tasks := server.server_state.tasks:
            await asyncio.wait(tasks, timeout=30)
        await server.lifespan.shutdown()

    def run():
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(server.serve([listener]))

    server.main_loop, server.shutdown = stop.wait, shut_down
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield url
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join(60)
        listener.close()


@contextmanager
def served(database, clock=None, **options):
    """A ledger's URL and an admin's token. The options are those of `create_app`."""
    with (
        earmark.connect(database, clock=clock) as ledger,
        running(create_app(ledger, **options)) as url,
    ):
        yield url, ledger.create_token("admin")


@contextmanager
def serve_process(database, *arguments, env=(), **popen):
    """`earmark serve` on a free port: its URL and its process."""
    command = [sys.executable, "-m", "earmark.cli", "serve", "--db", database, "--port", "0"]
    with subprocess.Popen(
        [*command, "--json", *arguments],
        env=os.environ | dict(env),
        stdout=subprocess.PIPE,
        text=True,
        **popen,
    ) as process:
        try:
            yield json.loads(process.stdout.readline())["url"], process
        finally:
            process.terminate()
