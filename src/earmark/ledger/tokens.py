"""Making a token where it is asked for, so that its secret reaches no server and no database."""

from __future__ import annotations

import secrets
from collections.abc import Mapping
from typing import Any

from earmark.ledger.session import Session, scope
from earmark.spending.labelled import with_task_labels
from earmark.tokens import commands
from earmark.tokens.commands import PREFIX, RUN_PREFIX, TokenInfo, hash_of, id_of, register_token
from earmark.values.clock import Duration
from earmark.values.labels import check_labels
from earmark.values.names import is_under


async def create_token(
    session: Session,
    actor: str,
    *,
    expires_in: Duration | None = None,
    note: str | None = None,
    task: str | None = None,
    labels: Mapping[str, Any] | None = None,
) -> str:
    """A new token that acts as `actor` over HTTP. It cannot be shown again.

    `expires_in` is its life, and `note` says what it is for. With `task`, the path of a task or
    budget that exists, it is a run token: it works only at the gateways, and spends only there.
    A run token's calls get its `labels`, and those of the task that it is made inside.
    A spender may make run tokens for its own tasks.
    """
    token = (PREFIX if task is None else RUN_PREFIX) + secrets.token_hex(32)
    inside = scope.get()
    if isinstance(task, str) and inside is not None and is_under(task, inside.path):
        labels = with_task_labels(check_labels(labels), inside.labels)
        # The ledger keeps only a lease's hash, so the token carries it, and ends with that attempt.
        token += f".{inside.lease}" if inside.lease else ""
    await session.run(
        register_token,
        actor,
        hash_of(token),
        expires_in=expires_in,
        note=note,
        task=task,
        labels=labels,
    )
    return token


def lease_in(token: str) -> str | None:
    """The lease of the job in whose task a run token was made."""
    return token.partition(".")[2] or None


async def revoke_token(session: Session, id: str) -> TokenInfo:
    """Stop a token from its next request on. `id` is its id, or the token itself.

    A spender may stop its own run tokens.
    """
    if isinstance(id, str) and id.startswith(PREFIX):
        id = id_of(hash_of(id.strip()))
    return await session.run(commands.revoke_token, id)
