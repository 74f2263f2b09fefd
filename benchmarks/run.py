"""Run the benchmarks, and print one table of medians and ranges. One that fails stops no other."""

import argparse
import importlib
import sys
import time
import traceback

from harness import Bench

NAMES = [
    # These measure only memory.
    *("audit", "memory", "statements"),
    # These share one long history, in this order, since the later ones add calls and rules to it.
    *("backtest", "search", "growth", "console", "rules"),
    *("calls", "metering", "production", "gateway", "peers", "server", "jobs", "deliver"),
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(NAMES)}")
    parser.add_argument("--scale", type=float, default=1, help="shrink every size, as in 0.01")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"There is no benchmark {min(unknown)}.")
    print("| measure | median (range) | target | notes |\n|---|---|---|---|")
    failed = []
    with Bench(options.scale, options.rounds) as whole_run:
        for name in sorted(options.names or NAMES, key=NAMES.index):
            started = time.monotonic()
            try:
                with Bench(options.scale, options.rounds, whole_run) as bench:
                    for row in importlib.import_module(name).measure(bench):
                        print(row, flush=True)
            except Exception:
                traceback.print_exc()
                failed.append(name)
            print(f"== {name}: {time.monotonic() - started:.0f} s", file=sys.stderr)
    sys.exit(f"Failed: {' '.join(failed)}" if failed else 0)
