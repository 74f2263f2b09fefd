"""Kill callers, workers, a server, a gateway and a recount with -9, and audit what is left.

    PYTHONPATH=tests python -m failures.crashes --kills 1000

The seed fixes who dies where. How the processes interleave is up to the operating system.
"""

import argparse
import gc
import itertools
import json
import logging
import os
import random
import select
import signal
import tempfile
import time
import traceback
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from failures import models
from failures.payee import audit
from failures.victims import (
    CALLED_BACK,
    CLAIMED,
    COUNTING,
    CUSTOMERS,
    FATES,
    PAID,
    RANDOM,
    SETTLED,
    SETTLING,
    TIGHT,
    Fate,
    Shop,
    customer_of,
    for_ever,
)
from support import postgres
from support.server import running
from support.sql import sql

import earmark
from earmark.ledger import client
from earmark.runtime import guard
from earmark.server import create_app
from earmark.server.listen import bind, server_for
from earmark.spending import recounts

AT_ONCE = {"caller": 2, "worker": 2, "server": 1, "gateway": 1, "governor": 1}
_OF_A_CALL = CLAIMED, PAID, SETTLING, SETTLED, RANDOM, RANDOM
DEATHS = [
    *itertools.product(_OF_A_CALL, ["caller", "worker", "server", "gateway"]),
    *itertools.product([CALLED_BACK], ["caller", "worker"]),
    *itertools.product([COUNTING, COUNTING, RANDOM, RANDOM], ["governor"]),
]
"""Who dies where. The trial goes round this list."""
SPARED = "client", "agent", "provider"
"""They carry requests from one server or gateway to the next, and answer the gateways."""
ROUND = 20
"""Kills between two audits. The clock stands still in a round, and moves an hour after it."""
LEFT_BEHIND = {
    CLAIMED: ("unknown", False),
    PAID: ("unknown", True),
    SETTLING: ("unknown", True),
    SETTLED: ("succeeded", True),
    CALLED_BACK: ("succeeded", True),
}
"""The operation's state, and whether the payee has paid it, after a death at each boundary."""


@dataclass
class Victim:
    role: str
    fate: str | None
    pid: int
    kill_at: float = float("inf")
    last_words: str = ""


