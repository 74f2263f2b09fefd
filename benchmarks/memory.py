"""Whether a worker grows as it works."""

import subprocess
import sys

from harness import DATABASES, Row
from jobs import check_drained, deliver, opened

WATCHED = """
import itertools, os, subprocess, sys
import earmark

ran, marks = itertools.count(1), {int(n) for n in sys.argv[2:]}

@earmark.handler("empty")
def empty(job):
    if next(ran) in marks:
        subprocess.run(["ps", "-o", "rss=", "-p", str(os.getpid())], check=True)

earmark.Worker(earmark.connect(sys.argv[1]), [empty], concurrency=32).drain()
"""


def memory(bench, kind):
    ledger, url = opened(bench, kind)
    jobs = bench.size(100_000, 1000)
    deliver(ledger, jobs)
    command = [sys.executable, "-c", WATCHED, url, str(jobs // 10), str(jobs)]
    early, late = map(int, subprocess.check_output(command).split())
    check_drained(ledger)
    return Row(
        f"a worker's growth in memory from job {jobs // 10:,} to job {jobs:,} ({kind})",
        [100 * (late - early) / early],
        "%",
        at_most=10,
        note=f"{early / 1024:.0f} MB, then {late / 1024:.0f} MB",
    )


def measure(bench):
    for kind in DATABASES:
        yield memory(bench, kind)
