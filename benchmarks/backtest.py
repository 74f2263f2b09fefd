"""The real `apply --backtest` on a long history: its speed, its memory, and calls made meanwhile."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from harness import DATABASES, Row, peak_megabytes
from history import fill
from shop import PATH, Shop

RULES = """
[budgets.acme]
limits = "1000000000 USD"
spenders = "agent"
[budgets.acme.rules.customer-cap]
actions = "buy"
limit = "9 USD/30 days"
per = "customer"
[budgets.acme.rules.lead]
actions = "buy"
limit = "50 USD"
per = "order"
ask = true
[budgets.acme.rules.finance]
limit = "500 USD/call"
ask = ["fin"]
"""


def measure(bench):
    count = bench.size(1_000_000)
    (policy := bench.folder / "rules.toml").write_text(RULES)
    for kind in DATABASES:
        # Each customer has ten orders of 1 USD, so the cap refuses the last of them.
        fill(url := bench.database(kind), operations=count, customers=count // 10)
        command = [sys.executable, "-m", "earmark.cli", "apply", policy, "--db", url, "--json"]
        command += ["--backtest", "30d"]
        started = time.perf_counter()
        found = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        seconds = time.perf_counter() - started
        assert found["calls"] == count + 1
        # One customer also has the call that the others were copied from.
        assert len(found["changes"]) + found.get("left_out", 0) == count - count // 10 * 9 + 1
        what = f"{kind}: a backtest of {count:,} calls under three rules"
        yield Row(f"{what}, in calls a second", [count / seconds], "/s", at_least=5000)
        shop, waits = Shop(url), []
        with shop.ledger, shop.agent.task(PATH), ThreadPoolExecutor(1) as thread:
            peak = thread.submit(peak_megabytes, *command)
            while not peak.done():
                started = time.perf_counter()
                shop.call()
                waits.append(time.perf_counter() - started)
                time.sleep(0.05)
        yield Row(f"{what}, peak memory", [peak.result()], "MB", at_most=300)
        yield Row(f"{what}, the longest call meanwhile", [max(waits)], "s", at_most=1)
