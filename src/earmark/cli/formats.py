"""Writing rows as CSV or JSON Lines."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TextIO

from earmark.audit.export import Cell
from earmark.values.errors import escaped

Writer = Callable[[Iterable[Sequence[Cell]]], None]
# A spreadsheet may skip spaces, read the full-width signs too, and split cells at a semicolon.
_FORMULA = re.compile(r'(?:^|;)(?=[ "]*[-=+@\uff0d\uff1d\uff0b\uff20])')


def csv_writer(stream: TextIO, columns: Sequence[str]) -> Writer:
    writer = csv.writer(stream)
    writer.writerow(columns)
    return lambda rows: writer.writerows([_inert(cell) for cell in row] for row in rows)


def _inert(cell: Cell) -> Cell:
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
