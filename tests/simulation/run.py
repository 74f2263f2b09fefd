"""The long run: python tests/simulation/run.py --histories 20000 --database sqlite

It exits 1 if a promise breaks, or if the histories together miss a transition, outcome or refusal.
To read one history: --first-seed SEED --histories 1 --show
"""

import argparse
import multiprocessing
import os
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support import postgres

from simulation import databases
from simulation.auditor import GOALS
from simulation.history import Failure, live, transcript
from simulation.world import FAULTS

_GOALS = {**GOALS, "fault": list(FAULTS)}
AT_A_TIME = 50
"""Histories that one process is given at a time."""


class Tally:
    """What some histories did. `reached` counts the histories in which each thing happened."""

    def __init__(self):
        self.totals, self.reached = Counter(), Counter()

    def add(self, world):
        shops = set(world.shops.values())
        self.totals.update(
            histories=1,
            audited_requests=world.auditor.steps,
            operations=len(world.books.operations),
            effects=sum(len(shop.effects) for shop in shops),
            jobs=len(world.books.jobs),
            faults=world.faults.total(),
        )
        self.reached.update([*world.auditor.reached, *(("fault", name) for name in world.faults)])

    def missed(self):
        return [
            (k, goal) for k, goals in _GOALS.items() for goal in goals if not self.reached[k, goal]
        ]

    def report(self):
        lines = []
        for kind, goals in _GOALS.items():
            counts = [self.reached[kind, goal] for goal in goals]
            lines.append(f"{kind}: {sum(map(bool, counts))} of {len(goals)} reached, in histories")
            lines += [f"  {count:6,}  {goal}" for goal, count in zip(goals, counts, strict=True)]
        totals = (f"{count:,} {name.replace('_', ' ')}" for name, count in self.totals.items())
        return "\n".join([*lines, ", ".join(totals)])


def run(seeds, server, show=False):
    """The tally of these seeds' histories, and what each failure said. `server` is PostgreSQL's."""
    tally, failures = Tally(), {}
    with databases.postgresql(server) if server else databases.sqlite() as database:
        for seed in seeds:
            try:
                world = live(seed, database)
            except Failure as error:
                world, failures[seed] = error.world, str(error)
            tally.add(world)
            if show:
                print(*transcript(world), sep="\n")
    return tally, failures


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--histories", type=int, default=20_000)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--processes", type=int, default=os.cpu_count())
    parser.add_argument("--show", action="store_true", help="print each step, and no tally")
    given = parser.parse_args(arguments)
    tally, failures, started = Tally(), 0, time.monotonic()
    seeds = range(given.first_seed, given.first_seed + given.histories)
    shares = [seeds[start : start + AT_A_TIME] for start in range(0, len(seeds), AT_A_TIME)]
    with ExitStack() as stack:
        server = stack.enter_context(postgres.server()) if given.database == "postgres" else None
        each = map
        if len(shares) > 1 and given.processes > 1 and not given.show:
            pool = ProcessPoolExecutor(given.processes, multiprocessing.get_context("spawn"))
            each = stack.enter_context(pool).map
        for part, failed in each(partial(run, server=server, show=given.show), shares):
            tally.totals.update(part.totals)
            tally.reached.update(part.reached)
            failures += len(failed)
            for seed, words in failed.items():
                options = f"--database {given.database} --first-seed {seed} --histories 1 --show"
                print(f"{words}\nReplay it: python tests/simulation/run.py {options}", flush=True)
    missed = [] if given.show else tally.missed()
    if not given.show:
        print(tally.report())
    seconds = time.monotonic() - started
    print(f"{given.database}: {failures} failed, {len(missed)} not reached, {seconds:.0f} s")
    return 1 if failures or missed else 0


if __name__ == "__main__":
    sys.exit(main())
