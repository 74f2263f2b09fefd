"""What a model's request can cost at most, and what it did cost."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from genai_prices import Usage
from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ClauseEquals, ModelInfo, ModelPrice, TieredPrices

from earmark.values.amount import ONE, Amount, exact_number, from_micros
from earmark.values.errors import InvalidInput, shown

UNIT = "USD"
Prices = Mapping[str, Mapping[str, Decimal | int | float | str]]
Tier = dict[str, str]
"""What picks among a model's prices, such as {"service_tier": "priority"}."""


@dataclass(frozen=True, slots=True)
class Tariff:
    """One model's prices at the moment of a request."""

    model: ModelInfo
    window: int | None
    at: datetime

    def worst_case(self, inputs: int, outputs: int, tier: Tier, caches: bool) -> Amount:
        """Every token at the dearest rate that could apply to it."""
        # A provider may serve a request at its standard tier instead of the one asked for.
        lists = [self.model.get_prices(self.at, tier), self.model.get_prices(self.at)]
        dearest = {"input": Decimal(-1), "output": Decimal(-1), "requests_kcount": Decimal(0)}
        for key, price in [item for prices in lists for item in vars(prices).items()]:
            if price is None or (key.startswith("cache_write") and not caches):
                continue
            if isinstance(price, TieredPrices):
                price = max([price.base, *(t.price for t in price.tiers if t.start < inputs)])
            if key.endswith("_mtok"):
                key = "output" if key.startswith("output") else "input"
            if key in dearest:
                dearest[key] = max(dearest[key], price)
        if dearest["input"] < 0 or (outputs and dearest["output"] < 0):
            raise _unpriced(self.model.id)
        # A price for a million tokens is also the millionths for one.
        micros = inputs * dearest["input"] + outputs * dearest["output"]
        return from_micros(math.ceil(micros + dearest["requests_kcount"] * 1000), UNIT)

    def cost(self, usage: Usage, tier: Tier) -> Amount:
        total = self.model.get_prices(self.at, tier).calc_price(usage)["total_price"]
        return from_micros(math.ceil(total * ONE), UNIT)


class PriceList:
    """The user's own prices, then those of the provider at a URL, or else of the SDK's maker."""

    def __init__(self, maker: str, prices: Prices) -> None:
        self._maker = get_snapshot().find_provider(None, maker, None)
        self._own = {name.lower(): _own(name, rates) for name, rates in prices.items()}

    def tariff(self, model: str, url: str) -> Tariff:
        snapshot = get_snapshot()
        try:
            provider = snapshot.find_provider(None, None, url)
        except LookupError:
            provider = snapshot.find_provider(None, self._maker.id, None)
        try:
            listed = snapshot.find_provider_model(model, provider, None, None)[1]
        except LookupError:
            listed = None
        if (priced := self._own.get(model.lower(), listed)) is None:
            raise _unpriced(model)
        return Tariff(priced, listed.context_window if listed else None, datetime.now(UTC))

    def usage(self, answer: dict[str, Any], flavor: str) -> Usage:
        return self._maker.extract_usage(answer, api_flavor=flavor)[1]


def _own(name: str, rates: Mapping[str, Any]) -> ModelInfo:
    try:
        prices = ModelPrice(**{key: exact_number(rate) for key, rate in rates.items()})
        if prices.input_mtok is None:
            raise ValueError("input_mtok is missing")
        for key in rates:
            getattr(ModelPrice(), key)
        prices.calc_price(Usage())
    except (ValueError, AttributeError, TypeError) as error:
        raise InvalidInput(
            f"The prices of {shown(name)} cannot be used: {str(error).rstrip('.')}. Give US dollars "
            "for a million tokens, as in {'input_mtok': 3, 'output_mtok': 15}."
        ) from None
    return ModelInfo(id=name, match=ClauseEquals(equals=name), prices=prices)


def _unpriced(model: str) -> InvalidInput:
    return InvalidInput(
        f"The price of {shown(model)} is not known, so it was not called. Check its name, upgrade "
        f"genai-prices, or give the transport prices={{{shown(model)}: "
        "{'input_mtok': ..., 'output_mtok': ...}}."
    )
