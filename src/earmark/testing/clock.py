"""Time that moves only when told."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta

from earmark.values.clock import instant


class ManualClock:
    """A clock for `connect(url, clock=)`, on either database. By default it starts at the present."""

    def __init__(self, start: datetime | None = None) -> None:
        self.set(start or datetime.now(UTC))

    def now(self) -> datetime:
        """Its time, in UTC."""
        return self._now

    def set(self, moment: datetime) -> None:
        """Jump to a moment, forward or back."""
        self._now = instant(moment)

    def advance(self, by: timedelta | float) -> None:
        """Move by a timedelta, or by seconds."""
        self.set(self._now + (by if isinstance(by, timedelta) else timedelta(seconds=by)))
