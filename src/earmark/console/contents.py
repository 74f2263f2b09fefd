"""Data as rows of named fields, one content alone or two side by side."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import Any, NamedTuple

from earmark.console.display import named
from earmark.values.data import literal

MAX_ROWS = 200
MAX_CELL = 2000
_LEAD = 100
_ABSENT = object()
_Leaf = tuple[tuple[str | int, ...], Sequence[Any]]


class Row(NamedTuple):
    """A field's text in each content, or None where that content lacks it."""

    path: str
    cells: tuple[str | None, ...]
    differs: bool
    cut: bool


class Contents(NamedTuple):
    rows: list[Row]
    whole: bool


def _leaves(path: tuple[str | int, ...], values: Sequence[Any]) -> Iterator[_Leaf]:
    dicts = [value if isinstance(value, dict) else {} for value in values]
    lists = [value if isinstance(value, list) else [] for value in values]
    plain = [_ABSENT if v and isinstance(v, dict | list) else v for v in values]
    if any(value is not _ABSENT for value in plain) and (path or values != [{}]):
        yield path, plain
    for key in dict.fromkeys(key for value in dicts for key in value):
        yield from _leaves((*path, key), [value.get(key, _ABSENT) for value in dicts])
    for i in range(max(map(len, lists))):
        yield from _leaves((*path, i), [v[i] if i < len(v) else _ABSENT for v in lists])


def _differ(values: Sequence[Any]) -> bool:
    first, last = values[0], values[-1]
    return bool(first != last or isinstance(first, bool) != isinstance(last, bool))


def _step(step: str | int) -> str:
    return f" {step + 1}" if isinstance(step, int) else f" / {named(step)}"


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if value is None or value in ("", [], {}):
        return "(none)" if value is None else "(empty)"
    if isinstance(value, str):
        return value
    number = literal(value)
    # A fraction has at least two places, so that 12.5 reads as a price.
    return number + "0" * (number[-2:-1] == ".")


def _row(leaf: _Leaf, width: int) -> Row:
    steps, values = leaf
    path = "".join(map(_step, steps)).removeprefix(" /").strip()
    texts = [None if value is _ABSENT else _text(value) for value in values]
    differs = _differ(values)
    if differs and texts[0] == texts[-1]:
        texts = [
            f"{t} (as text)" if isinstance(v, str) else t
            for t, v in zip(texts, values, strict=True)
        ]
    # Long texts are shown from just before the place where they part.
    pairs = zip(texts[0] or "", texts[-1] or "", strict=False) if differs else ()
    shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    start = shared - _LEAD if shared > width - _LEAD else 0

    def excerpt(text: str, start: int) -> str:
        return "…" * (start > 0) + text[start : start + width] + "…" * (len(text) > start + width)

    cells = tuple(text and excerpt(text, start) for text in texts)
    cut = start > 0 or any(len(text or "") > width for text in (path, *texts))
    return Row(excerpt(path, 0), cells, differs, cut)


def contents(*values: Any, rows: int = MAX_ROWS, width: int = MAX_CELL) -> Contents:
    """The first fields, and the first differences after them, however late those come."""
    leaves = _leaves((), list(values))
    first, late = list(islice(leaves, rows + 1)), list[_Leaf]()
    if len(values) > 1:
        late += islice((leaf for leaf in leaves if _differ(leaf[1])), rows)
    shown = [_row(leaf, width) for leaf in first + late]
    return Contents(shown, len(first) <= rows and not any(row.cut for row in shown))
