"""The model gateway beside LiteLLM's proxy, on one stand-in.

Earmark records every call durably, in SQLite. LiteLLM is untuned and has no database. It needs other
versions of the SDKs, so it is installed in a virtual environment of its own.
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import Row, ratios
from support.programs import free_port
from support.runs import clean_environment, keys_for, run_words

import earmark

CLIENTS, STREAMS = 16, 200
ASKED = {"model": "gpt-4o", "max_tokens": 100, "messages": [{"role": "user", "content": "Hi"}]}
ANSWER = {
    "id": "chatcmpl-1",
    "object": "chat.completion",
    "created": 1,
    "model": "gpt-4o",
    "choices": [
        {"index": 0, "message": {"role": "assistant", "content": "Hi"}, "finish_reason": "stop"}
    ],
    "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15},
}
COST = earmark.Amount("0.000075", "USD")
"""10 tokens in and 5 out, at 2.50 and 10 a million."""


async def read_message(reader):
    head = (await reader.readuntil(b"\r\n\r\n")).lower()
    return head, await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))


async def stand_in(port):
    """Answer at once. A stream gets one chunk, and stays open until its reader hangs up."""
    body = json.dumps(ANSWER).encode()
    start = b"HTTP/1.1 200 OK\r\nContent-Type: "
    whole = start + b"application/json\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)
    chunk = (
        start + b'text/event-stream\r\n\r\ndata: {"choices": [{"delta": {"content": "Hi"}}]}\n\n'
    )

    async def serve(reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                _, asked = await read_message(reader)
                writer.write(chunk if json.loads(asked).get("stream") else whole)
        writer.close()

    await (await asyncio.start_server(serve, "127.0.0.1", port, backlog=1024)).serve_forever()


class Target:
    """Somewhere to ask. The clients are bare sockets, so that the server is what is measured."""

    def __init__(self, port, path, key):
        self.port, self._path, self._key, self.answered = port, path, key, 0

    def request(self, **more):
        body = json.dumps(ASKED | more)
        return (
            f"POST {self._path}/v1/chat/completions HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            f"Authorization: Bearer {self._key}\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}"
        ).encode()

    async def client(self, count):
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        request, times = self.request(), []
        for _ in range(count):
            started = time.perf_counter()
            writer.write(request)
            head, answer = await read_message(reader)
            times.append(time.perf_counter() - started)
            assert head.startswith(b"http/1.1 200"), answer
            self.answered += 1
        writer.close()
        return times

    def latency(self, count):
        return statistics.median(asyncio.run(self.client(count)))

    def rate(self, each):
        async def together():
            await asyncio.gather(*(self.client(each) for _ in range(CLIENTS)))

        started = time.perf_counter()
        asyncio.run(together())
        return CLIENTS * each / (time.perf_counter() - started)

    async def with_streams(self, count, measure):
        writers = []
        for _ in range(count):
            reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
            writer.write(self.request(stream=True))
            assert (await reader.readuntil(b"data:")).startswith(b"HTTP/1.1 200")
            writers.append(writer)
        measured = measure()
        for writer in writers:
            writer.close()
        return measured


@contextmanager
def serving(target, command, env=()):
    """Start a server and wait for its first answer. Yields its process, and the seconds taken."""
    started, quiet = time.perf_counter(), subprocess.DEVNULL
    words, env = [*map(str, command)], clean_environment() | dict(env)
    with subprocess.Popen(words, env=env, stdout=quiet, stderr=quiet) as process:
        try:
            while not target.answered:
                assert process.poll() is None and time.perf_counter() < started + 300, words
                with suppress(ConnectionError):
                    target.latency(1)
                time.sleep(0.02)
            yield process, time.perf_counter() - started
        finally:
            process.terminate()


def megabytes(process):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)])) * 1024 / 1e6


def litellm(bench, target, url):
    """Its command and environment. Set LITELLM to the command of one that is installed already."""
    if (program := os.environ.get("LITELLM")) is None:
        uv, venv = Path(sys.executable).with_name("uv"), bench.folder / "litellm"
        subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, venv], check=True)
        install = [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", venv]
        subprocess.run([*install, "litellm[proxy]"], check=True)
        program = venv / "bin" / "litellm"
    upstream = {"model": "openai/gpt-4o", "api_base": f"{url}/v1", "api_key": "none"}
    settings = {"model_list": [{"model_name": "gpt-4o", "litellm_params": upstream}]}
    (config := bench.folder / "litellm.yaml").write_text(json.dumps(settings))
    # Otherwise it fetches these lists when it starts.
    lists = "MODEL_COST_MAP ANTHROPIC_BETA_HEADERS AUTOROUTER_PRESETS BLOG_POSTS POLICY_TEMPLATES"
    env = {f"LITELLM_LOCAL_{name}": "True" for name in lists.split()}
    env |= {"LITELLM_MASTER_KEY": "sk-benchmark"}
    return [program, "--config", config, "--host", "127.0.0.1", "--port", target.port], env


def seconds_to_start(bench, url):
    """From `earmark run` to its command's first line, with no ledger or policy to start from."""
    (folder := bench.folder / f"run-{time.monotonic_ns()}").mkdir()
    env, started = clean_environment() | keys_for(url), time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(run_words(["echo", "here"]), cwd=folder, env=env, **pipes) as process:
        assert process.stdout.readline() == b"here\n"
        return time.perf_counter() - started


