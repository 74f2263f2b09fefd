"""Far more records than a test has time to make, and a cap on the memory that handles them."""

import gc
import re
import resource
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

from support.sql import sql


def multiply(database, table, times, where="1 = 1", **columns):
    """Add copies of a SQLite table's one row. `columns` are SQL, in which `n` counts from 1."""
    names = [name for _, name, *_ in sql(database, f"PRAGMA table_info({table})")]
    values = ", ".join(columns.get(name, f'"{name}"') for name in names)
    sql(
        database,
        f"WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT {times}) "
        f"INSERT INTO {table} SELECT {values} FROM (SELECT * FROM {table} WHERE {where}), numbers",
    )


def multiply_operation(database, times, where="1 = 1", **columns):
    unique = {"id": "id || '.' || n", "approval_id": "approval_id || '.' || n"}
    multiply(database, "operations", times, where, **unique, **columns)


@contextmanager
def capped(mib):
    """Let this process grow by so many MiB, and then fail with MemoryError. Only Linux enforces it."""
    if sys.platform != "linux":
        yield
        return
    gc.collect()
    used = int(re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 2**10
    before = resource.getrlimit(resource.RLIMIT_DATA)
    # A thread's whole stack counts, and a machine with more cores starts more threads.
    stack = threading.stack_size(2**19)
    resource.setrlimit(resource.RLIMIT_DATA, (used + mib * 2**20, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)
        threading.stack_size(stack)
