"""Registering, checking and revoking tokens. The ledger only ever sees their hashes."""

from __future__ import annotations

import hashlib
import hmac
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from typing import Annotated

from pydantic import Field

from earmark.spending.access import budgets_on
from earmark.spending.checks import check_spender, is_expired
from earmark.store.command import command, query
from earmark.store.journal import LEDGER_WIDE
from earmark.store.paging import Cursor, Page, PageSize, equal, page
from earmark.store.table import HEX, JSON, TIME, Table
from earmark.store.tx import Tx, root_lock
from earmark.values.clock import Duration, duration
from earmark.values.errors import Conflict, InvalidInput, NotFound
from earmark.values.labels import Labels
from earmark.values.names import Id, Path, Text
from earmark.values.records import replace
from earmark.values.validation import Hidden, hidden

PREFIX = "earmark_"
RUN_PREFIX = PREFIX + "run_"
Hash = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


@dataclass(frozen=True)
class TokenInfo:
    """What is known of a token. Its `id` is no secret, and signs nobody in.

    A run token has the `task` that it spends in, and the `labels` that its calls get.
    """

    id: str
    actor: str
    created_at: datetime
    expires_at: datetime | None = None
    revoked_at: datetime | None = None
    note: str | None = None
    task: str | None = None
    labels: dict[str, str] = field(default_factory=dict, hash=False)
    sha256: Hidden[str] = hidden("")


TOKENS = Table(
    "tokens",
    TokenInfo,
    "id",
    memo=True,
    created_at=TIME,
    expires_at=TIME,
    revoked_at=TIME,
    labels=JSON,
    sha256=HEX,
)
_TERMS = attrgetter("actor", "sha256", "task", "labels", "revoked_at")
"""What a repeated registration must agree on."""


def hash_of(token: str) -> str:
    # A token is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def id_of(sha256: str) -> str:
    return "tok_" + sha256[:16]


def _stored(sha256: str, task: str | None) -> str:
    # A server of release 1 knows nothing of tasks, and would take a run token for a spender's.
    # It cannot match this hash.
    return sha256 if task is None else hash_of(RUN_PREFIX + sha256)


def _working(tx: Tx, sha256: str) -> TokenInfo | None:
    found = tx.get(TOKENS, id_of(sha256))
    if found is None or not hmac.compare_digest(found.sha256, _stored(sha256, found.task)):
        return None
    return None if found.revoked_at or is_expired(found.expires_at, tx.now) else found


@query
def token_holder(tx: Tx, sha256: Hash) -> str | None:
    """The actor of the token with this hash, if it may run commands now. A run token may not."""
    found = _working(tx, sha256)
    return found.actor if found and found.task is None else None


@query
def run_token(tx: Tx, sha256: Hash) -> TokenInfo | None:
    """The run token with this hash, if it works now."""
    found = _working(tx, sha256)
    return found if found and found.task is not None else None


@query
def whoami(tx: Tx) -> str:
    """The actor that the caller acts as."""
    return tx.actor


@command()
def register_token(
    tx: Tx,
    actor: Id,
    sha256: Hash,
    *,
    expires_in: Duration | None = None,
    note: Text | None = None,
    task: Path | None = None,
    labels: Labels | None = None,
) -> TokenInfo:
    """Let a token act as `actor`. Make it of 32 random bytes, and send only its SHA-256, in hex.

    With a `task` it is a run token, which works only at the gateways, and spends only in that task,
    with those `labels`. A spender may register run tokens for its own tasks.
    """
    if task is None or actor != tx.actor:
        tx.require_admin("create a token, other than a run token for a task of its own")
    if task is None and labels:
        raise InvalidInput("Only a run token has labels. Give it a task.")
    tx.lock(root_lock(LEDGER_WIDE))
    if task is not None:
        check_spender(budgets_on(tx, task), actor)
    id, stored = id_of(sha256), _stored(sha256, task)
    expires_at = None if expires_in is None else tx.now + duration(expires_in)
    new = TokenInfo(id, actor, tx.now, expires_at, None, note, task, dict(labels or {}), stored)
    if (earlier := tx.get(TOKENS, id)) is not None:
        if _TERMS(earlier) != _TERMS(new):
            raise Conflict(f"That token is already {id}. Make a new one.")
        return earlier
    tx.record(LEDGER_WIDE, "token.created", id, holder=actor, expires_at=expires_at, task=task)
    return tx.put(TOKENS, new)


@command()
def revoke_token(tx: Tx, id: Id) -> TokenInfo:
    """Stop a token, by its id, from the next request on. A spender may stop its own run tokens."""
    tx.lock(root_lock(LEDGER_WIDE))
    found = tx.get(TOKENS, id)
    if found is None or found.task is None or found.actor != tx.actor:
        tx.require_admin("revoke a token, other than a run token of its own")
    # What was given may be a secret, so the refusal, which is journalled, does not repeat it.
    if found is None:
        raise NotFound("No token has that id. `earmark token list` shows them.")
    if found.revoked_at is not None:
        return found
    tx.record(LEDGER_WIDE, "token.revoked", id, holder=found.actor)
    return tx.put(TOKENS, replace(found, revoked_at=tx.now))


@query
def tokens(
    tx: Tx, actor: Id | None = None, *, after: Cursor | None = None, limit: PageSize = 100
) -> Page[TokenInfo]:
    """Tokens, newest first, the expired and the revoked included.

    With `actor`, only that actor's. A page has up to `limit`, and `after` is the `next` of the page
    before.
    """
    tx.require_admin("list tokens")
    return page(tx, TOKENS, ["created_at", "id"], equal(actor=actor), after, limit)
