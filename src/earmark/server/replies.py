"""A command as the server runs it. Its token's check and its stored reply share its transaction."""

from __future__ import annotations

import asyncio
import logging
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from earmark.ledger import wire
from earmark.server.callers import Caller
from earmark.store.command import Arguments, Backend, Command, Request, command
from earmark.store.table import TIME, Table
from earmark.store.tx import Plan, Tx, Wanted
from earmark.tokens.commands import TOKENS, id_of, token_holder
from earmark.values.clock import to_micros
from earmark.values.errors import Conflict, Denied, EarmarkError
from earmark.values.names import ADMIN
from earmark.values.records import replace

KEPT_FOR = timedelta(minutes=10)
MAX_REPLY = 2**20
SWEEP = 5000
SWEEP_EVERY = 10.0

log = logging.getLogger("earmark")


@dataclass(frozen=True)
class Reply:
    key: bytes
    content: bytes
    at: datetime
    body: bytes


REPLIES = Table("replies", Reply, "key", at=TIME)


class Asking(NamedTuple):
    """One request. With a `key`, its reply is stored, for a repeat with the same `content`."""

    caller: Caller
    actor: str
    arguments: Arguments
    key: Any
    content: bytes


class Answer(NamedTuple):
    """A command's result, or its `body` if that has been written already."""

    result: Any = None
    body: bytes | None = None


def as_served(inner: Command[..., Any]) -> Command[..., Answer | None]:
    """`inner`, taking an `Asking`. It answers None if the token no longer works."""

    def run(tx: Tx, asking: Asking) -> Answer | None:
        caller = asking.caller
        if caller.sha256 is not None and token_holder(tx, caller.sha256) != caller.actor:
            return None
        if caller.actor not in (ADMIN, asking.actor):
            raise Denied(
                f"{caller.actor} may not act as {asking.actor}. Only an admin may act as another."
            )
        tx.actor = asking.actor
        if asking.key is not None and (earlier := tx.get(REPLIES, asking.key)) is not None:
            if earlier.content != asking.content:
                raise Conflict("That Idempotency-Key was sent with another request. Use a new one.")
            return Answer(body=earlier.body)
        result = inner(tx, **asking.arguments)
        if asking.key is None or not tx.wrote:
            return Answer(result)
        body = wire.write_answer(inner, result)
        if len(body) <= MAX_REPLY:
            tx.put(REPLIES, Reply(asking.key, asking.content, tx.now, body))
        return Answer(body=body)

    def plan(arguments: Arguments, lease: str | None) -> Plan:
        asking: Asking = arguments["asking"]
        made = inner.plan(asking.arguments, lease) if inner.plan else Plan()
        if asking.caller.sha256 is not None:
            made.wanted.add(Wanted(TOKENS, (id_of(asking.caller.sha256),)))
        if asking.key is not None:
            made.wanted.add(Wanted(REPLIES, (asking.key,)))
        return made

    run.__name__ = inner.name
    served: Command[..., Any] = replace(inner, function=run, plan=plan)
    return served


@command(try_without_lock=True)
def forget_replies(tx: Tx) -> bool:
    """Remove some of the replies that nobody can still be waiting for. True if more remain."""
    old = f"SELECT key FROM replies WHERE at < ? ORDER BY at LIMIT {SWEEP}"
    before = to_micros(tx.now - KEPT_FOR)
    if found := len(tx.rows(old, before)):
        tx.execute(f"DELETE FROM replies WHERE key IN ({old})", before)
    return found == SWEEP


async def sweep(backend: Backend) -> None:
    while True:
        await asyncio.sleep(SWEEP_EVERY)
        try:
            while await backend.run_async(Request(forget_replies, {})):
                pass
        except EarmarkError as error:
            log.warning("Old replies were not removed, and will be later: %s", error)
