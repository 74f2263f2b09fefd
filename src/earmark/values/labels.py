"""Labels, which say what a call or an event is about: {"customer": "c1", "order": "A-1"}.

A value may be personal, and a refusal's words are journalled, so no error here repeats one.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Annotated, Any
from uuid import UUID

from pydantic import PlainValidator, WithJsonSchema

from earmark.values.data import number_text, plain
from earmark.values.errors import InvalidInput, shown

MAX_LABELS = 16
MAX_LABEL_NAME = 40
MAX_LABEL_TEXT = 255
MAX_LABEL_BYTES = 800
"""As for an id, so that a value fits in an entry of a PostgreSQL index."""
RESERVED = ("budget", "action", "actor", "day", "month")
"""A report groups by these as well as by labels, so no label may take one as its name."""

_NAME = re.compile(f"[a-z0-9_]{{1,{MAX_LABEL_NAME}}}")


def check_label_name(name: object) -> str:
    """A label's name: lower-case letters, digits and '_'."""
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InvalidInput(
            f"{shown(name)} is not a label's name. "
            f"Use 1 to {MAX_LABEL_NAME} lower-case letters, digits or '_'."
        )
    if name in RESERVED:
        raise InvalidInput(
            f"'{name}' cannot be a label's name, since these are reserved: {', '.join(RESERVED)}. "
            "Choose another."
        )
    return str.__str__(name)


def label_text(value: object, name: str | None = None) -> str:
    """A label's value as it is stored and compared. `name` is the label's, for an error to give.

    A number becomes its plain decimal, and white space at either end is dropped. An enum member, a
    UUID or a date is written as it is in a call's arguments.
    """
    label = "A label" if name is None else f"The label {name}"
    if isinstance(value, Enum | UUID | date):
        value = plain(value, 10 * MAX_LABEL_BYTES, label)
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        value = number_text(plain(value, 10 * MAX_LABEL_BYTES, label))
    if value is not None and not isinstance(value, str):
        raise InvalidInput(f"{label} cannot be a {type(value).__name__}. Give text or a number.")
    if not (text := str.strip(value or "")):
        raise InvalidInput(f"{label} is empty. Give it a value, or leave it out.")
    if len(text) > MAX_LABEL_TEXT or len(text.encode(errors="replace")) > MAX_LABEL_BYTES:
        raise InvalidInput(
            f"{label} has more than {MAX_LABEL_TEXT} characters or {MAX_LABEL_BYTES} bytes. "
            "Use a shorter value, such as an id."
        )
    if not text.isprintable():
        raise InvalidInput(f"{label} has a line break or another unprintable character. Remove it.")
    return text


def check_labels(labels: object) -> dict[str, str]:
    """A checked copy of some labels, in order of name. None stands for no labels."""
    if labels is None:
        return {}
    if not isinstance(labels, Mapping):
        raise InvalidInput('Labels map names to values. Write them as {"customer": "c1"}.')
    if len(labels) > MAX_LABELS:
        raise InvalidInput(f"There are {len(labels):,} labels. Give at most {MAX_LABELS}.")
    return {name: label_text(labels[name], name) for name in sorted(map(check_label_name, labels))}


LabelName = Annotated[str, PlainValidator(check_label_name, json_schema_input_type=str)]
LabelText = Annotated[
    str, PlainValidator(lambda value: label_text(value), json_schema_input_type=str)
]
Labels = Annotated[
    Mapping[str, Any],
    PlainValidator(check_labels),
    WithJsonSchema({"type": "object", "additionalProperties": {"type": "string"}}),
]
"""An argument that becomes a `dict[str, str]`."""
