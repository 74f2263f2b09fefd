"""Rows as CSV or JSON Lines, in which users' text stays text."""

from __future__ import annotations

import csv
import io
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import TextIO

from earmark.store import transfer
from earmark.values.errors import escaped

Writer = Callable[[Iterable[Sequence[object]]], None]
# A spreadsheet may skip spaces, read the full-width signs too, and split cells at a semicolon.
_FORMULA = re.compile(r'(?:^|;)(?=[ "]*[-=+@\uff0d\uff1d\uff0b\uff20])')


@contextmanager
def opened_for(output: Path | None) -> Iterator[TextIO]:
    """A new file, or standard output."""
    if output is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        yield sys.stdout
        sys.stdout.flush()
    else:
        with (
            transfer.new_file(output) as draft,
            open(draft, "w", encoding="utf-8", newline="") as file,
        ):
            yield file


def csv_writer(stream: TextIO, columns: Sequence[str]) -> Writer:
    writer = csv.writer(stream)
    writer.writerow(columns)
    return lambda rows: writer.writerows([_inert(cell) for cell in row] for row in rows)


def _inert(cell: object) -> object:
    if isinstance(cell, Decimal):
        return f"{cell:f}"
    if isinstance(cell, list | dict):
        cell = json.dumps(cell, ensure_ascii=False)
    if isinstance(cell, str):
        # Most cells are ids, amounts and times, which need no closer look.
        plain = cell[:1].isalnum() and ";" not in cell
        return escaped(cell) if plain else _FORMULA.sub(r"\g<0>'", escaped(cell))
    return str(cell).lower() if isinstance(cell, bool) else cell


def json_writer(stream: TextIO, columns: Sequence[str]) -> Writer:
    encode = json.JSONEncoder(separators=(",", ":")).encode
    return lambda rows: stream.writelines(
        f"{encode(dict(zip(columns, row, strict=True)))}\n" for row in rows
    )