def measure(bench):
    database, direct = bench.database("sqlite"), Target(free_port(), "", "none")
    url = f"http://127.0.0.1:{direct.port}"
    bench.enter_context(serving(direct, [sys.executable, __file__, direct.port]))

    ledger = bench.enter_context(earmark.connect(database))
    ledger.set_budget("eng", limits="1000000 USD/day", spenders="bot")
    with ledger.acting_as("bot").task("eng/run", limit="1000 USD"):
        token = ledger.acting_as("bot").create_token("bot", task="eng/run")
    policy = bench.folder / "gateway.toml"
    policy.write_text(f'[gateways.openai]\nkind = "openai"\nbudget = "eng"\nurl = "{url}/v1"\n')
    ours = Target(free_port(), "/gateways/openai", token)
    serve = [sys.executable, "-m", "earmark.cli", "serve", "--db", database, "--policy", policy]
    our_server, our_start = bench.enter_context(
        serving(ours, [*serve, "--port", ours.port], keys_for(url))
    )
    theirs = Target(free_port(), "", "sk-benchmark")
    their_server, their_start = bench.enter_context(serving(theirs, *litellm(bench, theirs, url)))

    count, each = bench.size(300), bench.size(50, least=3)
    added = bench.take_turns(
        ours=lambda: ours.latency(count) - direct.latency(count),
        theirs=lambda: theirs.latency(count) - direct.latency(count),
    )
    rates = bench.take_turns(ours=lambda: ours.rate(each), theirs=lambda: theirs.rate(each))
    assert ledger.balances("eng/run")[0].committed.micros == ours.answered * COST.micros

    def note(values, unit, times=1):
        one, other = (statistics.median(values[side]) * times for side in ("ours", "theirs"))
        return f"{one:,.1f} {unit}, against {other:,.1f}"

    memory = {"ours": [megabytes(our_server)], "theirs": [megabytes(their_server)]}
    starts = {"ours": [our_start], "theirs": [their_start]}
    for what, values, target, words in [
        ("added latency", added, {"at_most": 0.3334}, note(added, "ms", 1000)),
        (f"rate from {CLIENTS} clients", rates, {"at_least": 3}, note(rates, "a second")),
        ("memory", memory, {"at_most": 0.3334}, note(memory, "MB")),
        ("time to a first answer", starts, {}, note(starts, "s")),
    ]:
        measured = ratios(values["ours"], values["theirs"])
        yield Row(f"the gateway's {what}, against LiteLLM's", measured, note=words, **target)

    loaded = asyncio.run(ours.with_streams(STREAMS, lambda: megabytes(our_server)))
    yield Row(f"what {STREAMS} open streams add", [loaded - memory["ours"][0]], "MB", at_most=100)
    waits = bench.take_turns(run=lambda: seconds_to_start(bench, url))["run"]
    yield Row("`earmark run`, until its command starts", waits, "s", at_most=2)


if __name__ == "__main__":
    asyncio.run(stand_in(int(sys.argv[1])))
