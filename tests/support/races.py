"""Starting several callers at the same moment."""

import threading
from concurrent.futures import ThreadPoolExecutor

import earmark


def race(*callers):
    """Each caller's result, or the EarmarkError that it raised."""
    barrier = threading.Barrier(len(callers))

    def run(caller):
        barrier.wait(30)
        try:
            return caller()
        except earmark.EarmarkError as refusal:
            return refusal

    with ThreadPoolExecutor(len(callers)) as threads:
        return list(threads.map(run, callers))
