"""Journalling refusals, and making a flood of them heard."""

from __future__ import annotations

import itertools
import logging
from collections import defaultdict
from collections.abc import Iterator

from earmark.store.journal import LEDGER_WIDE
from earmark.store.tx import Tx
from earmark.values.errors import EarmarkError

log = logging.getLogger("earmark")

MAX_REASON = 500
FLOOD = 1000
"""Refusals and declines of one actor, in one hour and one process, that raise the alarm."""


class Refusals:
    """Every refusal is one entry of bounded size. None is dropped, so a flood is announced."""

    def __init__(self) -> None:
        self._hour = 0
        # Each root has its own writer, and `next` counts without a lock.
        self._counts: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(1))

    def record(self, tx: Tx, command: str, refusal: EarmarkError) -> None:
        path, noun, subject, facts = tx.topic or (LEDGER_WIDE, "command", command, {})
        why = {"command": command, "code": refusal.code, "reason": str(refusal)[:MAX_REASON]}
        tx.record(path, f"{noun}.refused", subject, **facts, **why)
        self.count(tx, path)

    def count(self, tx: Tx, path: str) -> None:
        """Count one refusal of the caller: by the ledger, or by a receiver that declined its call."""
        if (hour := int(tx.now.timestamp() // 3600)) != self._hour:
            self._hour = hour
            self._counts.clear()
        if (count := next(self._counts[tx.actor])) % FLOOD == 0:
            tx.record(path, "actor.flooded", tx.actor, refusals=count)
            log.warning(
                "%s was refused %d times this hour, by the ledger or by a receiver, and each is "
                "journalled. Stop its loop, or revoke its token.",
                tx.actor,
                count,
            )
