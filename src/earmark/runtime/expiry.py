"""The chore that frees the money of reservations that were never dispatched."""

from __future__ import annotations

from earmark.runtime.run import Run, log
from earmark.spending.due import release_expired


async def release(run: Run) -> bool:
    if released := await run.session.run(release_expired):
        log.info("Expired reservations released: %d.", released)
    return bool(released)
