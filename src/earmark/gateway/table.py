"""What the two kinds of gateway share in how their tables are read."""

from __future__ import annotations

import os
import re
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from earmark.admission.policy_tables import heading
from earmark.values.errors import InvalidInput
from earmark.values.validation import invalid

M = TypeVar("M", bound=BaseModel)

SHORTEST_SECRET = 12
KEY_HEADERS = ("authorization", "x-api-key", "api-key")
"""Where the SDKs send a key."""


def named(kind: str, tables: object) -> dict[str, dict[str, Any]]:
    """The tables under `kind` in a policy file. Each name must be fit for a URL's path."""
    if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
        raise InvalidInput(f"Each table under {kind} has a name. Write [{kind}.NAME].")
    for name in tables:
        if not re.fullmatch(r"(?a)[\w-]{1,100}", name):
            raise InvalidInput(
                f"{heading(kind, name)}: A name has up to 100 letters, digits, '_' or '-'."
            )
    return tables


def checked(kind: type[M], table: dict[str, Any], where: str) -> M:
    try:
        return kind.model_validate(table)
    except ValidationError as error:
        raise invalid(error, where, kind.model_fields) from None


def secret(variable: str) -> str:
    if not (value := os.environ.get(variable)):
        raise InvalidInput(f"{variable} is not set. Put it in the gateway's environment.")
    return value


def distinctive(value: str) -> str | None:
    """The part of a variable's value to look for elsewhere, such as the key in "Bearer KEY".

    A short value or a file's path is a setting, and would be found where it does no harm.
    """
    last = (value.split() or [""])[-1]
    return last if len(last) >= SHORTEST_SECRET and not os.path.exists(last) else None
