"""Ids, budget paths, versions and free text: what each may hold."""

from __future__ import annotations

import re
import secrets
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any

from pydantic import AfterValidator, Field, PlainValidator

from earmark.values.errors import InvalidInput, shown
from earmark.values.validation import OneOrMany

ADMIN = "admin"
MAX_ID = 255
MAX_ID_BYTES = 800
"""Three ids must fit in one entry of a PostgreSQL index, which holds 2,704 bytes."""
MAX_PATH = 500
MAX_SEGMENTS = 16
MAX_TEXT = 2000
MAX_NAMES = 1000
MAX_INTEGER = 2**63 - 1

KEEP: Any = type("Keep", (), {"__repr__": lambda _: "KEEP"})()
"""The default of a field that a `set_*` call leaves as it is."""


def check_id(name: object) -> str:
    """An id or a name: printable text, with no space at either end."""
    if type(name) is int and abs(name) <= MAX_INTEGER:
        name = str(name)
    if not isinstance(name, str):
        raise InvalidInput(f"{shown(name)} is not an id or a name. Give text.")
    if not 0 < len(name) <= MAX_ID:
        raise InvalidInput(f"{shown(name)} must have 1 to {MAX_ID} characters.")
    if not name.isprintable() or name != name.strip():
        raise InvalidInput(
            f"{shown(name)} has an unprintable character, or a space at one end. Remove it."
        )
    if not name.isascii() and len(name.encode()) > MAX_ID_BYTES:
        raise InvalidInput(f"{shown(name)} has more than {MAX_ID_BYTES} bytes. Shorten it.")
    return str.__str__(name)


def check_path(path: str) -> str:
    """A budget's path, such as acme/support/ticket-42."""
    start = path[: MAX_PATH + 1]
    segments = start.split("/")
    if len(segments) > MAX_SEGMENTS or len(start.encode(errors="replace")) > MAX_PATH:
        raise InvalidInput(
            f"The path {shown(path)} is too long. "
            f"The most is {MAX_SEGMENTS} segments and {MAX_PATH} bytes."
        )
    for segment in segments:
        if segment in ("", ".", ".."):
            raise InvalidInput(
                f"The path {shown(path)} has an empty, '.' or '..' segment. "
                "Write it as 'acme/support/ticket-42'."
            )
        check_id(segment)
    return path


def check_source(name: str) -> str:
    """A source's name, which also stands in a URL."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name):
        raise InvalidInput(
            f"{shown(name)} is not a source's name. Use up to 100 letters, digits, '.', '_' or '-'."
        )
    return name


def check_variable(name: str) -> str:
    """An environment variable's name. A message never repeats it, as it may be the secret itself."""
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,199}", name):
        raise InvalidInput(
            "Give the name of an environment variable, in capitals, such as GITHUB_WEBHOOK_SECRET. "
            "The secret itself is never stored."
        )
    return name


def check_version(version: object) -> int | str:
    """A 64-bit integer, which is ordered, or text, which is only equal or not."""
    if isinstance(version, str):
        return check_id(version)
    if type(version) is not int or abs(version) > MAX_INTEGER:
        raise InvalidInput(f"{shown(version)} is neither a 64-bit integer nor text. Give one.")
    return version


def clip(text: str) -> str:
    """A reason or a note, cut and escaped to fit. Evidence is never refused for its wording."""
    text = text[: MAX_TEXT + 1].replace("\0", "\\x00").encode(errors="backslashreplace").decode()
    return text if len(text) <= MAX_TEXT else text[: MAX_TEXT - 3] + "..."


def root_of(path: str) -> str:
    return path.partition("/")[0]


@lru_cache(1024)
def lineage(path: str) -> tuple[str, ...]:
    """Every path from the root down to this one."""
    segments = path.split("/")
    return tuple("/".join(segments[: depth + 1]) for depth in range(len(segments)))


def is_under(path: str, ancestor: str) -> bool:
    return path == ancestor or path.startswith(ancestor + "/")


def new_id(prefix: str) -> str:
    """A fresh id. It starts with the time, so that new rows land together in an index."""
    return f"{prefix}_{time.time_ns() // 1_000_000:011x}{secrets.token_hex(6)}"


def given(blank: object, /, **fields: Any) -> dict[str, Any]:
    """The fields that a `set_*` call changes. None stands for the value in a `blank` record."""
    return {
        name: getattr(blank, name) if value is None else value
        for name, value in fields.items()
        if value is not KEEP
    }


Id = Annotated[str, PlainValidator(check_id, json_schema_input_type=str)]
Path = Annotated[str, AfterValidator(check_path)]
SourceName = Annotated[str, AfterValidator(check_source)]
Variable = Annotated[str, AfterValidator(check_variable)]
Version = Annotated[int | str, PlainValidator(check_version, json_schema_input_type=int | str)]
Text = Annotated[str, AfterValidator(clip)]
Names = Annotated[Sequence[str], OneOrMany(Id, MAX_NAMES)]
Token = Annotated[Id, Field(min_length=16)]
