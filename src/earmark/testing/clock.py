"""Time that moves only when told."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta

from earmark.values.clock import instant


class ManualClock:
    """A clock for `connect(url, clock=)`, on either database.

    It begins at `start`, which is by default the present, and moves only when it is told to.
    """

    def __init__(self, start: datetime | None = None) -> None:
        self.set(start or datetime.now(UTC))

    def now(self) -> datetime:
        """Its time, in UTC."""
        return self._now

    def set(self, moment: datetime) -> None:
        """Jump to `moment`, forward or back."""
        self._now = instant(moment)

    def advance(self, by: timedelta | float) -> None:
        """Move on `by` a timedelta, or a number of seconds."""
        self.set(self._now + (by if isinstance(by, timedelta) else timedelta(seconds=by)))
