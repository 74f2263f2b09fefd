"""A call with three labels under five rules: against a plain call, on a long history, and in a recount."""

import subprocess
import sys
import time
from itertools import count

from calls import timed_calls
from harness import DATABASES, Row, micros, ratios, seconds_each
from history import long_history
from shop import PATH, Shop

import earmark

RULES = {
    "customer-cap": {"limit": "1000000 USD/30 days", "per": "customer"},
    "lead": {"limit": "50 USD", "per": "order", "ask": True},
    "finance": {"limit": "500 USD/call", "ask": ["fin"]},
    "new-payee": {"first": True, "per": "payee", "ask": True, "observe": True},
    "known-payees": {"unless": {"payee": "p*"}},
}


def labelled(url, customers):
    """A shop whose calls are for each of its customers in turn, in a scattered order."""
    shop, numbers = Shop(url), count()
    labels = {
        "order": "{order}",
        "customer": lambda: f"c{next(numbers) * 7919 % customers}",
        "payee": "p1",
    }

    @earmark.action(cost="{amount} USD", key="{order}", labels=labels, name="buy")
    def buy(order: str, amount: int) -> None:
        shop.effects += 1

    shop.buy = buy
    return shop


def set_rules(url):
    """In a process of its own, as an admin's would be."""
    program = (
        "import earmark, sys\n"
        f"for name, rule in {RULES}.items():\n"
        "    earmark.connect(sys.argv[1]).set_rule('acme', name, **rule)"
    )
    return subprocess.Popen([sys.executable, "-c", program, url])


def measure(bench):
    times = bench.size(500, 100)
    for kind in DATABASES:
        url, rows = long_history(bench, kind)
        customers, empty = rows // 10, bench.database(kind)
        plain, new = Shop(bench.database(kind)), labelled(empty, customers)
        assert set_rules(empty).wait() == 0
        old, waits, started = labelled(url, customers), [], time.perf_counter()
        with set_rules(url) as setting, old.agent.task(PATH):
            while setting.poll() is None:
                waits.append(seconds_each(old.call, 1))
                time.sleep(0.05)
        [balance] = old.ledger.balances("acme", rule="lead", labels={"order": old.last_order})
        assert setting.returncode == 0 and balance.committed.value == 1
        yield Row(
            f"{kind}: the longest call while three rules in turn count {rows:,} operations",
            [max(waits)],
            "s",
            at_most=1,
            note=f"{len(waits):,} calls in {time.perf_counter() - started:.0f} s",
        )
        shops = {"plain": plain, "new": new, "old": old}
        took = bench.take_turns(
            **{name: lambda shop=shop: timed_calls(shop, times) for name, shop in shops.items()}
        )
        yield Row(
            f"{kind}: a call with three labels under five rules, against a plain one",
            ratios(took["new"], took["plain"]),
            at_most=1.5,
            note=micros(took["new"]),
        )
        yield Row(
            f"{kind}: the same with {customers:,} customers and {rows:,} operations, against none",
            ratios(took["old"], took["new"]),
            at_most=1.3,
            note=micros(took["old"]),
        )
        for shop in shops.values():
            shop.ledger.close()
