"""What a request takes from responses that the provider has stored, by the ledger's record of them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from earmark.ledger.session import Scope, Session
from earmark.metering.api import Ask, Json, at, id_of, whole
from earmark.spending.queries import operations
from earmark.spending.records import Operation
from earmark.spending.references import referenced
from earmark.values.errors import Denied, NotFound, shown
from earmark.values.names import lineage

MAX_SEARCHED = 2000
"""How many of a task's latest calls are searched for items that a request gives by id."""
_PAGE = 100

_STORED = frozenset(
    {"file_id", "file_ids", "vector_store_ids", "container_id", "skill_id", "video_id"}
    | {"conversation", "container"}
)
_USERS_OWN = frozenset({"parameters", "input_schema", "output_schema", "schema", "metadata"})
"""These hold the caller's own names, which mean nothing to the provider."""


@dataclass(slots=True)
class Earlier:
    tokens: int | None
    """The most input that stored responses add. It is None if the ledger does not know."""
    hosted: bool
    """An earlier turn added a hosted tool, which this one still has."""


async def recall(ask: Ask, action: str, inside: Scope, session: Session, confined: bool) -> Earlier:
    """Bound what a request refers to. If `confined`, all of it must come from this very task."""
    sizes, hosted = await _items(ask.items, action, inside, session, confined), False
    if ask.previous is not None:
        made = await response(ask.previous, action, inside, session, confined)
        sizes.append(_tokens(made, with_input=True) if made else None)
        hosted = bool(made and at(made.result, "keeps_hosted"))
    return Earlier(None if None in sizes else sum(filter(None, sizes)), hosted)


async def response(
    id: str, action: str, inside: Scope, session: Session, confined: bool
) -> Operation | None:
    """The operation that made a stored response. If `confined`, it must be of this very task."""
    # A conversation may go on in a later task. The search widens as far as the caller may read.
    paths = [inside.path] if confined else reversed(lineage(inside.path))
    with suppress(Denied):
        for path in paths if id_of({"id": id}) else ():
            made = await session.run(referenced, path, id)
            if made and made.action == action and (made.budget == path or not confined):
                return made
    if confined:
        raise _out_of_reach(id)
    return None


async def _items(
    ids: set[str], action: str, inside: Scope, session: Session, confined: bool
) -> list[int | None]:
    """A bound for each of this task's responses that made some of these items."""
    sizes: list[int | None] = []
    missing, after = set(ids), None
    for _ in range(MAX_SEARCHED // _PAGE if missing else 0):
        page = await session.run(operations, inside.path, action=action, after=after, limit=_PAGE)
        for made in page:
            found = missing.intersection(at(made.result, "items") or ())
            if found and (made.budget == inside.path or not confined):
                missing -= found
                # A hosted tool's item brings its results, which were counted as input.
                sizes.append(_tokens(made, with_input=bool(at(made.result, "hosted"))))
        if not missing or (after := page.next) is None:
            break
    if missing and confined:
        raise _out_of_reach(min(missing))
    return [None] if missing else sizes


def check_nothing_else_stored(body: Json) -> None:
    """The ledger has no record of who made a file, a container or a conversation."""
    for name, id in _stored(body):
        raise NotFound(
            f"The request's {name} {shown(id)} is stored at the provider, where it may belong to "
            "another run, so the request was not sent. Put the content in the request itself."
        )


def _stored(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _stored(item)
    elif isinstance(value, dict):
        is_call = str(value.get("type")).endswith(("tool_use", "_call"))
        if value.get("role") and (id := at(value, "audio", "id")):
            yield "audio", id
        for name, inner in value.items():
            if name in _USERS_OWN or (is_call and name in ("input", "arguments")):
                continue
            if name in _STORED and inner and (not isinstance(inner, dict) or inner.get("id")):
                yield name, inner
            elif isinstance(inner, dict | list):
                yield from _stored(inner)


def _tokens(made: Operation, with_input: bool) -> int | None:
    inputs, outputs = (whole(at(made.result, f"{side}_tokens")) for side in ("input", "output"))
    return (inputs * with_input + outputs) if inputs else None


def _out_of_reach(id: str) -> NotFound:
    return NotFound(
        f"{shown(id)} was not made in this run, so the request was not sent. Send the conversation "
        "itself, or use an id that this run was given."
    )
