"""The most that a request can cost, and what to book for each way that its answer can end."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from earmark.metering.api import Api, Ask, Json, Report, Used, id_of, whole
from earmark.metering.options import UNIT
from earmark.metering.prices import PriceList, Rates, Tariff
from earmark.values.amount import ONE, Amount, from_micros
from earmark.values.records import replace

log = logging.getLogger("earmark")

TOKENS = "tokens"
UNSEEN_TOKENS = 200
"""Output that an estimate adds for reasoning that a stream does not show: at once, and each second."""
_NOT_WORK = ("cost", "time", "latency", "second", "_ms")
"""Some servers put timings, and a price of their own, among the counts."""


@dataclass(frozen=True)
class WorstCase:
    """What is held for a request. `bound` is on each of its answers."""

    ask: Ask
    rates: Rates
    inputs: int
    bound: int
    allowance: int
    """Millionths of a dollar, for hosted work."""

    @property
    def outputs(self) -> int:
        return (self.bound + self.ask.extra_outputs) * self.ask.answers

    @property
    def micros(self) -> int:
        return self.rates.micros(self.inputs, self.outputs) + self.allowance

    def amounts(self) -> list[Amount]:
        """In dollars, and then in tokens. A path that only an allowance covers has no tokens."""
        return _amounts(self.micros, self.inputs + self.outputs)[: 2 if self.inputs else 1]

    def within(self, held: Iterable[Amount]) -> WorstCase:
        """The same request with the highest bound that `held` covers in every unit."""
        outputs, rates = self.outputs, self.rates
        for amount in held:
            if amount.unit == TOKENS:
                outputs = min(outputs, amount.micros // ONE - self.inputs)
            elif rates.output:
                left = amount.micros - self.allowance - rates.request - self.inputs * rates.input
                outputs = min(outputs, int(left // rates.output))
        return replace(self, bound=outputs // self.ask.answers - self.ask.extra_outputs)


@dataclass(frozen=True)
class Charge:
    """What to commit. `result` is kept with the operation, so it has only counts and ids."""

    micros: int
    tokens: int
    estimate: bool
    result: Json = field(default_factory=dict)
    reference: str | None = None

    def amounts(self) -> list[Amount]:
        return _amounts(self.micros, self.tokens)


def _amounts(micros: int, tokens: int) -> list[Amount]:
    return [from_micros(micros, UNIT), from_micros(tokens * ONE, TOKENS)]


@dataclass(frozen=True)
class Pricing:
    """Where one request's prices come from."""

    prices: PriceList
    url: str
    flavor: str
    model: str
    tariff: Tariff
    """That of the model which was asked for."""
    fixed: bool
    """The user priced this very deployment, so no name in an answer overrides it."""
    at: datetime

    def answered(self, answer: Json) -> tuple[Tariff, bool]:
        """The prices of the model that answered, and whether they are surely its own."""
        asked, name = self.tariff, answer.get("model")
        # A reseller's variant, as in gpt-4o:extended, answers under the plain model's name.
        as_asked = ("", self.model, self.model.partition(":")[0])
        if self.fixed or not isinstance(name, str) or name in as_asked:
            return asked, True
        if (found := self.prices.find(name, self.url)) is None:
            one, other = name.lower(), self.model.lower()
            return asked, asked.own or one in other or other in one
        # An answer names a dated version, where the user may have priced the model's plain name.
        if found.own or (asked.own and asked.listed in (None, found.listed)):
            return found if found.own else asked, True
        self.prices.note_answer(self.model, self.url, name)
        plain = self.prices.find(found.name, self.url)
        return plain if plain and plain.own else found, True


