"""Counters worked out afresh, beside the stored ones."""

from __future__ import annotations

from collections.abc import Iterator

import apsw

from earmark.spending.meters import Totals, grant_id
from earmark.spending.records import Budget
from earmark.store.table import Row
from earmark.values.amount import from_micros
from earmark.values.clock import from_epoch, stamp
from earmark.values.names import MAX_INTEGER

_FIGURES = ("held", "committed", "released")
_ADD = "INSERT INTO totals VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET " + ", ".join(
    f"{name} = {name} + excluded.{name}" for name in _FIGURES
)


class Recount:
    """There can be millions of tasks and windows, so sums spill to a temporary file."""

    def __init__(self) -> None:
        self._owners: dict[str, str] = {}
        self._scratch = apsw.Connection("")
        self._scratch.execute(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000;"
            "CREATE TABLE totals (budget, ends, unit, span, stored, held, committed, released, "
            "PRIMARY KEY (budget, ends, unit, span, stored)) WITHOUT ROWID; BEGIN"
        ).fetchall()

    def add(self, totals: Totals) -> None:
        # Only an edited operation can be too large to bind, and it differs either way.
        rows = [(*key, 0, *(min(f, MAX_INTEGER) for f in sums)) for key, sums in totals.items()]
        self._scratch.executemany(_ADD, rows)

    def name_meters(self, budget: Budget) -> None:
        """Learn what to call the meters whose names are digests."""
        if budget.meter:
            self._owners[budget.meter] = budget.path
        for rule in budget.rules:
            self._owners[rule.meter] = f"the rule {rule.name} of {budget.path}"

    def add_stored(self, counters: list[Row]) -> None:
        self._scratch.executemany(_ADD, [(*row[:4], 1, *row[4:]) for row in counters])

    def differences(self) -> Iterator[str]:
        sums = ", ".join(f"sum({f} * stored), sum({f} * (1 - stored))" for f in _FIGURES)
        sql = f"SELECT budget, ends, unit, span, {sums} FROM totals GROUP BY 1, 2, 3, 4"
        for budget, ends, unit, span, *figures in self._scratch.execute(sql):
            for name, stored, counted in zip(_FIGURES, figures[::2], figures[1::2], strict=True):
                if stored != counted:
                    yield (
                        f"The counter of {self._owner(budget)}{_window(span, ends)} has "
                        f"{from_micros(stored, unit)} {name}, but its operations add up to "
                        f"{from_micros(int(counted), unit)}."
                    )

    def close(self) -> None:
        self._scratch.close(force=True)

    def _owner(self, meter: str) -> str:
        if meter.startswith("/"):
            return f"the grant {grant_id(meter)}"
        path, mark, rest = meter.partition("//")
        name, _, value = rest.partition("/")
        owner = self._owners.get(path + mark + name) or (f"{path} ({name})" if name else path)
        return f"{owner}, for the labels with the digest {value}," if value else owner


def _window(span: str, ends: int) -> str:
    try:
        return f" for the {span} that ends at {stamp(from_epoch(ends))}"
    except OverflowError:
        return ""
