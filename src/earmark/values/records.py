"""Copying frozen records, which every decision does several times."""

from __future__ import annotations

from typing import TYPE_CHECKING

__all__ = ["replace"]

if TYPE_CHECKING:
    from dataclasses import replace
else:

    def replace(record, /, **changes):
        """`dataclasses.replace` at a tenth of the cost, as neither __init__ nor __post_init__ runs.

        The record must have a __dict__, so no slots.
        """
        copy = object.__new__(type(record))
        object.__setattr__(copy, "__dict__", record.__dict__ | changes)
        return copy
