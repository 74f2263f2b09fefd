"""Reading options that several commands have."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Annotated

import typer

from earmark.values.errors import InvalidInput, shown
from earmark.values.labels import check_labels

Label = Annotated[
    list[str] | None,
    typer.Option("--label", metavar="NAME=VALUE", help="A label. Repeat it for more."),
]


def labels_in(options: Sequence[str] | None) -> dict[str, str]:
    """The labels that --label gave."""
    labels: dict[str, str] = {}
    for option in options or ():
        name, equals, value = option.partition("=")
        if not equals:
            raise InvalidInput("Write --label as NAME=VALUE, as in --label customer=c1.")
        if labels.setdefault(name.strip(), value) != value:
            raise InvalidInput(f"--label gives {shown(name)} two values. Keep one.")
    return check_labels(labels)


def seconds_in(text: str) -> float:
    """A duration that is written as 30d, 12h, 5m or 90s."""
    seconds = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw]?)", text.strip().lower())):
        raise InvalidInput(f"{shown(text)} is not a duration. Write it as 30d, 12h, 5m or 90s.")
    return float(found[1]) * seconds[found[2]]
