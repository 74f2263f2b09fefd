"""Work out what format 1's calls did not store: their keys' spellings, and their parameters."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from earmark.store.driver import Connection
from earmark.values import keys
from earmark.values.data import dumps, loads
from earmark.values.errors import InvalidInput
from earmark.values.names import root_of

_PAGE = 200
_GUESSES = 2000
_FEW_GUESSES = 30
_MISSES = 20
"""After this many calls whose key was not found, an action's keys are searched for only briefly."""
# With a join or a filter, PostgreSQL may sort the rest of the table for every page.
_OPERATIONS = (
    "SELECT id, budget, action, args_digest, (SELECT args FROM quotes q WHERE q.id = quote_id), "
    f"settled_at IS NULL FROM operations WHERE id > ? ORDER BY id LIMIT {_PAGE}"
)
_REQUESTS = f"SELECT identity, quote_ids FROM requests WHERE identity > ? ORDER BY 1 LIMIT {_PAGE}"
_QUOTE = "SELECT budget, action, args_digest, args FROM quotes WHERE id = ?"


class _Found:
    def __init__(self) -> None:
        self.spellings: dict[str, set[str]] = defaultdict(set)
        self.parameters: dict[tuple[str, str], set[str]] = {}
        self._places: dict[str, list[Sequence[keys.Place]]] = defaultdict(list)
        self._misses: Counter[str] = Counter()

    def add_parameters(self, task: str, action: str, args: dict[str, Any]) -> None:
        self.parameters.setdefault((root_of(task), action), set(args)).intersection_update(args)

    def add_key(
        self, task: str, action: str, args: dict[str, Any], start: str, always: bool
    ) -> None:
        """Find the key whose identity has this start, and list it if it must be."""
        most = _GUESSES if self._misses[action] < _MISSES else _FEW_GUESSES
        known = self._places[action]
        for some in (known, keys.guesses(args, most)):
            for places in some:
                fields = keys.fields_at(args, places)
                if (own := keys.keyed(task, action, fields)).startswith(start):
                    if some is not known:
                        self._places[action] = [places, *known[:9]]
                    spelled = keys.spelled(task, action, fields, own)
                    if always or own not in spelled.usual:
                        self.spellings[spelled.plain].add(own)
                    return
        self._misses[action] += 1


def _rows(connection: Connection, select: str) -> Iterator[tuple[Any, ...]]:
    last = ""
    while rows := connection.exchange([(select, (last,))]):
        yield from rows
        last = rows[-1][0]


def _arguments(text: str | None) -> dict[str, Any]:
    """Empty if they were pruned. Damage is for `verify` to report, and must not stop an upgrade."""
    try:
        args = loads(text or "{}")
    except InvalidInput:
        return {}
    return args if isinstance(args, dict) else {}


def _is_padded(data: Any) -> bool:
    if isinstance(data, dict | list):
        return any(map(_is_padded, data.values() if isinstance(data, dict) else data))
    return isinstance(data, str) and data != data.strip()


def fill(connection: Connection) -> None:
    found = _Found()
    for id, task, action, args_digest, text, is_open in _rows(connection, _OPERATIONS):
        if not id.startswith("op_"):
            continue
        args, start = _arguments(text), id[3:27]
        keyless = keys.identity(task, action, args_digest.hex(), None).startswith(start)
        # A repeatable call's id is random, and it matters only until it is settled.
        if keyless or is_open:
            found.add_parameters(task, action, args)
        if not keyless and _is_padded(args):
            found.add_key(task, action, args, start, always=False)
    for identity, quote_ids in _rows(connection, _REQUESTS):
        for quote_id in loads(quote_ids):
            for task, action, args_digest, text in connection.exchange([(_QUOTE, (quote_id,))]):
                if keys.identity(task, action, args_digest.hex(), None) == identity:
                    found.add_parameters(task, action, _arguments(text))
                else:
                    found.add_key(task, action, _arguments(text), identity, always=True)
    inserts: list[tuple[str, Sequence[Any]]] = [
        ("INSERT INTO spellings VALUES (?, ?)", (plain, dumps(sorted(identities))))
        for plain, identities in found.spellings.items()
    ]
    inserts += [
        ("INSERT INTO parameters VALUES (?, ?, ?)", (*action, dumps(sorted(names))))
        for action, names in found.parameters.items()
    ]
    if inserts:
        connection.exchange(inserts)
