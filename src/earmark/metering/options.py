"""The settings that a transport and a gateway share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from earmark.values.amount import Amount
from earmark.values.errors import InvalidInput, shown

UNIT = "USD"
MAX_TOKENS = 10**9
FREE_STATUSES = (500, 503, 529)
"""A provider's own errors. A 502 or 504 comes from a proxy, behind which the model may have run."""

Prices = Mapping[str, Mapping[str, Decimal | int | float | str]]


class Options:
    """Checked settings. `Transport` explains each."""

    def __init__(
        self,
        *,
        prices: Prices | None = None,
        max_output_tokens: int | None = None,
        max_input_tokens: int | None = None,
        hosted_allowance: Amount | str | None = None,
        estimate: bool = True,
        fit: bool = False,
        free_statuses: Iterable[int] = FREE_STATUSES,
    ) -> None:
        self.prices = prices or {}
        self.max_output_tokens = count(max_output_tokens, "max_output_tokens")
        self.max_input_tokens = count(max_input_tokens, "max_input_tokens")
        self.allowance = None if hosted_allowance is None else Amount.parse(hosted_allowance)
        if self.allowance and self.allowance.unit != UNIT:
            raise InvalidInput(f"Models are priced in {UNIT}. Give hosted_allowance in that.")
        self.estimate, self.fit = estimate, fit
        self._free_statuses = _statuses(free_statuses)

    def is_free(self, status: int) -> bool:
        """Whether an answer with this status shows that the model did no work."""
        # 408 and 499 are timeouts, and a 303 points to a result.
        refused = 300 <= status < 500 and status not in (303, 408, 499)
        return refused or status in self._free_statuses


def count(value: Any, name: str) -> int | None:
    if value is not None and (type(value) is not int or not 0 < value <= MAX_TOKENS):
        raise InvalidInput(f"{name} is {shown(value)}. Give a whole number, from 1 to 10^9.")
    return value


def _statuses(given: object) -> frozenset[int]:
    statuses: list[Any] = list(given) if isinstance(given, Iterable) else [None]
    if not all(isinstance(status, int) and 300 <= status <= 599 for status in statuses):
        raise InvalidInput(
            f"free_statuses is {shown(given)}. Give a list of HTTP statuses from 300 to 599, as "
            "in [500, 503]."
        )
    return frozenset(statuses)
