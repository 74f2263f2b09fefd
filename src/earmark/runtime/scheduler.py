"""The chore that turns due schedules into events."""

from __future__ import annotations

from earmark.admission.schedules import fire_schedules
from earmark.runtime.run import Run, log


async def fire(run: Run) -> bool:
    firings = await run.session.run(fire_schedules)
    for firing in firings:
        if firing.missed:
            log.warning("The schedule %s missed ticks: %s.", firing.schedule, firing.missed)
        if firing.decision:
            log.info("The schedule %s ticked: %s.", firing.schedule, firing.decision.outcome)
    return bool(firings)
