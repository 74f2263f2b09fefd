"""The memory that `earmark match` takes for a long statement."""

import sys
import time
from datetime import UTC, datetime, timedelta

from harness import DATABASES, Row, peak_megabytes

import earmark

START = datetime(2026, 3, 1, tzinfo=UTC)
# It exits with 1 when it has found differences, and these statements have them.
MATCH = """
import sys
from earmark.cli import main
try:
    main(sys.argv[1:])
except SystemExit as stop:
    sys.exit(stop.code != 1)
"""


def measure(bench):
    rows = bench.size(100_000, 1000)
    file = bench.folder / "statement.csv"
    with file.open("w") as statement:
        print(
            "created_utc,currency,gross,reporting_category,source_id,refund_metadata[earmark_key]",
            file=statement,
        )
        for n in range(rows):
            at = START + timedelta(seconds=20 * n)
            print(f"{at:%F %T},usd,-{n + 1}.50,refund,re_{n:024d},{n:032x}", file=statement)
    for kind in DATABASES:
        url = bench.database(kind)
        with earmark.connect(url) as ledger:
            ledger.set_budget("shop")
            # A row that differs is kept until the end, so this is the worst case.
            for n in range(0, rows, 100):
                ledger.record("shop", "1 USD", action="refund", reference=f"re_{n:024d}", at=START)
        command = ["match", file, "--budget", "shop", "--from", "2026-03", "--to", "2026-03"]
        started = time.perf_counter()
        peaks = [
            peak_megabytes(sys.executable, "-c", MATCH, *command, "--db", url, *form)
            for form in ([], ["--json"])
        ]
        yield Row(
            f"peak memory of `match`, with {rows:,} rows that all differ ({kind})",
            [max(peaks)],
            "MB",
            at_most=200,
            note=f"{(time.perf_counter() - started) / 2:.1f} s",
        )
