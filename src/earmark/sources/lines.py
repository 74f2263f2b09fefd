"""Earmark's own events as JSON, alone or one a line."""

from __future__ import annotations

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator

from earmark.admission.events import MAX_EVENTS
from earmark.admission.records import Event
from earmark.admission.versions import whole
from earmark.values.data import MAX_PAYLOAD, loads
from earmark.values.errors import InvalidInput

MAX_LINE = MAX_PAYLOAD + 2**16
_CHUNK = 2**18
Line = tuple[int, Event | InvalidInput]


def read_event(text: bytes) -> Event:
    if len(text) > MAX_LINE:
        raise InvalidInput(f"It is longer than {MAX_LINE:,} bytes. Pass a reference to the data.")
    if not isinstance(fields := loads(text), dict):
        raise InvalidInput(
            'An event is one JSON object, such as {"id": "1", "workflow": "report"}.'
        )
    # A data frame writes a column of integers as 2.0 once any row lacks a value.
    numbers = {key: whole(fields[key]) for key in ("id", "resource", "version") if key in fields}
    return Event(**fields | numbers)


def batches(read: Callable[[int], bytes]) -> Iterator[list[Line]]:
    """Numbered lines, in batches. All that one `read` brought is handed on before the next."""
    number = 0
    for lines in _whole_lines(read):
        batch: list[Line] = []
        for line in lines:
            number += 1
            if len(line) <= MAX_LINE and not line.removeprefix(BOM_UTF8).strip():
                continue
            try:
                batch.append((number, read_event(line)))
            except InvalidInput as error:
                batch.append((number, _with_fix(error, line)))
            if len(batch) == MAX_EVENTS:
                yield batch
                batch = []
        if batch:
            yield batch


def _with_fix(error: InvalidInput, line: bytes) -> InvalidInput:
    text = line.removeprefix(BOM_UTF8).strip()
    if text == b"{" or text.startswith(b"["):
        fix = "Put each event on a line of its own, with no array around them: jq -c does that."
    elif b"}\r{" in text:
        fix = "Its lines end in CR alone. Save the file with LF or CRLF."
    else:
        return error
    return InvalidInput(f"{error} {fix}")


def _whole_lines(read: Callable[[int], bytes]) -> Iterator[list[bytes]]:
    unfinished = bytearray()
    while chunk := read(_CHUNK):
        rest, *lines = chunk.split(b"\n")
        # Of an endless line, only enough is kept to tell that it is too long.
        unfinished += rest[: max(0, MAX_LINE + 1 - len(unfinished))]
        if lines:
            first, unfinished = bytes(unfinished), bytearray(lines.pop())
            yield [first, *lines]
    yield [bytes(unfinished)]
