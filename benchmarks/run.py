"""Run the benchmarks, and print one table of medians and ranges."""

import argparse
import importlib
from pathlib import Path

from harness import Bench

NAMES = sorted(
    file.stem for file in Path(__file__).parent.glob("*.py") if "\ndef measure(" in file.read_text()
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(NAMES)}")
    parser.add_argument("--scale", type=float, default=1, help="shrink every size, as in 0.01")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    print("| measure | median (range) | target | notes |\n|---|---|---|---|")
    for name in options.names or NAMES:
        with Bench(options.scale, options.rounds) as bench:
            for row in importlib.import_module(name).measure(bench):
                print(row, flush=True)
