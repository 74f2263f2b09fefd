"""The shop as a process, and the gateway's table for it."""

import asyncio
import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

VERSIONS = {"new": "2026-07-28", "old": "2025-11-25"}
MODES = {"new": "auto", "old": "legacy"}
TABLE = {
    "actor": "agent",
    "budget": "team/agent",
    "free": ["look"],
    "paid": {
        "buy": {
            "cost": "{price} USD",
            "quantity": "{count}",
            "key": "{order}",
            "no_effect": ["Out of stock", 4002],
        },
        "tip": {"cost": "1 USD", "repeatable": True},
    },
}


class Shop:
    def __init__(self, folder):
        self.records = folder / "records.jsonl"
        self.records.write_text("")

    def command(self, way):
        return [
            sys.executable,
            str(Path(__file__).with_name("mcp_shop.py")),
            str(self.records),
            way,
        ]

    @contextmanager
    def served(self):
        with subprocess.Popen(self.command("http"), stdout=subprocess.PIPE, text=True) as process:
            try:
                self.url, self.process = process.stdout.readline().strip(), process
                yield self
            finally:
                process.kill()

    @property
    def effects(self):
        return [json.loads(line) for line in self.records.read_text().splitlines()]


def words(result):
    return result.content[0].text


def buy(client, order="A", price=40, **more):
    return client.call_tool("buy", {"order": order, "price": price, **more})


def money(ledger):
    [balance] = ledger.balances("team/agent")
    return balance.committed.value, balance.held.value


async def until(condition):
    async with asyncio.timeout(90):
        while not condition():
            await asyncio.sleep(0.02)
