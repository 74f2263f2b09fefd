"""Finding a model's prices: the user's own, or those that genai-prices lists."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from genai_prices import Usage
from genai_prices.data_snapshot import DataSnapshot, find_provider_by_id, get_snapshot
from genai_prices.types import ClauseEquals, ModelInfo, ModelPrice, Provider, TieredPrices

from earmark.metering import models
from earmark.metering.api import Ask, Json, Used
from earmark.metering.options import Prices
from earmark.values.amount import ONE, exact_number
from earmark.values.errors import InvalidInput, shown
from earmark.values.records import replace

_RATE_12H = "cache_write_12h_mtok"
"""A price that users may give, and that genai-prices has no name for."""
_FEES = ("web_searches", "storage_searches")
_REMEMBERED = 1000


@dataclass(frozen=True)
class Rates:
    """Millionths of a dollar for each token in, each token out, and the request itself."""

    input: Decimal = Decimal(0)
    output: Decimal = Decimal(0)
    request: Decimal = Decimal(0)

    def micros(self, inputs: int, outputs: int) -> int:
        return math.ceil(inputs * self.input + outputs * self.output + self.request)


@dataclass(frozen=True)
class Tariff:
    """One model's prices. `listed` is its entry in genai-prices, even if the user priced it."""

    model: ModelInfo
    listed: ModelInfo | None = None
    provider: Provider | None = None
    """Whose list that entry is in."""
    own: bool = False
    own_12h: Decimal | None = None

    @property
    def name(self) -> str:
        """The model's usual name, with no reseller's prefix."""
        return (self.listed or self.model).id.lower().rpartition("/")[2]

    def dearest(self, ask: Ask, inputs: int, at: datetime) -> Rates:
        """The dearest rates that could apply to a request."""
        # A provider may serve a request at its standard tier instead of the one asked for.
        lists = [self.model.get_prices(at, ask.tier), self.model.get_prices(at)]
        dearest = {"input": Decimal(-1), "output": Decimal(-1), "requests_kcount": Decimal(0)}
        for key, price in [item for prices in lists for item in vars(prices).items()]:
            if price is None or (key.startswith("cache_write") and not ask.caches):
                continue
            if isinstance(price, TieredPrices):
                price = max([price.base, *(t.price for t in price.tiers if t.start < inputs)])
            if key == "input_mtok" and ask.caches_for_12h:
                price = max(price, self._rate_12h(price))
            if key.endswith("_mtok"):
                key = "output" if key.startswith("output") else "input"
            if key in dearest:
                dearest[key] = max(dearest[key], price)
        if dearest["input"] < 0 or (ask.bound_names and dearest["output"] < 0):
            raise _unpriced(self.model.id)
        # A price for a million tokens is also the millionths for one.
        output = max(dearest["output"], Decimal(0))
        return Rates(dearest["input"], output, dearest["requests_kcount"] * 1000)

    def micros(self, used: Used, at: datetime) -> int:
        prices, counts = self.model.get_prices(at, used.tier), dict(used.counts)
        extra = Decimal(0)
        if long := min(used.cached_for_12h, counts.get("cache_write_tokens", 0)):
            # These are priced as plain input, and the rest of their rate is added.
            counts["cache_write_tokens"] -= long
            plain = _at_size(prices.input_mtok, counts["input_tokens"])
            extra = long * (self._rate_12h(plain) - plain)
        return math.ceil(prices.calc_price(Usage(**counts))["total_price"] * ONE + extra)

    def lacks_a_fee(self, used: Used, at: datetime) -> bool:
        prices = self.model.get_prices(at, used.tier)
        return any(used.counts.get(f) and getattr(prices, f"{f}_kcount") is None for f in _FEES)

    def knows_12h(self) -> bool:
        return self.own_12h is not None or models.multiple_for_12h(self.name) is not None

    def _rate_12h(self, plain: Decimal) -> Decimal:
        if self.own_12h is not None:
            return self.own_12h
        return plain * (models.multiple_for_12h(self.name) or models.DEAREST_12H)


