"""Tokens: how a caller over HTTP shows which actor it is. The ledger only ever sees their hashes."""

from __future__ import annotations

import hashlib
import hmac
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated

from pydantic import Field

from earmark.spending.rules import is_expired
from earmark.store.command import command, query
from earmark.store.journal import LEDGER_WIDE
from earmark.store.paging import Cursor, Page, PageSize, equal, page
from earmark.store.table import HEX, TIME, Table
from earmark.store.tx import Tx, root_lock
from earmark.values.clock import Duration, duration
from earmark.values.errors import Conflict, NotFound
from earmark.values.names import Id, Text
from earmark.values.validation import Hidden, hidden

PREFIX = "earmark_"
Hash = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


@dataclass(frozen=True)
class TokenInfo:
    """What is known of a token. Its `id` is no secret, and signs nobody in."""

    id: str
    actor: str
    created_at: datetime
    expires_at: datetime | None = None
    revoked_at: datetime | None = None
    note: str | None = None
    sha256: Hidden[str] = hidden("")


TOKENS = Table(
    "tokens",
    TokenInfo,
    "id",
    memo=True,
    created_at=TIME,
    expires_at=TIME,
    revoked_at=TIME,
    sha256=HEX,
)


def hash_of(token: str) -> str:
    # A token is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def id_of(sha256: str) -> str:
    return "tok_" + sha256[:16]


@query
def token_holder(tx: Tx, sha256: Hash) -> str | None:
    """The actor of the token with this hash, if it works now."""
    found = tx.get(TOKENS, id_of(sha256))
    if found is None or not hmac.compare_digest(found.sha256, sha256):
        return None
    return None if found.revoked_at or is_expired(found.expires_at, tx.now) else found.actor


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
) -> TokenInfo:
    """Let a token act as `actor`. Make it of 32 random bytes, and send only its SHA-256, in hex."""
    tx.require_admin("create a token")
    tx.lock(root_lock(LEDGER_WIDE))
    id = id_of(sha256)
    if (earlier := tx.get(TOKENS, id)) is not None:
        if (earlier.actor, earlier.sha256, earlier.revoked_at) != (actor, sha256, None):
            raise Conflict(f"That token is already {id}. Make a new one.")
        return earlier
    expires_at = None if expires_in is None else tx.now + duration(expires_in)
    tx.record(LEDGER_WIDE, "token.created", id, holder=actor, expires_at=expires_at)
    return tx.put(TOKENS, TokenInfo(id, actor, tx.now, expires_at, None, note, sha256))


@command()
def revoke_token(tx: Tx, id: Id) -> TokenInfo:
    """Stop a token, by its id, from the next request on."""
    tx.require_admin("revoke a token")
    tx.lock(root_lock(LEDGER_WIDE))
    # What was given may be a secret, so the refusal, which is journalled, does not repeat it.
    if (found := tx.get(TOKENS, id)) is None:
        raise NotFound("No token has that id. `earmark token list` shows them.")
    if found.revoked_at is not None:
        return found
    tx.record(LEDGER_WIDE, "token.revoked", id, holder=found.actor)
    return tx.put(TOKENS, replace(found, revoked_at=tx.now))


@query
def tokens(
    tx: Tx, actor: Id | None = None, *, after: Cursor | None = None, limit: PageSize = 100
) -> Page[TokenInfo]:
    """Tokens, newest first, the expired and the revoked included."""
    tx.require_admin("list tokens")
    return page(tx, TOKENS, ["created_at", "id"], equal(actor=actor), after, limit)
