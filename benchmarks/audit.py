"""The memory that the real `verify` and `export` commands need on a long history."""

import sys
import time

from harness import DATABASES, Row, peak_megabytes
from history import long_history

COMMANDS = (["verify"], ["export"], ["export", "--json"], ["export", "journal"])


def measure(bench):
    for kind in DATABASES:
        # A task has counters of its own, all of which `verify` must work out again.
        url, count = long_history(bench, kind)
        for words in COMMANDS:
            started = time.perf_counter()
            # It raises if the command fails, as `verify` does on any difference.
            peak = peak_megabytes(sys.executable, "-m", "earmark.cli", *words, "--db", url)
            yield Row(
                f"{kind}: peak memory of `{' '.join(words)}`, on {count:,} operations, events and tasks",
                [peak],
                "MB",
                at_most=200,
                note=f"{time.perf_counter() - started:,.0f} s",
            )