class PriceList:
    """The user's own prices, then those of the provider at a URL, or else of the model's maker."""

    def __init__(self, maker: str, prices: Prices) -> None:
        self._maker = maker
        self._own = {name.lower(): _own(name, rates) for name, rates in prices.items()}
        self._found: dict[tuple[str, str], Tariff | None] = {}
        self._snapshot: DataSnapshot | None = None
        self._answered_by: dict[tuple[str, str], str] = {}

    def provider_at(self, url: str) -> Provider | None:
        with suppress(LookupError):
            return get_snapshot().find_provider(None, None, url)
        return None

    def find(self, model: str, url: str) -> Tariff | None:
        # The user may replace genai-prices' data while the program runs.
        if self._snapshot is not get_snapshot() or len(self._found) > _REMEMBERED:
            self._snapshot, self._found = get_snapshot(), {}
        found, key = self._found, (model.lower(), url)
        if key not in found:
            found[key] = self._search(*key)
        return found[key]

    def tariffs(self, names: list[str], url: str) -> list[Tariff]:
        """The prices that a request to one of `names` may get. A request with none is refused."""
        names = [*names, *filter(None, (self._answered_by.get((name, url)) for name in names))]
        if found := [tariff for name in names if (tariff := self.find(name, url))]:
            return found
        raise _unpriced(names[0])

    def note_answer(self, asked: str, url: str, answered: str) -> None:
        """A deployment can serve a dearer model than its name says. Later holds allow for that."""
        if len(self._answered_by) > _REMEMBERED:
            self._answered_by = {}
        self._answered_by[asked, url] = answered

    def counts(self, answer: Json, flavor: str, tariff: Tariff) -> dict[str, int]:
        """Read usage as the API's maker writes it, and then as this model's provider does."""
        maker = get_snapshot().find_provider(None, self._maker, None)
        counts = vars(maker.extract_usage(answer, api_flavor=flavor)[1])
        if tariff.provider and tariff.provider is not maker and flavor != "default":
            with suppress(ValueError):
                theirs = vars(tariff.provider.extract_usage(answer, api_flavor=flavor)[1])
                counts |= {name: max(n, counts.get(name, 0)) for name, n in theirs.items()}
        return counts

    def _search(self, model: str, url: str) -> Tariff | None:
        listed, provider = self._listed(model, url)
        if (own := self._own.get(model)) is None:
            return Tariff(listed, listed, provider) if listed else None
        if listed is not None:
            # The user's rates for tokens do not make searches free.
            usual = vars(listed.get_prices(datetime.now(UTC)))
            fees = {key: fee for key, fee in usual.items() if key.endswith("_kcount")}
            prices = ModelPrice(**fees | vars(own.model.prices))
            own = replace(own, model=replace(own.model, prices=prices))
        return replace(own, listed=listed, provider=provider)

    def _listed(self, model: str, url: str) -> tuple[ModelInfo | None, Provider | None]:
        everyone = get_snapshot().providers
        if (server := self.provider_at(url)) is not None:
            return server.find_model(model, all_providers=everyone), server
        # A proxy may name a model by its provider, as in anthropic/claude-haiku-4-5.
        prefix, _, rest = model.partition("/")
        places = [(find_provider_by_id(everyone, self._maker), model)]
        places += [(find_provider_by_id(everyone, prefix), rest)] if rest else []
        places += [(p, model) for p in everyone if p.model_match and p.model_match.is_match(model)]
        for provider, name in places:
            if provider and (listed := provider.find_model(name, all_providers=everyone)):
                return listed, provider
        return None, None


def _at_size(price: Decimal | TieredPrices | None, inputs: int) -> Decimal:
    if isinstance(price, TieredPrices):
        return [price.base, *(tier.price for tier in price.tiers if tier.start < inputs)][-1]
    return price or Decimal(0)


def _own(name: str, given: Mapping[str, Any]) -> Tariff:
    try:
        rates = {key: exact_number(rate) for key, rate in given.items()}
        for_12h = rates.pop(_RATE_12H, None)
        prices = ModelPrice(**rates)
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
    model = ModelInfo(id=name, match=ClauseEquals(equals=name), prices=prices)
    return Tariff(model, own=True, own_12h=for_12h)


def _unpriced(model: str) -> InvalidInput:
    return InvalidInput(
        f"The price of {shown(model)} is not known, so it was not called. Check its name, upgrade "
        f"genai-prices, or set prices={{{shown(model)}: "
        "{'input_mtok': ..., 'output_mtok': ...}}."
    )