@dataclass(frozen=True)
class Bill:
    """One request's charges. A path that only an allowance covers has no `pricing`."""

    api: Api
    worst: WorstCase
    pricing: Pricing | None

    def unseen(self, report: Report) -> Charge:
        """Nothing says how much of the work was done, so all of it is taken as done."""
        worst = self.worst
        return self._charge(report, worst.micros, worst.inputs + worst.outputs, estimate=True)

    def filtered(self) -> Charge:
        """The prompt was read, and nothing was written."""
        return Charge(self.worst.rates.micros(self.worst.inputs, 0), self.worst.inputs, True)

    def cut_short(self, report: Report, seconds: float) -> Charge:
        """A stream that stopped early: its input, the output seen, and a margin for the rest."""
        worst, ask = self.worst, self.worst.ask
        if (pricing := self.pricing) is None:
            return self.unseen(report)
        tariff, _ = pricing.answered(report.answer)
        rates, inputs = tariff.dearest(ask, worst.inputs, pricing.at), worst.inputs
        seen, micros = report.shown, rates.micros(inputs, 0)
        if report.answer.get("usage") and (read := self._read(pricing, tariff, report.answer)):
            used, micros = read
            inputs, paid_for = used.counts["input_tokens"], used.counts.get("output_tokens", 0)
        else:
            paid_for = 0
        margin = math.ceil(UNSEEN_TOKENS * (1 + seconds)) * ask.answers
        outputs = max(min(max(seen, paid_for) + margin, worst.outputs), paid_for)
        micros += math.ceil((outputs - paid_for) * rates.output) + worst.allowance
        return self._charge(report, micros, inputs + outputs, estimate=True)

    def reported(self, report: Report) -> Charge:
        """A whole answer. It is exact only if all of its usage is understood and has a price."""
        if (pricing := self.pricing) is None:
            return self.unseen(report)
        tariff, sure = pricing.answered(report.answer)
        if (read := self._read(pricing, tariff, report.answer)) is None:
            return self.unseen(report)
        (used, micros), worst = read, self.worst
        tokens = used.counts["input_tokens"] + used.counts.get("output_tokens", 0)
        unknown = dict(self._unknown(report.answer["usage"]))
        if (
            used.incomplete
            or worst.ask.unpriced
            or tariff.lacks_a_fee(used, pricing.at)
            or any("token" not in name for name in unknown)
        ):
            micros, sure = max(micros, worst.micros), False
        elif unknown:
            extra = math.ceil(sum(unknown.values()) * max(worst.rates.input, worst.rates.output))
            micros, sure = max(micros, min(micros + extra, worst.micros)), False
        elif used.cached_for_12h and not tariff.knows_12h():
            sure = False
        result: Json = used.counts | {"cache_write_12h_tokens": used.cached_for_12h}
        return self._charge(report, micros, tokens, not sure, result | {"items": used.items})

    def _read(self, pricing: Pricing, tariff: Tariff, answer: Json) -> tuple[Used, int] | None:
        try:
            counts = pricing.prices.counts(answer, pricing.flavor, tariff)
            _add_what_totals_show(counts, answer["usage"])
            used = self.api.used(self.worst.ask, answer, counts)
            return used, tariff.micros(used, pricing.at)
        except Exception as error:
            log.warning("A model's usage could not be priced (%s).", type(error).__name__)
            return None

    def _unknown(self, usage: Json) -> Iterator[tuple[str, int]]:
        for name, value in usage.items():
            if name in self.api.counts or any(word in name for word in _NOT_WORK):
                continue
            if isinstance(value, dict):
                yield from self._unknown(value)
            elif type(value) in (int, float) and value > 0:
                yield name, math.ceil(min(value, 10**12))

    def _charge(
        self, report: Report, micros: int, tokens: int, estimate: bool, result: Json | None = None
    ) -> Charge:
        ask = self.worst.ask
        hosted = {"hosted": bool(ask.hosted), "keeps_hosted": ask.keeps_hosted}
        facts = {"items": report.items} | (result or {}) | hosted
        kept = {name: fact for name, fact in facts.items() if fact}
        return Charge(micros, tokens, estimate, kept, id_of(report.answer))


def _add_what_totals_show(counts: dict[str, int], usage: Json) -> None:
    """Some servers count reasoning apart from the output, and only their total shows it."""
    if "output_tokens" not in counts:
        counts["input_tokens"] = max(counts["input_tokens"], whole(usage.get("total_tokens")))
        return
    said = whole(usage.get("completion_tokens", usage.get("output_tokens")))
    reasoning = counts.get("output_reasoning_tokens") or whole(usage.get("reasoning_tokens"))
    if total := whole(usage.get("total_tokens")):
        counts["output_tokens"] = max(said, total - counts["input_tokens"])
    if reasoning > counts["output_tokens"]:
        counts["output_tokens"] += reasoning
