"""What the providers document about their models, and genai-prices does not carry.

A model is named here by its id in genai-prices.
"""

from __future__ import annotations

import re
from decimal import Decimal

_OPENAI = re.compile(r"(chat)?gpt-(?!oss)|o\d|codex-|computer-use")
_NOT_REASONING = re.compile(r"(chat)?gpt-[34]")

_IMAGE_TOKENS = {
    # The most for one image at low, high, original and automatic detail.
    r"gpt-6-astra|gpt-5\.6(-\w+)?": (308, 3000, 36_000, 36_000),
    r"gpt-5\.5": (308, 3000, 12_000, 12_000),
    r"gpt-5\.4(-mini|-nano)?": (7373, 3000, 12_000, 3000),
    r"gpt-5\.2": (7373,) * 4,
    r"gpt-4\.1-mini": (9954,) * 4,
    r"gpt-5(\.1)?": (70, 1190, 1190, 1190),
    r"gpt-4o(-2024-05-13)?|gpt-4\.1": (85, 1445, 1445, 1445),
    r"o1|o3": (75, 1275, 1275, 1275),
    r"gpt-4o-mini": (2833, 48_169, 48_169, 48_169),
}
_DETAILS = ("low", "high", "original", "auto")
_LARGEST_IMAGE = max(map(max, _IMAGE_TOKENS.values()))
_CLAUDE_BEFORE_4_7 = re.compile(r"claude-(v1|2|3-|[a-z]+-4([-.][0-6])?$)")

_RATES_12H = {r"gpt-6\.1-terra": Decimal("2.5"), r"gpt-6\.[23]-(astra|sol)": Decimal(2)}
DEAREST_12H = max(_RATES_12H.values())


def is_openais(model: str) -> bool:
    return bool(_OPENAI.match(model))


def reads_max_tokens(model: str) -> bool:
    """OpenAI's reasoning models refuse the older name of a chat's bound."""
    return not is_openais(model) or bool(_NOT_REASONING.match(model))


def image_tokens(model: str, detail: str) -> int | None:
    """The most tokens that one image becomes, if its maker says."""
    if model.startswith("claude"):
        return 1568 if _CLAUDE_BEFORE_4_7.match(model) else 4784
    if not is_openais(model):
        return None
    for pattern, tokens in _IMAGE_TOKENS.items():
        if re.fullmatch(pattern, model):
            # OpenAI's own rounding can add a token.
            return 1 + (tokens[_DETAILS.index(detail)] if detail in _DETAILS else max(tokens))
    return 1 + _LARGEST_IMAGE


def multiple_for_12h(model: str) -> Decimal | None:
    """A 12-hour cache write's rate, as a multiple of the input's."""
    return next((rate for pattern, rate in _RATES_12H.items() if re.match(pattern, model)), None)


def usual_bound(model: str) -> int:
    """A bound for a request that has none. A provider refuses one above the model's maximum."""
    if not is_openais(model):
        return 8192
    if re.match(r"gpt-3|gpt-4($|-)|gpt-4o-2024-05", model):
        return 4096
    return 16_384 if re.search(r"4o|4\.5|chat|gpt-5\.3$", model) else 32_000