class Trial:
    def __init__(self, database, folder, seed):
        self.shop, self.dice = Shop(database, folder), random.Random(seed)
        self.moments = random.Random(seed)
        self.alive, self.kills = {}, {role: Counter() for role in AT_ONCE}

    def run(self, kills):
        deaths = list(itertools.islice(itertools.cycle(DEATHS), kills))
        self.dice.shuffle(deaths)
        deaths = [(*death, self.dice.getrandbits(32)) for death in deaths]
        with self.shop.connect() as self.ledger:
            self.shop.open(self.ledger)
            self.app = create_app(self.ledger)
            self.token = self.ledger.create_token("buyer")
            self.run_token = self.ledger.create_token(
                "buyer", task=models.TASK, expires_in=30 * 86_400
            )
            self._warm_up()
            for start in range(0, kills, ROUND):
                self._round(deaths[start : start + ROUND])
                self._audit()
                self.shop.shared.pass_hours(1)
            return self._recover()

    def _warm_up(self):
        """Do everything once, so that a victim spends its short life on the ledger."""
        with running(self.app) as url, earmark.connect(url, token=self.token) as remote:
            for _ in range(10):
                self.shop.call(remote, self.dice)
        self.shop.work(self.ledger, self.dice)
        with running(models.provider(self.shop)) as url, running(self._gateway(url)) as front:
            models.ask(self.shop, front, self.run_token, times=2)
        gc.collect()
        gc.freeze()

    def _gateway(self, provider_url):
        return models.gateway(self.ledger._session.backend, provider_url)

    def _round(self, deaths):
        bound = {role: bind("127.0.0.1", 0) for role in ("server", "gateway", "provider")}
        self.listeners = {role: listener for role, (listener, _) in bound.items()}
        self.urls = {role: url for role, (_, url) in bound.items()}
        # However long the history is, a recount of it takes a few steps.
        [(operations,)] = sql(self.shop.database, "SELECT count(*) FROM operations")
        recounts.STEP = min(operations // 5, 1000)
        try:
            for role in SPARED:
                self._spawn(None, role, len(deaths))
            give_up = time.monotonic() + 120
            while deaths or len(self.alive) > len(SPARED):
                for death in list(deaths):
                    role = death[1]
                    if sum(one.role == role for one in self.alive.values()) < AT_ONCE[role]:
                        deaths.remove(death)
                        self._spawn(*death)
                assert time.monotonic() < give_up, f"no progress: {list(self.alive.values())}"
                self._watch()
        finally:
            for pipe, victim in self.alive.items():
                os.kill(victim.pid, signal.SIGKILL)
                os.waitpid(victim.pid, 0)
                os.close(pipe)
            self.alive.clear()
            for listener in self.listeners.values():
                listener.close()

    def _spawn(self, fate, role, seed):
        hear, tell = os.pipe()
        if pid := os.fork():
            os.close(tell)
            victim = self.alive[hear] = Victim(role, fate, pid)
            if fate == RANDOM and seed % 5 == 0:
                self._doom(victim)  # It may not get as far as opening the ledger.
            return
        try:
            signal.alarm(150)  # It must not outlive a parent that was itself killed.
            # A server's first settlement may repeat one that its predecessor committed.
            nth = seed % 4 + (role == "server" and fate != CLAIMED)
            self.shop.fate = Fate(fate, nth, lambda id: os.write(tell, id.encode()))
            self.shop.fate.watch_commits()
            self._live(role, seed)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def _live(self, role, seed):
        if role == "server":
            self.shop.serve(self.app, self.listeners[role])
        elif role == "gateway":
            self.shop.serve(self._gateway(self.urls["provider"]), self.listeners[role])
        elif role == "provider":
            server_for(models.provider(self.shop)).run([self.listeners[role]])
        elif role == "agent":
            models.ask(self.shop, self.urls["gateway"], self.run_token)
        elif role == "governor":
            self.shop.fate.watch_recounts()
            for_ever(self.shop.govern, self.shop.connect(), seed)
        elif role == "client":
            for_ever(self.shop.call, earmark.connect(self.urls["server"], token=self.token), seed)
        else:
            step = self.shop.call if role == "caller" else self.shop.work
            for_ever(step, self.shop.connect(), seed)

    def _doom(self, victim):
        victim.kill_at = min(victim.kill_at, time.monotonic() + self.moments.uniform(0, 0.04))

    def _watch(self):
        next_victim = min(self.alive.values(), key=lambda victim: victim.kill_at)
        if (wait := next_victim.kill_at - time.monotonic()) <= 0:
            os.kill(next_victim.pid, signal.SIGKILL)
            next_victim.kill_at = float("inf")
        for pipe in select.select(list(self.alive), [], [], min(max(wait, 0), 1))[0]:
            victim = self.alive[pipe]
            if words := os.read(pipe, 256):
                victim.last_words = words.decode()
                if victim.fate == RANDOM:
                    self._doom(victim)
            else:
                os.close(pipe)
                self._bury(self.alive.pop(pipe))

    def _bury(self, victim):
        """A boundary counts only if the records are as a death there must leave them."""
        status = os.waitstatus_to_exitcode(os.waitpid(victim.pid, 0)[1])
        assert status == -signal.SIGKILL, f"{victim} ended by itself, with {status}"
        if victim.fate == COUNTING:
            [(left,)] = sql(self.shop.database, "SELECT recount FROM budgets WHERE path = 'shop'")
            assert left, f"{victim} left no recount"
        elif victim.fate != RANDOM:
            id = victim.last_words
            rows = sql(self.shop.database, f"SELECT state FROM operations WHERE id = '{id}'")
            found = rows[0][0] if rows else None, self.shop.payee.paid(id)
            assert found == LEFT_BEHIND[victim.fate], f"{victim} left {found}"
        self.kills[victim.role][victim.fate] += 1

    def _audit(self):
        shop = self.shop
        states = audit(shop.database, shop.payee)
        jobs = {id for (id,) in sql(shop.database, "SELECT id FROM jobs")}
        kept = {
            "reserved": states,
            "succeeded": {id for id, state in states.items() if state == "succeeded"},
            "job": jobs,
        }
        lost = [a for a in shop.acks.read() for what, id in a.items() if id not in kept[what]]
        assert not lost, f"acknowledged, and lost: {lost}"
        hours = Counter()
        for effect in shop.payee.effects():
            if effect["order"].isdigit():
                hours[effect["hour"]] += effect["amount"] * (int(effect["order"]) % 3 == 0)
        assert max(hours.values()) <= TIGHT, f"overspent: {hours}"
        self._audit_rule()
        return states

    def _audit_rule(self):
        """The rule in force has counted each payment once, whatever became of its recounts."""
        paid = Counter()
        for effect in self.shop.payee.effects():
            if effect["id"].startswith("op_") and effect["order"].isdigit():
                paid[customer_of(effect["order"])] += effect["amount"]
        for customer in map(customer_of, range(CUSTOMERS)):
            [has] = self.ledger.balances("shop", rule="each", labels={"customer": customer})
            least, most = has.committed.value, has.committed.value + has.held.value
            assert least <= paid[customer] <= most, f"{customer} got {paid[customer]}: {has}"

    def _resolve_model_calls(self):
        """No provider can be asked about a request, so a person settles each from the bill."""
        lost = f"SELECT id FROM operations WHERE state = 'unknown' AND budget = '{models.TASK}'"
        for (id,) in (found := sql(self.shop.database, lost)):
            billed = self.shop.payee.paid(id)
            self.ledger.resolve(id, earmark.Applied() if billed else earmark.NoEffect("not billed"))
        return len(found)

    def _recover(self):
        """With no more kills, a worker alone settles every action's call and finishes every job."""
        shop = self.shop
        shop.govern(self.ledger)
        resolved = self._resolve_model_calls()
        for hours in (1, 1, 25):
            shop.drain(self.ledger)
            shop.shared.pass_hours(hours)
        shop.drain(self.ledger)
        states = Counter(self._audit().values())
        assert set(states) <= {"succeeded", "released"}, f"never settled: {states}"
        jobs = dict(sql(shop.database, "SELECT state, count(*) FROM jobs GROUP BY state"))
        assert set(jobs) == {"succeeded"}, f"jobs left over: {jobs}"
        effects, balances = shop.payee.effects(), [*map(self.ledger.balances, ("shop", "models"))]
        paid = sum(effect["amount"] for effect in effects)
        assert sum(one.held.value for [one] in balances) == 0, balances
        assert sum(one.committed.value for [one] in balances) == paid, (balances, paid)
        written = {line["id"]: line["state"] for line in shop.written.read()}
        bought = sql(shop.database, "SELECT id, state FROM operations WHERE action = 'buy'")
        missed = [id for id, state in bought if written.get(id) != state]
        assert not missed, f"`settled` never ran for the outcome of: {missed}"
        verification = self.ledger.verify()
        assert verification, verification.problems
        entries = "SELECT count(*) FROM journal WHERE facts LIKE '%{}%'".format
        return {
            "kills": self.kills,
            "effects": len(effects),
            "acknowledgements": len(shop.acks.read()),
            "jobs": jobs["succeeded"],
            "recounts finished": shop.shared.next("rule", 0) - 1,
            "model calls resolved from the bill": resolved,
            "settled by a lookup": sql(shop.database, entries('"by":"lookup"'))[0][0],
            "released after a deadline": sql(shop.database, entries('"by":"deadline"'))[0][0],
            "refused as over budget": sql(shop.database, entries('"over_budget"'))[0][0],
        }


def show(backend, figures):
    kills = figures.pop("kills")
    print(f"{backend}: {sum(counts.total() for counts in kills.values())} kills")
    print(f"  {'':28}" + "".join(f"{role:>9}" for role in [*kills, "all"]))
    for fate in FATES:
        counts = [kills[role][fate] for role in kills]
        print(f"  {fate:28}" + "".join(f"{count:9}" for count in [*counts, sum(counts)]))
    print("  " + ", ".join(f"{count} {what}" for what, count in figures.items()))
    print(
        "  No second effect, none unbooked, no overspending, nothing acknowledged lost; verified."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=1000, help="on each database")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=["sqlite", "postgres"])
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    logging.getLogger("earmark").setLevel(logging.CRITICAL)
    # A dead twin never answers, and a dead server is back at once.
    guard.WAIT_FOR_TWIN, client.PAUSES = 0.01, (0.0,) * 100
    for backend in [options.only] if options.only else ["sqlite", "postgres"]:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            database = str(folder / "earmark.db")
            if backend == "postgres":
                server = stack.enter_context(postgres.server())
                database = stack.enter_context(postgres.schema(server))
            figures = Trial(database, folder, options.seed).run(options.kills)
        if options.json:
            print(json.dumps(figures))
        else:
            show(backend, figures)


if __name__ == "__main__":
    main()
