"""The payment that a durable engine's worker makes, with and without Earmark.

A worker is run as `python -m support.durable.ENGINE FOLDER first|second`. The first hangs after
each effect, to be killed there. The receiver is a file with a line for each payment.
"""

import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import earmark
from support.programs import free_port, program

AMOUNTS = {"unguarded": 40, "guarded": 40, "too-dear": 900}


class Shop:
    def __init__(self, folder, hangs=False):
        self.folder = Path(folder)
        self.ledger = earmark.connect(str(self.folder / "earmark.db"))

        def pay(order: str, amount: int) -> str:
            self.note("payments", order)
            if hangs:
                time.sleep(150)
            return "paid"

        self.unguarded = pay
        self.guarded = earmark.action(cost="{amount} USD", key="{order}", deadline_after=1)(pay)

        @self.guarded.lookup
        def find(call):
            return earmark.Applied("found") if call.args["order"] in self.read("payments") else None

    def step(self, order):
        if order == "unguarded":
            return self.unguarded(order, AMOUNTS[order])
        try:
            with self.ledger.acting_as("bot").task(f"shop/{order}"):
                return self.guarded(order, AMOUNTS[order])
        except earmark.EarmarkError as error:
            self.note("refusals", error.code)
            raise

    def note(self, name, line):
        with (self.folder / name).open("a") as file:
            file.write(f"{line}\n")

    def read(self, name):
        path = self.folder / name
        return path.read_text().splitlines() if path.exists() else []


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition, process):
    give_up = time.monotonic() + 120
    while not condition():
        assert process.poll() is None, "It has exited."
        assert time.monotonic() < give_up
        time.sleep(0.05)


@contextmanager
def temporal_server():
    """The address of a development server, on loopback, with no UI and no version check."""
    temporal = program("temporal", "install temporalio-cli from conda-forge")
    port = free_port()
    address = f"127.0.0.1:{port}"
    isolated = ["--disable-config-file", "--disable-config-env"]
    start = ["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", str(port)]
    ready = ["operator", "namespace", "describe", "-n", "default", "--address", address]
    env = {**os.environ, "TEMPORAL_VERSION_CHECK_DISABLED": "1"}

    def is_ready():
        asked = subprocess.run([temporal, *ready, *isolated], env=env, capture_output=True)
        return asked.returncode == 0

    with running(temporal, *start, *isolated, env=env, stdout=subprocess.DEVNULL) as server:
        wait_for(is_ready, server)
        yield address
