"""The real `apply --backtest` on a long history: its speed, its memory, and calls made meanwhile."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from harness import DATABASES, Row, peak_megabytes, seconds_each
from history import long_history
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
    (policy := bench.folder / "rules.toml").write_text(RULES)
    for kind in DATABASES:
        url, count = long_history(bench, kind)
        command = [sys.executable, "-m", "earmark.cli", "apply", policy, "--db", url, "--json"]
        command += ["--backtest", "30d"]
        shop, waits, answer = Shop(url), [], bench.folder / f"{kind}.json"
        with shop.ledger, shop.agent.task(PATH), ThreadPoolExecutor(1) as thread:
            started = time.perf_counter()
            peak = thread.submit(peak_megabytes, *command, output=answer)
            while not peak.done():
                waits.append(seconds_each(shop.call, 1))
                time.sleep(0.1)
            seconds = time.perf_counter() - started
        peak, found = peak.result(), json.loads(answer.read_bytes())
        # It also read the calls that were made while it started, and refused them for their labels.
        meanwhile = found["calls"] - (count + 1)
        assert 0 <= meanwhile <= len(waits)
        # Each customer has ten orders of 1 USD, so the cap refuses the last of them. One customer
        # also has the call that the others were copied from.
        refused = count - count // 10 * 9 + 1 + meanwhile
        assert len(found["changes"]) + found.get("left_out", 0) == refused
        what = f"{kind}: a backtest of {count:,} calls under three rules"
        yield Row(f"{what}, in calls a second", [count / seconds], "/s", at_least=5000)
        yield Row(f"{what}, peak memory", [peak], "MB", at_most=300)
        yield Row(f"{what}, the longest call meanwhile", [max(waits)], "s", at_most=1)
