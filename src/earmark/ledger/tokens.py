"""Making a token where it is asked for, so that its secret reaches no server and no database."""

from __future__ import annotations

import secrets

from earmark.ledger.session import Session
from earmark.tokens.commands import PREFIX, hash_of, register_token
from earmark.values.clock import Duration


async def create_token(
    session: Session, actor: str, *, expires_in: Duration | None = None, note: str | None = None
) -> str:
    """A new token that acts as `actor` over HTTP. It cannot be shown again."""
    token = PREFIX + secrets.token_hex(32)
    await session.run(register_token, actor, hash_of(token), expires_in=expires_in, note=note)
    return token
