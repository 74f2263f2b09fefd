"""What a request takes from responses that the provider has stored, by the ledger's record of them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from earmark.ledger.session import Scope, Session
from earmark.metering.api import Ask, Json, at, whole
from earmark.spending import queries
from earmark.spending.records import Operation
from earmark.values.errors import NotFound, shown

MAX_SEARCHED = 2000
"""How many of a task's latest calls are searched for items that a request gives by id."""

_STORED = frozenset(
    {"file_id", "file_ids", "vector_store_ids", "container_id", "skill_id", "video_id"}
    | {"conversation", "container"}
)
_USERS_OWN = frozenset({"parameters", "input_schema", "output_schema", "schema", "metadata"})
"""These hold the caller's own names, which mean nothing to the provider."""


@dataclass(slots=True)
class Earlier:
    tokens: int | None = 0
    """The most input that stored responses add. It is None if the ledger does not know."""
    hosted: bool = False


async def recall(ask: Ask, action: str, inside: Scope, session: Session, confined: bool) -> Earlier:
    """Bound what a request refers to. If `confined`, all of it must come from this very task."""
    earlier = Earlier()
    if ask.previous is not None:
        if (made := await response(ask.previous, action, inside, session, confined)) is None:
            earlier.tokens = None
        else:
            earlier = Earlier(
                _tokens(made, whole_context=True), bool(at(made.result, "keeps_hosted"))
            )
    missing, after = set(ask.items), None
    for _ in range(MAX_SEARCHED // 100 if missing else 0):
        page = await session.run(queries.operations, inside.path, action=action, after=after)
        for made in page:
            if made.budget == inside.path and (
                found := missing & {*(at(made.result, "items") or ())}
            ):
                missing -= found
                # A hosted tool's item brings its results, which were counted as input.
                tokens = _tokens(made, whole_context=bool(at(made.result, "hosted")))
                known = tokens is not None and earlier.tokens is not None
                earlier.tokens = (earlier.tokens or 0) + (tokens or 0) if known else None
        if not missing or (after := page.next) is None:
            break
    if missing and confined:
        raise _out_of_reach(min(missing))
    return Earlier(None, earlier.hosted) if missing else earlier


async def response(
    id: str, action: str, inside: Scope, session: Session, confined: bool
) -> Operation | None:
    """The operation that made a stored response. If `confined`, it must be of this very task."""
    made = None
    for one in await session.run(queries.operations, inside.path, action=action):
        made = made or (one if at(one.result, "id") == id else None)
    if confined and (made is None or made.budget != inside.path):
        raise _out_of_reach(id)
    return made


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


def _tokens(made: Operation, whole_context: bool) -> int | None:
    inputs, outputs = (whole(at(made.result, f"{side}_tokens")) for side in ("input", "output"))
    return (inputs * whole_context + outputs) if inputs else None


def _out_of_reach(id: str) -> NotFound:
    return NotFound(
        f"{shown(id)} was not made in this run, so the request was not sent. Send the conversation "
        "itself, or use an id that this run was given."
    )
