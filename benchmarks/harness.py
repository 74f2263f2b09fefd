"""What every benchmark shares: fresh databases, contenders that take turns, and one table.

A benchmark is a module with `measure(bench)`, which yields `Row`s.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import postgres

DATABASES = ("sqlite", "postgres")


@dataclass
class Row:
    """One measure, with a value from each round. Give `at_most` or `at_least` for a target."""

    measure: str
    values: list[float]
    unit: str = "x"
    at_most: float | None = None
    at_least: float | None = None
    note: str = ""

    def __str__(self):
        median = statistics.median(self.values)
        result = f"{_number(median)} {self.unit}"
        if len(self.values) > 1:
            result += f" ({_number(min(self.values))} to {_number(max(self.values))})"
        target = ""
        if self.at_most is not None:
            target = f"at most {self.at_most:g}: {'met' if median <= self.at_most else 'MISSED'}"
        if self.at_least is not None:
            target = f"at least {self.at_least:g}: {'met' if median >= self.at_least else 'MISSED'}"
        return f"| {self.measure} | {result} | {target} | {self.note} |"


def _number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


class Bench(ExitStack):
    def __init__(self, scale, rounds, whole_run=None):
        super().__init__()
        self.scale, self.rounds = scale, rounds
        self.whole_run = whole_run or self
        """It keeps what several benchmarks share."""
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="earmark-")))
        self._server = None
        self._numbers = count()

    def size(self, full, least=10):
        """A count of things, shrunk by --scale."""
        return max(least, int(full * self.scale))

    @property
    def postgres_server(self):
        if self._server is None:
            self._server = self.enter_context(postgres.server())
        return self._server

    def database(self, kind):
        """The address of an empty ledger."""
        if kind == "postgres":
            return self.enter_context(postgres.schema(self.postgres_server))
        return str(self.folder / f"{next(self._numbers)}.db")

    def take_turns(self, **contenders):
        """Call each contender once a round, after one round to warm up, and collect its values."""
        values = {name: [] for name in contenders}
        for _ in range(self.rounds + 1):
            for name, contender in contenders.items():
                values[name].append(contender())
        return {name: measured[1:] for name, measured in values.items()}


def seconds_each(step, times):
    started = time.perf_counter()
    for _ in range(times):
        step()
    return (time.perf_counter() - started) / times


def ratios(tops, bottoms):
    """Round by round, so that a slow moment weighs on both sides."""
    return [top / bottom for top, bottom in zip(tops, bottoms, strict=True)]


def micros(values):
    return f"{statistics.median(values) * 1e6:,.0f} µs"


def peak_megabytes(*command, output=os.devnull):
    """Run a command to its end, and return its peak resident memory."""
    # A small parent, since a child's peak starts from the size of the process that forked it.
    program = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[2:], check=True, stdout=open(sys.argv[1], 'wb'));"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    words = [sys.executable, "-c", program, *map(str, [output, *command])]
    peak = int(subprocess.check_output(words))
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6
