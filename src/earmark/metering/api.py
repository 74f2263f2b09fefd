"""What the meter needs to know of a provider's API, in terms that no provider owns."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic_core import from_json, to_json

Json = dict[str, Any]
Tier = dict[str, str]
"""What picks among a model's prices, such as {"service_tier": "priority"}."""

_ID = re.compile(r"[\w.:-]{1,200}", re.ASCII)


@dataclass(slots=True)
class Ask:
    """What a request asks of a model, as far as its cost goes."""

    bound_names: tuple[str, ...] = ()
    """The fields that can bound an answer, the usual one first. Embeddings have none."""
    answers: int = 1
    extra_outputs: int = 0
    """Tokens that may be billed as output beyond the bound of each answer."""
    thinking: int = 0
    """A thinking budget, which the bound must stay above."""
    tier: Tier = field(default_factory=dict)

    images: list[str] = field(default_factory=list)
    """The detail at which each image is to be read."""
    image_bytes: int = 0
    """The part of the request that is images' data, and so not text."""
    extra_inputs: int = 0
    """Tokens for the definitions of built-in tools, which the provider adds to the prompt."""
    unsized: bool = False
    """Some input, such as a file, has a size that nothing here shows."""
    previous: str | None = None
    """The stored response that it continues."""
    items: set[str] = field(default_factory=set)
    """The stored parts of earlier responses that it gives by id alone."""
    window: int | None = None
    caches: bool = True
    caches_for_12h: bool = False

    hosted: list[str] = field(default_factory=list)
    """Work that the provider does, and bills, beyond one answer."""
    keeps_hosted: bool = False
    """A later request that continues this one has its hosted tools, without naming them."""
    unpriced: bool = False
    """It may bring a fee that nothing in the answer would show."""

    streams: bool = False
    hides_usage: bool = False
    """The caller did not ask for a stream's usage, and may not expect a chunk of it."""

    def add_image(self, detail: object, data: object) -> None:
        self.images.append(str(detail or "auto"))
        self.image_bytes += len(data) if isinstance(data, str) else 0

    def add_unknown(self, kind: str) -> None:
        """What a new kind of tool or input costs is not known, so it is never taken as free."""
        self.hosted.append(kind)
        self.unpriced = True


@dataclass(slots=True)
class Report:
    """What an answer has said so far. `answer` has the shape of an unstreamed one."""

    answer: Json = field(default_factory=dict)
    final: bool = False
    failed: bool = False
    """The provider ended the stream with an error of its own."""
    writing: bool = False
    """The model has begun its answer, though perhaps with reasoning that is not shown."""
    shown: int = 0
    """About how many tokens of output a stream has carried."""
    items: list[str] = field(default_factory=list)
    """The ids of the parts that a stream has finished."""

    def show(self, delta: object) -> None:
        # Prose has about four bytes to a token, and code about three.
        self.shown += -(-_text_bytes(delta) // 3)


@dataclass(slots=True)
class Used:
    """An answer's usage. `counts` has the names that genai-prices gives them."""

    counts: dict[str, int]
    tier: Tier = field(default_factory=dict)
    cached_for_12h: int = 0
    incomplete: bool = False
    """Work was done whose fee the counts do not give."""
    items: list[str] = field(default_factory=list)
    """The ids by which a later request can refer to parts of the answer."""


class Api(ABC):
    """One wire format. It needs no SDK, so that the gateway does not."""

    name: ClassVar[str]
    """The action of its operations, and its maker's id in genai-prices."""
    flavors: ClassVar[Mapping[str, str]]
    """The end of each metered path, and the name of its usage's format in genai-prices."""
    free: ClassVar[re.Pattern[str]]
    open_ended: ClassVar[re.Pattern[str]]
    """Paths that start work which goes on after the answer, so that no allowance bounds it."""
    counts: ClassVar[frozenset[str]]
    """The numbers in its usage that are priced, or are known to add nothing."""

    @abstractmethod
    def ask(self, path: str, body: Json, headers: Mapping[str, str], content: bytes) -> Ask:
        """Read a request. It may set keys of `body`, which is then sent in its place."""

    @abstractmethod
    def note(self, report: Report, event: Json | None) -> None:
        """Take in one event of a stream. None is its end marker."""

    @abstractmethod
    def used(self, ask: Ask, answer: Json, counts: dict[str, int]) -> Used:
        """Add to the `counts` that genai-prices read whatever else an answer shows."""

    def charges_for(self, error: Json) -> bool:
        """Whether the input of a request is billed although it got this 400."""
        return False


def json_in(content: bytes | bytearray) -> Any:
    try:
        return from_json(content)
    except ValueError:
        return None


def mentions(body: Json, content: bytes, quoted: bytes) -> bool:
    """Whether a request has some text anywhere. In `content`, its letters may be written as escapes."""
    return quoted in content or (b"\\u00" in content and quoted in to_json(body))


def objects(value: Any) -> list[Json]:
    """The objects in what should be a list. The provider refuses whatever else is there."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def at(value: Any, *keys: str) -> Any:
    """What lies under `keys`, or None if any step is missing or is not an object."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def whole(value: Any) -> int:
    return value if type(value) is int and value > 0 else 0


def id_of(message: Json) -> str | None:
    """A provider's id, if it has the form of one. It will be stored, and nothing else may be."""
    id = message.get("id")
    return id if isinstance(id, str) and _ID.fullmatch(id) else None


def kind_of(item: Json) -> str:
    return str(item.get("type") or ("message" if "role" in item else "item_reference"))


def nested(items: Any) -> Iterator[Json]:
    """Messages, and the parts that they hold at any depth."""
    for item in objects(items):
        yield item
        for parts in (item.get("content"), item.get("output"), at(item, "source", "content")):
            if type(parts) is list:
                yield from nested(parts)


def _text_bytes(value: object) -> int:
    if isinstance(value, dict):
        return sum(
            _text_bytes(v) for k, v in value.items() if k not in ("type", "role", "signature")
        )
    if isinstance(value, list):
        return sum(map(_text_bytes, value))
    return len(value.encode()) if isinstance(value, str) else 0
